//! Finding the processes that a test has caused, and waiting for what they do.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// Asks until there is an answer.
#[track_caller]
pub fn eventually<T>(what: &str, mut ask: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(answer) = ask() {
            return answer;
        }
        assert!(started.elapsed() < PATIENCE, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
pub fn wait_for_end(pid: u32) {
    eventually("the process has ended", || (!crate::is_running(pid)).then_some(()));
}

pub fn children(parent: u32) -> Vec<u32> {
    let is_child = |pid: &u32| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
        status.contains(&format!("\nPPid:\t{parent}\n"))
    };
    let all = fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    all.filter(is_child).collect()
}

/// Waits until just one child has this capture open.
#[track_caller]
pub fn worker_of(parent: u32, capture: &Path) -> u32 {
    let capture = capture.canonicalize().unwrap();
    let has_it = |pid: &u32| {
        let mut files = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
        files.any(|file| fs::read_link(file.path()).is_ok_and(|path| path == capture))
    };
    let only = || <[u32; 1]>::try_from(Vec::from_iter(children(parent).into_iter().filter(has_it))).ok();
    eventually("one worker has the capture open", only)[0]
}
