//! Where a run can be stopped.

use super::Expression;
use framelight_protocol::{Line, Step};

#[derive(Clone, Debug, PartialEq)]
pub struct Breakpoint {
    pub line: Line,
    pub condition: Option<Expression>,
}

impl Breakpoint {
    /// Whether the step enters its line, whatever the condition.
    pub fn is_at(&self, step: &Step) -> bool {
        step.line == self.line && !step.resumes
    }
}

/// The first of the ascending `breakable` lines that is `wanted` or follows it in its file.
pub fn breakable_from(breakable: &[Line], wanted: Line) -> Option<Line> {
    breakable.get(breakable.partition_point(|line| *line < wanted)).copied().filter(|line| line.file == wanted.file)
}
