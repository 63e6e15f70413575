//! Copies of what builds read. They are taken within the program's command buffer, since the commands around a
//! build may write its inputs, and at all times, since programs free them at once.

use crate::device::Device;
use crate::gpu::{Gpu, Job, Outcome, Shelf, Slot};
use crate::track::State;
use ash::vk::{self, AccessFlags as Access, Handle as _, PipelineStageFlags as Stage};
use framelight_schema::{Call, f};
use framelight_state::rays::{Build, Change, Input, Piece, TOP_LEVEL, changes};
use framelight_state::{Id, Objects};
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::{Arc, Weak};

/// No input needs more. A copy keeps each address's remainder.
const ALIGNMENT: u64 = 16;
const USAGE_SCRATCH: u64 = 0x20;
const USAGE_BUILD_INPUT: u64 = 0x8_0000;
const MOST_REMEMBERED_BUFFERS: usize = 1 << 16;

/// One recorded command that changes structures.
pub struct Noted {
    pub(super) changes: Vec<Change>,
    /// One for each change that is a build.
    pub(super) builds: Vec<Arc<Build>>,
    copy: Result<(Arc<[Piece]>, Slot), String>,
    last_submitted: Mutex<Weak<Inputs>>,
}

/// What one command read, the one time that it ran.
pub struct Inputs {
    pub pieces: Arc<[Piece]>,
    /// With the job after which the bytes are there. `None` if they were lost.
    place: Mutex<Option<(Slot, Outcome)>>,
}

/// Records a copy of a command's inputs.
///
/// # Safety
/// `call` is a copy of the command that the program is about to record into `buffer`.
pub unsafe fn note(device: &Device, buffer: u64, call: Call) -> Arc<Noted> {
    let (changes, mut builds, mut state) = (changes(call), Vec::new(), device.state.lock());
    for change in &changes {
        if let Change::Build { build, scratch, .. } = change {
            builds.push(Arc::new(build.clone()));
            let scratch = state.buffer_at(*scratch, USAGE_SCRATCH);
            state.rays.known.scratch.extend(scratch.map(|(id, _)| id));
        }
    }
    let copy = state.ranges_read_by(&builds).and_then(|ranges| {
        let mut size = 0u64;
        let place = |(_, range): &(Id, Range<u64>)| {
            let input = Input { address: range.start, size: range.end - range.start };
            let offset = size.next_multiple_of(ALIGNMENT) + input.address % ALIGNMENT;
            size = offset + input.size;
            Piece { input, offset }
        };
        let pieces: Arc<[Piece]> = ranges.iter().map(place).collect();
        let is_top = builds.iter().any(|build| build.level == TOP_LEVEL);
        let shelf = if is_top { &mut state.rays.top_shelf } else { &mut state.rays.shelf };
        let slot = shelf.take(&device.gpu, size).map_err(|it| format!("its inputs could not be copied: {it}"))?;
        let copies = ranges.iter().zip(&*pieces).map(|((id, _), Piece { input, offset })| {
            let source = &state.resources[id];
            let src_offset = input.address - source.address.unwrap_or(0);
            let region = vk::BufferCopy { src_offset, dst_offset: slot.offset + offset, size: input.size };
            (vk::Buffer::from_raw(source.handle), region)
        });
        // SAFETY: a build is outside any pass, its inputs outlive its run, and the recording holds the slot.
        unsafe { record_copies(&device.gpu, vk::CommandBuffer::from_raw(buffer), copies.collect(), &slot) };
        Ok((pieces, slot))
    });
    Arc::new(Noted { changes, builds, copy, last_submitted: Mutex::default() })
}

/// # Safety
/// `buffer` is being recorded, outside any pass, and the regions lie within their sources and the slot.
unsafe fn record_copies(gpu: &Gpu, buffer: vk::CommandBuffer, copies: Vec<(vk::Buffer, vk::BufferCopy)>, to: &Slot) {
    if copies.is_empty() {
        return;
    }
    let barrier = |from, written, to, access| {
        let memory = vk::MemoryBarrier::default().src_access_mask(written).dst_access_mask(access);
        // SAFETY: passed on to the caller.
        unsafe { gpu.api.cmd_pipeline_barrier(buffer, from, to, Default::default(), &[memory], &[], &[]) };
    };
    barrier(Stage::ALL_COMMANDS, Access::MEMORY_WRITE, Stage::TRANSFER, Access::TRANSFER_READ | Access::TRANSFER_WRITE);
    for (source, region) in copies {
        // SAFETY: passed on to the caller. The layer lets every buffer be copied from.
        unsafe { gpu.api.cmd_copy_buffer(buffer, source, to.block.buffer, &[region]) };
    }
    barrier(Stage::TRANSFER, Access::TRANSFER_WRITE, Stage::ALL_COMMANDS | Stage::HOST, Access::HOST_READ);
}

