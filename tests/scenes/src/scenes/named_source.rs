//! Writes N squared to word N of the 4 in `squares`, with a shader that has the names of its two files but no text.

use crate::Options;
use crate::harness::{Descriptor, Gpu, Needs, Stage};
use ash::vk;

pub fn run(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let squares = gpu.buffer("squares", vk::BufferUsageFlags::STORAGE_BUFFER, &[0u32; 4]);
    let set = gpu.set(&[Descriptor::Storage(&squares)]);
    let pipeline = gpu.compute_pipeline("square", spirv!("named.comp"), &set);

    let mut stage = Stage::new(&gpu, options, None, 2);
    while let Some(frame) = stage.begin() {
        frame.commands.memory_barrier();
        frame.commands.bind(&pipeline, Some(&set));
        call!(gpu.device.cmd_dispatch(frame.commands.raw, 1, 1, 1));
        stage.end(&frame);
    }
}
