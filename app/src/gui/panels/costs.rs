//! The time and the counters of each event, as a table that sorts.

use crate::cost_table::{CostTable, TIMES};
use crate::gui::command::{Command, Commands};
use crate::gui::dialog::Dialog;
use crate::gui::document::{Document, Navigation};
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Align2, Rect, Role, Sense, Ui, pos2, vec2};
use framelight_protocol::{Counters, EventTime, Timeline};
use std::sync::Arc;

const NUMBER_WIDTH: f32 = 46.0;
const NAME_WIDTH: f32 = 210.0;
const NARROWEST: f32 = 76.0;
const PADDING: f32 = 8.0;
const HEADER_HEIGHT: f32 = 36.0;

pub struct Panel {
    /// The name of the column to sort by, or `None` for the frame's order.
    sort: Option<String>,
    descending: bool,
    sorted: Option<Sorted>,
}

struct Sorted {
    timeline: Arc<Timeline>,
    counter_count: usize,
    order: Vec<usize>,
}

struct Column<'a> {
    /// `None` for the events themselves.
    name: Option<&'a str>,
    title: String,
    description: &'a str,
    width: f32,
}

impl Default for Panel {
    fn default() -> Self {
        Self { sort: Some(TIMES[0].name.into()), descending: true, sorted: None }
    }
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        if !document.wants_counters.replace(true) {
            ui.request_repaint();
        }
        let (Some(costs), Some(events)) = (&document.costs, document.events.current()) else {
            if document.timeline.error().is_some() {
                super::answer(ui, &document.timeline, "the costs", commands);
            } else {
                super::waiting(ui, "Timing each draw by replaying the frame…");
            }
            return;
        };
        if costs.timeline.events.is_empty() {
            let remedy = "This frame has no draw, dispatch, clear or copy.";
            return widgets::empty_state(ui, Icon::Timer, "Nothing to time", remedy);
        }
        let none = Counters::default();
        let counters = document.counters.current().map_or(&none, |counters| counters);
        let table = CostTable { events, timeline: &costs.timeline, counters };
        let counter_count = counters.columns.len();
        self.sorted.take_if(|it| !Arc::ptr_eq(&it.timeline, &costs.timeline) || it.counter_count != counter_count);
        let sorted = self.sorted.get_or_insert_with(|| {
            let column = table.names().position(|name| Some(name) == self.sort.as_deref());
            Sorted { timeline: costs.timeline.clone(), counter_count, order: table.order(column, self.descending) }
        });
        widgets::toolbar(ui, |ui| show_toolbar(ui, table, &sorted.order, document, commands));

        let columns = columns(ui, table);
        let mut clicked = None;
        ui.spacing_mut().item_spacing.y = 0.0;
        egui::ScrollArea::horizontal().id_salt("columns").auto_shrink(false).show(ui, |ui| {
            ui.set_width((columns.iter().map(|it| it.width).sum::<f32>() + PADDING).max(ui.available_width()));
            clicked = show_header(ui, &columns, self.sort.as_deref(), self.descending);
            let event_at = |&at: &usize| Some(table.timeline.events[at].event);
            let selected = sorted.order.iter().position(|at| event_at(at) == document.selection.event);
            let dearest = costs.dearest.as_ref().map_or(0.0, |it| it.time.median_us);
            super::list_showing(ui, "costs", sizes().row, sorted.order.len(), selected, |ui, index| {
                let row = &table.timeline.events[sorted.order[index]];
                if show_row(ui, table, &columns, row, dearest, selected == Some(index)).clicked() {
                    commands.go(Navigation::Event(row.event));
                }
            });
        });
        if let Some(name) = clicked.map(|index| columns[index].name) {
            self.descending = if name == self.sort.as_deref() { !self.descending } else { name.is_some() };
            (self.sort, self.sorted) = (name.map(String::from), None);
            ui.request_repaint();
        }
    }
}

fn show_toolbar(ui: &mut Ui, table: CostTable, order: &[usize], document: &Document, commands: &Commands) {
    let Timeline { frame, samples, gpu, .. } = table.timeline;
    if widgets::button(ui, Icon::Download, "Export CSV").clicked() {
        let path = document.path.with_file_name(format!("{}-frame-{frame}.csv", words::stem(&document.path)));
        commands.send(Command::Ask(Dialog::Export { path: path.display().to_string(), text: table.csv(order) }));
    }
    if widgets::icon_button(ui, Icon::Copy, "Copy as CSV").clicked() {
        ui.copy_text(table.csv(order));
    }
    ui.weak(format!("As replayed: medians of {}", words::count(*samples, "replay"))).on_hover_text(gpu);
    if let Some(error) = document.counters.error() {
        widgets::badge(ui, colors(ui).bad, "No counters").on_hover_text(error);
    } else if document.counters.current().is_none() {
        widgets::spinner(ui);
        ui.weak("Counting…");
    } else if !table.counters.notes.is_empty() {
        widgets::badge(ui, colors(ui).weak, "Some counters are not available")
            .on_hover_text(table.counters.notes.join("\n"));
    }
}

