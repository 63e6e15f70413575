//! Keeps what each `vkCmdCopyQueryPoolResults` writes. A query cannot be given a value, so a replay could otherwise
//! neither copy one from an earlier frame nor get the same timestamps.
//!
//! The layer can add commands only around a batch, so it takes the results from wherever they still are, or already are.

use crate::gpu::{Job, Outcome, Staging};
use crate::recording::Recording;
use crate::track::{State, Submission};
use ash::prelude::VkResult;
use ash::vk::{self, Handle as _, QueryResultFlags as Flags};
use framelight_schema::{Call, Command, f};
use framelight_state::Objects;
use std::ops::Range;
use std::sync::Arc;

/// The results of one command, packed.
pub struct QueryResults {
    staging: Arc<Staging>,
    range: Range<u64>,
    pub outcome: Outcome,
}

impl QueryResults {
    /// None until they have arrived.
    pub fn bytes(&self) -> Option<&[u8]> {
        self.outcome.get()?.as_ref().ok()?;
        // SAFETY: the job has finished, and a save keeps the device.
        unsafe { self.staging.bytes() }.get(self.range.start as usize..self.range.end as usize)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    PoolBefore,
    PoolAfter,
    BufferAfter,
}

struct Planned<'a> {
    call: Call<'a>,
    source: Source,
    /// Of one query's results.
    size: u64,
    range: Range<u64>,
}

/// The copies of one batch, in order. None stands for one whose results are nowhere to be had.
pub struct QueryCopies<'a>(Vec<Option<Planned<'a>>>);

impl<'a> QueryCopies<'a> {
    pub fn of(recordings: &'a [Arc<Recording>], submission: &Submission, state: &State) -> Option<Self> {
        if state.journal.is_none() || submission.query_copies.is_empty() {
            return None;
        }
        let mut calls = Vec::new();
        recordings.iter().for_each(|recording| collect_query_calls(recording, &mut calls));
        let copies = calls.iter().enumerate().filter(|(_, call)| call.command() == Command::vkCmdCopyQueryPoolResults);
        let mut end = 0u64;
        let plan = |((position, &call), &later): ((usize, &Call<'a>), &usize)| {
            let (size, count) = (result_size(call, state)?, call.get(f::queryCount).u64());
            let (buffer, start) = (state.objects.id_of(call.get(f::dstBuffer)), call.get(f::dstOffset).u64());
            let written = start..start + count.checked_sub(1)? * call.get(f::stride).u64() + size;
            let is_overwritten = submission.buffer_writes_from(later).any(|(id, bytes)| {
                id == buffer && overlap(&bytes, &written) || state.overlapped_by(id, &bytes).any(|it| it == buffer)
            });
            let are_untouched = |calls: &[Call]| !calls.iter().any(|other| changes_queries(*other, call));
            let source = match is_overwritten {
                false => Source::BufferAfter,
                true if are_untouched(&calls[..position]) => Source::PoolBefore,
                true if are_untouched(&calls[position..]) => Source::PoolAfter,
                true => return None,
            };
            let start = end.next_multiple_of(8);
            end = start + size * count;
            Some(Planned { call, source, size, range: start..end })
        };
        Some(Self(copies.zip(&submission.query_copies).map(plan).collect()))
    }

    /// Adds the command buffers that take the results to those around the batch, and returns one item for each copy.
    pub fn keep(
        &self,
        job: &mut VkResult<Job>,
        before: &mut Vec<vk::CommandBuffer>,
        after: &mut Vec<vk::CommandBuffer>,
    ) -> Vec<Option<QueryResults>> {
        let mut record = || {
            let job = job.as_mut().ok()?;
            let size = self.0.iter().flatten().last()?.range.end;
            let staging = Staging::new(&job.gpu, size).ok()?;
            // SAFETY: it is new. A query that is not available writes nothing.
            unsafe { staging.zero(0..size) };
            job.writes.push(staging.clone());
            for (is_before, list) in [(true, &mut *before), (false, &mut *after)] {
                let here = self.0.iter().flatten().filter(|it| (it.source == Source::PoolBefore) == is_before);
                let here: Vec<_> = here.collect();
                if !here.is_empty() {
                    list.push(job.record(|job, buffer| take(&job.gpu.api, buffer, &here, staging.buffer)).ok()?.0);
                }
            }
            Some((staging, job.outcome.clone()))
        };
        let recorded = record();
        let kept = |planned: &Option<Planned>| {
            let (staging, outcome) = recorded.clone()?;
            Some(QueryResults { staging, range: planned.as_ref()?.range.clone(), outcome })
        };
        self.0.iter().map(kept).collect()
    }
}

fn take(api: &ash::Device, commands: vk::CommandBuffer, copies: &[&Planned], staging: vk::Buffer) {
    use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
    let memory = vk::MemoryBarrier::default().src_access_mask(Access::MEMORY_WRITE);
    let memory = [memory.dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ)];
    let (from, to) = (Stage::ALL_COMMANDS, Stage::ALL_COMMANDS | Stage::HOST);
    // SAFETY: the command buffer is being recorded, outside any pass.
    let barrier = || unsafe { api.cmd_pipeline_barrier(commands, from, to, Default::default(), &memory, &[], &[]) };
    barrier();
    for &&Planned { call, source, size, ref range } in copies {
        let [first, count, flags] = [f::firstQuery, f::queryCount, f::flags].map(|field| call.get(field).u32());
        let [pool, buffer, offset, stride] =
            [f::queryPool, f::dstBuffer, f::dstOffset, f::stride].map(|field| call.get(field).u64());
        if source == Source::BufferAfter {
            let region = |query: u64| vk::BufferCopy {
                src_offset: offset + query * stride,
                dst_offset: range.start + query * size,
                size,
            };
            let regions: Vec<_> = (0..count.into()).map(region).collect();
            // SAFETY: the program's command writes these bytes, and the layer lets every buffer be copied from.
            unsafe { api.cmd_copy_buffer(commands, vk::Buffer::from_raw(buffer), staging, &regions) };
        } else {
            let (pool, flags) = (vk::QueryPool::from_raw(pool), Flags::from_raw(flags));
            // SAFETY: the queries are as the program's own copy finds them, and the staging buffer has room.
            unsafe { api.cmd_copy_query_pool_results(commands, pool, first, count, staging, range.start, size, flags) };
        }
    }
    barrier();
}

