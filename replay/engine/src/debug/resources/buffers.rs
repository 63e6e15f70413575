//! Push constants, buffers and device addresses.

use super::Reader;
use crate::buffer::Wanted;
use crate::error::{Error, Result};
use framelight_model::reads::Bytes;
use framelight_shader::patch::Slot;
use framelight_shader::run::Memory;
use framelight_state::Id;
use rustc_hash::FxHashMap;

/// Each costs a submit, whose time hardly depends on this.
const PAGE_SIZE: u64 = 64 << 10;
/// A shader that strides through a huge buffer must not bring all of it here.
const MOST_PAGES: usize = 4096;

/// By buffer and number.
pub type Pages = FxHashMap<(Id, u64), Vec<u8>>;

impl Reader<'_, '_> {
    /// What lies out of bounds reads as zeros, as it does with robust access.
    pub(super) fn read_memory(&mut self, memory: Memory, offset: u64, bytes: &mut [u8]) -> Result<bool> {
        let (source, offset) = match memory {
            Memory::PushConstants => (Bytes::Inline(self.bound.push_constants), offset),
            Memory::Bound(slot) => (self.bound.textures.bytes(slot), offset),
            Memory::Addressed => (self.addressed(offset), 0),
            Memory::Shared => return Ok(false),
        };
        bytes.fill(0);
        if offset.checked_add(bytes.len() as u64).is_none_or(|end| end > source.size()) {
            return Ok(false);
        }
        match source {
            Bytes::Inline(all) => bytes.copy_from_slice(&all[offset as usize..][..bytes.len()]),
            Bytes::InBuffer(range) => self.read_buffer(range.buffer, range.offset + offset, bytes)?,
        }
        Ok(true)
    }

    pub(super) fn size_of(&self, slot: Slot) -> u64 {
        self.bound.textures.bytes(slot).size()
    }

    /// From an address to the end of its buffer.
    fn addressed(&self, address: u64) -> Bytes<'static> {
        let capture = &self.replay.capture;
        let place = capture.addresses().find(address, self.bound.event);
        place.map_or(Bytes::Inline(&[]), |place| Bytes::within(capture, place.buffer, place.offset, u64::MAX))
    }

    fn read_buffer(&mut self, buffer: Id, mut offset: u64, mut bytes: &mut [u8]) -> Result<()> {
        while !bytes.is_empty() {
            let key = (buffer, offset / PAGE_SIZE);
            if !self.bound.pages.contains_key(&key) {
                self.get_ready()?;
                let page = Wanted::find(&self.replay.capture, buffer, key.1 * PAGE_SIZE, Some(PAGE_SIZE))?;
                if self.bound.pages.len() == MOST_PAGES {
                    self.bound.pages.clear();
                }
                self.bound.pages.insert(key, page.read(self.replay)?);
            }
            let known = self.bound.pages[&key].get((offset % PAGE_SIZE) as usize..).filter(|known| !known.is_empty());
            let known =
                known.ok_or_else(|| Error::Damaged("a descriptor reaches past the end of its buffer".into()))?;
            let (part, rest) = bytes.split_at_mut(known.len().min(bytes.len()));
            part.copy_from_slice(&known[..part.len()]);
            (offset, bytes) = (offset + part.len() as u64, rest);
        }
        Ok(())
    }
}
