//! Records some draws of a subpass with variants in the place of their pipelines, before the subpass is played.

use crate::error::Result;
use crate::replay::Replay;
use framelight_model::{Capture, EventKind};
use framelight_schema::Command;

/// Beyond this many events between two draws, binding all state afresh is cheaper than following its changes.
const LONG_GAP: usize = 64;

/// Whether an event is one of the frequent ones that change neither the pipeline nor any dynamic state.
pub fn leaves_pipeline_state(capture: &Capture, event: usize) -> bool {
    use Command::*;
    let is_frequent = |command| {
        matches!(
            command,
            vkCmdBindDescriptorSets
                | vkCmdPushConstants
                | vkCmdPushDataEXT
                | vkCmdBindVertexBuffers
                | vkCmdBindIndexBuffer
        )
    };
    (capture.events[event].kind == EventKind::Draw
        || capture.event_call(event).is_some_and(|call| is_frequent(call.command())))
        && capture.prelude(event).next().is_none()
}

/// What a draw finds bound, and what it leaves.
#[derive(Clone, Copy, PartialEq)]
pub enum Bound {
    /// The variant that the draw before it had, which suits it too.
    Variant,
    Other,
}

/// Hands `record` the position of each of `draws`, which are ascending, with the program's bindings in force. The
/// replay is just before the subpass's first event, and paused before and after.
pub fn draw_ahead(
    replay: &mut Replay,
    draws: &[usize],
    mut record: impl FnMut(&Replay, usize, Bound) -> Result<Bound>,
) -> Result<()> {
    let Some(&last) = draws.last() else { return Ok(()) };
    let (mut next, mut bound) = (0, Bound::Other);
    replay.look_ahead(replay.position()..last + 1, |replay, event| {
        if bound == Bound::Variant && !leaves_pipeline_state(&replay.capture, event) {
            bound = Bound::Other;
            // The program's pipeline goes in between, as a driver may skip binding the same one twice in a row.
            replay.gpu.disturb_bound_state();
        }
        if draws[next] != event {
            return Ok(());
        }
        replay.ready_to_draw()?;
        bound = record(replay, next, bound)?;
        next += 1;
        if bound == Bound::Other || draws.get(next).is_some_and(|next| next - event > LONG_GAP) {
            bound = Bound::Other;
            replay.gpu.disturb_bound_state();
        }
        Ok(())
    })?;
    replay.pause()
}
