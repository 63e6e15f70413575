//! The captures in `tests/captures`, which each release must go on opening.

use crate::bench::{Bench, FILE, column, stack_picture};
use framelight_hostile::FORMAT_VERSION;
use framelight_hostile::seeds::folder_of_version;
use serde_json::json;
use std::fs;

/// The capture of this name in each version.
fn each_version(name: &str) -> impl Iterator<Item = Bench> {
    (1..=FORMAT_VERSION).map(move |version| {
        let (bench, path) = (Bench::new(), folder_of_version(version).join(name));
        let copied = fs::copy(&path, bench.path(FILE));
        copied.unwrap_or_else(|_| panic!("there is no {path:?}; docs/file-format.md says how to make it"));
        assert_eq!(bench.ask("info")["format_version"], version);
        bench
    })
}

#[test]
fn a_vulkan_capture_replays_with_its_labels_and_notes() {
    for bench in each_version("stack.flcap") {
        bench.expect_verified();
        bench.expect_image("--image color --frame 4", 64, stack_picture(4));
        let notes = json!([{ "frame": null, "text": "build" }, { "frame": 4, "text": "glitch" }]);
        assert_eq!(bench.ask("info")["notes"], notes);
        assert_eq!(column(&bench.ask_list("events --draws"), "labels")[7], json!(["stack", "glass"]));
    }
}

#[test]
fn an_opengl_capture_replays_with_its_calls_and_saved_names() {
    for bench in each_version("gl.flcap") {
        bench.expect_verified();
        bench.expect_image("--image presented", 64, |x, y| match (x < 32, y < 32) {
            (true, true) => [0, 0, 255, 255],
            (true, false) => [255, 102, 0, 255],
            (false, _) => [0, 0, 0, 255],
        });
        let draw = &bench.ask_list("events --draws")[0];
        assert_eq!((&draw["gl"]["call"], &draw["labels"]), (&json!("glDrawArrays"), &json!(["canvas"])));
        let stack = bench.query(&format!("inspect --event {}", draw["event"])).expect_status(0).stdout;
        assert!(stack.contains("main at tests/gl/scene.c:96"), "{stack}");
    }
}

#[test]
fn a_crash_dump_tells_its_reason_and_its_draw() {
    for bench in each_version("crash.flcap") {
        let crash = &bench.ask("info")["crash"];
        assert!(crash["reason"] == "signal" && crash["text"].as_str().unwrap().contains("SIGABRT"), "{crash}");
        assert_eq!(column(&bench.ask_list("events --draws"), "call"), ["vkCmdDrawIndexed"]);
    }
}

#[test]
fn a_newer_version_is_refused_by_name() {
    let (bench, newer) = (Bench::new(), FORMAT_VERSION + 1);
    let mut bytes = fs::read(folder_of_version(FORMAT_VERSION).join("stack.flcap")).unwrap();
    bytes[8..12].copy_from_slice(&newer.to_le_bytes());
    fs::write(bench.path(FILE), bytes).unwrap();
    bench
        .query("info")
        .expect_status(1)
        .expect_message(&format!("{FILE} is from a newer version of Framelight (format {newer}"));
}
