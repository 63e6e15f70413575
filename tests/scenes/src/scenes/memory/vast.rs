//! 640 MiB stay mapped, and nearly all of it is never written.
//!
//! Frame N writes 65,536 words at one of four places that lie far apart and start within a page, and copies them to
//! the buffer `copied`. Every fifth word is N, and the others are their own positions. One draw reads the first four.
//!
//! The variant `filled` fills all of it in frame 4, and ends by printing the most memory that it has held.

use super::*;
use crate::Options;
use crate::harness::{Needs, Stage};

const MAPPED: u64 = 640 << 20;

pub fn run(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let memory = owned_block(&gpu, MAPPED);
    let vast = gpu.own(Ok(buffer_in(&gpu, "vast", memory, buffer_info(MAPPED))), ash::Device::destroy_buffer);
    let mapping = Mapping::of(&gpu, memory, 0, MAPPED);
    let copied = gpu.buffer("copied", Usage::TRANSFER_DST | Usage::UNIFORM_BUFFER, &vec![0u8; BLOCK as usize]);
    let color = gpu.color_image("color", SIZE);
    let stripes = Stripes::of_uniforms(&gpu, &color, &[(copied.raw, 0)]);

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        if options.variant == "filled" && frame.number == 4 {
            mapping.with(|all| all.fill(7));
        }
        let offset = frame.number % 4 * (MAPPED / 4) + 100;
        let word = |position: u32| if position.is_multiple_of(5) { frame.number as u32 } else { position };
        mapping.write(offset, &(0..BLOCK as u32 / 4).map(word).collect::<Vec<_>>());
        let region = vk::BufferCopy { src_offset: offset, dst_offset: 0, size: BLOCK };
        frame.commands.memory_barrier();
        call!(gpu.device.cmd_copy_buffer(frame.commands.raw, vast, copied.raw, &[region]));
        frame.commands.memory_barrier();
        stripes.draw(frame.commands);
        stage.end(&frame);
    }
    if options.variant == "filled" {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        println!("{}", status.lines().find(|line| line.starts_with("VmHWM")).unwrap());
    }
}
