//! The descriptors that the driver has given the program as bytes, for as long as they can be in use.

use super::{EVERYTHING, Object, Registry, State};
use framelight_schema::f;
use framelight_state::descriptor_buffers::{Dictionary, Encoding, SetOffsets, is_addressed};
use framelight_state::descriptors::{Descriptor, kind};
use framelight_state::effects::Effect;
use framelight_state::image::ViewInfo;
use framelight_state::ranges::Ranges;
use framelight_state::{Id, Objects};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{Arc, Weak};

/// A program may describe ever new ranges of one live buffer. Beyond this many, those asked for longest ago go.
const MOST_RANGES: usize = 1 << 19;
const LEAST_BETWEEN_PRUNINGS: usize = 1024;
const STORAGE_USAGES: u64 = 0x28;

#[derive(Default)]
pub struct KnownDescriptors {
    pub encoding: Option<Encoding>,
    pub heap_encoding: Encoding,
    /// A dead layout lives on as the parent of a pipeline.
    layouts: Vec<(Weak<Object>, SetOffsets)>,
    entries: FxHashMap<Box<[u8]>, Vec<Meaning>>,
    /// The views that have been described as storage images.
    storage_views: FxHashSet<Id>,
    /// Counts the descriptors that were asked for.
    clock: u64,
    additions_to_pruning: usize,
    /// Whether a descriptor of a live buffer has been let go.
    pub has_forgotten: bool,
}

struct Meaning {
    descriptor: Descriptor,
    asked_at: u64,
}

impl KnownDescriptors {
    pub fn add_layout(&mut self, layout: &Arc<Object>, offsets: SetOffsets) {
        if self.layouts.len() == self.layouts.capacity() {
            self.layouts.retain(|(layout, _)| layout.strong_count() > 0);
        }
        self.layouts.push((Arc::downgrade(layout), offsets));
    }

    /// Returns whether it is time to prune.
    fn add(&mut self, bytes: &[u8], descriptor: Descriptor) -> bool {
        self.clock += 1;
        let meaning = Meaning { descriptor, asked_at: self.clock };
        // Some drivers ignore an image's layout, and so do their programs.
        let is_same =
            |it: &&mut Meaning| Descriptor { image_layout: descriptor.image_layout, ..it.descriptor } == descriptor;
        if let Some(known) = self.entries.get_mut(bytes).and_then(|meanings| meanings.iter_mut().find(is_same)) {
            *known = meaning;
            return false;
        }
        self.entries.entry(bytes.into()).or_insert_with(|| Vec::with_capacity(1)).push(meaning);
        self.storage_views.extend((descriptor.kind == kind::STORAGE_IMAGE).then_some(descriptor.resource));
        self.additions_to_pruning = self.additions_to_pruning.saturating_sub(1);
        self.additions_to_pruning == 0
    }

    /// Keeps what names known objects and addresses, within `most_ranges`.
    fn prune(&mut self, is_known: impl Fn(&Descriptor) -> bool, most_ranges: usize) {
        self.retain(|meaning| is_known(&meaning.descriptor));
        let is_range = |meaning: &Meaning| is_addressed(meaning.descriptor.kind) && meaning.descriptor.range != 0;
        let mut times: Vec<_> =
            self.entries.values().flatten().filter(|it| is_range(it)).map(|it| it.asked_at).collect();
        if let Some(excess) = times.len().checked_sub(most_ranges + 1) {
            let last_to_go = *times.select_nth_unstable(excess).1;
            self.retain(|meaning| !is_range(meaning) || meaning.asked_at > last_to_go);
            self.has_forgotten = true;
        }
        self.additions_to_pruning = LEAST_BETWEEN_PRUNINGS.max(self.entries.len() / 2);
    }

    fn retain(&mut self, keep: impl Fn(&Meaning) -> bool) {
        self.entries.retain(|_, meanings| {
            meanings.retain(&keep);
            !meanings.is_empty()
        });
    }

