//! Submits: where the layer learns what work will write, and gets its copies in first.

use crate::crash::Watch;
use crate::device::Device;
use crate::gpu::{Job, Outcome, Owner};
use crate::instance::has_made_a_surface;
use crate::intercept::Intercepted;
use crate::record::{Action, QueryCopies, QueryResults};
use crate::recording::{CommandBuffer, Recording};
use crate::track::{Flight, State, Submission};
use ash::vk::{self, Handle as _};
use framelight_schema::{Call, Calls, Struct, Value, Verbatim, f};
use std::sync::Arc;

/// The layer's command buffers around those of one batch.
#[derive(Default)]
struct Additions {
    before: Vec<vk::CommandBuffer>,
    after: Vec<vk::CommandBuffer>,
}

/// What is decided before the driver gets the submit.
#[derive(Default)]
struct Plan {
    additions: Vec<Additions>,
    job: Option<Result<Job, vk::Result>>,
    recordings: Vec<Arc<Recording>>,
    query_results: Vec<Option<QueryResults>>,
    has_ending_label: bool,
}

/// The caller holds the queue's lock.
pub fn submit(device: &Device, intercepted: &Intercepted, queue: usize) {
    let call = intercepted.call;
    let mut state = device.state.lock();
    end_frame_if_drawing_starts_over(&mut state, call.get(f::pSubmits));
    let mut plan = Plan::default();
    let batches = call.get(f::pSubmits);
    if state.journal.is_some() {
        state.scan_for(&recordings_of(batches));
        state.make_room(0);
    }
    batches.iter().for_each(|batch| plan.add_batch(&mut state, batch, queue));
    if call.get(f::fence).bool() {
        state.add_flight(Flight { queue, fence: call.get(f::fence).handle(), ..Flight::default() });
    }
    let (draws, dispatches) = plan.recordings.iter().fold((0, 0), |sum, it| (sum.0 + it.draws, sum.1 + it.dispatches));
    state.frames.draws += draws;
    state.frames.dispatches += dispatches;
    let ticket = state.journal.is_some().then(|| {
        let timing = plan.time(&mut state, batches, queue);
        let (recordings, query_results) = (plan.recordings.clone(), std::mem::take(&mut plan.query_results));
        let action = Action::Submit { call: state.objects.identify(call), recordings, query_results, timing };
        state.journal.as_mut().map(|journal| journal.add_now(action))
    });
    let watched = device.watch.as_ref().map(|watch| (watch, plan.watch(watch, &mut state, intercepted, queue)));
    drop(state);

    let job = plan.job.and_then(Result::ok);
    // SAFETY: the additions are valid on this queue, whose lock is held.
    unsafe {
        let has_succeeded =
            if job.is_some() { forward_with(intercepted, &plan.additions) } else { intercepted.forward() };
        if let Some(job) = &job {
            if has_succeeded {
                job.submit(call.slots()[0], &[]);
            } else {
                let _ = job.outcome.set(Err(intercepted.result()));
            }
        }
    }

    if let Some((watch, batches)) = watched
        && ![vk::Result::SUCCESS, vk::Result::ERROR_DEVICE_LOST].contains(&intercepted.result())
    {
        watch.withdraw(queue, &batches);
    }

    let mut state = device.state.lock();
    if let Some(job) = job {
        let outcome = job.outcome.clone();
        state.jobs.keep(job);
        if state.frames.ends_with_submit(draws + dispatches > 0, plan.has_ending_label, has_made_a_surface()).is_some()
        {
            device.settle_last_submit(&mut state, queue, &outcome);
        }
    }
    if let (Some(journal), Some(Some(ticket))) = (&mut state.journal, ticket) {
        journal.complete(ticket, intercepted.in_driver(), 0);
    }
    if let Some(why) =
        state.frames.ends_with_submit(draws + dispatches > 0, plan.has_ending_label, has_made_a_surface())
    {
        state.end_frame(why);
    }
    state.close_whole_captures();
}

fn end_frame_if_drawing_starts_over(state: &mut State, batches: Value) {
    if !state.frames.heeds_drawing() {
        return;
    }
    let drawn = Submission::of(&recordings_of(batches), state).windows_drawn(state);
    if let Some(why) = state.frames.windows.drawing_starts_over(&drawn) {
        state.end_frame(why);
    }
}

/// What the command buffers of a submit that is under way hold.
fn recordings_of(batches: Value) -> Vec<Arc<Recording>> {
    // SAFETY: the program is submitting them.
    batches.iter().flat_map(command_buffers).map(|handle| unsafe { CommandBuffer::recording_of(handle) }).collect()
}

/// The command buffers of a `VkSubmitInfo` or a `VkSubmitInfo2`.
fn command_buffers(batch: Value<'_>) -> impl Iterator<Item = u64> {
    let items = batch.get(f::pCommandBuffers).or(batch.get(f::pCommandBufferInfos)).iter();
    items.map(|item| item.get(f::commandBuffer).or(item).handle())
}

pub(super) fn flight(batch: Value, queue: usize) -> Flight {
    let timeline = batch.next(Struct::VkTimelineSemaphoreSubmitInfo);
    let semaphores = |handles, infos, values| {
        let items = batch.get(handles).or(batch.get(infos)).iter().enumerate();
        let value = |index, item: Value| item.get(f::value).or(timeline.get(values).at(index)).u64();
        items.map(|(index, item)| (item.get(f::semaphore).or(item).handle(), value(index, item))).collect()
    };
    Flight {
        queue,
        waits: semaphores(f::pWaitSemaphores, f::pWaitSemaphoreInfos, f::pWaitSemaphoreValues),
        signals: semaphores(f::pSignalSemaphores, f::pSignalSemaphoreInfos, f::pSignalSemaphoreValues),
        ..Flight::default()
    }
}

