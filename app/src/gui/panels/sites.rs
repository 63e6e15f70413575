//! The frame's events by the line of the program that made them, with their GPU time.

use super::stack;
use crate::call_sites::{Grouping, Site};
use crate::gui::command::Commands;
use crate::gui::copy;
use crate::gui::document::{Document, Navigation};
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Align2, Rect, Response, Ui, pos2, vec2};
use framelight_protocol::{FrameStacks, Request};
use std::sync::Arc;

const ARROW_WIDTH: f32 = 24.0;
const COUNT_WIDTH: f32 = 48.0;
const TIME_WIDTH: f32 = 62.0;

#[derive(Default)]
pub struct Panel {
    grouping: Grouping,
    grouped: Option<Grouped>,
    /// An event of the site whose events are listed, which outlasts a change of the order.
    unfolded: Option<u32>,
}

struct Grouped {
    stacks: Arc<FrameStacks>,
    timeline: Option<Arc<framelight_protocol::Timeline>>,
    grouping: Grouping,
    sites: Vec<Site>,
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        let request = Request::FrameStacks { frame: Some(document.selection.frame) };
        document.stacks.of_frame.want(ui.ctx(), request);
        let Some(stacks) = super::answer(ui, &document.stacks.of_frame.query, "the call sites", commands) else {
            return;
        };
        if let Some(reason) = &stacks.missing {
            return widgets::empty_state(ui, Icon::FileCode, "No call stacks", reason);
        }
        let Some(events) = document.events.current().filter(|events| events.frame == stacks.frame) else { return };
        let timeline = document.timeline.current();
        let is_current = |it: &mut Grouped| {
            let is_timed_alike = it.timeline.as_ref().map(Arc::as_ptr) == timeline.map(Arc::as_ptr);
            Arc::ptr_eq(&it.stacks, stacks) && is_timed_alike && it.grouping == self.grouping
        };
        self.grouped.take_if(|it| !is_current(it));
        let Grouped { sites, .. } = self.grouped.get_or_insert_with(|| Grouped {
            sites: self.grouping.sites(stacks, events, timeline.map(Arc::as_ref)),
            stacks: stacks.clone(),
            timeline: timeline.cloned(),
            grouping: self.grouping.clone(),
        });
        let before = self.grouping.clone();
        stack::show_tools(ui, document, commands, |ui| show_choices(ui, &mut self.grouping, sites));
        if let Some(reason) = sites.iter().find_map(|site| site.frame.as_ref()?.missing.as_ref()) {
            stack::show_reason(ui, reason, false);
        }
        if sites.is_empty() {
            let remedy = "This frame has no draw, dispatch, clear or copy. Tick All calls to see the others.";
            widgets::empty_state(ui, Icon::FileCode, "No call sites", remedy);
        }
        show_sites(ui, sites, &mut self.unfolded, &mut self.grouping, document, commands);
        if self.grouping != before {
            self.unfolded = None;
            ui.request_repaint();
        }
    }
}

fn show_choices(ui: &mut Ui, grouping: &mut Grouping, sites: &[Site]) {
    let can_go_up = sites.iter().any(|site| site.has_callers);
    let up = ui.add_enabled_ui(can_go_up, |ui| widgets::button(ui, Icon::ArrowUp, "Callers")).inner;
    if up.on_hover_text("Go up a level. To pass over one wrapper only, right-click its row.").clicked() {
        grouping.up += 1;
    }
    if grouping.up > 0 {
        grouping.up -= usize::from(widgets::icon_button(ui, Icon::ArrowDown, "Back down a level").clicked());
        ui.weak(format!("{} up", grouping.up));
    }
    ui.checkbox(&mut grouping.has_all_calls, "All calls").on_hover_text("Also count binds, barriers and host calls");
    let keep = |name: &String| !widgets::button(ui, Icon::X, name).on_hover_text("Stop passing over it").clicked();
    grouping.wrappers.retain(keep);
}

