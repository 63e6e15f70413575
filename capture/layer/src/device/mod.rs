//! A device that the program has made.

mod creation;
mod system;

pub use creation::create;

use crate::calls::Templates;
use crate::crash::Watch;
use crate::gpu::Gpu;
use crate::handle_map::HandleMap;
use crate::instance::Instance;
use crate::intercept::is_active;
use crate::timing::own_time;
use crate::track::State;
use crate::{loader, os, save};
use ash::vk::{self, Handle as _};
use framelight_schema::{Command, Entry, Function};
use parking_lot::{Mutex, MutexGuard};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

static DEVICES: HandleMap<Device> = HandleMap::new();

pub struct Device {
    pub instance: Arc<Instance>,
    pub gpu: Arc<Gpu>,
    pub get_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    /// One for each queue that the device was created with. The layer submits on the program's queues, so it has to
    /// take turns with the program.
    queue_locks: Vec<Mutex<()>>,
    /// Shared while the host copies to or from an image, so that a save starts no copy of its own meanwhile.
    pub host_access: parking_lot::RwLock<()>,
    pub templates: Templates,
    pub own_time: Arc<own_time::Account>,
    pub state: Mutex<State>,
    /// With crash dumps on.
    pub watch: Option<Arc<Watch>>,
    /// Set when its destruction has run out of patience with the saves.
    is_abandoned: AtomicBool,
    generation: u32,
    next: Vec<Option<Function>>,
    this: Weak<Self>,
}

impl Device {
    /// # Safety
    /// `handle` is null, or a device, queue or command buffer that outlives the result.
    pub unsafe fn of<'a>(handle: u64) -> Option<&'a Self> {
        // SAFETY: passed on to the caller.
        if handle == 0 { None } else { unsafe { DEVICES.get(loader::dispatch_key(handle)) } }
    }

    pub fn share(&self) -> Option<Arc<Self>> {
        self.this.upgrade()
    }

    #[inline]
    pub fn next(&self, entry: Entry) -> Option<Function> {
        self.next[entry.index()]
    }

    /// Makes a call of the layer's own, under whichever of the command's names the device has.
    ///
    /// # Safety
    /// The arguments, which follow the device, are valid.
    pub unsafe fn invoke(&self, command: Command, arguments: &[u64]) -> Option<u64> {
        let function = self.instance.names_of(command, vk::API_VERSION_1_2).find_map(|entry| self.next(entry))?;
        let arguments = [&[self.gpu.api.handle().as_raw()], arguments].concat();
        // SAFETY: passed on to the caller.
        Some(unsafe { command.invoke(function, &arguments) })
    }

    pub fn queue_lock(&self, queue: usize) -> &Mutex<()> {
        &self.queue_locks[queue]
    }

    pub fn lock_all_queues(&self) -> Vec<MutexGuard<'_, ()>> {
        self.queue_locks.iter().map(Mutex::lock).collect()
    }

    /// Whether this process is a child that was forked after the device was made.
    pub fn is_inherited(&self) -> bool {
        self.generation != os::generation()
    }

    /// Whether the layer is to start no more work on it.
    pub fn is_abandoned(&self) -> bool {
        self.is_abandoned.load(Relaxed) || !is_active()
    }

    /// Finishes the saves, and frees all that the layer made on the device.
    pub fn destroy(&self) {
        if is_active() {
            self.state.lock().close_at_exit();
        }
        save::wait_for_saves(Some(self));
        // One that is still going now fails at its next step, after which it reads no more of the device's memory.
        self.is_abandoned.store(true, Relaxed);
        save::wait_for_saves(Some(self));
        let _queues = self.lock_all_queues();
        // SAFETY: no queue is in use. The program's work is done, so this waits only for the layer's.
        unsafe {
            let _ = self.gpu.api.device_wait_idle();
            self.watch.iter().for_each(|watch| watch.close());
            self.state.lock().shut_down();
            DEVICES.remove(loader::dispatch_key(self.gpu.api.handle().as_raw()));
        }
    }
}
