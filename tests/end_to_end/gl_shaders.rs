//! The shaders of `tests/gl/shading.c`, listed and stepped through in their own GLSL.

use crate::bench::{Bench, FILE, column};
use serde_json::{Value, json};

fn captured() -> Bench {
    let bench = Bench::new();
    bench.open_display();
    framelight_tests::gl_program("shading", &bench.path(""));
    bench.framelight(&format!("capture --gl --frame 1 -o {FILE} -- ./shading")).expect_status(0);
    bench
}

/// The event of a debug group's Vulkan draw or dispatch.
fn event_in(bench: &Bench, group: &str) -> u64 {
    let is_it = |event: &Value| {
        let call = event["call"].as_str().unwrap_or("");
        (call.starts_with("vkCmdDraw") || call.starts_with("vkCmdDispatch"))
            && event["labels"].as_array().unwrap().iter().any(|label| label == group)
    };
    bench.ask_list("events").into_iter().find(is_it).unwrap()["event"].as_u64().unwrap()
}

#[track_caller]
fn debug(bench: &Bench, event: u64, flags: &str) -> Value {
    let run = bench.ask(&format!("debug --event {event} {flags}"));
    assert_eq!(json!([run["origin"], run["matches_replay"], run["alerts"]]), json!(["gl", true, []]), "{run}");
    run
}

#[track_caller]
fn expect_near(value: &Value, expected: &[f64]) {
    let numbers = value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]);
    let is_near = |(own, other): (&Value, &f64)| own.as_f64().is_some_and(|own| (own - other).abs() < 1e-4);
    assert!(
        numbers.len() == expected.len() && numbers.iter().zip(expected).all(is_near),
        "{value} is not {expected:?}"
    );
}

#[test]
fn the_list_has_the_programs_glsl_and_says_what_cannot_be_stepped() {
    let bench = captured();
    let (list, old, fixed) = (bench.ask_list("shaders"), event_in(&bench, "old"), event_in(&bench, "fixed"));
    let fragment_of = |event: u64| {
        let has_event = |it: &&Value| it["events"].as_array().unwrap().contains(&json!(event));
        list.iter().filter(|it| it["stage"] == "fragment").find(has_event).unwrap()
    };
    let source = "#version 120\nuniform vec4 paint;\nvoid main() { gl_FragColor = paint; }\n";
    let shown = fragment_of(old);
    assert_eq!(json!([shown["origin"], shown["name"], shown["source"]]), json!(["gl", "old.frag", source]));
    assert_eq!(fragment_of(fixed)["origin"], "decompiled");
    for (event, why) in [(old, "is GLSL 120"), (fixed, "fixed-function")] {
        assert!(fragment_of(event)["note"].as_str().unwrap().contains(why));
        let run =
            bench.query(&format!("debug --event {event} --pixel 5,9 --json")).expect_status(0).expect_message(why);
        assert_eq!(json!([run.json()["origin"], run.json()["matches_replay"]]), json!(["decompiled", true]));
    }
    let found = bench.ask_list("shaders --search 'float red'");
    assert_eq!(json!([column(&found, "file"), column(&found, "line")]), json!([["es.frag"], [8]]));

    // Only the bottom right corner reaches the line.
    let corner = bench.ask(&format!("debug --shader {} --break 12", found[0]["shader"]));
    let at = &corner["hits"][0]["variables"];
    let [u, v] = [0, 1].map(|axis| at["uv"][axis].as_f64().unwrap());
    assert!(u > 0.9 && v < 0.1, "{at}");
    expect_near(&corner["outputs"]["colour"], &[0.5 * u, v, 0.5, 0.5]);
    assert_eq!(corner["matches_replay"], true);

    std::fs::write(bench.path("new.frag"), source).unwrap();
    bench
        .query(&format!("export --image presented -o out.png --edit-shader {}=new.frag", shown["shader"]))
        .expect_message("cannot be edited");
}

