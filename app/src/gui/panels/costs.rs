//! The time and the counters of each event, as a table that sorts.

use crate::cost_table::{CostTable, TIMES};
use crate::gui::command::{Command, Commands};
use crate::gui::copy;
use crate::gui::dialog::Dialog;
use crate::gui::document::{Document, Export, Navigation};
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Align2, Rect, Role, Sense, Ui, pos2, vec2};
use framelight_protocol::{Counters, EventTime, Timeline};
use std::sync::Arc;

const NUMBER_WIDTH: f32 = 46.0;
const USUAL_NAME_WIDTH: f32 = 190.0;
const NARROWEST: f32 = 66.0;
const PADDING: f32 = 8.0;
const HEADER_HEIGHT: f32 = 36.0;

pub struct Panel {
    /// The name of the column to sort by, or `None` for the frame's order.
    sort: Option<String>,
    descending: bool,
    sorted: Option<Sorted>,
    /// How far the columns of numbers have moved to the left.
    scrolled: f32,
    name_width: f32,
}

struct Sorted {
    timeline: Arc<Timeline>,
    counter_count: usize,
    order: Vec<usize>,
    /// The inverse of `order`.
    rows: Vec<usize>,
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
        Self {
            sort: Some(TIMES[0].name.into()),
            descending: true,
            sorted: None,
            scrolled: 0.0,
            name_width: USUAL_NAME_WIDTH,
        }
    }
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        if !document.wants_counters.replace(true) {
            ui.request_repaint();
        }
        let Some((costs, events)) = super::timed(ui, document, "the costs", commands) else { return };
        let none = Counters::default();
        let counters = document.counters.current().map_or(&none, |counters| counters);
        let table = CostTable { events, timeline: &costs.timeline, counters };
        let counter_count = counters.columns.len();
        self.sorted.take_if(|it| !Arc::ptr_eq(&it.timeline, &costs.timeline) || it.counter_count != counter_count);
        let sorted = self.sorted.get_or_insert_with(|| {
            let column = table.names().position(|name| Some(name) == self.sort.as_deref());
            let order = table.order(column, self.descending);
            let mut rows = vec![0; costs.timeline.events.len()];
            order.iter().enumerate().for_each(|(row, &at)| rows[at] = row);
            Sorted { timeline: costs.timeline.clone(), counter_count, order, rows }
        });
        widgets::toolbar(ui, |ui| show_toolbar(ui, table, &sorted.order, document, commands));

        let widest = (ui.available_width() - NUMBER_WIDTH - NARROWEST).max(NARROWEST);
        let columns = columns(ui, table, self.name_width.min(widest));
        let corner = ui.cursor().min;
        let hidden = (columns.iter().map(|it| it.width).sum::<f32>() + PADDING - ui.available_width()).max(0.0);
        if ui.rect_contains_pointer(ui.available_rect_before_wrap()) {
            self.scrolled -= ui.input(|input| input.smooth_scroll_delta().x);
        }
        self.scrolled = self.scrolled.clamp(0.0, hidden);
        ui.spacing_mut().item_spacing.y = 0.0;
        let clicked = show_header(ui, &columns, self.sort.as_deref(), self.descending, &mut self.scrolled);
        if let Some(edge) = show_divider(ui, corner + vec2(columns[0].width, 0.0)) {
            self.name_width = (edge - corner.x - NUMBER_WIDTH).clamp(NARROWEST, widest);
        }
        let at = table.timeline.events.binary_search_by_key(&document.selection.event, |timed| Some(timed.event));
        let selected = at.ok().map(|at| sorted.rows[at]);
        let dearest = costs.dearest.as_ref().map_or(0.0, |it| it.time.median_us);
        let row_at = |index: usize| &table.timeline.events[sorted.order[index]];
        let headings = ["event", "call", "labels"].into_iter().chain(table.names());
        let copied =
            copy::Table::new(ui, "costs", headings, sorted.order.len(), selected, |index| cells(table, row_at(index)));
        super::list_showing(ui, "costs", sizes().row, sorted.order.len(), selected, |ui, index| {
            let row = row_at(index);
            let response = show_row(ui, table, &columns, row, dearest, selected == Some(index), self.scrolled);
            copied.offer_with(&response, index, |ui| super::draw_actions::menu(ui, row.event, document, commands));
            if response.clicked() {
                commands.go(Navigation::Event(row.event));
            }
        });
        drop(copied);
        if let Some(name) = clicked.map(|index| columns[index].name) {
            self.descending = if name == self.sort.as_deref() { !self.descending } else { name.is_some() };
            (self.sort, self.sorted) = (name.map(String::from), None);
            ui.request_repaint();
        }
    }
}

fn cells(table: CostTable, row: &EventTime) -> Vec<String> {
    let (call, labels) = table.describe(row.event);
    let values = (0..table.names().count()).map(|at| table.value(row, at).map(|it| it.to_string()).unwrap_or_default());
    [row.event.to_string(), call.into(), labels.join(" / ")].into_iter().chain(values).collect()
}

