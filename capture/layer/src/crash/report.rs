//! Tells the launcher that the device is lost or has hung, with all that can still be learned.

use super::Watch;
use super::checkpoints::read_checkpoint;
use super::flights::Queue;
use crate::device::Device;
use crate::timing;
use crate::track::State;
use ash::vk::{self, Handle as _};
use framelight_crash::log::{Bytes, Record, Stop};
use framelight_link::Marker;
use framelight_state::Id;
use framelight_state::crash::{Fault, FaultAddress, Reason};
use rustc_hash::FxHashMap;
use std::time::{Duration, Instant};

/// How long the state's lock is waited for, and how long mapped buffers are read. Memory across a bus can be slow.
const PATIENCE: Duration = Duration::from_millis(250);
const LOOK_PERIOD: Duration = Duration::from_millis(10);
/// How many looks without a change mean that the GPU has stopped, and how many it is given to stop.
const STILL_LOOKS: u32 = 50;
const MOST_LOOKS: u32 = 500;
const LARGEST_BUFFER: u64 = 16 << 20;
const MOST_CONTENTS: u64 = 64 << 20;
const MOST_FAULTS: u32 = 256;

impl Watch {
    /// Comes before the program learns of it, as it may then end at once.
    pub fn report_loss(&self, device: &Device, call: &str) {
        wait_until_still(|| self.moving_markers(), || std::thread::sleep(LOOK_PERIOD));
        self.report(device, Reason::DeviceLost, format!("The device was lost: {call} returned VK_ERROR_DEVICE_LOST."));
    }

    pub(super) fn report_hang(&self, device: &Device) {
        let seconds = self.hang_after.as_secs_f64();
        self.report(device, Reason::Hang, format!("A submit made no progress for {seconds} s."));
    }

    /// The markers of unfinished work. `None` once no queue has any, or it is too late to matter.
    fn moving_markers(&self) -> Option<Vec<Marker>> {
        let flights = self.flights.lock();
        if flights.is_closed || flights.reported == Some(Reason::DeviceLost) {
            return None;
        }
        let is_busy = |queue: &&Queue| {
            queue.batches.back().is_some_and(|last| self.markers.read(queue.lease.slot).finished < last.number)
        };
        let slots = flights.queues.values().filter(is_busy).flat_map(Queue::slots);
        Some(slots.map(|slot| self.markers.read(slot)).collect()).filter(|all: &Vec<_>| !all.is_empty())
    }

    fn report(&self, device: &Device, reason: Reason, text: String) {
        let state = device.state.try_lock_for(PATIENCE);
        let mut flights = self.flights.lock();
        if flights.is_closed || flights.reported == Some(Reason::DeviceLost) {
            return;
        }
        flights.reported = Some(reason);
        self.retire(&mut flights);
        let slots = flights.queues.values().flat_map(|queue| queue.slots());
        let mut markers: FxHashMap<u32, Marker> = slots.map(|slot| (slot, self.markers.read(slot))).collect();
        let fault = if reason == Reason::DeviceLost {
            let queues = state.iter().flat_map(|state| &state.queues).map(|queue| vk::Queue::from_raw(queue.handle));
            // SAFETY: the device is lost, and these are its queues.
            unsafe {
                queues.for_each(|queue| self.add_checkpoints(queue, &mut markers));
                self.fault()
            }
        } else {
            Err("A driver reports a fault only when the device is lost.".into())
        };
        let contents = state.as_deref().map(mapped_buffers).unwrap_or_default();
        let markers = markers.into_iter().collect();
        let stop = Stop { reason, text, markers, fault, contents, time_ns: timing::now() };
        self.log.append(&Record::Stopped(Box::new(stop)));
    }

    /// # Safety
    /// The queue is of a device that is lost.
    unsafe fn add_checkpoints(&self, queue: vk::Queue, markers: &mut FxHashMap<u32, Marker>) {
        let Some(functions) = &self.extensions.checkpoints else { return };
        let (mut data, mut count) = (Vec::new(), 0);
        // SAFETY: passed on to the caller; there is room for as many as the driver said.
        unsafe {
            (functions.get_queue_checkpoint_data_nv)(queue, &mut count, std::ptr::null_mut());
            data.resize(count as usize, vk::CheckpointDataNV::default());
            (functions.get_queue_checkpoint_data_nv)(queue, &mut count, data.as_mut_ptr());
        }
        for (slot, reached) in data.iter().take(count as usize).filter_map(read_checkpoint) {
            let marker = markers.entry(slot).or_default();
            *marker = Marker {
                started: marker.started.max(reached.started),
                finished: marker.finished.max(reached.finished),
            };
        }
    }

