//! The JSON forms of values that several queries share.

use framelight_protocol::{Color, Field, GlCall, ImageDescription, Link, Value};
use serde_json::{Value as Json, json};

/// The shortest decimal that reads back as this value, so that 0.2 is not 0.20000000298.
pub fn float(value: f32) -> Json {
    double(value.to_string().parse().unwrap_or(f64::NAN))
}

/// JSON has no number for these, and null would hide the very value that is being looked for.
pub fn double(value: f64) -> Json {
    match value {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if value.is_nan() => "NaN".into(),
        _ => value.into(),
    }
}

/// A whole number is written as one.
pub fn count(value: f64) -> Json {
    if value.fract() == 0.0 && value.abs() < 9e18 { (value as i64).into() } else { double(value) }
}

pub fn color(color: Color) -> Json {
    match color {
        Color::Float(channels) => json!(channels.map(float)),
        Color::Uint(channels) => json!(channels),
        Color::Sint(channels) => json!(channels),
    }
}

pub fn region([x, y, width, height]: [u32; 4]) -> Json {
    json!({ "x": x, "y": y, "width": width, "height": height })
}

pub fn link(link: &Link) -> Json {
    json!({ "id": link.id, "kind": link.kind, "name": link.name })
}

pub fn image_description(image: &ImageDescription) -> Json {
    json!({
        "format": image.format,
        "width": image.width,
        "height": image.height,
        "depth": image.depth,
        "mips": image.mips,
        "layers": image.layers,
        "samples": image.samples,
    })
}

pub fn gl_call(call: &GlCall) -> Json {
    json!({
        "call": call.name,
        "arguments": fields(&call.arguments),
        "result": call.result.as_ref().map(value),
        "error": call.error,
        "reason": call.reason,
        "event": call.event,
        "vulkan_event": call.work,
    })
}

/// Only what has a GL call gets the field.
pub fn add_gl(object: &mut Json, call: Option<&GlCall>) {
    call.into_iter().for_each(|call| object["gl"] = gl_call(call));
}

pub fn fields(fields: &[Field]) -> Json {
    fields.iter().map(|field| (field.name.as_str(), value(&field.value))).collect()
}

pub fn value(given: &Value) -> Json {
    match given {
        Value::Null => Json::Null,
        Value::Bool(truth) => json!(truth),
        Value::Uint(number) => json!(number),
        Value::Int(number) => json!(number),
        Value::Float(number) => float(*number),
        Value::Double(number) => double(*number),
        Value::Text(text) | Value::Enum(text) => json!(text),
        Value::Flags(names) => json!(names),
        Value::Handle(handle) => link(handle),
        Value::Shader(shader) => json!(shader),
        Value::Bytes { start, length } => {
            json!({ "length": length, "hex": start.iter().map(|byte| format!("{byte:02x}")).collect::<String>() })
        }
        Value::Array(items) => items.iter().map(value).collect(),
        Value::Struct { fields: members, .. } => fields(members),
        Value::Missing(reason) => json!({ "missing": reason }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_are_short_and_never_null() {
        let shown = color(Color::Float([0.2, f32::NAN, f32::NEG_INFINITY, 1.0]));
        assert_eq!(shown.to_string(), r#"[0.2,"NaN","-Infinity",1.0]"#);
    }
}
