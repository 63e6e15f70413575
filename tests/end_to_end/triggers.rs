//! The ways to ask for a capture, and what ends a frame.

use crate::bench::{Bench, FILE, color_of_frame, column, stack_picture};
use framelight_tests::{Running, Signal, eventually};
use std::fs;

fn start_endless(bench: &Bench, options: &str, flags: &str) -> Running {
    let mut running =
        bench.start(&format!("./framelight capture {options} -o {FILE} -- ./scenes stack --endless {flags}"));
    running.wait_for("to capture");
    running
}

/// The picture says which frame it is.
fn expect_captured_by(bench: &Bench, reason: &str) -> u64 {
    let trigger = bench.ask("info")["trigger"].clone();
    assert_eq!(trigger["reason"], reason);
    let frame = trigger["frame"].as_u64().unwrap();
    bench.expect_verified();
    bench.expect_image("--image color", 64, stack_picture(frame));
    frame
}

fn captures(bench: &Bench) -> Vec<String> {
    bench.files(|name| name.contains("shot"))
}

#[test]
fn each_signal_takes_a_capture_and_later_ones_go_beside_the_first() {
    let bench = Bench::new();
    fs::write(bench.path(FILE), "an old file").unwrap();
    let mut running = start_endless(&bench, "", "");
    running.signal(Signal::USR1);
    running.wait_for(FILE);
    running.signal(Signal::USR1);
    running.wait_for("shot-f");
    running.signal(Signal::TERM);
    running.finish().expect_status(0);

    let first = expect_captured_by(&bench, "signal");
    let [later, _] = <[String; 2]>::try_from(captures(&bench)).unwrap();
    fs::rename(bench.path(&later), bench.path(FILE)).unwrap();
    let second = expect_captured_by(&bench, "signal");
    assert!(second > first);
    assert_eq!(later, format!("shot-f{second}.flcap"));
}

#[test]
fn the_key_captures_and_still_reaches_the_program() {
    let bench = Bench::new();
    let mut running = start_endless(&bench, "", "--window");
    bench.run("xdotool mousemove 20 20 key F12").expect_status(0);
    running.wait_for("saved");
    running.wait_until(|line| line.starts_with("key "));
    running.signal(Signal::TERM);
    running.finish().expect_status(0);
    expect_captured_by(&bench, "key");
}

#[test]
fn only_the_chosen_key_in_the_focused_window_captures() {
    let bench = Bench::new();
    let running = start_endless(&bench, "--key Ctrl+F5 --stop", "--window");
    // Outside the window, and then the wrong keys inside it. Had any counted, the signal would come too late.
    bench.run("xdotool mousemove 300 300 keydown ctrl key F5 sleep 1 keyup ctrl").expect_status(0);
    bench.run("xdotool mousemove 20 20 key F12 F5 sleep 1").expect_status(0);
    running.signal(Signal::USR1);
    running.finish().expect_status(0);
    expect_captured_by(&bench, "signal");

    let mut running = start_endless(&bench, "--key Ctrl+F5 --stop", "--window");
    let window = running.wait_until(|line| line.starts_with("window ")).replace("window ", "");
    bench.run(&format!("xdotool mousemove 300 300 windowfocus --sync {window} keydown ctrl key F5")).expect_status(0);
    running.finish().expect_status(0);
    expect_captured_by(&bench, "key");
}

/// The demo's toolkit makes an Xlib surface on X11, where the scenes make an XCB one.
#[test]
fn an_xlib_window_takes_the_key() {
    let bench = Bench::new();
    bench.open_display();
    let mut running =
        bench.start(&format!("./framelight capture --stop -o {FILE} -- ./framelight demo --frames 100000"));
    running.wait_for("to capture, press F12");
    bench
        .run("xdotool search --sync --onlyvisible --name Framelight windowfocus --sync mousemove 100 100 key F12")
        .expect_status(0);
    running.finish().expect_status(0);
    assert_eq!(bench.ask("info")["trigger"]["reason"], "key");
    bench.expect_demo_verified();
}

#[test]
fn on_wayland_the_key_cannot_work_and_the_signal_that_is_offered_does() {
    let bench = Bench::new();
    let mut weston =
        bench.command("weston --backend=headless-backend.so --socket=wayland-test --no-config --idle-time=0");
    // Debian's weston must not load the libraries that come with another driver.
    let _weston = Running::start(weston.env_remove("LD_LIBRARY_PATH"));
    eventually("weston has started", || bench.path("home/wayland-test").exists().then_some(()));
    let mut capture =
        bench.command(&format!("./framelight capture --stop -o {FILE} -- ./framelight demo --frames 100000"));
    let mut running = Running::start(capture.env("WAYLAND_DISPLAY", "wayland-test"));
    let advice = running.wait_for("F12 cannot work in a Wayland window");
    assert!(advice.contains("use --frame or: kill -USR1"), "{advice}");
    running.signal(Signal::USR1);
    running.finish().expect_status(0);
    assert_eq!(bench.ask("info")["frames"][0]["presents"], 1);
    bench.expect_demo_verified();
}

#[test]
fn stop_ends_a_program_that_would_not_end() {
    let bench = Bench::new();
    bench.capture("--frame 2 --stop", "stack --endless");
    assert_eq!(expect_captured_by(&bench, "frame"), 2);
    assert_eq!(captures(&bench), [FILE]);
}

#[test]
fn frames_end_where_they_are_told_to() {
    let bench = Bench::new();
    // The scene's first submit uploads a texture, and each later one draws.
    for (frame_end, flags, drawn) in
        [("auto", "", 4), ("submit", "", 3), ("present", "--window", 4), ("window:0", "--window", 4)]
    {
        bench.capture(&format!("--frame 4 --frame-end {frame_end}"), &format!("sampled-then-cleared {flags}"));
        bench.expect_image("--image color", 64, |_, _| color_of_frame(drawn));
    }
    bench.capture("--frame 4 --frame-end label:glass", "stack");
    assert_eq!(expect_captured_by(&bench, "frame"), 4);
    assert_eq!(column(bench.ask("info")["frames"].as_array().unwrap(), "draws"), [8]);
}
