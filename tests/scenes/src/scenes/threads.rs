//! Four threads record and submit at once. Each makes, fills, copies from and destroys a buffer four times a frame, so
//! the driver hands the same handles from thread to thread. Word W of the 16 in `words` ends as 100 × frame + W.
//! `color` is then filled with the frame's colour.
//!
//! One more thread waits, from before the frame, for a timeline value that is signalled only after the present.
//! With `--variant exit`, another thread ends the process just after frame `--at`, destroying nothing.

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Gpu, Graphics, Needs, Quad, Stage, Target, color_of_frame};
use ash::vk;
use std::sync::Mutex;
use std::thread;

const ROUNDS: u32 = 4;

struct Worker<'a> {
    device: &'a ash::Device,
    queue: &'a Mutex<vk::Queue>,
    words: vk::Buffer,
}

impl Worker<'_> {
    fn set_word(&self, word: u32, value: u32) {
        let device = self.device;
        let usage = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let scratch = call!(device.create_buffer(&vk::BufferCreateInfo::default().size(4).usage(usage), None)).unwrap();
        let needs = call!(device.get_buffer_memory_requirements(scratch));
        let info = vk::MemoryAllocateInfo::default().memory_type_index(needs.memory_type_bits.trailing_zeros());
        let memory = call!(device.allocate_memory(&info.allocation_size(needs.size), None)).unwrap();
        call!(device.bind_buffer_memory(scratch, memory, 0)).unwrap();
        let pool = call!(device.create_command_pool(&Default::default(), None)).unwrap();
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let buffers = call!(device.allocate_command_buffers(&info)).unwrap();
        let done = call!(device.create_fence(&Default::default(), None)).unwrap();

        call!(device.begin_command_buffer(buffers[0], &Default::default())).unwrap();
        call!(device.cmd_fill_buffer(buffers[0], scratch, 0, 4, value));
        let (stage, write) = (vk::PipelineStageFlags::TRANSFER, vk::AccessFlags::TRANSFER_WRITE);
        let barrier =
            vk::MemoryBarrier::default().src_access_mask(write).dst_access_mask(write | vk::AccessFlags::TRANSFER_READ);
        call!(device.cmd_pipeline_barrier(buffers[0], stage, stage, Default::default(), &[barrier], &[], &[]));
        let region = vk::BufferCopy { src_offset: 0, dst_offset: u64::from(word) * 4, size: 4 };
        call!(device.cmd_copy_buffer(buffers[0], scratch, self.words, &[region]));
        call!(device.end_command_buffer(buffers[0])).unwrap();
        let submit = [vk::SubmitInfo::default().command_buffers(&buffers)];
        call!(device.queue_submit(*self.queue.lock().unwrap(), &submit, done)).unwrap();
        call!(device.wait_for_fences(&[done], true, u64::MAX)).unwrap();

        call!(device.destroy_fence(done, None));
        call!(device.destroy_command_pool(pool, None));
        call!(device.destroy_buffer(scratch, None));
        call!(device.free_memory(memory, None));
    }
}

pub fn run(options: &Options) {
    let mut timelines = vk::PhysicalDeviceTimelineSemaphoreFeatures::default().timeline_semaphore(true);
    let gpu = Gpu::new(options, Needs { more: vec![&mut timelines], ..Needs::default() });
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(&gpu, &color, None, Some(BLACK));
    let pipeline = gpu.graphics_pipeline("flat", &target, Graphics::default());
    let words = gpu.buffer("words", vk::BufferUsageFlags::TRANSFER_DST, &[0u32; 16]);
    let (device, presented) = (&gpu.device, [gpu.timeline_semaphore()]);
    let worker = &Worker { device, queue: &Mutex::new(gpu.queue), words: words.raw };

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let (base, value) = (100 * frame.number as u32, [frame.number + 1]);
        thread::scope(|scope| {
            scope.spawn(|| {
                let wait = vk::SemaphoreWaitInfo::default().semaphores(&presented).values(&value);
                call!(device.wait_semaphores(&wait, u64::MAX)).unwrap();
            });
            thread::scope(|scope| {
                for first in (0..16).step_by(ROUNDS as usize) {
                    scope.spawn(move || (first..first + ROUNDS).for_each(|word| worker.set_word(word, base + word)));
                }
            });
            let quad = Quad::covering(&color, color_of_frame(frame.number));
            target.pass(frame.commands, || frame.commands.draw_quad(&pipeline, None, quad));
            stage.end(&frame);
            let mut values = vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&value);
            let signal = vk::SubmitInfo::default().signal_semaphores(&presented).push_next(&mut values);
            call!(device.queue_submit(gpu.queue, &[signal], vk::Fence::null())).unwrap();
        });
        if options.variant == "exit" && frame.number == options.at {
            gpu.wait_idle();
            thread::spawn(|| std::process::exit(9)).join().unwrap();
        }
    }
}
