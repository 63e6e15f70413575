//! Each way of being invisible, in the scene `invisible`.

use crate::bench::{Bench, column};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// The answer for each draw, by its label.
fn ask_all(scene: &str, is_wanted: impl Fn(&str) -> bool) -> (Bench, BTreeMap<String, Value>) {
    let bench = Bench::new();
    bench.capture("--frame 1", scene);
    let label = |draw: &Value| Some(draw["labels"].as_array()?.last()?.as_str()?.to_owned());
    let mut draws = bench.ask_list("events --draws");
    draws.retain(|draw| is_wanted(&label(draw).unwrap_or_default()));
    let answers = bench.shell(draws.iter().map(|draw| format!("visibility --event {}", draw["event"])));
    let name = |draw: &Value| label(draw).unwrap_or(draw["event"].to_string());
    (bench, draws.iter().map(name).zip(answers).collect())
}

/// The cell of 8×8 pixels that an answer points to.
fn cell(answer: &Value) -> u64 {
    let [x, y] = ["x", "y"].map(|axis| answer["pixel"][axis].as_u64().unwrap());
    y / 8 * 8 + x / 8
}

fn funnel(answer: &Value) -> String {
    let steps = answer["funnel"].as_array().unwrap().iter();
    steps.map(|step| format!("{} {}", step["stage"].as_str().unwrap(), step["count"])).collect::<Vec<_>>().join(", ")
}

#[test]
fn each_draw_gets_the_reason_that_the_scene_gave_it() {
    let (bench, answers) = ask_all("invisible", |_| true);
    let expected = [
        ("no vertices", "no_vertices", "vertices", "number of vertices is zero"),
        ("no instances", "no_vertices", "vertices", "number of instances is zero"),
        ("indirect", "no_vertices", "vertices", "indirect arguments"),
        ("indirect count", "no_vertices", "vertices", "number of draws is zero"),
        ("conditional", "conditional_rendering", "", "predicate is 0"),
        ("rasterizer discard", "rasterizer_discard", "", "discard is on"),
        ("two vertices", "no_primitives", "primitives", "too few"),
        ("nan", "nan_positions", "finite", "NaN"),
        ("left", "off_screen", "in_view", "left of the view"),
        ("below", "off_screen", "in_view", "below the view"),
        ("near", "off_screen", "in_view", "before the near plane"),
        ("far", "off_screen", "in_view", "beyond the far plane"),
        ("behind the eye", "off_screen", "in_view", "behind the eye"),
        ("clip distance", "clip_distance", "unclipped", "gl_ClipDistance[0]"),
        ("degenerate", "degenerate", "with_area", "All 2"),
        ("empty viewport", "viewport", "rasterized", "is empty"),
        ("distant viewport", "viewport", "rasterized", "outside the render area"),
        ("too small", "too_small", "rasterized", "too small"),
        ("culled", "culled", "facing", "back faces are culled"),
        ("scissor", "scissor", "scissor", "64 samples"),
        ("sample mask", "sample_mask", "sample_mask", "64 samples"),
        ("alpha to coverage", "sample_mask", "shader", "alpha to coverage removes all of its 64"),
        ("written mask", "sample_mask", "shader", "mask that the fragment shader writes removes all of its 64"),
        ("discard", "discard", "shader", "discards all of its 64"),
        ("stencil", "stencil", "stencil", "the stored stencil is 3"),
        ("depth", "depth", "depth", "its depth is 0.5 and the stored depth is 0.25"),
        ("wall", "write_mask", "changed", "pre-pass"),
        ("write mask", "write_mask", "changed", "write mask"),
        ("no output", "no_output", "changed", "no fragment shader"),
        ("blend", "blend", "changed", "its alpha is zero"),
        ("unchanged", "unchanged", "changed", "already there"),
        ("drawn over", "drawn_over", "visible", "(lid)"),
        ("not stored", "not_stored", "", "DONT_CARE"),
    ];
    for (label, reason, emptied, words) in expected {
        let answer = &answers[label];
        assert!(answer["reason"] == reason && answer["text"].as_str().unwrap().contains(words), "{label}: {answer}");
        let empty = answer["funnel"].as_array().unwrap().iter().find(|step| step["count"] == 0);
        assert_eq!(empty.map_or("", |step| step["stage"].as_str().unwrap()), emptied, "{label}: {answer}");
        assert_eq!((&answer["notes"], &answer["pixels"]), (&json!([]), &json!(0)), "{label}");
    }
    let unknown = &answers["no samples"];
    assert_eq!((&unknown["reason"], funnel(unknown)), (&json!("no_samples"), "vertices 12, rasterized 0".into()));
    assert!(unknown["notes"][0].as_str().unwrap().contains("no location is free"), "{unknown}");
    let cells = [("depth", 0), ("stencil", 1), ("blend", 12), ("culled", 17), ("drawn over", 24), ("scissor", 34)];
    cells.into_iter().for_each(|(label, number)| assert_eq!(cell(&answers[label]), number, "{label}"));
    for (label, culprit) in [("depth", "wall"), ("stencil", "wall"), ("drawn over", "lid")] {
        assert_eq!(answers[label]["events"][0]["event"], answers[culprit]["event"], "{label}");
    }
    let calls = |label: &str| column(answers[label]["events"].as_array().unwrap(), "call");
    assert_eq!(calls("indirect"), ["vkCmdFillBuffer"]);
    assert_eq!(calls("scissor"), ["vkCmdSetScissor"]);
    assert_eq!(answers["far"]["values"]["clip_positions"][0][2], 1.5);

    // The image is cleared in the end, but only after it has been copied.
    for (label, pixels, number) in [("visible", 64, 28), ("behind glass", 64, 27), ("half covered", 32, 25)] {
        let answer = &answers[label];
        assert_eq!((&answer["reason"], &answer["pixels"], cell(answer)), (&json!("visible"), &json!(pixels), number));
        assert_eq!(calls(label), ["vkCmdBlitImage"]);
    }
    assert!(answers["half covered"]["pixel"]["x"].as_u64().unwrap() >= 12);
    assert_eq!(
        funnel(&answers["half covered"]),
        "vertices 6, primitives 2, finite 2, in_view 2, with_area 2, rasterized 64, facing 64, scissor 64, shader 64, \
         depth 64, changed 64, visible 32"
    );
    bench.query("visibility --event 0").expect_status(2).expect_message("choose a draw");
}

