//! Where a run can be stopped.

use super::Expression;
use framelight_protocol::{Line, SourceFile, Step};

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

/// Where a line of `old` is in `new`, which is an edit of it.
pub fn moved(line: Line, old: &[SourceFile], new: &[SourceFile]) -> Line {
    let Some(before) = old.get(line.file as usize) else { return line };
    let file = new.iter().position(|file| file.name == before.name).unwrap_or(0);
    let [before, after] = [before.text.as_str(), new.get(file).map_or("", |file| &file.text)]
        .map(|text| text.lines().map(str::trim).collect::<Vec<_>>());
    let head = before.iter().zip(&after).take_while(|(a, b)| a == b).count();
    let tail = before[head..].iter().rev().zip(after[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let index = match (line.line as usize).saturating_sub(1) {
        index if index < head => index,
        index if index >= before.len() - tail => index + after.len() - before.len(),
        index => {
            // A line that was itself changed keeps its distance from the nearest one above that was not.
            let twin = |own: usize| {
                let is_telling = before[own].contains(char::is_alphanumeric);
                let twins = (head..after.len() - tail).filter(|&other| is_telling && after[other] == before[own]);
                Some(twins.min_by_key(|other| other.abs_diff(own))? + index - own)
            };
            (head..=index).rev().find_map(twin).unwrap_or(index).min((after.len() - tail).max(head + 1) - 1)
        }
    };
    Line { file: file as u32, line: index as u32 + 1 }
}

#[test]
fn a_line_is_followed_through_an_edit() {
    let files = |text: &str| [SourceFile { name: "a".into(), text: text.replace(' ', "\n") }];
    let places = |new| [1, 2, 3, 4, 5].map(|line| moved(Line { file: 0, line }, &files("a b c d e"), &files(new)).line);
    assert_eq!(places("a b x y c d e"), [1, 2, 5, 6, 7]);
    assert_eq!(places("a x b C d y e"), [1, 3, 4, 5, 7]);
    assert_eq!(places("a d e"), [1, 2, 2, 2, 3]);
    assert_eq!(places(""), [1; 5]);
}
