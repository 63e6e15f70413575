//! The Buffer panel.

use crate::captures::opened;
use egui::{Key, Role};

#[test]
fn a_bindings_link_opens_its_rows_which_can_be_retyped_and_exported() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = opened(home.path(), "particles");
    gui.click(&["Event ", "DispatchIndirect"]);
    gui.sees(&["vkCmdDispatchIndirect"]);
    gui.press(Role::Button, "Bindings");
    gui.click(&["all_particles: particles"]);
    gui.sees(&["Row 2 0x00000050 2.0 0.25 -1.5 102"]);
    gui.sees(&["frames: 2"]);

    gui.fill("Go to offset", "0x7000");
    gui.0.key_press(Key::Enter);
    gui.sees(&["Row 895 0x00006ff0", " 7 "]);

    gui.press(Role::Button, "Struct");
    gui.press(Role::MultilineTextInput, "Declarations");
    gui.0.key_press_modifiers(egui::Modifiers::COMMAND, Key::A);
    gui.0.event(egui::Event::Text("uvec4 words".into()));
    gui.sees(&["Row 0 0x00000000 2 7 7 7"]);
    gui.click(&["Export the buffer"]);
    gui.click(&["Write CSV"]);
    let wrote = gui.sees(&["Wrote", ".csv"]);
    let csv = std::fs::read_to_string(wrote.split(' ').find(|word| word.ends_with(".csv")).unwrap()).unwrap();
    assert!(
        csv.starts_with("row,offset,words.x,words.y,words.z,words.w\n0,0,2,7,7,7\n") && csv.lines().count() == 2002
    );

    gui.press(Role::MultilineTextInput, "Declarations");
    gui.0.event(egui::Event::Text("; oops".into()));
    gui.sees(&["column 14: expected a type"]);
}
