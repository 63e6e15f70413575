//! Another machine, through a real sshd on loopback. It has another home folder, and no display.

use crate::bench::{Bench, FILE, stack_picture};
use framelight_tests::{Finished, Running, Signal, Sshd, wait_for_end};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

struct Machines {
    here: Bench,
    there: Sshd,
}

impl Machines {
    fn new() -> Self {
        Self { here: Bench::new(), there: Sshd::start(env!("CARGO_BIN_EXE_framelight").as_ref()) }
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = self.here.command(&format!("./framelight {arguments}"));
        command.env("FRAMELIGHT_SSH", self.there.ssh_command()).env_remove("FRAMELIGHT_REMOTE_BINARY");
        command
    }

    fn start(&self, arguments: &str) -> Running {
        Running::start(&mut self.command(arguments))
    }

    fn run(&self, arguments: &str) -> Finished {
        self.start(arguments).finish()
    }

    fn capture_there(&self, name: &str) -> PathBuf {
        self.there.in_home(".local/share/framelight/captures").join(name)
    }

    /// How many files have been copied there only to be replayed.
    fn copies_there(&self) -> usize {
        let files = self.there.in_home(".cache/framelight/copies").read_dir().unwrap();
        files.filter(|file| !file.as_ref().unwrap().path().is_symlink()).count()
    }
}

/// The scene `stack` ends with orange glass at 12,20.
#[track_caller]
fn expect_glass(history: &Value) {
    let outcomes: Vec<_> = history.as_array().unwrap().iter().map(|entry| entry["outcome"].as_str().unwrap()).collect();
    assert_eq!(outcomes, ["passed", "passed", "passed", "depth", "stencil", "culled", "scissor", "discard", "passed"]);
    let after = history[8]["after"].as_array().unwrap().iter().map(|it| (it.as_f64().unwrap() * 255.0).round() as u8);
    assert_eq!((after.collect::<Vec<_>>(), &history[8]["labels"][1]), (vec![255, 102, 0, 255], &json!("glass")));
}

#[test]
fn the_whole_flow_from_launch_to_pixel_history() {
    let machines = Machines::new();
    let there = machines.capture_there("scenes-f3.flcap");
    let captured = machines.run(&format!("capture --host rig --frame 3 -o {FILE} -- ~/scenes stack")).expect_status(0);
    captured.expect_message(&format!("rig:{}", there.display())).expect_message(FILE);
    assert_eq!(fs::read(machines.here.path(FILE)).unwrap(), fs::read(&there).unwrap());
    machines.here.expect_verified();

    // This machine now has no driver, so only the other can have answered.
    let ask = |arguments: &str| {
        let mut command = machines.command(arguments);
        command.env("VK_DRIVER_FILES", "/none.json").env("VK_ICD_FILENAMES", "/none.json");
        Running::start(&mut command).finish()
    };
    ask(&format!("verify {FILE}")).expect_status(1);
    let history = ask(&format!("history {FILE} --host rig --image color --pixel 12,20 --json")).expect_status(0);
    expect_glass(&history.expect_message(&there.display().to_string()).json());
    assert_eq!(machines.copies_there(), 0, "the capture came from there");

    ask("export rig:scenes-f3.flcap --image color -o out.png").expect_status(0);
    for (x, y, pixel) in image::open(machines.here.path("out.png")).unwrap().into_rgba8().enumerate_pixels() {
        assert_eq!(pixel.0, stack_picture(3)(x, y));
    }
    ask("inspect scenes-f3.flcap --host rig --event 9999").expect_status(2).expect_message("has no event 9999");
    assert_eq!(ask(&format!("diff rig:scenes-f3.flcap {FILE} --json")).expect_status(0).json()["differs"], false);
    ask(&format!("doctor --host rig {FILE}")).expect_status(0);
    let listed = machines.run("captures --host rig --json").expect_status(0).json();
    assert_eq!(listed[0]["file"], format!("rig:{}", there.display()));
}

