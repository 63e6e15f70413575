use super::{Answer, Format, FrameChoice, label_path};
use crate::cli::open::OpenCapture;
use crate::cli::table::Table;
use framelight_protocol::{EventKind, Events, Request};
use serde_json::json;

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
    let to_json = || {
        let each = shown().map(|(number, event)| {
            json!({ "event": number, "call": frame.call(event), "labels": frame.labels(event), "text": event.text })
        });
        each.collect()
    };
    let rows = shown().map(|(number, event)| {
        [number.to_string(), frame.call(event).into(), event.text.clone(), label_path(frame.labels(event))]
    });
    Ok(format.choose(to_json, || Table::new([">Event", "Call", "Details", "Labels"], rows).to_string()))
}
