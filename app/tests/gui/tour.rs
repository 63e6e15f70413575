//! The tour, from a cold start. What it must find is planted in `assets/demo/gold.wgsl` and `app/src/demo/scene.rs`.

use super::Gui;
use egui::{Key, Role};

const FAULT: &str = "let reflectance = f32(object.polish_percent / 100u);";

fn started(home: &std::path::Path) -> Gui {
    let mut gui = Gui::start(home);
    gui.click(&["Take the tour"]);
    gui.sees(&["1 of 7", "should be gold"]);
    gui
}

#[test]
fn the_tour_waits_for_each_step_and_finds_both_faults() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = started(home.path());
    gui.pick("3, 3");
    gui.sees(&["1 of 7", "Pixel 3,3 is not one of the black orb's"]);
    gui.click(&["Image canvas"]);
    gui.sees(&["2 of 7", "Tone mapping wrote this pixel last"]);
    gui.click(&["Which read Scene HDR"]);
    gui.sees(&["3 of 7", "The draw Gold orb", "gold.wgsl"]);
    gui.click(&["Debug this pixel"]);
    gui.sees(&["4 of 7"]);
    // Four lines come before the faulty one.
    for _ in 0..5 {
        gui.sees(&["4 of 7"]);
        gui.0.key_press(Key::F10);
        gui.0.run_steps(3);
    }
    gui.sees(&["5 of 7", "reflectance becomes 0", FAULT]);
    gui.sees(&["click the tall one, frame 60"]);
    (0..2).for_each(|_| gui.press(Role::Button, "Next frame"));
    gui.sees(&["6 of 7", "Frame 60 took"]);
    gui.press(Role::Tab, "Explain");
    gui.sees(&["7 of 7", "than frame 59"]);
    gui.click(&["Sky (", "), "]);
    gui.sees(&["The slow draw is Sky · Draw"]);
    gui.press(Role::Button, "Finish");
    assert!(!gui.texts().iter().any(|text| text.contains("That is the tour")));
}

#[test]
fn show_me_does_every_step() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = started(home.path());
    for next in 2..=7 {
        gui.click(&["Show me"]);
        gui.sees(&[&format!("{next} of 7")]);
    }
    gui.click(&["Show me"]);
    gui.sees(&["The slow draw is Sky"]);
}
