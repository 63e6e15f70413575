use super::{Answer, Format, Moment, label_path};
use crate::cli::json;
use crate::cli::open::OpenCapture;
use crate::cli::table::printable;
use framelight_protocol::{Field, ImageRef, Inspection, Request, Value};
use serde_json::json;

pub fn run(moment: &Moment, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let inspection: Inspection = capture.ask(Request::Inspect { at: moment.at() })?;
    Ok(format.choose(|| to_json(&inspection), || to_text(&inspection)))
}

fn to_json(inspection: &Inspection) -> serde_json::Value {
    let images = |images: &[ImageRef]| -> serde_json::Value {
        images.iter().map(|used| json!({ "role": used.role, "image": json::link(&used.image) })).collect()
    };
    let stack = inspection.stack.iter().map(|at| json!({ "function": at.function, "file": at.file, "line": at.line }));
    let mut object = json!({
        "frame": inspection.at.frame,
        "event": inspection.at.event,
        "call": inspection.call,
        "labels": inspection.labels,
        "arguments": json::fields(&inspection.arguments),
        "state": json::fields(&inspection.state),
        "shaders": inspection.shaders,
        "inputs": images(&inspection.inputs),
        "outputs": images(&inspection.outputs),
        "stack": stack.collect::<serde_json::Value>(),
    });
    if let Some(reason) = &inspection.stack_missing {
        object["stack_missing"] = reason.as_str().into();
    }
    object
}

fn to_text(inspection: &Inspection) -> String {
    let mut lines = vec![format!("Frame {}, event {}: {}", inspection.at.frame, inspection.at.event, inspection.call)];
    if !inspection.labels.is_empty() {
        lines.push(format!("In {}", printable(&label_path(&inspection.labels))));
    }
    push_section(&mut lines, "Arguments", &inspection.arguments);
    push_section(&mut lines, "State", &inspection.state);
    let stack = inspection.stack.iter().enumerate().map(|(depth, at)| {
        let place = at.file.as_ref().map_or(String::new(), |file| format!(" at {file}:{}", at.line.unwrap_or(0)));
        Field::new(depth.to_string(), format!("{}{place}", at.function))
    });
    push_section(&mut lines, "Stack", &stack.collect::<Vec<_>>());
    lines.extend(inspection.stack_missing.iter().map(|reason| format!("\nStack: {reason}")));
    lines.join("\n")
}

/// Adds the fields as an indented tree under a heading, if there are any.
pub fn push_section(lines: &mut Vec<String>, heading: &str, fields: &[Field]) {
    if !fields.is_empty() {
        lines.push(format!("\n{heading}"));
        fields.iter().for_each(|field| push_value(lines, 1, &field.name, &field.value));
    }
}

fn push_value(lines: &mut Vec<String>, depth: usize, name: &str, value: &Value) {
    let mut push = |text: &str| lines.push(printable(format!("{}{name}: {text}", "  ".repeat(depth)).trim_end()));
    match value {
        Value::Struct { name: caption, fields } if !value.is_leaf() => {
            push(caption);
            fields.iter().for_each(|field| push_value(lines, depth + 1, &field.name, &field.value));
        }
        Value::Array(items) if !value.is_leaf() => {
            push("");
            for (index, item) in items.iter().enumerate() {
                push_value(lines, depth + 1, &format!("[{index}]"), item);
            }
        }
        _ => push(&value.to_string()),
    }
}
