//! Collects a program's output.

use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// Waits until its input closes, which Framelight's end does, and then reads the program's output in its place.
const DRAIN: &str = "read -r _; exec cat <&1 >/dev/null";

/// What a program writes. Should Framelight go first, another process goes on reading, as many programs end when a
/// write fails.
pub struct Output {
    reader: File,
    drain: Option<Child>,
}

/// A pseudo-terminal comes before a pipe, as C programs flush each line to it.
pub fn capture_streams(command: &mut Command) -> io::Result<Output> {
    let (reader, writer) = open_terminal()
        .or_else(|_| io::pipe().map(|(reader, writer)| (OwnedFd::from(reader).into(), writer.into())))?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).process_group(0);
    let mut drain = Command::new("/bin/sh");
    drain.args(["-c", DRAIN, "framelight-drain"]).env_clear().envs(std::env::var_os("PATH").map(|it| ("PATH", it)));
    drain.current_dir("/").stdin(Stdio::piped()).stdout(reader.try_clone()?).stderr(Stdio::null()).process_group(0);
    Ok(Output { reader, drain: drain.spawn().ok() })
}

impl Read for Output {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.reader.read(bytes)
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        self.drain.iter_mut().for_each(|drain| _ = drain.kill().and_then(|()| drain.wait()));
    }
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
