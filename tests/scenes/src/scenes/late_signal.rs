//! `color` is filled with the frame's colour, from a uniform that is still red when the draw is submitted.
//!
//! The submit waits for a timeline value. Only then is the uniform written and the value signalled: by another thread
//! in odd frames, and with a larger value in every third. With no window the submit ends the frame, so each frame
//! starts with the last one's submit and fence pending, and ends before its own signal.

use super::SIZE;
use crate::Options;
use crate::harness::{
    BLACK, Commands, Descriptor, Gpu, Graphics, Needs, Quad, Stage, Target, color_of_frame, normalised,
};
use ash::vk;

pub fn run(options: &Options) {
    let mut timelines = vk::PhysicalDeviceTimelineSemaphoreFeatures::default().timeline_semaphore(true);
    let gpu = Gpu::new(options, Needs { more: vec![&mut timelines], ..Needs::default() });
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(&gpu, &color, None, Some(BLACK));
    let paint = gpu.buffer("paint", vk::BufferUsageFlags::UNIFORM_BUFFER, &normalised(BLACK));
    let set = gpu.set(&[Descriptor::Uniform(&paint, 0)]);
    let graphics = Graphics { fragment: spirv!("uniform.frag"), set: Some(&set), ..Graphics::default() };
    let pipeline = gpu.graphics_pipeline("paint", &target, graphics);
    let (buffer, done) = (gpu.command_buffer(), gpu.unsignalled_fence());

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        paint.write(0, &normalised([255, 0, 0, 255]));
        let commands = Commands::begin(&gpu, buffer);
        target.pass(commands, || commands.draw_quad(&pipeline, Some(&set), Quad::covering(&color, BLACK)));
        // One for each frame, as validation 1.3.239 takes an earlier signal by the host to be pending still.
        let (ready, awaited) = ([gpu.timeline_semaphore()], [2 * frame.number + 1]);
        let mut values = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&awaited);
        let submit = vk::SubmitInfo::default().wait_semaphores(&ready).push_next(&mut values);
        commands.submit(submit.wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS]), done);

        paint.write(0, &normalised(color_of_frame(frame.number)));
        let (device, value) = (&gpu.device, awaited[0] + u64::from(frame.number.is_multiple_of(3)));
        let signal = || {
            call!(device.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(ready[0]).value(value)))
                .unwrap()
        };
        if frame.number % 2 == 1 {
            std::thread::scope(|scope| _ = scope.spawn(signal));
        } else {
            signal();
        }
        gpu.wait_and_reset(done);
        stage.end(&frame);
    }
}
