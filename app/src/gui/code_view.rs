//! Highlighted source beside a gutter. Only the lines on screen cost anything.

use super::highlight;
use super::theme::{self, colors};
use super::widgets::{self, Icon};
use egui::{Align2, Color32, Label, Rect, Response, Role, Sense, Ui, vec2};
use framelight_protocol::Origin;

const LINE: f32 = 18.0;
const MARK_WIDTH: f32 = 18.0;

/// Lines count from 0 throughout.
pub struct CodeView<'a> {
    /// Keeps the scroll position, and names the gutter's buttons: "NAME line 1".
    pub name: &'a str,
    pub text: &'a highlight::Source,
    /// Brought into view, unless it is there.
    pub reveal: Option<usize>,
}

#[derive(Clone, Copy, Default)]
pub struct LineStyle {
    pub background: Option<Color32>,
    pub mark: Mark,
    /// An arrow over the mark.
    pub arrow: Option<Color32>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mark {
    #[default]
    None,
    /// A faint dot.
    Breakable,
    Filled(Color32),
    Hollow(Color32),
}

#[derive(Default)]
pub struct CodeResponse {
    pub gutter_clicked: Option<usize>,
    pub clicked: Option<usize>,
    /// The name under the pointer, with the members that lead to it, as in `light.colour`.
    pub word: Option<(String, Response)>,
    /// Each visible line's gutter and text, for menus and tips.
    pub rows: Vec<(usize, Response, Response)>,
}

impl CodeView<'_> {
    pub fn show(&self, ui: &mut Ui, style: impl Fn(usize) -> LineStyle) -> CodeResponse {
        let mut response = CodeResponse::default();
        ui.scope(|ui| {
            ui.painter().rect_filled(ui.available_rect_before_wrap(), 0, colors(ui).sunken);
            ui.spacing_mut().item_spacing.y = 0.0;
            ui.spacing_mut().interact_size.y = LINE;
            let (count, height, id) = (self.text.lines().len(), ui.available_height(), ui.scope_id().with(self.name));
            let mut area = egui::ScrollArea::both().id_salt(self.name).auto_shrink(false);
            let scrolled: f32 = ui.data(|data| data.get_temp(id)).unwrap_or_default();
            if let Some(top) = self.reveal.map(|line| line as f32 * LINE)
                && (top < scrolled || top + 2.0 * LINE > scrolled + height)
            {
                area = area.scroll_offset(vec2(0.0, (top - height / 4.0).min(count as f32 * LINE - height).max(0.0)));
            }
            area.show_rows(ui, LINE, count, |ui, visible| {
                ui.data_mut(|data| data.insert_temp(id, visible.start as f32 * LINE));
                for line in visible {
                    ui.horizontal(|ui| self.show_line(ui, line, style(line), &mut response));
                }
            });
        });
        response
    }

    fn show_line(&self, ui: &mut Ui, line: usize, style: LineStyle, response: &mut CodeResponse) {
        let colors = colors(ui);
        let digits = self.text.lines().len().max(1).ilog10() + 1;
        let (rect, gutter) = ui.allocate_exact_size(vec2(MARK_WIDTH + 8.0 + 7.5 * digits as f32, LINE), Sense::CLICK);
        let gutter = widgets::named(gutter, Role::Button, &format!("{} line {}", self.name, line + 1));
        let across = Rect::from_x_y_ranges(ui.clip_rect().x_range(), rect.y_range());
        if let Some(color) = style.background {
            ui.painter().rect_filled(across, 0, color);
        }
        let (painter, centre) = (ui.painter(), rect.left_center() + vec2(MARK_WIDTH / 2.0 + 1.0, 0.0));
        match style.mark {
            Mark::None => {}
            Mark::Breakable if gutter.hovered() => {
                _ = painter.circle_filled(centre, 5.0, colors.bad.gamma_multiply(0.5))
            }
            Mark::Breakable => _ = painter.circle_filled(centre, 2.0, colors.weak.gamma_multiply(0.7)),
            Mark::Filled(color) => {
                _ = painter.circle_filled(centre, if style.arrow.is_some() { 7.5 } else { 5.0 }, color)
            }
            Mark::Hollow(color) => _ = painter.circle_stroke(centre, 4.5, (1.5, color)),
        }
        if let Some(color) = style.arrow {
            let color = if matches!(style.mark, Mark::Filled(_)) { colors.sunken } else { color };
            widgets::paint_icon(painter, centre, Icon::ArrowRight, color);
        }
        let number_at = rect.right_center() - vec2(6.0, 0.0);
        painter.text(number_at, Align2::RIGHT_CENTER, line + 1, theme::code_font(), colors.code.comment);

        let galley = painter.layout_job(self.text.layout(line, colors));
        let rest = ui.interact(across.with_min_x(rect.right()), gutter.id.with("rest"), Sense::CLICK);
        let label = ui.add(Label::new(galley.clone()).extend().selectable(true).sense(Sense::CLICK));
        if let Some(pointer) = label.hover_pos() {
            let glyphs = galley.rows.first().map_or(&[][..], |row| &row.glyphs);
            let column = glyphs.iter().position(|glyph| label.rect.left() + glyph.max_x() > pointer.x);
            let word = column.and_then(|column| path_at(self.text.line(line), column));
            response.word = word.map(|word| (word, label.clone()));
        }
        let text = label.union(rest);
        response.gutter_clicked = response.gutter_clicked.or(gutter.clicked().then_some(line));
        response.clicked = response.clicked.or(text.clicked().then_some(line));
        response.rows.push((line, gutter, text));
    }
}

/// The line, from 0, on which a shader's entry point is defined.
pub fn entry_line<'a>(mut lines: impl Iterator<Item = &'a str>, origin: Origin, entry_point: &str) -> Option<usize> {
    let declaration = format!(" {}(", if origin == Origin::Decompiled { "main" } else { entry_point });
    lines.position(|line| line.contains(&declaration) && !line.ends_with(';'))
}

/// The name that the character at `column` is part of, after any members and subscripts that lead to it.
fn path_at(line: &str, column: usize) -> Option<String> {
    let characters: Vec<char> = line.chars().collect();
    let is_word = |c: &char| c.is_alphanumeric() || *c == '_';
    characters.get(column).filter(|c| is_word(c))?;
    let end = column + characters[column..].iter().take_while(|c| is_word(c)).count();
    let (mut start, mut depth) = (column, 0);
    while let Some(before) = start.checked_sub(1).map(|index| characters[index]) {
        match before {
            ']' if depth > 0 || matches!(characters[start], '.' | '[') => depth += 1,
            '[' if depth > 0 => depth -= 1,
            _ if depth > 0 || before == '.' || is_word(&before) => {}
            _ => break,
        }
        start -= 1;
    }
    let first = characters[start];
    (first.is_alphabetic() || first == '_').then(|| characters[start..end].iter().collect())
}

#[cfg(test)]
mod tests {
    use super::path_at;

    #[test]
    fn a_word_comes_with_what_leads_to_it() {
        let line = "é = lights[i + 1].colour.x * 2.0f + f(a).y;";
        let at = |column| path_at(line, column);
        assert_eq!(at(5).as_deref(), Some("lights"));
        assert_eq!(at(11).as_deref(), Some("i"));
        assert_eq!(at(19).as_deref(), Some("lights[i + 1].colour"));
        assert_eq!([at(2), at(32), at(41), at(99)], [None, None, None, None]);
    }
}
