//! Menus, the two pages, back and forward, the frame strip, the running program, and the way into the palette.

use super::gpus::GpuList;
use super::{frame_strip, menus, running};
use crate::gui::actions::Situation;
use crate::gui::command::{Command, Commands, Page, Which};
use crate::gui::dock::Pane;
use crate::gui::document::{Document, Navigation};
use crate::gui::run::Run;
use crate::gui::theme::colors;
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Button, RichText, Role, Ui};
use framelight_launch::State;

/// A longer name would push the frames out of the bar.
const WIDEST_TAB: f32 = 190.0;

pub fn show(ui: &mut Ui, situation: &Situation, runs: &[(Which, &Run)], gpus: &GpuList, commands: &Commands) {
    ui.horizontal(|ui| {
        widgets::logo(ui, 18.0);
        ui.scope(|ui| menus::show(ui, situation, gpus, commands));
        ui.separator();
        let mut tab = |icon: Icon, title: &str, name: &str, tip: &str, target: Page| {
            let button = Button::selectable(situation.page == target, (widgets::icon(icon), title)).truncate();
            let button = ui.allocate_ui(egui::vec2(WIDEST_TAB, ui.available_height()), |ui| ui.add(button)).inner;
            if widgets::named(button, Role::Tab, name).on_hover_text(tip).clicked() {
                commands.send(Command::Show(target));
            }
        };
        tab(Icon::Rocket, "Launch", "Launch page", "Run a program, or open another capture (Ctrl+L)", Page::Launch);
        if let Some(Document { path, .. }) = situation.document {
            tab(Icon::ScanSearch, &words::stem(path), "Capture page", &path.display().to_string(), Page::Capture);
        }
        widgets::right_aligned(ui, |ui| {
            let is_crowded = situation.shown().is_some() && runs.iter().any(|(_, run)| !run.has_ended());
            show_search(ui, ui.available_width() > if is_crowded { 1000.0 } else { 620.0 }, commands);
            let Some(document) = situation.shown() else { return };
            show_bookmarks(ui, document, commands);
            runs.iter().for_each(|&(which, run)| show_run(ui, which, run, document, commands));
            ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                ui.separator();
                show_trail(ui, document, commands);
                ui.separator();
                frame_strip::show(ui, document, commands);
            });
        });
    });
}

fn show_search(ui: &mut Ui, has_room: bool, commands: &Commands) {
    let (icon, keys) = (widgets::icon(Icon::Search), RichText::new("Ctrl+K").small().weak());
    let button = ui.add(if has_room { Button::new((icon, "Search", keys)) } else { Button::new(icon) });
    let tip = "Find any action, panel, bookmark, label, resource or shader, or go to an event (Ctrl+K)";
    if widgets::named(button, Role::Button, "Search everything").on_hover_text(tip).clicked() {
        commands.send(Command::ShowPalette(""));
    }
}

/// Whoever is sent a capture should see that it has some.
fn show_bookmarks(ui: &mut Ui, document: &Document, commands: &Commands) {
    let (bookmarks, is_failing) = (&document.notebook.bookmarks, document.notebook.failure.is_some());
    if bookmarks.marks.is_empty() && bookmarks.note.is_empty() && !is_failing {
        return;
    }
    let icon = widgets::icon(Icon::Bookmark).color(if is_failing { colors(ui).bad } else { colors(ui).marker });
    let button = ui.add(Button::new((icon, bookmarks.marks.len().to_string())).frame_when_inactive(false));
    let name = format!("Show {}", words::count(bookmarks.marks.len(), "bookmark"));
    if widgets::named(button, Role::Button, &name).on_hover_text(format!("{name}. F2 goes to the next")).clicked() {
        commands.send(Command::Reveal(Pane::Bookmarks));
    }
}

fn show_trail(ui: &mut Ui, document: &Document, commands: &Commands) {
    let trail = &document.trail;
    for (icon, name, tip, trail, navigation) in [
        (Icon::ArrowLeft, "Back", "To the last event, image and pixel (Alt+Left)", &trail.back, Navigation::Back),
        (Icon::ArrowRight, "Forward", "Undoes a step back (Alt+Right)", &trail.forward, Navigation::Forward),
    ] {
        let button = ui.add_enabled_ui(!trail.is_empty(), |ui| widgets::icon_button(ui, icon, name)).inner;
        if button.on_hover_text(tip).clicked() {
            commands.go(navigation);
        }
    }
}

/// From right to left.
fn show_run(ui: &mut Ui, which: Which, run: &Run, document: &Document, commands: &Commands) {
    let has_crashed = run.crash_dump().is_some();
    if has_crashed && which == Which::Launched && !run.has_ended() {
        if widgets::button(ui, Icon::Square, "Stop")
            .on_hover_text("End the program, which was left as it was")
            .clicked()
        {
            commands.send(Command::Stop);
        }
    } else if run.can_capture()
        && widgets::button(ui, Icon::Camera, "Capture")
            .on_hover_text("Capture the running program's next frame; this capture stays open")
            .clicked()
    {
        commands.send(Command::Capture(which));
    }
    if let Some(frame) = run.capturing.last() {
        ui.weak(format!("Capturing frame {frame}…"));
    } else if let Some((dump, _)) = run.crash_dump().filter(|(dump, _)| dump.path != document.path) {
        if widgets::primary_button(ui, Icon::ScanSearch, "Open the crash dump").clicked() {
            commands.send(Command::Open(dump.path.clone()));
        }
    } else if let Some(saved) = run.saved.last().filter(|saved| saved.path != document.path && !run.has_ended())
        && widgets::primary_button(ui, Icon::ScanSearch, &format!("Open frame {}", saved.frame)).clicked()
    {
        commands.send(Command::Open(saved.path.clone()));
    }
    if !run.has_ended() {
        let name = match &run.state {
            State::Connected { program, .. } | State::Stalled { program, .. } => program,
            _ => run.profile.as_ref().map_or("A program", |profile| words::file_name(&profile.program)),
        };
        let doing = match run.state {
            _ if has_crashed => "is left running",
            State::Stalled { .. } => "makes no frames",
            _ => "is running",
        };
        ui.weak(format!("{name} {doing}")).on_hover_text(run.state.to_string());
        widgets::dot(ui, running::state_color(&run.state, colors(ui)));
    }
}
