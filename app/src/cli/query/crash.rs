//! `crash`, and what other queries say of a dump.

use super::compare::event_in_words;
use super::{Answer, Format, FrameChoice, inspect, label_path, stack};
use crate::cli::json;
use crate::cli::open::OpenCapture;
use crate::cli::table::{Table, printable};
use anyhow::{Context, Result};
use framelight_protocol::{
    At, BoundResource, Crash, Destruction, EventProgress, Fault, FaultAddress, Request, Shader, StackOf, Suspect,
};
use serde_json::{Value, json};

/// How many suspects are shown in full, and how many more are listed in the text.
const MOST_DETAILED: usize = 3;
const MOST_LISTED: usize = 20;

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
        let text = to_text(&crash, &suspects, capture)?;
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

fn to_text(crash: &Crash, suspects: &[Suspect], capture: &mut OpenCapture) -> Result<String> {
    let frame = capture.info.summary.trigger.frame;
    let mut lines = vec![format!("{} in frame {frame}. {}", crash.reason.title(), printable(&crash.text))];
    if crash.suspects.is_empty() {
        lines.push("No command is suspected.".into());
    }
    for suspect in suspects {
        push_suspect(&mut lines, crash, suspect, capture)?;
    }
    let others = crash.suspects.iter().filter(|it| suspects.iter().all(|shown| shown.inspection.at != it.at));
    if let count @ 1.. = others.clone().count() {
        lines.push("\nOther suspects, which --event shows in full".into());
        lines.extend(others.take(MOST_LISTED).map(|it| format!("  {}", event_in_words(it))));
        lines.extend((count > MOST_LISTED).then(|| format!("  and {} more; `events` marks them", count - MOST_LISTED)));
    }
    if let Ok(fault) = &crash.fault {
        push_fault(&mut lines, fault, capture)?;
    }
    for thread in &crash.threads {
        let heading = format!("Thread {} \"{}\" was {}", thread.id, thread.name, thread.whereabouts());
        stack::push_text(&mut lines, &printable(&heading), &stack::ask(capture, thread.stack)?);
    }
    lines.push(format!("\nHow exact this is\n  {}", crash.way.exactness()));
    lines.extend(crash.caveats.iter().map(|caveat| format!("  {}", printable(caveat))));
    lines.extend(crash.fault.as_ref().err().map(|why| format!("  There are no fault addresses. {}", printable(why))));
    Ok(lines.join("\n"))
}

fn push_suspect(lines: &mut Vec<String>, crash: &Crash, suspect: &Suspect, capture: &mut OpenCapture) -> Result<()> {
    let Suspect { inspection, text, resources, left_out } = suspect;
    let at = inspection.at;
    let title = match (crash.suspects.iter().position(|it| it.at == at), crash.suspects.len()) {
        (None, _) => "Not a suspect".into(),
        (Some(_), 1) => "Suspect".into(),
        (Some(place), count) => format!("Suspect {} of {count}", place + 1),
    };
    let call = printable(format!("{} {text}", inspection.call).trim_end());
    lines.push(format!("\n{title}: event {} of frame {}, {call}", at.event, at.frame));
    if !inspection.labels.is_empty() {
        lines.push(format!("In {}", printable(&label_path(&inspection.labels))));
    }
    stack::push_text(lines, "Issued at", &stack::ask(capture, StackOf::Event(at))?);
    if !inspection.shaders.is_empty() {
        let all: Vec<Shader> = capture.ask(Request::Shaders { frame: Some(at.frame) })?;
        let rows = (all.iter().filter(|it| inspection.shaders.contains(&it.id)).take(MOST_LISTED))
            .map(|it| [it.id.to_string(), it.stage.clone(), it.entry_point.clone(), it.name.clone()]);
        lines.push("\nShaders, whose source `shaders --shader ID` prints".into());
        push_indented(lines, &Table::new([">Id", "Stage", "Entry point", "Name"], rows));
    }
    if !resources.is_empty() {
        let row = |it: &BoundResource| {
            let fault = it.is_at_fault.then_some("THE FAULT IS AT ITS ADDRESS.");
            let remarks: Vec<_> = fault.into_iter().chain(it.destroyed.as_ref().map(|it| it.text.as_str())).collect();
            [it.role.clone(), it.link.to_string(), it.text.clone(), remarks.join(" ")]
        };
        lines.push("\nBound resources".into());
        push_indented(lines, &Table::new(["As", "Resource", "", ""], resources.iter().map(row)));
        lines.extend((*left_out > 0).then(|| format!("  and {left_out} more; `inspect` lists them")));
    }
    // Shaders get addresses and indices this way, which is how most faults come about.
    let pushed = inspection.state.iter().filter(|section| section.name == "push_constants");
    for section in pushed {
        if let framelight_protocol::Value::Struct { fields, .. } = &section.value {
            inspect::push_section(lines, "Push constants", fields);
        }
    }
    Ok(())
}

fn push_fault(lines: &mut Vec<String>, fault: &Fault, capture: &mut OpenCapture) -> Result<()> {
    lines.push(format!("\nThe driver's account: {}", printable(&fault.description)));
    for (text, code, data) in &fault.vendor {
        lines.push(format!("  {} (code {code:#x}, data {data:#x})", printable(text)));
    }
    for address in &fault.addresses {
        lines.push(format!("\n{}", address.text));
        lines.extend(address.owners.is_empty().then(|| format!("  {}", FaultAddress::NO_OWNER)));
        for owner in &address.owners {
            lines.push(printable(&format!("  {}: {}", owner.link, owner.text)));
            if let Some(destroyed) = &owner.destroyed {
                let mut own = Vec::new();
                stack::push_text(&mut own, &printable(&destroyed.text), &stack::ask(capture, destroyed.stack)?);
                lines.extend(own.join("\n").trim_start().lines().map(|line| format!("    {line}")));
            }
        }
    }
    Ok(())
}

fn push_indented(lines: &mut Vec<String>, table: &Table) {
    lines.extend(table.to_string().lines().map(|line| format!("  {line}")));
}
