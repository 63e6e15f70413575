//! The one case in which the program waits for the layer: it is about to take a save's device or process away.

use crate::device::Device;
use crate::intercept::{guard, is_active};
use crate::os::{self, PerProcess};
use parking_lot::{Condvar, Mutex};
use std::sync::Weak;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(120);

/// The address of the device of each save under way.
static SAVING: PerProcess<Mutex<Vec<usize>>> = PerProcess::new();
static SAVE_ENDED: PerProcess<Condvar> = PerProcess::new();
static CAPTURED_DEVICES: PerProcess<Mutex<Vec<Weak<Device>>>> = PerProcess::new();
/// A child made without the C library's `fork` inherits the exit handler too, and nothing tells the layer of it.
static OWNER: AtomicU32 = AtomicU32::new(0);

pub struct Pending(usize);

impl Pending {
    pub fn new(device: &Device) -> Self {
        let address = std::ptr::from_ref(device).addr();
        SAVING.get().lock().push(address);
        Self(address)
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        let mut saving = SAVING.get().lock();
        saving.iter().position(|address| *address == self.0).map(|index| saving.swap_remove(index));
        SAVE_ENDED.get().notify_all();
    }
}

/// Waits for the saves of one device, or of all.
pub fn wait_for_saves(device: Option<&Device>) {
    let is_awaited = |address: &usize| device.is_none_or(|device| std::ptr::from_ref(device).addr() == *address);
    SAVE_ENDED.get().wait_while_for(&mut SAVING.get().lock(), |saving| saving.iter().any(is_awaited), TIME_LIMIT);
}

/// Has `exit` finish a device's captures. It is registered anew for each, so that it runs before the destructors of
/// whatever the driver has set up by then.
pub fn finish_at_exit(device: Weak<Device>) {
    let mut devices = CAPTURED_DEVICES.get().lock();
    devices.retain(|other| other.strong_count() > 0 && !other.ptr_eq(&device));
    devices.push(device);
    OWNER.store(std::process::id(), Relaxed);
    os::at_exit(finish);
    finish_first_at_exit();
}

/// The driver, or a layer below, may set up a static in the captured frame itself, which `exit` would destroy while
/// the save still needs it.
pub fn finish_first_at_exit() {
    os::first_at_exit(finish);
}

extern "C" fn finish() {
    if OWNER.load(Relaxed) != std::process::id() {
        return;
    }
    guard(|| {
        let devices = std::mem::take(&mut *CAPTURED_DEVICES.get().lock());
        for device in devices.iter().filter_map(Weak::upgrade).filter(|_| is_active()) {
            // A signal handler may have called `exit` from within the layer.
            device.state.try_lock_for(Duration::from_secs(2)).into_iter().for_each(|mut state| state.close_at_exit());
        }
        wait_for_saves(None);
    });
}
