//! Copies, on the GPU, of all that the frames can change, to go back to.

use crate::error::Result;
use crate::gpu::{Buffer, Gpu, Image, Placement};
use crate::objects::{Objects, Span, TrackedImage};
use ash::vk;
use framelight_model::Capture;
use framelight_schema::{Value, f};
use framelight_state::descriptors::kind;
use framelight_state::effects::{Effect, effects, has_effects, image_barriers, transfer_arguments};
use framelight_state::layouts::{Layouts, UNDEFINED};
use framelight_state::saved::{Action, ImageContents};
use framelight_state::{Id, Objects as _};
use rustc_hash::FxHashSet;
use std::ops::Range;
use std::rc::Rc;

/// Written ranges that are closer than this are kept as one.
const SMALL_GAP: u64 = 4096;

enum Contents {
    Zeros,
    Packed(Buffer, Vec<vk::BufferImageCopy>),
    Multisampled(Image),
}

pub(super) struct Snapshot {
    images: Vec<(Id, Contents)>,
    layouts: Vec<(Id, Layouts)>,
    spans: Vec<(Span, Buffer)>,
}

impl Snapshot {
    /// `objects` hold the keyframe.
    pub fn of_keyframe(capture: &Capture, gpu: &Rc<Gpu>, objects: &Objects) -> Result<Self> {
        let written = Written::by_all_frames(capture, objects);
        let saved =
            capture.manifest.keyframe.images.iter().filter(|state| matches!(state.contents, ImageContents::Saved(_)));
        let saved: FxHashSet<Id> = saved.map(|state| state.image).collect();
        let mut snapshot = Self { images: Vec::new(), layouts: Vec::new(), spans: Vec::new() };
        for (&id, tracked) in &objects.images {
            snapshot.layouts.push((id, tracked.layouts().clone()));
            if written.images.contains(&id) {
                let is_shared = Rc::strong_count(&tracked.image.memory) > 1 || objects.memory.is_mapped_image(id);
                let contents = if saved.contains(&id) || is_shared { copy_of(gpu, tracked)? } else { Contents::Zeros };
                snapshot.images.push((id, contents));
            }
        }
        gpu.barrier();
        for (memory, range) in merged(written.memory) {
            for (_, span) in objects.memory.spans(memory, range) {
                let copy = gpu.buffer(span.range.end - span.range.start, Default::default(), Placement::Device)?;
                let region = vk::BufferCopy { src_offset: span.range.start, dst_offset: 0, size: copy.size };
                gpu.copy_buffer(span.buffer, copy.handle(), &[region]);
                snapshot.spans.push((span, copy));
            }
        }
        gpu.barrier();
        Ok(snapshot)
    }

    pub fn restore(&self, gpu: &Gpu, objects: &mut Objects) -> Result<()> {
        gpu.barrier();
        for (span, copy) in &self.spans {
            let region = vk::BufferCopy { src_offset: 0, dst_offset: span.range.start, size: copy.size };
            gpu.copy_buffer(copy.handle(), span.buffer, &[region]);
        }
        for (tracked, contents) in
            self.images.iter().filter_map(|(id, contents)| Some((objects.images.get(id)?, contents)))
        {
            tracked.in_general_layout(|image| {
                match contents {
                    Contents::Zeros => return image.zero(),
                    Contents::Multisampled(copy) => image.copy_from(copy),
                    Contents::Packed(copy, regions) => regions.chunks(1).for_each(|region| {
                        image.copy_from_buffer(copy.handle(), region);
                        // Depth and stencil may share their memory.
                        gpu.barrier();
                    }),
                }
                Ok(())
            })?;
        }
        for (id, layouts) in &self.layouts {
            objects.images.entry(*id).and_modify(|image| image.move_to(layouts));
        }
        gpu.barrier();
        Ok(())
    }
}

fn copy_of(gpu: &Rc<Gpu>, tracked: &TrackedImage) -> Result<Contents> {
    if tracked.info.samples > 1 {
        let copy = Image::scratch(gpu, tracked.image.shape, vk::ImageUsageFlags::SAMPLED)?;
        tracked.in_general_layout(|image| copy.copy_from(image));
        return Ok(Contents::Multisampled(copy));
    }
    let copy = gpu.buffer(tracked.info.packed_size(), Default::default(), Placement::Device)?;
    let parts = super::packed_parts(&tracked.info);
    let regions: Vec<_> = parts.iter().map(|(part, _, bytes)| part.region(bytes.start as u64)).collect();
    tracked.in_general_layout(|image| regions.iter().for_each(|&region| image.copy_to_buffer(copy.handle(), region)));
    Ok(Contents::Packed(copy, regions))
}

