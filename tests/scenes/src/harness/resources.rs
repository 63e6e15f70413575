//! Buffers, images and their memory.

use super::{Gpu, Rgba};
use ash::vk;
use std::cell::Cell;

/// Stays mapped.
pub struct Buffer {
    pub raw: vk::Buffer,
    mapping: *mut u8,
    size: usize,
}

pub struct Image {
    pub raw: vk::Image,
    pub view: vk::ImageView,
    pub memory: vk::DeviceMemory,
    pub format: vk::Format,
    /// Images are square.
    pub size: u32,
    /// As the commands recorded so far leave it.
    pub layout: Cell<vk::ImageLayout>,
}

impl Buffer {
    /// The GPU has finished writing it.
    pub fn read(&self) -> Vec<u8> {
        // SAFETY: that is the mapping, which lasts as long as the device.
        unsafe { std::slice::from_raw_parts(self.mapping, self.size) }.to_vec()
    }

    pub fn write<T: bytemuck::Pod>(&self, offset: usize, values: &[T]) {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        assert!(offset + bytes.len() <= self.size);
        // SAFETY: the range lies in the mapping, which lasts as long as the device.
        unsafe { self.mapping.add(offset).copy_from(bytes.as_ptr(), bytes.len()) };
    }
}

impl Image {
    pub fn info(size: u32, format: vk::Format, usage: vk::ImageUsageFlags) -> vk::ImageCreateInfo<'static> {
        vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(vk::Extent3D { width: size, height: size, depth: 1 })
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage)
    }

    pub fn range(&self) -> vk::ImageSubresourceRange {
        whole_range(self.format)
    }

    pub fn area(&self) -> vk::Rect2D {
        vk::Extent2D { width: self.size, height: self.size }.into()
    }

    /// Leaves its memory allocated.
    pub fn destroy(&self, gpu: &Gpu) {
        call!(gpu.device.destroy_image_view(self.view, None));
        call!(gpu.device.destroy_image(self.raw, None));
    }
}

fn whole_range(format: vk::Format) -> vk::ImageSubresourceRange {
    let aspects = match format {
        vk::Format::D32_SFLOAT_S8_UINT => vk::ImageAspectFlags::DEPTH | vk::ImageAspectFlags::STENCIL,
        vk::Format::D32_SFLOAT => vk::ImageAspectFlags::DEPTH,
        _ => vk::ImageAspectFlags::COLOR,
    };
    vk::ImageSubresourceRange::default().aspect_mask(aspects).level_count(1).layer_count(1)
}

