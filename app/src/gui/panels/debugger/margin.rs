//! What is written after the lines that have run: what each assigned, and which texels it read.

use crate::stepping::{Frame, text};
use framelight_protocol::{Assignment, Line, Trace, VariableClass::Local};
use std::collections::HashMap;

/// Earlier steps are not looked at, so that a step in a long run stays quick.
const STEPS_BACK: usize = 2000;
const MOST_VALUES: usize = 4;

#[derive(Default)]
pub struct Margin {
    /// From each line's last turn in the frame's call.
    pub values: HashMap<Line, String>,
    /// Positions in the trace's reads: those of each line's last turn so far, or else of its first.
    pub reads: HashMap<Line, Vec<usize>>,
}

impl Margin {
    pub fn new(trace: &Trace, position: usize, frame: Option<Frame>) -> Self {
        let (recording, mut margin) = (&trace.recording, Self::default());
        for index in (position.saturating_sub(STEPS_BACK)..position).rev() {
            let step = recording.steps[index];
            let end = recording.steps.get(index + 1).map_or(recording.changes.len(), |next| next.changes as usize);
            let changes = recording.changes.get(step.changes as usize..end).unwrap_or_default();
            if frame.is_some_and(|frame| frame.call == step.call) && !margin.values.contains_key(&step.line) {
                let words = changes.iter().rev().filter_map(|change| assignment(trace, change, step.call));
                let words = words.take(MOST_VALUES).reduce(|later, earlier| format!("{earlier}  {later}"));
                margin.values.extend(words.map(|words| (step.line, words)));
            }
        }
        for (index, &(step, _)) in trace.reads.iter().enumerate() {
            let Some(line) = recording.steps.get(step as usize).map(|step| step.line) else { continue };
            let reads = margin.reads.entry(line).or_default();
            if reads.first().is_none_or(|&first| trace.reads[first].0 == step) {
                reads.push(index);
            } else if step as usize <= position {
                *reads = vec![index];
            }
        }
        margin
    }
}

/// `None` for a declaration, and for a parameter of a call that the line makes.
fn assignment(trace: &Trace, change: &Assignment, own_call: u32) -> Option<String> {
    let variable = trace.recording.variables.get(change.variable as usize)?;
    let (is_foreign, value) = (matches!(variable.class, Local { call, .. } if call != own_call), &change.value);
    let (path, value): (String, _) =
        (change.path.iter().map(|it| format!("[{it}]")).collect(), text::rounded(value, 60));
    let is_defined = value.contains(|it: char| it.is_ascii_digit()) || !value.contains("undefined");
    (!is_foreign && is_defined).then(|| format!("{}{path} = {value}", variable.name))
}
