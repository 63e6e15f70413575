//! Changes to the program's barriers and passes that suit them to one queue and one command buffer.

use crate::objects::{keep_contents, replay_layout};
use ash::vk::{self, RenderingFlags};
use framelight_schema::format::{ASPECT_COLOR, ASPECT_PLANE_0};
use framelight_schema::{Struct, Value, ValueMut, f};
use framelight_state::pass::LOAD_OP_LOAD;

/// Calls `change` with each struct that holds the lists of barriers: the call's arguments, or its dependency infos.
pub fn for_each_dependency(mut call: ValueMut, mut change: impl FnMut(ValueMut)) {
    match [f::pDependencyInfo, f::pDependencyInfos].into_iter().find(|&name| !call.read().get(name).is_null()) {
        Some(name) => call.get(name).for_each(change),
        None => change(call.by_ref()),
    }
}

pub fn adapt_barrier(call: ValueMut) {
    for_each_dependency(call, |mut dependency| {
        adapt_masks(dependency.by_ref());
        for list in [f::pMemoryBarriers, f::pBufferMemoryBarriers, f::pImageMemoryBarriers] {
            dependency.by_ref().get(list).for_each(adapt_masks);
        }
        for list in [f::pMemoryBarriers, f::pBufferMemoryBarriers] {
            dependency.by_ref().get(list).for_each(|mut barrier| {
                // The replay reads no descriptor buffer, and its device may know of none.
                let unused = vk::AccessFlags2::DESCRIPTOR_BUFFER_READ_EXT.as_raw();
                for field in [f::srcAccessMask, f::dstAccessMask] {
                    barrier.by_ref().get(field).update(|access| access & !unused);
                }
            });
        }
        dependency.retain(f::pBufferMemoryBarriers, |_, barrier| barrier.get(f::buffer).bool());
        for list in [f::pBufferMemoryBarriers, f::pImageMemoryBarriers] {
            dependency.by_ref().get(list).for_each(|mut barrier| {
                barrier.remove_next(Struct::VkExternalMemoryAcquireUnmodifiedEXT);
                for field in [f::srcQueueFamilyIndex, f::dstQueueFamilyIndex] {
                    barrier.by_ref().get(field).set(vk::QUEUE_FAMILY_IGNORED.into());
                }
                // The planes of an image are never disjoint here, so they move together.
                let aspects = barrier.by_ref().get(f::subresourceRange).get(f::aspectMask);
                aspects.update(|aspects| if aspects >= ASPECT_PLANE_0.into() { ASPECT_COLOR.into() } else { aspects });
                for field in [f::oldLayout, f::newLayout] {
                    barrier.by_ref().get(field).update(|layout| replay_layout(layout as u32).into());
                }
            });
        }
        dependency.retain(f::pImageMemoryBarriers, |_, barrier| barrier.get(f::image).bool());
        order_transitions(dependency);
    });
}

/// Takes the stages and accesses of generated commands and indirect copies out of a struct with a barrier's masks.
/// They never happen here, and the device may know of none.
fn adapt_masks(mut owner: ValueMut) {
    const COPY_INDIRECT_STAGE: u64 = 1 << 46;
    let stages = vk::PipelineStageFlags2::COMMAND_PREPROCESS_NV.as_raw() | COPY_INDIRECT_STAGE;
    let accesses = vk::AccessFlags2::COMMAND_PREPROCESS_READ_NV | vk::AccessFlags2::COMMAND_PREPROCESS_WRITE_NV;
    let any = vk::PipelineStageFlags2::ALL_COMMANDS.as_raw();
    for field in [f::srcStageMask, f::dstStageMask] {
        owner.by_ref().get(field).update(|mask| if mask & stages == 0 { mask } else { mask & !stages | any });
    }
    for field in [f::srcAccessMask, f::dstAccessMask] {
        owner.by_ref().get(field).update(|mask| mask & !accesses.as_raw());
    }
}

/// A transition that waits for no stage may count on a fence that the program waited for, and the replay does not.
fn order_transitions(mut dependency: ValueMut) {
    use vk::PipelineStageFlags as Stage;
    let waits_for_none = |owner: Value| {
        owner.get(f::srcStageMask).present().is_some_and(|stages| !stages.has(!u64::from(Stage::TOP_OF_PIPE.as_raw())))
    };
    let (shares_stages, mut is_changed) = (waits_for_none(dependency.read()), false);
    dependency.by_ref().get(f::pImageMemoryBarriers).for_each(|mut barrier| {
        let moves = barrier.read().get(f::oldLayout).u32() != barrier.read().get(f::newLayout).u32();
        if moves && (shares_stages || waits_for_none(barrier.read())) {
            barrier.by_ref().get(f::srcStageMask).set(Stage::ALL_COMMANDS.as_raw().into());
            barrier.get(f::srcAccessMask).set(vk::AccessFlags::MEMORY_WRITE.as_raw().into());
            is_changed = true;
        }
    });
    if is_changed {
        dependency.get(f::srcStageMask).set(Stage::ALL_COMMANDS.as_raw().into());
    }
}

/// Secondaries are played in line, and suspended rendering becomes passes that store and load.
pub fn adapt_begin(mut call: ValueMut, is_again: bool) {
    call.by_ref().get(f::contents).set(0);
    call.by_ref().get(f::pSubpassBeginInfo).get(f::contents).set(0);
    call.by_ref().get(f::pRenderPassBegin).remove_next(Struct::VkDeviceGroupRenderPassBeginInfo);
    let mut info = call.get(f::pRenderingInfo);
    let flags = RenderingFlags::from_raw(info.read().get(f::flags).u32());
    let dropped = RenderingFlags::CONTENTS_SECONDARY_COMMAND_BUFFERS
        | RenderingFlags::CONTENTS_INLINE_EXT
        | RenderingFlags::SUSPENDING
        | RenderingFlags::RESUMING;
    // A resumed pass takes the history's draws too, so it drops the program's promise of which attachments are both
    // read and written. Without one, any may be.
    const CONCURRENT_ACCESS_CONTROL: RenderingFlags = RenderingFlags::from_raw(0x100);
    const INPUT_ATTACHMENT_FEEDBACK: u64 = 0x1;
    let dropped = if is_again { dropped | CONCURRENT_ACCESS_CONTROL } else { dropped };
    info.by_ref().get(f::flags).set((flags & !dropped).as_raw().into());
    for list in [f::pColorAttachments, f::pDepthAttachment, f::pStencilAttachment] {
        info.by_ref().get(list).for_each(|mut attachment| {
            attachment.by_ref().get(f::storeOp).update(keep_contents);
            if is_again {
                let promise = attachment.by_ref().next(Struct::VkRenderingAttachmentFlagsInfoKHR).get(f::flags);
                promise.update(|flags| flags & !INPUT_ATTACHMENT_FEEDBACK);
            }
            if is_again || flags.contains(RenderingFlags::RESUMING) {
                attachment.by_ref().get(f::loadOp).set(LOAD_OP_LOAD.into());
            }
            if flags.contains(RenderingFlags::SUSPENDING) {
                attachment.get(f::resolveMode).set(0);
            }
        });
    }
}
