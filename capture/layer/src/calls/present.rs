//! Presents: where frames usually end, where the layer keeps what was shown, and where it draws the overlay.

use super::waits::wait_in;
use crate::device::Device;
use crate::gpu::Job;
use crate::intercept::Intercepted;
use crate::record::{Action, Kept};
use crate::threads::Presence;
use crate::timing::own_time;
use crate::track::{EVERYTHING, State};
use ash::vk;
use framelight_link::Place;
use framelight_schema::{Value, f};
use framelight_state::Id;

/// The layer's work between a frame's and its present.
#[derive(Default)]
struct Additions {
    job: Option<(Job, Vec<vk::CommandBuffer>)>,
    /// One for each image, while the journal is open.
    witnesses: Vec<Kept>,
}

/// The caller holds the queue's lock.
pub fn present(device: &Device, intercepted: &Intercepted, queue: usize) {
    let (call, info) = (intercepted.call, intercepted.call.get(f::pPresentInfo));
    let mut state = device.state.lock();
    let targets = info.get(f::pSwapchains).iter().zip(info.get(f::pImageIndices).iter());
    let (windows, images): (Vec<u32>, Vec<Id>) =
        targets.filter_map(|(swapchain, index)| state.swapchain_image(swapchain.handle(), index.u32())).unzip();
    if let Some(why) = state.frames.ends_before_present(&windows) {
        state.end_frame(why);
    }

    state.log_call(intercepted);
    let Additions { job, witnesses } = prepare(&mut state, &images, queue);
    let shown =
        windows.iter().zip(&images).zip(witnesses).map(|((window, image), kept)| (*window, *image, kept)).collect();
    let action =
        state.journal.is_some().then(|| Action::Present { call: state.objects.identify(call), result: 0, shown });
    let ticket = state.journal.as_mut().zip(action).map(|(journal, action)| journal.add_now(action));
    images.iter().for_each(|id| state.image_mut(*id).into_iter().for_each(|image| image.is_with_display = true));
    drop(state);

    // A driver may block this submit, as it would have the present, until the program's work is under way or done.
    let ((), waited) = own_time::outside(|| {
        if let Some((job, buffers)) = &job {
            Presence::current().move_to(Place::Driver);
            // SAFETY: the queue's lock is held, and the semaphores are the program's own.
            unsafe { submit_between(job, buffers, call.slots()[0], info.get(f::pWaitSemaphores)) };
        }
        intercepted.forward();
    });

    let mut state = device.state.lock();
    job.into_iter().for_each(|(job, _)| state.jobs.keep(job));
    if let (Some(journal), Some(ticket)) = (&mut state.journal, ticket) {
        journal.complete(ticket, waited.clone(), intercepted.result().as_raw());
    }
    state.frames.ledger.add_wait(wait_in(call, waited));
    if let Some(why) = state.frames.present(&windows) {
        state.end_frame(why);
    }
}

fn prepare(state: &mut State, images: &[Id], queue: usize) -> Additions {
    // A capture that ended within this frame may not have read the image yet, and cannot once the display has it.
    let awaited = state.endangered_by(images.iter().map(|image| (*image, EVERYTHING)));
    if state.journal.is_some() {
        state.make_room(state.copies.growth_for(state.size_of_copies(images)));
    } else if !state.wants_overlay() && awaited.is_empty() {
        return Additions::default();
    }
    let mut job = state.jobs.take(&state.gpu, state.queues[queue].family);
    let (mut buffers, mut witnesses) = (Vec::new(), Vec::new());
    // An image may be presented again as it came back.
    if let Ok(job) = &mut job {
        buffers.extend(images.iter().filter_map(|image| state.erase_overlay(*image, job)));
    }
    if state.journal.is_some() {
        let (kept, buffer) = state.preserve(images, &mut job, None);
        witnesses = kept;
        buffers.extend(buffer);
    } else if !awaited.is_empty() {
        buffers.extend(state.preserve(&awaited, &mut job, None).1);
    }
    if let (Ok(job), true) = (&mut job, state.wants_overlay()) {
        buffers.extend(images.iter().filter_map(|image| state.draw_overlay(*image, job)));
    }
    let job = job.ok().filter(|_| !buffers.is_empty());
    let timed = |mut job| {
        let buffers = state.timed_as_own(&mut job, buffers);
        (job, buffers)
    };
    Additions { job: job.map(timed), witnesses }
}

/// Runs command buffers between the work that a present waits for and the present, by waiting for its semaphores and
/// signalling them again.
///
/// # Safety
/// The queue's lock is held, and `semaphores` is the present's list.
unsafe fn submit_between(job: &Job, buffers: &[vk::CommandBuffer], queue: u64, semaphores: Value) {
    // SAFETY: passed on to the caller.
    unsafe {
        let semaphores = semaphores.as_slice::<vk::Semaphore>();
        let stages = vec![vk::PipelineStageFlags::ALL_COMMANDS; semaphores.len()];
        let batch = vk::SubmitInfo::default()
            .wait_semaphores(semaphores)
            .wait_dst_stage_mask(&stages)
            .command_buffers(buffers)
            .signal_semaphores(semaphores);
        job.submit(queue, &[batch]);
        if semaphores.is_empty() {
            // The program has waited for its work itself, so nothing orders the present after the copy.
            job.wait_briefly();
        }
    }
}
