//! `VK_EXT_descriptor_heap`, which ash does not know. Its structs are written as words.

use super::{Buffer, Gpu, Image};
use ash::vk::{self, BufferUsageFlags as Usage, DescriptorType as Type, Handle as _};
use std::ffi::{CStr, c_void};

pub const NAME: &CStr = c"VK_EXT_descriptor_heap";
pub const PIPELINE_FLAG: vk::PipelineCreateFlags2KHR = vk::PipelineCreateFlags2KHR::from_raw(1 << 36);
pub const SHADER_FLAG: vk::ShaderCreateFlagsEXT = vk::ShaderCreateFlagsEXT::from_raw(1 << 10);
/// Enough for any driver's descriptor, and aligned for any.
pub const SLOT: u32 = 256;
const SLOTS: u64 = 32;
const FIRST_TYPE: u64 = 1000135000;

#[repr(C)]
pub struct Features([u64; 3]);

// SAFETY: it is a struct of features with two members at most.
unsafe impl vk::ExtendsDeviceCreateInfo for Features {}

pub const UNTYPED_POINTERS_NAME: &CStr = c"VK_KHR_shader_untyped_pointers";
pub const UNTYPED_POINTERS: Features = Features([1000387000, 0, 1]);
pub const FEATURES: Features = Features([FIRST_TYPE + 9, 0, 1]);

/// A `VkDescriptorSetAndBindingMappingEXT` in set 0. `data` is the start of the source's struct.
pub fn mapping(bindings: std::ops::Range<u32>, source: u64, data: &[u32]) -> [u64; 12] {
    const ANY_RESOURCE: u64 = 0x7fff_ffff;
    let mut words = [0; 12];
    let (first, count) = (u64::from(bindings.start) << 32, bindings.len() as u64);
    words[..5].copy_from_slice(&[FIRST_TYPE + 5, 0, first, ANY_RESOURCE << 32 | count, source]);
    bytemuck::cast_slice_mut(&mut words[5..])[..data.len()].copy_from_slice(data);
    words
}

/// A `VkShaderDescriptorSetAndBindingMappingInfoEXT`.
pub fn mapping_info(mappings: &[[u64; 12]]) -> [u64; 4] {
    [FIRST_TYPE + 6, 0, mappings.len() as u64, mappings.as_ptr() as u64]
}

pub struct Heap {
    pub buffer: Buffer,
    /// Where the heap starts in its buffer.
    start: u64,
    /// A `VkBindHeapInfoEXT`.
    info: [u64; 6],
}

impl Heap {
    fn new(gpu: &Gpu, name: &str, alignment: u64, reserved: u64) -> Self {
        let usage = Usage::from_raw(1 << 28) | Usage::SHADER_DEVICE_ADDRESS | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let own = SLOTS * u64::from(SLOT);
        let buffer = gpu.buffer(name, usage, &vec![0u8; (alignment + own + reserved) as usize]);
        let first = gpu.address_of(buffer.raw);
        let address = first.next_multiple_of(alignment);
        Self { buffer, start: address - first, info: [FIRST_TYPE + 3, 0, address, own + reserved, own, reserved] }
    }

    /// In the buffer.
    pub fn offset_of(&self, slot: u32) -> u64 {
        self.start + u64::from(slot * SLOT)
    }

    pub fn put<T: bytemuck::Pod>(&self, slot: u32, values: &[T]) {
        self.buffer.write(self.offset_of(slot) as usize, values);
    }
}

pub struct Heaps<'a> {
    gpu: &'a Gpu,
    pub resources: Heap,
    pub samplers: Heap,
}

impl<'a> Heaps<'a> {
    pub fn new(gpu: &'a Gpu) -> Self {
        let mut properties = [0u64; 19];
        properties[0] = FIRST_TYPE + 8;
        let mut all = vk::PhysicalDeviceProperties2 { p_next: properties.as_mut_ptr().cast(), ..Default::default() };
        call!(gpu.instance.get_physical_device_properties2(gpu.physical, &mut all));
        let [_, _, sampler_alignment, resource_alignment, _, _, _, sampler_reserve, resource_reserve, ..] = properties;
        let resources = Heap::new(gpu, "resources", resource_alignment, resource_reserve);
        Self { gpu, resources, samplers: Heap::new(gpu, "samplers", sampler_alignment, sampler_reserve) }
    }

