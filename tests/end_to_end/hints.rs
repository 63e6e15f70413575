//! Hints, and the frames that must get none.

use crate::bench::{Bench, column};
use serde_json::{Value, json};

fn layers(variant: &str) -> (Bench, Vec<Value>) {
    let bench = Bench::new();
    bench.capture("--frame 1", &format!("layers --frames 2 --variant {variant}"));
    let hints = bench.ask_list("hints");
    (bench, hints)
}

#[track_caller]
fn expect_texels_per_pixel(hint: &Value, expected: f64) {
    let measured = hint["evidence"]["texels_per_pixel"].as_f64().unwrap();
    assert!((measured / expected - 1.0).abs() < 0.05, "{hint}");
}

#[test]
fn five_quads_on_a_texture_with_no_mipmaps_get_both_hints() {
    let (bench, hints) = layers("plain");
    assert_eq!(column(&hints, "kind"), ["fill_rate", "mipmaps", "overdraw"]);
    let draws = column(&bench.ask_list("events --draws"), "event");
    assert!(hints.iter().all(|hint| hint["events"] == json!(draws) && hint["event"] == draws[0]), "{hints:?}");
    assert_eq!(hints[0]["evidence"]["fragments_per_primitive"], 256 * 256 / 2);
    assert_eq!(hints[0]["evidence"]["screen_share"], 5);
    assert_eq!(hints[1]["image"]["name"], "huge");
    expect_texels_per_pixel(&hints[1], 16.0 * 16.0);
    assert_eq!(hints[2]["evidence"]["writes_per_pixel"], 5);
    assert!(bench.query("hints").expect_status(0).stdout.contains("\"huge\" has no mipmaps"));
}

#[test]
fn one_opaque_draw_to_a_large_target_gets_them_too() {
    let (_, hints) = layers("large,opaque,instanced --dynamic-rendering");
    assert_eq!(column(&hints, "kind"), ["fill_rate", "mipmaps", "overdraw"]);
    expect_texels_per_pixel(&hints[1], 4.0);
}

#[test]
fn the_mipmap_hint_goes_with_mipmaps_or_with_no_minification() {
    for variant in ["mipmaps", "magnified"] {
        assert_eq!(column(&layers(variant).1, "kind"), ["fill_rate", "overdraw"], "{variant}");
    }
}

#[test]
fn mipmaps_that_are_out_of_reach_are_a_finding() {
    for (variant, remedy) in [("mipmaps,view", "levelCount"), ("mipmaps,sampler", "maxLod")] {
        let (_, hints) = layers(variant);
        assert!(hints[1]["kind"] == "mipmaps" && hints[1]["text"].as_str().unwrap().contains(remedy), "{hints:?}");
    }
}

#[test]
fn one_plain_full_screen_pass_is_no_finding() {
    assert_eq!(layers("single,mipmaps,large").1, [] as [Value; 0]);
}

#[test]
fn redundant_binds_are_one_hint() {
    let bench = Bench::new();
    bench.capture("--frame 1", "costs --frames 2 --variant 0");
    let hints = bench.ask_list("hints");
    assert_eq!(column(&hints, "kind"), ["fill_rate", "overdraw", "redundant_binds"]);
    // Each of the 16 draws binds the one pipeline, and the dispatch binds another.
    assert_eq!(hints[2]["evidence"], json!({ "redundant": 15, "binds": 17 }));
    let events = bench.ask_list("events");
    assert_eq!(events[hints[2]["event"].as_u64().unwrap() as usize]["call"], "vkCmdBindPipeline");
}
