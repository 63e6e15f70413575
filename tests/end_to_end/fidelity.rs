//! Frames that are hard to keep replay exactly, by each way of finding host writes.

use crate::bench::{Bench, FILE, color_of_frame, stack_picture};
use framelight_tests::Running;
use serde_json::json;

/// The scenes' default for `--at`.
const FRAME: u64 = 5;

fn each_way(scene: &str, check: fn(&Bench)) {
    let bench = Bench::new();
    for method in ["auto", "reach", "compare"] {
        for window in ["", "--window"] {
            capture_and_check(&bench, method, &format!("{scene} {window}"), check);
        }
    }
}

fn capture_and_check(bench: &Bench, method: &str, scene: &str, check: fn(&Bench)) {
    eprintln!("{scene}, with --host-writes {method}");
    bench.capture(&format!("--frame {FRAME} --host-writes {method}"), scene);
    bench.expect_verified();
    check(bench);
}

fn check_sampled_then_cleared(bench: &Bench) {
    bench.expect_image("--image color", 64, |_, _| color_of_frame(FRAME));
    bench.expect_image("--image texture", 64, |_, _| color_of_frame(FRAME + 1));
}

fn check_old_uniform(bench: &Bench) {
    bench.expect_image("--image color", 64, |_, _| [51, 102, 153, 255]);
}

fn check_reused_memory(bench: &Bench) {
    let rebound = |x: u32, y: u32| [x as u8, y as u8, (x ^ y) as u8, 255];
    let freed = |x: u32, y: u32| [y as u8, x as u8, (x + y) as u8, 255];
    bench.expect_image("--image color", 64, |x, y| if x < 32 { rebound(x, y) } else { freed(x, y) });
    let texels = |texel: &dyn Fn(u32, u32) -> [u8; 4]| -> Vec<u8> {
        (0..1024 * 1024).flat_map(|at| texel(at % 1024, at / 1024)).collect()
    };
    assert!(bench.export_raw("--image rebound") == texels(&rebound), "the texture `rebound` differs");
    assert!(bench.export_raw("--image freed") == texels(&freed), "the texture `freed` differs");
}

fn check_in_flight(bench: &Bench) {
    bench.expect_image("--image color", 64, |_, _| [FRAME as u8 + 1, (0..=FRAME as u8).sum(), 0, 255]);
}

#[test]
fn an_image_that_is_sampled_and_then_cleared() {
    each_way("sampled-then-cleared", check_sampled_then_cleared);
}

#[test]
fn a_uniform_written_long_before_and_rewritten_just_after() {
    each_way("old-uniform", check_old_uniform);
}

#[test]
fn memory_that_gets_a_new_image_while_the_save_runs() {
    each_way("reused-memory", check_reused_memory);
}

#[test]
fn three_frames_in_flight() {
    each_way("in-flight", check_in_flight);
}

#[test]
fn the_same_without_being_root() {
    let bench = Bench::unprivileged();
    for method in ["auto", "reach", "compare"] {
        capture_and_check(&bench, method, "sampled-then-cleared", check_sampled_then_cleared);
        capture_and_check(&bench, method, "old-uniform", check_old_uniform);
        capture_and_check(&bench, method, "reused-memory", check_reused_memory);
        capture_and_check(&bench, method, "in-flight", check_in_flight);
    }
}

#[test]
fn the_method_is_named_and_does_not_need_root() {
    let methods = |bench: Bench, method: &str| {
        bench.capture(&format!("--frame 3 --host-writes {method}"), "in-flight");
        bench.ask("info")["system"]["host_write_methods"].clone()
    };
    assert_eq!(methods(Bench::new(), "compare"), json!(["compare"]));
    assert_eq!(methods(Bench::unprivileged(), "auto"), methods(Bench::new(), "auto"));
}

#[test]
fn several_frames_in_flight_in_one_capture() {
    let bench = Bench::new();
    bench.capture("--frame 4 --frames 4", "in-flight --window");
    assert_eq!(bench.expect_verified()["compared_images"], 4);
    for frame in [6, 4, 7, 5] {
        let expected = [frame + 1, (0..=frame).sum(), 0, 255];
        bench.expect_image(&format!("--image presented --frame {frame}"), 64, |_, _| expected);
    }
}

