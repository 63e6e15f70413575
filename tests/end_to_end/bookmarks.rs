//! Bookmarks and notes, which are kept inside the capture.

use crate::bench::{Bench, FILE, column};
use crate::mishaps::{Mishaps, Save, TARGET};
use crate::stacks;
use framelight_tests::{Running, Sshd};
use serde_json::json;
use std::fs;

fn captured() -> Bench {
    Bench::captured("--frame 3", "stack --window")
}

#[test]
fn bookmarks_are_added_listed_and_removed_and_travel_with_the_file() {
    let bench = captured();
    assert_eq!(bench.ask("bookmarks"), json!({ "note": "", "bookmarks": [] }));
    let (base, glass) = (bench.draw_labelled("base"), bench.draw_labelled("glass"));
    bench.ask(&format!("bookmarks --add {glass} --pixel 5,6 --note 'a secret'"));
    bench.ask(&format!("bookmarks --add {base} --note 'trop foncé'"));
    bench.ask(&format!("bookmarks --add {base}"));
    bench.ask("bookmarks --note 'from the \u{1b}[31mreport'");

    fs::copy(bench.path(FILE), bench.path("sent.flcap")).unwrap();
    let sent = bench.framelight("bookmarks sent.flcap --json").expect_status(0).json();
    let marks = sent["bookmarks"].as_array().unwrap();
    assert_eq!(column(marks, "event"), [base, glass]);
    assert_eq!(column(marks, "note"), ["trop foncé", "a secret"]);
    assert_eq!(column(marks, "pixel"), [json!(null), json!([5, 6])]);
    assert_eq!(column(marks, "title"), ["base · Draw", "glass · Draw"]);
    let text = bench.query("bookmarks").expect_status(0).stdout;
    assert!(text.starts_with("from the") && !text.contains('\u{1b}'), "{text}");

    assert_eq!(bench.ask(&format!("bookmarks --remove {glass}"))["bookmarks"].as_array().unwrap().len(), 1);
    assert!(!fs::read(bench.path(FILE)).unwrap().windows(6).any(|bytes| bytes == b"secret"));
    bench.expect_verified();

    bench.query(&format!("bookmarks --remove {glass}")).expect_status(2).expect_message("no such bookmark");
    bench.query("bookmarks --add 99999").expect_status(2).expect_message("has no event 99999");
    bench.query("bookmarks --add 1 --pixel 9999,0").expect_status(2).expect_message("has no pixel 9999,0");
}

#[test]
fn writers_at_once_keep_each_others_bookmarks_and_one_that_cannot_write_changes_nothing() {
    let bench = captured();
    let writers: Vec<_> = (0..6).map(|it| bench.start(&format!("./framelight bookmarks {FILE} --add {it}"))).collect();
    writers.into_iter().for_each(|writer| _ = writer.finish().expect_status(0));
    assert_eq!(column(bench.ask("bookmarks")["bookmarks"].as_array().unwrap(), "event"), [0, 1, 2, 3, 4, 5]);

    // A limit on the file's size stands for a full disk.
    let before = fs::read(bench.path(FILE)).unwrap();
    let limited = format!("prlimit --fsize={} ./framelight bookmarks {FILE} --add 7", before.len() + 40);
    bench.run(&limited).expect_status(1).expect_message("could not be written");
    bench.run(&format!("chmod a-w {FILE}")).expect_status(0);
    bench.query("bookmarks --add 7").expect_status(1).expect_message("it is read-only");
    bench.query("bookmarks").expect_status(0);
    assert_eq!(fs::read(bench.path(FILE)).unwrap(), before);
}

#[test]
fn a_bookmark_that_is_added_while_names_are_saved_is_kept_with_them() {
    let mishaps = Mishaps::new(Save::Names);
    let bench = &mishaps.bench;
    let (saving, _) = mishaps.start_paused(&mut mishaps.command(&mishaps.line("")), 100);
    // The lock holds the bookmark back, so it does not matter how soon that comes.
    let lock = fs::File::open(bench.path(TARGET)).unwrap().try_lock();
    assert!(matches!(lock, Err(fs::TryLockError::WouldBlock)), "{lock:?}");
    let adding = bench.start(&format!("./framelight bookmarks {TARGET} --add 0 --note kept"));
    mishaps.resume();
    saving.finish().expect_status(0);
    adding.finish().expect_status(0);
    fs::rename(bench.path(TARGET), bench.path(FILE)).unwrap();
    expect_note_and_names(bench);
}

#[test]
fn names_that_are_saved_on_another_machine_come_back_with_the_latest_bookmarks() {
    let (bench, there) = (Bench::new(), Sshd::start(env!("CARGO_BIN_EXE_framelight").as_ref()));
    stacks::build(&bench, "-g");
    stacks::capture(&bench, "");
    let mut command = bench.command(&format!("./framelight shell {FILE} --host rig"));
    command.env("FRAMELIGHT_SSH", there.ssh_command()).env_remove("FRAMELIGHT_REMOTE_BINARY");
    let mut shell = Running::start(&mut command);
    ["info", "bookmarks --add 0 --note kept", "symbols --save"].into_iter().for_each(|line| shell.type_line(line));
    shell.finish().expect_status(0);
    expect_note_and_names(&bench);
}

#[track_caller]
fn expect_note_and_names(bench: &Bench) {
    assert_eq!(column(bench.ask("bookmarks")["bookmarks"].as_array().unwrap(), "note"), ["kept"]);
    fs::remove_file(bench.path("callers")).unwrap();
    stacks::expect_from(&stacks::fill(bench, 0, ""), &["fill_inlined", "exported", "main"]);
}
