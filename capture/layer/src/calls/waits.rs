//! Calls through which the program learns that work has finished, or lets work begin.

use super::polling::Polling;
use super::{journal, journal_as};
use crate::device::Device;
use crate::intercept::{Intercepted, is_active};
use crate::os;
use crate::timing::{self, Wait, own_time};
use crate::track::Flight;
use ash::vk::{self, Handle as _};
use framelight_schema::{Call, Command, Value, f};
use framelight_state::Objects;
use std::ops::Range;
use std::time::Instant;

/// `polling` is the loop of failed polls that came just before.
pub fn wait_or_poll(device: &Device, intercepted: &Intercepted, polling: Option<Polling>) {
    let (call, now) = (intercepted.call, intercepted.start);
    let is_poll = match call.command() {
        Command::vkGetFenceStatus | Command::vkGetSemaphoreCounterValue => true,
        Command::vkWaitForFences | Command::vkWaitSemaphores => call.get(f::timeout).u64() == 0,
        _ => false,
    };
    if !is_poll {
        return wait(device, intercepted);
    }
    let has_succeeded = intercepted.forward();
    if has_succeeded {
        note_wait(device, intercepted, polling.and_then(|polling| polling.start_of_wait(now)));
    } else {
        Polling::note_failure(polling, now);
    }
    // The program would have spent this time polling on.
    if !has_succeeded || call.command() == Command::vkGetSemaphoreCounterValue {
        own_time::forget();
    }
}

pub fn wait(device: &Device, intercepted: &Intercepted) {
    intercepted.forward();
    note_wait(device, intercepted, Some(intercepted.in_driver().start));
}

/// `since` is when the program began to wait, if it did.
fn note_wait(device: &Device, intercepted: &Intercepted, since: Option<Instant>) {
    let has_succeeded = intercepted.forward();
    if !is_active() {
        return;
    }
    let call = intercepted.call;
    let (fences, semaphores) = if has_succeeded { signalled(device, intercepted) } else { awaited(call) };
    let mut state = device.state.lock();
    let idle_queue = state.queue_index(call.get(f::queue).handle());
    let is_for_all = call.command() == Command::vkDeviceWaitIdle;
    let is_awaited = |flight: &Flight| {
        is_for_all
            || idle_queue == Some(flight.queue)
            || fences.contains(&flight.fence)
            || flight.signals_up_to(&semaphores)
    };
    let awaited = state.flights.last_frame(is_awaited);
    if let Some(span) = since.map(|since| since..intercepted.in_driver().end) {
        state.frames.ledger.add_wait(Wait { awaited, ..wait_in(call, span.clone()) });
        journal_as(&mut state, intercepted, span);
    } else if awaited.is_some() || !call.name().starts_with("vkGet") {
        // A poll matters only if it tells the program something new.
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
        let writes = state.flights.land(|_, flight| is_awaited(flight));
        state.settle(writes);
        if (state.backlog.is_keeping() || !state.captures.is_empty()) && (is_for_all || idle_queue.is_some()) {
            state.judge_while_idle();
        }
    }
}

/// A wait by this thread, for no frame in particular.
pub fn wait_in(call: Call, span: Range<Instant>) -> Wait {
    use Command::*;
    let is_for_display = matches!(
        call.command(),
        vkAcquireNextImageKHR | vkAcquireNextImage2KHR | vkWaitForPresentKHR | vkWaitForPresent2KHR | vkQueuePresentKHR
    );
    let span = timing::nanoseconds(span.start)..timing::nanoseconds(span.end);
    Wait { call: call.name(), thread: os::thread_id(), span, is_for_display, awaited: None }
}

/// The fences and the values of semaphores that a call waits for.
fn awaited(call: Call) -> (Vec<u64>, Vec<(u64, u64)>) {
    let info = call.get(f::pWaitInfo);
    let semaphores =
        info.get(f::pSemaphores).iter().map(Value::handle).zip(info.get(f::pValues).iter().map(Value::u64));
    (call.get(f::pFences).iter().map(Value::handle).collect(), semaphores.collect())
}

/// The fences that a successful call has seen signalled, and the values that it has seen semaphores reach.
fn signalled(device: &Device, intercepted: &Intercepted) -> (Vec<u64>, Vec<(u64, u64)>) {
    const WAIT_ANY: u64 = 1;
    let call = intercepted.call;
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
            Command::vkGetSemaphoreCounterValue => {
                (Vec::new(), vec![(call.get(f::semaphore).handle(), call.get(f::pValue).u64())])
            }
            _ => {
                let (mut fences, mut semaphores) = awaited(call);
                fences.retain(|fence| call.get(f::waitAll).bool() || is_set(fence));
                if call.get(f::pWaitInfo).get(f::flags).has(WAIT_ANY) {
                    semaphores.iter_mut().for_each(|(semaphore, value)| *value = current(*semaphore));
                }
                (fences, semaphores)
            }
        }
    }
}

/// An event or a query's result tells the program that some part of the work has finished, but not the layer which.
pub fn glimpse(device: &Device, intercepted: &Intercepted) {
    if intercepted.forward() || intercepted.result() == vk::Result::EVENT_SET {
        let mut state = device.state.lock();
        if intercepted.call.get(f::flags).has(vk::QueryResultFlags::WAIT.as_raw().into()) {
            state.frames.ledger.add_wait(wait_in(intercepted.call, intercepted.in_driver()));
        }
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
        let (position, info) = (journal.end() - 1, call.get(f::pSignalInfo));
        match event {
            Some(event) => journal.late.set_event(position, event),
            None => journal.late.signal(position, info.get(f::semaphore).handle(), info.get(f::value).u64()),
        }
        // Under the lock, so that no submit finds the value neither reached nor still to come. It does not block.
        intercepted.forward();
        state.close_whole_captures();
    }
}
