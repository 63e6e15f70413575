//! The inputs of a history's fragments, threads and copies, as JSON and as text.

use crate::cli::json;
use framelight_protocol::{Aspect, Components, Flag, Inputs, Read, Subresource, Texel};
use serde_json::{Value, json};

pub fn to_json(inputs: &Inputs, event: u32) -> Value {
    let varyings = inputs.varyings.iter();
    let varyings =
        varyings.map(|it| json!({ "name": it.name, "value": components(it.value), "flag": it.flag.map(Flag::name) }));
    let reads = inputs.reads.iter().map(|read| read_to_json(read, event));
    json!({ "varyings": varyings.collect::<Value>(), "reads": reads.collect::<Value>() })
}

pub fn read_to_json(read: &Read, event: u32) -> Value {
    let texel = |texel: &Texel| {
        let at = texel.image.subresource;
        json!({
            "pixel": [texel.x, texel.y],
            "mip": at.mip,
            "layer": at.layer,
            "slice": at.slice,
            "sample": at.sample,
            "weight": json::float(texel.weight),
            "value": texel.value.map(json::color),
            "history": history_flags(texel, event),
        })
    };
    json!({
        "name": read.name,
        "operation": read.operation,
        "set": read.binding.map(|[set, _]| set),
        "binding": read.binding.map(|[_, binding]| binding),
        "resource": read.resource.as_ref().map(json::link),
        "offset": read.offset,
        "coordinates": read.coordinates.iter().copied().map(json::float).collect::<Value>(),
        "level": read.level.map(json::float),
        "value": read.value.map(components),
        "flag": read.flag.map(Flag::name),
        "remarks": read.remarks,
        "texels": read.texels.iter().map(texel).collect::<Value>(),
    })
}

fn components(value: Components) -> Value {
    json::color(value.padded).as_array().into_iter().flatten().take(value.count.into()).cloned().collect()
}

/// What makes `history` show the texel up to the event that read it.
fn history_flags(texel: &Texel, event: u32) -> String {
    let start =
        format!("--image {} --pixel {},{} --event {}", texel.image.image.id, texel.x, texel.y, event.saturating_sub(1));
    start + &part_flags(texel.image.subresource)
}

/// Each with a space before it.
pub fn part_flags(at: Subresource) -> String {
    let parts = [("mip", at.mip), ("layer", at.layer), ("slice", at.slice), ("sample", at.sample)];
    let flags = parts.into_iter().filter(|(_, index)| *index > 0).map(|(name, index)| format!(" --{name} {index}"));
    flags.collect::<String>() + if at.aspect == Some(Aspect::Stencil) { " --stencil" } else { "" }
}

pub fn to_lines(inputs: &Inputs, event: u32) -> Vec<String> {
    let varyings =
        inputs.varyings.iter().map(|it| format!("{} = {}{}", it.name, components(it.value), suffix(it.flag)));
    varyings.chain(inputs.reads.iter().flat_map(|read| read_to_lines(read, event))).collect()
}

pub fn read_to_lines(read: &Read, event: u32) -> Vec<String> {
    let parts = [
        Some(read.operation.clone()),
        read.value.map(|_| read.name.clone()),
        read.resource.as_ref().map(|resource| format!("from {resource}")),
        read.offset.map(|offset| format!("at byte {offset}")),
        read.value.map(|value| format!("at {:?} gives {}", read.coordinates, components(value))),
    ];
    let title = parts.into_iter().flatten().collect::<Vec<_>>().join(" ") + &suffix(read.flag);
    let texels = read.texels.iter().map(|texel| {
        let value = texel.value.map_or("not known".into(), |value| value.to_string());
        format!("  {:3.0}% of {value}:  {}", texel.weight * 100.0, history_flags(texel, event))
    });
    [title].into_iter().chain(read.remarks.iter().map(|remark| format!("  {remark}"))).chain(texels).collect()
}

fn suffix(flag: Option<Flag>) -> String {
    flag.map(|flag| format!("  ({})", flag.in_words())).unwrap_or_default()
}
