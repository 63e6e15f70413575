use super::{Answer, Format, FrameChoice, label_path};
use crate::cli::open::OpenCapture;
use crate::cli::table::{Table, columns};
use crate::cli::{json, words};
use crate::cost_table::{CostTable, TIMES};
use anyhow::Context;
use framelight_protocol::{Counters, Error, EventTime, Events, Request, Timeline, Timing};
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Value, json};
use std::path::PathBuf;

/// The counters that the text has room for.
const USUAL_COUNTERS: [&str; 5] =
    ["vertices", "primitives", "fragment_invocations", "compute_invocations", "samples_passed"];

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    frame: FrameChoice,
    /// How many timed replays to take the median of [default: 9, or 3 on a software driver]
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(1..))]
    samples: Option<u32>,
    /// Order the events by this time or counter, largest first, such as median_us or samples_passed
    #[arg(long, value_name = "COLUMN")]
    sort: Option<String>,
    /// Keep only the first N events; without --sort, the dearest
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Also write the events, with every column, to this file
    #[arg(long, value_name = "FILE", value_parser = words::text_output())]
    csv: Option<PathBuf>,
    /// Show every counter in the table, as JSON and CSV do
    #[arg(long)]
    all_counters: bool,
    /// Only measure time, which saves replays
    #[arg(long, conflicts_with = "all_counters")]
    no_counters: bool,
    /// Time each event only in its place in the frame, which is far quicker on a GPU than also isolating it
    #[arg(long, conflicts_with_all = ["as_ran", "trace"])]
    in_frame: bool,
    /// Show what each thread and queue did in the program's own run, with no replay
    #[arg(long, conflicts_with_all = ["top", "samples", "sort", "csv"])]
    as_ran: bool,
    /// Write the run and the replayed frame as Chrome trace JSON, which Perfetto opens
    #[arg(long, value_name = "OUT.json", value_parser = words::text_output(), conflicts_with_all = ["top", "sort", "csv"])]
    trace: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let frame = arguments.frame.number;
    if let Some(path) = &arguments.trace {
        return super::as_ran::write_trace(
            path,
            frame,
            (!arguments.as_ran).then_some(arguments.samples.unwrap_or(0)),
            capture,
            format,
        );
    } else if arguments.as_ran {
        return super::as_ran::run(frame, capture, format);
    }
    let events: Events = capture.ask(Request::Events { frame })?;
    let counters = match arguments.no_counters {
        true => Counters::default(),
        // A driver that fails at counting may still give times.
        false => capture.ask(Request::Counters { frame }).unwrap_or_else(|error| Counters {
            notes: vec![format!("there are no counters, as {error}")],
            ..Counters::default()
        }),
    };
    let untimed = CostTable { events: &events, timeline: &Timeline::default(), counters: &counters };
    let sort = arguments.sort.as_deref().or(arguments.top.map(|_| TIMES[0].name));
    let sort = sort.filter(|name| *name != "event").map(|name| find_column(untimed, name)).transpose()?;

    let samples = arguments.samples.unwrap_or(0);
    let timeline: Timeline = capture.ask(match arguments.in_frame {
        true => Request::TimelineInFrame { frame, samples },
        false => Request::Timeline { frame, samples },
    })?;
    let table = CostTable { timeline: &timeline, ..untimed };
    let mut order = table.order(sort, sort.is_some());
    order.truncate(arguments.top.unwrap_or(usize::MAX));
    if let Some(path) = &arguments.csv {
        framelight_launch::write_whole(path, |file| file.write_all(table.csv(&order).as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    let is_shown =
        |column, name: &str| arguments.all_counters || sort == Some(column) || USUAL_COUNTERS.contains(&name);
    let shown = table.names().enumerate().skip(TIMES.len()).filter(|&(column, name)| is_shown(column, name));
    Ok(format.choose_serialized(|| to_json(table, &order), || to_text(table, &order, &shown.collect::<Vec<_>>())))
}

fn find_column(table: CostTable, name: &str) -> Result<usize, Error> {
    table.names().position(|known| known == name).ok_or_else(|| {
        let names = table.names().collect::<Vec<_>>().join(", ");
        Error::OutOfRange(format!("there is no column \"{name}\" to sort by; this frame has event, {names}"))
    })
}

fn with_time(mut object: Value, time: Timing) -> Value {
    let Timing { median_us, low_us, high_us, start_us } = time;
    for (name, value) in [("median_us", median_us), ("low_us", low_us), ("high_us", high_us), ("start_us", start_us)] {
        object[name] = value.into();
    }
    object
}

#[derive(serde::Serialize)]
struct Json<'a> {
    frame: u64,
    gpu: &'a str,
    samples: u32,
    total: Value,
    passes: Value,
    events: Vec<Row<'a>>,
    counter_descriptions: Value,
    notes: Vec<&'a String>,
}

struct Row<'a>(CostTable<'a>, &'a EventTime);

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let &Self(table @ CostTable { events, counters, .. }, row) = self;
        let (event, mut object) = (events.events.get(row.event as usize), serializer.serialize_map(None)?);
        object.serialize_entry("event", &row.event)?;
        object.serialize_entry("call", &event.map(|it| events.call(it)))?;
        object.serialize_entry("labels", table.describe(row.event).1)?;
        if let Some(call) = event.and_then(|event| events.gl_call(event)) {
            object.serialize_entry("gl", &json::gl_call(call))?;
        }
        for (column, time) in TIMES.iter().enumerate() {
            object.serialize_entry(time.name, &table.value(row, column))?;
        }
        let values = counters.columns.iter().zip(counters.of_event(row.event));
        let values: Value = values.filter_map(|(it, value)| Some((&it.name, json::count((*value)?)))).collect();
        object.serialize_entry("counters", &values)?;
        object.end()
    }
}

