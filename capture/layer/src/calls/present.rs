//! Presents: where frames usually end, and where the layer keeps what was shown.

use crate::device::Device;
use crate::intercept::Intercepted;
use crate::record::{Action, Kept};
use crate::track::State;
use ash::vk;
use framelight_schema::{Value, f};
use framelight_state::Id;
use std::time::Instant;

/// The caller holds the queue's lock.
pub fn present(device: &Device, intercepted: &Intercepted, queue: usize) {
    let info = intercepted.call.get(f::pPresentInfo);
    let mut state = device.state.lock();
    let targets = info.get(f::pSwapchains).iter().zip(info.get(f::pImageIndices).iter());
    let (windows, images): (Vec<u32>, Vec<Id>) =
        targets.filter_map(|(swapchain, index)| state.swapchain_image(swapchain.handle(), index.u32())).unzip();
    if let Some(why) = state.frames.ends_before_present(&windows) {
        state.end_frame(why);
    }

    let start = Instant::now();
    let mut ticket = None;
    let mut witness_job = None;
    if state.journal.is_some() {
        let mut job = {
            let State { jobs, gpu, queues, .. } = &mut *state;
            jobs.take(gpu, queues[queue].family)
        };
        let (kept, buffer): (Vec<Kept>, _) = state.preserve(&images, &mut job, None);
        witness_job = job.ok().zip(buffer);
        let shown =
            windows.iter().zip(&images).zip(kept).map(|((window, image), kept)| (*window, *image, kept)).collect();
        let action = Action::Present { call: state.objects.identify(intercepted.call), result: 0, shown };
        ticket = state.journal.as_mut().map(|journal| journal.add_now(action));
    }
    images.iter().for_each(|id| state.image_mut(*id).into_iter().for_each(|image| image.is_with_display = true));
    drop(state);

    // A driver may block this submit, as it would have the present, until the program's work is under way or done.
    let submit_start = Instant::now();
    if let Some((job, buffer)) = &witness_job {
        // SAFETY: the queue's lock is held, and the semaphores are the program's own.
        unsafe { submit_between(job, *buffer, intercepted.call.slots()[0], info.get(f::pWaitSemaphores)) };
    }
    intercepted.forward();
    let waited = submit_start.elapsed();

    let mut state = device.state.lock();
    witness_job.into_iter().for_each(|(job, _)| state.jobs.keep(job));
    if let (Some(journal), Some(ticket)) = (&mut state.journal, ticket) {
        journal.complete(ticket, waited, intercepted.result().as_raw());
    }
    state.frames.wait_time += waited;
    state.frames.layer_time += start.elapsed().saturating_sub(waited);
    if let Some(why) = state.frames.present(&windows) {
        state.end_frame(why);
    }
}

/// Runs a copy between the work that a present waits for and the present, by waiting for its semaphores and
/// signalling them again.
///
/// # Safety
/// The queue's lock is held, and `semaphores` is the present's list.
unsafe fn submit_between(job: &crate::gpu::Job, buffer: vk::CommandBuffer, queue: u64, semaphores: Value) {
    // SAFETY: passed on to the caller.
    unsafe {
        let semaphores = semaphores.as_slice::<vk::Semaphore>();
        let (stages, buffers) = (vec![vk::PipelineStageFlags::ALL_COMMANDS; semaphores.len()], [buffer]);
        let batch = vk::SubmitInfo::default()
            .wait_semaphores(semaphores)
            .wait_dst_stage_mask(&stages)
            .command_buffers(&buffers)
            .signal_semaphores(semaphores);
        job.submit(queue, &[batch]);
        if semaphores.is_empty() {
            // The program has waited for its work itself, so nothing orders the present after the copy.
            job.wait_briefly();
        }
    }
}
