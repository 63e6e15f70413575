//! Captures of scenes, made on the command line, and windows that have them open.

use crate::{FRAMELIGHT, Gui};
use egui::Role;
use framelight_tests::{Display, Running, driver_variables, scenes_binary};
use std::path::{Path, PathBuf};
use std::process::Command;

fn capture_command(file: &Path, options: &str, scene: &str) -> Command {
    let mut command = Command::new(FRAMELIGHT);
    command.arg("capture").args(options.split(' ')).arg("-o").arg(file).arg("--");
    command.arg(scenes_binary()).args(scene.split(' ')).envs(driver_variables());
    command
}

/// Writes `shot.flcap`, which the GUI knows to be the user's own.
pub fn own_capture(home: &Path, options: &str, scene: &str) -> PathBuf {
    let file = home.join("shot.flcap");
    Running::start(&mut capture_command(&file, options, scene)).finish().expect_status(0);
    file
}

/// With a cache of its own, the GUI has never heard of the file, and asks before it replays.
pub fn foreign_capture(home: &Path, name: &str, options: &str, scene: &str) -> PathBuf {
    let (file, display) = (home.join(name), Display::start());
    let mut command = capture_command(&file, options, scene);
    Running::start(command.env("DISPLAY", &display.name).env("XDG_CACHE_HOME", home)).finish().expect_status(0);
    file
}

/// Waits until it is verified.
pub fn open_own(home: &Path, file: &Path) -> Gui {
    let mut gui = Gui::start(home);
    gui.drop_file(file);
    gui.sees(&["Verified: the replay equals"]);
    gui
}

pub fn open_foreign(home: &Path, file: &Path) -> Gui {
    let mut gui = Gui::start(home);
    gui.drop_file(file);
    gui.sees(&["Replay", ".flcap?"]);
    gui.press(Role::Button, "Replay");
    gui
}

/// Frame 1 of a scene, verified.
pub fn opened(home: &Path, scene: &str) -> Gui {
    open_own(home, &own_capture(home, "--frame 1", &format!("{scene} --frames 2")))
}
