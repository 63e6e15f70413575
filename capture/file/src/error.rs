use crate::FORMAT_VERSION;
use std::io;
use std::path::{Path, PathBuf};

/// A failure, with the file that it concerns.
#[derive(Debug, thiserror::Error)]
#[error("{} {problem}", path.display())]
pub struct Error {
    pub path: PathBuf,
    pub problem: Problem,
}

/// Each message continues a sentence that starts with the file's name.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("does not exist")]
    NotFound,
    #[error("could not be read: {0}")]
    Read(io::Error),
    #[error("could not be written: {}", crate::with_remedy(.0))]
    Write(io::Error),
    #[error("is not a Framelight capture; open a .flcap file that Framelight saved")]
    NotACapture,
    #[error(
        "is from a newer version of Framelight (format {0}, and this one reads up to {FORMAT_VERSION}); \
         update Framelight to open it"
    )]
    NewerVersion(u32),
    #[error("was cut short and lacks {0}; copy the file again, or take a new capture")]
    Cut(String),
    #[error("is damaged ({0}); copy the file again, or take a new capture")]
    Damaged(String),
    #[error("cannot hold {0}")]
    TooLarge(String),
    #[error("is over Framelight's limits: {0}. If it is a real capture, take one of fewer frames")]
    OverLimit(String),
}

impl Problem {
    pub(crate) fn at(self, path: &Path) -> Error {
        Error { path: path.to_owned(), problem: self }
    }
}
