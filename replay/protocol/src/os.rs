//! Operating-system calls.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd};

/// An image crosses in fewer turns than with the usual 64 KiB.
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
