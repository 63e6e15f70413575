//! A capture's bookmarks and notes, and their way into its file. A change shows at once and is saved a moment later.

use super::Query;
use super::query::AnyQuery;
use crate::gui::notices::{Level, Notices};
use crate::gui::words;
use crate::remote::{Address, Host};
use framelight_protocol::{Bookmark, BookmarkChange, Bookmarks, Client, Request, SavedBookmarks, Update};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// A note is saved this long after its first unsaved letter.
const DELAY: Duration = Duration::from_millis(700);

pub struct Notebook {
    pub path: PathBuf,
    /// The file's, with the changes that it still lacks.
    pub bookmarks: Bookmarks,
    /// The last that was removed with a note, which a slip of the finger must not lose.
    pub removed: Option<Bookmark>,
    /// Why nothing is being saved, until the user has it tried again.
    pub failure: Option<String>,
    capture: Option<u64>,
    unsaved: Vec<BookmarkChange>,
    due: Option<Instant>,
    /// Asked of the capture's worker.
    pub(super) reading: Query<SavedBookmarks>,
    must_read: bool,
    /// With how many of the changes it holds.
    saving: (Query<SavedBookmarks>, usize),
    /// A worker of its own, which no replay holds up and which outlives the capture's. It starts with the first save.
    writer: Client,
    ctx: egui::Context,
}

impl Notebook {
    pub(super) fn new(ctx: &egui::Context, executable: &Path, path: &Path, host: Option<&Host>) -> Self {
        let waker = ctx.clone();
        let writer = crate::worker::client(executable, host.filter(|_| Address::parse(path).is_some()));
        Self {
            path: path.into(),
            bookmarks: Bookmarks::default(),
            removed: None,
            failure: None,
            capture: None,
            unsaved: Vec::new(),
            due: None,
            reading: Query::default(),
            must_read: true,
            saving: Default::default(),
            writer: writer.with_wake(move || waker.request_repaint()),
            ctx: ctx.clone(),
        }
    }

    pub fn is_saved(&self) -> bool {
        self.unsaved.is_empty()
    }

    pub fn change(&mut self, change: BookmarkChange) {
        let old = change.place().and_then(|place| self.bookmarks.position(place)).map(|it| &self.bookmarks.marks[it]);
        match (&change, old) {
            (BookmarkChange::Remove(_), Some(old)) if !old.note.is_empty() => self.removed = Some(old.clone()),
            _ => _ = self.removed.take_if(|removed| Some(removed.place) == change.place()),
        }
        self.bookmarks.apply(&change);
        self.unsaved.extract_if(self.saving.1.., |earlier| earlier.place() == change.place()).for_each(drop);
        self.unsaved.push(change);
        self.due.get_or_insert_with(|| Instant::now() + DELAY);
    }

    /// Another capture may have taken the file's name, and those notes are not its own.
    pub fn can_inherit(&self, earlier: &Self) -> bool {
        let is_same = self.capture.is_some_and(|own| earlier.capture.is_none_or(|other| other == own));
        is_same && earlier.path == self.path && earlier.is_stuck()
    }

    /// Takes over what could not be saved when the file was open before.
    pub fn inherit(&mut self, earlier: Self) {
        earlier.unsaved.into_iter().for_each(|change| self.change(change));
    }

    /// Another window or the command line may have changed them.
    pub fn read_again(&mut self) {
        self.must_read = true;
    }

    pub fn save_now(&mut self) {
        (self.failure, self.due) = (None, Some(Instant::now()));
        self.must_read |= self.capture.is_none();
    }

    /// Says whether this brought the file's bookmarks for the first time.
    pub(super) fn read(&mut self, client: &mut Client) -> bool {
        let was_known = self.capture.is_some();
        // Those of a file that took its place are not this capture's.
        let is_same = |saved: &&std::sync::Arc<SavedBookmarks>| self.capture.is_none_or(|it| it == saved.capture);
        if let Some(saved) = self.reading.current().filter(is_same).cloned() {
            self.take_in(&saved);
        } else if let Some(error) = self.reading.error().filter(|_| !was_known) {
            self.failure = Some(error.into());
        }
        // What is read during a save may be from before it.
        if !self.reading.is_pending() || self.saving.0.is_pending() {
            self.reading.want(client, None);
        }
        if !self.saving.0.is_pending() && std::mem::take(&mut self.must_read) {
            self.reading.want(client, Some(Request::Bookmarks { path: self.path.clone().into() }));
        }
        !was_known && self.capture.is_some()
    }

    pub fn go_on_saving(&mut self, notices: &mut Notices) {
        for update in self.writer.poll() {
            if let Update::Done(_, result) = update {
                self.saving.0.accept(result);
                self.end_save(notices);
            }
        }
        let is_free = !self.is_saved() && !self.saving.0.is_pending() && self.failure.is_none();
        let Some((capture, due)) = self.capture.zip(self.due).filter(|_| is_free) else { return };
        if let Some(wait) = due.checked_duration_since(Instant::now()) {
            return self.ctx.request_repaint_after(wait);
        }
        let request =
            Request::ChangeBookmarks { path: self.path.clone().into(), capture, changes: self.unsaved.clone() };
        self.saving.0.want(&mut self.writer, Some(request));
        (self.saving.1, self.due) = (self.unsaved.len(), None);
    }

    /// For a capture that is closed, whose worker reads no more.
    pub fn is_stuck(&self) -> bool {
        self.failure.is_some() || self.capture.is_none()
    }

    fn end_save(&mut self, notices: &mut Notices) {
        let (query, count) = std::mem::take(&mut self.saving);
        if let Some(saved) = query.current() {
            self.unsaved.drain(..count);
            self.take_in(saved);
        } else if let Some(error) = query.error() {
            let name = words::stem(&self.path);
            notices.add(
                Level::Error,
                format!("The bookmarks of {name} are not saved, but are kept in its panel. {error}"),
            );
            self.failure = Some(error.into());
        }
    }

    fn take_in(&mut self, saved: &SavedBookmarks) {
        (self.capture, self.bookmarks) = (Some(saved.capture), saved.bookmarks.clone());
        self.unsaved.iter().for_each(|change| self.bookmarks.apply(change));
    }
}
