//! Buffers that have a device address.

use super::Gpu;
use ash::vk;

impl Gpu {
    pub fn address_of(&self, buffer: vk::Buffer) -> u64 {
        call!(self.device.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer)))
    }

    /// The caller binds and frees it.
    pub fn allocate_addressed(&self, buffer: vk::Buffer, flags: vk::MemoryPropertyFlags) -> vk::DeviceMemory {
        let requirements = call!(self.device.get_buffer_memory_requirements(buffer));
        let mut addressed = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = self.allocation(requirements, flags).push_next(&mut addressed);
        call!(self.device.allocate_memory(&info, None)).unwrap()
    }
}
