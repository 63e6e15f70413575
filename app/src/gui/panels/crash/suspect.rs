//! The chosen suspect: its call, its stack, its shaders and its resources.

use super::{paragraph, section};
use crate::gui::code_view::{CodeView, LineStyle, entry_line};
use crate::gui::command::Commands;
use crate::gui::document::{Document, Navigation};
use crate::gui::panels::answer;
use crate::gui::panels::values::Tree;
use crate::gui::theme::colors;
use crate::gui::widgets::{self, Icon};
use crate::gui::{highlight, words};
use egui::{Align, Label, Layout, RichText, Ui, vec2};
use framelight_protocol::{Crash, NamedEvent, Source, StackOf, Suspect};
use std::sync::Arc;

/// The source takes the room that its lines need, up to this.
const TALLEST_SOURCE: f32 = 320.0;
const SOURCE_LINE: f32 = 18.0;
const ROLE_WIDTH: f32 = 180.0;
/// A ray-tracing pipeline may have thousands.
const MOST_SHADERS: usize = 12;

pub fn show_title(ui: &mut Ui, crash: &Crash, document: &Document, commands: &Commands) {
    let chosen = document.suspects.chosen;
    let Some(NamedEvent { at, call, labels }) = crash.suspects.get(chosen) else {
        ui.label(RichText::new("No command is suspected").heading().color(colors(ui).strong));
        return;
    };
    let go_to = |it: &NamedEvent| commands.go(Navigation::EventOf { frame: it.at.frame, event: it.at.event });
    ui.horizontal_wrapped(|ui| {
        if let count @ 2.. = crash.suspects.len() {
            let step = |ui: &mut Ui, icon, name, place: Option<usize>| {
                let next = place.and_then(|place| crash.suspects.get(place));
                widgets::step_button(ui, icon, name, next).into_iter().for_each(go_to);
            };
            step(ui, Icon::ChevronLeft, "Previous suspect", chosen.checked_sub(1));
            widgets::badge(ui, colors(ui).bad, &format!("Suspect {} of {count}", chosen + 1));
            step(ui, Icon::ChevronRight, "Next suspect", Some(chosen + 1));
        } else {
            widgets::badge(ui, colors(ui).bad, "Suspect");
        }
        ui.label(RichText::new(call).heading().color(colors(ui).strong));
        if let Some(suspect) = document.suspects.suspect.current().filter(|it| !it.text.is_empty()) {
            ui.label(&suspect.text);
        }
        if ui.link(format!("event {} of frame {}", at.event, at.frame)).on_hover_text("Select it").clicked() {
            go_to(&crash.suspects[chosen]);
        }
    });
    if !labels.is_empty() {
        paragraph(ui, widgets::bold(ui, labels.join("  ›  ")));
    }
}

pub fn show_stack(ui: &mut Ui, tree: &mut Tree<'_>, suspect: &Suspect) {
    if tree.heading(ui, "Issued at") {
        super::show_inner_frames(ui, StackOf::Event(suspect.inspection.at), tree.document, tree.commands);
    }
}

pub fn show_resources(ui: &mut Ui, tree: &mut Tree<'_>, suspect: &Suspect) {
    let commands = tree.commands;
    section(ui, tree, "Bound resources", |ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        if suspect.resources.is_empty() && suspect.empty_bindings().next().is_none() {
            ui.weak("It names no buffer or image. What a shader reaches by address is not listed.");
        }
        for resource in &suspect.resources {
            ui.horizontal_wrapped(|ui| {
                show_role(ui, &resource.role);
                if ui.link(words::link(&resource.link)).on_hover_text(resource.link.to_string()).clicked() {
                    commands.go(Navigation::Resource(resource.link.id));
                }
                let shape = resource.bytes.map_or(resource.text.clone(), words::size);
                if !shape.is_empty() {
                    ui.label(RichText::new(shape).small().weak());
                }
                if resource.is_at_fault {
                    widgets::badge(ui, colors(ui).bad, "at the fault's address");
                }
                if let Some(destroyed) = &resource.destroyed {
                    widgets::badge(ui, colors(ui).bad, "destroyed").on_hover_text(&destroyed.text);
                }
            });
        }
        for (name, reason) in suspect.empty_bindings() {
            ui.horizontal_wrapped(|ui| {
                show_role(ui, name);
                ui.colored_label(colors(ui).warning, reason);
            });
        }
        if suspect.left_out > 0 {
            ui.weak(format!("and {} more, under Bindings in the inspector", suspect.left_out));
        }
    });
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        suspect.telling_values().into_iter().for_each(|(heading, fields)| tree.fields(ui, heading, fields));
    });
}

fn show_role(ui: &mut Ui, role: &str) {
    let room = vec2(ROLE_WIDTH, ui.text_style_height(&egui::TextStyle::Body));
    ui.allocate_ui_with_layout(room, Layout::left_to_right(Align::Center), |ui| {
        ui.set_min_size(room);
        ui.add(Label::new(role).truncate());
    });
}

/// The main file of the shader that is shown.
#[derive(Default)]
pub struct Code(Option<(Arc<Source>, highlight::Source)>);

impl Code {
    pub fn show(&mut self, ui: &mut Ui, tree: &mut Tree<'_>) {
        let (suspects, commands) = (&tree.document.suspects, tree.commands);
        let Some((shown, suspect)) = suspects.shown_shader().zip(suspects.suspect.latest()) else { return };
        if !tree.heading(ui, "Shader source") {
            return;
        }
        widgets::toolbar(ui, |ui| {
            for shader in suspects.shaders().into_iter().take(MOST_SHADERS) {
                let tab = ui.selectable_label(shader.id == shown.id, words::title(&shader.stage));
                if tab.on_hover_text(words::shader(shader)).clicked() {
                    suspects.shader.set(Some(shader.id));
                    ui.request_repaint();
                }
            }
            if ui.link(words::shader(shown)).on_hover_text("Open it in Shaders").clicked() {
                let at = suspect.inspection.at;
                commands.go(Navigation::EventOf { frame: at.frame, event: at.event });
                commands.go(Navigation::Shader(shown.id));
            }
            ui.label(RichText::new(shown.origin.name()).small().weak());
        });
        let Some(source) = answer(ui, &suspects.source, "the source", commands) else { return };
        let kept = self.0.take().filter(|(known, _)| Arc::ptr_eq(known, source));
        let is_new = kept.is_none();
        let main = source.files.first().map_or("", |file| &file.text);
        let (_, text) = self.0.insert(kept.unwrap_or_else(|| (source.clone(), highlight::Source::new(main))));
        let reveal = is_new.then(|| entry_line(text.lines(), source.origin, &shown.entry_point).unwrap_or(0));
        let size = vec2(ui.available_width(), ((text.lines().len() + 1) as f32 * SOURCE_LINE).min(TALLEST_SOURCE));
        ui.allocate_ui(size, |ui| {
            ui.set_min_size(size);
            CodeView { name: "Suspect's shader", text, reveal }.show(ui, |_| LineStyle::default());
        });
    }
}
