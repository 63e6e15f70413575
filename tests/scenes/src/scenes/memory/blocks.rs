//! `blocks` is BC1, 64×64 with five mips and two layers. Each mip of each layer has one colour, which its blocks all
//! pick: the bits of 1 + (mip + 2 × layer) mod 7, as red, green and blue.
//!
//! Frame N stores blocks of colour 1 + N mod 7 to mip 1 of layer 1, through a view with a texel for each block. Before
//! that, it draws `color` from those that the last frame left, enlarged.

use super::*;
use crate::Options;
use crate::harness::{Needs, Stage};
use vk::{ImageCreateFlags as Create, ImageLayout as Layout, ImageUsageFlags as Use};

/// Two RGB565 end points, then indices that all pick the first.
fn block_of(bits: u32) -> [u32; 2] {
    [[0xf800, 0x07e0, 0x001f].into_iter().zip(0..).map(|(mask, bit)| mask * (bits >> bit & 1)).sum(), 0]
}

pub fn run(options: &Options) {
    let features =
        vk::PhysicalDeviceFeatures::default().texture_compression_bc(true).shader_storage_image_extended_formats(true);
    let gpu = Gpu::new(options, Needs { features, ..Needs::default() });
    let (device, color) = (&gpu.device, gpu.color_image("color", SIZE));
    let flags = Create::MUTABLE_FORMAT | Create::BLOCK_TEXEL_VIEW_COMPATIBLE | Create::EXTENDED_USAGE;
    let info = Image::info(SIZE, vk::Format::BC1_RGB_UNORM_BLOCK, Use::SAMPLED | Use::TRANSFER_DST | Use::STORAGE);
    let blocks = call!(device.create_image(&info.flags(flags).mip_levels(5).array_layers(2), None)).unwrap();
    let memory = gpu.allocate(call!(device.get_image_memory_requirements(blocks)), Flags::DEVICE_LOCAL);
    call!(device.bind_image_memory(blocks, gpu.own(Ok(memory), ash::Device::free_memory), 0)).unwrap();
    gpu.name(gpu.own(Ok(blocks), ash::Device::destroy_image), "blocks");
    gpu.run_now(|commands| {
        move_aspects(commands, blocks, FIRST_LAYER.aspect_mask, Layout::UNDEFINED, Layout::GENERAL);
        for (mip, layer) in (0..10).map(|at| (at % 5, at / 5)) {
            let staging = gpu.buffer("staging", Usage::TRANSFER_SRC, &[block_of(1 + (mip + 2 * layer) % 7); 256]);
            let region =
                vk::BufferImageCopy::default().image_subresource(FIRST_LAYER.mip_level(mip).base_array_layer(layer));
            let regions = [region.image_extent(vk::Extent3D { width: SIZE >> mip, height: SIZE >> mip, depth: 1 })];
            call!(device.cmd_copy_buffer_to_image(commands.raw, staging.raw, blocks, Layout::GENERAL, &regions));
        }
    });
    let view = |format, usage| {
        let mut usage = vk::ImageViewUsageCreateInfo::default().usage(usage);
        let info =
            vk::ImageViewCreateInfo::default().image(blocks).view_type(vk::ImageViewType::TYPE_2D).format(format);
        let info = info.subresource_range(color.range().base_mip_level(1).base_array_layer(1)).push_next(&mut usage);
        gpu.own(call!(device.create_image_view(&info, None)), ash::Device::destroy_image_view)
    };
    let sampler = gpu.own(call!(device.create_sampler(&Default::default(), None)), ash::Device::destroy_sampler);
    let sampled = gpu.image_set(view(info.format, Use::SAMPLED), Some(sampler));
    let stored = gpu.image_set(view(vk::Format::R32G32_UINT, Use::STORAGE), None);
    let store = gpu.compute_pipeline("store", spirv!("store_blocks.comp"), &stored);
    let target = Target::new(&gpu, &color, None, Some(BLACK));
    let graphics = Graphics { fragment: spirv!("stretch.frag"), set: Some(&sampled), ..Graphics::default() };
    let stretch = gpu.graphics_pipeline("stretch", &target, graphics);

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        commands.memory_barrier();
        target.pass(commands, || commands.draw_quad(&stretch, Some(&sampled), Quad::covering(&color, BLACK)));
        commands.memory_barrier();
        commands.bind(&store, Some(&stored));
        commands.push(&store, &block_of(1 + (frame.number % 7) as u32));
        call!(device.cmd_dispatch(commands.raw, 8, 8, 1));
        stage.end(&frame);
    }
}
