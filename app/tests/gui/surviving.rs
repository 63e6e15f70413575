//! The window outlives its worker, and the program outlives the window.

use crate::Gui;
use crate::captures::{foreign_capture, open_foreign};
use framelight_tests::{Running, Signal, children, eventually, signal, wait_for_end, worker_of};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

#[test]
fn a_worker_that_is_killed_or_stopped_is_replaced_and_the_selection_stays() {
    let home = tempfile::tempdir().unwrap();
    let file = foreign_capture(home.path(), "stack.flcap", "--frame 1", "stack");
    let mut gui = open_foreign(home.path(), &file);
    gui.sees(&["Verified: the replay equals"]);
    gui.click(&["Event", "glass"]);
    gui.pick("12, 20");
    gui.sees(&["Written by", "glass"]);
    let selected = gui.sees(&["›  glass"]);

    for (sent, cause, pixel) in [(Signal::KILL, "SIGKILL", "44, 44"), (Signal::STOP, "hung", "12, 20")] {
        let worker = worker_of(std::process::id(), &file);
        signal(worker, sent);
        gui.pick(pixel);
        gui.sees(&["replay process", cause]);
        wait_for_end(worker);
        assert_ne!(worker_of(std::process::id(), &file), worker);
        gui.sees(&["Written by"]);
        gui.sees(&[&selected]);
    }
    gui.sees(&["Written by", "glass"]);
}

/// Holds the folder for the run of this test that is the window.
const WINDOW_VARIABLE: &str = "FRAMELIGHT_TEST_WINDOW";

/// The program writes far more than a terminal holds once it is told to, and ends at the first write that fails.
fn be_the_window(home: &Path) -> ! {
    let script = "cd \"$0\"; echo started; until [ -e go ] || [ ! -e \"$0\" ]; do sleep 0.02; done; seq 200000 && touch outlived";
    let mut gui = Gui::start(home);
    gui.launch("sh", &shell_words::join(["-c", script, home.to_str().unwrap()]));
    gui.sees(&["No Vulkan yet"]);
    println!("launched");
    loop {
        std::thread::park();
    }
}

#[test]
fn a_program_can_write_on_after_the_window_is_killed() {
    if let Some(home) = env::var_os(WINDOW_VARIABLE) {
        be_the_window(home.as_ref());
    }
    let (home, this_test) = (tempfile::tempdir().unwrap(), std::thread::current().name().unwrap().to_owned());
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([&this_test, "--exact", "--nocapture"]).env(WINDOW_VARIABLE, home.path());
    let mut window = Running::start(&mut command);
    window.wait_for("launched");
    let started = children(window.id());
    window.signal(Signal::KILL);
    window.finish();
    fs::write(home.path().join("go"), "").unwrap();
    eventually("the program has written it all", || home.path().join("outlived").exists().then_some(()));
    started.into_iter().for_each(wait_for_end);
}
