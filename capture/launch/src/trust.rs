//! Which captures may be replayed without asking: those saved here, and those that the user has vouched for.
//!
//! Each has an empty file in the cache, named by its identity, so a renamed capture stays known and a replaced one
//! does not. Losing the cache only means being asked again.

use crate::{folders, os};
use std::fs;
use std::path::{Path, PathBuf};

pub fn remember(capture: &Path) {
    if let Some(mark) = mark_of(capture)
        && mark.parent().is_some_and(|folder| os::create_private_folder(folder).is_ok())
    {
        _ = fs::write(mark, []);
    }
}

pub fn is_trusted(capture: &Path) -> bool {
    mark_of(capture).is_some_and(|mark| mark.exists())
}

fn mark_of(capture: &Path) -> Option<PathBuf> {
    Some(folders::cache().join("trusted").join(os::file_identity(capture).ok()?))
}
