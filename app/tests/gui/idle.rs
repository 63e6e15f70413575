//! A window that nobody touches is left as it is.

use crate::captures::opened;
use egui::Role;
use egui_kittest::kittest::{NodeT as _, Queryable as _};

#[test]
fn no_panel_repaints_an_idle_window() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = opened(home.path(), "stack");
    gui.fill("Pixel to pick", "10, 12");
    gui.comes_to_rest("a field with the focus");
    gui.0.key_press(egui::Key::Enter);
    gui.click(&["History entry", "behind"]);
    gui.0.get_by_label_contains("Image canvas").hover();
    gui.comes_to_rest("the image under the pointer");

    let tabs: Vec<_> = gui.0.get_all_by_role(Role::Tab).filter_map(|tab| tab.accesskit_node().label()).collect();
    assert!(tabs.len() > 20, "{tabs:?}");
    for tab in tabs {
        gui.0.get_by_role_and_label(Role::Tab, &tab).click_accesskit();
        gui.comes_to_rest(&tab);
    }
    gui.click(&["Launch page"]);
    gui.comes_to_rest("the launch page");
}
