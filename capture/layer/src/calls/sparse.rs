//! Binding the pages of sparse resources. To a capture, that is a write of whatever the new pages hold.
//!
//! A bind is ordered with submits only by semaphores. So where copies are needed, each batch becomes three: a submit
//! that takes its waits and copies, the bind, and a submit that copies again and gives its signals.

use super::submit::flight;
use crate::device::Device;
use crate::gpu::Job;
use crate::intercept::Intercepted;
use crate::record::{Action, BRIEFLY, Kept};
use crate::track::{EVERYTHING, Flight, State};
use ash::prelude::VkResult;
use ash::vk::{self, Handle as _};
use framelight_schema::{Struct, Value, f};
use framelight_state::sparse::binds;
use framelight_state::{Id, Objects};
use parking_lot::MutexGuard;

/// The layer's copies before and after one batch.
type Copies = [Option<vk::CommandBuffer>; 2];

/// The caller holds the queue's lock.
pub fn bind(device: &Device, intercepted: &Intercepted, queue: usize) {
    let (call, mut state) = (intercepted.call, device.state.lock());
    let (batches, fence) = (call.get(f::pBindInfo), call.get(f::fence).handle());
    let all = resources_of(&state, batches);
    let readers: Vec<_> = all.iter().flat_map(|id| state.readers_of(*id)).collect();
    // Pages must not go from under a copy on another queue.
    MutexGuard::unlocked(&mut state, || device.wait_for(&readers, BRIEFLY));
    let family = state.queues[queue].family;
    let is_wanted = state.journal.is_some() || !state.endangered_by(all.iter().map(|id| (*id, EVERYTHING))).is_empty();
    let mut job = match is_wanted && device.gpu.can_copy(family) {
        true => state.jobs.take(&device.gpu, family),
        false => Err(vk::Result::ERROR_FEATURE_NOT_PRESENT),
    };
    let mut contents = Vec::new();
    let copies: Vec<Copies> =
        batches.iter().map(|batch| follow(&mut state, batch, queue, &mut job, &mut contents)).collect();
    // The end of a bind says nothing of the submits before it, so binds count as a queue of their own.
    let binds_queue = usize::MAX - queue;
    let fenced = (fence != 0).then(|| Flight { queue: binds_queue, fence, ..Flight::default() });
    for flight in batches.iter().map(|batch| flight(batch, binds_queue)).chain(fenced) {
        state.add_flight(flight);
    }
    state.log_call(intercepted);
    let action = state.journal.is_some().then(|| Action::SparseBind { call: state.objects.identify(call), contents });
    state.journal.as_mut().zip(action).map(|(journal, action)| journal.add_now(action));
    drop(state);

    let Some(mut job) = job.ok().filter(|_| copies.iter().flatten().any(Option::is_some)) else { return };
    let handle = vk::Queue::from_raw(call.slots()[0]);
    // SAFETY: the queue's lock is held, the batches and the fence are the program's, and the copies are the job's.
    unsafe {
        let sent = batches.iter().zip(copies).try_for_each(|(batch, copies)| send(&mut job, handle, batch, copies));
        let sent = sent.and_then(|()| device.gpu.api.queue_submit(handle, &[], vk::Fence::from_raw(fence)));
        intercepted.answer(sent.err().unwrap_or(vk::Result::SUCCESS));
        job.submit(handle.as_raw(), &[]);
    }
    device.state.lock().jobs.keep(job);
}

fn resources_of(state: &State, batches: Value) -> Vec<Id> {
    let mut ids: Vec<Id> = batches.iter().flat_map(binds).map(|bind| state.objects.id_of(bind.resource)).collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}

