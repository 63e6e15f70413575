//! What a debugged shader reads from buffers and images.

use crate::bench::{Bench, column};
use crate::inputs::expect_weighted_sum;
use serde_json::{Value, json};

fn last_draw(bench: &Bench) -> u64 {
    bench.ask_list("events --draws").last().unwrap()["event"].as_u64().unwrap()
}

/// Each trace must agree with the GPU.
#[track_caller]
fn traces(bench: &Bench, fragments: impl IntoIterator<Item = (u64, [u32; 2])>) -> Vec<Value> {
    let queries = fragments.into_iter().map(|(event, [x, y])| format!("debug --event {event} --pixel {x},{y}"));
    let traces = bench.ask_all(queries);
    for trace in &traces {
        let parts = ["invocation", "outputs", "replayed_outputs", "cut_short", "notes"].map(|part| &trace[part]);
        assert_eq!(trace["matches_replay"], true, "{}", json!(parts));
    }
    traces
}

fn floats(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

fn output(trace: &Value) -> Vec<f64> {
    floats(trace["outputs"].as_object().unwrap().values().next().unwrap())
}

/// In the steps of an 8-bit format.
fn color(trace: &Value) -> Vec<u8> {
    output(trace).into_iter().map(|channel| (channel * 255.0).round() as u8).collect()
}

#[test]
fn each_image_instruction_gives_what_the_gpu_drew() {
    let bench = Bench::new();
    bench.capture("--frame 2", "image-instructions");
    let (draw, drawn) = (last_draw(&bench), bench.export_raw("--image color"));
    let pixels: Vec<_> = (0..26).map(|case| [2 * case + case % 2, (7 + case * 11) % 64]).collect();
    let traces = traces(&bench, pixels.iter().map(|pixel| (draw, *pixel)));
    for (case, (trace, [x, y])) in traces.iter().zip(&pixels).enumerate().take(24) {
        let pixel = drawn[16 * (y * 64 + x) as usize..][..16].as_chunks().0.iter();
        let expected: Vec<_> = pixel.map(|bytes| f64::from(f32::from_le_bytes(*bytes))).collect();
        let is_close = output(trace).iter().zip(&expected).all(|(got, expected)| (got - expected).abs() < 1e-4);
        assert!(is_close && trace["alerts"] == json!([]), "case {case}: {expected:?} was drawn, but: {trace}");
    }
    let row = |case: usize| f64::from(pixels[case][1]);
    assert_eq!(output(&traces[11]), [4.0, 4.0, 5.0, 4.0]);
    assert_eq!(output(&traces[22]), [128.0 + row(22), 128.0 + row(22), 64.0, 0.0]);
    assert_eq!(output(&traces[23]), [128.0, 128.0 + 300.0 * row(23), 20_000.0, 0.0]);
    let outside = [(24, "texel (16, 3) is outside the image's 16×16"), (25, "texel 64 is outside the buffer's 64")];
    for (case, words) in outside {
        let (alert, read) = (&traces[case]["alerts"][0], &traces[case]["reads"][0]);
        assert!(alert["text"].as_str().is_some_and(|text| text.contains(words)), "{alert}");
        assert_eq!(read["flag"], "out_of_range", "{read}");
    }
    // A gather takes four texels of the first mip, although the sampler blends mips.
    for case in [8, 9] {
        assert_eq!(column(traces[case]["reads"][0]["texels"].as_array().unwrap(), "weight"), [0.25; 4], "case {case}");
    }
    for case in [0, 1, 2, 4, 5, 6, 7, 13, 14, 15, 16] {
        expect_weighted_sum(&traces[case]["reads"][0], &json!(output(&traces[case])));
    }
}

#[test]
fn an_input_attachment_is_read_at_the_fragment() {
    let bench = Bench::new();
    bench.capture("--frame 2", "subpasses");
    let traces = traces(&bench, [[31, 40], [32, 40], [33, 15], [33, 16]].map(|pixel| (last_draw(&bench), pixel)));
    let colors: Vec<_> = traces.iter().map(|trace| color(trace)[..3].to_vec()).collect();
    assert_eq!(colors, [[0, 255, 255], [255; 3], [255, 0, 255], [255; 3]]);
    let read = &traces[0]["reads"][0];
    assert_eq!(json!([read["resource"]["name"], read["texels"][0]["pixel"]]), json!(["albedo", [31, 40]]));
}

#[test]
fn a_shadow_map_is_read_as_the_same_frame_drew_it() {
    let bench = Bench::new();
    bench.capture("--frame 2", "shadow");
    let floor = bench.draw_labelled("floor");
    let traces = traces(&bench, (0..12).map(|step| (floor, [9 + step * 10, 20 + step * 37 % 90])));
    assert!(traces.iter().all(|trace| trace["reads"] != json!([])));
}

#[test]
fn device_addresses_lead_to_their_buffers() {
    let bench = Bench::new();
    bench.capture("--frame 3", "addresses --window");
    let events = bench.ask_list("events");
    let dispatch = events.iter().find(|event| event.to_string().contains("vkCmdDispatch")).unwrap();
    let queries = [(dispatch["event"].as_u64().unwrap(), "--thread 3,0,0"), (last_draw(&bench), "--vertex 2")];
    let [thread, vertex] = &bench.ask_all(queries.map(|(at, which)| format!("debug --event {at} {which}")))[..] else {
        unreachable!()
    };
    assert!(thread["outputs"].as_object().unwrap().values().any(|value| *value == 4 * 114), "{thread}");
    assert_eq!(vertex["matches_replay"], true, "{vertex}");
}

#[test]
#[ignore = "needs Mesa 26: arrays of textures, and null descriptors"]
fn arrays_of_images_and_samplers_lead_to_their_texels() {
    let bench = Bench::new();
    bench.capture("--frame 2", "many-reads");
    for trace in traces(&bench, [[0, 0], [17, 40], [61, 62]].map(|pixel| (last_draw(&bench), pixel))) {
        let [filtered @ .., _, outside, empty] = &trace["reads"].as_array().unwrap()[..] else { panic!("{trace}") };
        assert_eq!(column(&filtered[..3], "name"), ["planes[0]", "planes[1]", "planes[0]"]);
        filtered.iter().for_each(|read| expect_weighted_sum(read, &read["value"]));
        assert_eq!(json!([outside["flag"], empty["flag"]]), json!(["out_of_range", "unbound"]));
    }
}

#[test]
#[ignore = "needs Mesa 26: descriptor buffers and heaps"]
fn descriptors_in_buffers_and_heaps_are_followed() {
    for (scene, blue) in [("descriptor-buffers", 7), ("descriptor-heaps", 127)] {
        let bench = Bench::new();
        bench.capture("--frame 2", scene);
        let fragments = [("host", 8), ("replaced", 40)].map(|(label, y)| (bench.draw_labelled(label), [5, y]));
        let colors: Vec<_> = traces(&bench, fragments).iter().map(color).collect();
        assert_eq!(colors, [[51, 60, blue, 255], [51, 200, blue, 255]], "{scene}");
    }
}

#[test]
#[ignore = "needs Mesa 26: Y'CbCr conversion"]
fn planes_are_sampled_through_their_conversion() {
    let bench = Bench::new();
    bench.capture("--frame 2", "planar");
    assert_eq!(color(&traces(&bench, [(last_draw(&bench), [10, 40])])[0])[..3], [2, 50, 60]);
}

#[test]
#[ignore = "needs Mesa 26: ray queries"]
fn ray_queries_hit_triangles_and_boxes_by_descriptor_and_by_address() {
    for scene in ["ray-query", "ray-query-by-address"] {
        let bench = Bench::new();
        bench.capture("--frame 2", scene);
        let events = bench.ask_list("events");
        let event = &events.iter().find(|event| event["call"] == "vkCmdDispatch").unwrap()["event"];
        let seen = [(0, 0, [0, 0]), (10, 10, [10, 0]), (33, 13, [0, 20]), (10, 45, [30, 30])];
        let runs = bench.ask_all(seen.map(|(x, y, _)| format!("debug --event {event} --thread {x},{y},0")));
        for (run, (x, y, [red, green])) in runs.iter().zip(seen) {
            let (name, texel) = run["outputs"].as_object().unwrap().iter().next().unwrap();
            assert!(name.ends_with(&format!("texels[{}]", y * 64 + x)), "{name}");
            assert!(*texel == u32::from_le_bytes([red, green, 0, 255]) && run["matches_replay"] == true, "{run}");
        }
    }
}
