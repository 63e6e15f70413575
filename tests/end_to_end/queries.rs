//! Each query against known answers.

use crate::bench::{Bench, FILE, color_of_frame, column, find_all, json_lines, stack_picture};
use serde_json::{Value, json};
use std::process::Stdio;

const STACK_LABELS: [&str; 8] =
    ["base", "behind", "stencilled", "backface", "scissored", "discarded", "elsewhere", "glass"];

fn captured(scene: &str) -> Bench {
    Bench::captured("--frame 3", scene)
}

#[test]
fn info_describes_each_frame() {
    let bench = Bench::new();
    bench.capture("--frame 3 --frames 2", "stack --window");
    let info = bench.ask("info");
    assert_eq!(info["trigger"], json!({ "frame": 3, "reason": "frame", "condition": null }));
    assert!(info["format_version"].is_u64() && info["crash"].is_null() && info["system"]["gpu"] != "", "{info}");
    assert_eq!(info["program"]["arguments"], json!(["stack", "--window"]));
    assert_eq!(info["program"]["application"], "scenes");
    let frames = info["frames"].as_array().unwrap();
    assert_eq!(column(frames, "number"), [3, 4]);
    assert_eq!(column(frames, "presents"), [1, 1]);
    assert_eq!(column(frames, "draws"), [8, 8]);
    assert!(frames.iter().all(|frame| ["duration_ms", "cpu_ms", "gpu_ms"].iter().all(|time| frame[time].is_f64())));
    assert!(bench.query("info").expect_status(0).stdout.contains("frame 3"));
}

#[test]
fn events_come_in_order_with_their_labels() {
    let bench = captured("stack --window");
    let events = bench.ask_list("events");
    assert_eq!(column(&events, "event"), (0..events.len()).collect::<Vec<_>>());
    let in_order = [
        "vkWaitForFences",
        "vkAcquireNextImageKHR",
        "vkQueueSubmit",
        "vkCmdClearColorImage",
        "vkCmdBeginRenderPass",
        "vkCmdClearAttachments",
        "vkCmdEndRenderPass",
        "vkCmdCopyBufferToImage",
        "vkCmdBlitImage",
        "vkQueuePresentKHR",
    ];
    let mut calls = column(&events, "call");
    calls.retain(|call| in_order.iter().any(|name| call == name));
    assert_eq!(calls, in_order);

    let draws = bench.ask_list("events --draws");
    assert_eq!(column(&draws, "labels"), STACK_LABELS.map(|label| json!(["stack", label])));
    assert!(draws.iter().all(|draw| *draw == events[draw["event"].as_u64().unwrap() as usize]));
    let table = bench.query("events --draws").expect_status(0).stdout;
    assert!(table.lines().count() == 9 && table.ends_with("stack / glass\n"), "{table}");
}

#[test]
fn inspect_gives_arguments_state_and_shader_variables() {
    let bench = captured("material");
    let event = &bench.ask_list("events --draws")[0]["event"];
    let draw = bench.ask(&format!("inspect --event {event}"));
    assert_eq!(draw["call"], "vkCmdDrawIndexed");
    let arguments = ["indexCount", "instanceCount", "firstIndex"].map(|name| &draw["arguments"][name]);
    assert_eq!(json!(arguments), json!([6, 1, 2]));
    assert!(draw["stack"] == json!([]) && draw["stack_missing"].is_string());

    let state = &draw["state"];
    for (name, expected) in [
        ("twist", json!([[0.0, 1.0], [1.0, 0.0]])),
        ("tint", json!([0.2, 0.4, 0.6, 1.0])),
        (
            "lights",
            json!([{ "direction": [1.0, 2.0, 3.0], "strength": 0.25 }, { "direction": [4.0, 5.0, 6.0], "strength": 0.75 }]),
        ),
        ("shift", json!([-0.5, -0.5])),
        ("generation", json!(-4)),
    ] {
        assert_eq!(find_all(state, name), [&expected], "{name} in {state:#}");
    }
    for bound in ["textured", "material", "albedo", "geometry", "color"] {
        assert!(find_all(state, "name").contains(&&json!(bound)), "{bound} is not in {state:#}");
    }
    for constant in ["VK_INDEX_TYPE_UINT16", "VK_FORMAT_R32G32_SFLOAT", "VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST"] {
        assert!(state.to_string().contains(constant), "{constant} is not in {state:#}");
    }
    let text = bench.query(&format!("inspect --event {event}")).expect_status(0).stdout;
    assert!(text.contains("tint: [0.2, 0.4, 0.6, 1.0]"), "{text}");
}

