//! How long frames took, without what the layer added.

mod gpu_clock;
mod ledger;
pub mod own_time;
mod usual;

pub use gpu_clock::GpuClock;
pub use ledger::{Charge, Ledger, Timing, Wait};

use std::sync::OnceLock;
use std::time::Instant;

/// The clock of all that is timed here, in nanoseconds.
pub fn nanoseconds(instant: Instant) -> u64 {
    static ORIGIN: OnceLock<Instant> = OnceLock::new();
    instant.saturating_duration_since(*ORIGIN.get_or_init(Instant::now)).as_nanos() as u64
}

pub fn now() -> u64 {
    nanoseconds(Instant::now())
}

pub fn milliseconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e6
}
