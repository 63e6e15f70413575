//! Each mistake gets its exit status and a message that names the cause.

use crate::bench::{Bench, FILE};
use std::fs;

#[test]
fn programs_that_cannot_start() {
    let bench = Bench::new();
    fs::write(bench.path("notes.txt"), "text").unwrap();
    bench.run("sh -c 'echo \"#!/no/such/shell\" > script; chmod +x script'").expect_status(0);
    for (program, cause) in [
        ("./absent", "./absent does not exist"),
        ("no-such-program", "no-such-program was not found in PATH"),
        ("scenes", "write ./scenes"),
        ("./notes.txt", "not executable"),
        ("./script", "interpreter"),
        ("./", "is a folder"),
    ] {
        bench.framelight(&format!("capture --frame 1 -o {FILE} -- {program}")).expect_status(1).expect_message(cause);
    }
}

#[test]
fn runs_that_give_no_capture_leave_an_old_file_alone() {
    let bench = Bench::new();
    fs::write(bench.path(FILE), "an old file").unwrap();
    for (options, program, cause) in [
        ("--frame 1", "true", "true ended and never used Vulkan"),
        ("--frame 1", "false", "ended with status 1"),
        ("--frame 50", "./scenes stack --frames 10", "after frame 9, before frame 50"),
        ("--frame 50", "./scenes stack --abort-at 4", "died of SIGABRT"),
        ("--frame 2 --frames 9", "./scenes stack --abort-at 4", "while frame 2 was being captured"),
        ("--frame 1", "./scenes stack --frames 0", "before it finished a frame"),
        ("--frame 1 --frame-end label:absent", "./scenes stack", "before it finished a frame"),
        ("", "./scenes stack", "no capture was asked for"),
    ] {
        bench.framelight(&format!("capture {options} -o {FILE} -- {program}")).expect_status(3).expect_message(cause);
        assert_eq!(fs::read(bench.path(FILE)).unwrap(), b"an old file");
    }
}

#[test]
fn an_output_that_cannot_be_written_is_refused_before_the_program_starts() {
    let bench = Bench::new();
    for output in [".", "scenes/x.flcap"] {
        let finished = bench.framelight(&format!("capture -o {output} -- echo started"));
        assert_eq!(finished.expect_status(1).expect_message("cannot write a capture").stdout, "");
    }
}

#[test]
fn files_that_are_not_captures() {
    let bench = Bench::new();
    fs::write(bench.path("empty"), "").unwrap();
    fs::write(bench.path("text"), "This is long enough to have held a header, but it is only text.").unwrap();
    for query in ["info", "verify", "shell"] {
        for (file, cause) in [
            ("text", "not a Framelight capture"),
            ("empty", "empty"),
            ("absent", "absent"),
            (".", "not a Framelight capture"),
        ] {
            assert_eq!(bench.framelight(&format!("{query} {file}")).expect_status(1).expect_message(cause).stdout, "");
        }
    }
}

#[test]
fn a_file_that_is_cut_or_damaged_never_gives_a_wrong_answer() {
    let bench = Bench::new();
    bench.capture("--frame 3", "material");
    let whole = fs::read(bench.path(FILE)).unwrap();
    let picture = bench.export_raw("--image color");
    fs::write(bench.path(FILE), &whole[..whole.len() / 2]).unwrap();
    bench.query("verify").expect_status(1).expect_message("cut short");

    let cuts = [20, whole.len() / 3, whole.len() - 200, whole.len() - 1].map(|length| whole[..length].to_vec());
    let flips = (1..8).map(|eighth| {
        let mut bytes = whole.clone();
        bytes[whole.len() * eighth / 8] ^= 0x10;
        bytes
    });
    for bytes in cuts.into_iter().chain(flips) {
        fs::write(bench.path(FILE), bytes).unwrap();
        let finished = bench.query("export --image color -o out.raw");
        if finished.status == Some(0) {
            assert!(fs::read(bench.path("out.raw")).unwrap() == picture);
        } else {
            let message = finished.expect_status(1).stderr;
            assert!(message.contains("cut short") || message.contains("damaged"), "{message}");
        }
    }
}

#[test]
fn wrong_usage_is_status_2() {
    let bench = Bench::new();
    bench.capture("--frame 3", "stack");
    for (query, cause) in [
        ("events --frame 4", "only frame 3"),
        ("inspect --event 9999", "no event 9999"),
        ("export --image colour -o x.png", "no image \"colour\""),
        ("export --image presented -o x.png", "presented"),
        ("export --image color -o x.gif", ".png"),
        ("export --image color --mip 3 -o x.png", "mip"),
        ("export --buffer patch -o x.png", ".raw"),
        ("export -o x.png", "--image"),
        ("history --image color --pixel 64,0", "64"),
        ("history --image color --pixel 3", "640,360"),
        ("shaders --shader 99", "no shader"),
        ("timeline --samples 0", "--samples"),
    ] {
        bench.query(query).expect_status(2).expect_message(cause);
    }
    for (options, cause) in
        [("--frames 0", "--frames"), ("--frame-end never", "label:NAME"), ("--key Banana", "F1 to F24")]
    {
        bench.framelight(&format!("capture {options} -o x.flcap -- true")).expect_status(2).expect_message(cause);
    }
}

#[test]
fn without_a_driver_only_the_replay_fails() {
    let bench = Bench::new();
    bench.capture("--frame 3", "stack");
    let without =
        |query: &str| bench.run(&format!("env VK_DRIVER_FILES=none VK_ICD_FILENAMES=none ./framelight {query} {FILE}"));
    assert!(without("events").expect_status(0).stdout.contains("vkCmdDraw"));
    without("verify").expect_status(1).expect_message("driver");
}

#[test]
fn no_table_trace_or_report_is_written_over_a_capture() {
    let bench = Bench::captured("--frame 1", "stack --frames 2");
    let whole = fs::read(bench.path(FILE)).unwrap();
    fs::write(bench.path("renamed"), &whole).unwrap();
    for target in [FILE, "renamed"] {
        for command in [
            format!("timeline --csv {target} {FILE}"),
            format!("timeline {FILE} --trace {target}"),
            format!("capture --report {target} -o other.flcap -- true"),
        ] {
            bench.framelight(&command).expect_status(2).expect_message("that is a capture");
        }
        assert!(fs::read(bench.path(target)).unwrap() == whole);
    }
}

#[test]
fn a_mistyped_or_misplaced_word_is_the_one_that_is_blamed() {
    let bench = Bench::new();
    bench.framelight("verfy a.flcap").expect_status(2).expect_message("verfy is not a command");
    bench.framelight("--host lab info a.flcap").expect_status(2).expect_message("put --host after the command");
}
