//! Where an object lies in memory, and what lies beside it.

use super::values::named;
use crate::Capture;
use framelight_protocol::{Allocation, Field, Resident, Value};
use framelight_schema::{Handle, Struct, f};
use framelight_state::saved::{Detail, Object};

impl Capture {
    /// The allocation that an object is, or is bound to.
    pub(super) fn allocation(&self, object: &Object) -> Option<Allocation> {
        let id = self.binding(object.id).map_or(object.id, |binding| binding.memory);
        let size = self.create_info(self.object_of(Handle::DeviceMemory, id)?).get(f::allocationSize).u64();
        let resident = |other: &Object| {
            let binding = self.binding(other.id).filter(|binding| binding.memory == id)?;
            let bytes = binding.offset..binding.offset.saturating_add(binding.size);
            Some(Resident { link: self.link(other.kind, other.id), bytes })
        };
        let mut residents: Vec<_> = self.manifest.objects.iter().filter_map(resident).collect();
        residents.sort_by_key(|resident| resident.bytes.start);
        Some(Allocation { memory: self.link(Handle::DeviceMemory, id), size, residents })
    }

    /// The properties whose names start with `memory`.
    pub(super) fn memory_properties(&self, object: &Object, allocation: Option<&Allocation>) -> Vec<Field> {
        let Some(allocation) = allocation else {
            let reason = match object.detail {
                Detail::SwapchainImage { .. } => "the swapchain's own",
                // A sparse resource stands for its own memory.
                _ if self.binding(object.id).is_some_and(|it| it.memory == object.id) => "sparse, bound page by page",
                Detail::Buffer { .. } | Detail::Image { .. } => "none is bound",
                _ => return Vec::new(),
            };
            return vec![Field::new("memory", Value::Missing(reason.into()))];
        };
        let mut fields = Vec::new();
        if let Some(own) = allocation.residents.iter().find(|resident| resident.link.id == object.id) {
            let overlaps = allocation.residents.iter().filter(|other| other.overlaps(own));
            fields.extend([
                Field::new("memory", allocation.memory.clone()),
                Field::new("memory_offset", own.bytes.start),
                Field::new("memory_size", own.bytes.end - own.bytes.start),
                Field::new("memory_shared_with", overlaps.map(|it| it.link.clone().into()).collect::<Vec<Value>>()),
            ]);
        }
        let info = self.create_info_of(Handle::DeviceMemory, allocation.memory.id);
        let index = info.get(f::memoryTypeIndex).u32();
        fields.extend([Field::new("memory_allocation_size", allocation.size), Field::new("memory_type", index)]);
        if let Some(&flags) = self.summary.system.memory_types.get(index as usize) {
            fields.push(Field::new("memory_properties", named("VkMemoryPropertyFlagBits", flags)));
        }
        if let Some(&(heap, size)) = self.summary.system.memory_heaps.get(index as usize) {
            fields.extend([Field::new("memory_heap", heap), Field::new("memory_heap_size", size)]);
        }
        let dedicated = info.next(Struct::VkMemoryDedicatedAllocateInfo);
        let is_dedicated = [f::image, f::buffer].iter().any(|name| dedicated.get(*name).handle() != 0);
        fields.extend(is_dedicated.then(|| Field::new("memory_dedicated", true)));
        fields
    }
}
