//! One of the two frames, as it ran.

use super::submits::Submit;
use super::uploads::Uploads;
use crate::activity::span_of;
use crate::{Capture, EventKind, FrameEvents};
use framelight_protocol::Activity;
use framelight_state::saved;
use std::ops::Range;

pub(super) struct Side<'a> {
    pub capture: &'a Capture,
    pub events: &'a FrameEvents,
    pub times: &'a saved::Frame,
    /// The thread that ended the frame, whose time is the frame's.
    pub thread: u32,
    /// Those of the whole capture, as a frame's waits and signals may be made in another.
    pub calls: Vec<HostCall>,
    pub submits: Vec<Submit>,
    pub uploads: Uploads,
}

pub(super) struct HostCall {
    pub event: usize,
    pub activity: Activity,
    pub thread: u32,
    pub span: Range<u64>,
}

pub(super) fn ms_in(span: &Range<u64>) -> f64 {
    span.end.saturating_sub(span.start) as f64 / 1e6
}

pub(super) fn overlap(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    a.start.max(b.start)..a.end.min(b.end)
}

impl<'a> Side<'a> {
    pub fn new(capture: &'a Capture, events: &'a FrameEvents) -> Self {
        let times = &capture.summary.frames[capture.frames.partition_point(|frame| frame.number < events.number)];
        let calls = capture.host_events().filter(|event| capture.events[*event].call.is_some()).filter_map(|event| {
            let entry = capture.entry_of(event);
            Some(HostCall { event, activity: capture.activity(entry)?, thread: entry.thread, span: span_of(entry) })
        });
        let calls: Vec<_> = calls.collect();
        let ends = |event: &usize| matches!(capture.events[*event].kind, EventKind::Submit | EventKind::Present);
        let thread = events.events.clone().rfind(ends).map_or(0, |event| capture.entry_of(event).thread);
        let uploads = Uploads::of(capture, events);
        Self { capture, events, times, thread, submits: Submit::all(capture, events, &calls), calls, uploads }
    }

    pub fn number(&self) -> u64 {
        self.times.number
    }

    pub fn summary(&self) -> framelight_protocol::Frame {
        let frames = crate::answer::describe(&self.capture.file, &self.capture.summary).frames;
        frames.into_iter().find(|frame| frame.number == self.number()).unwrap_or_default()
    }

    /// The calls that returned during the frame, on any thread.
    pub fn calls_within(&self) -> impl Iterator<Item = &HostCall> + Clone {
        let span = &self.times.span_ns;
        self.calls.iter().filter(move |call| {
            self.events.events.contains(&call.event) || (span.start < call.span.start && call.span.end <= span.end)
        })
    }

    pub fn time_in(&self, call: &HostCall) -> f64 {
        ms_in(&overlap(&call.span, &self.times.span_ns))
    }

    pub fn longest_call(&self, activity: Activity) -> Option<&HostCall> {
        let calls = self.calls_within().filter(|call| call.activity == activity);
        calls.max_by(|a, b| self.time_in(a).total_cmp(&self.time_in(b)))
    }

    /// An event by its call, its innermost label and its number.
    pub fn title(&self, event: usize) -> String {
        let (call, at) = (self.capture.call_name(event), self.capture.event_ref(event));
        let call = self.capture.gl_call(event).map_or(call.into(), |gl| format!("{}'s {call}", gl.name));
        let label = self.capture.labels(event).last().map(|label| format!(" in \"{label}\"")).unwrap_or_default();
        let frame = if at.frame == self.number() { String::new() } else { format!(" of frame {}", at.frame) };
        format!("{call}{label} (event {}{frame})", at.event)
    }

    /// Says where a call was made, unless that is the frame's own thread.
    pub fn on_thread(&self, thread: u32) -> String {
        if thread == self.thread { String::new() } else { format!(" on {}", self.capture.thread_name(thread)) }
    }
}
