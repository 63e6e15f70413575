//! Timestamps, and what they themselves cost.

use crate::error::Result;
use crate::gpu::{Gpu, Queries};
use crate::replay::Replay;
use ash::vk;
use std::ops::Range;
use std::rc::Rc;

/// One event in this many is followed by an empty measurement, after the first few, which all are.
const EVENTS_PER_BLANK: usize = 32;
const FIRST_BLANKS: usize = 5;

/// The timestamps before and after some work.
pub type Bracket = (usize, usize);

pub struct Stopwatch {
    gpu: Rc<Gpu>,
    queries: Queries,
    copies: u32,
    offers: usize,
    blanks: Vec<Bracket>,
}

pub struct Readings {
    ticks: Vec<u64>,
    bits: u32,
    us_per_tick: f64,
    /// What a bracket around nothing reads.
    pub overhead_us: f64,
}

impl Stopwatch {
    /// With room for this many stamps within `events`, and as many offers. It must be made outside a pass.
    pub fn new(replay: &Replay, events: Range<usize>, stamps: usize) -> Result<Self> {
        let gpu = replay.gpu.clone();
        let copies = if gpu.traits.quirk_late_timestamps { 2 } else { 1 };
        let stamps = (stamps + stamps / EVENTS_PER_BLANK + FIRST_BLANKS + 1) as u32;
        let queries = Queries::new(&gpu, vk::QueryType::TIMESTAMP, stamps * copies * replay.most_views(events))?;
        Ok(Self { gpu, queries, copies, offers: 0, blanks: Vec::new() })
    }

    /// Notes when all earlier commands have finished.
    pub fn stamp(&mut self, replay: &Replay) -> usize {
        use vk::PipelineStageFlags as Stage;
        // Lavapipe takes a timestamp when it has drawn the batch that holds it, and starts a new batch for each that is
        // not at the top of the pipe. So the first goes with the work before it, and the second only ends their batch.
        let first = (self.copies > 1).then(|| self.queries.timestamp(Stage::TOP_OF_PIPE, replay.views()));
        let last = self.queries.timestamp(Stage::BOTTOM_OF_PIPE, replay.views());
        first.unwrap_or(last)
    }

    /// Now and then measures nothing, straight after the stamp `last`. Returns the stamp that is now the last.
    pub fn offer_blank(&mut self, replay: &Replay, last: usize) -> usize {
        self.offers += 1;
        if self.offers > FIRST_BLANKS && !self.offers.is_multiple_of(EVENTS_PER_BLANK) {
            return last;
        }
        let next = self.stamp(replay);
        self.blanks.push((last, next));
        next
    }

    /// Runs what is recorded, which must not end inside a pass.
    pub fn read(&self) -> Result<Readings> {
        let ticks = self.queries.map_results(|views| views.iter().copied().max().unwrap_or(0))?;
        let us_per_tick = f64::from(self.gpu.traits.properties.limits.timestamp_period) / 1000.0;
        let readings = Readings { ticks, bits: self.gpu.traits.timestamp_bits, us_per_tick, overhead_us: 0.0 };
        let overhead_us = super::spread(self.blanks.iter().map(|&blank| readings.length_us(blank))).median_us;
        Ok(Readings { overhead_us, ..readings })
    }
}

impl Readings {
    pub fn length_us(&self, (before, after): Bracket) -> f64 {
        elapsed(self.ticks[before], self.ticks[after], self.bits) as f64 * self.us_per_tick
    }
}

/// The counter may wrap round, and timestamps that nothing lies between may come out of order.
fn elapsed(before: u64, after: u64, bits: u32) -> u64 {
    let mask = u64::MAX >> (64 - bits.clamp(1, 64));
    Some(after.wrapping_sub(before) & mask).filter(|ticks| *ticks <= mask / 2).unwrap_or(0)
}

#[test]
fn a_counter_may_wrap_but_time_never_runs_back() {
    assert_eq!(elapsed((1 << 36) - 2, 3, 36), 5);
    assert_eq!(elapsed(10, 9, 64), 0);
}
