//! The batches that the GPU has not finished.

use super::Watch;
use super::markers::{Lease, Word};
use crate::gpu::Job;
use crate::recording::Recording;
use ash::vk;
use framelight_crash::log::{self, Record};
use framelight_link::Marker;
use framelight_state::crash::{Reason, Way};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

#[derive(Default)]
pub(super) struct Flights {
    /// By position among the device's.
    pub queues: FxHashMap<usize, Queue>,
    last_batch: u32,
    /// A loss, or a hang that has not ended.
    pub reported: Option<Reason>,
    pub is_closed: bool,
}

pub(super) struct Queue {
    pub lease: Arc<Lease>,
    pub batches: VecDeque<Batch>,
    /// What the markers were when they last changed, and how long ago that was.
    pub seen: u64,
    pub still_for: Duration,
}

pub(super) struct Batch {
    pub number: u32,
    /// Each with the value that its last checkpoint writes.
    pub leases: Vec<(Arc<Lease>, u32)>,
}

impl Queue {
    pub fn slots(&self) -> impl Iterator<Item = u32> {
        let of_batches = self.batches.iter().flat_map(|batch| &batch.leases).map(|(lease, _)| lease.slot);
        of_batches.chain([self.lease.slot])
    }
}

fn add_leases(recordings: &[Arc<Recording>], number: u32, leases: &mut Vec<(Arc<Lease>, u32)>) {
    for recording in recordings {
        let checkpoints = &recording.checkpoints;
        let lease = checkpoints.lease.clone().filter(|lease| lease.last_batch.swap(number, Relaxed) != number);
        leases.extend(lease.map(|lease| (lease, checkpoints.positions.last().copied().unwrap_or(0))));
        add_leases(&recording.secondaries, number, leases);
    }
}

impl Watch {
    /// Takes in a batch that is about to be submitted, and gives the command buffers that go before and after it.
    /// Without those it is not followed.
    pub fn add_batch(
        &self,
        queue: usize,
        recordings: &[Arc<Recording>],
        job: Option<&mut Job>,
    ) -> (log::Batch, Option<[vk::CommandBuffer; 2]>) {
        let mut flights = self.flights.lock();
        self.retire(&mut flights);
        flights.last_batch += 1;
        let command_buffers = recordings.iter().map(|recording| recording.command_buffer).collect();
        let mut logged = log::Batch { number: flights.last_batch, queue_slot: None, command_buffers };
        let job = job.filter(|job| job.gpu.can_copy(job.family));
        let frame = job.and_then(|job| self.follow(&mut flights, queue, recordings, job));
        logged.queue_slot = frame.and(flights.queues.get(&queue)).map(|queue| queue.lease.slot);
        (logged, frame)
    }

    fn follow(
        &self,
        flights: &mut Flights,
        queue: usize,
        recordings: &[Arc<Recording>],
        job: &mut Job,
    ) -> Option<[vk::CommandBuffer; 2]> {
        let (number, mut leases) = (flights.last_batch, Vec::new());
        if let std::collections::hash_map::Entry::Vacant(place) = flights.queues.entry(queue) {
            let lease = self.markers.lease().inspect(|lease| self.markers.clear(lease.slot))?;
            place.insert(Queue { lease, batches: VecDeque::new(), seen: 0, still_for: Duration::ZERO });
        }
        let queue = flights.queues.get_mut(&queue)?;
        add_leases(recordings, number, &mut leases);
        let (idle, busy): (Vec<_>, Vec<_>) =
            leases.iter().map(|it| &it.0).partition(|it| it.in_flight.load(Relaxed) == 0);
        idle.iter().for_each(|lease| self.markers.clear(lease.slot));
        let (busy, slot): (Vec<u32>, _) = (busy.iter().map(|lease| lease.slot).collect(), queue.lease.slot);
        // SAFETY: each is a new command buffer, for a queue that can copy.
        let (before, after) = unsafe {
            let before = job.record(|_, commands| {
                self.markers.clear_later(commands, &busy);
                self.markers.write(commands, slot, Word::Started, number);
            });
            (before, job.record(|_, commands| self.markers.write(commands, slot, Word::Finished, number)))
        };
        let frame = [before.ok()?.0, after.ok()?.0];
        leases.iter().for_each(|(lease, _)| _ = lease.in_flight.fetch_add(1, Relaxed));
        queue.batches.push_back(Batch { number, leases });
        Some(frame)
    }

    /// The driver has refused these batches, so they will never run.
    pub fn withdraw(&self, queue: usize, numbers: &[u32]) {
        let mut flights = self.flights.lock();
        let Some(queue) = flights.queues.get_mut(&queue) else { return };
        while let Some(batch) = queue.batches.pop_back_if(|batch| numbers.contains(&batch.number)) {
            self.finish(batch);
        }
    }

    /// Lets go of the batches that have run to their end.
    pub(super) fn retire(&self, flights: &mut Flights) {
        let writes_slots = self.extensions.way() != Way::Checkpoints;
        for queue in flights.queues.values_mut().filter(|_| !flights.is_closed) {
            let Marker { finished, .. } = self.markers.read(queue.lease.slot);
            // After a fault, a driver may drop the rest of a command buffer and go on with the next.
            let is_whole = |batch: &Batch, (lease, last): &(Arc<Lease>, u32)| {
                lease.last_batch.load(Relaxed) != batch.number || self.markers.read(lease.slot).finished >= *last
            };
            let has_run = |it: &mut Batch| {
                it.number <= finished && (!writes_slots || it.leases.iter().all(|lease| is_whole(it, lease)))
            };
            while let Some(batch) = queue.batches.pop_front_if(has_run) {
                self.finish(batch);
            }
        }
    }

    fn finish(&self, batch: Batch) {
        batch.leases.iter().for_each(|(lease, _)| _ = lease.in_flight.fetch_sub(1, Relaxed));
        self.log.append(&Record::Finished(batch.number));
    }
}
