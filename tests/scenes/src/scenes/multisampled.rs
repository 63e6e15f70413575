//! Four samples a pixel, in dynamic rendering that is suspended and resumed.
//!
//! `samples` is cleared to black, and `depth` to depth 1 and stencil 0. The four instances of the draw `near` each add
//! 8,0,0 at depth 0.5, and one to the stencil, from the left edge to the middle of column 32. That takes in samples 0
//! and 2 of the column. After the resumption, four of `far` cover everything at depth 0.75, each adding 0,8,0 where it
//! passes. `samples` is resolved to `color`.

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Gpu, Graphics, Image, Needs, Quad, Stage, Target, normalised};
use ash::vk::{self, ImageLayout as Layout, ImageUsageFlags as Usage, RenderingFlags};

const FOUR: vk::SampleCountFlags = vk::SampleCountFlags::TYPE_4;

pub fn run(options: &Options) {
    let vulkan13 = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true);
    let mut gpu = Gpu::new(options, Needs { vulkan13, ..Needs::default() });
    gpu.dynamic_rendering = true;
    let color = gpu.color_image("color", SIZE);
    let image = |name, format, usage| gpu.special_image(name, Image::info(SIZE, format, usage).samples(FOUR));
    let samples = image("samples", color.format, Usage::COLOR_ATTACHMENT);
    let depth = image("depth", vk::Format::D32_SFLOAT_S8_UINT, Usage::DEPTH_STENCIL_ATTACHMENT);

    let target = Target::new(&gpu, &samples, Some(&depth), None);
    let count =
        vk::StencilOpState::default().compare_op(vk::CompareOp::ALWAYS).pass_op(vk::StencilOp::INCREMENT_AND_CLAMP);
    let tests = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(true)
        .depth_compare_op(vk::CompareOp::LESS_OR_EQUAL);
    let pipeline = |name, depth_stencil| {
        gpu.graphics_pipeline(
            name,
            &target,
            Graphics { depth_stencil, samples: FOUR, additive: true, ..Graphics::default() },
        )
    };
    let near = pipeline("near", tests.depth_write_enable(true).stencil_test_enable(true).front(count.write_mask(0xff)));
    let far = pipeline("far", tests);
    let left = Quad { corners: [-1.0, -1.0, 1.0 / SIZE as f32, 1.0], ..Quad::covering(&color, [8, 0, 0, 0]) };
    let whole = Quad { depth: 0.75, ..Quad::covering(&color, [0, 8, 0, 0]) };

    let attachment =
        |image: &Image, layout| vk::RenderingAttachmentInfo::default().image_view(image.view).image_layout(layout);
    let colors = [attachment(&samples, Layout::COLOR_ATTACHMENT_OPTIMAL)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .clear_value(vk::ClearValue { color: vk::ClearColorValue { float32: normalised(BLACK) } })
        .resolve_mode(vk::ResolveModeFlags::AVERAGE)
        .resolve_image_view(color.view)
        .resolve_image_layout(Layout::COLOR_ATTACHMENT_OPTIMAL)];
    let depths = attachment(&depth, Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .clear_value(vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } });
    let rendering = vk::RenderingInfo::default().render_area(color.area()).layer_count(1);
    let rendering = rendering.color_attachments(&colors).depth_attachment(&depths).stencil_attachment(&depths);

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        commands.transition(&color, Layout::COLOR_ATTACHMENT_OPTIMAL);
        commands.transition(&samples, Layout::COLOR_ATTACHMENT_OPTIMAL);
        commands.transition(&depth, Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL);
        commands.cover(&color);
        for (flags, label, pipeline, quad) in
            [(RenderingFlags::SUSPENDING, "near", &near, left), (RenderingFlags::RESUMING, "far", &far, whole)]
        {
            call!(gpu.device.cmd_begin_rendering(commands.raw, &rendering.flags(flags)));
            commands.labelled(label, || commands.draw_quads(pipeline, None, quad, 4));
            call!(gpu.device.cmd_end_rendering(commands.raw));
        }
        stage.end(&frame);
    }
}
