//! Device-generated commands and indirect copies.

use crate::bench::{Bench, column, find_all, words_of};
use crate::features::{FRAME, check};
use serde_json::{Value, json};

const EXECUTE: &str = "vkCmdExecuteGeneratedCommandsEXT";

/// The entries that generated commands made. Each must have one fragment.
fn sequences(history: &[Value]) -> Vec<Value> {
    let entries = history.iter().filter(|entry| entry["call"] == EXECUTE);
    entries.inspect(|entry| assert_eq!(entry["fragments"].as_array().unwrap().len(), 1, "{entry}")).cloned().collect()
}

#[test]
#[ignore = "needs Mesa 26: device-generated commands"]
fn each_generated_draw_is_replayed_and_has_its_own_history() {
    for scene in ["generated-draws", "generated-draws --dynamic-rendering"] {
        let (bench, histories) = check(scene, 9);
        let counts: Vec<_> = histories.iter().map(|history| sequences(history).len()).collect();
        assert_eq!(counts, [2, 1, 1, 1, 1, 1, 1, 1, 1]);
        let indices = [0, 1, 2, 4].map(|patch| column(&sequences(&histories[patch]), "sequence"));
        assert_eq!(json!(indices), json!([[0, 1], [3], [4], [1]]));

        let inspection = bench.ask(&format!("inspect --event {}", bench.draw_labelled("chosen")));
        let generated = find_all(&inspection, "generated_commands")[0];
        assert_eq!(generated["count"], 5);
        assert_eq!(find_all(generated, "index"), [0, 1, 3, 4]);
        let pipelines: Vec<_> = find_all(generated, "pipeline").into_iter().map(|it| &it["name"]).collect();
        assert_eq!(pipelines, ["initial", "initial", "early", "odd"]);
        assert_eq!(find_all(&generated["sequences"][0]["push_constants"], "color")[0], &json!([1.0, 0.0, 0.0, 1.0]));
    }
}

#[test]
#[ignore = "needs Mesa 26: device-generated commands"]
fn an_execution_set_changes_from_frame_to_frame() {
    let bench = Bench::new();
    bench.capture("--frame 0 --frames 3", "generated-draws --window");
    bench.expect_verified();
    for frame in 0..3 {
        let picture = bench.export_raw(&format!("--image color --frame {frame}"));
        assert_eq!(picture[4 * 32..][..4], [10 + frame, 20, 200, 255]);
    }
}

#[test]
#[ignore = "needs Mesa 26: device-generated commands"]
fn generated_draws_choose_shader_objects() {
    let (_, histories) = check("generated-shaders", 4);
    assert_eq!([2, 3].map(|patch| sequences(&histories[patch]).len()), [1, 1]);
}

#[test]
#[ignore = "needs Mesa 26: device-generated commands"]
fn what_a_pipeline_of_the_execution_set_stores_is_kept_and_compared() {
    assert_eq!(check_sums("generated-dispatches")["compared_buffers"], 2);
}

#[test]
#[ignore = "needs Mesa 26: device-generated commands"]
fn a_commands_layout_may_describe_its_pipeline_layout() {
    check_sums("generated-dispatches --variant described-layout");
}

#[test]
#[ignore = "needs Mesa 26: device-generated commands and descriptor heaps"]
fn a_sequence_pushes_an_address_that_a_mapping_follows() {
    check_sums("generated-push-data");
}

fn check_sums(scene: &str) -> Value {
    let bench = Bench::new();
    bench.capture("--frame 3", scene);
    assert_eq!(words_of(&bench.export_raw("--buffer sums --event 0")), [3 * 10, 0, 3 * 21]);
    assert_eq!(words_of(&bench.export_raw("--buffer sums")), [4 * 10, 0, 4 * 21]);
    bench.expect_verified()
}

#[test]
#[ignore = "needs Mesa 26: device-generated commands"]
fn generated_commands_trace_rays() {
    let pictures = ["ray-pipeline-generated", "ray-pipeline"].map(|scene| {
        let bench = Bench::new();
        bench.capture("--frame 3", scene);
        bench.expect_verified();
        bench.export_raw("--image color")
    });
    assert_eq!(pictures[0][4 * (64 * 10 + 10)..][..4], [70, 4, 3, 255]);
    assert!(pictures[0] == pictures[1]);
}

#[test]
#[ignore = "needs Mesa 26: indirect copies"]
fn indirect_copies_are_replayed_from_what_their_buffers_held() {
    let (bench, histories) = check("indirect-copies", 2);
    assert_eq!(column(&histories[1], "call"), ["vkCmdClearColorImage", "vkCmdCopyMemoryToImageIndirectKHR"]);
    assert_eq!(bench.export_raw("--buffer relay"), [FRAME + 11, 10, 200, 255].repeat(256));
}
