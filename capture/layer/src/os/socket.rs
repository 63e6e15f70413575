//! A stream socket that never blocks unasked and never raises SIGPIPE.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, ErrorKind, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixStream};
use std::path::Path;
use std::time::Duration;

pub struct Socket(UnixStream);

impl Socket {
    pub fn connect(path: &Path) -> io::Result<Self> {
        let stream = UnixStream::connect(path)?;
        // A launcher says where this process writes files, and is told all that it draws.
        if !framelight_link::Peer::of(&stream)?.is_own_user {
            return Err(ErrorKind::PermissionDenied.into());
        }
        stream.set_nonblocking(true)?;
        // Or the launcher would take a child that lives on for the program.
        super::fork::close_in_child(stream.as_raw_fd());
        Ok(Self(stream))
    }

    /// Takes from the front of `bytes` as much as the socket accepts now. The descriptors go with the first of those.
    pub fn send(&self, bytes: &mut Vec<u8>, descriptors: &mut Vec<OwnedFd>) -> io::Result<()> {
        let raw: Vec<_> = descriptors.iter().map(AsRawFd::as_raw_fd).collect();
        let mut data = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: bytes.len() };
        // SAFETY: the message points at live data, and at aligned room for one header with the descriptors.
        let sent = unsafe {
            let (mut message, size): (libc::msghdr, _) = (std::mem::zeroed(), size_of_val(raw.as_slice()) as u32);
            let mut control = vec![0u64; if raw.is_empty() { 0 } else { libc::CMSG_SPACE(size) as usize / 8 }];
            (message.msg_iov, message.msg_iovlen) = (&raw mut data, 1);
            (message.msg_control, message.msg_controllen) = (control.as_mut_ptr().cast(), (8 * control.len()) as _);
            if let Some(header) = libc::CMSG_FIRSTHDR(&message).as_mut() {
                (header.cmsg_level, header.cmsg_type) = (libc::SOL_SOCKET, libc::SCM_RIGHTS);
                header.cmsg_len = libc::CMSG_LEN(size) as _;
                libc::CMSG_DATA(message.msg_control.cast())
                    .copy_from_nonoverlapping(raw.as_ptr().cast(), size as usize);
            }
            libc::sendmsg(self.0.as_raw_fd(), &message, libc::MSG_NOSIGNAL)
        };
        match usize::try_from(sent) {
            Ok(sent) => {
                bytes.drain(..sent);
                descriptors.clear();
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

impl Drop for Socket {
    fn drop(&mut self) {
        super::fork::close_in_child(-1);
    }
}

/// Keeps every other process from claiming a path, until this is dropped or its process dies.
pub struct Claim(#[expect(dead_code, reason = "it is only held")] Option<UnixDatagram>);

impl Claim {
    /// `None` if another process has it. An abstract address leaves nothing behind, as a lock file would.
    pub fn new(path: &Path) -> Option<Self> {
        let name = format!("framelight-{:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(path));
        match SocketAddr::from_abstract_name(name).and_then(|address| UnixDatagram::bind_addr(&address)) {
            Err(error) if error.kind() == ErrorKind::AddrInUse => None,
            bound => Some(Self(bound.ok())),
        }
    }
}

fn unless_passing(error: io::Error) -> io::Result<()> {
    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) { Ok(()) } else { Err(error) }
}
