//! What comes from outside the panels: keys, dropped files, and the file picker's answer.

use super::App;
use crate::gui::actions;
use crate::gui::command::{Command, Page};
use crate::gui::dialog::Dialog;
use crate::gui::document::Navigation;
use crate::gui::notices::Level;
use crate::gui::picker::{self, Picked, Purpose};
use egui::{PointerButton, Ui};
use framelight_launch::typed_path;

impl App {
    pub(super) fn poll_picker(&mut self) {
        match self.picker.poll() {
            Some((Purpose::Capture, Picked::Path(path))) => self.open(path),
            Some((Purpose::Program, Picked::Path(path))) => self.form.profile.program = typed_path::to_text(path),
            Some((Purpose::Folder, Picked::Path(path))) => self.form.profile.folder = typed_path::to_text(path),
            Some((Purpose::Capture, Picked::NoPicker)) => self.dialog = Some(Dialog::OpenPath(String::new())),
            Some((Purpose::OtherCapture, Picked::Path(path))) => self.compare_with(path, false),
            Some((Purpose::OtherCapture, Picked::NoPicker)) => self.dialog = Some(Dialog::OtherPath(String::new())),
            Some((_, Picked::NoPicker)) => self.notices.add(Level::Error, picker::MISSING),
            Some((_, Picked::Cancelled)) | None => {}
        }
    }

    pub(super) fn read_input(&mut self, ui: &Ui) {
        if ui.input(|input| input.events.contains(&egui::Event::WindowFocused(true))) {
            self.rescan();
            self.open.iter_mut().for_each(|(document, _)| document.notebook.read_again());
        }
        if let Some(path) = ui.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned())) {
            let is_capture = typed_path::names_a_capture(&path);
            if !is_capture && path.is_file() && framelight_launch::is_executable(&path) {
                self.form.profile.program = typed_path::to_text(path);
                self.page = Page::Launch;
            } else {
                self.open(path);
            }
        }
        if self.dialog.is_some() || self.about.is_some() || self.palette.is_some() || self.shows_keys {
            return;
        }
        for (button, way) in [(PointerButton::Extra1, Navigation::Back), (PointerButton::Extra2, Navigation::Forward)] {
            if ui.input(|input| input.pointer.button_pressed(button)) {
                self.commands.go(way);
            }
        }
        for command in actions::pressed(ui, &self.situation()) {
            match command {
                // At once, so that it has the letters that follow the key.
                Command::ShowPalette(_) => self.carry_out(command),
                _ => self.commands.send(command),
            }
        }
    }
}
