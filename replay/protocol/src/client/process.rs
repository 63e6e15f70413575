//! One run of the worker.

use crate::Error;
use crate::tray::Tray;
use crate::wire::{FromWorker, ToWorker};
use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// How many lines of a dead worker's output its error quotes.
const LAST_LINES: usize = 12;
/// How long a worker has to end by itself, so that it can destroy its device in good order.
const GRACE: Duration = Duration::from_secs(2);

pub(super) type Wake = Arc<dyn Fn() + Send + Sync>;

pub(super) struct Process {
    child: Child,
    /// A thread does the writing, so that a stuck worker never blocks the caller.
    outgoing: Sender<ToWorker>,
    /// Disconnects when the worker ends.
    pub incoming: Receiver<FromWorker>,
    last_words: JoinHandle<String>,
}

impl Process {
    pub fn start(command: &mut Command, wake: Wake, is_quiet: bool) -> io::Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::Error::other("it has no pipes"));
        };
        let (outgoing, to_write) = mpsc::channel::<ToWorker>();
        thread::spawn(move || to_write.iter().try_for_each(|message| message.send(&mut stdin)));
        let (read, incoming) = mpsc::channel();
        let worker = child.id();
        thread::spawn(move || {
            let (mut stdout, mut tray) = (BufReader::new(stdout), None);
            while let Ok(message) = FromWorker::receive(&mut stdout, tray.as_ref()) {
                match message {
                    FromWorker::Tray(number) => tray = Tray::open(worker, number).ok(),
                    message => match read.send(message) {
                        Ok(()) => wake(),
                        Err(_) => break,
                    },
                }
            }
            drop(read);
            wake();
        });
        Ok(Self { child, outgoing, incoming, last_words: thread::spawn(move || pass_on(stderr, is_quiet)) })
    }

    pub fn send(&self, message: ToWorker) {
        // A dead worker shows on `incoming`.
        let _ = self.outgoing.send(message);
    }

    /// Ends the worker, and says how it ended.
    pub fn end(self) -> Error {
        let Self { mut child, outgoing, last_words, .. } = self;
        drop(outgoing);
        let deadline = Instant::now() + GRACE;
        while (!last_words.is_finished() || matches!(child.try_wait(), Ok(None))) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
        // This fails only if it has ended already.
        let _ = child.kill();
        Error::WorkerDied {
            how: child.wait().map_or_else(|error| error.to_string(), |status| status.to_string()),
            last_words: if last_words.is_finished() { last_words.join().unwrap_or_default() } else { String::new() },
        }
    }
}

/// Copies the worker's standard error to ours, and returns its last lines.
fn pass_on(stderr: impl Read, is_quiet: bool) -> String {
    let mut last = VecDeque::new();
    for mut line in BufReader::new(stderr).split(b'\n').map_while(Result::ok) {
        line.push(b'\n');
        if !is_quiet {
            let _ = io::stderr().write_all(crate::inert(&String::from_utf8_lossy(&line)).as_bytes());
        }
        if last.len() == LAST_LINES {
            last.pop_front();
        }
        last.push_back(String::from_utf8_lossy(&line).into_owned());
    }
    last.into_iter().collect::<String>().trim_end().into()
}