fn collect_query_calls<'a>(recording: &'a Recording, calls: &mut Vec<Call<'a>>) {
    let mut secondaries = recording.secondaries.iter();
    for call in recording.calls.iter() {
        if call.command() == Command::vkCmdExecuteCommands {
            let executed = secondaries.by_ref().take(call.get(f::pCommandBuffers).len());
            executed.for_each(|secondary| collect_query_calls(secondary, calls));
        } else if call.get(f::queryPool).bool() {
            calls.push(call);
        }
    }
}

/// Whether a command resets or issues any of the queries that a copy reads.
fn changes_queries(call: Call, copy: Call) -> bool {
    let queries = |call: Call| {
        let first = call.get(f::query).or(call.get(f::firstQuery)).u64();
        first..first + call.get(f::queryCount).or(call.get(f::accelerationStructureCount)).u64().max(1)
    };
    call.command() != Command::vkCmdCopyQueryPoolResults
        && call.get(f::queryPool).handle() == copy.get(f::queryPool).handle()
        && overlap(&queries(call), &queries(copy))
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

/// How many bytes a copy writes for each query, unless that is for the driver to say.
fn result_size(copy: Call, state: &State) -> Option<u64> {
    let pool = state.objects.named_by(copy.get(f::queryPool))?.creation().get(f::pCreateInfo);
    let values = match vk::QueryType::from_raw(pool.get(f::queryType).i32()) {
        vk::QueryType::PIPELINE_STATISTICS => pool.get(f::pipelineStatistics).u32().count_ones(),
        vk::QueryType::TRANSFORM_FEEDBACK_STREAM_EXT => 2,
        vk::QueryType::PERFORMANCE_QUERY_KHR | vk::QueryType::PERFORMANCE_QUERY_INTEL => return None,
        _ => 1,
    };
    let flags = Flags::from_raw(copy.get(f::flags).u32());
    let values = values + u32::from(flags.intersects(Flags::WITH_AVAILABILITY | Flags::WITH_STATUS_KHR));
    (values > 0).then(|| u64::from(values) * if flags.contains(Flags::TYPE_64) { 8 } else { 4 })
}
