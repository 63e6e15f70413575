//! Likely wastes of time, each with its evidence.

use crate::gui::command::Commands;
use crate::gui::document::{Document, Navigation};
use crate::gui::theme::colors;
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Label, Ui};
use framelight_protocol::Hint;

const LISTED_EVENTS: usize = 6;

pub fn show(ui: &mut Ui, document: &Document, commands: &Commands) {
    egui::ScrollArea::vertical().id_salt("hints").auto_shrink(false).show(ui, |ui| list(ui, document, commands));
}

/// The selected frame's hints, one below another. They are worked out once this has been shown.
pub fn list(ui: &mut Ui, document: &Document, commands: &Commands) {
    if !document.wants_hints.replace(true) {
        ui.request_repaint();
    }
    if document.hints.is_pending() {
        return super::waiting(ui, "Looking for hints by replaying the frame…");
    }
    let Some(hints) = super::answer(ui, &document.hints, "the hints", commands) else { return };
    if hints.is_empty() {
        widgets::padded(ui, |ui| {
            ui.weak(
                "No hints: nothing stands out in fill rate, mipmaps, overdraw or binds. Costs has each event's time.",
            )
        });
    }
    for hint in hints.iter() {
        widgets::padded(ui, |ui| show_hint(ui, hint, commands));
    }
}

fn show_hint(ui: &mut Ui, hint: &Hint, commands: &Commands) {
    ui.spacing_mut().item_spacing.y = 3.0;
    ui.spacing_mut().interact_size.y = 0.0;
    ui.horizontal_wrapped(|ui| {
        ui.label(widgets::icon(Icon::Lightbulb).color(colors(ui).marker));
        ui.label(widgets::bold(ui, hint.kind.title()));
        let others = hint.events.iter().filter(|event| **event != hint.event).take(LISTED_EVENTS - 1);
        for (position, &event) in std::iter::once(&hint.event).chain(others).enumerate() {
            if ui.link(if position == 0 { format!("event {event}") } else { event.to_string() }).clicked() {
                commands.go(Navigation::Event(event));
            }
        }
        if hint.events.len() > LISTED_EVENTS {
            ui.weak(format!("of {}", words::count(hint.events.len(), "event")));
        }
    });
    let text = hint.text.strip_prefix(&format!("{}: ", hint.kind.title())).unwrap_or(&hint.text);
    ui.add(Label::new(words::sentence(text)).wrap().selectable(true));
    let figure = |name: &str, value| match name.strip_suffix("_us") {
        Some(name) => format!("{} {}", words::title(name), words::duration(value)),
        None => format!("{} {}", words::title(name), words::number(value)),
    };
    let figures: Vec<_> = hint.evidence.iter().map(|(name, value)| figure(name, *value)).collect();
    ui.add(Label::new(egui::RichText::new(figures.join("  ·  ")).small().color(colors(ui).weak)).wrap());
}
