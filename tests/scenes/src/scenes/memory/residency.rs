//! A shader asks which of the four tiles of the sparse image `tiled` are resident. Each quarter of `color` shows one,
//! in the frame's colour if it is and else in red.
//!
//! Tile 0 is always bound. Frame N clears the image and draws, with tile 1 + N mod 3 bound too, as the frame before left
//! it. It then moves that page on to the next of the three. The smaller mips, which give it a tail, are never used.

use super::*;
use crate::Options;
use crate::harness::patches::WRONG;
use crate::harness::{Needs, Stage, color_of_frame};
use vk::{ImageCreateFlags as Create, ImageUsageFlags as Use};

/// The standard one for four bytes a texel.
const TILE: u32 = 128;

pub fn run(options: &Options) {
    let features = vk::PhysicalDeviceFeatures::default().sparse_binding(true).sparse_residency_image2_d(true);
    let gpu = Gpu::new(options, Needs { features: features.shader_resource_residency(true), ..Needs::default() });
    let (device, color) = (&gpu.device, gpu.color_image("color", SIZE));
    let info = Image::info(2 * TILE, color.format, Use::SAMPLED | Use::TRANSFER_DST);
    let info = info.flags(Create::SPARSE_BINDING | Create::SPARSE_RESIDENCY).mip_levels(4);
    let raw = call!(device.create_image(&info, None)).unwrap();
    let needs = call!(device.get_image_memory_requirements(raw));
    assert_eq!(
        call!(device.get_image_sparse_memory_requirements(raw))[0].format_properties.image_granularity.width,
        TILE
    );
    let memory = allocate(&gpu, 2 * needs.alignment, needs.memory_type_bits, Flags::DEVICE_LOCAL);
    let memory = gpu.own(Ok(memory), ash::Device::free_memory);
    let (tiled, fence) = (own(&gpu, wrap(&gpu, "tiled", raw, &info)), gpu.unsignalled_fence());
    let bind = |tile: u64, page: Option<u64>| {
        let [x, y] = [tile % 2, tile / 2].map(|at| at as i32 * TILE as i32);
        let binds = [vk::SparseImageMemoryBind::default()
            .subresource(vk::ImageSubresource::default().aspect_mask(FIRST_LAYER.aspect_mask))
            .offset(vk::Offset3D { x, y, z: 0 })
            .extent(vk::Extent3D { width: TILE, height: TILE, depth: 1 })
            .memory(page.map_or(vk::DeviceMemory::null(), |_| memory))
            .memory_offset(page.unwrap_or(0) * needs.alignment)];
        let images = [vk::SparseImageMemoryBindInfo::default().image(raw).binds(&binds)];
        call!(device.queue_bind_sparse(gpu.queue, &[vk::BindSparseInfo::default().image_binds(&images)], fence))
            .unwrap();
        gpu.wait_and_reset(fence);
    };
    bind(0, Some(0));
    bind(1, Some(1));
    let (target, set) = (Target::new(&gpu, &color, None, Some(BLACK)), gpu.set(&[Descriptor::Texture(&tiled)]));
    let graphics = Graphics { fragment: spirv!("resident.frag"), set: Some(&set), ..Graphics::default() };
    let pipeline = gpu.graphics_pipeline("ask", &target, graphics);

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        commands.clear(&tiled, color_of_frame(frame.number));
        commands.transition(&tiled, vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL);
        target.pass(commands, || commands.draw_quad(&pipeline, Some(&set), Quad::covering(&color, WRONG)));
        stage.end(&frame);
        gpu.wait_idle();
        bind(1 + frame.number % 3, None);
        bind(1 + (frame.number + 1) % 3, Some(1));
    }
}
