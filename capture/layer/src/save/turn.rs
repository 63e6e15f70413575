//! When a save may start. They run one at a time and in order, so that the program loses at most one processor.

use crate::os::PerProcess;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(20);

/// Goes up by one when a save starts and when it ends.
static CHANGES: PerProcess<AtomicU64> = PerProcess::new();

#[derive(Clone)]
pub struct Turn(Arc<Shared>);

struct Shared {
    due: Instant,
    is_hurried: AtomicBool,
    is_withdrawn: AtomicBool,
}

/// Held while a file is written.
pub struct Writing(());

impl Turn {
    pub fn after(delay: Duration) -> Self {
        Self(Arc::new(Shared { due: Instant::now() + delay, is_hurried: false.into(), is_withdrawn: false.into() }))
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn hurry(&self) {
        self.0.is_hurried.store(true, Relaxed);
    }

    /// It is not wanted after all, unless it has started.
    pub fn withdraw(&self) {
        self.0.is_withdrawn.store(true, Relaxed);
    }

    pub fn is_put_off(&self) -> bool {
        !self.0.is_hurried.load(Relaxed) && Instant::now() < self.0.due
    }

    /// `None` if it is withdrawn first. `is_next` says whether all earlier saves have ended.
    pub(super) fn wait(&self, is_next: impl Fn() -> bool) -> Option<Writing> {
        while !self.0.is_withdrawn.load(Relaxed) {
            if !self.is_put_off() && is_next() {
                CHANGES.get().fetch_add(1, Relaxed);
                return Some(Writing(()));
            }
            std::thread::sleep(POLL);
        }
        None
    }
}

impl Drop for Writing {
    fn drop(&mut self) {
        CHANGES.get().fetch_add(1, Relaxed);
    }
}

/// Tells whether a file was being written at any time since it was last asked.
#[derive(Default)]
pub struct WritingWatch(u64);

impl WritingWatch {
    pub fn has_seen_any(&mut self) -> bool {
        let now = CHANGES.get().load(Relaxed);
        std::mem::replace(&mut self.0, now) != now || now % 2 == 1
    }
}
