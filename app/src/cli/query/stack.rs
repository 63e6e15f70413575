//! A call stack within another answer.

use super::shaders::SourceChoice;
use crate::cli::open::OpenCapture;
use crate::cli::words;
use framelight_protocol::{CallStack, Error, Request, StackFrame, StackOf, one_line};
use serde_json::{Value, json};
use std::path::PathBuf;

const LINES_AROUND: u32 = 2;

#[derive(clap::Args)]
pub struct SymbolChoice {
    /// Look in or below here for the program's binaries and debug files; may be repeated
    #[arg(long = "symbol-path", value_name = "FOLDER", value_parser = words::path())]
    symbols: Vec<PathBuf>,
    #[command(flatten)]
    sources: SourceChoice,
}

impl SymbolChoice {
    pub fn apply(&self, capture: &mut OpenCapture) -> anyhow::Result<()> {
        self.sources.apply_with(&self.symbols, capture)
    }
}

pub fn ask(capture: &mut OpenCapture, of: StackOf) -> Result<CallStack, Error> {
    capture.ask(Request::Stack { of })
}

pub fn add_json(object: &mut Value, stack: &CallStack) {
    object["stack"] = stack.frames.iter().map(frame_to_json).collect();
    // A stack that starts without a name is as good as none.
    let nameless = stack.frames.first().filter(|frame| frame.function.is_none());
    if let Some(reason) = stack.missing.as_ref().or(nameless.and_then(|frame| frame.missing.as_ref())) {
        object["stack_missing"] = reason.as_str().into();
    }
    object["stack_notes"] = stack.notes.clone().into();
    object["stack_via"] = stack.via.clone().into();
}

pub fn frame_to_json(frame: &StackFrame) -> Value {
    let mut object = json!({
        "function": frame.function,
        "file": frame.file,
        "line": frame.line,
        "module": frame.module,
        "address": format!("{:#x}", frame.address),
        "inlined": frame.is_inlined,
    });
    if let Some((source, line)) = frame.source.as_ref().zip(frame.line) {
        object["source"] = source.lines.get(line.saturating_sub(source.first_line) as usize).cloned().into();
    }
    if let Some(reason) = &frame.missing {
        object["missing"] = reason.lines().next().into();
    }
    object
}

pub fn push_text(lines: &mut Vec<String>, heading: &str, stack: &CallStack) {
    lines.push(format!("\n{heading}"));
    lines.extend((!stack.via.is_empty()).then(|| one_line(&format!("  through {}", stack.via.join(", ")))));
    for (depth, frame) in stack.frames.iter().enumerate() {
        let place = match (&frame.file, frame.line, frame.function.as_ref().and(frame.module_name())) {
            (Some(file), Some(line), _) => format!(" at {file}:{line}"),
            (Some(file), None, _) => format!(" at {file}"),
            (None, _, Some(module)) => format!(" in {module}"),
            (None, _, None) => String::new(),
        };
        let inlined = if frame.is_inlined { " (inlined)" } else { "" };
        lines.push(one_line(&format!("  {depth:>2}  {}{inlined}{place}", frame.title())));
        if depth == stack.focus {
            push_source(lines, frame);
        }
    }
    for note in stack.missing.iter().chain(&stack.notes) {
        // `symbols` has the details of the others.
        let is_of_top = stack.top().is_some_and(|top| top.missing.as_ref() == Some(note));
        lines.push(String::new());
        push_note(lines, if is_of_top { note } else { note.lines().next().unwrap_or_default() });
    }
}

pub fn push_note(lines: &mut Vec<String>, note: &str) {
    lines.extend(note.lines().map(|line| one_line(&format!("  {line}"))));
}

fn push_source(lines: &mut Vec<String>, frame: &StackFrame) {
    let Some(own) = frame.line else { return };
    let Some(source) = &frame.source else {
        return lines
            .extend(frame.missing.iter().filter_map(|it| Some(one_line(&format!("      {}", it.lines().next()?)))));
    };
    for (number, text) in (source.first_line..).zip(&source.lines).filter(|it| it.0.abs_diff(own) <= LINES_AROUND) {
        let mark = if number == own { '>' } else { ' ' };
        lines.push(one_line(format!("      {mark} {number:>5} | {}", text.replace('\t', "    ")).trim_end()));
    }
    lines.extend(
        source.is_newer.then(|| "      The file is newer than the program, so the line may have moved.".into()),
    );
}
