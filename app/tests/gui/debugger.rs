//! The debugger: from the demo's black orb into its shader, and in scenes whose shaders are read here by line.

use crate::Gui;
use crate::captures::opened;
use egui::{Event, Key, Modifiers, Role, vec2};
use egui_kittest::kittest::Queryable as _;

impl Gui {
    /// Ends with the orb's pixel picked in the image that the orb is drawn into.
    fn pick_the_orb(&mut self) {
        self.click(&["Try the demo"]);
        self.sees(&["Verified: the replay equals"]);
        self.click(&["Image canvas"]);
        self.click(&["Which read", "Scene HDR"]);
        self.sees(&["Written by", "Gold orb"]);
    }

    fn debug_thread(&mut self, thread: &str) {
        self.click(&["Event", "Dispatch"]);
        self.click(&["Debug a thread"]);
        self.sees(&["Invocation to debug"]);
        self.fill("Invocation to debug", thread);
        self.0.key_press(Key::Enter);
        self.sees(&[&format!("thread {thread},0,0")]);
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
    gui.sees(&["vertex 0"]);
    gui.sees(&["Matches the GPU"]);

    // The picked pixel is not the vertex shader's, so any invocation will do.
    gui.press(Role::Tab, "Shaders");
    gui.click(&["shadow.wgsl", "(vertex)"]);
    let blank = include_str!("../../../assets/demo/common.wgsl").lines().count() + 1;
    gui.click(&[&format!("Source line {blank}")]);
    gui.sees(&[&format!("Line {blank} has no code, so the breakpoint moved")]);
    gui.sees(&["cast_shadow line"]);
}

#[test]
fn a_typed_thread_shows_its_alerts_and_stops_where_a_condition_holds() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = opened(home.path(), "instructions --variant faults");
    gui.debug_thread("2");
    gui.press(Role::Button, "Run to the first NaN");
    gui.sees(&["Before line 9,"]);
    gui.sees(&["When this line runs", "NaN"]);
    gui.0.key_press(Key::F8);
    gui.sees(&["Before line 10,"]);
    gui.sees(&["root = NaN, changed"]);
    gui.click(&["Alerts (3)"]);
    gui.sees(&["Line 8", "undefined"]);

    // The name is the eleventh to the fourteenth character of its line.
    let code = gui.sees(&["float root = sqrt"]);
    let line = gui.0.get_by_label(&code).rect();
    gui.0.event(Event::PointerMoved(line.left_center() + vec2(line.width() * 12.0 / code.len() as f32, 0.0)));
    gui.sees(&["Double-click to watch it"]);
    assert!(gui.texts().contains(&"root = NaN".into()));

    gui.0.get_by_label("Debugger line 10").click_secondary();
    gui.click(&["Break here if"]);
    gui.fill("Condition at line 10", "!isnan(root)");
    gui.0.key_press(Key::F5);
    gui.sees(&["No condition held"]);
    gui.fill("Condition at line 10", "isnan(root)");
    gui.0.key_press_modifiers(Modifiers::CTRL, Key::F5);
    gui.sees(&["Before line 10,"]);
}

#[test]
fn a_result_that_differs_from_the_gpus_is_shown_beside_it() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = opened(home.path(), "instructions --variant tickets");
    gui.debug_thread("5");
    gui.sees(&["Differs from the GPU"]);
    gui.sees(&["The GPU has another value for words[1280]"]);
    gui.sees(&["words[1280]", "but the GPU gave"]);
}

#[test]
fn a_breakpoint_finds_another_invocation_and_follows_its_line_through_an_edit() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = opened(home.path(), "stack");
    gui.click(&["Event", "elsewhere"]);
    gui.press(Role::Tab, "Shaders");
    gui.click(&["flat.frag", "(fragment)"]);
    gui.sees(&["Source line 15"]);
    gui.press(Role::Button, "Source line 15");
    gui.sees(&["Before line 15,"]);

    // The run that is found stops at the line that was sought, and not at the earlier breakpoint.
    gui.press(Role::Button, "Debugger line 16");
    gui.sees(&["This invocation does not reach line 16"]);
    gui.click(&["Find one that does"]);
    gui.sees(&["Before line 16,"]);
    gui.sees(&["The fragment is discarded"]);

    // The editor opens at the line that was stopped at, and a key that comes with the last letters applies them too.
    gui.press(Role::Button, "Edit this shader");
    gui.sees(&["Shader source"]);
    gui.0.run_steps(3);
    gui.0.key_press(Key::End);
    gui.0.key_press(Key::Enter);
    gui.0.run_steps(2);
    let key =
        Event::Key { key: Key::Enter, physical_key: None, pressed: true, repeat: false, modifiers: Modifiers::COMMAND };
    gui.0.input_mut().events.extend([Event::Text("// é".into()), key]);
    gui.sees(&["Applied"]);
    assert!(gui.shader_text().contains("discard;\n        // é\n"));

    // A search leaves the cursor on the line that it found.
    gui.0.key_press_modifiers(Modifiers::COMMAND, Key::F);
    gui.0.run_steps(2);
    gui.0.event(Event::Text("FLOAT WAVE".into()));
    gui.0.run_steps(3);
    gui.0.get_by_role_and_label(Role::MultilineTextInput, "Shader source").focus();
    gui.0.run_steps(2);
    gui.0.event(Event::Text("/**/".into()));
    assert!(gui.shader_text().contains("/**/    float wave"));

    gui.replace_in_shader("void main", "\n\nvoid main");
    gui.press(Role::Button, "Apply");
    gui.press(Role::Tab, "Debugger");
    gui.sees(&["Before line 17,"]);
    gui.0.key_press(Key::F5);
    gui.sees(&["Before line 18,"]);
    gui.click(&["pixel ", ","]);
    gui.sees(&["History entry", "discarded"]);
}
