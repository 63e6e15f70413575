//! Frames that no replay can match, for `verify` to explain.

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Descriptor, Gpu, Needs, Stage};
use ash::vk::{self, BufferUsageFlags as Usage};

/// A shader reads the clock into `clock`, which is then copied to the older buffer `echo`. With a window, that is
/// copied on to the first pixel of `color`.
pub fn clock(options: &Options) {
    let mut features = vk::PhysicalDeviceShaderClockFeaturesKHR::default().shader_subgroup_clock(true);
    let extensions = &[ash::khr::shader_clock::NAME];
    let gpu = Gpu::new(options, Needs { extensions, more: vec![&mut features], ..Needs::default() });
    let echo = gpu.buffer("echo", Usage::TRANSFER_DST | Usage::TRANSFER_SRC, &[0u64]);
    let color = gpu.color_image("color", SIZE);
    let clock = gpu.buffer("clock", Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC, &[0u64]);
    let set = gpu.set(&[Descriptor::Storage(&clock)]);
    let pipeline = gpu.compute_pipeline("clock", spirv!("clock.comp"), &set);

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        frame.commands.memory_barrier();
        frame.commands.bind(&pipeline, Some(&set));
        call!(gpu.device.cmd_dispatch(frame.commands.raw, 1, 1, 1));
        frame.commands.memory_barrier();
        call!(gpu.device.cmd_copy_buffer(
            frame.commands.raw,
            clock.raw,
            echo.raw,
            &[vk::BufferCopy::default().size(8)]
        ));
        if options.window {
            frame.commands.clear(&color, BLACK);
            frame.commands.memory_barrier();
            frame.commands.copy_to_image(&echo, &color, 0, 1);
        }
        stage.end(&frame);
    }
}

/// Each submit clears `color`, to white in frame `--at` alone, and copies the first four bytes of its memory to `stolen`, through a buffer
/// that is bound over it. The spec leaves those bytes undefined, and lavapipe gives the white.
pub fn undefined_alias(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let color = gpu.color_image("color", SIZE);
    let stolen = gpu.buffer("stolen", Usage::TRANSFER_DST, &[0u32]);
    let info = vk::BufferCreateInfo::default().size(4).usage(Usage::TRANSFER_SRC);
    let alias = gpu.own(call!(gpu.device.create_buffer(&info, None)), ash::Device::destroy_buffer);
    call!(gpu.device.bind_buffer_memory(alias, color.memory, 0)).unwrap();

    let mut stage = Stage::new(&gpu, options, None, 1);
    while let Some(frame) = stage.begin() {
        frame.commands.clear(&color, [if frame.number == options.at { 255 } else { 0 }; 4]);
        frame.commands.memory_barrier();
        call!(gpu.device.cmd_copy_buffer(frame.commands.raw, alias, stolen.raw, &[vk::BufferCopy::default().size(4)]));
        stage.end(&frame);
    }
}

/// In frame `--at`, a dispatch runs until a moment 300 ms ahead, which has long passed in any replay. The shader's
/// clock is taken to count nanoseconds, so this is for lavapipe.
pub fn deadline(options: &Options) {
    let mut features = vk::PhysicalDeviceShaderClockFeaturesKHR::default().shader_subgroup_clock(true);
    let extensions = &[ash::khr::shader_clock::NAME];
    let gpu = Gpu::new(options, Needs { extensions, more: vec![&mut features], ..Needs::default() });
    let origin = gpu.buffer("origin", Usage::STORAGE_BUFFER, &[0u32]);
    let set = gpu.set(&[Descriptor::Storage(&origin)]);
    let pipeline = gpu.compute_pipeline("deadline", spirv!("deadline.comp"), &set);

    let (mut stage, mut start) = (Stage::new(&gpu, options, None, 1), std::time::Instant::now());
    while let Some(frame) = stage.begin() {
        // lavapipe cuts a long loop short, so the time is spread over many groups.
        let (deadline, groups): ([u32; 2], _) = match frame.number {
            // The second time, no compiling comes between the host's clock and the shader's.
            0 | 1 => {
                start = std::time::Instant::now();
                ([0, 0], 1)
            }
            number if number == options.at => {
                ([(start.elapsed().as_nanos() + 300_000_000) as u32, 1_000_000_000], 2048)
            }
            _ => ([1, 0], 2048),
        };
        frame.commands.memory_barrier();
        frame.commands.bind(&pipeline, Some(&set));
        frame.commands.push(&pipeline, &deadline);
        call!(gpu.device.cmd_dispatch(frame.commands.raw, groups, 1, 1));
        stage.end(&frame);
    }
}
