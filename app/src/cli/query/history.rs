use super::{Answer, Format, Moment, Part, label_path};
use crate::cli::open::OpenCapture;
use crate::cli::table::Table;
use crate::cli::{console, json};
use framelight_protocol::{Aspect, Color, Fragment, History, HistoryEntry, Outcome, PixelValue, Request};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Arguments {
    /// An image's debug name or id, `presented`, or `presented:K` for window K
    #[arg(long)]
    image: String,
    /// From the top left
    #[arg(long, value_name = "X,Y", value_parser = parse_pixel)]
    pixel: (u32, u32),
    #[command(flatten)]
    moment: Moment,
    #[command(flatten)]
    part: Part,
}

pub fn parse_pixel(text: &str) -> Result<(u32, u32), &'static str> {
    let pixel = text.split_once(',').and_then(|(x, y)| Some((x.trim().parse().ok()?, y.trim().parse().ok()?)));
    pixel.ok_or("write two whole numbers, such as 640,360")
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let Arguments { pixel: (x, y), ref moment, .. } = *arguments;
    let image = moment.find_image(capture, &arguments.image)?.id;
    let subresource = arguments.part.subresource();
    let history: History = capture.ask(Request::History { image, at: moment.at(), subresource, x, y })?;
    history.notes.iter().for_each(console::say);
    if !history.ends_in_actual {
        let actual = in_words(history.actual);
        console::say(format_args!("this history does not end in the replayed pixel, which is {actual}"));
    }
    let to_json = || history.entries.iter().map(|entry| entry_to_json(&history, entry)).collect();
    Ok(format.choose(to_json, || to_text(&history)).failed_unless(history.ends_in_actual))
}

/// The image's own value. Depth and stencil images have theirs in red, as a shader reads them.
fn stored(history: &History, value: PixelValue) -> Option<Value> {
    let depth = value.depth.map(|depth| Color::Float([depth, 0.0, 0.0, 1.0]));
    let stencil = value.stencil.map(|stencil| Color::Uint([stencil.into(), 0, 0, 1]));
    let color = match history.subresource.aspect {
        Some(Aspect::Color) => value.color,
        Some(Aspect::Depth) => depth,
        Some(Aspect::Stencil) => stencil,
        None => value.color.or(depth).or(stencil),
    };
    color.map(json::color)
}

fn change_to_json(history: &History, outcome: Outcome, before: PixelValue, after: PixelValue) -> [(&str, Value); 7] {
    [
        ("outcome", json!(outcome.name())),
        ("before", json!(stored(history, before))),
        ("after", json!(stored(history, after))),
        ("depth_before", json!(before.depth.map(json::float))),
        ("depth_after", json!(after.depth.map(json::float))),
        ("stencil_before", json!(before.stencil)),
        ("stencil_after", json!(after.stencil)),
    ]
}

fn entry_to_json(history: &History, entry: &HistoryEntry) -> Value {
    let what = [
        ("event", json!(entry.event)),
        ("call", json!(entry.call)),
        ("sequence", json!(entry.sequence)),
        ("labels", json!(entry.labels)),
        ("shader", json!(entry.fragment_shader)),
    ];
    let fragments = entry.fragments.iter().map(|fragment| fragment_to_json(history, fragment)).collect();
    let change = change_to_json(history, entry.outcome, entry.before, entry.after);
    what.into_iter().chain(change).chain([("fragments", fragments)]).collect()
}

fn fragment_to_json(history: &History, fragment: &Fragment) -> Value {
    let what = [
        ("primitive", json!(fragment.primitive)),
        ("instance", json!(fragment.instance)),
        ("front_facing", json!(fragment.front_facing)),
        ("output", json!(fragment.output.color.map(json::color))),
        ("depth", json!(fragment.output.depth.map(json::float))),
    ];
    what.into_iter().chain(change_to_json(history, fragment.outcome, fragment.before, fragment.after)).collect()
}

fn in_words(value: PixelValue) -> String {
    let parts = [
        value.color.map(|color| color.to_string()),
        value.depth.map(|depth| format!("z {depth:.6}")),
        value.stencil.map(|stencil| format!("s {stencil}")),
    ];
    parts.into_iter().flatten().reduce(|line, part| format!("{line}  {part}")).unwrap_or("unknown".into())
}

fn to_text(history: &History) -> String {
    let History { image, frame, x, y, .. } = history;
    let pixel = format!("pixel {x},{y} of {image} in frame {frame}");
    let Some(first) = history.entries.first() else {
        return format!("Nothing touched {pixel}. It is {}", in_words(history.actual));
    };
    let mut rows = Vec::new();
    for entry in &history.entries {
        let shader = entry.fragment_shader.map(|shader| shader.to_string()).unwrap_or_default();
        let (outcome, labels) = (entry.outcome.name().into(), label_path(&entry.labels));
        let call = entry.sequence.map_or(entry.call.clone(), |index| format!("{}, sequence {index}", entry.call));
        rows.push([entry.event.to_string(), call, outcome, in_words(entry.after), shader, labels]);
        for (index, fragment) in entry.fragments.iter().enumerate().filter(|_| entry.fragments.len() > 1) {
            let name = match (fragment.primitive, fragment.instance) {
                (Some(primitive), Some(instance)) => format!("  primitive {primitive}, instance {instance}"),
                (Some(primitive), None) => format!("  primitive {primitive}"),
                (None, _) => format!("  fragment {index}"),
            };
            let outcome = fragment.outcome.name().into();
            rows.push([String::new(), name, outcome, in_words(fragment.after), String::new(), String::new()]);
        }
    }
    let table = Table::new([">Event", "Call", "Outcome", "After", ">Shader", "Labels"], rows);
    format!("Before its first event, {pixel} is {}\n\n{table}", in_words(first.before))
}
