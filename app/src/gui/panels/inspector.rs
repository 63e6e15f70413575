//! The selected call: its arguments, and the state that it ran with.

use super::values::{Toggled, Tree};
use crate::gui::command::Commands;
use crate::gui::document::{Document, Navigation};
use crate::gui::theme::colors;
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Label, RichText, Ui};
use framelight_protocol::{Field, Inspection};

#[derive(Default)]
pub struct Panel {
    toggled: Toggled,
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        if document.selection.event.is_none() {
            let remedy = "Choose one in the tree or on the timeline to see its arguments, state and resources.";
            return widgets::empty_state(ui, Icon::MousePointerClick, "No event is selected", remedy);
        }
        let Some(inspection) = super::answer(ui, &document.inspection, "the event's state", commands) else { return };
        if document.inspection.is_pending() {
            ui.multiply_opacity(0.6);
        }
        widgets::padded(ui, |ui| show_title(ui, inspection, document, commands));
        ui.add_space(-ui.spacing().item_spacing.y);
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let mut tree = Tree { toggled: &mut self.toggled, document, commands };
            tree.fields(ui, "Arguments", &inspection.arguments, true);
            for section in &inspection.state {
                tree.section(ui, &words::title(&section.name), &section.value, true);
            }
            if let Some(reason) = &inspection.stack_missing {
                if tree.heading(ui, "Call stack", true) {
                    widgets::padded(ui, |ui| ui.weak(words::sentence(reason)));
                }
            } else {
                let frames = inspection.stack.iter().map(|frame| {
                    let line = frame.line.map(|line| format!(":{line}")).unwrap_or_default();
                    Field::new(&frame.function, format!("{}{line}", frame.file.as_deref().unwrap_or_default()))
                });
                tree.fields(ui, "Call stack", &frames.collect::<Vec<_>>(), true);
            }
        });
    }
}

fn show_title(ui: &mut Ui, inspection: &Inspection, document: &Document, commands: &Commands) {
    ui.spacing_mut().interact_size.y = 16.0;
    ui.spacing_mut().item_spacing.y = 4.0;
    ui.horizontal(|ui| {
        let (icon, tint) = super::look_of(inspection.kind, colors(ui));
        ui.label(widgets::icon(icon).color(tint));
        ui.add(Label::new(widgets::bold(ui, &inspection.call)).truncate().selectable(true));
        ui.weak(format!("event {}", inspection.at.event));
        if let Some(time) = document.costs.as_ref().and_then(|costs| costs.of_event(inspection.at.event)) {
            let spread =
                format!("{} to {} over the replays", words::duration(time.low_us), words::duration(time.high_us));
            widgets::right_aligned(ui, |ui| widgets::badge(ui, colors(ui).marker, &words::duration(time.median_us)))
                .on_hover_text(format!("GPU time: {spread}"));
        }
    });
    if !inspection.labels.is_empty() {
        ui.add(Label::new(RichText::new(inspection.labels.join("  ›  ")).weak()).truncate());
    }
    for shader in inspection.shaders.iter().filter_map(|&id| document.shader(id)) {
        ui.horizontal(|ui| {
            ui.weak(format!("{} shader", words::title(&shader.stage)));
            if ui.link(words::shader(shader)).clicked() {
                commands.go(Navigation::Shader(shader.id));
            }
        });
    }
}
