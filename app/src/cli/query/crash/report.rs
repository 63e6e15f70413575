//! A crash as text, from the suspect outwards.

use crate::byte_size::size_in_words;
use crate::cli::open::OpenCapture;
use crate::cli::query::compare::event_in_words;
use crate::cli::query::{inspect, label_path, stack};
use crate::cli::table::Table;
use anyhow::Result;
use framelight_protocol::{
    BoundResource, Crash, Fault, FaultAddress, Field, Request, Shader, StackFrame, StackOf, Suspect, one_line,
};

const MOST_LISTED: usize = 20;
/// How many of the program's own frames are shown of a suspect's stack, and of any other.
const SUSPECT_DEPTH: usize = 10;
const OTHER_DEPTH: usize = 4;

pub fn to_text(crash: &Crash, suspects: &[Suspect], capture: &mut OpenCapture) -> Result<String> {
    let frame = capture.info.summary.trigger.frame;
    let mut lines = vec![format!("Crash dump of frame {frame}. {}", one_line(&crash.text))];
    if crash.suspects.is_empty() {
        lines.push("No command is suspected.".into());
    }
    for suspect in suspects {
        push_suspect(&mut lines, crash, suspect, capture)?;
    }
    let others = crash.suspects.iter().filter(|it| suspects.iter().all(|shown| shown.inspection.at != it.at));
    if let count @ 1.. = others.clone().count() {
        lines.push("\nOther suspects, which --event shows in full".into());
        for other in others.take(MOST_LISTED) {
            let place = stack::ask(capture, StackOf::Event(other.at))?.top().and_then(StackFrame::place);
            let place = place.map(|place| format!(", from {}", one_line(&place))).unwrap_or_default();
            lines.push(format!("  {}{place}", event_in_words(other)));
        }
        lines.extend((count > MOST_LISTED).then(|| format!("  and {} more; `events` marks them", count - MOST_LISTED)));
    }
    if let Ok(fault) = &crash.fault {
        push_fault(&mut lines, fault, capture)?;
    }
    for thread in &crash.threads {
        let heading = format!("Thread {} \"{}\" was {}", thread.id, thread.name, thread.whereabouts());
        push_stack(&mut lines, &heading, (thread.stack, OTHER_DEPTH), capture)?;
    }
    lines.push(format!("\nHow exact this is\n  {}", crash.way.exactness()));
    lines.extend(crash.caveats.iter().map(|caveat| format!("  {}", one_line(caveat))));
    lines.extend(crash.fault.as_ref().err().map(|why| format!("  There are no fault addresses. {}", one_line(why))));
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
    let call = one_line(format!("{} {text}", inspection.call).trim_end());
    lines.push(format!("\n{title}: event {} of frame {}, {call}", at.event, at.frame));
    if !inspection.labels.is_empty() {
        lines.push(format!("In {}", one_line(&label_path(&inspection.labels))));
    }
    push_stack(lines, "Issued at", (StackOf::Event(at), SUSPECT_DEPTH), capture)?;
    if !inspection.shaders.is_empty() {
        let all: Vec<Shader> = capture.ask(Request::Shaders { frame: Some(at.frame) })?;
        let rows = (all.iter().filter(|it| inspection.shaders.contains(&it.id)).take(MOST_LISTED))
            .map(|it| [it.id.to_string(), it.stage.clone(), it.entry_point.clone(), it.name.clone()]);
        lines.push("\nShaders, whose source `shaders --shader ID` prints".into());
        push_indented(lines, &Table::new([">Shader", "Stage", "Entry point", "Name"], rows));
    }
    if !resources.is_empty() {
        let row = |it: &BoundResource| {
            let fault = it.is_at_fault.then_some("THE FAULT IS AT ITS ADDRESS.");
            let remarks: Vec<_> = fault.into_iter().chain(it.destroyed.as_ref().map(|it| it.text.as_str())).collect();
            [it.role.clone(), it.link.to_string(), it.bytes.map_or(it.text.clone(), size_in_words), remarks.join(" ")]
        };
        lines.push("\nBound resources".into());
        push_indented(lines, &Table::new(["As", "Resource", "", ""], resources.iter().map(row)));
        lines.extend((*left_out > 0).then(|| format!("  and {left_out} more; `inspect` lists them")));
    }
    let empty: Vec<_> = suspect.empty_bindings().map(|(name, reason)| Field::new(name, reason)).collect();
    inspect::push_section(lines, "Bindings with no known resource", &empty);
    suspect.telling_values().into_iter().for_each(|(heading, fields)| inspect::push_section(lines, heading, fields));
    Ok(())
}

fn push_fault(lines: &mut Vec<String>, fault: &Fault, capture: &mut OpenCapture) -> Result<()> {
    lines.push(format!("\nThe driver's account: {}", one_line(&fault.description)));
    for (text, code, data) in &fault.vendor {
        lines.push(format!("  {} (code {code:#x}, data {data:#x})", one_line(text)));
    }
    for address in &fault.addresses {
        lines.push(format!("\n{}", address.text));
        lines.extend(address.owners.is_empty().then(|| format!("  {}", FaultAddress::NO_OWNER)));
        for (place, owner) in address.owners.iter().enumerate() {
            lines.push(one_line(&format!("  {}: {}", owner.link, owner.text)));
            let Some(destroyed) = &owner.destroyed else { continue };
            if place > 0 {
                lines.push(one_line(&format!("    {} `resource {}` has the stack.", destroyed.text, owner.link.id)));
            } else {
                let mut own = Vec::new();
                push_stack(&mut own, &destroyed.text, (destroyed.stack, OTHER_DEPTH), capture)?;
                lines.extend(own.join("\n").trim_start().lines().map(|line| format!("    {line}")));
            }
        }
    }
    Ok(())
}

fn push_indented(lines: &mut Vec<String>, table: &Table) {
    lines.extend(table.to_string().lines().map(|line| format!("  {line}")));
}

/// Only its inner frames, so that the report stays short enough to read through.
fn push_stack(
    lines: &mut Vec<String>,
    heading: &str,
    (of, depth): (StackOf, usize),
    capture: &mut OpenCapture,
) -> Result<()> {
    let mut stack = stack::ask(capture, of)?;
    let outer = stack.frames.split_off(stack.frames.len().min(stack.focus + depth));
    let is_about = |frames: &[StackFrame], note: &String| frames.iter().any(|it| it.missing.as_ref() == Some(note));
    stack.notes.retain(|note| is_about(&stack.frames, note) || !is_about(&outer, note));
    if let more @ 1.. = outer.len() {
        stack.notes.insert(0, format!("and {more} more, which --json has"));
    }
    stack::push_text(lines, &one_line(heading), &stack);
    Ok(())
}
