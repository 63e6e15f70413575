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
    found: FxHashMap<Id, Vec<Range<u64>>>,
    /// The dynamic descriptors of each set that has been seen, in the order of their offsets.
    sets: FxHashMap<u64, Arc<[Option<Descriptor>]>>,
    shaders: FxHashSet<u64>,
    follows_addresses: bool,
}

pub fn find(recordings: &[Arc<Recording>], state: &State) -> WithinReach {
    let (found, sets, shaders) = Default::default();
    let mut finder = Finder { state, found, sets, shaders, follows_addresses: false };
    recordings.iter().for_each(|recording| finder.recording(recording));
    for (id, memory) in state.shadowed.iter().filter_map(|id| Some((*id, state.memories.get(id)?))) {
        finder.unnamed_tenants(id, memory);
    }
    finder.found.into_iter().map(|(memory, ranges)| (memory, ranges.into_iter().collect())).collect()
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
        recording.calls.iter().for_each(|call| self.command(call));
        recording.secondaries.iter().for_each(|secondary| self.recording(secondary));
    }

    /// Linear images are few, so they always count. Any buffer with an address does, once one is followed.
    fn unnamed_tenants(&mut self, id: Id, memory: &Memory) {
        for tenant in memory.tenants.iter().filter(|tenant| tenant.is_watched) {
            let resource = self.state.resources.get(&tenant.resource);
            if resource.is_some_and(|it| it.image.is_some() || self.follows_addresses && it.address.is_some()) {
                self.found.entry(id).or_default().push(tenant.range.clone());
            }
        }
    }

    fn command(&mut self, call: Call) {
        use Command::*;
        match call.command() {
            vkCmdDraw | vkCmdDrawIndexed | vkCmdDispatch | vkCmdPushConstants | vkCmdSetViewport | vkCmdSetScissor => {}
            vkCmdPipelineBarrier | vkCmdPipelineBarrier2 | vkCmdWaitEvents | vkCmdWaitEvents2 | vkCmdSetEvent2 => {}
            vkCmdBindDescriptorSets => self.bind_sets(call.arguments()),
            vkCmdBindDescriptorSets2 => self.bind_sets(transfer_arguments(call)),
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

    fn bind_sets(&mut self, arguments: Value) {
        let mut offsets = arguments.get(f::pDynamicOffsets).iter().map(Value::u64);
        for set in arguments.get(f::pDescriptorSets).iter() {
            let dynamic = self.sets.get(&set.handle()).cloned().unwrap_or_else(|| self.new_set(set));
            for (descriptor, offset) in dynamic.iter().zip(offsets.by_ref()) {
                descriptor.iter().for_each(|it| self.add(it.resource, it.offset.saturating_add(offset), it.range));
            }
        }
    }

    /// Takes in what a set reaches wherever it is bound, and returns its dynamic descriptors.
    fn new_set(&mut self, set: Value) -> Arc<[Option<Descriptor>]> {
        let (state, mut dynamic) = (self.state, Vec::new());
        for binding in state.sets.get(&state.objects.id_of(set)).into_iter().flat_map(|contents| &contents.bindings) {
            if kind::is_dynamic(binding.kind) {
                dynamic.extend((0..binding.count as usize).map(|at| binding.descriptors.get(at).copied().flatten()));
            } else if !matches!(binding.kind, kind::SAMPLER..=kind::STORAGE_IMAGE) {
                binding.descriptors.iter().flatten().for_each(|descriptor| self.descriptor(descriptor));
            }
        }
        self.sets.entry(set.handle()).or_insert(dynamic.into()).clone()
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
        let Some((memory, range)) = place else { return };
        let found = self.found.entry(memory).or_default();
        match found.last_mut().filter(|last| last.start <= range.start && range.start <= last.end) {
            Some(last) => last.end = last.end.max(range.end),
            None => found.push(range),
        }
    }
}
