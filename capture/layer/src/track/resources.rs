//! Buffers and images, and the memory that they lie in.

use super::State;
use crate::gpu::Readers;
use framelight_state::Id;
use framelight_state::image::{ImageInfo, Subresources, TILING_LINEAR};
use framelight_state::layouts::Layouts;
use framelight_state::ranges::intersection;
use framelight_state::saved::{Binding, LinearLayout};
use std::ops::Range;

#[derive(Clone, Default)]
pub struct Resource {
    pub handle: u64,
    /// `None` for a buffer.
    pub image: Option<Image>,
    pub buffer_size: u64,
    pub address: Option<u64>,
    pub binding: Option<Binding>,
    /// The memories of a disjoint image, but for the one that it was bound to last.
    pub other_planes: Vec<Id>,
    pub sparse: Option<super::scattered::Sparse>,
    /// The epoch in which it got its memory. Later keyframes hold its contents.
    pub bound_in: Option<u64>,
    /// The epoch in which the program destroyed it. It may be gone from the driver, and later keyframes do not hold it.
    pub destroyed_in: Option<u64>,
    /// The resources, destroyed or not, that share some of its memory.
    pub overlaps: Vec<Id>,
    /// The queue that owns it or wrote it last.
    pub home: Option<usize>,
    pub readers: Readers,
}

#[derive(Clone)]
pub struct Image {
    pub info: ImageInfo,
    pub layouts: Layouts,
    pub swapchain: Option<Id>,
    /// A swapchain's image is the display's, from its present until it is acquired again.
    pub is_with_display: bool,
    pub linear: Option<LinearLayout>,
    /// Whether the driver let the layer add `TRANSFER_SRC`.
    pub is_readable: bool,
    /// Another resource has been written over it, so even moving its layout could damage that one.
    pub is_overwritten: bool,
    /// The parts that a queue has released to another family or an external owner, and none has acquired since.
    pub released: Vec<Subresources>,
}

impl Image {
    /// No queue may touch it, the layer's copies included.
    pub fn is_released(&self) -> bool {
        !self.released.is_empty()
    }

    /// Follows a barrier. Any but a release shows that its queue has the range.
    pub fn change_hands(&mut self, range: Subresources, is_release: bool) {
        let meet = |a: &Range<u32>, b: &Range<u32>| a.start < b.end && b.start < a.end;
        self.released.retain(|it| {
            it.aspects & range.aspects == 0 || !meet(&it.mips, &range.mips) || !meet(&it.layers, &range.layers)
        });
        // A swapchain's image is read only at its present, which takes it as it is.
        if is_release && self.swapchain.is_none() {
            self.released.push(range);
        }
    }
}

impl Resource {
    pub fn buffer(handle: u64, size: u64) -> Self {
        Self { handle, buffer_size: size, ..Self::default() }
    }

    pub fn image(handle: u64, info: ImageInfo, swapchain: Option<Id>, is_readable: bool) -> Self {
        let layouts = Layouts::uniform(info.initial_layout);
        let image = Image {
            info,
            layouts,
            swapchain,
            is_with_display: swapchain.is_some(),
            linear: None,
            is_readable,
            is_overwritten: false,
            released: Vec::new(),
        };
        Self { handle, image: Some(image), ..Self::default() }
    }

    pub fn is_swapchain_image(&self) -> bool {
        self.image.as_ref().is_some_and(|image| image.swapchain.is_some())
    }

    /// Whether bytes that the program writes to its memory mean anything.
    pub fn is_linear(&self) -> bool {
        self.image.as_ref().is_none_or(|image| image.info.tiling == TILING_LINEAR)
    }

    /// Its memory, and its place there.
    pub fn place(&self) -> Option<(Id, Range<u64>)> {
        self.binding.map(|binding| (binding.memory, binding.offset..binding.offset + binding.size))
    }

    /// The place of some of its bytes.
    pub fn place_of(&self, bytes: &Range<u64>) -> Option<(Id, Range<u64>)> {
        let (memory, all) = self.place()?;
        let shifted = all.start.saturating_add(bytes.start)..all.start.saturating_add(bytes.end);
        Some((memory, intersection(&all, &shifted)?))
    }

    pub fn predates(&self, keyframe_epoch: u64) -> bool {
        self.bound_in.is_some_and(|epoch| epoch < keyframe_epoch)
            && self.destroyed_in.is_none_or(|epoch| epoch >= keyframe_epoch)
    }
}

impl State {
    pub fn bind(&mut self, id: Id, binding: Binding) {
        let (Some(resource), Some(memory)) = (self.resources.get_mut(&id), self.memories.get_mut(&binding.memory))
        else {
            return;
        };
        resource.other_planes.extend(resource.binding.map(|plane| plane.memory));
        (resource.binding, resource.bound_in) = (Some(binding), Some(self.epoch));
        let mut overlaps = memory.bind(id, binding.offset..binding.offset + binding.size, resource.is_linear());
        overlaps.retain(|other| *other != id);
        resource.overlaps.extend(&overlaps);
        for other in overlaps {
            self.resources.entry(other).and_modify(|other| other.overlaps.push(id));
        }
    }

    /// Returns whether a keyframe may still have to read it.
    pub(super) fn retire_resource(&mut self, id: Id) -> bool {
        let Some(resource) = self.resources.get_mut(&id) else { return false };
        resource.destroyed_in = Some(self.epoch);
        let Some(memory) = resource.binding.and_then(|binding| self.memories.get_mut(&binding.memory)) else {
            return resource.sparse.is_some() && resource.predates(self.epoch);
        };
        memory.stop_watching(id);
        resource.predates(self.epoch)
    }

    pub(super) fn forget_resource(&mut self, id: Id) {
        let Some(resource) = self.resources.remove(&id) else { return };
        for plane in &resource.other_planes {
            self.memories.entry(*plane).and_modify(|memory| memory.unbind(id));
        }
        for other in resource.overlaps {
            self.resources.entry(other).and_modify(|other| other.overlaps.retain(|overlap| *overlap != id));
        }
        if let Some(memory) = resource.binding.and_then(|binding| self.memories.get_mut(&binding.memory)) {
            memory.unbind(id);
        }
    }

    pub fn image_mut(&mut self, id: Id) -> Option<&mut Image> {
        self.resources.get_mut(&id)?.image.as_mut()
    }

    /// The other resources that a write to some bytes of this one lands on.
    pub fn overlapped_by(&self, id: Id, bytes: &Range<u64>) -> impl Iterator<Item = Id> {
        let resource = self.resources.get(&id);
        let written = resource.and_then(|resource| resource.place_of(bytes)).map_or(0..0, |(_, range)| range);
        resource.into_iter().flat_map(|resource| &resource.overlaps).copied().filter(move |other| {
            let place = self.resources.get(other).and_then(Resource::place);
            place.is_some_and(|(_, range)| intersection(&range, &written).is_some())
        })
    }
}
