//! Signals and the environment.

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGUSR1};
use signal_hook::iterator::Signals;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::{io, thread};

pub enum Order {
    Capture,
    Stop,
}

/// From its creation on, the signals that steer a capture are held rather than fatal.
pub struct Orders(Signals);

impl Orders {
    pub fn hold() -> io::Result<Self> {
        let orders = Self(Signals::new([SIGUSR1, SIGTERM])?);
        // Under nohup, or in a script's background job, the program must go on ignoring these.
        for signal in [SIGINT, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal)) {
            orders.0.add_signal(signal)?;
        }
        Ok(orders)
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
