//! Copying rows to the clipboard, and exporting them.

use crate::gui::command::{Command, Commands};
use crate::gui::document::Document;
use crate::gui::notices::Level;
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::Ui;
use framelight_launch::typed_path;
use framelight_protocol::{BufferView, Request};
use std::ops::Range;

#[derive(Default)]
pub struct Transfer {
    /// The file's name, while it is being asked for or written.
    pub path: Option<String>,
    pub copying: Option<Request>,
    pub writing: Option<Request>,
}

impl Transfer {
    pub fn copy(&mut self, view: &BufferView, rows: Range<u64>) {
        self.copying = Some(Request::BufferRows { view: view.clone(), rows });
    }

    /// Takes in what the worker has finished.
    pub fn finish(&mut self, ui: &Ui, document: &Document, commands: &Commands) {
        let notify = |level, message: String| commands.send(Command::Notify(level, message));
        let (copied, written) = (&document.buffers.copied, &document.buffers.written);
        if let (Some(rows), Some(Request::BufferRows { rows: wanted, .. })) = (copied.current(), &self.copying) {
            ui.copy_text(super::cells::table(rows));
            let count = words::count(rows.rows.end - rows.rows.start, "row");
            match rows.rows.end < wanted.end.min(rows.row_count) {
                true => notify(Level::Warning, format!("Copied only the first {count}; export the buffer for more")),
                false if rows.rows.is_empty() => notify(Level::Info, "Copied the members".into()),
                false => notify(Level::Info, format!("Copied {count}")),
            }
            self.copying = None;
        }
        if let (Some(done), Some(Request::WriteBuffer { path, .. })) = (written.current(), &self.writing) {
            notify(Level::Info, format!("Wrote {} ({})", path.display(), words::size(done.bytes)));
            (self.writing, self.path) = (None, None);
        }
        for (request, error) in [(&mut self.copying, copied.error()), (&mut self.writing, written.error())] {
            if let Some(error) = error.filter(|_| request.take().is_some()) {
                notify(Level::Error, error.into());
            }
        }
    }

    pub fn show(&mut self, ui: &mut Ui, view: &BufferView) {
        let Some(path) = &mut self.path else { return };
        let is_cancelled = widgets::toolbar(ui, |ui| {
            widgets::text_field(ui, "File", path, "", (ui.available_width() - 300.0).max(80.0));
            if self.writing.is_some() {
                widgets::spinner(ui);
            }
            for (name, extension, rows) in [("Write CSV", "csv", Some(0..u64::MAX)), ("Write raw", "raw", None)] {
                if self.writing.is_none()
                    && widgets::button(ui, Icon::Download, name)
                        .on_hover_text("A file of that name is replaced")
                        .clicked()
                {
                    let mut path = typed_path::from_text(path);
                    if matches!(typed_path::extension(&path).as_str(), "csv" | "raw") {
                        path.set_extension("");
                    }
                    let path = path.with_added_extension(extension).into();
                    self.writing = Some(Request::WriteBuffer { view: view.clone(), rows, path });
                }
            }
            ui.button("Cancel").clicked()
        });
        if is_cancelled {
            (self.path, self.writing) = (None, None);
        }
    }
}
