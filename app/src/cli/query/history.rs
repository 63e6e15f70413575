use super::{Answer, Format, Moment, Part, inputs, label_path};
use crate::cli::open::OpenCapture;
use crate::cli::table::Table;
use crate::cli::{console, json};
use crate::typed;
use framelight_protocol::{
    Aspect, At, Color, Compared, Fragment, History, HistoryEntry, Inputs, Invocation, Outcome, PixelValue, Request,
    Store, one_line,
};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Arguments {
    /// An image's debug name or id, `presented`, or `presented:K` for window K
    #[arg(long)]
    image: String,
    /// From the top left
    #[arg(long, value_name = "X,Y", value_parser = typed::pixel)]
    pixel: (u32, u32),
    #[command(flatten)]
    moment: Moment,
    #[command(flatten)]
    part: Part,
    /// Also list each fragment's and thread's varyings and texels, with the flags that give each texel's history
    #[arg(long)]
    inputs: bool,
}

/// By event and invocation, in the history's order.
#[derive(Default)]
struct AllInputs(Vec<(u32, Invocation, Inputs)>);

impl AllInputs {
    fn ask(capture: &mut OpenCapture, history: &History) -> anyhow::Result<Self> {
        let History { ref image, subresource, frame, x, y, .. } = *history;
        let mut all = Self::default();
        for entry in &history.entries {
            let shaded =
                entry.fragments.iter().filter(|it| it.outcome.is_after_shading()).filter_map(|it| it.invocation);
            for invocation in shaded.chain(entry.stores.iter().map(|store| Invocation::Thread(store.thread))) {
                let at = At::event(frame, entry.event);
                let inputs: Inputs =
                    capture.ask(Request::Inputs { image: image.id, at, subresource, x, y, invocation })?;
                inputs.notes.iter().for_each(console::say);
                all.0.push((entry.event, invocation, inputs));
            }
        }
        Ok(all)
    }

    fn json(&self, event: u32, invocation: Option<Invocation>) -> Option<(&'static str, Value)> {
        let (.., found) = self.0.iter().find(|it| (it.0, Some(it.1)) == (event, invocation))?;
        Some(("inputs", inputs::to_json(found, event)))
    }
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
    let all = if arguments.inputs { AllInputs::ask(capture, &history)? } else { AllInputs::default() };
    let to_json = || history.entries.iter().map(|entry| entry_to_json(&history, entry, &all)).collect();
    Ok(format
        .choose(to_json, || to_text(&history) + &origins_to_text(&history, &all))
        .failed_unless(history.ends_in_actual))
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

fn entry_to_json(history: &History, entry: &HistoryEntry, all: &AllInputs) -> Value {
    let what = [
        ("event", json!(entry.event)),
        ("call", json!(entry.call)),
        ("sequence", json!(entry.sequence)),
        ("labels", json!(entry.labels)),
        ("shader", json!(entry.shader)),
    ];
    let fragments =
        entry.fragments.iter().map(|it| fragment_to_json(history, it, all.json(entry.event, it.invocation)));
    let store = |store: &Store| -> Value {
        let what = [("thread", json!(store.thread)), ("value", json!(store.value.map(json::color)))];
        what.into_iter().chain(all.json(entry.event, Some(Invocation::Thread(store.thread)))).collect()
    };
    let parts = [
        ("fragments", fragments.collect()),
        ("stores", entry.stores.iter().map(store).collect()),
        ("source", json!(entry.source.as_ref().map(|read| inputs::read_to_json(read, entry.event)))),
    ];
    let change = change_to_json(history, entry.outcome, entry.before, entry.after);
    let gl = entry.gl.as_ref().map(|call| ("gl", json::gl_call(call)));
    what.into_iter().chain(gl).chain(change).chain(parts).collect()
}

fn fragment_to_json(history: &History, fragment: &Fragment, inputs: Option<(&str, Value)>) -> Value {
    let compared = fragment.reason.iter().flat_map(|reason| &reason.compared).map(|(name, value)| match value {
        Compared::Whole(number) => (name, json!(number)),
        Compared::Float(number) => (name, json::float(*number)),
        Compared::Name(text) => (name, json!(text)),
    });
    let index = match fragment.invocation {
        Some(Invocation::Fragment { index, .. }) => Some(index),
        _ => None,
    };
    let what = [
        ("fragment", json!(index)),
        ("primitive", json!(fragment.primitive)),
        ("instance", json!(fragment.instance)),
        ("draw", json!(fragment.draw)),
        ("workgroup", json!(fragment.workgroup)),
        ("front_facing", json!(fragment.front_facing)),
        ("output", json!(fragment.output.color.map(json::color))),
        ("depth", json!(fragment.output.depth.map(json::float))),
        ("stencil", json!(fragment.output.stencil)),
        ("reason", json!(fragment.reason.as_ref().map(|reason| &reason.text))),
        ("compared", compared.collect()),
    ];
    what.into_iter()
        .chain(change_to_json(history, fragment.outcome, fragment.before, fragment.after))
        .chain(inputs)
        .collect()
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
        let earlier = history.earlier_write.map(|at| format!(", and --frame {} has more", at.frame));
        return format!("Nothing touched {pixel}. It is {}{}", in_words(history.actual), earlier.unwrap_or_default());
    };
    let mut rows = Vec::new();
    for entry in &history.entries {
        let shader = entry.shader.map(|shader| shader.to_string()).unwrap_or_default();
        let (outcome, labels) = (entry.outcome.name().into(), label_path(&entry.labels));
        let call = entry.authors_call();
        let call = entry.sequence.map_or(call.into(), |index| format!("{call}, sequence {index}"));
        rows.push([entry.event.to_string(), call, outcome, in_words(entry.after), shader, labels]);
        for fragment in entry.fragments.iter().filter(|it| entry.fragments.len() > 1 || it.reason.is_some()) {
            let (name, outcome) = (format!("  {}", fragment.place_in_words()), fragment.outcome.name().into());
            let reason = fragment.reason.as_ref().map(|reason| reason.text.clone()).unwrap_or_default();
            rows.push([String::new(), name, outcome, in_words(fragment.after), String::new(), reason]);
        }
    }
    let table = Table::new([">Event", "Call", "Outcome", "After", ">Shader", "Labels, or reason"], rows);
    format!("Before its first event, {pixel} is {}\n\n{table}", in_words(first.before))
}

/// What the copies took, and what the invocations that were asked about were given.
fn origins_to_text(history: &History, all: &AllInputs) -> String {
    let mut text = String::new();
    let mut add = |title: String, lines: Vec<String>| {
        let lines: Vec<_> = lines.iter().map(|line| one_line(line)).collect();
        text.extend((!lines.is_empty()).then(|| format!("\n\n{title}:\n  {}", lines.join("\n  "))));
    };
    for HistoryEntry { event, source, fragments, .. } in &history.entries {
        source.iter().for_each(|read| add(format!("Event {event}"), inputs::read_to_lines(read, *event)));
        for (_, invocation, found) in all.0.iter().filter(|it| it.0 == *event) {
            let name = match invocation {
                Invocation::Thread([x, y, z]) => Some(format!("thread {x},{y},{z}")),
                _ => fragments.iter().find(|it| it.invocation == Some(*invocation)).map(Fragment::place_in_words),
            };
            name.into_iter().for_each(|name| add(format!("Event {event}, {name}"), inputs::to_lines(found, *event)));
        }
    }
    text
}
