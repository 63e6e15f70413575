//! Walks two inspections side by side, pairing fields by name and elements by position.

use crate::diff::calls::is_same;
use framelight_protocol::{DrawDifference, DrawTopic, Field, Value};

/// As many as a matrix has columns.
const LISTED_ELEMENTS: usize = 4;
const NOT_FINITE: &str = "not finite";

#[derive(Default)]
pub(super) struct Differences {
    pub list: Vec<DrawDifference>,
    pub equal: u32,
    /// The blocks of which an inspection holds only the start.
    pub cut: Vec<String>,
}

impl Differences {
    /// `path` starts with the inspection's section.
    pub fn compare(&mut self, path: &mut Vec<String>, both: [Option<&Value>; 2]) {
        let has_caption = |value: &Value| matches!(value, Value::Struct { name, .. } if !name.is_empty());
        match both {
            [Some(Value::Struct { fields: own, .. }), Some(Value::Struct { fields: other, .. })] => {
                self.fields(path, own, other);
            }
            [Some(only @ Value::Struct { fields, .. }), None] if !has_caption(only) => self.fields(path, fields, &[]),
            [None, Some(only @ Value::Struct { fields, .. })] if !has_caption(only) => self.fields(path, &[], fields),
            [Some(a @ Value::Array(own)), Some(b @ Value::Array(other))] if !(a.is_leaf() && b.is_leaf()) => {
                if own.iter().chain(other).all(|item| matches!(item, Value::Enum(_))) {
                    return self.leaves(path, both);
                }
                self.elements(path, own, other);
            }
            _ => self.leaves(path, both),
        }
    }

    /// Bulk data would bury all else, so after the first few elements that differ the rest are only counted.
    fn elements(&mut self, path: &mut Vec<String>, own: &[Value], other: &[Value]) {
        let (mut differing, mut unlisted_topic) = (0, None);
        for index in 0..own.len().max(other.len()) {
            let listed = self.list.len();
            path.push(format!("[{index}]"));
            self.compare(path, [own.get(index), other.get(index)]);
            path.pop();
            differing += usize::from(self.list.len() > listed);
            let is_not_finite = |flag: &Option<String>| flag.as_deref() == Some(NOT_FINITE);
            let has_first_nan = self.list.iter().position(|it| it.flags.iter().any(is_not_finite)) >= Some(listed);
            if differing > LISTED_ELEMENTS && self.list.len() > listed && !has_first_nan {
                unlisted_topic = self.list.drain(listed..).next().map(|difference| difference.topic);
            }
        }
        if let Some(topic) = unlisted_topic {
            let name = format!("{}[…]", classify(path, [None; 2]).1);
            let count = Some(Value::Text(format!("{differing} elements differ in all")));
            self.list.push(DrawDifference { topic, name, values: [count.clone(), count], flags: [None, None] });
        }
    }

    fn fields(&mut self, path: &mut Vec<String>, own: &[Field], other: &[Field]) {
        fn find<'f>(fields: &'f [Field], name: &str) -> Option<&'f Value> {
            fields.iter().find(|field| field.name == name).map(|field| &field.value)
        }
        for field in own.iter().chain(other.iter().filter(|field| find(own, &field.name).is_none())) {
            path.push(field.name.clone());
            self.compare(path, [find(own, &field.name), find(other, &field.name)]);
            path.pop();
        }
    }

    fn leaves(&mut self, path: &[String], both: [Option<&Value>; 2]) {
        match both {
            [Some(Value::Missing(own)), Some(Value::Missing(other))] if own == other => {
                let block = path.get(1).filter(|it| path.iter().any(|part| part == "values") && !self.cut.contains(it));
                self.cut.extend(block.cloned());
            }
            [Some(own), Some(other)] if is_same(own, other) => self.equal += 1,
            _ => {
                let (topic, name) = classify(path, both);
                let flags = [0, 1].map(|side| flag(topic, both[side]?, both[1 - side]).map(String::from));
                self.list.push(DrawDifference { topic, name, values: both.map(|it| it.map(summary)), flags });
            }
        }
    }
}

