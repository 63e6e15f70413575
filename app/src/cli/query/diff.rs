use super::{Answer, Format, label_path};
use crate::cli::json;
use crate::cli::open::OpenCapture;
use crate::cli::table::Table;
use framelight_launch::typed_path;
use framelight_protocol::{Change, Diff, Edit, Request, Topic, one_line};
use serde_json::{Value, json};
use std::path::PathBuf;

/// How much of a change the table shows. The first, and JSON, have all.
const WIDEST_TEXT: usize = 150;

#[derive(clap::Args)]
pub struct Arguments {
    /// A capture to compare against, in place of another frame of this one
    #[arg(value_name = "OTHER_FILE", index = 2)]
    other: Option<PathBuf>,
    /// The frame in question [default: the odd frame of a capture that holds the past, else the one that triggered]
    #[arg(long, value_name = "A")]
    frame: Option<u64>,
    /// The frame to compare against [default: the one before; in OTHER_FILE, the same or the one that triggered]
    #[arg(long, value_name = "B")]
    against: Option<u64>,
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let Arguments { other, frame, against } = arguments;
    let other = other.as_deref().map(|path| capture.other(path));
    let diff: Diff =
        capture.ask(Request::Diff { frame: *frame, against: *against, other: other.clone().map(Into::into) })?;
    let other = other.map(typed_path::to_text);
    Ok(format.choose(|| to_json(&diff, &other), || to_text(&diff, &other)).failed_unless(diff.changes.is_empty()))
}

fn change_json(change: &Change) -> Value {
    let mut object = json!({
        "event": change.event,
        "against_event": change.against_event,
        "call": change.call,
        "labels": change.labels,
        "topic": change.topic,
        "change": change.edit,
        "novelty": change.novelty,
        "name": change.name,
        "old": change.old.as_ref().map(json::value),
        "new": change.new.as_ref().map(json::value),
        "text": change.text,
        "count": change.count,
        "resource": change.resource.as_ref().map(json::link),
    });
    if let Some(pair) = &change.images {
        let (differences, part) = (pair.differences, pair.new.0.subresource);
        object["differing_pixels"] = differences.differing.into();
        object["total_pixels"] = differences.total.into();
        object["largest"] = json::float(differences.largest);
        object["region"] = json::region(differences.region);
        object["mip"] = part.mip.into();
        object["layer"] = part.layer.into();
    }
    object
}

fn to_json(diff: &Diff, other: &Option<String>) -> Value {
    let mut object = json!({
        "frame": diff.frame,
        "against": diff.against,
        "against_file": other,
        "is_odd_frame": diff.is_odd_frame,
        "differs": !diff.changes.is_empty(),
        "neighbours": diff.neighbours,
        "first": diff.changes.first().map(change_json),
        "earliest_event": diff.earliest,
    });
    for topic in Topic::ALL {
        object[topic.name()] = diff.changes.iter().filter(|change| change.topic == topic).map(change_json).collect();
    }
    let times = diff
        .times
        .iter()
        .map(|it| json!({ "name": it.name, "event": it.event, "old_ms": it.old_ms, "new_ms": it.new_ms }));
    object["time"] = times.collect();
    let left_out = |topic| diff.left_out.iter().find(|it| it.0 == topic).map_or(0, |it| it.1);
    object["left_out"] = Topic::ALL.into_iter().map(|topic| (topic.name(), left_out(topic))).collect();
    object["notes"] = json!(diff.notes);
    object
}

fn to_text(diff: &Diff, other: &Option<String>) -> String {
    let why = if diff.is_odd_frame { ", the one least like its neighbours," } else { "" };
    let file = other.as_ref().map(|path| format!(" of {path}")).unwrap_or_default();
    let verb = if diff.changes.is_empty() { "is the same as" } else { "differs from" };
    let mut parts = vec![format!("Frame {}{why} {verb} frame {}{file}.", diff.frame, diff.against)];
    let place = |change: &Change| match (change.edit, change.against_event) {
        (Edit::Removed, Some(event)) => format!("event {event} of frame {}{file}", diff.against),
        _ => format!("event {}", change.event),
    };
    if let Some(first) = diff.changes.first() {
        let labels = if first.labels.is_empty() { String::new() } else { format!(" in {}", label_path(&first.labels)) };
        let heading = one_line(&format!("First, at {}, {}{labels}:", place(first), first.call));
        parts.push(format!("{heading}\n  {}", one_line(&first.text)));
    }
    for group in diff.changes.chunk_by(|a, b| a.novelty == b.novelty) {
        let rows = group.iter().map(|change| {
            let mut text: String = change.text.chars().take(WIDEST_TEXT).collect();
            text.extend((text.len() < change.text.len()).then_some('…'));
            text.extend((change.count > 1).then(|| format!(" (and {} more)", change.count - 1)));
            let event = if change.edit == Edit::Removed { "-".into() } else { change.event.to_string() };
            let against = change.against_event.map_or("-".into(), |event| event.to_string());
            [event, against, change.labels.last().unwrap_or(&change.call).clone(), change.topic.name().into(), text]
        });
        let table = Table::new([">Event", ">Was", "Where", "What", "Old → new"], rows);
        parts.push(format!("{}\n{table}", group[0].novelty.in_words()));
    }
    if !diff.times.is_empty() {
        let rows = diff.times.iter().map(|it| {
            let name = it.event.map_or(it.name.clone(), |event| format!("{} at event {event}", it.name));
            [name, format!("{:.2}", it.old_ms), format!("{:.2}", it.new_ms), format!("{:+.2}", it.new_ms - it.old_ms)]
        });
        parts.push(Table::new(["Time as it ran", ">Old ms", ">New ms", ">Change"], rows).to_string());
    }
    let left_out =
        diff.left_out.iter().map(|(topic, count)| format!("{count} more changes in {} are left out.", topic.name()));
    let notes: Vec<_> = left_out.chain(diff.notes.iter().map(|note| one_line(note))).collect();
    parts.extend((!notes.is_empty()).then(|| notes.join("\n")));
    parts.join("\n\n")
}
