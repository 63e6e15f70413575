//! When the bytes of descriptors in a buffer may have changed, and so must be read again.

use ash::vk;
use framelight_model::{Capture, Cursor, EventKind};
use framelight_state::Id;
use framelight_state::effects::{Effect, effects, has_effects};
use framelight_state::generated::writes_by_address;
use framelight_state::saved::Action;
use rustc_hash::FxHashMap;

/// The events so far that may have changed what descriptors a buffer holds, each list ascending.
pub(super) struct Changes<'a> {
    capture: &'a Capture,
    by_memory: FxHashMap<Id, Vec<usize>>,
    /// Stores by address, and the making of objects, to which a driver may give the bytes of dead ones.
    anywhere: Vec<usize>,
    in_storage_buffers: Vec<usize>,
    /// The memories with host writes that are no events.
    ambiguous: Vec<Id>,
}

impl<'a> Changes<'a> {
    pub fn new(capture: &'a Capture) -> Self {
        let ambiguous = capture.manifest.journal.iter().filter_map(|entry| match entry.action {
            Action::AmbiguousWrite { memory, .. } => Some(memory),
            _ => None,
        });
        let mut ambiguous: Vec<_> = ambiguous.collect();
        ambiguous.sort_unstable();
        ambiguous.dedup();
        let (by_memory, anywhere, in_storage_buffers) = Default::default();
        Self { capture, by_memory, anywhere, in_storage_buffers, ambiguous }
    }

    pub fn note(&mut self, cursor: &Cursor) {
        let (capture, event) = (self.capture, cursor.event());
        let mut write = |memory| self.by_memory.entry(memory).or_default().push(event);
        match (capture.event_call(event), &capture.manifest.journal[capture.events[event].entry as usize].action) {
            (None, Action::HostWrite { memory, .. }) => write(*memory),
            _ if capture.events[event].kind == EventKind::Submit => self.ambiguous.iter().copied().for_each(write),
            (Some(call), _) if call.output().is_some() || writes_by_address(call.command()) => {
                self.anywhere.push(event)
            }
            (Some(call), _) if has_effects(call.command()) => effects(call, capture, &mut |effect| {
                if let Effect::WriteBuffer { buffer, .. } = effect {
                    write(capture.binding(buffer).map_or(buffer, |binding| binding.memory));
                }
            }),
            _ => {}
        }
        for stores in cursor.stages().map(|stage| capture.shaders()[stage.shader as usize].stores()) {
            self.anywhere.extend(stores.by_address.then_some(event));
            self.in_storage_buffers.extend((!stores.bindings.is_empty()).then_some(event));
        }
    }

    /// Counts from one, so that 0 is the keyframe.
    pub fn last_before(&self, buffer: Id, event: usize) -> usize {
        let storage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::STORAGE_TEXEL_BUFFER;
        let own = self.by_memory.get(&self.capture.binding(buffer).map_or(buffer, |binding| binding.memory));
        let stored = self.capture.buffer_has_usage(buffer, storage).then_some(&self.in_storage_buffers);
        let lists = [Some(&self.anywhere), own, stored].into_iter().flatten();
        let last = lists.filter_map(|events| events[..events.partition_point(|other| *other < event)].last());
        last.max().map_or(0, |last| last + 1)
    }
}
