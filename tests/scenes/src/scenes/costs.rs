//! Sixteen draws that differ only in cost. Each is one quad over all of `color`, which is 512×512. The one labelled
//! `cost N` loops 1.3^N times as long as `cost 0` in each fragment, and they come in the order 0, 7, 14, 5 and so on.
//! `--variant TURNS` is the length of the shortest loop, which is otherwise 2.
//!
//! After the pass comes a dispatch of 64 invocations.

use crate::Options;
use crate::harness::{BLACK, Descriptor, Gpu, Graphics, Needs, Quad, Stage, Target, color_of_frame};
use ash::vk;

const DRAWS: i32 = 16;

pub fn run(options: &Options) {
    let turns: f64 = if options.variant.is_empty() { 2.0 } else { options.variant.parse().unwrap() };
    let gpu = Gpu::new(options, Needs::default());
    let color = gpu.color_image("color", 512);
    let target = Target::new(&gpu, &color, None, Some(BLACK));
    // Blending keeps a GPU from dropping the fragments that later ones cover.
    let pipeline = gpu.graphics_pipeline("looping", &target, Graphics { additive: true, ..Graphics::default() });
    let counters = gpu.buffer("counters", vk::BufferUsageFlags::STORAGE_BUFFER, &[0u32; 64]);
    let set = gpu.set(&[Descriptor::Storage(&counters)]);
    let count = gpu.compute_pipeline("count", spirv!("count.comp"), &set);

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        target.pass(commands, || {
            for rank in (0..DRAWS).map(|position| position * 7 % DRAWS) {
                let work = (turns * 1.3f64.powi(rank)).round() as u32;
                let quad = Quad { work, ..Quad::covering(&color, color_of_frame(frame.number)) };
                commands.labelled(&format!("cost {rank}"), || commands.draw_quad(&pipeline, None, quad));
            }
        });
        commands.memory_barrier();
        commands.bind(&count, Some(&set));
        call!(gpu.device.cmd_dispatch(commands.raw, 4, 1, 1));
        stage.end(&frame);
    }
}
