//! What hooks need in order to put queries of their own around events.

use super::Replay;
use crate::error::Result;
use framelight_model::EventKind;
use framelight_protocol::Job;
use std::ops::Range;

const DRAWS_BETWEEN_RESTS: usize = 250;

impl Replay {
    /// The most queries that one takes among these events.
    pub fn most_views(&self, events: Range<usize>) -> u32 {
        let passes = self.capture.passes.iter().map(|pass| &pass.events);
        let passes = passes.filter(|pass| pass.start < events.end && events.start < pass.end);
        let subpasses = passes.filter_map(|pass| self.capture.pass_at(pass.start)).flat_map(|pass| &pass.subpasses);
        subpasses.map(|subpass| subpass.view_mask.count_ones()).fold(1, u32::max)
    }

    /// Where queries are slow, a frame can take seconds. These are the draws at which it should [rest](Self::rest).
    pub fn rests(&self, events: Range<usize>) -> Vec<usize> {
        let draws = events.filter(|&event| self.capture.events[event].kind == EventKind::Draw);
        draws.step_by(DRAWS_BETWEEN_RESTS).skip(1).filter(|_| self.gpu.traits.quirk_late_timestamps).collect()
    }

    /// Runs what is recorded, so that the job can be cancelled.
    pub fn rest(&mut self, job: &dyn Job) -> Result<()> {
        self.pause()?;
        self.gpu.flush()?;
        job.check_cancelled()
    }

    /// Has the GPU finish all earlier work before it starts any later.
    pub fn drain(&mut self) -> Result<()> {
        self.pause()?;
        self.gpu.barrier();
        Ok(())
    }

    /// As [`Self::drain`], with fewer commands, for a caller that does not need to be outside the pass afterwards.
    pub fn isolate(&mut self) -> Result<()> {
        if !self.restart_pass()? {
            self.pause()?;
            self.gpu.wait_for_earlier_work(&[]);
        }
        Ok(())
    }

    pub fn has_active_queries(&self) -> bool {
        self.queries.any_active()
    }

    /// Whether a pause here, which ends the program's queries, could change what the frame goes on to do.
    pub fn depends_on_active_queries(&self) -> bool {
        self.script.copies_query_results && self.has_active_queries()
    }
}
