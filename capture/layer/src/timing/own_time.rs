//! The time that the program's threads spend in the layer's own code.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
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

/// For time that the layer cost the program elsewhere.
pub fn add(time: Duration) {
    SPENT.set(SPENT.get() + time);
}

/// What a device's frame under way has cost so far, in nanoseconds.
#[derive(Default)]
pub struct Account {
    calls: AtomicU64,
    /// By thread, as they record side by side.
    recording: [AtomicU64; 16],
}

impl Account {
    /// Takes in what this thread has spent.
    pub fn collect(&self) {
        let now = Instant::now();
        let running = SINCE.get().map_or(Duration::ZERO, |since| now - since);
        SINCE.set(SINCE.get().map(|_| now));
        self.calls.fetch_add((SPENT.take() + running).as_nanos() as u64, Relaxed);
    }

    pub fn add_recording(&self, thread: u32, nanoseconds: u64) {
        self.recording[thread as usize % self.recording.len()].fetch_add(nanoseconds, Relaxed);
    }

    pub fn take(&self) -> u64 {
        self.collect();
        self.calls.swap(0, Relaxed) + self.recording.iter().map(|it| it.swap(0, Relaxed)).max().unwrap_or(0)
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
    pub const EVERY: usize = 127;
    /// Longer than this, the thread was interrupted.
    const LONGEST: Duration = Duration::from_micros(2);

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
