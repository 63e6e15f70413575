//! A stream socket that never blocks unasked and never raises SIGPIPE.

use std::io::{self, ErrorKind, Read};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

pub struct Socket(UnixStream);

impl Socket {
    pub fn connect(path: &Path) -> io::Result<Self> {
        let stream = UnixStream::connect(path)?;
        stream.set_nonblocking(true)?;
        Ok(Self(stream))
    }

    /// Takes from the front of `bytes` as much as the socket accepts now.
    pub fn send(&self, bytes: &mut Vec<u8>) -> io::Result<()> {
        // SAFETY: the pointer and length are those of a live vector.
        let sent = unsafe { libc::send(self.0.as_raw_fd(), bytes.as_ptr().cast(), bytes.len(), libc::MSG_NOSIGNAL) };
        match usize::try_from(sent) {
            Ok(sent) => {
                bytes.drain(..sent);
                Ok(())
            }
            Err(_) => unless_passing(io::Error::last_os_error()),
        }
    }

    /// Appends what has arrived. A closed socket is an error.
    pub fn receive(&self, bytes: &mut Vec<u8>) -> io::Result<()> {
        match (&self.0).read_to_end(bytes) {
            Ok(_) => Err(ErrorKind::UnexpectedEof.into()),
            Err(error) => unless_passing(error),
        }
    }

    pub fn wait_for_input(&self, limit: Duration) {
        let mut request = libc::pollfd { fd: self.0.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: one valid request.
        unsafe { libc::poll(&mut request, 1, limit.as_millis() as i32) };
    }
}

fn unless_passing(error: io::Error) -> io::Result<()> {
    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) { Ok(()) } else { Err(error) }
}
