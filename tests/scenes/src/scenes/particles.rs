//! Buffers with known contents. Each frame fills `particles` with the word 7, except its first, which counts the
//! frames. An indirect dispatch of 3×1×1 then makes particle `i` {(i, 0.25, -1.5), i + 100, [(1, 3), (2, 4)]}, from
//! the row-major matrix [[1, 2], [3, 4]] and the step that lie at offset 256 of `settings`.
//!
//! `particles` has 16 bytes and then room for 1,000 particles of 32. With `--variant MIB` it has that size.

use crate::Options;
use crate::harness::{Descriptor, Gpu, Needs, Stage};
use ash::vk::{self, BufferUsageFlags as Usage};

const SMALL: usize = 16 + 1000 * 32;

pub fn run(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let device = &gpu.device;
    let size = options.variant.parse().map_or(SMALL, |mebibytes: usize| mebibytes << 20);
    let particles = gpu.buffer("particles", Usage::STORAGE_BUFFER | Usage::TRANSFER_DST, &vec![0u8; size]);
    let settings = gpu.buffer("settings", Usage::UNIFORM_BUFFER, &[0f32; 64 + 12]);
    settings.write(256, &[1f32, 2.0, 0.0, 0.0, 3.0, 4.0, 0.0, 0.0, 0.25]);
    let groups = gpu.buffer("groups", Usage::INDIRECT_BUFFER, &[9u32, 3, 1, 1]);
    let stand_in = gpu.buffer("stand-in", Usage::STORAGE_BUFFER, &[0u32]);
    let set = gpu.set(&[Descriptor::Uniform(&settings, 256), Descriptor::Storage(&stand_in)]);
    // A descriptor may not cover a gigabyte.
    let range = [vk::DescriptorBufferInfo { buffer: particles.raw, offset: 0, range: SMALL as u64 }];
    let write = vk::WriteDescriptorSet::default().dst_set(set.raw).dst_binding(1).buffer_info(&range);
    call!(device.update_descriptor_sets(&[write.descriptor_type(vk::DescriptorType::STORAGE_BUFFER)], &[]));
    let pipeline = gpu.compute_pipeline("particles", spirv!("particles.comp"), &set);

    let mut stage = Stage::new(&gpu, options, None, 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        call!(device.cmd_fill_buffer(commands.raw, particles.raw, 4, vk::WHOLE_SIZE, 7));
        commands.memory_barrier();
        commands.bind(&pipeline, Some(&set));
        call!(device.cmd_dispatch_indirect(commands.raw, groups.raw, 4));
        stage.end(&frame);
    }
}