#[test]
fn captures_copy_either_way_and_one_from_here_is_replayed_there() {
    let machines = Machines::new();
    machines.here.capture("--frame 2", "particles --frames 4");
    let bytes = fs::read(machines.here.path(FILE)).unwrap();
    for _ in 0..2 {
        assert_eq!(machines.run(&format!("verify {FILE} --host rig --json")).expect_status(0).json()["matches"], true);
        assert_eq!(machines.copies_there(), 1);
    }
    machines.run(&format!("buffer {FILE} --host rig --buffer groups -o there.raw")).expect_status(0);
    assert_eq!(fs::read(machines.here.path("there.raw")).unwrap(), [9u32, 3, 1, 1].map(u32::to_le_bytes).concat());

    let name = "it's $(touch x); a.flcap";
    machines.run(&format!("copy {FILE} \"rig:new/{name}\"")).expect_status(0);
    assert_eq!(fs::read(machines.there.in_home("new").join(name)).unwrap(), bytes);
    machines.run(&format!("copy \"rig:~/new/{name}\"")).expect_status(0).expect_message("from rig: 0%");
    assert_eq!(fs::read(machines.here.path(name)).unwrap(), bytes);
    assert!(!machines.there.in_home("x").exists());

    machines.run(&format!("copy rig:none.flcap {FILE}")).expect_status(1).expect_message("on rig, there is no file");
    assert_eq!(fs::read(machines.here.path(FILE)).unwrap(), bytes);
    machines.run("info none.flcap --host rig").expect_status(1).expect_message("is not on this machine, and on rig");
    machines.run(&format!("copy {FILE} other.flcap")).expect_status(2);
}

#[test]
fn words_variables_output_and_orders_reach_the_program() {
    let machines = Machines::new();
    let program = r#"sh -c 'echo "$A|$1|$HOME"; exec ~/scenes stack --frames 1000000' - '$(id); "b"'"#;
    let mut run = machines.start(&format!("capture --host rig --env 'A=a `b`' -o rig:kept.flcap -- {program}"));
    run.wait_for(format!("a `b`|$(id); \"b\"|{}", machines.there.in_home("").display()).trim_end_matches('/'));
    run.wait_for("the program has no window");
    run.signal(Signal::USR1);
    run.wait_for(&format!("to rig:{}", machines.there.in_home("kept.flcap").display()));
    run.signal(Signal::TERM);
    run.finish().expect_status(0);
    assert_eq!(machines.run("info rig:kept.flcap --json").expect_status(0).json()["trigger"]["reason"], "signal");

    machines.run("capture --host rig -o x.flcap -- ./none").expect_status(1).expect_message("on rig, the program");
    machines.run("capture --host rig -o x.flcap -- false").expect_status(3).expect_message("--env DISPLAY=:0");
}

#[test]
fn a_lost_link_leaves_the_planned_capture_safe_there_and_a_replay_connects_again() {
    let machines = Machines::new();
    let program = "sh -c 'echo pid $$; until [ -e ~/go ]; do sleep 0.02; done; exec ~/scenes stack --frames 1000000'";
    let mut run = machines.start(&format!("capture --host rig --frame 3 -o {FILE} -- {program}"));
    let pid = run.wait_for("pid ")[4..].parse().unwrap();
    machines.there.cut_links();
    run.finish().expect_status(1).expect_message("the link to rig was lost").expect_message("captures --host rig");
    fs::write(machines.there.in_home("go"), "").unwrap();
    wait_for_end(pid);
    assert!(!machines.here.path(FILE).exists());

    let mut shell = machines.start("shell rig:scenes-f3.flcap");
    shell.type_line("verify");
    assert!(shell.wait_for("matches").contains("\"matches\":true"));
    machines.there.cut_links();
    shell.type_line("events");
    let error = shell.wait_for("the link to rig was lost");
    assert!(error.contains(&format!("safe in rig:{}", machines.capture_there("scenes-f3.flcap").display())), "{error}");
    shell.type_line("history --image color --pixel 12,20");
    let answers = shell.finish().expect_status(0).stdout;
    expect_glass(&serde_json::from_str(answers.lines().last().unwrap()).unwrap());
}

#[test]
fn each_way_of_not_connecting_names_its_remedy() {
    let machines = Machines::new();
    let list = |host: &str| machines.run(&format!("captures --host {host}"));
    list("-oProxyCommand=false").expect_status(2).expect_message("cannot name a host");
    list("keyless").expect_status(1).expect_message("Permission denied").expect_message("ssh-copy-id keyless");
    list("stranger").expect_status(1).expect_message("Host key verification failed").expect_message("`ssh stranger`");

    let with = |name: &str, value: &str| {
        Running::start(machines.command("info rig:x.flcap").env(name, value)).finish().expect_status(1)
    };
    with("FRAMELIGHT_SSH", "no-such-ssh").expect_message("install openssh-client");
    with("FRAMELIGHT_REMOTE_BINARY", "/none/framelight").expect_message("there is no Framelight on rig");
    with("FRAMELIGHT_REMOTE_BINARY", "true").expect_message("did not answer on rig");
    let newer = machines.there.in_home("a newer one");
    fs::write(&newer, "#!/bin/sh\nprintf '\\211Framelight serves 99.0.0\\n'; cat").unwrap();
    fs::set_permissions(&newer, fs::Permissions::from_mode(0o755)).unwrap();
    with("FRAMELIGHT_REMOTE_BINARY", "~/a newer one").expect_message("another version of Framelight: 99.0.0 there");
}
