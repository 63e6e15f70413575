//! The tables through which shaders translate the program's addresses, and the patching that makes them do so.

use super::AddressMap;
use crate::error::{Error, Result};
use crate::gpu::{Buffer, Gpu, Placement};
use ash::vk;
use framelight_model::Capture;
use framelight_schema::{Handle, Struct, ValueMut, f};
use framelight_shader::patch::{AddressTable, Relocation};
use std::rc::Rc;

/// Keeps each part of the buffer aligned for any access.
const ALIGNMENT: u64 = 256;

pub struct Relocator {
    gpu: Rc<Gpu>,
    /// The two dummies, then the two tables.
    buffer: Buffer,
    relocation: Relocation,
    /// The events at which an address comes to mean another buffer.
    changes: Vec<usize>,
    /// How many of those the table has seen.
    loaded: Option<usize>,
}

impl Relocator {
    /// `None` on a device without addresses.
    pub fn new(gpu: &Rc<Gpu>, capture: &Capture) -> Result<Option<Self>> {
        if !gpu.traits.buffer_addresses {
            return Ok(None);
        }
        let counts =
            [capture.addresses().layout(0).len(), capture.objects_of(Handle::AccelerationStructureKHR).count()];
        let rows = counts.map(AddressTable::rows_for);
        let sizes = rows.map(|rows| AddressTable::size_of(rows).next_multiple_of(ALIGNMENT));
        let tables = 2 * Relocation::DUMMY_SIZE;
        let usage = vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS | vk::BufferUsageFlags::STORAGE_BUFFER;
        let buffer = gpu.buffer(tables + sizes[0] + sizes[1], usage, Placement::Device)?;
        let Some(zeros) = gpu.address_of(buffer.handle()) else { return Ok(None) };
        gpu.zero_buffer(buffer.handle(), 0..buffer.size)?;
        let relocation = Relocation {
            zeros,
            sink: zeros + Relocation::DUMMY_SIZE,
            buffers: AddressTable { address: zeros + tables, rows: rows[0] },
            structures: AddressTable { address: zeros + tables + sizes[0], rows: rows[1] },
        };
        Ok(Some(Self { gpu: gpu.clone(), buffer, relocation, changes: capture.addresses().changes(), loaded: None }))
    }

    /// `None` if the code follows no address.
    pub fn patch(&self, words: &[u32]) -> Result<Option<Vec<u32>>> {
        let damaged = |error| Error::Damaged(format!("a shader could not be patched, as {error}"));
        self.relocation.apply(words).map_err(damaged)
    }

    /// Patches all the SPIR-V in the create info of a module, a shader object or a pipeline.
    pub fn patch_creation(&self, mut info: ValueMut) -> Result<()> {
        for name in [f::pStages, f::stage] {
            for index in 0..info.read().get(name).len() {
                self.patch_holder(info.by_ref().get(name).at(index).next(Struct::VkShaderModuleCreateInfo))?;
            }
        }
        self.patch_holder(info)
    }

    fn patch_holder(&self, mut holder: ValueMut) -> Result<()> {
        let code = holder.read().get(f::pCode).bytes().as_chunks().0;
        let words: Vec<_> = code.iter().map(|word| u32::from_le_bytes(*word)).collect();
        if words.first() == Some(&framelight_shader::spirv::MAGIC_NUMBER)
            && let Some(patched) = self.patch(&words)?
        {
            // SAFETY: `pCode` is words or bytes, and no other array shares `codeSize`.
            unsafe { holder.set_array(f::pCode, &patched) };
        }
        Ok(())
    }

    fn changes_by(&self, event: usize) -> usize {
        self.changes.partition_point(|change| *change <= event)
    }

    pub fn is_loaded_for(&self, event: usize) -> bool {
        self.loaded == Some(self.changes_by(event))
    }

    /// Fills the tables as of an event. The command buffer is outside any pass.
    pub fn load(&mut self, capture: &Capture, map: &AddressMap, event: usize) -> Result<()> {
        let buffers = capture.addresses().layout(event).into_iter().filter_map(|(range, buffer)| {
            let moved = map.start_of(buffer.id)? + (range.start - buffer.addresses.start);
            Some((range, moved))
        });
        let mut structures = map.structures.clone();
        structures.sort_by_key(|(address, _)| *address);
        let structures = structures.into_iter().map(|(address, moved)| (address..address.saturating_add(1), moved));
        let tables = self.relocation;
        self.gpu.barrier();
        self.write(tables.buffers, &tables.buffers.contents(buffers))?;
        self.write(tables.structures, &tables.structures.contents(structures))?;
        self.gpu.barrier();
        self.loaded = Some(self.changes_by(event));
        Ok(())
    }

    fn write(&self, table: AddressTable, bytes: &[u8]) -> Result<()> {
        let (staging, dst_offset) = (self.gpu.stage(bytes)?, table.address - self.relocation.zeros);
        let region = vk::BufferCopy { src_offset: 0, dst_offset, size: staging.size };
        self.gpu.copy_buffer(staging.handle(), self.buffer.handle(), &[region]);
        Ok(())
    }
}
