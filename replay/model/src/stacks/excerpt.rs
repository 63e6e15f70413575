//! The source around a frame's line.

use crate::sources::files;
use framelight_protocol::{Excerpt, SourcePaths, StackFrame};
use framelight_state::stacks::Module;
use std::time::UNIX_EPOCH;

const LINES_AROUND: u32 = 4;
/// In bytes.
const LONGEST_LINE: usize = 400;

/// Gives a frame its source, or the reason why it has none.
pub(super) fn add(frame: &mut StackFrame, module: Option<&Module>, paths: &SourcePaths) {
    let (Some(file), Some(line), Some(program)) = (&frame.file, frame.line, &frame.module) else { return };
    // The folders are matched by the end of a name, which for `main.c` or `mod.rs` may be another file.
    let exact = SourcePaths { prefixes: paths.prefixes.clone(), ..SourcePaths::default() };
    let in_folders = || if frame.is_binding { None } else { files::find(file, paths, program) };
    let Some(found) = files::find(file, &exact, program).or_else(in_folders) else {
        let remedy = "Name its folder with `--source-path` or `--source-map`, or under Source folders in the GUI";
        frame.missing.get_or_insert_with(|| format!("{file} was not found. {remedy}."));
        return;
    };
    let first_line = line.saturating_sub(LINES_AROUND).max(1);
    let before = line.saturating_sub(first_line) as usize;
    let lines = found.text.lines().skip(first_line as usize - 1).take(before + 1 + LINES_AROUND as usize);
    let lines: Vec<String> = lines.map(|line| line[..line.floor_char_boundary(LONGEST_LINE)].into()).collect();
    if lines.len() <= before {
        let (path, remedy) = (found.path.display(), "Check out the source that was built, or capture again");
        frame.missing.get_or_insert_with(|| format!("{path} has no line {line}, so it has changed. {remedy}."));
        return;
    }
    let changed = found.path.metadata().and_then(|file| file.modified()).ok();
    let changed = changed.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let built = module.and_then(|module| module.stamp);
    let is_newer = changed.zip(built).is_some_and(|(changed, (_, built))| changed.as_nanos() as i128 > built);
    frame.source = Some(Excerpt { path: found.path.into(), first_line, lines, is_newer });
}