#[test]
fn memory_that_is_reused_between_two_captured_frames() {
    let bench = Bench::new();
    bench.capture("--frame 5 --frames 2", "reused-memory --window");
    bench.expect_verified();
    bench.expect_image("--image color --frame 6", 64, |_, _| [255; 4]);
}

#[test]
fn the_first_and_the_last_frame() {
    let bench = Bench::new();
    for (frame, flags) in
        [(0, ""), (0, "--window"), (11, ""), (11, "--window"), (11, "--leak"), (11, "--window --leak")]
    {
        bench.capture(&format!("--frame {frame}"), &format!("stack --frames 12 {flags}"));
        bench.expect_verified();
        bench.expect_image("--image color", 64, stack_picture(frame));
    }
}

#[test]
fn compute_with_no_window() {
    let bench = Bench::new();
    for method in ["auto", "reach", "compare"] {
        bench.capture(&format!("--frame 6 --host-writes {method}"), "counters");
        assert_eq!(bench.expect_verified()["compared_buffers"], 1);
        let expected: Vec<u8> = (0..64u32).flat_map(|word| (word * 7).to_le_bytes()).collect();
        assert_eq!(bench.export_raw("--buffer counters"), expected);
    }
}

/// The run alone is what makes any validation error in another test Framelight's own.
fn check_every_scene(list: &str, flags: &str) {
    let bench = Bench::new();
    let scenes = bench.run(&format!("./scenes {list}")).expect_status(0).stdout;
    assert!(scenes.lines().count() > 1);
    let picture = |output: &str| output.lines().find(|line| line.starts_with("picture ")).map(str::to_owned);
    for scene in scenes.lines() {
        let line = format!("{scene} {flags} --frames 7 --checksum");
        eprintln!("{line}");
        let alone = bench.run(&format!("./scenes {line}")).expect_status(0).stdout;
        // Framelight's own status says nothing of the program's, so a shell reports that.
        let wrapped = format!("capture --frame 3 -o {FILE} -- sh -c './scenes {line}; echo status $?'");
        let captured = bench.framelight(&wrapped).expect_status(0).stdout;
        assert!(captured.ends_with("status 0\n"), "{captured}");
        assert_eq!(picture(&captured), picture(&alone));
        bench.expect_verified();
        let watched = "capture --crash-dump --checkpoints portable --hang-after 60 -o dump.flcap";
        let watched = bench.framelight(&format!("{watched} -- sh -c './scenes {line}; echo status $?'"));
        let watched = watched.expect_status(0).stdout;
        assert!(watched.ends_with("status 0\n") && picture(&watched) == picture(&alone), "{watched}");
    }
}

#[test]
fn every_scene_is_valid_alone_draws_the_same_under_the_layer_and_verifies() {
    check_every_scene("--list", "");
}

#[test]
fn every_scene_is_so_with_a_window_and_dynamic_rendering() {
    check_every_scene("--list", "--window --dynamic-rendering");
}

#[test]
#[ignore = "needs Mesa 26: the scenes of its features"]
fn so_is_every_scene_that_needs_a_recent_driver() {
    check_every_scene("--list-recent", "");
}

#[test]
#[ignore = "needs Mesa 26: the scenes of its features"]
fn so_is_every_scene_that_needs_a_recent_driver_with_a_window_and_dynamic_rendering() {
    check_every_scene("--list-recent", "--window --dynamic-rendering");
}

#[test]
fn validation_errors_come_through_the_layer() {
    let bench = Bench::new();
    let mut command = bench.command("./framelight capture --frame 3 -o x.flcap -- ./scenes stack --invalid-call");
    let output = Running::start(&mut command).finish().stdout;
    assert!(output.contains("Validation Error") && output.contains("VkFenceCreateInfo-sType"), "{output}");
}

#[test]
fn passes_that_only_a_wait_on_the_host_keeps_apart() {
    let bench = Bench::new();
    bench.capture("--frame 3 --frames 3", "subpasses");
    bench.expect_verified();
}
