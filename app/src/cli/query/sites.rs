use super::stack::{self, SymbolChoice};
use super::{Answer, Format, FrameChoice};
use crate::call_sites::{Grouping, Site};
use crate::cli::open::OpenCapture;
use crate::cli::table::Table;
use framelight_protocol::{Error, Events, FrameStacks, Request, StackFrame, Timeline};
use serde_json::{Value, json};

/// How many of a site's calls the table names.
const CALLS_SHOWN: usize = 3;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    frame: FrameChoice,
    /// Group by the caller this many levels further up
    #[arg(long, value_name = "N", default_value_t = 0)]
    up: usize,
    /// Pass over a wrapper: a function, a class or namespace, or the name of a file or a library; may be repeated
    #[arg(long = "wrapper", value_name = "NAME")]
    wrappers: Vec<String>,
    /// Count every call, and not only draws, dispatches, clears and copies
    #[arg(long)]
    all: bool,
    /// How many timed replays to take the median of [default: 9, or 3 on a software driver]
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(1..))]
    samples: Option<u32>,
    /// Only count, which takes no replay
    #[arg(long, conflicts_with = "samples")]
    no_time: bool,
    #[command(flatten)]
    paths: SymbolChoice,
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    arguments.paths.apply(capture)?;
    let frame = arguments.frame.number;
    let stacks: FrameStacks = capture.ask(Request::FrameStacks { frame })?;
    if let Some(reason) = stacks.missing {
        return Err(Error::Unsupported(reason).into());
    }
    let events: Events = capture.ask(Request::Events { frame })?;
    let mut notes = Vec::new();
    let request = (!arguments.no_time).then(|| Request::Timeline { frame, samples: arguments.samples.unwrap_or(0) });
    let timeline = request.and_then(|request| {
        capture.ask::<Timeline>(request).map_err(|error| notes.push(format!("There are no times: {error}"))).ok()
    });
    let grouping = Grouping { up: arguments.up, wrappers: arguments.wrappers.clone(), has_all_calls: arguments.all };
    let sites = grouping.sites(&stacks, &events, timeline.as_ref());
    for reason in sites.iter().filter_map(|site| site.frame.as_ref()?.missing.as_ref()) {
        if !notes.contains(reason) {
            notes.push(reason.clone());
        }
    }
    let to_json =
        || json!({ "frame": stacks.frame, "sites": sites.iter().map(to_json).collect::<Value>(), "notes": notes });
    Ok(format.choose(to_json, || to_text(&sites, timeline.as_ref(), &notes)))
}

fn to_json(site: &Site) -> Value {
    let unknown = || json!({ "function": null, "file": null, "line": null });
    let mut object = site.frame.as_ref().map_or_else(unknown, stack::frame_to_json);
    object["calls"] = site.calls.clone().into();
    object["gpu_us"] = site.time.map(|time| time.in_frame_us).into();
    object["isolated_us"] = site.time.map(|time| time.isolated_us).into();
    object["events"] = site.events.clone().into();
    object
}

fn to_text(sites: &[Site], timeline: Option<&Timeline>, notes: &[String]) -> String {
    let rows = sites.iter().map(|site| {
        let more = if site.calls.len() > CALLS_SHOWN { ", …" } else { "" };
        [
            site.time.map(|time| format!("{:.1}", time.in_frame_us)).unwrap_or_default(),
            site.time.map(|time| format!("{:.1}", time.isolated_us)).unwrap_or_default(),
            site.events.len().to_string(),
            site.events[0].to_string(),
            site.frame.as_ref().and_then(StackFrame::place).unwrap_or_default(),
            site.frame.as_ref().map_or_else(|| "(no stack)".into(), StackFrame::title),
            site.calls[..site.calls.len().min(CALLS_SHOWN)].join(", ") + more,
        ]
    });
    let headings = [">In frame", ">Isolated", ">Events", ">First", "Line", "Function", "Calls"];
    let mut lines = vec![Table::new(headings, rows).to_string(), String::new()];
    lines.extend(timeline.map(|Timeline { samples, gpu, .. }| {
        format!("Times are in µs: sums of the events' medians over {samples} replays on {gpu}.")
    }));
    lines.push(
        "If these are a wrapper's lines, add `--up 1`, or `--wrapper NAME` with its function, class or file.".into(),
    );
    notes.iter().for_each(|note| stack::push_note(&mut lines, note));
    lines.join("\n")
}