fn columns<'a>(ui: &Ui, table: CostTable<'a>) -> Vec<Column<'a>> {
    let column = |name, title: String, description| {
        let text = ui.painter().layout_no_wrap(title.clone(), theme::small_font(), colors(ui).text);
        Column { name: Some(name), title, description, width: (text.size().x + 2.0 * PADDING + 12.0).max(NARROWEST) }
    };
    let description = "In the frame's order";
    let event = Column { name: None, title: "Event".into(), description, width: NUMBER_WIDTH + NAME_WIDTH };
    let times = TIMES.iter().map(|time| column(time.name, time.title.into(), time.description));
    let counters = table.counters.columns.iter().map(|it| column(&it.name, two_lines(&it.name), &it.description));
    std::iter::once(event).chain(times).chain(counters).collect()
}

/// A counter's name in words, broken at the space nearest to its middle.
fn two_lines(name: &str) -> String {
    let mut title = words::title(name);
    if let Some(at) = title.match_indices(' ').map(|it| it.0).min_by_key(|at| at.abs_diff(name.len() / 2)) {
        title.replace_range(at..=at, "\n");
    }
    title
}

/// Returns the column that was clicked.
fn show_header(ui: &mut Ui, columns: &[Column], sort: Option<&str>, descending: bool) -> Option<usize> {
    let (colors, mut clicked) = (colors(ui), None);
    let (_, header) = ui.allocate_space(vec2(ui.available_width(), HEADER_HEIGHT));
    ui.painter().hline(header.x_range(), header.bottom() - 0.5, (1.0, colors.border));
    let mut left = header.left();
    for (index, column) in columns.iter().enumerate() {
        let cell = Rect::from_x_y_ranges(left..=left + column.width, header.y_range());
        left += column.width;
        let response = ui.interact(cell, ui.scope_id().with(("heading", index)), Sense::click());
        if response.hovered() || response.has_focus() {
            ui.painter().rect_filled(cell, 0, colors.hover);
        }
        let (is_sorted, inner) = (column.name == sort, cell.shrink2(vec2(PADDING, 4.0)));
        let ink = if is_sorted { colors.strong } else { colors.weak };
        let align = if index == 0 { Align2::LEFT_BOTTOM } else { Align2::RIGHT_BOTTOM };
        let mut job = egui::text::LayoutJob::simple(column.title.clone(), theme::small_font(), ink, f32::INFINITY);
        job.halign = align.x();
        let galley = ui.painter().layout_job(job);
        let text = align.anchor_size(align.pos_in_rect(&inner), galley.size());
        ui.painter().galley(pos2(align.pos_in_rect(&inner).x, text.top()), galley, ink);
        if is_sorted {
            let x = if index == 0 { text.right() + 9.0 } else { text.left() - 9.0 };
            let arrow = if descending { Icon::ArrowDown } else { Icon::ArrowUp };
            widgets::paint_icon(ui.painter(), pos2(x, text.bottom() - 7.0), arrow, colors.link);
        }
        let name = format!("Sort by {}", column.title.replace('\n', " "));
        if widgets::named(response, Role::Button, &name).on_hover_text(column.description).clicked() {
            clicked = Some(index);
        }
    }
    // What the times are of: the first three go together, and so do the next two.
    let mut left = header.left() + columns[0].width;
    for (caption, group) in [("Cost alone", &columns[1..4]), ("Place in the frame", &columns[4..=TIMES.len()])] {
        let right = left + group.iter().map(|it| it.width).sum::<f32>();
        let at = pos2(right - PADDING, header.top() + 3.0);
        let text = ui.painter().text(at, Align2::RIGHT_TOP, caption, theme::small_font(), colors.text);
        ui.painter().hline(left + 2.0 * PADDING..=text.left() - 6.0, text.center().y, (1.0, colors.border));
        left = right;
    }
    clicked
}

fn show_row(
    ui: &mut Ui,
    table: CostTable,
    columns: &[Column],
    row: &EventTime,
    dearest_us: f64,
    is_selected: bool,
) -> egui::Response {
    let (colors, (call, labels)) = (colors(ui), table.describe(row.event));
    let title = super::event_title(labels, call);
    let response = widgets::row(ui, sizes().row, &format!("Cost of event {} {title}", row.event), is_selected);
    let (painter, rect) = (ui.painter(), response.rect);
    let at = |x| pos2(x, rect.center().y);
    painter.text(
        at(rect.left() + NUMBER_WIDTH - 6.0),
        Align2::RIGHT_CENTER,
        row.event,
        theme::small_font(),
        colors.weak,
    );
    let mut right = rect.left() + columns[0].width;
    let name = Rect::from_x_y_ranges(rect.left() + NUMBER_WIDTH + 2.0..=right, rect.y_range());
    widgets::paint_text(painter, name, &title, theme::text_font(), colors.text);
    for (index, column) in columns[1..].iter().enumerate() {
        right += column.width;
        let is_in_view = right > ui.clip_rect().left() && right - column.width < ui.clip_rect().right();
        let Some(value) = table.value(row, index).filter(|_| is_in_view) else { continue };
        if index == 0 {
            let width = (value / dearest_us.max(1e-9)).min(1.0) as f32 * (column.width - PADDING);
            let bar = Rect::from_x_y_ranges(right - 4.0 - width..=right - 4.0, rect.y_range()).shrink2(vec2(0.0, 3.0));
            painter.rect_filled(bar, 2, colors.marker.gamma_multiply(0.25));
        }
        let text = if index < TIMES.len() { words::duration(value) } else { words::number(value) };
        let ink = if matches!(index, 1..=3) { colors.weak } else { colors.text };
        painter.text(at(right - PADDING), Align2::RIGHT_CENTER, text, theme::small_font(), ink);
    }
    response
}
