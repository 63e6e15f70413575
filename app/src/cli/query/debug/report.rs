//! A run as JSON and as text.

use super::hits::{Found, Placed};
use super::invocation;
use crate::cli::json;
use crate::cli::query::inputs;
use crate::cli::table::Table;
use crate::stepping::{Expression, Stepper, text};
use framelight_protocol::{Alert, Data, Line, Recording, Trace, TracedOutput, VariableClass, one_line};
use serde_json::{Value, json};

/// The characters that the text gives a value, and a resource's, of which the JSON has the whole.
const ROOM: usize = 400;
const RESOURCE_ROOM: usize = 100;

pub struct Report<'a> {
    pub trace: &'a Trace,
    pub found: &'a Found,
    pub watches: &'a [Expression],
}

fn data(value: &Data) -> Value {
    match value {
        Data::Undefined => Value::Null,
        Data::Bool(truth) => json!(truth),
        Data::Int(number) => json!(number),
        Data::Uint(number) => json!(number),
        Data::Float(number) => json::float(*number),
        Data::Double(number) => json::double(*number),
        Data::Text(words) => json!(words),
        Data::List(items) => items.iter().map(data).collect(),
        Data::Struct(members) => members.iter().map(|(name, member)| (name, data(member))).collect(),
    }
}