impl Gpu {
    pub fn buffer<T: bytemuck::Pod>(&self, name: &str, usage: vk::BufferUsageFlags, contents: &[T]) -> Buffer {
        let size = size_of_val(contents);
        let info = vk::BufferCreateInfo::default().size(size as u64).usage(usage);
        let raw = self.own(call!(self.device.create_buffer(&info, None)), ash::Device::destroy_buffer);
        let flags = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let memory = match usage.contains(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS) {
            true => self.allocate_addressed(raw, flags),
            false => self.allocate(call!(self.device.get_buffer_memory_requirements(raw)), flags),
        };
        self.own(Ok(memory), ash::Device::free_memory);
        call!(self.device.bind_buffer_memory(raw, memory, 0)).unwrap();
        let mapping = call!(self.device.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())).unwrap();
        self.name(raw, name);
        let buffer = Buffer { raw, mapping: mapping.cast(), size };
        buffer.write(0, contents);
        buffer
    }

    pub fn image(&self, name: &str, size: u32, format: vk::Format, usage: vk::ImageUsageFlags) -> Image {
        let image = self.unowned_image(name, size, format, usage, None);
        self.own_image(&image);
        image
    }

    /// One to draw into, clear, copy to and show.
    pub fn color_image(&self, name: &str, size: u32) -> Image {
        use vk::ImageUsageFlags as Usage;
        let usage = Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        self.image(name, size, vk::Format::R8G8B8A8_UNORM, usage)
    }

    /// Like most textures, it cannot be copied from. The caller destroys it, or hands it to [`Self::own_image`].
    pub fn unowned_texture(&self, name: &str, size: u32, memory: Option<vk::DeviceMemory>) -> Image {
        let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST;
        self.unowned_image(name, size, vk::Format::R8G8B8A8_UNORM, usage, memory)
    }

    pub fn own_image(&self, image: &Image) {
        self.own(Ok(image.memory), ash::Device::free_memory);
        self.own(Ok(image.raw), ash::Device::destroy_image);
        self.own(Ok(image.view), ash::Device::destroy_image_view);
    }

    /// Fills a texture with `texel(x, y)`, and leaves it ready to sample.
    pub fn upload(&self, image: &Image, texel: impl Fn(u32, u32) -> Rgba) {
        let texels: Vec<Rgba> =
            (0..image.size * image.size).map(|at| texel(at % image.size, at / image.size)).collect();
        let staging = self.buffer("staging", vk::BufferUsageFlags::TRANSFER_SRC, &texels);
        self.run_now(|commands| {
            commands.copy_to_image(&staging, image, 0, image.size);
            commands.transition(image, vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL);
        });
    }

    fn unowned_image(
        &self,
        name: &str,
        size: u32,
        format: vk::Format,
        usage: vk::ImageUsageFlags,
        memory: Option<vk::DeviceMemory>,
    ) -> Image {
        self.create_image(name, Image::info(size, format, usage), memory)
    }

    /// From a changed [`Image::info`]. A linear image gets memory that can be mapped.
    pub fn special_image(&self, name: &str, info: vk::ImageCreateInfo) -> Image {
        let image = self.create_image(name, info, None);
        self.own_image(&image);
        image
    }

    pub fn create_image(&self, name: &str, info: vk::ImageCreateInfo, memory: Option<vk::DeviceMemory>) -> Image {
        use vk::MemoryPropertyFlags as Flags;
        let (format, size) = (info.format, info.extent.width);
        let is_linear = info.tiling == vk::ImageTiling::LINEAR;
        let flags = if is_linear { Flags::HOST_VISIBLE | Flags::HOST_COHERENT } else { Flags::DEVICE_LOCAL };
        let raw = call!(self.device.create_image(&info, None)).unwrap();
        let requirements = call!(self.device.get_image_memory_requirements(raw));
        let memory = memory.unwrap_or_else(|| self.allocate(requirements, flags));
        call!(self.device.bind_image_memory(raw, memory, 0)).unwrap();
        self.name(raw, name);
        let view = vk::ImageViewCreateInfo::default().image(raw).view_type(vk::ImageViewType::TYPE_2D).format(format);
        let view = call!(self.device.create_image_view(&view.subresource_range(whole_range(format)), None)).unwrap();
        Image { raw, view, memory, format, size, layout: Cell::new(vk::ImageLayout::UNDEFINED) }
    }

    pub fn allocate(&self, requirements: vk::MemoryRequirements, flags: vk::MemoryPropertyFlags) -> vk::DeviceMemory {
        call!(self.device.allocate_memory(&self.allocation(requirements, flags), None)).unwrap()
    }

    /// From the first type of memory that fits.
    pub(super) fn allocation(
        &self,
        requirements: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> vk::MemoryAllocateInfo<'static> {
        let properties = call!(self.instance.get_physical_device_memory_properties(self.physical));
        let mut types = (0..).zip(properties.memory_types_as_slice());
        let fitting = types.find(|(index, kind)| {
            requirements.memory_type_bits >> index & 1 == 1 && kind.property_flags.contains(flags)
        });
        vk::MemoryAllocateInfo::default().allocation_size(requirements.size).memory_type_index(fitting.unwrap().0)
    }
}
