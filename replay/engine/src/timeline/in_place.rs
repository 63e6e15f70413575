//! Each event's place in the frame. A timestamp after each says when it finished, and its time is what it added to the
//! one before, so the times add up to the frame's.

use super::rounds::Reader;
use super::stopwatch::Stopwatch;
use crate::error::Result;
use crate::replay::{Replay, starts_command_buffer};
use framelight_model::{Capture, EventKind};
use framelight_protocol::Job;
use std::ops::Range;

/// When each event of a frame started and ended in one replay, in microseconds of work since the frame began.
pub struct Sample {
    first: usize,
    spans: Vec<Range<f64>>,
    overhead_us: f64,
}

impl Sample {
    /// `events` is not empty. Those before the first that was timed take no time.
    pub fn span(&self, events: Range<usize>) -> Range<f64> {
        self.spans[events.start.saturating_sub(self.first)].start..self.spans[events.end - 1 - self.first].end
    }

    /// The length of each of these events, less that of measuring it.
    pub fn costs(&self, events: &[usize]) -> Vec<f64> {
        let spans = events.iter().map(|event| &self.spans[event - self.first]);
        spans.map(|span| (span.end - span.start - self.overhead_us).max(0.0)).collect()
    }
}

/// Whether an event can keep the GPU busy.
fn takes_time(kind: EventKind) -> bool {
    kind.is_action()
        || matches!(kind, EventKind::BeginPass | EventKind::NextSubpass | EventKind::EndPass | EventKind::Barrier)
}

/// A frame's events without the host's work at its start, which need not be done again for each sample.
pub fn timed_part(capture: &Capture, events: &Range<usize>) -> Range<usize> {
    let first =
        events.clone().find(|&event| capture.events[event].run.is_some() || takes_time(capture.events[event].kind));
    first.unwrap_or(events.start)..events.end
}

/// The replay is at the first of `events`, and paused.
pub fn record(replay: &mut Replay, events: &Range<usize>, job: &dyn Job) -> Result<Reader<Sample>> {
    let capture = replay.capture.clone();
    let rests = replay.rests(events.clone());
    let rests_at = |event| rests.binary_search(&event).is_ok();
    let restarts = |replay: &Replay, event| {
        starts_command_buffer(&capture, event)
            || rests_at(event)
            || replay.needs_preparing(event)
            || replay.reads_commands_at(event)
    };
    let needed = |event| usize::from(restarts(replay, event)) + usize::from(takes_time(capture.events[event].kind));
    let mut watch = Stopwatch::new(replay, events.clone(), events.clone().map(needed).sum())?;
    // The gaps between command buffers hold the replay's own work, and are left out.
    let (mut brackets, mut previous) = (Vec::new(), 0);
    replay.run_to(events.end, job, |replay, event| {
        let kind = capture.events[event].kind;
        if rests_at(event) {
            replay.rest(job)?;
            replay.ready_to_draw()?;
        }
        replay.prepare_rays(event)?;
        if restarts(replay, event) {
            previous = watch.stamp(replay);
        }
        replay.play(event)?;
        let after = takes_time(kind).then(|| watch.stamp(replay));
        brackets.push(after.map(|after| (std::mem::replace(&mut previous, after), after)));
        if kind.is_action() && replay.gpu.traits.quirk_late_timestamps {
            previous = watch.offer_blank(replay, previous);
        }
        Ok(())
    })?;
    replay.pause()?;
    let first = events.start;
    Ok(Box::new(move || {
        let (readings, mut clock) = (watch.read()?, 0.0);
        let spans = brackets.iter().map(|bracket| {
            let start = clock;
            clock += bracket.map_or(0.0, |bracket| readings.length_us(bracket));
            start..clock
        });
        Ok(Sample { first, spans: spans.collect(), overhead_us: readings.overhead_us })
    }))
}
