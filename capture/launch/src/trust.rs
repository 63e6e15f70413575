//! Which captures may be replayed without asking: those saved here, and those that the user has vouched for.
//!
//! Each has an empty file in the cache, named by its identity, so a renamed capture stays known and a replaced one
//! does not. Losing the cache only means being asked again.

use crate::{folders, os};
use std::fs;
use std::path::{Path, PathBuf};

pub fn remember(capture: &Path) {
    if let Some(mark) = mark_of(capture) {
        _ = fs::write(mark, []);
    }
}

pub fn is_trusted(capture: &Path) -> bool {
    mark_of(capture).is_some_and(|mark| mark.exists())
}

/// None where another user could have made it.
fn mark_of(capture: &Path) -> Option<PathBuf> {
    let (cache, identity) = (folders::cache(), os::file_identity(capture).ok()?);
    let marks = cache.join("trusted");
    os::create_private_folder(&cache).and_then(|()| os::create_private_folder(&marks)).ok()?;
    Some(marks.join(identity))
}
