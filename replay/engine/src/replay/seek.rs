//! Getting to an event. Checkpoints make that cost the distance from the nearest one, rather than from the keyframe.
//!
//! They are taken only once the replay has gone back, so one that is asked one question pays nothing for them.

use super::pass::OpenPass;
use super::scopes::Scopes;
use super::snapshot::Snapshot;
use super::{Bound, Fidelity, Replay};
use crate::error::Result;
use framelight_model::Capture;
use framelight_protocol::Job;
use framelight_state::Id;
use framelight_state::descriptors::SetContents;
use std::ops::Range;

/// How much of the device's memory the checkpoints after the keyframe may take.
const BUDGET: u64 = 512 << 20;
const MOST_CHECKPOINTS: usize = 64;
/// How much those that are spread through one frame may take. On a CPU it is the process's own memory.
const SPREAD_BUDGET: u64 = 256 << 20;
const SPREAD_BUDGET_ON_CPU: u64 = 128 << 20;
/// Into how many stretches a frame is cut: the first that the budget allows.
const STRETCHES: [usize; 8] = [32, 24, 16, 12, 8, 6, 4, 2];
/// However cheap they are, this many draws or other actions take longer than restoring a checkpoint.
const MANY_ACTIONS: usize = 64;
/// A step back puts a checkpoint this many events before its goal, so that the next steps back are short.
const LEAD: usize = 256;

pub(super) struct Checkpoint {
    snapshot: Snapshot,
    descriptor_sets: Vec<(Id, SetContents)>,
    bound: Bound,
    /// It is suspended.
    pass: Option<OpenPass>,
    scopes: Scopes,
}

impl Checkpoint {
    pub fn keyframe(snapshot: Snapshot) -> Self {
        let (descriptor_sets, bound, scopes) = Default::default();
        Self { snapshot, descriptor_sets, bound, pass: None, scopes }
    }
}

impl Replay {
    /// Goes to just before the event with this index.
    pub fn seek(&mut self, position: usize, job: &dyn Job) -> Result<()> {
        let worst = if position == self.position { Fidelity::ExactHere } else { Fidelity::Exact };
        let is_step_back = (position + 1..position + LEAD).contains(&self.position);
        self.approach(position, worst)?;
        if self.has_gone_back && position > self.position {
            let frame = self.capture.frame_of(position - 1).events.clone();
            self.stop_at(frame.start, 1, job)?;
            for stop in self.spread(frame).into_iter().take_while(|stop| *stop < position) {
                self.stop_at(stop, 1, job)?;
            }
            if is_step_back {
                self.stop_at(position.saturating_sub(LEAD), LEAD, job)?;
            }
        }
        self.run_to(position, job, Self::play)
    }

    /// As [`Self::seek`], for a caller that goes on to run later events, and may well come back.
    pub fn seek_to_run(&mut self, position: usize, job: &dyn Job) -> Result<()> {
        if self.approach(position, Fidelity::Exact)? {
            self.stop_at(position, 1, job)?;
        }
        self.run_to(position, job, Self::play)
    }

    /// Goes back to the keyframe, and forgets all that was replayed since.
    pub fn start_over(&mut self) -> Result<()> {
        self.give_up_exactness();
        self.restore(0)?;
        self.checkpoints.truncate(1);
        self.has_gone_back = false;
        Ok(())
    }

    /// Restores the nearest checkpoint, unless running on from here will do. Says whether it had to go back.
    fn approach(&mut self, position: usize, worst: Fidelity) -> Result<bool> {
        let nearest = self.nearest_checkpoint(position);
        let goes_back = position < self.position || self.fidelity > worst;
        if goes_back || self.is_worth_skipping_to(self.checkpoints[nearest].snapshot.position) {
            self.restore(nearest)?;
        }
        self.has_gone_back |= goes_back;
        Ok(goes_back)
    }

    /// In a short frame each action is likely to be dear.
    fn is_worth_skipping_to(&self, position: usize) -> bool {
        let cheap_ones = (self.capture.frame_of(position).events.len() / MANY_ACTIONS).min(MANY_ACTIONS);
        actions_in(&self.capture, self.position..position).nth(cheap_ones).is_some()
    }

