//! Images, and copies between them and the host. Whatever is copied must be in the general layout.

use super::{Buffer, Gpu, Memory, Owned, Placement};
use crate::error::{During, Error, Result};
use ash::vk;
use framelight_schema::format::{Aspect, Format};
use framelight_state::image::ImageInfo;
use std::rc::Rc;

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub format: &'static Format,
    pub extent: [u32; 3],
    pub mips: u32,
    pub layers: u32,
    pub samples: u32,
}

impl Shape {
    pub fn of(info: &ImageInfo) -> Self {
        Self { format: info.format, extent: info.extent, mips: info.mips, layers: info.layers, samples: info.samples }
    }

    /// One mip, one layer and one sample.
    pub fn flat(format: vk::Format, width: u32, height: u32) -> Result<Self> {
        let unknown = || Error::Unsupported(format!("this version of Framelight does not know the format {format:?}"));
        let format = Format::of(format.as_raw() as u32).ok_or_else(unknown)?;
        Ok(Self { format, extent: [width, height, 1], mips: 1, layers: 1, samples: 1 })
    }

    pub fn vk_format(&self) -> vk::Format {
        vk::Format::from_raw(self.format.value as i32)
    }

    pub fn whole(&self) -> vk::ImageSubresourceRange {
        let aspects = vk::ImageAspectFlags::from_raw(self.format.aspect_mask());
        vk::ImageSubresourceRange::default().aspect_mask(aspects).level_count(self.mips).layer_count(self.layers)
    }

    pub fn mip_extent(&self, mip: u32) -> [u32; 3] {
        self.extent.map(|size| size.checked_shr(mip).unwrap_or(0).max(1))
    }

    /// One aspect of a mip, with all its layers and slices.
    pub fn mip(&self, aspect: Aspect, mip: u32) -> Part {
        let [width, height, depth] = self.mip_extent(mip);
        let extent = [width.div_ceil(aspect.divisors[0]), height.div_ceil(aspect.divisors[1]), depth];
        Part { aspect, mip, layer: 0, layers: self.layers, offset: [0; 3], extent }
    }

    /// A driver would copy a part that lies outside, from whatever memory is there.
    pub fn check_holds(&self, part: Part) -> Result<()> {
        let (whole, ends_within) = (self.mip(part.aspect, part.mip), |start: u32, count: u32, end: u64| {
            u64::from(start) + u64::from(count) <= end
        });
        let side = |axis: usize| u64::from(whole.extent[axis]).next_multiple_of(part.aspect.block_extent[axis].into());
        let is_within = part.mip < self.mips
            && ends_within(part.layer, part.layers, self.layers.into())
            && (0..3).all(|axis| ends_within(part.offset[axis], part.extent[axis], side(axis)));
        is_within.then_some(()).ok_or_else(|| {
            let Part { offset, extent, mip, layer, .. } = part;
            Error::OutOfRange(format!(
                "the frame names {extent:?} texels at {offset:?} of mip {mip}, layer {layer}, outside an image of {:?}; \
                 `framelight validate` says which call is at fault",
                self.extent
            ))
        })
    }

    /// Every aspect of every mip.
    pub fn parts(&self) -> impl Iterator<Item = Part> {
        self.format.aspects().into_iter().flat_map(move |aspect| (0..self.mips).map(move |mip| self.mip(aspect, mip)))
    }
}

/// A box within one aspect of one mip.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub aspect: Aspect,
    pub mip: u32,
    pub layer: u32,
    pub layers: u32,
    pub offset: [u32; 3],
    pub extent: [u32; 3],
}

impl Part {
    /// Its size when tightly packed.
    pub fn size(&self) -> u64 {
        let blocks = (0..3).map(|axis| u64::from(self.extent[axis].div_ceil(self.aspect.block_extent[axis])));
        blocks.product::<u64>() * u64::from(self.layers) * u64::from(self.aspect.block_size)
    }

    fn subresource(&self) -> vk::ImageSubresourceLayers {
        let aspect_mask = vk::ImageAspectFlags::from_raw(self.aspect.bit);
        let Self { mip: mip_level, layer: base_array_layer, layers: layer_count, .. } = *self;
        vk::ImageSubresourceLayers { aspect_mask, mip_level, base_array_layer, layer_count }
    }

    fn corners(&self) -> [vk::Offset3D; 2] {
        let far = std::array::from_fn(|axis| self.offset[axis] + self.extent[axis]);
        [self.offset, far].map(|[x, y, z]| vk::Offset3D { x: x as i32, y: y as i32, z: z as i32 })
    }

