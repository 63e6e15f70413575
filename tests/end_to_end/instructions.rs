//! Each family of instructions in the debugger, against what the driver made of the same shader.

use crate::bench::{Bench, column};
use serde_json::{Value, json};

const THREADS: [usize; 6] = [0, 5, 10, 15, 19, 30];

/// The scene is verified first, so its buffers hold what the program's own run left.
fn run_threads(variant: &str, threads: &[usize]) -> (Bench, Vec<Value>) {
    let bench = Bench::new();
    bench.capture("--frame 1", &format!("instructions --frames 2 --variant {variant}"));
    bench.expect_verified();
    let events = bench.ask_list("events");
    let event = &events.iter().find(|event| event["call"] == "vkCmdDispatch").unwrap()["event"];
    let width = if variant == "quads" { 4 } else { 16 };
    let id = |thread: &usize| format!("{},{},0", thread / 16 * width + thread % width, thread % 16 / width);
    let runs = bench.ask_all(threads.iter().map(|thread| format!("debug --event {event} --thread {}", id(thread))));
    (bench, runs)
}

/// The first `approximate` floats may be off by the spec's bound for a sine, which others inherit.
fn check(variant: &str, least_results: usize, approximate: usize) {
    let (bench, runs) = run_threads(variant, &THREADS);
    let [floats, words] = ["floats", "words"].map(|name| bench.export_raw(&format!("--buffer {name}")));
    let mut wrong = Vec::new();
    for (thread, run) in THREADS.into_iter().zip(&runs) {
        let outputs = run["outputs"].as_object().unwrap();
        assert!(run["cut_short"].is_null() && outputs.len() >= least_results, "{run}");
        for (name, found) in outputs {
            let (buffer, index) = name.trim_end_matches(']').split_once('[').unwrap();
            let index: usize = index.parse().unwrap();
            let bytes = |buffer: &[u8]| buffer.as_chunks().0[index];
            let (expected, room) = match buffer {
                "words" => (f64::from(u32::from_le_bytes(bytes(&words))), 0.0),
                _ => {
                    let expected = f64::from(f32::from_le_bytes(bytes(&floats)));
                    let room = if index % 256 < approximate { 1.0 / 2048.0 } else { 1e-6 };
                    (expected, f64::max(room, 1e-4 * expected.abs()))
                }
            };
            if !found.as_f64().is_some_and(|found| (found - expected).abs() <= room) || index / 256 != thread {
                wrong.push(format!("thread {thread}: {buffer} {} is {found}, not {expected}", index % 256));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn arithmetic_bits_comparisons_vectors_and_matrices() {
    check("core", 90, 0);
}

/// All but the three that interpolate, which are tested with the fragment stage.
#[test]
fn every_extended_instruction() {
    check("extended", 110, 7);
}

#[test]
fn calls_loops_switches_constants_and_layouts() {
    check("flow", 23, 0);
}

#[test]
fn types_of_8_to_64_bits() {
    check("types", 30, 0);
}

#[test]
fn shared_memory_atomics_and_subgroups() {
    check("groups", 50, 0);
}

#[test]
#[ignore = "needs Mesa 26: a second opinion, with other approximations and another subgroup size"]
fn every_family_on_a_recent_driver() {
    [("core", 0), ("extended", 7), ("flow", 0), ("types", 0), ("groups", 0)]
        .into_iter()
        .for_each(|(variant, approximate)| check(variant, 23, approximate));
}

#[test]
#[ignore = "needs Mesa 26: derivatives in compute shaders, and shared blocks"]
fn threads_take_derivatives_and_share_blocks_that_overlap() {
    check("quads", 4, 0);
    check("overlays", 2, 0);
}

#[test]
fn faults_are_flagged_at_their_lines_and_a_long_loop_is_stopped() {
    let (_, runs) = run_threads("faults", &[0, 1]);
    let alerts = runs[0]["alerts"].as_array().unwrap();
    assert_eq!(column(alerts, "kind"), ["undefined", "nan", "out_of_bounds"]);
    assert_eq!(column(alerts, "line"), [8, 9, 10]);
    assert!(runs[0]["cut_short"].is_null() && runs[0]["matches_replay"] == true, "{}", runs[0]);
    assert!(runs[1]["cut_short"].as_str().unwrap().contains("a loop may never end"));
}

#[test]
fn a_result_that_depends_on_other_threads_is_shown_to_differ() {
    let (bench, runs) = run_threads("tickets", &[0, 5]);
    let words = bench.export_raw("--buffer words");
    let ticket = |thread: usize| u32::from_le_bytes(words.as_chunks().0[256 * thread]);
    // Alone, each thread is the first. On the GPU only one is.
    let (thread, run) = [0, 5].into_iter().zip(&runs).find(|(thread, _)| ticket(*thread) != 0).unwrap();
    let name = format!("words[{}]", 256 * thread);
    assert_eq!(json!([run["matches_replay"], run["differing_outputs"]]), json!([false, [name]]), "{run}");
    let failed = bench.query(&format!("debug {}", run["invocation"].as_str().unwrap())).expect_status(1);
    assert!(failed.stderr.contains("on the GPU others may change what it reads"), "{}", failed.stderr);
    assert_eq!(json!([run["outputs"][&name], run["replayed_outputs"][&name]]), json!([0, ticket(thread)]));
}
