//! A buffer that the GPU copies into and the CPU then reads.

use super::Gpu;
use ash::prelude::VkResult;
use ash::vk::{self, MemoryPropertyFlags as Flags};
use std::sync::Arc;

pub struct Staging {
    gpu: Arc<Gpu>,
    pub buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    address: usize,
    pub size: u64,
}

impl Staging {
    pub fn new(gpu: &Arc<Gpu>, size: u64) -> VkResult<Arc<Self>> {
        let api = &gpu.api;
        let info = vk::BufferCreateInfo::default().size(size.max(4)).usage(vk::BufferUsageFlags::TRANSFER_DST);
        // SAFETY: each call is given what the one before made, and `drop` frees whatever was made.
        unsafe {
            let buffer = api.create_buffer(&info, None)?;
            let mut staging = Self { gpu: gpu.clone(), buffer, memory: vk::DeviceMemory::null(), address: 0, size };
            let needs = api.get_buffer_memory_requirements(buffer);
            let with = |wanted: Flags| {
                let mut types = (0u32..).zip(&gpu.memory_types);
                types.find(|(index, flags)| needs.memory_type_bits >> index & 1 == 1 && flags.contains(wanted))
            };
            let mappable = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
            let (index, _) =
                with(mappable | Flags::HOST_CACHED).or(with(mappable)).ok_or(vk::Result::ERROR_OUT_OF_HOST_MEMORY)?;
            let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
            staging.memory = api.allocate_memory(&info, None)?;
            api.bind_buffer_memory(buffer, staging.memory, 0)?;
            staging.address = api.map_memory(staging.memory, 0, vk::WHOLE_SIZE, Default::default())? as usize;
            Ok(Arc::new(staging))
        }
    }

    /// # Safety
    /// The range is within it, and nothing else is using that part.
    pub unsafe fn zero(&self, range: std::ops::Range<u64>) {
        // SAFETY: passed on to the caller.
        unsafe {
            (self.address as *mut u8).add(range.start as usize).write_bytes(0, (range.end - range.start) as usize)
        };
    }

    /// # Safety
    /// The GPU has finished writing it, and the device outlives the result.
    pub unsafe fn bytes(&self) -> &[u8] {
        // SAFETY: it stays mapped until it is dropped.
        unsafe { std::slice::from_raw_parts(self.address as *const u8, self.size as usize) }
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        if !self.gpu.is_destroyed() {
            // SAFETY: a job holds the staging buffers that it writes until it has finished.
            unsafe {
                self.gpu.api.destroy_buffer(self.buffer, None);
                self.gpu.api.free_memory(self.memory, None);
            }
        }
    }
}
