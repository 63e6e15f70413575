//! Where names are found, what is said when they are not, and saving them.

use crate::bench::{Bench, FILE};
use crate::stacks::{OWN_FILLS, build, build_plugin, capture, expect_from, expect_words, fill};
use serde_json::Value;
use std::fs;

const FIRST: [&str; 3] = ["fill_inlined", "exported", "main"];

fn shell(bench: &Bench, script: &str) {
    bench.run(&format!("sh -ec '{script}'")).expect_status(0);
}

#[track_caller]
fn expect_missing(fill: &Value, parts: &[&str]) {
    assert!(fill["stack"][0]["function"].is_null() && fill["stack"][0]["line"].is_null(), "{fill:#}");
    expect_words(&fill["stack_missing"], parts);
}

#[test]
fn a_stripped_program_gives_the_reason_and_no_wrong_name() {
    let bench = Bench::new();
    build(&bench, "-g -rdynamic");
    shell(&bench, "mkdir -p kept/deep; cp callers kept/deep/renamed; strip callers");
    capture(&bench, "");
    let wrapped = fill(&bench, 1, "");
    expect_missing(&wrapped, &["callers is stripped", "-g", "--symbol-path", "/usr/lib/debug/.build-id/"]);
    assert!(wrapped["stack"][1]["function"].is_null() && wrapped["stack"][2]["function"] == "exported", "{wrapped:#}");

    expect_from(&fill(&bench, 0, "--symbol-path kept"), &FIRST);
    expect_from(&fill(&bench, 0, "--symbol-path kept/deep/renamed"), &FIRST);
    let by_variable = bench.run(&format!("env FRAMELIGHT_SYMBOL_PATH=/none:kept ./framelight symbols {FILE} --json"));
    expect_words(&by_variable.json()[0]["symbol_file"], &["renamed"]);
    bench.query("inspect --symbol-path nowhere").expect_status(2).expect_message("nowhere");

    shell(&bench, "strip --strip-debug kept/deep/renamed -o callers");
    let bare = fill(&bench, 1, "");
    assert!(bare["stack"][0]["function"] == "wrapper" && bare["stack"][0]["line"].is_null(), "{bare:#}");
    expect_words(&bare["stack_notes"], &["no line information", "-g"]);
}

#[test]
fn a_debug_file_is_found_by_its_link_or_its_build_id_and_only_if_it_fits() {
    let bench = Bench::new();
    build(&bench, "-g -Wl,--build-id=0xabcdef01");
    shell(&bench, "objcopy --only-keep-debug --compress-debug-sections=zlib callers names.dbg");
    shell(&bench, "objcopy --strip-all --add-gnu-debuglink=names.dbg callers");
    capture(&bench, "");
    expect_from(&fill(&bench, 0, ""), &FIRST);

    shell(&bench, "mkdir -p store/.build-id/ab; mv names.dbg store/.build-id/ab/cdef01.debug");
    expect_missing(&fill(&bench, 0, ""), &["names.dbg was not found", ".debug/names.dbg", ".build-id/ab/cdef01.debug"]);
    expect_from(&fill(&bench, 0, "--symbol-path store"), &FIRST);

    build_plugin(&bench, "Other", "-g");
    shell(&bench, "mv Other.so names.dbg");
    expect_missing(&fill(&bench, 0, ""), &["names.dbg (another build)"]);

    let cached = "home/debuginfod_client/abcdef01";
    shell(
        &bench,
        &format!(
            "mkdir -p {cached}; objcopy --compress-debug-sections=zlib-gnu store/.build-id/ab/* {cached}/debuginfo"
        ),
    );
    expect_from(&fill(&bench, 0, ""), &FIRST);
}

#[test]
fn split_dwarf_is_followed() {
    let bench = Bench::new();
    build(&bench, "-gdwarf-4 -gsplit-dwarf");
    capture(&bench, "");
    expect_from(&fill(&bench, 0, ""), &FIRST);
    shell(&bench, "dwp -o package *.dwo; rm *.dwo");
    let partial = fill(&bench, 1, "");
    expect_from(&partial, &["wrapper"]);
    expect_words(&partial["stack_notes"], &[".dwo", "was not found"]);
    shell(&bench, "mv package callers.dwp");
    expect_from(&fill(&bench, 0, ""), &FIRST);
}

#[test]
fn a_program_that_was_rebuilt_gives_no_names_with_or_without_a_build_id() {
    for id in ["sha1", "none"] {
        let bench = Bench::new();
        build(&bench, &format!("-g -Wl,--build-id={id}"));
        capture(&bench, "");
        expect_from(&fill(&bench, 0, ""), &FIRST);
        shell(&bench, "mkdir old; mv callers old");
        build(&bench, &format!("-g -O1 -Wl,--build-id={id}"));
        expect_missing(&fill(&bench, 0, ""), &["has been rebuilt since", "Capture again"]);
        expect_from(&fill(&bench, 0, "--symbol-path old"), &FIRST);
    }
}

#[test]
fn saved_names_outlast_the_program_and_change_nothing_else() {
    let bench = Bench::new();
    build(&bench, "-g");
    build_plugin(&bench, "Mesh", "-g");
    capture(&bench, "./Mesh.so");
    shell(&bench, &format!("cp {FILE} unsaved; chmod 400 {FILE}; mkdir away; mv Mesh.so away"));
    bench.query("symbols --save").expect_status(1).expect_message("read-only");
    shell(&bench, &format!("cmp {FILE} unsaved; chmod 640 {FILE}"));
    bench.query("symbols --save").expect_status(0);

    // A second saving adds the library's names, and keeps those of a program that has gone.
    shell(&bench, "rm callers");
    bench.query("symbols --save --symbol-path away").expect_status(0);
    shell(&bench, &format!("rm -r away; mv source moved; test $(stat -c %a {FILE}) = 640"));
    let first = fill(&bench, 0, "");
    expect_from(&first, &FIRST);
    expect_from(&fill(&bench, OWN_FILLS, ""), &["engine::Mesh<int>::draw"]);
    expect_words(&first["stack"][0]["missing"], &["callers.c was not found", "--source-path"]);
    expect_words(&fill(&bench, 0, "--source-path moved")["stack"][0]["source"], &["FILL("]);
    bench.expect_verified();

    fs::rename(bench.path("unsaved"), bench.path(FILE)).unwrap();
    expect_missing(&fill(&bench, 0, ""), &["callers (build id", "was not found", "symbols --save"]);
}

#[test]
fn pipes_devices_and_damaged_files_in_place_of_the_programs_are_passed_over() {
    let bench = Bench::new();
    build(&bench, "-g");
    capture(&bench, "");
    shell(&bench, "rm source/callers.c; mkfifo source/callers.c");
    expect_words(&fill(&bench, 0, "")["stack"][0]["missing"], &["callers.c was not found"]);

    shell(&bench, "mv callers whole; objcopy --update-section .debug_abbrev=source/callers.h whole callers");
    let damaged = fill(&bench, 1, "");
    assert_eq!(damaged["stack"][0]["function"], "wrapper");
    expect_words(&damaged["stack_notes"], &["cannot be read"]);

    for stand_in in
        ["mkfifo callers", "ln -s /dev/zero callers", "head -c 3000 whole > callers", "truncate -s 1T callers"]
    {
        shell(&bench, &format!("rm callers; {stand_in}"));
        expect_missing(&fill(&bench, 0, ""), &["was not found, or cannot be read"]);
    }
}
