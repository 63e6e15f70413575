//! Opening, closing, renaming and deleting captures.

use super::App;
use crate::gui::command::Page;
use crate::gui::dialog::Dialog;
use crate::gui::dock::Pane;
use crate::gui::document::Opening;
use crate::gui::link_job::LinkJob;
use crate::gui::notices::Level;
use crate::gui::{library, words};
use crate::remote::{Address, Link};
use framelight_launch::{trust, typed_path};
use std::path::{Path, PathBuf};

impl App {
    pub(super) fn rescan(&mut self) {
        self.library.rescan(&self.ctx, &self.settings.value.recent);
    }

    /// It is replayed on the machine that it is on.
    pub(super) fn start_opening(&mut self, path: PathBuf) {
        self.start_opening_on(path, None);
    }

    /// The open capture stays until the new one has proved to be one.
    pub(super) fn start_opening_on(&mut self, path: PathBuf, host: Option<&str>) {
        let Some(host) = self.notices.check(self.options.ssh.host_for(&path, host)) else { return };
        self.dialog.take_if(|dialog| matches!(dialog, Dialog::Trust(_)));
        let there = Address::parse(&path).map(|address| address.path);
        let path = if there.is_some() { path } else { std::path::absolute(&path).unwrap_or(path) };
        let gpu = self.settings.value.replay_gpu.as_deref().filter(|_| host.is_none());
        let mut opening = Opening::start(&self.ctx, &self.options.executable, path, host, gpu);
        if let (Some(host), Some(path)) = (&opening.host, there) {
            opening.far_file = Some(LinkJob::start(&self.ctx, host, move |link, watch| link.find(&path, watch)));
        }
        self.opening = Some(opening);
    }

    pub(super) fn poll_opening(&mut self) {
        let Some(opening) = &mut self.opening else { return };
        opening.poll(&mut self.notices);
        if let Some(error) = opening.info.error() {
            self.notices.add(Level::Error, error);
            self.opening = None;
        } else if let Some(info) = opening.info.current().filter(|_| self.dialog.is_none()) {
            let is_trusted = match opening.far_file.as_ref().map(LinkJob::result) {
                Some(None) => return,
                Some(Some(file)) => file.as_ref().is_ok_and(|file| file.is_trusted),
                None => trust::is_trusted(&opening.path),
            };
            // A dump runs none of its shaders.
            if info.crash.is_some() || is_trusted {
                self.finish_opening();
            } else {
                self.dialog = Some(Dialog::Trust(opening.path.clone()));
            }
        }
    }

    pub(super) fn trust_and_open(&mut self) {
        let Some(opening) = &self.opening else { return };
        match opening.host.clone().zip(Address::parse(&opening.path)) {
            Some((host, Address { path, .. })) => {
                // If this fails, the user is only asked again.
                let remember = move || Link::connect(&host, &mut |_, _| true)?.trust(&path, &mut |_, _| true);
                std::thread::spawn(remember);
            }
            None => trust::remember(&opening.path),
        }
        self.finish_opening();
    }

    fn finish_opening(&mut self) {
        let Some(mut document) = self.opening.take().and_then(Opening::finish) else { return };
        document.set_paths(&self.settings.value);
        document.info.summary.notices.iter().for_each(|notice| self.notices.add(Level::Warning, notice));
        self.settings.value.remember(&document.path);
        self.library.far.note(&document.path, document.info.summary.file_bytes);
        self.replay_gpus = None;
        let pane = if document.explained.is_some() { Pane::Explain } else { Pane::Image };
        let pane = if document.is_dump() { Pane::Crash } else { pane };
        self.replace_document(Some(document));
        self.page = Page::Capture;
        self.layout().reveal(Pane::Events);
        self.layout().reveal(pane);
        self.files_changed();
    }

    pub(super) fn compare_with(&mut self, path: PathBuf, is_trusted: bool) {
        let is_here = Address::parse(&path).is_none();
        let path = if is_here { std::path::absolute(&path).unwrap_or(path) } else { path };
        if let (Err(cause), true) = (path.metadata(), is_here) {
            return self.notices.add(Level::Error, format!("Cannot open {}: {cause}", path.display()));
        } else if is_trusted {
            trust::remember(&path);
        } else if !trust::is_trusted(&path) {
            self.dialog = Some(Dialog::TrustOther(path));
            return;
        }
        if let Some((document, _)) = &mut self.open {
            let choice = &mut document.comparison.choice;
            (choice.other, choice.against) = (Some(path), None);
        }
    }

    pub(super) fn close(&mut self) {
        self.replace_document(None);
        self.replay_gpus = None;
        self.page = Page::Launch;
        self.files_changed();
    }

    pub(super) fn rename(&mut self, path: &Path, name: &str) {
        let renamed =
            library::rename(path, name).map_err(|cause| format!("Cannot rename {}: {cause}", words::stem(path)));
        let Some(renamed) = self.notices.check(renamed) else { return };
        for recent in self.settings.value.recent.iter_mut().filter(|recent| *recent == path) {
            recent.clone_from(&renamed);
        }
        if let Some((document, _)) = self.open.as_mut().filter(|(document, _)| document.path == path) {
            document.moved_to(renamed);
        }
        self.files_changed();
    }

    /// After a failure it asks again, for another path.
    pub(super) fn export(&mut self, path: &Path, text: String) {
        let written = match typed_path::is_capture(path) {
            true => Err(std::io::Error::other(crate::typed::WOULD_REPLACE_CAPTURE)),
            false => framelight_launch::write_whole(path, |file| file.write_all(text.as_bytes())),
        };
        match written {
            Ok(()) => self.notices.add(Level::Info, format!("Wrote {}", path.display())),
            Err(cause) => {
                self.notices.add(Level::Error, format!("Cannot write {}: {cause}", path.display()));
                self.dialog = Some(Dialog::Export { path: typed_path::to_text(path), text });
            }
        }
    }

    pub(super) fn delete(&mut self, path: &Path) {
        let removed = std::fs::remove_file(path).map_err(|cause| format!("Cannot delete {}: {cause}", path.display()));
        if self.notices.check(removed).is_some() {
            self.open.take_if(|(document, _)| document.path == path);
            self.forget(path);
        }
    }

    pub(super) fn forget(&mut self, path: &Path) {
        self.settings.value.recent.retain(|recent| recent != path);
        self.files_changed();
    }

    fn files_changed(&mut self) {
        let open = self.open.as_ref().map(|(document, _)| format!("{} – Framelight", words::stem(&document.path)));
        self.ctx.send_viewport_cmd(egui::ViewportCommand::Title(open.unwrap_or_else(|| "Framelight".into())));
        self.settings.save(&mut self.notices);
        self.rescan();
    }
}
