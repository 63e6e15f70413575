//! The debugger's inputs at each stage: what it puts out must be what the scene draws, and what the GPU computes.

use crate::bench::{Bench, column};
use crate::meshes::captured;
use serde_json::{Value, json};

/// Each run must match the GPU's.
#[track_caller]
fn debugged<const N: usize>(bench: &Bench, questions: [(&Value, &str); N]) -> [Value; N] {
    let runs = bench.ask_all(questions.map(|(event, flags)| format!("debug --event {event} {flags}")));
    runs.iter().for_each(|run| assert!(run["matches_replay"] == true && run["cut_short"].is_null(), "{run}"));
    runs.try_into().unwrap()
}

/// By the end of its name, as blocks may add to that.
#[track_caller]
fn output<'a>(run: &'a Value, name: &str) -> &'a Value {
    let mut outputs = run["outputs"].as_object().unwrap().iter();
    outputs.find(|(whole, _)| whole.ends_with(name)).unwrap_or_else(|| panic!("no {name} in {run}")).1
}

#[test]
fn a_fragment_is_the_last_that_passed_unless_another_is_named() {
    let (bench, _) = captured("stack");
    let [base, glass, discarded, backface] =
        ["base", "glass", "discarded", "backface"].map(|it| json!(bench.draw_labelled(it)));
    let at = "--pixel 13,20";
    let [red, last, first, dropped, culled] = debugged(
        &bench,
        [(&base, at), (&glass, at), (&glass, "--pixel 13,20 --fragment 0"), (&discarded, at), (&backface, at)],
    );
    assert_eq!(red["outputs"], json!({ "result": [1.0, 0.0, 0.0, 1.0] }));
    assert!(last["invocation"].as_str().unwrap().ends_with("--fragment 1"), "{last}");
    assert!(first["invocation"].as_str().unwrap().ends_with("--fragment 0"), "{first}");
    assert_eq!(dropped["outputs"], json!({ "discarded": true }));
    assert!(culled["notes"].to_string().contains("does not shade this fragment"), "{culled}");
    let missing = bench.query(&format!("debug --event {base} --pixel 50,50")).expect_status(2).stderr;
    assert!(missing.contains("has no fragment at 50,50"), "{missing}");
}

#[test]
fn a_line_is_found_in_the_one_draw_that_enters_it() {
    let (bench, _) = captured("stack");
    let (base, discarded) = (bench.draw_labelled("base"), bench.draw_labelled("discarded"));
    // In flat.frag, line 16 discards, and line 21 is in a loop that this scene never enters.
    let run = bench.ask(&format!("debug --event {base} --pixel 12,20 --break 16 --break 21"));
    let offer = run["breakpoints"][0]["reached_by"].as_str().unwrap();
    assert!(offer.contains(&format!("--event {discarded} ")), "{offer}");
    assert_eq!(bench.ask(&format!("debug {offer} --break 16"))["hits"][0]["line"], 16);
    assert_eq!(run["breakpoints"][1]["reached_by"], Value::Null);
    assert!(run["notes"].to_string().contains("having tried every fragment"), "{run}");
}

#[test]
fn each_lane_of_a_quad_samples_the_mip_that_the_gpu_does() {
    let (bench, _) = captured("black-objects --variant compute");
    let [sound, wall, unlit] = ["sound", "wall", "crate"].map(|it| json!(bench.draw_labelled(it)));
    let dispatch = bench.ask_list("events").into_iter().find(|it| it["call"] == "vkCmdDispatch").unwrap();
    let [grass, nan, thread, walls @ ..] = debugged(
        &bench,
        [
            (&sound, "--pixel 3,30"),
            (&unlit, "--pixel 40,30"),
            (&dispatch["event"], "--thread 3,30,0"),
            (&wall, "--pixel 20,30"),
            (&wall, "--pixel 21,30"),
            (&wall, "--pixel 20,31"),
            (&wall, "--pixel 21,31"),
        ],
    );
    assert_eq!(grass["outputs"]["result"], json!([0.0, 3.0, 0.0, 1.0]));
    assert_eq!(nan["outputs"]["result"], json!(["NaN", "NaN", "NaN", 1.0]));
    assert_eq!(thread["outputs"].as_object().unwrap().values().collect::<Vec<_>>(), [&json!([0.0, 0.75, 0.0, 1.0])]);
    walls.iter().for_each(|run| assert_eq!(run["reads"][0]["texels"][0]["mip"], 2, "{run}"));
}

#[test]
fn a_thread_of_an_indirect_dispatch_stores_its_particle() {
    let (bench, _) = captured("particles");
    let dispatch = bench.ask_list("events").into_iter().find(|it| it["call"] == "vkCmdDispatchIndirect").unwrap();
    let [first, last] = debugged(&bench, ["--thread 0,0,0", "--thread 2,0,0"].map(|it| (&dispatch["event"], it)));
    assert_eq!(output(&first, "[0].id"), 100);
    assert_eq!(output(&last, "[2].position"), &json!([2.0, 0.25, -1.5]));
    assert_eq!(output(&last, "[2].speeds[1]"), &json!([2.0, 4.0]));
    let beyond = bench.query(&format!("debug --event {} --thread 3,0,0", dispatch["event"])).expect_status(2).stderr;
    assert!(beyond.contains("runs 3×1×1"), "{beyond}");
}

