//! Following a colour back: what fragments, threads and copies read.

use crate::bench::{Bench, column};
use serde_json::{Value, json};

fn last(list: &Value) -> &Value {
    list.as_array().unwrap().last().unwrap()
}

/// The inputs of what last wrote a pixel, with that entry's label.
fn inputs_at(bench: &Bench, flags: &str) -> (Value, Value) {
    let history = bench.ask(&format!("history {flags} --inputs"));
    let entry = last(&history);
    let invocation = entry["fragments"].get(0).or(entry["stores"].get(0)).unwrap();
    (entry["labels"][0].clone(), invocation["inputs"].clone())
}

fn way_on(read: &Value) -> &str {
    read["texels"][0]["history"].as_str().unwrap()
}

fn check_black_objects(variant: &str) {
    let bench = Bench::new();
    bench.capture("--frame 2", &format!("black-objects --window --variant {variant}"));
    let object_at = |x: u32, flag: Value| {
        let blit = bench.ask(&format!("history --image presented --pixel {x},30"));
        let (label, inputs) = inputs_at(&bench, way_on(&last(&blit)["source"]));
        let read = &inputs["reads"][0];
        let found = json!([label, read["name"], read["resource"]["name"], read["texels"][0]["pixel"], read["flag"]]);
        assert_eq!(found, json!(["tone mapping", "scene", "hdr", [63 - x, 30], flag]));
        let (label, inputs) = inputs_at(&bench, way_on(read));
        let (read, normal) = (&inputs["reads"][0], &inputs["varyings"][1]);
        assert_eq!(json!([read["name"], normal["name"]]), json!(["albedo", "normal"]));
        (
            json!([label, read["resource"]["name"], read["texels"][0]["mip"], read["flag"], normal["flag"]]),
            read["remarks"].to_string(),
        )
    };
    assert_eq!(object_at(60, Value::Null), (json!(["sound", "grass", 0, null, null]), "[]".into()));
    let (wall, remarks) = object_at(40, json!("zero"));
    assert_eq!(wall, json!(["wall", "bricks", 2, "zero", null]));
    assert!(remarks.contains("all of mip 2") && remarks.contains("but mip 0 is not"), "{remarks}");
    assert_eq!(object_at(20, json!("nan")).0, json!(["crate", "grass", 0, null, "zero"]));
    let (barrel, remarks) = object_at(4, json!("zero"));
    assert_eq!(barrel, json!(["barrel", "placeholder", 0, "zero", null]));
    assert!(remarks.contains("Is it the right image"), "{remarks}");
}

#[test]
fn black_objects_show_their_causes_behind_a_draw() {
    check_black_objects("draw");
}

#[test]
fn black_objects_show_their_causes_behind_a_dispatch() {
    check_black_objects("compute");
}

#[test]
fn a_store_is_listed_with_its_thread_even_if_it_changes_nothing() {
    let bench = Bench::new();
    bench.capture("--frame 2", "black-objects --variant compute");
    let history = bench.ask_list("history --image color --pixel 60,30");
    assert_eq!(column(&history, "call"), ["vkCmdDispatch"]);
    assert_eq!(history[0]["before"], history[0]["after"]);
    assert_eq!(history[0]["stores"][0]["thread"], json!([3, 30, 0]));
    assert!((history[0]["stores"][0]["value"][1].as_f64().unwrap() - 0.75).abs() < 1e-5);
    let table = bench.query("history --image color --pixel 60,30 --inputs").expect_status(0).stdout;
    assert!(table.contains("thread 3,30,0") && table.contains("--pixel 3,30"), "{table}");
}

/// The texels are noise, so only the right ones with the right weights give what the GPU got.
#[track_caller]
pub fn expect_weighted_sum(read: &Value, value: &Value) {
    for channel in 0..4 {
        let part = |texel: &Value| texel["weight"].as_f64().unwrap() * texel["value"][channel].as_f64().unwrap();
        let sum: f64 = read["texels"].as_array().unwrap().iter().map(part).sum();
        assert!(
            (sum - value[channel].as_f64().unwrap()).abs() < 0.04,
            "{sum} in channel {channel}: {value} from {read}"
        );
    }
}

