//! The default layout in a small window, and one panel filling it.

use super::Gui;
use super::captures::opened;
use egui::{Event, Key, Modifiers, PointerButton, Role, pos2, vec2};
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
    let [first, last] = ["Pin this image", "Thumbnails of the event's images"].map(|it| gui.0.get_by_label(it).rect());
    assert_eq!(first.center().y, last.center().y, "the image's toolbar is one line");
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

#[test]
fn launch_stays_in_reach_under_an_error_and_takes_a_click_that_the_pointer_has_left() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = Gui::start(home.path());
    gui.0.set_size(vec2(1280.0, 720.0));
    gui.launch("/no/such/program", "");
    gui.sees(&["does not exist"]);
    gui.fill("Program", "true");

    let pos = gui.0.get_by_role_and_label(Role::Button, "Launch").rect().center();
    let button =
        |pressed| Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE };
    let in_one_pass = [Event::PointerMoved(pos), button(true), button(false), Event::PointerMoved(pos2(1200.0, 600.0))];
    gui.0.input_mut().events.extend(in_one_pass);
    gui.sees(&["true", "Vulkan"]);
}
