//! Where the breakpoints went, and at which steps they are hit.

use super::{Arguments, invocation};
use crate::cli::WrongUsage;
use crate::cli::open::OpenCapture;
use crate::stepping::{Stepper, breakable_from, text};
use framelight_protocol::{At, Line, Request, Source, Start, Trace, one_line};
use std::path::Path;

/// A line as the user wrote it.
#[derive(Clone)]
pub struct Place {
    file: Option<String>,
    line: u32,
}

pub struct Placed {
    pub requested_line: u32,
    pub line: Line,
    /// How often the line is entered, and how often the condition then holds.
    pub entries: usize,
    pub hits: usize,
    /// The flags of another invocation, if this one does not reach the line.
    pub reached_by: Option<String>,
    pub remarks: Vec<String>,
}

pub struct Found {
    pub breakpoints: Vec<Placed>,
    pub steps: Vec<usize>,
    /// Says so if there are more hits than `steps`.
    pub left_out: Option<String>,
}

pub fn parse_place(text: &str) -> Result<Place, &'static str> {
    let (file, line) = text.rsplit_once(':').map_or((None, text), |(file, line)| (Some(file.to_owned()), line));
    let line = line.trim().parse().ok().filter(|line| *line > 0);
    Ok(Place { file, line: line.ok_or("write a line's number from 1, such as 21 or lighting.glsl:21")? })
}

impl Place {
    /// The line that holds its breakpoint.
    pub fn resolve(&self, source: &Source) -> Result<Line, WrongUsage> {
        let file = self.file.as_ref().map_or(Ok(0), |name| find_file(source, name))?;
        let wanted = Line { file, line: self.line };
        breakable_from(&source.breakable, wanted).ok_or_else(|| {
            let remedy = match source.breakable.iter().rfind(|line| line.file == file) {
                Some(last) => format!("the last line that has any is {}", last.line),
                None => "that file has none at all".into(),
            };
            let (shader, place) = (source.shader, text::place(source, wanted));
            WrongUsage(format!(
                "shader {shader} has no code from {place} on: {remedy}; `shaders --shader {shader}` prints its source"
            ))
        })
    }
}

/// By its whole name, else by the end of its path, else by its last part.
fn find_file(source: &Source, name: &str) -> Result<u32, WrongUsage> {
    let wanted = Path::new(name);
    let tests: [&dyn Fn(&Path) -> bool; 3] =
        [&|path| path == wanted, &|path| path.ends_with(wanted), &|path| path.file_name() == wanted.file_name()];
    let matching = |test: &dyn Fn(&Path) -> bool| -> Vec<u32> {
        let files = (0..).zip(&source.files);
        files.filter(|(_, file)| test(Path::new(&file.name.replace('\\', "/")))).map(|(index, _)| index).collect()
    };
    let names = source.files.iter().map(|file| one_line(&file.name)).collect::<Vec<_>>().join(", ");
    match tests.into_iter().map(matching).find(|files| !files.is_empty()).as_deref() {
        Some([only]) => Ok(*only),
        Some(_) => Err(WrongUsage(format!("several files are named {name}; give more of its path: {names}"))),
        None => Err(WrongUsage(format!("shader {} has no file {name}; it has: {names}", source.shader))),
    }
}

pub fn find(arguments: &Arguments, trace: &Trace, capture: &mut OpenCapture) -> anyhow::Result<Found> {
    let mut breakpoints = Vec::new();
    for place in &arguments.places {
        let (requested_line, line) = (place.line, place.resolve(&trace.source)?);
        breakpoints.push(Placed { requested_line, line, entries: 0, hits: 0, reached_by: None, remarks: Vec::new() });
    }
    let (mut stepper, mut steps) = (Stepper::new(&trace.recording), Vec::new());
    let (mut failure, mut failures, mut entries) = (None, 0, 0);
    for (position, step) in trace.recording.steps.iter().enumerate() {
        if step.resumes || !breakpoints.iter().any(|it| it.line == step.line) {
            continue;
        }
        stepper.seek(position);
        let holds = arguments.condition.as_ref().map_or(Ok(true), |condition| stepper.holds(condition));
        for breakpoint in breakpoints.iter_mut().filter(|it| it.line == step.line) {
            breakpoint.entries += 1;
            breakpoint.hits += usize::from(holds == Ok(true));
        }
        steps.extend((holds == Ok(true)).then_some(position));
        (entries, failures) = (entries + 1, failures + usize::from(holds.is_err()));
        failure = failure.or(holds.err().map(|error| (step.line, error)));
    }
    for breakpoint in &mut breakpoints {
        breakpoint.explain(trace, capture);
    }
    if let Some((line, error)) = failure {
        let problem = format!("the condition cannot be worked out at {}: {error}", text::place(&trace.source, line));
        if failures == entries {
            return Err(WrongUsage(format!("{problem}; without --if, each hit lists its variables")).into());
        }
        let remark = format!("{problem}; {failures} of {entries} entries are left out for that");
        breakpoints.iter_mut().find(|it| it.line == line).into_iter().for_each(|it| it.remarks.push(remark.clone()));
    }
    let (count, most) = (steps.len(), arguments.max_hits);
    steps.truncate(most);
    let left_out =
        (count > most).then(|| format!("only the first {most} of {count} hits are shown; see --if and --max-hits"));
    Ok(Found { breakpoints, steps, left_out })
}

impl Placed {
    fn explain(&mut self, trace: &Trace, capture: &mut OpenCapture) {
        let place = text::place(&trace.source, self.line);
        if self.requested_line != self.line.line {
            self.remarks.push(format!("line {} has no code, so its breakpoint moved to {place}", self.requested_line));
        }
        if self.entries == 0 {
            let start = Start::Reaching { shader: trace.source.shader, line: Some(self.line) };
            let other = capture.ask(Request::Debug { at: At::event(trace.at.frame, trace.at.event), start });
            let other = other.map(|other: Trace| invocation::flags(&other));
            let offer = other.as_ref().map_or_else(ToString::to_string, |flags| format!("this one does: {flags}"));
            self.remarks.push(format!("this invocation does not reach {place}; {offer}"));
            self.reached_by = other.ok();
        } else if self.hits == 0 {
            self.remarks.push(format!("this invocation reaches {place}, but the condition never holds there"));
        }
    }
}
