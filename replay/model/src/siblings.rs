//! The other captures of one run.

use crate::sections::{self, file_error};
use framelight_file::Reader;
use framelight_protocol::{Error, Sibling};
use framelight_state::saved::{SUMMARY_SECTION, Summary};
use std::path::{Path, PathBuf};

/// Those that lie beside the capture at `path`, by their trigger frames.
pub fn siblings(path: &Path) -> Result<Vec<Sibling>, Error> {
    let read_summary = |file: &Reader| sections::read::<Summary>(file, SUMMARY_SECTION);
    let run = read_summary(&Reader::open(path).map_err(file_error)?)?.run;
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let files = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let is_named_so = |other: &Path| {
        other.extension().is_some_and(|it| it.eq_ignore_ascii_case("flcap")) || other.extension() == path.extension()
    };
    let others = files.map(|file| path.with_file_name(file.file_name()));
    let sibling = |other: PathBuf| {
        let file = Reader::open(&other).ok()?;
        let saved = read_summary(&file).ok().filter(|saved| saved.run == run)?;
        Some(Sibling { summary: crate::answer::describe(&file, &saved), path: other.into() })
    };
    let mut siblings: Vec<_> =
        others.filter(|other| other != path && is_named_so(other) && other.is_file()).filter_map(sibling).collect();
    siblings.sort_by_key(|sibling| sibling.summary.trigger.frame);
    Ok(siblings)
}
