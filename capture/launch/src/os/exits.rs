//! Learns how a process ended that is not a child of this one.

use super::processes::read_stat;
use crate::Exit;
use rustix::process::{Pid, PidfdFlags, pidfd_open};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

pub struct ExitWatch {
    pid: u32,
    handle: Option<OwnedFd>,
}

/// The kernel's `struct pidfd_info`.
#[repr(C)]
#[derive(Default)]
struct Info {
    mask: u64,
    cgroup: u64,
    ids: [u32; 11],
    exit_code: i32,
}

impl ExitWatch {
    /// The process must still be running.
    pub fn new(pid: u32) -> Self {
        let handle = Pid::from_raw(pid as i32).and_then(|pid| pidfd_open(pid, PidfdFlags::empty()).ok());
        Self { pid, handle }
    }

    pub fn is_there(&self) -> bool {
        read_stat(&self.pid.to_string()).is_some()
    }

    /// None while it runs. Before Linux 6.15, also once its parent has waited for it.
    pub fn exit(&self) -> Option<Exit> {
        let status = ExitStatus::from_raw(self.status_while_dying().or_else(|| self.status_once_gone())?);
        Some(status.signal().map_or(Exit::Status(status.code().unwrap_or(0)), Exit::Signal))
    }

    fn status_while_dying(&self) -> Option<i32> {
        const PF_EXITING: u32 = 4;
        let (_, fields) = read_stat(&self.pid.to_string())?;
        let field = |number: usize| fields.get(number - 3);
        let is_exiting = field(9)?.parse::<u32>().ok()? & PF_EXITING != 0;
        // The status is noted a moment after the flag.
        field(52)?.parse().ok().filter(|status| is_exiting && (*status != 0 || field(3).is_some_and(|it| it == "Z")))
    }

    fn status_once_gone(&self) -> Option<i32> {
        const GET_INFO: libc::Ioctl = libc::_IOWR::<Info>(0xff, 11);
        const WANTS_EXIT: u64 = 1 << 3;
        let mut info = Info { mask: WANTS_EXIT, ..Info::default() };
        // SAFETY: the request names the size of the struct, which is the kernel's first version of it.
        let has_answered = unsafe { libc::ioctl(self.handle.as_ref()?.as_raw_fd(), GET_INFO, &raw mut info) } == 0;
        (has_answered && info.mask & WANTS_EXIT != 0).then_some(info.exit_code)
    }
}
