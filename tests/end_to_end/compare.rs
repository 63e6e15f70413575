//! Two draws side by side, and one resource's page.

use crate::bench::{Bench, column};
use serde_json::{Value, json};

/// Each difference but those of handles and offsets, as its topic, its name and its two values.
fn differences(bench: &Bench, flags: &str) -> Vec<Value> {
    let answer = bench.query(&format!("compare {flags} --json")).expect_status(1).json();
    let listed = answer["differences"].as_array().unwrap().iter().filter(|it| it["topic"] != "objects");
    let short = |value: &Value| value.get("name").unwrap_or(value).clone();
    let row = |it: &Value| json!([it["topic"], it["name"], short(&it["value"]), short(&it["against"]), it["flag"]]);
    listed.map(row).collect()
}

fn events_of(bench: &Bench, call: &str) -> Vec<Value> {
    column(&bench.ask_list("events").into_iter().filter(|it| it["call"] == call).collect::<Vec<_>>(), "event")
}

#[test]
fn two_draws_differ_in_just_what_the_scene_changes() {
    let bench = Bench::new();
    bench.capture("--frame 2 --frames 2", "twins");
    let [works, broken] = ["works", "broken"].map(|label| bench.draw_labelled(label));
    let expected = [
        json!(["state", "rasterization.cull_mode", ["VK_CULL_MODE_BACK_BIT"], ["VK_CULL_MODE_NONE"], null]),
        json!(["uniforms", "material.tint", [0.0, 0.0, 0.0, 0.0], [1.0, 1.0, 1.0, 1.0], "all zero"]),
        json!(["uniforms", "material.lights[1].strength", 0.5, 0.75, null]),
        json!(["uniforms", "placement.shift", [0.0, -0.5], [-1.0, -0.5], null]),
        json!(["bindings", "albedo.image", "stand-in", "albedo", null]),
        json!([
            "vertex_input",
            "vertex_buffer_0.contents",
            "48 bytes; from byte 44: 00 00 00 40",
            "48 bytes; from byte 44: 00 00 80 3f",
            null
        ]),
        json!(["arguments", "instanceCount", 2, 1, null]),
    ];
    assert_eq!(differences(&bench, &format!("--event {broken} --against {works}")), expected);
    assert_eq!(
        differences(&bench, &format!("--frame 3 --event {works} --against-frame 2 --against {works}")),
        [json!(["uniforms", "placement.generation", -4, -3, null])]
    );
    assert_eq!(bench.ask(&format!("compare --event {works} --against {works}"))["differs"], false);

    let dispatches = events_of(&bench, "vkCmdDispatch");
    assert_eq!(
        differences(&bench, &format!("--event {} --against {}", dispatches[1], dispatches[0])),
        [json!(["arguments", "groupCountX", 3, 1, null])]
    );
    let mixed = bench.query(&format!("compare --event {works} --against {}", dispatches[0]));
    mixed.expect_status(2).expect_message("two draws or two dispatches");
    bench.query(&format!("compare --event {works} --against 0")).expect_status(2).expect_message("choose a draw");
}

#[test]
fn each_kind_of_object_lists_the_events_that_use_it() {
    let bench = Bench::new();
    bench.capture("--frame 2", "twins");
    let [works, broken] = ["works", "broken"].map(|label| bench.draw_labelled(label));
    let with = |page: &Value, access: &str| {
        let usage = page["usage"].as_array().unwrap().iter().filter(|it| it["access"] == access);
        usage.map(|it| it["event"].as_u64().unwrap()).collect::<Vec<_>>()
    };
    let state = bench.ask(&format!("inspect --event {broken}"))["state"].clone();
    let texture = &state["descriptors"]["albedo"];
    let ids = [&texture["view"], &texture["sampler"], &state["shaders"]["fragment"]["module"]];
    let names = ["stand-in", "'broken set'", "'broken pipeline'", "'broken material'", "'broken vertices'"];
    for object in ids.map(|link| link["id"].to_string()).into_iter().chain(names.map(String::from)) {
        assert_eq!(with(&bench.ask(&format!("resource {object}")), "read"), [broken], "{object}");
    }
    let pipeline = bench.ask("resource 'broken pipeline'");
    assert_eq!(json!(with(&pipeline, "mention")), json!([events_of(&bench, "vkCmdBindPipeline")[1]]));
    let parents = column(pipeline["properties"]["made_from"].as_array().unwrap(), "kind");
    assert_eq!(parents, ["RenderPass", "ShaderModule", "ShaderModule", "PipelineLayout"]);

    let color = bench.ask("resource color");
    let begin = events_of(&bench, "vkCmdBeginRenderPass")[0].as_u64().unwrap();
    assert_eq!((with(&color, "barrier"), with(&color, "write")), (vec![begin - 1], vec![begin, works, broken]));
    assert_eq!(column(color["properties"]["used_by"].as_array().unwrap(), "kind"), ["ImageView"]);
    bench.query("resource colour").expect_status(2).expect_message("the names are");
}

#[test]
fn aliased_images_name_each_other_and_their_memory_has_the_uses_of_both() {
    let bench = Bench::new();
    bench.capture("--frame 2", "aliased-images");
    let shared = |page: &Value| column(page["properties"]["memory_shared_with"].as_array().unwrap(), "name");
    let first = bench.ask("resource first");
    assert_eq!((shared(&first), shared(&bench.ask("resource color"))), (vec![json!("second")], vec![]));
    assert_eq!(first["properties"]["memory_offset"], 0);
    assert!(first["properties"]["memory_size"].as_u64().unwrap() >= 64 * 64 * 4);

    let memory = bench.ask(&format!("resource {}", first["properties"]["memory"]["id"]));
    assert_eq!(first["properties"]["memory_type"], memory["arguments"]["pAllocateInfo"]["memoryTypeIndex"]);
    assert_eq!(column(&column(memory["bound"].as_array().unwrap(), "resource"), "name"), ["first", "second"]);
    let writes = memory["usage"].as_array().unwrap().iter().filter(|it| it["access"] == "write");
    let roles: Vec<_> = writes.map(|it| it["role"].as_str().unwrap().split_once('"').unwrap().1).collect();
    assert_eq!(roles, ["first\": cleared", "second\": cleared"]);
}
