//! What the GUI remembers between runs.

use super::notices::{Level, Notices};
use super::ron_file;
use framelight_launch::Profile;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

const MOST_RECENT_FILES: usize = 12;

/// Every field has a default, so that files of earlier versions keep opening.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub theme: egui::ThemePreference,
    /// Newest first.
    #[serde(with = "paths_as_text")]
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
        self.recent.insert(0, path.to_owned());
        self.recent.truncate(MOST_RECENT_FILES);
    }
}

/// serde itself refuses a path that is not UTF-8.
mod paths_as_text {
    use framelight_launch::typed_path;
    use serde::{Deserialize, Deserializer, Serializer};
    use std::path::PathBuf;

    pub fn serialize<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(paths.iter().map(typed_path::to_text))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Vec<PathBuf>, D::Error> {
        Ok(Vec::<String>::deserialize(deserializer)?.iter().map(typed_path::from_argument).collect())
    }
}

/// A value kept in a RON file.
pub struct Stored<T> {
    pub value: T,
    /// None if it could not be read: once it is mended, the defaults must not replace it.
    path: Option<PathBuf>,
}

impl<T: Default + Serialize + DeserializeOwned> Stored<T> {
    pub fn load(path: PathBuf, notices: &mut Notices) -> Self {
        match ron_file::load(&path) {
            Ok(value) => Self { value: value.unwrap_or_default(), path: Some(path) },
            Err(error) => {
                let remedy =
                    "Defaults are in use and changes are not saved until you mend or delete the file, and restart.";
                notices.add(Level::Error, format!("{error}. {remedy}"));
                Self { value: T::default(), path: None }
            }
        }
    }

    pub fn save(&self, notices: &mut Notices) {
        if let Some(Err(error)) = self.path.as_ref().map(|path| ron_file::save(path, &self.value)) {
            notices.add(Level::Warning, error);
        }
    }
}
