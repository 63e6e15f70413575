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
        let properties = call!(self.instance.get_physical_device_memory_properties(self.physical));
        let fitting = (0..).zip(properties.memory_types_as_slice()).find(|(index, kind)| {
            requirements.memory_type_bits >> index & 1 == 1 && kind.property_flags.contains(flags)
        });
        let mut addressed = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default().allocation_size(requirements.size).push_next(&mut addressed);
        call!(self.device.allocate_memory(&info.memory_type_index(fitting.unwrap().0), None)).unwrap()
    }
}
