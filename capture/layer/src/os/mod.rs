//! All that the layer asks of the operating system.

mod fork;
mod images;
mod socket;
mod stack;
mod write_watch;

pub use fork::{PerProcess, generation};
pub use images::{Image, image_changes, loaded_images};
pub use socket::{Claim, Socket};
pub use stack::{StackReader, registers_here, thread_stack};
pub use write_watch::WriteWatch;

use std::cell::{Cell, OnceCell};
use std::mem::MaybeUninit;

pub fn thread_id() -> u32 {
    thread_local!(static KNOWN: Cell<Option<(u32, u32)>> = const { Cell::new(None) });
    let known = KNOWN.get().filter(|(known_in, _)| *known_in == generation());
    // SAFETY: it takes no arguments and cannot fail.
    let known = known.unwrap_or_else(|| (generation(), unsafe { libc::syscall(libc::SYS_gettid) } as u32));
    KNOWN.set(Some(known));
    known.1
}

/// `None` once it has ended.
pub fn thread_name(thread: u32) -> Option<String> {
    Some(std::fs::read_to_string(format!("/proc/self/task/{thread}/comm")).ok()?.trim_end().to_owned())
}

pub fn kernel_version() -> String {
    std::fs::read_to_string("/proc/sys/kernel/osrelease")
        .map(|text| format!("Linux {}", text.trim()))
        .unwrap_or_default()
}

/// Under Wine, it is the Windows program, which Wine puts first on the command line.
pub fn program_path() -> String {
    let own = std::env::current_exe().unwrap_or_default();
    match command_line().into_iter().next().filter(|first| is_wine() && first.to_lowercase().ends_with(".exe")) {
        Some(program) => program.strip_prefix("Z:").unwrap_or(&program).replace('\\', "/"),
        None => own.to_string_lossy().into_owned(),
    }
}

pub fn program_arguments() -> Vec<String> {
    let mut arguments: Vec<String> = command_line().into_iter().skip(1).collect();
    // Wine takes itself off the command line, and fills the gap at the end with zeros.
    while is_wine() && arguments.pop_if(|last| last.is_empty()).is_some() {}
    arguments
}

fn is_wine() -> bool {
    std::env::current_exe().is_ok_and(|own| own.file_name().is_some_and(|it| it.to_string_lossy().starts_with("wine")))
}

fn command_line() -> Vec<String> {
    let line = std::fs::read("/proc/self/cmdline").unwrap_or_default();
    let arguments = line.strip_suffix(&[0]).unwrap_or(&line).split(|byte| *byte == 0);
    arguments.map(|argument| String::from_utf8_lossy(argument).into_owned()).collect()
}

/// Handlers run in reverse order, so this one runs before those of the libraries that are loaded now.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the layer is never unloaded, so the handler stays valid.
    unsafe { libc::atexit(handler) };
}

/// If this thread calls `exit`, has that call the handler before any other given to [`at_exit`], and so before every
/// destructor of a static. `exit` first destroys its thread's locals, and one of those registers the handler anew.
pub fn first_at_exit(handler: extern "C" fn()) {
    struct RegisterOnDrop(extern "C" fn());

    impl Drop for RegisterOnDrop {
        fn drop(&mut self) {
            at_exit(self.0);
        }
    }

    thread_local!(static HANDLER: OnceCell<RegisterOnDrop> = const { OnceCell::new() });
    _ = HANDLER.try_with(|cell| _ = cell.get_or_init(|| RegisterOnDrop(handler)));
}

/// Whether this thread seems to be in the program's handler of a fault, which runs with its signal blocked.
pub fn is_handling_a_fault() -> bool {
    // SAFETY: zeros are a valid set and a valid action, and with null for the new ones, both calls only read.
    unsafe {
        let (mut blocked, mut action): (libc::sigset_t, libc::sigaction) = std::mem::zeroed();
        libc::pthread_sigmask(libc::SIG_BLOCK, std::ptr::null(), &mut blocked);
        [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT].into_iter().any(|signal| {
            libc::sigismember(&blocked, signal) == 1
                && libc::sigaction(signal, std::ptr::null(), &mut action) == 0
                && ![libc::SIG_DFL, libc::SIG_IGN].contains(&action.sa_sigaction)
        })
    }
}

/// Starts a thread that takes none of the program's signals.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    let (mut all, mut previous) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is filled in before it is read. A new thread inherits the mask.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), previous.as_mut_ptr());
        let spawned = std::thread::Builder::new().name(name.into()).spawn(work);
        libc::pthread_sigmask(libc::SIG_SETMASK, previous.as_ptr(), std::ptr::null_mut());
        spawned.map(drop)
    }
}
