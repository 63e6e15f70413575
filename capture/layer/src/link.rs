//! The program's end of the link. It has no thread: messages are picked up when a frame ends.

use crate::os::{self, PerProcess, Socket};
use framelight_link::{Descriptor, FromProgram, Reason, SOCKET_VARIABLE, Settings, ToProgram};
use parking_lot::Mutex;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How long a launcher that is busy or stopped may delay the program's start, or its exit after a save.
const PATIENCE: Duration = Duration::from_secs(5);

static LINK: PerProcess<Mutex<Option<Link>>> = PerProcess::new();

struct Link {
    socket: Option<Socket>,
    inbox: Vec<u8>,
    outbox: Vec<u8>,
    /// Those of the messages in the outbox.
    descriptors: Vec<Descriptor>,
    settings: Option<Arc<Settings>>,
    request: Option<Reason>,
}

impl Link {
    fn open() -> Option<Self> {
        let socket = Socket::connect(std::env::var_os(SOCKET_VARIABLE)?.as_ref()).ok();
        let (inbox, outbox, descriptors) = Default::default();
        let mut link = Self { socket, inbox, outbox, descriptors, settings: None, request: None };
        link.send(&FromProgram::Hello { pid: std::process::id(), program: os::program_path() });
        let deadline = Instant::now() + PATIENCE;
        while link.settings.is_none() {
            link.socket.as_ref()?.wait_for_input(deadline.checked_duration_since(Instant::now())?);
            link.receive();
        }
        Some(link)
    }

    fn send(&mut self, message: &FromProgram) {
        if framelight_link::send(&mut self.outbox, message).is_ok() {
            self.flush();
        }
    }

    /// Returns whether nothing is left to send.
    fn flush(&mut self) -> bool {
        if !self.outbox.is_empty()
            && self.socket.as_ref().is_none_or(|socket| socket.send(&mut self.outbox, &mut self.descriptors).is_err())
        {
            self.outbox.clear();
            self.descriptors.clear();
        }
        self.outbox.is_empty()
    }

    fn receive(&mut self) {
        self.socket.take_if(|socket| socket.receive(&mut self.inbox).is_err());
        loop {
            let mut rest = self.inbox.as_slice();
            match framelight_link::receive(&mut rest) {
                Ok(ToProgram::Settings(settings)) => {
                    crate::stacks::switch(settings.stacks || settings.crash_dump.is_some());
                    self.settings = Some(settings.into());
                }
                Ok(ToProgram::Capture(reason)) => self.request = Some(reason),
                Err(_) => return,
            }
            self.inbox.drain(..self.inbox.len() - rest.len());
        }
    }
}

/// Connects this process, unless it already is, and returns the launcher's settings.
pub fn connect() -> Option<Arc<Settings>> {
    let mut link = LINK.get().lock();
    if link.is_none() {
        *link = Link::open();
    }
    let settings = link.as_ref()?.settings.clone();
    drop(link);
    crate::threads::share();
    settings
}

/// The latest settings.
pub fn settings() -> Option<Arc<Settings>> {
    let mut guard = LINK.get().lock();
    let link = guard.as_mut()?;
    link.receive();
    link.settings.clone()
}

/// A capture that was asked for and not yet begun.
pub fn take_request() -> Option<Reason> {
    LINK.get().lock().as_mut()?.request.take()
}

pub fn send(message: FromProgram) {
    if let Some(link) = LINK.get().lock().as_mut()
        && (link.flush() || !matches!(message, FromProgram::Frame(_)))
    {
        link.send(&message);
    }
}

pub fn send_with(message: FromProgram, descriptor: Descriptor) {
    if let Some(link) = LINK.get().lock().as_mut() {
        link.descriptors.push(descriptor);
        link.send(&message);
    }
}

pub fn notice(text: impl Into<String>) {
    send(FromProgram::Notice(text.into()));
}

/// Waits until what was sent has left, without holding the link meanwhile.
pub fn finish_sending() {
    let deadline = Instant::now() + PATIENCE;
    while LINK.get().lock().as_mut().is_some_and(|link| !link.flush()) && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
    }
}
