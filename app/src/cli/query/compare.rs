use super::{Answer, Format, FrameChoice, label_path};
use crate::cli::open::OpenCapture;
use crate::cli::table::Table;
use crate::cli::{console, json};
use framelight_protocol::{At, DrawComparison, DrawDifference, NamedEvent, Request, one_line};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Arguments {
    /// A draw or a dispatch
    #[arg(long, value_name = "A")]
    event: u32,
    /// The one to hold it against
    #[arg(long, value_name = "B")]
    against: u32,
    #[command(flatten)]
    frame: FrameChoice,
    /// The frame that B is in [default: that of A]
    #[arg(long, value_name = "N")]
    against_frame: Option<u64>,
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let at = At { frame: arguments.frame.number, event: Some(arguments.event) };
    let against = At { frame: arguments.against_frame.or(at.frame), event: Some(arguments.against) };
    let comparison: DrawComparison = capture.ask(Request::CompareDraws { at, against })?;
    comparison.notes.iter().for_each(console::say);
    Ok(format.choose(|| to_json(&comparison), || to_text(&comparison)).failed_unless(comparison.differences.is_empty()))
}

pub fn event_to_json(event: &NamedEvent) -> Value {
    json!({ "frame": event.at.frame, "event": event.at.event, "call": event.call, "labels": event.labels })
}

pub fn event_in_words(NamedEvent { at, call, labels }: &NamedEvent) -> String {
    let place = if labels.is_empty() { String::new() } else { format!(" in {}", one_line(&label_path(labels))) };
    format!("event {} of frame {}, {call}{place}", at.event, at.frame)
}

fn to_json(comparison: &DrawComparison) -> Value {
    let difference = |DrawDifference { topic, name, values, flags }: &DrawDifference| {
        let [value, against] = values.each_ref().map(|value| value.as_ref().map(json::value));
        json!({
            "topic": topic, "name": name, "value": value, "against": against,
            "flag": flags[0], "against_flag": flags[1],
        })
    };
    let mut object = event_to_json(&comparison.draws[0]);
    object["against"] = event_to_json(&comparison.draws[1]);
    object["differs"] = (!comparison.differences.is_empty()).into();
    object["differences"] = comparison.differences.iter().map(difference).collect();
    object["equal"] = comparison.equal.into();
    object["notes"] = json!(comparison.notes);
    object
}

fn to_text(comparison: &DrawComparison) -> String {
    let [own, other] = comparison.draws.each_ref().map(event_in_words);
    let mut parts = vec![format!("A is {own}\nB is {other}")];
    for differences in comparison.differences.chunk_by(|a, b| a.topic == b.topic) {
        let rows = differences.iter().map(|difference| {
            let [own, other] = [0, 1].map(|side| {
                let value = difference.values[side].as_ref().map_or("-".into(), ToString::to_string);
                difference.flags[side].as_ref().map_or(value.clone(), |flag| format!("{value} <{flag}>"))
            });
            [difference.name.clone(), own, other]
        });
        parts.push(Table::new([differences[0].topic.title(), "A", "B"], rows).to_string());
    }
    parts.push(format!("Values that differ: {}. Equal: {}.", comparison.differences.len(), comparison.equal));
    parts.join("\n\n")
}
