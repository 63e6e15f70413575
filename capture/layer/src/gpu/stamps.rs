//! Timestamps between a job's command buffers and the program's, which tell whose the GPU's time was.

use super::{Gpu, Job, Scratch, Staging};
use crate::timing;
use ash::prelude::VkResult;
use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};
use framelight_state::saved::GpuTimes;
use std::sync::Arc;

const MOST_STAMPS: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Layer,
    Program,
    /// The queue may be waiting for a semaphore.
    Nobody,
}

pub struct Stamps {
    queries: vk::QueryPool,
    /// Where they are copied to. Asking for a query's result idles the device on lavapipe, which never returns while a
    /// queue waits for the program.
    ticks: Option<Arc<Staging>>,
    /// Whose work follows each.
    owners: Vec<Owner>,
    /// When the last was recorded, before which none can be written.
    closed_at: Option<u64>,
}

impl Stamps {
    /// # Safety
    /// `objects` outlives it, and all work that writes them.
    pub(super) unsafe fn new(objects: &mut Scratch) -> VkResult<Self> {
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2 * MOST_STAMPS);
        // SAFETY: passed on to the caller.
        let queries =
            unsafe { objects.own(objects.gpu.api.create_query_pool(&info, None), ash::Device::destroy_query_pool) }?;
        Ok(Self { queries, ticks: None, owners: Vec::new(), closed_at: None })
    }

    pub(super) fn reset(&mut self) {
        self.owners.clear();
        self.closed_at = None;
    }

    /// # Safety
    /// The job has finished, and its device is live.
    pub(super) unsafe fn times(&self, gpu: &Gpu, family: u32) -> Option<GpuTimes> {
        let (earliest, bits) = (self.closed_at?, gpu.families[family as usize].timestamp_valid_bits);
        // SAFETY: passed on to the caller.
        let (ticks, _) = unsafe { self.ticks.as_ref()?.bytes() }.as_chunks::<8>();
        let tick = |stamp: usize| u64::from_ne_bytes(ticks[stamp]);
        let spent_by = |owner| -> u64 {
            let stamps = (0..self.owners.len()).filter(|stamp| self.owners[*stamp] == owner);
            stamps.map(|stamp| gpu.clock.between(tick(stamp), tick(stamp + 1), bits).max(0) as u64).sum()
        };
        let (layer_ns, program_ns) = (spent_by(Owner::Layer), spent_by(Owner::Program));
        let whole = layer_ns + program_ns + spent_by(Owner::Nobody);
        let end = gpu.clock.place(tick(0), bits, earliest, timing::now().saturating_sub(whole)) + whole;
        Some(GpuTimes { span_ns: end - program_ns..end, layer_ns })
    }
}

impl Job {
    /// A command buffer to run before this owner's work. None if the queue cannot time it, or no new one is needed.
    pub fn mark(&mut self, owner: Owner) -> Option<vk::CommandBuffer> {
        let family = &self.gpu.families[self.family as usize];
        let can_reset = family.queue_flags.intersects(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE);
        // The last two are kept for the program's work and its end.
        let has_room = self.stamps.owners.len() as u32 + if owner == Owner::Program { 2 } else { 3 } <= MOST_STAMPS;
        if family.timestamp_valid_bits == 0 || !can_reset || !has_room || self.stamps.owners.last() == Some(&owner) {
            return None;
        }
        if self.stamps.ticks.is_none() {
            self.stamps.ticks = Some(Staging::new(&self.gpu, 8 * u64::from(MOST_STAMPS)).ok()?);
        }
        let (buffer, ()) = self.record(Self::stamp).ok()?;
        self.stamps.owners.push(owner);
        Some(buffer)
    }

    /// A command buffer to run after all that was marked, if anything was.
    pub fn last_mark(&mut self) -> Option<vk::CommandBuffer> {
        let ticks = self.stamps.ticks.as_ref().filter(|_| !self.stamps.owners.is_empty())?.buffer;
        let (queries, count) = (self.stamps.queries, self.stamps.owners.len() as u32 + 1);
        // SAFETY: the buffer is being recorded, and nothing else uses the pool or the room for its results.
        let commands = |job: &mut Self, buffer| unsafe {
            job.stamp(buffer);
            let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
            job.gpu.api.cmd_copy_query_pool_results(buffer, queries, 0, count, ticks, 0, 8, flags);
            // The job's next use writes the same bytes.
            let barrier = vk::MemoryBarrier::default().src_access_mask(Access::TRANSFER_WRITE);
            let barriers = [barrier.dst_access_mask(Access::HOST_READ | Access::TRANSFER_WRITE)];
            let to = Stage::TRANSFER | Stage::HOST;
            job.gpu.api.cmd_pipeline_barrier(buffer, Stage::TRANSFER, to, Default::default(), &barriers, &[], &[]);
        };
        let (buffer, ()) = self.record(commands).ok()?;
        self.stamps.closed_at = Some(timing::now());
        Some(buffer)
    }

    fn stamp(&mut self, buffer: vk::CommandBuffer) {
        let (api, queries, query) = (&self.gpu.api, self.stamps.queries, self.stamps.owners.len() as u32);
        // SAFETY: the buffer is being recorded, and the pool has this query.
        unsafe {
            if query == 0 {
                api.cmd_reset_query_pool(buffer, queries, 0, 2 * MOST_STAMPS);
            }
            api.cmd_write_timestamp(buffer, Stage::BOTTOM_OF_PIPE, queries, query);
            if self.gpu.quirk_late_timestamps {
                api.cmd_write_timestamp(buffer, Stage::BOTTOM_OF_PIPE, queries, MOST_STAMPS + query);
            }
        }
    }
}
