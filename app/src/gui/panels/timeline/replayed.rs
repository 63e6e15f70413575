//! GPU time as replayed: passes, labels and events along one zoomable axis.

use super::axis::{AXIS_HEIGHT, Axis, LOWEST_LANE, SHORTEST_VIEW_US, paint_ruler, skip_while, steer};
use crate::gui::command::{Command, Commands};
use crate::gui::document::{Costs, Document, Navigation};
use crate::gui::memo::Memo;
use crate::gui::panels::{self, uses};
use crate::gui::theme::{self, colors};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Color32, Painter, Rect, Role, Sense, Ui, vec2};
use framelight_protocol::{Events, GroupKind, Timeline};
use std::ops::Range;
use std::sync::Arc;

const TALLEST_LANE: f32 = 24.0;
const MOST_GROUP_LANES: usize = 4;

#[derive(Default)]
pub struct Panel {
    lanes: Option<Lanes>,
    /// The microseconds in view, or `None` for the whole frame.
    view: Option<Range<f64>>,
    /// The event that was last brought into view.
    followed: Option<u32>,
}

/// Groups by depth, and then the events. Each lane is in order of time.
struct Lanes {
    timeline: Arc<Timeline>,
    spans: Vec<Vec<Span>>,
    end: f64,
    /// What each lane shows on an axis, in the dark theme or the light.
    blocks: Memo<(Axis, bool), Vec<Vec<Block>>>,
    marks: uses::Marks,
}

/// A span as it is painted, or a run of thin ones.
struct Block {
    x: Range<f32>,
    fill: Color32,
    /// Which span it is, and the colour of its name, unless it is thin.
    wide: Option<(usize, Color32)>,
}

struct Span {
    time: Range<f64>,
    group: Option<usize>,
    /// The event that a click selects.
    event: u32,
}

impl Lanes {
    fn new(costs: &Costs, events: &Events) -> Self {
        let mut spans: Vec<Vec<Span>> = Vec::new();
        // How many lanes each group and those around it take.
        let mut depths: Vec<usize> = Vec::with_capacity(events.groups.len());
        for (index, group) in events.groups.iter().enumerate() {
            let depth = group.parent.and_then(|parent| depths.get(parent as usize)).copied().unwrap_or(0);
            let timed = costs.timed_in(group);
            // A label around one event names that event's span instead.
            let group_of = |event: u32| events.events.get(event as usize).and_then(|event| event.group);
            let is_a_name =
                group.kind == GroupKind::Label && matches!(timed, [only] if group_of(only.event) == Some(index as u32));
            let has_lane = group.kind != GroupKind::Submit && !is_a_name;
            depths.push(depth + usize::from(has_lane));
            if let (true, ..MOST_GROUP_LANES, Some(first), Some(last)) = (has_lane, depth, timed.first(), timed.last())
            {
                spans.resize_with(spans.len().max(depth + 1), Vec::new);
                let ends = timed.iter().map(|timed| timed.place.start_us + timed.place.median_us);
                let mut time = first.place.start_us..ends.fold(0.0, f64::max);
                // A pass also clears, loads and stores.
                if let Some(pass) = costs.of_pass(group) {
                    time = time.start.min(pass.start_us)..time.end.max(pass.start_us + pass.median_us);
                }
                for outer in spans[..depth].iter_mut().filter_map(|lane| lane.last_mut()) {
                    outer.time = outer.time.start.min(time.start)..outer.time.end.max(time.end);
                }
                spans[depth].push(Span { time, group: Some(index), event: last.event });
            }
        }
        let timed = costs.timeline.events.iter().map(|timed| Span {
            time: timed.place.start_us..timed.place.start_us + timed.place.median_us,
            group: None,
            event: timed.event,
        });
        spans.push(timed.collect());
        // Events overlap on a GPU, and medians do not add up; cutting each span at the next keeps them all in view.
        for lane in &mut spans {
            for next in 1..lane.len() {
                let start = lane[next].time.start;
                let time = &mut lane[next - 1].time;
                time.end = time.end.min(start).max(time.start);
            }
        }
        let end = spans.iter().flatten().map(|span| span.time.end).fold(SHORTEST_VIEW_US, f64::max);
        Self { timeline: costs.timeline.clone(), spans, end, blocks: Memo::default(), marks: uses::Marks::default() }
    }
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        if document.is_dump() {
            return panels::crash::show_no_replay(ui, Icon::Timer, "Each draw's time", document);
        }
        let Some((costs, events)) = panels::timed(ui, document, "the timeline", commands) else { return };
        if self.lanes.take_if(|lanes| !Arc::ptr_eq(&lanes.timeline, &costs.timeline)).is_some() {
            self.view = None;
        }

