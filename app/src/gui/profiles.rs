//! The launch profiles that are saved by name.

use super::ron_file;
use anyhow::{Context, Result, anyhow};
use framelight_launch::{Profile, folders};
use std::fs;
use std::path::PathBuf;

/// Sorted.
pub fn names() -> Vec<String> {
    let entries = fs::read_dir(folders::profiles()).into_iter().flatten().flatten();
    let mut names: Vec<String> =
        entries.filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".ron")?.to_owned())).collect();
    names.sort();
    names
}

pub fn load(name: &str) -> Result<Profile> {
    let path = path_of(name);
    ron_file::load(&path)?.with_context(|| format!("the profile {} is empty or gone", path.display()))
}

pub fn save(name: &str, profile: &Profile) -> Result<()> {
    Ok(ron_file::save(&path_of(name), profile)?)
}

pub fn delete(name: &str) -> Result<()> {
    fs::remove_file(path_of(name)).map_err(|cause| anyhow!("cannot delete the profile {name}: {cause}"))
}

fn path_of(name: &str) -> PathBuf {
    folders::profiles().join(format!("{}.ron", name.replace('/', "-")))
}
