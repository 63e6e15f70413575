//! What happens between two frames: earlier ones are judged, captures end, and captures begin.

use super::capture::Trigger;
use super::{Action, Journal};
use crate::gpu::Outcome;
use crate::instance::has_made_a_surface;
use crate::link::{self, Request};
use crate::save::{self, Turn};
use crate::timing::{self, Timing, milliseconds};
use crate::track::State;
use framelight_link::{FromProgram, Reason, Settings};
use framelight_schema::f;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How long a program's end waits for its last frames to run, so that they can be judged.
const LAST_FRAMES_PATIENCE: Duration = Duration::from_secs(2);
/// A frame that has gone on for this long is a pause, and its waits for earlier work have been made.
const PAUSE_NS: u64 = 250_000_000;

impl State {
    pub fn end_frame(&mut self, ended_by: String) {
        let (frame, timing) = self.frames.advance(ended_by);
        let mut report = framelight_link::Frame {
            number: frame.number,
            duration_ms: (milliseconds(frame.span_ns.end - frame.span_ns.start) - frame.layer_ms).max(0.0) as f32,
            settled: Vec::new(),
            draws: frame.draws,
            dispatches: frame.dispatches,
            presents: self.frames.windows.numbering().arrange(&frame.presents),
            ended_by: frame.ended_by.clone(),
            unusual: frame.unusual.clone(),
        };
        self.watch.iter().for_each(|watch| watch.log_frame_end(self, &frame));
        let horizon = frame.span_ns.end;
        self.overlay.note_frame_end(horizon);
        if let Some(journal) = &mut self.journal {
            journal.end_frame(frame, timing);
        }
        self.judge_frames(horizon);
        report.settled = std::mem::take(&mut self.frames.unreported);
        link::send(FromProgram::Frame(report));
        self.close_whole_captures();
        self.clear_graves();
        self.begin_frame();
    }

    pub fn begin_frame(&mut self) {
        self.frames.settings = link::settings();
        let Some(settings) = self.frames.settings.clone() else { return };
        self.conditions.follow(&settings);
        self.close_bracket_if_over(settings.budget_mib);
        self.tend_backlog(&settings);
        let is_free = !self.captures.iter().any(|capture| capture.is_by_hand() && capture.bracket.is_none());
        let planned = (settings.frame == Some(self.frames.number)).then_some(Reason::Frame.into());
        if let Some(request) = planned.or_else(|| is_free.then(link::take_request).flatten()) {
            self.capture_from_now(request, &settings, false);
            self.close_whole_captures();
        }
    }

    /// A queue has gone idle. The program may be about to pause or to destroy all it has, so its frames are judged now.
    pub fn judge_while_idle(&mut self) {
        self.judge_within_a_frame(timing::now());
    }

    /// With no window, a capture needs what its frames wrote, and the program is about to destroy some of that.
    pub fn judge_before_destruction(&mut self) {
        self.keep_witness_of_bracket();
        let has_open_frames = self.backlog.is_keeping() && self.frames.ledger.first_open() < self.frames.number;
        if (has_open_frames || self.captures.iter().any(|capture| capture.bracket.is_none()))
            && !has_made_a_surface()
            && self.flights.first_frame().is_none()
        {
            self.wait_for_open_frames();
            self.judge_while_idle();
        }
    }

    pub(super) fn attend_to_pause(&mut self) {
        let horizon = timing::now().saturating_sub(PAUSE_NS);
        if self.frames.ledger.start_of_frame() < horizon {
            self.judge_within_a_frame(horizon);
            self.capture_the_past_if_asked();
        }
    }

    fn judge_within_a_frame(&mut self, horizon: u64) {
        self.judge_frames(horizon);
        if !self.captures.is_empty() && self.is_between_frames() {
            self.captures.iter_mut().for_each(|capture| capture.end_before(self.frames.number));
        }
        self.close_whole_captures();
    }

    /// For a program that may end no more frames.
    fn capture_the_past_if_asked(&mut self) {
        let has_past = |settings: &Arc<Settings>| {
            self.backlog.for_request(settings).is_some_and(|(_, first)| first < self.frames.number)
        };
        if let Some(settings) = link::settings().filter(has_past)
            && let Some(request) = link::take_request_of_user()
        {
            self.capture_from_now(request, &settings, true);
            self.close_whole_captures();
        }
    }

    /// For the program's own request. Returns whether any of the past had been kept.
    pub fn capture_the_past(&mut self) -> bool {
        let under_way = self.frames.number;
        let Some(last) = under_way.checked_sub(self.is_between_frames().into()) else { return false };
        let kept = self.frames.settings.as_ref().and_then(|settings| self.backlog.for_request(settings));
        let Some((keyframe, first)) = kept.filter(|(_, first)| *first <= last).or(self.backlog.reaching(last)) else {
            return false;
        };
        let Some(keyframe) = self.duplicate_keyframe(keyframe) else { return false };
        let trigger = Trigger { frame: last, reasons: vec![Reason::Program], condition: None, duration_ms: None };
        if let Some(capture) = self.begin_capture(keyframe, [first, last], trigger, Turn::after(Duration::ZERO)) {
            // A note that says why may come after the last frame's end.
            capture.notes_ns[1] = (last < under_way).then(timing::now);
        }
        self.close_whole_captures();
        true
    }

    pub fn end_frame_at_mark(&mut self) {
        let ending = self.captures.iter().filter(|capture| capture.ends_with(self.frames.number));
        let unshown = ending.map(|capture| capture.first).filter(|first| !self.has_presented_since(*first)).min();
        if let Some(start) = unshown.zip(self.journal.as_ref()).map(|(first, journal)| journal.start_of(first)) {
            self.settle_mapped_memory(start);
        }
        self.end_frame("the program marked its end".into());
    }

