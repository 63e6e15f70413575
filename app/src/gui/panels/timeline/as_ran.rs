//! The recorded run along one zoomable axis: its frames, and a lane for each thread and queue.

use super::axis::{AXIS_HEIGHT, Axis, LOWEST_LANE, paint_ruler, steer};
use crate::gui::command::{Command, Commands};
use crate::gui::dialog::Dialog;
use crate::gui::document::{Document, Navigation};
use crate::gui::memo::Memo;
use crate::gui::notices::Level;
use crate::gui::theme::{self, Colors, colors};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Color32, Painter, Rect, Role, Sense, StrokeKind, Ui, vec2};
use framelight_protocol::{Activity, AsRan, EventRef, Frame, Slice, milliseconds};
use std::ops::Range;

const TALLEST_LANE: f32 = 19.0;
const NAME_WIDTH: f32 = 130.0;

#[derive(Default)]
pub struct Panel {
    /// The frame that was last brought into view, and the microseconds in view.
    view: Option<(u64, Range<f64>)>,
    /// For each track and each of its slices, the latest end so far, by which those in view are found.
    reaches: Vec<Vec<f64>>,
    /// For each track, the slices that show, by their place among those in view.
    painted: Memo<(Axis, Option<EventRef>), Vec<Vec<usize>>>,
}

impl Panel {
    /// Lanes that do not fit in `room` scroll.
    pub fn show(&mut self, ui: &mut Ui, room: f32, document: &Document, commands: &Commands) {
        let Some(as_ran) = crate::gui::panels::answer(ui, &document.as_ran, "the run", commands) else { return };
        // The wheel zooms.
        let area =
            egui::ScrollArea::vertical().id_salt("lanes").scroll_source(egui::scroll_area::ScrollSource::SCROLL_BAR);
        area.max_height(room)
            .min_scrolled_height(0.0)
            .show(ui, |ui| self.show_lanes(ui, as_ran, room, document, commands));
    }

    /// What follows the axis's name.
    pub fn show_toolbar(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        let buttons = |ui: &mut Ui| {
            if widgets::icon_button(ui, Icon::Download, "Export a trace for Perfetto").clicked() {
                export_trace(document, commands);
            }
            if widgets::icon_button(ui, Icon::Maximize, "Show all frames").clicked() {
                self.view = Some((document.selection.frame, 0.0..f64::MAX));
            }
            if widgets::icon_button(ui, Icon::Focus, "Show the selected frame").clicked() {
                self.view = None;
            }
        };
        widgets::both_ends(ui, buttons, |ui| {
            let Some(frame) = frame_numbered(document, document.selection.frame) else { return };
            let notes = document.as_ran.latest().map(|as_ran| as_ran.notes.as_slice()).unwrap_or_default();
            let gaps = "Gaps in a thread are the program's own code, and Framelight's.";
            ui.weak(format!("frame {}: {}", frame.number, frame_in_words(frame)))
                .on_hover_text([&[gaps.into()], notes].concat().join("\n"));
        });
    }

