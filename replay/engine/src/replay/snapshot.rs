//! Copies, on the GPU, of all that the frames can change, to go back to.

use super::written::Written;
use crate::error::Result;
use crate::gpu::{Buffer, Gpu, Image, Placement};
use crate::objects::{Objects, Span, TrackedImage};
use ash::vk;
use framelight_model::Capture;
use framelight_state::Id;
use framelight_state::layouts::Layouts;
use framelight_state::saved::ImageContents;
use framelight_state::sparse::Pages;
use rustc_hash::FxHashSet;
use std::rc::Rc;

enum Contents {
    Zeros,
    Packed(Buffer, Vec<vk::BufferImageCopy>),
    Multisampled(Image),
}

pub(super) struct Snapshot {
    images: Vec<(Id, Contents)>,
    layouts: Vec<(Id, Layouts)>,
    pages: Vec<(Id, Pages)>,
    spans: Vec<(Span, Buffer)>,
    structures: crate::rays::StructuresSnapshot,
}

impl Snapshot {
    /// `objects` hold the keyframe.
    pub fn of_keyframe(capture: &Capture, gpu: &Rc<Gpu>, objects: &Objects, written: &Written) -> Result<Self> {
        let saved = capture.manifest.keyframe.images.iter().filter(|it| matches!(it.contents, ImageContents::Saved(_)));
        let saved: FxHashSet<Id> = saved.map(|state| state.image).collect();
        let is_alias = |id| objects.images.get(&id).is_some_and(|it| Rc::strong_count(&it.image.memory) > 1);
        Self::take(gpu, objects, written, |id| {
            !saved.contains(&id) && !is_alias(id) && !objects.memory.is_mapped_image(id)
        })
    }

    /// An image that `holds_zeros` needs no copy.
    pub fn take(gpu: &Rc<Gpu>, objects: &Objects, written: &Written, holds_zeros: impl Fn(Id) -> bool) -> Result<Self> {
        let mut snapshot = Self {
            images: Vec::new(),
            layouts: Vec::new(),
            pages: Vec::new(),
            spans: Vec::new(),
            structures: Default::default(),
        };
        for (&id, tracked) in &objects.images {
            snapshot.layouts.push((id, tracked.layouts().clone()));
            if written.images.contains(&id) {
                snapshot.pages.extend(tracked.pages().map(|pages| (id, pages.clone())));
                snapshot.images.push((id, if holds_zeros(id) { Contents::Zeros } else { copy_of(gpu, tracked)? }));
            }
        }
        gpu.barrier();
        snapshot.structures = objects.structures.snapshot()?;
        for span in &written.spans {
            let copy = gpu.buffer(span.range.end - span.range.start, Default::default(), Placement::Device)?;
            let region = vk::BufferCopy { src_offset: span.range.start, dst_offset: 0, size: copy.size };
            gpu.copy_buffer(span.buffer, copy.handle(), &[region]);
            snapshot.spans.push((span.clone(), copy));
        }
        gpu.barrier();
        Ok(snapshot)
    }

    pub fn restore(&self, gpu: &Gpu, objects: &mut Objects) -> Result<()> {
        for (id, kept) in &self.pages {
            objects.images.get_mut(id).map_or(Ok(()), |image| image.rebind(|pages| pages.clone_from(kept)))?;
        }
        gpu.barrier();
        objects.structures.restore(&self.structures)?;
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
        // The program's barriers were not written to come after this work, so it ends before they begin.
        gpu.flush()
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
