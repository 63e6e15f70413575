//! Calls on a device or a queue.

mod binaries;
mod create;
mod descriptor_buffers;
mod descriptor_heaps;
mod descriptors;
mod execution_sets;
mod host_copy;
mod identifiers;
mod mapping;
mod polling;
mod present;
mod sparse;
mod submit;
mod usage;
mod waits;

pub use descriptors::Templates;
pub use mapping::hide_placed_ranges;

use crate::device::Device;
use crate::intercept::{Intercepted, is_active};
use crate::record::{Action, BRIEFLY};
use crate::track::{State, Submission};
use framelight_schema::{Calls, Command, Handle, Scope, Value, f};
use framelight_state::Objects;
use parking_lot::MutexGuard;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

pub fn handle(device: &Device, intercepted: &Intercepted) {
    use Command::*;
    let call = intercepted.call;
    let (name, polling) = (call.command().as_str(), polling::Polling::take());
    match call.command() {
        _ if device.is_inherited() => {}
        // These undo what the layer has done, so they go on after it stands down.
        vkDestroyDevice => device.destroy(),
        vkMapMemory | vkMapMemory2 => mapping::map(device, intercepted),
        vkUnmapMemory | vkUnmapMemory2 => mapping::unmap(device, intercepted),
        command if command.scope() == Scope::Queue => on_queue(device, intercepted),
        vkDeviceWaitIdle => {
            let _queues = device.lock_all_queues();
            waits::wait(device, intercepted);
        }
        vkFreeMemory | vkDestroyBuffer | vkDestroyImage | vkDestroySwapchainKHR => destroy(device, intercepted),
        _ if !is_active() => {}

        vkWaitForFences
        | vkGetFenceStatus
        | vkWaitSemaphores
        | vkGetSemaphoreCounterValue
        | vkAcquireNextImageKHR
        | vkAcquireNextImage2KHR
        | vkWaitForPresentKHR
        | vkWaitForPresent2KHR => waits::wait_or_poll(device, intercepted, polling),
        vkGetEventStatus | vkGetQueryPoolResults => waits::glimpse(device, intercepted),
        vkSignalSemaphore | vkSetEvent | vkResetEvent => waits::signal(device, intercepted),
        vkUpdateDescriptorSets | vkUpdateDescriptorSetWithTemplate => descriptors::update(device, intercepted),
        vkUpdateIndirectExecutionSetPipelineEXT | vkUpdateIndirectExecutionSetShaderEXT => {
            execution_sets::update(device, intercepted)
        }
        vkGetDescriptorEXT => descriptor_buffers::get(device, intercepted),
        vkWriteResourceDescriptorsEXT | vkWriteSamplerDescriptorsEXT => descriptor_heaps::write(device, intercepted),
        vkBindBufferMemory | vkBindBufferMemory2 | vkBindImageMemory | vkBindImageMemory2 => {
            create::bind(device, intercepted);
        }
        vkCopyMemoryToImage | vkCopyImageToImage | vkCopyImageToMemory | vkTransitionImageLayout => {
            host_copy::handle(device, intercepted);
        }
        vkSetDebugUtilsObjectNameEXT | vkDebugMarkerSetObjectNameEXT => set_name(device, call.get(f::pNameInfo)),
        vkGetDeviceBufferMemoryRequirements
        | vkGetDeviceImageMemoryRequirements
        | vkGetDeviceImageSubresourceLayout => {
            usage::forward_with_more_usage(device, intercepted);
        }
        vkGetDeviceQueue | vkGetDeviceQueue2 => create::queue(device, intercepted),
        vkGetAccelerationStructureDeviceAddressKHR => crate::rays::note_address(device, intercepted),
        vkCreateGraphicsPipelines | vkCreateComputePipelines => {
            identifiers::withhold(intercepted);
            create::create(device, intercepted);
        }
        vkCreateRayTracingPipelinesKHR => {
            identifiers::withhold(intercepted);
            crate::rays::create_pipelines(device, intercepted, create::create);
        }
        vkGetPipelineKeyKHR => binaries::get_key(intercepted),
        vkCreatePipelineBinariesKHR => binaries::create(device, intercepted),
        vkDestroyPipelineBinaryKHR | vkReleaseCapturedPipelineDataKHR => {}
        vkResetDescriptorPool => {
            let mut state = device.state.lock();
            journal(&mut state, intercepted);
            let pool = state.objects.id_of(call.get(f::descriptorPool));
            state.empty_pool(pool);
        }
        command if command.scope() == Scope::CommandBuffer => {}
        // Queries, caches and the program's notes to itself change nothing that a replay needs.
        _ if name.starts_with("vkGet") || ["Cache", "PrivateData", "ObjectTag"].iter().any(|it| name.contains(it)) => {}
        _ if name.starts_with("vkDestroy") || name.starts_with("vkFree") => destroy(device, intercepted),
        _ if call.output().is_some() => create::create(device, intercepted),
        _ => {
            intercepted.forward();
            journal(&mut device.state.lock(), intercepted);
        }
    }
}

