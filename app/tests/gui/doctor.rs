//! The About box, the choice of GPU, and a program that hangs.

use crate::Gui;
use egui::Role;
use framelight_tests::scenes_binary;

#[test]
fn a_gpu_is_chosen_for_the_program_and_another_replays() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = Gui::start(home.path());
    // Only the program has two.
    gui.fill("Environment", &format!("VK_DRIVER_FILES={}", framelight_tests::two_gpus(home.path())));
    gui.click(&["GPU for the program"]);
    gui.click(&[" #2"]);
    gui.click(&["Also at frame"]);
    gui.set_number("Frame to capture", "1");
    gui.launch(scenes_binary().to_str().unwrap(), "stack");
    gui.sees(&["Verified: the replay equals"]);

    gui.click(&["Help"]);
    gui.click(&["About, and check this machine"]);
    let text = gui.sees(&["Trial: a frame was captured"]);
    assert!(text.contains("#2 and the replay runs on") && text.contains(scenes_binary().to_str().unwrap()), "{text}");
    gui.press(Role::CheckBox, "Leave out names");
    assert!(!gui.sees(&["Trial: a frame was captured"]).contains("scenes"));
}

#[test]
fn a_replay_gpu_that_is_gone_is_named_and_another_can_be_chosen() {
    let home = tempfile::tempdir().unwrap();
    let settings = home.path().join("settings.ron");
    std::fs::write(&settings, r#"(replay_gpu: Some("Voodoo"), last_launch: (capture: (frame: Some(1))))"#).unwrap();
    let mut gui = Gui::start(home.path());
    gui.launch(scenes_binary().to_str().unwrap(), "stack");
    gui.sees(&["No GPU matches \"Voodoo\""]);
    gui.press(Role::Button, "File");
    gui.press(Role::Button, "Replay on");
    gui.click(&["The GPU that the program ran on"]);
    gui.sees(&["Verified: the replay equals"]);
    assert!(!std::fs::read_to_string(settings).unwrap().contains("Voodoo"));
}

#[test]
fn a_stalled_programs_threads_are_shown_and_reported_without_names() {
    let home = tempfile::tempdir().unwrap();
    let program = home.path().join("zebragame");
    std::os::unix::fs::symlink(scenes_binary(), &program).unwrap();
    let mut gui = Gui::start(home.path());
    gui.launch(program.to_str().unwrap(), "stack --stall-at 3");
    let shown = gui.sees(&["(zebragame) is in the program, since vk"]);
    gui.press(Role::Button, "Stop");
    gui.sees(&["zebragame was stopped"]);
    gui.press(Role::Button, "Copy report");
    let report = gui.copied();
    assert!(report.contains(shown.split_once(") is ").unwrap().1) && report.contains("Capture works"), "{report}");
    assert!(!report.contains("zebra") && !report.contains(home.path().to_str().unwrap()), "{report}");
}

#[test]
fn a_hang_opens_its_dump_and_the_program_is_left_to_be_stopped() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = Gui::start(home.path());
    gui.press(Role::CheckBox, "Crash dump");
    gui.press(Role::CheckBox, "Portable checkpoints");
    gui.set_number("Seconds until a hang", "1");
    gui.launch(scenes_binary().to_str().unwrap(), "crashing --variant hang --at 0 --no-validation");
    gui.sees(&["scenes is left running"]);
    gui.press(Role::Button, "Stop");
    gui.click(&["Launch page"]);
    gui.sees(&["scenes was stopped"]);
    gui.sees(&["Open the crash dump"]);
    let settings = std::fs::read_to_string(home.path().join("settings.ron")).unwrap();
    assert!(settings.contains("hang_after_seconds: 1.0") && settings.contains("is_portable: true"), "{settings}");
}
