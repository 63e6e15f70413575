//! From an OpenGL program that is launched with the defaults to a breakpoint in its GLSL.

use crate::Gui;
use egui::Key;

#[test]
fn the_inspector_leads_to_the_source_and_a_breakpoint_hits_with_no_pixel_chosen() {
    let (home, display) = (tempfile::tempdir().unwrap(), framelight_tests::Display::start());
    let program = framelight_tests::gl_program("shading", home.path());
    let mut gui = Gui::start(home.path());
    gui.fill("Environment", &format!("DISPLAY={}", display.name));
    gui.launch(program.to_str().unwrap(), "");
    gui.click(&["Relaunch as OpenGL"]);
    gui.click(&["Relaunch and capture frame 1"]);
    gui.sees(&["Verified: the replay equals"]);

    let group = gui.sees(&["Group lit window"]);
    let draw = gui.texts().into_iter().skip_while(|text| *text != group).nth(1).unwrap();
    gui.click(&[&draw]);
    gui.click(&["fragment: lit.frag"]);
    gui.sees(&["sum += lights[i].colour * lights[i].power[1];"]);
    gui.click(&["Source line 17"]);
    gui.sees(&["Before line 17,"]);
    gui.sees(&["i = 0"]);
    gui.sees(&["Matches the GPU"]);
    gui.0.key_press(Key::F5);
    gui.sees(&["i = 1, changed"]);
}