/// Adds a call to the journal, if one is open, and to the watch's log.
fn journal(state: &mut State, intercepted: &Intercepted) {
    journal_as(state, intercepted, intercepted.start..intercepted.start + intercepted.driver_time());
}

fn journal_as(state: &mut State, intercepted: &Intercepted, span: Range<Instant>) {
    if state.journal.is_some() || state.watch.is_some() {
        state.add_call(state.objects.identify(intercepted.call), span, intercepted.result().as_raw());
    }
}

impl State {
    /// `call` has ids for its handles.
    fn add_call(&mut self, call: Calls, span: Range<Instant>, result: i32) {
        self.watch.iter().for_each(|watch| watch.log_call(&call, span.clone(), result));
        if let Some(journal) = &mut self.journal {
            journal.add(span.start, span.end - span.start, Action::Call { call: Arc::new(call), result });
        }
    }

    /// For a call that the journal holds in a form of its own, before the driver has it.
    fn log_call(&self, Intercepted { call, start, .. }: &Intercepted) {
        self.watch.iter().for_each(|watch| watch.log_call(&self.objects.identify(*call), *start..*start, 0));
    }
}

fn on_queue(device: &Device, intercepted: &Intercepted) {
    let Some(queue) = device.state.lock().queue_index(intercepted.call.slots()[0]) else { return };
    let _turn = device.queue_lock(queue).lock();
    match intercepted.call.command() {
        _ if !is_active() => {}
        Command::vkQueueSubmit | Command::vkQueueSubmit2 => submit::submit(device, intercepted, queue),
        Command::vkQueuePresentKHR => present::present(device, intercepted, queue),
        Command::vkQueueBindSparse => sparse::bind(device, intercepted, queue),
        Command::vkQueueWaitIdle => waits::wait(device, intercepted),
        _ => {
            intercepted.forward();
            let mut state = device.state.lock();
            state.apply(Submission::of_queue_call(intercepted.call), queue);
            journal(&mut state, intercepted);
        }
    }
    intercepted.forward();
}

/// Comes before the driver's part, after which another thread may be given the same handle.
fn destroy(device: &Device, intercepted: &Intercepted) {
    let call = intercepted.call;
    let handles = call.arguments().fields().map(|(_, value)| value).filter(|value| value.handle_kind().is_some());
    // A list of handles with none in it reads as null, which would leave its pool as the last handle.
    let is_list = matches!(call.command(), Command::vkFreeCommandBuffers | Command::vkFreeDescriptorSets);
    let victims = if is_list {
        call.get(f::pCommandBuffers).or(call.get(f::pDescriptorSets))
    } else {
        handles.last().unwrap_or(Value::NULL)
    };
    if call.command() == Command::vkDestroyDescriptorUpdateTemplate {
        device.templates.remove(victims.handle());
    }
    let mut state = device.state.lock();
    let first = state.objects.id_of(victims);
    if state.resources.contains_key(&first) || state.memories.contains_key(&first) {
        state.judge_before_destruction();
    }
    if state.must_go_now(first) {
        let readers = state.readers_of(first);
        MutexGuard::unlocked(&mut state, || device.wait_for(&readers, BRIEFLY));
    }
    journal(&mut state, intercepted);
    for victim in victims.iter() {
        let id = state.objects.id_of(victim);
        if state.destroy(id) {
            intercepted.answer(ash::vk::Result::SUCCESS);
        }
    }
}

fn set_name(device: &Device, info: Value) {
    const DEBUG_REPORT_SWAPCHAIN: u32 = 27;
    let handle = info.get(f::objectHandle).or(info.get(f::object));
    // The two extensions number the core's object types alike.
    let kind = match info.get(f::objectType).u32() {
        DEBUG_REPORT_SWAPCHAIN => Some(Handle::SwapchainKHR),
        object_type => Handle::from_object_type(object_type),
    };
    let state = device.state.lock();
    if let Some(object) = kind.and_then(|kind| state.objects.get(state.objects.id(kind, handle.u64()))) {
        *object.name.lock() = Some(info.get(f::pObjectName).str().into_owned()).filter(|name| !name.is_empty());
        state.watch.iter().for_each(|watch| watch.log_name(object));
    }
}
