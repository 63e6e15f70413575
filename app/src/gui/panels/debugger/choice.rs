//! Typing in an invocation of the selected draw or dispatch.

use crate::gui::command::Commands;
use crate::gui::document::{Document, Navigation};
use crate::gui::theme::colors;
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use crate::typed::{thread, whole_numbers};
use egui::Ui;
use framelight_protocol::{Shader, Start};

#[derive(Default)]
pub struct Choice {
    /// At first, that of the run that is open.
    pub stage: String,
    typed: String,
}

impl Choice {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        let bound = document.inspection.current().into_iter().flat_map(|inspection| &inspection.shaders);
        let shaders: Vec<&Shader> = bound.filter_map(|id| document.shader(*id)).collect();
        let chosen = shaders.iter().find(|shader| shader.stage == self.stage).or(shaders.last());
        let Some((shader, event)) = chosen.zip(document.selection.event) else {
            if document.debugging.is_choosing.get() {
                widgets::toolbar(ui, |ui| ui.weak("Select a draw or a dispatch to choose one of its invocations."));
            }
            return;
        };
        widgets::toolbar(ui, |ui| {
            ui.weak(format!("Event {event}"));
            for other in &shaders {
                if ui.selectable_label(other.id == shader.id, words::title(&other.stage)).clicked() {
                    self.stage.clone_from(&other.stage);
                }
            }
            let (hint, _) = start_of(shader, "");
            let field = widgets::text_field(ui, "Invocation to debug", &mut self.typed, hint, 190.0);
            let is_entered = widgets::is_entered(&field);
            match start_of(shader, self.typed.trim()).1 {
                Some(start) if widgets::primary_button(ui, Icon::Bug, "Debug").clicked() || is_entered => {
                    commands.go(Navigation::Debug(document.selection.at(), start));
                }
                Some(_) => {}
                None => _ = ui.colored_label(colors(ui).bad, format!("Write: {hint}")),
            }
        });
    }
}

/// What to type for the shader's stage, and what the typed text chooses.
fn start_of(shader: &Shader, typed: &str) -> (&'static str, Option<Start>) {
    let (stage, numbers, count) =
        (shader.stage.clone(), thread(typed).ok(), whole_numbers(typed).map_or(0, |it| it.len()));
    let (hint, start) = match shader.stage.as_str() {
        "fragment" => {
            let start =
                |[x, y, _]: [u32; 3]| Start::Fragment { target: None, pixel: [x, y], index: None, sequence: None };
            ("pixel X,Y, or any", numbers.filter(|_| count == 2).map(start))
        }
        "compute" | "task" | "mesh" | "geometry" => {
            let hint = if stage == "geometry" { "primitive[,invocation], or any" } else { "thread X,Y,Z, or any" };
            (hint, numbers.map(|id| Start::Thread { stage: Some(stage), id, task: [0; 3], draw: 0 }))
        }
        _ => {
            let start = |[row, instance, _]: [u32; 3]| Start::Vertex {
                stage,
                row,
                instance: (count == 2).then_some(instance),
                draw: 0,
                view: None,
            };
            ("row[,instance], or any", numbers.filter(|_| count <= 2).map(start))
        }
    };
    let is_any = typed.is_empty() || typed == "any";
    (hint, if is_any { Some(Start::Reaching { shader: shader.id, line: None }) } else { start })
}
