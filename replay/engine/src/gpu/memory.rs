//! Device memory, and the engine's own buffers.

use super::owned::Garbage;
use super::{Gpu, Owned};
use crate::error::{During, Error, Result};
use ash::vk;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};
use gpu_allocator::{AllocationError, MemoryLocation};
use std::ops::Range;
use std::rc::Rc;

/// Staging beyond this much is worth a flush, to get its memory back.
const STAGING_BUDGET: u64 = 32 << 20;
/// Where the device's memory is the process's own, an allocation of this size is worth huge pages.
const LARGE: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// The GPU's own memory, or the host's once that is full.
    Device,
    /// Mapped and coherent.
    Host,
}

pub struct Memory {
    gpu: Rc<Gpu>,
    allocation: Allocation,
}

impl Memory {
    /// The handle and the offset to bind a resource at.
    pub fn location(&self) -> (vk::DeviceMemory, u64) {
        // SAFETY: the handle is only bound to, never freed or mapped.
        (unsafe { self.allocation.memory() }, self.allocation.offset())
    }

    /// Whether [`Self::bytes_mut`] can give it.
    pub fn is_mapped(&self) -> bool {
        let is_coherent = self.allocation.memory_properties().contains(vk::MemoryPropertyFlags::HOST_COHERENT);
        is_coherent && self.allocation.mapped_ptr().is_some()
    }

    /// A range of it as it is now: commands that are only recorded have yet to read and write it.
    pub fn bytes_mut(&mut self, range: Range<u64>) -> Result<&mut [u8]> {
        let bytes = self.allocation.mapped_slice_mut();
        bytes.and_then(|bytes| bytes.get_mut(range.start as usize..range.end as usize)).ok_or_else(not_mapped)
    }

    pub fn bind(&self, buffer: vk::Buffer, offset: u64) -> Result<()> {
        let (memory, start) = self.location();
        // SAFETY: callers allocate by the requirements of the buffers that they bind, and bind each once.
        unsafe { self.gpu.device.bind_buffer_memory(buffer, memory, start + offset) }.during("binding a buffer")
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.gpu.garbage.borrow_mut().push(Garbage::Memory(std::mem::take(&mut self.allocation)));
    }
}

pub struct Buffer {
    buffer: Owned,
    memory: Memory,
    pub size: u64,
}

impl Buffer {
    pub fn handle(&self) -> vk::Buffer {
        self.buffer.handle()
    }

    /// The contents of a host buffer, once everything recorded has run.
    pub fn read(&self) -> Result<&[u8]> {
        self.memory.gpu.flush()?;
        let bytes = self.memory.allocation.mapped_slice().and_then(|bytes| bytes.get(..self.size as usize));
        bytes.ok_or_else(not_mapped)
    }

    /// A range of a host buffer, as [`Memory::bytes_mut`] gives it.
    pub fn bytes_mut(&mut self, range: Range<u64>) -> Result<&mut [u8]> {
        self.memory.bytes_mut(range)
    }
}

fn not_mapped() -> Error {
    Error::Internal("a staging buffer is not mapped".into())
}

