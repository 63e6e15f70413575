//! Signals and the environment.

use super::progress;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGXFSZ};
use signal_hook::iterator::Signals;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};
use std::{io, thread};

/// How long Ctrl-C waits for a file that is written in place. It may be a pipe that nobody reads.
const WRITE_GRACE: Duration = Duration::from_secs(10);

static IS_WRITING: AtomicBool = AtomicBool::new(false);

pub enum Order {
    Capture,
    Stop,
}

/// From its creation on, the signals that steer a capture are held rather than fatal.
pub struct Orders(Signals);

impl Orders {
    pub fn hold() -> io::Result<Self> {
        Signals::new(stop_signals().chain([SIGUSR1])).map(Self)
    }

    pub fn deliver(mut self, obey: impl Fn(Order) + Send + 'static) {
        thread::spawn(move || {
            for signal in &mut self.0 {
                obey(if signal == SIGUSR1 { Order::Capture } else { Order::Stop });
            }
        });
    }
}

pub fn word_of_bytes(bytes: Vec<u8>) -> OsString {
    OsString::from_vec(bytes)
}

/// From its creation on, a signal to stop is only noted, for work that has something to undo first.
pub struct StopRequest(Arc<AtomicUsize>);

impl StopRequest {
    pub fn hold() -> io::Result<Self> {
        let noted = Arc::new(AtomicUsize::new(0));
        for signal in stop_signals() {
            signal_hook::flag::register_usize(signal, noted.clone(), signal as usize)?;
        }
        Ok(Self(noted))
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Ordering::SeqCst) != 0
    }

    /// Ends as the signal would have, if one has come, so that a shell's loop stops too.
    pub fn obey(&self) {
        if self.has_come() {
            end_by(self.0.load(Ordering::SeqCst) as i32);
        }
    }
}

/// From now on, a signal to stop first wipes the progress line and lets [`without_interruption`] finish.
pub fn stop_tidily() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        // Failing that, the signals are fatal as before.
        let Ok(mut signals) = Signals::new(stop_signals()) else { return };
        thread::spawn(move || signals.forever().next().map(end_by));
    });
}

/// For writing a file in place.
pub fn without_interruption<T>(write: impl FnOnce() -> T) -> T {
    IS_WRITING.store(true, Ordering::SeqCst);
    let result = write();
    IS_WRITING.store(false, Ordering::SeqCst);
    result
}

fn end_by(signal: i32) {
    let (_wiped, since) = (progress::wipe(), Instant::now());
    while IS_WRITING.load(Ordering::SeqCst) && since.elapsed() < WRITE_GRACE {
        thread::sleep(Duration::from_millis(1));
    }
    _ = signal_hook::low_level::emulate_default_handler(signal);
}

/// Makes a write past `ulimit -f` an error that can be reported. A program would inherit ignoring the signal, but
/// not a handler.
pub fn survive_size_limit() {
    if !is_ignored(SIGXFSZ) {
        _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
    }
}

/// Under nohup, or in a script's background job, the program must go on ignoring the first two.
fn stop_signals() -> impl Iterator<Item = i32> {
    [SIGINT, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal)).chain([SIGTERM])
}

fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

/// In a shell that has the variables of `framelight env`, the GUI and the replay would load the layer themselves.
/// Call it before any thread starts. Programs that are launched do not inherit it.
pub fn keep_layer_out() {
    // SAFETY: there is no other thread yet to read the environment.
    unsafe { std::env::set_var(framelight_launch::DISABLE_VARIABLE, "1") };
}
