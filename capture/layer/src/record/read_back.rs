//! Copies that the layer submits by itself, and not within a submit of the program's.

use super::{Kept, KeyframeId, ReadBack};
use crate::device::Device;
use crate::gpu::{Job, Outcome, Owner};
use crate::track::{EVERYTHING, State};
use ash::vk;
use framelight_state::Id;
use parking_lot::MutexGuard;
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
        read_back: Option<ReadBack>,
        choose: impl FnOnce(&State) -> Vec<Id>,
    ) -> Result<Option<Outcome>, QueueBusy> {
        let _turn = self.queue_lock(queue).try_lock_for(limit).ok_or(QueueBusy)?;
        let mut state = self.state.lock();
        let ids = choose(&state);
        let Some(queue) = state.queues.get(queue).filter(|_| !ids.is_empty()) else { return Ok(None) };
        let (handle, family) = (queue.handle, queue.family);
        let mut job = state.jobs.take(&self.gpu, family);
        let (_, buffer) = state.preserve(&ids, &mut job, read_back);
        let (Ok(mut job), Some(buffer)) = (job, buffer) else { return Ok(None) };
        let buffers = state.timed_as_own(&mut job, vec![buffer]);
        drop(state);
        // SAFETY: the queue's lock is held, and resources are not destroyed while a copy reads them.
        unsafe { job.submit(handle, &[vk::SubmitInfo::default().command_buffers(&buffers)]) };
        let outcome = job.outcome.clone();
        self.state.lock().jobs.keep(job);
        Ok(Some(outcome))
    }

    /// Before the submit that ends a capture returns, lets it finish if it may store to mapped memory. In a later copy
    /// its stores could not be told from what the program writes there for the next frame.
    pub fn settle_last_submit(&self, state: &mut MutexGuard<State>, queue: usize, outcome: &Outcome) {
        // Work that waits for a later signal cannot finish before the program goes on.
        let can_finish = state.journal.as_ref().is_some_and(|journal| !journal.late.holds_up(0..usize::MAX));
        let is_last = can_finish && state.captures.iter().any(|capture| capture.ends_with(state.frames.number));
        if is_last && state.shadowed.iter().any(|memory| !state.flights.writes_to(*memory).1.is_empty()) {
            MutexGuard::unlocked(state, || self.wait_for(std::slice::from_ref(outcome), BRIEFLY));
            let writes = state.flights.land(|_, flight| flight.queue == queue && outcome.get().is_some());
            state.settle(writes);
        }
    }

    /// Has the keyframes copy a resource, and waits for that, as the host is about to reach it with no submit.
    pub fn preserve_for_host(&self, id: Id) {
        let state = self.state.lock();
        let lacking = state.keyframes.iter().filter(|keyframe| state.lacks(keyframe, id, &EVERYTHING));
        let lacking: Vec<KeyframeId> = lacking.map(|keyframe| keyframe.id).collect();
        let queue = state.resources.get(&id).and_then(|resource| resource.home).unwrap_or(0);
        drop(state);
        let had_turn = lacking.is_empty() || self.preserve_on(queue, BRIEFLY, None, |_| vec![id]).is_ok();
        let readers = self.state.lock().readers_of(id);
        self.wait_for(&readers, BRIEFLY);
        for keyframe in &mut self.state.lock().keyframes {
            let is_whole = match keyframe.contents.get(&id) {
                Some(Kept::Copy(snapshot)) => snapshot.outcome.get().is_some(),
                Some(_) => true,
                None => had_turn || !lacking.contains(&keyframe.id),
            };
            if !is_whole {
                let reason = "the program reached it from the host while the GPU was too busy to copy it";
                keyframe.contents.insert(id, Kept::Missing(reason.into()));
            }
        }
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

impl State {
    /// While frames are recorded, puts timestamps around work of the layer's own, so that no frame is charged for it.
    pub fn timed_as_own(&mut self, job: &mut Job, buffers: Vec<vk::CommandBuffer>) -> Vec<vk::CommandBuffer> {
        let Some(first) = self.journal.as_ref().and_then(|_| job.mark(Owner::Layer)) else { return buffers };
        self.frames.ledger.add_run(job.outcome.clone());
        std::iter::once(first).chain(buffers).chain(job.last_mark()).collect()
    }
}

pub struct QueueBusy;
