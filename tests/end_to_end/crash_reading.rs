//! Crash dumps are read with no driver at all.

use crate::bench::{Bench, FILE, column, find_all};
use framelight_tests::{Finished, Running, stand_in_variables};
use serde_json::{Value, json};

/// Dumps the scene `crashing`, and gives what it printed. `loses_at` counts draws on through the frames.
fn dump(bench: &Bench, flags: &str, loses_at: Option<u64>) -> String {
    let line = format!("./framelight capture --crash-dump -o {FILE} -- ./scenes crashing --no-validation {flags}");
    let mut command = bench.command(&line);
    if let Some(draw) = loses_at {
        command.envs(stand_in_variables(&bench.path("stand-in"))).env("STAND_IN_LOSES_AT", draw.to_string());
    }
    Running::start(&mut command).finish().expect_status(4).stdout
}

fn query(bench: &Bench, query: &str) -> Finished {
    let (name, flags) = query.split_once(' ').unwrap_or((query, ""));
    let mut command = bench.command(&format!("./framelight {name} {FILE} {flags}"));
    command.envs(["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, bench.path("no driver.json"))));
    Running::start(&mut command).finish()
}

fn ask(bench: &Bench, line: &str) -> Value {
    query(bench, &format!("{line} --json")).expect_status(0).json()
}

fn place_printed(printed: &str, start: &str) -> String {
    format!("crashing.rs:{}", printed.lines().find_map(|line| line.strip_prefix(start)).unwrap().trim())
}

#[test]
fn the_report_leads_with_the_suspect_and_goes_on_to_the_fault() {
    let bench = Bench::new();
    let printed = dump(&bench, "", Some(2010));
    let report = query(&bench, "crash").expect_status(0).stdout;
    let (drawn, destroyed) =
        (place_printed(&printed, "draws 3K+1 are on line"), place_printed(&printed, "freed is destroyed on line"));
    let in_order = [
        "frame 2. The device was lost",
        "vkCmdDraw",
        "In draw 10\n",
        &drawn,
        "fragment",
        "\"color\"",
        "\"paint\"",
        "An invalid read",
        "\"freed\": at offset 20 of its 256 bytes",
        "Destroyed in frame 1",
        &destroyed,
        "\nThread ",
        "the portable way",
    ];
    in_order.into_iter().fold(&*report, |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("{part:?} is not in its place in\n{report}")).1
    });

    let crash = ask(&bench, "crash");
    let suspect = &crash["details"][0];
    assert_eq!((&suspect["event"], &suspect["progress"]), (&crash["suspects"][0], &json!("running")));
    assert_eq!(column(suspect["resources"].as_array().unwrap(), "name"), ["color", "paint"]);
    assert_eq!(ask(&bench, "resource freed")["destroyed"]["frame"], 1);
    let suspected = (0..1000).map(|draw| draw == 10);
    assert_eq!(column(ask(&bench, "events --draws").as_array().unwrap(), "suspect"), Vec::from_iter(suspected));
}

#[test]
fn a_mapped_buffer_is_kept_and_all_that_takes_a_replay_is_refused() {
    let bench = Bench::new();
    dump(&bench, "", Some(2010));
    let event = &ask(&bench, "info")["crash"]["suspects"][0];
    let inspection = ask(&bench, &format!("inspect --event {event}"));
    assert_eq!(find_all(&inspection["state"]["descriptors"], "color"), [&json!([0.2, 0.4, 0.6, 1.0])]);
    query(&bench, "export --buffer paint -o out.raw").expect_status(0).expect_message("as they were at the crash");
    assert_eq!(std::fs::read(bench.path("out.raw")).unwrap(), [0.2f32, 0.4, 0.6, 1.0].map(f32::to_le_bytes).concat());

    for line in [
        "export --buffer freed -o freed.raw",
        "buffer --buffer freed",
        "export --image color -o color.png",
        "image --image color",
        "history --image color --pixel 1,1",
        "verify",
        "validate",
        "timeline",
        "hints",
        "explain",
        &format!("visibility --event {event}"),
        &format!("mesh --event {event}"),
        &format!("debug --event {event} --vertex 0"),
        &format!("inspect --event {event} --skip {event}"),
    ] {
        query(&bench, line).expect_status(1).expect_message("crash dump");
    }
    assert!(!bench.path("freed.raw").exists() && !bench.path("color.png").exists());
    for line in ["resources", "shaders", "frames", "timeline --as-ran"] {
        query(&bench, line).expect_status(0);
    }
}

#[test]
fn a_dead_process_leaves_no_contents_and_its_last_frame_can_be_compared() {
    let bench = Bench::new();
    dump(&bench, "--variant segfault --at 2", None);
    std::fs::rename(bench.path(FILE), bench.path("tame.flcap")).unwrap();
    dump(&bench, "--variant wild --at 2", None);
    let crash = ask(&bench, "crash");
    assert_eq!((&crash["reason"], &crash["kept_buffers"]), (&json!("signal"), &json!([])));
    assert_eq!(find_all(&crash["details"][0]["state"]["push_constants"], "material"), [&json!([64, 0])]);

    let healthy = bench.draw_labelled("draw 699");
    let inspection = ask(&bench, &format!("inspect --event {healthy}"));
    let missing = json!({ "missing": "its contents are missing from the crash dump" });
    assert_eq!(find_all(&inspection["state"]["descriptors"], "values"), [&missing]);
    query(&bench, "buffer --buffer paint").expect_status(1).expect_message("missing from this crash dump");

    let diff = query(&bench, "diff tame.flcap --against 2").expect_status(1).stdout;
    assert!(diff.contains("vkCmdDraw in draw 700:\n  shaders.fragment"), "{diff}");
}

#[test]
fn an_ordinary_capture_is_no_dump() {
    let bench = Bench::new();
    bench.capture("--frame 1", "stack --frames 3");
    query(&bench, "crash").expect_status(1).expect_message("not a crash dump");
    assert!(find_all(&ask(&bench, "events"), "progress").is_empty());
}
