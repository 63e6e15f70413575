//! Frames that are kept after they have happened.
//!
//! A planted hitch is a hundred times as long as the scene's other frames, and the limit lies well between.

use crate::bench::{Bench, FILE, color_of_frame, column, stack_picture};
use framelight_tests::Signal;
use serde_json::Value;
use std::fs;

const HITCH: &str = "--at 20 --frames 30";
const LIMIT: &str = "--slower-than 300 --after 5";

fn frame_numbers(info: &Value) -> Vec<u64> {
    column(info["frames"].as_array().unwrap(), "number").iter().map(|number| number.as_u64().unwrap()).collect()
}

/// The capture is of this frame of `hitch`, and it and the one before replay as the scene drew them.
#[track_caller]
fn expect_kept(bench: &Bench, frame: u64, reason: &str) {
    let info = bench.ask("info");
    assert!(info["trigger"]["frame"] == frame && info["trigger"]["reason"] == reason, "{info}");
    bench.expect_verified();
    for (flags, drawn) in [(String::new(), frame), (format!("--frame {}", frame - 1), frame - 1)] {
        assert_eq!(bench.export_raw(&format!("--image color {flags}"))[..4], color_of_frame(drawn));
    }
}

#[test]
fn with_three_frames_in_flight_the_frame_that_caused_the_wait_is_kept() {
    let bench = Bench::new();
    for variant in ["draw:900", "cpu:600", "wait-in-flight:600", "wait-poll:600"] {
        for window in ["", "--window"] {
            eprintln!("{variant} {window}");
            bench.capture(LIMIT, &format!("hitch --variant {variant} {HITCH} {window}"));
            expect_kept(&bench, 20, "slower");
        }
    }
}

#[test]
fn a_hitch_in_the_last_frame_is_kept_however_the_program_ends() {
    let bench = Bench::new();
    for flags in ["", "--leak", "--window", "--window --leak"] {
        eprintln!("{flags}");
        bench.capture(LIMIT, &format!("hitch --variant cpu:600 --at 11 --frames 12 {flags}"));
        expect_kept(&bench, 11, "slower");
    }
}

#[test]
fn with_no_window_a_hitch_shortly_before_the_end_still_verifies() {
    let bench = Bench::new();
    for (variant, frame) in [("cpu:600", 10), ("draw:900", 8)] {
        bench.capture(LIMIT, &format!("hitch --variant {variant} --at {frame} --frames 12"));
        expect_kept(&bench, frame, "slower");
    }
}

#[test]
fn a_program_that_stops_drawing_still_gives_up_its_hitch_and_its_past() {
    let (bench, idle) = (Bench::new(), Bench::new());
    // Its five seconds pass while the others run.
    let mut running =
        idle.start(&format!("./framelight capture --keep-last 600 --stop -o {FILE} -- ./scenes hitch --stall-at 9"));
    running.wait_for("to capture");
    for window in ["", "--window"] {
        bench.capture(&format!("{LIMIT} --stop"), &format!("hitch --variant cpu:600 --stall-at 21 {HITCH} {window}"));
        expect_kept(&bench, 20, "slower");
    }
    running.wait_for("No frame for 5 s");
    running.signal(Signal::USR1);
    running.finish().expect_status(0);
    expect_kept(&idle, 8, "signal");
}

#[test]
fn a_relative_limit_needs_no_number_of_milliseconds() {
    let bench = Bench::new();
    bench.capture("--slower-than-median 100 --after 10 --stop", "hitch --variant cpu:2000 --at 20 --frames 100000");
    expect_kept(&bench, 20, "relative");
}

#[test]
fn one_run_gives_both_its_slow_frame_and_its_quick_one() {
    let bench = Bench::new();
    bench.capture("--slower-than 420 --faster-than 80 --after 3", "hitch --variant quick:120 --at 5 --frames 22");
    expect_kept(&bench, 5, "slower");
    fs::rename(bench.path("shot-f15.flcap"), bench.path(FILE)).unwrap();
    expect_kept(&bench, 15, "faster");
}

#[test]
fn with_no_hitch_nothing_is_saved_and_the_message_gives_the_range() {
    let bench = Bench::new();
    let capture = |options| bench.framelight(&format!("capture {options} -o {FILE} -- ./scenes hitch --frames 30"));
    capture("--slower-than 20000").expect_status(3).expect_message("no frame met the condition. They took from");
    capture("--slower-than 0 --after 99").expect_status(3).expect_message("--after");
    capture("--slower-than nan").expect_status(2).expect_message("write a time");
    assert!(!bench.path(FILE).exists());
}

#[test]
fn the_worst_frames_are_all_that_is_left_and_the_longest_has_the_name() {
    let bench = Bench::new();
    // The run outlasts the delay before a save, so files are written and then displaced.
    let said = bench.capture("--keep-worst 2 --after 5", "hitch --variant cpu:2500 --at 20 --frames 60").stderr;
    expect_kept(&bench, 20, "worst");
    let files = bench.files(|name| name.contains("shot"));
    assert!(files.len() == 2 && files.iter().all(|name| said.contains(name)), "{files:?}\n{said}");
}

