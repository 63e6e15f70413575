//! Why a draw is invisible, two draws side by side, and a resource's uses.

use crate::captures::{foreign_capture, open_foreign};
use egui::{PointerButton, Role};

#[test]
fn a_marked_draw_is_compared_with_another_and_leads_to_a_resource() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = open_foreign(home.path(), &foreign_capture(home.path(), "twins.flcap", "--frame 2", "twins"));
    gui.click_with(PointerButton::Secondary, &["Event", "works"]);
    gui.press(Role::Button, "Mark to compare");
    gui.sees(&["Select another draw"]);
    gui.click(&["Event", "broken"]);
    gui.sees(&["Marked rasterization.cull_mode", "NONE"]);
    gui.sees(&["Selected rasterization.cull_mode", "BACK"]);
    gui.fill("Filter the differences", "albedo.image");
    gui.click(&["Selected albedo.image: stand-in"]);
    gui.sees(&["Shown: stand-in"]);

    gui.click(&["Uses of stand-in"]);
    gui.sees(&["Allocation map"]);
    gui.sees(&["1 use in this frame"]);
    gui.click(&["Event", "works"]);
    gui.sees(&["Select another draw"]);
    gui.click(&["Next use"]);
    gui.sees(&["Selected albedo.image: stand-in"]);
}

#[test]
fn one_click_says_why_a_draw_is_invisible_and_leads_to_the_draw_that_hid_it() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = open_foreign(home.path(), &foreign_capture(home.path(), "invisible.flcap", "--frame 1", "invisible"));
    gui.sees(&["Event", "wall"]);
    gui.fill("Filter the events", "stencil");
    gui.click(&["Event", " stencil"]);
    gui.click(&["Why is it invisible?"]);
    gui.sees(&["Failed the stencil test"]);
    gui.sees(&["64 samples covered"]);
    gui.sees(&["0 samples pass the stencil test"]);
    gui.click(&["wall · Draw ("]);
    gui.sees(&["as a pre-pass would"]);
    gui.click(&["Pixel", "of color"]);
    gui.sees(&["History entry", "wall"]);
}
