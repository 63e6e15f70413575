//! Writes a mesh's file on a thread, as a large one takes seconds.

use super::App;
use crate::gui::dialog::Dialog;
use crate::gui::notices::Level;
use crate::mesh_file::Form;
use framelight_protocol::Mesh;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

/// Gives its dialog back, with the cause if it failed.
pub type MeshExport = Receiver<(Dialog, Result<String, String>)>;

impl App {
    pub(super) fn export_mesh(&mut self, path: String, mesh: Arc<Mesh>, position: Option<usize>) {
        let ((sender, receiver), ctx) = (mpsc::channel(), self.ctx.clone());
        self.mesh_exports.push(receiver);
        std::thread::spawn(move || {
            let file = &framelight_launch::typed_path::from_text(&path);
            let form = Form::of(file, position).map_err(String::from);
            let message = match form.and_then(|form| form.write(&mesh, file).map_err(|cause| cause.to_string())) {
                Ok(()) => Ok(format!("Wrote {}", file.display())),
                Err(cause) => Err(format!("Cannot write {}: {cause}", file.display())),
            };
            _ = sender.send((Dialog::ExportMesh { path, mesh, position }, message));
            ctx.request_repaint();
        });
    }

    /// After a failure it asks again, for another path.
    pub(super) fn poll_mesh_exports(&mut self) {
        self.mesh_exports.retain(|export| {
            let Ok((dialog, message)) = export.try_recv() else { return true };
            match message {
                Ok(message) => self.notices.add(Level::Info, message),
                Err(message) => {
                    self.notices.add(Level::Error, message);
                    self.dialog.get_or_insert(dialog);
                }
            }
            false
        });
    }
}
