//! The setting of where shaders' files are.

use crate::gui::command::{Command, Commands};
use crate::gui::document::Document;
use crate::gui::theme::colors;
use crate::gui::widgets::{self, Icon};
use crate::source_paths;
use egui::Ui;

#[derive(Default)]
pub struct Editor {
    /// `None` while it is closed.
    text: Option<String>,
    problem: Option<String>,
}

impl Editor {
    pub fn show_button(&mut self, ui: &mut Ui, document: &Document) {
        if widgets::icon_toggle(ui, Icon::FolderSearch, "Source folders", self.text.is_some()).clicked() {
            let text = self.text.is_none().then(|| document.sources.folders.join("\n"));
            *self = Self { text, problem: None };
        }
    }

    pub fn show(&mut self, ui: &mut Ui, commands: &Commands) {
        let Some(text) = &mut self.text else { return };
        let is_applied = widgets::toolbar(ui, |ui| {
            ui.vertical(|ui| {
                ui.weak("Where to look for the files that shaders name. On each line a folder, or FROM=TO to replace the start of a name.");
                let field = egui::TextEdit::multiline(text).code_editor().desired_rows(3).desired_width(f32::INFINITY);
                ui.add(field).accessible_name("Folders with source");
                if let Some(problem) = &self.problem {
                    ui.colored_label(colors(ui).bad, problem);
                }
                widgets::primary_button(ui, Icon::Check, "Save and look again").clicked()
            })
            .inner
        });
        if is_applied {
            let lines: Vec<String> =
                text.lines().map(str::trim).filter(|line| !line.is_empty()).map(String::from).collect();
            self.problem = source_paths::lacking_folder(&lines);
            self.text.take_if(|_| self.problem.is_none());
            commands.send(Command::SetSourceFolders(lines));
        }
    }
}
