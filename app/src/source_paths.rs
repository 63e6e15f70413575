//! Where the user says that source files and symbols are.

use framelight_launch::typed_path;
use framelight_protocol::SourcePaths;
use std::env;
use std::ffi::OsString;

/// `FROM=TO`.
pub fn parse_prefix(text: &str) -> Result<(String, OsString), &'static str> {
    let (from, to) =
        text.split_once('=').ok_or("write FROM=TO: the start of a name, and the folder that it stands for")?;
    Ok((from.trim().into(), typed_path::from_text(to).into()))
}

/// These first, and then those of the environment.
pub fn with_environment(mut paths: SourcePaths) -> SourcePaths {
    for (folders, name) in
        [(&mut paths.folders, "FRAMELIGHT_SOURCE_PATH"), (&mut paths.symbols, "FRAMELIGHT_SYMBOL_PATH")]
    {
        let list = env::var_os(name).unwrap_or_default();
        folders.extend(
            env::split_paths(&list)
                .map(|it| OsString::from(typed_path::from_argument(it)))
                .filter(|folder| !folder.is_empty()),
        );
    }
    let prefixes = typed_path::to_text(env::var_os("FRAMELIGHT_SOURCE_MAP").unwrap_or_default());
    paths.prefixes.extend(prefixes.split(';').filter_map(|prefix| parse_prefix(prefix).ok()));
    paths
}

/// Each line is a folder or a `FROM=TO`.
pub fn from_lines(lines: &[String]) -> SourcePaths {
    let mut paths = SourcePaths::default();
    for line in lines {
        let folder = typed_path::from_text(line);
        match parse_prefix(line) {
            Ok(prefix) if !folder.is_dir() => paths.prefixes.push(prefix),
            _ => paths.folders.push(folder.into()),
        }
    }
    paths
}

/// What to say once these lines are saved, if one names a folder that is not there.
pub fn lacking_folder(lines: &[String]) -> Option<String> {
    let SourcePaths { folders, prefixes, .. } = from_lines(lines);
    let mut all = folders.into_iter().chain(prefixes.into_iter().map(|(_, to)| to)).map(std::path::PathBuf::from);
    all.find(|folder| !folder.exists()).map(|folder| format!("Saved, but there is no folder {}.", folder.display()))
}
