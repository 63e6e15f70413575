//! The worker's end of the pipe.

use crate::tray::Tray;
use crate::wire::{FromWorker, ToWorker};
use crate::{Error, Request, Response, os};
use serde::{Deserialize, Serialize};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::{Duration, Instant};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(50);
/// How often work that goes on shows the client that it does.
const PULSE_INTERVAL: Duration = Duration::from_millis(250);
/// How long a worker has to end by itself once its input has closed, so that it can destroy its device in good order.
pub(crate) const GRACE: Duration = Duration::from_secs(2);
/// Someone who has asked for an image may be stepping. Background work would move the replay away between steps.
const PAUSE_IN_STEPPING: Duration = Duration::from_millis(600);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// Such as `Compiling pipelines`.
    pub text: String,
    /// From 0 to 1.
    pub fraction: f32,
}

/// The request that is being answered.
pub trait Job {
    /// Whether to stop and return [`Error::Cancelled`]. Cheap. Long work must ask often, or it is taken for a hang.
    fn is_cancelled(&self) -> bool;
    /// Cheap: reports that come too quickly are dropped.
    fn progress(&self, text: &str, fraction: f32);
    /// Tells the user something that is not part of the answer.
    fn notice(&self, text: &str);

    fn check_cancelled(&self) -> Result<(), Error> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// A job that nobody watches.
impl Job for () {
    fn is_cancelled(&self) -> bool {
        false
    }

    fn progress(&self, _: &str, _: f32) {}

    fn notice(&self, _: &str) {}
}

/// Answers requests from standard input until it closes. Call it before anything loads a driver: from here on, what
/// drivers and layers print to standard output goes to standard error.
pub fn serve(mut answer: impl FnMut(&Request, &dyn Job) -> Result<Response, Error>) -> io::Result<()> {
    os::follow_client();
    let output = os::take_stdout()?;
    let (sender, incoming) = mpsc::channel();
    std::thread::Builder::new().name("requests".into()).spawn(move || {
        while let Ok(message) = ToWorker::receive(&mut io::stdin().lock())
            && sender.send(message).is_ok()
        {}
        drop(sender);
        // The client may have been killed, and the other thread may be stuck in a driver.
        std::thread::sleep(GRACE);
        os::exit_at_once()
    })?;
    let (tray, number) = Tray::create().ok().unzip();
    let server = Server {
        incoming,
        tray,
        queue: RefCell::default(),
        output: RefCell::new(output),
        closed: Cell::new(false),
        last_sent: Cell::new(Instant::now()),
    };
    number.into_iter().for_each(|number| server.send(FromWorker::Tray(number)));
    let (mut has_given_way, mut background_from) = (false, Instant::now());
    while let Some((ticket, request)) = server.next(background_from) {
        server.send(FromWorker::Started(ticket));
        let job = Running { server: &server, ticket, background: request.is_background(), reported: Cell::new(None) };
        let result = answer(&request, &job);
        if job.background {
            has_given_way = matches!(result, Err(Error::Cancelled));
        } else if has_given_way && matches!(request, Request::Image { .. }) {
            background_from = Instant::now() + PAUSE_IN_STEPPING;
        }
        // A background request that gave way stays in the queue.
        if !(job.background && matches!(result, Err(Error::Cancelled)) && job.is_cancelled()) {
            server.remove(ticket);
            server.send(FromWorker::Done(ticket, result));
        }
    }
    Ok(())
}

struct Server {
    incoming: Receiver<ToWorker>,
    /// The requests that are neither answered nor cancelled, the running one included.
    queue: RefCell<VecDeque<(u64, Request)>>,
    output: RefCell<File>,
    tray: Option<Tray>,
    closed: Cell<bool>,
    last_sent: Cell<Instant>,
}

impl Server {
    fn send(&self, message: FromWorker) {
        self.last_sent.set(Instant::now());
        if message.send(&mut *self.output.borrow_mut(), self.tray.as_ref()).is_err() {
            self.closed.set(true);
        }
    }

    /// Only the first, as those that set up a new worker share a ticket.
    fn remove(&self, ticket: u64) {
        let mut queue = self.queue.borrow_mut();
        if let Some(position) = queue.iter().position(|(queued, _)| *queued == ticket) {
            queue.remove(position);
        }
    }

    fn accept(&self, message: ToWorker) {
        let mut queue = self.queue.borrow_mut();
        match message {
            ToWorker::Request(ticket, request) => queue.push_back((ticket, request)),
            ToWorker::Cancel(ticket) => queue.retain(|(queued, _)| *queued != ticket),
        }
    }

    fn accept_waiting(&self) {
        loop {
            match self.incoming.try_recv() {
                Ok(message) => self.accept(message),
                Err(TryRecvError::Empty) => return,
                Err(TryRecvError::Disconnected) => return self.closed.set(true),
            }
        }
    }

    fn next(&self, background_from: Instant) -> Option<(u64, Request)> {
        loop {
            self.accept_waiting();
            if self.closed.get() {
                return None;
            }
            let queue = self.queue.borrow();
            let pause = background_from.saturating_duration_since(Instant::now());
            let background = queue.front().filter(|_| pause.is_zero());
            if let Some(next) = queue.iter().find(|(_, request)| !request.is_background()).or(background) {
                return Some(next.clone());
            }
            drop(queue);
            if pause.is_zero() {
                self.accept(self.incoming.recv().ok()?);
            } else if let Ok(message) = self.incoming.recv_timeout(pause) {
                self.accept(message);
            }
        }
    }
}

struct Running<'a> {
    server: &'a Server,
    ticket: u64,
    background: bool,
    reported: Cell<Option<Instant>>,
}

impl Job for Running<'_> {
    fn is_cancelled(&self) -> bool {
        if self.server.last_sent.get().elapsed() >= PULSE_INTERVAL {
            self.server.send(FromWorker::Started(self.ticket));
        }
        self.server.accept_waiting();
        let queue = self.server.queue.borrow();
        self.server.closed.get()
            || queue.iter().all(|(ticket, _)| *ticket != self.ticket)
            || self.background && queue.iter().any(|(_, request)| !request.is_background())
    }

    fn progress(&self, text: &str, fraction: f32) {
        if self.reported.get().is_none_or(|last| last.elapsed() >= PROGRESS_INTERVAL) {
            self.reported.set(Some(Instant::now()));
            self.server.send(FromWorker::Progress(self.ticket, Progress { text: text.into(), fraction }));
        }
    }

    fn notice(&self, text: &str) {
        self.server.send(FromWorker::Notice(text.into()));
    }
}
