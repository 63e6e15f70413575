//! Sparse images, whose tiles get memory only while they are to be resident.

use super::{Gpu, Image, Memory, Owned, Placement, Shape};
use crate::error::{During, Result};
use ash::vk;
use framelight_state::sparse::Area;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// Its mip and its layer, and its position in tiles.
type Tile = (u32, u32, [u32; 3]);

pub struct Residency {
    tile_extent: [u32; 3],
    tile_memory: vk::MemoryRequirements,
    /// The mips from here on are always resident.
    first_in_tail: u32,
    tiles: FxHashMap<Tile, Memory>,
}

impl Gpu {
    /// Whether such an image could have sparse residency here. Only those with one sample and a colour aspect are tried.
    pub fn allows_residency(&self, info: &vk::ImageCreateInfo) -> bool {
        let (features, raw) = (&self.traits.features, &self.instance.raw);
        let feature = match info.image_type {
            vk::ImageType::TYPE_3D => features.sparse_residency_image3_d,
            _ => features.sparse_residency_image2_d,
        };
        let vk::ImageCreateInfo { format, image_type, samples, usage, tiling, .. } = *info;
        // SAFETY: queries with no pointers, on the instance's own physical device.
        let (families, aspects) = unsafe {
            let aspects = raw.get_physical_device_sparse_image_format_properties(
                self.physical,
                format,
                image_type,
                samples,
                usage,
                tiling,
            );
            (raw.get_physical_device_queue_family_properties(self.physical), aspects)
        };
        features.sparse_binding & feature == vk::TRUE
            && samples == vk::SampleCountFlags::TYPE_1
            && families[self.traits.queue_family as usize].queue_flags.contains(vk::QueueFlags::SPARSE_BINDING)
            && aspects.iter().any(|aspect| aspect.aspect_mask == vk::ImageAspectFlags::COLOR)
    }

    /// # Safety
    /// The binds are valid.
    unsafe fn bind_sparse(&self, info: vk::BindSparseInfo) -> Result<()> {
        self.flush()?;
        // SAFETY: passed on to the caller. The queue is idle, and is so again afterwards.
        let bound = unsafe {
            let sent = self.device.queue_bind_sparse(self.queue, &[info], vk::Fence::null());
            sent.and_then(|()| self.device.queue_wait_idle(self.queue))
        };
        bound.during("binding the tiles of a sparse image")
    }
}

impl Image {
    /// Takes an image that was made with sparse residency, and binds its mip tails and its metadata. `None` if those are
    /// smaller than `opaque_bytes`, the most that the program bound opaquely: it then bound tiles that cannot be named.
    pub fn sparse(gpu: &Rc<Gpu>, image: Owned, shape: Shape, opaque_bytes: u64) -> Result<Option<(Self, Residency)>> {
        // SAFETY: the image is alive.
        let (whole, aspects) = unsafe {
            let whole = gpu.device.get_image_memory_requirements(image.handle());
            (whole, gpu.device.get_image_sparse_memory_requirements(image.handle()))
        };
        let (mut tails, mut size) = (Vec::new(), 0);
        for aspect in &aspects {
            let is_metadata = aspect.format_properties.aspect_mask == vk::ImageAspectFlags::METADATA;
            let is_shared = aspect.format_properties.flags.contains(vk::SparseImageFormatFlags::SINGLE_MIPTAIL);
            let has_tail =
                aspect.image_mip_tail_size > 0 && (is_metadata || aspect.image_mip_tail_first_lod < shape.mips);
            for layer in (0..if is_shared { 1 } else { shape.layers }).filter(|_| has_tail) {
                tails.push(vk::SparseMemoryBind {
                    resource_offset: aspect.image_mip_tail_offset + u64::from(layer) * aspect.image_mip_tail_stride,
                    size: aspect.image_mip_tail_size,
                    memory_offset: size,
                    flags: if is_metadata { vk::SparseMemoryBindFlags::METADATA } else { Default::default() },
                    ..Default::default()
                });
                size += aspect.image_mip_tail_size.next_multiple_of(whole.alignment);
            }
        }
        let color = aspects.iter().find(|it| it.format_properties.aspect_mask == vk::ImageAspectFlags::COLOR);
        let Some(color) = color.filter(|_| opaque_bytes <= size) else { return Ok(None) };
        let memory = gpu.allocate(whole.size(size.max(whole.alignment)), Placement::Device, false)?;
        let (handle, start) = memory.location();
        tails.iter_mut().for_each(|tail| *tail = tail.memory(handle).memory_offset(start + tail.memory_offset));
        if !tails.is_empty() {
            let binds = [vk::SparseImageOpaqueMemoryBindInfo::default().image(image.handle()).binds(&tails)];
            // SAFETY: these are the ranges that the driver named, each with memory of its own.
            unsafe { gpu.bind_sparse(vk::BindSparseInfo::default().image_opaque_binds(&binds)) }?;
        }
        let vk::Extent3D { width, height, depth } = color.format_properties.image_granularity;
        let residency = Residency {
            tile_extent: [width, height, depth],
            tile_memory: whole.size(whole.alignment),
            first_in_tail: color.image_mip_tail_first_lod.min(shape.mips),
            tiles: FxHashMap::default(),
        };
        Ok(Some((Self { gpu: gpu.clone(), image, memory: Rc::new(memory), shape }, residency)))
    }
}

