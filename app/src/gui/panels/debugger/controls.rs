//! The buttons and keys that move through a run, and what there is to say about where it stands.

use super::session::Session;
use crate::gui::command::{Command, Commands};
use crate::gui::document::{Debugging, Document, Navigation, Subject};
use crate::gui::theme::colors;
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use crate::stepping::Direction::{Backwards, Forwards};
use crate::stepping::{Direction, Motion, text};
use egui::{Color32, Event, Key, RichText, Ui};
use framelight_protocol::{At, Start};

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

/// The rest are in the list of alerts.
const MOST_ALERTS: usize = 2;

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
            (Key::F9, Some(cursor)) => _ = debugging.toggle_breakpoint(&session.trace.source, cursor),
            (Key::F10, _) => session.go(Motion::Over, direction, debugging),
            (Key::F11, _) => session.go(if modifiers.shift { Motion::Out } else { Motion::In }, direction, debugging),
            _ => {}
        }
    }
}

fn show_title(ui: &mut Ui, session: &mut Session, document: &Document, commands: &Commands) {
    let (trace, colors, debugging) = (session.trace.clone(), colors(ui), &document.debugging);
    for (flag, icon, name) in [
        (&debugging.is_maximised, Icon::Maximize2, "Give the debugger the whole window"),
        (&debugging.is_choosing, Icon::Crosshair, "Choose another invocation"),
    ] {
        if widgets::icon_toggle(ui, icon, name, flag.get()).clicked() {
            flag.set(!flag.get());
        }
    }
    let shader = trace.source.shader;
    if ui.link(document.shader(shader).map_or_else(|| format!("Shader {shader}"), words::shader)).clicked() {
        commands.go(Navigation::Shader(shader));
    }
    ui.label(format!("{} of", text::invocation(&trace.start)));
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
        commands.send(Command::ShowEditor(Subject::Shader));
    }
    if trace.source.files.len() > 1 {
        let (files, mut file) = (&trace.source.files, session.file as usize);
        let name = |index: usize| files.get(index).map_or("", |file| words::file_name(&file.name));
        egui::ComboBox::from_id_salt("file").show_index(ui, &mut file, files.len(), name).accessible_name("File");
        session.file = file as u32;
    }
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

/// These go below the source, so that its lines stay where they are as they come and go.
pub fn show_remarks(ui: &mut Ui, session: &Session, document: &Document, commands: &Commands) {
    let (trace, colors, debugging) = (&session.trace, colors(ui), &document.debugging);
    let say = |ui: &mut Ui, color: Color32, message: &str| {
        ui.label(widgets::icon(Icon::Info).color(color));
        ui.label(RichText::new(words::sentence(message)).color(color));
    };
    let line = |ui: &mut Ui, color, message: &str| widgets::toolbar(ui, |ui| say(ui, color, message));
    let failures = debugging.trace.error().into_iter().chain(trace.recording.cut_short.as_deref());
    failures.for_each(|message| line(ui, colors.bad, message));
    trace.source.warnings.iter().for_each(|message| line(ui, colors.warning, message));
    let remarks = session.remark.clone().into_iter().chain(debugging.remark.borrow().clone());
    remarks.for_each(|message| line(ui, colors.link, &message));

    let (alerts, position) = (&trace.recording.alerts, session.stepper.position());
    let here = alerts[alerts.partition_point(|alert| (alert.step as usize) < position)..].iter();
    for alert in here.take_while(|alert| alert.step as usize == position).take(MOST_ALERTS) {
        line(ui, colors.warning, &format!("When this line runs: {}", alert.text));
    }
    let missed = debugging.conditions(trace.source.shader).keys().copied().find(|it| !session.reached.contains(it));
    if let Some(missed) = missed {
        widgets::toolbar(ui, |ui| {
            say(ui, colors.warning, &format!("This invocation does not reach {}.", session.place(missed)));
            if widgets::button(ui, Icon::Search, "Find one that does").clicked() {
                debugging.goal.set(Some(missed));
                let start = Start::Reaching { shader: trace.source.shader, line: Some(missed) };
                commands.go(Navigation::Debug(At::event(trace.at.frame, trace.at.event), start));
            }
        });
    }
}
