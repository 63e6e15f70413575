//! GPU time by event and by group.

use framelight_protocol::{EventTime, Group, GroupKind, Timeline, Timing};
use std::ops::Range;
use std::sync::Arc;

pub struct Costs {
    pub timeline: Arc<Timeline>,
    /// For each timed event, and one past the last, the time of those before it.
    running_total: Vec<f64>,
    /// The dearest event.
    pub dearest: Option<EventTime>,
}

impl Costs {
    pub fn new(timeline: Arc<Timeline>) -> Self {
        let mut running_total = vec![0.0];
        for (index, event) in timeline.events.iter().enumerate() {
            running_total.push(running_total[index] + event.time.median_us);
        }
        let dearest = timeline.events.iter().max_by(|a, b| a.time.median_us.total_cmp(&b.time.median_us)).cloned();
        Self { timeline, running_total, dearest }
    }

    pub fn of_event(&self, event: u32) -> Option<Timing> {
        let position = self.timeline.events.binary_search_by_key(&event, |timed| timed.event).ok()?;
        Some(self.timeline.events[position].time)
    }

    /// A pass's own measurement, or else the sum over the group's events.
    pub fn of_group(&self, group: &Group) -> Option<f64> {
        let Range { start, end } = self.timed(group);
        let sum = (start < end).then(|| self.running_total[end] - self.running_total[start]);
        self.of_pass(group).map(|time| time.median_us).or(sum)
    }

    pub fn timed_in(&self, group: &Group) -> &[EventTime] {
        &self.timeline.events[self.timed(group)]
    }

    fn of_pass(&self, group: &Group) -> Option<Timing> {
        let passes = &self.timeline.passes;
        let position = passes.binary_search_by_key(&group.events.start, |pass| pass.events.start).ok()?;
        (group.kind == GroupKind::Pass).then_some(passes[position].time)
    }

    fn timed(&self, group: &Group) -> Range<usize> {
        let position = |event: u32| self.timeline.events.partition_point(|timed| timed.event < event);
        position(group.events.start)..position(group.events.end.max(group.events.start))
    }
}
