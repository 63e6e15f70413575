//! Descriptor set layouts, and what updates put in sets.

use crate::{Id, Objects};
use framelight_schema::{Call, Struct, Value, f};
use serde::{Deserialize, Serialize};

/// `VkDescriptorType`.
pub mod kind {
    pub const SAMPLER: u32 = 0;
    pub const COMBINED_IMAGE_SAMPLER: u32 = 1;
    pub const SAMPLED_IMAGE: u32 = 2;
    pub const STORAGE_IMAGE: u32 = 3;
    pub const UNIFORM_TEXEL_BUFFER: u32 = 4;
    pub const STORAGE_TEXEL_BUFFER: u32 = 5;
    pub const UNIFORM_BUFFER: u32 = 6;
    pub const STORAGE_BUFFER: u32 = 7;
    pub const UNIFORM_BUFFER_DYNAMIC: u32 = 8;
    pub const STORAGE_BUFFER_DYNAMIC: u32 = 9;
    pub const INPUT_ATTACHMENT: u32 = 10;
    pub const INLINE_UNIFORM_BLOCK: u32 = 1000138000;
    pub const ACCELERATION_STRUCTURE: u32 = 1000150000;
    pub const MUTABLE: u32 = 1000351000;

    pub fn is_dynamic(kind: u32) -> bool {
        matches!(kind, UNIFORM_BUFFER_DYNAMIC | STORAGE_BUFFER_DYNAMIC)
    }
}

const BINDING_VARIABLE_COUNT: u32 = 0x8;
/// Bounds the memory that a damaged capture can ask for; drivers allow about a million.
const MAX_DESCRIPTORS: u32 = 1 << 23;

#[derive(Clone, Debug, Default)]
pub struct SetLayout {
    /// By ascending binding number.
    pub bindings: Vec<LayoutBinding>,
}

#[derive(Clone, Debug)]
pub struct LayoutBinding {
    pub binding: u32,
    pub kind: u32,
    pub count: u32,
    pub stages: u32,
    pub flags: u32,
    pub immutable_samplers: Vec<Id>,
}

impl SetLayout {
    /// From a `vkCreateDescriptorSetLayout`.
    pub fn from_creation(call: Call) -> Self {
        let info = call.get(f::pCreateInfo);
        let flags = info.next(Struct::VkDescriptorSetLayoutBindingFlagsCreateInfo).get(f::pBindingFlags);
        let bindings = info.get(f::pBindings).iter().enumerate().map(|(index, binding)| LayoutBinding {
            binding: binding.get(f::binding).u32(),
            kind: binding.get(f::descriptorType).u32(),
            count: binding.get(f::descriptorCount).u32().min(MAX_DESCRIPTORS),
            stages: binding.get(f::stageFlags).u32(),
            flags: flags.at(index).u32(),
            immutable_samplers: binding.get(f::pImmutableSamplers).iter().map(Value::handle).collect(),
        });
        let mut bindings: Vec<_> = bindings.collect();
        bindings.sort_by_key(|binding| binding.binding);
        Self { bindings }
    }

    pub fn of(objects: &(impl Objects + ?Sized), layout: Id) -> Option<Self> {
        objects.creation(layout).map(Self::from_creation)
    }

    /// The layout of one set of a pipeline layout.
    pub fn in_pipeline_layout(objects: &(impl Objects + ?Sized), pipeline_layout: Id, set: u32) -> Option<Self> {
        let layouts = objects.creation(pipeline_layout)?.get(f::pCreateInfo).get(f::pSetLayouts);
        Self::of(objects, layouts.at(set as usize).handle())
    }

    /// How many dynamic offsets binding a set of this layout takes.
    pub fn dynamic_count(&self) -> u32 {
        let dynamic = self.bindings.iter().filter(|binding| kind::is_dynamic(binding.kind));
        dynamic.fold(0, |sum, binding| sum.saturating_add(binding.count))
    }
}

