//! The replays of one measurement, and the state of the GPU's clocks during them.

use crate::error::{Error, Result};
use crate::gpu::Heater;
use crate::replay::Replay;
use framelight_protocol::Job;
use std::ops::Range;
use std::time::{Duration, Instant};

/// How long a GPU is given to raise its clocks.
const WARM_UP: Duration = Duration::from_millis(400);
/// If the heater's work took this many times as long as it does in the end, the clocks had not risen yet.
const COLD: f64 = 1.1;

/// Reads the timestamps of the latest run of what was recorded.
pub type Reader<T> = Box<dyn Fn() -> Result<T>>;

pub struct Rounds<'a> {
    events: Range<usize>,
    progress: Round<'a>,
    heater: Option<Heater>,
    started: Instant,
}

/// Samples, and how long the heater's work took just before them.
pub struct Taken<T> {
    samples: Vec<T>,
    pace: Duration,
}

impl<'a> Rounds<'a> {
    pub fn start(replay: &Replay, events: Range<usize>, timed: u32, job: &'a dyn Job) -> Result<Self> {
        let traits = &replay.gpu.traits;
        if traits.timestamp_bits == 0 {
            return Err(Error::Unsupported(format!("{} has no timestamps; replay on another device", traits.name)));
        }
        let heater = (!traits.is_cpu()).then(|| Heater::new(&replay.gpu)).transpose()?;
        let progress = Round { job, number: 0, count: timed + 1 };
        Ok(Self { events, progress, heater, started: Instant::now() })
    }

    /// Replays the frame untimed, which compiles what the driver left for later.
    pub fn play(&self, replay: &mut Replay) -> Result<()> {
        self.heater.iter().try_for_each(Heater::run)?;
        replay.seek_to_run(self.events.start, &self.progress)?;
        replay.run_to(self.events.end, &self.progress, Replay::play)?;
        replay.rest(&self.progress)
    }

    /// `record` starts at the first of the events, with the GPU at work meanwhile, and leaves the replay paused.
    pub fn take<T>(
        &mut self,
        replay: &mut Replay,
        count: u32,
        record: impl Fn(&mut Replay, &dyn Job) -> Result<Reader<T>>,
    ) -> Result<Taken<T>> {
        let (gpu, count, mut samples) = (replay.gpu.clone(), count as usize, Vec::new());
        let pace = self.pace()?;
        while samples.len() < count {
            self.progress.number += 1;
            self.heater.iter().try_for_each(Heater::run)?;
            replay.seek_to_run(self.events.start, &self.progress)?;
            replay.pause()?;
            gpu.flush()?;
            self.heater.iter().try_for_each(Heater::run)?;
            // With the way back to the first event after it, the same commands can give every sample.
            let (read, tape) = gpu.tape(|| {
                let read = record(replay, &self.progress)?;
                let goes_back = gpu.is_taping() && samples.len() + 1 < count;
                if goes_back {
                    replay.seek_to_run(self.events.start, &self.progress)?;
                    replay.pause()?;
                }
                Ok((read, goes_back))
            })?;
            let (read, went_back) = read;
            samples.push(read()?);
            while let Some(tape) = tape.as_ref().filter(|_| went_back && samples.len() < count) {
                self.progress.check_cancelled()?;
                self.progress.number += 1;
                self.progress.progress("", 0.0);
                tape.run()?;
                samples.push(read()?);
            }
        }
        Ok(Taken { samples, pace })
    }

    /// Keeps the GPU at work until its clocks have had time to rise, and takes the samples again if they did.
    pub fn confirm<T>(
        &mut self,
        replay: &mut Replay,
        taken: Taken<T>,
        record: impl Fn(&mut Replay, &dyn Job) -> Result<Reader<T>>,
    ) -> Result<Vec<T>> {
        let mut best = self.pace()?;
        while self.heater.is_some() && self.started.elapsed() < WARM_UP {
            self.progress.check_cancelled()?;
            best = best.min(self.pace()?);
        }
        if taken.pace <= best.mul_f64(COLD) {
            return Ok(taken.samples);
        }
        let count = taken.samples.len() as u32;
        self.progress.count += count;
        Ok(self.take(replay, count, record)?.samples)
    }

    fn pace(&self) -> Result<Duration> {
        self.heater.as_ref().map_or(Ok(Duration::ZERO), Heater::time)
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
