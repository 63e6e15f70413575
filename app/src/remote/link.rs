//! One run of ssh, with `framelight serve` at its other end.

use super::wire::{self, Order, Reply};
use super::{Error, Host};
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

/// How often a wait asks whether to go on.
const GLANCE: Duration = Duration::from_millis(20);
/// Long enough to type a password.
const GREETING_LIMIT: Duration = Duration::from_secs(90);
/// How long ssh has, once its output has closed, to say why.
const LAST_WORDS_LIMIT: Duration = Duration::from_secs(1);
const LAST_LINES: usize = 3;
/// Beyond this many unread messages, the other end waits.
const UNREAD: usize = 16;

/// Told what is being done, and how far it has come if that is known. It gives whether to go on.
pub type Watch<'a> = &'a mut dyn FnMut(&str, Option<f32>) -> bool;

pub struct Link {
    pub host: Host,
    ssh: Child,
    orders: Orders,
    replies: Receiver<Reply>,
    /// The last lines of ssh's standard error. The thread that reads them holds it too.
    said: Arc<Mutex<Vec<String>>>,
}

/// Sends from any thread.
#[derive(Clone)]
pub(super) struct Orders(Arc<Mutex<ChildStdin>>);

impl Link {
    pub fn connect(host: &Host, watch: Watch) -> Result<Self, Error> {
        let mut command = host.serve_command()?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut ssh = command.spawn().map_err(|cause| host.no_ssh(cause))?;
        let (Some(stdin), Some(stdout), Some(stderr)) = (ssh.stdin.take(), ssh.stdout.take(), ssh.stderr.take()) else {
            return Err(host.no_ssh("it has no pipes"));
        };
        let ((greet, greeting), (reply, replies)) = (mpsc::channel(), mpsc::sync_channel(UNREAD));
        thread::spawn(move || {
            let mut stdout = BufReader::new(stdout);
            if wire::await_greeting(&mut stdout).is_ok_and(|version| greet.send(version).is_ok()) {
                while wire::receive(&mut stdout).is_ok_and(|message| reply.send(message).is_ok()) {}
            }
        });
        let said = Arc::default();
        let lines = Arc::clone(&said);
        thread::spawn(move || keep_last_lines(stderr, &lines));
        let mut link = Self { host: host.clone(), ssh, orders: Orders(Arc::new(stdin.into())), replies, said };

        let (started, doing) = (Instant::now(), format!("Connecting to {host}"));
        loop {
            match greeting.recv_timeout(GLANCE) {
                Ok(version) if version == wire::VERSION => break,
                Ok(theirs) => return Err(Error::OtherVersion { host: host.to_string(), theirs }),
                Err(RecvTimeoutError::Timeout) if !watch(&doing, None) => return Err(Error::Cancelled),
                Err(RecvTimeoutError::Timeout) if started.elapsed() < GREETING_LIMIT => {}
                Err(_) => return Err(link.why_no_greeting()),
            }
        }
        // A banner is not why a link is lost later.
        link.said.lock().into_iter().for_each(|mut said| said.clear());
        Ok(link)
    }

    pub(super) fn orders(&self) -> Orders {
        self.orders.clone()
    }

    pub(super) fn send(&mut self, order: &Order) -> Result<(), Error> {
        match self.orders.send(order) {
            Ok(()) => Ok(()),
            // The order itself is at fault: a path in it is not text.
            Err(cause) if cause.kind() == std::io::ErrorKind::Other => {
                Err(Error::File(format!("a path that is not UTF-8 cannot be sent to {}; rename it", self.host)))
            }
            Err(_) => Err(self.lost()),
        }
    }

    pub(super) fn receive(&mut self, mut goes_on: impl FnMut() -> bool) -> Result<Reply, Error> {
        while goes_on() {
            match self.replies.recv_timeout(GLANCE) {
                Ok(Reply::Failed(what)) => return Err(Error::There { host: self.host.to_string(), what }),
                Ok(reply) => return Ok(reply),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(self.lost()),
            }
        }
        Err(Error::Cancelled)
    }

    fn lost(&mut self) -> Error {
        Error::Lost { said: self.last_words().1, host: self.host.to_string() }
    }

    fn why_no_greeting(&mut self) -> Error {
        let (host, (status, said)) = (self.host.to_string(), self.last_words());
        match status {
            Some(255) => Error::Unreachable { host, said },
            Some(126 | 127) => Error::NoFramelight { host, said },
            Some(2) if said.contains("serve") => Error::OtherVersion { host, theirs: "one without `serve`".into() },
            _ => Error::Silent { host, said },
        }
    }

    /// With ssh's exit status, if it has ended.
    fn last_words(&mut self) -> (Option<i32>, String) {
        let started = Instant::now();
        while (Arc::strong_count(&self.said) > 1 || matches!(self.ssh.try_wait(), Ok(None)))
            && started.elapsed() < LAST_WORDS_LIMIT
        {
            thread::sleep(Duration::from_millis(2));
        }
        let status = self.ssh.try_wait().ok().flatten().and_then(|status| status.code());
        (status, self.said.lock().map(|lines| lines.join(" ")).unwrap_or_default())
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        // The other end sees its input close, and ends in good order.
        _ = self.ssh.kill();
        _ = self.ssh.wait();
    }
}

impl Orders {
    pub fn send(&self, order: &Order) -> std::io::Result<()> {
        wire::send(&mut *self.0.lock().map_err(|_| std::io::ErrorKind::BrokenPipe)?, order)
    }
}

fn keep_last_lines(stream: impl Read, lines: &Mutex<Vec<String>>) {
    for line in BufReader::new(stream).split(b'\n').map_while(Result::ok) {
        let line: String = String::from_utf8_lossy(&line).trim().chars().filter(|it| !it.is_control()).collect();
        if let (false, Ok(mut lines)) = (line.is_empty(), lines.lock()) {
            lines.push(line);
            let excess = lines.len().saturating_sub(LAST_LINES);
            lines.drain(..excess);
        }
    }
}
