//! How many fragments of some draws reach their fragment shader in each pixel.

use super::counter::{Counter, Shading};
use crate::error::Result;
use crate::replay::Replay;
use crate::variant::Changes;
use framelight_model::{Capture, EventKind};
use framelight_protocol::Job;
use std::ops::Range;

/// The event that began the pass of this one, before any suspension.
pub fn start_of_pass(capture: &Capture, event: usize) -> usize {
    let Some(pass) = capture.events[event].pass else { return event };
    let mut starts = capture.passes[..=pass as usize].iter().rev().map(|pass| pass.events.start);
    starts.find(|&start| capture.pass_at(start).is_none_or(|pass| !pass.is_resuming)).unwrap_or(event)
}

/// Each draw is tested against what the draws before it left. Also returns notes.
pub fn count(
    counter: &mut Counter,
    replay: &mut Replay,
    events: Range<usize>,
    job: &dyn Job,
) -> Result<(Vec<u32>, Vec<String>)> {
    let capture = replay.capture.clone();
    replay.seek_to_run(events.start, job)?;
    let (words, mut cursor, mut notes) = (counter.start(replay)?, capture.cursor(), Vec::new());
    replay.run_to(events.end, job, |replay, event| {
        if capture.events[event].kind != EventKind::Draw || super::is_discarded(cursor.seek(event)) {
            return replay.play(event);
        }
        let mut variant_with = |has_early_tests: bool| {
            let changes = Changes {
                keeps_culling: true,
                keeps_depth_test: has_early_tests,
                keeps_depth_bounds_test: has_early_tests,
                keeps_stencil_test: has_early_tests,
                ..Changes::default()
            };
            counter.variant(replay, &cursor, Shading::None, changes)
        };
        let variant = match variant_with(true)? {
            Ok(variant) if variant.notes.replaces_depth => variant_with(false)?,
            other => other,
        };
        match variant {
            Ok(variant) => counter.add(replay, &cursor, &variant, &words)?,
            Err(reason) => {
                let note = format!("a draw is left out of the count: {reason}");
                notes.extend((!notes.contains(&note)).then_some(note));
            }
        }
        replay.play(event)
    })?;
    Ok((counter.finish(replay, &words)?, notes))
}
