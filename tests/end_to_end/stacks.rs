//! Call stacks, from the programs in `tests/programs`. Each of their fills has its own line as its value.

use crate::bench::{Bench, FILE, column};
use framelight_tests::{Finished, compile, line_marked};
use serde_json::{Value, json};
use std::fs;

/// How many fills `callers` makes without arguments.
pub const OWN_FILLS: usize = 6;

pub fn build(bench: &Bench, flags: &str) {
    compile(&bench.path(""), &format!("source/callers.c -o callers {flags}"));
}

pub fn build_plugin(bench: &Bench, name: &str, flags: &str) {
    compile(&bench.path(""), &format!("source/plugin.cpp -shared -fPIC -DNAME={name} -o {name}.so {flags}"));
}

pub fn capture(bench: &Bench, arguments: &str) -> Finished {
    let options = "--stacks --frame-end submit --frame 0";
    bench.framelight(&format!("capture {options} -o {FILE} -- ./callers {arguments}")).expect_status(0)
}

/// Inspects the one of this call's events at this position.
pub fn inspect(bench: &Bench, call: &str, position: usize, flags: &str) -> Value {
    let events = bench.ask_list("events");
    let event = events.iter().filter(|event| event["call"] == call).nth(position).unwrap();
    bench.ask(&format!("inspect --event {} {flags}", event["event"]))
}

pub fn fill(bench: &Bench, position: usize, flags: &str) -> Value {
    inspect(bench, "vkCmdFillBuffer", position, flags)
}

/// Asserts the innermost functions, and the line of the fill.
#[track_caller]
pub fn expect_from(fill: &Value, functions: &[&str]) {
    let stack = fill["stack"].as_array().unwrap();
    assert_eq!(column(stack, "function")[..functions.len().min(stack.len())], *functions, "{fill:#}");
    assert!(stack[0]["line"] == fill["arguments"]["data"] && fill.get("stack_missing").is_none(), "{fill:#}");
}

#[track_caller]
pub fn expect_words(text: &Value, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.to_string().contains(part)), "{parts:?} are not all in {text}");
}

#[test]
fn commands_labels_submits_and_objects_lead_to_their_lines() {
    let bench = Bench::new();
    build(&bench, "-g -fPIE -pie");
    capture(&bench, "");
    let first = fill(&bench, 0, "");
    expect_from(&first, &["fill_inlined", "exported", "main"]);
    let stack = first["stack"].as_array().unwrap();
    assert_eq!(column(stack, "inlined"), [true, false, false]);
    assert_eq!(stack[0]["file"], bench.path("source/callers.c").to_str().unwrap());
    assert_eq!(stack[0]["source"], "    FILL(commands, buffer);");
    assert_eq!((&stack[1]["line"], &first["stack_notes"]), (&json!(line_marked("inlined")), &json!([])));

    let resources = bench.ask_list("resources");
    let buffer = resources.iter().find(|it| it["kind"] == "Buffer").unwrap();
    for (answer, function, mark) in [
        (inspect(&bench, "vkCmdInsertDebugUtilsLabelEXT", 0, ""), "main", "label"),
        (inspect(&bench, "vkQueueSubmit", 0, ""), "main", "submit"),
        (bench.ask(&format!("resource {}", buffer["id"])), "make_buffer", "creation"),
    ] {
        let top = &answer["stack"][0];
        assert!(top["function"] == function && top["line"] == line_marked(mark), "{top}");
    }
    // The loader has work of its own in creating a device.
    let device = resources.iter().find(|it| it["kind"] == "Device").unwrap();
    let made = bench.ask(&format!("resource {}", device["id"]));
    assert_eq!(made["stack"][0]["function"], "main");
    expect_words(&made["stack_via"], &["libvulkan.so"]);

    let text = bench.query(&format!("inspect --event {}", first["event"])).expect_status(0).stdout;
    assert!(text.contains(&format!("> {:>5} |     FILL(", first["arguments"]["data"].as_u64().unwrap())), "{text}");
}

