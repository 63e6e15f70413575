//! Where the user is in one trace.

use super::margin::Margin;
use crate::gui::document::Debugging;
use crate::gui::highlight;
use crate::stepping::{Breakpoint, Direction, Frame, Motion, Stepper, Stop, breakable_from, text};
use framelight_protocol::{Data, Line, Recording, Trace};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub struct RecordingOf(Arc<Trace>);

impl std::ops::Deref for RecordingOf {
    type Target = Recording;

    fn deref(&self) -> &Recording {
        &self.0.recording
    }
}

pub struct Session {
    pub trace: Arc<Trace>,
    pub stepper: Stepper<RecordingOf>,
    pub reached: HashSet<Line>,
    /// How many calls out from the innermost the frame is that is looked at.
    pub depth: usize,
    /// The variables at the stop before this one. `None` at the first.
    pub before: Option<HashMap<u32, Data>>,
    pub margin: Margin,
    /// What the last action has to say.
    pub remark: Option<String>,
    pub file: u32,
    pub texts: HashMap<u32, highlight::Source>,
    /// The line that was clicked, or else the one that was stopped at.
    pub cursor: Option<Line>,
    pub must_reveal: bool,
    /// `None` until the source has been drawn.
    pub view: Option<View>,
    pub remarks_height: f32,
}

/// The source's view as it was last drawn.
#[derive(Clone, Copy)]
pub struct View {
    pub id: egui::Id,
    pub height: f32,
    pub has_cursor: bool,
}

impl Session {
    pub fn new(trace: Arc<Trace>) -> Self {
        Self {
            stepper: Stepper::new(RecordingOf(trace.clone())),
            reached: trace.recording.steps.iter().map(|step| step.line).collect(),
            trace,
            depth: 0,
            before: None,
            margin: Margin::default(),
            remark: None,
            file: 0,
            texts: HashMap::new(),
            cursor: None,
            must_reveal: false,
            view: None,
            remarks_height: 0.0,
        }
    }

    pub fn frame(&self) -> Option<Frame> {
        self.stepper.stack().get(self.depth).copied()
    }

    pub fn place(&self, line: Line) -> String {
        text::place(&self.trace.source, line)
    }

    /// Goes to the first hit, or else the first line.
    pub fn begin(&mut self, breakpoints: &[Breakpoint]) {
        let stop = self.stepper.go_to_first_hit(breakpoints);
        (self.before, self.remark) = (None, stop.and_then(bad_condition));
        self.look_at(0);
    }

    pub fn go(&mut self, motion: Motion, direction: Direction, debugging: &Debugging) {
        let breakpoints = debugging.breakpoints(self.trace.source.shader);
        debugging.remark.take();
        let stop = self.travel(|stepper| stepper.go(motion, direction, &breakpoints));
        let side = if direction == Direction::Forwards { "after" } else { "before" };
        let has_conditions = breakpoints.iter().any(|breakpoint| breakpoint.condition.is_some());
        self.remark = match (stop, motion) {
            (Stop::Nowhere, Motion::ToLine(line)) => {
                Some(format!("This invocation does not enter {} {side} this step.", self.place(line)))
            }
            (Stop::Nowhere, Motion::ToFirstNan) => Some("No NaN turns up in this invocation.".into()),
            (Stop::Nowhere, _) => Some(format!("There is no alert {side} this step.")),
            (Stop::Edge, Motion::Continue) if has_conditions => Some("No condition held on the way here.".into()),
            (stop, _) => bad_condition(stop),
        };
    }

    /// Backwards if the line does not come again.
    pub fn run_to(&mut self, line: Line, direction: Direction, debugging: &Debugging) {
        let line = breakable_from(&self.trace.source.breakable, line).unwrap_or(line);
        let mut later = self.trace.recording.steps.iter().skip(self.stepper.position() + 1);
        let is_past = self.reached.contains(&line) && !later.any(|step| step.line == line && !step.resumes);
        self.go(Motion::ToLine(line), if is_past { Direction::Backwards } else { direction }, debugging);
    }

    /// Returns the line that has the breakpoint now, if one was set.
    pub fn toggle_breakpoint(&mut self, wanted: Line, debugging: &Debugging) -> Option<Line> {
        let line = debugging.toggle_breakpoint(&self.trace.source, wanted)?;
        (self.cursor, self.must_reveal) = (Some(line), line != wanted);
        Some(line)
    }

    pub fn seek(&mut self, position: usize) {
        self.travel(|stepper| stepper.seek(position));
        self.remark = None;
    }

    fn travel<T>(&mut self, motion: impl FnOnce(&mut Stepper<RecordingOf>) -> T) -> T {
        let (position, depth) = (self.stepper.position(), self.stepper.stack().len());
        let mut before = HashMap::new();
        for it in (0..depth).flat_map(|depth| self.stepper.innermost_first(depth)) {
            before.entry(it.variable).or_insert_with(|| it.value.clone());
        }
        let result = motion(&mut self.stepper);
        if position != self.stepper.position() {
            self.before = Some(before);
            self.look_at(0);
        }
        result
    }

    pub fn look_at(&mut self, depth: usize) {
        self.depth = depth;
        self.margin = Margin::new(&self.trace, self.stepper.position(), self.frame());
        if let Some(frame) = self.frame() {
            self.show_line(frame.line);
        }
    }

    pub fn show_line(&mut self, line: Line) {
        (self.file, self.cursor, self.must_reveal) = (line.file, Some(line), true);
    }
}

fn bad_condition(stop: Stop) -> Option<String> {
    let Stop::BadCondition(error) = stop else { return None };
    Some(format!("Stopped, as the condition cannot be worked out: {error}."))
}
