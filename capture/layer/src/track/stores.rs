//! The resources that a recording's shaders may store to. This reads every command, so it is only asked of
//! recordings that bind a shader with stores.

use super::{EVERYTHING, State};
use crate::recording::Recording;
use framelight_schema::{Call, Command, Handle, Value, f};
use framelight_state::descriptor_heaps::opens_heaps;
use framelight_state::descriptors::{Descriptor, SetContents, SetLayout, kind};
use framelight_state::effects::{Effect, Work, transfer_arguments};
use framelight_state::generated::{executed_set, work_of};
use framelight_state::image::ViewInfo;
use framelight_state::spirv::Stores;
use framelight_state::{Id, Objects};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

const GRAPHICS_STAGES: u64 = 0xdf;
const COMPUTE_STAGE: u64 = 0x20;
const RAY_STAGES: u64 = 0x3f00;
/// For each of [`Work`], its bind point and its stages.
const BIND_POINTS: [(u32, u64); 3] = [(0, GRAPHICS_STAGES), (1, COMPUTE_STAGE), (1000165000, RAY_STAGES)];

#[derive(Default)]
struct Bound<'a> {
    /// By stage; a pipeline counts as stage 0.
    shaders: FxHashMap<u64, &'a Stores>,
    sets: FxHashMap<u32, BoundSet>,
    /// Whether any set has been pointed into a descriptor buffer, or heaps are in use.
    has_descriptor_buffers: bool,
    has_changed: bool,
}

#[derive(Clone, Default)]
struct BoundSet {
    /// 0 for push descriptors.
    id: Id,
    contents: Arc<SetContents>,
    dynamic_offsets: Vec<u32>,
}

struct Finder<'a, E> {
    state: &'a State,
    stamp: Id,
    emit: &'a mut E,
    seen_bindings: FxHashSet<(Id, u32, Vec<u32>)>,
    has_seen_addresses: bool,
    has_seen_descriptor_buffers: bool,
}

/// The stages of the bind points that a call may bind to.
pub fn stages_bound_by(call: Call) -> u64 {
    let stated = call.get(f::pipelineBindPoint).present().map(Value::u32);
    let points = BIND_POINTS.iter().filter(|(point, _)| stated.is_none_or(|stated| stated == *point));
    points.map(|(_, stages)| stages).sum()
}

/// It looks only at the bind points of these stages, as most draws share a recording with dispatches and store nothing.
pub fn find(recording: &Recording, storing_stages: u64, state: &State, emit: &mut impl FnMut(Effect)) {
    let mut finder = Finder {
        state,
        stamp: recording.stamp,
        emit,
        seen_bindings: FxHashSet::default(),
        has_seen_addresses: false,
        has_seen_descriptor_buffers: false,
    };
    let mut points: [Bound; 3] = Default::default();
    for call in recording.calls.skim() {
        if let Some(work) = work_of(call) {
            let point = [Work::Draw, Work::Dispatch, Work::TraceRays].iter().position(|other| *other == work);
            let point = point.filter(|point| BIND_POINTS[*point].1 & storing_stages != 0);
            point.into_iter().for_each(|point| finder.run(&mut points[point], of_execution_set(call, state).collect()));
        } else if opens_heaps(call) {
            for bound in &mut points {
                bound.has_changed |= !std::mem::replace(&mut bound.has_descriptor_buffers, true);
            }
        } else if binds(call.command()) {
            let stages = stages_bound_by(call) & storing_stages;
            for (bound, point) in points.iter_mut().zip(BIND_POINTS).filter(|(_, point)| point.1 & stages != 0) {
                finder.bind(call, bound, point);
            }
        }
    }
}

/// The stores of each pipeline or shader that a call's generated commands can choose, if it has any.
pub fn of_execution_set<'a>(call: Call, state: &'a State) -> impl Iterator<Item = &'a Stores> + use<'a> {
    // The set itself has the stores of those that it was created with.
    let set = executed_set(call).present().and_then(|set| state.objects.named_by(set));
    let entries = set.and_then(|set| state.execution_sets.get(&set.id)).into_iter().flat_map(|set| set.values());
    let objects = entries.filter_map(|id| state.objects.get(*id)).chain(set);
    objects.map(|object| &object.stores).filter(|stores| !stores.is_empty())
}

/// What a write through an unknown address may do.
pub fn by_address(state: &State) -> impl Iterator<Item = Effect> {
    let addressed = state.resources.iter().filter(|(id, it)| it.address.is_some() && state.objects.is_alive(**id));
    addressed.map(|(buffer, _)| Effect::WriteBuffer { buffer: *buffer, range: EVERYTHING })
}

fn binds(command: Command) -> bool {
    use Command::*;
    matches!(
        command,
        vkCmdBindPipeline
            | vkCmdBindShadersEXT
            | vkCmdBindDescriptorSets
            | vkCmdBindDescriptorSets2
            | vkCmdPushDescriptorSet
            | vkCmdPushDescriptorSet2
            | vkCmdSetDescriptorBufferOffsetsEXT
            | vkCmdSetDescriptorBufferOffsets2EXT
    )
}

fn dynamic_count(set: &SetContents, below_binding: u32) -> usize {
    let dynamic = set.bindings.iter().filter(|it| kind::is_dynamic(it.kind) && it.binding < below_binding);
    dynamic.map(|binding| binding.count as usize).sum()
}

