//! Where Framelight keeps a user's files, after the XDG base directory specification.

use crate::os;
use std::path::PathBuf;
use std::{env, io};

/// Settings.
pub fn config() -> PathBuf {
    own_in(base("XDG_CONFIG_HOME", ".config"))
}

/// Launch profiles.
pub fn profiles() -> PathBuf {
    config().join("profiles")
}

/// Captures taken from the GUI.
pub fn captures() -> PathBuf {
    own_in(share()).join("captures")
}

/// The user's data of all programs, with the desktop's menu entries. `None` without a home.
pub fn share() -> Option<PathBuf> {
    base("XDG_DATA_HOME", ".local/share")
}

/// What can be made again, such as the unpacked layer.
pub fn cache() -> PathBuf {
    own_in(base("XDG_CACHE_HOME", ".cache"))
}

/// A new one that only this user can enter, and that is removed when it is dropped.
pub fn temporary() -> io::Result<tempfile::TempDir> {
    os::create_temporary_folder()
}

/// Sockets.
pub(crate) fn runtime() -> PathBuf {
    match absolute_variable("XDG_RUNTIME_DIR") {
        Some(folder) if os::can_hold_sockets(&folder) => folder.join("framelight"),
        _ => os::fallback_folder(),
    }
}

fn base(variable: &str, under_home: &str) -> Option<PathBuf> {
    absolute_variable(variable).or_else(|| Some(env::home_dir().filter(|home| home.is_absolute())?.join(under_home)))
}

fn own_in(base: Option<PathBuf>) -> PathBuf {
    base.map_or_else(without_home, |folder| folder.join("framelight"))
}

/// Settings name programs to run, so none are read from a folder that another user got to first.
fn without_home() -> PathBuf {
    let folder = os::fallback_folder();
    if os::create_private_folder(&folder).is_ok() { folder } else { "/nonexistent/framelight".into() }
}

fn absolute_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}
