//! From a glitch that was seen too late to its cause, in the scene `shadow`.

use crate::Gui;
use crate::captures::{foreign_capture, open_foreign};
use egui::{Key, Role};

#[test]
fn a_late_capture_leads_from_the_marked_frame_to_the_missing_draw() {
    let home = tempfile::tempdir().unwrap();
    let scene = "shadow --window --frames 54 --at 20 --variant draw";
    let mut gui =
        open_foreign(home.path(), &foreign_capture(home.path(), "late.flcap", "--frame 50 --keep-last 600", scene));
    gui.sees(&["Frame 50"]);
    gui.sees(&["Thumbnail of frame 20, the odd one"]);
    assert!(!gui.texts().iter().any(|text| text.ends_with("of frame 0")), "only frames in view are drawn");

    // The shadow of the tile covers this pixel of the floor, except in frame 20.
    gui.click(&["1:1"]);
    gui.fill("Pixel to pick", "88, 46");
    gui.0.key_press(Key::Enter);
    gui.click(&["Thumbnail of frame 19"]);
    let red = |gui: &mut Gui, frame: u64| {
        gui.sees(&[&format!("Frame {frame}")]);
        gui.sees(&["Shown:", &format!("frame {frame}")]);
        gui.sees(&["at 88, 46"]);
        assert!(gui.texts().contains(&"100%".into()), "the zoom is held");
        let texts = gui.texts();
        let color = texts.iter().take_while(|text| *text != "at 88, 46").last().unwrap();
        color.split([',', ' ']).next().unwrap().parse::<f32>().unwrap()
    };
    assert!(red(&mut gui, 19) < 0.35);
    gui.0.key_press(Key::Period);
    assert!(red(&mut gui, 20) > 0.7);
    gui.0.key_press(Key::Period);
    assert!(red(&mut gui, 21) < 0.35);

    gui.click(&["Find out why"]);
    gui.sees(&["Likeliest cause", "tile caster", "is missing"]);
    gui.sees(&["Changes in every frame"]);
    gui.sees(&["Difference ·", "pixels"]);
    gui.click(&["Difference at", "tile caster", "is missing"]);
    gui.sees(&["Frame 19"]);
    gui.sees(&["vertexCount"]);

    // The event is held too, and its target is the other shadow map in the next frame.
    gui.press(Role::Tab, "Image");
    gui.sees(&["Shown: shadow map 1", "frame 19"]);
    gui.0.key_press(Key::Comma);
    gui.sees(&["Shown: shadow map 0 after event", "frame 18"]);
}

#[test]
fn another_file_is_compared_once_it_is_trusted() {
    let home = tempfile::tempdir().unwrap();
    foreign_capture(home.path(), "good.flcap", "--frame 4", "shadow --variant still");
    let mut gui = open_foreign(
        home.path(),
        &foreign_capture(home.path(), "bad.flcap", "--frame 3 --frames 5", "shadow --variant moved"),
    );
    gui.sees(&["No picture stands out"]);
    gui.sees(&["Thumbnail of frame 7"]);
    gui.press(Role::Tab, "Diff");
    gui.sees(&["The frames are the same"]);
    gui.click(&["this capture"]);
    gui.click(&["good"]);
    gui.sees(&["Replay good.flcap?"]);
    gui.press(Role::Button, "Replay");
    gui.sees(&["roof caster", "slab.height: 0.25 → 0.5"]);
    gui.sees(&["Frame 4 of good"]);
    gui.set_number("Frame to compare against", "9");
    gui.sees(&["holds only frame 4"]);
}