fn to_json<'a>(table: CostTable<'a>, order: &[usize]) -> Json<'a> {
    let CostTable { timeline, counters, .. } = table;
    let passes = timeline.passes.iter().map(|pass| {
        with_time(
            json!({ "first_event": pass.events.start, "last_event": pass.events.end.saturating_sub(1) }),
            pass.time,
        )
    });
    Json {
        frame: timeline.frame,
        gpu: &timeline.gpu,
        samples: timeline.samples,
        total: with_time(json!({}), timeline.total),
        passes: passes.collect(),
        events: order.iter().map(|&at| Row(table, &timeline.events[at])).collect(),
        counter_descriptions: counters.columns.iter().map(|it| (&it.name, it.description.as_str())).collect(),
        notes: timeline.notes.iter().chain(&counters.notes).collect(),
    }
}

/// `counters` are the columns to show after the times, with their names.
fn to_text(table: CostTable, order: &[usize], counters: &[(usize, &str)]) -> String {
    let Timeline { frame, samples, gpu, total, passes, .. } = table.timeline;
    let numeric = TIMES.iter().map(|time| time.title).chain(counters.iter().map(|it| it.1)).map(|it| format!(">{it}"));
    let headings = [">Event".into(), "Call".into()].into_iter().chain(numeric).chain(["Labels".into()]);
    let rows = order.iter().map(|&at| {
        let row = &table.timeline.events[at];
        let (call, labels) = table.describe(row.event);
        let times = (0..TIMES.len()).map(|column| format!("{:.1}", table.value(row, column).unwrap_or(0.0)));
        let counts =
            counters.iter().map(|it| table.value(row, it.0).map_or(String::new(), |it| json::count(it).to_string()));
        [row.event.to_string(), call.into()]
            .into_iter()
            .chain(times)
            .chain(counts)
            .chain([label_path(labels)])
            .collect()
    });
    let mut lines = vec![columns(&headings.collect::<Vec<String>>(), rows), String::new()];
    if !passes.is_empty() {
        let passes = passes.iter().map(|pass| {
            let ((call, labels), time) = (table.describe(pass.events.start), pass.time);
            let [start, median, low, high] =
                [time.start_us, time.median_us, time.low_us, time.high_us].map(|time| format!("{time:.1}"));
            let events = format!("{}-{}", pass.events.start, pass.events.end.saturating_sub(1));
            [events, call.into(), start, median, low, high, label_path(labels)]
        });
        let headings = [">Pass", "Call", ">Starts at", ">In frame", ">Low", ">High", "Labels"];
        lines.push(format!("{}\n", Table::new(headings, passes)));
    }
    lines.push(format!("Frame {frame}: {:.2} ms, the median of {samples} replays on {gpu}", total.median_us / 1000.0));
    lines.push("Times are in µs, as replayed. Isolated: with nothing else on the GPU.".into());
    lines.push("In frame: how much later it finished than the event before; only these add up to the frame.".into());
    lines.extend(table.timeline.notes.iter().chain(&table.counters.notes).map(|note| format!("Note: {note}")));
    lines.join("\n")
}
