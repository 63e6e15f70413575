//! Menus, the two pages, back and forward, the frame strip, and the running program.

use super::gpus::{self, GpuList};
use super::{frame_strip, running};
use crate::gui::command::{Command, Commands, Page, Which};
use crate::gui::dialog::Dialog;
use crate::gui::dock::Pane;
use crate::gui::document::{Document, Navigation};
use crate::gui::picker::Purpose;
use crate::gui::run::Run;
use crate::gui::settings::Settings;
use crate::gui::theme::colors;
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Button, Role, ThemePreference, Ui};
use framelight_launch::State;

const KEYS: [(&str, &str); 9] = [
    ("Up, Down", "Previous or next event"),
    ("Left, Right", "Fold or unfold a group"),
    ("Arrows, after a click on the image", "Move the picked pixel"),
    ("Comma, Full stop", "Previous or next frame"),
    ("Alt+Left, Alt+Right", "Back, forward"),
    ("Ctrl+F", "Filter the events"),
    ("Wheel, drag", "Zoom and pan the image or the timeline"),
    ("Ctrl+L", "Launch page"),
    ("Ctrl+Plus, Ctrl+Minus", "Larger or smaller text"),
];

pub fn show(
    ui: &mut Ui,
    page: Page,
    document: Option<&Document>,
    runs: &[(Which, &Run)],
    settings: &Settings,
    gpus: &GpuList,
    commands: &Commands,
) {
    let page = if document.is_some() { page } else { Page::Launch };
    ui.horizontal(|ui| {
        widgets::logo(ui, 18.0);
        ui.scope(|ui| {
            egui::containers::menu::menu_style(ui.style_mut());
            ui.spacing_mut().button_padding.x = 7.0;
            ui.spacing_mut().item_spacing.x = 0.0;
            ui.menu_button("File", |ui| file_menu(ui, document, settings, gpus, commands));
            ui.menu_button("View", |ui| view_menu(ui, document, settings, commands));
            ui.menu_button("Help", |ui| help_menu(ui, commands));
        });
        ui.separator();
        let mut tab = |icon: Icon, title: &str, name: &str, target: Page| {
            let button = Button::selectable(page == target, (widgets::icon(icon), title));
            if widgets::named(ui.add(button), Role::Tab, name).clicked() {
                commands.send(Command::Show(target));
            }
        };
        tab(Icon::Rocket, "Launch", "Launch page", Page::Launch);
        let Some(document) = document else { return };
        tab(Icon::ScanSearch, &words::stem(&document.path), "Capture page", Page::Capture);
        if page == Page::Capture {
            widgets::right_aligned(ui, |ui| {
                runs.iter().for_each(|&(which, run)| show_run(ui, which, run, document, commands));
                ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                    ui.separator();
                    show_trail(ui, document, commands);
                    ui.separator();
                    frame_strip::show(ui, document, commands);
                });
            });
        }
    });
}

fn show_trail(ui: &mut Ui, document: &Document, commands: &Commands) {
    for (icon, name, trail, navigation) in [
        (Icon::ArrowLeft, "Back", &document.trail.back, Navigation::Back),
        (Icon::ArrowRight, "Forward", &document.trail.forward, Navigation::Forward),
    ] {
        if ui.add_enabled_ui(!trail.is_empty(), |ui| widgets::icon_button(ui, icon, name)).inner.clicked() {
            commands.go(navigation);
        }
    }
}

/// From right to left.
fn show_run(ui: &mut Ui, which: Which, run: &Run, document: &Document, commands: &Commands) {
    let has_crashed = run.crash_dump().is_some();
    if has_crashed && which == Which::Launched && !run.has_ended() {
        if widgets::button(ui, Icon::Square, "Stop").clicked() {
            commands.send(Command::Stop);
        }
    } else if run.can_capture() && widgets::button(ui, Icon::Camera, "Capture").clicked() {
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

fn file_menu(ui: &mut Ui, document: Option<&Document>, settings: &Settings, gpus: &GpuList, commands: &Commands) {
    if ui.add(Button::new("Open a capture…").shortcut_text("Ctrl+O")).clicked() {
        commands.send(Command::Browse(Purpose::Capture));
    }
    if ui.button("Open on another machine…").clicked() {
        commands.send(Command::Ask(Dialog::OpenAddress(String::new())));
    }
    ui.menu_button("Open recent", |ui| {
        if settings.recent.is_empty() {
            ui.weak("No capture has been opened yet");
        }
        for path in &settings.recent {
            if ui.add(Button::new(words::stem(path))).on_hover_text(path.display().to_string()).clicked() {
                commands.send(Command::Open(path.clone()));
            }
        }
    });
    if ui.add_enabled(document.is_some(), Button::new("Close the capture").shortcut_text("Ctrl+W")).clicked() {
        commands.send(Command::Close);
    }
    ui.menu_button("Replay on", |ui| {
        if gpus.is_none() {
            commands.send(Command::ListReplayGpus);
        }
        let chosen = document.filter(|it| it.host.is_some()).map_or(&settings.replay_gpu, |it| &it.far_gpu);
        if let Some(gpu) = gpus::show(ui, gpus, chosen.as_deref(), "The GPU that the program ran on") {
            commands.send(Command::ReplayOn(gpu));
        }
    });
    ui.separator();
    if ui.button("Try the demo").clicked() {
        commands.send(Command::TryDemo);
    }
    ui.separator();
    if ui.add(Button::new("Quit").shortcut_text("Ctrl+Q")).clicked() {
        ui.send_viewport_cmd(egui::ViewportCommand::Close);
    }
}

fn view_menu(ui: &mut Ui, document: Option<&Document>, settings: &Settings, commands: &Commands) {
    let (is_open, crash) = (document.is_some(), document.filter(|it| it.is_dump()).map(|_| Pane::Crash));
    for &pane in crash.iter().chain(Pane::ALL) {
        let (icon, title) = pane.title();
        if ui.add_enabled(is_open, Button::new((widgets::icon(icon), title))).clicked() {
            commands.send(Command::Reveal(pane));
        }
    }
    if ui.button("Reset the layout").clicked() {
        commands.send(Command::ResetLayout);
    }
    ui.separator();
    for (theme, title) in [
        (ThemePreference::Dark, "Dark"),
        (ThemePreference::Light, "Light"),
        (ThemePreference::System, "As the desktop"),
    ] {
        if ui.radio(settings.theme == theme, title).clicked() {
            commands.send(Command::SetTheme(theme));
        }
    }
}

fn help_menu(ui: &mut Ui, commands: &Commands) {
    if ui.button("About, and check this machine…").clicked() {
        commands.send(Command::About);
    }
    ui.separator();
    widgets::padded(ui, |ui| {
        ui.label(widgets::bold(ui, "Keys"));
        egui::Grid::new("keys").spacing([20.0, 0.0]).show(ui, |ui| {
            for (keys, meaning) in KEYS {
                ui.label(keys);
                ui.weak(meaning);
                ui.end_row();
            }
        });
    });
}
