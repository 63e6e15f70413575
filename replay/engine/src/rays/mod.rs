//! Acceleration structures and shader binding tables, whose bytes only the program's own driver understood.
//!
//! Each structure gets storage of this driver's size, and is built from the inputs that the program's was. Instances
//! and tables stay in the replay's memory as the program wrote them; each use reads them back and makes its own copy.

mod build;
mod memory;
mod source;
mod structures;
mod tables;

pub use memory::ProgramMemory;
pub use structures::{Ready as ReadyChanges, Structures, StructuresSnapshot};
pub use tables::Trace;

use crate::error::{Error, Result};
use crate::gpu::{Buffer, Gpu, Placement};
use ash::vk::{self, BufferUsageFlags as Usage};
use std::rc::Rc;

/// No driver may ask more of a scratch buffer, a table or an input.
const ALIGNMENT: u64 = 256;

/// One of the engine's buffers, and an aligned address near its start.
struct Addressed {
    _buffer: Buffer,
    address: u64,
}

impl Addressed {
    fn new(gpu: &Rc<Gpu>, size: u64, usage: Usage) -> Result<Self> {
        Self::filled(gpu, size, usage, &[])
    }

    /// Callers place the barrier after.
    fn filled(gpu: &Rc<Gpu>, size: u64, usage: Usage, bytes: &[u8]) -> Result<Self> {
        let size = size.max(bytes.len() as u64).saturating_add(ALIGNMENT);
        let buffer = gpu.buffer(size, usage | Usage::SHADER_DEVICE_ADDRESS, Placement::Device)?;
        let start = gpu.address_of(buffer.handle()).ok_or_else(|| {
            Error::Unsupported(format!("{} has no device addresses; replay on a device that has", gpu.traits.name))
        })?;
        let address = start.next_multiple_of(ALIGNMENT);
        if !bytes.is_empty() {
            let region = vk::BufferCopy { src_offset: 0, dst_offset: address - start, size: bytes.len() as u64 };
            gpu.copy_buffer(gpu.stage(bytes)?.handle(), buffer.handle(), &[region]);
        }
        Ok(Self { _buffer: buffer, address })
    }
}

fn word(bytes: &[u8]) -> u64 {
    bytes.first_chunk().map_or(0, |word| u64::from_le_bytes(*word))
}
