//! The invocation that is being debugged, and each shader's breakpoints.

use super::selection::Awaiting;
use super::{Document, Navigation, Query};
use crate::stepping::{Breakpoint, breakable_from, moved};
use framelight_protocol::{At, Invocation, Line, Request, ShaderId, Source, SourceFile, Start, Trace};
use std::cell::{Cell, RefCell, RefMut};
use std::collections::{BTreeMap, HashMap};

/// Each line's condition as it was typed, which may be empty.
pub type Conditions = BTreeMap<Line, String>;

#[derive(Default)]
pub struct Debugging {
    pub trace: Query<Trace>,
    pub wanted: Option<(At, Start)>,
    /// The line to stop at in the run that a panel is about to ask for.
    pub next_goal: Cell<Option<Line>>,
    /// That line, once the run has been asked for. Any sooner, the run that is still open would take it.
    pub goal: Cell<Option<Line>>,
    /// The step that the panel last showed.
    pub position: Cell<usize>,
    /// Set to give up the run or the search that is under way.
    pub must_stop: Cell<bool>,
    /// Whether the fields that choose an invocation are shown above a run.
    pub is_choosing: Cell<bool>,
    /// Why the last breakpoint is not where it was wanted.
    pub remark: RefCell<Option<String>>,
    breakpoints: RefCell<HashMap<ShaderId, Conditions>>,
    /// The text that each shader's breakpoints are lines of.
    texts: RefCell<HashMap<ShaderId, Vec<SourceFile>>>,
}

impl Debugging {
    pub fn conditions(&self, shader: ShaderId) -> RefMut<'_, Conditions> {
        RefMut::map(self.breakpoints.borrow_mut(), |all| all.entry(shader).or_default())
    }

    /// Returns the line that has the breakpoint now, if one was set.
    pub fn toggle_breakpoint(&self, source: &Source, wanted: Line) -> Option<Line> {
        let (mut conditions, number) = (self.conditions(source.shader), wanted.line);
        self.remark.take();
        if conditions.remove(&wanted).is_some() {
            return None;
        }
        let line = breakable_from(&source.breakable, wanted);
        self.remark.replace(match line {
            Some(line) if line == wanted => None,
            Some(line) => Some(format!("Line {number} has no code, so the breakpoint moved to line {}.", line.line)),
            None => Some(format!("This shader has no code from line {number} on. Choose a line with a dot.")),
        });
        conditions.entry(line?).or_default();
        self.texts.borrow_mut().insert(source.shader, source.files.clone());
        line
    }

    /// Keeps breakpoints on their code when an edit or a revert moves it.
    fn follow(&self, source: &Source) {
        let mut texts = self.texts.borrow_mut();
        let old = texts.get_mut(&source.shader).filter(|old| **old != source.files && !source.breakable.is_empty());
        let Some(old) = old else { return };
        let mut conditions = self.conditions(source.shader);
        let place = |line| breakable_from(&source.breakable, moved(line, old, &source.files));
        let all = std::mem::take(&mut *conditions).into_iter();
        conditions.extend(all.filter_map(|(line, condition)| Some((place(line)?, condition))));
        old.clone_from(&source.files);
        self.remark.take();
    }

    /// One whose condition does not parse always stops.
    pub fn breakpoints(&self, shader: ShaderId) -> Vec<Breakpoint> {
        let conditions = self.conditions(shader);
        conditions.iter().map(|(&line, condition)| Breakpoint { line, condition: condition.parse().ok() }).collect()
    }
}

impl Document {
    /// The way to debug an invocation of the picked pixel's history.
    pub fn debug_invocation(&self, event: u32, invocation: Invocation) -> Option<Navigation> {
        let pick = self.selection.pick.as_ref()?;
        let start = match invocation {
            Invocation::Fragment { sequence, index } => {
                let target = Some((pick.image.image.id, pick.image.subresource));
                Start::Fragment { target, pixel: pick.pixel, index: Some(index), sequence }
            }
            Invocation::Thread(id) => Start::Thread { stage: None, id, task: [0; 3], draw: 0 },
        };
        Some(Navigation::Debug(At::event(self.selection.frame, event), start))
    }

    pub fn debug_last_write(&self) -> Option<Navigation> {
        self.last_write().and_then(|write| self.debug_invocation(write.event, write.last_invocation()?))
    }

    /// The way to stop at a line: in the run that is open if that reaches it, else for the picked pixel, else in any.
    pub fn debug_line(&self, shader: ShaderId, line: Line) -> Navigation {
        self.debugging.next_goal.set(Some(line));
        let open = self.debugging.trace.current().filter(|trace| {
            (trace.source.shader, trace.at.frame) == (shader, self.selection.frame)
                && self.selection.event.is_none_or(|event| event == trace.at.event)
                && trace.recording.steps.iter().any(|step| step.line == line)
        });
        let picked = self.chosen_invocation().filter(|(event, _)| {
            let mut entries = self.history.current().into_iter().flat_map(|history| &history.entries);
            entries.any(|entry| entry.event == *event && entry.shader == Some(shader))
        });
        (open.and(self.debugging.wanted.clone()).map(|(at, start)| Navigation::Debug(at, start)))
            .or_else(|| picked.and_then(|(event, invocation)| self.debug_invocation(event, invocation)))
            .unwrap_or(Navigation::Debug(self.selection.at(), Start::Reaching { shader, line: Some(line) }))
    }

    pub(super) fn ask_about_debugging(&mut self) {
        let Debugging { trace, wanted, next_goal, goal, must_stop, .. } = &mut self.debugging;
        wanted.take_if(|_| must_stop.take());
        goal.set(next_goal.take().or(goal.get()));
        let request = |(at, start)| Request::Debug { at, start };
        trace.want(&mut self.client, wanted.clone().map(request));
        // What a search found is held on to, so that an edit of the shader runs the same invocation again.
        if let (Some(found), Some((_, Start::Reaching { .. }))) = (trace.current().cloned(), &wanted) {
            *wanted = Some((At::event(found.at.frame, found.at.event), found.start.clone()));
            trace.restate(wanted.clone().map(request));
            if self.selection.frame == found.at.frame && self.selection.event != Some(found.at.event) {
                self.selection.select(found.at.event, Awaiting::Targets);
            }
        }
        let traced = self.debugging.trace.current().map(|trace| &trace.source);
        let listed = self.source.current().filter(|source| traced.is_none_or(|it| it.shader != source.shader));
        traced.into_iter().chain(listed.map(|it| &**it)).for_each(|source| self.debugging.follow(source));
    }
}