/// The topic of a difference, and its name there.
fn classify(path: &[String], both: [Option<&Value>; 2]) -> (DrawTopic, String) {
    let path: Vec<_> = path.iter().map(String::as_str).collect();
    // That one of them has nothing bound is never a detail.
    let is_plain = both.iter().all(|value| matches!(value, Some(Value::Handle(_) | Value::Uint(_))));
    let (topic, parts) = match path[..] {
        ["push_constants" | "uniforms", ref rest @ ..] => (DrawTopic::Uniforms, rest.to_vec()),
        ["descriptors", name, "values", ref rest @ ..] => (DrawTopic::Uniforms, [&[name], rest].concat()),
        ["descriptors", name, "elements", index, "values", ref rest @ ..] => {
            return (DrawTopic::Uniforms, joined(&[&[name, &format!("[{index}]")], rest].concat()));
        }
        ["descriptors", ref rest @ ..] => {
            const PLACES: [&str; 5] = ["descriptor_set", "buffer", "offset", "view", "sampler"];
            let is_place = is_plain && rest.last().is_some_and(|last| PLACES.contains(last));
            (if is_place { DrawTopic::Objects } else { DrawTopic::Bindings }, rest.to_vec())
        }
        ["vertex_input", ref rest @ ..] => {
            let is_place = is_plain && matches!(rest.last(), Some(&"buffer" | &"buffer_offset"));
            let rest = rest.strip_prefix(&["attributes"]).unwrap_or(rest);
            (if is_place { DrawTopic::Objects } else { DrawTopic::VertexInput }, rest.to_vec())
        }
        ["attachments", .., "view" | "render_pass" | "framebuffer"] | ["shaders", _, "module"] | ["pipeline", ..] => {
            (DrawTopic::Objects, path.strip_prefix(&["pipeline"]).unwrap_or(&path).to_vec())
        }
        ["arguments", name @ ("commandBuffer" | "buffer" | "offset" | "countBuffer" | "countBufferOffset")] => {
            (DrawTopic::Objects, vec![name])
        }
        ["arguments", ref rest @ ..] => (DrawTopic::Arguments, rest.to_vec()),
        ["shaders", ref rest @ ..] => (DrawTopic::Shaders, rest.to_vec()),
        ["attachments", ref rest @ ..] => (DrawTopic::Targets, rest.to_vec()),
        ["stream_out", ..] => (DrawTopic::Targets, path.clone()),
        ["indirect" | "generated_commands", ..] => (DrawTopic::Arguments, path.clone()),
        ["descriptor_heaps", ..] => (DrawTopic::Objects, path.clone()),
        _ => (DrawTopic::State, path.clone()),
    };
    (topic, joined(&parts))
}

fn joined(parts: &[&str]) -> String {
    parts.join(".").replace(".[", "[")
}

/// What only one of them has takes one line, however much is in it.
fn summary(value: &Value) -> Value {
    match value {
        Value::Struct { name, .. } if !name.is_empty() => Value::Text(name.clone()),
        Value::Array(items) if items.len() > 32 => Value::Text(format!("{} elements", items.len())),
        _ => value.clone(),
    }
}

fn flag(topic: DrawTopic, value: &Value, other: Option<&Value>) -> Option<&'static str> {
    fn floats(value: &Value) -> Vec<f64> {
        match value {
            Value::Float(number) => vec![f64::from(*number)],
            Value::Double(number) => vec![*number],
            Value::Array(items) => items.iter().flat_map(floats).collect(),
            _ => Vec::new(),
        }
    }
    let numbers = floats(value);
    match value {
        Value::Missing(_) if topic != DrawTopic::Objects => Some("missing"),
        _ if numbers.iter().any(|number| !number.is_finite()) => Some(NOT_FINITE),
        _ if other.is_some() && numbers.len() > 2 && numbers.iter().all(|number| *number == 0.0) => Some("all zero"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_array_lists_its_first_differences_and_its_first_nan() {
        let own: Vec<Value> = (0..20u8).map(|at| if at >= 12 { f32::NAN } else { f32::from(at) }.into()).collect();
        let (own, other) = (Value::Array(own), Value::Array(vec![1f32.into(); 20]));
        let mut found = Differences::default();
        found.compare(&mut vec!["push_constants".into(), "a".into()], [Some(&own), Some(&other)]);
        let names: Vec<_> = found.list.iter().map(|difference| difference.name.as_str()).collect();
        assert_eq!(names, ["a[0]", "a[2]", "a[3]", "a[4]", "a[12]", "a[…]"]);
        assert_eq!((found.equal, &found.list[5].values[0]), (1, &Some("19 elements differ in all".into())));
    }
}
