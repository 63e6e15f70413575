//! The manual's listings, run as they are printed. A scene stands in for each task's `./game`.

use crate::bench::Bench;
use framelight_tests::{Running, Sshd, gl_program, stand_in_variables};
use std::ffi::OsString;
use std::fs;
use std::path::Path;

const MANUAL: &str = include_str!("../../docs/manual.md");

struct Step {
    command: &'static str,
    shown: Vec<&'static str>,
}

fn steps(task: &str) -> Vec<Step> {
    let section = MANUAL.split("\n## ").find(|section| section.starts_with(task)).unwrap();
    let listings = section.split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let mut steps: Vec<Step> = Vec::new();
    for line in listings.flat_map(str::lines) {
        match line.strip_prefix("$ ") {
            Some(command) => steps.push(Step { command, shown: Vec::new() }),
            None => steps.last_mut().unwrap().shown.push(line),
        }
    }
    assert!(!steps.is_empty(), "{task} has no listing");
    steps
}

/// Columns may be of any width, and `…` stands for anything.
fn reads_as(line: &str, shown: &str) -> bool {
    let squeeze = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let line = squeeze(line);
    let pieces = shown.split('…').map(squeeze);
    pieces.into_iter().try_fold(line.as_str(), |rest, piece| Some(rest.split_once(&piece)?.1)).is_some()
}

fn follow(task: &str, bench: &Bench, variables: &[(&str, OsString)]) {
    for Step { command, shown } in steps(task) {
        let status = command.split_once("# status ").map_or(0, |(_, status)| status.parse().unwrap());
        let mut shell = bench.command("sh -c");
        shell.arg(format!("PATH=$PWD:$PATH; {command}")).envs(variables.iter().cloned());
        let run = Running::start(&mut shell).finish().of_the_demo();
        let run = run.expect_status(status);
        let output = format!("{}{}", run.stderr, run.stdout);
        let mut lines = output.lines();
        for shown in shown {
            assert!(lines.any(|line| reads_as(line, shown)), "{command}\ndid not print\n{shown}\nbut\n{output}");
        }
    }
}

/// A child process makes it executable, as a file that this one had open would be busy in other tests' forks.
fn write_script(bench: &Bench, path: &Path, command: &str) {
    fs::write(bench.path("script"), format!("#!/bin/sh\nexec {command}\n")).unwrap();
    Running::start(bench.command("install script").arg(path)).finish().expect_status(0);
}

fn with_game(command: &str) -> Bench {
    let bench = Bench::new();
    write_script(&bench, &bench.path("game"), command);
    bench
}

fn follow_on_the_demo(task: &str) {
    let bench = Bench::new();
    bench.open_display();
    follow(task, &bench, &[]);
}

#[test]
fn every_task_has_a_test() {
    let tasks = MANUAL.lines().filter_map(|line| line.strip_prefix("## "));
    let untested: Vec<_> = tasks.filter(|task| !include_str!("manual.rs").contains(&format!("(\"{task}\""))).collect();
    assert!(untested.is_empty(), "{untested:?}");
}

#[test]
fn find_a_wrong_pixel() {
    follow_on_the_demo("Find a wrong pixel");
}

#[test]
fn debug_a_shader() {
    follow_on_the_demo("Debug a shader");
}

#[test]
fn catch_a_hitch() {
    follow("Catch a hitch", &with_game("./scenes hitch --variant draw:800 --at 12 --frames 20"), &[]);
}

#[test]
fn read_a_crash() {
    let bench = with_game("./scenes crashing");
    let mut variables = Vec::from(stand_in_variables(&bench.path("stand-in")));
    variables.push(("STAND_IN_LOSES_AT", "1700".into()));
    follow("Read a crash", &bench, &variables);
}

#[test]
fn opengl_and_wine() {
    let bench = with_game("./scene core");
    bench.open_display();
    gl_program("scene", &bench.path(""));
    fs::write(bench.path("game.exe"), crate::wine::header(crate::wine::AMD64)).unwrap();
    write_script(&bench, &bench.path("wine"), "./scenes stack --frames 5");
    follow("OpenGL and Wine", &bench, &[("WINE", bench.path("wine").into())]);
}

#[test]
fn another_machine() {
    let (here, there) = (Bench::new(), Sshd::start(env!("CARGO_BIN_EXE_framelight").as_ref()));
    write_script(&here, &there.in_home("game"), "env -u DISPLAY ./scenes stack --frames 5");
    follow("Another machine", &here, &[("FRAMELIGHT_SSH", there.ssh_command().into())]);
}

#[test]
fn use_in_ci() {
    follow("Use in CI", &with_game("./scenes stack --frames 5"), &[]);
}
