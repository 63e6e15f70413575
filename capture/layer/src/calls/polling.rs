//! A loop that asks for a fence until it is signalled is a wait, though none of its calls is.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// With longer gaps or fewer calls, the program is doing other work, and looking in between.
const LONGEST_GAP: Duration = Duration::from_millis(3);
const FEWEST_POLLS: u32 = 3;

#[derive(Clone, Copy)]
pub struct Polling {
    since: Instant,
    latest: Instant,
    polls: u32,
}

thread_local!(static POLLING: Cell<Option<Polling>> = const { Cell::new(None) });

impl Polling {
    /// This thread's loop, which any call but another failed poll ends.
    pub fn take() -> Option<Self> {
        POLLING.take()
    }

    pub fn note_failure(earlier: Option<Self>, now: Instant) {
        let (since, polls) = earlier.filter(|it| it.goes_on_at(now)).map_or((now, 0), |it| (it.since, it.polls));
        POLLING.set(Some(Self { since, latest: now, polls: polls.saturating_add(1) }));
    }

    /// When the wait began that a successful poll has ended, if it was one.
    pub fn start_of_wait(self, now: Instant) -> Option<Instant> {
        (self.polls >= FEWEST_POLLS && self.goes_on_at(now)).then_some(self.since)
    }

    /// A thread that has spun for long may well lose its processor for a while.
    fn goes_on_at(&self, now: Instant) -> bool {
        now - self.latest < LONGEST_GAP.max(self.latest - self.since)
    }
}
