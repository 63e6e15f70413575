//! Gathers the changes, folds those that repeat, and ranks them.

use super::comparison::{Comparison, NEW, OLD};
use super::steps::Step;
use framelight_protocol::{Change, Diff, Edit, Error, Id, Novelty, Topic, Value};
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_PER_TOPIC: usize = 40;
/// How many changes by one name are listed apart. Those that every frame has are listed once.
const MAX_PER_NAME: usize = 8;

/// Among changes that are equally novel, causes come before the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Weight {
    Cause,
    /// It seldom changes a picture: a bind, a barrier, a creation.
    Minor,
    /// It is no difference between the two frames, and counts only if there is one.
    Stalled,
    /// The copy of values to this buffer, which are better told by name where they are read.
    Carrier(Id),
}

#[derive(Default)]
pub(super) struct Report {
    entries: Vec<(Change, Weight)>,
    /// By topic, novelty and name, the digest of each entry's values, and its place.
    groups: FxHashMap<(Topic, Novelty, u64), Vec<(u64, usize)>>,
    notes: Vec<String>,
    failure: Option<Error>,
}

impl Report {
    /// Gives the place of the entry that now stands for the change. `name` and `values` are digests.
    pub fn add(
        &mut self,
        key: (Topic, Novelty, u64),
        values: u64,
        weight: Weight,
        make: impl FnOnce() -> Change,
    ) -> usize {
        let (topic, novelty, _) = key;
        let group = self.groups.entry(key).or_default();
        let is_full = group.len() >= if novelty == Novelty::Routine { 1 } else { MAX_PER_NAME };
        if let Some(&(_, place)) = group.iter().find(|it| it.0 == values).or(group.last().filter(|_| is_full)) {
            self.repeat(place);
            return place;
        }
        group.push((values, self.entries.len()));
        self.push(Change { topic, novelty, ..make() }, weight);
        self.entries.len() - 1
    }

    pub fn push(&mut self, change: Change, weight: Weight) {
        self.entries.push((change, weight));
    }

    pub fn repeat(&mut self, place: usize) {
        self.entries[place].0.count += 1;
    }

    /// The most novel of the causes among some events, unless all are routine.
    pub fn novelty_among(&self, events: std::ops::RangeInclusive<u32>) -> Option<Novelty> {
        let causes = self.entries.iter().filter(|(it, weight)| *weight != Weight::Minor && events.contains(&it.event));
        causes.map(|(it, _)| it.novelty).min().filter(|novelty| *novelty != Novelty::Routine)
    }

    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Notes that something could not be read. Only a cancellation ends the comparison.
    pub fn fail(&mut self, what: &str, error: Error) -> Result<(), Error> {
        if error == Error::Cancelled {
            return Err(error);
        }
        self.note(format!("{what} could not be compared: {error}"));
        if !matches!(error, Error::Unsupported(_)) {
            self.failure.get_or_insert(error);
        }
        Ok(())
    }

    /// Frames are not called equal if part of them could not be read.
    pub fn finish(mut self) -> Result<Diff, Error> {
        if self.entries.iter().all(|(_, weight)| *weight == Weight::Stalled) {
            return self.failure.map_or(Ok(Diff { notes: self.notes, ..Diff::default() }), Err);
        }
        let by_name = self.entries.iter().filter(|(it, weight)| it.old.is_some() && *weight == Weight::Cause);
        let named: FxHashSet<_> = by_name.filter_map(|(it, _)| Some((it.resource.as_ref()?.id, it.novelty))).collect();
        let earliest = self.entries.iter().filter(|it| it.1 != Weight::Stalled).map(|(it, _)| it.event).min();
        self.entries.sort_by_key(|(change, weight)| {
            let is_minor = match *weight {
                Weight::Cause | Weight::Stalled => false,
                Weight::Minor => true,
                Weight::Carrier(buffer) => named.contains(&(buffer, change.novelty)),
            };
            // A call that is gone lay before its event, and another image brings its own settings along.
            (
                change.novelty,
                is_minor,
                change.event,
                change.edit != Edit::Removed,
                change.images.is_none() || change.topic != Topic::State,
            )
        });
        let mut counts = [0; Topic::ALL.len()];
        let mut changes: Vec<_> = self.entries.into_iter().map(|(change, _)| change).collect();
        changes.retain(|change| {
            counts[change.topic as usize] += 1;
            counts[change.topic as usize] <= MAX_PER_TOPIC
        });
        let left_out = Topic::ALL.into_iter().zip(counts).filter(|(_, count)| *count > MAX_PER_TOPIC);
        let left_out = left_out.map(|(topic, count)| (topic, (count - MAX_PER_TOPIC) as u32)).collect();
        Ok(Diff { changes, left_out, earliest, notes: self.notes, ..Diff::default() })
    }
}

impl Comparison<'_> {
    /// A change at an event of one of the two frames, with all but what it is.
    pub(super) fn change_at(&self, frame: usize, event: usize, name: String, text: String) -> Change {
        let walked = &self.frames[frame];
        let place = event - walked.frame.events.start;
        Change {
            topic: Topic::Calls,
            novelty: Novelty::Unknown,
            edit: Edit::Changed,
            event: place as u32,
            against_event: self.counterpart(frame, place, OLD).map(|place| place as u32),
            call: walked.capture.authors_call(event).into(),
            labels: walked.capture.labels(event).to_vec(),
            name,
            old: None,
            new: None,
            text,
            count: 1,
            resource: None,
            images: None,
        }
    }

    /// `None` is a value that does not apply.
    pub(super) fn value_change(&self, step: &Step<'_>, name: String, old: Option<Value>, new: Option<Value>) -> Change {
        let text = match (&old, &new) {
            (Some(old), Some(new)) => {
                let (path, old, new) = narrowed(old, new);
                format!("{name}{path}: {} → {}", short(old), short(new))
            }
            (Some(old), None) => format!("{name}: {} → none", short(old)),
            (None, new) => format!("{name}: none → {}", new.as_ref().map(short).unwrap_or_default()),
        };
        Change { old, new, ..self.change_at(NEW, step.event, name, text) }
    }
}

/// Of a matrix in which one column differs, that column.
fn narrowed<'v>(old: &'v Value, new: &'v Value) -> (String, &'v Value, &'v Value) {
    if let (Value::Array(olds), Value::Array(news), false) = (old, new, old.is_leaf()) {
        let mut differing = olds.iter().zip(news).enumerate().filter(|(_, (old, new))| old != new);
        if let (Some((index, (old, new))), None) = (differing.next(), differing.next()) {
            return (format!("[{index}]"), old, new);
        }
    }
    (String::new(), old, new)
}

fn short(value: &Value) -> String {
    match value {
        Value::Handle(link) => link.name.as_ref().map_or_else(|| link.to_string(), |name| format!("\"{name}\"")),
        _ => value.to_string(),
    }
}
