//! What the frames may write, and when, which is all that going back has to restore. It errs on the side of too much:
//! whatever has a storage descriptor counts, at every event.

use crate::objects::{Objects, Span};
use framelight_model::{Capture, EventKind};
use framelight_schema::{Call, Command, Value, f};
use framelight_state::descriptors::kind;
use framelight_state::effects::{Effect, effects, has_effects, image_barriers, transfer_arguments};
use framelight_state::generated::writes_by_address;
use framelight_state::layouts::UNDEFINED;
use framelight_state::ranges::Ranges;
use framelight_state::saved::Action;
use framelight_state::{Id, Objects as _};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::rc::Rc;

/// Written ranges that are closer than this are kept as one.
const SMALL_GAP: u64 = 4096;

/// Spans that change together share a copy, up to this size.
const LARGEST_GROUP: u64 = 64 << 20;
const ALWAYS: Range<u64> = 0..u64::MAX;

pub(super) struct Written(pub Vec<Item>);

/// What a snapshot copies in one piece.
pub(super) struct Item {
    pub what: What,
    pub size: u64,
    /// The indices of the events that may write it.
    events: Ranges,
}

pub(super) enum What {
    Image(Id),
    Spans(Vec<Span>),
}

impl Item {
    /// Whether it may differ between two positions of a replay.
    pub fn differs(&self, one: usize, other: usize) -> bool {
        one != other && self.events.within(one.min(other) as u64..one.max(other) as u64).next().is_some()
    }
}

impl Written {
    pub fn by_all_frames(capture: &Capture, objects: &Objects) -> Self {
        let Finder { images, memory, .. } = Finder::find(capture, objects);
        let images = images.into_iter().filter_map(|(id, events)| {
            let tracked = objects.images.get(&id)?;
            let changes_with_others = Rc::strong_count(&tracked.image.memory) > 1 || tracked.pages().is_some();
            let events = if changes_with_others { ALWAYS.into() } else { events };
            Some(Item { what: What::Image(id), size: tracked.info.packed_size(), events })
        });
        let mut items: Vec<_> = images.collect();
        let mut groups = FxHashMap::<Vec<Range<u64>>, Vec<Span>>::default();
        for (memory, range, events) in merged(memory) {
            let spans = objects.memory.spans(memory, range).map(|(_, span)| span);
            groups.entry(events.iter().collect()).or_default().extend(spans);
        }
        for (events, mut spans) in groups {
            while !spans.is_empty() {
                let (mut group, mut size) = (Vec::new(), 0);
                while let Some(span) = spans.pop_if(|span| size == 0 || size + span.size() <= LARGEST_GROUP) {
                    size += span.size();
                    group.push(span);
                }
                items.push(Item { what: What::Spans(group), size, events: events.iter().cloned().collect() });
            }
        }
        Self(items)
    }

    /// How many bytes may differ between two positions.
    pub fn size_between(&self, one: usize, other: usize) -> u64 {
        self.0.iter().filter(|item| item.differs(one, other)).map(|item| item.size).sum()
    }
}

/// A memory, a range of it, and the events that write that.
type MemoryWrite<Events> = (Id, Range<u64>, Events);

struct Finder<'a> {
    capture: &'a Capture,
    objects: &'a Objects,
    images: FxHashMap<Id, Ranges>,
    memory: Vec<MemoryWrite<Range<u64>>>,
    /// When what is being added is written.
    events: Range<u64>,
}

