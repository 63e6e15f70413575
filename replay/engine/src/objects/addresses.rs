//! From the program's device addresses to the replay's.
//!
//! The replay's memory holds the program's addresses, as the capture does. They are translated where they are used.

use super::Handles;
use crate::gpu::Gpu;
use framelight_model::Capture;
use framelight_state::Id;
use rustc_hash::FxHashMap;

pub struct AddressMap {
    /// The replay's address of each buffer that had one.
    starts: FxHashMap<Id, u64>,
    /// The program's address and the replay's of each acceleration structure, for shaders that name one by address.
    pub structures: Vec<(u64, u64)>,
}

impl AddressMap {
    /// The buffers have been bound.
    pub fn new(gpu: &Gpu, capture: &Capture, handles: &Handles) -> Self {
        let buffers = capture.addresses().buffers().iter();
        Self {
            structures: Vec::new(),
            starts: buffers.filter_map(|it| Some((it.id, gpu.address_of(handles.get(it.id))?))).collect(),
        }
    }

    /// The replay's address of a buffer's first byte.
    pub fn start_of(&self, buffer: Id) -> Option<u64> {
        self.starts.get(&buffer).copied()
    }

    /// The replay's address of the acceleration structure that had this one in the program.
    pub fn structure_at(&self, address: u64) -> Option<u64> {
        self.structures.iter().rfind(|(original, _)| *original == address).map(|(_, own)| *own)
    }

    /// For an address that a mapping follows, to a buffer or an acceleration structure. Null if it leads to neither.
    pub fn mapped(&self, capture: &Capture, address: u64, event: usize) -> u64 {
        self.structure_at(address).or_else(|| self.translate(capture, address, event)).unwrap_or(0)
    }

    /// The replay's address for one that the program used at an event. `None` if it lies in no saved buffer.
    pub fn translate(&self, capture: &Capture, address: u64, event: usize) -> Option<u64> {
        let place = capture.addresses().find(address, event)?;
        Some(self.start_of(place.buffer)? + place.offset)
    }
}
