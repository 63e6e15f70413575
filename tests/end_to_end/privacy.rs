//! What Framelight makes for a run is its user's alone, wherever their folders are.

use crate::bench::{Bench, FILE};
use framelight_tests::{Finished, Running, Signal, children};
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

/// With a `TMPDIR` of its own, and no runtime folder.
fn command(bench: &Bench, line: &str) -> Command {
    fs::create_dir_all(bench.path("tmp")).unwrap();
    let mut command = bench.command(line);
    command.env("TMPDIR", bench.path("tmp")).env_remove("XDG_RUNTIME_DIR");
    command
}

fn fallback(bench: &Bench) -> PathBuf {
    bench.path(&format!("tmp/framelight-{}", bench.path("").metadata().unwrap().uid()))
}

fn make_open_folder(path: &Path) {
    fs::create_dir_all(path).unwrap();
    fs::set_permissions(path, Permissions::from_mode(0o777)).unwrap();
}

/// The paths of the socket and of the layer.
fn places(command: &mut Command) -> [PathBuf; 2] {
    let variables = Running::start(command).finish().expect_status(0).json();
    ["FRAMELIGHT_LINK", "FRAMELIGHT_LIBRARY"].map(|name| variables[name].as_str().unwrap().into())
}

#[test]
fn the_link_the_layer_and_the_crash_memory_are_private_whatever_the_umask() {
    let bench = Bench::new();
    let program =
        "sh -c \"echo link \\$FRAMELIGHT_LINK; echo layer \\$FRAMELIGHT_LIBRARY; exec ./scenes stack --endless\"";
    let line = format!("sh -c 'umask 0; exec ./framelight capture --crash-dump --frame 1 -o {FILE} -- {program}'");
    let mut running = Running::start(&mut command(&bench, &line));
    let [socket, layer] = ["link ", "layer "].map(|name| PathBuf::from(&running.wait_for(name)[name.len()..]));
    running.wait_for("saved frame 1");
    let mode = |path: &Path| path.metadata().unwrap().mode() & 0o777;
    assert_eq!(socket.parent().unwrap(), fallback(&bench));
    assert_eq!([&socket, &fallback(&bench), layer.parent().unwrap()].map(|it: &Path| mode(it)), [0o600, 0o700, 0o700]);

    // It has no name in any file system.
    let mapped = fs::read_to_string(format!("/proc/{}/maps", children(running.id())[0])).unwrap();
    assert!(mapped.contains("/memfd:framelight-crash (deleted)"), "{mapped}");
    running.signal(Signal::TERM);
    running.finish().expect_status(0);
    assert!(!socket.exists());
}

#[test]
fn each_end_of_the_link_hangs_up_on_another_user() {
    let bench = Bench::new();
    let library = crate::mishaps::library(&bench);
    let run = |for_framelight: &str, for_program: &str| -> Finished {
        let program = format!("env {for_program} ./scenes stack --no-validation --checksum");
        let line = format!("env {for_framelight} ./framelight capture --frame 1 -o {FILE} -- {program}");
        let finished = Running::start(bench.command(&line).env("LD_PRELOAD", &library)).finish().expect_status(3);
        assert!(!finished.stdout.is_empty() && !bench.path(FILE).exists(), "{finished:?}");
        finished
    };
    run("MISHAP_STRANGER=1", "-u MISHAP_STRANGER").expect_message("another user was turned away");
    run("", "MISHAP_STRANGER=1");
}

