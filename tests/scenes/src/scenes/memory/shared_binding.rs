//! The program and a shader write one page of one storage binding, with three frames in flight and no window.
//!
//! `shared` has 64 KiB of zeros, then three inputs and three sums. Before frame N the program sets input N mod 3 to
//! N+1, and the frame's slow dispatch adds that to sum N mod 3.

use super::*;
use crate::Options;
use crate::harness::{Needs, Stage};

pub fn run(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let shared = gpu.buffer("shared", Usage::STORAGE_BUFFER, &vec![0u8; BLOCK as usize]);
    let set = gpu.set(&[Descriptor::Storage(&shared)]);
    let pipeline = gpu.compute_pipeline("sum", spirv!("sum_slot.comp"), &set);

    let mut stage = Stage::new(&gpu, options, None, 3);
    while let Some(frame) = stage.begin() {
        shared.write((64 << 10) + 4 * frame.slot, &[frame.number as u32 + 1]);
        frame.commands.memory_barrier();
        frame.commands.bind(&pipeline, Some(&set));
        frame.commands.push(&pipeline, &(frame.slot as u32));
        call!(gpu.device.cmd_dispatch(frame.commands.raw, 32, 1, 1));
        stage.end(&frame);
    }
}