fn show_toolbar(ui: &mut Ui, table: CostTable, order: &[usize], document: &Document, commands: &Commands) {
    let Timeline { frame, samples, gpu, .. } = table.timeline;
    let is_counted = document.counters.current().is_some() || document.counters.error().is_some();
    let button = ui.add_enabled_ui(is_counted, |ui| widgets::button(ui, Icon::Download, "Export CSV")).inner;
    if document.is_pressed(Export::Costs, &button) {
        let path = document.beside(format!("{}-frame-{frame}.csv", words::stem(&document.path)));
        commands.send(Command::Ask(Dialog::Export {
            path: framelight_launch::typed_path::to_text(path),
            text: table.csv(order),
        }));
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

fn columns<'a>(ui: &Ui, table: CostTable<'a>, name_width: f32) -> Vec<Column<'a>> {
    let column = |name, title: String, description| {
        let text = widgets::text_width(ui, &title, theme::small_font());
        Column { name: Some(name), title, description, width: (text + PADDING + 16.0).max(NARROWEST) }
    };
    let description = "In the frame's order";
    let event = Column { name: None, title: "Event".into(), description, width: NUMBER_WIDTH + name_width };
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

/// The first column stays, and the others scroll. Returns the one that was clicked.
fn show_header(
    ui: &mut Ui,
    columns: &[Column],
    sort: Option<&str>,
    descending: bool,
    scrolled: &mut f32,
) -> Option<usize> {
    let mut clicked = None;
    let mut heading = |ui: &mut Ui, index: usize| {
        let response = show_heading(ui, &columns[index], (columns[index].name == sort).then_some(descending));
        clicked = response.clicked().then_some(index).or(clicked);
        response.rect
    };
    let header = ui.horizontal_top(|ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        ui.spacing_mut().scroll = egui::style::ScrollStyle::solid();
        heading(ui, 0);
        let area = egui::ScrollArea::horizontal().id_salt("headings").horizontal_scroll_offset(*scrolled);
        let shown = area.auto_shrink([false, true]).show(ui, |ui| {
            let cells: Vec<_> = (1..columns.len()).map(|index| heading(ui, index)).collect();
            ui.add_space(PADDING);
            paint_caption(ui, cells[0].union(cells[2]), "Cost alone");
            paint_caption(ui, cells[3].union(cells[4]), "Place in the frame");
        });
        *scrolled = shown.state.clamped_offset().x;
    });
    ui.painter().hline(ui.max_rect().x_range(), header.response.rect.bottom(), (1.0, colors(ui).border));
    ui.add_space(2.0);
    clicked
}

/// The edge between the names and the numbers. Returns where it is being dragged to.
fn show_divider(ui: &Ui, top: egui::Pos2) -> Option<f32> {
    let grip = Rect::from_min_size(top, vec2(0.0, HEADER_HEIGHT)).expand2(vec2(4.0, 0.0));
    let grip = ui.interact(grip, ui.scope_id().with("divider"), Sense::DRAG);
    let color = if grip.hovered() || grip.dragged() { colors(ui).link } else { colors(ui).border };
    ui.painter().vline(top.x, grip.rect.y_range().shrink(6.0), (1.0, color));
    let grip = widgets::named(grip, Role::Splitter, "Resize the names").on_hover_cursor(egui::CursorIcon::ResizeColumn);
    grip.interact_pointer_pos().map(|pointer| pointer.x)
}

/// `descending` is set for the column that the table is sorted by.
fn show_heading(ui: &mut Ui, column: &Column, descending: Option<bool>) -> egui::Response {
    let colors = colors(ui);
    let (cell, response) = ui.allocate_exact_size(vec2(column.width, HEADER_HEIGHT), Sense::click());
    if response.hovered() || response.has_focus() {
        ui.painter().rect_filled(cell, 0, colors.hover);
    }
    let ink = if descending.is_some() { colors.strong } else { colors.weak };
    let align = if column.name.is_none() { Align2::LEFT_BOTTOM } else { Align2::RIGHT_BOTTOM };
    let mut job = egui::text::LayoutJob::simple(column.title.clone(), theme::small_font(), ink, f32::INFINITY);
    job.halign = align.x();
    let (galley, corner) = (ui.painter().layout_job(job), align.pos_in_rect(&cell.shrink2(vec2(PADDING, 4.0))));
    let text = align.anchor_size(corner, galley.size());
    ui.painter().galley(pos2(corner.x, text.top()), galley, ink);
    if let Some(descending) = descending {
        let x = if column.name.is_none() { text.right() + 9.0 } else { text.left() - 9.0 };
        let arrow = if descending { Icon::ArrowDown } else { Icon::ArrowUp };
        widgets::paint_icon(ui.painter(), pos2(x, text.bottom() - 7.0), arrow, colors.link);
    }
    let name = format!("Sort by {}", column.title.replace('\n', " "));
    widgets::named(response, Role::Button, &name).on_hover_text(column.description)
}

/// Says what the times under these headings are of.
fn paint_caption(ui: &Ui, headings: Rect, caption: &str) {
    let at = headings.right_top() + vec2(-PADDING, 3.0);
    let text = ui.painter().text(at, Align2::RIGHT_TOP, caption, theme::small_font(), colors(ui).text);
    ui.painter().hline(headings.left() + 2.0 * PADDING..=text.left() - 6.0, text.center().y, (1.0, colors(ui).border));
}

fn show_row(
    ui: &mut Ui,
    table: CostTable,
    columns: &[Column],
    row: &EventTime,
    dearest_us: f64,
    is_selected: bool,
    scrolled: f32,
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
    let painter = painter.with_clip_rect(rect.with_min_x(right));
    right -= scrolled;
    for (index, column) in columns[1..].iter().enumerate() {
        right += column.width;
        let is_in_view = right > name.right() && right - column.width < rect.right();
        let Some(value) = table.value(row, index).filter(|_| is_in_view) else { continue };
        if index == 0 {
            let cell = Rect::from_x_y_ranges(right + 4.0 - column.width..=right - 4.0, rect.y_range());
            widgets::paint_cost_bar(&painter, cell, value / dearest_us.max(1e-9), colors);
        }
        let text = if index < TIMES.len() { words::duration(value) } else { words::number(value) };
        let ink = if matches!(index, 1..=3) { colors.weak } else { colors.text };
        painter.text(at(right - PADDING), Align2::RIGHT_CENTER, text, theme::small_font(), ink);
    }
    response
}
