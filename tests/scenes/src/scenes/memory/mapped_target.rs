//! `color` is linear, stays mapped and starts black. Each frame's draw adds 1 to the red of its top half.
//!
//! Before frame N the program sets the green of pixel N,0 to 50 and leaves the rest of that row alone. While the frame
//! runs it sets pixel N,63, which no pass touches, to 0,0,70.

use super::*;
use crate::Options;
use crate::harness::{Needs, Stage};
use vk::{ImageLayout as Layout, ImageUsageFlags as Usage};

pub fn run(options: &Options) {
    let vulkan13 = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true);
    let mut gpu = Gpu::new(options, Needs { vulkan13, ..Needs::default() });
    gpu.dynamic_rendering = true;
    let usage = Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
    let info = Image::info(SIZE, vk::Format::R8G8B8A8_UNORM, usage).tiling(vk::ImageTiling::LINEAR);
    let features = call!(gpu.instance.get_physical_device_format_properties(gpu.physical, info.format));
    let can_draw = features.linear_tiling_features.contains(vk::FormatFeatureFlags::COLOR_ATTACHMENT_BLEND);
    assert!(can_draw, "the device lacks what the scene needs: it cannot draw to a linear image");
    let raw = call!(gpu.device.create_image(&info, None)).unwrap();
    let types = call!(gpu.device.get_image_memory_requirements(raw)).memory_type_bits;
    let memory = allocate(&gpu, BLOCK, types, Flags::HOST_VISIBLE | Flags::HOST_COHERENT);
    call!(gpu.device.bind_image_memory(raw, gpu.own(Ok(memory), ash::Device::free_memory), 0)).unwrap();
    let color = own(&gpu, wrap(&gpu, "color", raw, &info));
    gpu.run_now(|commands| {
        commands.clear(&color, BLACK);
        commands.transition(&color, Layout::GENERAL);
        release_to_host(commands);
    });
    let first = vk::ImageSubresource::default().aspect_mask(vk::ImageAspectFlags::COLOR);
    let layout = call!(gpu.device.get_image_subresource_layout(raw, first));
    let place = |frame: u64, y: u64| layout.offset + y * layout.row_pitch + frame % u64::from(SIZE) * 4;
    let mapping = Mapping::of(&gpu, memory, 0, BLOCK);

    let target = Target::new(&gpu, &color, None, None);
    let pipeline = gpu.graphics_pipeline("add", &target, Graphics { additive: true, ..Graphics::default() });
    let attachments = [vk::RenderingAttachmentInfo::default().image_view(color.view).image_layout(Layout::GENERAL)];
    let top = vk::Rect2D::from(vk::Extent2D { width: SIZE, height: SIZE / 2 });
    let rendering = vk::RenderingInfo::default().render_area(top).layer_count(1).color_attachments(&attachments);
    let shown = gpu.color_image("shown", SIZE);
    let copy =
        vk::ImageCopy::default().src_subresource(FIRST_LAYER).dst_subresource(FIRST_LAYER).extent(top.extent.into());

    let mut stage = Stage::new(&gpu, options, Some(&shown), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        mapping.write(place(frame.number, 0) + 1, &[50u8]);
        commands.clear(&shown, BLACK);
        commands.memory_barrier();
        commands.cover(&color);
        call!(gpu.device.cmd_set_scissor(commands.raw, 0, &[top]));
        call!(gpu.device.cmd_begin_rendering(commands.raw, &rendering));
        commands.draw_quad(&pipeline, None, Quad::covering(&color, [1, 0, 0, 0]));
        call!(gpu.device.cmd_end_rendering(commands.raw));
        commands.memory_barrier();
        call!(gpu.device.cmd_copy_image(commands.raw, raw, Layout::GENERAL, shown.raw, shown.layout.get(), &[copy]));
        release_to_host(commands);
        stage.end(&frame);
        mapping.write(place(frame.number, 63), &[0u8, 0, 70, 255]);
    }
}