    /// The copy between it and tightly packed bytes at `buffer_offset`.
    pub fn region(&self, buffer_offset: u64) -> vk::BufferImageCopy {
        let [width, height, depth] = self.extent;
        vk::BufferImageCopy::default()
            .buffer_offset(buffer_offset)
            .image_subresource(self.subresource())
            .image_offset(self.corners()[0])
            .image_extent(vk::Extent3D { width, height, depth })
    }
}

pub struct Image {
    pub(super) gpu: Rc<Gpu>,
    pub(super) image: Owned,
    pub memory: Rc<Memory>,
    pub shape: Shape,
}

impl Image {
    /// Gives memory to an image that has none: that of `alias` if there is one, which must have been created alike.
    pub fn bind(gpu: &Rc<Gpu>, image: Owned, shape: Shape, linear: bool, alias: Option<&Image>) -> Result<Self> {
        // SAFETY: the image is alive.
        let requirements = unsafe { gpu.device.get_image_memory_requirements(image.handle()) };
        let memory = match alias {
            Some(alias) => alias.memory.clone(),
            None => Rc::new(gpu.allocate(requirements, Placement::Device, linear)?),
        };
        let (handle, offset) = memory.location();
        // SAFETY: the memory meets the requirements of this image, or of one that was created alike.
        unsafe { gpu.device.bind_image_memory(image.handle(), handle, offset) }.during("binding an image")?;
        Ok(Self { gpu: gpu.clone(), image, memory, shape })
    }

    /// A two-dimensional image of the engine's own, in the general layout, that can be copied besides `usage`.
    pub fn scratch(gpu: &Rc<Gpu>, shape: Shape, usage: vk::ImageUsageFlags) -> Result<Self> {
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(shape.vk_format())
            .extent(vk::Extent3D { width: shape.extent[0], height: shape.extent[1], depth: 1 })
            .mip_levels(shape.mips)
            .array_layers(shape.layers)
            .samples(vk::SampleCountFlags::from_raw(shape.samples))
            .usage(usage | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST);
        // SAFETY: the description is whole, and holds no pointers.
        let image = gpu.own(unsafe { gpu.device.create_image(&info, None) })?;
        let image = Self::bind(gpu, image, shape, false, None)?;
        image.discard();
        Ok(image)
    }

    pub fn handle(&self) -> vk::Image {
        self.image.handle()
    }

    /// A two-dimensional view of one layer.
    pub fn view(&self, aspects: u32, layer: u32) -> Result<Owned> {
        let range = self.shape.whole().aspect_mask(vk::ImageAspectFlags::from_raw(aspects));
        let info = vk::ImageViewCreateInfo::default()
            .image(self.handle())
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(self.shape.vk_format())
            .subresource_range(range.level_count(1).base_array_layer(layer).layer_count(1));
        // SAFETY: the image is alive and bound, and callers name one of its layers.
        self.gpu.own(unsafe { self.gpu.device.create_image_view(&info, None) })
    }

    /// Moves ranges from one layout to another, with a full barrier.
    pub fn transition(
        &self,
        moves: impl IntoIterator<Item = (vk::ImageSubresourceRange, vk::ImageLayout, vk::ImageLayout)>,
    ) {
        self.gpu.barrier_with(&self.transitions(moves));
    }

