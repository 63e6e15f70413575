//! The members and the rows of a buffer, of which only those in view are fetched and painted.

use super::cells::{self, cell_text, color_of, column_width};
use crate::gui::copy;
use crate::gui::row_scroll::{BAR_WIDTH, Scroll};
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets;
use egui::{Align2, Key, Modifiers, Painter, Rect, Role, Sense, Ui, pos2, vec2};
use framelight_protocol::{BufferRows, HEX_ROW};
use std::ops::Range;

pub const ROW: f32 = 19.0;
const HEADING: f32 = 34.0;
/// In characters.
const GAP: usize = 2;
const OFFSET_WIDTH: usize = 10;

#[derive(Default)]
pub struct Table {
    scroll: Scroll,
    /// Where the selection began, and where it ends now.
    selection: Option<(u64, u64)>,
    must_reveal: bool,
    /// The row that the menu is for.
    clicked: u64,
    pub in_view: Range<u64>,
}

impl Table {
    pub fn go_to(&mut self, row: u64) {
        (self.selection, self.must_reveal) = (Some((row, row)), true);
    }

    /// The selected rows, or else those in view.
    pub fn chosen(&self) -> Range<u64> {
        self.selection.map_or(self.in_view.clone(), |(from, to)| from.min(to)..from.max(to) + 1)
    }

    /// Gives the rows that the user asked to copy, which may not have been fetched.
    pub fn show(&mut self, ui: &mut Ui, rows: &BufferRows) -> Option<Range<u64>> {
        let letter = widgets::text_width(ui, &"0".repeat(100), theme::code_font()) / 100.0;
        let number_width = (rows.row_count.max(1).ilog10() as usize + 1).max(3);
        let mut widths = vec![number_width, OFFSET_WIDTH];
        match rows.is_hex() {
            true => widths.extend([3 * HEX_ROW as usize + 2, HEX_ROW as usize]),
            false => widths.extend(rows.layout.columns.iter().map(column_width)),
        }
        let mut edges = vec![sizes().margin];
        widths.iter().for_each(|width| edges.push(edges[edges.len() - 1] + (width + GAP) as f32 * letter));
        let whole = ui.available_rect_before_wrap();
        let body = whole.with_min_y((whole.top() + HEADING).min(whole.bottom()));
        let page = f64::from(body.height() / ROW);
        if let Some((_, row)) = self.selection.filter(|_| std::mem::take(&mut self.must_reveal)) {
            self.scroll.reveal(row, page);
        }
        self.scroll.update(ui, body, rows.row_count, ROW);
        self.in_view = self.scroll.top as u64..((self.scroll.top + page).ceil() as u64).min(rows.row_count);
        let area =
            egui::ScrollArea::horizontal().id_salt("columns").auto_shrink(false).max_width(whole.width() - BAR_WIDTH);
        let shown = area.show(ui, |ui| {
            let size = vec2(edges[edges.len() - 1].max(whole.width() - BAR_WIDTH), ui.available_height());
            let (rect, response) = ui.allocate_exact_size(size, Sense::click());
            let response = widgets::named(response, Role::Table, "Rows of the buffer");
            let edges: Vec<_> = edges.iter().map(|edge| rect.left() + edge).collect();
            paint_headings(ui, rect.with_max_y(body.top()), &edges, rows);
            let painter = ui.painter().with_clip_rect(body.intersect(ui.clip_rect()));
            for row in self.in_view.clone() {
                let top = body.top() + (row as f64 - self.scroll.top) as f32 * ROW;
                self.show_row(ui, &painter, Rect::from_x_y_ranges(rect.x_range(), top..=top + ROW), &edges, rows, row);
            }
            let is_clicked = response.clicked() || response.secondary_clicked();
            if let Some(pointer) = response.interact_pointer_pos().filter(|it| is_clicked && it.y > body.top()) {
                let row = (self.scroll.top + f64::from((pointer.y - body.top()) / ROW)) as u64;
                if response.clicked() || self.selection.is_none() || !self.chosen().contains(&row) {
                    self.select(row, rows.row_count, ui.input(|input| input.modifiers.shift));
                }
                self.clicked = row;
                response.request_focus();
            }
            if widgets::keep_arrow_keys(ui, &response) {
                self.read_keys(ui, rows.row_count, page as u64);
            }
            let by_key = copy::is_asked_of(&response).then(|| self.chosen());
            let mut asked = None;
            response.context_menu(|ui| asked = self.show_menu(ui, rows));
            asked.or(by_key)
        });
        shown.inner
    }

    fn show_menu(&self, ui: &mut Ui, rows: &BufferRows) -> Option<Range<u64>> {
        if rows.rows.contains(&self.clicked) {
            copy::offer_row(ui, &cells::headings(rows), &cells::of_row(rows, self.clicked));
        }
        let has_several = self.selection.is_some_and(|(from, to)| from != to);
        let selected = (has_several && copy::table_button(ui, "selected rows")).then(|| self.chosen());
        copy::table_button(ui, "table").then_some(0..rows.row_count).or(selected)
    }

    fn select(&mut self, row: u64, count: u64, extends: bool) {
        let row = row.min(count.saturating_sub(1));
        self.selection = Some((self.selection.filter(|_| extends).map_or(row, |(from, _)| from), row));
    }

