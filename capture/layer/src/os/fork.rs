//! A forked child inherits the layer's memory but none of its threads, so a lock may be held for ever there, and a save
//! under way is not the child's. It leaves all that alone, and starts afresh if it uses Vulkan itself.

use std::sync::Once;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicI32, AtomicPtr, AtomicU32};

static GENERATION: AtomicU32 = AtomicU32::new(0);
static CLOSED_IN_CHILD: AtomicI32 = AtomicI32::new(-1);

/// How many forks lie between this process and the one that loaded the layer.
#[inline]
pub fn generation() -> u32 {
    GENERATION.load(Relaxed)
}

/// Names the one descriptor that a child must not keep open, or with -1, none.
pub(super) fn close_in_child(descriptor: i32) {
    CLOSED_IN_CHILD.store(descriptor, Relaxed);
}

extern "C" fn enter_child() {
    GENERATION.fetch_add(1, Relaxed);
    let descriptor = CLOSED_IN_CHILD.swap(-1, Relaxed);
    if descriptor >= 0 {
        // SAFETY: its owner is in a `PerProcess` of the parent's, which the child neither uses nor drops.
        unsafe { libc::close(descriptor) };
    }
}

/// A static that is back at its default in a forked child.
pub struct PerProcess<T>(AtomicPtr<(u32, T)>);

impl<T: Default + Sync> PerProcess<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }

    pub fn get(&'static self) -> &'static T {
        static WATCH: Once = Once::new();
        loop {
            let current = self.0.load(Acquire);
            // SAFETY: it is null, or was leaked below.
            if let Some((_, value)) = unsafe { current.as_ref() }.filter(|(owner, _)| *owner == generation()) {
                return value;
            }
            // SAFETY: the layer is never unloaded, and the handler makes only calls that are safe after a fork.
            WATCH.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(enter_child)) });
            let fresh = Box::into_raw(Box::new((generation(), T::default())));
            _ = self.0.compare_exchange(current, fresh, AcqRel, Acquire);
        }
    }
}
