//! Finding the odd frame, and naming what made it so. The answers are those of the scene `shadow`.

use crate::bench::{Bench, FILE, column};
use framelight_tests::Signal;
use serde_json::{Value, json};

/// Frames 3 to 16, of which 9 has the variant's fault.
fn captured(variant: &str) -> Bench {
    Bench::captured("--frame 3 --frames 14", &format!("shadow --frames 18 --at 9 --variant {variant}"))
}

#[track_caller]
fn differences(bench: &Bench, flags: &str) -> Value {
    bench.query(&format!("diff {flags} --json")).expect_status(1).json()
}

/// The cause that comes first, once the frame has been found by its picture.
#[track_caller]
fn cause(variant: &str) -> (Bench, Value) {
    let bench = captured(variant);
    assert_eq!(bench.ask("frames")["odd_frame"], 9, "{variant}");
    let diff = differences(&bench, "--frame 9");
    assert_eq!((&diff["against"], &diff["first"]["novelty"]), (&json!(8), &json!("particular")), "{diff:#}");
    assert_eq!(diff["pixels"][0]["novelty"], "particular");
    (bench, diff["first"].clone())
}

fn fields<const N: usize>(change: &Value, names: [&str; N]) -> Value {
    names.iter().map(|name| change[name].clone()).collect()
}

#[test]
fn a_key_that_comes_thirty_frames_late_saves_the_frame_and_diff_names_the_cause() {
    let bench = Bench::new();
    let scene = "./scenes shadow --window --endless --at 20 --variant uniform";
    let mut running = bench.start(&format!("./framelight capture --keep-last 600 --stop -o {FILE} -- {scene}"));
    running.wait_for("too late");
    running.signal(Signal::USR1);
    running.wait_for("saved");
    running.finish().expect_status(0);

    let info = bench.ask("info");
    assert!(info["trigger"]["frame"].as_u64().unwrap() >= 50, "{info}");
    assert_eq!(info["odd_frame"], 20);
    let diff = differences(&bench, "");
    assert_eq!(fields(&diff, ["frame", "against", "is_odd_frame"]), json!([20, 19, true]));
    assert_eq!(fields(&diff["first"], ["name", "novelty"]), json!(["scene.light_slope", "particular"]));
    let text = bench.query("diff").expect_status(1).stdout;
    assert!(text.contains("vkCmdDraw in roof caster:\n  scene.light_slope: [0.43"), "{text}");
}

#[test]
fn a_wrong_uniform_is_named_though_it_changes_in_every_frame() {
    let (_, first) = cause("uniform");
    assert_eq!(fields(&first, ["name", "labels"]), json!(["scene.light_slope", ["roof caster"]]));
    for (side, frame, slope) in [("old", 8.0, 0.7), ("new", 9.0, -0.7)] {
        let expected = slope * f64::cos(0.8 + 0.3 * frame / 60.0);
        assert!((first[side][0].as_f64().unwrap() - expected).abs() < 1e-5, "{first}");
    }
}

#[test]
fn a_wrong_push_constant_is_named() {
    let (_, first) = cause("constant");
    assert_eq!(fields(&first, ["name", "labels", "old", "new"]), json!(["slab.height", ["tile caster"], 0.3, 0.0]));
}

#[test]
fn a_missing_draw_is_named_from_either_side() {
    let (bench, first) = cause("draw");
    assert_eq!(fields(&first, ["call", "labels", "change"]), json!(["vkCmdDraw", ["tile caster"], "removed"]));
    let there = bench.ask(&format!("inspect --frame 8 --event {}", first["against_event"]));
    assert_eq!(fields(&there, ["call", "labels"]), json!(["vkCmdDraw", ["tile caster"]]));
    let back = differences(&bench, "--frame 10 --against 9");
    assert_eq!(
        fields(&back["first"], ["labels", "change", "novelty"]),
        json!([["tile caster"], "added", "particular"])
    );
    assert_eq!(back["calls"].as_array().unwrap().len(), 1, "{back:#}");
}

