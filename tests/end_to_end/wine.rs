//! How a Windows program is launched. A script stands in for Wine; `scripts/corpus-check` runs the real one.

use crate::bench::{Bench, FILE};
use framelight_tests::Finished;
use std::fs;

pub const AMD64: u16 = 0x8664;
const I386: u16 = 0x14c;

/// As much of an `.exe` as says which machine it is for.
pub fn header(machine: u16) -> Vec<u8> {
    [b"MZ".as_slice(), &[0; 58], &64u32.to_le_bytes(), b"PE\0\0", &machine.to_le_bytes()].concat()
}

/// Launches `Game.EXE` for this machine. The stand-in prints what it was given, and runs a scene if told to.
fn launch(bench: &Bench, machine: u16, variables: &str, arguments: &str) -> Finished {
    fs::write(bench.path("Game.EXE"), header(machine)).unwrap();
    let script = "#!/bin/sh\necho \"$WINE_D3D_CONFIG|${1##*/}|$2\"\n[ -z \"$2\" ] || exec ./scenes $2\n";
    fs::write(bench.path("script"), script).unwrap();
    bench.run("install -D script bin/wine").expect_status(0);
    let clean = "env -u WINE -u WINELOADER -u WINE_D3D_CONFIG PATH=bin";
    bench.run(&format!("{clean} {variables} ./framelight capture --frame 1 -o {FILE} -- {arguments}"))
}

#[test]
fn an_exe_runs_under_wine_on_vulkan_with_the_users_other_settings() {
    let bench = Bench::new();
    for (variables, command, settings) in [
        ("", "Game.EXE", "renderer=vulkan"),
        ("WINE_D3D_CONFIG=csmt=0", "./Game.EXE", "csmt=0,renderer=vulkan"),
        ("", "wine Game.EXE", "renderer=vulkan"),
    ] {
        let finished = launch(&bench, AMD64, variables, &format!("{command} 'stack --frames 3'"));
        assert_eq!(finished.expect_status(0).stdout, format!("{settings}|Game.EXE|stack --frames 3\n"));
    }
}

#[test]
fn what_keeps_an_exe_from_being_captured_is_named() {
    let bench = Bench::new();
    launch(&bench, AMD64, "WINE=./absent", "Game.EXE").expect_status(1).expect_message("install wine");
    launch(&bench, I386, "", "Game.EXE").expect_status(3).expect_message("32-bit Windows program");
    let finished = launch(&bench, AMD64, "WINE_D3D_CONFIG=renderer=gl", "Game.EXE");
    assert_eq!(finished.expect_status(3).expect_message("write renderer=vulkan").stdout, "renderer=gl|Game.EXE|\n");
}
