//! GPU time for each draw, dispatch, copy and pass.
//!
//! A timestamp after each says when it finished, and its time is what it added to the one before. So the times add
//! up to the frame's, although a GPU overlaps its draws.

use crate::error::{Error, Result};
use crate::gpu::Queries;
use crate::replay::{Replay, starts_command_buffer};
use ash::vk;
use framelight_model::{EventKind, FrameEvents};
use framelight_protocol::{EventTime, Job, PassTime, Timeline, Timing};
use std::ops::Range;

const MOST_SAMPLES: u32 = 1000;
/// Where timestamps are slow, a frame can take seconds. It runs in parts there, so that it can be cancelled.
const DRAWS_BETWEEN_RESTS: usize = 250;

/// When each event of a frame started and ended in one replay, in microseconds of work since the frame began.
type Sample = Vec<Range<f64>>;

pub fn measure(replay: &mut Replay, frame: &FrameEvents, samples: u32, job: &dyn Job) -> Result<Timeline> {
    let (capture, gpu) = (replay.capture.clone(), replay.gpu.clone());
    if gpu.traits.timestamp_bits == 0 {
        return Err(Error::Unsupported(format!("{} has no timestamps; replay on another device", gpu.traits.name)));
    }
    let samples = samples.clamp(1, MOST_SAMPLES);
    let round = |number: u32| Round { job, number, count: samples + 1 };
    // The first replay compiles what the driver left for later, and wakes the GPU up.
    replay.seek_to_run(frame.events.start, &round(0))?;
    let mut views = 1;
    replay.run_to(frame.events.end, &round(0), |replay, event| {
        views = views.max(replay.views());
        replay.play(event)
    })?;
    let timed: Vec<_> =
        (1..=samples).map(|number| time_once(replay, &frame.events, views, &round(number))).collect::<Result<_>>()?;

    let timing = |events: Range<usize>| {
        summarise(timed.iter().map(|sample| sample[events.start].start..sample[events.end - 1].end).collect())
    };
    let first = frame.events.start;
    let actions = (0..frame.events.len()).filter(|number| capture.events[first + number].kind.is_action());
    let passes = capture.passes.iter().filter(|pass| frame.events.contains(&pass.events.start));
    let passes = passes.map(|pass| pass.events.start - first..pass.events.end - first);
    let mut notes = Vec::new();
    if gpu.traits.quirk_late_timestamps {
        notes.push("this device draws on the CPU, where each measurement adds a little to every draw".into());
    }
    Ok(Timeline {
        frame: frame.number,
        samples,
        gpu: gpu.traits.name.clone(),
        events: actions
            .map(|at| EventTime { event: at as u32, time: timing(at..at + 1), counters: Vec::new() })
            .collect(),
        passes: passes.map(|at| PassTime { events: at.start as u32..at.end as u32, time: timing(at) }).collect(),
        total: if frame.events.is_empty() { Timing::default() } else { timing(0..frame.events.len()) },
        notes,
    })
}

/// Whether an event can keep the GPU busy.
fn takes_time(kind: EventKind) -> bool {
    kind.is_action()
        || matches!(kind, EventKind::BeginPass | EventKind::NextSubpass | EventKind::EndPass | EventKind::Barrier)
}

