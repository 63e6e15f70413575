//! GPU time by event and by group.

use framelight_protocol::{EventTime, Group, Timeline, Timing};
use std::ops::Range;
use std::sync::Arc;

pub struct Costs {
    pub timeline: Arc<Timeline>,
    /// For each timed event, and one past the last, the time in the frame of those before it.
    running_total: Vec<f64>,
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
        Self { timeline, running_total, dearest }
    }

    pub fn of_event(&self, event: u32) -> Option<&EventTime> {
        let position = self.timeline.events.binary_search_by_key(&event, |timed| timed.event).ok()?;
        Some(&self.timeline.events[position])
    }

    /// A group's time in the frame: its passes as they were measured whole, and its events outside them.
    pub fn of_group(&self, group: &Group) -> Option<f64> {
        let sum = |events: &Range<u32>| {
            let timed = self.timed(events);
            self.running_total[timed.end] - self.running_total[timed.start]
        };
        let passes = &self.timeline.passes;
        let later = &passes[passes.partition_point(|pass| pass.events.start < group.events.start)..];
        let inside = &later[..later.partition_point(|pass| pass.events.end <= group.events.end)];
        let beyond_their_events: f64 = inside.iter().map(|pass| pass.time.median_us - sum(&pass.events)).sum();
        (!inside.is_empty() || !self.timed_in(group).is_empty()).then(|| sum(&group.events) + beyond_their_events)
    }

    pub fn of_pass(&self, group: &Group) -> Option<Timing> {
        let passes = &self.timeline.passes;
        let position = passes.binary_search_by_key(&group.events.start, |pass| pass.events.start).ok()?;
        (passes[position].events == group.events).then_some(passes[position].time)
    }

    pub fn timed_in(&self, group: &Group) -> &[EventTime] {
        &self.timeline.events[self.timed(&group.events)]
    }

    fn timed(&self, events: &Range<u32>) -> Range<usize> {
        let position = |event: u32| self.timeline.events.partition_point(|timed| timed.event < event);
        position(events.start)..position(events.end.max(events.start))
    }
}
