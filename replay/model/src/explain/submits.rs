//! A frame's submits as the GPU ran them, and what held them up.

use super::side::{HostCall, ms_in};
use crate::events::Operation;
use crate::{Capture, EventKind, FrameEvents};
use framelight_schema::{Command, Value, f};
use framelight_state::saved::{Action, Id};
use std::ops::Range;

pub(super) struct Submit {
    pub event: usize,
    pub commands: Range<usize>,
    /// Where the queue has timestamps.
    pub span: Option<Range<u64>>,
    pub runs_shaders: bool,
    /// The last to come of the signals that it waited for.
    pub release: Option<Signal>,
}

#[derive(Clone, Copy)]
pub(super) struct Signal {
    /// The call that gave it, or the submit that did.
    pub event: usize,
    pub time_ns: u64,
    /// A semaphore or a `VkEvent`.
    object: Id,
    /// It means nothing unless it is a timeline semaphore's.
    value: u64,
}

impl Submit {
    pub fn all(capture: &Capture, frame: &FrameEvents, calls: &[HostCall]) -> Vec<Self> {
        let signals: Vec<_> = calls.iter().flat_map(|call| signals_of(capture, call)).collect();
        let submits = frame.events.clone().filter(|event| capture.events[*event].kind == EventKind::Submit);
        let submit = |event: usize| {
            let (commands, span) = (capture.commands_of(event), gpu_span(capture, event));
            let of_kind = |kind| commands.clone().filter(move |command| capture.events[*command].kind == kind);
            let semaphores = capture.event_call(event).map(Operation::of).unwrap_or_default().waits;
            let semaphores = semaphores.into_iter().filter_map(|(semaphore, value)| {
                let signals = signals.iter().filter(|signal| signal.object == semaphore);
                match capture.is_timeline(semaphore) {
                    false => signals.rev().find(|signal| signal.event < event),
                    true if value == 0 => None,
                    true => signals.filter(|signal| signal.value >= value).min_by_key(|signal| signal.time_ns),
                }
            });
            let barriers = of_kind(EventKind::Barrier).filter_map(|barrier| capture.event_call(barrier));
            let events = barriers.flat_map(|call| call.get(f::pEvents).iter().map(Value::handle)).filter_map(|id| {
                let span = span.as_ref()?;
                signals.iter().find(|signal| signal.object == id && span.contains(&signal.time_ns))
            });
            let submitted = capture.entry_of(event).start_ns;
            let late = semaphores.chain(events).filter(|signal| signal.time_ns > submitted && signal.event != event);
            let release = late.max_by_key(|signal| signal.time_ns).copied();
            let runs_shaders = of_kind(EventKind::Draw).chain(of_kind(EventKind::Dispatch)).next().is_some();
            Self { event, commands, span, runs_shaders, release }
        };
        submits.map(submit).collect()
    }

    /// The part of its time on the GPU before its last signal came.
    pub fn stalled_ms(&self) -> f64 {
        let stall = self.span.as_ref().zip(self.release).map(|(span, signal)| span.start..signal.time_ns.min(span.end));
        stall.as_ref().map_or(0.0, ms_in)
    }

    pub fn working_ms(&self) -> f64 {
        self.span.as_ref().map_or(0.0, ms_in) - self.stalled_ms()
    }
}

pub(super) fn gpu_span(capture: &Capture, event: usize) -> Option<Range<u64>> {
    match &capture.entry_of(event).action {
        Action::Submit { gpu, .. } => gpu.as_ref().map(|gpu| gpu.span_ns.clone()),
        _ => None,
    }
}

fn signals_of(capture: &Capture, host: &HostCall) -> Vec<Signal> {
    let Some(call) = capture.event_call(host.event) else { return Vec::new() };
    let (points, time_ns) = match (call.command(), gpu_span(capture, host.event)) {
        (Command::vkSetEvent, _) => (vec![(call.get(f::event).handle(), 0)], host.span.end),
        (Command::vkSignalSemaphore, _) => (Operation::of(call).signals, host.span.end),
        (_, Some(span)) => (Operation::of(call).signals, span.end),
        _ => return Vec::new(),
    };
    points.into_iter().map(|(object, value)| Signal { event: host.event, time_ns, object, value }).collect()
}
