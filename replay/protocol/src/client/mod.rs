//! The caller's end of the pipe.

mod process;
mod watchdog;

pub use watchdog::{PATIENCE_VARIABLE, patience};

use crate::wire::{FromWorker, ToWorker};
use crate::{Error, Progress, Request, Response};
use process::{Process, Wake};
use std::collections::VecDeque;
use std::ffi::OsStr;
use std::mem::discriminant;
use std::process::Command;
use std::sync::Arc;
use std::sync::mpsc::TryRecvError;
use std::time::Duration;

/// Tells a worker which GPU replays.
pub const GPU_VARIABLE: &str = "FRAMELIGHT_GPU";
/// Of the requests that bring a new worker to where the last one was. Their answers are not passed on.
const REOPEN: u64 = 0;

/// Names a request that was sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(u64);

#[derive(Clone, Debug, PartialEq)]
pub enum Update {
    Progress(Ticket, Progress),
    /// Something that the user should read.
    Notice(String),
    /// Each request gets exactly one, unless it is cancelled or replaced: then it gets nothing more.
    Done(Ticket, Result<Response, Error>),
}

struct Pending {
    ticket: u64,
    request: Request,
    replaceable: bool,
}

/// Owns a worker process, which starts with the first request. If it dies or hangs, the request that it was answering
/// fails, and a new worker opens the file again, repeats its edits and answers the others.
pub struct Client {
    command: Command,
    wake: Wake,
    is_quiet: bool,
    patience: Duration,
    process: Option<Process>,
    last_ticket: u64,
    pending: Vec<Pending>,
    running: Option<u64>,
    /// The request that opened the current file.
    opened: Option<Request>,
    source_paths: Option<Request>,
    /// The request that gave it its edits.
    edited: Option<Request>,
    updates: VecDeque<Update>,
}

impl Client {
    /// `executable` is run with the one argument `worker`.
    pub fn new(executable: impl AsRef<OsStr>) -> Self {
        let mut command = Command::new(executable);
        command.arg("worker");
        Self::with_command(command)
    }

    pub fn with_command(command: Command) -> Self {
        Self {
            command,
            wake: Arc::new(|| {}),
            is_quiet: false,
            patience: patience(std::env::var(PATIENCE_VARIABLE).ok().as_deref()),
            process: None,
            last_ticket: REOPEN,
            pending: Vec::new(),
            running: None,
            opened: None,
            source_paths: None,
            edited: None,
            updates: VecDeque::new(),
        }
    }

    /// `wake` is called, on any thread, whenever [`Self::poll`] may have something new.
    pub fn with_wake(mut self, wake: impl Fn() + Send + Sync + 'static) -> Self {
        self.wake = Arc::new(wake);
        self
    }

    /// Keeps what the worker prints off standard error.
    pub fn quiet(mut self) -> Self {
        self.is_quiet = true;
        self
    }

    /// How long a worker may sleep, with no sign of life, before it counts as hung. Zero is for ever.
    pub fn with_patience(mut self, patience: Duration) -> Self {
        self.patience = patience;
        self
    }

    /// Chooses the GPU that replays; `None` leaves it to the environment. A new worker takes over, with the same
    /// file and edits.
    pub fn replay_on(&mut self, gpu: Option<&str>) {
        let inherited = || std::env::var_os(GPU_VARIABLE).unwrap_or_default();
        self.command.env(GPU_VARIABLE, gpu.map_or_else(inherited, Into::into));
        let Some(process) = self.process.take() else { return };
        std::thread::spawn(move || process.end());
        self.running = None;
        if !self.pending.is_empty() {
            self.start();
        }
    }

    /// Sends a request and waits for its answer. `watch` gets every other update meanwhile.
    pub fn call<T>(&mut self, request: Request, mut watch: impl FnMut(Update)) -> Result<T, Error>
    where
        T: TryFrom<Response, Error = Error>,
    {
        let ticket = self.enqueue(request);
        loop {
            while let Some(update) = self.updates.pop_front() {
                match update {
                    Update::Done(done, result) if done == ticket => return result?.try_into(),
                    other => watch(other),
                }
            }
            let Some(process) = &self.process else { return Err(Error::Cancelled) };
            match process.incoming.recv() {
                Ok(Some(message)) => self.accept(message),
                Ok(None) | Err(_) => self.recover(),
            }
        }
    }

    /// Sends a request without waiting. It replaces an unanswered one of its kind that was sent this way.
    pub fn send(&mut self, request: Request) -> Ticket {
        self.cancel_where(|old| old.replaceable && discriminant(&old.request) == discriminant(&request));
        self.submit(request, true)
    }

    /// Sends a request without waiting. It neither replaces another nor is replaced.
    pub fn enqueue(&mut self, request: Request) -> Ticket {
        self.submit(request, false)
    }

    pub fn cancel(&mut self, ticket: Ticket) {
        self.cancel_where(|pending| pending.ticket == ticket.0);
    }

    /// Says where the open file now is, for when a new worker has to open it again.
    pub fn file_moved(&mut self, path: std::ffi::OsString) {
        self.opened = self.opened.take().map(|_| Request::Open { path });
    }

