//! The desktop's file picker, on a thread of its own.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

/// rfd gives the same answer when the user cancels as when there is no picker, but no person cancels this quickly.
const QUICKEST_CANCEL: Duration = Duration::from_millis(600);
pub const MISSING: &str =
    "No file picker was found: install xdg-desktop-portal or zenity. Meanwhile, type or paste the path.";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Capture,
    /// To compare with.
    OtherCapture,
    Program,
    Folder,
}

pub enum Picked {
    Path(PathBuf),
    Cancelled,
    NoPicker,
}

#[derive(Default)]
pub struct Picker(Option<Receiver<(Purpose, Picked)>>);

impl Picker {
    /// Does nothing while a picker is open.
    pub fn open(&mut self, ctx: &egui::Context, purpose: Purpose) {
        if self.0.is_some() {
            return;
        }
        let (sender, receiver) = mpsc::channel();
        self.0 = Some(receiver);
        let ctx = ctx.clone();
        std::thread::spawn(move || {
            let opened = Instant::now();
            let dialog = rfd::FileDialog::new();
            let path = match purpose {
                Purpose::Capture | Purpose::OtherCapture => dialog
                    .set_title("Open a capture")
                    .add_filter("Framelight captures", &[super::EXTENSION, &super::EXTENSION.to_uppercase()])
                    .add_filter("All files", &["*"])
                    .pick_file(),
                Purpose::Program => dialog.set_title("Choose a program").pick_file(),
                Purpose::Folder => dialog.set_title("Choose the working folder").pick_folder(),
            };
            let picked = match path {
                Some(path) => Picked::Path(path),
                None if opened.elapsed() < QUICKEST_CANCEL => Picked::NoPicker,
                None => Picked::Cancelled,
            };
            _ = sender.send((purpose, picked));
            ctx.request_repaint();
        });
    }

    pub fn poll(&mut self) -> Option<(Purpose, Picked)> {
        self.0.as_ref()?.try_recv().ok().inspect(|_| self.0 = None)
    }
}
