//! A variant's stage keeps the program's mappings to descriptor heaps, and gains one for its buffer.

use framelight_schema::{Struct, Value, f};
use std::ffi::c_void;

const MAPPING: u64 = 1000135005;
const MAPPING_INFO: u64 = 1000135006;
const ANY_RESOURCE: u64 = 0x7fff_ffff;

/// A `VkShaderDescriptorSetAndBindingMappingInfoEXT` with its array.
pub struct Mappings {
    info: Box<[u64; 4]>,
    _list: Vec<[u64; 12]>,
}

fn list_of(stage: Value<'_>) -> Value<'_> {
    stage.next(Struct::VkShaderDescriptorSetAndBindingMappingInfoEXT).get(f::pMappings)
}

/// The lowest set that no stage maps.
pub fn free_set<'a>(stages: impl Iterator<Item = Value<'a>>) -> u32 {
    let mapped: Vec<_> = stages.flat_map(|it| list_of(it).iter()).map(|it| it.get(f::descriptorSet).u32()).collect();
    (0..).find(|set| !mapped.contains(set)).unwrap_or(0)
}

impl Mappings {
    /// `buffer` is a set, whose binding 0 is mapped to that constant offset in the resource heap.
    pub fn new(stage: Value, buffer: Option<(u32, u64)>) -> Self {
        // SAFETY: the elements are `VkDescriptorSetAndBindingMappingEXT`, which has this size and alignment.
        let mut list = unsafe { list_of(stage).as_slice::<[u64; 12]>() }.to_vec();
        list.extend(
            buffer.map(|(set, offset)| [MAPPING, 0, set.into(), ANY_RESOURCE << 32 | 1, 0, offset, 0, 0, 0, 0, 0, 0]),
        );
        Self { info: Box::new([MAPPING_INFO, 0, list.len() as u64, list.as_ptr() as u64]), _list: list }
    }

    pub fn as_next(&self) -> *const c_void {
        self.info.as_ptr().cast()
    }
}