        let lanes = self.lanes.get_or_insert_with(|| Lanes::new(costs, events));
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
        let response = widgets::named(response, Role::Canvas, "GPU timeline");
        let mut axis = Axis { rect: rect.shrink2(vec2(8.0, 0.0)), view: self.view.clone().unwrap_or(0.0..lanes.end) };
        let newly_selected = document.selection.event.filter(|&event| self.followed.replace(event) != Some(event));
        steer(ui, &response, &mut axis, lanes.end, newly_selected.and_then(|event| Some(costs.of_event(event)?.place)));
        self.view = (axis.length() < lanes.end).then(|| axis.view.clone());

        let painter = ui.painter_at(rect);
        paint_ruler(ui, &painter, &axis);
        let usage = document.uses.as_ref().filter(|_| document.details.current().is_some());
        let marks_height = usage.map_or(0.0, |_| uses::MARK_HEIGHT);
        let room = rect.height() - AXIS_HEIGHT - marks_height - 2.0;
        // The deepest groups give way, so that the other lanes can be read.
        let count = lanes.spans.len().min((room / LOWEST_LANE) as usize).max(1);
        let height = (room / count as f32).clamp(4.0, TALLEST_LANE);
        let blocks = lanes.blocks.get((axis.clone(), ui.visuals().dark_mode), || {
            lanes.spans.iter().map(|spans| blocks(ui, &axis, spans, events)).collect()
        });
        let mut hovered = None;
        for (place, index) in (0..count - 1).chain([lanes.spans.len() - 1]).enumerate() {
            let spans = &lanes.spans[index];
            let lane = Rect::from_min_size(
                rect.min + vec2(0.0, AXIS_HEIGHT + place as f32 * height),
                vec2(rect.width(), height),
            );
            paint_lane(&painter, lane, &blocks[index], spans, events);
            if let Some(pointer) = response.hover_pos().filter(|&pointer| lane.contains(pointer)) {
                let near = axis.time(pointer.x - 1.5)..axis.time(pointer.x + 1.5);
                hovered = within(spans, &near).iter().max_by(|a, b| length(a).total_cmp(&length(b)));
            }
        }
        let timed = lanes.spans.last().map_or([].as_slice(), Vec::as_slice);
        if let Ok(selected) = timed.binary_search_by_key(&document.selection.event, |span| Some(span.event)) {
            let left = axis.x(timed[selected].time.start);
            let right = axis.x(timed[selected].time.end).max(left + 2.0);
            let top = rect.top() + AXIS_HEIGHT + (count - 1) as f32 * height;
            let span = Rect::from_x_y_ranges(left..=right, top..=top + height - 1.0);
            painter.rect_filled(
                span.with_min_y(rect.top()).with_max_y(rect.top() + AXIS_HEIGHT),
                0,
                colors(ui).marker.gamma_multiply(0.2),
            );
            painter.rect_stroke(span, 2, (2.0, colors(ui).marker), egui::StrokeKind::Middle);
        }
        panels::bookmarks::show_on_timeline(ui, &axis, costs, document, commands);
        let top = rect.top() + AXIS_HEIGHT + count as f32 * height + 1.0;
        let marks = Rect::from_x_y_ranges(rect.x_range(), top..=top + marks_height);
        let frame = document.selection.frame;
        if let Some(usage) = usage.and_then(|it| lanes.marks.paint(ui, &painter, (&axis, marks), costs, it, frame)) {
            if response.on_hover_text_at_pointer(format!("Event {}: {}", usage.at.event, usage.role)).clicked() {
                commands.go(Navigation::Event(usage.at.event));
            }
        } else if let Some(span) = hovered {
            let time = match span.group {
                Some(group) => costs.of_group(&events.groups[group]),
                None => costs.of_event(span.event).map(|timed| timed.place.median_us),
            };
            let time = time.unwrap_or(length(span));
            let isolated = costs.of_event(span.event).filter(|_| span.group.is_none());
            let text = format!(
                "{}\nIn the frame: {}, {:.1}% of it{}",
                title(span, events),
                words::duration(time),
                time / lanes.end * 100.0,
                isolated.map_or(String::new(), |it| format!("\nIsolated: {}", words::duration(it.time.median_us)))
            );
            if response.on_hover_text_at_pointer(text).clicked() {
                commands.go(Navigation::Event(span.event));
            }
        }
    }

    /// What follows the axis's name.
    pub fn show_toolbar(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        let Some((costs, events)) = document.costs.as_ref().zip(document.events.current()) else { return };
        let timeline = &costs.timeline;
        let buttons = |ui: &mut Ui| {
            if widgets::icon_button(ui, Icon::RotateCw, "Measure again").clicked() {
                commands.send(Command::Replay);
            }
            if self.view.is_some() && widgets::icon_button(ui, Icon::Maximize, "Show the whole frame").clicked() {
                self.view = None;
            }
            uses::legend(ui, document, commands);
        };
        widgets::both_ends(ui, buttons, |ui| {
            let method = format!("The median of {} on {}", words::count(timeline.samples, "replay"), timeline.gpu);
            ui.label(format!("{} of GPU time", words::duration(timeline.total.median_us)))
                .on_hover_text([&[method], timeline.notes.as_slice()].concat().join("\n"));
            if let Some(dearest) = &costs.dearest {
                ui.weak("· dearest in isolation:")
                    .on_hover_text("Timed with nothing else on the GPU, as draws overlap there");
                let span = Span { time: 0.0..0.0, group: None, event: dearest.event };
                if ui.link(format!("{}, {}", title(&span, events), words::duration(dearest.time.median_us))).clicked() {
                    commands.go(Navigation::Event(dearest.event));
                }
            }
        });
    }
}

