//! What the overlays mark and count.

use crate::bench::Bench;
use serde_json::{Value, json};

/// A draw, by its innermost label or its place among the draws; the overlay and other flags; and the pixels of each
/// mark or count, leaving out those with none.
type Case = (&'static str, &'static str, Value);

/// Returns the answers. The replay must be none the worse for them.
fn check(bench: &Bench, scene: &str, cases: &[Case]) -> Vec<Value> {
    bench.capture("--frame 1", &format!("{scene} --frames 2"));
    let draws = bench.ask_list("events --draws");
    let queries = cases.iter().map(|(draw, flags, _)| {
        let labelled = || draws.iter().position(|it| it["labels"].as_array().unwrap().last() == Some(&json!(draw)));
        let event = &draws[draw.parse().ok().or_else(labelled).unwrap()]["event"];
        let image = if flags.contains("--image") { "" } else { "--image color" };
        format!("image {image} --event {event} --overlay {flags}")
    });
    let answers = bench.ask_all(queries.chain(["export --image color -o after.raw".into()]));
    for ((draw, flags, expected), answer) in cases.iter().zip(&answers) {
        let mut pixels = answer["overlay"]["pixels"].as_object().unwrap().clone();
        pixels.retain(|_, count| *count != 0);
        assert_eq!(json!(pixels), *expected, "{flags} of {draw} in {scene}");
    }
    assert!(std::fs::read(bench.path("after.raw")).unwrap() == bench.export_raw("--image color"));
    answers
}

#[test]
fn each_fate_of_a_draw_has_its_mark() {
    let bench = Bench::new();
    let square = 24 * 24;
    let answers = check(
        &bench,
        "stack",
        &[
            ("glass", "pass-overdraw --pixel 10,10", json!({ "1": 32 * 8, "4": square })),
            ("glass", "overdraw", json!({ "2": square })),
            ("behind", "overdraw", json!({})),
            ("behind", "draw", json!({ "covered": square })),
            ("discarded", "draw", json!({ "discarded": square })),
            ("backface", "draw", json!({ "culled": square })),
            ("scissored", "draw", json!({})),
            ("base", "depth", json!({ "passed": square })),
            ("behind", "depth --image depth", json!({ "failed": square })),
            ("behind", "stencil", json!({ "passed": square })),
            ("stencilled", "stencil", json!({ "failed": square })),
            ("stencilled", "depth", json!({ "passed": square })),
            ("scissored", "viewport", json!({ "outside_scissor": 64 * 64 - 8 * 8 })),
        ],
    );
    // `base`, `discarded` and both instances of `glass` reach the shader.
    assert_eq!(answers[0]["pixel"]["overlay"], 4);
    assert_eq!((&answers[0]["overlay"]["fragments"], &answers[0]["overlay"]["most"]), (&json!(2560), &json!(4)));

    let glass = bench.draw_labelled("glass");
    bench.query(&format!("export --image color --event {glass} --overlay wireframe -o wire.png")).expect_status(0);
    let picture = image::open(bench.path("wire.png")).unwrap().into_rgba8();
    let is_edge = |x, y| picture.get_pixel(x, y).0 == [220, 255, 0, 255];
    // A line along the border between two pixels may take either.
    assert!((is_edge(7, 16) || is_edge(8, 16)) && (is_edge(16, 31) || is_edge(16, 32)) && is_edge(19, 20));
    // Elsewhere the image shows at half its brightness.
    assert_eq!(picture.get_pixel(12, 12).0, [127, 51, 0, 255]);
}

#[test]
fn a_depth_that_the_shader_writes_is_the_one_that_is_tested() {
    let cases = [
        ("ramp", "depth --pixel 31,8", json!({ "passed": 32 * 56, "failed": 32 * 56 })),
        ("inset", "viewport", json!({ "outside_viewport": 64 * 64 - 32 * 32, "outside_scissor": 32 * 32 - 24 * 24 })),
        ("inset", "draw", json!({ "covered": 24 * 24 })),
        ("ramp", "draw", json!({ "covered": 64 * 56, "discarded": 64 * 8 })),
        ("ramp", "pass-overdraw", json!({ "2": 64 * 64 })),
    ];
    let answers = check(&Bench::new(), "image-shapes", &cases);
    assert_eq!(answers[0]["pixel"]["overlay"], "passed");
    assert_eq!(answers[1]["overlay"]["viewports"], json!([{ "x": 16.0, "y": 48.0, "width": 32.0, "height": -32.0 }]));
}

#[test]
fn samples_views_and_subpasses_are_told_apart() {
    let samples = [
        ("far", "depth --image samples --sample 0", json!({ "failed": 33 * 64, "passed": 31 * 64 })),
        ("far", "depth --image samples --sample 1", json!({ "failed": 32 * 64, "passed": 32 * 64 })),
        ("far", "pass-overdraw --image samples --sample 1", json!({ "4": 64 * 64 })),
    ];
    check(&Bench::new(), "multisampled", &samples);
    check(&Bench::new(), "multiview", &[("0", "overdraw --image views --layer 1", json!({ "1": 16 * 16 }))]);
    let subpasses = [
        ("top", "pass-overdraw --image albedo", json!({ "1": 32 * 48 + 32 * 16, "2": 32 * 16 })),
        ("invert", "draw", json!({ "covered": 64 * 64 })),
    ];
    check(&Bench::new(), "subpasses", &subpasses);
}

#[test]
fn a_layered_pass_marks_only_the_layer_that_is_shown() {
    let cases = [
        ("lower", "draw --image stack --layer 1", json!({ "covered": 4 * 4 })),
        ("lower", "draw --image stack --layer 2", json!({})),
        ("upper", "draw --image stack --layer 0", json!({})),
        ("upper", "draw --image stack --layer 1", json!({})),
        ("upper", "draw --image stack --layer 2", json!({ "covered": 8 * 8 })),
        ("lid", "pass-overdraw --image stack --layer 2", json!({ "1": 4 * 8, "2": 4 * 8 })),
    ];
    check(&Bench::new(), "layered", &cases);
}

#[test]
fn a_draw_with_rasteriser_discard_marks_nothing_and_says_why() {
    let cases = [("0", "draw", json!({})), ("0", "pass-overdraw", json!({}))];
    let answers = check(&Bench::new(), "stream-out", &cases);
    assert!(answers[0]["overlay"]["notes"][0].as_str().unwrap().contains("discard"), "{}", answers[0]);
}

#[test]
#[ignore = "needs Mesa 26: shader objects and descriptor heaps"]
fn shader_objects_and_heaps_have_overlays() {
    check(&Bench::new(), "shader-objects", &[("2", "draw", json!({ "covered": 16 * 16 }))]);
    check(&Bench::new(), "descriptor-heaps", &[("replaced", "draw", json!({ "covered": 64 * 16 }))]);
}
