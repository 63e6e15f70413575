//! Compiling: in the calls that create pipelines and shaders, and where a driver puts it off, at their first use.

use super::side::{HostCall, Side};
use super::{Account, Finding, NOISE_MS};
use crate::EventKind;
use framelight_protocol::{Activity, CauseKind, milliseconds};
use framelight_schema::{Handle, Value, f};
use framelight_state::saved::Id;
use rustc_hash::FxHashSet;

/// Differences, in milliseconds.
#[derive(Default)]
pub(super) struct Compiling {
    pub creating: f64,
    pub first_use: f64,
}

pub(super) struct FirstUse {
    /// The first draw or dispatch after it was bound.
    event: usize,
    /// A pipeline or a shader object.
    object: Id,
    /// Whether it was created in one of the capture's frames.
    pub is_new: bool,
}

impl Account<'_> {
    pub(super) fn add_compiling(&mut self) {
        let Compiling { creating, first_use } = self.compiling;
        let ms = creating + first_use;
        // A part that the other frame spent is not this one's to describe.
        let [creating, first_use] =
            [creating, first_use].map(|part| Some(part * ms.signum()).filter(|it| *it >= NOISE_MS));
        self.add(CauseKind::Pipeline, ms, |side, _| side.compiling(creating, first_use));
    }
}

impl Side<'_> {
    /// What the frame binds that no earlier one in the capture does. What is new goes first.
    pub(super) fn first_use(&self) -> Option<FirstUse> {
        let (capture, frame) = (self.capture, &self.events.events);
        let creations: FxHashSet<_> = self.calls.iter().filter_map(|call| capture.events[call.event].call).collect();
        let (mut bound, mut found) = (FxHashSet::default(), None);
        for event in (0..frame.end).filter(|event| capture.events[*event].kind == EventKind::State) {
            let Some(call) = capture.event_call(event) else { continue };
            for object in call.get(f::pipeline).or(call.get(f::pShaders)).iter().map(Value::handle) {
                if object == 0 || !bound.insert(object) || event < frame.start {
                    continue;
                }
                let is_new = capture.object(object).is_some_and(|object| creations.contains(&object.creation));
                let works =
                    |event: &usize| matches!(capture.events[*event].kind, EventKind::Draw | EventKind::Dispatch);
                let first = FirstUse { event: (event..frame.end).find(works).unwrap_or(event), object, is_new };
                if is_new {
                    return Some(first);
                }
                // With no frame before it, everything would look unused.
                found = found.or((frame.start > 0).then_some(first));
            }
        }
        found
    }

    fn compiling(&self, creating: Option<f64>, first_use: Option<f64>) -> Finding {
        let (capture, number) = (self.capture, self.number());
        let name = |id| capture.link(capture.object(id).map_or(Handle::Pipeline, |object| object.kind), id).to_string();
        let calls = self.calls_within().filter(|call| call.activity == Activity::Pipeline);
        // A shader module is only a step towards the pipeline.
        let rank = |call: &&HostCall| {
            (capture.call_name(call.event) != "vkCreateShaderModule", call.span.end - call.span.start)
        };
        let creation = calls.clone().max_by_key(rank);
        let created = creating.zip(creation).map(|(ms, call)| {
            let made = capture.manifest.objects.iter().find(|it| Some(it.creation) == capture.events[call.event].call);
            let what = made.map_or("a pipeline or shader".into(), |object| name(object.id));
            let (title, thread, ms) = (self.title(call.event), self.on_thread(call.thread), milliseconds(ms));
            match calls.count() {
                1 => format!("Frame {number} spent {ms} creating {what}, in {title}{thread}."),
                count => format!(
                    "Frame {number} spent {ms} in {count} calls that create pipelines and shaders, led by {title}{thread} \
                     for {what}."
                ),
            }
        });
        let first = first_use.and_then(|_| self.first_use());
        let used = first_use.zip(first.as_ref()).map(|(ms, first)| {
            let (what, title, ms) = (name(first.object), self.title(first.event), milliseconds(ms));
            let (age, verdict) = if first.is_new { ("the new ", "is") } else { ("", "is most likely") };
            format!(
                "In frame {number}, {title} is the first in the capture to use {age}{what}: {ms} {verdict} the driver \
                 compiling it at first use, which no replay shows."
            )
        });
        let sentences = if first_use > creating { [used, created] } else { [created, used] };
        Finding {
            event: creation.map(|call| call.event).or(first.map(|first| first.event)),
            text: sentences.into_iter().flatten().collect::<Vec<_>>().join(" "),
        }
    }
}
