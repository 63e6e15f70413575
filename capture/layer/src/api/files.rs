//! The captures that this process has made, for a program that asks where they are or comments on them afterwards.

use crate::os::PerProcess;
use crate::{link, save};
use framelight_file::Reader;
use framelight_link::FromProgram;
use framelight_state::saved::{NOTES_SECTION, Note};
use parking_lot::Mutex;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

static FILES: PerProcess<Mutex<Vec<Arc<File>>>> = PerProcess::new();

pub struct File {
    /// In seconds since 1970.
    pub time: u64,
    /// With whether the saver has taken them.
    notes: Mutex<(Vec<Note>, bool)>,
    /// Where the saver wrote it, once the launcher has been told.
    written: OnceLock<PathBuf>,
}

impl File {
    /// A capture that may yet be withdrawn is not listed.
    pub fn new(notes: Vec<Note>, is_listed: bool) -> Arc<Self> {
        let time = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs());
        let file = Arc::new(Self { time, notes: Mutex::new((notes, false)), written: OnceLock::new() });
        FILES.get().lock().extend(is_listed.then(|| file.clone()));
        file
    }

    pub fn take_notes(&self) -> Vec<Note> {
        let mut notes = self.notes.lock();
        notes.1 = true;
        notes.0.clone()
    }

    /// Its save has ended, with a file or with none.
    pub fn settle(&self, path: Option<PathBuf>) {
        match path {
            Some(path) => _ = self.written.set(path),
            None => FILES.get().lock().retain(|other| !std::ptr::eq(&**other, self)),
        }
    }

    /// Waits for its save, as the program means to use the file.
    pub fn path(&self) -> Option<PathBuf> {
        if self.written.get().is_none() {
            save::wait_for_saves(None);
        }
        self.written.get().map(|path| link::locate(path))
    }

    pub fn comment(&self, text: String) {
        let mut notes = self.notes.lock();
        notes.0.push(Note { frame: None, text });
        let is_late = notes.1;
        drop(notes);
        let Some(path) = is_late.then(|| self.path()).flatten() else { return };
        match amend(&path, &self.notes.lock().0) {
            Ok(()) => link::send(FromProgram::Amended(path.into())),
            Err(error) => link::notice(format!("The program's comment could not be added to its capture: {error}")),
        }
    }
}

fn amend(path: &Path, notes: &[Note]) -> Result<(), save::Error> {
    Ok(Reader::open(path)?.replace_section(NOTES_SECTION, &postcard::to_stdvec(notes)?)?)
}

/// Oldest first, with those that are still being saved.
pub fn all() -> Vec<Arc<File>> {
    FILES.get().lock().clone()
}
