//! Acceleration structures, ray queries and ray-tracing pipelines.

use crate::bench::{Bench, FILE, Rgba, column, json_lines};
use serde_json::Value;

/// The custom index of the instance that covers a pixel, given the corners of `square`, `bar` and `box`.
fn seen(x: u32, y: u32, corners: [(u32, u32); 3]) -> u8 {
    let shapes = corners.into_iter().zip([(16, 16, 10), (16, 4, 20), (8, 8, 30)]);
    let mut covering = shapes.filter(|((left, top), (width, height, _))| {
        (*left..left + width).contains(&x) && (*top..top + height).contains(&y)
    });
    covering.next().map_or(0, |(_, (.., index))| index)
}

fn still_picture(x: u32, y: u32) -> Rgba {
    let [red, green] = [0, 4].map(|down| seen(x, y, [(8, 8 + down), (32, 8 + down), (8, 40 + down)]));
    [red, green, 0, 255]
}

fn moving_picture(frame: u32) -> impl Fn(u32, u32) -> Rgba {
    move |x, y| {
        let [red, green] = [frame, frame - 1].map(|it| seen(x, y, [(it, 8 + it % 2 * 8), (32, 40), (8, 40)]));
        [red, green, 0, 255]
    }
}

fn captured(options: &str, scene: &str) -> Bench {
    let bench = Bench::new();
    bench.capture(options, scene);
    bench.expect_verified();
    bench
}

#[test]
#[ignore = "needs Mesa 26: ray queries"]
fn structures_are_built_again_from_inputs_that_were_overwritten_and_freed() {
    captured("--frame 3", "ray-query").expect_image("--image color", 64, still_picture);
}

#[test]
#[ignore = "needs Mesa 26: ray queries"]
fn a_shader_can_take_a_structure_by_its_address() {
    captured("--frame 3", "ray-query-by-address").expect_image("--image color", 64, still_picture);
}

#[test]
#[ignore = "needs Mesa 26: ray queries"]
fn builds_and_a_compaction_in_the_frame_are_replayed() {
    captured("--frame 0", "ray-query").expect_image("--image color", 64, still_picture);
}

#[test]
#[ignore = "needs Mesa 26: ray queries"]
fn a_top_level_that_changes_starts_as_the_frame_before_left_it() {
    for frame in [3, 4] {
        captured(&format!("--frame {frame}"), "ray-query-moving").expect_image(
            "--image color",
            64,
            moving_picture(frame),
        );
    }
}

#[test]
#[ignore = "needs Mesa 26: ray queries"]
fn going_back_restores_the_structures() {
    let bench = captured("--frame 3", "ray-query-moving");
    std::fs::write(bench.path("queries"), "verify\ntimeline --samples 2\nverify").unwrap();
    let output = bench.run(&format!("sh -c './framelight shell {FILE} < queries'")).expect_status(0).stdout;
    let answers = json_lines(&output);
    assert!(answers.iter().all(|answer| answer.get("error").is_none()), "{output}");
    assert_eq!([&answers[0]["matches"], &answers[2]["matches"]], [true, true], "{output}");
}

#[test]
#[ignore = "needs Mesa 26: ray-tracing pipelines"]
fn each_kind_of_trace_runs_the_records_that_the_program_chose() {
    for (frame, scene) in [(3, "ray-pipeline-deferred"), (4, "ray-pipeline"), (5, "ray-pipeline")] {
        captured(&format!("--frame {frame}"), scene).expect_image("--image color", 64, |x, y| {
            let [data, group] = match (x, y) {
                (8..24, 8..24) => [70, 4],
                (32..48, 8..12) => [80, 3],
                (8..24, 40..56) => [90, 4],
                (_, ..32) => [50, 2],
                _ => [60, 1],
            };
            [data, group, frame, 255]
        });
    }
}

#[test]
#[ignore = "needs Mesa 26: ray-tracing pipelines"]
fn a_trace_shows_its_shaders_and_its_structure() {
    let bench = captured("--frame 3", "ray-pipeline");
    let mut stages = column(&bench.ask_list("shaders"), "stage");
    stages.sort_by_key(Value::to_string);
    assert_eq!(stages, ["closest_hit", "miss", "ray_generation"]);
    let events = bench.ask_list("events");
    let trace = events.iter().find(|event| event["call"] == "vkCmdTraceRaysKHR").unwrap();
    let inspection = bench.ask(&format!("inspect --event {}", trace["event"])).to_string();
    assert!(inspection.contains("\"world\"") && inspection.contains("\"tracer\""), "{inspection}");
}

#[test]
#[ignore = "needs Mesa 26: ray-tracing pipelines"]
fn any_hit_intersection_and_callable_shaders_run_with_their_records() {
    let bench = captured("--frame 3", "ray-stages");
    bench.expect_image("--image color", 64, |x, y| {
        let red = match (x, y) {
            (8..18, 8..24) | (32..42, 8..12) => 70,
            (8..16, 40..43) => 90,
            _ => 50,
        };
        [red, 0, if x < 32 { 100 } else { 3 }, 255]
    });
    let mut stages = column(&bench.ask_list("shaders"), "stage");
    stages.sort_by_key(Value::to_string);
    assert_eq!(stages, ["any_hit", "callable", "closest_hit", "intersection", "miss", "ray_generation"]);
}