    fn show_lanes(&mut self, ui: &mut Ui, as_ran: &AsRan, room: f32, document: &Document, commands: &Commands) {
        if self.reaches.len() != as_ran.tracks.len() {
            self.reaches = as_ran.tracks.iter().map(|track| reaches(&track.slices)).collect();
        }
        let ends = self.reaches.iter().filter_map(|reach| reach.last()).chain(as_ran.frames.last().map(|it| &it.1.end));
        let end = ends.copied().fold(1.0, f64::max);
        let lanes = as_ran.tracks.len() as f32 + 1.0;
        let height = ((room - AXIS_HEIGHT - 2.0) / lanes).floor().clamp(LOWEST_LANE, TALLEST_LANE);
        let size = vec2(ui.available_width(), AXIS_HEIGHT + lanes * height + 2.0);
        let (rect, response) = ui.allocate_exact_size(size, Sense::CLICK | Sense::DRAG);
        let response = widgets::named(response, Role::Canvas, "Timeline as it ran");

        let selected = document.selection.frame;
        let view = self.view.take().filter(|(frame, _)| *frame == selected);
        let view = view.map_or_else(|| around(as_ran, selected), |(_, view)| view);
        let area = Rect::from_x_y_ranges(rect.left() + NAME_WIDTH..=rect.right() - 8.0, rect.y_range());
        let mut axis = Axis { rect: area, view: view.start.max(0.0)..view.end.max(view.start + 1.0).clamp(1.0, end) };
        steer(ui, &response, &mut axis, end, None);
        self.view = Some((selected, axis.view.clone()));

        let painter = ui.painter_at(area);
        let lane = |index: usize| {
            let top = rect.top() + AXIS_HEIGHT + index as f32 * height;
            Rect::from_x_y_ranges(area.x_range(), top..=top + height - 1.0)
        };
        let names = std::iter::once("Frames").chain(as_ran.tracks.iter().map(|track| track.name.as_str()));
        for (index, name) in names.enumerate() {
            let room = lane(index).with_min_x(rect.left() + 8.0).with_max_x(area.left() - 4.0);
            widgets::paint_text(ui.painter(), room, name, theme::small_font(), colors(ui).weak);
        }
        paint_ruler(ui, &painter.with_clip_rect(painter.clip_rect().with_max_y(lane(0).top())), &axis);
        paint_frames(ui, &painter, &axis, lane(0), as_ran, selected);
        let selection = document.selection.event.map(|event| EventRef { frame: selected, event });
        let near = |index| {
            let pointer = response.hover_pos().filter(|pointer| lane(index).expand(0.5).contains(*pointer))?;
            Some(axis.time(pointer.x - 1.5)..axis.time(pointer.x + 1.5))
        };
        let tracks = || as_ran.tracks.iter().zip(&self.reaches);
        let painted = self.painted.get((axis.clone(), selection), || {
            tracks()
                .map(|(track, reach)| thin_out(within(&track.slices, reach, &axis.view), &axis, selection))
                .collect()
        });
        let mut hovered = None;
        for (index, (track, reach)) in tracks().enumerate() {
            let slices = within(&track.slices, reach, &axis.view);
            paint_lane(ui, &painter, &axis, lane(index + 1), (slices, &painted[index]), selection);
            let slice = near(index + 1).and_then(|near| pointed_at(within(&track.slices, reach, &near), &near));
            hovered = hovered.or(slice.map(|slice| (track, slice)));
        }

        if let Some((track, slice)) = hovered {
            let place = slice.at.map(|at| format!(", event {} of frame {}", at.event, at.frame)).unwrap_or_default();
            let (name, took) = (&slice.name, words::duration(slice.duration_us()));
            let text = format!("{name}{place}\n{took} on {}\n{}", track.name, slice.text);
            if let (true, Some(at)) = (response.on_hover_text_at_pointer(text.trim_end()).clicked(), slice.at) {
                self.view = Some((at.frame, axis.view));
                commands.go(Navigation::EventOf { frame: at.frame, event: at.event });
            }
        } else if let Some(near) = near(0)
            && let Some((number, _)) =
                as_ran.frames.iter().find(|(_, time)| time.contains(&near.start.midpoint(near.end)))
            && let Some(frame) = frame_numbered(document, *number)
            && response.on_hover_text_at_pointer(format!("Frame {number}\n{}", frame_in_words(frame))).clicked()
        {
            self.view = Some((*number, axis.view));
            commands.go(Navigation::Frame(*number));
        }
    }
}

pub fn export_trace(document: &Document, commands: &Commands) {
    let Some(as_ran) = document.as_ran.current() else { return };
    let replayed = document.timeline.current().map(AsRef::as_ref).zip(document.events.current().map(AsRef::as_ref));
    if replayed.is_none() {
        let message = "The frame has not been timed as replayed, so the trace holds only the run.";
        commands.send(Command::Notify(Level::Warning, message.into()));
    }
    let name = format!("{}-frame-{}.json", words::stem(&document.path), document.selection.frame);
    let (path, text) = (document.beside(name), crate::trace::to_json(&document.info, as_ran, replayed));
    commands.send(Command::Ask(Dialog::Export { path: framelight_launch::typed_path::to_text(path), text }));
}

fn frame_numbered(document: &Document, number: u64) -> Option<&Frame> {
    document.info.summary.frames.iter().find(|frame| frame.number == number)
}

fn frame_in_words(frame: &Frame) -> String {
    let [duration, cpu, layer] = [frame.duration_ms, frame.cpu_ms, frame.layer_ms].map(milliseconds);
    let gpu = frame.gpu_ms.map_or("not timed".into(), milliseconds);
    format!("{duration} · CPU {cpu} · GPU {gpu} · Framelight {layer}")
}

/// From the start of the frame before to the end of a frame's own work.
fn around(as_ran: &AsRan, number: u64) -> Range<f64> {
    let index = as_ran.frames.partition_point(|(other, _)| *other < number);
    let start = as_ran.frames.get(index.saturating_sub(1)).map_or(0.0, |(_, time)| time.start);
    let slices = as_ran.tracks.iter().flat_map(|track| &track.slices);
    let ends = slices.filter(|slice| slice.at.is_some_and(|at| at.frame == number)).map(|slice| slice.time_us.end);
    let end = ends.fold(as_ran.frames.get(index).map_or(start, |(_, time)| time.end), f64::max);
    let margin = (end - start) * 0.04;
    start - margin..end + margin
}

fn reaches(slices: &[Slice]) -> Vec<f64> {
    let so_far = slices.iter().scan(f64::MIN, |reach, slice| {
        *reach = slice.time_us.end.max(*reach);
        Some(*reach)
    });
    so_far.collect()
}

