//! What a command writes, and which layouts it moves. Stores by shaders are in [`crate::spirv`].

use crate::image::{ImageInfo, Subresources};
use crate::pass::Pass;
use crate::{Id, Objects};
use framelight_schema::{Call, Command, Value, f};
use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// `clears_all` says that nothing in the image depends on what it held before.
    WriteImage {
        image: Id,
        range: Subresources,
        clears_all: bool,
    },
    /// The range may run past the end of the buffer.
    WriteBuffer {
        buffer: Id,
        range: Range<u64>,
    },
    /// A pass ends without storing the image.
    Discard {
        image: Id,
    },
    /// `family` is the queue family that takes the image over, if it changes hands.
    Transition {
        image: Id,
        range: Subresources,
        layout: u32,
        family: Option<u32>,
    },
    SetEvent {
        event: Id,
        is_set: bool,
    },
}

/// The pipeline that a command runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    Draw,
    Dispatch,
    TraceRays,
}

/// Whether a command runs shaders, and which.
#[inline]
pub fn work(command: Command) -> Option<Work> {
    use Command::*;
    match command {
        vkCmdDraw
        | vkCmdDrawIndexed
        | vkCmdDrawIndirect
        | vkCmdDrawIndexedIndirect
        | vkCmdDrawIndirectCount
        | vkCmdDrawIndexedIndirectCount
        | vkCmdDrawIndirectByteCountEXT
        | vkCmdDrawMultiEXT
        | vkCmdDrawMultiIndexedEXT
        | vkCmdDrawMeshTasksEXT
        | vkCmdDrawMeshTasksIndirectEXT
        | vkCmdDrawMeshTasksIndirectCountEXT
        | vkCmdDrawMeshTasksNV
        | vkCmdDrawMeshTasksIndirectNV
        | vkCmdDrawMeshTasksIndirectCountNV => Some(Work::Draw),
        vkCmdDispatch | vkCmdDispatchBase | vkCmdDispatchIndirect => Some(Work::Dispatch),
        vkCmdTraceRaysKHR | vkCmdTraceRaysIndirectKHR | vkCmdTraceRaysIndirect2KHR => Some(Work::TraceRays),
        _ => None,
    }
}

#[derive(Clone, Copy)]
enum Kind {
    Pass,
    Barrier,
    ClearImage,
    CopyToImage,
    CopyToBuffer,
    FillBuffer,
    QueryResults,
    Marker,
    SparseBind,
    StreamOutBuffers,
    StreamOutCounters,
    Event { is_set: bool },
}

#[inline]
fn kind(command: Command) -> Option<Kind> {
    use Command::*;
    Some(match command {
        vkCmdBeginRenderPass | vkCmdBeginRenderPass2 | vkCmdBeginRendering => Kind::Pass,
        vkCmdPipelineBarrier | vkCmdPipelineBarrier2 | vkCmdWaitEvents | vkCmdWaitEvents2 => Kind::Barrier,
        vkCmdClearColorImage | vkCmdClearDepthStencilImage => Kind::ClearImage,
        vkCmdCopyImage
        | vkCmdCopyImage2
        | vkCmdBlitImage
        | vkCmdBlitImage2
        | vkCmdResolveImage
        | vkCmdResolveImage2
        | vkCmdCopyBufferToImage
        | vkCmdCopyBufferToImage2
        | vkCmdCopyMemoryToImageIndirectKHR
        | vkCopyMemoryToImage
        | vkCopyImageToImage => Kind::CopyToImage,
        vkQueueBindSparse => Kind::SparseBind,
        vkCmdCopyBuffer | vkCmdCopyBuffer2 | vkCmdCopyImageToBuffer | vkCmdCopyImageToBuffer2 => Kind::CopyToBuffer,
        vkCmdFillBuffer | vkCmdUpdateBuffer => Kind::FillBuffer,
        vkCmdCopyQueryPoolResults => Kind::QueryResults,
        vkCmdWriteBufferMarkerAMD | vkCmdWriteBufferMarker2AMD => Kind::Marker,
        vkCmdBindTransformFeedbackBuffersEXT => Kind::StreamOutBuffers,
        vkCmdEndTransformFeedbackEXT => Kind::StreamOutCounters,
        vkCmdSetEvent | vkCmdSetEvent2 => Kind::Event { is_set: true },
        vkCmdResetEvent | vkCmdResetEvent2 => Kind::Event { is_set: false },
        _ => return None,
    })
}

/// Whether [`effects`] may find any in this command.
#[inline]
pub fn has_effects(command: Command) -> bool {
    kind(command).is_some()
}