fn length(span: &Span) -> f64 {
    span.time.end - span.time.start
}

fn within<'a>(spans: &'a [Span], time: &Range<f64>) -> &'a [Span] {
    let spans = &spans[..spans.partition_point(|span| span.time.start <= time.end)];
    &spans[spans.partition_point(|span| span.time.end < time.start)..]
}

fn title(span: &Span, events: &Events) -> String {
    match (span.group, events.events.get(span.event as usize)) {
        (Some(group), _) => events.groups[group].name.clone(),
        (None, Some(event)) => {
            let group = event.group.and_then(|group| events.groups.get(group as usize));
            let name = match group.filter(|group| group.kind == GroupKind::Label) {
                Some(label) => &label.name,
                None => words::short_call(events.authors_call(event)),
            };
            format!("{name} ({})", span.event)
        }
        (None, None) => String::new(),
    }
}

fn blocks(ui: &Ui, axis: &Axis, spans: &[Span], events: &Events) -> Vec<Block> {
    let colors = colors(ui);
    let (mut blocks, mut painted_to) = (Vec::<Block>::new(), f32::MIN);
    let spans = &spans[..spans.partition_point(|span| span.time.start <= axis.view.end)];
    let mut rest = within(spans, &axis.view);
    while let [span, later @ ..] = rest {
        let index = spans.len() - rest.len();
        let right = axis.x(span.time.end);
        let left = axis.x(span.time.start).floor().max(painted_to);
        painted_to = right.ceil().max(left + 1.0);
        // Thin spans share a line, so that the cost of painting depends on the width, not on the frame.
        let covered_to = axis.time(painted_to);
        rest = skip_while(later, |span| span.time.end <= covered_to);
        let (fill, ink): (Color32, Color32) = match span.group.map(|group| events.groups[group].kind) {
            Some(GroupKind::Label) => (colors.events.label, colors.strong),
            Some(_) => (colors.events.pass, colors.strong),
            None => {
                let kind = events.events.get(span.event as usize).map(|event| event.kind);
                (kind.map_or(colors.weak, |kind| panels::look_of(kind, colors).1), colors.sunken)
            }
        };
        let wide = (painted_to - left > 3.0).then_some((index, ink));
        match blocks.last_mut() {
            Some(last) if last.wide.or(wide).is_none() && last.fill == fill && last.x.end == left => {
                last.x.end = painted_to;
            }
            _ => blocks.push(Block { x: left..painted_to, fill, wide }),
        }
    }
    blocks
}

fn paint_lane(painter: &Painter, lane: Rect, blocks: &[Block], spans: &[Span], events: &Events) {
    for Block { x, fill, wide } in blocks {
        let gap = if wide.is_some() { 1.0 } else { 0.0 };
        let rect = Rect::from_x_y_ranges(x.start..=x.end - gap, lane.top()..=lane.bottom() - 1.0);
        painter.rect_filled(rect, gap * 2.0, *fill);
        if let Some((span, ink)) = wide.filter(|_| rect.width() > 34.0 && rect.height() > 11.0) {
            let room = rect.intersect(lane).shrink2(vec2(5.0, 0.0));
            widgets::paint_text(painter, room, &title(&spans[span], events), theme::small_font(), ink);
        }
    }
}
