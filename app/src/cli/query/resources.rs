use super::inspect::push_section;
use super::stack::{self, SymbolChoice};
use super::{Answer, Common, Format};
use crate::byte_size::size_in_words;
use crate::cli::json;
use crate::cli::open::OpenCapture;
use crate::cli::table::Table;
use framelight_protocol::{CallStack, Id, Link, Request, Resource, ResourceDetails, StackOf, UseKind, one_line};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Arguments {
    /// Show how this object was created, and the events that use it
    #[arg(long)]
    id: Option<Id>,
}

#[derive(clap::Args)]
pub struct One {
    #[command(flatten)]
    pub(super) common: Common,
    /// An object's debug name or id, `presented`, or `presented:K` for window K
    #[arg(value_name = "NAME_OR_ID")]
    object: String,
    /// List only the uses in this frame [default: those in all frames]
    #[arg(long, value_name = "N")]
    frame: Option<u64>,
    #[command(flatten)]
    paths: SymbolChoice,
}

pub fn run_one(one: &One, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    one.paths.apply(capture)?;
    let link: Link = capture.ask(Request::FindObject { name: one.object.clone(), frame: one.frame })?;
    let mut details: ResourceDetails = capture.ask(Request::Resource { id: link.id })?;
    details.usage.retain(|usage| one.frame.is_none_or(|frame| frame == usage.at.frame));
    answer_with(&details, capture, format)
}

fn answer_with(details: &ResourceDetails, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let stack = stack::ask(capture, StackOf::Object(details.resource.link.id))?;
    let (mut object, mut lines) = (details_to_json(details, &stack), vec![details_to_text(details, &stack)]);
    if let Some(destroyed) = &details.destroyed {
        object["destroyed"] = super::crash::destruction_to_json(Some(destroyed), capture)?;
        stack::push_text(&mut lines, &one_line(&destroyed.text), &stack::ask(capture, destroyed.stack)?);
    }
    Ok(format.choose(|| object, || lines.join("\n")))
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    if let Some(id) = arguments.id {
        let details: ResourceDetails = capture.ask(Request::Resource { id })?;
        return answer_with(&details, capture, format);
    }
    let resources: Vec<Resource> = capture.ask(Request::Resources)?;
    let rows = resources.iter().map(|Resource { link, text, bytes, .. }| {
        let size = bytes.map(size_in_words).unwrap_or_default();
        [link.id.to_string(), link.kind.clone(), link.name.clone().unwrap_or_default(), size, text.clone()]
    });
    let to_text = || Table::new([">Id", "Kind", "Name", ">Size", "Details"], rows).to_string();
    Ok(format.choose(|| resources.iter().map(to_json).collect(), to_text))
}

fn to_json(resource: &Resource) -> Value {
    let mut object = json::link(&resource.link);
    if let Some(bytes) = resource.bytes {
        object["bytes"] = bytes.into();
    }
    if let Some(image) = &resource.image {
        object["image"] = json::image_description(image);
    }
    object
}

fn details_to_json(details: &ResourceDetails, stack: &CallStack) -> Value {
    let usage = details.usage.iter().map(|usage| {
        let (frame, event) = (usage.at.frame, usage.at.event);
        json!({ "frame": frame, "event": event, "access": usage.kind, "role": usage.role, "writes": usage.writes })
    });
    let mut object = to_json(&details.resource);
    object["call"] = details.call.as_str().into();
    object["arguments"] = json::fields(&details.arguments);
    object["properties"] = json::fields(&details.properties);
    let residents = details.allocation.iter().flat_map(|allocation| &allocation.residents);
    if details.resource.link.kind == "DeviceMemory" {
        let placed = residents.map(|it| {
            json!({ "resource": json::link(&it.link), "offset": it.bytes.start, "size": it.bytes.end - it.bytes.start })
        });
        object["bound"] = placed.collect();
    }
    object["usage"] = usage.collect();
    stack::add_json(&mut object, stack);
    object
}

fn details_to_text(details: &ResourceDetails, stack: &CallStack) -> String {
    let mut lines = vec![one_line(format!("{}  {}", details.resource.link, details.resource.text).trim_end())];
    push_section(&mut lines, &format!("Created by {}", details.call), &details.arguments);
    stack::push_text(&mut lines, "Created at", stack);
    push_section(&mut lines, "Properties", &details.properties);
    if let Some(allocation) = details.allocation.as_ref().filter(|it| it.memory == details.resource.link) {
        let rows = (allocation.residents.iter())
            .map(|it| [it.bytes.start.to_string(), (it.bytes.end - it.bytes.start).to_string(), it.link.to_string()]);
        lines.push(format!("\n{}", Table::new([">Offset", ">Size", "Bound"], rows)));
    }
    if details.usage.is_empty() {
        lines.push("\nNo event uses it.".into());
    } else {
        let rows = details.usage.iter().map(|usage| {
            let access = match usage.kind {
                UseKind::Create => "creates",
                UseKind::Read => "reads",
                UseKind::Write => "writes",
                UseKind::Barrier => "barrier",
                UseKind::Mention => "names",
            };
            [usage.at.frame.to_string(), usage.at.event.to_string(), access.into(), usage.role.clone()]
        });
        lines.push(format!("\n{}", Table::new([">Frame", ">Event", "Access", "As"], rows)));
    }
    lines.join("\n")
}