#[test]
fn resources_are_found_by_name_or_id() {
    let bench = captured("material");
    let resources = bench.ask_list("resources");
    let named = |name: &str| resources.iter().filter(|resource| resource["name"] == name).cloned().collect::<Vec<_>>();
    for (name, kind) in [("color", "Image"), ("albedo", "Image"), ("material", "Buffer"), ("textured", "Pipeline")] {
        assert_eq!(column(&named(name), "kind"), [kind]);
    }
    let albedo = bench.ask(&format!("resources --id {}", named("albedo")[0]["id"]));
    assert_eq!(albedo["call"], "vkCreateImage");
    // The layer adds a usage of its own, which is not the program's.
    let usage = json!(["VK_IMAGE_USAGE_TRANSFER_DST_BIT", "VK_IMAGE_USAGE_SAMPLED_BIT"]);
    assert_eq!(albedo["arguments"]["pCreateInfo"]["usage"], usage);

    let ids = column(&named("geometry"), "id");
    bench
        .query("export --buffer geometry -o x.raw")
        .expect_status(2)
        .expect_message(&format!("{}, {}", ids[0], ids[1]));
    let indices = [9u16, 9, 0, 1, 2, 2, 1, 3].map(u16::to_le_bytes);
    assert_eq!(bench.export_raw(&format!("--buffer {}", ids[1])), indices.as_flattened());
}

#[test]
fn export_gives_an_image_at_any_event() {
    let bench = captured("stack --window");
    bench.expect_image("--image color", 64, stack_picture(3));
    bench.expect_image("--image presented", 64, stack_picture(3));
    let in_square = |x, y| (8..32).contains(&x) && (8..32).contains(&y);
    let after_base = format!("--image color --event {}", bench.draw_labelled("base"));
    bench.expect_image(&after_base, 64, |x, y| if in_square(x, y) { [255, 0, 0, 255] } else { [0, 0, 51, 255] });
    bench.query("export --image color --event 0 -o early.png").expect_status(0).expect_message("not saved");

    // Raw is in the image's own format, and the window's is BGRA.
    let at = 20 * 64 + 12;
    assert_eq!(bench.export_raw("--image presented:0").as_chunks().0[at], [0, 102, 255, 255]);
    assert_eq!(f32::from_le_bytes(bench.export_raw("--image depth").as_chunks().0[at]), 0.25);
    let stencil = bench.export_raw("--image depth --stencil");
    assert_eq!((stencil.len(), stencil[at], stencil[0]), (64 * 64, 7, 0));
}

#[test]
fn export_gives_a_texture_and_what_was_drawn_with_it() {
    let bench = captured("material");
    assert_eq!(
        bench.export_raw("--image albedo"),
        [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255; 4]].concat()
    );
    bench.expect_image("--image color", 64, |x, y| match (x, y) {
        (16..32, 16..32) => [51, 0, 0, 255],
        (32..48, 16..32) => [0, 0, 153, 255],
        (16..32, 32..48) => [0, 102, 0, 255],
        (32..48, 32..48) => [51, 102, 153, 255],
        _ => [0, 0, 0, 255],
    });
}