impl Report<'_> {
    fn line_of(&self, step: u32) -> Option<Line> {
        self.trace.recording.steps.get(step as usize).map(|step| step.line)
    }

    fn at_each_hit<T>(&self, look: impl Fn(&Stepper<&Recording>, Line) -> T) -> (Vec<T>, Stepper<&Recording>) {
        let mut stepper = Stepper::new(&self.trace.recording);
        let hits = self.found.steps.iter().map(|&position| {
            stepper.seek(position);
            look(&stepper, self.trace.recording.steps[position].line)
        });
        let hits = hits.collect();
        stepper.seek(usize::MAX);
        (hits, stepper)
    }

    pub fn to_json(&self, notes: &[String]) -> Value {
        let Trace { at, source, recording, outputs, matches_replay, reads, .. } = self.trace;
        let file = |line: Line| text::file_name(source, line);
        let watches = |stepper: &Stepper<&Recording>| -> Value {
            let value = |watch| match stepper.evaluate(watch, 0) {
                Ok(value) => data(&value),
                Err(error) => json!({ "error": error.to_string() }),
            };
            self.watches.iter().map(|watch| (&watch.text, value(watch))).collect()
        };
        let (hits, end) = self.at_each_hit(|stepper, line| {
            let stack = stepper.stack().into_iter();
            let stack = stack
                .map(|it| json!({ "function": stepper.function(it), "file": file(it.line), "line": it.line.line }));
            json!({
                "line": line.line,
                "file": file(line),
                "step": stepper.position(),
                "variables": stepper.visible(0).iter().map(|it| (it.name, data(it.value))).collect::<Value>(),
                "watches": watches(stepper),
                "stack": stack.collect::<Value>(),
            })
        });
        let breakpoint = |it: &Placed| {
            json!({
                "file": file(it.line),
                "line": it.line.line,
                "requested_line": it.requested_line,
                "moved": it.requested_line != it.line.line,
                "reached": it.entries > 0,
                "hits": it.hits,
                "reached_by": it.reached_by,
            })
        };
        let placed = |step: u32, mut value: Value| {
            let line = self.line_of(step);
            (value["step"], value["file"]) = (json!(step), json!(line.map(file)));
            value["line"] = json!(line.map(|line| line.line));
            value
        };
        let alert = |it: &Alert| placed(it.step, json!({ "kind": text::alert(it.kind).0, "text": it.text }));
        let reads = reads.iter().map(|(step, read)| placed(*step, inputs::read_to_json(read, at.event)));
        let replayed = outputs.iter().map(|it| (&it.name, it.replayed.as_ref().map(data)));
        let differing = outputs.iter().filter(|it| it.matches == Some(false)).map(|it| it.name.as_str());
        json!({
            "hits": hits,
            "outputs": outputs.iter().map(|it| (&it.name, data(&it.value))).collect::<Value>(),
            "matches_replay": matches_replay,
            "replayed_outputs": replayed.collect::<Value>(),
            "differing_outputs": differing.collect::<Value>(),
            "frame": at.frame,
            "event": at.event,
            "shader": source.shader,
            "origin": source.origin.name(),
            "invocation": invocation::flags(self.trace),
            "steps": recording.steps.len(),
            "breakpoints": self.found.breakpoints.iter().map(breakpoint).collect::<Value>(),
            "watches": watches(&end),
            "alerts": recording.alerts.iter().map(alert).collect::<Value>(),
            "reads": reads.collect::<Value>(),
            "discarded": recording.was_discarded,
            "cut_short": recording.cut_short,
            "notes": notes,
        })
    }

    pub fn to_text(&self) -> String {
        let Trace { source, recording, outputs, matches_replay, .. } = self.trace;
        let (shader, origin, steps) = (source.shader, source.origin.name(), recording.steps.len());
        let mut parts = vec![format!("Shader {shader} ({origin}), {steps} steps: {}", invocation::flags(self.trace))];
        let (hits, end) = self.at_each_hit(|stepper, line| self.hit_to_text(stepper, line));
        parts.extend(hits);
        if !self.watches.is_empty() {
            parts.push(format!("At the end:\n{}", Table::new(["Name", "Kind", "Value"], self.watch_rows(&end))));
        }
        let alert = |it: &Alert| {
            let place = self.line_of(it.step).map(|line| text::place(source, line)).unwrap_or_default();
            [it.step.to_string(), place, text::alert(it.kind).1.into(), it.text.clone()]
        };
        if !recording.alerts.is_empty() {
            parts.push(Table::new([">Step", "Where", "Alert", ""], recording.alerts.iter().map(alert)).to_string());
        }
        let output = |it: &TracedOutput| {
            let replayed = it.replayed.as_ref().map_or("not known".into(), |value| text::data(value, ROOM));
            let verdict = if it.matches == Some(false) { "DIFFERS" } else { "" };
            [it.name.clone(), text::data(&it.value, ROOM), replayed, verdict.into()]
        };
        if !outputs.is_empty() {
            parts.push(Table::new(["Output", "Debugger", "Replay", ""], outputs.iter().map(output)).to_string());
        }
        let verdict = match matches_replay {
            Some(true) => "The result matches the replay.",
            Some(false) => "The result DIFFERS from the replay.",
            None => "The result was not compared with the replay.",
        };
        parts.push(format!("{}{verdict}", if recording.was_discarded { "The fragment is discarded. " } else { "" }));
        parts.join("\n\n")
    }

    fn hit_to_text(&self, stepper: &Stepper<&Recording>, line: Line) -> String {
        let source = &self.trace.source;
        let stack = stepper.stack().into_iter();
        let stack: Vec<_> =
            stack.map(|it| format!("{} at {}", stepper.function(it), text::place(source, it.line))).collect();
        let file = source.files.get(line.file as usize);
        let code = file.and_then(|file| file.text.lines().nth(line.line.saturating_sub(1) as usize));
        let variables = stepper.visible(0).into_iter().map(|it| {
            let (kind, room) = match it.class {
                VariableClass::Local { .. } => ("local", ROOM),
                VariableClass::Input => ("input", ROOM),
                VariableClass::Output => ("output", ROOM),
                VariableClass::Global => ("global", RESOURCE_ROOM),
                VariableClass::Resource => ("resource", RESOURCE_ROOM),
            };
            [it.name.into(), kind.into(), text::data(it.value, room)]
        });
        let table = Table::new(["Name", "Kind", "Value"], self.watch_rows(stepper).into_iter().chain(variables));
        let (stack, code) = (one_line(&stack.join(", from ")), one_line(code.unwrap_or_default().trim()));
        format!("Step {}, in {stack}:\n    {code}\n{table}", stepper.position())
    }

    fn watch_rows(&self, stepper: &Stepper<&Recording>) -> Vec<[String; 3]> {
        let value =
            |watch| stepper.evaluate(watch, 0).map_or_else(|error| error.to_string(), |it| text::data(&it, ROOM));
        self.watches.iter().map(|watch| [watch.text.clone(), "watch".into(), value(watch)]).collect()
    }
}
