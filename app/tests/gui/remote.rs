//! Another machine, through a real sshd on loopback.

use crate::{FRAMELIGHT, Gui};
use egui::Role;
use framelight::remote::Ssh;
use framelight_tests::Sshd;
use std::fs;

#[test]
fn a_program_on_another_machine_leads_to_a_pixel_history_here() {
    let (home, sshd) = (tempfile::tempdir().unwrap(), Sshd::start(FRAMELIGHT.as_ref()));
    let ssh = Ssh { command: sshd.ssh_command(), binary: "framelight".into(), may_prompt: false };
    let mut gui = Gui::start_with(home.path(), ssh);
    gui.fill("Host", "keyless");
    gui.click(&["Also at frame"]);
    gui.set_number("Frame to capture", "3");
    gui.launch("~/scenes", "stack");
    gui.sees(&["Cannot connect to keyless", "ssh-copy-id"]);

    gui.fill("Host", "rig");
    gui.press(Role::Button, "Launch");
    gui.sees(&["Verified: the replay equals"]);
    gui.sees(&["On rig"]);
    gui.pick("12, 20");
    gui.sees(&["Written by", "glass"]);
    gui.sees(&["History entry", "behind", "failed the depth test"]);

    sshd.cut_links();
    gui.pick("44, 44");
    gui.sees(&["The link to rig was lost", "safe in rig:"]);
    gui.click(&["Copy here"]);
    gui.sees(&["Copied scenes-f3"]);
    let there = sshd.in_home(".local/share/framelight/captures/scenes-f3.flcap");
    let bytes = fs::read(&there).unwrap();
    assert_eq!(fs::read(home.path().join("captures/scenes-f3.flcap")).unwrap(), bytes);
    gui.click(&["Connect again"]);
    gui.sees(&["Written by"]);

    fs::remove_file(&there).unwrap();
    gui.click(&["Launch page"]);
    gui.click(&["List those on rig"]);
    gui.sees(&["The captures folder on rig is empty"]);
    gui.click(&["Copy scenes-f3 to rig"]);
    gui.sees(&["Open scenes-f3 on rig"]);
    assert_eq!(fs::read(&there).unwrap(), bytes);
}
