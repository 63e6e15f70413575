//! Tabs, rows, stepping and exports, with no pointer.

use super::captures::opened;
use egui::{Key, Modifiers, Role};
use egui_kittest::kittest::Queryable as _;

#[test]
fn tabs_and_rows_take_the_keyboard_and_the_events_are_stepped_while_hidden() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = opened(home.path(), "stack");
    gui.0.get_by_role_and_label(Role::Tab, "Resources").focus();
    gui.0.run_steps(2);
    gui.keys(Modifiers::NONE, Key::Enter);
    gui.sees(&["No resource is selected"]);

    gui.choose("costs", "Panel: Costs");
    gui.sees(&["Sort by Samples passed"]);
    gui.press(Role::Button, "Sort by Event");
    let base = gui.sees(&["Cost of event", "base"]);
    gui.0.get_by_label(&base).focus();
    gui.0.run_steps(2);
    for key in [Key::ArrowDown, Key::Enter, Key::Escape] {
        gui.keys(Modifiers::NONE, key);
    }
    gui.sees(&["stack  ›  behind"]);

    gui.choose("maximise the image", "Maximise the image");
    gui.keys(Modifiers::NONE, Key::ArrowUp);
    assert!(gui.0.query_by_role_and_label(Role::Tab, "Events").is_none());
    gui.keys(Modifiers::COMMAND, Key::M);
    gui.sees(&["stack  ›  base"]);

    gui.choose("export the image", "Export the image…");
    gui.click(&["Write the file"]);
    gui.sees(&["Wrote", ".png"]);
    for (what, file) in [("the mesh", ".obj"), ("the costs", "shot-frame-1.csv"), ("a trace", "shot-frame-1.json")] {
        gui.choose(&format!("export {what}"), &format!("Export {what}…"));
        gui.sees(&["Cancel"]);
        gui.press(Role::Button, "Export");
        gui.sees(&["Wrote", file]);
    }
}
