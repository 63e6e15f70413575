//! Compiling on several processors.

use std::sync::{Mutex, PoisonError};
use std::thread;

/// A driver's compiler recurses, and counts on a main thread's stack.
const STACK_SIZE: usize = 8 << 20;

pub fn processors() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Works through `items` on this many threads at most, of which the caller's is one.
pub fn for_each<T: Send>(items: &mut [T], threads: usize, work: impl Fn(&mut T) + Sync) {
    let helpers = threads.min(items.len()).saturating_sub(1);
    let left = Mutex::new(items.iter_mut());
    let next = || left.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work_through = || std::iter::from_fn(next).for_each(&work);
    thread::scope(|scope| {
        for _ in 0..helpers {
            // The others take the share of one that does not start.
            _ = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work_through);
        }
        work_through();
    });
}
