//! Where Framelight keeps a user's files, after the XDG base directory specification. None is created here.

use std::env;
use std::path::PathBuf;

/// Settings.
pub fn config() -> PathBuf {
    base("XDG_CONFIG_HOME", ".config")
}

/// Launch profiles.
pub fn profiles() -> PathBuf {
    config().join("profiles")
}

/// Captures taken from the GUI.
pub fn captures() -> PathBuf {
    base("XDG_DATA_HOME", ".local/share").join("captures")
}

/// What can be made again, such as the unpacked layer.
pub fn cache() -> PathBuf {
    base("XDG_CACHE_HOME", ".cache")
}

/// Sockets.
pub(crate) fn runtime() -> PathBuf {
    match absolute_variable("XDG_RUNTIME_DIR") {
        Some(folder) if crate::os::can_hold_sockets(&folder) => folder.join("framelight"),
        _ => crate::os::fallback_folder(),
    }
}

fn base(variable: &str, under_home: &str) -> PathBuf {
    absolute_variable(variable)
        .or_else(|| Some(env::home_dir().filter(|home| home.is_absolute())?.join(under_home)))
        .map_or_else(crate::os::fallback_folder, |folder| folder.join("framelight"))
}

fn absolute_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}
