//! One quad over `floats`, whose `uv` runs from 0 to 1. Its shader interpolates that in each of the three ways.

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Gpu, Graphics, Needs, Quad, Stage, Target};
use ash::vk;

pub fn run(options: &Options) {
    let features = vk::PhysicalDeviceFeatures::default().sample_rate_shading(true);
    let gpu = Gpu::new(options, Needs { features, ..Needs::default() });
    let floats = gpu.image("floats", SIZE, vk::Format::R32G32B32A32_SFLOAT, vk::ImageUsageFlags::COLOR_ATTACHMENT);
    let target = Target::new(&gpu, &floats, None, Some(BLACK));
    let graphics =
        Graphics { vertex: spirv!("lit.vert"), fragment: spirv!("interpolated.frag"), ..Graphics::default() };
    let pipeline = gpu.graphics_pipeline("interpolating", &target, graphics);

    let mut stage = Stage::new(&gpu, options, None, 1);
    while let Some(frame) = stage.begin() {
        target.pass(frame.commands, || frame.commands.draw_quad(&pipeline, None, Quad::covering(&floats, BLACK)));
        stage.end(&frame);
    }
}
