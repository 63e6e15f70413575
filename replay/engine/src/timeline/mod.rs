//! GPU time as replayed: what each draw, dispatch and copy costs alone, and its place in the frame.
//!
//! A GPU overlaps its draws, so those are two measurements, each with replays of its own.

mod in_place;
mod isolated;
mod stopwatch;

use crate::error::{Error, Result};
use crate::gpu::Heater;
use crate::replay::Replay;
use framelight_model::FrameEvents;
use framelight_protocol::{Cost, EventTime, Job, PassTime, Timeline, Timing};
use std::ops::Range;
use std::time::{Duration, Instant};

const MOST_SAMPLES: u32 = 1000;
const USUAL_SAMPLES: u32 = 9;
const USUAL_SAMPLES_ON_CPU: u32 = 3;
/// How long a GPU is given to raise its clocks.
const WARM_UP: Duration = Duration::from_millis(600);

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

/// Unless it `isolates` them, an event's cost is taken from its time in the frame, which needs half the replays.
pub fn take(replay: &mut Replay, frame: &FrameEvents, samples: u32, isolates: bool, job: &dyn Job) -> Result<Timeline> {
    let (capture, gpu) = (replay.capture.clone(), replay.gpu.clone());
    let samples = match samples {
        0 if gpu.traits.is_cpu() => USUAL_SAMPLES_ON_CPU,
        0 => USUAL_SAMPLES,
        asked => asked.min(MOST_SAMPLES),
    };
    let actions: Vec<_> = frame.events.clone().filter(|&event| capture.events[event].kind.is_action()).collect();
    let mut rounds = Rounds::start(replay, frame, if isolates { 2 * samples } else { samples }, job)?;
    // The first replay compiles what the driver left for later.
    rounds.play(replay)?;
    rounds.raise_clocks(replay)?;
    let placed = rounds.take(replay, samples, |replay, job| in_place::time_once(replay, &frame.events, job))?;
    let alone = match isolates {
        true => rounds.take(replay, samples, |replay, job| isolated::time_once(replay, &actions, job))?,
        false => placed.iter().map(|sample| sample.costs(&actions)).collect(),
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
    let mut rounds = Rounds::start(replay, frame, SAMPLES, job)?;
    rounds.raise_clocks(replay)?;
    let alone = rounds.take(replay, SAMPLES, |replay, job| isolated::time_once(replay, events, job))?;
    Ok((0..events.len()).map(|index| spread(alone.iter().map(|sample| sample[index]))).collect())
}

/// The replays of one measurement.
struct Rounds<'a> {
    events: Range<usize>,
    progress: Round<'a>,
    heater: Option<Heater>,
}

impl<'a> Rounds<'a> {
    fn start(replay: &Replay, frame: &FrameEvents, timed: u32, job: &'a dyn Job) -> Result<Self> {
        let traits = &replay.gpu.traits;
        if traits.timestamp_bits == 0 {
            return Err(Error::Unsupported(format!("{} has no timestamps; replay on another device", traits.name)));
        }
        let heater = (!traits.is_cpu()).then(|| Heater::new(&replay.gpu)).transpose()?;
        Ok(Self { events: frame.events.clone(), progress: Round { job, number: 0, count: timed + 1 }, heater })
    }

    fn play(&self, replay: &mut Replay) -> Result<()> {
        replay.seek_to_run(self.events.start, &self.progress)?;
        replay.run_to(self.events.end, &self.progress, Replay::play)?;
        replay.rest(&self.progress)
    }

    fn raise_clocks(&self, replay: &mut Replay) -> Result<()> {
        let started = Instant::now();
        while let Some(heater) = self.heater.as_ref().filter(|_| started.elapsed() < WARM_UP) {
            heater.run()?;
            self.play(replay)?;
        }
        Ok(())
    }

    /// `sample` starts at the frame's beginning, with the GPU at work while it records.
    fn take<T>(
        &mut self,
        replay: &mut Replay,
        count: u32,
        mut sample: impl FnMut(&mut Replay, &dyn Job) -> Result<T>,
    ) -> Result<Vec<T>> {
        let take_one = |_| {
            self.progress.number += 1;
            self.heater.iter().try_for_each(Heater::run)?;
            replay.seek_to_run(self.events.start, &self.progress)?;
            replay.pause()?;
            replay.gpu.flush()?;
            self.heater.iter().try_for_each(Heater::run)?;
            sample(replay, &self.progress)
        };
        (0..count).map(take_one).collect()
    }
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
    fn one_slow_replay_moves_the_spread_and_not_the_median() {
        let timing = summarise(vec![1.0..3.0, 2.0..102.0, 3.0..7.0]);
        assert_eq!(timing, Timing { start_us: 2.0, median_us: 4.0, low_us: 2.0, high_us: 100.0 });
    }
}
