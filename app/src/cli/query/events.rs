use super::{Answer, Format, FrameChoice, crash, label_path};
use crate::cli::open::OpenCapture;
use crate::cli::table::columns;
use framelight_protocol::{Event, EventKind, Events, Request};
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

#[derive(serde::Serialize)]
struct Listed<'a> {
    event: usize,
    call: &'a str,
    labels: &'a [String],
    text: &'a str,
    #[serde(flatten)]
    more: serde_json::Value,
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let frame: Events = capture.ask(Request::Events { frame: arguments.frame.number })?;
    let shown = || frame.events.iter().enumerate().filter(|(_, event)| !arguments.draws || frame.is_draw(event));
    let suspects = capture.info.crash.iter().flat_map(|crash| &crash.suspects).map(|suspect| suspect.at);
    let suspects: HashSet<_> = suspects.filter(|at| at.frame == frame.frame).map(|at| at.event as usize).collect();
    let to_json = || {
        let each = shown().map(|(number, event)| {
            let mut more = json!({});
            crate::cli::json::add_gl(&mut more, frame.gl_call(event));
            crash::add_progress(&mut more, event.progress, suspects.contains(&number));
            Listed { event: number, call: frame.call(event), labels: frame.labels(event), text: &event.text, more }
        });
        each.collect::<Vec<_>>()
    };
    let rows = shown().map(|(number, event)| {
        let progress = event.progress.map(|progress| crash::progress_in_words(progress, suspects.contains(&number)));
        let own = [frame.call(event).into(), event.text.clone()];
        let cells = if frame.gl.is_some() { gl_cells(&frame, event, arguments.draws) } else { own.into() };
        [number.to_string()].into_iter().chain(progress).chain(cells).chain([label_path(frame.labels(event))]).collect()
    });
    let mut headings = vec![">Event", "Progress", "Call", "Details", "Labels"];
    if frame.gl.is_some() {
        headings.splice(2..4, ["GL call", "Vulkan call, or reason"]);
    }
    headings.retain(|heading| *heading != "Progress" || capture.info.crash.is_some());
    Ok(format.choose_serialized(to_json, || columns(&headings, rows)))
}

/// In the whole list a GL call has its arguments on its own line alone.
fn gl_cells(frame: &Events, event: &Event, are_draws: bool) -> Vec<String> {
    let (call, is_own) = (frame.gl_call(event), event.kind == EventKind::Gl);
    let gl =
        call.map(|it| if is_own || are_draws { format!("{}({})", it.name, it.text) } else { format!("  {}", it.name) });
    let vulkan = match call.filter(|_| is_own) {
        Some(call) => call.remark().unwrap_or_default().into(),
        None => format!("{} {}", frame.call(event), event.text),
    };
    vec![gl.unwrap_or_default(), vulkan]
}
