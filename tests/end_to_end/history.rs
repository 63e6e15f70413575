//! Pixel history, on the scene `stack` unless a test says otherwise.

use crate::bench::{Bench, ORANGE, RED, Rgba, column};
use serde_json::{Value, json};

const GREY: Rgba = [10, 10, 10, 255];
const NAVY: Rgba = [0, 0, 51, 255];

fn stack(flags: &str) -> Bench {
    Bench::captured("--frame 3", &format!("stack {flags}"))
}

#[track_caller]
fn bytes(color: &Value) -> Rgba {
    std::array::from_fn(|channel| {
        let scaled = color[channel].as_f64().unwrap_or_else(|| panic!("{color} is no colour")) * 255.0;
        assert!((scaled - scaled.round()).abs() < 0.01, "{color} cannot be stored in eight bits");
        scaled.round() as u8
    })
}

pub fn colors(entries: &[Value], field: &str) -> Vec<Rgba> {
    entries.iter().map(|entry| bytes(&entry[field])).collect()
}

fn check_every_outcome(flags: &str, begin_pass: &str) {
    let bench = stack(flags);
    let history = bench.ask_list("history --image color --pixel 12,20");
    let expected = [
        ("vkCmdClearColorImage", None, "passed", GREY),
        (begin_pass, None, "passed", NAVY),
        ("vkCmdDraw", Some("base"), "passed", RED),
        ("vkCmdDraw", Some("behind"), "depth", RED),
        ("vkCmdDraw", Some("stencilled"), "stencil", RED),
        ("vkCmdDraw", Some("backface"), "culled", RED),
        ("vkCmdDraw", Some("scissored"), "scissor", RED),
        ("vkCmdDraw", Some("discarded"), "discard", RED),
        ("vkCmdDraw", Some("glass"), "passed", ORANGE),
    ];
    let found = history.iter().map(|entry| {
        let text = |name: &str| entry[name].as_str().unwrap();
        (text("call"), entry["labels"][1].as_str(), text("outcome"), bytes(&entry["after"]))
    });
    assert_eq!(found.collect::<Vec<_>>(), expected);
    // A capture does not hold what an image had before it was cleared unread.
    assert_eq!(colors(&history[1..], "before"), [GREY, NAVY, RED, RED, RED, RED, RED, RED]);
    assert_eq!(history[2]["event"], bench.draw_labelled("base"));

    let glass = history[8]["fragments"].as_array().unwrap();
    assert_eq!(colors(glass, "output"), [[0, 51, 0, 0]; 2]);
    assert_eq!(colors(glass, "after"), [[255, 51, 0, 255], ORANGE]);
    assert_eq!(history[3]["fragments"][0]["depth"], 0.75);
    let base = ["depth_before", "depth_after", "stencil_before", "stencil_after"].map(|name| &history[2][name]);
    assert_eq!(json!(base), json!([1.0, 0.5, 0, 7]));
}

#[test]
fn every_outcome_in_a_render_pass() {
    check_every_outcome("", "vkCmdBeginRenderPass");
}

#[test]
fn every_outcome_with_dynamic_rendering() {
    check_every_outcome("--dynamic-rendering", "vkCmdBeginRendering");
}

#[test]
fn clears_and_copies_count_only_inside_their_regions() {
    let bench = stack("");
    for (pixel, last) in [
        ("40,47", Some(("vkCmdClearAttachments", [0, 255, 255, 255]))),
        ("58,57", Some(("vkCmdCopyBufferToImage", [10, 1, 2, 255]))),
        ("39,47", None),
        ("55,57", None),
        ("32,20", None),
    ] {
        let history = bench.ask_list(&format!("history --image color --pixel {pixel}"));
        let expected = [("vkCmdClearColorImage", GREY), ("vkCmdBeginRenderPass", NAVY)].into_iter().chain(last);
        let found = history.iter().map(|entry| (entry["call"].as_str().unwrap(), bytes(&entry["after"])));
        assert_eq!(found.collect::<Vec<_>>(), expected.collect::<Vec<_>>(), "at {pixel}");
    }
}

#[test]
fn it_starts_from_what_the_frame_before_left() {
    let bench = Bench::new();
    bench.capture("--frame 3", "in-flight");
    let history = bench.ask_list("history --image color --pixel 12,20");
    assert_eq!(colors(&history, "before"), [[3, 3, 0, 255], [4, 3, 0, 255]]);
    bench.expect_image("--image color --event 0", 64, |_, _| [3, 3, 0, 255]);
}

#[test]
fn it_stops_at_the_event() {
    let bench = stack("");
    let event = bench.draw_labelled("behind");
    let history = bench.ask_list(&format!("history --image color --pixel 12,20 --event {event}"));
    assert_eq!(column(&history, "outcome"), ["passed", "passed", "passed", "depth"]);
}

#[test]
fn later_histories_of_a_crowded_pass_find_the_draws_of_their_own_pixels() {
    let bench = Bench::new();
    bench.capture("--frame 1", "scattered --frames 2");
    let tiles = column(&bench.ask_list("events --draws")[..80], "event");
    // The first sees only a part of the pass.
    let mut cases = vec![
        (format!("5,5 --event {}", tiles[39]), Some((tiles[17].clone(), [0, 17, 0, 255]))),
        (format!("63,19 --event {}", tiles[39]), None),
        ("32,62".into(), Some((json!(bench.draw_labelled("past the eye")), RED))),
        ("32,40".into(), None),
        ("55,36".into(), Some((json!(bench.draw_labelled("flipped")), [255; 4]))),
        ("55,27".into(), None),
    ];
    for tile in [0, 39, 40, 79] {
        for inset in [0, 3] {
            let pixel = format!("{},{}", tile % 16 * 4 + inset, tile / 16 * 4 + inset);
            cases.push((pixel, Some((tiles[tile].clone(), [0, tile as u8, 0, 255]))));
        }
    }
    let histories = bench.ask_all(cases.iter().map(|(pixel, _)| format!("history --image color --pixel {pixel}")));
    for ((pixel, expected), history) in cases.into_iter().zip(histories) {
        let draws = history.as_array().unwrap().iter().filter(|entry| entry["call"] == "vkCmdDraw");
        let found: Vec<_> = draws.map(|draw| (draw["event"].clone(), bytes(&draw["fragments"][0]["after"]))).collect();
        assert_eq!(found, Vec::from_iter(expected), "{pixel}");
    }
}

#[test]
fn a_depth_image_has_one_too() {
    let history = stack("").ask_list("history --image depth --pixel 12,20");
    let passed = history.iter().filter(|entry| entry["outcome"] == "passed").map(|entry| entry["after"][0].clone());
    assert_eq!(passed.collect::<Vec<_>>(), [1.0, 0.5, 0.25]);
}

#[test]
fn the_presented_image_comes_from_its_blit_with_red_first() {
    let history = stack("--window").ask_list("history --image presented --pixel 12,20");
    assert_eq!(column(&history, "call"), ["vkCmdBlitImage"]);
    assert_eq!(colors(&history, "after"), [ORANGE]);
}

#[test]
fn the_table_names_the_planted_fault() {
    let bench = Bench::new();
    bench.capture("--frame 3", "planted-fault");
    let table = bench.query("history --image color --pixel 128,128").expect_status(0).stdout;
    let last = table.lines().last().unwrap();
    assert!(last.contains("shadow") && last.contains("0.0000, 0.0000, 0.0000, 1.0000"), "{table}");
    assert!(table.contains("green crate") && !table.contains("red crate"), "{table}");
}
