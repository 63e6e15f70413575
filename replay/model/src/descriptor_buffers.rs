//! Reads descriptor sets out of descriptor buffers, by looking their bytes up in the capture's dictionary.

use crate::Capture;
use ash::vk::BufferUsageFlags as Usage;
use framelight_schema::{Handle, Struct, Value, f};
use framelight_state::descriptor_buffers::{SetOffsets, is_addressed};
use framelight_state::descriptors::{Descriptor, SetContents, SetLayout, kind};
use framelight_state::saved::Id;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::ops::Range;

/// The bytes that hold one set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StoredSet {
    pub layout: Id,
    pub buffer: Id,
    pub offset: u64,
    /// The layout's, cut at the end of the buffer.
    pub size: u64,
}

impl StoredSet {
    pub fn range(&self) -> Range<u64> {
        self.offset..self.offset + self.size
    }
}

/// The dictionary, arranged for look-ups.
pub(crate) struct Index {
    meanings: FxHashMap<Vec<u8>, Vec<Descriptor>>,
    layouts: FxHashMap<Id, SetOffsets>,
    /// The event that makes each object that the frames make.
    births: FxHashMap<Id, usize>,
}

/// Where the descriptors of one binding lie.
struct Array {
    offset: usize,
    stride: usize,
    /// What each may be.
    kinds: Vec<u32>,
}

impl Capture {
    pub fn uses_descriptor_buffers(&self) -> bool {
        self.manifest.dictionary.as_ref().is_some_and(|it| !it.encoding.sizes.is_empty() || !self.uses_heaps())
    }

    fn dictionary_index(&self) -> &Index {
        self.dictionary_index.get_or_init(|| {
            let (mut meanings, dictionary) = (FxHashMap::<_, Vec<_>>::default(), self.manifest.dictionary.iter());
            for (bytes, descriptor) in dictionary.clone().flat_map(|it| &it.entries) {
                meanings.entry(bytes.clone()).or_default().push(*descriptor);
            }
            let host_events = (0..self.events.len()).filter(|event| self.events[*event].run.is_none());
            let made =
                |event| self.event_call(event).into_iter().flat_map(|it| it.created()).map(move |id| (id, event));
            let layouts = dictionary.flat_map(|it| it.layouts.iter().cloned()).collect();
            Index { meanings, layouts, births: host_events.flat_map(made).collect() }
        })
    }

    /// The layout of one set of a pipeline layout.
    pub fn set_layout_in(&self, pipeline_layout: Id, number: usize) -> Id {
        self.create_info_of(Handle::PipelineLayout, pipeline_layout).get(f::pSetLayouts).at(number).handle()
    }

    /// The set of a layout that lies at an address.
    pub fn stored_set(&self, layout: Id, address: u64, event: usize) -> Option<StoredSet> {
        let place = self.addresses().find(address, event)?;
        let room = self.buffer_size(place.buffer)? - place.offset;
        let size = self.dictionary_index().layouts.get(&layout)?.size.min(room);
        Some(StoredSet { layout, buffer: place.buffer, offset: place.offset, size })
    }

    /// How many descriptors of a binding of variable size a set has room for.
    pub fn variable_count(&self, set: StoredSet) -> u32 {
        let last = self.arrays(set.layout).pop();
        last.map_or(0, |last| (set.size as usize).saturating_sub(last.offset) / last.stride).min(u32::MAX as usize)
            as u32
    }

    /// One for each binding, by ascending number.
    fn arrays(&self, layout: Id) -> Vec<Array> {
        let info = self.create_info_of(Handle::DescriptorSetLayout, layout);
        let lists = info.next(Struct::VkMutableDescriptorTypeCreateInfoEXT).get(f::pMutableDescriptorTypeLists);
        let mut bindings: Vec<_> = info.get(f::pBindings).iter().enumerate().collect();
        bindings.sort_by_key(|(_, binding)| binding.get(f::binding).u32());
        let offsets = self.dictionary_index().layouts.get(&layout).into_iter().flat_map(|it| &it.bindings);
        let array = |((index, binding), offset): ((usize, Value), &u64)| {
            let kinds: Vec<_> = match binding.get(f::descriptorType).u32() {
                kind::MUTABLE => lists.at(index).get(f::pDescriptorTypes).iter().map(Value::u32).collect(),
                kind => vec![kind],
            };
            let stride = kinds.iter().map(|kind| self.descriptor_size(*kind)).max().unwrap_or(0).max(1);
            Array { offset: *offset as usize, stride, kinds }
        };
        bindings.into_iter().zip(offsets).map(array).collect()
    }

    fn descriptor_size(&self, kind: u32) -> usize {
        self.manifest.dictionary.as_ref().map_or(0, |it| it.encoding.size_of(kind))
    }

