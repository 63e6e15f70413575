//! Tells a worker that hangs from one that only takes long.
//!
//! Work that advances sends a sign of life several times a second. A silence is timed only while an answer is owed, and
//! how long it may last depends on what the process is seen to do.

use crate::Error;
use crate::os::{self, Activity};
use crate::wire::{FromWorker, ToWorker};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub const PATIENCE_VARIABLE: &str = "FRAMELIGHT_HANG_AFTER";
/// Well beyond the seconds after which a desktop's driver resets a GPU.
const USUAL_PATIENCE: Duration = Duration::from_secs(60);
/// Silence is counted in these, and not by the clock, which runs on while the whole job is suspended.
const TICK: Duration = Duration::from_millis(200);

/// How long a worker may be asleep and silent, by the value of [`PATIENCE_VARIABLE`]. Zero is for ever.
pub fn patience(value: Option<&str>) -> Duration {
    let seconds = value.and_then(|text| text.trim().replace(',', ".").parse().ok());
    seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).unwrap_or(USUAL_PATIENCE)
}

#[derive(Default)]
pub(super) struct Watchdog {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// The tickets that the worker has yet to answer.
    owed: Vec<u64>,
    silence: Duration,
    /// The silence, each moment weighed by what the worker was doing.
    suspicion: Duration,
    is_over: bool,
    verdict: Option<Error>,
}

impl State {
    /// Only one, as the requests that set up a new worker share a ticket.
    fn settle(&mut self, ticket: u64) {
        self.owed.iter().position(|owed| *owed == ticket).into_iter().for_each(|at| _ = self.owed.remove(at));
    }
}

impl Watchdog {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note_sent(&self, message: &ToWorker) {
        match message {
            ToWorker::Request(ticket, _) => self.state().owed.push(*ticket),
            ToWorker::Cancel(ticket) => self.state().settle(*ticket),
        }
        self.changed.notify_all();
    }

    pub fn note_received(&self, message: &FromWorker) {
        let mut state = self.state();
        (state.silence, state.suspicion) = Default::default();
        if let FromWorker::Done(ticket, _) = message {
            state.settle(*ticket);
        }
    }

    /// Ends the watch, and says how the worker hung, if it did.
    pub fn dismiss(&self) -> Option<Error> {
        let mut state = self.state();
        state.is_over = true;
        self.changed.notify_all();
        state.verdict.take()
    }

    /// Blocks until it is dismissed, or the worker hangs. Gives whether it does.
    pub fn watch(&self, worker: u32, patience: Duration) -> bool {
        while !patience.is_zero() {
            let waited = self.changed.wait_while(self.state(), |state| state.owed.is_empty() && !state.is_over);
            if waited.map_or(true, |state| state.is_over) {
                break;
            }
            std::thread::sleep(TICK);
            let (weight, doing) = match os::activity(worker) {
                Activity::Stopped => (TICK * 20, "was stopped by a signal"),
                Activity::Asleep => (TICK, "slept, perhaps waiting for the GPU,"),
                // One draw can take minutes where the driver renders on the CPU.
                Activity::Working => (TICK / 10, "was busy with one step"),
                Activity::InDebugger => continue,
            };
            let mut state = self.state();
            if state.owed.is_empty() {
                continue;
            }
            state.silence += TICK;
            state.suspicion += weight;
            if state.suspicion > patience {
                let how = format!("{doing} and gave no sign for {:.0} s", state.silence.as_secs_f64().ceil());
                state.verdict = Some(Error::WorkerHung { how, seconds: patience.as_secs_f64() });
                return true;
            }
        }
        false
    }
}
