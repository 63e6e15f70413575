//! From the demo's black orb into its shader.

use crate::Gui;
use egui::{Key, Modifiers, Role};

impl Gui {
    /// Ends with the orb's pixel picked in the image that the orb is drawn into.
    fn pick_the_orb(&mut self) {
        self.click(&["Try the demo"]);
        self.sees(&["Verified: the replay equals"]);
        self.click(&["Image canvas"]);
        self.click(&["Which read", "Scene HDR"]);
        self.sees(&["Written by", "Gold orb"]);
    }

    fn watch(&mut self, expression: &str) {
        self.fill("Add a watch", expression);
        self.0.key_press(Key::Enter);
    }
}

/// The demo's shaders are `common.wgsl` followed by their own file.
fn line_of_gold(code: &str) -> usize {
    let source =
        concat!(include_str!("../../../assets/demo/common.wgsl"), "\n", include_str!("../../../assets/demo/gold.wgsl"));
    source.lines().position(|line| line.contains(code)).unwrap() + 1
}

#[test]
fn the_black_orb_is_debugged_to_its_faulty_value_and_mended() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = Gui::start(home.path());
    gui.pick_the_orb();
    gui.click(&["Debug this pixel"]);
    gui.sees(&["Matches the GPU"]);

    let (faulty, last) = (line_of_gold("let reflectance"), line_of_gold("surroundings * reflectance"));
    gui.press(Role::Button, &format!("Debugger line {last}"));
    gui.0.key_press(Key::F5);
    gui.sees(&[&format!("Before line {last},")]);
    gui.sees(&["reflectance = 0.0, changed"]);
    gui.watch("f32(object.polish_percent) / 100.0");
    gui.sees(&["f32(object.polish_percent) / 100.0 = 0.85"]);

    gui.0.key_press_modifiers(Modifiers::CTRL, Key::F10);
    gui.sees(&[&format!("Before line {faulty},")]);
    assert!(!gui.texts().iter().any(|text| text.starts_with("reflectance = 0")), "it has not been worked out yet");

    gui.press(Role::Button, "Edit this shader");
    gui.replace_in_shader("f32(object.polish_percent / 100u)", "f32(object.polish_percent) / 100.0");
    gui.press(Role::Button, "Apply");
    gui.sees(&["Edited: 1 change"]);
    gui.sees(&["Difference · "]);
    gui.press(Role::Tab, "Debugger");
    gui.sees(&["reflectance = 0.85"]);
    gui.sees(&["Matches the GPU"]);
}

#[test]
fn a_vertex_a_line_and_a_texture_read_lead_in_and_out() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = Gui::start(home.path());
    gui.click(&["Try the demo"]);
    gui.sees(&["Verified: the replay equals"]);
    gui.click(&["Image canvas"]);
    gui.click(&["Debug this pixel"]);
    gui.click(&["Texel that line", "Scene HDR"]);
    gui.click(&["History entry", "Gold orb", "passed"]);

    gui.press(Role::Tab, "Mesh");
    gui.click(&["Debug row 0"]);
    gui.sees(&["vertex 0 of"]);
    gui.sees(&["Matches the GPU"]);

    // The picked pixel is not the vertex shader's, so any invocation will do.
    gui.press(Role::Tab, "Shaders");
    gui.click(&["shadow.wgsl", "(vertex)"]);
    let blank = include_str!("../../../assets/demo/common.wgsl").lines().count() + 1;
    gui.click(&[&format!("Source line {blank}")]);
    gui.sees(&[&format!("Line {blank} has no code, so the breakpoint moved")]);
    gui.sees(&["cast_shadow line"]);
}
