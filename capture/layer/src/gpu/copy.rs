//! Copies of whole resources, taken between the program's commands and leaving no trace.

use super::samples::{self, SampleReader};
use super::{Gpu, Job, Outcome, Slot, Staging};
use crate::track::{Image, Resource};
use ash::prelude::VkResult;
use ash::vk::{self, AccessFlags as Access, Handle as _, ImageLayout as Layout, PipelineStageFlags as Stage};
use framelight_schema::format::{ASPECT_COLOR, ASPECT_PLANE_0};
use framelight_state::image::{Region, Subresources};
use std::ops::Range;
use std::sync::Arc;

/// A multiple of four and of every format's block size, as offsets of copies must be.
const ALIGNMENT: u64 = 384;

#[derive(Clone)]
pub struct Snapshot {
    staging: Arc<Staging>,
    range: Range<usize>,
    pub outcome: Outcome,
}

impl Snapshot {
    pub fn size(&self) -> u64 {
        self.range.len() as u64
    }

    /// A buffer's bytes, or an image's as its regions lay them out. `None` until the copy has finished.
    pub fn bytes(&self) -> Option<&[u8]> {
        // SAFETY: the copy has finished, and the device's destruction waits for saves.
        self.outcome.get()?.is_ok().then(|| unsafe { &self.staging.bytes()[self.range.clone()] })
    }
}

fn size_of_copy(resource: &Resource) -> u64 {
    resource.image.as_ref().map_or(resource.buffer_size, |image| image.info.packed_size())
}

/// The room that a resource takes in a staging buffer.
pub fn staged_size(resource: &Resource) -> u64 {
    size_of_copy(resource).next_multiple_of(ALIGNMENT)
}

/// Why an image cannot be copied on a kind of queue, if it cannot.
pub fn obstacle(gpu: &Gpu, image: &Image, queue: vk::QueueFlags) -> Option<&'static str> {
    if image.is_released() {
        Some("it was on its way between queue families, or with an external owner, whenever it could have been copied")
    } else if image.info.samples > 1 && !samples::can_read(&image.info, &gpu.properties.limits) {
        Some("the driver cannot read this many samples")
    } else if image.info.samples > 1 && !queue.contains(vk::QueueFlags::COMPUTE) {
        Some("a queue without compute owned this multisampled image")
    } else if !image.is_readable {
        Some("the driver cannot copy from an image of this kind")
    } else if image.info.format.aspect_mask() != ASPECT_COLOR && !queue.contains(vk::QueueFlags::GRAPHICS) {
        Some("a queue without graphics owned this depth or stencil image")
    } else {
        None
    }
}

/// Records copies of resources, as the state has them now, into a slot with room for them.
///
/// # Safety
/// `buffer` is being recorded for this job. The resources are live and have no [`obstacle`].
pub unsafe fn copy_resources(
    job: &mut Job,
    buffer: vk::CommandBuffer,
    slot: Slot,
    resources: &[&Resource],
) -> VkResult<Vec<Snapshot>> {
    let api = &job.gpu.api;
    let multisampled = resources.iter().map(|it| it.image.as_ref().filter(|image| image.info.samples > 1));
    let readers =
        multisampled.map(|image| image.map(|image| SampleReader::new(&mut job.scratch, &image.info)).transpose());
    let readers = readers.collect::<VkResult<Vec<_>>>()?;
    let images = resources.iter().filter_map(|it| Some((vk::Image::from_raw(it.handle), it.image.as_ref()?)));
    let there: Vec<_> = images.flat_map(|(handle, image)| transitions(handle, image)).collect();
    let back = there.iter().map(|barrier| vk::ImageMemoryBarrier {
        old_layout: barrier.new_layout,
        new_layout: barrier.old_layout,
        src_access_mask: Access::empty(),
        dst_access_mask: Access::MEMORY_READ | Access::MEMORY_WRITE,
        ..*barrier
    });
    let barrier = |from, to| [vk::MemoryBarrier::default().src_access_mask(from).dst_access_mask(to)];
    let mut snapshots = Vec::new();
    let (staging, mut offset, end) = (slot.block, slot.offset, slot.offset + slot.size);
    // SAFETY: passed on to the caller. The barriers order the copies with all that comes before and after.
    unsafe {
        let before = barrier(Access::MEMORY_WRITE, Access::TRANSFER_READ | Access::TRANSFER_WRITE);
        api.cmd_pipeline_barrier(
            buffer,
            Stage::ALL_COMMANDS,
            Stage::TRANSFER,
            Default::default(),
            &before,
            &[],
            &there,
        );
        for (resource, reader) in resources.iter().zip(readers) {
            let size = size_of_copy(resource);
            assert!(offset + size <= end, "the slot is too small");
            match &resource.image {
                None => {
                    let region = vk::BufferCopy { src_offset: 0, dst_offset: offset, size };
                    api.cmd_copy_buffer(buffer, vk::Buffer::from_raw(resource.handle), staging.buffer, &[region]);
                }
                Some(image) => {
                    if has_undefined_parts(image) {
                        staging.zero(offset..offset + size);
                    }
                    let (source, parts) = (vk::Image::from_raw(resource.handle), regions(image, offset));
                    match reader {
                        Some(reader) => reader.record(api, buffer, (source, staging.buffer), &parts),
                        None => parts.into_iter().for_each(|(layout, part)| {
                            api.cmd_copy_image_to_buffer(buffer, source, layout, staging.buffer, &[part])
                        }),
                    }
                }
            }
            let range = offset as usize..(offset + size) as usize;
            snapshots.push(Snapshot { staging: staging.clone(), range, outcome: job.outcome.clone() });
            offset += staged_size(resource);
        }
        let (after, back) = (barrier(Access::TRANSFER_WRITE, Access::HOST_READ), back.collect::<Vec<_>>());
        let later = Stage::ALL_COMMANDS | Stage::HOST;
        api.cmd_pipeline_barrier(buffer, Stage::TRANSFER, later, Default::default(), &after, &[], &back);
    }
    job.writes.push(staging);
    Ok(snapshots)
}

