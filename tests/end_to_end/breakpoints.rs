//! What `framelight debug` makes of its flags, on the demo.

use crate::bench::{Bench, FILE, column};
use serde_json::{Value, json};

const COMMON: &str = include_str!("../../assets/demo/common.wgsl");
const GOLD: &str = include_str!("../../assets/demo/gold.wgsl");

/// The demo's shaders are `common.wgsl` followed by their own file.
fn line_of(code: &str) -> usize {
    format!("{COMMON}\n{GOLD}").lines().position(|line| line.contains(code)).unwrap() + 1
}

#[test]
fn breakpoints_hit_move_or_say_why_not() {
    let bench = Bench::new();
    bench.open_display();
    bench.framelight(&format!("capture --frame 2 -o {FILE} -- ./framelight demo --frames 5")).expect_status(0);
    bench.expect_demo_verified();
    let draws = bench.ask_list("events --draws");
    let is_orb = |draw: &&Value| draw["labels"].as_array().unwrap().last() == Some(&json!("Gold orb"));
    let event = &draws.iter().rfind(is_orb).unwrap()["event"];
    let orb = format!("--event {event} --pixel 400,225");
    let (comment, first, last) = (line_of("// The orb"), line_of("let normal"), line_of("surroundings * reflectance"));

    let mut shell = bench.start(&format!("./framelight shell {FILE}"));
    // Each answer is known by something that no earlier one holds.
    let mut debug = |flags: String, mark: &str| -> Value {
        shell.type_line(&format!("debug {flags}"));
        serde_json::from_str(&shell.wait_until(|line| line.starts_with('{') && line.contains(mark))).unwrap()
    };

    let (watch, inner) = ("f32(object.polish_percent) / 100.0", line_of("mix("));
    let run = debug(format!("{orb} --break gold.wgsl:{last} --break {inner} --watch '{watch}'"), "");
    let hits = run["hits"].as_array().unwrap_or_else(|| panic!("{run}"));
    assert_eq!(column(hits, "line"), [inner, last]);
    assert_eq!(column(hits[0]["stack"].as_array().unwrap(), "function"), ["sky", "gold"]);
    assert_eq!(hits[1]["variables"]["reflectance"], 0.0);
    assert_eq!(hits[1]["variables"]["object"]["color"], json!([1.0, 0.68, 0.2]));
    assert_eq!(hits[1]["watches"][watch], 0.85);
    assert_eq!(run["outputs"].as_object().unwrap().values().next().unwrap(), &json!([0.0, 0.0, 0.0, 1.0]));
    assert_eq!(run["matches_replay"], true);

    // The shader alone leads to its one draw, and the flags that come back choose the same invocation.
    let found = debug(format!("--shader {} --break {comment}", run["shader"]), "its breakpoint moved");
    assert_eq!((&found["event"], &found["breakpoints"][0]["moved"]), (event, &json!(true)));
    assert!((comment + 1..=first).contains(&(found["hits"][0]["line"].as_u64().unwrap() as usize)));
    let again = debug(format!("{} --break {comment} --watch again", found["invocation"].as_str().unwrap()), "again");
    assert_eq!(again["hits"][0]["variables"], found["hits"][0]["variables"]);

    let never = debug(format!("{orb} --break {last} --if 'reflectance > 0.0'"), "the condition never holds");
    assert_eq!(never["hits"], json!([]));
    for (flags, error) in [
        (format!("--break {last} --if 'shine > 0.0'"), "no variable `shine`"),
        ("--break 999".into(), "no code from line 999 on"),
        ("--break lit.wgsl:1".into(), "has no file lit.wgsl"),
    ] {
        assert!(debug(format!("{orb} {flags}"), error)["error"].is_string());
    }
    let finished = shell.finish().of_the_demo();
    finished.expect_status(0).expect_message("has no code, so its breakpoint moved");
    bench.query(&format!("debug {orb} --stage vertex")).expect_status(2).expect_message("give --vertex");
}

#[test]
fn a_breakpoint_that_is_not_reached_offers_an_invocation_that_does() {
    const DISCARD: u32 = 16;
    let bench = Bench::new();
    bench.capture("--frame 2", "stack");
    let base = bench.ask(&format!("debug --event {} --pixel 12,20 --break {DISCARD}", bench.draw_labelled("base")));
    assert_eq!(json!([base["hits"], base["breakpoints"][0]["reached"]]), json!([[], false]));
    let other =
        bench.ask(&format!("debug {} --break {DISCARD}", base["breakpoints"][0]["reached_by"].as_str().unwrap()));
    let found = json!([other["event"], other["hits"][0]["line"], other["discarded"]]);
    assert_eq!(found, json!([bench.draw_labelled("discarded"), DISCARD, true]));
}
