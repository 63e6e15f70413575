//! The captures on the machine that serves, and its copies of those on the other.
//!
//! Copies are in the cache, named by their hash. A capture that crossed the link under a name of its own has a
//! symbolic link there, so that it does not cross again.

use crate::remote::transfer::{self, Hash};
use crate::remote::{FarFile, Target, os};
use anyhow::anyhow;
use framelight_launch::typed_path::{expand_home, names_a_capture};
use framelight_launch::{folders, trust};
use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

const MOST_COPIES: usize = 8;

/// ssh starts a command in the home folder, so only a `~` needs work.
pub fn at_home(target: Target) -> Target {
    match target {
        Target::Path { path, name } => Target::Path { path: expand_home(&path), name },
        Target::Beside { .. } => target,
    }
}

pub fn find(path: &Path) -> anyhow::Result<FarFile> {
    let path = expand_home(path);
    let given = std::path::absolute(&path).unwrap_or(path.clone());
    describe(given.clone()).or_else(|| describe(folders::captures().join(&path))).ok_or_else(|| {
        anyhow!("there is no file {}; `framelight captures --host HOST` lists the captures folder", given.display())
    })
}

pub fn list() -> Vec<FarFile> {
    let captures = paths_in(&folders::captures()).filter(|path| names_a_capture(path));
    let mut files: Vec<_> = captures.filter_map(describe).collect();
    files.sort_by_key(|file| Reverse(file.modified));
    files
}

/// A file with these contents, or else the place for one, which the oldest copies make room for.
pub fn find_copy(hash: Hash) -> Result<PathBuf, PathBuf> {
    let place = place_of(hash);
    if transfer::hash_of(&place).is_ok_and(|found| found == hash) {
        return Ok(fs::read_link(&place).unwrap_or(place));
    }
    let (links, copies): (Vec<_>, Vec<_>) = paths_in(&copies_folder()).partition(|path| path.is_symlink());
    let mut copies: Vec<_> = copies.into_iter().filter_map(describe).collect();
    copies.sort_by_key(|file| Reverse(file.modified));
    let oldest = copies.into_iter().skip(MOST_COPIES - 1).map(|file| file.path);
    oldest.chain(links.into_iter().filter(|link| !link.exists())).for_each(|path| _ = fs::remove_file(path));
    Err(place)
}

/// If this fails, the file only has to cross again.
pub fn remember(hash: Hash, path: &Path) {
    let place = place_of(hash);
    if place != path {
        _ = fs::remove_file(&place);
        _ = fs::create_dir_all(copies_folder()).and_then(|()| os::symlink(path, place));
    }
}

fn copies_folder() -> PathBuf {
    folders::cache().join("copies")
}

fn place_of(hash: Hash) -> PathBuf {
    copies_folder().join(format!("{}.flcap", &blake3::Hash::from(hash).to_hex()[..16]))
}

fn paths_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).filter(|it| it.to_str().is_some())
}

fn describe(path: PathBuf) -> Option<FarFile> {
    let metadata = fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
    let is_trusted = trust::is_trusted(&path);
    Some(FarFile { path, bytes: metadata.len(), modified: metadata.modified().ok()?, is_trusted })
}