    fn read_keys(&mut self, ui: &Ui, count: u64, page: u64) {
        let presses = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)) as u64;
        let down = presses(Key::ArrowDown) + presses(Key::PageDown) * page + presses(Key::End) * count;
        let up = presses(Key::ArrowUp) + presses(Key::PageUp) * page + presses(Key::Home) * count;
        if down + up > 0 {
            let row = self.selection.map_or(self.in_view.start, |(_, row)| row);
            self.select((row + down).saturating_sub(up), count, ui.input(|input| input.modifiers.shift));
            self.must_reveal = true;
            ui.request_repaint();
        }
    }

    fn show_row(&self, ui: &Ui, painter: &Painter, rect: Rect, edges: &[f32], rows: &BufferRows, row: u64) {
        let colors = colors(ui);
        if self.selection.is_some() && self.chosen().contains(&row) {
            painter.rect_filled(rect, 0, colors.selection);
        } else if row % 2 == 1 {
            painter.rect_filled(rect, 0, colors.raised.gamma_multiply(0.6));
        }
        let is_seen = |column: usize| {
            edges[column + 1] > painter.clip_rect().left() && edges[column] < painter.clip_rect().right()
        };
        let mut cells =
            vec![(0, row.to_string(), colors.weak), (1, format!("{:#010x}", rows.offset_of(row)), colors.weak)];
        if !rows.rows.contains(&row) {
            cells.push((2, "…".into(), colors.weak));
        } else if rows.is_hex() {
            let bytes = rows.bytes_of(row);
            let words = bytes.chunks(4).map(|word| word.iter().map(|byte| format!("{byte:02x} ")).collect::<String>());
            let letters = bytes.iter().map(|&byte| if byte.is_ascii_graphic() { char::from(byte) } else { '.' });
            cells.extend([(2, words.collect::<Vec<_>>().join(" "), colors.text), (3, letters.collect(), colors.weak)]);
        }
        let values =
            (2..).zip(rows.cells_of(row).iter().zip(&rows.layout.columns)).filter(|(column, _)| is_seen(*column));
        cells.extend(values.map(|(index, (value, column))| (index, cell_text(value, column), color_of(value, ui))));
        for (column, text, color) in &cells {
            painter.text(pos2(edges[*column], rect.center().y), Align2::LEFT_CENTER, text, theme::code_font(), *color);
        }
        let response = ui.interact(rect.intersect(painter.clip_rect()), ui.scope_id().with(row), Sense::hover());
        let words = cells.iter().flat_map(|(_, text, _)| text.split_whitespace());
        let response = widgets::named(response, Role::Label, &format!("Row {}", words.collect::<Vec<_>>().join(" ")));
        let pointed =
            response.hover_pos().and_then(|pointer| edges.partition_point(|edge| *edge <= pointer.x).checked_sub(3));
        if let Some((value, column)) =
            pointed.and_then(|index| rows.cells_of(row).get(index).zip(rows.layout.columns.get(index)))
        {
            response.on_hover_text_at_pointer(format!(
                "{} at {:#x}\n{value}",
                column.name,
                rows.offset_of(row) + column.offset
            ));
        }
    }
}

/// Members come once, so each has a line.
pub fn show_members(ui: &mut Ui, rows: &BufferRows) {
    let members = &rows.layout.members;
    let longest = members.iter().map(|member| member.name.len()).max().unwrap_or(0);
    let count = members.len().min(rows.members.len());
    let table = copy::Table::new(ui, "members", cells::MEMBER_HEADINGS, count, None, |at| cells::of_member(rows, at));
    crate::gui::panels::list(ui, "members", ROW, count, |ui, index| {
        let (member, value, colors) = (&members[index], &rows.members[index], colors(ui));
        let response = widgets::row(ui, ROW, &format!("{}: {value}", member.name), false);
        let mut rect = response.rect.shrink2(vec2(sizes().margin, 0.0));
        for (text, width, font, color) in [
            (format!("{:#010x}", rows.view.offset + member.offset), 90.0, theme::code_font(), colors.weak),
            (
                member.name.clone(),
                (longest as f32 * 7.5 + 16.0).min(rect.width() * 0.35),
                theme::text_font(),
                colors.text,
            ),
            (member.type_name.clone(), 64.0, theme::small_font(), colors.code.kind),
            (cell_text(value, member), rect.width(), theme::code_font(), color_of(value, ui)),
        ] {
            widgets::paint_text(
                ui.painter(),
                rect.with_max_x(rect.right().min(rect.left() + width - 4.0)),
                &text,
                font,
                color,
            );
            rect.min.x += width;
        }
        table.offer(&response.on_hover_text(format!("{}\n{value}", member.name)), index);
    });
}

fn paint_headings(ui: &Ui, rect: Rect, edges: &[f32], rows: &BufferRows) {
    let colors = colors(ui);
    ui.painter().rect_filled(rect, 0, colors.raised);
    let hex = [("bytes", ""), ("text", "")].into_iter().filter(|_| rows.is_hex());
    let columns = rows.layout.columns.iter().map(|column| (column.name.as_str(), column.type_name.as_str()));
    for ((name, type_name), edges) in
        [("row", ""), ("offset", "")].into_iter().chain(hex).chain(columns).zip(edges.windows(2))
    {
        let cell = Rect::from_x_y_ranges(edges[0]..=edges[1] - 4.0, rect.y_range()).shrink2(vec2(0.0, 2.0));
        if ui.is_rect_visible(cell) {
            let (upper, lower) = cell.split_top_bottom_at_fraction(0.54);
            widgets::paint_text(ui.painter(), upper, name, theme::bold_font(sizes().text - 0.5), colors.strong);
            widgets::paint_text(ui.painter(), lower, type_name, theme::small_font(), colors.code.kind);
            ui.painter().vline(edges[1] - 6.0, rect.y_range(), (1.0, colors.border));
        }
    }
}
