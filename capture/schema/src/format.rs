//! Image formats.

use crate::generated::formats::FORMATS;

pub const ASPECT_COLOR: u32 = 0x1;
pub const ASPECT_DEPTH: u32 = 0x2;
pub const ASPECT_STENCIL: u32 = 0x4;
/// The other planes have the next two bits.
pub const ASPECT_PLANE_0: u32 = 0x10;

#[derive(Debug)]
pub struct Format {
    /// Its `VkFormat`.
    pub value: u32,
    pub name: &'static str,
    pub block_size: u32,
    pub block_extent: [u32; 3],
    /// If not zero, the components share words of this many bits, and are listed from the most significant.
    pub packed_bits: u32,
    /// The scheme, such as `BC`.
    pub compression: Option<&'static str>,
    /// In the order of the format's name. Unused bits and shared exponents are not listed.
    pub components: &'static [Component],
    pub planes: &'static [Plane],
}

#[derive(Debug)]
pub struct Component {
    /// One of `RGBADS`.
    pub channel: char,
    /// Zero if it is compressed.
    pub bits: u32,
    pub numeric: Numeric,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numeric {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Ufloat,
    Sfloat,
    Srgb,
    Sfixed5,
    Bool,
}

#[derive(Debug)]
pub struct Plane {
    /// The `VkFormat` of the plane alone.
    pub format: u32,
    /// How many times narrower and lower than the image it is.
    pub divisors: [u32; 2],
}

/// One aspect of a format, as a copy between an image and a buffer lays it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Aspect {
    /// Its `VkImageAspectFlagBits`.
    pub bit: u32,
    pub block_size: u32,
    pub block_extent: [u32; 3],
    pub divisors: [u32; 2],
}

impl Format {
    pub fn of(value: u32) -> Option<&'static Self> {
        FORMATS.binary_search_by_key(&value, |format| format.value).ok().map(|index| &FORMATS[index])
    }

    pub fn component(&self, channel: char) -> Option<&'static Component> {
        self.components.iter().find(|component| component.channel == channel)
    }

    pub fn has_depth(&self) -> bool {
        self.component('D').is_some()
    }

    pub fn has_stencil(&self) -> bool {
        self.component('S').is_some()
    }

    /// The aspects that a barrier on the whole image names.
    pub fn aspect_mask(&self) -> u32 {
        match (self.has_depth(), self.has_stencil()) {
            (false, false) => ASPECT_COLOR,
            (depth, stencil) => (u32::from(depth) * ASPECT_DEPTH) | (u32::from(stencil) * ASPECT_STENCIL),
        }
    }

    /// The aspects that are copied one by one: colour, or depth then stencil, or each plane.
    pub fn aspects(&self) -> Vec<Aspect> {
        let plain = |bit, block_size| Aspect { bit, block_size, block_extent: [1; 3], divisors: [1; 2] };
        let depth = self.component('D').map(|depth| plain(ASPECT_DEPTH, if depth.bits == 16 { 2 } else { 4 }));
        let stencil = self.component('S').map(|_| plain(ASPECT_STENCIL, 1));
        let planes = self.planes.iter().enumerate().filter_map(|(index, plane)| {
            Some(Aspect {
                divisors: plane.divisors,
                ..plain(ASPECT_PLANE_0 << index, Self::of(plane.format)?.block_size)
            })
        });
        let mut aspects: Vec<_> = depth.into_iter().chain(stencil).chain(planes).collect();
        if aspects.is_empty() {
            aspects.push(Aspect { block_extent: self.block_extent, ..plain(ASPECT_COLOR, self.block_size) });
        }
        aspects
    }
}

#[allow(clippy::too_many_arguments)] // One for each column of the generated table.
pub(crate) const fn format(
    value: u32,
    name: &'static str,
    block_size: u32,
    block_extent: [u32; 3],
    packed_bits: u32,
    compression: Option<&'static str>,
    components: &'static [Component],
    planes: &'static [Plane],
) -> Format {
    Format { value, name, block_size, block_extent, packed_bits, compression, components, planes }
}

pub(crate) const fn component(channel: char, bits: u32, numeric: Numeric) -> Component {
    Component { channel, bits, numeric }
}

pub(crate) const fn plane(format: u32, divisors: [u32; 2]) -> Plane {
    Plane { format, divisors }
}
