//! GPU time as replayed: what each draw, dispatch and copy costs alone, and its place in the frame.
//!
//! A GPU overlaps its draws, so those are two measurements, each with replays of its own.

mod in_place;
mod isolated;
mod rounds;
mod stopwatch;

use crate::error::Result;
use crate::replay::Replay;
use framelight_model::FrameEvents;
use framelight_protocol::{Cost, EventTime, Job, PassTime, Timeline, Timing};
use rounds::Rounds;
use std::ops::Range;

const MOST_SAMPLES: u32 = 1000;
const USUAL_SAMPLES: u32 = 9;
const USUAL_SAMPLES_ON_CPU: u32 = 3;

/// With `samples` of 0, it takes as many as suit the device.
pub fn measure(replay: &mut Replay, frame: &FrameEvents, samples: u32, job: &dyn Job) -> Result<Timeline> {
    // Where a timestamp waits for the draw before it, nothing overlaps, and one measurement is both.
    let overlaps = !replay.gpu.traits.quirk_late_timestamps;
    let mut timeline = take(replay, frame, samples, overlaps, job)?;
    let note = "this device draws on the CPU, one draw at a time, so a draw's isolated cost is its time in the frame \
                less what measuring it costs";
    timeline.notes.extend((!overlaps).then(|| note.into()));
    Ok(timeline)
}

/// As [`measure`], without the replays that isolate events, which take most of the time in a frame of many.
pub fn measure_in_frame(replay: &mut Replay, frame: &FrameEvents, samples: u32, job: &dyn Job) -> Result<Timeline> {
    let mut timeline = take(replay, frame, samples, false, job)?;
    let note = "no event was isolated, so each cost is the event's time in the frame; where draws overlap, a cheap one \
                after a dear one may seem free";
    timeline.notes.push(note.into());
    Ok(timeline)
}

/// Unless it `isolates` them, an event's cost is taken from its time in the frame, which needs half the replays.
pub fn take(replay: &mut Replay, frame: &FrameEvents, samples: u32, isolates: bool, job: &dyn Job) -> Result<Timeline> {
    let (capture, gpu) = (replay.capture.clone(), replay.gpu.clone());
    let samples = match samples {
        0 if gpu.traits.is_cpu() => USUAL_SAMPLES_ON_CPU,
        0 => USUAL_SAMPLES,
        asked => asked.min(MOST_SAMPLES),
    };
    let actions: Vec<_> = frame.events.clone().filter(|&event| capture.events[event].kind.is_action()).collect();
    let timed = in_place::timed_part(&capture, &frame.events);
    let mut rounds = Rounds::start(replay, timed.clone(), if isolates { 2 * samples } else { samples }, job)?;
    rounds.play(replay)?;
    let in_place = |replay: &mut Replay, job: &dyn Job| in_place::record(replay, &timed, job);
    let isolated = |replay: &mut Replay, job: &dyn Job| isolated::record(replay, &actions, job);
    let placed = rounds.take(replay, samples, in_place)?;
    let alone = isolates.then(|| rounds.take(replay, samples, isolated)).transpose()?;
    let placed = rounds.confirm(replay, placed, in_place)?;
    let alone = match alone {
        Some(alone) => rounds.confirm(replay, alone, isolated)?,
        None => placed.iter().map(|sample| sample.costs(&actions)).collect(),
    };

    let first = frame.events.start;
    let place = |events: Range<usize>| summarise(placed.iter().map(|sample| sample.span(events.clone())).collect());
    let events = actions.iter().enumerate().map(|(index, &event)| EventTime {
        event: (event - first) as u32,
        time: spread(alone.iter().map(|sample| sample[index])),
        place: place(event..event + 1),
    });
    let passes = capture.passes.iter().filter(|pass| frame.events.contains(&pass.events.start)).map(|pass| PassTime {
        events: (pass.events.start - first) as u32..(pass.events.end - first) as u32,
        time: place(pass.events.clone()),
    });
    Ok(Timeline {
        frame: frame.number,
        samples,
        gpu: gpu.traits.name.clone(),
        events: events.collect(),
        passes: passes.collect(),
        total: if frame.events.is_empty() { Timing::default() } else { place(frame.events.clone()) },
        notes: Vec::new(),
    })
}

/// The isolated cost of a few events, which are ascending, of a frame that has been replayed already.
pub fn measure_some(replay: &mut Replay, frame: &FrameEvents, events: &[usize], job: &dyn Job) -> Result<Vec<Cost>> {
    const SAMPLES: u32 = 2;
    let mut rounds = Rounds::start(replay, in_place::timed_part(&replay.capture, &frame.events), SAMPLES, job)?;
    let isolated = |replay: &mut Replay, job: &dyn Job| isolated::record(replay, events, job);
    let alone = rounds.take(replay, SAMPLES, isolated)?;
    let alone = rounds.confirm(replay, alone, isolated)?;
    Ok((0..events.len()).map(|index| spread(alone.iter().map(|sample| sample[index]))).collect())
}

/// All zero for no values.
fn spread(values: impl Iterator<Item = f64>) -> Cost {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    let (Some(&low_us), Some(&high_us)) = (values.first(), values.last()) else { return Cost::default() };
    Cost { median_us: f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2]), low_us, high_us }
}

fn summarise(spans: Vec<Range<f64>>) -> Timing {
    let Cost { median_us, low_us, high_us } = spread(spans.iter().map(|span| span.end - span.start));
    Timing { start_us: spread(spans.iter().map(|span| span.start)).median_us, median_us, low_us, high_us }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_slow_replay_moves_the_spread_and_not_the_median() {
        let timing = summarise(vec![1.0..3.0, 2.0..102.0, 3.0..7.0]);
        assert_eq!(timing, Timing { start_us: 2.0, median_us: 4.0, low_us: 2.0, high_us: 100.0 });
    }
}
