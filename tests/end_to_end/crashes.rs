//! Crash dumps are written, and name the right command. Only lavapipe is ever made to hang or to fault.

use crate::bench::{Bench, FILE, column};
use framelight_tests::{Finished, Running, Signal, stand_in_variables};
use serde_json::{Value, json};

const CRASH_DUMPED: i32 = 4;

fn dump_line(options: &str, program: &str) -> String {
    format!("./framelight capture --crash-dump {options} -o {FILE} -- {program}")
}

fn dump(bench: &Bench, options: &str, program: &str) -> Finished {
    bench.run(&dump_line(options, program)).expect_status(CRASH_DUMPED)
}

/// `draw` counts on through the frames.
fn lose_at(bench: &Bench, draw: u64, markers: &str, flags: &str) -> Finished {
    let mut command = bench.command(&dump_line("", &format!("./scenes crashing {flags}")));
    command.envs(stand_in_variables(&bench.path("stand-in")));
    command.env("STAND_IN_LOSES_AT", draw.to_string()).env("STAND_IN_MARKERS", markers);
    Running::start(&mut command).finish().expect_status(CRASH_DUMPED)
}

/// The crash, and the innermost label of each suspect.
fn read(bench: &Bench, reason: &str) -> (Value, Vec<String>) {
    let (crash, events) = (bench.ask("info")["crash"].clone(), bench.ask_list("events"));
    assert_eq!(crash["reason"], reason, "{crash}");
    let label = |event: &Value| {
        let labels = events[event.as_u64().unwrap() as usize]["labels"].as_array().unwrap();
        labels.last().and_then(Value::as_str).unwrap_or_default().to_owned()
    };
    let labels = crash["suspects"].as_array().unwrap().iter().map(label).collect();
    (crash, labels)
}

fn printed_line(run: &Finished, start: &str) -> u64 {
    run.stdout.lines().find_map(|line| line.strip_prefix(start)).unwrap().trim().parse().unwrap()
}

/// Of the innermost frame that is the scene's own.
fn line_in_scene(stack: &Value) -> u64 {
    let is_own = |frame: &&Value| frame["file"].as_str().is_some_and(|file| file.ends_with("scenes/crashing.rs"));
    stack.as_array().unwrap().iter().find(is_own).unwrap_or_else(|| panic!("{stack}"))["line"].as_u64().unwrap()
}

#[test]
fn a_lost_device_leads_to_the_draw_and_its_line_by_the_portable_way() {
    let mut random = fastrand::Rng::with_seed(7);
    let edges = [(0, 0), (1, 499), (1, 500), (2, 999)];
    let draws = edges.into_iter().chain(std::iter::repeat_with(|| (random.u64(0..3), random.u64(0..1000))).take(4));
    let ways = ["", "--dynamic-rendering --no-validation", "--window --no-validation", "--no-validation"];
    for ((frame, draw), flags) in draws.zip(ways.into_iter().cycle()) {
        let bench = Bench::new();
        let run = lose_at(&bench, frame * 1000 + draw, "", flags);
        let (crash, suspects) = read(&bench, "device_lost");
        assert_eq!(suspects, [format!("draw {draw}")], "{flags}");
        assert_eq!((&crash["frame"], &crash["way"]["name"]), (&json!(frame), &json!("portable")));
        let stack = &bench.ask(&format!("inspect --event {}", crash["suspects"][0]))["stack"];
        assert_eq!(line_in_scene(stack), printed_line(&run, &format!("draws 3K+{} are on line", draw % 3)));
        let progress = |number: u64| ["finished", "running", "not_started"][(number.cmp(&draw) as i8 + 1) as usize];
        assert_eq!(column(&bench.ask_list("events --draws"), "progress"), Vec::from_iter((0..1000).map(progress)));
    }
}

#[test]
fn the_layer_leaves_its_own_work_alone_once_a_submit_has_met_the_loss() {
    let bench = Bench::new();
    let mut command = bench.command(&dump_line("", "./scenes crashing --no-validation"));
    command.envs(stand_in_variables(&bench.path("stand-in")));
    command.env("STAND_IN_LOSES_AT", "1321").env("STAND_IN_REFUSES_AT_ONCE", "1");
    Running::start(&mut command).finish().expect_status(CRASH_DUMPED);
    assert_eq!(read(&bench, "device_lost").1, ["draw 321"]);
}

