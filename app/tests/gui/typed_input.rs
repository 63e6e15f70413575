//! The fields read what the command line does.

use crate::Gui;
use egui::{Key, Role};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

#[test]
fn a_time_is_taken_with_a_comma_or_a_unit_and_refused_with_a_reason() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = Gui::start(home.path());
    gui.click(&["Slower than"]);
    gui.set_number("Longest frame time", "16,7ms");
    gui.set_number("Longest frame time", "1,000");
    gui.sees(&["Not taken", "thousands"]);
    gui.launch("true", "");
    gui.sees(&["true", "Vulkan"]);
    assert!(fs::read_to_string(home.path().join("settings.ron")).unwrap().contains("slower_than_ms: Some(16.7)"));
}

#[test]
fn a_folder_that_is_not_utf_8_is_launched_from_exported_to_and_remembered() {
    let root = tempfile::tempdir().unwrap();
    let home = root.path().join(OsStr::from_bytes(b"caf\xe9"));
    fs::create_dir(&home).unwrap();
    std::os::unix::fs::symlink(framelight_tests::scenes_binary(), home.join("scenes")).unwrap();
    let mut gui = Gui::start(&home);
    gui.click(&["Also at frame"]);
    gui.set_number("Frame to capture", "1");
    gui.launch(&format!(r"'{}/caf\xE9/scenes'", root.path().display()), "awkward-names --frames 3");
    gui.sees(&["Image canvas"]);
    gui.fill("Pixel to pick", "12x20");
    gui.0.key_press(Key::Enter);
    gui.sees(&["at 12, 20"]);

    // The image's name has `../../` in it.
    gui.press(Role::Button, "Export image");
    gui.click(&["Write the file"]);
    gui.sees(&["Wrote", ".png"]);
    let files = home.join("captures").read_dir().unwrap().map(|file| file.unwrap().path());
    assert_eq!(files.filter(|path| path.extension().is_some_and(|it| it == "png")).count(), 1);
    assert!(fs::read_to_string(home.join("settings.ron")).unwrap().contains(r"caf\\xE9/captures/scenes-f1.flcap"));

    fs::write(home.join("captures/OLD.FLCAP"), "").unwrap();
    Gui::start(&home).sees(&["OLD"]);
}
