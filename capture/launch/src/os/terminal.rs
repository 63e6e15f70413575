//! Collects a program's output.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

/// Gives what the command will write. A pseudo-terminal comes before a pipe: C programs flush each line to it,
/// and get no SIGPIPE if Framelight goes away.
pub fn capture_streams(command: &mut Command) -> io::Result<File> {
    let (reader, writer) = open_terminal()
        .or_else(|_| io::pipe().map(|(reader, writer)| (OwnedFd::from(reader).into(), writer.into())))?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).process_group(0);
    Ok(reader)
}

fn open_terminal() -> io::Result<(File, OwnedFd)> {
    let master = OpenOptions::new().read(true).write(true).custom_flags(libc::O_NOCTTY).open("/dev/ptmx")?;
    let flags = libc::O_RDWR | libc::O_NOCTTY | libc::O_CLOEXEC;
    // SAFETY: both calls take an open descriptor and no pointer, and nothing else owns the one that is returned.
    unsafe {
        if libc::unlockpt(master.as_raw_fd()) != 0 {
            return Err(io::Error::last_os_error());
        }
        match libc::ioctl(master.as_raw_fd(), libc::TIOCGPTPEER, flags) {
            ..0 => Err(io::Error::last_os_error()),
            slave => Ok((master, OwnedFd::from_raw_fd(slave))),
        }
    }
}
