//! Getting to an event. Checkpoints make that cost the distance from the nearest one, rather than from the keyframe.
//!
//! They are taken only after going back, so a replay that is asked one question pays nothing for them.

use super::pass::OpenPass;
use super::scopes::Scopes;
use super::snapshot::Snapshot;
use super::{Bound, Fidelity, Replay};
use crate::error::Result;
use framelight_protocol::Job;
use framelight_state::Id;
use framelight_state::descriptors::SetContents;

/// How much of the device's memory the checkpoints after the keyframe may take.
const BUDGET: u64 = 512 << 20;
const MOST_CHECKPOINTS: usize = 16;
/// A checkpoint is put this many events before the one that was asked for, so that the next steps back are short.
const LEAD: usize = 256;

pub(super) struct Checkpoint {
    position: usize,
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
        Self { position: 0, snapshot, descriptor_sets, bound, pass: None, scopes }
    }
}

impl Replay {
    /// Goes to just before the event with this index.
    pub fn seek(&mut self, position: usize, job: &dyn Job) -> Result<()> {
        let worst = if position == self.position { Fidelity::ExactHere } else { Fidelity::Exact };
        let frame_start = self.capture.frame_of(position.saturating_sub(1)).events.start;
        self.go_to(position, worst, &[(frame_start, 1), (position.saturating_sub(LEAD), LEAD)], job)
    }

    /// As [`Self::seek`], for a caller that goes on to run later events, and may well come back.
    pub fn seek_to_run(&mut self, position: usize, job: &dyn Job) -> Result<()> {
        self.go_to(position, Fidelity::Exact, &[(position, 1)], job)
    }

    /// Goes back to the keyframe, and forgets all that was replayed since.
    pub fn start_over(&mut self) -> Result<()> {
        self.restore(0)?;
        self.checkpoints.truncate(1);
        Ok(())
    }

    /// `stops` are where to take checkpoints, each with how far from the one before it must be to be worth it.
    fn go_to(&mut self, position: usize, worst: Fidelity, stops: &[(usize, usize)], job: &dyn Job) -> Result<()> {
        let usable = self.checkpoints.iter().enumerate().filter(|(_, it)| it.position <= position);
        let (nearest, start) = usable.map(|(index, it)| (index, it.position)).max_by_key(|it| it.1).unwrap_or((0, 0));
        let goes_back = position < self.position || self.fidelity > worst;
        if goes_back || start > self.position + LEAD {
            self.restore(nearest)?;
        }
        for &(stop, least_distance) in stops {
            if goes_back && stop >= self.position + least_distance {
                self.run_to(stop, job, Self::play)?;
                self.take_checkpoint()?;
            }
        }
        self.run_to(position, job, Self::play)
    }

    fn take_checkpoint(&mut self) -> Result<()> {
        let room = MOST_CHECKPOINTS.min((BUDGET / self.written.size.max(1)) as usize);
        // The state of queries and of stream-out cannot be copied, and some passes cannot be left without a trace.
        let is_possible = !self.script.copies_query_results && self.pass.as_ref().is_none_or(OpenPass::can_be_left);
        let Some(scopes) = self.scopes.to_keep().filter(|_| is_possible && room > 0) else { return Ok(()) };
        self.pause()?;
        if self.checkpoints.len() > room {
            self.checkpoints.remove(1);
        }
        self.checkpoints.push(Checkpoint {
            position: self.position,
            snapshot: Snapshot::take(&self.gpu, &self.objects, &self.written, |_| false)?,
            descriptor_sets: self.objects.descriptors.updated_sets(),
            bound: Bound { in_force_at: None, ..self.bound.clone() },
            pass: self.pass.clone(),
            scopes,
        });
        Ok(())
    }

    fn restore(&mut self, index: usize) -> Result<()> {
        self.pause()?;
        let checkpoint = &self.checkpoints[index];
        checkpoint.snapshot.restore(&self.gpu, &mut self.objects)?;
        self.objects.descriptors.rewind(&checkpoint.descriptor_sets);
        if checkpoint.bound.run.is_some() {
            self.objects.descriptors.write_changes(&self.objects.handles)?;
        }
        self.queries.reset_all();
        self.generated.forget();
        self.scopes = checkpoint.scopes.to_keep().unwrap_or_default();
        (self.bound, self.pass) = (checkpoint.bound.clone(), checkpoint.pass.clone());
        (self.position, self.fidelity) = (checkpoint.position, Fidelity::Exact);
        // The keyframe stays first, and the one that was used longest ago second.
        if index > 0 {
            self.checkpoints[index..].rotate_left(1);
        }
        Ok(())
    }
}