impl Residency {
    /// Leaves bound just the tiles that these areas touch. What a new one holds is undefined.
    pub fn set(&mut self, image: &Image, areas: impl Iterator<Item = Area>) -> Result<()> {
        let is_tiled =
            |area: &Area| area.aspects != 0 && area.mip < self.first_in_tail && area.layer < image.shape.layers;
        let wanted: FxHashSet<Tile> =
            areas.filter(is_tiled).flat_map(|area| self.tiles_in(&image.shape, &area)).collect();
        let gone: Vec<_> = self.tiles.extract_if(|tile, _| !wanted.contains(tile)).collect();
        let mut binds: Vec<_> = gone.iter().map(|(tile, _)| self.unbind(&image.shape, *tile)).collect();
        let mut added = Vec::new();
        for &tile in wanted.iter().filter(|tile| !self.tiles.contains_key(tile)) {
            let memory = image.gpu.allocate(self.tile_memory, Placement::Device, false)?;
            let (handle, offset) = memory.location();
            binds.push(self.unbind(&image.shape, tile).memory(handle).memory_offset(offset));
            added.push((tile, memory));
        }
        if !binds.is_empty() {
            let binds = [vk::SparseImageMemoryBindInfo::default().image(image.handle()).binds(&binds)];
            // SAFETY: each is one tile of the image, with no memory or a page of its own.
            unsafe { image.gpu.bind_sparse(vk::BindSparseInfo::default().image_binds(&binds)) }?;
        }
        self.tiles.extend(added);
        Ok(())
    }

    fn tiles_in(&self, shape: &Shape, area: &Area) -> Vec<Tile> {
        let [xs, ys, zs] = [0, 1, 2].map(|axis| {
            let (side, tile) = (&area.sides[axis], self.tile_extent[axis]);
            let [start, end] = [side.start, side.end].map(|at| at.min(shape.mip_extent(area.mip)[axis].into()) as u32);
            if start < end { start / tile..end.div_ceil(tile) } else { 0..0 }
        });
        let rows = zs.flat_map(|z| ys.clone().map(move |y| (y, z)));
        rows.flat_map(|(y, z)| xs.clone().map(move |x| (area.mip, area.layer, [x, y, z]))).collect()
    }

    fn unbind(&self, shape: &Shape, (mip_level, array_layer, position): Tile) -> vk::SparseImageMemoryBind {
        let start = [0, 1, 2].map(|axis| position[axis] * self.tile_extent[axis]);
        let [width, height, depth] =
            [0, 1, 2].map(|axis| self.tile_extent[axis].min(shape.mip_extent(mip_level)[axis] - start[axis]));
        let [x, y, z] = start.map(|at| at as i32);
        vk::SparseImageMemoryBind::default()
            .subresource(vk::ImageSubresource { aspect_mask: vk::ImageAspectFlags::COLOR, mip_level, array_layer })
            .offset(vk::Offset3D { x, y, z })
            .extent(vk::Extent3D { width, height, depth })
    }
}