fn time_once(replay: &mut Replay, events: &Range<usize>, views: u32, job: &dyn Job) -> Result<Sample> {
    let (capture, gpu) = (replay.capture.clone(), replay.gpu.clone());
    replay.seek_to_run(events.start, job)?;
    replay.pause()?;
    gpu.flush()?;
    let draws = events.clone().filter(|&event| capture.events[event].kind == EventKind::Draw);
    let rests: Vec<_> =
        draws.step_by(DRAWS_BETWEEN_RESTS).skip(1).filter(|_| gpu.traits.quirk_late_timestamps).collect();
    let rests_at = |event| rests.binary_search(&event).is_ok();
    let stops: Vec<_> =
        events.clone().map(|event| replay.needs_preparing(event) || replay.reads_commands_at(event)).collect();
    let needed = |event: usize| {
        u32::from(starts_command_buffer(&capture, event) || rests_at(event) || stops[event - events.start])
            + u32::from(takes_time(capture.events[event].kind))
    };
    let copies = if gpu.traits.quirk_late_timestamps { 2 } else { 1 };
    let mut queries =
        Queries::new(&gpu, vk::QueryType::TIMESTAMP, events.clone().map(needed).sum::<u32>() * copies * views)?;
    let mut stamp = |views| (0..copies).map(|_| queries.timestamp(views)).min().unwrap_or(0);
    // For each event that takes time, the timestamps before and after it. The gaps between command buffers hold the
    // replay's own work, and are left out.
    let (mut brackets, mut previous) = (Vec::new(), 0);
    replay.run_to(events.end, job, |replay, event| {
        if rests_at(event) {
            replay.pause()?;
            gpu.flush()?;
            job.check_cancelled()?;
            replay.ready_to_draw()?;
        }
        let has_stopped = replay.prepare_rays(event)? || replay.reads_commands_at(event);
        if has_stopped || starts_command_buffer(&capture, event) || rests_at(event) {
            previous = stamp(replay.views());
        }
        replay.play(event)?;
        let after = takes_time(capture.events[event].kind).then(|| stamp(replay.views()));
        brackets.push(after.map(|after| (std::mem::replace(&mut previous, after), after)));
        Ok(())
    })?;
    replay.pause()?;
    let ticks: Vec<u64> = queries.results()?.into_iter().map(|views| views.into_iter().max().unwrap_or(0)).collect();
    let us_per_tick = f64::from(gpu.traits.properties.limits.timestamp_period) / 1000.0;
    let mut clock = 0.0;
    let span = |bracket: Option<(usize, usize)>| {
        let start = clock;
        let ticks =
            bracket.map_or(0, |(before, after)| elapsed(ticks[before], ticks[after], gpu.traits.timestamp_bits));
        clock += ticks as f64 * us_per_tick;
        start..clock
    };
    Ok(brackets.into_iter().map(span).collect())
}

/// The counter may wrap round, and timestamps that nothing lies between may come out of order.
fn elapsed(before: u64, after: u64, bits: u32) -> u64 {
    let mask = u64::MAX >> (64 - bits.clamp(1, 64));
    Some(after.wrapping_sub(before) & mask).filter(|ticks| *ticks <= mask / 2).unwrap_or(0)
}

/// `spans` is not empty.
fn summarise(spans: Vec<Range<f64>>) -> Timing {
    let sorted = |value: fn(&Range<f64>) -> f64| {
        let mut values: Vec<_> = spans.iter().map(value).collect();
        values.sort_by(f64::total_cmp);
        values
    };
    let median = |values: &[f64]| f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2]);
    let (starts, lengths) = (sorted(|span| span.start), sorted(|span| span.end - span.start));
    Timing {
        start_us: median(&starts),
        median_us: median(&lengths),
        low_us: lengths[0],
        high_us: lengths[lengths.len() - 1],
    }
}

/// Reports one replay's progress as a part of the whole measurement's.
struct Round<'a> {
    job: &'a dyn Job,
    number: u32,
    count: u32,
}

impl Job for Round<'_> {
    fn is_cancelled(&self) -> bool {
        self.job.is_cancelled()
    }

    fn progress(&self, _: &str, fraction: f32) {
        self.job.progress("Timing the frame", (self.number as f32 + fraction) / self.count as f32);
    }

    fn notice(&self, text: &str) {
        self.job.notice(text);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_counter_may_wrap_but_time_never_runs_back() {
        assert_eq!(elapsed((1 << 36) - 2, 3, 36), 5);
        assert_eq!(elapsed(10, 9, 64), 0);
    }

    #[test]
    fn one_slow_replay_moves_the_spread_and_not_the_median() {
        let timing = summarise(vec![1.0..3.0, 2.0..102.0, 3.0..7.0]);
        assert_eq!(timing, Timing { start_us: 2.0, median_us: 4.0, low_us: 2.0, high_us: 100.0 });
    }
}
