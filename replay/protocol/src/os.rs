//! Operating-system calls.

use std::ffi::CStr;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd, FromRawFd};

const MEMORY_FILE: &CStr = c"framelight-answers";
/// A long answer crosses in fewer turns than with the usual 64 KiB.
const PIPE_SIZE: libc::c_int = 256 << 10;

/// Takes standard output for the caller alone. Whatever else prints there goes to standard error from now on.
pub(crate) fn take_stdout() -> io::Result<File> {
    let pipe = io::stdout().as_fd().try_clone_to_owned()?;
    // SAFETY: both descriptors are the process's standard ones, and descriptor 1 stays open throughout.
    if unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) } < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is open. If it is no pipe, or may not grow, nothing changes.
    unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETPIPE_SZ, PIPE_SIZE) };
    Ok(pipe.into())
}

/// An empty file in memory, and the number by which another process can open it.
pub(crate) fn create_memory_file() -> io::Result<(File, i32)> {
    // SAFETY: the name ends in a zero.
    match unsafe { libc::memfd_create(MEMORY_FILE.as_ptr(), libc::MFD_CLOEXEC) } {
        ..0 => Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new, and nothing else owns it.
        number => Ok((unsafe { File::from_raw_fd(number) }, number)),
    }
}

/// Refuses any file but one from [`create_memory_file`].
pub(crate) fn open_memory_file(process: u32, number: i32) -> io::Result<File> {
    let path = format!("/proc/{process}/fd/{number}");
    let expected = format!("/memfd:{}", MEMORY_FILE.to_string_lossy());
    if !fs::read_link(&path)?.to_string_lossy().starts_with(&expected) {
        return Err(io::ErrorKind::NotFound.into());
    }
    File::options().read(true).write(true).open(path)
}

/// What a process is doing at one moment. The later of two outweighs the earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Activity {
    Stopped,
    /// Waiting for a GPU looks like this too.
    Asleep,
    /// On a processor, in line for one, or waiting for a disk.
    Working,
    InDebugger,
}

/// That of the busiest of its threads and of the processes that they started.
pub(crate) fn activity(process: u32) -> Activity {
    let of_thread = |thread: fs::DirEntry| {
        let read = |name| fs::read(thread.path().join(name)).map(|it| String::from_utf8_lossy(&it).into_owned()).ok();
        let own = match read("stat")?.rsplit_once(") ")?.1.chars().next()? {
            'T' => return Some(Activity::Stopped),
            'R' | 'D' => Activity::Working,
            't' => Activity::InDebugger,
            _ => Activity::Asleep,
        };
        let children = read("children").unwrap_or_default();
        Some(children.split_whitespace().filter_map(|child| child.parse().ok()).map(activity).fold(own, Ord::max))
    };
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    threads.filter_map(of_thread).max().unwrap_or(Activity::Working)
}

/// Ties a worker's life to its input alone. Ctrl-C is for its client to act on, and if the worker is stopped when its
/// client dies, it goes on, to find its input closed.
pub(crate) fn follow_client() {
    // SAFETY: neither call takes a pointer.
    unsafe {
        libc::signal(libc::SIGINT, libc::SIG_IGN);
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGCONT as libc::c_ulong);
    }
}

/// Runs no handler, as a driver's might wait for what hangs.
pub(crate) fn exit_at_once() -> ! {
    // SAFETY: it takes no pointer, and does not return.
    unsafe { libc::_exit(1) }
}
