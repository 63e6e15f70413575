//! One command buffer of 100,000 scissors is recorded once, and submitted `--frames` times. Nothing is drawn.

use crate::Options;
use crate::harness::{Commands, Gpu, Needs};
use ash::vk;

pub fn run(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let (commands, done) = (Commands { gpu: &gpu, raw: gpu.command_buffer() }, gpu.unsignalled_fence());
    call!(gpu.device.begin_command_buffer(commands.raw, &Default::default())).unwrap();
    (0..100_000).for_each(|_| commands.scissor(0, 1));
    call!(gpu.device.end_command_buffer(commands.raw)).unwrap();
    for _ in 0..options.frames {
        call!(gpu.device.queue_submit(gpu.queue, &[vk::SubmitInfo::default().command_buffers(&[commands.raw])], done))
            .unwrap();
        gpu.wait_and_reset(done);
    }
}
