//! Every kind of save, with a process killed in the middle of it or the disk full.

use crate::bench::{Bench, FILE, stack_picture};
use crate::mishaps::{Mishaps, Save, TARGET};
use fastrand::Rng;
use framelight_tests::{Running, Signal, children, compile, eventually, is_running, signal, wait_for_end};
use std::fs;

/// A save is paused just before its file takes the name, as it never comes to this byte.
const LAST_MOMENT: usize = usize::MAX - 1;

/// Saves once undisturbed, and gives the size of the file.
fn size_of_save(mishaps: &Mishaps) -> usize {
    let finished = Running::start(&mut mishaps.command(&mishaps.line("--frames 3"))).finish();
    assert!(matches!(finished.status, Some(0 | 4)), "{finished:?}");
    let saved = fs::read(mishaps.bench.path(TARGET)).unwrap();
    assert!(saved != mishaps.earlier);
    saved.len()
}

/// Kills the process that writes or else Framelight, on either kind of file system, at seeded moments.
fn kill_at_random_moments(mishaps: &Mishaps, random: &mut Rng) {
    let (save, size, bench) = (mishaps.save, size_of_save(mishaps), &mishaps.bench);
    // Whatever a save gives, it ends as a whole capture does.
    let trailer = mishaps.earlier[mishaps.earlier.len() - 8..].to_vec();
    for round in 0..6 {
        let (kills_framelight, has_nameless_files) = (round % 2 == 1, round < 2 || round == 5);
        // The size varies a little from run to run.
        let at = if round < 4 { random.usize(..size * 9 / 10) } else { LAST_MOMENT };
        let mut command = mishaps.command(&mishaps.line("--endless"));
        command.envs((!has_nameless_files).then_some(("MISHAP_NO_TMPFILE", "1")));
        let (running, writer) = mishaps.start_paused(&mut command, at);
        let started = children(running.id());
        let victim = if kills_framelight { running.id() } else { writer };
        signal(victim, Signal::KILL);
        wait_for_end(victim);
        if save == Save::Names && victim != writer {
            // Although it is stuck in a write.
            wait_for_end(writer);
        }
        mishaps.resume();
        if save == Save::Capture && kills_framelight {
            let beside = bench.path("out/shot-f1.flcap");
            eventually("the program has finished its save alone", || beside.exists().then_some(()));
            bench.framelight("verify out/shot-f1.flcap").expect_status(0);
            assert!(is_running(started[0]));
            signal(started[0], Signal::KILL);
        }
        let finished = running.finish();
        started.into_iter().for_each(wait_for_end);
        match (save, kills_framelight) {
            (Save::Capture, false) => _ = finished.expect_status(3).expect_message("while frame 1 was being captured"),
            (Save::Names, false) => _ = finished.expect_status(1).expect_message("SIGKILL"),
            _ => assert_eq!(finished.status, None),
        }

        assert!(fs::read(bench.path(TARGET)).unwrap() == mishaps.earlier, "killed at {at}, in round {round}");
        let (hidden, named): (Vec<_>, Vec<_>) = mishaps.files().into_iter().partition(|name| name.starts_with('.'));
        assert!(hidden.len() <= usize::from(round >= 2), "{hidden:?}");
        for path in named.iter().filter(|name| *name != "shot.flcap").map(|name| bench.path("out").join(name)) {
            assert!(fs::read(&path).unwrap().ends_with(&trailer), "{path:?} is half");
            fs::remove_file(path).unwrap();
        }
    }
    size_of_save(mishaps);
    assert_eq!(mishaps.files(), ["shot.flcap"]);
    assert_eq!(fs::read_dir(bench.path("home/framelight")).unwrap().flatten().filter(is_socket).count(), 0);
}

fn is_socket(entry: &fs::DirEntry) -> bool {
    entry.path().extension().is_some_and(|extension| extension == "sock")
}

fn fill_the_disk(mishaps: &Mishaps, random: &mut Rng, status: i32) {
    for (at, variable) in [(0, None), (random.usize(..mishaps.earlier.len() / 2), Some(("MISHAP_NO_TMPFILE", "1")))] {
        let mut command = mishaps.command(&mishaps.line("--frames 3 --checksum"));
        let finished = Running::start(command.env("MISHAP_FULL_AT", at.to_string()).envs(variable)).finish();
        let finished = finished.expect_status(status).expect_message("No space left").expect_message("make room");
        assert_eq!(finished.stderr.contains("scenes ended, and"), mishaps.save == Save::Capture);
        mishaps.expect_as_before();
    }
}

