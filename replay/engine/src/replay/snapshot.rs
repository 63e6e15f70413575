//! Copies, on the GPU, of all that the frames can change, to go back to. Snapshots share the copies of what did not
//! change between them.

use super::written::{What, Written};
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
    /// One after the other.
    Spans(Buffer),
}

pub(super) struct Snapshot {
    /// The index of the event that comes next.
    pub position: usize,
    /// One for each of the written items.
    contents: Vec<Rc<Contents>>,
    layouts: Vec<(Id, Layouts)>,
    pages: Vec<(Id, Pages)>,
    structures: crate::rays::StructuresSnapshot,
}

impl Snapshot {
    /// `objects` hold the keyframe.
    pub fn of_keyframe(capture: &Capture, gpu: &Rc<Gpu>, objects: &Objects, written: &Written) -> Result<Self> {
        let saved = capture.manifest.keyframe.images.iter().filter(|it| matches!(it.contents, ImageContents::Saved(_)));
        let saved: FxHashSet<Id> = saved.map(|state| state.image).collect();
        let is_alias = |id| objects.images.get(&id).is_some_and(|it| Rc::strong_count(&it.image.memory) > 1);
        let holds_zeros = |id| !saved.contains(&id) && !is_alias(id) && !objects.memory.is_mapped_image(id);
        Self::take(gpu, objects, written, 0, |index| {
            matches!(written.0[index].what, What::Image(id) if holds_zeros(id)).then(|| Rc::new(Contents::Zeros))
        })
    }

    /// Takes another, of `objects` as they are at `position`.
    pub fn followed_by(&self, gpu: &Rc<Gpu>, objects: &Objects, written: &Written, position: usize) -> Result<Self> {
        Self::take(gpu, objects, written, position, |index| {
            (!written.0[index].differs(self.position, position)).then(|| self.contents[index].clone())
        })
    }

    /// `known` gives the contents of an item that needs no copy.
    fn take(
        gpu: &Rc<Gpu>,
        objects: &Objects,
        written: &Written,
        position: usize,
        known: impl Fn(usize) -> Option<Rc<Contents>>,
    ) -> Result<Self> {
        let layouts = objects.images.iter().map(|(id, tracked)| (*id, tracked.layouts().clone())).collect();
        let (mut contents, mut pages) = (Vec::new(), Vec::new());
        gpu.barrier();
        for (index, item) in written.0.iter().enumerate() {
            let copy = || match &item.what {
                What::Image(id) => copy_of(gpu, &objects.images[id]),
                What::Spans(spans) => {
                    let copy = gpu.buffer(item.size, Default::default(), Placement::Device)?;
                    for (buffer, regions) in copies_from(spans) {
                        gpu.copy_buffer(buffer, copy.handle(), &regions);
                    }
                    Ok(Contents::Spans(copy))
                }
            };
            contents.push(known(index).map_or_else(|| copy().map(Rc::new), Ok)?);
            if let What::Image(id) = item.what {
                pages.extend(objects.images[&id].pages().map(|pages| (id, pages.clone())));
            }
        }
        gpu.barrier();
        let structures = objects.structures.snapshot()?;
        gpu.barrier();
        Ok(Self { position, contents, layouts, pages, structures })
    }

    /// The bytes of its copies, of which it bears its part where they are shared.
    pub fn size(&self, written: &Written) -> u64 {
        let copies = self.contents.iter().zip(&written.0).filter(|(it, _)| !matches!(***it, Contents::Zeros));
        copies.map(|(copy, item)| item.size / Rc::strong_count(copy) as u64).sum()
    }

    /// With `from`, the position whose exact state `objects` hold, only what may differ is copied.
    pub fn restore(&self, gpu: &Gpu, objects: &mut Objects, written: &Written, from: Option<usize>) -> Result<()> {
        for (id, kept) in &self.pages {
            objects.images.get_mut(id).map_or(Ok(()), |image| image.rebind(|pages| pages.clone_from(kept)))?;
        }
        gpu.barrier();
        objects.structures.restore(&self.structures)?;
        for (item, contents) in written.0.iter().zip(&self.contents) {
            match (&item.what, &**contents) {
                _ if from.is_some_and(|from| !item.differs(from, self.position)) => {}
                (What::Image(id), _) => objects.images[id].in_general_layout(|image| fill(gpu, image, contents))?,
                (What::Spans(spans), Contents::Spans(copy)) => {
                    for (buffer, mut regions) in copies_from(spans) {
                        regions.iter_mut().for_each(|it| std::mem::swap(&mut it.src_offset, &mut it.dst_offset));
                        gpu.copy_buffer(copy.handle(), buffer, &regions);
                    }
                }
                (What::Spans(_), _) => {}
            }
        }
        for (id, layouts) in &self.layouts {
            objects.images.entry(*id).and_modify(|image| image.move_to(layouts));
        }
        // The program's barriers were not written to come after this work, so it ends before they begin.
        gpu.flush()
    }
}

/// The copies that put spans one after the other, each with the buffer that it reads.
fn copies_from(spans: &[Span]) -> impl Iterator<Item = (vk::Buffer, Vec<vk::BufferCopy>)> {
    let mut end = 0;
    spans.chunk_by(|a, b| a.buffer == b.buffer).map(move |same| {
        let regions = same.iter().map(|span| {
            end += span.size();
            vk::BufferCopy { src_offset: span.range.start, dst_offset: end - span.size(), size: span.size() }
        });
        (same[0].buffer, regions.collect())
    })
}

fn fill(gpu: &Gpu, image: &Image, contents: &Contents) -> Result<()> {
    match contents {
        Contents::Zeros => return image.zero(),
        Contents::Multisampled(copy) => image.copy_from(copy),
        Contents::Packed(copy, regions) => regions.chunks(1).for_each(|region| {
            image.copy_from_buffer(copy.handle(), region);
            // Depth and stencil may share their memory.
            gpu.barrier();
        }),
        Contents::Spans(_) => {}
    }
    Ok(())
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
