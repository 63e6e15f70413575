//! Questions that need an answer before anything else.

use super::command::{Command, Commands};
use super::theme::colors;
use super::{picker, widgets, words};
use egui::{Button, Key, RichText};
use framelight_launch::typed_path;
use std::path::PathBuf;

const WIDTH: f32 = 420.0;

pub enum Dialog {
    Rename {
        path: PathBuf,
        name: String,
    },
    Delete(PathBuf),
    /// Stands in for a missing file picker.
    OpenPath(String),
    /// `HOST:PATH`.
    OpenAddress(String),
    Trust(PathBuf),
    /// The same two, for a capture to compare with.
    OtherPath(String),
    TrustOther(PathBuf),
    Export {
        path: String,
        text: String,
    },
    ExportMesh {
        path: String,
        mesh: std::sync::Arc<framelight_protocol::Mesh>,
        position: Option<usize>,
    },
    SaveProfile(String),
    DeleteProfile(String),
    /// Before quitting, with their text.
    LoseNotes(String),
}

impl Dialog {
    /// The title, the explanation and the confirming button.
    fn wording(&self) -> (String, String, &'static str) {
        match self {
            Self::Rename { .. } => ("Rename the capture".into(), String::new(), "Rename"),
            Self::Delete(path) => {
                let explanation = format!("{} is removed from the disk. This cannot be undone.", path.display());
                (format!("Delete {}?", words::stem(path)), explanation, "Delete")
            }
            Self::ExportMesh { .. } | Self::Export { .. } => {
                ("Export to a file".into(), "A file of the same name is replaced.".into(), "Export")
            }
            Self::OpenPath(_) => ("Open a capture".into(), picker::MISSING.into(), "Open"),
            Self::OpenAddress(_) => (
                "Open on another machine".into(),
                "Write HOST:PATH. The file stays there, and is replayed there.".into(),
                "Open",
            ),
            Self::OtherPath(_) => ("Compare with a capture".into(), picker::MISSING.into(), "Compare"),
            Self::Trust(path) | Self::TrustOther(path) => (
                format!("Replay {}?", words::file_name(&path.to_string_lossy())),
                "This file was not saved by Framelight on this account. Replay runs its shaders, which a software \
                 driver turns into native code, so go on only if you trust where it came from."
                    .into(),
                "Replay",
            ),
            Self::SaveProfile(_) => ("Save the profile".into(), "One of the same name is replaced.".into(), "Save"),
            Self::LoseNotes(_) => (
                "Quit without saving the notes?".into(),
                "Some bookmarks or notes could not be written into their capture, and are lost if you quit. The \
                 Bookmarks panel says why."
                    .into(),
                "Quit",
            ),
            Self::DeleteProfile(name) => (format!("Delete the profile {name}?"), String::new(), "Delete"),
        }
    }

    fn field(&mut self) -> Option<(&'static str, &mut String)> {
        match self {
            Self::Rename { name, .. } | Self::SaveProfile(name) => Some(("Name", name)),
            Self::OpenPath(path) | Self::OtherPath(path) | Self::Export { path, .. } => Some(("Path", path)),
            Self::ExportMesh { path, .. } | Self::OpenAddress(path) => Some(("Path", path)),
            Self::Delete(_) | Self::Trust(_) | Self::TrustOther(_) | Self::DeleteProfile(_) | Self::LoseNotes(_) => {
                None
            }
        }
    }

    fn confirmed(self) -> Command {
        match self {
            Self::Rename { path, name } => Command::Rename { path, name: name.trim().into() },
            Self::Delete(path) => Command::Delete(path),
            Self::OpenPath(path) | Self::OpenAddress(path) => Command::Open(typed_path::from_text(&path)),
            Self::Export { path, text } => Command::Export { path: typed_path::from_text(&path), text },
            Self::Trust(_) => Command::Trust,
            Self::ExportMesh { path, mesh, position } => Command::ExportMesh { path, mesh, position },
            Self::OtherPath(path) => Command::CompareWith { path: typed_path::from_text(&path), is_trusted: false },
            Self::TrustOther(path) => Command::CompareWith { path, is_trusted: true },
            Self::SaveProfile(name) => Command::SaveProfile(name.trim().into()),
            Self::DeleteProfile(name) => Command::DeleteProfile(name),
            Self::LoseNotes(_) => Command::QuitLosingNotes,
        }
    }

    /// Gives itself back until it is answered.
    pub fn show(mut self, ctx: &egui::Context, commands: &Commands) -> Option<Self> {
        let (title, explanation, action) = self.wording();
        let frame = egui::Frame::popup(&ctx.global_style()).inner_margin(18);
        let shown = egui::Modal::new(egui::Id::unique("dialog")).frame(frame).show(ctx, |ui| {
            ui.set_width(WIDTH);
            ui.label(RichText::new(title).heading().color(colors(ui).strong));
            if !explanation.is_empty() {
                ui.label(explanation);
            }
            let (mut complete, mut entered) = (true, false);
            if let Some((name, text)) = self.field() {
                let field = widgets::text_field(ui, name, text, "", f32::INFINITY);
                entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
                if ui.memory(|memory| memory.focused().is_none()) {
                    field.request_focus();
                }
                complete = !text.trim().is_empty();
            }
            ui.add_space(6.0);
            let fill = if matches!(action, "Delete" | "Quit") { colors(ui).danger } else { colors(ui).accent };
            let confirm = Button::new(RichText::new(action).color(colors(ui).on_accent)).fill(fill);
            let buttons = |ui: &mut egui::Ui| {
                let confirmed = ui.add_enabled(complete, confirm).clicked() || (entered && complete);
                let cancelled = ui.button("Cancel").on_hover_text("Leave all as it is (Esc)").clicked();
                if let Self::LoseNotes(text) = &self
                    && ui.button("Copy the notes").on_hover_text("Paste them somewhere before you quit").clicked()
                {
                    ui.copy_text(text.clone());
                }
                (confirmed, cancelled)
            };
            ui.horizontal(|ui| widgets::right_aligned(ui, buttons)).inner
        });
        let (confirmed, cancelled) = shown.inner;
        if confirmed {
            commands.send(self.confirmed());
        } else if !cancelled && !shown.should_close() {
            return Some(self);
        } else if matches!(self, Self::Trust(_)) {
            commands.send(Command::CancelOpening);
        }
        None
    }
}