    /// What a set's bytes meant at an event. Those that the driver never returned count as not written.
    pub fn decode_set(&self, set: StoredSet, bytes: &[u8], event: usize) -> SetContents {
        let layout = SetLayout::of(self, set.layout).unwrap_or_default();
        let mut contents = SetContents::new(&layout, self.variable_count(set));
        let splits = self.manifest.dictionary.as_ref().is_some_and(|it| it.encoding.splits_combined_arrays);
        for (binding, array) in contents.bindings.iter_mut().zip(self.arrays(set.layout)) {
            let (bytes, count) = (bytes.get(array.offset..).unwrap_or_default(), binding.count as usize);
            if binding.kind == kind::INLINE_UNIFORM_BLOCK {
                binding.inline = bytes[..count.min(bytes.len())].to_vec();
                continue;
            }
            let part = |start: usize, index: usize, size: usize| {
                bytes.get(start..)?.get(index.checked_mul(size)?..)?.get(..size)
            };
            let image_size = self.descriptor_size(kind::SAMPLED_IMAGE).min(array.stride);
            let slot = |index: usize| match splits && binding.kind == kind::COMBINED_IMAGE_SAMPLER {
                true => {
                    let sampler = part(count.checked_mul(image_size)?, index, array.stride - image_size)?;
                    Some(Cow::Owned([part(0, index, image_size)?, sampler].concat()))
                }
                false => part(0, index, array.stride).map(Cow::Borrowed),
            };
            // Large arrays are mostly runs of one filler.
            let mut previous: Option<(Cow<[u8]>, Option<Descriptor>)> = None;
            for slot in (0..count).map_while(slot) {
                let descriptor = match &previous {
                    Some((same, descriptor)) if *same == slot => *descriptor,
                    _ => self.decode_descriptor(&slot, &array.kinds, event),
                };
                let sampler = |it: Descriptor| if binding.has_immutable_samplers { 0 } else { it.sampler };
                binding.descriptors.push(descriptor.map(|it| Descriptor { sampler: sampler(it), ..it }));
                previous = Some((slot, descriptor));
            }
            binding
                .descriptors
                .truncate(binding.descriptors.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        }
        contents
    }

    /// Of several meanings this takes the longest match, as a mutable descriptor may begin like a shorter one, and then
    /// the newest objects that exist: older ones are dead, or mean the same.
    fn decode_descriptor(&self, slot: &[u8], kinds: &[u32], event: usize) -> Option<Descriptor> {
        self.decode_sized(slot, kinds, |kind| self.descriptor_size(kind), event)
    }

    pub(crate) fn decode_sized(
        &self,
        slot: &[u8],
        kinds: &[u32],
        size_of: impl Fn(u32) -> usize,
        event: usize,
    ) -> Option<Descriptor> {
        let index = self.dictionary_index();
        let meanings = kinds.iter().flat_map(|&kind| {
            let size = size_of(kind);
            let meanings = slot.get(..size).and_then(|bytes| index.meanings.get(bytes)).into_iter().flatten();
            meanings.filter(move |it| it.kind == kind).map(move |it| (size, it))
        });
        let exists = |id: Id| index.births.get(&id).is_none_or(|birth| *birth <= event);
        let meanings = meanings.filter(|(_, it)| exists(it.resource) && exists(it.sampler));
        // A view that was only described is as old as its image.
        let meanings = meanings.filter(|(_, it)| self.view_info(it.resource).is_none_or(|view| exists(view.image)));
        let meanings = meanings.filter_map(|(size, it)| Some((size, self.with_resource(*it, event)?)));
        meanings.max_by_key(|(size, it)| (it.resource != 0, *size, it.resource.max(it.sampler))).map(|(_, it)| it)
    }

    fn with_structure(&self, descriptor: Descriptor, event: usize) -> Option<Descriptor> {
        let exists = |id: &Id| self.dictionary_index().births.get(id).is_none_or(|birth| *birth <= event);
        let there = self.manifest.rays.addresses.iter().filter(|(_, address)| *address == descriptor.offset);
        Some(Descriptor { resource: there.map(|(id, _)| *id).filter(exists).max()?, offset: 0, ..descriptor })
    }

    /// Replaces a descriptor's address by what lies there.
    pub(crate) fn with_resource(&self, descriptor: Descriptor, event: usize) -> Option<Descriptor> {
        let usage = match descriptor.kind {
            _ if !is_addressed(descriptor.kind) || descriptor.offset == 0 => return Some(descriptor),
            kind::UNIFORM_TEXEL_BUFFER => Usage::UNIFORM_TEXEL_BUFFER,
            kind::STORAGE_TEXEL_BUFFER => Usage::STORAGE_TEXEL_BUFFER,
            kind::UNIFORM_BUFFER => Usage::UNIFORM_BUFFER,
            kind::STORAGE_BUFFER => Usage::STORAGE_BUFFER,
            _ => return self.with_structure(descriptor, event),
        };
        let place =
            self.addresses().find_preferring(descriptor.offset, event, |it| self.buffer_has_usage(it, usage))?;
        let range = descriptor.range.min(self.buffer_size(place.buffer)? - place.offset);
        Some(Descriptor { resource: place.buffer, offset: place.offset, range, ..descriptor })
    }
}
