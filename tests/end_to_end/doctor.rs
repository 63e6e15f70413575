//! The doctor, the choice of GPU, and what is said of a program that makes no frames. Each fault is planted.

use crate::bench::{Bench, FILE, column, json_lines};
use framelight_tests::{Finished, Running, Signal, two_gpus};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::PermissionsExt;

fn driver() -> String {
    framelight_tests::driver_variables()[0].1.to_str().unwrap().into()
}

fn run_with(bench: &Bench, variables: &[(&str, &str)], line: &str) -> Finished {
    Running::start(bench.command(&format!("./framelight {line}")).envs(variables.iter().copied())).finish()
}

fn with_drivers(bench: &Bench, drivers: &str, line: &str) -> Finished {
    run_with(bench, &[("VK_DRIVER_FILES", drivers), ("VK_ICD_FILENAMES", drivers)], line)
}

fn write(bench: &Bench, name: &str, contents: impl AsRef<[u8]>) -> String {
    let path = bench.path(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, contents).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path.to_str().unwrap().into()
}

fn driver_manifest(bench: &Bench, name: &str, library: &str) -> String {
    let manifest =
        json!({ "file_format_version": "1.0.0", "ICD": { "library_path": library, "api_version": "1.3.0" } });
    write(bench, name, manifest.to_string())
}

/// It is on unless `off_switch` is set.
fn install_layer(bench: &Bench, name: &str, library: &str, off_switch: &str) {
    let layer = json!({
        "name": name, "type": "GLOBAL", "library_path": library, "api_version": "1.3.0",
        "implementation_version": "1", "description": "planted", "disable_environment": { off_switch: "1" },
    });
    let manifest = json!({ "file_format_version": "1.1.2", "layer": layer });
    write(bench, &format!("home/vulkan/implicit_layer.d/{name}.json"), manifest.to_string());
}

/// A library that runs this C statement as it is loaded.
fn library(bench: &Bench, name: &str, statement: &str) -> String {
    let source = format!(
        "#include <stdlib.h>\n#include <unistd.h>\n__attribute__((constructor)) static void start(void) {{ {statement} }}"
    );
    write(bench, "library.c", source);
    bench.run(&format!("cc -shared -fPIC -o {name} library.c")).expect_status(0);
    bench.path(name).to_str().unwrap().into()
}

#[track_caller]
fn expect_finding(report: &Value, kind: &str, is_blocking: bool, parts: &[&str]) {
    let fits = |it: &Value| it["kind"] == kind && parts.iter().all(|part| it.to_string().contains(part));
    let finding = report["findings"].as_array().unwrap().iter().find(|it| fits(it));
    assert!(finding.is_some_and(|it| it["blocking"] == is_blocking), "no {kind} with {parts:?} in {report:#}");
}

fn of_gpus(report: &Value, field: &str) -> Vec<Value> {
    column(report["gpus"].as_array().unwrap(), field)
}

#[test]
fn a_healthy_machine_passes_with_no_display() {
    let bench = Bench::new();
    let report = bench.framelight("doctor --json ./scenes").expect_status(0).json();
    assert_eq!((&report["works"], &report["findings"]), (&json!(true), &json!([])), "{report:#}");
    assert_eq!((of_gpus(&report, "works"), &report["system"]["display"]), (vec![json!(true)], &json!("none")));
    let name = report["gpus"][0]["name"].as_str().unwrap();
    assert!(bench.run("vulkaninfo --summary").stdout.contains(&format!("= {name}\n")));
    assert!(column(report["layers"].as_array().unwrap(), "name").contains(&json!("VK_LAYER_KHRONOS_validation")));

    let validated = [("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")];
    run_with(&bench, &validated, &format!("capture --frame 1 -o {FILE} -- ./framelight doctor-sample"))
        .expect_status(0);
    bench.expect_verified();
}

#[test]
fn a_missing_loader_driver_or_library_is_named() {
    let bench = Bench::new();
    write(&bench, "lib/libvulkan.so.1", "not a library");
    let report = run_with(&bench, &[("LD_LIBRARY_PATH", "lib")], "doctor --json").expect_status(1).json();
    expect_finding(&report, "no_loader", true, &["libvulkan1"]);

    let left_behind = driver_manifest(&bench, "left_behind.json", "./gone.so");
    let drivers = format!("{left_behind}:{}:/no/such.json", write(&bench, "torn.json", "{"));
    let report = with_drivers(&bench, &drivers, "doctor --json").expect_status(1).json();
    expect_finding(&report, "no_driver", true, &["mesa-vulkan-drivers"]);
    expect_finding(&report, "driver_library", false, &["left_behind.json", "library is missing", "gone.so"]);
    expect_finding(&report, "driver_manifest", false, &["torn.json", "not valid JSON"]);
    expect_finding(&report, "driver_manifest", false, &["/no/such.json", "does not exist"]);
}

