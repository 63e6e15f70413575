//! Compute with no window: each frame adds N to word N of the 64 in the buffer `counters`, which start at 0.

use crate::Options;
use crate::harness::{Descriptor, Gpu, Needs, Stage};
use ash::vk;

pub fn run(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let counters = gpu.buffer("counters", vk::BufferUsageFlags::STORAGE_BUFFER, &[0u32; 64]);
    let set = gpu.set(&[Descriptor::Storage(&counters)]);
    let pipeline = gpu.compute_pipeline("count", spirv!("count.comp"), &set);

    let mut stage = Stage::new(&gpu, options, None, 2);
    while let Some(frame) = stage.begin() {
        frame.commands.memory_barrier();
        frame.commands.bind(&pipeline, Some(&set));
        call!(gpu.device.cmd_dispatch(frame.commands.raw, 4, 1, 1));
        stage.end(&frame);
    }
}