/// The struct that holds the arguments of a copy, blit or resolve: the call's own, or in a `...2` call, its info.
pub fn transfer_arguments(call: Call<'_>) -> Value<'_> {
    let mut arguments = call.arguments().fields();
    match (arguments.next(), arguments.next(), arguments.next()) {
        (_, Some((_, info)), None) if info.struct_name().is_some() => info,
        _ => call.arguments(),
    }
}

/// The `VkImageMemoryBarrier` or `VkImageMemoryBarrier2` structs of a barrier or a wait for events.
pub fn image_barriers(call: Call<'_>) -> impl Iterator<Item = Value<'_>> {
    let dependencies = call.get(f::pDependencyInfo).or(call.get(f::pDependencyInfos)).or(call.arguments());
    dependencies.iter().flat_map(|dependency| dependency.get(f::pImageMemoryBarriers).iter())
}

/// Gives `emit` each effect of a command. Those of a whole pass come with the command that begins it, and writes
/// by stream-out with the command that binds its buffers.
pub fn effects(call: Call, objects: &(impl Objects + ?Sized), emit: &mut impl FnMut(Effect)) {
    let Some(kind) = kind(call.command()) else { return };
    let image_of = |handle: Value| {
        let image = objects.id_of(handle);
        Some((image, ImageInfo::of(objects, image)?))
    };
    let mut write_buffer = |buffer: Value, offset: Value, size: u64| {
        let range = offset.u64()..offset.u64().saturating_add(size);
        emit(Effect::WriteBuffer { buffer: objects.id_of(buffer), range });
    };
    let (destination, offset) = (call.get(f::dstBuffer), call.get(f::dstOffset));
    match kind {
        Kind::Pass => Pass::begun_by(call, objects).into_iter().for_each(|pass| pass.effects(objects, emit)),
        Kind::Barrier => {
            for barrier in image_barriers(call) {
                let [from, to] = [f::srcQueueFamilyIndex, f::dstQueueFamilyIndex].map(|field| barrier.get(field).u32());
                let layout = barrier.get(f::newLayout).u32();
                if (layout != barrier.get(f::oldLayout).u32() || from != to)
                    && let Some((image, info)) = image_of(barrier.get(f::image))
                {
                    let range = info.subresources(barrier.get(f::subresourceRange));
                    emit(Effect::Transition { image, range, layout, family: (from != to).then_some(to) });
                }
            }
        }
        Kind::ClearImage => {
            let Some((image, info)) = image_of(call.get(f::image)) else { return };
            for range in call.get(f::pRanges).iter().map(|range| info.subresources(range)) {
                emit(Effect::WriteImage { image, clears_all: range == info.whole(), range });
            }
        }
        Kind::CopyToImage => {
            let arguments = transfer_arguments(call);
            let Some((image, info)) = image_of(arguments.get(f::dstImage)) else { return };
            for region in arguments.get(f::pRegions).or(arguments.get(f::pImageSubresources)).iter() {
                let range =
                    info.subresources(region.get(f::dstSubresource).or(region.get(f::imageSubresource)).or(region));
                emit(Effect::WriteImage { image, range, clears_all: false });
            }
        }
        Kind::CopyToBuffer => {
            let arguments = transfer_arguments(call);
            let source = image_of(arguments.get(f::srcImage));
            for region in arguments.get(f::pRegions).iter() {
                let size = source.as_ref().map_or(region.get(f::size).u64(), |(_, info)| copy_span(info, region));
                write_buffer(
                    arguments.get(f::dstBuffer),
                    region.get(f::dstOffset).or(region.get(f::bufferOffset)),
                    size,
                );
            }
        }
        Kind::FillBuffer => write_buffer(destination, offset, call.get(f::size).or(call.get(f::dataSize)).u64()),
        Kind::QueryResults => {
            // One query may have a stride of zero; no query has more results than this.
            const LARGEST_RESULT: u64 = 16 * 8;
            let stride = Some(call.get(f::stride).u64()).filter(|stride| *stride > 0).unwrap_or(LARGEST_RESULT);
            write_buffer(destination, offset, stride.saturating_mul(call.get(f::queryCount).u64()));
        }
        Kind::SparseBind => {
            for bind in call.get(f::pBindInfo).iter().flat_map(crate::sparse::binds) {
                match image_of(bind.resource) {
                    Some((image, info)) => emit(Effect::WriteImage { image, range: info.whole(), clears_all: false }),
                    None => {
                        emit(Effect::WriteBuffer { buffer: objects.id_of(bind.resource), range: bind.area.bytes() })
                    }
                }
            }
        }
        Kind::Marker => write_buffer(destination, offset, 4),
        Kind::StreamOutBuffers => {
            for (index, buffer) in call.get(f::pBuffers).iter().enumerate() {
                let size = call.get(f::pSizes).at(index).present().map_or(u64::MAX, Value::u64);
                write_buffer(buffer, call.get(f::pOffsets).at(index), size);
            }
        }
        Kind::StreamOutCounters => {
            for (index, buffer) in call.get(f::pCounterBuffers).iter().enumerate().filter(|(_, buffer)| buffer.bool()) {
                write_buffer(buffer, call.get(f::pCounterBufferOffsets).at(index), 4);
            }
        }
        Kind::Event { is_set } => emit(Effect::SetEvent { event: objects.id_of(call.get(f::event)), is_set }),
    }
}

/// How many bytes of a buffer, or of host memory, a copy to or from an image spans.
pub fn copy_span(info: &ImageInfo, region: Value) -> u64 {
    let subresource = region.get(f::imageSubresource);
    let aspects = info.format.aspects();
    let Some(aspect) = aspects.iter().find(|aspect| subresource.get(f::aspectMask).has(aspect.bit.into())) else {
        return 0;
    };
    let extent = [f::width, f::height, f::depth].map(|axis| region.get(f::imageExtent).get(axis).u32());
    let blocks = |texels: u32, axis: usize| u64::from(texels.div_ceil(aspect.block_extent[axis]));
    let row = blocks(region.get(f::bufferRowLength).or(region.get(f::memoryRowLength)).u32().max(extent[0]), 0);
    let rows = blocks(region.get(f::bufferImageHeight).or(region.get(f::memoryImageHeight)).u32().max(extent[1]), 1);
    let slices = blocks(extent[2], 2) * info.subresources(subresource).layers.len() as u64;
    let last_row = slices.saturating_sub(1).saturating_mul(rows).saturating_add(blocks(extent[1], 1).saturating_sub(1));
    last_row.saturating_mul(row).saturating_add(blocks(extent[0], 0)).saturating_mul(aspect.block_size.into())
}