    fn function(&self, name: &CStr) -> unsafe extern "system" fn() {
        call!(self.gpu.instance.get_device_proc_addr(self.gpu.device.handle(), name.as_ptr())).unwrap()
    }

    fn write(&self, name: &CStr, info: *const c_void) -> Vec<u8> {
        type Write = unsafe extern "system" fn(vk::Device, u32, *const c_void, *const [u64; 2]) -> vk::Result;
        let mut words = [0u64; SLOT as usize / 8];
        let (write, target) = (self.function(name), [words.as_mut_ptr() as u64, SLOT.into()]);
        let write = call!(std::mem::transmute::<unsafe extern "system" fn(), Write>(write));
        call!(write(self.gpu.device.handle(), 1, info, &target)).result().unwrap();
        bytemuck::bytes_of(&words).to_vec()
    }

    fn resource(&self, kind: Type, data: &[u64]) -> Vec<u8> {
        let info = [FIRST_TYPE + 2, 0, kind.as_raw() as u64, data.as_ptr() as u64];
        self.write(c"vkWriteResourceDescriptorsEXT", info.as_ptr().cast())
    }

    pub fn sampler(&self, info: &vk::SamplerCreateInfo) -> Vec<u8> {
        self.write(c"vkWriteSamplerDescriptorsEXT", std::ptr::from_ref(info).cast())
    }

    pub fn image(&self, kind: Type, image: &Image) -> Vec<u8> {
        let view = vk::ImageViewCreateInfo::default().image(image.raw).view_type(vk::ImageViewType::TYPE_2D);
        let view = view.format(image.format).subresource_range(image.range());
        self.resource(kind, &[FIRST_TYPE + 1, 0, (&raw const view) as u64, image.layout.get().as_raw() as u64])
    }

    /// Of 16 bytes; with a format, as texels.
    pub fn range(&self, kind: Type, buffer: &Buffer, offset: u64, format: Option<vk::Format>) -> Vec<u8> {
        let address = self.gpu.address_of(buffer.raw) + offset;
        match format {
            Some(format) => self.resource(kind, &[FIRST_TYPE, 0, format.as_raw() as u64, address, 16]),
            None => self.resource(kind, &[address, 16]),
        }
    }

    pub fn structure(&self, address: u64) -> Vec<u8> {
        self.resource(Type::ACCELERATION_STRUCTURE_KHR, &[address, 0])
    }

    fn record(&self, name: &CStr, commands: vk::CommandBuffer, info: &[u64]) {
        type Record = unsafe extern "system" fn(u64, *const u64);
        let record = call!(std::mem::transmute::<unsafe extern "system" fn(), Record>(self.function(name)));
        call!(record(commands.as_raw(), info.as_ptr()));
    }

    pub fn bind(&self, commands: vk::CommandBuffer) {
        self.record(c"vkCmdBindResourceHeapEXT", commands, &self.resources.info);
        self.record(c"vkCmdBindSamplerHeapEXT", commands, &self.samplers.info);
    }

    pub fn push(&self, commands: vk::CommandBuffer, offset: u32, data: &impl bytemuck::Pod) {
        let data = bytemuck::bytes_of(data);
        self.record(
            c"vkCmdPushDataEXT",
            commands,
            &[FIRST_TYPE + 4, 0, offset.into(), data.as_ptr() as u64, data.len() as u64],
        );
    }

    /// A `VkCommandBufferInheritanceDescriptorHeapInfoEXT`.
    pub fn inheritance(&self) -> [u64; 4] {
        [FIRST_TYPE + 10, 0, self.samplers.info.as_ptr() as u64, self.resources.info.as_ptr() as u64]
    }
}
