use super::inspect::push_section;
use super::{Answer, Format};
use crate::cli::console::size_in_words;
use crate::cli::json;
use crate::cli::open::OpenCapture;
use crate::cli::table::{Table, printable};
use framelight_protocol::{Id, Request, Resource, ResourceDetails};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Arguments {
    /// Show how this object was created, and the events that use it
    #[arg(long)]
    id: Option<Id>,
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    if let Some(id) = arguments.id {
        let details: ResourceDetails = capture.ask(Request::Resource { id })?;
        return Ok(format.choose(|| details_to_json(&details), || details_to_text(&details)));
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

fn details_to_json(details: &ResourceDetails) -> Value {
    let usage = details.usage.iter().map(
        |usage| json!({ "frame": usage.at.frame, "event": usage.at.event, "role": usage.role, "writes": usage.writes }),
    );
    let mut object = to_json(&details.resource);
    object["call"] = details.call.as_str().into();
    object["arguments"] = json::fields(&details.arguments);
    object["properties"] = json::fields(&details.properties);
    object["usage"] = usage.collect();
    object
}

fn details_to_text(details: &ResourceDetails) -> String {
    let mut lines = vec![printable(format!("{}  {}", details.resource.link, details.resource.text).trim_end())];
    push_section(&mut lines, &format!("Created by {}", details.call), &details.arguments);
    push_section(&mut lines, "Properties", &details.properties);
    if !details.usage.is_empty() {
        let rows = details.usage.iter().map(|usage| {
            let access = if usage.writes { "writes" } else { "reads" };
            [usage.at.frame.to_string(), usage.at.event.to_string(), access.into(), usage.role.clone()]
        });
        lines.push(format!("\n{}", Table::new([">Frame", ">Event", "Access", "As"], rows)));
    }
    lines.join("\n")
}
