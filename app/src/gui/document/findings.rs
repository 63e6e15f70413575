//! The validation layer's findings, by group and by event.

use super::Query;
use framelight_protocol::{Client, EventRef, Finding, Request, Severity, Validation};
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;
use std::sync::Arc;

#[derive(Default)]
pub struct Findings {
    /// Validation takes a device of its own, so it starts only once its panel has been shown.
    pub is_wanted: Cell<bool>,
    pub query: Query<Validation>,
    pub groups: Vec<Vec<usize>>,
    by_event: BTreeMap<EventRef, Vec<usize>>,
    /// The keys of `by_event` by frame, and those of them with an error.
    marked: BTreeMap<u64, Arc<HashSet<u32>>>,
    with_errors: BTreeSet<EventRef>,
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
        (self.by_event, self.marked, self.with_errors) = Default::default();
        for (position, finding) in latest.iter().flat_map(|validation| validation.findings.iter().enumerate()) {
            for at in finding.events() {
                let known = self.by_event.entry(at).or_default();
                known.extend((known.last() != Some(&position)).then_some(position));
                Arc::make_mut(self.marked.entry(at.frame).or_default()).insert(at.event);
                self.with_errors.extend((finding.severity == Severity::Error).then_some(at));
            }
        }
    }

    /// Positions among the findings.
    pub fn at(&self, at: EventRef) -> &[usize] {
        self.by_event.get(&at).map_or(&[], Vec::as_slice)
    }

    pub fn of_event(&self, at: EventRef) -> impl Iterator<Item = &Finding> {
        self.at(at).iter().filter_map(|position| self.indexed.as_ref()?.findings.get(*position))
    }

    pub fn events_of(&self, frame: u64) -> Arc<HashSet<u32>> {
        self.marked.get(&frame).cloned().unwrap_or_default()
    }

    pub fn worst_within(&self, frame: u64, events: Range<u32>) -> Option<Severity> {
        let range = EventRef { frame, event: events.start }..EventRef { frame, event: events.end.max(events.start) };
        let error = self.with_errors.range(range.clone()).next().map(|_| Severity::Error);
        error.or_else(|| self.by_event.range(range).next().map(|_| Severity::Warning))
    }
}
