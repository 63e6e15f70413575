//! What the queries say of an OpenGL program, which `tests/gl/reading.c` describes.

use crate::bench::{BLUE, Bench, FILE, GREEN, RED, column};
use serde_json::{Value, json};

fn captured() -> Bench {
    let bench = Bench::new();
    framelight_tests::gl_program("reading", &bench.path(""));
    bench.open_display();
    bench.framelight(&format!("capture --gl --stacks --frame 1 --frames 2 -o {FILE} -- ./reading")).expect_status(0);
    bench
}

fn gl_calls(list: &[Value]) -> Vec<Value> {
    column(&column(list, "gl"), "call")
}

#[test]
fn the_events_are_the_programs_own_calls_with_their_state() {
    let bench = captured();
    bench.expect_verified();
    let info = bench.ask("info");
    assert!(info["gl"]["note"].as_str().unwrap().contains("Zink") && info["gl"]["contexts"][0]["profile"] == "core");

    let mut own = bench.ask_list("events");
    own.retain(|event| event["call"] == event["gl"]["call"]);
    let expected = "PushDebugGroup BindFramebuffer Viewport ClearColor Clear UseProgram GetUniformLocation Uniform4f \
        DrawArrays PopDebugGroup PushDebugGroup BindFramebuffer Viewport ClearColor Clear Enable Scissor \
        ClearBufferfv Disable UseProgram DrawArrays PopDebugGroup DrawArrays DrawArrays GetError XSwapBuffers";
    assert_eq!(gl_calls(&own), expected.split(' ').map(|name| format!("gl{name}")).collect::<Vec<_>>());

    let draws = bench.ask_list("events --draws");
    assert_eq!(column(&draws, "labels"), [json!(["offscreen"]), json!(["screen"]), json!([]), json!([])]);
    assert!(draws[..2].iter().all(|draw| draw["call"].as_str().unwrap().starts_with("vkCmdDraw")));
    assert_eq!(draws[0]["gl"]["arguments"], json!({ "mode": "GL_TRIANGLE_STRIP", "first": 0, "count": 4 }));
    assert_eq!(draws[2]["gl"]["reason"], "its count is 0");
    assert_eq!(draws[3]["gl"]["error"], "GL_INVALID_VALUE");
    bench.query(&format!("visibility --event {}", draws[2]["event"])).expect_message("its count is 0");

    let flat = bench.ask(&format!("inspect --event {}", draws[0]["event"]));
    let state = &flat["gl"]["state"];
    assert_eq!(state["uniforms"]["tint"], json!([1.0, 0.0, 0.0, 1.0]));
    assert_eq!(json!([state["program"]["vertex"], state["program"]["fragment"]]), flat["shaders"]);
    assert_eq!(state["vertex_arrays"]["corner"]["size"], 2);
    assert_eq!(state["framebuffer"]["GL_COLOR_ATTACHMENT0"]["image"]["name"], "canvas");
    assert_eq!(flat["stack"][0]["source"], "        glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);");

    // The GL call's own event stands for its Vulkan draw.
    let textured = bench.ask(&format!("inspect --event {}", draws[1]["gl"]["event"]));
    assert_eq!(textured["gl"]["state"]["textures"]["picture"]["image"], textured["inputs"][0]["image"]);
    assert_eq!(textured["inputs"][0]["image"]["name"], "canvas");

    let timeline = bench.ask("timeline --samples 1");
    let timed = gl_calls(timeline["events"].as_array().unwrap());
    assert_eq!(timed.iter().filter(|call| *call == "glDrawArrays").count(), 2);
    let changes = bench.query("diff --frame 2 --against 1 --json").expect_status(1).json()["uniforms"].clone();
    let tint = changes.as_array().unwrap().iter().find(|change| change["name"] == "tint");
    assert!(
        tint.is_some_and(|it| it["new"] == json!([1.0, 0.0, 0.0, 0.5]) && it["call"] == "glDrawArrays"),
        "{changes}"
    );
    bench.ask("explain --frame 2 --against 1");
}

#[test]
fn every_image_and_pixel_counts_from_the_top_as_shown() {
    let bench = captured();
    bench.expect_image("--image canvas", 16, |x, y| if x < 8 && y >= 8 { RED } else { BLUE });
    bench.expect_image("--image presented", 64, |x, y| match (x, y) {
        (..16, 48..) => RED,
        (..32, 32..) | (56.., ..8) => BLUE,
        _ => GREEN,
    });
    assert_eq!(bench.export_raw("--image canvas")[..4], RED, "raw bytes are in the order of glReadPixels");

    let history = |flags: &str| bench.ask_list(&format!("history {flags}"));
    assert_eq!(gl_calls(&history("--image canvas --pixel 2,2")), ["glClear"]);
    assert_eq!(gl_calls(&history("--image canvas --pixel 2,14")), ["glClear", "glDrawArrays"]);
    assert_eq!(gl_calls(&history("--image presented --pixel 60,2")), ["glClear", "glClearBufferfv"]);
    let shown = history("--image presented --pixel 4,61 --inputs");
    let texel = &shown[1]["fragments"][0]["inputs"]["reads"][0]["texels"][0];
    assert_eq!(texel["pixel"], json!([2, 14]));

    let screen = bench.draw_labelled("screen");
    let depth = &bench.ask(&format!("inspect --event {screen}"))["outputs"][1]["image"]["id"];
    let depth_at = |pixel: &str| {
        let image = bench.ask(&format!("image --image {depth} --event {screen} --pixel {pixel}"));
        (image["pixel"]["value"][0].as_f64().unwrap() * 100.0).round()
    };
    assert_eq!([depth_at("4,60"), depth_at("4,4")], [50.0, 100.0]);

    let offscreen = bench.draw_labelled("offscreen");
    assert_eq!(bench.ask(&format!("debug --event {offscreen} --pixel 2,14"))["matches_replay"], true);
    let missed = bench.query(&format!("debug --event {offscreen} --pixel 2,2"));
    assert!(missed.stderr.contains("no fragment at 2,2"), "{}", missed.stderr);
}