#[test]
fn wrong_state_is_named() {
    let names = ["name", "labels", "old", "new"];
    let bias = json!(["rasterization.depth_bias_constant_factor", ["tile caster"], 2.0, 1e7]);
    assert_eq!(fields(&cause("bias").1, names), bias);
    let cull =
        json!(["rasterization.cull_mode", ["tile caster"], ["VK_CULL_MODE_BACK_BIT"], ["VK_CULL_MODE_FRONT_BIT"]]);
    assert_eq!(fields(&cause("cull").1, names), cull);
}

#[test]
fn a_wrong_descriptor_is_told_from_maps_that_take_turns() {
    let (_, first) = cause("descriptor");
    assert_eq!(fields(&first, ["name", "labels"]), json!(["descriptors.shadow_map", ["floor"]]));
    assert_eq!([&first["old"]["name"], &first["new"]["name"]], ["shadow map 0", "spare map"]);
}

#[test]
fn a_corrupt_texel_is_found() {
    let (_, first) = cause("texture");
    let region = json!({ "x": 9, "y": 9, "width": 1, "height": 1 });
    assert_eq!(fields(&first, ["name", "differing_pixels", "region"]), json!(["floor tiles", 1, region]));
}

#[test]
fn steady_motion_marks_no_frame_and_is_all_routine() {
    let bench = Bench::new();
    bench.capture("--frame 1 --frames 60", "shadow --frames 62");
    let frames = bench.ask("frames");
    assert_eq!(fields(&frames, ["odd_frame", "odd_frame_unknown"]), json!([null, null]), "{frames}");
    let diff = differences(&bench, "--frame 9");
    assert_eq!(diff["first"]["novelty"], "routine", "{diff:#}");
    let mut moving = column(diff["uniforms"].as_array().unwrap(), "name");
    moving.sort_by_key(Value::to_string);
    assert_eq!(moving, ["scene.light_slope", "scene.time", "scene.view", "slab.edges"]);
    assert_eq!(fields(&diff, ["calls", "state", "buffers"]), json!([[], [], []]));
}

#[test]
fn a_fault_in_the_first_or_the_last_frame_is_found() {
    for at in [3, 16] {
        let bench = Bench::new();
        bench.capture("--frame 3 --frames 14", &format!("shadow --window --frames 18 --at {at} --variant draw"));
        let info = bench.ask("info");
        assert_eq!((&info["odd_frame"], &info["frames"][at - 3]["odd"]), (&json!(at), &json!(true)));
        assert_eq!(differences(&bench, &format!("--frame {at}"))["first"]["labels"], json!(["tile caster"]));
    }
}

#[test]
fn twins_are_no_difference_and_two_files_match_by_name() {
    let bench = Bench::new();
    bench.capture("--frame 6 --frames 2", "shadow --window --variant still");
    let same = bench.ask("diff --frame 7");
    assert_eq!(fields(&same, ["differs", "first"]), json!([false, null]));
    assert_eq!(same["time"][0]["name"], "duration");

    for variant in ["still", "moved"] {
        bench
            .framelight(&format!(
                "capture --frame 9 -o {variant}.flcap -- ./scenes shadow --window --variant {variant}"
            ))
            .expect_status(0);
    }
    assert_eq!(bench.ask("diff still.flcap")["differs"], false);
    let diff = differences(&bench, "moved.flcap");
    let expected = json!(["slab.height", ["roof caster"], 0.5, 0.25]);
    assert_eq!(fields(&diff["first"], ["name", "labels", "old", "new"]), expected);
    assert_eq!(column(diff["images"].as_array().unwrap(), "name")[..2], ["shadow map 0", "color"]);

    bench.framelight("diff still.flcap").expect_status(2).expect_message("holds only frame 9");
    bench.query("diff --against 3").expect_status(2).expect_message("frames 6 to 7");
    bench.query("diff absent.flcap").expect_status(1).expect_message("absent.flcap");
    let mut shell = bench.start(&format!("./framelight shell {FILE}"));
    shell.type_line("diff moved.flcap");
    assert_eq!(shell.finish().expect_status(0).json()["first"], diff["first"]);
}