#[test]
fn a_late_request_still_has_the_past() {
    let bench = Bench::new();
    // The call only tells how far the scene has got, which by then is past the second keyframe.
    let scene = "./scenes stack --endless --call 64:present";
    let mut running = bench.start(&format!("./framelight capture --keep-last 600 --stop -o {FILE} -- {scene}"));
    running.wait_for("to capture");
    running.wait_for("64:present");
    running.signal(Signal::USR1);
    running.finish().expect_status(0);
    let info = bench.ask("info");
    let pressed = info["trigger"]["frame"].as_u64().unwrap();
    assert!(pressed >= 63, "{info}");
    assert_eq!(frame_numbers(&info), Vec::from_iter(0..=pressed));
    bench.expect_verified();
    bench.expect_image("--image color --frame 0", 64, stack_picture(0));
}

#[test]
fn the_past_reaches_back_as_far_as_was_asked_and_no_further_than_it_must() {
    let bench = Bench::new();
    // Each frame sleeps 15 ms, so any ten cover the time, and two keyframes lie at most sixty frames apart.
    bench.capture("--frame 100 --keep-last 0.15 --stop", "stack --endless --window");
    let frames = frame_numbers(&bench.ask("info"));
    assert!((30..100).contains(&frames[0]) && frames.last() == Some(&100), "{frames:?}");
    assert_eq!(bench.expect_verified()["compared_images"], frames.len());
    bench.expect_image(&format!("--image presented --frame {}", frames[0]), 64, stack_picture(frames[0]));
}

#[test]
fn the_past_ends_before_it_has_more_calls_than_a_capture_may_hold() {
    let bench = Bench::new();
    // All 400 frames would be 40 million calls.
    let scene = "resubmitted --frames 402 --no-validation";
    bench.capture("--frame 400 --keep-last 600 --frame-end submit", scene).expect_message("too many calls");
    let frames = framelight_model::summary(&bench.path(FILE), 0).unwrap().frames;
    assert!((50..100).contains(&frames.len()) && frames.last().unwrap().number == 400, "{}", frames.len());
}

#[test]
fn a_budget_that_is_too_small_is_named_and_the_program_runs_on() {
    let bench = Bench::new();
    let scene = "./scenes hitch --variant upload-ring --at 8 --frames 12";
    let run = bench.framelight(&format!(
        "capture --slower-than 0 --after 8 --budget 16 -o {FILE} -- sh -c '{scene}; echo status $?'"
    ));
    let run = run.expect_status(3).expect_message("budget of 16 MiB").expect_message("--budget");
    assert!(run.stdout.ends_with("status 0\n"), "{}", run.stdout);
}

#[test]
fn a_mapping_larger_than_the_budget_is_followed_where_it_is_written() {
    let bench = Bench::new();
    for method in ["auto", "reach"] {
        let armed = format!("--keep-last 0 --slower-than 0 --after 14 --budget 64 --host-writes {method}");
        bench.capture(&armed, "vast-mapping --frames 18");
        bench.expect_verified();
        for frame in [13, 14] {
            let words = (0..1 << 16).map(|position: u32| if position.is_multiple_of(5) { frame } else { position });
            let expected: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
            assert!(bench.export_raw(&format!("--buffer copied --frame {frame}")) == expected, "{method}, {frame}");
        }
    }
}

#[test]
fn a_mapping_that_is_filled_at_once_is_not_copied_past_the_budget() {
    let bench = Bench::new();
    let armed = "--slower-than 100000 --budget 64 --host-writes compare";
    let run =
        bench.framelight(&format!("capture {armed} -o {FILE} -- ./scenes vast-mapping --variant filled --frames 6"));
    let run = run.expect_status(3).expect_message("budget of 64 MiB");
    let peak_kib: u64 = run.stdout.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    // The mapping itself has 640 MiB, and a whole copy would double that.
    assert!((640..1100).contains(&(peak_kib >> 10)), "{peak_kib} KiB");
}

#[test]
fn what_lived_and_died_between_two_keyframes_is_not_copied_for_the_second() {
    let bench = Bench::new();
    bench.capture("--keep-last 0 --slower-than 0 --after 30", "churn --endless --frames 34");
    expect_kept(&bench, 30, "slower");
}

/// Keyframes follow each other here, and the capture starts at one that the backlog shares.
fn check_every_scene(list: &str) {
    let bench = Bench::new();
    for (index, scene) in bench.run(&format!("./scenes {list}")).expect_status(0).stdout.lines().enumerate() {
        let line = format!("{scene} --frames 12 {}", if index % 2 == 0 { "--window" } else { "" });
        eprintln!("{line}");
        bench.capture("--keep-last 0 --slower-than 0 --after 7", &line);
        bench.expect_verified();
    }
}

#[test]
fn every_scene_verifies_from_the_backlog() {
    check_every_scene("--list");
}

#[test]
#[ignore = "needs Mesa 26: the scenes of its features"]
fn so_does_every_scene_that_needs_a_recent_driver() {
    check_every_scene("--list-recent");
}
