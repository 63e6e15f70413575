//! Conditions that are set while a program runs.

use crate::Gui;
use egui::Role;

#[test]
fn a_condition_is_armed_while_the_program_runs_and_can_be_armed_again() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = Gui::start(home.path());
    gui.launch(framelight_tests::scenes_binary().to_str().unwrap(), "stack --endless");
    gui.sees(&["Median"]);
    gui.set_number("Longest frame time", "900000");
    gui.press(Role::CheckBox, "Slower than");
    gui.sees(&["Armed."]);

    // Each frame sleeps 15 ms.
    gui.set_number("Longest frame time", "1");
    gui.sees(&["as it ran", "8 draws"]);
    gui.sees(&["Verified: the replay equals"]);
    gui.click(&["Launch page"]);
    gui.sees(&["The Capture button takes its next frame"]);
    gui.press(Role::CheckBox, "Slower than");
    gui.sees(&["as it ran", "8 draws"]);
    gui.click(&["Launch page"]);
    gui.press(Role::Button, "Stop");
    gui.sees(&["It saved 2 captures"]);
}

#[test]
fn a_hitch_is_caught_from_the_launch_page_and_leads_to_its_draw() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = Gui::start(home.path());
    gui.press(Role::CheckBox, "Slower than");
    gui.set_number("Longest frame time", "300");
    gui.set_number("First frame to judge", "10");
    gui.launch(framelight_tests::scenes_binary().to_str().unwrap(), "hitch --variant draw:900 --at 20 --frames 40");
    gui.sees(&["Frame 20 took", "more than frame 19"]);
    gui.sees(&["vkCmdDraw", "middle"]);
    gui.click(&["Go to event"]);
    gui.sees(&["vertexCount"]);
    gui.sees(&["Verified: the replay equals"]);
}