impl Gpu {
    /// `linear` is false for optimally tiled images, which may not share a page with other resources.
    pub fn allocate(
        self: &Rc<Self>,
        requirements: vk::MemoryRequirements,
        placement: Placement,
        linear: bool,
    ) -> Result<Memory> {
        let mut allocator = self.allocator.borrow_mut();
        let mut attempt = |location| {
            let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
            let description =
                AllocationCreateDesc { name: "replay", requirements, location, linear, allocation_scheme };
            allocator.as_mut().ok_or(AllocationError::OutOfMemory)?.allocate(&description)
        };
        let allocation = match placement {
            Placement::Device => {
                attempt(MemoryLocation::GpuOnly).or_else(|error| attempt(MemoryLocation::GpuToCpu).map_err(|_| error))
            }
            Placement::Host => attempt(MemoryLocation::GpuToCpu),
        };
        match allocation {
            Ok(allocation) => {
                if let Some(bytes) = allocation.mapped_slice().filter(|it| self.traits.is_cpu() && it.len() >= LARGE) {
                    crate::os::prefer_huge_pages(bytes);
                }
                Ok(Memory { gpu: self.clone(), allocation })
            }
            Err(AllocationError::OutOfMemory) => {
                Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY).during(&format!("allocating {} bytes", requirements.size))
            }
            Err(error) => Err(Error::Replay(format!("{} bytes could not be allocated: {error}", requirements.size))),
        }
    }

    pub fn requirements_of(&self, buffer: vk::Buffer) -> vk::MemoryRequirements {
        // SAFETY: callers pass a live buffer.
        unsafe { self.device.get_buffer_memory_requirements(buffer) }
    }

    /// The address of a bound buffer that has that usage. `None` on a device without addresses.
    pub fn address_of(&self, buffer: vk::Buffer) -> Option<u64> {
        let names = ["vkGetBufferDeviceAddress", "vkGetBufferDeviceAddressKHR", "vkGetBufferDeviceAddressEXT"];
        let function = names.iter().find_map(|name| self.function(name)).filter(|_| self.traits.buffer_addresses)?;
        // SAFETY: all three have this signature, and callers pass a live buffer.
        Some(unsafe {
            let get: vk::PFN_vkGetBufferDeviceAddress = std::mem::transmute(function);
            get(self.device.handle(), &vk::BufferDeviceAddressInfo::default().buffer(buffer))
        })
    }

    /// A buffer that can be copied to and from, besides `usage`.
    pub fn buffer(self: &Rc<Self>, size: u64, usage: vk::BufferUsageFlags, placement: Placement) -> Result<Buffer> {
        self.aligned_buffer(size, usage, placement, 1)
    }

    /// As [`Self::buffer`], at a place in memory that is a multiple of a power of two.
    pub fn aligned_buffer(
        self: &Rc<Self>,
        size: u64,
        usage: vk::BufferUsageFlags,
        placement: Placement,
        alignment: u64,
    ) -> Result<Buffer> {
        let usage = usage | vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let info = vk::BufferCreateInfo::default().size(size.max(1)).usage(usage);
        // SAFETY: the description is whole, and holds no pointers.
        let buffer = self.own(unsafe { self.device.create_buffer(&info, None) })?;
        let requirements = self.requirements_of(buffer.handle());
        let memory = self.allocate(requirements.alignment(requirements.alignment.max(alignment)), placement, true)?;
        memory.bind(buffer.handle(), 0)?;
        Ok(Buffer { buffer, memory, size })
    }

    /// A host buffer to copy into and then read.
    pub fn readback(self: &Rc<Self>, size: u64) -> Result<Buffer> {
        self.buffer(size, vk::BufferUsageFlags::empty(), Placement::Host)
    }

    /// Runs what is recorded, and gives the first bytes of a buffer.
    pub fn read_start(self: &Rc<Self>, buffer: &Buffer, size: u64) -> Result<Vec<u8>> {
        let (copy, region) = (self.readback(size)?, vk::BufferCopy::default().size(size));
        self.barrier();
        self.copy_buffer(buffer.handle(), copy.handle(), (size > 0).then_some(region).as_slice());
        Ok(copy.read()?.to_vec())
    }

    /// A host buffer with these contents, to copy from. It may flush first, to bound the memory that staging takes.
    pub fn stage(self: &Rc<Self>, bytes: &[u8]) -> Result<Buffer> {
        self.stage_with(bytes.len() as u64, |staged| staged.copy_from_slice(bytes))
    }

    /// As [`Self::stage`], with the contents written in place.
    pub fn stage_with(self: &Rc<Self>, size: u64, fill: impl FnOnce(&mut [u8])) -> Result<Buffer> {
        if self.staged_bytes.get() > STAGING_BUDGET {
            self.flush()?;
        }
        let mut buffer = self.readback(size)?;
        self.staged_bytes.set(self.staged_bytes.get() + size);
        fill(buffer.bytes_mut(0..size)?);
        Ok(buffer)
    }

    /// Callers keep the regions within both buffers, and place the barriers.
    pub fn copy_buffer(&self, from: vk::Buffer, to: vk::Buffer, regions: &[vk::BufferCopy]) {
        if !regions.is_empty() {
            // SAFETY: every buffer of the replay has both transfer usages.
            unsafe { self.device.cmd_copy_buffer(self.commands(), from, to, regions) }
        }
    }

    /// Callers keep the range within the buffer, and place the barriers.
    pub fn zero_buffer(self: &Rc<Self>, buffer: vk::Buffer, range: Range<u64>) -> Result<()> {
        let start = range.start.next_multiple_of(4).min(range.end);
        let end = (range.end & !3).max(start);
        if start < end {
            // SAFETY: the range is whole words, and every buffer of the replay has both transfer usages.
            unsafe { self.device.cmd_fill_buffer(self.commands(), buffer, start, end - start, 0) }
        }
        for edge in [range.start..start, end..range.end].into_iter().filter(|edge| !edge.is_empty()) {
            let region = vk::BufferCopy { src_offset: 0, dst_offset: edge.start, size: edge.end - edge.start };
            self.copy_buffer(self.stage(&[0; 4])?.handle(), buffer, &[region]);
        }
        Ok(())
    }
}
