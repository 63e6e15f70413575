//! One quad whose fragment N stores 3N + 1 to `marks.own[N]`. Those of column 7 also race to store N to `marks.last`,
//! and those of the lower half take a vote in their subgroup.

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Descriptor, Gpu, Graphics, Needs, Quad, Stage, Target};
use ash::vk;

pub fn run(options: &Options) {
    let features = vk::PhysicalDeviceFeatures::default().fragment_stores_and_atomics(true);
    let gpu = Gpu::new(options, Needs { features, ..Needs::default() });
    let color = gpu.image("color", SIZE, vk::Format::R8G8B8A8_UNORM, vk::ImageUsageFlags::COLOR_ATTACHMENT);
    let marks = gpu.buffer("marks", vk::BufferUsageFlags::STORAGE_BUFFER, &[0u32; 1 + (SIZE * SIZE) as usize]);
    let (target, set) = (Target::new(&gpu, &color, None, Some(BLACK)), gpu.set(&[Descriptor::Storage(&marks)]));
    let graphics = Graphics { fragment: spirv!("storing.frag"), set: Some(&set), ..Graphics::default() };
    let pipeline = gpu.graphics_pipeline("storing", &target, graphics);

    let mut stage = Stage::new(&gpu, options, None, 1);
    while let Some(frame) = stage.begin() {
        frame.commands.memory_barrier();
        target.pass(frame.commands, || frame.commands.draw_quad(&pipeline, Some(&set), Quad::covering(&color, BLACK)));
        stage.end(&frame);
    }
}
