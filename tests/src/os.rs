//! Signals, users and X11.

use crate::Running;
use rustix::process::{Pid, geteuid, kill_process};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

pub use rustix::process::Signal;

const NOBODY: u32 = 65534;

/// An Xvfb of one test's own, so that its keys and pointer reach nothing else.
pub struct Display {
    _server: Running,
    /// For `DISPLAY`.
    pub name: String,
}

impl Display {
    pub fn start() -> Self {
        let mut xvfb = Command::new("Xvfb");
        xvfb.args(["-displayfd", "1", "-screen", "0", "640x480x24", "-noreset", "-nolisten", "tcp"]);
        let mut server = Running::start(&mut xvfb);
        let number = server.wait_until(|line| line.parse::<u32>().is_ok());
        Self { _server: server, name: format!(":{number}") }
    }
}

pub fn signal(pid: u32, signal: Signal) {
    _ = kill_process(Pid::from_raw(pid.cast_signed()).unwrap(), signal);
}

/// A zombie is not.
pub fn is_running(pid: u32) -> bool {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    stat.rsplit_once(") ").is_some_and(|(_, rest)| !rest.starts_with(['Z', 'X']))
}

/// Makes the command run as someone other than root, with these folders as their own.
pub fn run_unprivileged(command: &mut Command, folders: &[&Path]) {
    if geteuid().is_root() {
        for folder in folders {
            std::os::unix::fs::chown(folder, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        // A driver of root's own choosing may lie where nobody else can read it.
        command.envs(crate::variables_for(crate::system_lavapipe()));
        command.env_remove("LD_LIBRARY_PATH").env_remove("VK_ADD_LAYER_PATH").uid(NOBODY).gid(NOBODY);
    }
}
