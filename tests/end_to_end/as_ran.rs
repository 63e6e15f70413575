//! The timeline of the program's own run, and the trace that holds it.

use crate::bench::{Bench, column};
use serde_json::Value;
use std::collections::BTreeMap;

fn capture() -> Bench {
    Bench::captured("--frame 5 --frames 3", "hitch --variant wait --at 6 --window")
}

#[test]
fn each_thread_and_queue_has_its_own_track() {
    let as_ran = capture().ask("timeline --as-ran --frame 6");
    let tracks = as_ran["tracks"].as_array().unwrap();
    let slices = |name: &str| {
        let track = tracks.iter().find(|track| track["name"].as_str().unwrap().starts_with(name));
        track.unwrap_or_else(|| panic!("no {name} in {as_ran:#}"))["slices"].as_array().unwrap()
    };
    for kind in ["recording", "submit", "wait", "present"] {
        assert!(column(slices("scenes"), "kind").contains(&kind.into()), "no {kind} in {as_ran:#}");
    }
    // The frame's own submit runs only after another thread's signal.
    let signalling = tracks.iter().find(|track| track["slices"][0]["name"] == "vkSignalSemaphore").unwrap();
    let drawn = slices("GPU").iter().find(|slice| slice["frame"] == 6 && slice["text"] == "3 draws, 1 copy").unwrap();
    assert!(drawn["start_us"].as_f64().unwrap() > signalling["slices"][0]["start_us"].as_f64().unwrap());
}

#[test]
fn a_trace_holds_both_axes_and_its_slices_nest() {
    let bench = capture();
    for query in ["timeline --trace trace.json", "export -o trace.json"] {
        bench.query(query).expect_status(0);
        let trace: Value = serde_json::from_slice(&std::fs::read(bench.path("trace.json")).unwrap()).unwrap();
        std::fs::remove_file(bench.path("trace.json")).unwrap();
        let events = trace["traceEvents"].as_array().unwrap();
        let names_in = |process: &str| {
            let is_it =
                |it: &&Value| it["name"] == "process_name" && it["args"]["name"].as_str().unwrap().starts_with(process);
            let id = &events.iter().find(is_it).unwrap()["pid"];
            events
                .iter()
                .filter(|it| it["ph"] == "X" && it["pid"] == *id)
                .map(|it| it["name"].as_str().unwrap())
                .collect::<Vec<_>>()
        };
        assert!(["Frame 5", "Frame 7", "vkWaitForFences"].iter().all(|name| names_in("As it ran").contains(name)));
        assert_eq!(
            names_in("As replayed")[1..],
            ["sky", "vkCmdDraw", "middle", "vkCmdDraw", "marker", "vkCmdDraw", "vkCmdBlitImage"]
        );

        let mut open = BTreeMap::<u64, Vec<i64>>::new();
        for slice in events.iter().filter(|event| event["ph"] == "X") {
            let [start, length] = ["ts", "dur"].map(|field| (slice[field].as_f64().unwrap() * 1e3).round() as i64);
            let ends = open.entry(slice["tid"].as_u64().unwrap()).or_default();
            ends.retain(|end| *end > start);
            assert!(start >= 0 && ends.iter().all(|end| start + length <= *end), "{slice}");
            ends.push(start + length);
        }
    }
    assert!(bench.query("export -o trace.png").expect_status(2).stderr.contains("--image"));
}
