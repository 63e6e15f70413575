//! Costs and counters as replayed.

use crate::bench::{Bench, FILE, column, json_lines};
use framelight_tests::{Running, stand_in_variables};
use serde_json::{Value, json};

fn captured(scene: &str) -> Bench {
    Bench::captured("--frame 1", &format!("{scene} --frames 2"))
}

fn events_of(timeline: &Value, call: &str) -> Vec<Value> {
    timeline["events"].as_array().unwrap().iter().filter(|event| event["call"] == call).cloned().collect()
}

/// The timeline on a device that seems to be a GPU with hardware counters. `tests/stand_in` says what they count.
fn on_stand_in(bench: &Bench, flags: &str) -> Value {
    let mut command = bench.command(&format!("./framelight timeline {FILE} --samples 1 --json {flags}"));
    Running::start(command.envs(stand_in_variables(&bench.path("stand-in")))).finish().expect_status(0).json()
}

#[test]
fn the_dearest_draws_cost_most_in_isolation() {
    let timeline = captured("costs --variant 3").ask("timeline --samples 3 --no-counters --sort median_us");
    let draws = events_of(&timeline, "vkCmdDraw");
    let position = |rank: u32| draws.iter().position(|draw| draw["labels"] == json!([format!("cost {rank}")])).unwrap();
    // Their loops differ fiftyfold, and one stall of the machine does not move a median of three.
    assert!(position(15) < position(0), "{timeline}");
    assert!(draws.iter().rev().map(|draw| draw["median_us"].as_f64()).is_sorted(), "{timeline}");
    assert!(draws.iter().all(|draw| draw["start_us"].is_f64() && draw["in_frame_us"].is_f64()), "{timeline}");
}

#[test]
fn times_in_the_frame_can_be_taken_alone() {
    let timeline = on_stand_in(&captured("stack"), "--in-frame --no-counters");
    let draws = events_of(&timeline, "vkCmdDraw");
    assert!(
        !draws.is_empty() && timeline["notes"][0].as_str().unwrap().contains("no event was isolated"),
        "{timeline}"
    );
    let differ = |draw: &Value| draw["median_us"].as_f64().unwrap() - draw["in_frame_us"].as_f64().unwrap();
    assert!(draws.iter().all(|draw| differ(draw).abs() < 1e-3), "{timeline}");
}

#[test]
fn samples_that_are_recorded_once_are_each_measured_and_leave_the_frame_as_it_was() {
    let answers_on_stand_in = |bench: Bench| {
        std::fs::write(bench.path("queries"), "timeline --samples 4 --no-counters\nverify").unwrap();
        let mut shell = bench.command(&format!("sh -c './framelight shell {FILE} < queries'"));
        let output = Running::start(shell.envs(stand_in_variables(&bench.path("stand-in")))).finish().expect_status(0);
        json_lines(&output.stdout)
    };
    let differ = |time: &Value| time["low_us"].as_f64().unwrap() < time["high_us"].as_f64().unwrap();
    for flags in ["", "--dynamic-rendering"] {
        let answers = answers_on_stand_in(captured(&format!("stack {flags}")));
        assert!(differ(&answers[0]["total"]) && answers[1]["matches"] == true, "{answers:?}");
    }
    // The stand-in's timestamps enclose no draw's work, so every draw may cost nothing. They do enclose a dispatch's.
    let answers = answers_on_stand_in(Bench::captured("--frame 2", "deadline --at 9 --frames 3"));
    assert!(differ(&events_of(&answers[0], "vkCmdDispatch")[0]), "{answers:?}");
}

