//! From a program that dies to the line that did it.

use super::Gui;
use egui::Role;
use framelight_tests::{scenes_binary, stand_in_variables};

#[test]
fn a_shader_that_kills_the_driver_leads_to_its_draw_and_its_source() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = Gui::start(home.path());
    gui.press(Role::CheckBox, "Crash dump");
    gui.launch(scenes_binary().to_str().unwrap(), "crashing --variant wild --at 1 --no-validation");
    gui.sees(&["Crash dump of frame 1", "SIGSEGV"]);
    // Draw 700 is issued by the second of the scene's three lines.
    gui.sees(&["device.cmd_draw(raw, 6, 1, 0, 1)"]);
    gui.sees(&["result = Material(quad.material).color;"]);
    gui.sees(&["draw 699, finished"]);
    gui.sees(&["draw 700, running, suspect"]);
    gui.sees(&["draw 701, not started"]);

    gui.press(Role::Tab, "Image");
    gui.sees(&["A crash dump replays nothing"]);
    assert!(!gui.texts().iter().any(|text| text == "Dismiss" || text.contains("Cannot show")));
    gui.click(&["Launch page"]);
    gui.sees(&["Open scenes", "a crash dump"]);
}

#[test]
fn a_lost_device_has_its_suspects_stepped_through_and_leads_to_a_destroyed_buffer() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = Gui::start(home.path());
    let variables = stand_in_variables(home.path()).map(|(name, value)| format!("{name}={}\n", value.display()));
    gui.fill("Environment", &format!("{}STAND_IN_LOSES_AT=2010\nSTAND_IN_MARKERS=amd", variables.concat()));
    gui.press(Role::CheckBox, "Crash dump");
    gui.launch(scenes_binary().to_str().unwrap(), "crashing --no-validation");
    gui.sees(&["Suspect 1 of 2"]);
    gui.sees(&["VK_AMD_buffer_marker"]);
    gui.press(Role::Button, "Next suspect");
    gui.sees(&["Suspect 2 of 2"]);
    gui.sees(&["device.cmd_draw(raw, 6, 1, 0, 2)"]);

    gui.click(&["freed"]);
    gui.sees(&["Made by vkCreateBuffer"]);
    gui.sees(&["Destroyed in frame 1"]);
    gui.sees(&["device.destroy_buffer(buffer, None)"]);
    gui.press(Role::Button, "Show the contents");
    gui.sees(&["\"freed\" are missing from this crash dump"]);
}