#[test]
fn a_driver_s_own_markers_name_the_draws_that_had_started() {
    for (markers, way) in [("amd", "buffer_markers"), ("nv", "checkpoints")] {
        let bench = Bench::new();
        lose_at(&bench, 1321, markers, "--no-validation");
        let (crash, suspects) = read(&bench, "device_lost");
        assert_eq!(suspects, ["draw 321", "draw 322"], "{markers}");
        assert_eq!(crash["way"]["name"], way);
    }
}

#[test]
fn fault_addresses_lead_to_live_and_to_destroyed_buffers() {
    let bench = Bench::new();
    let run = lose_at(&bench, 2010, "", "--no-validation");
    let fault = &read(&bench, "device_lost").0["fault"];
    let owners = Vec::from_iter(fault["addresses"].as_array().unwrap().iter().map(|address| &address["owners"][0]));
    let owner = |name: &str| *owners.iter().find(|it| it["name"] == name).unwrap_or_else(|| panic!("{fault}"));
    assert_eq!((&owner("kept")["offset"], &owner("kept")["destroyed"]), (&json!(20), &Value::Null));
    let destroyed = &owner("freed")["destroyed"];
    assert_eq!((&owner("freed")["offset"], &destroyed["frame"]), (&json!(20), &json!(1)));
    assert_eq!(line_in_scene(&destroyed["stack"]), printed_line(&run, "freed is destroyed on line"));
}

#[test]
fn a_wait_for_an_event_that_nobody_sets_is_a_hang() {
    let bench = Bench::new();
    dump(&bench, "--hang-after 3 --stop", "./scenes crashing --variant hang --at 1 --no-validation");
    assert_eq!(read(&bench, "hang").1, ["in vain"]);
}

#[test]
fn a_shader_that_kills_the_driver_is_named_in_a_secondary_too() {
    for flags in ["wild", "wild-secondaries", "wild-secondaries --dynamic-rendering"] {
        let bench = Bench::new();
        dump(&bench, "", &format!("./scenes crashing --at 1 --no-validation --variant {flags}"))
            .expect_message("SIGSEGV");
        assert_eq!(read(&bench, "signal").1, ["draw 700"], "{flags}");
    }
}

#[test]
fn a_crash_of_the_program_or_of_its_child_leaves_its_last_frame() {
    let scene = "./scenes crashing --variant segfault --at 1 --no-validation";
    for (bench, program) in [(Bench::unprivileged(), scene.into()), (Bench::new(), format!("sh -c '{scene}; true'"))] {
        dump(&bench, "", &program);
        assert_eq!(read(&bench, "signal").0["suspects"], json!([]));
        assert_eq!(column(&bench.ask_list("events --draws"), "progress"), ["finished"; 1000]);
        assert_eq!(column(bench.ask("info")["frames"].as_array().unwrap(), "number")[..2], [0, 1]);
    }
}

#[test]
fn the_program_s_own_handler_still_runs() {
    for variant in ["handler", "tidy-handler"] {
        let bench = Bench::new();
        let run = dump(&bench, "", &format!("./scenes crashing --variant {variant} --at 1 --no-validation"));
        assert!(run.stdout.ends_with("handled\n"), "{}", run.stdout);
        read(&bench, "signal");
    }
}

#[test]
fn a_program_that_is_idle_and_then_stopped_leaves_no_dump() {
    let bench = Bench::new();
    let mut running = bench.start(&dump_line("--hang-after 3", "./scenes stack --stall-at 2"));
    running.wait_for("No frame for 5 s");
    running.signal(Signal::TERM);
    assert_ne!(running.finish().status, Some(CRASH_DUMPED));
    assert!(!bench.path(FILE).exists());
}

#[test]
fn checkpoints_advance_in_a_healthy_run_whose_capture_verifies() {
    for (way, flags) in [("auto", ""), ("portable", "--variant secondaries --dynamic-rendering")] {
        let bench = Bench::new();
        let options = format!("--crash-dump --hang-after 60 --checkpoints {way}");
        let said = bench.capture(&options, &format!("crashing --frames 2 {flags}")).stderr;
        let count = said.split(" checkpoints").next().and_then(|before| before.rsplit(' ').next());
        assert!(count.and_then(|it| it.parse::<u32>().ok()).is_some_and(|count| count >= 2000), "{said}");
        assert!(!bench.path(FILE).exists());
        bench.capture(&format!("{options} --frame 1"), &format!("crashing --frames 2 --no-validation {flags}"));
        bench.expect_verified();
        assert_eq!(bench.ask("info")["crash"], Value::Null);
    }
}

#[test]
fn a_vulkan_1_0_program_is_watched_with_the_functions_that_it_may_call() {
    Bench::new().capture("--crash-dump --hang-after 60", "vulkan-1-0 --variant properties2");
}
