//! Calls through which the program learns that work has finished, or lets work begin.

use super::journal;
use crate::device::Device;
use crate::intercept::{Intercepted, is_active};
use ash::vk::{self, Handle as _};
use framelight_schema::{Command, Value, f};
use framelight_state::Objects;

pub fn wait(device: &Device, intercepted: &Intercepted) {
    let has_succeeded = intercepted.forward();
    if !is_active() {
        return;
    }
    let call = intercepted.call;
    let (fences, semaphores) = if has_succeeded { signalled(device, intercepted) } else { Default::default() };
    let mut state = device.state.lock();
    if !call.name().starts_with("vkGet") {
        state.frames.wait_time += intercepted.driver_time();
        journal(&mut state, intercepted);
    }
    if let Some(index) = call
        .get(f::pImageIndex)
        .present()
        .filter(|_| has_succeeded || intercepted.result() == vk::Result::SUBOPTIMAL_KHR)
    {
        let swapchain = call.get(f::pAcquireInfo).or(call.arguments()).get(f::swapchain).handle();
        let image = state.swapchain_image(swapchain, index.u32()).and_then(|(_, image)| state.image_mut(image));
        image.into_iter().for_each(|image| image.is_with_display = false);
    } else if has_succeeded {
        let idle_queue = state.queue_index(call.get(f::queue).handle());
        let writes = state.flights.land(|_, flight| {
            call.command() == Command::vkDeviceWaitIdle
                || idle_queue == Some(flight.queue)
                || fences.contains(&flight.fence)
                || flight.signals_up_to(&semaphores)
        });
        state.settle(writes);
    }
    state.frames.layer_time += intercepted.start.elapsed().saturating_sub(intercepted.driver_time());
}

/// The fences that a successful call has seen signalled, and the values that it has seen semaphores reach.
fn signalled(device: &Device, intercepted: &Intercepted) -> (Vec<u64>, Vec<(u64, u64)>) {
    const WAIT_ANY: u64 = 1;
    let call = intercepted.call;
    let info = call.get(f::pWaitInfo);
    // SAFETY: the fences and semaphores are those that the program is waiting for.
    unsafe {
        let is_set = |fence: &u64| device.gpu.api.get_fence_status(vk::Fence::from_raw(*fence)) == Ok(true);
        let current = |semaphore: u64| {
            let mut value = 0u64;
            device.invoke(Command::vkGetSemaphoreCounterValue, &[semaphore, (&raw mut value) as u64]);
            value
        };
        match call.command() {
            Command::vkGetFenceStatus => (vec![call.get(f::fence).handle()], Vec::new()),
            Command::vkWaitForFences => {
                let fences = call.get(f::pFences).iter().map(Value::handle);
                (fences.filter(|fence| call.get(f::waitAll).bool() || is_set(fence)).collect(), Vec::new())
            }
            Command::vkGetSemaphoreCounterValue => {
                (Vec::new(), vec![(call.get(f::semaphore).handle(), call.get(f::pValue).u64())])
            }
            _ => {
                let pairs = info.get(f::pSemaphores).iter().map(Value::handle).zip(info.get(f::pValues).iter());
                let reached = |(it, value): (u64, Value)| {
                    (it, if info.get(f::flags).has(WAIT_ANY) { current(it) } else { value.u64() })
                };
                (Vec::new(), pairs.map(reached).collect())
            }
        }
    }
}

/// An event or a query's result tells the program that some part of the work has finished, but not the layer which.
pub fn glimpse(device: &Device, intercepted: &Intercepted) {
    if intercepted.forward() || intercepted.result() == vk::Result::EVENT_SET {
        let mut state = device.state.lock();
        let writes = state.flights.doubt();
        state.settle(writes);
    }
}

/// Work that was submitted earlier may be waiting for this, and read what the program has written since.
pub fn signal(device: &Device, intercepted: &Intercepted) {
    let call = intercepted.call;
    let mut state = device.state.lock();
    if state.journal.is_some() && call.command() != Command::vkResetEvent {
        state.scan();
    }
    let event = call.get(f::event).present().map(|event| state.objects.id_of(event));
    if let Some(event) = event {
        state.set_event(event, call.command() == Command::vkSetEvent);
    }
    journal(&mut state, intercepted);
    if let Some(journal) = state.journal.as_mut().filter(|_| call.command() != Command::vkResetEvent) {
        let (position, info) = (journal.entries.len() - 1, call.get(f::pSignalInfo));
        match event {
            Some(event) => journal.late.set_event(position, event),
            None => journal.late.signal(position, info.get(f::semaphore).handle(), info.get(f::value).u64()),
        }
        // Under the lock, so that no submit finds the value neither reached nor still to come. It does not block.
        intercepted.forward();
        state.close_journal_if_whole();
    }
    state.frames.layer_time += intercepted.start.elapsed();
}
