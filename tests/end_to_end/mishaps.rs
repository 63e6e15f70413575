//! A bench whose saves go to a folder in which `tests/programs/mishaps.c` pauses them, or fills the disk.

use crate::bench::Bench;
use crate::stacks;
use framelight_tests::{Running, Sshd, eventually};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

/// What each save writes, in place of an earlier capture.
pub const TARGET: &str = "out/shot.flcap";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Save {
    Capture,
    Dump,
    Names,
    Copy,
}

pub struct Mishaps {
    pub bench: Bench,
    there: Option<Sshd>,
    pub save: Save,
    /// The capture that is at [`TARGET`] before each save.
    pub earlier: Vec<u8>,
}

/// Builds the library, and gives its path.
pub fn library(bench: &Bench) -> PathBuf {
    fs::write(bench.path("mishaps.c"), include_str!("../programs/mishaps.c")).unwrap();
    bench.run("gcc -Wall -Wextra -Werror -shared -fPIC mishaps.c -o mishaps.so -ldl").expect_status(0);
    bench.path("mishaps.so")
}

impl Mishaps {
    pub fn new(save: Save) -> Self {
        let bench = Bench::new();
        library(&bench);
        stacks::build(&bench, "-g");
        stacks::capture(&bench, "");
        let earlier = fs::read(bench.path(crate::bench::FILE)).unwrap();
        let there = (save == Save::Copy).then(|| Sshd::start(env!("CARGO_BIN_EXE_framelight").as_ref()));
        if let Some(there) = &there {
            bench.capture("--frame 1", "stack --no-validation");
            fs::rename(bench.path(crate::bench::FILE), there.in_home("far.flcap")).unwrap();
        }
        fs::create_dir(bench.path("out")).unwrap();
        Self { bench, there, save, earlier }
    }

    /// The save's command line. A program that is captured runs with these flags.
    pub fn line(&self, flags: &str) -> String {
        let scene = format!("-o {TARGET} -- ./scenes stack --no-validation");
        match self.save {
            Save::Capture => format!("./framelight capture --frame 1 {scene} {flags}"),
            Save::Dump => format!("./framelight capture --crash-dump {scene} --abort-at 2"),
            Save::Names => format!("./framelight symbols {TARGET} --save"),
            Save::Copy => format!("./framelight copy rig:far.flcap {TARGET}"),
        }
    }

    /// Puts the earlier capture back, too.
    pub fn command(&self, line: &str) -> Command {
        _ = fs::remove_file(self.bench.path(TARGET));
        fs::write(self.bench.path(TARGET), &self.earlier).unwrap();
        let mut command = self.bench.command(line);
        command.env("LD_PRELOAD", self.bench.path("mishaps.so"));
        command.env("MISHAP_FOLDER", self.bench.path("out").canonicalize().unwrap());
        command.envs(self.there.as_ref().map(|there| ("FRAMELIGHT_SSH", there.ssh_command())));
        command
    }

    /// Gives the process that has come to this byte of its save, too.
    pub fn start_paused(&self, command: &mut Command, at: usize) -> (Running, u32) {
        let sign = self.bench.path("paused");
        let running = Running::start(command.env("MISHAP_SIGN", &sign).env("MISHAP_PAUSE_AT", at.to_string()));
        (running, eventually("the save has paused", || fs::read_link(&sign).ok()?.to_str()?.parse().ok()))
    }

    pub fn resume(&self) {
        fs::remove_file(self.bench.path("paused")).unwrap();
    }

    /// The names in the folder.
    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.bench.path("out")).unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }

    #[track_caller]
    pub fn expect_as_before(&self) {
        assert!(fs::read(self.bench.path(TARGET)).unwrap() == self.earlier, "the earlier capture has changed");
        assert_eq!(self.files(), ["shot.flcap"]);
    }
}
