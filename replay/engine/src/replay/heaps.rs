//! Binding and filling the heaps that stand for the program's.

use super::Replay;
use super::script::{Script, Step};
use crate::error::Result;
use crate::objects::Objects;
use framelight_model::Capture;
use framelight_schema::Call;
use framelight_state::descriptor_heaps::Heap;

/// Has each command that binds a heap bind the replay's copy of it.
pub(super) fn bind_copies(script: &mut Script, capture: &Capture, objects: &Objects) {
    let Some(heaps) = &objects.heaps else { return };
    let calls = (0..capture.events.len()).filter_map(|event| Some((event, capture.event_call(event)?)));
    for (event, original) in calls.filter(|(_, call)| Heap::bound_by(call.command()).is_some()) {
        script.steps[event] = Step::Nothing;
        if let Some(info) = heaps.bind_info(event) {
            let slots = [0, info.as_ptr() as u64];
            // SAFETY: the slots are that command's, and what they point to outlives the copy that is made of it.
            script.set_state(event, unsafe { Call::from_program(original.entry(), &slots) });
        }
    }
}

impl Replay {
    /// Heaps stay bound into a secondary command buffer and out of it again, unlike all other state.
    pub(super) fn inherit_heaps(&mut self, event: usize) {
        for heap in [Heap::Resources, Heap::Samplers].into_iter().filter(|_| self.objects.heaps.is_some()) {
            if let Some(bind) = self.capture.heap_bind_at(heap, event)
                && let Step::State { call, key } = self.script.steps[bind]
            {
                self.bound.latest.insert(key, (bind, call));
            }
        }
    }

    /// Brings the copies up to date for an event and those just after it.
    pub(super) fn load_heaps(&mut self, event: usize) -> Result<()> {
        let loads = self.objects.heaps.as_mut().map(|heaps| heaps.due_at(event)).unwrap_or_default();
        if loads.is_empty() {
            return Ok(());
        }
        self.pause()?;
        let Objects { heaps, handles, addresses, .. } = &mut self.objects;
        heaps.iter_mut().try_for_each(|heaps| heaps.load(&loads, &self.capture, handles, addresses))
    }

    /// Runs `record`, which records an event's work, with the push data that its mappings need.
    pub(super) fn with_mapped_addresses(&self, event: usize, record: impl FnOnce() -> Result<()>) -> Result<()> {
        let Some(heaps) = &self.objects.heaps else { return record() };
        heaps.push_own_addresses(event, &self.capture, &self.objects.addresses)?;
        record()?;
        heaps.restore_addresses(event)
    }
}