impl State {
    /// The live buffer that holds an address, with its own addresses. The usage tells it from others in the same
    /// memory, which the program is free to destroy.
    fn buffer_at(&mut self, address: u64, usage: u64) -> Option<(Id, Range<u64>)> {
        let holder = |id: &Id| {
            let buffer = self.resources.get(id)?;
            let range = buffer.address?..buffer.address? + buffer.buffer_size;
            let has_memory = || buffer.binding.is_none_or(|binding| self.objects.is_alive(binding.memory));
            let has_usage = || {
                let info = self.objects.creation(*id).map(|call| call.get(f::pCreateInfo));
                info.is_some_and(|it| framelight_state::buffer::usage(it).has(usage))
            };
            (range.contains(&address) && self.objects.is_alive(*id) && has_memory() && has_usage())
                .then_some((*id, range))
        };
        let remembered = self.rays.buffers.range(..=address).next_back().and_then(|(_, id)| holder(id));
        let (id, range) = remembered.or_else(|| self.resources.keys().filter_map(holder).max_by_key(|it| it.1.end))?;
        if self.rays.buffers.len() > MOST_REMEMBERED_BUFFERS {
            self.rays.buffers.clear();
        }
        self.rays.buffers.insert(address, id);
        Some((id, range))
    }

    /// The addresses to copy, by buffer, each once.
    fn ranges_read_by(&mut self, builds: &[Arc<Build>]) -> Result<Vec<(Id, Range<u64>)>, String> {
        let mut ranges = Vec::new();
        for build in builds {
            for Input { address, size } in build.inputs() {
                let (id, whole) = self
                    .buffer_at(address, USAGE_BUILD_INPUT)
                    .ok_or("it was built from an address that is in no buffer")?;
                // Only the GPU can follow pointers. They often lead into their own buffer.
                let part = address..address.saturating_add(size).min(whole.end);
                ranges.push((id, if build.follows_pointers() { whole } else { part }));
            }
        }
        ranges.sort_unstable_by_key(|(id, range)| (*id, range.start));
        ranges.dedup_by(|(id, range), (kept_id, kept)| {
            let joins = id == kept_id && range.start <= kept.end;
            if joins {
                kept.end = kept.end.max(range.end);
            }
            joins
        });
        Ok(ranges)
    }
}

impl Noted {
    /// The inputs of the run that `job` follows, and those of the run before.
    pub(super) fn submitted(&self, job: &mut Result<Job, vk::Result>) -> Result<(Arc<Inputs>, Weak<Inputs>), String> {
        let (pieces, slot) = self.copy.clone()?;
        let job = job.as_mut().map_err(|error| format!("its inputs could not be copied: {error}"))?;
        job.writes.push(slot.block.clone());
        let inputs = Arc::new(Inputs { pieces, place: Mutex::new(Some((slot, job.outcome.clone()))) });
        let last = std::mem::replace(&mut *self.last_submitted.lock(), Arc::downgrade(&inputs));
        Ok((inputs, last))
    }
}

impl Inputs {
    /// Records, into one of a job's buffers, a move to a new slot.
    pub(super) fn move_away(&self, shelf: &mut Shelf, job: &mut Job, buffer: vk::CommandBuffer) {
        let mut place = self.place.lock();
        let Some((from, _)) = place.take_if(|(slot, _)| slot.size > 0) else { return };
        let Ok(to) = shelf.take(&job.gpu, from.size) else { return };
        let region = vk::BufferCopy { src_offset: from.offset, dst_offset: to.offset, size: from.size };
        // SAFETY: the slots are distinct and of one size, and the job holds both.
        unsafe { record_copies(&job.gpu, buffer, vec![(from.block.buffer, region)], &to) };
        job.writes.extend([from.block, to.block.clone()]);
        *place = Some((to, job.outcome.clone()));
    }

    /// The bytes, or `None` if they were lost. `wait` is given the job that has to finish first.
    pub fn read<E>(&self, wait: impl Fn(&Outcome) -> Result<(), E>) -> Result<Option<Vec<u8>>, E> {
        loop {
            let place = self.place.lock();
            let Some((slot, outcome)) = place.clone() else { return Ok(None) };
            if let Some(Ok(_)) = outcome.get() {
                // SAFETY: the copy has finished, and no other can start while the lock is held.
                return Ok(Some(unsafe { slot.block.bytes() }[slot.offset as usize..][..slot.size as usize].to_vec()));
            }
            drop(place);
            wait(&outcome)?;
        }
    }
}