    fn nearest_checkpoint(&self, position: usize) -> usize {
        let usable = self.checkpoints.iter().enumerate().filter(|(_, it)| it.snapshot.position <= position);
        usable.max_by_key(|(_, it)| it.snapshot.position).map_or(0, |(index, _)| index)
    }

    /// Where a frame's checkpoints belong: each just before an action, with equally many actions between them, and as
    /// many as their copies leave room for.
    fn spread(&mut self, frame: Range<usize>) -> Vec<usize> {
        let budget = if self.gpu.traits.is_cpu() { SPREAD_BUDGET_ON_CPU } else { SPREAD_BUDGET };
        let structures = self.objects.structures.changed_size();
        let size = |edge: &[usize]| self.written.size_between(edge[0], edge[1]) + structures;
        let choose = || {
            let actions: Vec<_> = actions_in(&self.capture, frame.clone()).collect();
            let mut choices = STRETCHES.into_iter().map(|count| {
                let later = actions.iter().copied().step_by(actions.len().div_ceil(count).max(1)).skip(1);
                [frame.start].into_iter().chain(later).collect::<Vec<_>>()
            });
            choices.find(|stops| stops.windows(2).map(size).sum::<u64>() <= budget).unwrap_or_default()
        };
        self.spreads.entry(frame.start).or_insert_with(choose).clone()
    }

    /// Runs to `stop` and takes a checkpoint there, if it is at least this far ahead and has none.
    fn stop_at(&mut self, stop: usize, least_distance: usize, job: &dyn Job) -> Result<()> {
        if stop < self.position + least_distance || self.checkpoints.iter().any(|it| it.snapshot.position == stop) {
            return Ok(());
        }
        self.run_to(stop, job, Self::play)?;
        self.take_checkpoint()
    }

    fn take_checkpoint(&mut self) -> Result<()> {
        // The state of queries and of stream-out cannot be copied, and some passes cannot be left without a trace.
        let is_possible = !self.script.copies_query_results && self.pass.as_ref().is_none_or(OpenPass::can_be_left);
        let Some(scopes) = self.scopes.to_keep().filter(|_| is_possible) else { return Ok(()) };
        let structures = self.objects.structures.changed_size();
        if self.written.size_between(0, self.position) + structures > BUDGET {
            return Ok(());
        }
        self.pause()?;
        let earlier = &self.checkpoints[self.nearest_checkpoint(self.position)].snapshot;
        let snapshot = earlier.followed_by(&self.gpu, &self.objects, &self.written, self.position)?;
        self.checkpoints.push(Checkpoint {
            snapshot,
            descriptor_sets: self.objects.descriptors.updated_sets(),
            bound: Bound { in_force_at: None, ..self.bound.clone() },
            pass: self.pass.clone(),
            scopes,
        });
        let size = |all: &[Checkpoint]| all.iter().map(|it| it.snapshot.size(&self.written) + structures).sum::<u64>();
        while self.checkpoints.len() > MOST_CHECKPOINTS || size(&self.checkpoints[1..]) > BUDGET {
            self.checkpoints.remove(1);
        }
        Ok(())
    }

    fn restore(&mut self, index: usize) -> Result<()> {
        self.pause()?;
        self.queries.reset_all();
        let checkpoint = &self.checkpoints[index];
        let from = (self.fidelity == Fidelity::Exact).then_some(self.position);
        checkpoint.snapshot.restore(&self.gpu, &mut self.objects, &self.written, from)?;
        self.objects.descriptors.rewind(&checkpoint.descriptor_sets);
        if checkpoint.bound.run.is_some() {
            self.objects.descriptors.write_changes(&self.objects.handles)?;
        }
        self.generated.forget();
        self.scopes = checkpoint.scopes.to_keep().unwrap_or_default();
        (self.bound, self.pass) = (checkpoint.bound.clone(), checkpoint.pass.clone());
        (self.position, self.fidelity) = (checkpoint.snapshot.position, Fidelity::Exact);
        // The keyframe stays first, and the one that was used longest ago second.
        if index > 0 {
            self.checkpoints[index..].rotate_left(1);
        }
        Ok(())
    }
}

fn actions_in(capture: &Capture, events: Range<usize>) -> impl Iterator<Item = usize> {
    events.filter(|event| capture.events[*event].kind.is_action())
}