fn within<'a>(slices: &'a [Slice], reaches: &[f64], time: &Range<f64>) -> &'a [Slice] {
    let end = slices.partition_point(|slice| slice.time_us.start <= time.end);
    &slices[reaches.partition_point(|reach| *reach < time.start).min(end)..end]
}

/// The longest call, or where there is none, the recording that lies under them.
fn pointed_at<'a>(slices: &'a [Slice], near: &Range<f64>) -> Option<&'a Slice> {
    let is_call = |slice: &Slice| slice.activity != Activity::Recording;
    let touched = slices.iter().filter(|slice| slice.time_us.end >= near.start);
    touched.max_by(|a, b| is_call(a).cmp(&is_call(b)).then(a.duration_us().total_cmp(&b.duration_us())))
}

fn paint_frames(ui: &Ui, painter: &Painter, axis: &Axis, lane: Rect, as_ran: &AsRan, selected: u64) {
    let colors = colors(ui);
    for (number, time) in
        as_ran.frames.iter().filter(|(_, time)| time.end > axis.view.start && time.start < axis.view.end)
    {
        let (left, right) = (axis.x(time.start), axis.x(time.end));
        let rect = Rect::from_x_y_ranges(left..=(right - 1.0).max(left + 1.0), lane.y_range());
        let (fill, ink) =
            if *number == selected { (colors.selection, colors.strong) } else { (colors.control, colors.text) };
        painter.rect_filled(rect, 2, fill);
        if rect.width() > 3.0 {
            painter.vline(right - 0.5, lane.bottom()..=axis.rect.bottom(), (1.0, colors.hover));
        }
        let text = if rect.width() > 90.0 { format!("Frame {number}") } else { number.to_string() };
        if rect.width() > 8.0 * text.len() as f32 + 8.0 && lane.height() > 11.0 {
            widgets::paint_text(painter, rect.intersect(lane).shrink2(vec2(4.0, 0.0)), &text, theme::small_font(), ink);
        }
    }
}

/// Thin slices share a line, so that the cost of painting depends on the width, not on the run.
fn thin_out(slices: &[Slice], axis: &Axis, selection: Option<EventRef>) -> Vec<usize> {
    let mut thin_to = f32::MIN;
    let shows = |&index: &usize| {
        let Slice { time_us, at, .. } = &slices[index];
        let (left, right) = (axis.x(time_us.start), axis.x(time_us.end));
        let mut has_own_line = || right - left >= 2.0 || std::mem::replace(&mut thin_to, left.floor()) != left.floor();
        time_us.end >= axis.view.start && (has_own_line() || (selection.is_some() && *at == selection))
    };
    (0..slices.len()).filter(shows).collect()
}

fn paint_lane(
    ui: &Ui,
    painter: &Painter,
    axis: &Axis,
    lane: Rect,
    (slices, painted): (&[Slice], &[usize]),
    selection: Option<EventRef>,
) {
    let (colors, mut outlines) = (colors(ui), Vec::new());
    for &index in painted {
        let slice = &slices[index];
        let (left, right) = (axis.x(slice.time_us.start), axis.x(slice.time_us.end));
        let rect = Rect::from_x_y_ranges(left.floor()..=(right - 1.0).max(left.floor() + 1.0), lane.y_range());
        if selection.is_some() && slice.at == selection {
            outlines.push(rect);
        }
        let (fill, ink) = look_of(slice.activity, colors);
        painter.rect_filled(rect, if rect.width() > 4.0 { 2 } else { 0 }, fill);
        // A name stops where the first slice on top of it begins.
        let covered = slices.get(index + 1).map_or(f32::MAX, |next| axis.x(next.time_us.start));
        let room = rect.intersect(lane).with_max_x(covered.min(rect.right()).min(lane.right()));
        if room.width() > 34.0 && room.height() > 11.0 {
            let text = format!("{} · {}", words::short_call(&slice.name), words::duration(slice.duration_us()));
            widgets::paint_text(painter, room.shrink2(vec2(5.0, 0.0)), &text, theme::small_font(), ink);
        }
    }
    outlines.into_iter().for_each(|rect| _ = painter.rect_stroke(rect, 2, (2.0, colors.marker), StrokeKind::Middle));
}

/// The colours of a slice and of its name.
fn look_of(activity: Activity, colors: &Colors) -> (Color32, Color32) {
    let fill = match activity {
        Activity::Recording => return (colors.events.label, colors.strong),
        Activity::Layer => return (colors.hover, colors.text),
        Activity::Submit | Activity::Gpu => colors.events.draw,
        Activity::Wait => colors.bad,
        Activity::Present => colors.good,
        Activity::Pipeline => colors.events.dispatch,
        Activity::Allocation => colors.events.clear,
        Activity::Upload => colors.events.transfer,
        Activity::Call => colors.weak,
    };
    (fill, colors.sunken)
}
