//! Tabs, rows, stepping and exports, with no pointer.

use super::Gui;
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
}

#[test]
fn the_arrows_go_down_a_list_that_is_longer_than_its_panel() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = opened(home.path(), "crowd");
    gui.press(Role::Tab, "Costs");
    gui.sees(&["Sort by Samples passed"]);
    gui.press(Role::Button, "Sort by Event");
    let rows = |gui: &Gui| gui.texts().into_iter().filter(|text| text.starts_with("Cost of event")).collect::<Vec<_>>();
    let at_first = rows(&gui);
    gui.0.get_by_label(&at_first[0]).focus();
    gui.0.run_steps(2);
    (0..at_first.len() + 5).for_each(|_| gui.keys(Modifiers::NONE, Key::ArrowDown));
    let focused = rows(&gui).into_iter().find(|row| gui.0.get_by_label(row).is_focused()).expect("a row has the focus");
    assert!(!at_first.contains(&focused), "{focused}");
}

#[test]
fn an_export_waits_for_what_its_panel_has_yet_to_ask() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = opened(home.path(), "stack");
    gui.click(&["Event", "base"]);
    gui.press(Role::Tab, "Mesh");
    gui.sees(&["Go to row"]);
    gui.press(Role::Tab, "Image");
    let behind = gui.sees(&["Event", "behind"]);
    gui.click(&[&behind]);
    let mesh = format!("shot-event-{}-", behind.split(' ').nth(1).unwrap());

    gui.choose("export the image", "Export the image…");
    gui.click(&["Write the file"]);
    gui.sees(&["Wrote", ".png"]);
    for (what, file) in [("the mesh", &*mesh), ("the costs", "shot-frame-1.csv"), ("a trace", "shot-frame-1.json")] {
        gui.choose(&format!("export {what}"), &format!("Export {what}…"));
        gui.press(Role::Button, "Export");
        gui.sees(&["Wrote", file]);
    }
    let costs = std::fs::read_to_string(home.path().join("shot-frame-1.csv")).unwrap();
    assert!(costs.lines().next().unwrap().contains("samples_passed"), "{costs}");
}
