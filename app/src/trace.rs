//! Both timelines in Chrome's trace format, which Perfetto opens.

use framelight_protocol::{AsRan, Events, GroupKind, Info, Timeline};
use serde_json::{Value, json};
use std::ops::Range;

const AS_RAN: u32 = 1;
const AS_REPLAYED: u32 = 2;

/// All frames as they ran and, if there is one, a frame as replayed.
pub fn to_json(info: &Info, as_ran: &AsRan, replayed: Option<(&Timeline, &Events)>) -> String {
    let starts = as_ran.tracks.iter().filter_map(|track| Some(track.slices.first()?.time_us.start));
    let mut trace = Trace { origin_us: starts.fold(0.0, f64::min), ..Trace::default() };
    trace.add_as_ran(info, as_ran);
    if let Some((timeline, events)) = replayed {
        let frame = as_ran.frames.iter().find(|(number, _)| *number == timeline.frame);
        trace.add_replayed(timeline, events, frame.map_or(0.0, |(_, time)| time.start));
    }
    format!("{{\"displayTimeUnit\":\"ms\",\"traceEvents\":{}}}\n", Value::Array(trace.events))
}

#[derive(Default)]
struct Trace {
    events: Vec<Value>,
    /// Perfetto drops what starts before 0.
    origin_us: f64,
    /// Where slices go now.
    process: u32,
    track: u32,
}

impl Trace {
    fn describe(&mut self, name: &str, args: Value) {
        self.events.push(json!({ "ph": "M", "name": name, "pid": self.process, "tid": self.track, "args": args }));
    }

    fn begin_process(&mut self, process: u32, name: &str) {
        // Each track has a number of its own, which is no process's: that would make it the main thread.
        (self.process, self.track) = (process, process * 100_000);
        self.describe("process_name", json!({ "name": name }));
        self.describe("process_sort_index", json!({ "sort_index": process }));
    }

    fn begin_track(&mut self, name: &str) {
        self.track += 1;
        self.describe("thread_name", json!({ "name": name }));
        self.describe("thread_sort_index", json!({ "sort_index": self.track }));
    }

    /// Both ends are rounded to nanoseconds, as a reader will, so that slices that nest still do.
    fn slice(&mut self, name: &str, category: &str, time_us: &Range<f64>, args: Value) {
        let [start, end] = [time_us.start, time_us.end].map(|time| ((time - self.origin_us) * 1e3).round());
        self.events.push(json!({
            "ph": "X", "name": name, "cat": category, "pid": self.process, "tid": self.track,
            "ts": start / 1e3, "dur": (end - start).max(0.0) / 1e3, "args": args,
        }));
    }

    fn add_as_ran(&mut self, info: &Info, as_ran: &AsRan) {
        self.begin_process(AS_RAN, &format!("As it ran: {}", info.summary.program.path));
        self.begin_track("Frames");
        for ((number, time), frame) in as_ran.frames.iter().zip(&info.summary.frames) {
            let args = json!({
                "duration_ms": frame.duration_ms, "cpu_ms": frame.cpu_ms, "gpu_ms": frame.gpu_ms, "layer_ms": frame.layer_ms,
            });
            self.slice(&format!("Frame {number}"), "frame", time, args);
        }
        for track in &as_ran.tracks {
            self.begin_track(&track.name);
            for slice in &track.slices {
                let (frame, event) = slice.at.map(|at| (at.frame, at.event)).unzip();
                let args = json!({ "frame": frame, "event": event, "text": slice.text });
                self.slice(&slice.name, slice.activity.name(), &slice.time_us, args);
            }
        }
    }

    fn add_replayed(&mut self, timeline: &Timeline, events: &Events, start_us: f64) {
        self.begin_process(AS_REPLAYED, &format!("As replayed: frame {} on {}", timeline.frame, timeline.gpu));
        self.begin_track("Passes");
        let times = in_turn(timeline.passes.iter().map(|pass| (start_us + pass.time.start_us, pass.time.median_us)));
        for (pass, time) in timeline.passes.iter().zip(&times) {
            let group =
                events.groups.iter().find(|it| it.kind == GroupKind::Pass && it.events.start == pass.events.start);
            self.slice(group.map_or("Pass", |group| &group.name), "pass", time, json!({ "event": pass.events.start }));
        }

        self.begin_track("Labels and events");
        let timed = &timeline.events;
        let times = in_turn(timed.iter().map(|it| (start_us + it.place.start_us, it.place.median_us)));
        let mut labels = events.groups.iter().filter(|group| group.kind == GroupKind::Label).peekable();
        for (index, it) in timed.iter().enumerate() {
            while let Some(label) = labels.next_if(|label| label.events.start <= it.event) {
                let end = timed.partition_point(|it| it.event < label.events.end);
                if end > index {
                    let time = times[index].start..times[end - 1].end;
                    self.slice(&label.name, "label", &time, json!({ "event": label.events.start }));
                }
            }
            let Some(event) = events.events.get(it.event as usize) else { continue };
            let args = json!({
                "frame": timeline.frame, "event": it.event, "text": event.text,
                "isolated_median_us": it.time.median_us, "isolated_low_us": it.time.low_us, "isolated_high_us": it.time.high_us,
            });
            self.slice(events.authors_call(event), "event", &times[index], args);
        }
    }
}

/// Spans from starts and lengths. Medians do not add up, so each is cut where the next begins.
fn in_turn(spans: impl Iterator<Item = (f64, f64)>) -> Vec<Range<f64>> {
    let mut times: Vec<Range<f64>> = Vec::new();
    for (mut start, length) in spans {
        if let Some(last) = times.last_mut() {
            start = start.max(last.start);
            last.end = last.end.min(start);
        }
        times.push(start..start + length);
    }
    times
}

#[cfg(test)]
mod tests {
    #[test]
    fn spans_never_overlap() {
        let times = super::in_turn([(0.0, 3.0), (2.0, 1.0), (1.5, 4.0)].into_iter());
        assert_eq!(times, [0.0..2.0, 2.0..2.0, 2.0..6.0]);
    }
}
