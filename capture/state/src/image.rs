//! Images, their subresources, and how their contents are laid out in a capture.

use crate::{Id, Objects};
use framelight_schema::format::{ASPECT_COLOR, Aspect, Format};
use framelight_schema::{Call, Command, Value, f};
use std::ops::Range;

pub const IMAGE_TYPE_2D: u32 = 1;
pub const IMAGE_TYPE_3D: u32 = 2;
pub const TILING_LINEAR: u32 = 1;

/// Far above what any device allows; they bound the work that a damaged capture can ask for.
const MAX_MIPS: u32 = 32;
const MAX_LAYERS: u32 = 1 << 16;

#[derive(Clone, Debug)]
pub struct ImageInfo {
    pub format: &'static Format,
    pub image_type: u32,
    pub extent: [u32; 3],
    pub mips: u32,
    pub layers: u32,
    pub samples: u32,
    pub tiling: u32,
    pub usage: u32,
    /// `VkImageCreateFlags`, also for a swapchain's image.
    pub flags: u32,
    pub initial_layout: u32,
    pub is_concurrent: bool,
}

/// One mip of one aspect with all its layers, tightly packed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub aspect: Aspect,
    pub mip: u32,
    /// In texels of this aspect.
    pub extent: [u32; 3],
    /// A multisampled image has one for each sample of each layer, the samples of a layer together.
    pub layers: u32,
    pub offset: u64,
    pub size: u64,
}

impl ImageInfo {
    /// From a `vkCreateImage` or a `vkCreateSwapchainKHR`. `None` if the format is unknown.
    pub fn from_creation(call: Call) -> Option<Self> {
        const SWAPCHAIN_MUTABLE_FORMAT: u64 = 0x4;
        const MUTABLE_FORMAT_AND_EXTENDED_USAGE: u32 = 0x8 | 0x100;
        let info = call.get(f::pCreateInfo);
        let either = |image, swapchain| info.get(image).or(info.get(swapchain));
        let (image_type, flags) = match call.command() {
            Command::vkCreateImage => (info.get(f::imageType).u32(), info.get(f::flags).u32()),
            Command::vkCreateSwapchainKHR if info.get(f::flags).has(SWAPCHAIN_MUTABLE_FORMAT) => {
                (IMAGE_TYPE_2D, MUTABLE_FORMAT_AND_EXTENDED_USAGE)
            }
            Command::vkCreateSwapchainKHR => (IMAGE_TYPE_2D, 0),
            _ => return None,
        };
        let extent = either(f::extent, f::imageExtent);
        Some(Self {
            format: Format::of(either(f::format, f::imageFormat).u32())?,
            image_type,
            extent: [f::width, f::height, f::depth].map(|axis| extent.get(axis).u32().max(1)),
            mips: info.get(f::mipLevels).u32().clamp(1, MAX_MIPS),
            layers: either(f::arrayLayers, f::imageArrayLayers).u32().clamp(1, MAX_LAYERS),
            samples: info.get(f::samples).u32().clamp(1, 64),
            tiling: info.get(f::tiling).u32(),
            usage: either(f::usage, f::imageUsage).u32(),
            flags,
            initial_layout: info.get(f::initialLayout).u32(),
            is_concurrent: either(f::sharingMode, f::imageSharingMode).bool(),
        })
    }

    pub fn of(objects: &(impl Objects + ?Sized), image: Id) -> Option<Self> {
        Self::from_creation(objects.creation(image)?)
    }

    pub fn mip_extent(&self, mip: u32) -> [u32; 3] {
        self.extent.map(|side| side.checked_shr(mip).unwrap_or(0).max(1))
    }

    pub fn whole(&self) -> Subresources {
        Subresources { aspects: self.format.aspect_mask(), mips: 0..self.mips, layers: 0..self.layers }
    }

