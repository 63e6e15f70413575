//! Finds and ends the processes of one run.

use crate::Exit;
use rustix::process::{Pid, Signal, kill_process};
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::Command;
use std::{fs, io, thread};

/// Inherited by every process of a run, so that those whose parent has gone can still be found.
const MARK_VARIABLE: &str = "FRAMELIGHT_RUN";

/// A pid with its start time, which tells it from a later process of the same number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Identity {
    pid: u32,
    started: u64,
}

struct Process {
    identity: Identity,
    parent: u32,
    name: String,
    ended: bool,
}

pub struct ProcessTree {
    mark: Vec<u8>,
    /// No process of the run is older.
    started: u64,
    members: HashSet<Identity>,
    /// The process that was launched.
    pub root: u32,
}

impl ProcessTree {
    /// `on_exit` is called, on another thread, when the first process ends.
    pub fn start(mut command: Command, mark: &str, on_exit: impl FnOnce(Exit) + Send + 'static) -> io::Result<Self> {
        let mut child = command.env(MARK_VARIABLE, mark).spawn()?;
        let pid = child.id();
        let root = read_process(pid).map(|process| process.identity);
        thread::spawn(move || {
            on_exit(child.wait().map_or(Exit::Status(0), |status| match status.signal() {
                Some(signal) => Exit::Signal(signal),
                None => Exit::Status(status.code().unwrap_or(0)),
            }));
        });
        Ok(Self {
            mark: format!("{MARK_VARIABLE}={mark}").into_bytes(),
            started: root.map_or(0, |root| root.started),
            members: root.into_iter().collect(),
            root: pid,
        })
    }

    /// Counts in a process that has connected to this run's socket.
    pub fn adopt(&mut self, pid: u32) {
        self.members.extend(read_process(pid).map(|process| process.identity));
    }

    /// The names of those that still run.
    pub fn survivors(&mut self) -> Vec<String> {
        self.living().into_iter().map(|process| process.name).collect()
    }

    /// For each that still runs, a text with the paths of the files that it has mapped.
    pub fn mapped_files(&mut self) -> impl Iterator<Item = String> + use<> {
        let lists = self.living().into_iter().filter_map(|it| fs::read(format!("/proc/{}/maps", it.identity.pid)).ok());
        lists.map(|list| String::from_utf8_lossy(&list).into_owned())
    }

    pub fn terminate(&mut self) {
        self.signal(Signal::TERM);
    }

    pub fn kill(&mut self) {
        self.signal(Signal::KILL);
    }

    fn signal(&mut self, signal: Signal) {
        for pid in self.living().iter().filter_map(|process| Pid::from_raw(process.identity.pid.try_into().ok()?)) {
            _ = kill_process(pid, signal);
        }
    }

    fn living(&mut self) -> Vec<Process> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let all = entries.filter_map(|entry| read_process(entry.file_name().to_str()?.parse().ok()?));
        let (mut ours, mut others): (Vec<_>, Vec<_>) = all
            .filter(|process| process.identity.started >= self.started && !process.ended)
            .partition(|process| self.members.contains(&process.identity) || self.is_marked(process.identity.pid));
        let mut next = 0;
        while let Some(parent) = ours.get(next).map(|process| process.identity.pid) {
            ours.extend(others.extract_if(.., |process| process.parent == parent));
            next += 1;
        }
        self.members = ours.iter().map(|process| process.identity).collect();
        ours
    }

    fn is_marked(&self, pid: u32) -> bool {
        let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
        environment.split(|&byte| byte == 0).any(|entry| entry == self.mark)
    }
}

/// The name, and the fields of proc_pid_stat(5) from the third. The name may hold any character.
pub(super) fn read_stat(process: &str) -> Option<(String, Vec<String>)> {
    let stat = fs::read(format!("/proc/{process}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
    Some((name.into(), rest.split_whitespace().map(String::from).collect()))
}

fn read_process(pid: u32) -> Option<Process> {
    let (name, fields) = read_stat(&pid.to_string())?;
    let field = |number: usize| fields.get(number - 3).map(String::as_str);
    Some(Process {
        identity: Identity { pid, started: field(22)?.parse().ok()? },
        parent: field(4)?.parse().ok()?,
        name,
        // A process whose main thread has ended looks like a zombie while its other threads run.
        ended: matches!(field(3)?, "Z" | "X") && matches!(field(20)?, "0" | "1"),
    })
}

/// A thread's name, and the letter of its state in proc_pid_stat(5).
pub fn thread_state(pid: u32, thread: u32) -> Option<(String, char)> {
    let (name, fields) = read_stat(&format!("{pid}/task/{thread}"))?;
    Some((name, fields.first()?.chars().next()?))
}

/// Makes `argv[0]` what a shell would pass.
pub fn set_invoked_name(command: &mut Command, name: &Path) {
    command.arg0(name);
}

/// Differs between calls and between processes, those of other pid namespaces included.
pub fn unique_name() -> String {
    format!("{:016x}", RandomState::new().hash_one(std::process::id()))
}

pub fn signal_name(signal: i32) -> String {
    let name = match signal {
        libc::SIGHUP => "SIGHUP",
        libc::SIGINT => "SIGINT",
        libc::SIGQUIT => "SIGQUIT",
        libc::SIGILL => "SIGILL (an illegal instruction)",
        libc::SIGTRAP => "SIGTRAP",
        libc::SIGABRT => "SIGABRT (it aborted)",
        libc::SIGBUS => "SIGBUS (a bad memory access)",
        libc::SIGFPE => "SIGFPE (an arithmetic fault)",
        libc::SIGKILL => "SIGKILL",
        libc::SIGSEGV => "SIGSEGV (a segmentation fault)",
        libc::SIGPIPE => "SIGPIPE (its output was closed)",
        libc::SIGTERM => "SIGTERM",
        other => return format!("signal {other}"),
    };
    name.into()
}
