use super::{Answer, Common, Format, FrameChoice, hints};
use crate::cli::open::OpenCapture;
use crate::cli::table::Table;
use framelight_launch::typed_path;
use framelight_protocol::{Cause, Error, Explanation, Frame, Hint, Request, Sibling, one_line};
use serde_json::{Value, json};
use std::ffi::OsString;
use std::path::PathBuf;

const TEXT_WIDTH: usize = 88;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pub common: Common,
    /// A capture that holds the frame to compare with
    other_file: Option<PathBuf>,
    #[command(flatten)]
    frame: FrameChoice,
    /// The frame to compare with, here or in a capture of the same run beside this one [default: the frame before, or
    /// the one that triggered OTHER_FILE]
    #[arg(long, value_name = "N")]
    against: Option<u64>,
    /// Leave out the hints, which take replays of their own
    #[arg(long)]
    no_hints: bool,
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let (frame, against) = (arguments.frame.number, arguments.against);
    let other = match &arguments.other_file {
        Some(path) => Some(capture.other(path).into()),
        None => against.map(|against| file_with(against, capture)).transpose()?.flatten(),
    };
    let mut explanation: Explanation = capture.ask(Request::Explain { frame, against, other: other.clone() })?;
    let hints = if arguments.no_hints { Ok(Vec::new()) } else { capture.ask::<Vec<Hint>>(Request::Hints { frame }) };
    let hints = hints.unwrap_or_else(|error| {
        explanation.notes.push(format!("There are no hints, as they need a replay: {error}"));
        Vec::new()
    });
    let other = other.map(typed_path::to_text);
    Ok(format
        .choose(|| to_json(&explanation, &hints, other.as_deref()), || to_text(&explanation, &hints, other.as_deref())))
}

/// The capture of the same run that holds a frame, if the open one does not. One that it triggered goes first.
fn file_with(frame: u64, capture: &mut OpenCapture) -> Result<Option<OsString>, Error> {
    let holds = |frames: &[Frame]| frames.iter().any(|other| other.number == frame);
    if holds(&capture.info.summary.frames) {
        return Ok(None);
    }
    let siblings: Vec<Sibling> = capture.ask(Request::Siblings { path: capture.path.clone().into() })?;
    let holders = siblings.into_iter().filter(|sibling| holds(&sibling.summary.frames));
    Ok(holders.min_by_key(|sibling| sibling.summary.trigger.frame != frame).map(|sibling| sibling.path))
}

fn to_json(explanation: &Explanation, found: &[Hint], other: Option<&str>) -> Value {
    let cause = |cause: &Cause| {
        let (frame, event) = cause.at.map(|at| (at.frame, at.event)).unzip();
        let file = other.filter(|_| cause.is_in_other_file);
        json!({ "kind": cause.kind.name(), "ms": cause.ms, "event": event, "frame": frame, "file": file, "text": cause.text })
    };
    let Explanation { frame, against, causes, notes } = explanation;
    json!({
        "frame": frame.number,
        "against": against.number,
        "against_file": other,
        "duration_ms": frame.duration_ms,
        "against_duration_ms": against.duration_ms,
        "difference_ms": explanation.difference_ms(),
        "causes": causes.iter().map(cause).collect::<Value>(),
        "hints": hints::to_json(found),
        "notes": notes,
    })
}

fn to_text(explanation: &Explanation, found: &[Hint], other: Option<&str>) -> String {
    let rows = explanation.causes.iter().flat_map(|cause| {
        let (frame, event) = cause.at.map(|at| (at.frame.to_string(), at.event.to_string())).unwrap_or_default();
        let mut figures = [format!("{:+.3}", cause.ms), cause.kind.name().into(), frame, event];
        wrap(&cause.text).into_iter().map(move |line| {
            let [ms, kind, frame, event] = std::mem::take(&mut figures);
            [ms, kind, frame, event, line]
        })
    });
    let place = other.map(|path| format!(" of {path}")).unwrap_or_default();
    let mut parts = vec![format!("{}{place}.", explanation.headline())];
    parts.push(Table::new([">ms", "Cause", ">Frame", ">Event", "Why"], rows).to_string());
    parts.extend(explanation.notes.iter().map(|note| format!("Note: {}", one_line(note))));
    parts.extend((!found.is_empty()).then(|| hints::to_text(found)));
    parts.join("\n\n")
}

fn wrap(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut().filter(|line| line.len() + word.len() < TEXT_WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.into()),
        }
    }
    lines
}
