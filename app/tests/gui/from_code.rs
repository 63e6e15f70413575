//! Captures that the program asks for.

use crate::Gui;

#[test]
fn the_programs_own_capture_opens_with_its_note() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = Gui::start(home.path());
    let calls = "--call 1:start --call 2:discard --call 5:start --call 5:note=shadow-missing --call 6:end";
    gui.launch(framelight_tests::scenes_binary().to_str().unwrap(), &format!("stack {calls}"));
    gui.sees(&["shadow-missing"]);
    gui.sees(&["Verified: the replay equals"]);
}