/// The layout of one set that a `vkAllocateDescriptorSets` made, and the size of its variable binding.
pub fn allocation(call: Call, index: usize) -> (Id, u32) {
    let info = call.get(f::pAllocateInfo);
    let counts = info.next(Struct::VkDescriptorSetVariableDescriptorCountAllocateInfo).get(f::pDescriptorCounts);
    (info.get(f::pSetLayouts).at(index).handle(), counts.at(index).u32())
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SetContents {
    /// By ascending binding number.
    pub bindings: Vec<BindingContents>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BindingContents {
    pub binding: u32,
    pub kind: u32,
    pub count: u32,
    pub has_immutable_samplers: bool,
    /// Up to the last one that was written.
    pub descriptors: Vec<Option<Descriptor>>,
    /// An inline uniform block's bytes, up to the last one that was written.
    pub inline: Vec<u8>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Descriptor {
    /// The type that it was written as, which differs from its binding's if that is mutable.
    pub kind: u32,
    /// The image view, buffer, buffer view or acceleration structure, or 0 for a null descriptor or a sampler.
    pub resource: Id,
    /// 0 where the layout's immutable sampler applies.
    pub sampler: Id,
    pub image_layout: u32,
    pub offset: u64,
    pub range: u64,
    /// Only of a texel buffer in a descriptor buffer, which has no view: its resource is the buffer.
    pub format: u32,
}

impl SetContents {
    /// An empty set. `variable_count` sizes a binding that has that flag.
    pub fn new(layout: &SetLayout, variable_count: u32) -> Self {
        let contents = |binding: &LayoutBinding| BindingContents {
            binding: binding.binding,
            kind: binding.kind,
            count: match binding.flags & BINDING_VARIABLE_COUNT {
                0 => binding.count,
                _ => variable_count.min(binding.count),
            },
            has_immutable_samplers: !binding.immutable_samplers.is_empty(),
            descriptors: Vec::new(),
            inline: Vec::new(),
        };
        Self { bindings: layout.bindings.iter().map(contents).collect() }
    }

    pub fn binding(&self, number: u32) -> Option<&BindingContents> {
        self.bindings.binary_search_by_key(&number, |binding| binding.binding).ok().map(|index| &self.bindings[index])
    }

    pub fn descriptors(&self) -> impl Iterator<Item = &Descriptor> {
        self.bindings.iter().flat_map(|binding| binding.descriptors.iter().flatten())
    }

    /// Applies a `VkWriteDescriptorSet`, whatever its `dstSet`.
    pub fn write(&mut self, write: Value, objects: &(impl Objects + ?Sized)) {
        let kind = write.get(f::descriptorType).u32();
        let mut cursor = self.cursor(write.get(f::dstBinding), write.get(f::dstArrayElement));
        if kind == kind::INLINE_UNIFORM_BLOCK {
            for byte in write.next(Struct::VkWriteDescriptorSetInlineUniformBlock).get(f::pData).bytes() {
                let Some((binding, element)) = cursor.step(self) else { return };
                *slot(&mut self.bindings[binding].inline, element) = *byte;
            }
            return;
        }
        let items = match kind {
            kind::UNIFORM_TEXEL_BUFFER | kind::STORAGE_TEXEL_BUFFER => write.get(f::pTexelBufferView),
            kind::UNIFORM_BUFFER..=kind::STORAGE_BUFFER_DYNAMIC => write.get(f::pBufferInfo),
            kind::ACCELERATION_STRUCTURE => {
                write.next(Struct::VkWriteDescriptorSetAccelerationStructureKHR).get(f::pAccelerationStructures)
            }
            _ => write.get(f::pImageInfo),
        };
        for item in items.iter() {
            let Some((binding, element)) = cursor.step(self) else { return };
            let binding = &mut self.bindings[binding];
            let has_sampler = kind <= kind::COMBINED_IMAGE_SAMPLER && !binding.has_immutable_samplers;
            let resource = item.get(f::imageView).or(item.get(f::buffer)).or(item);
            *slot(&mut binding.descriptors, element) = Some(Descriptor {
                kind,
                resource: if kind == kind::SAMPLER { 0 } else { objects.id_of(resource) },
                sampler: if has_sampler { objects.id_of(item.get(f::sampler)) } else { 0 },
                image_layout: if kind == kind::SAMPLER { 0 } else { item.get(f::imageLayout).u32() },
                offset: item.get(f::offset).u64(),
                range: item.get(f::range).u64(),
                format: 0,
            });
        }
    }

    /// Applies a `VkCopyDescriptorSet`, whatever its `srcSet` and `dstSet`.
    pub fn copy(&mut self, copy: Value, source: &Self) {
        let mut from = source.cursor(copy.get(f::srcBinding), copy.get(f::srcArrayElement));
        let mut to = self.cursor(copy.get(f::dstBinding), copy.get(f::dstArrayElement));
        for _ in 0..copy.get(f::descriptorCount).u32() {
            let (Some(from), Some(to)) = (from.step(source), to.step(self)) else { return };
            let (source, target) = (&source.bindings[from.0], &mut self.bindings[to.0]);
            if target.kind == kind::INLINE_UNIFORM_BLOCK {
                *slot(&mut target.inline, to.1) = source.inline.get(from.1).copied().unwrap_or(0);
            } else {
                *slot(&mut target.descriptors, to.1) = source.descriptors.get(from.1).copied().flatten();
            }
        }
    }

    fn cursor(&self, binding: Value, element: Value) -> Cursor {
        let binding = self.bindings.partition_point(|other| other.binding < binding.u32());
        Cursor { binding, element: element.u32() }
    }
}

/// An update that runs past the end of a binding goes on in the next one.
struct Cursor {
    binding: usize,
    element: u32,
}

impl Cursor {
    fn step(&mut self, set: &SetContents) -> Option<(usize, usize)> {
        while let Some(beyond) = self.element.checked_sub(set.bindings.get(self.binding)?.count.min(MAX_DESCRIPTORS)) {
            (self.binding, self.element) = (self.binding + 1, beyond);
        }
        self.element += 1;
        Some((self.binding, self.element as usize - 1))
    }
}

fn slot<T: Default + Clone>(items: &mut Vec<T>, index: usize) -> &mut T {
    if items.len() <= index {
        items.resize(index + 1, T::default());
    }
    &mut items[index]
}
