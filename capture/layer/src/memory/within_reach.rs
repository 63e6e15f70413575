//! The parts of mapped memory that a submit can read or write. A mapping that has to be compared is compared only
//! there, which for a large ring is a small part of it.

use super::Memory;
use crate::recording::Recording;
use crate::track::{EVERYTHING, State};
use framelight_schema::{Call, Command, Handle, Value, View, f};
use framelight_state::descriptors::{Descriptor, kind};
use framelight_state::effects::{copy_span, transfer_arguments};
use framelight_state::image::ImageInfo;
use framelight_state::ranges::Ranges;
use framelight_state::{Id, Objects};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::sync::Arc;

/// By memory.
pub type WithinReach = FxHashMap<Id, Ranges>;

struct Finder<'a> {
    state: &'a State,
    found: Found,
    /// The dynamic descriptors of each set that has been seen, in the order of their offsets.
    sets: FxHashMap<u64, Vec<Option<Window>>>,
    shaders: FxHashSet<u64>,
    follows_addresses: bool,
}

/// What a dynamic descriptor shows of a memory before its offset is added, and where its buffer ends.
struct Window {
    memory: Id,
    range: Range<u64>,
    limit: u64,
}

#[derive(Default)]
struct Found {
    by_memory: FxHashMap<Id, Vec<Range<u64>>>,
    /// Draws tend to walk along one buffer, so this grows before it is filed.
    latest: (Id, Range<u64>),
}

impl Found {
    #[inline]
    fn add(&mut self, memory: Id, range: Range<u64>) {
        match &mut self.latest {
            (same, last) if *same == memory && goes_on(last, &range) => last.end = last.end.max(range.end),
            _ => self.file((memory, range)),
        }
    }

    fn file(&mut self, next: (Id, Range<u64>)) {
        let (memory, range) = std::mem::replace(&mut self.latest, next);
        let found = self.by_memory.entry(memory).or_default();
        match found.last_mut().filter(|last| goes_on(last, &range)) {
            Some(last) => last.end = last.end.max(range.end),
            None => found.push(range),
        }
    }
}

fn goes_on(last: &Range<u64>, next: &Range<u64>) -> bool {
    last.start <= next.start && next.start <= last.end
}

pub fn find(recordings: &[Arc<Recording>], state: &State) -> WithinReach {
    let (found, sets, shaders) = Default::default();
    let mut finder = Finder { state, found, sets, shaders, follows_addresses: false };
    recordings.iter().for_each(|recording| finder.recording(recording));
    for (id, memory) in state.shadowed.iter().filter_map(|id| Some((*id, state.memories.get(id)?))) {
        finder.unnamed_tenants(id, memory);
    }
    finder.found.file(Default::default());
    finder.found.by_memory.into_iter().map(|(memory, ranges)| (memory, ranges.into_iter().collect())).collect()
}

fn has_address(value: Value) -> bool {
    match value.view() {
        View::Address(_) => true,
        View::Array => value.iter().any(has_address),
        View::Struct(_) => value.fields().any(|(_, field)| has_address(field)),
        _ => false,
    }
}

