//! Patch 0 in its `patch_color`, with a depth test, by a Vulkan 1.0 program that enables no feature.
//! The variant `properties2` enables `VK_KHR_get_physical_device_properties2`.

use super::SIZE;
use crate::Options;
use crate::harness::patches::patch_color;
use crate::harness::{BLACK, Gpu, Graphics, Needs, Quad, Stage, Target};
use ash::vk;

pub fn run(options: &Options) {
    let mut gpu = Gpu::new(options, Needs { version: Some(vk::API_VERSION_1_0), ..Needs::default() });
    gpu.dynamic_rendering = false;
    let color = gpu.color_image("color", SIZE);
    let depth = gpu.image("depth", SIZE, vk::Format::D32_SFLOAT_S8_UINT, vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT);
    let target = Target::new(&gpu, &color, Some(&depth), Some(BLACK));
    let tests = vk::PipelineDepthStencilStateCreateInfo::default().depth_test_enable(true).depth_write_enable(true);
    let depth_stencil = tests.depth_compare_op(vk::CompareOp::LESS);
    let pipeline = gpu.graphics_pipeline("flat", &target, Graphics { depth_stencil, ..Graphics::default() });

    let mut stage = Stage::new(&gpu, options, Some(&color), 2);
    while let Some(frame) = stage.begin() {
        let quad = Quad::patch(&color, 0, patch_color(0, frame.number));
        target.pass(frame.commands, || frame.commands.draw_quad(&pipeline, None, quad));
        stage.end(&frame);
    }
}
