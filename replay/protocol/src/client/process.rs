//! One run of the worker.

use super::watchdog::Watchdog;
use crate::Error;
use crate::server::GRACE;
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

pub(super) type Wake = Arc<dyn Fn() + Send + Sync>;

pub(super) struct Process {
    child: Child,
    /// A thread does the writing, so that a stuck worker never blocks the caller.
    outgoing: Sender<ToWorker>,
    /// `None` when the worker has ended, or hangs.
    pub incoming: Receiver<Option<FromWorker>>,
    watchdog: Arc<Watchdog>,
    last_words: JoinHandle<String>,
}

impl Process {
    pub fn start(command: &mut Command, wake: Wake, is_quiet: bool, patience: Duration) -> io::Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::Error::other("it has no pipes"));
        };
        let (outgoing, to_write) = mpsc::channel::<ToWorker>();
        thread::spawn(move || to_write.iter().try_for_each(|message| message.send(&mut stdin)));
        let (read, incoming) = mpsc::channel();
        let deliver = move |message| read.send(message).map(|()| wake());
        let (worker, watchdog) = (child.id(), Arc::new(Watchdog::default()));
        let (watching, raise_alarm) = (watchdog.clone(), deliver.clone());
        thread::spawn(move || watching.watch(worker, patience).then(|| raise_alarm(None)));
        let listening = watchdog.clone();
        thread::spawn(move || {
            let (mut stdout, mut tray) = (BufReader::new(stdout), None);
            while let Ok(message) = FromWorker::receive(&mut stdout, tray.as_ref()) {
                listening.note_received(&message);
                match message {
                    FromWorker::Tray(number) => tray = Tray::open(worker, number).ok(),
                    message => deliver(Some(message))?,
                }
            }
            deliver(None)
        });
        Ok(Self { child, outgoing, incoming, watchdog, last_words: thread::spawn(move || pass_on(stderr, is_quiet)) })
    }

    pub fn send(&self, message: ToWorker) {
        self.watchdog.note_sent(&message);
        // A dead worker shows on `incoming`.
        let _ = self.outgoing.send(message);
    }

    /// Ends the worker, and says how it ended.
    pub fn end(self) -> Error {
        let Self { mut child, outgoing, watchdog, last_words, .. } = self;
        drop(outgoing);
        let (hang, deadline) = (watchdog.dismiss(), Instant::now() + GRACE);
        while hang.is_none()
            && (!last_words.is_finished() || matches!(child.try_wait(), Ok(None)))
            && Instant::now() < deadline
        {
            thread::sleep(Duration::from_millis(1));
        }
        let status = child.try_wait().ok().flatten();
        if status.is_none() {
            let _ = child.kill();
            // One that is stuck in the kernel's driver may take long to die.
            thread::spawn(move || child.wait());
        }
        hang.unwrap_or_else(|| Error::WorkerDied {
            how: status.map_or_else(|| "it stopped answering, and was killed".into(), |status| status.to_string()),
            last_words: if last_words.is_finished() { last_words.join().unwrap_or_default() } else { String::new() },
        })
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
