//! Editing a shader and a draw, in the scene `stack`, whose header says what is drawn where.

use crate::Gui;
use crate::captures::{foreign_capture, open_foreign};
use egui::{Key, Modifiers, Role};
use egui_kittest::kittest::{NodeT as _, Queryable as _};

impl Gui {
    pub fn shader_text(&mut self) -> String {
        self.sees(&["Shader source"]);
        self.0.run_steps(2);
        self.0.get_by_role_and_label(Role::MultilineTextInput, "Shader source").accesskit_node().value().unwrap()
    }

    /// Types the editor's text again, with one part replaced.
    pub fn replace_in_shader(&mut self, old: &str, new: &str) {
        let text = self.shader_text();
        assert!(text.contains(old), "{old} is not in {text}");
        self.0.get_by_role_and_label(Role::MultilineTextInput, "Shader source").focus();
        self.0.run_steps(2);
        self.0.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.0.event(egui::Event::Paste(text.replace(old, new)));
        self.0.run_steps(2);
    }
}

#[test]
fn a_shader_and_a_draw_are_edited_and_reverted() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = open_foreign(home.path(), &foreign_capture(home.path(), "stack.flcap", "--frame 1", "stack"));
    gui.sees(&["Verified: the replay equals"]);
    gui.click(&["Event", "elsewhere"]);
    gui.press(Role::Tab, "Shaders");
    gui.click(&["flat.frag", "(fragment)"]);
    gui.click(&["Edit the shader"]);

    gui.replace_in_shader(": quad.color;", ": quad.colour;");
    gui.press(Role::Button, "Apply");
    gui.sees(&["flat.frag:23", "colour"]);
    gui.sees(&["Verified: the replay equals"]);

    // All that the draws cover turns white: 24×24 and 32×8.
    gui.replace_in_shader(": quad.colour;", ": vec4(1);");
    gui.press(Role::Button, "Apply");
    gui.sees(&["Edited: 1 change"]);
    gui.sees(&["Difference · 832 pixels"]);
    gui.sees(&["GPU time", "before", "after"]);
    gui.press(Role::Button, "Revert");
    gui.sees(&["Verified: the replay equals"]);

    gui.click(&["Edit state and values"]);
    gui.sees(&["quad.corners"]);
    gui.fill("quad.corners", "0, -1, 0.5, -0.75");
    gui.0.key_press(Key::Enter);
    gui.sees(&["Difference · 128 pixels"]);
    gui.click(&["Switch off"]);
    gui.sees(&["Edited: 2 changes"]);
    gui.sees(&["Difference · 256 pixels"]);
    gui.click(&["Revert all"]);
    gui.sees(&["Verified: the replay equals"]);
}
