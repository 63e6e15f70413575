//! What the frames may write, which is all that going back has to restore. It errs on the side of too much: whatever
//! has a storage descriptor counts.

use crate::objects::{Objects, Span};
use framelight_model::Capture;
use framelight_schema::{Value, f};
use framelight_state::descriptors::kind;
use framelight_state::effects::{Effect, effects, has_effects, image_barriers, transfer_arguments};
use framelight_state::generated::writes_by_address;
use framelight_state::layouts::UNDEFINED;
use framelight_state::saved::Action;
use framelight_state::{Id, Objects as _};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// Written ranges that are closer than this are kept as one.
const SMALL_GAP: u64 = 4096;

pub(super) struct Written {
    pub images: FxHashSet<Id>,
    pub spans: Vec<Span>,
    /// Of all of them, in bytes.
    pub size: u64,
}

impl Written {
    pub fn by_all_frames(capture: &Capture, objects: &Objects) -> Self {
        let Finder { images, memory, .. } = Finder::find(capture, objects);
        let spans = merged(memory).into_iter().flat_map(|(memory, range)| objects.memory.spans(memory, range));
        let spans: Vec<_> = spans.map(|(_, span)| span).collect();
        let image_sizes = images.iter().filter_map(|id| Some(objects.images.get(id)?.info.packed_size()));
        let size = image_sizes.chain(spans.iter().map(|span| span.range.end - span.range.start)).sum::<u64>();
        Self { images, spans, size: size + objects.structures.changed_size() }
    }
}

struct Finder<'a> {
    capture: &'a Capture,
    objects: &'a Objects,
    images: FxHashSet<Id>,
    memory: Vec<(Id, Range<u64>)>,
}

impl<'a> Finder<'a> {
    fn find(capture: &'a Capture, objects: &'a Objects) -> Self {
        let mut found = Self { capture, objects, images: FxHashSet::default(), memory: Vec::new() };
        for descriptor in capture.manifest.keyframe.descriptor_sets.iter().flat_map(|(_, set)| set.descriptors()) {
            found.add_descriptor(descriptor.kind, descriptor.resource, descriptor.offset, descriptor.range);
        }
        for (_, descriptor) in capture.manifest.dictionary.iter().flat_map(|dictionary| &dictionary.entries) {
            if descriptor.kind == kind::STORAGE_IMAGE {
                found.add_descriptor(descriptor.kind, descriptor.resource, 0, 0);
            }
        }
        let may_store_anywhere = |stores: &framelight_state::spirv::Stores| {
            stores.by_address || capture.manifest.dictionary.is_some() && !stores.is_empty()
        };
        if capture.shaders().iter().any(|shader| may_store_anywhere(shader.stores()))
            || capture.calls.iter().any(|call| writes_by_address(call.command()))
        {
            capture.addresses().buffers().iter().for_each(|buffer| found.add_buffer(buffer.id, 0..u64::MAX));
        }
        for entry in &capture.manifest.journal {
            if let Action::HostWrite { memory, runs, .. } | Action::AmbiguousWrite { memory, runs, .. } = &entry.action
            {
                for range in runs.iter().map(|&(offset, size)| offset..offset.saturating_add(size)) {
                    found.images.extend(objects.memory.mapped_images_in(*memory, range.clone()));
                    found.memory.push((*memory, range));
                }
            }
        }
        for call in capture.calls.iter() {
            if has_effects(call.command()) {
                effects(call, capture, &mut |effect| match effect {
                    Effect::WriteImage { image, .. } | Effect::Discard { image } => drop(found.images.insert(image)),
                    Effect::WriteBuffer { buffer, range } => found.add_buffer(buffer, range),
                    _ => {}
                });
                // A move out of the undefined layout may lose the contents.
                let discards = image_barriers(call).filter(|barrier| barrier.get(f::oldLayout).u32() == UNDEFINED);
                found.images.extend(discards.map(|barrier| barrier.get(f::image).handle()));
            } else if call.command().as_str().contains("DescriptorSet") {
                transfer_arguments(call).get(f::pDescriptorWrites).iter().for_each(|write| found.add_write(write));
            }
        }
        found
    }

    fn add_write(&mut self, write: Value) {
        for item in write.get(f::pImageInfo).or(write.get(f::pBufferInfo)).or(write.get(f::pTexelBufferView)).iter() {
            let resource = item.get(f::imageView).or(item.get(f::buffer)).or(item).handle();
            self.add_descriptor(
                write.get(f::descriptorType).u32(),
                resource,
                item.get(f::offset).u64(),
                item.get(f::range).u64(),
            );
        }
    }

    fn add_descriptor(&mut self, kind: u32, resource: Id, offset: u64, size: u64) {
        let capture = self.capture;
        let viewed = |field| capture.creation(resource).map_or(0, |view| view.get(f::pCreateInfo).get(field).handle());
        match kind {
            kind::STORAGE_IMAGE => drop(self.images.insert(viewed(f::image))),
            kind::STORAGE_TEXEL_BUFFER => self.add_buffer(viewed(f::buffer), 0..u64::MAX),
            kind::STORAGE_BUFFER => self.add_buffer(resource, offset..offset.saturating_add(size)),
            kind::STORAGE_BUFFER_DYNAMIC => self.add_buffer(resource, offset..u64::MAX),
            _ => {}
        }
    }

    fn add_buffer(&mut self, buffer: Id, range: Range<u64>) {
        if let Some(binding) = self.objects.memory.binding(buffer) {
            let [start, end] = [range.start, range.end].map(|at| binding.offset + at.min(binding.size));
            self.memory.push((binding.memory, start..end));
        }
    }
}

fn merged(mut ranges: Vec<(Id, Range<u64>)>) -> Vec<(Id, Range<u64>)> {
    ranges.sort_unstable_by_key(|(memory, range)| (*memory, range.start));
    ranges.dedup_by(|(memory, range), (kept_memory, kept)| {
        let joins = memory == kept_memory && range.start <= kept.end.saturating_add(SMALL_GAP);
        if joins {
            kept.end = kept.end.max(range.end);
        }
        joins
    });
    ranges
}

#[test]
fn near_ranges_of_one_memory_are_merged() {
    let far = 100 + SMALL_GAP + 1;
    let ranges = vec![(2, 0..8), (1, far..far + 4), (1, 20..30), (1, 0..100)];
    assert_eq!(merged(ranges), [(1, 0..100), (1, far..far + 4), (2, 0..8)]);
}
