//! Descriptor buffers, lowered to ordinary descriptor sets.
//!
//! Each place in a buffer that the frames bind as a set gets a set of its own. Before work uses it, its bytes are read
//! back from the replay's memory and decoded, so it does not matter whether the host or the GPU put them there.

use super::Handles;
use super::changes::Changes;
use crate::error::Result;
use crate::gpu::{Gpu, Owned};
use ash::vk;
use framelight_model::descriptor_buffers::StoredSet;
use framelight_model::{Capture, Cursor};
use framelight_schema::{Command, f};
use framelight_state::Id;
use framelight_state::descriptors::{Descriptor, SetContents};
use framelight_state::effects::transfer_arguments;
use framelight_state::layouts::UNDEFINED;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::rc::Rc;

/// The ids of the replay's own sets and views start here, beyond any of a capture's.
const FIRST_ID: Id = 1 << 62;

/// A reading of one set's bytes, which serves a stretch of events.
#[derive(Clone, Copy)]
pub struct Load {
    pub set: Id,
    pub stored: StoredSet,
    /// The start of a command buffer, or of a pass or a dispatch in one: a point where the replay can pause.
    pub due: usize,
    last_use: usize,
    /// The last event before `due` that may have changed what the bytes say.
    version: usize,
}

#[derive(Default)]
pub struct LoweredSets {
    /// Each set's layout, id and variable count.
    pub sets: Vec<(Id, Id, u32)>,
    /// The sets that stand for what an event binds; none for an event that only binds buffers.
    pub binds: Vec<(usize, Vec<Id>)>,
    /// By when they are due.
    loads: Vec<Load>,
    versions: FxHashMap<Id, usize>,
    /// The event that follows the last one that was asked about.
    expected: Option<usize>,
    texel_views: FxHashMap<(Id, u64, u64, u32), (Id, Owned)>,
}

impl LoweredSets {
    pub fn plan(capture: &Capture) -> Self {
        let mut planner =
            Planner { capture, plan: Self::default(), ids: Default::default(), changes: Changes::new(capture) };
        let (mut cursor, mut loads, mut start) = (capture.cursor(), BTreeMap::<(usize, Id), Load>::new(), 0);
        for event in (0..capture.events.len()).take_while(|_| capture.uses_descriptor_buffers()) {
            let run = capture.events[event].run.map(|run| &capture.runs[run as usize]);
            start = run.filter(|run| run.parent.is_none()).map_or(start, |run| run.events.start);
            planner.add_bind(cursor.seek(event));
            for (set, stored) in planner.sets_used(&cursor) {
                let pass = capture.events[event].pass.map(|pass| capture.passes[pass as usize].events.start);
                let latest = pass.unwrap_or(event);
                let version = planner.changes.last_before(stored.buffer, latest);
                let due = if version <= start { start } else { latest };
                loads.entry((due, set)).or_insert(Load { set, stored, due, last_use: event, version }).last_use = event;
            }
            planner.changes.note(&cursor);
        }
        Self { loads: loads.into_values().collect(), ..planner.plan }
    }

    /// What must be loaded before an event. The caller [finishes](Self::finish) each.
    pub fn due_at(&mut self, event: usize) -> Vec<Load> {
        let is_next = self.expected.replace(event + 1) == Some(event);
        let first = if is_next { self.loads.partition_point(|load| load.due < event) } else { 0 };
        let started = self.loads[first..].iter().take_while(|load| load.due <= event);
        let is_stale = |load: &&Load| self.versions.get(&load.set) != Some(&load.version);
        started.filter(|load| load.last_use >= event).filter(is_stale).copied().collect()
    }

    /// Gives a decoded set what an ordinary one needs, such as views for its texel buffers.
    pub fn finish(
        &mut self,
        load: Load,
        contents: &mut SetContents,
        gpu: &Rc<Gpu>,
        handles: &mut Handles,
    ) -> Result<()> {
        let descriptors = contents.bindings.iter_mut().flat_map(|binding| binding.descriptors.iter_mut().flatten());
        for descriptor in descriptors.filter(|it| it.resource != 0) {
            // A driver may let descriptor buffers state no layout, but a set must.
            if descriptor.image_layout == UNDEFINED {
                descriptor.image_layout = vk::ImageLayout::GENERAL.as_raw() as u32;
            }
            if descriptor.format == 0 {
                continue;
            }
            let Descriptor { resource, offset, range, format, .. } = *descriptor;
            let key = (resource, offset, range, format);
            if !self.texel_views.contains_key(&key) {
                let info =
                    vk::BufferViewCreateInfo::default().buffer(handles.get(resource)).offset(offset).range(range);
                let info = info.format(vk::Format::from_raw(format as i32));
                // SAFETY: the program described this range of the buffer, in this format.
                let view = gpu.own(unsafe { gpu.device.create_buffer_view(&info, None) })?;
                let id = FIRST_ID + (self.sets.len() + self.texel_views.len()) as Id;
                handles.0.insert(id, view.raw());
                self.texel_views.insert(key, (id, view));
            }
            descriptor.resource = self.texel_views[&key].0;
        }
        self.versions.insert(load.set, load.version);
        Ok(())
    }
}

struct Planner<'a> {
    capture: &'a Capture,
    plan: LoweredSets,
    /// By layout and bytes. Embedded samplers have no bytes.
    ids: FxHashMap<(Id, Option<StoredSet>), Id>,
    changes: Changes<'a>,
}

impl Planner<'_> {
    fn set(&mut self, layout: Id, stored: Option<StoredSet>) -> Id {
        *self.ids.entry((layout, stored)).or_insert_with(|| {
            let id = FIRST_ID + self.plan.sets.len() as Id;
            self.plan.sets.push((layout, id, stored.map_or(0, |stored| self.capture.variable_count(stored))));
            id
        })
    }

    fn add_bind(&mut self, cursor: &Cursor) {
        use Command::*;
        let (capture, event) = (self.capture, cursor.event());
        let Some(call) = capture.event_call(event) else { return };
        let arguments = || transfer_arguments(call);
        let layout = |number| capture.set_layout_in(arguments().get(f::layout).handle(), number);
        let sets = match call.command() {
            vkCmdBindDescriptorBuffersEXT => Vec::new(),
            vkCmdBindDescriptorBufferEmbeddedSamplersEXT | vkCmdBindDescriptorBufferEmbeddedSamplers2EXT => {
                vec![self.set(layout(arguments().get(f::set).u32() as usize), None)]
            }
            vkCmdSetDescriptorBufferOffsetsEXT | vkCmdSetDescriptorBufferOffsets2EXT => {
                let addresses = cursor.bound().set_addresses(arguments()).into_iter();
                let set =
                    |(number, address)| self.set(layout(number), capture.stored_set(layout(number), address, event));
                addresses.map(set).collect()
            }
            _ => return,
        };
        self.plan.binds.push((event, sets));
    }

    fn sets_used(&self, cursor: &Cursor) -> Vec<(Id, StoredSet)> {
        let stored =
            (0..cursor.bind_point().map_or(0, |point| point.sets.len())).filter_map(|it| cursor.stored_set(it));
        stored.filter_map(|stored| Some((*self.ids.get(&(stored.layout, Some(stored)))?, stored))).collect()
    }
}
