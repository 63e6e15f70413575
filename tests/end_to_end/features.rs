//! Vulkan's features and the odd ways of recording commands, on the scenes that draw patches.

use crate::bench::{BLACK, Bench, FILE, Rgba, column};
use framelight_tests::Running;
use serde_json::{Value, json};

pub const FRAME: u8 = 5;

/// As the scenes' function of this name.
fn patch_color(patch: u32, frame: u8) -> Rgba {
    [frame + 10, patch as u8 * 10, 200, 255]
}

/// A pixel of a patch, off the diagonal that its triangles share.
pub fn pixel_of(patch: u32) -> (u32, u32) {
    (patch % 4 * 16 + 3, patch / 4 * 16 + 9)
}

/// Asks every question of a scene whose first `count` patches have these colours. Returns their histories.
fn check_patches(bench: &Bench, scene: &str, count: u32, color: impl Fn(u32) -> Rgba) -> Vec<Vec<Value>> {
    bench.capture(&format!("--frame {FRAME}"), scene);
    bench.expect_verified();
    bench.expect_image("--image color", 64, |x, y| {
        Some(y / 16 * 4 + x / 16).filter(|it| *it < count).map_or(BLACK, &color)
    });

    let events = bench.ask_list("events");
    let histories = (0..count).map(pixel_of).map(|(x, y)| format!("history --image color --pixel {x},{y}"));
    let inspections = (0..events.len()).map(|event| format!("inspect --event {event}"));
    let answers = bench.ask_all(histories.chain(inspections).chain(["timeline".into(), "verify".into()]));
    let (histories, inspections) = answers.split_at(count as usize);
    assert_eq!(column(&inspections[..events.len()], "call"), column(&events, "call"));
    assert_eq!(answers[answers.len() - 1]["matches"], true);
    let timeline = &answers[answers.len() - 2];
    let draws = !bench.ask_list("events --draws").is_empty();
    assert_eq!(timeline["counter_descriptions"]["samples_passed"].is_string(), draws, "{timeline}");

    // The event that gave each patch its colour, by its history, must be the one that does so in an export.
    let histories: Vec<Vec<Value>> = histories.iter().map(|history| history.as_array().unwrap().clone()).collect();
    let exports = histories.iter().enumerate().flat_map(|(patch, history)| {
        let event = history.iter().rfind(|entry| entry["before"] != entry["after"]).unwrap()["event"].as_u64().unwrap();
        [("after", event), ("before", event - 1)]
            .map(|(name, event)| format!("export --image color --event {event} -o {name}{patch}.raw"))
    });
    bench.ask_all(exports);
    for (patch, (x, y)) in (0..count).map(|patch| (patch, pixel_of(patch))) {
        let [before, after] = ["before", "after"].map(|name| {
            std::fs::read(bench.path(&format!("{name}{patch}.raw"))).unwrap().as_chunks().0[(y * 64 + x) as usize]
        });
        assert!(after == color(patch) && before != after, "patch {patch} goes from {before:?} to {after:?}");
    }
    histories
}

pub fn check(scene: &str, count: u32) -> (Bench, Vec<Vec<Value>>) {
    let bench = Bench::new();
    let histories = check_patches(&bench, scene, count, |patch| patch_color(patch, FRAME));
    (bench, histories)
}

/// What became of each draw in a history. Each must have made one fragment.
#[track_caller]
fn draws(history: &[Value]) -> Vec<&str> {
    let draws = history.iter().filter(|entry| entry["call"].as_str().unwrap().starts_with("vkCmdDraw"));
    let draws = draws.inspect(|draw| assert_eq!(draw["fragments"].as_array().unwrap().len(), 1, "{draw}"));
    draws.map(|draw| draw["outcome"].as_str().unwrap()).collect()
}

#[track_caller]
fn expect_one_draw_each(histories: &[Vec<Value>]) {
    histories.iter().for_each(|history| assert_eq!(draws(history), ["passed"]));
}

#[test]
fn secondaries_suspended_rendering_and_old_command_buffers() {
    expect_one_draw_each(&check("command-buffers", 7).1);
}

#[test]
fn templates_push_descriptors_inline_blocks_and_stale_descriptors() {
    expect_one_draw_each(&check("descriptor-updates", 5).1);
}

#[test]
fn indirect_counted_multiple_and_tessellated_draws() {
    expect_one_draw_each(&check("draw-kinds", 5).1);
}

#[test]
fn a_template_whose_layout_is_destroyed() {
    expect_one_draw_each(&check("descriptor-updates --no-validation", 5).1);
}

/// Debian's validation layer follows the junk, so here only the replay runs under it.
#[test]
fn junk_in_ignored_pointers() {
    expect_one_draw_each(&check("ignored-pointers --no-validation", 1).1);
}

#[test]
#[ignore = "needs Mesa 26: pipeline libraries that validate"]
fn pipeline_libraries() {
    for flags in ["", "--dynamic-rendering"] {
        expect_one_draw_each(&check(&format!("libraries {flags}"), 1).1);
    }
}

#[test]
fn a_vulkan_1_0_program() {
    expect_one_draw_each(&check("vulkan-1-0", 1).1);
}

#[test]
fn multiview() {
    expect_views("multiview");
}

#[test]
fn multiview_in_a_render_pass() {
    expect_views("multiview-in-pass");
}

