//! Where a run's captures go.

use crate::{Error, os};
use serde::{Deserialize, Serialize};
use std::ffi::OsStr;
use std::path::{self, Path, PathBuf};
use std::{fs, io};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Destination {
    /// The first replaces this file, and later ones go beside it as `NAME-fN.flcap`.
    File(PathBuf),
    /// Each goes in this folder as `PROGRAM-fN.flcap`, replacing nothing.
    Folder(PathBuf),
}

impl Destination {
    /// Makes the path absolute, creates the folder, and fails now rather than when the frame has gone by.
    pub fn prepare(&self) -> Result<Self, Error> {
        let (Self::File(given) | Self::Folder(given)) = self;
        let prepare = || {
            let path = path::absolute(given)?;
            let (folder, prepared) = match self {
                Self::Folder(_) => (path.as_path(), Self::Folder(path.clone())),
                Self::File(_) if path.is_dir() || given.to_string_lossy().ends_with('/') => {
                    return Err(io::Error::other("it is a folder"));
                }
                Self::File(_) if path.exists() && !path.is_file() => return Err(io::Error::other("it is not a file")),
                Self::File(_) => (path.parent().unwrap_or(&path), Self::File(path.clone())),
            };
            fs::create_dir_all(folder)?;
            os::check_writable(folder)?;
            Ok(prepared)
        };
        prepare().map_err(|cause| Error::Output { path: given.clone(), cause })
    }

    /// The path beside which the layer in `program` writes.
    pub(crate) fn base_for(&self, program: &str) -> PathBuf {
        match self {
            Self::File(path) => path.clone(),
            Self::Folder(folder) => {
                let name = Path::new(program).file_name().unwrap_or(OsStr::new("capture"));
                folder.join(name).with_added_extension("flcap")
            }
        }
    }
}
