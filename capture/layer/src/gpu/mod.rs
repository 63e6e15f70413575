//! The layer's own work on the program's device: copies of resources, and timestamps.

mod copy;
mod job;
mod samples;
mod scratch;
mod shelf;
mod staging;
mod stamps;

pub use copy::{Snapshot, copy_resources, obstacle, staged_size};
pub use job::{Job, Jobs, Outcome, Readers};
pub use scratch::Scratch;
pub use shelf::{Shelf, Slot};
pub use staging::Staging;
pub use stamps::Owner;

use crate::loader::SetDeviceLoaderData;
use crate::timing::GpuClock;
use ash::vk;
use std::sync::atomic::{AtomicBool, Ordering};

/// The device as the next layer offers it.
pub struct Gpu {
    pub api: ash::Device,
    pub physical: vk::PhysicalDevice,
    pub properties: vk::PhysicalDeviceProperties,
    pub memory_types: Vec<vk::MemoryPropertyFlags>,
    /// For each of those, the index and the size of its heap.
    pub memory_heaps: Vec<(u32, u64)>,
    pub families: Vec<vk::QueueFamilyProperties>,
    clock: GpuClock,
    /// On lavapipe a timestamp gets its value only when more work follows, so an unused one is written after each.
    quirk_late_timestamps: bool,
    set_loader_data: SetDeviceLoaderData,
    is_destroyed: AtomicBool,
}

impl Gpu {
    /// # Safety
    /// The device was made from this physical device of this instance.
    pub unsafe fn new(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        api: ash::Device,
        set_loader_data: SetDeviceLoaderData,
        read_clock: Option<vk::PFN_vkGetCalibratedTimestampsKHR>,
    ) -> Self {
        // SAFETY: passed on to the caller.
        unsafe {
            let memory = instance.get_physical_device_memory_properties(physical);
            let properties = instance.get_physical_device_properties(physical);
            Self {
                clock: GpuClock::new(api.handle(), read_clock, properties.limits.timestamp_period),
                quirk_late_timestamps: properties
                    .device_name_as_c_str()
                    .is_ok_and(|name| name.to_bytes().starts_with(b"llvmpipe")),
                api,
                physical,
                properties,
                memory_types: memory.memory_types_as_slice().iter().map(|kind| kind.property_flags).collect(),
                memory_heaps: memory
                    .memory_types_as_slice()
                    .iter()
                    .map(|kind| {
                        (
                            kind.heap_index,
                            memory.memory_heaps_as_slice().get(kind.heap_index as usize).map_or(0, |heap| heap.size),
                        )
                    })
                    .collect(),
                families: instance.get_physical_device_queue_family_properties(physical),
                set_loader_data,
                is_destroyed: AtomicBool::new(false),
            }
        }
    }

    /// Whether the queues of a family take copies.
    pub fn can_copy(&self, family: u32) -> bool {
        let any = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER;
        self.families.get(family as usize).is_some_and(|family| family.queue_flags.intersects(any))
    }

    /// A save that ran out of time may still hold objects, which must then be left alone.
    pub fn mark_destroyed(&self) {
        self.is_destroyed.store(true, Ordering::SeqCst);
    }

    pub fn is_destroyed(&self) -> bool {
        self.is_destroyed.load(Ordering::SeqCst)
    }
}
