//! What the capture says about itself, and the details of its verification.

use super::status;
use crate::gui::command::Commands;
use crate::gui::document::{Document, Navigation};
use crate::gui::theme::{self, colors};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Label, Ui, vec2};

pub fn show(ui: &mut Ui, document: &Document, commands: &Commands) {
    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        widgets::padded(ui, |ui| {
            ui.spacing_mut().interact_size.y = 0.0;
            show_verification(ui, document, commands);
            show_facts(ui, document);
        });
    });
}

fn show_verification(ui: &mut Ui, document: &Document, commands: &Commands) {
    let (icon, color, mut text) = status::verdict(document, colors(ui));
    if let Some(error) = document.verification.error() {
        text += &format!(". {error}");
    }
    widgets::banner(ui, color, icon, &text);
    let Some(result) = document.verification.current() else { return };
    result.verdict.explanation().into_iter().for_each(|explanation| _ = ui.label(explanation));
    for difference in &result.differences {
        let name = words::link(&difference.resource);
        if ui.link(format!("{name} in frame {}: {}", difference.at.frame, difference.first)).clicked() {
            let at = difference.last_write.unwrap_or(difference.at);
            commands.go(Navigation::EventOf { frame: at.frame, event: at.event });
            commands.go(Navigation::Link(difference.resource.clone()));
        }
    }
    result.notes.iter().for_each(|note| _ = ui.weak(words::sentence(note)));
    let (images, buffers) =
        (words::count(result.compared_images, "image"), words::count(result.compared_buffers, "buffer"));
    fact(ui, "Compared", &format!("{images} and {buffers}"));
    fact(ui, "Replayed on", &result.gpu);
}

fn show_facts(ui: &mut Ui, document: &Document) {
    let summary = &document.info.summary;
    let (program, system) = (&summary.program, &summary.system);
    summary.notices.iter().for_each(|notice| widgets::banner(ui, colors(ui).warning, Icon::TriangleAlert, notice));
    if !summary.notes.is_empty() {
        heading(ui, "The program's notes");
    }
    for (frame, text) in &summary.notes {
        fact(ui, &frame.map_or("Capture".into(), |frame| format!("Frame {frame}")), text);
    }
    if let Some(frame) = summary.frames.iter().find(|frame| frame.number == document.selection.frame) {
        heading(ui, &format!("Frame {}", frame.number));
        if let Some(how) = &frame.unusual {
            widgets::banner(ui, colors(ui).warning, Icon::TriangleAlert, &words::unusual(frame.number, how));
        }
        fact(ui, "Work", &format!("{}, {} dispatched", words::count(frame.draws, "draw"), frame.dispatches));
        fact(ui, "Presents", &words::presents(&frame.presents));
        fact(ui, "Duration", &format!("{:.2} ms", frame.duration_ms));
        fact(ui, "CPU", &format!("{:.2} ms", frame.cpu_ms));
        fact(ui, "GPU", &frame.gpu_ms.map_or("Not measured as it ran".into(), |gpu| format!("{gpu:.2} ms")));
        fact(
            ui,
            "Recording",
            &format!("{:.2} ms, and {:.2} ms on the GPU, left out of the above", frame.layer_ms, frame.layer_gpu_ms),
        );
        fact(ui, "Ended by", &frame.ended_by);
    }
    heading(ui, "Program");
    fact(ui, "Path", &program.path);
    fact(ui, "Arguments", &shell_words::join(&program.arguments));
    program.environment.iter().for_each(|(name, value)| fact(ui, "Variable", &format!("{name}={value}")));
    fact(ui, "Application", &program.application);
    fact(ui, "Engine", &program.engine);
    heading(ui, "Capture");
    fact(ui, "File", &format!("{} ({})", document.path.display(), words::size(summary.file_bytes)));
    fact(ui, "Trigger", &format!("{}, at frame {}", summary.trigger.reason, summary.trigger.frame));
    summary.trigger.condition.iter().for_each(|condition| fact(ui, "Because", condition));
    fact(ui, "GPU", &system.gpu);
    fact(ui, "Driver", &system.driver);
    fact(ui, "Vulkan", &system.vulkan);
    if let Some(gl) = &document.info.gl {
        fact(ui, "OpenGL", &gl.versions());
        ui.weak(framelight_protocol::GlInfo::ON_ZINK);
    }
    fact(ui, "Host writes", &system.host_write_methods.join(", "));
    fact(ui, "Framelight", &system.framelight);
    if !system.hidden_extensions.is_empty() {
        ui.collapsing(words::count(system.hidden_extensions.len(), "hidden extension"), |ui| {
            system.hidden_extensions.iter().for_each(|(name, reason)| _ = ui.label(name).on_hover_text(reason));
        });
    }
}

fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(6.0);
    ui.label(widgets::bold(ui, text));
}

fn fact(ui: &mut Ui, name: &str, value: &str) {
    if !value.is_empty() {
        ui.horizontal_top(|ui| {
            let (_, rect) = ui.allocate_space(vec2(88.0, 16.0));
            widgets::paint_text(ui.painter(), rect, name, theme::text_font(), colors(ui).weak);
            ui.add(Label::new(value).wrap().selectable(true));
        });
    }
}
