//! The XDG base directory specification. This file has one test, as that changes the environment.

use framelight_launch::folders;
use std::path::Path;

fn set(name: &str, value: &str) {
    // SAFETY: no other test runs in this process, so nothing reads the environment meanwhile.
    unsafe { std::env::set_var(name, value) };
}

#[test]
fn an_absolute_variable_moves_its_folder_and_any_other_is_ignored() {
    set("HOME", "/home/someone");
    for (variable, folder, usual, own) in [
        ("XDG_CONFIG_HOME", folders::config as fn() -> _, ".config", "framelight"),
        ("XDG_CONFIG_HOME", folders::profiles, ".config", "framelight/profiles"),
        ("XDG_DATA_HOME", folders::captures, ".local/share", "framelight/captures"),
        ("XDG_CACHE_HOME", folders::cache, ".cache", "framelight"),
    ] {
        set(variable, "/else where");
        assert_eq!(folder(), Path::new("/else where").join(own));
        for ignored in ["", "relative", "~/relative"] {
            set(variable, ignored);
            assert_eq!(folder(), Path::new("/home/someone").join(usual).join(own), "{variable}={ignored}");
        }
    }
    set("HOME", "relative");
    assert!(folders::cache().is_absolute());
}