impl<'a> Finder<'a> {
    fn find(capture: &'a Capture, objects: &'a Objects) -> Self {
        let mut found = Self { capture, objects, images: FxHashMap::default(), memory: Vec::new(), events: ALWAYS };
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
            if let Action::AmbiguousWrite { memory, runs, .. } = &entry.action {
                found.add_runs(*memory, runs);
            }
        }
        for call in capture.calls.iter().filter(|call| writes_descriptors(call.command())) {
            transfer_arguments(call).get(f::pDescriptorWrites).iter().for_each(|write| found.add_write(write));
        }
        for (index, event) in capture.events.iter().enumerate() {
            // A pass's effects all come with its beginning.
            let events = event.pass.map_or(index..index + 1, |pass| capture.passes[pass as usize].events.clone());
            found.events = events.start as u64..events.end as u64;
            match (capture.event_call(index), &capture.manifest.journal.get(event.entry as usize).map(|it| &it.action))
            {
                (Some(call), _) if has_effects(call.command()) => found.add_effects(call),
                (None, Some(Action::HostWrite { memory, runs, .. })) if event.kind == EventKind::HostWrite => {
                    found.add_runs(*memory, runs);
                }
                _ => {}
            }
        }
        found
    }

    fn add_effects(&mut self, call: Call) {
        if call.command() == Command::vkCmdBindTransformFeedbackBuffersEXT {
            self.events = ALWAYS;
        }
        effects(call, self.capture, &mut |effect| match effect {
            Effect::WriteImage { image, .. } | Effect::Discard { image } => self.add_image(image),
            Effect::WriteBuffer { buffer, range } => self.add_buffer(buffer, range),
            _ => {}
        });
        // A move out of the undefined layout may lose the contents.
        let discards = image_barriers(call).filter(|barrier| barrier.get(f::oldLayout).u32() == UNDEFINED);
        discards.for_each(|barrier| self.add_image(barrier.get(f::image).handle()));
    }

    fn add_runs(&mut self, memory: Id, runs: &[(u64, u64)]) {
        let objects = self.objects;
        for range in runs.iter().map(|&(offset, size)| offset..offset.saturating_add(size)) {
            objects.memory.mapped_images_in(memory, range.clone()).for_each(|image| self.add_image(image));
            self.memory.push((memory, range, self.events.clone()));
        }
    }

    fn add_image(&mut self, image: Id) {
        self.images.entry(image).or_default().insert(self.events.clone());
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
            kind::STORAGE_IMAGE => self.add_image(viewed(f::image)),
            kind::STORAGE_TEXEL_BUFFER => self.add_buffer(viewed(f::buffer), 0..u64::MAX),
            kind::STORAGE_BUFFER => self.add_buffer(resource, offset..offset.saturating_add(size)),
            kind::STORAGE_BUFFER_DYNAMIC => self.add_buffer(resource, offset..u64::MAX),
            _ => {}
        }
    }

    fn add_buffer(&mut self, buffer: Id, range: Range<u64>) {
        if let Some(binding) = self.objects.memory.binding(buffer) {
            let [start, end] = [range.start, range.end].map(|at| binding.offset + at.min(binding.size));
            self.memory.push((binding.memory, start..end, self.events.clone()));
        }
    }
}

fn writes_descriptors(command: Command) -> bool {
    use Command::*;
    matches!(command, vkUpdateDescriptorSets | vkCmdPushDescriptorSet | vkCmdPushDescriptorSet2)
}

fn merged(mut writes: Vec<MemoryWrite<Range<u64>>>) -> Vec<MemoryWrite<Ranges>> {
    writes.sort_unstable_by_key(|(memory, range, _)| (*memory, range.start));
    let mut merged = Vec::<MemoryWrite<Ranges>>::new();
    for (memory, range, events) in writes {
        match merged.last_mut().filter(|last| last.0 == memory && range.start <= last.1.end.saturating_add(SMALL_GAP)) {
            Some((_, kept, kept_events)) => {
                kept.end = kept.end.max(range.end);
                kept_events.insert(events);
            }
            None => merged.push((memory, range, events.into())),
        }
    }
    merged
}

#[test]
fn near_ranges_of_one_memory_are_merged_with_their_events() {
    let far = 100 + SMALL_GAP + 1;
    let writes = vec![(2, 0..8, 1..2), (1, far..far + 4, 3..4), (1, 20..30, 5..6), (1, 0..100, 7..9)];
    let both = [5..6, 7..9].into_iter().collect();
    assert_eq!(merged(writes), [(1, 0..100, both), (1, far..far + 4, (3..4).into()), (2, 0..8, (1..2).into())]);
}

#[test]
fn an_item_differs_only_across_an_event_that_writes_it() {
    let item = Item { what: What::Image(1), size: 4, events: (5..8).into() };
    let pairs = [(0, 5), (0, 6), (7, 6), (6, 6), (9, 7), (8, 20), (20, 0)];
    assert_eq!(pairs.map(|(one, other)| item.differs(one, other)), [false, true, true, false, true, false, true]);
}
