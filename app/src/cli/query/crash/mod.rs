//! `crash`, and what other queries say of a dump.

mod report;

use super::compare::event_in_words;
use super::{Answer, Format, FrameChoice, inspect, stack};
use crate::cli::json;
use crate::cli::open::OpenCapture;
use anyhow::{Context, Result};
use framelight_protocol::{At, Crash, Destruction, EventProgress, Fault, FaultAddress, Request, StackOf, Suspect};
use serde_json::{Value, json};

/// How many suspects are shown in full.
const MOST_DETAILED: usize = 2;

#[derive(clap::Args)]
pub struct Arguments {
    /// Show this event in full [default: the likeliest suspects]
    #[arg(long, value_name = "E")]
    event: Option<u32>,
    #[command(flatten)]
    frame: FrameChoice,
    #[command(flatten)]
    paths: stack::SymbolChoice,
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> Result<Answer> {
    let crash = capture.info.crash.clone();
    let crash = crash.context("this capture is not a crash dump; `framelight capture --crash-dump` writes one")?;
    arguments.paths.apply(capture)?;
    let chosen: Vec<_> = match arguments.event {
        Some(event) => vec![At { frame: arguments.frame.number, event: Some(event) }],
        None => crash.suspects.iter().take(MOST_DETAILED).map(|it| At::event(it.at.frame, it.at.event)).collect(),
    };
    let suspects = chosen.into_iter().map(|at| capture.ask(Request::Suspect { at }));
    let suspects: Vec<Suspect> = suspects.collect::<Result<_, _>>()?;
    if matches!(format, Format::Text) {
        let text = report::to_text(&crash, &suspects, capture)?;
        return Ok(format.choose(Value::default, || text));
    }
    let mut object = overview(capture)?;
    object["details"] = suspects.iter().map(|suspect| suspect_to_json(suspect, capture)).collect::<Result<_>>()?;
    Ok(format.choose(|| object, String::new))
}

/// The `crash` of `info`.
pub fn overview(capture: &mut OpenCapture) -> Result<Value> {
    let Some(crash) = capture.info.crash.clone() else { return Ok(Value::Null) };
    let frame = capture.info.summary.trigger.frame;
    let (own, others): (Vec<_>, Vec<_>) = crash.suspects.iter().map(|it| it.at).partition(|at| at.frame == frame);
    let threads = crash.threads.iter().map(|it| {
        let object = json!({ "id": it.id, "name": it.name, "last_call": it.last_call, "place": it.place });
        with_stack(object, it.stack, capture)
    });
    let threads: Value = threads.collect::<Result<_>>()?;
    Ok(json!({
        "reason": crash.reason,
        "text": crash.text,
        "frame": frame,
        "suspects": own.iter().map(|at| at.event).collect::<Value>(),
        "other_suspects": others.iter().map(|at| json!({ "frame": at.frame, "event": at.event })).collect::<Value>(),
        "way": { "name": crash.way, "text": crash.way.exactness() },
        "caveats": crash.caveats,
        "fault": crash.fault.as_ref().ok().map(|fault| fault_to_json(fault, capture)).transpose()?,
        "fault_missing": crash.fault.as_ref().err(),
        "threads": threads,
        "kept_buffers": crash.kept_buffers.iter().map(json::link).collect::<Value>(),
    }))
}

pub fn in_a_line(crash: &Crash) -> String {
    let suspects = match &crash.suspects[..] {
        [] => "no command is suspected".into(),
        [only] => format!("suspects {}", event_in_words(only)),
        [first, others @ ..] => format!("suspects {}, and {} more", event_in_words(first), others.len()),
    };
    format!("{suspects}; `framelight crash` has the details")
}

pub fn add_progress(object: &mut Value, progress: Option<EventProgress>, is_suspect: bool) {
    if let Some(progress) = progress {
        object["progress"] = json!(progress);
        object["suspect"] = is_suspect.into();
    }
}

pub fn progress_in_words(progress: EventProgress, is_suspect: bool) -> String {
    format!("{}{}", progress.in_words(), if is_suspect { ", SUSPECT" } else { "" })
}

pub fn destruction_to_json(destroyed: Option<&Destruction>, capture: &mut OpenCapture) -> Result<Value> {
    let Some(it) = destroyed else { return Ok(Value::Null) };
    let object = json!({
        "object": json::link(&it.link),
        "frame": it.frame,
        "seconds_before": it.seconds_before,
        "thread": it.thread,
        "thread_name": it.thread_name,
    });
    with_stack(object, it.stack, capture)
}

fn with_stack(mut object: Value, of: StackOf, capture: &mut OpenCapture) -> Result<Value> {
    stack::add_json(&mut object, &stack::ask(capture, of)?);
    Ok(object)
}

fn fault_to_json(fault: &Fault, capture: &mut OpenCapture) -> Result<Value> {
    let mut addresses = Vec::new();
    for FaultAddress { kind, address, precision, text, owners } in &fault.addresses {
        let owners = owners.iter().map(|it| {
            Ok(json!({
                "id": it.link.id, "kind": it.link.kind, "name": it.link.name,
                "offset": it.offset, "size": it.size, "inferred": it.is_inferred, "text": it.text,
                "destroyed": destruction_to_json(it.destroyed.as_ref(), capture)?,
            }))
        });
        let (address, owners) = (format!("{address:#x}"), owners.collect::<Result<Value>>()?);
        addresses
            .push(json!({ "kind": kind, "address": address, "precision": precision, "text": text, "owners": owners }));
    }
    let vendor = fault.vendor.iter().map(
        |(text, code, data)| json!({ "description": text, "code": format!("{code:#x}"), "data": format!("{data:#x}") }),
    );
    Ok(json!({ "description": fault.description, "addresses": addresses, "vendor": vendor.collect::<Value>() }))
}

fn suspect_to_json(suspect: &Suspect, capture: &mut OpenCapture) -> Result<Value> {
    let resources = suspect.resources.iter().map(|it| {
        Ok(json!({
            "id": it.link.id, "kind": it.link.kind, "name": it.link.name, "role": it.role, "at_fault": it.is_at_fault,
            "destroyed": destruction_to_json(it.destroyed.as_ref(), capture)?,
        }))
    });
    let resources: Value = resources.collect::<Result<_>>()?;
    let stack = stack::ask(capture, StackOf::Event(suspect.inspection.at))?;
    let mut object = inspect::to_json(&suspect.inspection, &stack, capture.info.crash.as_ref());
    object["resources"] = resources;
    object["resources_left_out"] = suspect.left_out.into();
    Ok(object)
}
