//! A thread that runs while the program changes many pages, and does what need not hold up its submits: it works out
//! what differs within those pages, and has fresh ones ready, as each of those costs a page fault.

use super::Written;
use super::page::PAGE;
use crate::intercept::guard;
use crate::os::{self, PerProcess};
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::Duration;

/// In pages: the work that is worth waking it for, and the most spares that it keeps.
const LEAST_WORK: usize = 32;
const MOST_SPARES: usize = 8192;
const IDLE_TIME: Duration = Duration::from_secs(2);

#[derive(Default)]
struct Chores {
    is_running: bool,
    written: VecDeque<Weak<Written>>,
    spares: Vec<Box<[u8]>>,
    wanted_spares: usize,
}

static CHORES: PerProcess<(Mutex<Chores>, Condvar)> = PerProcess::new();

pub fn take_spare() -> Option<Box<[u8]>> {
    CHORES.get().0.lock().spares.pop()
}

pub fn give_spare(page: Box<[u8]>) {
    let mut chores = CHORES.get().0.lock();
    if chores.is_running && chores.spares.len() < MOST_SPARES {
        chores.spares.push(page);
    }
}

/// Has the pages of a write reduced to what differs, soon or at once.
pub fn reduce(written: &Arc<Written>) {
    let ((chores, has_work), pages) = (CHORES.get(), written.whole_pages);
    let mut chores = chores.lock();
    chores.is_running = chores.is_running || pages >= LEAST_WORK && os::spawn("framelight-page", work).is_ok();
    if chores.is_running && pages >= LEAST_WORK {
        chores.written.push_back(Arc::downgrade(written));
        chores.wanted_spares = MOST_SPARES.min(2 * pages);
        has_work.notify_one();
    } else {
        drop(chores);
        written.change();
    }
}

fn work() {
    let (chores, has_work) = CHORES.get();
    let mut chores = chores.lock();
    loop {
        if let Some(written) = chores.written.pop_front() {
            MutexGuard::unlocked(&mut chores, || guard(|| written.upgrade().map(|written| _ = written.change())));
        } else if chores.spares.len() < chores.wanted_spares {
            // Not zeros, which the allocator might leave untouched.
            let fresh =
                MutexGuard::unlocked(&mut chores, || vec![Box::from([1; PAGE as usize].as_slice()); LEAST_WORK]);
            chores.spares.extend(fresh);
        } else if has_work.wait_for(&mut chores, IDLE_TIME).timed_out() && chores.written.is_empty() {
            let idle = std::mem::take(&mut *chores);
            return drop((chores, idle));
        }
    }
}