#[test]
fn a_vertex_has_its_attributes_instance_draw_and_view() {
    let (bench, draws) = captured("meshes");
    let [strips, indirect, wide, _, views] = &draws[..] else { panic!("{draws:?}") };
    let [first, later, listed, viewed, pulled] = debugged(
        &bench,
        [
            (strips, "--vertex 1"),
            (strips, "--vertex 7 --instance 3"),
            (indirect, "--vertex 1 --draw 2 --instance 3"),
            (views, "--vertex 2 --view 1"),
            (wide, "--vertex 4"),
        ],
    );
    let numbers = [&first, &later, &listed, &viewed].map(|run| output(run, "numbers"));
    assert_eq!(json!(numbers), json!([[3, 1, 1, 0], [5, 3, 1, 0], [4, 3, 2, 20], [2, 0, 0, 1]]));
    assert_eq!(output(&later, "gl_Position"), &json!([2.0, 1.75, 0.5, 2.0]));
    assert_eq!((output(&later, "turn[0]"), output(&later, "teams[1]")), (&json!([5.0, -5.0]), &json!(103)));
    assert_eq!(output(&pulled, "many[26]"), &json!([26.0, 4.0, 0.0, 1.0]));
    let restart = bench.query(&format!("debug --event {strips} --vertex 4")).expect_status(2).stderr;
    assert!(restart.contains("restarts the primitive"), "{restart}");
}

#[test]
fn a_patch_is_followed_through_tessellation_and_geometry() {
    let (bench, draws) = captured("meshes");
    let flags = [
        "--vertex 1 --stage tessellation_control --instance 2",
        "--vertex 4 --stage tessellation_evaluation",
        "--vertex 7 --stage geometry --instance 2",
        "--thread 0,0,1 --stage geometry",
    ];
    let shaders = bench.ask_list("shaders").into_iter().filter(|it| it["stage"] != "fragment");
    let found = bench.ask_all(shaders.map(|it| format!("debug --shader {}", it["shader"])));
    let again = found.iter().map(|run| format!("debug {}", run["invocation"].as_str().unwrap()));
    assert_eq!(bench.ask_all(again), found);
    assert!(found.len() >= 6 && found.iter().all(|run| run["matches_replay"] == true), "{found:?}");
    let [control, evaluation, two, one] = debugged(&bench, flags.map(|flags| (&draws[3], flags)));
    assert_eq!(output(&control, "kept[0]"), &json!([6.0, 2.0]));
    assert_eq!(output(&evaluation, "seed"), &json!([6.0, 1.0]));
    assert_eq!((output(&two, "primitives"), output(&one, "primitives")), (&json!(2), &json!(1)));
    assert_eq!(output(&two, "emitted[3].color"), &json!([6.0, 2.0, 3.0, 1.0]));
    assert_eq!(output(&one, "emitted[2].color"), &json!([5.0, 1.0, 2.0, 1.0]));
}

#[test]
#[ignore = "needs Mesa 26: mesh shaders"]
fn task_and_mesh_shaders_run_by_thread_and_by_row() {
    let (bench, draws) = captured("mesh-shaders");
    let [row, thread, task, started] = debugged(
        &bench,
        [
            (&draws[0], "--vertex 14 --stage mesh --draw 1"),
            (&draws[0], "--thread 1,0,0"),
            (&draws[1], "--thread 0,0,0 --stage task --draw 1"),
            (&draws[1], "--thread 1,0,0 --draw 1"),
        ],
    );
    assert_eq!(output(&row, "[2].gl_Position"), &json!([3.0, 0.0, 2.0, 4.0]));
    assert_eq!((output(&row, "color[3]"), output(&thread, "side[1]")), (&json!([1.0, 3.0, 0.0, 1.0]), &json!(8)));
    assert!(task["notes"].to_string().contains("mesh shader makes of them"), "{task}");
    assert_eq!(output(&started, "[2].gl_Position"), &json!([-0.5, -0.5, 0.5, 1.0]));
}

#[test]
#[ignore = "needs Mesa 26: generated commands"]
fn each_shader_of_generated_draws_is_found_in_its_sequence() {
    let (bench, _) = captured("generated-draws");
    let shaders = column(&bench.ask_list("shaders"), "shader");
    let runs = bench.ask_all(shaders.iter().map(|shader| format!("debug --shader {shader}")));
    assert_eq!(column(&runs, "shader"), shaders);
    runs.iter().for_each(|run| assert_eq!(run["matches_replay"], true, "{run}"));
    assert!(runs.iter().any(|run| run["invocation"].as_str().unwrap().contains("--sequence")), "{runs:?}");
}

#[test]
fn an_input_is_interpolated_at_an_offset_the_centroid_and_a_sample() {
    let (bench, draws) = captured("interpolated");
    let [run] = debugged(&bench, [(&draws[0], "--pixel 13,40")]);
    for (channel, pixels) in [13.75, 40.375, 13.5, 40.5].into_iter().enumerate() {
        assert!((output(&run, "result")[channel].as_f64().unwrap() * 64.0 - pixels).abs() < 1e-3, "{run}");
    }
}

#[test]
fn a_fragments_stores_are_compared_and_its_subgroup_is_owned_up_to() {
    let (bench, draws) = captured("storing");
    let pixels = ["--pixel 2,1", "--pixel 7,0", "--pixel 7,1", "--pixel 2,40"];
    let [plain, first, second, voter] = debugged(&bench, pixels.map(|it| (&draws[0], it)));
    assert_eq!(json!([plain["replayed_outputs"]["marks.own[66]"], plain["notes"]]), json!([199, []]));
    let says = |run: &Value, words: &str| run["notes"].to_string().contains(words);
    assert!([first, second].iter().any(|run| says(run, "marks.last holds something else after the draw")));
    assert!(says(&voter, "the subgroup is taken to be the fragment's quad"), "{voter}");
}
