//! The buttons and keys that move through a run.

use super::session::Session;
use crate::gui::command::Commands;
use crate::gui::document::{Debugging, Document, Navigation};
use crate::gui::theme::colors;
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use crate::stepping::Direction::{Backwards, Forwards};
use crate::stepping::{Direction, Motion, text};
use egui::{Event, Key, Modifiers, Ui};
use framelight_protocol::{Start, Trace};

const BUTTONS: [(Icon, &str, Motion, Direction); 9] = [
    (Icon::Rewind, "Continue backwards (Ctrl+F5)", Motion::Continue, Backwards),
    (Icon::ArrowUpLeft, "Step back out (Ctrl+Shift+F11)", Motion::Out, Backwards),
    (Icon::ArrowDownLeft, "Step back in (Ctrl+F11)", Motion::In, Backwards),
    (Icon::UndoDot, "Step back over (Ctrl+F10)", Motion::Over, Backwards),
    (Icon::RedoDot, "Step over (F10)", Motion::Over, Forwards),
    (Icon::ArrowDownToDot, "Step in (F11)", Motion::In, Forwards),
    (Icon::ArrowUpFromDot, "Step out (Shift+F11)", Motion::Out, Forwards),
    (Icon::Play, "Continue (F5)", Motion::Continue, Forwards),
    (Icon::Radiation, "Run to the first NaN", Motion::ToFirstNan, Forwards),
];

pub fn show(ui: &mut Ui, session: &mut Session, document: &Document, commands: &Commands) {
    read_keys(ui, session, &document.debugging);
    widgets::toolbar(ui, |ui| show_title(ui, session, document, commands));
    widgets::toolbar(ui, |ui| show_buttons(ui, session, &document.debugging));
}

fn read_keys(ui: &Ui, session: &mut Session, debugging: &Debugging) {
    for event in ui.input(|input| input.events.clone()) {
        let Event::Key { key, pressed: true, modifiers, .. } = event else { continue };
        let direction = if modifiers.ctrl || modifiers.command || modifiers.alt { Backwards } else { Forwards };
        match (key, session.cursor) {
            (Key::F4, Some(cursor)) => session.run_to(cursor, direction, debugging),
            (Key::F5, _) => session.go(Motion::Continue, direction, debugging),
            (Key::F8, _) => session.go(Motion::ToAlert, direction, debugging),
            // Shaders may be in view too, and has the same key.
            (Key::F9, Some(cursor)) if ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)) => {
                session.toggle_breakpoint(cursor, debugging);
            }
            (Key::F10, _) => session.go(Motion::Over, direction, debugging),
            (Key::F11, _) => session.go(if modifiers.shift { Motion::Out } else { Motion::In }, direction, debugging),
            _ => {}
        }
    }
}

fn show_title(ui: &mut Ui, session: &mut Session, document: &Document, commands: &Commands) {
    let (trace, colors, debugging) = (session.trace.clone(), colors(ui), &document.debugging);
    let is_choosing = debugging.is_choosing.get();
    if widgets::icon_toggle(ui, Icon::Crosshair, "Choose another invocation", is_choosing).clicked() {
        debugging.is_choosing.set(!is_choosing);
    }
    let shader = trace.source.shader;
    if ui.link(document.shader(shader).map_or_else(|| format!("Shader {shader}"), words::shader)).clicked() {
        commands.go(Navigation::Shader(shader));
    }
    ui.weak("at");
    show_invocation(ui, &trace, document, commands);
    let frame = (trace.at.frame != document.selection.frame).then(|| format!(", frame {}", trace.at.frame));
    if ui.link(format!("event {}{}", trace.at.event, frame.unwrap_or_default())).clicked() {
        commands.go(Navigation::EventOf { frame: trace.at.frame, event: trace.at.event });
    }
    let (color, verdict) = match trace.matches_replay {
        Some(true) => (colors.good, "Matches the GPU"),
        Some(false) => (colors.bad, "Differs from the GPU"),
        None => (colors.warning, "Not compared with the GPU"),
    };
    widgets::badge(ui, color, verdict).on_hover_text("Outputs, below, has each value beside the replay's.");
    if let Some(note) = &trace.source.note {
        widgets::badge(ui, colors.warning, trace.source.origin.name()).on_hover_text(words::sentence(note));
    }
    if widgets::icon_button(ui, Icon::Pencil, "Edit this shader").clicked() {
        commands.go(Navigation::Shader(shader));
        crate::gui::panels::edit::open_at(&trace.source, session.cursor, document, commands);
    }
    if trace.source.files.len() > 1 {
        let (files, mut file) = (&trace.source.files, session.file as usize);
        let name = |index: usize| files.get(index).map_or("", |file| words::file_name(&file.name));
        egui::ComboBox::from_id_salt("file").show_index(ui, &mut file, files.len(), name).accessible_name("File");
        session.file = file as u32;
    }
}

/// A pixel leads to its place in the image and to its history.
fn show_invocation(ui: &mut Ui, trace: &Trace, document: &Document, commands: &Commands) {
    let words = text::invocation(&trace.start);
    let is_selected = (document.selection.frame, document.selection.event) == (trace.at.frame, Some(trace.at.event));
    if let Start::Fragment { target: Some((id, subresource)), pixel, .. } = trace.start
        && let Some(inspection) = document.inspection.current().filter(|_| is_selected)
        && let Some(image) = inspection.outputs.iter().find(|output| output.image.id == id)
    {
        if ui.link(words).on_hover_text("Show it in the image, with its history").clicked() {
            commands.go(Navigation::Image(framelight_protocol::ImageRef { subresource, ..image.clone() }));
            commands.go(Navigation::Pixel(pixel));
        }
    } else {
        ui.label(words);
    }
    ui.weak("in");
}

fn show_buttons(ui: &mut Ui, session: &mut Session, debugging: &Debugging) {
    ui.spacing_mut().item_spacing.x = 2.0;
    for (index, (icon, name, motion, direction)) in BUTTONS.into_iter().enumerate() {
        if widgets::icon_button(ui, icon, name).clicked() {
            session.go(motion, direction, debugging);
        }
        if index % 4 == 3 {
            ui.separator();
        }
    }
    if widgets::icon_button(ui, Icon::TextCursor, "Run to the cursor (F4)").clicked() {
        session.cursor.into_iter().for_each(|cursor| session.run_to(cursor, Forwards, debugging));
    }
    ui.add_space(8.0);
    let (count, mut position) = (session.trace.recording.steps.len(), session.stepper.position());
    ui.spacing_mut().slider_width = (ui.available_size_before_wrap().x - 260.0).clamp(60.0, 400.0);
    if ui.add(egui::Slider::new(&mut position, 0..=count).show_value(false)).accessible_name("Step").changed() {
        session.seek(position);
    }
    ui.add_space(8.0);
    ui.weak(match session.stepper.step() {
        Some(step) => format!("Before {}, step {position} of {count}", session.place(step.line)),
        None if session.trace.recording.cut_short.is_some() => format!("Cut short after {count} steps"),
        None if session.trace.recording.was_discarded => "The fragment is discarded".into(),
        None => format!("Finished after {}", words::count(count, "step")),
    });
}
