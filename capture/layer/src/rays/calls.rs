//! Calls of the ray-tracing extensions outside command buffers.

use crate::device::Device;
use crate::intercept::Intercepted;
use crate::track::Object;
use ash::vk;
use framelight_schema::{Command, Handle, Struct, Value, f};
use framelight_state::Objects;
use framelight_state::rays::GROUP_HANDLE_SIZE;

const PIPELINE_CREATE_LIBRARY: u64 = 0x800;

pub fn note_address(device: &Device, intercepted: &Intercepted) {
    intercepted.forward();
    let mut state = device.state.lock();
    let id = state.objects.id_of(intercepted.call.get(f::pInfo).get(f::accelerationStructure));
    state.rays.known.addresses.insert(id, intercepted.returned());
}

/// Makes ray-tracing pipelines at once, as a driver may, so that `track` finds their handles filled in.
pub fn create_pipelines(device: &Device, intercepted: &Intercepted, track: fn(&Device, &Intercepted)) {
    let mut arguments = intercepted.call.slots().to_vec();
    let is_deferred = std::mem::take(&mut arguments[1]) != 0;
    // SAFETY: the deferred operation is optional.
    let has_succeeded = unsafe { intercepted.forward_with(&arguments) };
    track(device, intercepted);
    intercepted.call.created().for_each(|pipeline| note_group_handles(device, pipeline));
    if is_deferred && has_succeeded {
        intercepted.answer(vk::Result::OPERATION_NOT_DEFERRED_KHR);
    }
}

fn info_of(pipeline: &Object) -> Value<'_> {
    pipeline.creation().get(f::pCreateInfos).at(pipeline.index as usize)
}

fn group_count(pipeline: &Object) -> u64 {
    let libraries = info_of(pipeline).get(f::pLibraryInfo).get(f::pLibraries).iter();
    let libraries = libraries.filter_map(|library| pipeline.parents.iter().find(|it| it.id == library.handle()));
    info_of(pipeline).get(f::groupCount).u64() + libraries.map(|library| group_count(library)).sum::<u64>()
}

/// A library needs none: its handles are those that it has in each pipeline that links it.
fn note_group_handles(device: &Device, handle: u64) {
    let mut state = device.state.lock();
    let Some(pipeline) = state.objects.get(state.objects.id(Handle::Pipeline, handle)).cloned() else { return };
    let (info, count) = (info_of(&pipeline), group_count(&pipeline));
    if info.next(Struct::VkPipelineCreateFlags2CreateInfo).or(info).get(f::flags).has(PIPELINE_CREATE_LIBRARY) {
        return;
    }
    let mut handles = vec![0u8; count as usize * GROUP_HANDLE_SIZE];
    let arguments = [handle, 0, count, handles.len() as u64, handles.as_mut_ptr() as u64];
    // SAFETY: the pipeline has just been made with this many groups, and there is room for their handles.
    unsafe { device.invoke(Command::vkGetRayTracingShaderGroupHandlesKHR, &arguments) };
    state.rays.known.group_handles.insert(pipeline.id, handles);
}

/// Turns off the optional features that build out of the layer's sight, or that only other tools use.
///
/// # Safety
/// `features` is the program's own, writable.
pub unsafe fn hide_features(features: Value) {
    let structures = features.next(Struct::VkPhysicalDeviceAccelerationStructureFeaturesKHR);
    let pipelines = features.next(Struct::VkPhysicalDeviceRayTracingPipelineFeaturesKHR);
    let hidden = [
        structures.get(f::accelerationStructureCaptureReplay),
        structures.get(f::accelerationStructureHostCommands),
        structures.get(f::accelerationStructureIndirectBuild),
        pipelines.get(f::rayTracingPipelineShaderGroupHandleCaptureReplay),
        pipelines.get(f::rayTracingPipelineShaderGroupHandleCaptureReplayMixed),
    ];
    for feature in hidden.into_iter().filter_map(Value::present) {
        // SAFETY: each is a `VkBool32` of the program's.
        unsafe { feature.as_ptr::<u32>().cast_mut().write(vk::FALSE) };
    }
}
