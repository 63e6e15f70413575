//! The menus: the table of actions by section, with the lists that change.

use super::gpus::{self, GpuList};
use crate::gui::actions::{ACTIONS, Section, Situation};
use crate::gui::command::{Command, Commands};
use crate::gui::dock::Pane;
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Button, Response, Role, Ui};

pub fn show(ui: &mut Ui, situation: &Situation, gpus: &GpuList, commands: &Commands) {
    let sections = |ui: &mut Ui, sections: &[Section]| {
        for (index, section) in sections.iter().enumerate() {
            if index > 0 {
                ui.separator();
            }
            show_section(ui, *section, situation, commands);
        }
    };
    egui::containers::menu::menu_style(ui.style_mut());
    ui.spacing_mut().button_padding.x = 7.0;
    ui.spacing_mut().item_spacing.x = 0.0;
    ui.menu_button("File", |ui| {
        sections(ui, &[Section::Open]);
        submenu(ui, Icon::History, "Open recent", |ui| show_recent(ui, situation, commands));
        submenu(ui, Icon::Cpu, "Replay on", |ui| show_gpus(ui, situation, gpus, commands));
        ui.separator();
        sections(ui, &[Section::Export, Section::Program, Section::Quit]);
    });
    ui.menu_button("View", |ui| {
        submenu(ui, Icon::PanelsTopLeft, "Panels", |ui| show_panes(ui, situation, commands));
        sections(ui, &[Section::Layout, Section::Look]);
    });
    ui.menu_button("Go", |ui| sections(ui, &[Section::Go, Section::Bookmarks]));
    ui.menu_button("Help", |ui| sections(ui, &[Section::Help]));
}

fn submenu(ui: &mut Ui, icon: Icon, title: &str, contents: impl FnOnce(&mut Ui)) {
    widgets::named(ui.menu_button((widgets::icon(icon), title), contents).response, Role::Button, title);
}

/// A line of any menu.
pub fn item(ui: &mut Ui, icon: Icon, title: &str, keys: &str) -> Response {
    widgets::named(ui.add(Button::new((widgets::icon(icon), title)).shortcut_text(keys)), Role::Button, title)
}

fn show_section(ui: &mut Ui, section: Section, situation: &Situation, commands: &Commands) {
    for action in ACTIONS.iter().filter(|action| action.section == section) {
        let (command, keys) = ((action.command)(situation), action.first_keys(ui));
        let button = ui.add_enabled_ui(command.is_some(), |ui| item(ui, action.icon, action.title, &keys)).inner;
        if button.on_hover_text(action.purpose).on_disabled_hover_text(action.purpose).clicked() {
            command.into_iter().for_each(|command| commands.send(command));
        }
    }
}

fn show_recent(ui: &mut Ui, situation: &Situation, commands: &Commands) {
    if situation.settings.recent.is_empty() {
        ui.weak("The captures that you open are listed here");
    }
    for path in &situation.settings.recent {
        if ui.button(words::stem(path)).on_hover_text(path.display().to_string()).clicked() {
            commands.send(Command::Open(path.clone()));
        }
    }
}

fn show_gpus(ui: &mut Ui, situation: &Situation, gpus: &GpuList, commands: &Commands) {
    if gpus.is_none() {
        commands.send(Command::ListReplayGpus);
    }
    let far = situation.document.filter(|it| it.host.is_some());
    let chosen = far.map_or(&situation.settings.replay_gpu, |it| &it.far_gpu);
    if let Some(gpu) = gpus::show(ui, gpus, chosen.as_deref(), "The GPU that the program ran on") {
        commands.send(Command::ReplayOn(gpu));
    }
}

fn show_panes(ui: &mut Ui, situation: &Situation, commands: &Commands) {
    let Some(document) = situation.document else {
        ui.weak("Open a capture to see its panels");
        return;
    };
    egui::ScrollArea::vertical().max_height(ui.content_rect().height() - 60.0).show(ui, |ui| {
        for pane in Pane::of(document) {
            let (icon, title) = pane.title();
            if item(ui, icon, title, "").on_hover_text(pane.purpose()).clicked() {
                commands.send(Command::Reveal(pane));
            }
        }
    });
}
