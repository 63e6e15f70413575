//! Counts the memory that recording holds, for the budget.

use crate::os::PerProcess;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static TOTAL: PerProcess<AtomicU64> = PerProcess::new();

/// Some bytes, which count until this is dropped.
#[derive(Default)]
pub struct Held(u64);

impl Held {
    pub fn new(bytes: u64) -> Self {
        TOTAL.get().fetch_add(bytes, Relaxed);
        Self(bytes)
    }

    pub fn bytes(&self) -> u64 {
        self.0
    }

    /// In the whole process.
    pub fn total() -> u64 {
        TOTAL.get().load(Relaxed)
    }
}

impl Clone for Held {
    fn clone(&self) -> Self {
        Self::new(self.0)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        TOTAL.get().fetch_sub(self.0, Relaxed);
    }
}