    /// The entries are in the order in which they were last asked for.
    pub fn dictionary(&self) -> Dictionary {
        let layouts = self.layouts.iter().filter_map(|(layout, offsets)| Some((layout.upgrade()?.id, offsets.clone())));
        let entries = self.entries.iter().flat_map(|(bytes, meanings)| meanings.iter().map(move |it| (bytes, it)));
        let mut entries: Vec<_> = entries.collect();
        entries.sort_unstable_by_key(|(_, meaning)| meaning.asked_at);
        Dictionary {
            encoding: self.encoding.clone().unwrap_or_default(),
            heap_encoding: self.heap_encoding.clone(),
            described: Vec::new(),
            layouts: layouts.collect(),
            entries: entries.into_iter().map(|(bytes, meaning)| (bytes.to_vec(), meaning.descriptor)).collect(),
        }
    }
}

impl State {
    pub fn learn_descriptor(&mut self, bytes: &[u8], descriptor: Descriptor) {
        if !self.known_descriptors.add(bytes, descriptor) {
            return;
        }
        let mut addresses = Ranges::default();
        for resource in self.resources.values() {
            resource.address.into_iter().for_each(|start| addresses.insert(start..start + resource.buffer_size));
        }
        self.rays.known.addresses.values().for_each(|start| addresses.insert(*start..start.saturating_add(1)));
        let exists = |id: Id| id == 0 || self.objects.get(id).is_some();
        let is_known = |it: &Descriptor| match is_addressed(it.kind) && it.offset != 0 {
            true => addresses.within(it.offset..it.offset.saturating_add(1)).next().is_some(),
            false => exists(it.resource) && exists(it.sampler),
        };
        self.known_descriptors.prune(is_known, MOST_RANGES);
        self.known_descriptors.storage_views.retain(|view| exists(*view));
    }

    /// All that a shader could store to through a descriptor buffer or a heap, whose contents the GPU may yet change.
    pub(super) fn stores_through_descriptor_buffers(&self) -> impl Iterator<Item = Effect> {
        let objects = &self.objects;
        let views = self.known_descriptors.storage_views.iter().filter(|view| objects.is_alive(**view));
        let views = views.filter_map(|view| ViewInfo::of(objects, *view)).filter(|view| objects.is_alive(view.image));
        let images =
            views.map(|view| Effect::WriteImage { image: view.image, range: view.subresources, clears_all: false });
        let buffers = self.resources.iter().filter(|(id, it)| it.address.is_some() && is_storage(objects, **id));
        images.chain(buffers.map(|(buffer, _)| Effect::WriteBuffer { buffer: *buffer, range: EVERYTHING }))
    }
}

fn is_storage(objects: &Registry, buffer: Id) -> bool {
    let info = objects.creation(buffer).filter(|_| objects.is_alive(buffer)).map(|call| call.get(f::pCreateInfo));
    info.is_some_and(|info| framelight_state::buffer::usage(info).has(STORAGE_USAGES))
}

#[test]
fn pruning_drops_the_dead_and_the_ranges_asked_for_longest_ago() {
    let range = |offset| Descriptor { kind: kind::UNIFORM_BUFFER, offset, range: 16, ..Descriptor::default() };
    let view = |resource| Descriptor { kind: kind::SAMPLED_IMAGE, resource, ..Descriptor::default() };
    let mut known = KnownDescriptors::default();
    for (byte, descriptor) in [(1, view(7)), (1, view(8)), (2, range(2)), (3, range(3)), (4, range(4)), (2, range(2))] {
        known.add(&[byte], descriptor);
    }
    known.prune(|descriptor| descriptor.resource != 7, 3);
    assert!(!known.has_forgotten);
    known.prune(|_| true, 2);
    assert!(known.has_forgotten);
    assert_eq!(known.dictionary().entries, [(vec![1], view(8)), (vec![4], range(4)), (vec![2], range(2))]);
}