#[test]
fn shaders_have_their_own_source_or_a_decompiled_one() {
    let bench = captured("material");
    let shaders = bench.ask_list("shaders");
    let draws = json!(column(&bench.ask_list("events --draws"), "event"));
    assert_eq!(column(&shaders, "events"), [draws.clone(), draws]);
    let of_stage = |stage: &str| shaders.iter().find(|shader| shader["stage"] == stage).unwrap();
    let (vertex, fragment) = (of_stage("vertex"), of_stage("fragment"));
    assert_eq!((&vertex["origin"], &fragment["origin"]), (&json!("embedded"), &json!("decompiled")));
    let written = include_str!("../scenes/shaders/material.vert");
    assert_eq!(vertex["source"].as_str().unwrap().trim_end(), written.trim_end());
    let decompiled = fragment["source"].as_str().unwrap();
    assert!(decompiled.contains("material.tint") && decompiled.contains("texture(albedo"), "{decompiled}");
    assert_eq!(bench.query(&format!("shaders --shader {}", vertex["shader"])).expect_status(0).stdout, written);
    assert_eq!(bench.query("shaders").expect_status(0).stdout.lines().count(), 3);
}

#[test]
fn the_timeline_has_every_draw_and_the_pass() {
    let bench = captured("stack");
    let timeline = bench.ask("timeline --samples 4");
    assert_eq!(timeline["samples"], 4);
    let timed = timeline["events"].as_array().unwrap();
    let draws: Vec<Value> = timed.iter().filter(|event| event["call"] == "vkCmdDraw").cloned().collect();
    assert_eq!(column(&draws, "event"), column(&bench.ask_list("events --draws"), "event"));
    for event in timed {
        let times = ["low_us", "median_us", "high_us"].map(|name| event[name].as_f64().unwrap());
        assert!(times[0] >= 0.0 && times.is_sorted() && event["counters"].is_object(), "{event}");
    }
    let events = bench.ask_list("events");
    let ends =
        ["first_event", "last_event"].map(|end| &events[timeline["passes"][0][end].as_u64().unwrap() as usize]["call"]);
    assert_eq!(ends, ["vkCmdBeginRenderPass", "vkCmdEndRenderPass"]);
    assert_eq!(bench.ask("timeline --top 2")["events"].as_array().unwrap().len(), 2);
}

#[test]
fn the_shell_answers_each_line_and_outlives_errors() {
    let bench = Bench::new();
    bench.capture("--frame 3 --frames 3", "stack");
    let mut shell = bench.start(&format!("./framelight shell {FILE}"));
    shell.type_line("info");
    // An answer comes at once, not when the input ends.
    shell.wait_for("format_version");
    for line in ["fly", "events --frame 99", "history --image color", "export --image 'color", "", "events --draws"] {
        shell.type_line(line);
    }
    // Seeking back and forth must not leave one frame's contents in another.
    let frames = [5, 3, 4, 3];
    for (index, frame) in frames.iter().enumerate() {
        shell.type_line(&format!("export --image color --frame {frame} -o 'seek {index}.raw'"));
    }
    let output = shell.finish().expect_status(0).stdout;
    let answers = json_lines(&output);
    assert_eq!(answers.len(), 10, "{output}");
    for (answer, cause) in answers[1..].iter().zip(["no query \"fly\"", "frames 3 to 5", "--pixel", "quote"]) {
        assert!(answer["error"].as_str().unwrap().contains(cause), "{answer}");
    }
    assert_eq!(answers[5], bench.ask("events --draws"));
    for (index, frame) in frames.into_iter().enumerate() {
        let bytes = std::fs::read(bench.path(&format!("seek {index}.raw"))).unwrap();
        assert_eq!(bytes.as_chunks().0[40], color_of_frame(frame));
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let bench = captured("stack");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = bench.command(&format!("./framelight events {FILE}"));
    let output = command.stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr)), (Some(0), "".into()));
}