    /// What a barrier takes to make these moves.
    pub fn transitions(
        &self,
        moves: impl IntoIterator<Item = (vk::ImageSubresourceRange, vk::ImageLayout, vk::ImageLayout)>,
    ) -> Vec<vk::ImageMemoryBarrier<'static>> {
        let barrier = vk::ImageMemoryBarrier::default()
            .image(self.handle())
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED);
        let moves = moves.into_iter().filter(|(_, from, to)| from != to);
        moves.map(|(range, from, to)| barrier.subresource_range(range).old_layout(from).new_layout(to)).collect()
    }

    /// Puts it in the general layout from whichever it is in, and loses its contents.
    pub fn discard(&self) {
        self.transition([(self.shape.whole(), vk::ImageLayout::UNDEFINED, GENERAL)]);
    }

    pub fn zero(&self) -> Result<()> {
        let (device, format, whole) = (&self.gpu.device, self.shape.format, [self.shape.whole()]);
        if format.compression.is_some() || !format.planes.is_empty() || format.block_extent != [1; 3] {
            return self.shape.parts().try_for_each(|part| {
                let zeros = self.gpu.stage_with(part.size(), |bytes| bytes.fill(0))?;
                self.copy_from_buffer(zeros.handle(), &[part.region(0)]);
                Ok(())
            });
        }
        // SAFETY: the image can be copied to, and each command gets the formats that it allows.
        unsafe {
            if format.has_depth() || format.has_stencil() {
                device.cmd_clear_depth_stencil_image(
                    self.gpu.commands(),
                    self.handle(),
                    GENERAL,
                    &Default::default(),
                    &whole,
                );
            } else {
                device.cmd_clear_color_image(self.gpu.commands(), self.handle(), GENERAL, &Default::default(), &whole);
            }
        }
        Ok(())
    }

    /// Callers place the barriers. Of a multisampled image, the part is one whole layer whose stencil is zero.
    pub fn write(&self, part: Part, sample: u32, bytes: &[u8]) -> Result<()> {
        if bytes.len() as u64 != part.size() {
            return Err(Error::Damaged("an image's contents have the wrong size".into()));
        }
        if self.shape.samples > 1 {
            return self.write_sample(part, sample, bytes);
        }
        self.copy_from_buffer(self.gpu.stage(bytes)?.handle(), &[part.region(0)]);
        Ok(())
    }

    /// Callers keep the regions within the image and the buffer, and place the barriers.
    pub fn copy_from_buffer(&self, buffer: vk::Buffer, regions: &[vk::BufferImageCopy]) {
        // SAFETY: every image and buffer of the replay has both transfer usages.
        unsafe {
            self.gpu.device.cmd_copy_buffer_to_image(self.gpu.commands(), buffer, self.handle(), GENERAL, regions)
        }
    }

    /// Records a tightly packed copy of one sample of a part. Callers place the barrier before it.
    pub fn read(&self, part: Part, sample: u32) -> Result<Buffer> {
        self.shape.check_holds(part)?;
        if self.shape.samples > 1 {
            return self.read_sample(part, sample);
        }
        let buffer = self.gpu.readback(part.size())?;
        self.copy_to_buffer(buffer.handle(), part.region(0));
        Ok(buffer)
    }

    /// Callers keep the region within the image and the buffer, and place the barriers.
    pub fn copy_to_buffer(&self, buffer: vk::Buffer, region: vk::BufferImageCopy) {
        // SAFETY: every image and buffer of the replay has both transfer usages.
        unsafe {
            self.gpu.device.cmd_copy_image_to_buffer(self.gpu.commands(), self.handle(), GENERAL, buffer, &[region])
        }
    }

    /// Copies all of an image of the same shape. Callers place the barriers.
    pub fn copy_from(&self, source: &Image) {
        let region = |part: Part| {
            let copy = vk::ImageCopy::default().extent(part.region(0).image_extent);
            copy.src_subresource(part.subresource()).dst_subresource(part.subresource())
        };
        for region in self.shape.parts().map(region) {
            let (device, commands) = (&self.gpu.device, self.gpu.commands());
            // SAFETY: both images have this part, and both transfer usages.
            unsafe { device.cmd_copy_image(commands, source.handle(), GENERAL, self.handle(), GENERAL, &[region]) };
            // Depth and stencil may share their memory.
            self.gpu.barrier();
        }
    }

    /// One layer and slice of a part, as an image of another format. Both formats must support blits.
    pub fn converted(&self, part: Part, format: vk::Format) -> Result<Image> {
        let shape = Shape::flat(format, part.extent[0], part.extent[1])?;
        let target = Image::scratch(&self.gpu, shape, vk::ImageUsageFlags::empty())?;
        let whole = shape.mip(shape.format.aspects()[0], 0);
        let blit = vk::ImageBlit {
            src_subresource: part.subresource(),
            src_offsets: part.corners(),
            dst_subresource: whole.subresource(),
            dst_offsets: whole.corners(),
        };
        let (device, commands, nearest) = (&self.gpu.device, self.gpu.commands(), vk::Filter::NEAREST);
        // SAFETY: both boxes lie within their images.
        unsafe { device.cmd_blit_image(commands, self.handle(), GENERAL, target.handle(), GENERAL, &[blit], nearest) };
        self.gpu.barrier();
        Ok(target)
    }
}

#[test]
fn a_part_outside_the_image_is_not_read() {
    let gpu = crate::setup::start_for_test();
    let shape = Shape { mips: 2, layers: 2, ..Shape::flat(vk::Format::R8G8B8A8_UNORM, 8, 4).unwrap() };
    let image = Image::scratch(&gpu, shape, vk::ImageUsageFlags::empty()).unwrap();
    let whole = shape.mip(shape.format.aspects()[0], 1);
    assert_eq!(image.read(whole, 0).unwrap().size, 4 * 2 * 2 * 4);
    for part in [
        Part { offset: [1, 0, 0], ..whole },
        Part { offset: [0, u32::MAX, 0], ..whole },
        Part { extent: [u32::MAX; 3], ..whole },
        Part { layer: 1, ..whole },
        Part { mip: 2, extent: [1; 3], ..whole },
    ] {
        assert!(matches!(image.read(part, 0), Err(Error::OutOfRange(_))), "{part:?}");
    }
}
