//! Bookmarks, and seeing that no note is lost when its capture is closed or the window is.

use super::App;
use crate::gui::command::Page;
use crate::gui::dialog::Dialog;
use crate::gui::dock::{Pane, Panels};
use crate::gui::document::{Document, Field};
use crate::gui::notices::Level;
use crate::gui::panels::bookmarks;
use egui::ViewportCommand;
use framelight_protocol::BookmarkPlace;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Quitting {
    #[default]
    No,
    OnceSaved,
    Now,
}

impl App {
    pub(super) fn toggle_bookmark(&mut self, place: BookmarkPlace) {
        let Some((document, _)) = &mut self.open else { return };
        let (has_one, place) = (document.toggle_bookmark(place), bookmarks::place_in_words(place));
        let message = match has_one {
            true => format!("Bookmarked {place}. Ctrl+Shift+B adds a note"),
            false => format!("Removed the bookmark of {place}. Ctrl+B brings it back"),
        };
        self.notices.add(Level::Info, message);
    }

    pub(super) fn focus(&mut self, field: Field) {
        let Some((document, _)) = &mut self.open else { return };
        let unmarked = document.place_in_view().filter(|place| document.bookmark_at(*place).is_none());
        if let Some(place) = unmarked.filter(|_| field == Field::BookmarkNote) {
            document.toggle_bookmark(place);
        }
        document.wanted_field.set(Some(field));
        self.page = Page::Capture;
        self.reveal(if field == Field::EventFilter { Pane::Events } else { Pane::Bookmarks });
    }

    /// The notes of the capture that was open go on being saved, or wait for it to be opened again.
    pub(super) fn replace_document(&mut self, document: Option<Document>) {
        if let Some((Document { mut notebook, .. }, _)) = self.open.take().filter(|it| !it.0.notebook.is_saved()) {
            if !notebook.is_stuck() {
                notebook.save_now();
            }
            self.closed_notebooks.push(notebook);
        }
        self.open = document.map(|document| (document, Panels::default()));
    }

    pub(super) fn poll_notes(&mut self) {
        self.closed_notebooks.iter_mut().for_each(|notebook| notebook.go_on_saving(&mut self.notices));
        let has_saved = self.closed_notebooks.extract_if(.., |notebook| notebook.is_saved()).count() > 0;
        self.inherit_notes();
        if let Some((document, _)) = &mut self.open {
            if has_saved {
                document.notebook.read_again();
            }
            // Saving the stacks' names writes the file anew from the old one.
            if !document.stacks.is_saving() {
                document.notebook.go_on_saving(&mut self.notices);
            }
        }
        self.go_on_quitting();
    }

    fn inherit_notes(&mut self) {
        let Some((document, _)) = &mut self.open else { return };
        let earlier: Vec<_> = self.closed_notebooks.extract_if(.., |it| document.notebook.can_inherit(it)).collect();
        if !earlier.is_empty() {
            earlier.into_iter().for_each(|earlier| document.notebook.inherit(earlier));
            self.reveal(Pane::Bookmarks);
        }
    }

    fn go_on_quitting(&mut self) {
        let open = self.open.iter_mut().map(|(document, _)| &mut document.notebook);
        let mut unsaved: Vec<_> = open.chain(&mut self.closed_notebooks).filter(|it| !it.is_saved()).collect();
        if self.ctx.input(|input| input.viewport().close_requested()) {
            // Asking twice ends a wait for a machine that does not answer.
            if !unsaved.is_empty() && self.quitting == Quitting::No {
                self.ctx.send_viewport_cmd(ViewportCommand::CancelClose);
                unsaved.iter_mut().for_each(|notebook| notebook.save_now());
                self.quitting = Quitting::OnceSaved;
                self.ctx.request_repaint();
            }
        } else if self.quitting == Quitting::OnceSaved && unsaved.iter().all(|notebook| notebook.is_stuck()) {
            let texts =
                unsaved.iter().map(|it| format!("{}\n{}", it.path.display(), bookmarks::as_text(&it.bookmarks)));
            match texts.reduce(|all, text| format!("{all}\n\n{text}")) {
                Some(text) => (self.dialog, self.quitting) = (Some(Dialog::LoseNotes(text)), Quitting::No),
                None => self.quit_now(),
            }
        }
    }

    pub(super) fn quit_now(&mut self) {
        self.quitting = Quitting::Now;
        self.ctx.send_viewport_cmd(ViewportCommand::Close);
    }
}
