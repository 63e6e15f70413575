//! What to start.

use crate::installed::Variables;
use crate::program::{Program, is_path};
use crate::{CaptureOptions, Destination, Error, Key, Obstacle, Profile, folders, typed_path};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::{self, Path, PathBuf};

/// One run of a program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    pub folder: Option<PathBuf>,
    pub environment: Vec<(String, String)>,
    /// The layer's library, or none to run without Framelight. Another machine puts in its own.
    #[serde(skip)]
    pub layer: Option<&'static [u8]>,
    pub capture: CaptureOptions,
    pub key: Option<Key>,
    pub destination: Destination,
    pub streams: Streams,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Streams {
    /// The program shares Framelight's standard streams and terminal.
    Inherited,
    /// Its output arrives as [`crate::Event::Output`], and it has no input.
    Captured,
}

impl Launch {
    /// With captured streams, and captures going to [`folders::captures`].
    pub fn from_profile(profile: &Profile, layer: Option<&'static [u8]>) -> Result<Self, Error> {
        let mut program = typed_path::from_text(&profile.program);
        let mut folder = Some(profile.folder.trim()).filter(|text| !text.is_empty()).map(typed_path::from_text);
        // Games look for their data beside themselves.
        if folder.is_none() && is_path(&program) && program.is_file() {
            program = path::absolute(&program).unwrap_or(program);
            folder = program.parent().map(Path::to_owned);
        }
        let at_home = |word: &String| match word.starts_with("~/") {
            true => typed_path::to_text(typed_path::expand_home(word.as_ref())),
            false => word.clone(),
        };
        Ok(Self {
            program,
            arguments: profile.arguments.iter().map(|word| at_home(word).into()).collect(),
            folder,
            environment: profile.environment.iter().map(|(name, value)| (name.clone(), at_home(value))).collect(),
            layer,
            capture: profile.capture.clone(),
            key: Some(profile.key.trim()).filter(|text| !text.is_empty()).map(str::parse).transpose()?,
            destination: Destination::Folder(folders::captures()),
            streams: Streams::Captured,
        })
    }

    /// The program's file name, for messages.
    pub fn name(&self) -> String {
        self.program.file_name().unwrap_or(self.program.as_os_str()).to_string_lossy().into_owned()
    }

    /// What, in the program itself, keeps the layer out. Nothing is run.
    pub fn obstacles(&self) -> Result<Vec<Obstacle>, Error> {
        Ok(Program::find(self)?.obstacles())
    }

    pub(crate) fn variables(&self) -> Variables<'_> {
        Variables(&self.environment)
    }
}
