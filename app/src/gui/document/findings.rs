//! The validation layer's findings, by group and by event.

use super::Query;
use framelight_protocol::{Client, EventRef, Finding, Request, Severity, Validation};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

#[derive(Default)]
pub struct Findings {
    /// Validation takes a device of its own, so it starts only once its panel has been shown.
    pub is_wanted: Cell<bool>,
    pub query: Query<Validation>,
    pub groups: Vec<Vec<usize>>,
    by_event: BTreeMap<EventRef, Vec<usize>>,
    indexed: Option<Arc<Validation>>,
}

impl Findings {
    pub(super) fn ask(&mut self, client: &mut Client) {
        self.query.want(client, self.is_wanted.get().then_some(Request::Validate));
        let latest = self.query.latest();
        if latest.map(Arc::as_ptr) == self.indexed.as_ref().map(Arc::as_ptr) {
            return;
        }
        self.indexed = latest.cloned();
        self.groups = latest.map(|validation| validation.groups()).unwrap_or_default();
        self.by_event.clear();
        for (position, finding) in latest.iter().flat_map(|validation| validation.findings.iter().enumerate()) {
            for at in finding.events() {
                let known = self.by_event.entry(at).or_default();
                known.extend((known.last() != Some(&position)).then_some(position));
            }
        }
    }

    pub fn within(&self, frame: u64, events: Range<u32>) -> impl Iterator<Item = &Finding> {
        let range = EventRef { frame, event: events.start }..EventRef { frame, event: events.end.max(events.start) };
        let positions = self.by_event.range(range).flat_map(|(_, positions)| positions);
        positions.filter_map(|position| self.indexed.as_ref()?.findings.get(*position))
    }

    pub fn events_of(&self, frame: u64) -> impl Iterator<Item = u32> {
        self.by_event.range(EventRef { frame, event: 0 }..=EventRef { frame, event: u32::MAX }).map(|(at, _)| at.event)
    }

    pub fn worst_within(&self, frame: u64, events: Range<u32>) -> Option<Severity> {
        self.within(frame, events).map(|finding| finding.severity).min()
    }
}
