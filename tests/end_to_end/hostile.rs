//! Forged captures, opened by the real binary with little memory and processor time.

use crate::bench::{Bench, FILE};
use framelight_hostile::forged;
use framelight_tests::Finished;
use std::fs;

fn query_under_caps(bench: &Bench, query: &str) -> Finished {
    bench.run(&format!("prlimit --data={} --cpu=10 ./framelight {query} {FILE}", 1 << 30))
}

#[test]
fn a_capture_over_a_limit_is_refused_by_that_limit() {
    let bench = Bench::new();
    for (forge, cause) in forged::OVER_THE_LIMITS {
        fs::write(bench.path(FILE), forge()).unwrap();
        query_under_caps(&bench, "info").expect_message(cause).expect_status(1);
    }
}

#[test]
fn a_long_capture_within_the_limits_opens() {
    let bench = Bench::new();
    for forge in forged::LONG {
        fs::write(bench.path(FILE), forge()).unwrap();
        assert_eq!(query_under_caps(&bench, "info --json").expect_status(0).json()["frames"][1]["number"], 4);
    }
}

#[test]
fn what_a_capture_names_is_not_run_written_or_waited_for() {
    let bench = Bench::new();
    let trap = format!("#!/bin/sh\n: > {}\n", bench.path("named/sprung").display());
    bench.run("mkdir named").expect_status(0);
    bench
        .run(&format!("sh -c 'cd named; mkfifo pipe; printf %s \"$0\" > glslangValidator; chmod +x glsl*' '{trap}'"))
        .expect_status(0);
    let listing = || bench.run("ls -l --full-time named").expect_status(0).stdout;
    let before = listing();
    for name in ["named/pipe", "named/glslangValidator", "named/absent", "/dev/zero"] {
        fs::write(bench.path(FILE), forged::naming(bench.path(name).to_str().unwrap())).unwrap();
        let draw = &bench.ask_list("events --draws")[0]["event"];
        for query in ["info", "symbols", &format!("inspect --event {draw}")] {
            bench.run(&format!("env PATH=named ./framelight {query} {FILE}")).expect_status(0);
        }
    }
    assert_eq!(listing(), before);
}

#[test]
fn a_pipe_or_a_device_is_not_read_as_a_shaders_source() {
    let bench = Bench::new();
    bench.capture("--frame 1", "named-source --frames 2");
    bench.run("sh -c 'mkfifo named.comp; ln -s /dev/zero named_part.glsl'").expect_status(0);
    assert_eq!(query_under_caps(&bench, "shaders --json").expect_status(0).json()[0]["origin"], "decompiled");
}