    /// # Safety
    /// The device is lost.
    unsafe fn fault(&self) -> Result<Fault, String> {
        let functions = self.extensions.fault.as_ref();
        let functions = functions.ok_or("The driver lacks VK_EXT_device_fault, or the program turned it off.")?;
        let ask = |counts: &mut vk::DeviceFaultCountsEXT, info: *mut vk::DeviceFaultInfoEXT| {
            // SAFETY: passed on to the caller; the info is null, or has room for what the counts say.
            match unsafe { (functions.get_device_fault_info_ext)(self.markers.gpu.api.handle(), counts, info) } {
                vk::Result::SUCCESS | vk::Result::INCOMPLETE => Ok(()),
                error => Err(format!("The driver could not describe the fault: {error}.")),
            }
        };
        let mut counts = vk::DeviceFaultCountsEXT::default();
        ask(&mut counts, std::ptr::null_mut())?;
        counts.address_info_count = counts.address_info_count.min(MOST_FAULTS);
        (counts.vendor_info_count, counts.vendor_binary_size) = (counts.vendor_info_count.min(MOST_FAULTS), 0);
        let mut addresses = vec![vk::DeviceFaultAddressInfoEXT::default(); counts.address_info_count as usize];
        let mut vendor = vec![vk::DeviceFaultVendorInfoEXT::default(); counts.vendor_info_count as usize];
        let mut info = vk::DeviceFaultInfoEXT::default();
        if !addresses.is_empty() {
            info.p_address_infos = addresses.as_mut_ptr();
        }
        if !vendor.is_empty() {
            info.p_vendor_infos = vendor.as_mut_ptr();
        }
        ask(&mut counts, &mut info)?;

        let text =
            |text: Result<&std::ffi::CStr, _>| text.map(|it| it.to_string_lossy().into_owned()).unwrap_or_default();
        let address = |it: &vk::DeviceFaultAddressInfoEXT| FaultAddress {
            kind: it.address_type.as_raw() as u32,
            address: it.reported_address,
            precision: it.address_precision,
            owners: Vec::new(),
        };
        let vendor = vendor.iter().take(counts.vendor_info_count as usize);
        Ok(Fault {
            description: text(info.description_as_c_str()),
            addresses: addresses.iter().take(counts.address_info_count as usize).map(address).collect(),
            vendor: vendor
                .map(|it| (text(it.description_as_c_str()), it.vendor_fault_code, it.vendor_fault_data))
                .collect(),
        })
    }
}

/// A loss may be reported while work that came before it is still running, which would then be blamed.
fn wait_until_still<T: PartialEq>(mut look: impl FnMut() -> Option<T>, mut pause: impl FnMut()) {
    let (mut last, mut still_looks) = (None, 0);
    for _ in 0..MOST_LOOKS {
        let seen = look();
        still_looks = if seen == last { still_looks + 1 } else { 0 };
        if seen.is_none() || still_looks == STILL_LOOKS {
            return;
        }
        last = seen;
        pause();
    }
}

/// The smallest first, as those are the uniforms and the indirect arguments.
fn mapped_buffers(state: &State) -> Vec<(Id, Bytes)> {
    let mapped = state.resources.iter().filter(|(_, it)| it.image.is_none()).filter_map(|(id, resource)| {
        let binding = resource.binding.filter(|binding| binding.size <= LARGEST_BUFFER)?;
        let memory = state.memories.get(&binding.memory).filter(|_| state.objects.is_alive(binding.memory))?;
        let address = memory.address.filter(|_| binding.offset + binding.size <= memory.size)?;
        Some((binding.size, *id, address + binding.offset as usize))
    });
    let mut mapped: Vec<_> = mapped.collect();
    mapped.sort_unstable();
    let (deadline, mut total) = (Instant::now() + PATIENCE, 0);
    let affordable = mapped.into_iter().take_while(|(size, ..)| {
        total += size;
        total <= MOST_CONTENTS && Instant::now() < deadline
    });
    // SAFETY: the range is mapped while the state is held, and a mapping stays valid when the device is lost.
    let read = |size: u64, address: usize| unsafe { std::slice::from_raw_parts(address as *const u8, size as usize) };
    affordable.map(|(size, id, address)| (id, Bytes(read(size, address).to_vec()))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pauses(markers_after: impl Fn(u32) -> Option<u32>) -> u32 {
        let count = std::cell::Cell::new(0);
        wait_until_still(|| markers_after(count.get()), || count.set(count.get() + 1));
        count.get()
    }

    #[test]
    fn a_loss_waits_for_work_that_still_moves_but_not_for_ever() {
        assert_eq!(pauses(|_| None), 0);
        assert_eq!(pauses(|now| (now < 7).then_some(0)), 7);
        assert_eq!(pauses(|now| Some((now / 20).min(5))), 100 + STILL_LOOKS);
        assert_eq!(pauses(Some), MOST_LOOKS);
    }
}
