//! What indirect execution sets hold at each event.

use crate::Capture;
use framelight_schema::{Handle, f};
use framelight_state::generated::{executed_set, set_writes};
use framelight_state::saved::Id;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// By set and index: each pipeline or shader object that is put there, after the event from which it holds.
#[derive(Default)]
pub(crate) struct ExecutionSets(BTreeMap<(Id, u32), Vec<(usize, Id)>>);

impl ExecutionSets {
    fn new(capture: &Capture) -> Self {
        let mut sets = Self::default();
        let mut put = |set, index, event, id| sets.0.entry((set, index)).or_default().push((event, id));
        for set in capture.objects_of(Handle::IndirectExecutionSetEXT) {
            let info = capture.create_info(set).get(f::info);
            let initial = (0..).zip(info.get(f::initialPipeline).or(info.get(f::pInitialShaders)).iter());
            initial.for_each(|(index, handle)| put(set.id, index, 0, handle.handle()));
        }
        for (set, entries) in &capture.manifest.keyframe.execution_sets {
            entries.iter().for_each(|(index, id)| put(*set, *index, 0, *id));
        }
        let host_events = (0..capture.events.len()).filter(|event| capture.events[*event].run.is_none());
        for (event, call) in host_events.filter_map(|event| Some((event, capture.event_call(event)?))) {
            let set = call.get(f::indirectExecutionSet).handle();
            set_writes(call).for_each(|(index, handle)| put(set, index, event, handle.handle()));
        }
        sets
    }
}

impl Capture {
    /// The pipeline or shader object at an index of a set, as of an event.
    pub(super) fn execution_set_entry(&self, set: Id, index: u32, event: usize) -> Option<Id> {
        self.as_of(self.execution_sets().0.get(&(set, index))?, event)
    }

    /// The pipelines or shader objects that an event's generated commands can choose from, each once.
    pub fn shader_choices(&self, event: usize) -> Vec<Id> {
        let set = self.event_call(event).map_or(0, |call| executed_set(call).handle());
        if set == 0 {
            return Vec::new();
        }
        let (entries, mut seen) = (self.execution_sets().0.range((set, 0)..=(set, u32::MAX)), FxHashSet::default());
        entries.filter_map(|(_, writes)| self.as_of(writes, event)).filter(|id| seen.insert(*id)).collect()
    }

    fn as_of(&self, writes: &[(usize, Id)], event: usize) -> Option<Id> {
        writes.iter().rfind(|(from, _)| *from <= event).map(|(_, id)| *id).filter(|id| self.object(*id).is_some())
    }

    fn execution_sets(&self) -> &ExecutionSets {
        self.execution_sets.get_or_init(|| ExecutionSets::new(self))
    }
}
