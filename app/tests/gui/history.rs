//! From a black object on the screen to its cause.

use crate::Gui;
use egui::Role;

#[test]
fn each_black_object_shows_its_cause_three_steps_from_the_presented_image() {
    let (home, display) = (tempfile::tempdir().unwrap(), framelight_tests::Display::start());
    let mut gui = Gui::start(home.path());
    gui.fill("Environment", &format!("DISPLAY={}", display.name));
    gui.click(&["Also at frame"]);
    gui.set_number("Frame to capture", "2");
    gui.launch(framelight_tests::scenes_binary().to_str().unwrap(), "black-objects --window");
    gui.sees(&["Verified: the replay equals"]);

    let causes = [
        ("40, 30", "wall", ["All of mip 2 of", "but mip 0 is not"]),
        ("20, 30", "crate", ["Was given normal = 0.000 0.000 0.000", "zero"]),
        ("4, 30", "barrel", ["Which read placeholder as albedo", "zero"]),
    ];
    for (pixel, object, cause) in causes {
        gui.pick(pixel);
        gui.click(&["Which read color"]);
        gui.click(&["Which read hdr as scene"]);
        gui.sees(&["Written by", object]);
        gui.sees(&cause);
        (0..2).for_each(|_| gui.press(Role::Button, "Back"));
    }

    gui.pick("40, 30");
    gui.click(&["Which read color"]);
    gui.click(&["Which read hdr as scene"]);
    gui.click(&["History entry", "wall"]);
    gui.click(&["texel 7,6, mip 2"]);
    gui.sees(&["Nothing wrote this pixel", "it had when the capture began"]);
}
