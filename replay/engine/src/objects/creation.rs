//! Changes to the program's calls that make objects.

use super::{Handles, generated, images};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use ash::vk::{self, Handle as _};
use framelight_model::Capture;
use framelight_schema::{Call, Calls, Struct, Value, ValueMut, f};
use framelight_state::image::ImageInfo;
use framelight_state::saved::Object;

/// The call that made an object, with the replay's handles and without the other objects that it made.
pub fn mapped_creation(original: Call, object: &Object, handles: &Handles) -> Result<Calls> {
    if original.output().map(|(_, kind)| kind) != Some(object.kind) {
        return Err(Error::Damaged(format!("object {} comes from a call that cannot make it", object.id)));
    }
    let mut calls = Calls::default();
    calls.push_mapped(original, |_, id| handles.raw(id));
    calls.edit(0).retain(f::pCreateInfos, |index, _| index == object.index as usize);
    calls.edit(0).clear(f::pAllocator);
    Ok(calls)
}

/// The flags that ask for a pipeline to be made in some way, rather than say what it is, and the one for descriptor
/// buffers, which become sets.
pub fn creation_only_flags() -> vk::PipelineCreateFlags {
    use vk::PipelineCreateFlags as Flags;
    const CAPTURE_DATA: Flags = Flags::from_raw(0x8000_0000);
    Flags::DERIVATIVE
        | CAPTURE_DATA
        | Flags::DESCRIPTOR_BUFFER_EXT
        | Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED
        | Flags::EARLY_RETURN_ON_FAILURE
        | Flags::CAPTURE_STATISTICS_KHR
        | Flags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR
}

pub fn simplify_pipeline(mut call: ValueMut, gpu: &Gpu) {
    let dropped = u64::from(creation_only_flags().as_raw()) | generated::PIPELINE_INDIRECT_BINDABLE;
    let statistics = vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR.as_raw();
    let added = if gpu.traits.instruments.executables { statistics.into() } else { 0 };
    let simplify = |flags: u64| flags & !dropped | added;
    call.by_ref().get(f::pipelineCache).set(gpu.pipeline_cache.as_raw());
    let mut info = call.get(f::pCreateInfos).at(0);
    info.by_ref().get(f::flags).update(simplify);
    info.by_ref().next(Struct::VkPipelineCreateFlags2CreateInfo).get(f::flags).update(simplify);
    info.by_ref().get(f::basePipelineHandle).set(0);
    info.by_ref().get(f::basePipelineIndex).set(u64::MAX);
    info.remove_next(Struct::VkPipelineCreationFeedbackCreateInfo);
    fill_ignored_arrays(info);
}

/// A capture leaves out the arrays that the spec ignores, as they may be junk. Some drivers read these two even so.
fn fill_ignored_arrays(mut info: ValueMut) {
    const MOST_ATTACHMENTS: usize = 32;
    let missing = |owner: Value, array, count| {
        owner.get(array).is_null().then(|| (owner.get(count).u32() as usize).min(MOST_ATTACHMENTS))
    };
    let mut blend = info.by_ref().get(f::pColorBlendState);
    if let Some(count) = missing(blend.read(), f::pAttachments, f::attachmentCount) {
        // SAFETY: that is the array's type, which holds no pointers, and no other array shares its count.
        unsafe { blend.set_array(f::pAttachments, &vec![vk::PipelineColorBlendAttachmentState::default(); count]) };
    }
    let mut rendering = info.next(Struct::VkPipelineRenderingCreateInfo);
    if let Some(count) = missing(rendering.read(), f::pColorAttachmentFormats, f::colorAttachmentCount) {
        // SAFETY: as above.
        unsafe { rendering.set_array(f::pColorAttachmentFormats, &vec![vk::Format::UNDEFINED; count]) };
    }
}

/// A view must not inherit the usages that the replay adds to its image: imageless framebuffers name the exact set.
pub fn keep_view_usage(
    capture: &Capture,
    original: Call,
    info: &mut ValueMut,
    storage: &mut vk::ImageViewUsageCreateInfo,
) {
    let view = original.get(f::pCreateInfo);
    let stated = view.next(Struct::VkImageViewUsageCreateInfo).get(f::usage).present().map(Value::u32);
    let Some(usage) = stated.or_else(|| Some(ImageInfo::of(capture, view.get(f::image).handle())?.usage)) else {
        return;
    };
    info.remove_next(Struct::VkImageViewUsageCreateInfo);
    storage.usage = vk::ImageUsageFlags::from_raw(images::without_transient(usage.into()) as u32);
    storage.p_next = info.read().get(f::pNext).as_ptr();
    // SAFETY: the value is a `VkImageViewCreateInfo`, and the caller keeps `storage` for as long as the call.
    if let Some(info) = unsafe { info.as_mut_ptr::<vk::ImageViewCreateInfo>().as_mut() } {
        info.p_next = std::ptr::from_ref(storage).cast();
    }
}
