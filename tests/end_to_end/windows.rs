//! Several windows: where frames end, and which are flagged.

use crate::bench::{Bench, FILE, column};
use serde_json::{Value, json};

fn frames_of(bench: &Bench) -> Vec<Value> {
    bench.ask("info")["frames"].as_array().unwrap().clone()
}

#[track_caller]
fn expect_shown(bench: &Bench, frame: u64, window: u8, size: u32, tick: u8) {
    bench
        .expect_image(&format!("--frame {frame} --image presented:{window}"), size, |_, _| [tick, 50 * window, 7, 255]);
}

fn flagged(frames: &[Value]) -> Vec<u64> {
    frames.iter().filter(|frame| !frame["unusual"].is_null()).map(|frame| frame["number"].as_u64().unwrap()).collect()
}

#[test]
fn three_windows_make_one_frame_with_the_same_events_each_time() {
    let bench = Bench::new();
    for (variant, present_calls) in [("plain", 3), ("together", 2)] {
        let calls = [4, 7].map(|frame| {
            bench.capture(&format!("--frame {frame}"), &format!("windows --window --variant {variant}"));
            let [it] = <[Value; 1]>::try_from(frames_of(&bench)).unwrap();
            let facts = json!([it["presents_per_window"], it["draws"], it["ended_by"], it["unusual"]]);
            assert_eq!(facts, json!([[1, 1, 1], 6, "every window presented", null]));
            column(&bench.ask_list("events"), "call")
        });
        assert_eq!(calls[0], calls[1]);
        assert_eq!(calls[0].iter().filter(|call| *call == "vkQueuePresentKHR").count(), present_calls);
        assert_eq!(bench.expect_verified()["compared_images"], 3);
        (0..3).for_each(|window| expect_shown(&bench, 7, window, 64, 7));
    }
}

#[test]
fn exactly_the_extra_presents_are_flagged() {
    let bench = Bench::new();
    for seed in [1, 2] {
        let run = bench
            .capture("--frame 0 --frames 40", &format!("windows --window --variant random --frames 40 --at {seed}"));
        let extras = run.stdout.lines().filter_map(|line| line.strip_prefix("extra ")?.split_once(' '));
        // Each is a frame of its own, after its tick and the earlier extras.
        let extras = (1..)
            .zip(extras)
            .map(|(nth, (tick, window))| (tick.parse::<u64>().unwrap() + nth, window.parse().unwrap()));
        let extras: Vec<(u64, usize)> = extras.filter(|(frame, _)| *frame < 40).collect();
        assert!(extras.len() > 4, "{extras:?}");
        let frames = frames_of(&bench);
        assert_eq!(flagged(&frames), extras.iter().map(|(frame, _)| *frame).collect::<Vec<_>>());
        for (number, frame) in (0..).zip(&frames) {
            let expected = match extras.iter().find(|(extra, _)| *extra == number) {
                Some(&(_, window)) => json!([([0, 1, 2].map(|other| u8::from(other == window))), window + 1]),
                None => json!([[1, 1, 1], 6]),
            };
            assert_eq!(json!([frame["presents_per_window"], frame["draws"]]), expected, "frame {number}");
        }
        bench.expect_verified();
    }
}

#[test]
fn a_capture_of_one_frame_says_how_it_is_unusual_and_the_next_frame_is_whole() {
    let bench = Bench::new();
    bench.capture("--frame 6", "windows --window --variant once --at 5");
    let text = bench.query("info").expect_status(0).stdout;
    let flag = "Frame 6 is unlike the frames before it: only window 2 presented (usually windows 0, 1 and 2), and 3 draws (usually 6).";
    assert!(text.contains(flag), "{text}");
    bench.expect_image("--image presented", 64, |_, _| [255; 4]);

    bench.capture("--frame 7", "windows --window --variant once --at 5");
    assert!(flagged(&frames_of(&bench)).is_empty());
    bench.expect_verified();
    (0..3).for_each(|window| expect_shown(&bench, 7, window, 64, 6));
}

#[test]
fn slower_windows_join_the_frames_of_the_fastest() {
    let bench = Bench::new();
    bench.capture("--frame 30 --frames 6", "windows --window --variant rates --frames 38");
    let frames = frames_of(&bench);
    let presents =
        |window: usize| frames.iter().map(|it| it["presents_per_window"][window].as_u64().unwrap()).collect::<Vec<_>>();
    assert_eq!(presents(0), [1; 6]);
    assert_eq!([1, 2].map(|window| presents(window).iter().sum::<u64>()), [2, 2]);
    assert!(flagged(&frames).is_empty(), "{frames:#?}");
    expect_shown(&bench, 32, 0, 64, 32);
    bench.expect_verified();
}

#[test]
fn windows_open_resize_minimise_and_close() {
    let bench = Bench::new();
    bench.capture("--frame 1 --frames 15", "windows --window --variant changes --frames 17");
    let frames = frames_of(&bench);
    let presents = |tick| json!([1, u8::from(!(7..=10).contains(&tick)), u8::from((3..13).contains(&tick))]);
    assert_eq!(column(&frames, "presents_per_window"), (1..16).map(presents).collect::<Vec<_>>());
    assert!([3, 7, 11, 13].iter().all(|change| flagged(&frames).contains(change)), "{frames:#?}");
    bench.expect_verified();

    bench.capture("--frame 5", "windows --window --variant changes");
    assert_eq!(bench.expect_verified()["compared_images"], 3);
    expect_shown(&bench, 5, 0, 64, 5);
    expect_shown(&bench, 5, 1, 32, 5);
}

#[test]
fn each_frame_end_divides_three_windows_in_its_own_way() {
    let bench = Bench::new();
    for (frame_end, presents, draws) in [
        ("present", [0, 1, 0], 2),
        ("submit", [1, 0, 0], 2),
        ("window:1", [1, 1, 1], 6),
        ("'label:window 1'", [1, 1, 1], 6),
    ] {
        bench.capture(&format!("--frame 4 --frame-end {frame_end}"), "windows --window");
        let frame = &frames_of(&bench)[0];
        assert_eq!(json!([frame["presents_per_window"], frame["draws"]]), json!([presents, draws]), "{frame_end}");
        bench.expect_verified();
    }
    // The last frame ended after window 1 was drawn in tick 4, and before that was presented.
    expect_shown(&bench, 4, 0, 64, 4);
    expect_shown(&bench, 4, 1, 64, 3);
    for (frame_end, why) in [("window:3", "window 3 never presented"), ("label:door", "no submit held the label")] {
        let line =
            format!("capture --frame 1 --frame-end {frame_end} -o {FILE} -- ./scenes windows --window --frames 3");
        bench.framelight(&line).expect_status(3).expect_message(why);
    }
}

#[test]
#[ignore = "needs Mesa 26: headless surfaces"]
fn headless_surfaces_are_windows_with_no_key() {
    let bench = Bench::new();
    bench.capture("--frame 4", "windows --headless");
    bench.expect_verified();
    (0..3).for_each(|window| expect_shown(&bench, 4, window, 64, 4));
    let unasked = bench.framelight(&format!("capture -o {FILE} -- ./scenes windows --headless"));
    unasked
        .expect_status(3)
        .expect_message("F12 cannot work in a surface that has no keyboard; to capture, use --frame");
}
