//! The frame's shaders, the source of one beside its SPIR-V, and the draws that use it.

mod assembly;
mod folders;
mod list;
mod source;

use crate::gui::command::Commands;
use crate::gui::document::{Document, Navigation};
use crate::gui::widgets::{self, Icon};
use egui::{Frame, Ui};

#[derive(Default)]
pub struct Panel {
    source: source::View,
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        let Some(shaders) = super::answer(ui, &document.shaders, "the shaders", commands) else { return };
        if shaders.is_empty() {
            let remedy = "It has no draw or dispatch. Capture another frame, or several at once.";
            return widgets::empty_state(ui, Icon::Code, "This frame runs no shader", remedy);
        }
        let width = (ui.available_width() * 0.27).min(260.0);
        let side = egui::Panel::left("shader list").frame(Frame::NONE).default_size(width).size_range(130.0..=420.0);
        side.show(ui, |ui| {
            if let Some((shader, line)) = list::show(ui, shaders, document, commands) {
                self.source.go_to(shader, line);
            }
        });
        egui::CentralPanel::no_frame().show(ui, |ui| {
            let Some(shader) = document.selection.shader.and_then(|id| document.shader(id)) else {
                let remedy = "Choose one from the list, or select a draw.";
                return widgets::empty_state(ui, Icon::Code, "No shader is selected", remedy);
            };
            match document.source.current() {
                Some(source) => self.source.show(ui, shader, source, document, commands),
                None if document.source.is_pending() => super::waiting(ui, "Reading the source…"),
                None => {
                    if document.is_decompiled && widgets::padded(ui, |ui| ui.button("Back to the source")).clicked() {
                        commands.go(Navigation::Decompiled(false));
                    }
                    super::answer(ui, &document.source, "the source", commands);
                }
            }
        });
    }
}
