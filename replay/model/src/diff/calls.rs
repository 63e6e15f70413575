//! Calls that were added or removed, and the arguments and state of those that are in both frames.

use super::comparison::{Comparison, NEW, OLD};
use super::facts::{Fact, digest, flatten};
use super::inputs::Slot;
use super::report::{Report, Weight};
use super::steps::Step;
use crate::EventKind;
use framelight_protocol::{Change, Edit, Novelty, Topic, Value};
use rustc_hash::FxHashSet;

/// The calls outside command buffers that matter in themselves. The rest wait, or write what is compared where it is read.
const HOST_CALLS: [&str; 5] = ["vkCreate", "vkDestroy", "vkAllocateMemory", "vkFreeMemory", "vkCopy"];

type Aligned = (Option<usize>, Option<usize>);

impl Comparison<'_> {
    pub(super) fn unpaired_calls(&self, aligned: &[Aligned], report: &mut Report) {
        let lone = |pair: &Aligned| match *pair {
            (Some(place), None) => Some((NEW, place)),
            (None, Some(place)) => Some((OLD, place)),
            _ => None,
        };
        let step = |(frame, place): (usize, usize)| &self.frames[frame].steps[place];
        let lone_keys: FxHashSet<_> = aligned.iter().filter_map(lone).map(|it| (it.0, step(it).keys[1])).collect();
        let last = self.frames[NEW].steps.len().saturating_sub(1);
        let mut next = 0;
        // Each stretch ends with an event of both frames that does something.
        for stretch in
            aligned.split_inclusive(|pair| pair.1.is_some() && pair.0.is_some_and(|it| step((NEW, it)).is_anchor()))
        {
            let has_lone_anchor = stretch.iter().filter_map(lone).any(|it| step(it).is_anchor());
            for pair in stretch {
                next = pair.0.map_or(next, |place| place + 1);
                let Some((frame, place)) = lone(pair) else { continue };
                let (own, capture) = (step((frame, place)), self.frames[frame].capture);
                let name = capture.call_name(own.event);
                let is_listed = match own.kind {
                    // Binds come and go with their draw.
                    EventKind::State => !has_lone_anchor,
                    // The Vulkan work that comes and goes with a GL call is listed in its place.
                    EventKind::Gl => !has_lone_anchor,
                    EventKind::Host => HOST_CALLS.iter().any(|prefix| name.starts_with(prefix)),
                    _ => own.is_anchor(),
                };
                let has_moved = own.kind.is_action() && lone_keys.contains(&(NEW + OLD - frame, own.keys[1]));
                if is_listed && !(has_moved && frame == OLD) {
                    let event = if frame == NEW { place } else { next.min(last) };
                    self.lone_call(frame, place, event as u32, has_moved, report);
                }
            }
        }
    }

    fn lone_call(&self, frame: usize, place: usize, event: u32, has_moved: bool, report: &mut Report) {
        let (step, capture) = (&self.frames[frame].steps[place], self.frames[frame].capture);
        let is_there = |other| Some(other != NEW + OLD - frame && self.counterpart(frame, place, other).is_some());
        let novelty = self.judge.of_kinds(&(0..self.frames.len()).map(is_there).collect::<Vec<_>>());
        let is_cause = !has_moved && (step.kind.is_action() || step.kind == EventKind::BeginPass);
        let (edit, verb) = match frame {
            _ if has_moved => (Edit::Changed, "runs at another place in the frame"),
            NEW => (Edit::Added, "was added"),
            _ => (Edit::Removed, "is missing"),
        };
        let call = if step.kind.is_action() { capture.authors_call(step.event) } else { capture.call_name(step.event) };
        let key = (Topic::Calls, novelty, digest((call, verb)));
        report.add(key, step.keys[0], if is_cause { Weight::Cause } else { Weight::Minor }, || {
            let details = Some(capture.event_text(step.event)).filter(|text| !text.is_empty());
            let text = format!("{call}{} {verb}", details.map(|text| format!(" ({text})")).unwrap_or_default());
            Change { edit, event, ..self.change_at(frame, step.event, call.into(), text) }
        });
    }

    pub(super) fn arguments_and_state(&self, steps: &[Option<&Step<'_>>], report: &mut Report) {
        let (Some(new), Some(old)) = (steps[NEW], steps[OLD]) else { return };
        if new.arguments != old.arguments {
            let has_vertices = new.inputs.iter().any(|input| matches!(input.slot, Slot::Vertices(_)));
            let of_frame = |(step, walked): (&Option<&Step<'_>>, &super::comparison::Walked<'_>)| {
                let mut facts = walked.capture.argument_facts(step.as_ref()?.event);
                // These place a mesh in a ring, and what lies there is compared.
                facts.retain(|(name, _)| {
                    name != "firstIndex" && !(has_vertices && matches!(&**name, "firstVertex" | "vertexOffset"))
                });
                Some(facts)
            };
            let facts: Vec<_> = steps.iter().zip(&self.frames).map(of_frame).collect();
            self.facts(new, Topic::Calls, "", &facts.iter().map(Option::as_deref).collect::<Vec<_>>(), report);
        }
        // Zink packs a GL program's uniforms into a block that has no names.
        if matches!(new.kind, EventKind::Draw | EventKind::Dispatch) && self.frames[NEW].capture.gl().is_some() {
            let uniforms = steps.iter().zip(&self.frames);
            let facts = uniforms.map(|(step, walked)| Some(flatten("", walked.capture.gl_uniforms((*step)?.event))));
            let facts: Vec<_> = facts.collect();
            self.facts(new, Topic::Uniforms, "", &facts.iter().map(Option::as_deref).collect::<Vec<_>>(), report);
        }
        if new.facts != old.facts {
            let facts: Vec<_> = steps.iter().map(|step| step.map(|step| &step.facts[..])).collect();
            self.facts(new, Topic::State, "", &facts, report);
        }
        if new.settings.as_ref().zip(old.settings.as_ref()).is_some_and(|(new, old)| new.digest != old.digest) {
            let facts: Vec<_> = steps.iter().map(|step| Some((*step)?.settings.as_ref()?.facts())).collect();
            self.facts(new, Topic::State, "", &facts, report);
        }
    }

    /// Reports each fact that differs, and gives the places of their entries.
    pub(super) fn facts(
        &self,
        step: &Step<'_>,
        topic: Topic,
        prefix: &str,
        facts: &[Option<&[Fact]>],
        report: &mut Report,
    ) -> Vec<usize> {
        let (Some(new), Some(old)) = (facts[NEW], facts[OLD]) else { return Vec::new() };
        // Lists of one kind mostly have a fact at the same place.
        fn find<'f>(facts: &'f [Fact], hint: usize, path: &str) -> Option<&'f Value> {
            facts.get(hint).into_iter().chain(facts).find(|fact| fact.0 == path).map(|fact| &fact.1)
        }
        let changed = new
            .iter()
            .enumerate()
            .filter(|(index, (path, value))| find(old, *index, path).is_none_or(|old| !is_same(old, value)));
        let gone = old.iter().enumerate().filter(|(index, (path, _))| find(new, *index, path).is_none());
        let weight = if step.kind.is_action() || topic == Topic::State { Weight::Cause } else { Weight::Minor };
        let add = |(hint, (path, _)): (usize, &Fact)| {
            let values: Vec<_> = facts.iter().map(|facts| facts.map(|facts| find(facts, hint, path))).collect();
            let novelty = self.novelty_of(&values);
            let (old, new) = (values[OLD].flatten(), values[NEW].flatten());
            let both = if novelty == Novelty::Routine { 0 } else { digest(format!("{old:?}{new:?}")) };
            report.add((topic, novelty, digest((prefix, path))), both, weight, || {
                self.value_change(step, format!("{prefix}{path}"), old.cloned(), new.cloned())
            })
        };
        changed.chain(gone).map(add).collect()
    }

    fn novelty_of(&self, values: &[Option<Option<&Value>>]) -> Novelty {
        let as_numbers = |value: &Option<Option<&Value>>| value.map_or(Some(None), |it| numbers(it?).map(Some));
        match values.iter().map(as_numbers).collect::<Option<Vec<_>>>() {
            Some(numbers) => self.judge.of_numbers(&numbers),
            None => self.judge.of_kinds(values),
        }
    }
}

/// A NaN is the same as another.
pub(super) fn is_same(a: &Value, b: &Value) -> bool {
    a == b || numbers(a).is_some_and(|all| all.iter().any(|it| it.is_nan())) && a.to_string() == b.to_string()
}

fn numbers(value: &Value) -> Option<Vec<f64>> {
    Some(match value {
        Value::Uint(number) => vec![*number as f64],
        Value::Int(number) => vec![*number as f64],
        Value::Float(number) => vec![f64::from(*number)],
        Value::Double(number) => vec![*number],
        Value::Array(items) => items.iter().map(numbers).collect::<Option<Vec<_>>>()?.concat(),
        _ => return None,
    })
}