#[test]
fn a_driver_that_crashes_or_hangs_costs_one_line() {
    let bench = Bench::new();
    let crashing = driver_manifest(&bench, "crashing.json", &library(&bench, "crashing.so", "abort();"));
    let report = with_drivers(&bench, &format!("{crashing}:{}", driver()), "doctor --json").expect_status(1).json();
    expect_finding(&report, "broken_driver", true, &["crashing.json", "SIGABRT"]);
    assert_eq!(of_gpus(&report, "works"), [true]);

    let hanging = driver_manifest(&bench, "hanging.json", &library(&bench, "hanging.so", "pause();"));
    let report = with_drivers(&bench, &hanging, "doctor --json --time-limit 1").expect_status(1).json();
    expect_finding(&report, "broken_driver", true, &["hanging.json", "hung"]);
}

#[test]
fn a_layer_that_breaks_capture_is_found_by_experiment() {
    let bench = Bench::new();
    let hostile = library(&bench, "hostile.so", r#"if (getenv("FRAMELIGHT_LINK")) abort();"#);
    install_layer(&bench, "VK_LAYER_TEST_hostile", &hostile, "NO_HOSTILE");
    install_layer(&bench, "VK_LAYER_RENDERDOC_Capture", &library(&bench, "idle.so", ""), "NO_RENDERDOC");
    let report = bench.framelight("doctor --json").expect_status(1).json();
    expect_finding(&report, "conflicting_layer", true, &["VK_LAYER_TEST_hostile", "NO_HOSTILE=1"]);
    expect_finding(&report, "conflicting_layer", false, &["RENDERDOC", "NO_RENDERDOC=1"]);
    assert_eq!(report["findings"].as_array().unwrap().len(), 2, "{report:#}");

    let mended = run_with(&bench, &[("NO_HOSTILE", "1"), ("NO_RENDERDOC", "1")], "doctor").expect_status(0);
    assert!(mended.stdout.starts_with("Capture works.\n"), "{}", mended.stdout);
}

#[test]
fn layers_that_the_environment_disables_are_named_by_doctor_and_capture_alike() {
    let bench = Bench::new();
    let disabled = [("VK_LOADER_LAYERS_DISABLE", "~implicit~")];
    let report = run_with(&bench, &disabled, "doctor --json").expect_status(1).json();
    expect_finding(&report, "layers_disabled", true, &["VK_LOADER_LAYERS_DISABLE"]);
    let capture = format!("capture --frame 1 -o {FILE} -- ./scenes stack --no-validation");
    run_with(&bench, &disabled, &capture).expect_status(3).expect_message("VK_LOADER_LAYERS_DISABLE keeps");
    run_with(&bench, &[disabled[0], ("VK_LOADER_LAYERS_ENABLE", "VK_LAYER_FRAMELIGHT_capture")], &capture)
        .expect_status(0);
}

#[test]
fn a_program_that_cannot_be_entered_is_named_without_being_run() {
    let bench = Bench::new();
    write(&bench, "old", b"\x7fELF\x01\x01\x01");
    write(&bench, "packaged", "#!/bin/sh\ntouch ran\nexec /usr/bin/flatpak run --branch=stable org.example.Game\n");
    std::os::unix::fs::symlink(write(&bench, "bin/snap", "#!/bin/sh\n"), bench.path("snapped")).unwrap();
    // With no driver there is no trial to wait for.
    for (command, kind, part) in [
        ("./old", "32_bit", "64-bit build"),
        ("-- env A=1 ./old --fast", "32_bit", "64-bit build"),
        ("./packaged", "sandbox", "Flatpak"),
        ("./snapped", "sandbox", "snap"),
        ("true steam://rungameid/1", "sandbox", "Steam"),
        ("./absent", "program", "does not exist"),
    ] {
        let report = with_drivers(&bench, "/no/such.json", &format!("doctor --json {command}")).expect_status(1).json();
        expect_finding(&report, kind, true, &[part]);
    }
    assert!(!bench.path("ran").exists());
    bench.framelight(&format!("capture -o {FILE} -- ./snapped")).expect_status(3).expect_message("It is a snap");
}

#[test]
fn the_program_is_offered_only_the_chosen_gpu() {
    let bench = Bench::new();
    let drivers = two_gpus(&bench.path("home"));
    let offered = |choice: &str| {
        let run = with_drivers(&bench, &drivers, &format!("capture {choice} -o {FILE} -- vulkaninfo"));
        let count = |start: &str| run.stdout.lines().filter(|line| line.starts_with(start)).count();
        (count("GPU0:") + count("GPU1:"), count("Group "), run.stderr.clone())
    };
    assert!(matches!(offered(""), (2, 2, _)));
    assert!(matches!(offered("--gpu '#2'"), (1, 1, said) if !said.contains("match")));
    let (gpus, _, said) = offered("--gpu voodoo");
    let last = said.lines().last().unwrap();
    assert!(gpus == 0 && ["no GPU matches \"voodoo\"", "#1; 1: ", "#2"].iter().all(|it| last.contains(it)), "{said}");
}

#[test]
fn the_replay_follows_the_program_to_its_gpu_unless_told_otherwise() {
    let bench = Bench::new();
    let drivers = two_gpus(&bench.path("home"));
    let run = |line: &str| with_drivers(&bench, &drivers, line).expect_status(0);
    let ends = |value: &Value, end: &str| assert!(value.as_str().unwrap().ends_with(end), "{value}");
    run(&format!("capture --gpu 1 --frame 1 -o {FILE} -- ./scenes stack"));
    ends(&run(&format!("info {FILE} --json")).json()["system"]["gpu"], " #2");
    let same = run(&format!("verify {FILE} --json"));
    ends(&same.json()["gpu"], " #2");
    assert!(!same.stderr.contains("ran on"), "{}", same.stderr);
    ends(
        &run(&format!("verify {FILE} --json --gpu 0")).expect_message("#2 and the replay runs on").json()["gpu"],
        " #1",
    );
    with_drivers(&bench, &drivers, &format!("verify {FILE} --gpu 2")).expect_status(1).expect_message("#1; 1: ");

    let mut shell = bench.command(&format!("./framelight shell {FILE}"));
    let mut shell = Running::start(shell.env("VK_DRIVER_FILES", &drivers));
    ["verify --gpu 0", "verify"].into_iter().for_each(|line| shell.type_line(line));
    let answers = shell.finish().expect_status(0).stdout;
    let answers = json_lines(&answers);
    ends(&answers[0]["gpu"], " #1");
    ends(&answers[1]["gpu"], " #2");

    let report = run(&format!("doctor {FILE} --gpu 0 --json")).json();
    assert_eq!(of_gpus(&report, "works"), [true, true]);
    expect_finding(&report, "other_gpu", false, &["#2 and the replay runs on", "#1"]);
}

#[test]
fn a_thread_that_is_stuck_in_the_driver_is_named() {
    let bench = Bench::new();
    let mut run = bench
        .start(&format!("./framelight capture -o {FILE} -- ./scenes crashing --variant hang --at 1 --no-validation"));
    run.wait_for("has shown nothing since frame");
    let line = run.wait_for("(scenes) is");
    assert!(line.contains("in the driver, in vk") && line.contains("Wait"), "{line}");
    run.signal(Signal::TERM);
}

#[test]
fn a_report_gives_each_threads_call_and_no_name() {
    let bench = Bench::new();
    std::os::unix::fs::symlink(framelight_tests::scenes_binary(), bench.path("zebragame")).unwrap();
    install_layer(&bench, "VK_LAYER_ZEBRA_hud", &library(&bench, "zebra.so", ""), "NO_ZEBRA");
    let drivers = format!("{}:{}", driver(), driver_manifest(&bench, "zebra_icd.json", "/home/zebra/driver.so"));
    let variables = [("VK_DRIVER_FILES", &*drivers), ("USER", "zebra"), ("DRI_PRIME", "zebra"), ("ZEBRA_KEY", "1")];
    let line = "capture --report report.txt --frame-end label:glass -o zebra.flcap -- ./zebragame stack --stall-at 3";
    let mut run = Running::start(bench.command(&format!("./framelight {line}")).envs(variables));
    let told = run.wait_for("(zebragame) is in the program, since vk");
    run.wait_for("wrote a report");
    run.signal(Signal::TERM);
    run.finish().expect_status(3);

    let report = fs::read_to_string(bench.path("report.txt")).unwrap();
    let doing = told.split_once(") is ").unwrap().1;
    for part in [&format!("Thread 1 is {doing}"), "last frame was 2", "its library is missing", "Trial: a frame was"] {
        assert!(report.contains(part), "{part} is not in:\n{report}");
    }
    let named = run_with(&bench, &variables, "doctor ./zebragame").expect_status(0).stdout;
    assert!(["zebragame", "ZEBRA_hud", "zebra_icd", "/home/zebra"].iter().all(|it| named.contains(it)), "{named}");

    let of_capture = run_with(&bench, &variables, "doctor --anonymous --json zebra.flcap").expect_status(1).stdout;
    let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
    for text in [report, of_capture] {
        let text = text.to_lowercase();
        let has_path = text.split([' ', '"', '(']).any(|word| word.starts_with('/') || word.starts_with("./"));
        assert!(!has_path && !text.contains("zebra") && !text.contains("glass"), "{text}");
        // A host may be called after its distribution.
        let mut lines = text.lines().filter(|line| !line.contains("distribution"));
        assert!(!lines.any(|line| line.split_whitespace().any(|word| word == host.trim())), "{text}");
    }
}
