//! Multisampled colour, depth and stencil that only frame 0 clears: to black, depth 1 and stencil 0.
//!
//! Frame 0 also writes depth 0.5 from the left edge to the middle of column 32, which takes in samples 0 and 2 of that
//! column. Each frame adds 4 to red, and 1 to the stencil, where depth is still 1. It then adds 40 to green where the
//! stencil is 6, as it is in frame 5. `samples` is resolved to `color`.

use super::*;
use crate::Options;
use crate::harness::{Needs, Stage};
use vk::{AttachmentLoadOp as Load, ImageLayout as Layout, ImageUsageFlags as Usage};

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
    let pipeline = |name, depth_stencil| {
        let graphics = Graphics { depth_stencil, samples: FOUR, additive: true, ..Graphics::default() };
        gpu.graphics_pipeline(name, &target, graphics)
    };
    let none = vk::PipelineDepthStencilStateCreateInfo::default();
    let nearer = none.depth_test_enable(true).depth_compare_op(vk::CompareOp::LESS);
    let stencil = |op| vk::StencilOpState::default().compare_op(op).compare_mask(0xff).write_mask(0xff).reference(6);
    let counting = stencil(vk::CompareOp::ALWAYS).pass_op(vk::StencilOp::INCREMENT_AND_CLAMP);
    let wall = pipeline("wall", nearer.depth_write_enable(true));
    let count = pipeline("count", nearer.stencil_test_enable(true).front(counting));
    let sixth = pipeline("sixth", none.stencil_test_enable(true).front(stencil(vk::CompareOp::EQUAL)));
    let left = Quad { corners: [-1.0, -1.0, 1.0 / SIZE as f32, 1.0], ..Quad::covering(&color, [0; 4]) };

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        let attachment = |image: &Image, layout| {
            commands.transition(image, layout);
            let load = if frame.number == 0 { Load::CLEAR } else { Load::LOAD };
            vk::RenderingAttachmentInfo::default().image_view(image.view).image_layout(layout).load_op(load)
        };
        commands.transition(&color, Layout::COLOR_ATTACHMENT_OPTIMAL);
        let colors = [attachment(&samples, Layout::COLOR_ATTACHMENT_OPTIMAL)
            .clear_value(vk::ClearValue { color: vk::ClearColorValue { float32: normalised(BLACK) } })
            .resolve_mode(vk::ResolveModeFlags::AVERAGE)
            .resolve_image_view(color.view)
            .resolve_image_layout(Layout::COLOR_ATTACHMENT_OPTIMAL)];
        let depths = attachment(&depth, Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL)
            .clear_value(vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } });
        let rendering = vk::RenderingInfo::default().render_area(color.area()).layer_count(1);
        let rendering = rendering.color_attachments(&colors).depth_attachment(&depths).stencil_attachment(&depths);
        commands.cover(&color);
        call!(gpu.device.cmd_begin_rendering(commands.raw, &rendering));
        if frame.number == 0 {
            commands.draw_quad(&wall, None, left);
        }
        commands.draw_quad(&count, None, Quad { depth: 0.75, ..Quad::covering(&color, [4, 0, 0, 0]) });
        commands.draw_quad(&sixth, None, Quad::covering(&color, [0, 40, 0, 0]));
        call!(gpu.device.cmd_end_rendering(commands.raw));
        stage.end(&frame);
    }
}
