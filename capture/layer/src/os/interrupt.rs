//! Ctrl-C reaches the program along with its launcher. Where it would end the program at once, it waits for a save
//! that is under way, as `exit` does. A program that handles or ignores it is left alone, and a second one is fatal.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};

/// The process that is putting it off, or 0. A forked child inherits the handler, and has no save to wait for.
static HOLDER: AtomicU32 = AtomicU32::new(0);
static HAS_COME: AtomicBool = AtomicBool::new(false);

pub fn put_off_interrupt() {
    if handler() == libc::SIG_DFL && HOLDER.swap(std::process::id(), SeqCst) != std::process::id() {
        HAS_COME.store(false, SeqCst);
        set_handler(own_handler(), libc::SA_RESETHAND | libc::SA_RESTART);
    }
}

/// Ends the process, if it was interrupted meanwhile.
pub fn allow_interrupt() {
    HOLDER.store(0, SeqCst);
    if handler() == own_handler() {
        set_handler(libc::SIG_DFL, 0);
    }
    pass_on();
}

extern "C" fn note(_: libc::c_int) {
    // Otherwise a handler that the program has set since is calling the one that it found.
    if handler() == libc::SIG_DFL {
        HAS_COME.store(true, SeqCst);
        if HOLDER.load(SeqCst) != std::process::id() {
            pass_on();
        }
    }
}

fn pass_on() {
    if HAS_COME.swap(false, SeqCst) {
        // SAFETY: neither call takes a pointer, and both may be made in a handler.
        unsafe { libc::kill(libc::getpid(), libc::SIGINT) };
    }
}

fn own_handler() -> libc::sighandler_t {
    note as extern "C" fn(libc::c_int) as libc::sighandler_t
}

fn handler() -> libc::sighandler_t {
    // SAFETY: zeros are a valid action, and with null for the new one, the call only reads.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGINT, std::ptr::null(), &mut action);
        action.sa_sigaction
    }
}

fn set_handler(handler: libc::sighandler_t, flags: libc::c_int) {
    // SAFETY: zeros are an empty mask, `note` does only what a handler may, and the layer is never unloaded.
    unsafe {
        let action = libc::sigaction { sa_sigaction: handler, sa_flags: flags, ..std::mem::zeroed() };
        libc::sigaction(libc::SIGINT, &action, std::ptr::null_mut());
    }
}