    /// The program is ending a capture whose witness is what it wrote. Lets the submits since this position finish if
    /// they may store to mapped memory, as a later copy could not tell that from what the host writes next, and then
    /// takes in what the host has written so far.
    pub(super) fn settle_mapped_memory(&mut self, position: usize) {
        let may_store = self.shadowed.iter().any(|memory| !self.flights.writes_to(*memory).1.is_empty());
        // Work that waits for a later signal cannot finish before the program goes on.
        if let Some(journal) = self.journal.as_ref().filter(|it| may_store && !it.late.holds_up(0..usize::MAX)) {
            let mut last_on_queue = BTreeMap::new();
            for entry in journal.entries_in(position..journal.end()) {
                if let Action::Submit { call, timing: Some(outcome), .. } = &entry.action {
                    let queue = call.get(0).map(|call| call.get(f::queue).handle());
                    last_on_queue.insert(self.queues.iter().position(|it| Some(it.id) == queue), outcome.clone());
                }
            }
            self.wait_for_runs(&last_on_queue.values().cloned().collect::<Vec<_>>());
            let is_done = |queue| last_on_queue.get(&Some(queue)).is_some_and(|outcome| outcome.get().is_some());
            let writes = self.flights.land(|_, flight| is_done(flight.queue));
            self.settle(writes);
        }
        self.scan();
    }

    fn wait_for_open_frames(&mut self) {
        self.wait_for_runs(&self.frames.ledger.unfinished());
    }

    fn wait_for_runs(&mut self, unfinished: &[Outcome]) {
        let deadline = Instant::now() + LAST_FRAMES_PATIENCE;
        self.jobs.collect();
        while unfinished.iter().any(|run| run.get().is_none()) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_micros(100));
            self.jobs.collect();
        }
    }

    /// The device or the program is ending.
    pub fn close_at_exit(&mut self) {
        self.frames.is_over = true;
        self.close_bracket();
        if self.backlog.is_armed() {
            self.wait_for_open_frames();
        }
        self.judge_frames(u64::MAX);
        self.capture_the_past_if_asked();
        self.close_all_captures();
        self.end_backlog();
        self.trim_journal();
    }

    /// Takes in the frames whose work had run by `horizon`.
    fn judge_frames(&mut self, horizon: u64) {
        self.jobs.collect();
        while let Some(timing) = self.frames.ledger.close_next(horizon, self.flights.first_frame()) {
            let duration_ms = milliseconds(timing.duration_ns()) as f32;
            self.frames.unreported.push((timing.frame, duration_ms));
            self.overlay.note_duration(duration_ms);
            self.judge(&timing);
        }
    }

    fn judge(&mut self, timing: &Timing) {
        let frame = timing.frame;
        let Some(settings) = self.frames.settings.clone().filter(|_| self.backlog.was_armed_before(frame)) else {
            return;
        };
        let Some(trigger) = self.conditions.judge(timing, &settings) else { return };
        let Some((keyframe, first)) = self.backlog.reaching(frame.saturating_sub(1)).or(self.backlog.reaching(frame))
        else {
            return self.report_lost(&trigger, &settings);
        };
        let Some(keyframe) = self.duplicate_keyframe(keyframe) else { return };
        // With no window, the last frame must be known beforehand, so that what it wrote can be told from what follows.
        let last = self.frames.number - u64::from(self.has_presented_since(first));
        let turn = self.conditions.keep(&trigger, &settings);
        self.begin_capture(keyframe, [first, last], trigger, turn);
    }

    fn report_lost(&mut self, trigger: &Trigger, settings: &Settings) {
        if !std::mem::replace(&mut self.backlog.has_lost_a_frame, true) {
            let message = format!(
                "{}, but the memory budget of {} MiB could not hold it; raise that with --budget",
                trigger.condition.as_deref().unwrap_or_default(),
                settings.budget_mib
            );
            link::send(FromProgram::Missed { frame: trigger.frame, message });
        }
    }

    /// Captures from the frame that is beginning, and as much of the past as is kept for that.
    fn capture_from_now(&mut self, Request { reason, frame_count }: Request, settings: &Settings, is_paused: bool) {
        let (mut frame, asked_in_ns) = (self.frames.number, self.frames.last_start_ns);
        save::finish_at_exit(self.device.clone());
        let past = self.backlog.for_request(settings);
        let (keyframe, first) =
            match past.and_then(|(keyframe, first)| Some((self.duplicate_keyframe(keyframe)?, first))) {
                Some(past) => past,
                None => {
                    self.scan();
                    (self.start_keyframe(), frame)
                }
            };
        self.journal.get_or_insert_with(|| Journal::new(frame));
        // What the user saw has been shown already, and the program may not draw again soon.
        if ![Reason::Frame, Reason::Program].contains(&reason)
            && first < frame
            && (is_paused || self.has_presented_since(first))
        {
            frame -= 1;
        }
        let trigger = Trigger { frame, reasons: vec![reason], condition: None, duration_ms: None };
        let last = frame + u64::from(settings.frame_count.max(frame_count)) - 1;
        let capture = self.begin_capture(keyframe, [first, last], trigger, Turn::after(Duration::ZERO));
        // A note that says why comes with the request, in the frame before.
        if let Some(capture) = capture.filter(|_| reason == Reason::Program && first == frame) {
            capture.notes_ns[0] = Some(asked_in_ns);
        }
    }
}
