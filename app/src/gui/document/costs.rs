//! GPU time by event and by group.

use framelight_protocol::{EventTime, Group, Timeline, Timing};
use std::ops::Range;
use std::sync::Arc;

pub struct Costs {
    pub timeline: Arc<Timeline>,
    /// For each timed event, and one past the last, the time in the frame of those before it.
    running_total: Vec<f64>,
    /// The same for the passes, of the time that each took beyond its events.
    running_excess: Vec<f64>,
    /// The event of the greatest isolated cost.
    pub dearest: Option<EventTime>,
}

impl Costs {
    pub fn new(timeline: Arc<Timeline>) -> Self {
        let mut running_total = vec![0.0];
        for (index, event) in timeline.events.iter().enumerate() {
            running_total.push(running_total[index] + event.place.median_us);
        }
        let dearest = timeline.events.iter().max_by(|a, b| a.time.median_us.total_cmp(&b.time.median_us)).cloned();
        let mut costs = Self { timeline, running_total, running_excess: vec![0.0], dearest };
        for (index, pass) in costs.timeline.passes.iter().enumerate() {
            let excess = pass.time.median_us - costs.sum(&pass.events);
            costs.running_excess.push(costs.running_excess[index] + excess);
        }
        costs
    }

    pub fn of_event(&self, event: u32) -> Option<&EventTime> {
        let position = self.timeline.events.binary_search_by_key(&event, |timed| timed.event).ok()?;
        Some(&self.timeline.events[position])
    }

    /// A group's time in the frame: its passes as they were measured whole, and its events outside them.
    pub fn of_group(&self, group: &Group) -> Option<f64> {
        let passes = &self.timeline.passes;
        let first = passes.partition_point(|pass| pass.events.start < group.events.start);
        let inside = passes[first..].partition_point(|pass| pass.events.end <= group.events.end);
        let excess = self.running_excess[first + inside] - self.running_excess[first];
        (inside > 0 || !self.timed_in(group).is_empty()).then(|| self.sum(&group.events) + excess)
    }

    pub fn of_pass(&self, group: &Group) -> Option<Timing> {
        let passes = &self.timeline.passes;
        let position = passes.binary_search_by_key(&group.events.start, |pass| pass.events.start).ok()?;
        (passes[position].events == group.events).then_some(passes[position].time)
    }

    pub fn timed_in(&self, group: &Group) -> &[EventTime] {
        &self.timeline.events[self.timed(&group.events)]
    }

    fn sum(&self, events: &Range<u32>) -> f64 {
        let timed = self.timed(events);
        self.running_total[timed.end] - self.running_total[timed.start]
    }

    fn timed(&self, events: &Range<u32>) -> Range<usize> {
        let position = |event: u32| self.timeline.events.partition_point(|timed| timed.event < event);
        position(events.start)..position(events.end.max(events.start))
    }
}
