//! A text field for source, with line numbers and tinted lines.

use crate::gui::highlight;
use crate::gui::theme::{self, colors};
use egui::text::{CCursor, CCursorRange, LayoutJob};
use egui::{Align, Align2, Color32, Event, Frame, Key, Margin, Rect, TextBuffer, TextEdit, Ui, vec2};

#[derive(Default)]
pub struct Code {
    /// The text as it was last coloured, and whether for the dark theme.
    coloured: Option<(LayoutJob, bool)>,
    /// How much room it last had.
    height: f32,
    /// A line to put the cursor on, counting from 0.
    pub go_to: Option<usize>,
}

impl Code {
    /// `id` tells texts apart, so that each has its own cursor and undo.
    pub fn show(&mut self, ui: &mut Ui, id: egui::Id, text: &mut String, tinted: &[(usize, Color32)]) {
        let (colors, is_dark) = (colors(ui), ui.visuals().dark_mode);
        ui.painter().rect_filled(ui.available_rect_before_wrap(), 0, colors.sunken);
        let gutter = 22.0 + 7.5 * (text.lines().count().max(1).ilog10() + 1) as f32;
        let mut layouter = |ui: &Ui, text: &dyn TextBuffer, _: f32| {
            self.coloured.take_if(|(job, dark)| job.text != text.as_str() || *dark != is_dark);
            let (job, _) = self.coloured.get_or_insert_with(|| (highlight::layout_all(text.as_str(), colors), is_dark));
            ui.painter().layout_job(job.clone())
        };
        if ui.memory(|memory| memory.has_focus(id)) {
            keep_indentation(ui, id, text);
        }
        let (room, go_to) = (ui.available_size(), self.go_to.take());
        let has_shrunk = room.y < std::mem::replace(&mut self.height, room.y);
        egui::ScrollArea::both().id_salt(id).auto_shrink(false).show(ui, |ui| {
            let behind = ui.painter().add(egui::Shape::Noop);
            let frame = Frame::new().inner_margin(Margin { left: gutter as i8, right: 8, top: 4, bottom: 4 });
            let field = TextEdit::multiline(text).id(id).code_editor().frame(frame).layouter(&mut layouter);
            let mut output = field.desired_width(room.x).min_size(room - vec2(12.0, 12.0)).show(ui);
            output.response.response.clone().accessible_name("Shader source");

            let (clip, rows) = (ui.clip_rect(), &output.galley.rows);
            let place = |line: usize| Some(rows.get(line)?.rect().translate(output.galley_pos.to_vec2()));
            let tint = |&(line, color): &(usize, Color32)| {
                let across = Rect::from_x_y_ranges(clip.x_range(), place(line)?.y_range());
                Some(egui::Shape::rect_filled(across, 0, color.gamma_multiply(0.22)))
            };
            ui.painter().set(behind, egui::Shape::Vec(tinted.iter().filter_map(tint).collect()));
            for (line, row) in (0..rows.len()).filter_map(|line| Some((line, place(line)?))) {
                if row.y_range().intersects(clip.y_range()) {
                    let color = tinted.iter().find(|it| it.0 == line).map_or(colors.code.comment, |it| it.1);
                    let at = row.left_center() - vec2(12.0, 0.0);
                    ui.painter().text(at, Align2::RIGHT_CENTER, line + 1, theme::code_font(), color);
                }
            }
            if let Some(line) = go_to {
                let start: usize =
                    output.galley.text().split_inclusive('\n').take(line).map(|it| it.chars().count()).sum();
                output.state.cursor.set_char_range(Some(CCursorRange::one(CCursor::new(start))));
                output.state.clone().store(ui.ctx(), id);
            }
            // A list of errors or the pictures may have taken the room where the user was typing.
            let cursor = output.state.cursor.char_range().filter(|_| has_shrunk || go_to.is_some());
            if let Some(cursor) = cursor.map(|range| output.galley.pos_from_cursor(range.primary)) {
                let cursor = cursor.translate(output.galley_pos.to_vec2());
                let margin =
                    Rect::from_x_y_ranges(output.galley_pos.x - gutter..=output.galley_pos.x, cursor.y_range());
                ui.scroll_to_rect_animation(margin, Some(Align::Center), egui::style::ScrollAnimation::none());
                ui.request_repaint();
            }
        });
    }
}

/// Has Enter type the spaces that the cursor's line starts with, too.
fn keep_indentation(ui: &Ui, id: egui::Id, text: &str) {
    let is_enter = |event: &Event| matches!(event, Event::Key { key: Key::Enter, pressed: true, modifiers, .. } if modifiers.is_none());
    let Some(enter) = ui.input(|input| input.events.iter().position(is_enter)) else { return };
    let Some(range) = TextEdit::load_state(ui.ctx(), id).and_then(|state| state.cursor.char_range()) else { return };
    let before = &text[..text.byte_index_from_char_index(range.sorted_cursors()[0].index).0];
    let line = before.rsplit('\n').next().unwrap_or_default();
    let indentation = &line[..line.len() - line.trim_start().len()];
    ui.input_mut(|input| input.events.insert(enter + 1, Event::Text(indentation.into())));
}
