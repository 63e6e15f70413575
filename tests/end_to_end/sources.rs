//! Source that a shader only names, its disassembly, and the search of all shaders.

use crate::bench::{Bench, FILE, column};
use serde_json::json;
use std::fs;

const MAIN: &str = include_str!("../scenes/shaders/named.comp");
const PART: &str = include_str!("../scenes/shaders/named_part.glsl");

#[test]
fn named_files_are_found_checked_and_searched() {
    let bench = Bench::new();
    bench.capture("--frame 1", "named-source --frames 2").expect_status(0);
    let lost = &bench.ask_list("shaders")[0];
    assert_eq!((&lost["origin"], &lost["embed_with"]), (&json!("decompiled"), &json!("glslang -g")));
    assert!(["named.comp", "--source-path"].iter().all(|part| lost["note"].as_str().unwrap().contains(part)));
    bench.query("shaders --source-path nowhere").expect_status(2).expect_message("nowhere");

    fs::create_dir(bench.path("source")).unwrap();
    fs::write(bench.path("source/named.comp"), MAIN).unwrap();
    let half = &bench.ask_list("shaders --source-path source")[0];
    assert!(half["warnings"][0].as_str().unwrap().contains("named_part.glsl was not found"), "{half}");

    fs::write(bench.path("source/named_part.glsl"), PART).unwrap();
    let found = &bench.ask_list("shaders --source-map =source")[0];
    assert_eq!((&found["origin"], &found["source"], &found["warnings"]), (&json!("file"), &json!(MAIN), &json!([])));
    assert_eq!((&found["breakable"], &found["includes"][0]["breakable"]), (&json!([10, 11]), &json!([2, 3])));
    let by_variable = bench.run(&format!("env FRAMELIGHT_SOURCE_PATH=/none:source ./framelight shaders {FILE} --json"));
    assert_eq!(by_variable.json()[0], *found);

    let event = &found["events"][0];
    let trace =
        bench.ask(&format!("debug --event {event} --thread 3,0,0 --source-path source --break named_part.glsl:3"));
    assert_eq!(trace["hits"][0]["variables"]["area"], 9, "{trace}");

    let matches = bench.ask_list("shaders --source-path source --search SQUARE(");
    assert_eq!(column(&matches, "line"), [11, 1]);
    let code = bench.ask_list("shaders --source-path source --shader 0 --disassemble");
    let product = code.iter().find(|it| it["text"].as_str().unwrap().contains("OpIMul")).unwrap();
    assert!(product["line"] == 2 && product["file"].as_str().unwrap().ends_with("named_part.glsl"), "{product}");

    fs::write(bench.path("source/named.comp"), format!("// An edit.\n// Another.\n{MAIN}")).unwrap();
    bench.query("shaders --source-path source --shader 0").expect_status(0).expect_message("no longer matches");
}
