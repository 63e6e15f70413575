//! What an event costs with nothing else on the GPU.
//!
//! A pass allows no barrier that it did not declare, so the pass is left before each draw and taken up again. The
//! timestamps lie inside it, which keeps its loads and stores out of the measurement.

use super::rounds::Reader;
use super::stopwatch::Stopwatch;
use crate::error::Result;
use crate::replay::Replay;
use framelight_protocol::Job;

/// Microseconds for each of `events`, which are ascending. The replay is before the first, and paused.
pub fn record(replay: &mut Replay, events: &[usize], job: &dyn Job) -> Result<Reader<Vec<f64>>> {
    let (Some(&first), Some(&last)) = (events.first(), events.last()) else { return Ok(Box::new(|| Ok(Vec::new()))) };
    let mut watch = Stopwatch::new(replay, first..last + 1, 2 * events.len())?;
    let mut brackets = Vec::with_capacity(events.len());
    replay.run_to(last + 1, job, |replay, event| {
        if events.get(brackets.len()) != Some(&event) {
            return replay.play(event);
        }
        replay.prepare_rays(event)?;
        if !replay.depends_on_active_queries() {
            replay.isolate()?;
        }
        replay.ready_to_draw()?;
        let before = watch.stamp(replay);
        replay.play(event)?;
        let after = watch.stamp(replay);
        watch.offer_blank(replay, after);
        brackets.push((before, after));
        Ok(())
    })?;
    replay.pause()?;
    Ok(Box::new(move || {
        let readings = watch.read()?;
        Ok(brackets.iter().map(|&bracket| (readings.length_us(bracket) - readings.overhead_us).max(0.0)).collect())
    }))
}