/// `status` is that of a save that fails.
fn check(save: Save, status: i32) {
    let (mishaps, mut random) = (Mishaps::new(save), Rng::with_seed(save as u64));
    kill_at_random_moments(&mishaps, &mut random);
    fill_the_disk(&mishaps, &mut random, status);
}

#[test]
fn a_capture_that_is_killed_or_fills_the_disk() {
    check(Save::Capture, 3);
}

#[test]
fn a_crash_dump_that_is_killed_or_fills_the_disk() {
    check(Save::Dump, 3);
}

#[test]
fn saving_names_that_is_killed_or_fills_the_disk() {
    check(Save::Names, 1);
}

#[test]
fn a_copy_that_is_killed_or_fills_the_disk() {
    check(Save::Copy, 1);
}

#[test]
fn a_limit_on_the_size_of_files_ends_neither_the_program_nor_the_worker() {
    let mishaps = Mishaps::new(Save::Names);
    let limited = |line: &str| format!("env MESA_SHADER_CACHE_DISABLE=true prlimit --fsize=1000 {line}");
    let program = limited("./callers");
    let capture = format!("./framelight capture --frame-end submit --frame 0 -o {TARGET} -- {program}");
    let finished = Running::start(&mut mishaps.command(&capture)).finish();
    finished.expect_status(3).expect_message("ended, and frame 0 could not").expect_message("ulimit -f");
    mishaps.expect_as_before();
    let finished = Running::start(&mut mishaps.command(&limited(&mishaps.line("")))).finish();
    finished.expect_status(1).expect_message("ulimit -f");
    mishaps.expect_as_before();
}

#[test]
fn a_comment_that_finds_the_disk_full_leaves_the_capture_and_the_program_whole() {
    let bench = Bench::new();
    compile(&bench.path(""), "source/asking.c -o asking");
    let line = format!("./framelight capture -o {FILE} -- ./asking renderdoc");
    bench.run(&line).expect_status(0);
    // There is room for the capture, and not for writing it again with a later comment.
    let room = fs::metadata(bench.path(FILE)).unwrap().len() * 3 / 2;
    let mut command = bench.command(&line);
    command.env("LD_PRELOAD", crate::mishaps::library(&bench)).env("MISHAP_FULL_AT", room.to_string());
    command.env("MISHAP_FOLDER", bench.path("").canonicalize().unwrap()).env("MESA_SHADER_CACHE_DISABLE", "true");
    let finished = Running::start(&mut command).finish().expect_status(0);
    assert!(finished.expect_message("comment could not be added").expect_message("make room").stdout.contains(FILE));
    bench.expect_verified();
}

#[test]
fn an_export_that_fills_the_disk_leaves_the_earlier_file() {
    let bench = Bench::captured("--frame 1", "stack --frames 2");
    let (library, folder) = (crate::mishaps::library(&bench), bench.path("out"));
    fs::create_dir(&folder).unwrap();
    let names = ["out/image.png", "out/image.exr", "out/image.dds", "out/image.raw"];
    for name in names {
        fs::write(bench.path(name), "earlier").unwrap();
        let mut command = bench.command(&format!("./framelight export {FILE} --image color -o {name}"));
        command.env("LD_PRELOAD", &library).env("MISHAP_FULL_AT", "50");
        command.env("MISHAP_FOLDER", folder.canonicalize().unwrap());
        Running::start(&mut command).finish().expect_status(1).expect_message("make room");
        assert_eq!(fs::read(bench.path(name)).unwrap(), b"earlier", "{name}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), names.len());
}

#[test]
fn an_export_is_written_in_place_where_the_folder_cannot_be_changed() {
    let bench = Bench::unprivileged();
    bench.capture("--frame 1", "stack --frames 2");
    bench.run("sh -ec 'mkdir kept; head -c 99999 /dev/zero > kept/out.raw; chmod a-w kept'").expect_status(0);
    let exported = bench.query("export --image color -o kept/out.raw");
    bench.run("chmod u+w kept").expect_status(0);
    exported.expect_status(0);
    let picture = stack_picture(1);
    let expected: Vec<u8> = (0..64 * 64).flat_map(|at| picture(at % 64, at / 64)).collect();
    assert!(fs::read(bench.path("kept/out.raw")).unwrap() == expected);
}
