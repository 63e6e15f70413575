use super::stack::{self, SymbolChoice};
use super::{Answer, Format, Moment, crash, label_path};
use crate::cli::json;
use crate::cli::open::OpenCapture;
use framelight_protocol::{
    CallStack, Crash, EventKind, Field, ImageRef, Inspection, Request, StackOf, Value, one_line,
};
use serde_json::json;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    moment: Moment,
    #[command(flatten)]
    paths: SymbolChoice,
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    arguments.paths.apply(capture)?;
    let inspection: Inspection = capture.ask(Request::Inspect { at: arguments.moment.at() })?;
    let stack = stack::ask(capture, StackOf::Event(inspection.at))?;
    let dump = capture.info.crash.as_ref();
    Ok(format.choose(|| to_json(&inspection, &stack, dump), || to_text(&inspection, &stack, dump)))
}

pub fn to_json(inspection: &Inspection, stack: &CallStack, dump: Option<&Crash>) -> serde_json::Value {
    let images = |images: &[ImageRef]| -> serde_json::Value {
        images.iter().map(|used| json!({ "role": used.role, "image": json::link(&used.image) })).collect()
    };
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
    });
    if let Some(gl) = &inspection.gl {
        object["gl"] = json::gl_call(&gl.call);
        object["gl"]["state"] = json::fields(&gl.state);
    }
    crash::add_progress(&mut object, inspection.progress, dump.is_some_and(|it| it.suspects_event(inspection.at)));
    stack::add_json(&mut object, stack);
    object
}

fn to_text(inspection: &Inspection, stack: &CallStack, dump: Option<&Crash>) -> String {
    let gl = inspection.gl.as_ref();
    let call = gl.map_or(inspection.call.clone(), |gl| format!("{}({})", gl.call.name, gl.call.text));
    let mut lines = vec![one_line(&format!("Frame {}, event {}: {call}", inspection.at.frame, inspection.at.event))];
    lines.extend(gl.and_then(|gl| gl.call.remark()).map(one_line));
    if !inspection.labels.is_empty() {
        lines.push(format!("In {}", one_line(&label_path(&inspection.labels))));
    }
    if let Some((dump, progress)) = dump.zip(inspection.progress) {
        lines.push(format!("At the crash: {}", crash::progress_in_words(progress, dump.suspects_event(inspection.at))));
        lines.extend((!dump.kept_buffers.is_empty()).then(|| Crash::KEPT_NOTE.into()));
    }
    if let Some(gl) = gl {
        push_section(&mut lines, "Arguments", &gl.call.arguments);
        push_section(&mut lines, "GL state", &gl.state);
        if inspection.kind != EventKind::Gl {
            push_section(&mut lines, &format!("Arguments of {}", inspection.call), &inspection.arguments);
        }
        push_section(&mut lines, "Vulkan state", &inspection.state);
    } else {
        push_section(&mut lines, "Arguments", &inspection.arguments);
        push_section(&mut lines, "State", &inspection.state);
    }
    stack::push_text(&mut lines, "Stack", stack);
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
    let mut push = |text: &str| lines.push(one_line(format!("{}{name}: {text}", "  ".repeat(depth)).trim_end()));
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