#[test]
fn a_fragment_and_its_vertex_see_what_opengl_defines() {
    let bench = captured();
    // The pixel is in the strip's first triangle, whose corners have a w of 1, 3 and 1.
    let (x, y) = (15.5 / 64.0, 16.5 / 64.0);
    let uv = [x / 3.0, y].map(|share| share / (1.0 - x + x / 3.0));
    for group in ["lit offscreen", "lit window"] {
        let event = event_in(&bench, group);
        let run = debug(&bench, event, "--pixel 15,47 --break 17 --break 22");
        let hits = run["hits"].as_array().unwrap();
        assert_eq!(column(hits, "line"), [17, 17, 22]);
        let (first, last) = (&hits[0]["variables"], &hits[2]["variables"]);
        expect_near(&first["sum"], &[uv[0], uv[1], 0.5 * uv[0] + 0.25 * uv[1]]);
        assert_eq!(json!([first["i"], hits[1]["variables"]["i"]]), json!([0, 1]));
        assert_eq!(last["lights"][1], json!({"colour": [0.0, 0.25, 1.0], "power": [9.0, 0.25]}));
        assert_eq!(json!([last["ids"], last["rise"], last["given"]]), json!([[2, 1], 1.0, [0.25, 0.5, 0.75, 1.0]]));
        expect_near(&last["at"]["across"], &[x]);
        expect_near(&last["gl_FragCoord"], &[15.5, 16.5, 0.25, 1.0 - x + x / 3.0]);
        expect_near(&last["texels"], &[0.2, 0.4, 0.6]);
        expect_near(&last["fog"], &[0.125, 0.25, 0.0, 0.0]);
        expect_near(&last["tint"]["colour"], &[0.5, 0.0, 0.75, 0.0]);

        let vertex = debug(&bench, event, "--vertex 3 --instance 1");
        let outputs = &vertex["outputs"];
        assert_eq!(json!([outputs["ids"], outputs["unread"]]), json!([[3, 0], 7.0]));
        expect_near(&outputs["gl_Position"], &[18.0, 3.0, -1.5, 3.0]);
        expect_near(&vertex["replayed_outputs"]["gl_Position"], &[18.0, 3.0, -1.5, 3.0]);
    }
}

#[test]
fn the_other_stages_are_stepped_and_hand_on_their_outputs() {
    let bench = captured();
    let [compute, point, patch] = ["compute", "point", "patch"].map(|group| event_in(&bench, group));
    let thread = debug(&bench, compute, "--thread 5,0,0 --break 8");
    assert_eq!(json!([thread["hits"][0]["variables"]["own"], thread["outputs"]]), json!([15, {"results[5]": 45}]));

    let geometry = debug(&bench, point, "--stage geometry --thread 0,0,0 --break 10");
    assert_eq!(geometry["hits"].as_array().unwrap().len(), 4);
    expect_near(&geometry["outputs"]["emitted[3].gl_Position"], &[0.5, 0.5, 0.0, 1.0]);
    expect_near(&debug(&bench, point, "--pixel 43,19")["outputs"]["colour"], &[27.5 / 32.0, 28.5 / 32.0, 0.0, 1.0]);

    expect_near(&debug(&bench, patch, "--stage tessellation_control --vertex 0")["outputs"]["reach"], &[0.25]);
    expect_near(&debug(&bench, patch, "--pixel 26,29")["outputs"]["colour"], &[2.5 / 16.0, 10.5 / 16.0, 0.0, 1.0]);
}

#[test]
fn a_fragment_of_a_call_s_second_draw_has_its_own_corners() {
    let bench = Bench::new();
    bench.open_display();
    framelight_tests::gl_program("multi", &bench.path(""));
    bench.framelight(&format!("capture --gl --frame 1 -o {FILE} -- ./multi")).expect_status(0);
    let event = bench.ask_list("events --draws").last().unwrap()["event"].as_u64().unwrap();
    for (x, y) in [(8, 50), (50, 8)] {
        let run = debug(&bench, event, &format!("--pixel {x},{y}"));
        expect_near(&run["outputs"]["colour"], &[(f64::from(x) + 0.5) / 64.0, (63.5 - f64::from(y)) / 64.0, 0.0, 1.0]);
    }
    let state = &bench.ask(&format!("inspect --event {event}"))["gl"]["state"];
    assert_eq!(state["vertex_arrays"]["corner"]["stride"], 8);
}