fn expect_views(scene: &str) {
    let (bench, _) = check(scene, 2);
    for layer in 0..2 {
        let history = bench.ask_list(&format!("history --image views --layer {layer} --pixel 3,9"));
        assert_eq!(draws(&history), ["passed"]);
        let fragments = history[history.len() - 1]["fragments"].as_array().unwrap();
        assert_eq!(crate::history::colors(fragments, "output"), [patch_color(layer, FRAME)]);
    }
}

#[test]
#[ignore = "needs Mesa 26: local read"]
fn remapped_outputs_and_input_attachments() {
    let (bench, histories) = check("remapped", 2);
    assert_eq!([draws(&histories[0]), draws(&histories[1])], [&["passed"][..], &["write_mask", "passed"]]);
    let output = |history: &[Value]| {
        crate::history::colors(history[history.len() - 1]["fragments"].as_array().unwrap(), "output")
    };
    for (patch, history) in (0..).zip(&histories) {
        assert_eq!(output(history), [patch_color(patch, FRAME)]);
    }
    assert_eq!(output(&bench.ask_list("history --image other --pixel 3,9")), [[255, 0, 0, 255]]);
    let first = bench.ask(&format!("inspect --event {}", bench.ask_list("events --draws")[0]["event"]));
    assert_eq!(crate::bench::find_all(&first, "shader_output"), ["vec4 red", "vec4 painted"]);
}

#[test]
fn all_state_dynamic() {
    expect_dynamic_state(&check("dynamic-state", 2).1);
}

fn expect_dynamic_state(histories: &[Vec<Value>]) {
    assert_eq!(draws(&histories[0]), ["passed", "culled"]);
    assert_eq!(draws(&histories[1]), ["passed", "passed", "write_mask"]);
}

#[test]
fn queries_and_events_from_an_earlier_frame() {
    let (bench, histories) = check("queries", 4);
    expect_one_draw_each(&histories);
    assert_eq!(bench.export_raw("--buffer samples"), u32::from(FRAME).to_le_bytes());
    let times = bench.export_raw("--buffer times");
    let times: Vec<_> = times.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes)).collect();
    // Each timestamp is followed by its availability, and by a gap that keeps the 7 that it started with.
    assert!(times[0] <= times[3] && times[1] != 0 && times[4] != 0 && [times[2], times[5]] == [7, 7], "{times:?}");
}

#[test]
fn stream_out_that_goes_on_from_frame_to_frame() {
    let (bench, patches) = (Bench::new(), u32::from(FRAME) + 1);
    let histories = check_patches(&bench, "stream-out", patches, |patch| patch_color(patch, patch as u8));
    expect_one_draw_each(&histories[..FRAME.into()]);
    assert_eq!(draws(&histories[usize::from(FRAME)]), ["passed", "passed"]);

    let vertex = |number: u32| {
        let (patch, band) = (number / 24, number / 6 % 4);
        let (right, down) = [(0, 0), (0, 1), (1, 0), (1, 0), (0, 1), (1, 1)][number as usize % 6];
        let [x, y] = [(patch % 4 + right) * 16, patch / 4 * 16 + (band + down) * 4].map(|at| at as f32 / 32.0 - 1.0);
        [[x, y, 0.5, 1.0], patch_color(patch, patch as u8).map(|channel| f32::from(channel) / 255.0)]
    };
    let expect_streamed = |flags: &str, vertices: u32| {
        let mut expected: Vec<u8> = (0..vertices).flat_map(vertex).flatten().flat_map(f32::to_le_bytes).collect();
        expected.resize(16 * 24 * 32, 0);
        assert!(bench.export_raw(&format!("--buffer streamed {flags}")) == expected, "it differs at {flags:?}");
    };
    expect_streamed("", patches * 24);
    expect_streamed(&format!("--event {}", bench.ask_list("events --draws")[0]["event"]), patches * 24 - 18);
    assert_eq!(json!(bench.export_raw("--buffer counter")), json!((patches * 24 * 32).to_le_bytes()));
}

/// Validation refuses such a draw, in the program as in its replay.
#[test]
fn stream_out_with_no_fragment_shader_under_dynamic_rendering() {
    let bench = Bench::new();
    bench.capture(&format!("--frame {FRAME}"), "stream-out --dynamic-rendering --no-validation");
    let ask = |query: &str, flags: &str| {
        let mut command = bench.command(&format!("./framelight {query} {FILE} {flags} --json"));
        Running::start(command.env_remove("FRAMELIGHT_VALIDATE")).finish().expect_status(0).json()
    };
    assert_eq!(ask("verify", "")["matches"], true);
    let (x, y) = pixel_of(FRAME.into());
    let history = ask("history", &format!("--image color --pixel {x},{y}"));
    assert_eq!(draws(history.as_array().unwrap()), ["passed", "passed"]);
}

#[test]
#[ignore = "needs Mesa 26: descriptor indexing and mutable descriptors"]
fn descriptor_indexing_and_mutable_descriptors() {
    expect_one_draw_each(&check("bindless", 3).1);
}

#[test]
#[ignore = "needs Mesa 26: Vulkan 1.4, shader objects, mesh shaders and nested command buffers"]
fn shader_objects_mesh_shaders_nesting_and_vulkan_1_4() {
    let (_, histories) = check("shader-objects", 7);
    expect_dynamic_state(&histories);
    expect_one_draw_each(&histories[2..]);
}
