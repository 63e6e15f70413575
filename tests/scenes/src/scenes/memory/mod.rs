//! Scenes that treat memory in ways that a capture finds hard, and what they share.

pub mod aliased;
pub mod blocks;
pub mod churn;
pub mod host_copy;
pub mod kept_samples;
pub mod mapped;
pub mod mapped_target;
pub mod placed;
pub mod planar;
pub mod recycled;
pub mod residency;
pub mod shared_binding;
pub mod sparse;
pub mod vast;

use super::SIZE;
use crate::harness::{
    BLACK, Commands, Descriptor, Gpu, Graphics, Image, Pipeline, Quad, Rgba, Set, Target, normalised,
};
use ash::vk::{self, BufferUsageFlags as Usage, MemoryPropertyFlags as Flags};
use std::cell::Cell;

/// Large enough for the kernel to watch.
const BLOCK: u64 = 256 << 10;
const STRIPE: u32 = 8;
const FIRST_LAYER: vk::ImageSubresourceLayers = vk::ImageSubresourceLayers {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    mip_level: 0,
    base_array_layer: 0,
    layer_count: 1,
};

fn allocate(gpu: &Gpu, size: u64, memory_type_bits: u32, flags: Flags) -> vk::DeviceMemory {
    gpu.allocate(vk::MemoryRequirements { size, alignment: 1, memory_type_bits }, flags)
}

/// Memory that can be mapped. The caller frees it.
fn block(gpu: &Gpu, size: u64) -> vk::DeviceMemory {
    let probe = call!(gpu.device.create_buffer(&buffer_info(size), None)).unwrap();
    let types = call!(gpu.device.get_buffer_memory_requirements(probe)).memory_type_bits;
    call!(gpu.device.destroy_buffer(probe, None));
    allocate(gpu, size, types, Flags::HOST_VISIBLE | Flags::HOST_COHERENT)
}

fn owned_block(gpu: &Gpu, size: u64) -> vk::DeviceMemory {
    gpu.own(Ok(block(gpu, size)), ash::Device::free_memory)
}

fn buffer_info(size: u64) -> vk::BufferCreateInfo<'static> {
    let usage = Usage::UNIFORM_BUFFER | Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
    vk::BufferCreateInfo::default().size(size).usage(usage)
}

/// At the start of the memory. The caller destroys it.
fn buffer_in(gpu: &Gpu, name: &str, memory: vk::DeviceMemory, info: vk::BufferCreateInfo) -> vk::Buffer {
    let buffer = call!(gpu.device.create_buffer(&info, None)).unwrap();
    assert!(call!(gpu.device.get_buffer_memory_requirements(buffer)).size >= info.size);
    call!(gpu.device.bind_buffer_memory(buffer, memory, 0)).unwrap();
    gpu.name(buffer, name);
    buffer
}

fn owned_buffer_in(gpu: &Gpu, name: &str, memory: vk::DeviceMemory) -> vk::Buffer {
    gpu.own(Ok(buffer_in(gpu, name, memory, buffer_info(BLOCK))), ash::Device::destroy_buffer)
}

/// A view of an image that has its memory. The caller destroys both.
fn wrap(gpu: &Gpu, name: &str, raw: vk::Image, info: &vk::ImageCreateInfo) -> Image {
    gpu.name(raw, name);
    let (view, memory, layout) = (Default::default(), Default::default(), Cell::new(vk::ImageLayout::UNDEFINED));
    let image = Image { raw, view, memory, format: info.format, size: info.extent.width, layout };
    let view = vk::ImageViewCreateInfo::default().image(raw).view_type(vk::ImageViewType::TYPE_2D).format(info.format);
    Image { view: call!(gpu.device.create_image_view(&view.subresource_range(image.range()), None)).unwrap(), ..image }
}

/// Destroys an image at the end, and leaves its memory to its owner.
fn own(gpu: &Gpu, image: Image) -> Image {
    gpu.own(Ok(image.raw), ash::Device::destroy_image);
    gpu.own(Ok(image.view), ash::Device::destroy_image_view);
    image
}

/// Bytes that stay mapped for as long as this is used.
#[derive(Clone, Copy)]
struct Mapping {
    start: *mut u8,
    size: u64,
}

impl Mapping {
    fn of(gpu: &Gpu, memory: vk::DeviceMemory, offset: u64, size: u64) -> Self {
        Self { start: call!(gpu.device.map_memory(memory, offset, size, Default::default())).unwrap().cast(), size }
    }

    fn with<T>(self, work: impl FnOnce(&mut [u8]) -> T) -> T {
        // SAFETY: scenes use a mapping only while it lasts, and touch no byte that the GPU is using.
        work(unsafe { std::slice::from_raw_parts_mut(self.start, self.size as usize) })
    }

    fn write<T: bytemuck::Pod>(self, offset: u64, values: &[T]) {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        self.with(|all| all[offset as usize..][..bytes.len()].copy_from_slice(bytes));
    }

