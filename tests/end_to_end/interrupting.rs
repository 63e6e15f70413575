//! Progress and Ctrl-C on a real terminal, and workers that are killed or stopped.

use crate::bench::{Bench, FILE};
use crate::mishaps::{Mishaps, Save, TARGET};
use framelight_tests::{Running, Signal, eventually, signal, wait_for_end, worker_of};
use serde_json::Value;
use std::fs;

const WIPE: &str = "\r\x1b[K";
/// What a shell says of a command that died of SIGINT.
const INTERRUPTED: i32 = 130;

/// Starts a save on a terminal of its own, and presses Ctrl-C once it has paused and shows this progress.
fn interrupt(mishaps: &Mishaps, progress: &str) -> (Running, u32) {
    interrupt_line(mishaps, &mishaps.line("--endless"), progress)
}

fn interrupt_line(mishaps: &Mishaps, line: &str, progress: &str) -> (Running, u32) {
    let line = shell_words::quote(&format!("exec {line}")).into_owned();
    // A job in the background ignores the signal, and so would this.
    let line = format!("env --default-signal=INT SHELL=/bin/sh TERM=xterm script -qefc {line} screen");
    let (mut running, writer) = mishaps.start_paused(&mut mishaps.command(&line), 100);
    let shows = |text: &str| fs::read_to_string(mishaps.bench.path("screen")).ok().filter(|it| it.contains(text));
    eventually("progress is shown", || shows(progress));
    running.type_line("\x03");
    eventually("the terminal has taken Ctrl-C", || shows("^C"));
    (running, writer)
}

#[track_caller]
fn expect_line_wiped(screen: &str) {
    let (_, rest) = screen.rsplit_once(WIPE).unwrap();
    assert!(!rest.contains(" s)"), "{screen:?}");
}

#[test]
fn ctrl_c_kills_a_program_as_it_would_alone_and_leaves_no_half_file() {
    let mishaps = Mishaps::new(Save::Capture);
    let (running, program) = interrupt(&mishaps, "Capturing and saving frame 1");
    wait_for_end(program);
    let screen = running.finish().expect_status(3).stdout;
    assert!(screen.contains("nothing was captured"), "{screen}");
    expect_line_wiped(&screen);
    mishaps.expect_as_before();
}

#[test]
fn ctrl_c_lets_a_program_that_survives_it_finish_its_save() {
    let mishaps = Mishaps::new(Save::Capture);
    let line = mishaps.line("--endless").replace("./scenes", "env --ignore-signal=INT ./scenes");
    let (running, program) = interrupt_line(&mishaps, &line, "Capturing and saving frame 1");
    mishaps.resume();
    // The launcher pauses too, where it renames the file.
    eventually("the launcher has paused", || mishaps.bench.path("paused").symlink_metadata().ok());
    mishaps.resume();
    let screen = running.finish().expect_status(0).stdout;
    assert!(screen.contains("saved frame 1"), "{screen}");
    expect_line_wiped(&screen);
    wait_for_end(program);
    assert_eq!(mishaps.bench.framelight(&format!("info {TARGET} --json")).json()["trigger"]["frame"], 1);
    mishaps.bench.framelight(&format!("verify {TARGET}")).expect_status(0);
}

#[test]
fn ctrl_c_ends_a_query_and_its_worker_with_no_half_file() {
    let mishaps = Mishaps::new(Save::Names);
    let (running, worker) = interrupt(&mishaps, " s)");
    let screen = running.finish().expect_status(INTERRUPTED).stdout;
    assert!(!screen.contains("error"), "{screen}");
    expect_line_wiped(&screen);
    wait_for_end(worker);
    mishaps.expect_as_before();
}

#[test]
fn ctrl_c_ends_a_copy_with_no_half_file() {
    let mishaps = Mishaps::new(Save::Copy);
    let (running, _) = interrupt(&mishaps, "Copying far.flcap from rig");
    mishaps.resume();
    expect_line_wiped(&running.finish().expect_status(INTERRUPTED).stdout);
    mishaps.expect_as_before();
}

#[test]
fn the_shell_goes_on_after_its_worker_is_killed_or_stopped_and_leaves_none_behind() {
    let bench = Bench::new();
    bench.capture("--frame 3", "stack --no-validation");
    let mut shell = bench.start(&format!("env FRAMELIGHT_HANG_AFTER=20 ./framelight shell {FILE}"));
    shell.type_line("verify");
    shell.wait_for("matches");
    let cases = [(Signal::KILL, "SIGKILL", "color"), (Signal::STOP, "hung", "depth")];
    for (sent, notice, image) in cases {
        let worker = worker_of(shell.id(), &bench.path(FILE));
        signal(worker, sent);
        shell.type_line(&format!("export --image {image} -o {image}.raw"));
        shell.wait_for(notice);
        shell.wait_for(&format!("{image}.raw"));
        wait_for_end(worker);
    }
    // The scene ends with orange glass at 12,20.
    assert_eq!(fs::read(bench.path("color.raw")).unwrap()[4 * (20 * 64 + 12)..][..4], [255, 102, 0, 255]);

    let worker = worker_of(shell.id(), &bench.path(FILE));
    signal(worker, Signal::STOP);
    shell.signal(Signal::KILL);
    wait_for_end(worker);
    let finished = shell.finish();
    let is_answer = |line: &str| serde_json::from_str::<Value>(line).unwrap()["error"].is_null();
    assert!(finished.stdout.lines().all(is_answer) && !finished.stderr.contains('\x1b'), "{finished:?}");
}
