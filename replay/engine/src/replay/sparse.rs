//! Sparse resources, which are plain ones here or have pages of their own. A bind fills the parts that it names with what they then held.

use super::{Replay, packed_parts};
use crate::error::{Error, Result};
use crate::gpu::Part;
use crate::objects::{Objects, TrackedImage};
use ash::vk;
use framelight_model::Capture;
use framelight_schema::{Handle, f};
use framelight_state::saved::{Detail, Object};
use framelight_state::sparse::{Area, SPARSE_ALIASED, SPARSE_RESIDENCY, binds};

/// How plain resources differ from the capture's sparse ones.
pub(super) fn notices(capture: &Capture, objects: &Objects) -> impl Iterator<Item = String> {
    let differences = [
        (SPARSE_RESIDENCY, "are wholly resident in a replay: shaders that ask are told so, and no write is dropped"),
        (SPARSE_ALIASED, "do not share pages in a replay, except as they stood at each bind"),
    ];
    differences.into_iter().filter_map(|(flag, difference)| {
        let mut resources = capture.objects_of(Handle::Buffer).chain(capture.objects_of(Handle::Image));
        let differs = |object: &&Object| {
            let is_sparse_here = objects.images.get(&object.id).is_some_and(|image| image.pages().is_some());
            // The flags of a swapchain mean other things.
            !matches!(object.detail, Detail::SwapchainImage { .. })
                && capture.create_info(object).get(f::flags).has(flag)
                && (flag != SPARSE_RESIDENCY || !is_sparse_here)
        };
        let first = resources.find(differs)?;
        Some(format!("sparse resources such as {} {difference}", capture.link(first.kind, first.id)))
    })
}

impl Replay {
    pub(super) fn play_sparse_bind(&mut self, event: usize) -> Result<()> {
        let capture = self.capture.clone();
        let Some(call) = capture.event_call(event) else { return Ok(()) };
        self.pause()?;
        let all: Vec<_> = call.get(f::pBindInfo).iter().flat_map(binds).collect();
        for same in all.chunk_by(|a, b| a.resource.handle() == b.resource.handle()) {
            if let Some(image) = self.objects.images.get_mut(&same[0].resource.handle()) {
                image.rebind(|pages| same.iter().for_each(|bind| pages.bind(&bind.area, bind.memory.handle())))?;
            }
        }
        for rebound in capture.manifest.rebound.iter().filter(|it| it.entry == capture.events[event].entry) {
            let (id, bytes) = (rebound.resource, capture.bytes(&rebound.bytes)?);
            let binds = call.get(f::pBindInfo).iter().flat_map(binds).filter(|bind| bind.resource.handle() == id);
            let areas: Vec<Area> = binds.map(|bind| bind.area).collect();
            if let Some(image) = self.objects.images.get(&id) {
                self.fill_tiles(image, &areas, &bytes)?;
                continue;
            }
            for area in areas {
                // A buffer's last page may run past its end.
                let [start, end] = [area.bytes().start, area.bytes().end].map(|at| at.min(bytes.len() as u64));
                let (runs, part) = ([(start, end - start)], &bytes[start as usize..end as usize]);
                self.gpu.barrier();
                self.objects.memory.write(id, &runs, part, &self.objects.images)?;
            }
        }
        Ok(())
    }

    /// `bytes` are the whole image's. Which texels an opaque range holds is the driver's secret, so that takes all.
    fn fill_tiles(&self, tracked: &TrackedImage, areas: &[Area], bytes: &[u8]) -> Result<()> {
        if bytes.len() as u64 != tracked.info.packed_size() {
            return Err(Error::Damaged("an image's contents have the wrong size".into()));
        }
        let takes_all = tracked.info.samples > 1 || areas.iter().any(|area| area.aspects == 0);
        tracked.in_general_layout(|image| {
            for (part, sample, range) in packed_parts(&tracked.info) {
                let tiles: Vec<_> = areas.iter().filter_map(|area| tile_of(part, area)).collect();
                if takes_all {
                    self.gpu.barrier();
                    image.write(part, sample, &bytes[range])?;
                } else if !tiles.is_empty() {
                    let staging = self.gpu.stage(&bytes[range])?;
                    for tile in tiles.chunks(1) {
                        // Two binds may name one tile.
                        self.gpu.barrier();
                        image.copy_from_buffer(staging.handle(), tile);
                    }
                }
            }
            Ok(())
        })
    }
}

/// The copy of an area from the packed bytes of a whole mip, if it lies in that.
fn tile_of(mip: Part, area: &Area) -> Option<vk::BufferImageCopy> {
    let within = |axis: usize, at: u64| at.min(mip.extent[axis].into()) as u32;
    let offset = [0, 1, 2].map(|axis| within(axis, area.sides[axis].start));
    let extent = [0, 1, 2].map(|axis| within(axis, area.sides[axis].end) - offset[axis]);
    if area.mip != mip.mip || area.aspects & mip.aspect.bit == 0 || area.layer >= mip.layers || extent.contains(&0) {
        return None;
    }
    let block = mip.aspect.block_extent;
    let [columns, rows, slices] = [0, 1, 2].map(|axis| u64::from(mip.extent[axis].div_ceil(block[axis])));
    let [x, y, z] = [0, 1, 2].map(|axis| u64::from(offset[axis] / block[axis]));
    let first = ((u64::from(area.layer) * slices + z) * rows + y) * columns + x;
    let tile = Part { layer: area.layer, layers: 1, offset, extent, ..mip };
    let copy = tile.region(first * u64::from(mip.aspect.block_size));
    Some(copy.buffer_row_length(columns as u32 * block[0]).buffer_image_height(rows as u32 * block[1]))
}