    /// The layout of its saved contents: each aspect, and within it each mip. Offsets suit a copy on the GPU.
    pub fn regions(&self) -> Vec<Region> {
        let mut regions = Vec::new();
        let mut end: u64 = 0;
        for aspect in self.format.aspects() {
            for mip in 0..self.mips {
                let [width, height, depth] = self.mip_extent(mip);
                let extent = [width.div_ceil(aspect.divisors[0]), height.div_ceil(aspect.divisors[1]), depth];
                let layers = self.layers * self.samples;
                let blocks = [0, 1, 2].map(|axis| extent[axis].div_ceil(aspect.block_extent[axis]));
                let factors = blocks.into_iter().chain([layers, aspect.block_size]);
                let size = factors.fold(1u64, |size, factor| size.saturating_mul(factor.into()));
                let offset = end.checked_next_multiple_of(4 * u64::from(aspect.block_size)).unwrap_or(u64::MAX);
                end = offset.saturating_add(size);
                regions.push(Region { aspect, mip, extent, layers, offset, size });
            }
        }
        regions
    }

    /// The size of its saved contents.
    pub fn packed_size(&self) -> u64 {
        self.regions().last().map_or(0, |last| last.offset.saturating_add(last.size))
    }

    /// The subresources that a `VkImageSubresourceRange` or a `VkImageSubresourceLayers` names, within this image.
    /// Planes count as colour, and the slices of a 3D image as its one layer.
    pub fn subresources(&self, range: Value) -> Subresources {
        let span = |first: u32, count: u32, limit: u32| first.min(limit)..first.saturating_add(count).min(limit);
        let mips = match range.get(f::mipLevel).present() {
            Some(mip) => span(mip.u32(), 1, self.mips),
            None => span(range.get(f::baseMipLevel).u32(), range.get(f::levelCount).u32(), self.mips),
        };
        let layers = match self.image_type {
            IMAGE_TYPE_3D => 0..1,
            _ => span(range.get(f::baseArrayLayer).u32(), range.get(f::layerCount).u32(), self.layers),
        };
        let all = self.format.aspect_mask();
        let aspects = if all == ASPECT_COLOR { all } else { range.get(f::aspectMask).u32() & all };
        Subresources { aspects, mips, layers }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subresources {
    pub aspects: u32,
    pub mips: Range<u32>,
    pub layers: Range<u32>,
}

#[derive(Clone, Debug)]
pub struct ViewInfo {
    pub image: Id,
    pub image_info: ImageInfo,
    pub format: u32,
    pub subresources: Subresources,
}

impl ViewInfo {
    pub fn of(objects: &(impl Objects + ?Sized), view: Id) -> Option<Self> {
        let info = objects.creation(view)?.get(f::pCreateInfo);
        let image = info.get(f::image).handle();
        let image_info = ImageInfo::of(objects, image)?;
        let subresources = image_info.subresources(info.get(f::subresourceRange));
        Some(Self { image, image_info, format: info.get(f::format).u32(), subresources })
    }
}

#[cfg(test)]
pub(crate) fn example(format: u32, side: u32, mips: u32, layers: u32) -> ImageInfo {
    ImageInfo {
        format: Format::of(format).unwrap(),
        image_type: IMAGE_TYPE_2D,
        extent: [side, side, 1],
        mips,
        layers,
        samples: 1,
        tiling: 0,
        usage: 0,
        flags: 0,
        initial_layout: 0,
        is_concurrent: false,
    }
}

#[test]
fn regions_follow_the_copy_rules_of_each_kind_of_format() {
    let sizes = |info: ImageInfo| info.regions().iter().map(|region| region.size).collect::<Vec<_>>();
    // BC1 has eight bytes for each 4x4 block, and a mip smaller than a block still takes one.
    assert_eq!(sizes(example(131, 10, 4, 2)), [144, 64, 16, 16]);
    // D24S8 is copied as four bytes of depth and one of stencil.
    assert_eq!(sizes(example(129, 4, 1, 1)), [64, 16]);
    // NV12 has a plane of luma, and one of two chroma bytes at half the size.
    assert_eq!(sizes(example(1000156003, 4, 1, 1)), [16, 8]);
}
