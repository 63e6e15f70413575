//! Which binds a later one makes void, so that a cursor that goes far can pass over most of them.

use crate::Capture;
use framelight_schema::{Call, Command};
use rustc_hash::FxHashMap;

impl Capture {
    /// For each event, the index of the next that sets all that it sets, else `u32::MAX`.
    pub(crate) fn overrides(&self) -> &[u32] {
        self.overrides.get_or_init(|| {
            let (mut overrides, mut latest) = (vec![u32::MAX; self.events.len()], FxHashMap::default());
            for event in 0..self.events.len() {
                let place = self.event_call(event).and_then(|call| Some((call.command(), place(call)?)));
                if let Some(earlier) = place.and_then(|place| latest.insert(place, event)) {
                    overrides[earlier] = event as u32;
                }
            }
            overrides
        })
    }
}

/// The arguments that say what one of the commonest binds sets. No other command's effect depends on these.
fn place(call: Call) -> Option<[u32; 3]> {
    use Command::*;
    let place = match (call.command(), call.slots()) {
        (vkCmdBindPipeline, &[_, bind_point, ..]) => [bind_point, 0, 0],
        (vkCmdBindDescriptorSets, &[_, bind_point, _, first, count, ..]) => [bind_point, first, count],
        (vkCmdPushConstants, &[_, _, stages, offset, size, ..]) => [stages, offset, size],
        (vkCmdBindVertexBuffers, &[_, first, count, ..]) => [first, count, 0],
        (vkCmdBindIndexBuffer, _) => [0; 3],
        _ => return None,
    };
    Some(place.map(|slot| slot as u32))
}
