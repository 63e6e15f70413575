//! What the bytes in a program's descriptor buffers mean.
//!
//! Only the driver can read them, but each descriptor is a copy of something that `vkGetDescriptorEXT` returned.

use crate::Id;
use crate::descriptors::{Descriptor, kind};
use serde::{Deserialize, Serialize};

/// `VkDescriptorSetLayoutCreateFlagBits`.
pub mod layout_flag {
    pub const PUSH: u64 = 0x1;
    pub const DESCRIPTOR_BUFFER: u64 = 0x10;
    pub const EMBEDDED_SAMPLERS: u64 = 0x20;
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Dictionary {
    pub encoding: Encoding,
    /// For descriptor heaps, with the types that the program has written.
    pub heap_encoding: Encoding,
    /// The image views and samplers that were only described for a heap, ascending.
    pub described: Vec<Id>,
    pub layouts: Vec<(Id, SetOffsets)>,
    /// What the driver returned, and for what. Bytes occur again if it reused them for a later object.
    /// Where [`is_addressed`], the descriptor has no resource, and its offset is a device address.
    pub entries: Vec<(Vec<u8>, Descriptor)>,
}

/// How one driver stores descriptors.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Encoding {
    /// For each type of descriptor.
    pub sizes: Vec<(u32, u64)>,
    /// An array of combined image samplers has all its images first, and then its samplers.
    pub splits_combined_arrays: bool,
}

/// Where a set layout puts its bindings.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SetOffsets {
    pub size: u64,
    /// By ascending binding number.
    pub bindings: Vec<u64>,
}

impl Encoding {
    /// 0 for a type that it lacks.
    pub fn size_of(&self, kind: u32) -> usize {
        self.sizes.iter().find(|(other, _)| *other == kind).map_or(0, |(_, size)| *size as usize)
    }
}

/// Whether a program describes this type of descriptor by an address rather than by a handle.
pub fn is_addressed(kind: u32) -> bool {
    matches!(kind, kind::UNIFORM_TEXEL_BUFFER..=kind::STORAGE_BUFFER | kind::ACCELERATION_STRUCTURE)
}
