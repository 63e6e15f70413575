//! What to do at each event, worked out once: the program's commands with the replay's handles, adapted to one
//! queue and one command buffer.

use super::adapt::{adapt_barrier, adapt_begin};
use crate::objects::Handles;
use ash::vk;
use framelight_model::{Capture, EventKind};
use framelight_schema::{Call, Calls, Command, Struct, Value, ValueMut, f};
use framelight_state::Id;
use framelight_state::descriptors::kind;
use framelight_state::effects::{Work, transfer_arguments, work};
use framelight_state::generated::is_generated;
use framelight_state::rays::changes_structures;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

/// A position in [`Script::calls`].
pub type Prepared = usize;

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Nothing,
    HostWrite,
    HostImageCall,
    SparseBind,
    UpdateDescriptors,
    /// A later step with the same key sets all that this one does.
    State {
        call: Prepared,
        key: u64,
    },
    Barrier(Prepared),
    /// `again` is for going on after a pause.
    BeginPass {
        call: Prepared,
        again: Prepared,
    },
    NextSubpass,
    EndPass,
    /// A command on queries, or the host's reset of them.
    Query(Prepared),
    /// A copy of query results, and where the manifest has them.
    QueryResults {
        call: Prepared,
        kept: usize,
    },
    BeginCondition(Prepared),
    EndCondition,
    BeginStreamOut(Prepared),
    EndStreamOut(Prepared),
    /// A trace, or a change to acceleration structures.
    Rays,
    /// A call whose commands lie in a buffer.
    Generated,
    /// A draw, a dispatch, a copy, or anything else that needs no care.
    Command(Prepared),
}

#[derive(Default)]
pub struct Script {
    calls: Calls,
    /// One for each event.
    pub steps: Vec<Step>,
    /// By event, the state that an edit sets just before it, with each call's key.
    pub preludes: FxHashMap<usize, Vec<(Prepared, u64)>>,
    /// Whether the results of the replay's own queries reach a buffer, and so can change the frame.
    pub copies_query_results: bool,
    /// The commands that were left out because they name an object that the capture lacks.
    pub left_out: BTreeSet<&'static str>,
}

impl Script {
    pub fn new(capture: &Capture, handles: &Handles, null_descriptors: bool) -> Self {
        let mut script = Self::default();
        for (index, event) in capture.events.iter().enumerate() {
            for call in capture.prelude(index) {
                if let Step::State { call, key } = script.prepare(call, EventKind::State, handles, null_descriptors) {
                    script.preludes.entry(index).or_default().push((call, key));
                }
            }
            let step = match capture.event_call(index) {
                None if event.kind == EventKind::Gl => Step::Nothing,
                None => Step::HostWrite,
                Some(call) => script.prepare(call, event.kind, handles, null_descriptors),
            };
            script.steps.push(step);
        }
        script.use_kept_query_results(capture);
        script
    }

