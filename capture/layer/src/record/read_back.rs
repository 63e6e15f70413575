//! Copies that the layer submits by itself, and not within a submit of the program's.

use crate::device::Device;
use crate::gpu::{Outcome, Staging};
use crate::track::State;
use framelight_state::Id;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How long the program may be held up in the few cases where it is about to take away what a copy is reading. There
/// is a limit because the copy's queue may be waiting for the program.
pub const BRIEFLY: Duration = Duration::from_secs(2);

impl Device {
    /// Preserves the resources that `choose` names, once it is the layer's turn on a queue. Returns the copy's
    /// outcome if there was something to copy, or an error if no turn came within the limit.
    pub fn preserve_on(
        &self,
        queue: usize,
        limit: Duration,
        staging: Option<Arc<Staging>>,
        choose: impl FnOnce(&State) -> Vec<Id>,
    ) -> Result<Option<Outcome>, QueueBusy> {
        let _turn = self.queue_lock(queue).try_lock_for(limit).ok_or(QueueBusy)?;
        let mut state = self.state.lock();
        let ids = choose(&state);
        let Some(queue) = state.queues.get(queue).filter(|_| !ids.is_empty()) else { return Ok(None) };
        let (handle, family) = (queue.handle, queue.family);
        let mut job = state.jobs.take(&self.gpu, family);
        let (_, buffer) = state.preserve(&ids, &mut job, staging);
        drop(state);
        let (Ok(job), Some(buffer)) = (job, buffer) else { return Ok(None) };
        // SAFETY: the queue's lock is held, and resources are not destroyed while a copy reads them.
        unsafe { job.submit(handle, &[ash::vk::SubmitInfo::default().command_buffers(&[buffer])]) };
        let outcome = job.outcome.clone();
        self.state.lock().jobs.keep(job);
        Ok(Some(outcome))
    }

    /// Waits until each of these jobs has finished, the limit has passed, or the device is being given up.
    pub fn wait_for(&self, outcomes: &[Outcome], limit: Duration) {
        let deadline = Instant::now() + limit;
        let is_pending = || outcomes.iter().any(|outcome| outcome.get().is_none());
        while is_pending() && Instant::now() < deadline && !self.is_abandoned() {
            self.state.lock().jobs.collect();
            if is_pending() {
                std::thread::sleep(Duration::from_micros(500));
            }
        }
    }
}

pub struct QueueBusy;