/// The parts of an image that have contents, each with its layout and the one that it is copied in. No image can be
/// moved back to the other layouts.
fn defined_runs(image: &Image) -> impl Iterator<Item = (Subresources, Layout, Layout)> {
    image.layouts.runs(&image.info).into_iter().filter_map(|(range, layout)| match Layout::from_raw(layout as i32) {
        layout if !has_contents(layout) => None,
        Layout::GENERAL => Some((range, Layout::GENERAL, Layout::GENERAL)),
        layout => Some((range, layout, Layout::TRANSFER_SRC_OPTIMAL)),
    })
}

fn has_contents(layout: Layout) -> bool {
    const ZERO_INITIALIZED: Layout = Layout::from_raw(1000620000);
    !matches!(layout, Layout::UNDEFINED | Layout::PREINITIALIZED | ZERO_INITIALIZED)
}

fn has_undefined_parts(image: &Image) -> bool {
    image.layouts.runs(&image.info).iter().any(|(_, layout)| !has_contents(Layout::from_raw(*layout as i32)))
}

fn transitions(handle: vk::Image, image: &Image) -> impl Iterator<Item = vk::ImageMemoryBarrier<'static>> {
    defined_runs(image).filter(|(_, from, to)| from != to).map(move |(range, from, to)| {
        vk::ImageMemoryBarrier::default()
            .image(handle)
            .old_layout(from)
            .new_layout(to)
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::TRANSFER_READ)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .subresource_range(vk::ImageSubresourceRange {
                aspect_mask: vk::ImageAspectFlags::from_raw(range.aspects),
                base_mip_level: range.mips.start,
                level_count: range.mips.len() as u32,
                base_array_layer: range.layers.start,
                layer_count: range.layers.len() as u32,
            })
    })
}

fn regions(image: &Image, start: u64) -> Vec<(Layout, vk::BufferImageCopy)> {
    let all = image.info.regions();
    let mut copies = Vec::new();
    for (range, _, layout) in defined_runs(image) {
        let is_in_run = |region: &&Region| {
            range.mips.contains(&region.mip)
                && (region.aspect.bit >= ASPECT_PLANE_0 || region.aspect.bit & range.aspects != 0)
        };
        copies.extend(all.iter().filter(is_in_run).map(|region| {
            let [width, height, depth] = region.extent;
            let copy = vk::BufferImageCopy::default()
                .buffer_offset(
                    start + region.offset + region.size / u64::from(image.info.layers) * u64::from(range.layers.start),
                )
                .image_extent(vk::Extent3D { width, height, depth })
                .image_subresource(vk::ImageSubresourceLayers {
                    aspect_mask: vk::ImageAspectFlags::from_raw(region.aspect.bit),
                    mip_level: region.mip,
                    base_array_layer: range.layers.start,
                    layer_count: range.layers.len() as u32,
                });
            (layout, copy)
        }));
    }
    copies
}