    fn write_color(self, offset: u64, color: Rgba) {
        self.write(offset, &normalised(color));
    }
}

/// Lets the host read and overwrite what earlier commands wrote.
fn release_to_host(commands: Commands) {
    use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
    let barrier = vk::MemoryBarrier::default().src_access_mask(Access::MEMORY_WRITE);
    let barriers = [barrier.dst_access_mask(Access::HOST_READ | Access::HOST_WRITE)];
    let (device, flags) = (&commands.gpu.device, Default::default());
    call!(device.cmd_pipeline_barrier(commands.raw, Stage::ALL_COMMANDS, Stage::HOST, flags, &barriers, &[], &[]));
}

/// Moves every mip and layer of some aspects, after all earlier work.
fn move_aspects(
    commands: Commands,
    image: vk::Image,
    aspects: vk::ImageAspectFlags,
    from: vk::ImageLayout,
    to: vk::ImageLayout,
) {
    let (stage, access) =
        (vk::PipelineStageFlags::ALL_COMMANDS, vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
    let range = vk::ImageSubresourceRange::default().aspect_mask(aspects).level_count(vk::REMAINING_MIP_LEVELS);
    let barrier = vk::ImageMemoryBarrier::default().image(image).old_layout(from).new_layout(to);
    let barrier = barrier.src_access_mask(access).dst_access_mask(access);
    let barriers = [barrier.subresource_range(range.layer_count(vk::REMAINING_ARRAY_LAYERS))];
    call!(commands.gpu.device.cmd_pipeline_barrier(
        commands.raw,
        stage,
        stage,
        Default::default(),
        &[],
        &[],
        &barriers
    ));
}

/// Fills a stripe with the texels of another image from column `left` on, after all earlier work.
fn copy_stripe(commands: Commands, from: &Image, left: u32, to: &Image, stripe: u32) {
    let region = vk::ImageCopy::default().src_subresource(FIRST_LAYER).dst_subresource(FIRST_LAYER);
    let [source, target] = [left, stripe * STRIPE].map(|x| vk::Offset3D::default().x(x as i32));
    let regions =
        [region.src_offset(source).dst_offset(target).extent(vk::Extent3D { width: STRIPE, height: SIZE, depth: 1 })];
    commands.memory_barrier();
    call!(commands.gpu.device.cmd_copy_image(
        commands.raw,
        from.raw,
        from.layout.get(),
        to.raw,
        to.layout.get(),
        &regions
    ));
}

/// Draws upright stripes, eight pixels wide, from the left of a target.
struct Stripes<'a> {
    target: Target<'a>,
    pipeline: Pipeline,
    sets: Vec<Set>,
}

impl<'a> Stripes<'a> {
    fn new(gpu: &Gpu, color: &'a Image, fragment: &[u8], sets: Vec<Set>) -> Self {
        let target = Target::new(gpu, color, None, Some(BLACK));
        let graphics = Graphics { fragment, set: Some(&sets[0]), ..Graphics::default() };
        Self { pipeline: gpu.graphics_pipeline("stripe", &target, graphics), target, sets }
    }

    /// Each has the colour at an offset in a buffer.
    fn of_uniforms(gpu: &Gpu, color: &'a Image, sources: &[(vk::Buffer, u64)]) -> Self {
        let first = gpu.buffer("placeholder", Usage::UNIFORM_BUFFER, &[0f32; 4]);
        let sets = sources.iter().map(|_| gpu.set(&[Descriptor::Uniform(&first, 0)])).collect();
        let stripes = Self::new(gpu, color, spirv!("uniform.frag"), sets);
        sources.iter().enumerate().for_each(|(stripe, source)| stripes.point(gpu, stripe, *source));
        stripes
    }

    /// Each shows its own part of a texture.
    fn of_textures(gpu: &Gpu, color: &'a Image, textures: &[&Image]) -> Self {
        let sets = textures.iter().map(|texture| gpu.set(&[Descriptor::Texture(texture)])).collect();
        Self::new(gpu, color, spirv!("fetch.frag"), sets)
    }

    fn point(&self, gpu: &Gpu, stripe: usize, (buffer, offset): (vk::Buffer, u64)) {
        let infos = [vk::DescriptorBufferInfo { buffer, offset, range: 16 }];
        let write = vk::WriteDescriptorSet::default().dst_set(self.sets[stripe].raw).buffer_info(&infos);
        call!(gpu.device.update_descriptor_sets(&[write.descriptor_type(vk::DescriptorType::UNIFORM_BUFFER)], &[]));
    }

    fn draw(&self, commands: Commands) {
        self.target.pass(commands, || {
            for (set, left) in self.sets.iter().zip((0..).step_by(STRIPE as usize)) {
                let stripe = Quad::new(self.target.color, [left, 0, left + STRIPE, SIZE], BLACK);
                commands.draw_quad(&self.pipeline, Some(set), stripe);
            }
        });
    }
}

fn stripe_color(frame: u64, stripe: u8) -> Rgba {
    [frame as u8, stripe, 200, 255]
}