/// What some event may write. It errs on the side of too much: whatever has a storage descriptor counts.
struct Written<'a> {
    capture: &'a Capture,
    objects: &'a Objects,
    images: FxHashSet<Id>,
    memory: Vec<(Id, Range<u64>)>,
}

impl<'a> Written<'a> {
    fn by_all_frames(capture: &'a Capture, objects: &'a Objects) -> Self {
        let mut written = Self { capture, objects, images: FxHashSet::default(), memory: Vec::new() };
        for descriptor in capture.manifest.keyframe.descriptor_sets.iter().flat_map(|(_, set)| set.descriptors()) {
            written.add_descriptor(descriptor.kind, descriptor.resource, descriptor.offset, descriptor.range);
        }
        for entry in &capture.manifest.journal {
            if let Action::HostWrite { memory, runs, .. } | Action::AmbiguousWrite { memory, runs, .. } = &entry.action
            {
                for range in runs.iter().map(|&(offset, size)| offset..offset.saturating_add(size)) {
                    written.images.extend(objects.memory.mapped_images_in(*memory, range.clone()));
                    written.memory.push((*memory, range));
                }
            }
        }
        for call in capture.calls.iter() {
            if has_effects(call.command()) {
                effects(call, capture, &mut |effect| match effect {
                    Effect::WriteImage { image, .. } | Effect::Discard { image } => drop(written.images.insert(image)),
                    Effect::WriteBuffer { buffer, range } => written.add_buffer(buffer, range),
                    _ => {}
                });
                // A move out of the undefined layout may lose the contents.
                let discards = image_barriers(call).filter(|barrier| barrier.get(f::oldLayout).u32() == UNDEFINED);
                written.images.extend(discards.map(|barrier| barrier.get(f::image).handle()));
            } else if call.command().as_str().contains("DescriptorSet") {
                transfer_arguments(call).get(f::pDescriptorWrites).iter().for_each(|write| written.add_write(write));
            }
        }
        written
    }

    fn add_write(&mut self, write: Value) {
        for item in write.get(f::pImageInfo).or(write.get(f::pBufferInfo)).or(write.get(f::pTexelBufferView)).iter() {
            let resource = item.get(f::imageView).or(item.get(f::buffer)).or(item).handle();
            self.add_descriptor(
                write.get(f::descriptorType).u32(),
                resource,
                item.get(f::offset).u64(),
                item.get(f::range).u64(),
            );
        }
    }

    fn add_descriptor(&mut self, kind: u32, resource: Id, offset: u64, size: u64) {
        let capture = self.capture;
        let viewed = |field| capture.creation(resource).map_or(0, |view| view.get(f::pCreateInfo).get(field).handle());
        match kind {
            kind::STORAGE_IMAGE => drop(self.images.insert(viewed(f::image))),
            kind::STORAGE_TEXEL_BUFFER => self.add_buffer(viewed(f::buffer), 0..u64::MAX),
            kind::STORAGE_BUFFER => self.add_buffer(resource, offset..offset.saturating_add(size)),
            kind::STORAGE_BUFFER_DYNAMIC => self.add_buffer(resource, offset..u64::MAX),
            _ => {}
        }
    }

    fn add_buffer(&mut self, buffer: Id, range: Range<u64>) {
        if let Some(binding) = self.objects.memory.binding(buffer) {
            let [start, end] = [range.start, range.end].map(|at| binding.offset + at.min(binding.size));
            self.memory.push((binding.memory, start..end));
        }
    }
}

fn merged(mut ranges: Vec<(Id, Range<u64>)>) -> Vec<(Id, Range<u64>)> {
    ranges.sort_unstable_by_key(|(memory, range)| (*memory, range.start));
    ranges.dedup_by(|(memory, range), (kept_memory, kept)| {
        let joins = memory == kept_memory && range.start <= kept.end.saturating_add(SMALL_GAP);
        if joins {
            kept.end = kept.end.max(range.end);
        }
        joins
    });
    ranges
}

#[test]
fn near_ranges_of_one_memory_are_merged() {
    let far = 100 + SMALL_GAP + 1;
    let ranges = vec![(2, 0..8), (1, far..far + 4), (1, 20..30), (1, 0..100)];
    assert_eq!(merged(ranges), [(1, 0..100), (1, far..far + 4), (2, 0..8)]);
}
