//! The tools that go with stacks: saving their names, and where symbols, source and the editor are.

use crate::gui::command::{Command, Commands};
use crate::gui::document::Document;
use crate::gui::editor;
use crate::gui::theme::colors;
use crate::gui::widgets::{self, Icon};
use egui::Ui;

const WHY_SAVE: &str = "Write the stacks' names into the capture, so that it shows them without the program's files";

#[derive(Clone, Default)]
struct Form {
    symbols: String,
    sources: String,
    editor: String,
    usual_editor: String,
    problem: Option<String>,
}

/// A toolbar that starts with `first`, and the settings below it while they are open.
pub fn show_tools(ui: &mut Ui, document: &Document, commands: &Commands, first: impl FnOnce(&mut Ui)) {
    let memory = ui.scope_id().with("stack settings");
    let mut form: Option<Form> = ui.data_mut(|data| data.remove_temp(memory));
    widgets::toolbar(ui, |ui| {
        first(ui);
        if document.stacks.is_saving() {
            widgets::spinner(ui);
        } else if widgets::button(ui, Icon::Save, "Save names").on_hover_text(WHY_SAVE).clicked() {
            commands.send(Command::SaveNames);
        }
        if widgets::icon_toggle(ui, Icon::FolderSearch, "Symbols, source and editor", form.is_some()).clicked() {
            form = form.is_none().then(|| Form::of(document));
        }
    });
    if let Some(mut form) = form {
        let is_applied = widgets::toolbar(ui, |ui| ui.vertical(|ui| form.show(ui)).inner);
        if !is_applied || !form.apply(commands) {
            ui.data_mut(|data| data.insert_temp(memory, form));
        }
    }
}

impl Form {
    fn of(document: &Document) -> Self {
        Self {
            symbols: document.stacks.symbol_folders.join("\n"),
            sources: document.sources.folders.join("\n"),
            editor: document.stacks.editor.clone(),
            usual_editor: editor::usual_command().unwrap_or_else(|| "code --goto {file}:{line}".into()),
            problem: None,
        }
    }

    /// Says whether it is to be applied.
    fn show(&mut self, ui: &mut Ui) -> bool {
        for (name, help, text) in [
            ("Symbol folders", "binaries and debug files, one on each line", &mut self.symbols),
            ("Source folders", "on each line a folder, or FROM=TO", &mut self.sources),
        ] {
            ui.weak(format!("{name}: {help}"));
            let field = egui::TextEdit::multiline(text).code_editor().desired_rows(2).desired_width(f32::INFINITY);
            ui.add(field).accessible_name(name);
        }
        ui.weak("Editor: a command with {file} and {line}");
        widgets::text_field(ui, "Editor", &mut self.editor, &self.usual_editor, f32::INFINITY);
        if let Some(problem) = &self.problem {
            ui.colored_label(colors(ui).bad, problem);
        }
        widgets::primary_button(ui, Icon::Check, "Save and look again").clicked()
    }

    /// Says whether all is well.
    fn apply(&mut self, commands: &Commands) -> bool {
        let lines = |text: &str| text.lines().map(str::trim).filter(|it| !it.is_empty()).map(String::from).collect();
        let (symbols, sources): (Vec<String>, Vec<String>) = (lines(&self.symbols), lines(&self.sources));
        self.problem = crate::source_paths::lacking_folder(&[&symbols[..], &sources[..]].concat());
        let editor = self.editor.trim().into();
        commands.send(Command::SetStackSettings { source_folders: sources, symbol_folders: symbols, editor });
        self.problem.is_none()
    }
}
