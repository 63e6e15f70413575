//! The rows of a mesh.

use super::Selected;
use crate::gui::command::Commands;
use crate::gui::copy;
use crate::gui::row_scroll::{BAR_WIDTH, Scroll};
use crate::gui::theme::{self, Colors, colors, sizes};
use crate::gui::widgets;
use crate::mesh_table::{Key, cells, headings};
use egui::{Align2, Color32, Rect, Role, Sense, Stroke, Ui, WidgetInfo, pos2, vec2};
use framelight_protocol::{Mesh, Number};

const KEY_WIDTH: f32 = 64.0;
const NUMBER_WIDTH: f32 = 78.0;

const PADDING: f32 = 6.0;

#[derive(Default)]
pub struct Table {
    scroll: Scroll,
}

impl Table {
    pub fn show(&mut self, ui: &mut Ui, mesh: &Mesh, selected: &mut Selected, commands: &Commands) {
        let (whole, height, keys) = (ui.available_rect_before_wrap(), sizes().row, Key::of(mesh));
        let in_view = ((whole.height() - height - BAR_WIDTH) / height).max(1.0) as usize;
        let focus = ui.interact(whole, ui.make_persistent_id("mesh rows"), Sense::focusable_noninteractive());
        let focus = widgets::named(focus, Role::Table, "Vertices");
        if widgets::keep_arrow_keys(ui, &focus) {
            step_by_keys(ui, mesh.row_count(), in_view, selected);
        }
        if let Some(row) = selected.row.filter(|_| std::mem::take(&mut selected.is_new)) {
            self.scroll.reveal(row as u64, in_view as f64);
        }
        let body =
            Rect::from_x_y_ranges(whole.x_range(), whole.top() + height..=whole.top() + (in_view + 1) as f32 * height);
        self.scroll.update(ui, body, mesh.row_count() as u64, height);
        let bar = whole.with_min_x(whole.right() - BAR_WIDTH);
        ui.painter().rect_filled(bar.with_max_y(body.top()), 0, colors(ui).raised);
        let table =
            copy::Table::new(ui, "mesh", headings(mesh), mesh.row_count(), selected.row, |row| cells(mesh, &keys, row));

        let numbers: usize = mesh.columns.iter().map(|column| column.components).sum();
        let width = (keys.len() + 1) as f32 * KEY_WIDTH + numbers as f32 * NUMBER_WIDTH;
        ui.set_max_width(whole.width() - BAR_WIDTH);
        ui.shrink_clip_rect(whole.with_max_x(bar.left()));
        ui.spacing_mut().scroll = egui::style::ScrollStyle::solid();
        egui::ScrollArea::horizontal().id_salt("mesh columns").auto_shrink(false).show(ui, |ui| {
            let (_, area) = ui.allocate_space(vec2(width.max(ui.available_width()), ui.available_height()));
            let line = |number: usize| {
                Rect::from_min_size(area.min + vec2(0.0, number as f32 * height), vec2(area.width(), height))
            };
            for (number, row) in (1..).zip((self.scroll.top.round() as usize..mesh.row_count()).take(in_view + 1)) {
                let response = show_row(ui, line(number), mesh, &keys, row, selected);
                table.offer_with(&response, row, |ui| super::offer_debugger(ui, mesh, row, commands));
                if response.clicked() {
                    selected.select(row);
                    focus.request_focus();
                }
            }
            show_headings(ui, line(0), area.bottom(), mesh, &keys);
        });
    }
}

fn step_by_keys(ui: &Ui, rows: usize, page: usize, selected: &mut Selected) {
    use egui::Key::*;
    let (page, all) = (page as isize, rows as isize);
    for (key, step) in [(ArrowUp, -1), (ArrowDown, 1), (PageUp, -page), (PageDown, page), (Home, -all), (End, all)] {
        if rows > 0 && ui.input_mut(|input| input.consume_key(egui::Modifiers::NONE, key)) {
            selected.select(selected.row.unwrap_or(0).saturating_add_signed(step).min(rows - 1));
        }
    }
}