impl Plan {
    fn job(&mut self, state: &mut State, queue: usize) -> &mut Result<Job, vk::Result> {
        self.job.get_or_insert_with(|| state.jobs.take(&state.gpu, state.queues[queue].family))
    }

    fn add_batch(&mut self, state: &mut State, batch: Value, queue: usize) {
        let first = self.recordings.len();
        self.recordings.extend(recordings_of(batch));
        let submission = Submission::of(&self.recordings[first..], state);
        self.has_ending_label |= state.frames.ending_label().is_some_and(|label| submission.has_label(label));

        // Within the batch, the copies come after its waits, and so after other queues' writes.
        let mut endangered = state.endangered_by(submission.changes(state));
        if !endangered.is_empty() && state.make_room(state.copies.growth_for(state.size_of_copies(&endangered))) {
            endangered = state.endangered_by(submission.changes(state));
        }
        let mut additions = Additions::default();
        for image in state.overlaid_images(&submission) {
            let job = self.job(state, queue).as_mut().ok();
            additions.before.extend(job.and_then(|job| state.erase_overlay(image, job)));
        }
        if !endangered.is_empty() {
            let job = self.job(state, queue);
            additions.before.extend(state.preserve(&endangered, job, None).1);
        }
        if self.recordings[first..].iter().any(|recording| !recording.structure_changes.is_empty()) {
            let recordings = self.recordings[first..].to_vec();
            let job = self.job(state, queue);
            additions.before.extend(state.apply_builds(&recordings, job));
        }
        if let Some(copies) = QueryCopies::of(&self.recordings[first..], &submission, state) {
            let job = self.job.get_or_insert_with(|| state.jobs.take(&state.gpu, state.queues[queue].family));
            self.query_results.extend(copies.keep(job, &mut additions.before, &mut additions.after));
        }
        self.additions.push(additions);

        if let Some(journal) = &mut state.journal {
            journal.late.wait_for_events(journal.end(), &submission.unset_events);
        }
        let writes = state.apply(submission, queue);
        let flight = Flight { writes, ..flight(batch, queue) };
        state.note_semaphores(&flight);
        state.add_flight(flight);
    }

    /// Puts the queue's checkpoints around each batch, and returns the batches' numbers.
    fn watch(&mut self, watch: &Watch, state: &mut State, intercepted: &Intercepted, queue: usize) -> Vec<u32> {
        let mut logged = Vec::new();
        for (index, batch) in intercepted.call.get(f::pSubmits).iter().enumerate() {
            let is_protected = batch.next(Struct::VkProtectedSubmitInfo).get(f::protectedSubmit).bool()
                || batch.get(f::flags).has(vk::SubmitFlags::PROTECTED.as_raw().into());
            let job = self.job(state, queue).as_mut().ok().filter(|_| !is_protected);
            let (batch, frame) = watch.add_batch(queue, &recordings_of(batch), job);
            if let Some([before, after]) = frame {
                self.additions[index].before.insert(0, before);
                self.additions[index].after.push(after);
            }
            logged.push(batch);
        }
        let numbers = logged.iter().map(|batch| batch.number).collect();
        watch.log_submit(&state.objects.identify(intercepted.call), intercepted.start, logged);
        numbers
    }

    /// Puts timestamps around the layer's copies and the program's command buffers.
    fn time(&mut self, state: &mut State, batches: Value, queue: usize) -> Option<Outcome> {
        let has_work = |batch| command_buffers(batch).next().is_some();
        let last = batches.iter().rposition(has_work)?;
        self.job(state, queue);
        let job = self.job.as_mut()?.as_mut().ok()?;
        let waits = |batch: Value| !batch.get(f::pWaitSemaphores).or(batch.get(f::pWaitSemaphoreInfos)).is_empty();
        for (index, additions) in
            self.additions.iter_mut().enumerate().filter(|(index, _)| has_work(batches.at(*index)))
        {
            if !additions.before.is_empty() {
                additions.before.splice(0..0, job.mark(Owner::Layer));
            }
            additions.before.extend(job.mark(Owner::Program));
            if batches.iter().take(last + 1).skip(index + 1).any(waits) {
                additions.after.splice(0..0, job.mark(Owner::Nobody));
            }
        }
        self.additions[last].after.insert(0, job.last_mark()?);
        state.frames.ledger.add_run(job.outcome.clone());
        Some(job.outcome.clone())
    }
}

/// # Safety
/// The additions are valid on the call's queue.
unsafe fn forward_with(intercepted: &Intercepted, additions: &[Additions]) -> bool {
    let mut copy = Calls::default();
    copy.record(intercepted.call, &mut Verbatim);
    for (index, additions) in additions.iter().enumerate() {
        let original = intercepted.call.get(f::pSubmits).at(index);
        let mut batch = copy.edit(0).get(f::pSubmits).at(index);
        // It has a mask for each command buffer, which says nothing on a single device.
        batch.remove_next(Struct::VkDeviceGroupSubmitInfo);
        let own = command_buffers(original).map(vk::CommandBuffer::from_raw);
        let all: Vec<_> = additions.before.iter().copied().chain(own).chain(additions.after.iter().copied()).collect();
        let infos: Vec<_> =
            all.iter().map(|buffer| vk::CommandBufferSubmitInfo::default().command_buffer(*buffer)).collect();
        // SAFETY: a batch has one of these two arrays, with elements of this type.
        unsafe {
            batch.set_array(f::pCommandBuffers, &all);
            batch.set_array(f::pCommandBufferInfos, &infos);
        }
    }
    // SAFETY: the copy is the program's call, with the additions.
    unsafe { intercepted.forward_with(copy.get(0).map_or(intercepted.call.slots(), Call::slots)) }
}
