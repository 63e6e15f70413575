//! `color` is filled with the frame's colour, from a uniform that is still red when the draw is submitted.
//!
//! The submit waits for an event, which the host sets only after writing the uniform. Vulkan once allowed that and no
//! longer does, and a GPU may time out on it, so this is for lavapipe with no validation.

use super::SIZE;
use crate::Options;
use crate::harness::patches::WRONG;
use crate::harness::{
    BLACK, Commands, Descriptor, Gpu, Graphics, Needs, Quad, Stage, Target, color_of_frame, normalised,
};
use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stages};

pub fn run(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(&gpu, &color, None, Some(BLACK));
    let paint = gpu.buffer("paint", vk::BufferUsageFlags::UNIFORM_BUFFER, &normalised(BLACK));
    let set = gpu.set(&[Descriptor::Uniform(&paint, 0)]);
    let graphics = Graphics { fragment: spirv!("uniform.frag"), set: Some(&set), ..Graphics::default() };
    let pipeline = gpu.graphics_pipeline("paint", &target, graphics);
    let (buffer, done) = (gpu.command_buffer(), gpu.unsignalled_fence());
    let event = gpu.event();
    let barriers =
        [vk::MemoryBarrier::default().src_access_mask(Access::HOST_WRITE).dst_access_mask(Access::UNIFORM_READ)];

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        paint.write(0, &normalised(WRONG));
        let commands = Commands::begin(&gpu, buffer);
        call!(gpu.device.cmd_wait_events(buffer, &[event], Stages::HOST, Stages::FRAGMENT_SHADER, &barriers, &[], &[]));
        target.pass(commands, || commands.draw_quad(&pipeline, Some(&set), Quad::covering(&color, BLACK)));
        commands.submit(vk::SubmitInfo::default(), done);
        paint.write(0, &normalised(color_of_frame(frame.number)));
        call!(gpu.device.set_event(event)).unwrap();
        gpu.wait_and_reset(done);
        call!(gpu.device.reset_event(event)).unwrap();
        stage.end(&frame);
    }
}
