//! Objects that one job makes for its own use.

use super::Gpu;
use ash::prelude::VkResult;
use ash::vk::{self, MemoryPropertyFlags as Flags};
use std::sync::Arc;

type Destructor = Box<dyn FnOnce(&ash::Device) + Send + Sync>;

/// Destroys them, last first, when it is dropped.
pub struct Scratch {
    pub gpu: Arc<Gpu>,
    destructors: Vec<Destructor>,
}

impl Scratch {
    pub fn new(gpu: &Arc<Gpu>) -> Self {
        Self { gpu: gpu.clone(), destructors: Vec::new() }
    }

    /// # Safety
    /// `destroy` is the function for that kind of object, and the scratch is kept while the GPU uses it.
    pub unsafe fn own<T: Copy + Send + Sync + 'static>(
        &mut self,
        made: VkResult<T>,
        destroy: unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>),
    ) -> VkResult<T> {
        let handle = made?;
        // SAFETY: passed on to the caller.
        self.destructors.push(Box::new(move |api| unsafe { destroy(api, handle, None) }));
        Ok(handle)
    }

    /// Allocates memory with the first of these sets of flags that a type has.
    pub fn allocate(&mut self, needs: vk::MemoryRequirements, choices: &[Flags]) -> VkResult<vk::DeviceMemory> {
        let with = |wanted: &Flags| {
            let mut types = (0u32..).zip(&self.gpu.memory_types);
            types.find(|(index, flags)| needs.memory_type_bits >> index & 1 == 1 && flags.contains(*wanted))
        };
        let (index, _) = choices.iter().find_map(with).ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
        // SAFETY: the type is one of the device's.
        unsafe { self.own(self.gpu.api.allocate_memory(&info, None), ash::Device::free_memory) }
    }

    pub fn buffer(
        &mut self,
        size: u64,
        usage: vk::BufferUsageFlags,
        choices: &[Flags],
    ) -> VkResult<(vk::Buffer, vk::DeviceMemory)> {
        let gpu = self.gpu.clone();
        let info = vk::BufferCreateInfo::default().size(size.max(4)).usage(usage);
        // SAFETY: each call is given what the one before made.
        unsafe {
            let buffer = self.own(gpu.api.create_buffer(&info, None), ash::Device::destroy_buffer)?;
            let memory = self.allocate(gpu.api.get_buffer_memory_requirements(buffer), choices)?;
            gpu.api.bind_buffer_memory(buffer, memory, 0)?;
            Ok((buffer, memory))
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if !self.gpu.is_destroyed() {
            self.destructors.drain(..).rev().for_each(|destroy| destroy(&self.gpu.api));
        }
    }
}
