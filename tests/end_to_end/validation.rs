//! Missing barriers and invalid calls, in the scene `mistakes` and in scenes that have none.

use crate::bench::Bench;
use serde_json::{Value, json};

/// The findings of a variant, which has to have exactly one.
fn only_finding(bench: &Bench, variant: &str) -> Value {
    bench.capture("--frame 1", &format!("mistakes --frames 3 --no-validation --variant {variant}"));
    let result = bench.query("validate --json").expect_status(1).json();
    assert!(result["errors"] == 1 && result["warnings"] == 0, "{variant}: {result:#}");
    result["findings"][0].clone()
}

/// The event of a call within a label, or with an empty label the last such call.
fn event_of(events: &[Value], call: &str, label: &str) -> Value {
    let is_wanted = |event: &&Value| event["call"] == call && (label.is_empty() || event["labels"] == json!([label]));
    json!({ "frame": 1, "event": events.iter().rfind(is_wanted).unwrap()["event"], "call": call })
}

fn expect_hazard(variant: &str, later: [&str; 2], earlier: [&str; 2], resource: &str, remedy: &str) {
    let bench = Bench::new();
    let (finding, events) = (only_finding(&bench, variant), bench.ask_list("events"));
    let [later, earlier] = [later, earlier].map(|[call, label]| event_of(&events, call, label));
    let found =
        json!([finding["kind"], finding["event"], finding["call"], finding["earlier"], finding["resource"]["name"]]);
    assert_eq!(found, json!(["hazard", later["event"], later["call"], earlier, resource]), "{variant}: {finding:#}");
    assert!(finding["text"].as_str().unwrap().contains(remedy), "{variant}: {finding:#}");
}

#[test]
fn a_missing_barrier_names_both_events_and_what_to_add() {
    let remedy = "a barrier between them, with source stage COPY and access TRANSFER_WRITE, and destination stage COMPUTE_SHADER";
    for variant in ["barrier", "secondary"] {
        expect_hazard(variant, ["vkCmdDispatch", "count"], ["vkCmdCopyBuffer", "copy"], "middle", remedy);
    }
}

#[test]
fn a_race_between_command_buffers_or_submits_shows() {
    for (variant, remedy) in
        [("buffers", "a barrier between them"), ("submits", "a semaphore"), ("stage", "destination stage COPY")]
    {
        expect_hazard(variant, ["vkCmdCopyBuffer", "copy"], ["vkCmdFillBuffer", "fill"], "source", remedy);
    }
}

#[test]
fn a_transition_that_does_not_wait_for_a_pass_shows() {
    let remedy = "source stage COLOR_ATTACHMENT_OUTPUT and access COLOR_ATTACHMENT_WRITE";
    expect_hazard("pass", ["vkCmdPipelineBarrier", "too early"], ["vkCmdEndRenderPass", ""], "color", remedy);
}

#[test]
fn invalid_calls_are_judged_by_the_programs_own_flags() {
    let bench = Bench::new();
    for (variant, id, call, resource) in [
        ("usage", "VUID-vkCmdCopyBuffer-srcBuffer-00118", "vkCmdCopyBuffer", "source"),
        ("descriptor", "VUID-VkWriteDescriptorSet-descriptorType-00330", "vkUpdateDescriptorSets", "bystander"),
        ("creation", "VUID-VkSamplerCreateInfo-maxLod-01973", "vkCreateSampler", "inverted"),
    ] {
        let finding = only_finding(&bench, variant);
        let event = event_of(&bench.ask_list("events"), call, "");
        let found = json!([finding["kind"], finding["id"], finding["event"], finding["resource"]["name"]]);
        assert_eq!(found, json!(["invalid", id, event["event"], resource]), "{finding:#}");
    }
    let table = bench.query("validate").expect_status(1).stdout;
    assert!(
        table.contains("Error: Invalid use in vkCreateSampler") && table.contains("1 error and 0 warnings"),
        "{table}"
    );
    bench.query("validate --frame 9").expect_status(2);
}

#[test]
fn a_wrong_layout_is_traced_from_the_submit_to_its_command() {
    let bench = Bench::new();
    let finding = only_finding(&bench, "layout");
    let barrier = event_of(&bench.ask_list("events"), "vkCmdPipelineBarrier", "wrong layout");
    assert_eq!(
        json!([finding["event"], finding["resource"]["name"]]),
        json!([barrier["event"], "color"]),
        "{finding:#}"
    );
}

#[test]
fn a_transition_ahead_of_the_acquire_shows() {
    let bench = Bench::new();
    let (finding, events) = (only_finding(&bench, "acquire --window"), bench.ask_list("events"));
    let expected = [
        event_of(&events, "vkCmdPipelineBarrier", "too early")["event"].clone(),
        event_of(&events, "vkAcquireNextImageKHR", ""),
    ];
    assert_eq!(json!([finding["event"], finding["earlier"]]), json!(expected), "{finding:#}");
    assert!(finding["text"].as_str().unwrap().contains("the acquire's semaphore"), "{finding:#}");
}

fn expect_no_findings(scenes: &[&str]) {
    let bench = Bench::new();
    for scene in scenes {
        bench.capture("--frame 2 --frames 4", &format!("{scene} --frames 7"));
        let result = bench.query("validate --json");
        assert_eq!(result.json()["findings"], json!([]), "{scene}");
        result.expect_status(0);
    }
}

#[test]
fn each_way_to_order_two_commands_is_accepted() {
    expect_no_findings(&[
        "mistakes",
        "mistakes --variant fence",
        "mistakes --variant timeline",
        "mistakes --variant event",
    ]);
}

#[test]
fn correct_scenes_have_no_findings() {
    expect_no_findings(&[
        "in-flight --window",
        "command-buffers",
        "subpasses",
        "queues",
        "late-signal",
        "queries",
        "draw-kinds",
    ]);
}

#[test]
#[ignore = "needs Mesa 26: descriptor buffers and heaps, ray tracing, generated commands"]
fn correct_scenes_of_recent_features_have_no_findings() {
    expect_no_findings(&[
        "descriptor-buffers",
        "descriptor-heaps",
        "ray-pipeline",
        "generated-draws",
        "shader-objects",
        "planar",
    ]);
}

#[test]
fn a_missing_layer_is_named_with_its_package() {
    let bench = Bench::new();
    bench.capture("--frame 1", "mistakes --frames 3");
    let mut command = bench.command("./framelight validate shot.flcap");
    command.env("VK_LAYER_PATH", bench.path("home")).env_remove("VK_ADD_LAYER_PATH");
    framelight_tests::Running::start(&mut command)
        .finish()
        .expect_status(1)
        .expect_message("install vulkan-validationlayers");
}

#[test]
fn a_source_language_that_is_newer_than_the_layer_is_no_error() {
    let bench = Bench::new();
    bench.open_display();
    bench.framelight("capture --frame 1 -o shot.flcap -- ./framelight demo --frames 3").of_the_demo().expect_status(0);
    let result = bench.ask("validate");
    assert_eq!(result["errors"], 0, "{result:#}");
}
