//! `color` is filled from a uniform in the middle of the mapped buffer `paint`.
//!
//! The uniform is black in frame 0, and is written once with 51,102,153 before frame 1. As soon as the GPU has
//! finished frame `--at`, it becomes white.

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Descriptor, Gpu, Graphics, Needs, Quad, Stage, Target, normalised};
use ash::vk;

const OFFSET: usize = 3 * 4096 + 256;

pub fn run(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(&gpu, &color, None, Some(BLACK));
    let paint = gpu.buffer("paint", vk::BufferUsageFlags::UNIFORM_BUFFER, &[normalised(BLACK); 1024]);
    let set = gpu.set(&[Descriptor::Uniform(&paint, OFFSET as u64)]);
    let graphics = Graphics { fragment: spirv!("uniform.frag"), set: Some(&set), ..Graphics::default() };
    let pipeline = gpu.graphics_pipeline("paint", &target, graphics);

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        target.pass(commands, || commands.draw_quad(&pipeline, Some(&set), Quad::covering(&color, BLACK)));
        stage.end(&frame);
        for (after, value) in [(0, [51, 102, 153, 255]), (options.at, [255; 4])] {
            if frame.number == after {
                gpu.wait_idle();
                paint.write(OFFSET, &normalised(value));
            }
        }
    }
}
