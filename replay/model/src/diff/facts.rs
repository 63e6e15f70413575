//! Calls and state as flat lists of named values, less all that only says where something lies.
//!
//! A program rotates buffers, sets, fences and offsets from frame to frame, and ids mean nothing in another file.

use crate::Capture;
use framelight_protocol::{Field, Value};
use framelight_schema::{self as schema, View};
use framelight_state::saved::Id;
use rustc_hash::FxHasher;
use std::hash::{Hash, Hasher};

/// A path such as `rasterization.cull_mode`, and its value.
pub(super) type Fact = (String, Value);

pub(super) fn digest(value: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Whether a number by this name is a place in a buffer or a pool, in the arguments of a command.
fn is_placement(name: &str) -> bool {
    const ENDS: [&str; 3] = ["Offset", "Address", "Query"];
    matches!(name, "offset" | "query") || name != "vertexOffset" && ENDS.iter().any(|end| name.ends_with(end))
}

/// Leaves out handles, addresses and, unless `keeps_offsets`, placements.
pub(super) fn value_digest(value: schema::Value<'_>, keeps_offsets: bool) -> u64 {
    let mix = |sum: u64, next: u64| (sum.rotate_left(23) ^ next).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1);
    match value.view() {
        View::Null | View::Handle(..) | View::Address(_) => 0,
        View::Text(_) | View::Bytes(_) => digest(value.bytes()),
        View::Array => value.iter().fold(1, |sum, item| mix(sum, value_digest(item, keeps_offsets))),
        View::Struct(_) => value.fields().fold(2, |sum, (name, field)| match field.view() {
            View::Unsigned(_) if !keeps_offsets && field.bytes().len() == 8 && is_placement(name.as_str()) => sum,
            _ => mix(sum, value_digest(field, keeps_offsets)),
        }),
        _ => value.u64(),
    }
}

impl Capture {
    /// The same for an object and its counterpart in another file: its debug name, else how it was created.
    pub(super) fn identity(&self, id: Id) -> u64 {
        let Some(object) = self.object(id) else { return 0 };
        match object.name.as_deref().filter(|name| !name.is_empty()) {
            Some(name) => digest(name),
            None => value_digest(self.create_info(object), true),
        }
    }

    pub(super) fn argument_facts(&self, event: usize) -> Vec<Fact> {
        let fields = self.event_call(event).map(|call| self.fields(call.arguments()));
        let mut facts = flatten("", fields.unwrap_or_default());
        facts.retain(|(path, value)| {
            let name = path.rsplit('.').next().unwrap_or_default();
            // A clear value is a union, and its floats say all.
            let is_repeat = matches!(name, "int32" | "uint32") || path.contains("learValue.depthStencil");
            let is_address = matches!(value, Value::Text(text) if text.starts_with("0x"));
            // The bytes of an update are compared as contents.
            !(is_repeat || is_address || name == "pData" || is_placement(name) && matches!(value, Value::Uint(_)))
        });
        facts
    }
}

pub(super) fn flatten(prefix: &str, fields: Vec<Field>) -> Vec<Fact> {
    let mut facts = Vec::new();
    add(&mut facts, prefix.into(), Value::structure("", fields));
    facts
}

fn add(facts: &mut Vec<Fact>, path: String, value: Value) {
    match value {
        Value::Handle(_) | Value::Shader(_) | Value::Null => {}
        Value::Struct { fields, .. } => {
            let dot = if path.is_empty() { "" } else { "." };
            fields.into_iter().for_each(|field| add(facts, format!("{path}{dot}{}", field.name), field.value));
        }
        Value::Array(items) if items.is_empty() => {}
        leaf if leaf.is_leaf() => facts.push((path, leaf)),
        Value::Array(items) => {
            items.into_iter().enumerate().for_each(|(index, item)| add(facts, format!("{path}[{index}]"), item));
        }
        _ => {}
    }
}
