//! The struct that the user types.

use crate::gui::theme::{self, colors};
use egui::text::{LayoutJob, TextFormat};
use egui::{Label, RichText, Ui};
use framelight_protocol::{LayoutError, Packing, Reading};

pub struct Editor {
    text: String,
    packing: Packing,
}

impl Default for Editor {
    fn default() -> Self {
        Self { text: "vec4 value;".into(), packing: Packing::default() }
    }
}

impl Editor {
    pub fn reading(&self) -> Reading {
        Reading::Typed { text: self.text.clone(), packing: self.packing }
    }

    pub fn show_packing(&mut self, ui: &mut Ui) {
        for packing in Packing::ALL {
            ui.selectable_value(&mut self.packing, packing, packing.name()).on_hover_text("The rule by which members are aligned: usually std140 for uniform blocks, and std430 for storage blocks");
        }
    }

    pub fn show(&mut self, ui: &mut Ui, mistake: Option<&LayoutError>) {
        let mut layouter = |ui: &Ui, text: &dyn egui::TextBuffer, width: f32| {
            let mut job = marked(ui, text.as_str(), mistake);
            job.wrap.max_width = width;
            ui.painter().layout_job(job)
        };
        egui::ScrollArea::vertical().id_salt("declarations").max_height(130.0).show(ui, |ui| {
            let field =
                egui::TextEdit::multiline(&mut self.text).code_editor().desired_rows(2).desired_width(f32::INFINITY);
            ui.add(field.layouter(&mut layouter)).accessible_name("Declarations");
        });
        let (text, color) = match mistake {
            Some(mistake) => (crate::gui::words::sentence(mistake), colors(ui).bad),
            None => (
                "GLSL or HLSL members make a row. A last member such as items[] makes the rows instead.".into(),
                colors(ui).weak,
            ),
        };
        ui.add(Label::new(RichText::new(text).small().color(color)).wrap());
    }
}

/// With the word at the mistake underlined.
fn marked(ui: &Ui, text: &str, mistake: Option<&LayoutError>) -> LayoutJob {
    let start = mistake.and_then(|mistake| {
        let before: usize = text.split_inclusive('\n').take(mistake.line - 1).map(str::len).sum();
        text[before..].char_indices().nth(mistake.column - 1).map(|(at, _)| before + at)
    });
    let (before, rest) = text.split_at(start.unwrap_or(text.len()));
    let word = rest.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(rest.len());
    let (wrong, after) = rest.split_at(word.max(rest.chars().next().map_or(0, char::len_utf8)));
    let (plain, bad) = (TextFormat::simple(theme::code_font(), colors(ui).text), colors(ui).bad);
    let mut job = LayoutJob::default();
    job.append(before, 0.0, plain.clone());
    job.append(wrong, 0.0, TextFormat { color: bad, underline: egui::Stroke::new(1.5, bad), ..plain.clone() });
    job.append(after, 0.0, plain);
    job
}
