//! One shader's source, with its toolbar.

use super::{assembly, folders};
use crate::gui::code_view::{CodeView, LineStyle, Mark, entry_line};
use crate::gui::command::{Command, Commands};
use crate::gui::document::{Document, Navigation};
use crate::gui::notices::Level;
use crate::gui::panels::debugger::breakpoint_mark;
use crate::gui::theme::colors;
use crate::gui::widgets::{self, Icon};
use crate::gui::{highlight, words};
use egui::{Frame, Ui};
use framelight_protocol::{Line, Shader, ShaderId, Source};
use std::sync::Arc;

/// With less width than this, the SPIR-V goes below the source.
const SIDE_BY_SIDE: f32 = 720.0;
/// With less width, a button goes without its words, so that the controls stay on one line.
const ROOM_FOR_WORDS: f32 = 520.0;

#[derive(Default)]
pub struct View {
    shown: Option<Shown>,
    /// A line to go to once its shader's source has come.
    wanted: Option<(ShaderId, Line)>,
    search: String,
    assembly: assembly::View,
    folders: folders::Editor,
}

/// One file of a source, ready to draw.
struct Shown {
    source: Arc<Source>,
    file: usize,
    text: highlight::Source,
    /// From 0: the entry point's line, or the last that was found or clicked.
    marked: Option<usize>,
    must_scroll: bool,
}

impl Shown {
    fn new(source: Arc<Source>, file: usize, entry_point: &str) -> Self {
        let text = highlight::Source::new(source.files.get(file).map_or("", |file| &file.text));
        let marked = entry_line(text.lines(), source.origin, entry_point);
        Self { source, file, text, marked, must_scroll: true }
    }

    fn line(&self, index: usize) -> Line {
        Line { file: self.file as u32, line: index as u32 + 1 }
    }

    fn go_to(&mut self, line: Line) {
        if line.file as usize != self.file {
            *self = Self::new(self.source.clone(), line.file as usize, "");
        }
        (self.marked, self.must_scroll) = ((line.line as usize).checked_sub(1), true);
    }

    /// Marks the first line that holds `wanted`, from `start` on and round again.
    fn find(&mut self, wanted: &str, start: usize) {
        let (wanted, count) = (wanted.to_lowercase(), self.text.lines().len());
        let mut lines = (start..start + count).map(|line| line % count);
        self.marked = lines.find(|&line| !wanted.is_empty() && self.text.line(line).to_lowercase().contains(&wanted));
        self.must_scroll = self.marked.is_some();
    }
}

impl View {
    pub fn go_to(&mut self, shader: ShaderId, line: Line) {
        self.wanted = Some((shader, line));
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        shader: &Shader,
        source: &Arc<Source>,
        document: &Document,
        commands: &Commands,
    ) {
        let kept = self.shown.take().filter(|shown| Arc::ptr_eq(&shown.source, source));
        let mut shown = kept.unwrap_or_else(|| Shown::new(source.clone(), 0, &shader.entry_point));
        if let Some((_, line)) = self.wanted.take_if(|(wanted, _)| *wanted == source.shader) {
            shown.go_to(line);
        }
        widgets::toolbar(ui, |ui| self.show_toolbar(ui, &mut shown, shader, document, commands));
        self.folders.show(ui, commands);
        if let Some(note) = &source.note {
            widgets::padded(ui, |ui| {
                ui.label(egui::RichText::new(words::sentence(note).replace('`', "")).small().weak())
            });
        }
        for warning in &source.warnings {
            let warning = warning.replace('`', "");
            widgets::padded(ui, |ui| widgets::banner(ui, colors(ui).warning, Icon::TriangleAlert, &warning));
        }
        if document.sources.wants_assembly.get() {
            let (side, room) = match ui.available_width() {
                width if width >= SIDE_BY_SIDE => (egui::Panel::right("SPIR-V beside"), width),
                _ => (egui::Panel::bottom("SPIR-V below").resizable(true), ui.available_height()),
            };
            side.frame(Frame::NONE).default_size(room / 2.0).size_range(room * 0.2..=room * 0.8).show(ui, |ui| {
                ui.set_min_size(ui.available_size());
                let marked = shown.marked.map(|index| shown.line(index));
                if let Some(line) = self.assembly.show(ui, marked, document, commands) {
                    shown.go_to(line);
                }
            });
        }
        egui::CentralPanel::no_frame().show(ui, |ui| show_text(ui, &mut shown, shader, document, commands));
        self.shown = Some(shown);
    }

