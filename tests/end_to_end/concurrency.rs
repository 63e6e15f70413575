//! Threads, queues, devices and processes.

use crate::bench::{Bench, FILE, color_of_frame, stack_picture};
use std::fs;

#[test]
fn a_submit_reads_what_is_written_before_its_signal_even_after_the_frame() {
    let bench = Bench::new();
    for window in ["", "--window"] {
        for (first, count) in [(5, 1), (2, 3)] {
            bench.capture(&format!("--frame {first} --frames {count}"), &format!("late-signal {window}"));
            bench.expect_verified();
            for frame in first..first + count {
                bench.expect_image(&format!("--frame {frame} --image color"), 64, |_, _| color_of_frame(frame));
            }
        }
    }
}

#[test]
fn threads_submit_at_once_and_reuse_each_others_handles() {
    let bench = Bench::new();
    for window in ["", "--window"] {
        bench.capture("--frame 4", &format!("threads --frames 7 {window}"));
        bench.expect_verified();
        assert_eq!(bench.export_raw("--buffer words"), (400..416u32).flat_map(u32::to_le_bytes).collect::<Vec<_>>());
    }
}

#[test]
fn another_thread_exits_during_the_save() {
    let bench = Bench::new();
    let line = format!("capture --frame 5 -o {FILE} -- sh -c './scenes threads --variant exit; echo status $?'");
    assert_eq!(bench.framelight(&line).expect_status(0).stdout, "status 9\n");
    bench.expect_verified();
    bench.expect_image("--image color", 64, |_, _| color_of_frame(5));
}

#[test]
fn an_image_is_handed_over_once_also_when_released_before_the_frame() {
    let bench = Bench::new();
    for window in ["", "--window"] {
        bench.capture("--frame 5", &format!("queues {window}"));
        bench.expect_verified();
        bench.expect_image("--image color", 64, |x, y| {
            if x < 32 { [x as u8, y as u8, 5, 255] } else { [y as u8, x as u8, 5, 255] }
        });
    }
}

#[test]
fn an_image_with_an_external_owner_is_left_alone_and_named() {
    let bench = Bench::new();
    bench.capture("--frame 5", "queues --variant lend");
    let notices = bench.ask("info")["notices"].to_string();
    assert!(notices.contains("(lent) held before the frame is not in the capture: it was on its way"), "{notices}");
}

/// The top left pixel of `color` in each capture of the folder, sorted. Each is verified, and then removed.
fn corners(bench: &Bench) -> Vec<Vec<u8>> {
    let files = fs::read_dir(bench.path("")).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = files.filter(|path| path.extension().is_some_and(|it| it == "flcap")).collect();
    files.sort_by_key(|path| !path.ends_with(FILE));
    let corner = |path| {
        fs::rename(path, bench.path(FILE)).unwrap();
        bench.expect_verified();
        bench.export_raw("--image color")[..4].to_vec()
    };
    let mut corners: Vec<_> = files.iter().map(corner).collect();
    corners.sort();
    corners
}

#[test]
fn a_child_forked_while_recording_or_saving_exits_or_draws_on_its_own() {
    let bench = Bench::new();
    // A recent validation layer hangs in the `exit` of a forked child, with or without Framelight.
    bench.capture("--frame 5", "forks --frames 8 --no-validation");
    assert_eq!(corners(&bench), [stack_picture(5)(0, 0), color_of_frame(5)]);
}

#[test]
fn a_program_is_followed_through_exec() {
    let bench = Bench::new();
    bench.capture("--frame 5", "execs");
    bench.expect_image("--image color", 64, stack_picture(5));
}

#[test]
fn each_instance_of_a_process_gets_its_capture() {
    let bench = Bench::new();
    bench.capture("--frame 5", "devices");
    // The second device is made after frame 0 of the first, and counts on from there.
    assert_eq!(corners(&bench), [[4, 100, 2, 255], [5, 100, 1, 255]]);
}

#[test]
fn each_device_of_an_instance_gets_its_capture() {
    let bench = Bench::new();
    bench.capture("--frame 5", "sibling-devices --at 2");
    // The second device is made after frame 2 of the first, and counts on from there.
    assert_eq!(corners(&bench), [[2, 100, 2, 255], [5, 100, 1, 255]]);
}

/// Validation refuses to set an event that a submit is waiting for, so only the replay runs under it.
#[test]
fn a_submit_reads_what_is_written_before_the_host_sets_its_event() {
    let bench = Bench::new();
    for window in ["", "--window"] {
        bench.capture("--frame 3 --frames 2", &format!("late-event --no-validation {window}"));
        bench.expect_verified();
        for frame in [3, 4] {
            bench.expect_image(&format!("--frame {frame} --image color"), 64, |_, _| color_of_frame(frame));
        }
    }
}
