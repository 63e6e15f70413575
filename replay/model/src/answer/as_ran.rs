//! The recorded run, by thread and by queue.

use crate::activity::span_of;
use crate::{Capture, EventKind};
use framelight_protocol::{Activity, AsRan, Slice, Track, milliseconds};
use framelight_schema::{Handle, f};
use framelight_state::saved::{Action, Id, WaitCause};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::ops::Range;

impl Capture {
    pub fn as_ran(&self) -> AsRan {
        let origin = self.summary.frames[0].span_ns.start as f64;
        let time =
            |span: &Range<u64>| (span.start as f64 - origin) / 1e3..(span.end.max(span.start) as f64 - origin) / 1e3;
        let slice = |activity, name: &str, text, span: &Range<u64>, event| Slice {
            activity,
            name: name.into(),
            text,
            time_us: time(span),
            at: Some(self.event_ref(event)),
        };
        let (mut threads, mut queues) = (BTreeMap::<u32, Vec<_>>::new(), BTreeMap::<Id, Vec<_>>::new());
        let (charges, mut untimed) = (self.charges(), 0);
        for event in self.host_events() {
            let entry = self.entry_of(event);
            let text = charges.get(&self.events[event].entry).cloned().unwrap_or_else(|| self.event_text(event));
            let own = self.call_name(event);
            let name = self.gl_call(event).map_or(own.into(), |gl| format!("{}: {own}", gl.name));
            let activity = self.activity(entry).unwrap_or(Activity::Call);
            let call = slice(activity, &name, text, &span_of(entry), event);
            threads.entry(entry.thread).or_default().push(call);
            match &entry.action {
                Action::Submit { call, gpu: Some(gpu), .. } => {
                    let queue = queues.entry(self.call(*call).get(f::queue).handle()).or_default();
                    let name = format!("Submit of frame {}", self.frame_of(event).number);
                    queue.push(slice(Activity::Gpu, &name, self.work_in_words(event), &gpu.span_ns, event));
                    if gpu.layer_ns > 0 {
                        let span = gpu.span_ns.start.saturating_sub(gpu.layer_ns)..gpu.span_ns.start;
                        queue.push(slice(Activity::Layer, "Framelight's copies", String::new(), &span, event));
                    }
                }
                Action::Submit { recordings, .. } => untimed += usize::from(!recordings.is_empty()),
                _ => {}
            }
        }
        let mut seen = FxHashSet::default();
        for run in self.runs.iter().filter(|run| !run.events.is_empty() && seen.insert(run.recording)) {
            let recording = &self.manifest.recordings[run.recording as usize];
            if let Some((thread, span)) = &recording.recorded {
                let name = self.name(Handle::CommandBuffer, recording.command_buffer);
                let text = format!("{} commands into {name}", recording.calls.len() - 1);
                let recording = slice(Activity::Recording, "Recording", text, span, run.events.start);
                threads.entry(*thread).or_default().push(recording);
            }
        }
        let threads = threads.into_iter().flat_map(|(id, slices)| nest(&self.thread_name(id), Some(id), slices));
        let queues = queues
            .into_iter()
            .flat_map(|(id, slices)| nest(&format!("GPU: {}", self.name(Handle::Queue, id)), None, slices));
        let note =
            format!("{untimed} submits have no GPU time: their queue has no timestamps, or they had not finished");
        AsRan {
            frames: self.summary.frames.iter().map(|frame| (frame.number, time(&frame.span_ns))).collect(),
            tracks: threads.chain(queues).collect(),
            notes: (untimed > 0).then_some(note).into_iter().collect(),
        }
    }

    /// For each wait's position in the journal, what it waited for.
    fn charges(&self) -> FxHashMap<u32, String> {
        let mut charges = FxHashMap::<u32, String>::default();
        for frame in &self.summary.frames {
            for (entry, wait) in frame.waits.iter().filter_map(|wait| Some((wait.entry?, wait))) {
                let reason = match wait.cause {
                    WaitCause::Gpu => " while its work ran",
                    WaitCause::Display => " for the display",
                    WaitCause::Other => "",
                };
                let text = charges.entry(entry).or_default();
                let separator = if text.is_empty() { "" } else { ", " };
                *text += &format!("{separator}{} charged to frame {}{reason}", milliseconds(wait.ms), frame.number);
            }
        }
        charges
    }

    /// The indices of a submit's commands.
    pub(crate) fn commands_of(&self, submit: usize) -> Range<usize> {
        submit + 1..submit + 1 + self.events[submit + 1..].iter().take_while(|event| event.run.is_some()).count()
    }

    pub(crate) fn work_in_words(&self, submit: usize) -> String {
        use EventKind::*;
        let commands = &self.events[self.commands_of(submit)];
        let nouns = [
            (Draw, "draw", "draws"),
            (Dispatch, "dispatch", "dispatches"),
            (Copy, "copy", "copies"),
            (Clear, "clear or fill", "clears and fills"),
        ];
        let counts = nouns.into_iter().filter_map(|(kind, one, several)| {
            let count = commands.iter().filter(|command| command.kind == kind).count();
            (count > 0).then(|| format!("{count} {}", if count == 1 { one } else { several }))
        });
        counts.collect::<Vec<_>>().join(", ")
    }
}

/// Puts each slice on the first track on which it nests. A thread may record several command buffers at once, and a
/// queue's submits may overlap.
fn nest(name: &str, thread: Option<u32>, mut slices: Vec<Slice>) -> Vec<Track> {
    slices.sort_by(|a, b| a.time_us.start.total_cmp(&b.time_us.start).then(b.time_us.end.total_cmp(&a.time_us.end)));
    // With each track, the ends of its slices that are still open, innermost last.
    let mut tracks: Vec<(Track, Vec<f64>)> = Vec::new();
    for slice in slices {
        let fitting = tracks.iter_mut().position(|(_, open)| {
            open.truncate(open.partition_point(|end| *end > slice.time_us.start));
            open.last().is_none_or(|end| slice.time_us.end <= *end)
        });
        let index = fitting.unwrap_or_else(|| {
            let name = if tracks.is_empty() { name.into() } else { format!("{name} #{}", tracks.len() + 1) };
            tracks.push((Track { name, thread, slices: Vec::new() }, Vec::new()));
            tracks.len() - 1
        });
        tracks[index].1.push(slice.time_us.end);
        tracks[index].0.slices.push(slice);
    }
    tracks.into_iter().map(|(track, _)| track).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_slice_that_straddles_another_leaves_the_track() {
        let slice =
            |time_us| Slice { activity: Activity::Call, name: String::new(), text: String::new(), time_us, at: None };
        let tracks = nest("main", Some(1), [4.0..9.0, 0.0..2.0, 0.0..5.0, 5.0..6.0].map(slice).into());
        let times = |track: &Track| track.slices.iter().map(|slice| slice.time_us.clone()).collect::<Vec<_>>();
        assert_eq!(tracks.iter().map(times).collect::<Vec<_>>(), [vec![0.0..5.0, 0.0..2.0, 5.0..6.0], vec![4.0..9.0]]);
    }
}
