//! The ways to move through a run.

use super::{Breakpoint, ExpressionError, Stepper};
use framelight_protocol::{AlertKind, Line, Recording, Step};
use std::ops::Deref;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Forwards,
    Backwards,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    In,
    Over,
    Out,
    Continue,
    ToLine(Line),
    ToAlert,
    /// Whichever way that is, and past any breakpoint.
    ToFirstNan,
}

/// Why a motion ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    Arrived,
    Breakpoint,
    /// At a breakpoint whose condition cannot be worked out.
    BadCondition(ExpressionError),
    /// At the start or the end of the run.
    Edge,
    /// There is no such line, alert or NaN that way, so nothing has moved.
    Nowhere,
}

impl<R: Deref<Target = Recording>> Stepper<R> {
    pub fn go(&mut self, motion: Motion, direction: Direction, breakpoints: &[Breakpoint]) -> Stop {
        let goal = self.goal(motion, direction);
        match (motion, goal) {
            (Motion::ToLine(_) | Motion::ToAlert | Motion::ToFirstNan, None) => return Stop::Nowhere,
            (Motion::ToFirstNan, Some(_)) => {}
            _ => {
                for position in self.ahead(direction) {
                    if let Some(stop) = self.stop_at(position, breakpoints) {
                        return stop;
                    } else if Some(position) == goal {
                        break;
                    }
                }
            }
        }
        self.seek(goal.unwrap_or(if direction == Direction::Forwards { usize::MAX } else { 0 }));
        if goal.is_some() { Stop::Arrived } else { Stop::Edge }
    }

    /// Goes to the first hit of the run, which may be its first step. With none, it goes to the start.
    pub fn go_to_first_hit(&mut self, breakpoints: &[Breakpoint]) -> Option<Stop> {
        let stop = (0..self.recording().steps.len()).find_map(|position| self.stop_at(position, breakpoints));
        if stop.is_none() {
            self.seek(0);
        }
        stop
    }

    /// This goes there whenever the line has a breakpoint, to work out its condition.
    fn stop_at(&mut self, position: usize, breakpoints: &[Breakpoint]) -> Option<Stop> {
        let step = self.recording().steps[position];
        let breakpoint = breakpoints.iter().find(|breakpoint| breakpoint.is_at(&step))?;
        self.seek(position);
        match breakpoint.condition.as_ref().map_or(Ok(true), |condition| self.holds(condition)) {
            Ok(holds) => holds.then_some(Stop::Breakpoint),
            Err(error) => Some(Stop::BadCondition(error)),
        }
    }

    fn ahead(&self, direction: Direction) -> Box<dyn Iterator<Item = usize>> {
        match direction {
            Direction::Forwards => Box::new(self.position() + 1..self.recording().steps.len()),
            Direction::Backwards => Box::new((0..self.position()).rev()),
        }
    }

    fn goal(&self, motion: Motion, direction: Direction) -> Option<usize> {
        let (Recording { steps, alerts, .. }, stack) = (self.recording(), self.stack());
        let first = |is_goal: &dyn Fn(&Step) -> bool| self.ahead(direction).find(|&position| is_goal(&steps[position]));
        let is_in_caller = |step: &Step| stack.iter().skip(1).any(|frame| frame.call == step.call);
        let is_new_line = |step: &Step| !step.resumes && stack.first().is_some_and(|frame| frame.call == step.call);
        let mut alerted = alerts.iter().map(|alert| alert.step as usize);
        match (motion, direction) {
            (Motion::In, _) => first(&|_| true),
            (Motion::Over, _) => first(&|step| is_new_line(step) || is_in_caller(step)),
            (Motion::Out, _) => first(&is_in_caller),
            (Motion::Continue, _) => None,
            (Motion::ToLine(line), _) => first(&|step| step.line == line && !step.resumes),
            (Motion::ToAlert, Direction::Forwards) => alerted.find(|step| *step > self.position()),
            (Motion::ToAlert, Direction::Backwards) => alerted.rfind(|step| *step < self.position()),
            (Motion::ToFirstNan, _) => {
                alerts.iter().find(|alert| alert.kind == AlertKind::Nan).map(|alert| alert.step as usize)
            }
        }
    }
}
