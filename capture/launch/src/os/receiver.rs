//! Reads a socket, and keeps the descriptors that come with its bytes.

use super::Stream;
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use std::collections::VecDeque;
use std::io::{self, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;

const MOST_DESCRIPTORS: usize = 16;

pub struct Receiver {
    stream: Stream,
    descriptors: VecDeque<OwnedFd>,
}

impl Receiver {
    pub fn new(stream: Stream) -> Self {
        Self { stream, descriptors: VecDeque::new() }
    }

    /// They are taken in the order in which they were sent.
    pub fn take_descriptor(&mut self) -> Option<OwnedFd> {
        self.descriptors.pop_front()
    }
}

impl Read for Receiver {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let mut room = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MOST_DESCRIPTORS))];
        let mut control = RecvAncillaryBuffer::new(&mut room);
        let received = recvmsg(&self.stream, &mut [IoSliceMut::new(bytes)], &mut control, RecvFlags::CMSG_CLOEXEC)?;
        for message in control.drain() {
            if let RecvAncillaryMessage::ScmRights(descriptors) = message {
                self.descriptors.extend(descriptors);
            }
        }
        self.descriptors.truncate(MOST_DESCRIPTORS);
        Ok(received.bytes)
    }
}
