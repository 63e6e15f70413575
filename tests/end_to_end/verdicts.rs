//! What `verify` says of a replay that differs.

use crate::bench::{Bench, column};
use serde_json::{Value, json};

fn differing(options: &str, scene: &str) -> (Bench, Value) {
    let bench = Bench::new();
    bench.capture(options, scene);
    let result = bench.query("verify --json").expect_status(1).json();
    assert_eq!(result["matches"], false);
    (bench, result)
}

fn names(result: &Value) -> Vec<Value> {
    column(&column(result["differences"].as_array().unwrap(), "resource"), "name")
}

#[test]
fn a_frame_that_reads_the_clock_is_not_deterministic_and_the_clock_differs_first() {
    let (bench, result) = differing("--frame 3", "clock");
    assert_eq!(result["verdict"], "not_deterministic");
    assert_eq!(names(&result), [json!("clock"), json!("echo")]);
    let events = bench.ask_list("events");
    let dispatch = events.iter().find(|event| event["call"] == "vkCmdDispatch").unwrap();
    assert_eq!(result["differences"][0]["last_write"]["event"], dispatch["event"]);
    let text = bench.query("verify").expect_status(1).stdout;
    assert!(text.contains("not deterministic") && text.contains("first to differ is Buffer"), "{text}");
}

#[test]
fn behind_a_window_the_clock_still_differs_first() {
    let (_, result) = differing("--frame 3", "clock --window");
    assert_eq!(result["verdict"], "not_deterministic");
    assert_eq!(names(&result)[..3], [json!("clock"), json!("echo"), json!("color")]);
}

#[test]
fn a_difference_that_repeats_is_a_fault() {
    let (_, result) = differing("--frame-end submit --frame 5", "undefined-alias");
    assert_eq!((&result["verdict"], &result["differing_bytes"]), (&json!("unfaithful"), &json!(4)));
    assert_eq!(names(&result), [json!("stolen")]);
}
