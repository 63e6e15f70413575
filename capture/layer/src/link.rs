//! The program's end of the link. It has no thread: messages are picked up when a frame ends.

use crate::api::wishes;
use crate::os::{self, PerProcess, Socket};
use framelight_link::{Descriptor, FromProgram, Reason, SOCKET_VARIABLE, Settings, ToProgram};
use parking_lot::Mutex;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How long a launcher that is busy or stopped may delay the program's start, or its exit after a save.
const PATIENCE: Duration = Duration::from_secs(5);

static LINK: PerProcess<Mutex<Option<Link>>> = PerProcess::new();

/// For a capture from the start of the next frame.
pub struct Request {
    pub reason: Reason,
    /// The fewest frames that it is to hold.
    pub frame_count: u32,
}

impl From<Reason> for Request {
    fn from(reason: Reason) -> Self {
        Self { reason, frame_count: 1 }
    }
}

struct Link {
    socket: Option<Socket>,
    inbox: Vec<u8>,
    outbox: Vec<u8>,
    /// Those of the messages in the outbox.
    descriptors: Vec<Descriptor>,
    /// As the launcher sent them.
    given: Option<Box<Settings>>,
    /// With the program's wishes.
    settings: Option<Arc<Settings>>,
    request: Option<Request>,
    /// Where the launcher has put the files that it was asked about.
    places: Vec<(PathBuf, PathBuf)>,
}

impl Link {
    fn open() -> Option<Self> {
        let socket = Socket::connect(std::env::var_os(SOCKET_VARIABLE)?.as_ref()).ok();
        let (inbox, outbox, descriptors, places) = Default::default();
        let mut link = Self { socket, inbox, outbox, descriptors, given: None, settings: None, request: None, places };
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
                    self.settings = Some(wishes::laid_over(&settings).into());
                    self.given = Some(settings);
                }
                Ok(ToProgram::Capture(reason)) => self.request = Some(reason.into()),
                Ok(ToProgram::Located { saved, now }) => self.places.push((saved.into(), now.into())),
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

pub fn apply_wishes() {
    if let Some(link) = LINK.get().lock().as_mut() {
        link.settings = link.given.as_ref().map(|given| wishes::laid_over(given).into());
    }
}

pub fn request(request: Request) {
    if let Some(link) = LINK.get().lock().as_mut() {
        link.request = Some(request);
    }
}

/// A capture that was asked for and not yet begun.
pub fn take_request() -> Option<Request> {
    LINK.get().lock().as_mut()?.request.take()
}

pub fn take_request_of_user() -> Option<Request> {
    LINK.get().lock().as_mut()?.request.take_if(|request| request.reason != Reason::Program)
}

/// Where a file that was saved is now, as the launcher renames the first.
pub fn locate(saved: &Path) -> PathBuf {
    let (deadline, mut has_asked) = (Instant::now() + PATIENCE, false);
    loop {
        let mut guard = LINK.get().lock();
        let Some(link) = guard.as_mut() else { return saved.into() };
        link.flush();
        link.receive();
        if let Some((_, now)) = link.places.iter().find(|(other, _)| other == saved) {
            return now.clone();
        }
        if link.socket.is_none() || Instant::now() > deadline {
            // A caller that has learnt the length of the path must get the same again.
            link.places.push((saved.into(), saved.into()));
        } else if !std::mem::replace(&mut has_asked, true) {
            link.send(&FromProgram::Locate(saved.into()));
        }
        drop(guard);
        std::thread::sleep(Duration::from_millis(1));
    }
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
