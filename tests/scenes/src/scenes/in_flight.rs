//! Three frames in flight, each slow enough that the program runs ahead of the GPU.
//!
//! `color` starts black and is never cleared. Frame N adds 1 to red with the slow draw, and N to green from its own
//! part of the one mapped page `ring`.

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Descriptor, Gpu, Graphics, Needs, Quad, Stage, Target, normalised};
use ash::vk;

const STRIDE: usize = 256;

pub fn run(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let color = gpu.color_image("color", SIZE);
    gpu.run_now(|commands| commands.clear(&color, BLACK));
    let target = Target::new(&gpu, &color, None, None);
    let ring = gpu.buffer("ring", vk::BufferUsageFlags::UNIFORM_BUFFER, &[0u8; 3 * STRIDE]);
    let sets = [0, 1, 2].map(|slot| gpu.set(&[Descriptor::Uniform(&ring, slot * STRIDE as u64)]));
    let adding = Graphics { additive: true, ..Graphics::default() };
    let slow = gpu.graphics_pipeline("slow", &target, adding);
    let from_ring = Graphics { fragment: spirv!("uniform.frag"), set: Some(&sets[0]), ..adding };
    let from_ring = gpu.graphics_pipeline("from ring", &target, from_ring);
    let quad = Quad { work: 2000, ..Quad::covering(&color, [1, 0, 0, 0]) };

    let mut stage = Stage::new(&gpu, options, Some(&color), sets.len());
    while let Some(frame) = stage.begin() {
        ring.write(frame.slot * STRIDE, &normalised([0, frame.number as u8, 0, 0]));
        target.pass(frame.commands, || {
            frame.commands.draw_quad(&slow, None, quad);
            frame.commands.draw_quad(&from_ring, Some(&sets[frame.slot]), quad);
        });
        stage.end(&frame);
    }
}