/// Moves the state past a batch. While a journal is open, adds what its resources then hold to `contents`.
fn follow(
    state: &mut State,
    batch: Value,
    queue: usize,
    job: &mut VkResult<Job>,
    contents: &mut Vec<(Id, Kept)>,
) -> Copies {
    // A copy moves an image's layout, under the reads of the queue that is using it.
    let is_foreign = |id: &Id| {
        state.resources.get(id).is_some_and(|it| it.image.is_some() && it.home.is_some_and(|home| home != queue))
    };
    let (foreign, ids): (Vec<Id>, Vec<Id>) = resources_of(state, batch).into_iter().partition(is_foreign);
    let missing = Kept::Missing("its pages were bound on another queue than the one that uses it".into());
    for id in foreign {
        state.keyframes.iter_mut().for_each(|keyframe| _ = keyframe.contents.entry(id).or_insert(missing.clone()));
        contents.push((id, missing.clone()));
    }
    let endangered = state.endangered_by(ids.iter().map(|id| (*id, EVERYTHING)));
    let before = state.preserve(&endangered, job, None).1;
    for bind in binds(batch) {
        state.bind_pages(state.objects.id_of(bind.resource), &bind.area, state.objects.id_of(bind.memory));
    }
    if state.journal.is_none() {
        return [before, None];
    }
    let (kept, after) = state.preserve(&ids, job, None);
    contents.extend(ids.into_iter().zip(kept));
    [before, after]
}

/// # Safety
/// The queue's lock is held, the batch is a valid `VkBindSparseInfo`, and the copies are valid on the queue.
unsafe fn send(job: &mut Job, queue: vk::Queue, batch: Value, [before, after]: Copies) -> VkResult<()> {
    let gpu = job.gpu.clone();
    let values = batch.next(Struct::VkTimelineSemaphoreSubmitInfo);
    let has_timelines =
        values.get(f::waitSemaphoreValueCount).bool() || values.get(f::signalSemaphoreValueCount).bool();
    let values_of = |list| values.get(list).iter().map(Value::u64).collect::<Vec<_>>();
    let handles_of = |list| batch.get(list).iter().map(|it| vk::Semaphore::from_raw(it.handle())).collect::<Vec<_>>();
    let timeline = |waits, signals| {
        vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(waits).signal_semaphore_values(signals)
    };
    let (waits, signals) = (values_of(f::pWaitSemaphoreValues), values_of(f::pSignalSemaphoreValues));
    let (wait_for, signal) = (handles_of(f::pWaitSemaphores), handles_of(f::pSignalSemaphores));
    // SAFETY: passed on to the caller. The job keeps its semaphores until all three steps have run.
    unsafe {
        // Only a timeline may be waited for while its own signal depends on one that is yet to be submitted.
        let mut semaphore = || {
            let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
            let info = vk::SemaphoreCreateInfo::default();
            let made = gpu.api.create_semaphore(&if has_timelines { info.push_next(&mut kind) } else { info }, None);
            job.scratch.own(made, ash::Device::destroy_semaphore)
        };
        let (copied, bound) = ([semaphore()?], [semaphore()?]);
        let submit = |wait_for: &[_], copy: Option<_>, signal: &[_], mut values: vk::TimelineSemaphoreSubmitInfo| {
            let stages = vec![vk::PipelineStageFlags::ALL_COMMANDS; wait_for.len()];
            let info = vk::SubmitInfo::default().wait_semaphores(wait_for).wait_dst_stage_mask(&stages);
            let info = info.command_buffers(copy.as_slice()).signal_semaphores(signal);
            let info = if has_timelines { info.push_next(&mut values) } else { info };
            gpu.api.queue_submit(queue, &[info], vk::Fence::null())
        };
        submit(&wait_for, before, &copied, timeline(&waits, &[1]))?;
        let mut between = timeline(&[1], &[1]);
        let bind = vk::BindSparseInfo { p_next: std::ptr::null(), ..batch.as_slice::<vk::BindSparseInfo>()[0] };
        let bind = bind.wait_semaphores(&copied).signal_semaphores(&bound);
        let bind = if has_timelines { bind.push_next(&mut between) } else { bind };
        gpu.api.queue_bind_sparse(queue, &[bind], vk::Fence::null())?;
        submit(&bound, after, &signal, timeline(&[1], &signals))
    }
}
