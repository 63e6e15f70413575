//! The SPIR-V beside a source, with the instructions of the marked line marked too.

use crate::gui::code_view::{CodeView, LineStyle};
use crate::gui::command::Commands;
use crate::gui::document::Document;
use crate::gui::panels::{answer, waiting};
use crate::gui::theme::colors;
use crate::gui::widgets::{self, Icon};
use crate::gui::{highlight, words};
use egui::Ui;
use framelight_protocol::{AssemblyLine, Line};
use std::sync::Arc;

#[derive(Default)]
pub struct View {
    shown: Option<Shown>,
    with_debug_information: bool,
}

struct Shown {
    all: Arc<Vec<AssemblyLine>>,
    text: highlight::Source,
    /// For each row.
    sources: Vec<Option<Line>>,
    /// The line that it has scrolled to.
    followed: Option<Option<Line>>,
}

impl View {
    /// Gives the line of the instruction that was clicked.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        marked: Option<Line>,
        document: &Document,
        commands: &Commands,
    ) -> Option<Line> {
        if document.sources.assembly.is_pending() {
            waiting(ui, "Disassembling…");
            return None;
        }
        let all = answer(ui, &document.sources.assembly, "the SPIR-V", commands)?;
        self.shown.take_if(|shown| !Arc::ptr_eq(&shown.all, all));
        let rows = || all.iter().filter(|row| self.with_debug_information || !row.is_debug_information);
        let text = || rows().flat_map(|row| [row.text.as_str(), "\n"]).collect::<String>();
        let shown = self.shown.get_or_insert_with(|| Shown {
            all: all.clone(),
            text: highlight::Source::new(&text()),
            sources: rows().map(|row| row.source).collect(),
            followed: None,
        });
        let is_marked = |source: &Option<Line>| marked.is_some() && *source == marked;
        let is_toggled = widgets::toolbar(ui, |ui| {
            let is_toggled = ui
                .selectable_label(self.with_debug_information, "Debug info")
                .on_hover_text("Also list the instructions that only carry names and lines")
                .clicked();
            if widgets::icon_button(ui, Icon::Copy, "Copy the SPIR-V").clicked() {
                ui.copy_text(text());
            }
            if let Some(Line { line, .. }) = marked {
                let count = shown.sources.iter().filter(|source| is_marked(source)).count();
                ui.weak(format!("Line {line}: {}", words::count(count, "instruction")));
            }
            is_toggled
        });
        let reveal = match shown.followed.replace(marked) {
            Some(followed) if followed == marked => None,
            Some(_) => shown.sources.iter().position(is_marked),
            None => shown.sources.iter().position(is_marked).or_else(|| shown.sources.iter().position(Option::is_some)),
        };
        let selection = colors(ui).selection.gamma_multiply(0.5);
        let style = |row: usize| LineStyle {
            background: shown.sources.get(row).is_some_and(is_marked).then_some(selection),
            ..LineStyle::default()
        };
        let response = CodeView { name: "SPIR-V", text: &shown.text, reveal }.show(ui, style);
        let clicked = response.clicked.or(response.gutter_clicked).and_then(|row| *shown.sources.get(row)?);
        if clicked.is_some() {
            shown.followed = Some(clicked);
        }
        if is_toggled {
            (self.with_debug_information, self.shown) = (!self.with_debug_information, None);
        }
        clicked
    }
}