#[test]
#[ignore = "needs Mesa 26: depth bounds"]
fn the_depth_bounds_test_names_the_draw_that_wrote_the_depth() {
    let (_, answers) = ask_all("invisible-bounds", |label| label == "depth bounds");
    let answer = &answers["depth bounds"];
    assert_eq!((&answer["reason"], cell(answer)), (&json!("depth_bounds"), 2), "{answer}");
    assert_eq!((&answer["values"]["stored_depth"], &answer["events"][0]["labels"]), (&json!(0.25), &json!(["wall"])));
}

#[test]
#[ignore = "needs Mesa 26: mesh shaders"]
fn a_mesh_shader_may_cull_by_itself_or_put_out_more_than_can_be_logged() {
    let (_, answers) = ask_all("odd-meshlets", |_| true);
    let (culled, heavy) = (&answers["self culled"], &answers["heavy"]);
    assert!(culled["reason"] == "culled" && culled["text"].as_str().unwrap().contains("gl_CullPrim"), "{culled}");
    // Whether its primitives can be counted depends on the device's shared memory. Validation sees if that overflows.
    let is_counted = funnel(heavy).contains("primitives 1");
    assert_eq!(heavy["reason"], "visible");
    assert_eq!(heavy["notes"].to_string().contains("shared memory"), !is_counted, "{heavy}");
}

#[test]
fn a_target_that_an_earlier_pass_cleared_is_not_called_stale() {
    let (_, answers) = ask_all("stream-out", |_| true);
    assert!(answers.len() == 5 && answers.values().all(|answer| answer["notes"] == json!([])), "{answers:?}");
}

#[test]
fn pixels_are_counted_across_samples_views_layers_and_subpasses() {
    // `near` reaches the middle of column 32, and `far` shows from there on.
    let (_, answers) = ask_all("multisampled", |_| true);
    assert_eq!((&answers["near"]["pixels"], &answers["far"]["pixels"]), (&json!(33 * 64), &json!(32 * 64)));
    let (_, answers) = ask_all("multiview", |_| true);
    assert_eq!(answers.values().map(|answer| &answer["pixels"]).collect::<Vec<_>>(), [2 * 16 * 16]);
    let (_, answers) = ask_all("layered", |_| true);
    assert_eq!(["lower", "upper", "lid"].map(|label| &answers[label]["pixels"]), [4 * 4, 4 * 8, 4 * 8]);
    let (_, answers) = ask_all("subpasses", |_| true);
    assert!(funnel(&answers["left"]).ends_with("changed 2048, visible 1536"), "{}", answers["left"]);
    assert_eq!(answers["left"]["events"][0]["event"], answers["invert"]["event"]);
}
