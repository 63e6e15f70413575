//! What the GUI remembers between runs.

use super::notices::{Level, Notices};
use framelight_launch::Profile;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::{fs, io};

const MOST_RECENT_FILES: usize = 12;

/// Every field has a default, so that files of earlier versions keep opening.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub theme: egui::ThemePreference,
    /// Newest first.
    pub recent: Vec<PathBuf>,
    pub last_launch: Profile,
    /// Where source files are: each a folder, or a `FROM=TO`.
    pub source_folders: Vec<String>,
    /// Where the program's binaries and debug files are.
    pub symbol_folders: Vec<String>,
    /// A command with `{file}` and `{line}`. Empty stands for the usual one.
    pub editor: String,
    /// With none, a capture is replayed on the GPU that it ran on.
    pub replay_gpu: Option<String>,
}

impl Settings {
    pub fn remember(&mut self, path: &Path) {
        self.recent.retain(|old| old != path);
        // RON cannot hold a path that is not UTF-8.
        if path.to_str().is_some() {
            self.recent.insert(0, path.to_owned());
            self.recent.truncate(MOST_RECENT_FILES);
        }
    }
}

/// A value kept in a RON file. A file that cannot be read is reported and never written over.
pub struct Stored<T> {
    pub value: T,
    path: Option<PathBuf>,
}

impl<T: Default + Serialize + DeserializeOwned> Stored<T> {
    pub fn load(path: PathBuf, notices: &mut Notices) -> Self {
        let read = match fs::read_to_string(&path) {
            Ok(text) => ron::from_str(&text).map_err(|error| error.to_string()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(T::default()),
            Err(error) => Err(error.to_string()),
        };
        match read {
            Ok(value) => Self { value, path: Some(path) },
            Err(cause) => {
                let remedy = "Defaults are in use and changes are not saved until you mend or delete the file.";
                notices.add(Level::Error, format!("Cannot read {} ({cause}). {remedy}", path.display()));
                Self { value: T::default(), path: None }
            }
        }
    }

    pub fn save(&self, notices: &mut Notices) {
        let Some(path) = &self.path else { return };
        if let Err(cause) = self.write(path) {
            notices.add(Level::Warning, format!("Cannot save {}: {cause}", path.display()));
        }
    }

    fn write(&self, path: &Path) -> io::Result<()> {
        let text = ron::ser::to_string_pretty(&self.value, Default::default()).map_err(io::Error::other)?;
        let temporary = path.with_extension(format!("{}.tmp", std::process::id()));
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(&temporary, text + "\n")?;
        fs::rename(temporary, path)
    }
}