#[test]
fn folders_that_others_can_write_are_refused() {
    let bench = Bench::new();
    let env = || command(&bench, "./framelight env --json");
    ["around/cache", "inside/framelight"].iter().for_each(|name| fs::create_dir_all(bench.path(name)).unwrap());
    ["around", "inside/framelight", "runtime"].iter().for_each(|name| make_open_folder(&bench.path(name)));
    for cache in ["around/cache", "inside"] {
        let found =
            places(env().env("XDG_CACHE_HOME", bench.path(cache)).env("XDG_RUNTIME_DIR", bench.path("runtime")));
        assert!(found.iter().all(|path| path.starts_with(fallback(&bench))), "{found:?}");
    }

    make_open_folder(&fallback(&bench));
    let refused = Running::start(env().env("XDG_CACHE_HOME", bench.path("inside"))).finish().expect_status(1);
    refused.expect_message("can be written by other users").expect_message("set XDG_CACHE_HOME");
    let refused = Running::start(&mut command(&bench, "./framelight capture -o x -- echo started")).finish();
    let refused = refused.expect_status(1).expect_message("can be written by other users");
    assert_eq!(refused.expect_message("set XDG_RUNTIME_DIR").stdout, "");
}

#[test]
fn with_no_place_for_the_layer_capture_gives_each_reason_and_doctor_agrees() {
    let bench = Bench::new();
    make_open_folder(&bench.path("tmp"));
    let run = |line: &str| {
        let mut command = command(&bench, line);
        command.env("XDG_CACHE_HOME", bench.path("my cache")).env("XDG_RUNTIME_DIR", bench.path("home"));
        Running::start(&mut command).finish().expect_status(1)
    };
    let refused = run("./framelight capture -o x -- echo started");
    let refused = refused.expect_message("no space, colon or $").expect_message("can be written by other users");
    assert_eq!(refused.stdout, "");
    let report = run("./framelight doctor --json").json();
    let findings = report["findings"].as_array().unwrap();
    assert!(findings.iter().any(|it| it["kind"] == "cache" && it["blocking"] == true), "{report:#}");
}

#[test]
fn a_folder_of_another_user_is_refused() {
    let bench = Bench::unprivileged();
    // The link leads to a folder that is root's, and is only ever looked at.
    bench.run("sh -c 'mkdir -m 700 run; ln -s / run/framelight'").expect_status(0);
    let mut command = bench.command("./framelight capture -o x -- echo started");
    let refused = Running::start(command.env("XDG_RUNTIME_DIR", bench.path("run"))).finish().expect_status(1);
    assert_eq!(refused.expect_message("belongs to another user").stdout, "");
}

#[test]
fn layers_that_have_long_been_unused_are_removed() {
    let bench = Bench::new();
    let [old, recent, other] =
        ["layer-old", "layer-recent", "trusted"].map(|it| bench.path("home/framelight").join(it));
    for (folder, days) in [(&old, 100), (&recent, 10), (&other, 100)] {
        fs::create_dir_all(folder).unwrap();
        let time = SystemTime::now() - Duration::from_secs(days * 24 * 3600);
        fs::File::open(folder).unwrap().set_modified(time).unwrap();
    }
    let [_, layer] = places(&mut command(&bench, "./framelight env --json"));
    assert_eq!([old, recent, other, layer].map(|path| path.exists()), [false, true, true, true]);
}

#[test]
fn folders_may_have_spaces_accents_and_bytes_that_are_no_text() {
    for name in ["été".as_bytes(), b"a b", b"caf\xe9", b"a:$LIB"] {
        let bench = Bench::new();
        let folder = bench.path("").join(OsStr::from_bytes(name));
        fs::create_dir(&folder).unwrap();
        Running::start(bench.command("cp --dereference scenes").arg(&folder)).finish().expect_status(0);
        let output = folder.join(OsStr::from_bytes(name)).with_added_extension("flcap");
        let run = |line: &str, rest: &str| {
            let mut command = command(&bench, line);
            command.arg(&output).args(rest.split_whitespace()).current_dir(&folder);
            command.env_remove("XDG_CACHE_HOME").env("HOME", &folder).env("XDG_RUNTIME_DIR", &folder);
            let finished = Running::start(&mut command).finish().expect_status(0);
            assert!(!finished.stderr.contains("ld.so"), "{finished:?}");
        };
        run("./framelight capture --frame 1 -o", "-- ./scenes stack --frames 3 --no-validation");
        run("./framelight verify", "");
    }
}
