//! `timeline --as-ran`, and the trace that holds both timelines.

use super::{Answer, Format};
use crate::byte_size::size_in_words;
use crate::cli::console;
use crate::cli::open::OpenCapture;
use crate::cli::table::Table;
use anyhow::Context;
use framelight_launch::typed_path;
use framelight_protocol::{AsRan, Events, Request, Slice, Timeline, Track, one_line};
use serde_json::{Value, json};
use std::path::Path;

pub fn run(frame: Option<u64>, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let mut as_ran: AsRan = capture.ask(Request::AsRan)?;
    let number = frame.unwrap_or(capture.info.summary.trigger.frame);
    let index = as_ran.frames.iter().position(|(other, _)| *other == number);
    let [first, last] = [as_ran.frames.first(), as_ran.frames.last()].map(|frame| frame.map_or(0, |frame| frame.0));
    let index = index.ok_or(framelight_protocol::Error::NoSuchFrame { frame: number, first, last })?;

    // The frame lasts until its work has run, and what the program did meanwhile holds its waits.
    let mut time = as_ran.frames[index].1.clone();
    let is_own = |slice: &Slice| slice.at.is_some_and(|at| at.frame == number);
    let own = as_ran.tracks.iter().flat_map(|track| &track.slices).filter(|slice| is_own(slice));
    time.end = own.map(|slice| slice.time_us.end).fold(time.end, f64::max);
    for track in &mut as_ran.tracks {
        track
            .slices
            .retain(|slice| is_own(slice) || (slice.time_us.start < time.end && slice.time_us.end > time.start));
    }
    as_ran.tracks.retain(|track| !track.slices.is_empty());
    as_ran.frames.retain(|(other, span)| *other == number || (span.start < time.end && span.end > time.start));
    let layer_ms = capture.info.summary.frames.get(index).map_or(0.0, |frame| frame.layer_ms);
    Ok(format.choose(|| to_json(&as_ran, number, layer_ms), || to_text(&as_ran, number, layer_ms)))
}

fn to_json(as_ran: &AsRan, number: u64, layer_ms: f64) -> Value {
    let slice = |slice: &Slice| {
        let (frame, event) = slice.at.map(|at| (at.frame, at.event)).unzip();
        json!({
            "kind": slice.activity.name(), "name": slice.name, "text": slice.text, "frame": frame, "event": event,
            "start_us": slice.time_us.start, "duration_us": slice.duration_us(),
        })
    };
    let track = |track: &Track| json!({ "name": track.name, "thread": track.thread, "slices": track.slices.iter().map(slice).collect::<Value>() });
    let frames = as_ran
        .frames
        .iter()
        .map(|(number, time)| json!({ "number": number, "start_us": time.start, "end_us": time.end }));
    json!({
        "frame": number,
        "layer_ms": layer_ms,
        "frames": frames.collect::<Value>(),
        "tracks": as_ran.tracks.iter().map(track).collect::<Value>(),
        "notes": as_ran.notes,
    })
}

fn to_text(as_ran: &AsRan, number: u64, layer_ms: f64) -> String {
    let ms = |microseconds: f64| format!("{:.3}", microseconds / 1e3);
    let frames = as_ran.frames.iter().map(|(number, time)| [number.to_string(), ms(time.start), ms(time.end)]);
    let mut parts = vec![Table::new([">Frame", ">Start ms", ">End ms"], frames).to_string()];
    for track in &as_ran.tracks {
        let rows = track.slices.iter().map(|slice| {
            let (frame, event) = slice.at.map(|at| (at.frame.to_string(), at.event.to_string())).unwrap_or_default();
            let kind = slice.activity.name().into();
            [
                ms(slice.time_us.start),
                ms(slice.duration_us()),
                frame,
                event,
                kind,
                slice.name.clone(),
                slice.text.clone(),
            ]
        });
        let table = Table::new([">Start ms", ">Took ms", ">Frame", ">Event", "Kind", "What", ""], rows);
        parts.push(format!("{}\n{table}", one_line(&track.name)));
    }
    parts.push(format!(
        "Frame {number} as it ran. Framelight's own work took {layer_ms:.3} ms of the gaps between its calls."
    ));
    parts.extend(as_ran.notes.iter().map(|note| format!("Note: {note}")));
    parts.join("\n\n")
}

/// With no `samples`, or no device to replay on, the trace holds only the run.
pub fn write_trace(
    path: &Path,
    frame: Option<u64>,
    samples: Option<u32>,
    capture: &mut OpenCapture,
    format: Format,
) -> anyhow::Result<Answer> {
    let events: Events = capture.ask(Request::Events { frame })?;
    let as_ran: AsRan = capture.ask(Request::AsRan)?;
    let timeline = samples.and_then(|samples| {
        let timeline = capture.ask::<Timeline>(Request::Timeline { frame, samples });
        timeline.inspect_err(|error| console::say(format_args!("the trace will lack the replayed frame: {error}"))).ok()
    });
    let replayed = timeline.as_ref().map(|timeline| (timeline, &events));
    let trace = crate::trace::to_json(&capture.info, &as_ran, replayed);
    framelight_launch::write_whole(path, |file| file.write_all(trace.as_ref()))
        .with_context(|| format!("cannot write {}", path.display()))?;
    let size = size_in_words(trace.len() as u64);
    Ok(format.choose(
        || json!({ "path": typed_path::to_text(path), "bytes": trace.len(), "replayed": timeline.is_some() }),
        || format!("Wrote a trace to {} ({size}), which Perfetto opens", path.display()),
    ))
}
