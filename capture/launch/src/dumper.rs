//! The thread that mirrors one process's devices, and writes their crash dumps.

use crate::Saved;
use framelight_crash::log::Stop;
use framelight_crash::{Mirror, Tally};
use framelight_link::{Board, ThreadTable};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

const PERIOD: Duration = Duration::from_millis(5);

pub(crate) enum Order {
    Watch(Board),
    /// The process has ended; if by a crash, this says how.
    End(Option<String>),
}

pub(crate) enum Outcome {
    Dumped {
        saved: Saved,
        /// It tells more of the same crash as the last.
        replaces: bool,
    },
    Failed(String),
    /// The last.
    Done(Tally),
}

struct Dumper<F> {
    /// Dumps go beside this, as `NAME-fN.flcap`.
    base: PathBuf,
    threads: Option<Arc<ThreadTable>>,
    report: F,
}

pub(crate) fn start(
    base: PathBuf,
    threads: Option<Arc<ThreadTable>>,
    report: impl Fn(Outcome) + Send + 'static,
) -> Sender<Order> {
    let (sender, orders) = mpsc::channel();
    std::thread::spawn(move || {
        let dumper = Dumper { base, threads, report };
        // The run ends only after the last outcome, whatever the log holds.
        let tally = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| dumper.run(&orders)));
        if tally.is_err() {
            (dumper.report)(Outcome::Failed("Framelight had a fault of its own".into()));
        }
        (dumper.report)(Outcome::Done(tally.unwrap_or_default()));
    });
    sender
}

impl<F: Fn(Outcome)> Dumper<F> {
    fn run(&self, orders: &mpsc::Receiver<Order>) -> Tally {
        let (mut mirrors, mut tally) = (Vec::<Mirror>::new(), Tally::default());
        let death = loop {
            let order = orders.recv_timeout(PERIOD);
            for mirror in &mut mirrors {
                while let Some((stop, replaces)) = mirror.catch_up() {
                    self.dump(mirror, *stop, replaces);
                }
            }
            match order {
                // The last device is kept once it is destroyed, as a program may yet crash on its way out.
                Ok(Order::Watch(board)) => {
                    mirrors.extract_if(.., |mirror| mirror.is_closed()).for_each(|mirror| tally += mirror.tally());
                    mirrors.push(Mirror::new(board));
                }
                Ok(Order::End(death)) => break death,
                Err(RecvTimeoutError::Disconnected) => break None,
                Err(RecvTimeoutError::Timeout) => {}
            }
        };
        // A program often aborts when it learns of a loss, and that dump says more.
        let death = death.filter(|_| !mirrors.iter().any(Mirror::has_standing_stop));
        if let Some((text, mirror)) = death.zip(mirrors.iter().max_by_key(|mirror| mirror.relevance())) {
            self.dump(mirror, mirror.stop_at_death(text), false);
        }
        mirrors.iter().for_each(|mirror| tally += mirror.tally());
        tally
    }

    fn dump(&self, mirror: &Mirror, stop: Stop, replaces: bool) {
        let (threads, crash) = (self.threads.as_ref().map(|table| table.threads()), Some(stop.text.clone()));
        let written = mirror.write_dump(stop, &threads.unwrap_or_default(), |frame| unused_path(&self.base, frame));
        (self.report)(match written {
            Ok((frame, path, bytes)) => {
                Outcome::Dumped { saved: Saved { frame, path, bytes, is_provisional: false, crash }, replaces }
            }
            Err(error) => Outcome::Failed(error.to_string()),
        });
    }
}

/// The layer names its captures without the word, so none that it is still writing can be met.
fn unused_path(base: &Path, frame: u64) -> PathBuf {
    let candidate = |attempt: u32| {
        let mut name = base.file_stem().unwrap_or_default().to_owned();
        name.push(if attempt == 1 {
            format!("-f{frame}-crash.flcap")
        } else {
            format!("-f{frame}-crash-{attempt}.flcap")
        });
        base.with_file_name(name)
    };
    (1..).map(candidate).find(|path| !path.exists()).unwrap_or_default()
}
