//! The time that the program's threads spend in the layer's own code.

use crate::os;
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

thread_local! {
    /// Since when this thread has been in the layer, if it is.
    static SINCE: Cell<Option<Instant>> = const { Cell::new(None) };
    static SPENT: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

pub fn enter(at: Instant) {
    SINCE.set(Some(at));
    SPENT.set(Duration::ZERO);
}

/// Runs what the program would have run without the layer, and returns when that was.
pub fn outside<T>(work: impl FnOnce() -> T) -> (T, Range<Instant>) {
    let (start, since) = (Instant::now(), SINCE.take());
    let result = work();
    let end = Instant::now();
    if let Some(since) = since {
        add(start - since);
        SINCE.set(Some(end));
    }
    (result, start..end)
}

/// Counts nothing of the call under way.
pub fn forget() {
    SINCE.set(None);
    SPENT.set(Duration::ZERO);
}

/// For time that the layer cost the program elsewhere.
pub fn add(time: Duration) {
    SPENT.set(SPENT.get() + time);
}

/// What a device's frame under way has cost so far.
#[derive(Default)]
pub struct Account {
    /// In nanoseconds, by thread. Threads run side by side, so the frame has lost as much as the one that lost most.
    spent: [AtomicU64; 31],
    /// The one that ended the last frame.
    driving_thread: AtomicU32,
}

impl Account {
    /// Takes in what this thread has spent. Another thread than the driving one holds frames up only in its calls on
    /// a queue; in others it may be loading.
    pub fn collect(&self, is_on_a_queue: bool) {
        let (now, thread) = (Instant::now(), os::thread_id());
        let spent = SPENT.take() + SINCE.get().map_or(Duration::ZERO, |since| now - since);
        SINCE.set(SINCE.get().map(|_| now));
        if is_on_a_queue || [0, thread].contains(&self.driving_thread.load(Relaxed)) {
            self.add(thread, spent.as_nanos() as u64);
        }
    }

    pub fn add(&self, thread: u32, nanoseconds: u64) {
        self.spent[thread as usize % self.spent.len()].fetch_add(nanoseconds, Relaxed);
    }

    pub fn so_far(&self) -> u64 {
        self.spent.iter().map(|spent| spent.load(Relaxed)).max().unwrap_or(0)
    }

    /// This thread is ending the frame.
    pub fn take(&self) -> u64 {
        self.driving_thread.store(os::thread_id(), Relaxed);
        self.collect(true);
        self.spent.iter().map(|spent| spent.swap(0, Relaxed)).max().unwrap_or(0)
    }
}

/// What recording a command buffer costs. Reading the clock costs as much as recording, so only some commands are timed.
#[derive(Default)]
pub struct Samples {
    count: u64,
    total_ns: u64,
}

impl Samples {
    /// A prime, so that a program's repeating commands are all met.
    const EVERY: usize = 127;
    /// Longer than this, the thread was interrupted.
    const LONGEST: Duration = Duration::from_micros(2);

    /// Whether the command at this position is timed.
    #[inline]
    pub fn is_due(position: usize) -> bool {
        position % Self::EVERY == Self::EVERY - 1
    }

    pub fn add(&mut self, start: Instant) {
        let end = Instant::now();
        let of_the_clock = end.elapsed();
        self.count += 1;
        self.total_ns += (end - start).saturating_sub(of_the_clock).min(Self::LONGEST).as_nanos() as u64;
    }

    pub fn estimate(&self, commands: usize) -> u64 {
        (self.total_ns * commands as u64).checked_div(self.count).unwrap_or(0)
    }
}