impl Finder<'_> {
    fn recording(&mut self, recording: &Recording) {
        use Command::*;
        for call in recording.calls.skim() {
            if let Some((sets, offsets)) = call.bound_sets() {
                self.bind_sets(sets.iter().copied(), offsets.iter().copied());
            } else if !matches!(
                call.command(),
                vkCmdDraw | vkCmdDrawIndexed | vkCmdDispatch | vkCmdPushConstants | vkCmdSetViewport | vkCmdSetScissor
            ) {
                self.command(call);
            }
        }
        recording.secondaries.iter().for_each(|secondary| self.recording(secondary));
    }

    /// Linear images are few, so they always count. Any buffer with an address does, once one is followed.
    fn unnamed_tenants(&mut self, id: Id, memory: &Memory) {
        for tenant in memory.tenants.iter().filter(|tenant| tenant.is_watched) {
            let resource = self.state.resources.get(&tenant.resource);
            if resource.is_some_and(|it| it.image.is_some() || self.follows_addresses && it.address.is_some()) {
                self.found.add(id, tenant.range.clone());
            }
        }
    }

    fn command(&mut self, call: Call) {
        use Command::*;
        match call.command() {
            vkCmdPipelineBarrier | vkCmdPipelineBarrier2 | vkCmdWaitEvents | vkCmdWaitEvents2 | vkCmdSetEvent2 => {}
            vkCmdBindDescriptorSets2 => {
                let [sets, offsets] =
                    [f::pDescriptorSets, f::pDynamicOffsets].map(|it| transfer_arguments(call).get(it));
                self.bind_sets(sets.iter().map(Value::handle), offsets.iter().map(Value::u32));
            }
            vkCmdPushDescriptorSet | vkCmdPushDescriptorSet2 => {
                for write in transfer_arguments(call).get(f::pDescriptorWrites).iter() {
                    let infos = write.get(f::pBufferInfo).iter();
                    infos.for_each(|info| self.named(info.get(f::buffer), info.get(f::offset), info.get(f::range)));
                    self.anything(write.get(f::pTexelBufferView));
                }
            }
            vkCmdBindIndexBuffer | vkCmdBindIndexBuffer2 => {
                self.named(call.get(f::buffer), call.get(f::offset), call.get(f::size));
            }
            vkCmdBindVertexBuffers | vkCmdBindVertexBuffers2 => {
                for (index, buffer) in call.get(f::pBuffers).iter().enumerate() {
                    self.named(buffer, call.get(f::pOffsets).at(index), call.get(f::pSizes).at(index));
                }
            }
            vkCmdCopyBuffer | vkCmdCopyBuffer2 => {
                let arguments = transfer_arguments(call);
                for region in arguments.get(f::pRegions).iter() {
                    self.named(arguments.get(f::srcBuffer), region.get(f::srcOffset), region.get(f::size));
                    self.named(arguments.get(f::dstBuffer), region.get(f::dstOffset), region.get(f::size));
                }
            }
            vkCmdCopyBufferToImage | vkCmdCopyBufferToImage2 => {
                let (arguments, objects) = (transfer_arguments(call), &self.state.objects);
                let image = ImageInfo::of(objects, objects.id_of(arguments.get(f::dstImage)));
                for region in arguments.get(f::pRegions).iter() {
                    let size = image.as_ref().map_or(u64::MAX, |image| copy_span(image, region));
                    self.add(objects.id_of(arguments.get(f::srcBuffer)), region.get(f::bufferOffset).u64(), size);
                }
            }
            _ => {
                self.follows_addresses = self.follows_addresses || has_address(call.arguments());
                self.anything(call.arguments());
            }
        }
    }

    /// Takes in the whole of each object that a value names.
    fn anything(&mut self, value: Value) {
        let objects = &self.state.objects;
        value.visit_handles(&mut |kind, handle| match kind {
            Handle::Buffer => self.add(objects.id(kind, handle), 0, EVERYTHING.end),
            Handle::BufferView => self.view(objects.id(kind, handle)),
            Handle::Pipeline | Handle::ShaderEXT if self.shaders.insert(handle) => {
                let shader = objects.get(objects.id(kind, handle));
                self.follows_addresses |= shader.is_some_and(|it| it.stores.uses_addresses);
            }
            _ => {}
        });
    }

    #[inline]
    fn bind_sets(&mut self, sets: impl Iterator<Item = u64>, mut offsets: impl Iterator<Item = u32>) {
        for set in sets {
            let windows = match self.sets.get(&set) {
                Some(windows) => windows,
                None => {
                    let windows = self.new_set(set);
                    self.sets.entry(set).or_insert(windows)
                }
            };
            for (window, offset) in windows.iter().zip(offsets.by_ref()) {
                if let Some(Window { memory, range, limit }) = window {
                    let [start, end] = [range.start, range.end].map(|at| (at + u64::from(offset)).min(*limit));
                    self.found.add(*memory, start..end);
                }
            }
        }
    }

    /// Takes in what a set reaches wherever it is bound, and returns its dynamic descriptors.
    fn new_set(&mut self, set: u64) -> Vec<Option<Window>> {
        let (state, mut dynamic) = (self.state, Vec::new());
        let window = |descriptor: &Descriptor| {
            let buffer = state.resources.get(&descriptor.resource)?;
            let (memory, range) =
                buffer.place_of(&(descriptor.offset..descriptor.offset.saturating_add(descriptor.range)))?;
            Some(Window { memory, range, limit: buffer.place()?.1.end })
        };
        let contents = state.sets.get(&state.objects.id(Handle::DescriptorSet, set));
        for binding in contents.into_iter().flat_map(|contents| &contents.bindings) {
            if kind::is_dynamic(binding.kind) {
                dynamic.extend((0..binding.count as usize).map(|at| window(binding.descriptors.get(at)?.as_ref()?)));
            } else if !matches!(binding.kind, kind::SAMPLER..=kind::STORAGE_IMAGE) {
                binding.descriptors.iter().flatten().for_each(|descriptor| self.descriptor(descriptor));
            }
        }
        dynamic
    }

    fn descriptor(&mut self, descriptor: &Descriptor) {
        match descriptor.kind {
            kind::UNIFORM_BUFFER | kind::STORAGE_BUFFER => {
                self.add(descriptor.resource, descriptor.offset, descriptor.range)
            }
            kind::UNIFORM_TEXEL_BUFFER | kind::STORAGE_TEXEL_BUFFER => self.view(descriptor.resource),
            _ => {}
        }
    }

    fn view(&mut self, view: Id) {
        let Some(info) = self.state.objects.creation(view).map(|call| call.get(f::pCreateInfo)) else { return };
        self.add(info.get(f::buffer).handle(), info.get(f::offset).u64(), info.get(f::range).u64());
    }

    /// With no size, the rest of the buffer.
    fn named(&mut self, buffer: Value, offset: Value, size: Value) {
        self.add(self.state.objects.id_of(buffer), offset.u64(), size.present().map_or(u64::MAX, Value::u64));
    }

    fn add(&mut self, buffer: Id, offset: u64, size: u64) {
        let place =
            self.state.resources.get(&buffer).and_then(|it| it.place_of(&(offset..offset.saturating_add(size))));
        place.into_iter().for_each(|(memory, range)| self.found.add(memory, range));
    }
}