#[test]
#[ignore = "needs Mesa 26: arrays of textures, and null descriptors"]
fn the_listed_texels_add_up_to_what_the_shader_got() {
    let bench = Bench::new();
    bench.capture("--frame 2", "many-reads");
    let pixels = [(0, 0), (63, 1), (17, 40), (30, 30), (5, 58), (61, 62), (47, 13), (15, 16)];
    for history in bench.ask_all(pixels.map(|(x, y)| format!("history --image color --pixel {x},{y} --inputs"))) {
        let reads = last(&history)["fragments"][0]["inputs"]["reads"].as_array().unwrap();
        let [filtered @ .., gathered, outside, empty] = &reads[..] else { panic!("{history}") };
        let names = [0, 1, 0, 1, 0, 0, 0, 0, 1].map(|index| format!("planes[{index}]"));
        let names = names.iter().map(String::as_str).chain(["pile", "volume", "cube", "planes[1]"]);
        assert_eq!(column(filtered, "name"), names.collect::<Vec<_>>());
        filtered.iter().for_each(|read| expect_weighted_sum(read, &read["value"]));
        // A gather goes round from the bottom left.
        for (component, texel) in [2, 3, 1, 0].into_iter().enumerate() {
            let [got, stored] =
                [&gathered["value"][component], &gathered["texels"][texel]["value"][0]].map(Value::as_f64);
            assert!((got.unwrap() - stored.unwrap()).abs() < 1e-4, "{gathered}");
        }
        assert_eq!(json!([outside["flag"], outside["texels"]]), json!(["out_of_range", []]));
        assert_eq!(json!([empty["name"], empty["flag"], empty["resource"]]), json!(["planes[2]", "unbound", null]));
    }
}

#[test]
#[ignore = "needs Mesa 26: arrays of textures, and null descriptors"]
fn copies_and_blits_name_their_source_texels() {
    let bench = Bench::new();
    bench.capture("--frame 2", "many-reads");
    let pixels = [(0, 0), (63, 31), (20, 9), (41, 17), (12, 45)];
    let histories = bench.ask_all(pixels.map(|(x, y)| format!("history --image moved --pixel {x},{y}")));
    histories.iter().map(last).for_each(|entry| expect_weighted_sum(&entry["source"], &entry["after"]));
    let copy = &last(&histories[4])["source"];
    assert_eq!(
        json!([copy["resource"]["name"], copy["texels"][0]["pixel"], copy["texels"][0]["layer"]]),
        json!(["pile", [3, 7], 2])
    );
}

#[test]
fn an_upload_names_its_place_in_the_buffer() {
    let bench = Bench::new();
    bench.capture("--frame 2", "stack");
    let history = bench.ask("history --image color --pixel 58,57");
    let upload = &last(&history)["source"];
    assert_eq!(json!([upload["resource"]["name"], upload["offset"]]), json!(["patch", 40]));
}

#[test]
fn a_resolve_leads_to_each_sample() {
    let bench = Bench::new();
    bench.capture("--frame 2", "multisampled");
    let history = bench.ask("history --image color --pixel 32,9");
    let source = &last(&history)["source"];
    expect_weighted_sum(source, &last(&history)["after"]);
    let queries = (0..4).map(|sample| format!("history {}", source["texels"][sample]["history"].as_str().unwrap()));
    let outcomes = bench.ask_all(queries).iter().map(|history| last(history)["outcome"].clone()).collect::<Vec<_>>();
    assert_eq!(outcomes, ["depth", "passed", "depth", "passed"]);
}

#[test]
fn an_input_attachment_is_read_at_the_fragments_own_pixel() {
    let bench = Bench::new();
    bench.capture("--frame 2", "subpasses");
    let (_, inputs) = inputs_at(&bench, "--image color --pixel 12,20");
    let read = &inputs["reads"][0];
    assert_eq!(read["texels"][0]["pixel"], json!([12, 20]));
    expect_weighted_sum(read, &read["value"]);
}
