//! Sparse resources whose pages change places. Three pages of buffer memory hold 10, 20 and 30 in red, and so do three
//! of image memory. Frame N binds page N mod 3 of each, and stripe S of `color` is R,S,200:
//!
//! | Stripe | R | From |
//! |---|---|---|
//! | 0 | 7 | the first page of the buffer `paged`, bound once at the start |
//! | 1 | the page's | its third page; the second is never bound |
//! | 2 | 7 | the first tile of the image `tiled`, bound once |
//! | 3 | the page's | the tile to the right of that; those below are never bound |
//! | 4 | 7 | `opaque`, an image with no residency, bound whole |
//!
//! Each frame's bind signals a semaphore that a submit waits for, and a fence that the program does.

use super::*;
use crate::Options;
use crate::harness::{Needs, Stage};
use vk::{ImageCreateFlags as Create, ImageLayout as Layout, ImageUsageFlags as Use};

/// The standard one for four bytes a texel.
const TILE: u32 = 128;

pub fn run(options: &Options) {
    let features = vk::PhysicalDeviceFeatures::default().sparse_binding(true).sparse_residency_buffer(true);
    let mut timelines = vk::PhysicalDeviceTimelineSemaphoreFeatures::default().timeline_semaphore(true);
    let features = features.sparse_residency_image2_d(true);
    let gpu = Gpu::new(options, Needs { features, more: vec![&mut timelines], ..Needs::default() });
    let (device, color) = (&gpu.device, gpu.color_image("color", SIZE));
    let memory_for = |needs: vk::MemoryRequirements, size| {
        gpu.own(Ok(allocate(&gpu, size, needs.memory_type_bits, Flags::DEVICE_LOCAL)), ash::Device::free_memory)
    };
    let flags = vk::BufferCreateFlags::SPARSE_BINDING | vk::BufferCreateFlags::SPARSE_RESIDENCY;
    let paged = call!(device.create_buffer(&buffer_info(BLOCK).flags(flags), None));
    let paged = gpu.own(paged, ash::Device::destroy_buffer);
    gpu.name(paged, "paged");
    let needs = call!(device.get_buffer_memory_requirements(paged));
    let (page, pages) = (needs.alignment, memory_for(needs, 4 * needs.alignment));
    let image = |name, size, flags| {
        let info = Image::info(size, color.format, Use::SAMPLED | Use::TRANSFER_SRC | Use::TRANSFER_DST).flags(flags);
        let image = own(&gpu, wrap(&gpu, name, call!(device.create_image(&info, None)).unwrap(), &info));
        (call!(device.get_image_memory_requirements(image.raw)), image)
    };
    let (needs, tiled) = image("tiled", 2 * TILE, Create::SPARSE_BINDING | Create::SPARSE_RESIDENCY);
    let (tile, tiles) = (needs.alignment, memory_for(needs, 4 * needs.alignment));
    let (needs, opaque) = image("opaque", SIZE, Create::SPARSE_BINDING);
    let fence = gpu.unsignalled_fence();
    let bind_and_wait = |info: vk::BindSparseInfo| {
        call!(device.queue_bind_sparse(gpu.queue, &[info], fence)).unwrap();
        gpu.wait_and_reset(fence);
    };
    // Place 0 or 1 of both resources gets one of their four pages.
    let bind = |place: u64, source: u64, info: vk::BindSparseInfo| {
        let bytes = vk::SparseMemoryBind::default().resource_offset(2 * place * page).size(page);
        let bytes = [bytes.memory(pages).memory_offset(source * page)];
        let texels = [vk::SparseImageMemoryBind::default()
            .subresource(vk::ImageSubresource::default().aspect_mask(FIRST_LAYER.aspect_mask))
            .offset(vk::Offset3D::default().x(place as i32 * TILE as i32))
            .extent(vk::Extent3D { width: TILE, height: TILE, depth: 1 })
            .memory(tiles)
            .memory_offset(source * tile)];
        let buffers = [vk::SparseBufferMemoryBindInfo::default().buffer(paged).binds(&bytes)];
        let images = [vk::SparseImageMemoryBindInfo::default().image(tiled.raw).binds(&texels)];
        bind_and_wait(info.buffer_binds(&buffers).image_binds(&images));
    };
    let all = [vk::SparseMemoryBind::default().size(needs.size).memory(memory_for(needs, needs.size))];
    let all = [vk::SparseImageOpaqueMemoryBindInfo::default().image(opaque.raw).binds(&all)];
    bind_and_wait(vk::BindSparseInfo::default().image_opaque_binds(&all));
    gpu.run_now(|commands| {
        commands.clear(&opaque, stripe_color(7, 4));
        commands.transition(&opaque, Layout::GENERAL);
        commands.transition(&tiled, Layout::GENERAL);
    });
    for (place, source, red) in [(0, 3, 7), (1, 0, 10), (1, 1, 20), (1, 2, 30)] {
        bind(place, source, Default::default());
        let uniform = normalised(stripe_color(red, place as u8));
        let texels = vec![stripe_color(red, 2 + place as u8); (TILE * TILE) as usize];
        let staging = gpu.buffer("staging", Usage::TRANSFER_SRC, &texels);
        let region = vk::BufferImageCopy::default().image_subresource(FIRST_LAYER);
        let region = region.image_offset(vk::Offset3D::default().x(place as i32 * TILE as i32));
        let regions = [region.image_extent(vk::Extent3D { width: TILE, height: TILE, depth: 1 })];
        gpu.run_now(|commands| {
            commands.memory_barrier();
            call!(device.cmd_update_buffer(commands.raw, paged, 2 * place * page, bytemuck::bytes_of(&uniform)));
            call!(device.cmd_copy_buffer_to_image(commands.raw, staging.raw, tiled.raw, Layout::GENERAL, &regions));
        });
    }
    let stripes = Stripes::of_uniforms(&gpu, &color, &[(paged, 0), (paged, 2 * page)]);
    // Validation does not follow a timeline that a bind signals, and then takes the presents for unordered.
    let kind = if options.window { vk::SemaphoreType::BINARY } else { vk::SemaphoreType::TIMELINE };
    let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(kind);
    let bound = call!(device.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut kind), None));
    let bound = [gpu.own(bound, ash::Device::destroy_semaphore)];

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let (commands, value) = (frame.commands, [frame.number + 1]);
        let value = &value[..usize::from(!options.window)];
        let mut values = vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(value);
        bind(1, frame.number % 3, vk::BindSparseInfo::default().signal_semaphores(&bound).push_next(&mut values));
        let mut values = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(value);
        let waiting = vk::SubmitInfo::default().wait_semaphores(&bound).push_next(&mut values);
        let waiting = waiting.wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS]);
        call!(device.queue_submit(gpu.queue, &[waiting], vk::Fence::null())).unwrap();

        commands.memory_barrier();
        stripes.draw(commands);
        commands.transition(&color, Layout::GENERAL);
        for (stripe, from, left) in [(2, &tiled, 0), (3, &tiled, TILE), (4, &opaque, 0)] {
            copy_stripe(commands, from, left, &color, stripe);
        }
        stage.end(&frame);
    }
}
