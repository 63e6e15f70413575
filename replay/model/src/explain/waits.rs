//! The waits that are not for the frame's own work, and the words for any wait.

use super::side::{HostCall, Side, ms_in, overlap};
use super::submits::gpu_span;
use super::{Account, Finding};
use framelight_protocol::{CauseKind, milliseconds};
use framelight_schema::Command;
use framelight_state::saved::{Wait, WaitCause};

impl Account<'_> {
    pub(super) fn share_idle_waits(&mut self) {
        self.add(CauseKind::Wait, self.change(|side| side.waited(WaitCause::Display)), |side, other| {
            // A present may block until the frame's work has run, which cannot start before its signals come.
            match side.held_up_by(WaitCause::Display) {
                Some(reason) => side.wait(other, WaitCause::Display, "for its work to start", &reason),
                None => side.wait(other, WaitCause::Display, "for the display (vsync, or the compositor)", ""),
            }
        });
        if !self.has_gpu_times() {
            return;
        }
        let mut ms = self.change(|side| side.waited(WaitCause::Other));
        let (spender, _) = self.spender(ms);
        // A driver may compile, or page memory in, before a submit's first timestamp; and a queue for transfers may
        // have none.
        if spender.held_up_by(WaitCause::Other).is_none() {
            if spender.first_use().is_some_and(|first| first.is_new) {
                self.compiling.first_use += std::mem::take(&mut ms);
            } else if spender.submits.iter().any(|submit| spender.carries_upload(submit)) {
                ms -= self.uploading.take_copying(ms);
            }
        }
        self.add(CauseKind::Wait, ms, Side::idle_wait);
    }
}

impl Side<'_> {
    fn waits(&self, cause: WaitCause) -> impl Iterator<Item = &Wait> {
        self.times.waits.iter().filter(move |wait| wait.cause == cause)
    }

    pub(super) fn waited(&self, cause: WaitCause) -> f64 {
        self.waits(cause).map(|wait| wait.ms).sum()
    }

    fn longest_wait(&self, cause: WaitCause) -> Option<(&Wait, Option<&HostCall>)> {
        let wait = self.waits(cause).max_by(|a, b| a.ms.total_cmp(&b.ms))?;
        Some((wait, self.calls.iter().find(|call| Some(self.capture.events[call.event].entry) == wait.entry)))
    }

    /// `object` completes "waited 3 ms", and `reason` is whole sentences.
    pub(super) fn wait(&self, other: &Side, cause: WaitCause, object: &str, reason: &str) -> Finding {
        let longest = self.longest_wait(cause);
        let place = match longest {
            Some((_, Some(call))) => format!(", in {}{}", self.title(call.event), self.on_thread(call.thread)),
            Some((Wait { call: Some(call), frame, .. }, None)) => {
                format!(", in {call} of frame {frame}, which this capture does not hold")
            }
            Some(_) => ", outside Vulkan".into(),
            None => String::new(),
        };
        let [own, usual] = [self, other].map(|side| milliseconds(side.waited(cause)));
        let text = format!("Frame {} waited {own} {object}{place}, against {usual}. {reason}", self.number());
        let last_submit = self.submits.last().map(|submit| submit.event);
        Finding {
            event: longest.and_then(|(_, call)| call).map(|call| call.event).or(last_submit),
            text: text.trim_end().into(),
        }
    }

    pub(super) fn idle_wait(&self, other: &Side) -> Finding {
        let call = self.longest_wait(WaitCause::Other).and_then(|(_, call)| call);
        let name = call.map_or("", |call| self.capture.call_name(call.event));
        let object = match name {
            _ if name.contains("Fence") => "for a fence",
            _ if name.contains("Semaphore") => "for a semaphore",
            _ if name.contains("Idle") => "for the GPU to be idle",
            _ => "while none of its work ran",
        };
        self.wait(other, WaitCause::Other, object, &self.held_up_by(WaitCause::Other).unwrap_or_default())
    }

    fn held_up_by(&self, cause: WaitCause) -> Option<String> {
        self.late_signal().or_else(|| self.what_ended(self.longest_wait(cause)?.1?))
    }

    /// Names the signal that held one of the frame's submits up for longest, if any did for much of its waits.
    pub(super) fn late_signal(&self) -> Option<String> {
        let delays = self.submits.iter().filter_map(|submit| {
            let signal = submit.release?;
            Some((ms_in(&(self.capture.entry_of(submit.event).start_ns..signal.time_ns)), submit.event, signal.event))
        });
        let (ms, submit, signal) = delays.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let thread = self.on_thread(self.capture.entry_of(signal).thread);
        (ms >= (self.times.duration_ms - self.times.cpu_ms) / 4.0).then(|| {
            format!(
                "{} stalled for {}, until the signal of {}{thread}.",
                self.title(submit),
                milliseconds(ms),
                self.title(signal)
            )
        })
    }

    /// An earlier frame's work that filled most of a wait, else a signal by the host that came during it.
    fn what_ended(&self, wait: &HostCall) -> Option<String> {
        let others = self.calls.iter().filter(|call| call.event < self.events.events.start);
        let running =
            others.filter_map(|call| Some((ms_in(&overlap(&gpu_span(self.capture, call.event)?, &wait.span)), call)));
        if let Some((ms, call)) = running.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|it| it.0 > ms_in(&wait.span) / 2.0)
        {
            return Some(format!("For {} of it the GPU was running {}.", milliseconds(ms), self.title(call.event)));
        }
        let signals = |call: &&HostCall| {
            let command = self.capture.event_call(call.event).map(|call| call.command());
            matches!(command, Some(Command::vkSignalSemaphore | Command::vkSetEvent))
        };
        let signal = self.calls.iter().filter(signals).rfind(|call| wait.span.contains(&call.span.start))?;
        Some(format!("It ended after {}{}.", self.title(signal.event), self.on_thread(signal.thread)))
    }
}