    fn show_toolbar(
        &mut self,
        ui: &mut Ui,
        shown: &mut Shown,
        shader: &Shader,
        document: &Document,
        commands: &Commands,
    ) {
        let button = if ui.available_width() < ROOM_FOR_WORDS { widgets::icon_button } else { widgets::button };
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.spacing_mut().button_padding.x = 6.0;
        let source = shown.source.clone();
        if source.files.len() > 1 {
            let mut file = shown.file;
            let name = |index: usize| words::file_name(&source.files[index].name);
            egui::ComboBox::from_id_salt("file")
                .show_index(ui, &mut file, source.files.len(), name)
                .accessible_name("File");
            if file != shown.file {
                *shown = Shown::new(source.clone(), file, &shader.entry_point);
            }
        }
        let file = source.files.get(shown.file);
        let color =
            if source.origin.is_authors() && source.warnings.is_empty() { colors(ui).good } else { colors(ui).warning };
        widgets::badge(ui, color, &format!("{}, {}", source.language, source.origin.name()))
            .on_hover_text(file.map_or("", |file| &file.name));
        if shader.origin.is_authors()
            && ui
                .selectable_label(document.is_decompiled, "Decompile")
                .on_hover_text("Show GLSL made from the SPIR-V instead")
                .clicked()
        {
            commands.go(Navigation::Decompiled(!document.is_decompiled));
        }
        let wants_assembly = &document.sources.wants_assembly;
        if ui.selectable_label(wants_assembly.get(), "SPIR-V").on_hover_text("Show it beside the source").clicked() {
            wants_assembly.set(!wants_assembly.get());
        }
        if !document.is_dump() && button(ui, Icon::Pencil, "Edit the shader").clicked() {
            crate::gui::panels::edit::open_at(&source, shown.marked.map(|index| shown.line(index)), document, commands);
        }
        let field = widgets::text_field(ui, "Find in the source", &mut self.search, "Find", 70.0);
        if field.changed() {
            shown.find(&self.search, 0);
        } else if widgets::is_entered(&field) {
            shown.find(&self.search, shown.marked.map_or(0, |line| line + 1));
            field.request_focus();
        }
        if widgets::icon_button(ui, Icon::Copy, "Copy the source").clicked() {
            ui.copy_text(file.map(|file| file.text.clone()).unwrap_or_default());
        }
        self.folders.show_button(ui, document);
    }
}

fn show_text(ui: &mut Ui, shown: &mut Shown, shader: &Shader, document: &Document, commands: &Commands) {
    let reveal = std::mem::take(&mut shown.must_scroll).then_some(shown.marked.unwrap_or(0));
    let (colors, source, debugging) = (colors(ui), &shown.source, &document.debugging);
    // The debugger steps through one form only: the author's if that has lines, else the decompiled one.
    let can_break = !source.breakable.is_empty() || !shader.origin.is_authors();
    let conditions = debugging.conditions(source.shader).clone();
    let response = CodeView { name: "Source", text: &shown.text, reveal }.show(ui, |index| LineStyle {
        background: (shown.marked == Some(index)).then(|| colors.selection.gamma_multiply(0.5)),
        mark: if can_break { breakpoint_mark(shown.line(index), source, &conditions, colors) } else { Mark::None },
        arrow: None,
    });
    let by_key = shown.marked.filter(|_| ui.input_mut(|input| input.consume_key(egui::Modifiers::NONE, egui::Key::F9)));
    if let Some(wanted) = response.gutter_clicked.or(by_key).map(|index| shown.line(index)) {
        if !can_break && !document.is_decompiled {
            let reason = "The debugger cannot step through your source, so set the breakpoint in this decompiled GLSL.";
            commands.send(Command::Notify(Level::Warning, reason.into()));
            commands.go(Navigation::Decompiled(true));
        } else if !can_break {
            commands.send(Command::Notify(Level::Warning, "Switch Decompile off to set a breakpoint.".into()));
        } else if let Some(line) = debugging.toggle_breakpoint(source, wanted) {
            commands.go(document.debug_line(source.shader, line));
        } else if let Some(remark) = debugging.remark.take() {
            commands.send(Command::Notify(Level::Warning, remark));
        }
    }
    shown.marked = response.clicked.or(shown.marked);
}
