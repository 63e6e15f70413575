use super::{Answer, Format, FrameChoice, label_path};
use crate::cli::open::OpenCapture;
use crate::cli::table::Table;
use framelight_protocol::{Events, Request, Timeline, Timing};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    frame: FrameChoice,
    /// How many timed replays to take the median of
    #[arg(long, value_name = "K", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    samples: u32,
    /// Keep only the N dearest events, dearest first
    #[arg(long, value_name = "N")]
    top: Option<usize>,
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let frame = arguments.frame.number;
    let events: Events = capture.ask(Request::Events { frame })?;
    let mut timeline: Timeline = capture.ask(Request::Timeline { frame, samples: arguments.samples })?;
    if let Some(top) = arguments.top {
        timeline.events.sort_by(|a, b| b.time.median_us.total_cmp(&a.time.median_us));
        timeline.events.truncate(top);
    }
    Ok(format.choose(|| to_json(&timeline, &events), || to_text(&timeline, &events)))
}

/// The call and the labels of an event.
fn describe(events: &Events, number: u32) -> (&str, &[String]) {
    events.events.get(number as usize).map_or(("", &[]), |event| (events.call(event), events.labels(event)))
}

fn with_time(mut object: Value, time: Timing) -> Value {
    let Timing { median_us, low_us, high_us, start_us } = time;
    for (name, value) in [("median_us", median_us), ("low_us", low_us), ("high_us", high_us), ("start_us", start_us)] {
        object[name] = value.into();
    }
    object
}

fn to_json(timeline: &Timeline, events: &Events) -> Value {
    let timed = timeline.events.iter().map(|timed| {
        let (call, labels) = describe(events, timed.event);
        let counters: Value = timed.counters.iter().cloned().collect();
        with_time(json!({ "event": timed.event, "call": call, "labels": labels, "counters": counters }), timed.time)
    });
    let passes = timeline.passes.iter().map(|pass| {
        with_time(
            json!({ "first_event": pass.events.start, "last_event": pass.events.end.saturating_sub(1) }),
            pass.time,
        )
    });
    json!({
        "frame": timeline.frame,
        "gpu": timeline.gpu,
        "samples": timeline.samples,
        "total": with_time(json!({}), timeline.total),
        "passes": passes.collect::<Value>(),
        "events": timed.collect::<Value>(),
        "notes": timeline.notes,
    })
}

fn to_text(timeline: &Timeline, events: &Events) -> String {
    let row = |name: String, first_event: u32, time: Timing| {
        let (call, labels) = describe(events, first_event);
        let [median, low, high] = [time.median_us, time.low_us, time.high_us].map(|time| format!("{time:.1}"));
        [name, call.into(), median, low, high, label_path(labels)]
    };
    let table = |first: &str, rows: Vec<[String; 6]>| {
        format!("{}\n", Table::new([first, "Call", ">Median µs", ">Low", ">High", "Labels"], rows))
    };
    let timed = timeline.events.iter().map(|timed| row(timed.event.to_string(), timed.event, timed.time));
    let mut lines = vec![table(">Event", timed.collect())];
    if !timeline.passes.is_empty() {
        let passes = timeline.passes.iter().map(|pass| {
            row(format!("{}-{}", pass.events.start, pass.events.end.saturating_sub(1)), pass.events.start, pass.time)
        });
        lines.push(table(">Pass", passes.collect()));
    }
    let Timeline { frame, samples, gpu, total, .. } = timeline;
    lines.push(format!("Frame {frame}: {:.2} ms, the median of {samples} replays on {gpu}", total.median_us / 1000.0));
    lines.extend(timeline.notes.iter().map(|note| format!("Note: {note}")));
    lines.join("\n")
}