    pub fn is_pending(&self, ticket: Ticket) -> bool {
        self.pending.iter().any(|pending| pending.ticket == ticket.0)
    }

    pub fn is_idle(&self) -> bool {
        self.pending.is_empty()
    }

    /// What has happened since the last call. It does not wait.
    pub fn poll(&mut self) -> Vec<Update> {
        while let Some(process) = &self.process {
            match process.incoming.try_recv() {
                Ok(Some(message)) => self.accept(message),
                Err(TryRecvError::Empty) => break,
                Ok(None) | Err(TryRecvError::Disconnected) => self.recover(),
            }
        }
        self.updates.drain(..).collect()
    }

    fn submit(&mut self, request: Request, replaceable: bool) -> Ticket {
        if matches!(request, Request::Open { .. }) {
            self.cancel_where(|old| !matches!(old.request, Request::Summary { .. }));
            (self.opened, self.source_paths, self.edited) = (None, None, None);
        }
        if matches!(request, Request::SourcePaths(_)) {
            self.source_paths = Some(request.clone());
        }
        self.last_ticket += 1;
        let ticket = self.last_ticket;
        self.pending.push(Pending { ticket, request: request.clone(), replaceable });
        match &self.process {
            Some(process) => process.send(ToWorker::Request(ticket, request)),
            None => self.start(),
        }
        Ticket(ticket)
    }

    fn cancel_where(&mut self, unwanted: impl Fn(&Pending) -> bool) {
        for cancelled in self.pending.extract_if(.., |pending| unwanted(pending)) {
            if let Some(process) = &self.process {
                process.send(ToWorker::Cancel(cancelled.ticket));
            }
        }
    }

    fn start(&mut self) {
        match Process::start(&mut self.command, self.wake.clone(), self.is_quiet, self.patience) {
            Ok(process) => {
                // Edits that end every worker can still be reverted.
                let reverts = self.pending.iter().any(|it| it.request == Request::Edit { edits: Vec::new() });
                let settings = self.source_paths.iter().chain(self.edited.iter().filter(|_| !reverts));
                for request in self.opened.iter().chain(settings.filter(|_| self.opened.is_some())) {
                    process.send(ToWorker::Request(REOPEN, request.clone()));
                }
                for pending in &self.pending {
                    process.send(ToWorker::Request(pending.ticket, pending.request.clone()));
                }
                self.process = Some(process);
            }
            Err(error) => {
                let program = self.command.get_program().to_string_lossy().into_owned();
                self.fail_all(&Error::WorkerNotStarted { program, reason: error.to_string() });
                (self.wake)();
            }
        }
    }

    fn accept(&mut self, message: FromWorker) {
        match message {
            FromWorker::Started(ticket) => self.running = Some(ticket),
            FromWorker::Progress(ticket, progress) if self.is_pending(Ticket(ticket)) => {
                self.updates.push_back(Update::Progress(Ticket(ticket), progress));
            }
            FromWorker::Progress(..) | FromWorker::Tray(_) => {}
            FromWorker::Notice(text) => self.updates.push_back(Update::Notice(text)),
            FromWorker::Done(REOPEN, Err(error)) => {
                self.updates.push_back(Update::Notice(format!("The capture could not be opened again: {error}")));
            }
            FromWorker::Done(REOPEN, Ok(Response::Edit(report))) if !report.is_applied => {
                let reasons: Vec<_> = report.problems.iter().map(ToString::to_string).collect();
                self.updates.push_back(Update::Notice(format!("The edits are not in force: {}", reasons.join("; "))));
            }
            FromWorker::Done(ticket, result) => self.finish(ticket, result),
        }
    }

    fn finish(&mut self, ticket: u64, result: Result<Response, Error>) {
        let Some(position) = self.pending.iter().position(|pending| pending.ticket == ticket) else { return };
        let request = self.pending.remove(position).request;
        if matches!(request, Request::Open { .. }) && result.is_ok() {
            self.opened = Some(request);
        } else if matches!(&result, Ok(Response::Edit(report)) if report.is_applied) {
            self.edited = Some(request);
        }
        self.updates.push_back(Update::Done(Ticket(ticket), result));
    }

    fn fail_all(&mut self, error: &Error) {
        let failures = self.pending.drain(..).map(|pending| Update::Done(Ticket(pending.ticket), Err(error.clone())));
        self.updates.extend(failures);
    }

    /// Each new worker has one request fewer to answer or gets further than this one, so restarting comes to an end.
    fn recover(&mut self) {
        let Some(process) = self.process.take() else { return };
        let error = process.end();
        match self.running.take() {
            // It never got as far as a request, and the next worker would fare no better.
            None | Some(REOPEN) => self.fail_all(&error),
            Some(ticket) if self.is_pending(Ticket(ticket)) => self.finish(ticket, Err(error)),
            Some(_) => {
                let what = match error {
                    Error::WorkerDied { how, .. } => format!("ended ({how})"),
                    _ => "hung".into(),
                };
                self.updates.push_back(Update::Notice(format!("The replay process {what}; a new one takes over")));
            }
        }
        if !self.pending.is_empty() {
            self.start();
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if let Some(process) = self.process.take() {
            process.end();
        }
    }
}
