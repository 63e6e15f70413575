//! The replay's buffers, by the addresses that the program knew them by.

use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::objects::{AddressMap, Handles};
use ash::vk;
use framelight_model::Capture;
use framelight_state::rays::Input;
use std::rc::Rc;

#[derive(Clone, Copy)]
pub struct ProgramMemory<'a> {
    pub gpu: &'a Rc<Gpu>,
    pub capture: &'a Capture,
    pub handles: &'a Handles,
    pub addresses: &'a AddressMap,
    /// Addresses are reused, so they mean what they did at this event.
    pub event: usize,
}

impl ProgramMemory<'_> {
    pub(super) fn translate(&self, address: u64) -> Result<u64> {
        self.addresses.translate(self.capture, address, self.event).ok_or_else(|| self.stray(address))
    }

    pub(super) fn stray(&self, address: u64) -> Error {
        Error::Replay(format!(
            "{} reads address {address:#x}, which is not within a live buffer; running it could fault the GPU. Check \
             the addresses and sizes that the program gives it",
            self.capture.call_name(self.event)
        ))
    }

    /// Runs what is recorded, and returns as much of each input as lies in its buffer.
    pub(super) fn read(&self, inputs: &[Input]) -> Result<Vec<Vec<u8>>> {
        let mut total = 0;
        let copies = inputs.iter().map(|input| {
            let place = self.capture.addresses().find(input.address, self.event)?;
            let size = self.capture.buffer_size(place.buffer)?.saturating_sub(place.offset).min(input.size);
            total += size;
            let region = vk::BufferCopy { src_offset: place.offset, dst_offset: total - size, size };
            (size > 0).then_some((place.buffer, region))
        });
        let copies: Vec<_> = copies.collect();
        if total == 0 {
            return Ok(vec![Vec::new(); inputs.len()]);
        }
        let staging = self.gpu.readback(total)?;
        self.gpu.barrier();
        for (buffer, region) in copies.iter().flatten() {
            self.gpu.copy_buffer(self.handles.get(*buffer), staging.handle(), &[*region]);
        }
        let bytes = staging.read()?;
        let part =
            |(_, region): (_, vk::BufferCopy)| bytes[region.dst_offset as usize..][..region.size as usize].to_vec();
        Ok(copies.into_iter().map(|copy| copy.map(part).unwrap_or_default()).collect())
    }

    /// As [`Self::read`], for one input that must be there in full.
    pub(super) fn read_whole(&self, input: Input) -> Result<Vec<u8>> {
        let bytes = self.read(&[input])?.pop().filter(|bytes| bytes.len() as u64 == input.size);
        bytes.ok_or_else(|| self.stray(input.address))
    }
}
