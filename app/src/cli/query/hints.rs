use super::{Answer, Format, FrameChoice};
use crate::cli::json;
use crate::cli::open::OpenCapture;
use framelight_protocol::{Hint, Request, one_line};
use serde_json::{Value, json};

const LISTED_EVENTS: usize = 8;

pub fn run(frame: &FrameChoice, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let hints: Vec<Hint> = capture.ask(Request::Hints { frame: frame.number })?;
    Ok(format.choose(|| to_json(&hints), || to_text(&hints)))
}

pub fn to_json(hints: &[Hint]) -> Value {
    let one = |hint: &Hint| {
        json!({
            "kind": hint.kind,
            "event": hint.event,
            "events": hint.events,
            "image": hint.image.as_ref().map(json::link),
            "text": hint.text,
            "evidence": hint.evidence.iter().map(|(name, value)| (name, json::count(*value))).collect::<Value>(),
        })
    };
    hints.iter().map(one).collect()
}

pub fn to_text(hints: &[Hint]) -> String {
    if hints.is_empty() {
        return "No hints: nothing stands out in fill rate, mipmaps, overdraw or binds.".into();
    }
    let one = |hint: &Hint| {
        let listed: Vec<_> = hint.events.iter().take(LISTED_EVENTS).map(u32::to_string).collect();
        let more = hint.events.len() - listed.len();
        let more = if more > 0 { format!(" and {more} more") } else { String::new() };
        let noun = if listed.len() == 1 { "event" } else { "events" };
        format!("{}, at {noun} {}{more}\n  {}", hint.kind.title(), listed.join(", "), one_line(&hint.text))
    };
    hints.iter().map(one).collect::<Vec<_>>().join("\n")
}
