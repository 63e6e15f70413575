//! Why a frame was slow. The scene `hitch` plants one cause, many times larger than any noise.

use crate::bench::{Bench, FILE};
use serde_json::Value;

const AT: u64 = 12;

/// Frames are asked for by number, as on a busy machine any frame may set a condition off.
fn capture(variant: &str) -> Bench {
    let compiles = matches!(variant, "pipeline" | "first-use");
    let bench = if compiles { Bench::with_empty_shader_cache() } else { Bench::new() };
    bench.capture(
        &format!("--frame {} --frames 7", AT - 2),
        &format!("hitch --at {AT} --frames 24 --variant {variant}"),
    );
    bench
}

/// The first cause, once they are known to add up to the difference that `info` gives.
#[track_caller]
fn first_cause(bench: &Bench, frame: u64, against: u64, kind: &str) -> Value {
    let explanation = bench.ask(&format!("explain --frame {frame} --against {against} --no-hints"));
    let frames = bench.ask("info")["frames"].as_array().unwrap().clone();
    let duration = |number| frames.iter().find(|it| it["number"] == number).unwrap()["duration_ms"].as_f64().unwrap();
    let causes = explanation["causes"].as_array().unwrap();
    let sum: f64 = causes.iter().map(|cause| cause["ms"].as_f64().unwrap()).sum();
    assert!((sum - (duration(frame) - duration(against))).abs() < 0.001, "{explanation:#}");
    assert_eq!(causes[0]["kind"], kind, "{explanation:#}");
    causes[0].clone()
}

fn linked_event(bench: &Bench, cause: &Value) -> Value {
    bench.ask_list(&format!("events --frame {}", cause["frame"]))[cause["event"].as_u64().unwrap() as usize].clone()
}

/// Checks the first cause's kind and the call that it links to, and gives its text and the event.
#[track_caller]
fn expect(variant: &str, kind: &str, call: &str) -> (String, Value) {
    let bench = capture(variant);
    let cause = first_cause(&bench, AT, AT - 1, kind);
    let event = linked_event(&bench, &cause);
    assert_eq!(event["call"], call, "{variant}: {cause:#}");
    (cause["text"].as_str().unwrap().into(), event)
}

#[test]
fn a_dearer_draw_is_named_although_a_later_frame_did_the_waiting() {
    for variant in ["draw", "draw --window", "relayed --window"] {
        assert_eq!(expect(variant, "gpu", "vkCmdDraw").1["labels"][0], "middle");
    }
}

#[test]
fn an_added_draw_is_told_from_those_that_it_displaces() {
    let (text, event) = expect("added", "gpu", "vkCmdDraw");
    assert_eq!(event["labels"][0], "smoke");
    assert!(text.contains("frame 11 has no such work"), "{text}");
}

#[test]
fn the_programs_own_time_is_placed_between_two_calls() {
    let cause = first_cause(&capture("cpu --window"), AT, AT - 1, "cpu");
    let text = cause["text"].as_str().unwrap();
    assert!(text.contains("between vkBeginCommandBuffer") && text.contains("and vkAcquireNextImageKHR"), "{text}");
}

#[test]
fn compiling_is_found_where_the_driver_puts_it_off_too() {
    assert!(expect("pipeline", "pipeline", "vkCreateGraphicsPipelines").0.contains("\"late\""));
    assert_eq!(expect("first-use", "pipeline", "vkCmdDraw").1["labels"][0], "late");
}

#[test]
fn an_upload_is_one_cause_however_it_is_made() {
    let copies =
        [("upload", "vkCmdCopyBuffer"), ("upload-ring", "vkCmdCopyBuffer"), ("upload-image", "vkCmdCopyBufferToImage")];
    for (variant, call) in copies {
        let (text, _) = expect(variant, "upload", call);
        assert!(text.contains("64.0 MiB") && text.contains("\"streamed\""), "{text}");
    }
}

#[test]
fn a_wait_names_the_signal_that_came_late() {
    for (variant, call, signal) in [
        ("wait", "vkWaitForFences", "vkSignalSemaphore"),
        ("wait-in-flight", "vkWaitForFences", "vkSignalSemaphore"),
        ("wait-in-flight --window", "vkQueuePresentKHR", "vkSignalSemaphore"),
        ("wait-poll", "vkGetFenceStatus", "vkSignalSemaphore"),
        ("wait-host", "vkWaitSemaphores", "vkSignalSemaphore"),
        ("wait-event --no-validation", "vkWaitForFences", "vkSetEvent"),
    ] {
        let (text, _) = expect(variant, "wait", call);
        assert!(text.contains(signal), "{variant}: {text}");
    }
}

#[test]
fn a_wait_for_a_long_submit_that_draws_nothing_is_a_wait() {
    assert!(expect("wait-submit:800", "wait", "vkWaitForFences").0.contains("80 clears and fills"));
}

#[test]
fn a_quicker_frame_says_what_it_saved() {
    let bench = capture("added");
    let cause = first_cause(&bench, AT - 1, AT, "gpu");
    assert!(cause["ms"].as_f64().unwrap() < 0.0 && cause["text"].as_str().unwrap().starts_with("Saved"), "{cause}");
    assert_eq!((&cause["frame"], &linked_event(&bench, &cause)["labels"][0]), (&AT.into(), &"smoke".into()));
}

#[test]
fn with_no_device_the_gpu_is_still_blamed() {
    let bench = capture("draw");
    let mut command = bench.command(&format!("./framelight explain {FILE} --frame {AT} --json"));
    let explanation = framelight_tests::Running::start(command.env("FRAMELIGHT_GPU", "no such device")).finish();
    let explanation = explanation.expect_status(0).json();
    assert_eq!(explanation["causes"][0]["kind"], "gpu");
    assert_eq!(linked_event(&bench, &explanation["causes"][0])["call"], "vkQueueSubmit");
    assert!(explanation["notes"].to_string().contains("could not be replayed"), "{explanation:#}");
}

#[test]
fn time_that_no_replay_shows_is_unexplained() {
    let bench = Bench::new();
    bench.capture("--frame 4 --frames 3", "deadline --at 5");
    let cause = first_cause(&bench, 5, 4, "unexplained");
    assert!(cause["text"].as_str().unwrap().contains("does not reproduce"), "{cause}");
    assert_eq!(linked_event(&bench, &cause)["call"], "vkQueueSubmit");
}

#[test]
fn a_lone_frame_has_nothing_to_be_compared_with() {
    let bench = Bench::new();
    bench.capture("--frame 3", "hitch");
    assert!(bench.query("explain").expect_status(2).stderr.contains("--slower-than"));
    assert!(bench.query("explain --against 9").expect_status(2).stderr.contains("frame 9 is not in this capture"));
}

#[test]
fn a_slow_frame_is_compared_with_a_quick_one_in_another_file() {
    let bench = Bench::new();
    bench.capture(
        "--slower-than 350 --faster-than 75 --after 4",
        "hitch --variant quick:90 --at 5 --frames 22 --window",
    );
    assert_eq!(bench.ask("info")["trigger"]["frame"], 5);
    let middle = bench.draw_labelled("middle");
    for query in ["explain shot-f15.flcap", "explain --against 15"] {
        let explanation = bench.ask(query);
        let causes = &explanation["causes"];
        assert_eq!((&explanation["against"], &explanation["against_file"]), (&15.into(), &"shot-f15.flcap".into()));
        assert!(
            causes[0]["kind"] == "gpu" && causes[0]["event"] == middle && causes[1]["kind"] == "cpu",
            "{explanation:#}"
        );
        assert!(explanation["hints"].is_array());
    }
}
