//! The Shaders panel: search, source folders, and the SPIR-V beside the source.

use crate::captures::opened;
use egui::Role;

#[test]
fn a_search_leads_to_a_line_and_that_to_its_instructions() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = opened(home.path(), "material");
    gui.press(Role::Tab, "Shaders");
    gui.sees(&["Search all shaders"]);
    gui.fill("Search all shaders", "GL_POSITION =");
    gui.click(&["Match in material.vert"]);
    gui.sees(&["GLSL, embedded"]);
    gui.press(Role::Button, "SPIR-V");
    let text = include_str!("../../../tests/scenes/shaders/material.vert");
    let line = text.lines().position(|line| line.contains("gl_Position =")).unwrap() + 1;
    assert!(!gui.sees(&[&format!("Line {line}: "), "instructions"]).contains(": 0 "));
    gui.sees(&["OpStore"]);

    gui.press(Role::Button, "Source folders");
    gui.press(Role::MultilineTextInput, "Folders with source");
    gui.0.event(egui::Event::Text("/build=/no/such/folder".into()));
    gui.click(&["Save and look again"]);
    gui.sees(&["there is no folder /no/such/folder"]);
    assert!(std::fs::read_to_string(home.path().join("settings.ron")).unwrap().contains("/build=/no/such/folder"));
}
