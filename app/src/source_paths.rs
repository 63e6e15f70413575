//! Where the user says that source files and symbols are.

use framelight_protocol::SourcePaths;
use std::env;
use std::ffi::OsString;

/// `FROM=TO`.
pub fn parse_prefix(text: &str) -> Result<(String, OsString), String> {
    let (from, to) =
        text.split_once('=').ok_or("write FROM=TO: the start of a name, and the folder that it stands for")?;
    Ok((from.trim().into(), to.trim().into()))
}

/// These first, and then those of the environment.
pub fn with_environment(mut paths: SourcePaths) -> SourcePaths {
    for (folders, name) in
        [(&mut paths.folders, "FRAMELIGHT_SOURCE_PATH"), (&mut paths.symbols, "FRAMELIGHT_SYMBOL_PATH")]
    {
        let list = env::var_os(name).unwrap_or_default();
        folders.extend(env::split_paths(&list).map(OsString::from).filter(|folder| !folder.is_empty()));
    }
    let prefixes = env::var("FRAMELIGHT_SOURCE_MAP").unwrap_or_default();
    paths.prefixes.extend(prefixes.split(';').filter_map(|prefix| parse_prefix(prefix).ok()));
    paths
}

/// Each line is a folder or a `FROM=TO`.
pub fn from_lines(lines: &[String]) -> SourcePaths {
    let mut paths = SourcePaths::default();
    for line in lines {
        match parse_prefix(line) {
            Ok(prefix) => paths.prefixes.push(prefix),
            Err(_) => paths.folders.push(line.into()),
        }
    }
    paths
}