fn show_sites(
    ui: &mut Ui,
    sites: &[Site],
    unfolded: &mut Option<u32>,
    grouping: &mut Grouping,
    document: &Document,
    commands: &Commands,
) {
    let holds = |site: &Site, event: Option<u32>| event.is_some_and(|it| site.events.binary_search(&it).is_ok());
    let open = sites.iter().position(|site| holds(site, *unfolded));
    let listed = open.map_or(0..0, |open| open + 1..open + 1 + sites[open].events.len());
    let dearest = sites.first().and_then(|site| site.time).map_or(0.0, |time| time.in_frame_us);
    let headings = ["function", "place", "calls", "events", "in_frame_us", "isolated_us"];
    let table = copy::Table::new(ui, "call sites", headings, sites.len(), None, |index| cells(&sites[index]));
    super::list(ui, "call sites", sizes().row, sites.len() + listed.len(), |ui, row| {
        if listed.contains(&row) {
            let event = sites[listed.start - 1].events[row - listed.start];
            let timed = document.costs.as_ref().and_then(|costs| costs.of_event(event));
            let time = timed.map(|timed| words::duration(timed.place.median_us)).unwrap_or_default();
            if super::event_row(ui, document, event, &time).clicked() {
                commands.go(Navigation::Event(event));
            }
            return;
        }
        let position = if row < listed.start { row } else { row - listed.len() };
        let (site, is_open) = (&sites[position], open == Some(position));
        let response = show_site(ui, site, is_open, !is_open && holds(site, document.selection.event), dearest);
        if response.clicked() {
            let is_on_arrow =
                response.interact_pointer_pos().is_some_and(|at| at.x < response.rect.left() + ARROW_WIDTH);
            if is_on_arrow || holds(site, document.selection.event) {
                *unfolded = (!is_open).then_some(site.events[0]);
            } else {
                commands.go(Navigation::Event(site.events[0]));
            }
        }
        table.offer_with(&response, position, |ui| {
            let Some(frame) = &site.frame else { return };
            let title = frame.title();
            let around = title.rsplit_once("::").map(|(around, _)| around.trim_start_matches('<'));
            for name in [Some(title.as_str()), around, frame.file_name(), frame.module_name()].into_iter().flatten() {
                if ui.button(format!("Pass over {name}")).clicked() {
                    grouping.wrappers.push(name.into());
                }
            }
        });
    });
}

fn cells(site: &Site) -> Vec<String> {
    let (frame, time) = (site.frame.as_ref(), site.time);
    let cells = [
        frame.map(|it| it.title()),
        frame.and_then(|it| it.place()),
        Some(site.calls.join(", ")),
        Some(site.events.len().to_string()),
        time.map(|it| format!("{:.3}", it.in_frame_us)),
        time.map(|it| format!("{:.3}", it.isolated_us)),
    ];
    cells.map(Option::unwrap_or_default).into()
}

fn show_site(ui: &mut Ui, site: &Site, is_open: bool, is_selected: bool, dearest_us: f64) -> Response {
    let (colors, count) = (colors(ui), words::count(site.events.len(), "event"));
    let title = site.frame.as_ref().map_or_else(|| "No stack".into(), stack::in_brief);
    let time = site.time.map(|time| words::duration(time.in_frame_us)).unwrap_or_default();
    let response = widgets::row(ui, sizes().row, &format!("Call site {title}, {count} {time}"), is_selected);
    let (painter, rect) = (ui.painter(), response.rect);
    let chevron = widgets::chevron(is_open);
    widgets::paint_icon(painter, rect.left_center() + vec2(13.0, 0.0), chevron, colors.weak);
    let right = rect.right() - sizes().margin;
    let room = Rect::from_x_y_ranges(rect.left() + ARROW_WIDTH..=right - TIME_WIDTH - COUNT_WIDTH, rect.y_range());
    match &site.frame {
        Some(frame) => _ = stack::paint_frame(ui, room, frame),
        None => _ = widgets::paint_text(painter, room, &title, theme::text_font(), colors.weak),
    }
    if let Some(time) = site.time {
        let cell = Rect::from_x_y_ranges(right + 7.0 - TIME_WIDTH..=right + 3.0, rect.y_range());
        widgets::paint_cost_bar(painter, cell, time.in_frame_us / dearest_us.max(1e-9), colors);
    }
    let times = format!("×{}", words::number(site.events.len() as f64));
    for (x, text) in [(right - TIME_WIDTH, times), (right, time)] {
        painter.text(pos2(x, rect.center().y), Align2::RIGHT_CENTER, text, theme::small_font(), colors.text);
    }
    response.on_hover_ui(|ui| {
        ui.label(site.frame.as_ref().map_or(title, stack::details));
        ui.label(format!("{count}: {}", site.calls.join(", ")));
        if let Some(time) = site.time {
            let (in_frame, alone) = (words::duration(time.in_frame_us), words::duration(time.isolated_us));
            ui.label(format!("They add {in_frame} to the frame. Their isolated costs come to {alone}."));
        }
    })
}
