//! Shares out the difference in CPU time.

use super::side::{HostCall, Side, ms_in, overlap};
use super::{Account, Finding, within};
use framelight_protocol::{Activity, CauseKind, milliseconds};
use rustc_hash::FxHashMap;
use std::ops::Range;

impl Account<'_> {
    pub(super) fn share_cpu_time(&mut self) {
        let change = |activity| self.change(|side| side.time_in_driver(activity));
        let [mut compiling, mut allocating, copying, submitting, calling] =
            [Activity::Pipeline, Activity::Allocation, Activity::Upload, Activity::Submit, Activity::Call].map(change);
        let mut own = self.change(|side| side.times.cpu_ms) - compiling - allocating - copying - submitting - calling;

        // What another thread did counts only as far as this one was held up.
        let mut take = |claim| {
            let taken = within(claim, own);
            own -= taken;
            taken
        };
        compiling += take(self.change(|side| side.time_on_other_threads(Activity::Pipeline)));
        allocating += take(self.change(|side| side.time_on_other_threads(Activity::Allocation)));
        self.uploading.writing = copying + take(self.uploading.most_ms());
        self.compiling.creating = compiling;

        let mut submitting = submitting - self.change(Side::time_blocked_in_submits);
        if self.spender(submitting).0.first_use().is_some_and(|first| first.is_new) {
            self.compiling.first_use += std::mem::take(&mut submitting);
        }
        if self.is_allocating_for_upload(allocating) {
            self.uploading.allocating = std::mem::take(&mut allocating);
        }
        self.add(CauseKind::Allocation, allocating, |side, _| {
            side.driver_time(Activity::Allocation, "allocating and freeing")
        });
        self.add(CauseKind::Cpu, submitting, |side, _| side.driver_time(Activity::Submit, "in the driver, submitting"));
        self.add(CauseKind::Cpu, calling, |side, _| side.driver_time(Activity::Call, "in other calls to the driver"));
        self.add(CauseKind::Cpu, own, |side, other| side.own_time(other, own.abs()));
    }
}

/// Something that the frame's thread is known to have done, and the stretches between which are the program's own.
struct Mark<'a> {
    span: Range<u64>,
    name: &'a str,
    event: Option<usize>,
    is_call: bool,
}

