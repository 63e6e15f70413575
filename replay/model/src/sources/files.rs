//! Finding the file that a shader or a stack names.

use framelight_protocol::SourcePaths;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

/// A capture may name any file.
const LARGEST: u64 = 16 << 20;
const LONGEST_PATH: usize = 4096;

pub(crate) struct Found {
    pub path: PathBuf,
    pub text: String,
}

/// Tries the prefix maps; then the name below the user's folders, with ever fewer of its own; then the name as it
/// is, and beside the program.
pub(crate) fn find(name: &str, paths: &SourcePaths, program: &str) -> Option<Found> {
    let name = Some(name).filter(|name| name.len() <= LONGEST_PATH)?.replace('\\', "/");
    let mapped = paths.prefixes.iter().filter_map(|(from, to)| {
        Some(Path::new(to).join(Path::new(&name).strip_prefix(from.replace('\\', "/")).ok()?))
    });
    let parts: Vec<&str> = name.split('/').filter(|part| !["", "."].contains(part)).collect();
    let endings = (0..parts.len()).map(|start| parts[start..].join("/"));
    let searched = endings.flat_map(|ending| paths.folders.iter().map(move |folder| Path::new(folder).join(&ending)));
    let beside = Path::new(program).parent().map(|folder| folder.join(&name));
    mapped.chain(searched).chain([PathBuf::from(&name)]).chain(beside).find_map(read)
}

fn read(path: PathBuf) -> Option<Found> {
    // An empty one may be a device or a kernel's file, which could block.
    fs::metadata(&path).ok().filter(|file| file.is_file() && (1..=LARGEST).contains(&file.len()))?;
    let mut bytes = Vec::new();
    fs::File::open(&path).ok()?.take(LARGEST).read_to_end(&mut bytes).ok()?;
    let text = framelight_protocol::decode_text(&bytes);
    Some(Found { path: std::path::absolute(&path).unwrap_or(path), text })
}
