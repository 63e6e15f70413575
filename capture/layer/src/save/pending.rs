//! The one case in which the program waits for the layer: it is about to take a save's device or process away.

use super::turn::{Turn, Writing};
use crate::device::Device;
use crate::intercept::{guard, is_active};
use crate::os::{self, PerProcess};
use parking_lot::{Condvar, Mutex};
use std::sync::Weak;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

const TIME_LIMIT: Duration = Duration::from_secs(120);
/// How long a save counts as news.
const NEWS_TIME: Duration = Duration::from_secs(4);

/// The address of the device of each save under way, with its turn.
static SAVING: PerProcess<Mutex<Vec<(usize, Turn)>>> = PerProcess::new();
static LAST_SAVED: PerProcess<Mutex<Option<(u64, Instant)>>> = PerProcess::new();
static SAVE_ENDED: PerProcess<Condvar> = PerProcess::new();
static CAPTURED_DEVICES: PerProcess<Mutex<Vec<Weak<Device>>>> = PerProcess::new();
/// A child made without the C library's `fork` inherits the exit handler too, and nothing tells the layer of it.
static OWNER: AtomicU32 = AtomicU32::new(0);

pub struct Pending(Turn);

impl Pending {
    pub fn new(device: &Device, turn: Turn) -> Self {
        SAVING.get().lock().push((std::ptr::from_ref(device).addr(), turn.clone()));
        Self(turn)
    }

    /// Waits for its turn. Once it is due, so are the saves before it.
    pub fn wait(&self) -> Option<Writing> {
        self.0.wait(|| {
            let saving = SAVING.get().lock();
            saving.iter().take_while(|(_, turn)| !turn.is(&self.0)).inspect(|(_, turn)| turn.hurry()).count() == 0
        })
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        SAVING.get().lock().retain(|(_, turn)| !turn.is(&self.0));
        SAVE_ENDED.get().notify_all();
    }
}

pub enum Progress {
    Idle,
    Saving,
    /// This frame, a moment ago.
    Saved(u64),
}

pub fn note_saved(frame: u64) {
    *LAST_SAVED.get().lock() = Some((frame, Instant::now()));
}

pub fn progress() -> Progress {
    let news = LAST_SAVED.get().lock().filter(|(_, time)| time.elapsed() < NEWS_TIME);
    let is_saving = !SAVING.get().lock().is_empty();
    news.map_or(if is_saving { Progress::Saving } else { Progress::Idle }, |(frame, _)| Progress::Saved(frame))
}

/// Waits for the saves of one device, or of all.
pub fn wait_for_saves(device: Option<&Device>) {
    let is_awaited = |(address, _): &&(usize, Turn)| device.is_none_or(|it| std::ptr::from_ref(it).addr() == *address);
    let mut saving = SAVING.get().lock();
    saving.iter().filter(is_awaited).for_each(|(_, turn)| turn.hurry());
    SAVE_ENDED.get().wait_while_for(&mut saving, |saving| saving.iter().any(|it| is_awaited(&it)), TIME_LIMIT);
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