#[test]
fn counters_say_what_each_draw_did() {
    let timeline = captured("stack").ask("timeline --samples 1");
    let counters = column(&events_of(&timeline, "vkCmdDraw"), "counters");
    assert_eq!(column(&counters, "vertices"), [6, 6, 6, 6, 6, 6, 6, 12]);
    assert_eq!(column(&counters, "primitives"), [2, 2, 2, 2, 2, 2, 2, 4]);
    assert_eq!(column(&counters, "samples_passed"), [24 * 24, 0, 0, 0, 0, 0, 32 * 8, 2 * 24 * 24]);
    assert!(counters[0]["fragment_invocations"].as_u64().unwrap() >= 24 * 24, "{timeline}");
    assert!(counters[0]["vertex_invocations"].as_u64().unwrap() >= 6, "{timeline}");
    assert_eq!(events_of(&timeline, "vkCmdCopyBufferToImage")[0]["counters"], json!({}));

    let dispatch = &events_of(&captured("counters").ask("timeline --samples 1"), "vkCmdDispatch")[0];
    assert_eq!(dispatch["counters"]["compute_invocations"], 64);
}

#[test]
fn the_table_sorts_by_any_column_and_exports() {
    let bench = captured("stack");
    let sorted = bench.ask("timeline --samples 1 --sort samples_passed --top 3 --csv out.csv");
    let labels = [["stack", "glass"], ["stack", "base"], ["stack", "elsewhere"]];
    assert_eq!(column(sorted["events"].as_array().unwrap(), "labels"), labels.map(|it| json!(it)));
    let csv = std::fs::read_to_string(bench.path("out.csv")).unwrap();
    let rows: Vec<Vec<_>> = csv.lines().map(|line| line.split(',').collect()).collect();
    let cells = |name| {
        let at = rows[0].iter().position(|heading| *heading == name).unwrap();
        rows[1..].iter().map(|row| row[at]).collect::<Vec<_>>()
    };
    assert_eq!(cells("labels"), ["stack / glass", "stack / base", "stack / elsewhere"]);
    assert_eq!(cells("samples_passed"), ["1152", "576", "256"]);
    bench.query("timeline --sort cost").expect_status(2).expect_message("samples_passed");
    bench.query("timeline --csv nowhere/out.csv").expect_status(1).expect_message("nowhere/out.csv");
}

#[test]
fn a_driver_with_hardware_counters_and_register_counts_gives_them() {
    let timeline = on_stand_in(&captured("stack"), "");
    assert_eq!(timeline["notes"], json!([]));
    let counters = column(&events_of(&timeline, "vkCmdDraw"), "counters");
    assert_eq!(column(&counters, "hw_draws"), [1; 8]);
    assert_eq!(column(&counters, "hw_vertices_fetched"), [6, 6, 6, 6, 6, 6, 6, 12]);
    assert_eq!(column(&counters, "hw_shaders_busy"), [12.5, 12.5, 12.5, 12.5, 12.5, 12.5, 12.5, 25.0]);
    assert_eq!(column(&counters, "vertex_register_count"), [16; 8]);
    assert_eq!(column(&counters, "fragment_register_count"), [32; 8]);
    let names = counters[0].as_object().unwrap().keys();
    assert_eq!(names.filter(|name| name.starts_with("hw_") || name.contains("_count")).count(), 5, "{timeline}");
}

/// On a GPU the pass is left around each draw, which these make hard.
const HARD_PASSES: [&str; 6] = ["subpasses", "multiview", "multisampled", "queries", "stream-out", "command-buffers"];

#[track_caller]
fn expect_at_each_draw(bench: &Bench, timeline: &Value, pointer: &str) {
    for draw in bench.ask_list("events --draws") {
        let timed = timeline["events"].as_array().unwrap().iter().find(|it| it["event"] == draw["event"]).unwrap();
        assert!(timed.pointer(pointer).is_some_and(Value::is_number), "{pointer}: {timed}");
    }
}

#[test]
fn draws_are_isolated_and_counted_in_any_pass() {
    for bench in HARD_PASSES.map(captured) {
        expect_at_each_draw(&bench, &on_stand_in(&bench, "--no-counters"), "/median_us");
        expect_at_each_draw(&bench, &bench.ask("timeline --samples 1"), "/counters/samples_passed");
    }
}

#[test]
#[ignore = "needs Mesa 26: its validation layer, as older ones crash on other queries in a second pass of counters"]
fn hardware_counters_are_taken_in_any_pass() {
    for bench in HARD_PASSES.map(captured) {
        expect_at_each_draw(&bench, &on_stand_in(&bench, ""), "/counters/hw_draws");
    }
}
