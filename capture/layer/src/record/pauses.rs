//! Frames are judged, and requests read, when a frame ends. This does both while the program ends none.

use crate::device::Device;
use crate::intercept::guard;
use crate::os;
use std::sync::{Arc, Weak};
use std::time::Duration;

const TICK: Duration = Duration::from_millis(100);

/// Its thread ends once this is dropped.
pub struct PauseWatch {
    _wanted: Arc<()>,
}

impl PauseWatch {
    /// Without a thread, which the system may refuse, a pause is only dealt with once it ends.
    pub fn start(device: Weak<Device>) -> Self {
        let wanted = Arc::new(());
        let is_wanted = Arc::downgrade(&wanted);
        let _ = os::spawn("framelight-idle", move || {
            loop {
                std::thread::sleep(TICK);
                let device = device.upgrade().filter(|device| is_wanted.strong_count() > 0 && !device.is_abandoned());
                let Some(device) = device else { return };
                if let Some(mut state) = device.state.try_lock().filter(|_| is_wanted.strong_count() > 0) {
                    guard(|| state.attend_to_pause());
                }
            }
        });
        Self { _wanted: wanted }
    }
}
