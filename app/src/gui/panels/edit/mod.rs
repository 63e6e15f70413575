//! Changes a shader or a draw, and shows the frame before and after.

mod code;
mod draw;
mod result;
mod shader;

use crate::gui::command::{Command, Commands};
use crate::gui::document::{Change, Document, Subject};
use crate::gui::widgets::Icon;
use egui::{Frame, Ui};
use framelight_protocol::{EventRef, FrameEdit, Line, Source};

#[derive(Default)]
pub struct Panel {
    shader: shader::Editor,
    draw: draw::Form,
    result: result::View,
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        if !document.editing.applied.is_empty() {
            let height = ui.available_height();
            let panel = egui::Panel::bottom("edit result").frame(Frame::NONE).resizable(true);
            panel.default_size(height * 0.42).size_range(70.0..=(height - 90.0).max(70.0)).show(ui, |ui| {
                self.result.show(ui, document, commands);
                ui.take_available_space();
            });
        }
        // The editor keeps the keyboard when the result appears below it.
        let own = egui::UiBuilder::new().scope_id(ui.scope_id().with("subject"));
        egui::CentralPanel::no_frame().show(ui, |ui| {
            ui.scope_builder(own, |ui| match document.editing.subject {
                Subject::Shader => self.shader.show(ui, document, commands),
                Subject::Draw => self.draw.show(ui, document, commands),
            })
        });
    }
}

/// Starts each subject's toolbar.
fn choose_subject(ui: &mut Ui, document: &Document, commands: &Commands) {
    for (subject, name) in [(Subject::Shader, "Shader"), (Subject::Draw, "Draw")] {
        if ui.selectable_label(document.editing.subject == subject, name).clicked() {
            commands.send(Command::ShowEditor(subject));
        }
    }
    ui.separator();
}

/// Leads to the editor, from a view of the selected shader.
pub fn open_at(source: &Source, line: Option<Line>, document: &Document, commands: &Commands) {
    let place = line.map(|line| (source.shader, crate::stepping::text::file_name(source, line).into(), line.line));
    document.editing.wanted_line.set(place);
    commands.send(Command::ShowEditor(Subject::Shader));
}

/// Switches a draw or a dispatch off, or on again.
pub fn switch(
    ui: &mut Ui,
    at: EventRef,
    button: fn(&mut Ui, Icon, &str) -> egui::Response,
    document: &Document,
    commands: &Commands,
) {
    let edit = FrameEdit::Skip { at };
    let is_off = document.editing.like(&edit).is_some();
    let button = button(ui, Icon::Power, if is_off { "Switch on" } else { "Switch off" });
    if button.on_hover_text("Replay the frame with or without it. The file is not changed").clicked() {
        commands.send(Command::Edit(if is_off { Change::Revert(edit) } else { Change::Make(edit) }));
    }
}
