//! From a call site to its stack, its source and the editor, in a stripped program whose symbols are elsewhere.

use crate::FRAMELIGHT;
use crate::captures::open_own;
use egui::Role;
use framelight_tests::{Running, compile, driver_variables, eventually, line_marked};
use std::fs;
use std::process::Command;

#[test]
fn a_call_site_leads_to_its_line_in_the_editor_and_names_are_saved() {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path();
    let run = |command: &mut Command| Running::start(command.current_dir(home)).finish().expect_status(0);
    fs::create_dir(home.join("kept")).unwrap();
    compile(home, "source/callers.c -g -o kept/callers");
    run(Command::new("strip").args(["kept/callers", "-o", "callers"]));
    let capture = "capture --stacks --frame-end submit --frame 0 -o shot.flcap -- ./callers";
    run(Command::new(FRAMELIGHT).args(capture.split(' ')).envs(driver_variables()));
    let mut gui = open_own(home, &home.join("shot.flcap"));

    gui.press(Role::Tab, "Call sites");
    gui.sees(&["callers is stripped"]);
    gui.click(&["Symbols, source and editor"]);
    gui.press(Role::MultilineTextInput, "Symbol folders");
    gui.0.event(egui::Event::Text(home.join("kept").display().to_string()));
    gui.fill("Editor", &format!("ln -s {{file}}:{{line}} {}", home.join("opened").display()));
    gui.click(&["Save and look again"]);
    gui.sees(&["Call site wrapper · callers.c", "5 events"]);
    // The frame's times arrive last, and sort the rows anew.
    gui.comes_to_rest("the call sites");
    gui.press(Role::Button, "Callers");
    let scene = format!("record_scene · callers.c:{}", line_marked("scene"));
    gui.click(&["Call site", &scene, "3 events"]);
    gui.click(&["Call site", &scene]);
    gui.sees(&["Go to event", "FillBuffer"]);

    gui.sees(&["Called from"]);
    gui.press(Role::Button, "Stack");
    gui.sees(&["Line", "FILL(commands, buffer);"]);
    gui.click(&["Stack frame", &scene]);
    gui.sees(&["Line", "wrapper(); // scene"]);
    gui.click(&["Open in editor"]);

    gui.click(&["Save names"]);
    gui.sees(&["Saved the names of"]);
    fs::remove_dir_all(home.join("kept")).unwrap();
    let sites = run(Command::new(FRAMELIGHT).args(["sites", "shot.flcap", "--no-time", "--json"])).json();
    assert_eq!(sites["sites"][0]["function"], "wrapper");
    let opened = eventually("the editor has run", || fs::read_link(home.join("opened")).ok());
    assert_eq!(opened, home.join(format!("source/callers.c:{}", line_marked("scene"))));
}