    pub fn call(&self, index: Prepared) -> Call<'_> {
        self.calls.get(index).expect("steps name only calls that were prepared")
    }

    pub fn edit(&mut self, index: Prepared) -> ValueMut<'_> {
        self.calls.edit(index)
    }

    /// Has an event set state by another call than its own, whose handles are the replay's.
    pub fn set_state(&mut self, event: usize, call: Call) {
        self.steps[event] =
            Step::State { call: self.calls.push_mapped(call, |_, handle| handle), key: state_key(call) };
    }

    /// The replay enables geometry shaders for its own use, and with shader objects each enabled stage must be bound.
    pub fn unbind_geometry_stage(&mut self) {
        use vk::ShaderStageFlags as Stages;
        let binds = self.calls.iter().enumerate().filter(|(_, call)| call.command() == Command::vkCmdBindShadersEXT);
        let binds = binds.map(|(index, call)| {
            let stages = call.get(f::pStages).iter().enumerate();
            let bound =
                stages.map(|(at, stage)| (Stages::from_raw(stage.u32()), call.get(f::pShaders).at(at).handle()));
            (index, bound.unzip())
        });
        let binds: Vec<(_, (Vec<_>, Vec<_>))> = binds.collect();
        if binds.iter().any(|(_, (stages, _))| stages.contains(&Stages::GEOMETRY)) {
            return;
        }
        for (index, (mut stages, mut shaders)) in binds.into_iter().filter(|(_, it)| it.0.contains(&Stages::VERTEX)) {
            stages.push(Stages::GEOMETRY);
            shaders.push(0);
            // SAFETY: these are the two arrays' types, and they end up with one length.
            unsafe {
                self.edit(index).set_array(f::pStages, &stages);
                self.edit(index).set_array(f::pShaders, &shaders);
            }
        }
    }

    fn prepare(&mut self, original: Call, kind: EventKind, handles: &Handles, null_descriptors: bool) -> Step {
        use Command::*;
        let command = original.command();
        match (command, kind) {
            (vkUpdateDescriptorSets, _) => return Step::UpdateDescriptors,
            (vkCopyMemoryToImage, _) if super::host_images::lacks_texels(original) => return Step::Nothing,
            (vkCopyMemoryToImage | vkCopyImageToImage | vkTransitionImageLayout, _) => return Step::HostImageCall,
            (vkQueueBindSparse, _) => return Step::SparseBind,
            (vkCmdEndConditionalRenderingEXT, _) => return Step::EndCondition,
            (_, EventKind::NextSubpass) => return Step::NextSubpass,
            (_, EventKind::EndPass) => return Step::EndPass,
            // A wait for events becomes the barrier that it holds, so nothing needs them set, and it cannot hang.
            (vkCmdSetEvent | vkCmdSetEvent2 | vkCmdResetEvent | vkCmdResetEvent2, _) => return Step::Nothing,
            (vkCmdExecuteCommands | vkCmdSetDeviceMask | vkCmdSetCheckpointNV, _) => return Step::Nothing,
            (_, EventKind::Label) => return Step::Nothing,
            _ if changes_structures(command) || work(command) == Some(Work::TraceRays) => return Step::Rays,
            // What it writes differs from run to run, and need not fit the program's buffer on this driver.
            (vkCmdCopyAccelerationStructureToMemoryKHR, _) => return Step::Nothing,
            _ if is_generated(command) => return Step::Generated,
            (vkCmdPreprocessGeneratedCommandsEXT, _) => return Step::Nothing,
            (vkResetQueryPool, _) => {}
            _ if !command.as_str().starts_with("vkCmd") => return Step::Nothing,
            _ => {}
        }
        let mut is_whole = true;
        let mut map = |kind, id: Id| {
            is_whole &= handles.raw(id) != 0
                || matches!(kind, framelight_schema::Handle::CommandBuffer | framelight_schema::Handle::Device);
            handles.raw(id)
        };
        let call = self.calls.push_mapped(original, &mut map);
        match (command, kind) {
            (_, EventKind::Barrier) => {
                adapt_barrier(self.edit(call));
                Step::Barrier(call)
            }
            (vkCmdPushDescriptorSet | vkCmdPushDescriptorSet2, _) => {
                let writes = self.edit(call);
                let mut writes =
                    if command == vkCmdPushDescriptorSet { writes } else { writes.get(f::pPushDescriptorSetInfo) };
                writes.retain(f::pDescriptorWrites, |_, write| null_descriptors || names_resources(write));
                Step::State { call, key: state_key(original) }
            }
            (_, EventKind::BeginPass) => {
                let again = self.calls.push_mapped(original, &mut map);
                adapt_begin(self.edit(call), false);
                adapt_begin(self.edit(again), true);
                Step::BeginPass { call, again }
            }
            _ if !is_whole => {
                self.left_out.insert(original.name());
                Step::Nothing
            }
            (_, EventKind::State) => Step::State { call, key: state_key(original) },
            (vkCmdBeginConditionalRenderingEXT, _) => Step::BeginCondition(call),
            (vkCmdBeginTransformFeedbackEXT, _) => Step::BeginStreamOut(call),
            (vkCmdEndTransformFeedbackEXT, _) => Step::EndStreamOut(call),
            _ if !original.get(f::queryPool).is_null() => Step::Query(call),
            _ => Step::Command(call),
        }
    }
}

/// Whether each descriptor of a mapped `VkWriteDescriptorSet` names a live object.
fn names_resources(write: Value) -> bool {
    let items = write.get(f::pImageInfo).or(write.get(f::pBufferInfo)).or(write.get(f::pTexelBufferView));
    let items =
        items.or(write.next(Struct::VkWriteDescriptorSetAccelerationStructureKHR).get(f::pAccelerationStructures));
    write.get(f::descriptorType).u32() == kind::SAMPLER
        || items.iter().all(|item| item.get(f::imageView).or(item.get(f::buffer)).or(item).bool())
}

/// Identifies which state a command sets, by those of its arguments that choose rather than give a value.
fn state_key(call: Call) -> u64 {
    let mut hasher = DefaultHasher::new();
    call.command().hash(&mut hasher);
    let is_push = matches!(
        call.command(),
        Command::vkCmdPushConstants | Command::vkCmdPushConstants2 | Command::vkCmdPushDataEXT
    );
    for (name, value) in transfer_arguments(call).fields() {
        let chooses = matches!(name, f::pipelineBindPoint | f::stageFlags | f::faceMask | f::set)
            || is_push && matches!(name, f::offset | f::size)
            || name.as_str().starts_with("first")
            || name.as_str().ends_with("Count");
        match name {
            _ if chooses => value.u64().hash(&mut hasher),
            f::data if is_push => value.get(f::size).u64().hash(&mut hasher),
            f::pStages => value.bytes().hash(&mut hasher),
            f::pStrides => value.is_null().hash(&mut hasher),
            f::pDescriptorWrites => value.iter().for_each(|write| {
                [f::dstBinding, f::dstArrayElement, f::descriptorCount]
                    .map(|name| write.get(name).u32())
                    .hash(&mut hasher);
            }),
            _ => {}
        }
    }
    hasher.finish()
}
