//! The default layout in a small window, and one panel filling it.

use super::costs::opened;
use egui::{Key, Modifiers, Role, vec2};
use egui_kittest::kittest::Queryable as _;

#[test]
fn a_small_window_shows_every_tab_and_can_be_given_to_one_panel() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = opened(home.path(), "stack");
    gui.0.set_size(vec2(1280.0, 720.0));
    gui.comes_to_rest("a small window");
    let canvas = gui.0.get_by_label("Image canvas").rect();
    assert!(canvas.width() >= 640.0 && canvas.height() >= 360.0, "half of 1280x720 does not fit in {canvas}");
    assert!(gui.0.query_by_label_contains("Scroll tabs").is_none());
    gui.press(Role::Button, "As it ran");
    gui.sees(&["Timeline as it ran"]);

    gui.click(&["Maximise Image"]);
    assert!(gui.0.get_by_label("Image canvas").rect().width() > 1200.0);
    gui.click(&["Image canvas"]);
    gui.sees(&["History entry"]);
    assert!(gui.0.query_by_role_and_label(Role::Tab, "Events").is_none(), "only the history joins the image");

    gui.0.key_press_modifiers(Modifiers::COMMAND, Key::M);
    gui.0.run_steps(3);
    assert_eq!(gui.0.get_by_label("Image canvas").rect(), canvas);
    assert!(!home.path().join("layout.ron").exists(), "nothing was rearranged");
}
