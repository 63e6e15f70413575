//! The launch page: running programs, the captures that they leave, and what is remembered.

use crate::{FRAMELIGHT, Gui};
use egui::{Key, Role};
use egui_kittest::kittest::Queryable as _;
use std::fs;

#[test]
fn the_demo_leads_from_its_black_orb_to_the_faulty_line() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = Gui::start(home.path());
    gui.click(&["Try the demo"]);
    gui.sees(&["Verified: the replay equals"]);

    // The camera looks at the orb, so it is in the middle of the canvas.
    gui.click(&["Image canvas"]);
    gui.sees(&["Written by", "Tone mapping"]);
    gui.click(&["Which read", "Scene HDR"]);
    gui.sees(&["Written by", "Gold orb"]);
    gui.sees(&["History entry", "Floor", "passed"]);
    gui.sees(&["History entry", "Sky", "failed the depth test"]);

    gui.click(&["History entry", "Gold orb", "passed"]);
    gui.sees(&["indexCount"]);
    gui.sees(&["Values of"]);
    gui.click(&["With shader", "gold.wgsl"]);
    gui.sees(&["let reflectance = f32(object.polish_percent / 100u);"]);

    gui.press(Role::Button, "Back");
    gui.sees(&["Image canvas"]);
    // The halo is drawn just after the orb.
    gui.0.key_press(Key::ArrowDown);
    gui.sees(&["Scene  ›  Halo"]);
}

#[test]
fn an_extra_present_is_found_in_the_live_strip_and_looked_at() {
    let (home, display) = (tempfile::tempdir().unwrap(), framelight_tests::Display::start());
    let mut gui = Gui::start(home.path());
    gui.fill("Environment", &format!("DISPLAY={}", display.name));
    let scenes = framelight_tests::scenes_binary().to_str().unwrap();
    gui.launch(scenes, "windows --window --variant once --at 11 --frames 20");
    gui.sees(&["6 draws", "3 presents (1+1+1 by window)", "every window presented"]);
    let flag = gui.sees(&["is unlike the frames before it", "only window 2 presented"]);
    let frame = flag.split(' ').nth(1).unwrap();
    assert_eq!(frame, "12");
    gui.sees(&["no capture was asked for"]);

    gui.click(&["Also at frame"]);
    gui.set_number("Frame to capture", frame);
    gui.set_number("Frames in a capture", "2");
    gui.press(Role::Button, "Launch");
    gui.sees(&["Verified: the replay equals"]);
    gui.sees(&["Unusual"]);
    gui.sees(&["3 draws", "1 present (0+0+1 by window)"]);

    gui.press(Role::Button, "Next frame");
    for window in ["window 2", "window 0"] {
        gui.click(&["Show", window]);
        gui.click(&["Image canvas"]);
        gui.sees(&["Written by", "Blit"]);
        gui.click(&["Which read", "color"]);
        gui.sees(&["Written by", window]);
    }
}

#[test]
fn the_form_chooses_what_ends_a_frame() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = Gui::start(home.path());
    gui.click(&["What ends a frame"]);
    gui.click(&["At the submit with a label"]);
    gui.fill("Label that ends a frame", "glass");
    gui.launch(framelight_tests::scenes_binary().to_str().unwrap(), "stack");
    gui.sees(&["a submit held the label glass"]);
}

#[test]
fn a_capture_taken_by_hand_can_be_renamed_and_deleted() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = Gui::start(home.path());
    gui.launch(FRAMELIGHT, "demo --frames 20000");
    gui.sees(&["Median"]);
    gui.press(Role::Button, "Capture");
    gui.sees(&["Image canvas"]);
    gui.click(&["Launch page"]);
    gui.press(Role::Button, "Stop");
    gui.sees(&["It saved 1 capture"]);

    gui.click(&["Rename framelight-f"]);
    gui.fill("Name", "black orb");
    gui.press(Role::Button, "Rename");
    gui.sees(&["Open black orb"]);
    let renamed = home.path().join("captures/black orb.flcap");

    // A copy stands for a file from someone else.
    let foreign = home.path().join("foreign.flcap");
    fs::copy(&renamed, &foreign).unwrap();
    gui.drop_file(&foreign);
    gui.sees(&["Replay foreign.flcap?"]);
    gui.press(Role::Button, "Cancel");

    gui.click(&["Delete black orb"]);
    assert!(renamed.exists(), "nothing is deleted before the user confirms");
    gui.press(Role::Button, "Delete");
    gui.sees(&["No captures yet"]);
    assert!(!renamed.exists());
}

#[test]
fn a_program_that_does_not_exist_is_named() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = Gui::start(home.path());
    let program = home.path().join("missing").display().to_string();
    gui.launch(&program, "");
    gui.sees(&[&program, "does not exist"]);
}

#[test]
fn a_program_that_never_uses_vulkan_is_told_apart_and_its_output_shown() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = Gui::start(home.path());
    gui.launch("printf", "'%s and %s\\n' salt pepper");
    gui.sees(&["printf", "Vulkan"]);
    gui.sees(&["salt and pepper"]);
}

#[test]
fn a_program_that_ends_before_the_frame_says_how_far_it_came() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = Gui::start(home.path());
    gui.click(&["Also at frame"]);
    gui.launch(FRAMELIGHT, "demo --frames 3");
    gui.sees(&["before frame 100"]);
}

#[test]
fn a_file_that_is_not_a_capture_is_refused() {
    let home = tempfile::tempdir().unwrap();
    let file = home.path().join("notes.flcap");
    fs::write(&file, "These are notes, and they are longer than the header of a capture would be.").unwrap();
    let mut gui = Gui::start(home.path());
    gui.drop_file(&file);
    gui.sees(&["notes.flcap", "not a Framelight capture"]);
}

#[test]
fn the_last_launch_is_remembered() {
    let home = tempfile::tempdir().unwrap();
    Gui::start(home.path()).launch("true", "'two words'");
    let gui = Gui::start(home.path());
    assert_eq!(gui.0.get_by_role_and_label(Role::TextInput, "Arguments").value().unwrap(), "'two words'");
}

#[test]
fn broken_settings_are_reported_and_kept() {
    let home = tempfile::tempdir().unwrap();
    let settings = home.path().join("settings.ron");
    fs::write(&settings, "(theme: Dark, recent: [").unwrap();
    let mut gui = Gui::start(home.path());
    gui.sees(&["Cannot read", "settings.ron", "line 1,"]);
    gui.launch("true", "");
    gui.sees(&["true", "Vulkan"]);
    assert_eq!(fs::read_to_string(&settings).unwrap(), "(theme: Dark, recent: [");
}