impl Side<'_> {
    fn own_calls(&self, activity: Activity) -> impl Iterator<Item = &HostCall> {
        self.calls_within().filter(move |call| call.thread == self.thread && call.activity == activity)
    }

    fn time_in_driver(&self, activity: Activity) -> f64 {
        let time: f64 = self.own_calls(activity).map(|call| self.time_in(call)).sum();
        if activity == Activity::Submit { (time - self.time_charged_as_waits()).max(0.0) } else { time }
    }

    /// What the recorder took out of the frame's CPU time, as the GPU was running late meanwhile.
    fn time_charged_as_waits(&self) -> f64 {
        let waits = self.capture.summary.frames.iter().flat_map(|frame| &frame.waits);
        waits.filter(|wait| wait.call.is_none() && wait.frame == self.number()).map(|wait| wait.ms).sum()
    }

    fn time_on_other_threads(&self, activity: Activity) -> f64 {
        let calls = self.calls_within().filter(|call| call.thread != self.thread && call.activity == activity);
        covered_ms(calls.map(|call| overlap(&call.span, &self.times.span_ns)).collect())
    }

    /// A submit that returns only once its work has run, or the work whose semaphore it waits for, is a wait for the
    /// GPU in all but name.
    pub(super) fn time_blocked_in_submits(&self) -> f64 {
        let submit_at =
            |event| self.submits.binary_search_by_key(&event, |it| it.event).ok().map(|at| &self.submits[at]);
        let blocked = self.own_calls(Activity::Submit).filter_map(|call| {
            let submit = submit_at(call.event)?;
            let awaited = submit.release.filter(|signal| signal.time_ns <= call.span.end);
            let work = awaited.and_then(|signal| submit_at(signal.event)).into_iter().chain([submit]);
            let during = overlap(&call.span, &self.times.span_ns);
            Some(covered_ms(work.filter_map(|it| Some(overlap(&during, it.span.as_ref()?))).collect()))
        });
        (blocked.sum::<f64>() - self.time_charged_as_waits()).max(0.0)
    }

    fn driver_time(&self, activity: Activity, doing: &str) -> Finding {
        let calls = self.calls_within().filter(|call| call.activity == activity);
        let total = milliseconds(calls.clone().map(|call| self.time_in(call)).sum());
        let mut text = format!("Frame {} spent {total} {doing}", self.number());
        let longest = self.longest_call(activity);
        if let Some(call) = longest {
            let (title, thread) = (self.title(call.event), self.on_thread(call.thread));
            text += &match calls.count() {
                1 => format!(", in {title}{thread}"),
                count => format!(
                    ". The longest of {count} calls was {title}{thread}, at {}",
                    milliseconds(self.time_in(call))
                ),
            };
        }
        Finding { event: longest.map(|call| call.event), text: text + "." }
    }

    fn own_time(&self, other: &Side, ms: f64) -> Finding {
        let (marks, mut usual) = (self.marks(), FxHashMap::default());
        let gap = |pair: &[Mark]| ms_in(&(pair[0].span.end..pair[1].span.start));
        for pair in other.marks().windows(2) {
            let longest: &mut f64 = usual.entry((pair[0].name, pair[1].name)).or_default();
            *longest = longest.max(gap(pair));
        }
        // The longest gap may be one that every frame has, such as the layer's own work before a submit.
        let growth = |pair: &[Mark]| gap(pair) - usual.get(&(pair[0].name, pair[1].name)).unwrap_or(&0.0);
        let text = format!("The program's own code took {} longer in frame {}.", milliseconds(ms), self.number());
        let Some(pair) = marks.windows(2).max_by(|a, b| growth(a).total_cmp(&growth(b))) else {
            return Finding { event: None, text };
        };
        let [from, to] = [&pair[0], &pair[1]].map(|mark| match mark.event {
            Some(event) if mark.is_call => self.title(event),
            Some(event) => format!("{} (at event {})", mark.name, self.capture.event_ref(event).event),
            None => mark.name.into(),
        });
        let (length, thread) = (milliseconds(gap(pair)), self.capture.thread_name(self.thread));
        let text = format!("{text} The gap that grew most is {length} on {thread}, between {from} and {to}.");
        Finding { event: pair[1].event.or(pair[0].event), text }
    }

    fn marks(&self) -> Vec<Mark<'_>> {
        let (capture, frame) = (self.capture, &self.times.span_ns);
        let moment = |time: u64, name, event| Mark { span: time..time, name, event, is_call: false };
        let mut marks = vec![moment(frame.start, "the frame's start", None)];
        marks.extend(self.calls_within().filter(|call| call.thread == self.thread).map(|call| Mark {
            span: call.span.clone(),
            name: capture.call_name(call.event),
            event: Some(call.event),
            is_call: true,
        }));
        for run in
            capture.runs.iter().filter(|run| !run.events.is_empty() && self.events.events.contains(&run.events.start))
        {
            if let Some((thread, span)) = &capture.manifest.recordings[run.recording as usize].recorded {
                let begins = moment(span.start, "vkBeginCommandBuffer", Some(run.events.start));
                let ends = moment(span.end, "vkEndCommandBuffer", Some(run.events.end - 1));
                marks.extend(
                    [begins, ends].into_iter().filter(|it| *thread == self.thread && frame.contains(&it.span.start)),
                );
            }
        }
        marks.push(moment(frame.end, "the frame's end", None));
        marks.sort_by_key(|mark| mark.span.start);
        marks
    }
}

/// The time within any of the spans.
fn covered_ms(mut spans: Vec<Range<u64>>) -> f64 {
    spans.retain(|span| !span.is_empty());
    spans.sort_by_key(|span| span.start);
    let mut reached = 0;
    let fresh = spans.into_iter().map(|span| {
        let start = span.start.max(reached);
        reached = reached.max(span.end);
        ms_in(&(start..span.end))
    });
    fresh.sum()
}

#[cfg(test)]
mod tests {
    #[test]
    fn threads_that_work_at_once_count_once() {
        let spans = [4..9, 0..5, 1..2, 12..13].map(|ms| ms.start * 1_000_000..ms.end * 1_000_000);
        assert_eq!(super::covered_ms(spans.into()), 10.0);
    }
}