impl<'a, E: FnMut(Effect)> Finder<'a, E> {
    fn bind(&self, call: Call, bound: &mut Bound<'a>, (point, stages): (u32, u64)) {
        let objects = &self.state.objects;
        let stores = |handle: Value| objects.named_by(handle).map(|object| &object.stores);
        if call.command() == Command::vkCmdBindShadersEXT {
            for (index, stage) in call.get(f::pStages).iter().enumerate().filter(|(_, stage)| stage.has(stages)) {
                bound.shaders.retain(|other, _| ![0, stage.u64()].contains(other));
                bound.shaders.extend(stores(call.get(f::pShaders).at(index)).map(|stores| (stage.u64(), stores)));
                bound.has_changed = true;
            }
            return;
        }
        let arguments = transfer_arguments(call);
        let stated_point = arguments.get(f::pipelineBindPoint).present();
        if !stated_point.map_or(arguments.get(f::stageFlags).has(stages), |stated| stated.u32() == point) {
            return;
        }
        bound.has_changed = true;
        match call.command() {
            Command::vkCmdBindPipeline => {
                bound.shaders = stores(call.get(f::pipeline)).map(|it| (0, it)).into_iter().collect()
            }
            Command::vkCmdPushDescriptorSet | Command::vkCmdPushDescriptorSet2 => self.push(arguments, bound),
            Command::vkCmdSetDescriptorBufferOffsetsEXT | Command::vkCmdSetDescriptorBufferOffsets2EXT => {
                bound.has_descriptor_buffers = true;
            }
            _ => {
                let mut offsets = arguments.get(f::pDynamicOffsets).iter().map(Value::u32);
                for (number, set) in (arguments.get(f::firstSet).u32()..).zip(arguments.get(f::pDescriptorSets).iter())
                {
                    let id = objects.id_of(set);
                    let Some(contents) = self.state.sets.get(&id).cloned() else { continue };
                    let dynamic_offsets = offsets.by_ref().take(dynamic_count(&contents, u32::MAX)).collect();
                    bound.sets.insert(number, BoundSet { id, contents, dynamic_offsets });
                }
            }
        }
    }

    fn push(&self, arguments: Value, bound: &mut Bound) {
        let objects = &self.state.objects;
        let number = arguments.get(f::set).u32();
        let layout = objects.id_at(Handle::PipelineLayout, arguments.get(f::layout).handle(), self.stamp);
        let layouts =
            objects.get(layout).map(|layout| (layout, layout.creation().get(f::pCreateInfo).get(f::pSetLayouts)));
        // The set layout may be dead, and known only as a parent.
        let set_layout = layouts.and_then(|(layout, all)| {
            layout.parents.iter().find(|parent| parent.id == all.at(number as usize).handle())
        });
        let empty =
            SetContents::new(&set_layout.map(|it| SetLayout::from_creation(it.creation())).unwrap_or_default(), 0);
        let shape =
            |set: &SetContents| set.bindings.iter().map(|it| (it.binding, it.kind, it.count)).collect::<Vec<_>>();

        let set = bound.sets.entry(number).or_default();
        if set.id != 0 || shape(&set.contents) != shape(&empty) {
            *set = BoundSet { contents: Arc::new(empty), ..BoundSet::default() };
        }
        for write in arguments.get(f::pDescriptorWrites).iter() {
            Arc::make_mut(&mut set.contents).write(write, objects);
        }
    }

    fn run(&mut self, bound: &mut Bound, choices: Vec<&Stores>) {
        if !std::mem::take(&mut bound.has_changed) && choices.is_empty() {
            return;
        }
        for stores in bound.shaders.values().chain(&choices) {
            if stores.by_address && !std::mem::replace(&mut self.has_seen_addresses, true) {
                by_address(self.state).for_each(&mut *self.emit);
            }
            let is_through_buffers = bound.has_descriptor_buffers && !stores.bindings.is_empty();
            if is_through_buffers && !std::mem::replace(&mut self.has_seen_descriptor_buffers, true) {
                self.state.stores_through_descriptor_buffers().for_each(&mut *self.emit);
            }
            for (set, binding) in &stores.bindings {
                bound.sets.get(set).into_iter().for_each(|set| self.store_to_binding(set, *binding));
            }
        }
    }

    fn store_to_binding(&mut self, set: &BoundSet, number: u32) {
        let Some(binding) = set.contents.binding(number) else { return };
        let offsets = set.dynamic_offsets.get(dynamic_count(&set.contents, number)..);
        let offsets = offsets.filter(|_| kind::is_dynamic(binding.kind)).unwrap_or_default();
        if set.id != 0 && !self.seen_bindings.insert((set.id, number, offsets.to_vec())) {
            return;
        }
        for (element, descriptor) in binding.descriptors.iter().enumerate() {
            let offset = offsets.get(element).copied().unwrap_or(0);
            descriptor
                .and_then(|descriptor| self.effect(descriptor, offset.into()))
                .into_iter()
                .for_each(&mut self.emit);
        }
    }

    fn effect(&self, descriptor: Descriptor, dynamic_offset: u64) -> Option<Effect> {
        let objects = &self.state.objects;
        // A stale descriptor may point at what has been destroyed.
        let buffer = |buffer: Id, offset: u64, size: u64| {
            objects.is_alive(buffer).then(|| Effect::WriteBuffer { buffer, range: offset..offset.saturating_add(size) })
        };
        match descriptor.kind {
            kind::STORAGE_BUFFER | kind::STORAGE_BUFFER_DYNAMIC => {
                buffer(descriptor.resource, descriptor.offset + dynamic_offset, descriptor.range)
            }
            kind::STORAGE_TEXEL_BUFFER => {
                let view = objects.creation(descriptor.resource)?.get(f::pCreateInfo);
                buffer(view.get(f::buffer).handle(), view.get(f::offset).u64(), view.get(f::range).u64())
            }
            kind::STORAGE_IMAGE => {
                let view = ViewInfo::of(objects, descriptor.resource).filter(|view| objects.is_alive(view.image))?;
                Some(Effect::WriteImage { image: view.image, range: view.subresources, clears_all: false })
            }
            _ => None,
        }
    }
}