#[test]
fn events_are_grouped_by_call_site_and_by_caller() {
    let bench = Bench::new();
    build(&bench, "-g -fno-PIE -no-pie");
    capture(&bench, "");
    let counted = |flags: &str| {
        let answer = bench.ask(&format!("sites --no-time {flags}"));
        let count = |site: &Value| json!([site["function"], site["events"].as_array().unwrap().len()]);
        answer["sites"].as_array().unwrap().iter().map(count).collect::<Value>()
    };
    assert_eq!(counted(""), json!([["wrapper", 5], ["fill_inlined", 1]]));
    assert_eq!(counted("--wrapper wrapper"), json!([["record_scene", 3], ["record_shadows", 2], ["fill_inlined", 1]]));
    assert_eq!(counted("--up 1"), json!([["record_scene", 3], ["record_shadows", 2], ["exported", 1]]));
    assert_eq!(counted("--all")[0], json!(["wrapper", 10]));

    let timed = bench.ask("sites --up 1 --samples 1");
    let scene = timed["sites"].as_array().unwrap().iter().find(|it| it["function"] == "record_scene").unwrap();
    assert!(scene["line"] == line_marked("scene") && scene["gpu_us"].is_number(), "{timed}");
}

#[test]
fn libraries_that_took_turns_at_one_address_keep_their_own_names() {
    let bench = Bench::new();
    build(&bench, "-g");
    build_plugin(&bench, "Mesh", "-g");
    build_plugin(&bench, "Text", "-g");
    let printed = capture(&bench, "./Mesh.so ./Text.so").stdout;
    let addresses: Vec<_> = printed.lines().collect();
    assert_eq!(addresses[0], addresses[1], "the second library was to take the place of the first");
    for (position, class) in [(OWN_FILLS, "Mesh"), (OWN_FILLS + 1, "Text")] {
        let functions = [&format!("engine::{class}<int>::draw"), "(anonymous namespace)::hidden", "record"];
        expect_from(&fill(&bench, position, ""), &functions);
    }
}

#[test]
fn fibers_deep_stacks_and_code_without_tables_do_the_program_no_harm() {
    let bench = Bench::new();
    build(&bench, "-g");
    build_plugin(&bench, "Bare", "-g -fno-exceptions -fno-asynchronous-unwind-tables -fno-unwind-tables");
    let has_jit = cfg!(target_arch = "x86_64");
    capture(&bench, &format!("fiber deep ./Bare.so {}", if has_jit { "jit" } else { "" }));
    expect_from(&fill(&bench, OWN_FILLS, ""), &["wrapper", "in_fiber"]);
    let deep = fill(&bench, OWN_FILLS + 1, "");
    expect_from(&deep, &["wrapper", "descend", "descend"]);
    expect_words(&deep["stack_notes"], &["Only the innermost"]);
    let bare = fill(&bench, OWN_FILLS + 2, "");
    expect_from(&bare, &["engine::Bare<int>::draw"]);
    expect_words(&bare["stack_notes"], &["ends early", "unwind tables"]);
    if has_jit {
        let jit = fill(&bench, OWN_FILLS + 3, "");
        expect_from(&jit, &["wrapper"]);
        expect_words(&jit["stack"][1]["missing"], &["JIT", "labels"]);
    }
}

#[test]
fn rust_has_its_paths_and_stacks_that_were_off_say_so() {
    let bench = Bench::new();
    bench.capture("--frame 1", "stack --frames 2");
    let draw = inspect(&bench, "vkCmdDraw", 0, "");
    assert_eq!(draw["stack"], json!([]));
    expect_words(&draw["stack_missing"], &["were off", "--stacks"]);
    bench.query("sites").expect_status(1).expect_message("--stacks");

    bench.capture("--stacks --frame 1", "stack --frames 2");
    let site = &bench.ask("sites --no-time")["sites"];
    let site = site.as_array().unwrap().iter().find(|site| site["calls"] == json!(["vkCmdDraw"])).unwrap();
    assert!(site["function"].as_str().unwrap().starts_with("scenes::"), "{site}");
    let source = fs::read_to_string(site["file"].as_str().unwrap()).unwrap();
    assert!(source.lines().nth(site["line"].as_u64().unwrap() as usize - 1).unwrap().contains("cmd_draw("), "{site}");
    let draw = bench.ask(&format!("inspect --event {}", site["events"][0]));
    let outermost = draw["stack"].as_array().unwrap().last().unwrap();
    assert_eq!((&outermost["function"], &draw["stack_notes"]), (&json!("scenes::main"), &json!([])));
}
