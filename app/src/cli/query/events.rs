use super::{Answer, Format, FrameChoice, crash, label_path};
use crate::cli::open::OpenCapture;
use crate::cli::table::columns;
use framelight_protocol::{EventKind, Events, Request};
use serde_json::json;
use std::collections::HashSet;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    frame: FrameChoice,
    /// Keep only the draws
    #[arg(long)]
    draws: bool,
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let frame: Events = capture.ask(Request::Events { frame: arguments.frame.number })?;
    let shown =
        || frame.events.iter().enumerate().filter(|(_, event)| !arguments.draws || event.kind == EventKind::Draw);
    let suspects = capture.info.crash.iter().flat_map(|crash| &crash.suspects).map(|suspect| suspect.at);
    let suspects: HashSet<_> = suspects.filter(|at| at.frame == frame.frame).map(|at| at.event as usize).collect();
    let to_json = || {
        let each = shown().map(|(number, event)| {
            let mut object = json!({ "event": number, "call": frame.call(event), "labels": frame.labels(event), "text": event.text });
            crash::add_progress(&mut object, event.progress, suspects.contains(&number));
            object
        });
        each.collect()
    };
    let rows = shown().map(|(number, event)| {
        let progress = event.progress.map(|progress| crash::progress_in_words(progress, suspects.contains(&number)));
        let rest = [frame.call(event).into(), event.text.clone(), label_path(frame.labels(event))];
        [number.to_string()].into_iter().chain(progress).chain(rest).collect()
    });
    let mut headings = vec![">Event", "Progress", "Call", "Details", "Labels"];
    headings.retain(|heading| *heading != "Progress" || capture.info.crash.is_some());
    Ok(format.choose(to_json, || columns(&headings, rows)))
}