fn show_headings(ui: &Ui, line: Rect, bottom: f32, mesh: &Mesh, keys: &[Key]) {
    let (painter, colors, mut left) = (ui.painter(), colors(ui), line.left());
    painter.rect_filled(line, 0, colors.raised);
    for name in ["row"].into_iter().chain(keys.iter().map(|key| key.name())) {
        left += KEY_WIDTH;
        painter.text(
            pos2(left - PADDING, line.center().y),
            Align2::RIGHT_CENTER,
            name,
            theme::small_font(),
            colors.weak,
        );
    }
    for (index, column) in mesh.columns.iter().enumerate() {
        painter.vline(left, line.top()..=bottom, Stroke::new(1.0, colors.border));
        let cell = Rect::from_x_y_ranges(left..=left + column.components as f32 * NUMBER_WIDTH, line.y_range());
        let mut rest = cell.shrink2(vec2(PADDING, 0.0));
        rest.min.x =
            widgets::paint_text(painter, rest, &column.name, theme::bold_font(sizes().small_text), colors.strong)
                + PADDING;
        widgets::paint_text(painter, rest, &column.format, theme::small_font(), colors.weak);
        let location = column.location.map(|location| format!(", location {location}")).unwrap_or_default();
        let words = format!("{}: {}{location}", column.name, column.format);
        let response = ui.interact(cell, ui.make_persistent_id(("mesh heading", index)), Sense::hover());
        widgets::named(response, Role::ColumnHeader, &words).on_hover_text(words);
        left = cell.right();
    }
}

fn show_row(ui: &Ui, line: Rect, mesh: &Mesh, keys: &[Key], row: usize, selected: &Selected) -> egui::Response {
    let (painter, colors, is_selected) = (ui.painter(), colors(ui), selected.row == Some(row));
    let response = ui.interact(line, ui.make_persistent_id(("mesh row", row)), Sense::CLICK);
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_selected, in_words(mesh, keys, row)));
    if is_selected {
        painter.rect_filled(line, 0, colors.selection);
    } else if selected.primitive.as_ref().is_some_and(|rows| rows.contains(&row)) {
        painter.rect_filled(line, 0, colors.selection.gamma_multiply(0.4));
    } else if response.hovered() {
        painter.rect_filled(line, 0, colors.raised);
    }
    let mut right = line.left();
    let mut cell = |width: f32, text: &dyn Fn() -> String, color| {
        right += width;
        if ui.clip_rect().x_range().intersects((right - width..=right).into()) {
            painter.text(
                pos2(right - PADDING, line.center().y),
                Align2::RIGHT_CENTER,
                text(),
                theme::code_font(),
                color,
            );
        }
    };
    cell(KEY_WIDTH, &|| row.to_string(), colors.weak);
    keys.iter().for_each(|key| cell(KEY_WIDTH, &|| key.text(mesh, row), colors.weak));
    if mesh.origin(row).is_none_or(|origin| !origin.is_restart) {
        for column in 0..mesh.columns.len() {
            for (component, number) in mesh.numbers(row, column).enumerate() {
                match mesh.has_value(row, column) {
                    true => cell(
                        NUMBER_WIDTH,
                        &|| short(number),
                        color_of(number, component == 3 && mesh.is_clip_space(column), colors),
                    ),
                    false => cell(NUMBER_WIDTH, &|| "outside".into(), colors.bad),
                }
            }
        }
    }

    response.on_hover_ui(|ui| _ = ui.monospace(in_words(mesh, keys, row).replace("; ", "\n")))
}

fn color_of(number: Number, is_w: bool, colors: &Colors) -> Color32 {
    match number.to_f32() {
        value if !value.is_finite() => colors.bad,
        value if is_w && value <= 0.0 => colors.warning,
        _ => colors.text,
    }
}

/// As many digits as a cell has room for.
fn short(number: Number) -> String {
    let (exact, value) = (number.to_string(), number.to_f32());
    match number {
        _ if exact.trim_start_matches('-').len() <= 8 => exact,
        Number::Float(_) | Number::Double(_) if (1e-3..1e6).contains(&value.abs()) => {
            format!("{value:.*}", 6 - value.abs().log10().max(0.0) as usize)
        }
        _ => format!("{value:.2e}"),
    }
}

/// With all of each number's digits.
fn in_words(mesh: &Mesh, keys: &[Key], row: usize) -> String {
    let keys = keys.iter().map(|key| format!(", {} {}", key.name(), key.text(mesh, row)));
    let values = mesh.columns.iter().enumerate().filter(|(index, _)| mesh.has_value(row, *index));
    let values = values.map(|(index, column)| {
        let numbers: Vec<_> = mesh.numbers(row, index).map(|number| number.to_string()).collect();
        format!("; {} = {}", column.name, numbers.join(", "))
    });
    [format!("Row {row}")].into_iter().chain(keys).chain(values).collect()
}
