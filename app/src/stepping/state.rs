//! The variables and the call stack at any step.

use super::{Expression, ExpressionError};
use framelight_protocol::{Assignment, Data, Line, Recording, Step, VariableClass};
use std::iter::successors;
use std::ops::Deref;

/// A place in a run. Moving costs as much as the changes that are passed, in either direction.
pub struct Stepper<R> {
    recording: R,
    position: usize,
    values: Vec<Option<Data>>,
    /// What each change that has been made replaced.
    replaced: Vec<Option<Data>>,
    /// For each call, its variables with their scopes.
    locals: Vec<Vec<(u32, u32)>>,
    globals: Vec<u32>,
}

/// A call that is under way, and where it has got to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    pub call: u32,
    pub line: Line,
    pub scope: u32,
}

#[derive(Clone, Copy)]
pub struct Visible<'a> {
    pub variable: u32,
    pub name: &'a str,
    pub type_name: &'a str,
    pub class: VariableClass,
    pub value: &'a Data,
}

impl<R: Deref<Target = Recording>> Stepper<R> {
    /// Starts before the first line.
    pub fn new(recording: R) -> Self {
        let (mut locals, mut globals) = (vec![Vec::new(); recording.calls.len()], Vec::new());
        for (index, variable) in (0..).zip(&recording.variables) {
            match variable.class {
                VariableClass::Local { call, scope } => {
                    locals.get_mut(call as usize).into_iter().for_each(|of_call| of_call.push((index, scope)));
                }
                _ => globals.push(index),
            }
        }
        let values = vec![None; recording.variables.len()];
        let mut stepper = Self { recording, position: 0, values, replaced: Vec::new(), locals, globals };
        stepper.seek(0);
        stepper
    }

    pub fn recording(&self) -> &Recording {
        &self.recording
    }

    /// The number of steps is the position after the last line has run.
    pub fn position(&self) -> usize {
        self.position
    }

    /// `None` at the end.
    pub fn step(&self) -> Option<&Step> {
        self.recording.steps.get(self.position)
    }

    pub fn seek(&mut self, position: usize) {
        let Recording { steps, changes, .. } = &*self.recording;
        self.position = position.min(steps.len());
        let made = steps.get(position).map_or(changes.len(), |step| changes.len().min(step.changes as usize));
        for change in changes.iter().take(made).skip(self.replaced.len()) {
            self.replaced.push(exchange(&mut self.values, change, Some(change.value.clone())));
        }
        for (change, old) in changes[made..self.replaced.len()].iter().zip(self.replaced.drain(made..)).rev() {
            exchange(&mut self.values, change, old);
        }
    }

    /// The innermost first. The end keeps the last line's, so that its results can be looked at.
    pub fn stack(&self) -> Vec<Frame> {
        let Recording { steps, calls, .. } = &*self.recording;
        let top = self.step().or(steps.last()).map(|&Step { call, line, scope, .. }| Frame { call, line, scope });
        let caller = |frame: &Frame| {
            calls.get(frame.call as usize)?.caller.map(|(call, line, scope)| Frame { call, line, scope })
        };
        successors(top, caller).take(calls.len()).collect()
    }

    pub fn function(&self, frame: Frame) -> &str {
        self.recording.calls.get(frame.call as usize).map_or("", |call| &call.function)
    }

    /// What the source can name in the frame `depth` calls out from the innermost: its locals, then the globals.
    pub fn visible(&self, depth: usize) -> Vec<Visible<'_>> {
        let mut visible = Vec::<Visible>::new();
        for found in self.innermost_first(depth) {
            if !visible.iter().any(|inner| inner.name == found.name) {
                visible.push(found);
            }
        }
        visible.sort_by_key(|it| (!matches!(it.class, VariableClass::Local { .. }), it.variable));
        visible
    }

    pub fn evaluate(&self, expression: &Expression, depth: usize) -> Result<Data, ExpressionError> {
        expression.evaluate(&|name| self.find(name, depth))
    }

    pub fn holds(&self, condition: &Expression) -> Result<bool, ExpressionError> {
        condition.holds(&|name| self.find(name, 0))
    }

    fn find(&self, name: &str, depth: usize) -> Option<&Data> {
        self.innermost_first(depth).find(|it| it.name == name).map(|it| it.value)
    }

    /// As [`Self::visible`], with those that an inner variable of the same name hides.
    pub fn innermost_first(&self, depth: usize) -> impl Iterator<Item = Visible<'_>> {
        let (frame, scopes) = (self.stack().get(depth).copied(), &self.recording.scopes);
        let locals = frame.and_then(|frame| self.locals.get(frame.call as usize)).map_or(&[][..], Vec::as_slice);
        let around = successors(frame.map(|frame| frame.scope), |scope| *scopes.get(*scope as usize)?);
        let locals = around
            .take(scopes.len() + 1)
            .flat_map(move |scope| locals.iter().rev().filter(move |local| local.1 == scope).map(|local| local.0));
        locals.chain(self.globals.iter().copied()).filter_map(|variable| {
            let (declared, value) = (&self.recording.variables[variable as usize], &self.values[variable as usize]);
            let (name, type_name) = (declared.name.as_str(), declared.type_name.as_str());
            Some(Visible { variable, name, type_name, class: declared.class, value: value.as_ref()? })
        })
    }
}

/// Puts `new` where the change applies, and returns what was there.
fn exchange(values: &mut [Option<Data>], change: &Assignment, new: Option<Data>) -> Option<Data> {
    let whole = values.get_mut(change.variable as usize)?;
    if change.path.is_empty() {
        return std::mem::replace(whole, new);
    }
    let part = change.path.iter().try_fold(whole.as_mut()?, |data, &index| match data {
        Data::List(items) => items.get_mut(index as usize),
        Data::Struct(members) => members.get_mut(index as usize).map(|(_, member)| member),
        _ => None,
    })?;
    let new = new?;
    // The mark that ends a list that was cut is not one of its items.
    let is_mark = matches!(part, Data::Text(_)) && !matches!(new, Data::Text(_) | Data::Undefined);
    (!is_mark).then(|| std::mem::replace(part, new))
}
