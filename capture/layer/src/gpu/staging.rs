//! A buffer that the GPU copies into and the CPU then reads.

use super::{Gpu, Scratch};
use crate::held::Held;
use ash::prelude::VkResult;
use ash::vk::{self, MemoryPropertyFlags as Flags};
use std::sync::Arc;

pub struct Staging {
    _objects: Scratch,
    _held: Held,
    pub buffer: vk::Buffer,
    address: usize,
    pub size: u64,
}

impl Staging {
    pub fn new(gpu: &Arc<Gpu>, size: u64) -> VkResult<Arc<Self>> {
        let mut objects = Scratch::new(gpu);
        let mappable = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
        let (buffer, memory) = objects.buffer(
            size,
            vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST,
            &[mappable | Flags::HOST_CACHED, mappable],
        )?;
        // SAFETY: the memory is mappable, and has just been made.
        let address = unsafe { gpu.api.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()) }? as usize;
        Ok(Arc::new(Self { _objects: objects, _held: Held::new(size), buffer, address, size }))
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
    /// As for [`Self::zero`].
    pub unsafe fn write(&self, offset: u64, bytes: &[u8]) {
        // SAFETY: passed on to the caller.
        unsafe { (self.address as *mut u8).add(offset as usize).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }

    /// # Safety
    /// The GPU has finished writing it, and the device outlives the result.
    pub unsafe fn bytes(&self) -> &[u8] {
        // SAFETY: it stays mapped until it is dropped.
        unsafe { std::slice::from_raw_parts(self.address as *const u8, self.size as usize) }
    }
}
