//! Images and their texels.

use crate::{Bytes, Link};
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Aspect {
    Color,
    Depth,
    Stencil,
}

/// One two-dimensional part of an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Subresource {
    pub mip: u32,
    pub layer: u32,
    /// Of a 3D image.
    pub slice: u32,
    pub sample: u32,
    /// `None` is the image's first: colour, else depth, else stencil.
    pub aspect: Option<Aspect>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ImageDescription {
    /// Without its `VK_FORMAT_`.
    pub format: String,
    /// Whether the stored values are sRGB-encoded.
    pub srgb: bool,
    pub width: u32,
    pub height: u32,
    pub depth: u32,
    pub mips: u32,
    pub layers: u32,
    pub samples: u32,
    /// Whether its layers can be viewed as the faces of cubes.
    pub cube: bool,
    pub aspects: Vec<Aspect>,
}

/// An image as an event uses it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImageRef {
    pub image: Link,
    /// Such as `Colour 0`, `Depth`, `Window 0`, or a texture's name in the shader.
    pub role: String,
    /// Where the view or region starts.
    pub subresource: Subresource,
    pub description: ImageDescription,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageForm {
    /// [`Encoding::Raw`].
    Raw,
    /// Any encoding but that.
    Decoded,
    /// As `Raw`, for every layer in turn, each with all its mips, each with all its slices.
    Whole,
}

/// Images thinned out to the size of thumbnails.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Previews(pub Vec<Image>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub image: Link,
    pub description: ImageDescription,
    /// With its aspect filled in.
    pub subresource: Subresource,
    pub texels: Texels,
}

/// Rows from the top, tightly packed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Texels {
    pub width: u32,
    pub height: u32,
    pub encoding: Encoding,
    /// How many of red, green, blue and alpha the format has. Depth and stencil are one channel.
    pub channels: u8,
    pub bytes: Bytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Encoding {
    /// The image's own format, which [`Texels::get`] does not read.
    Raw,
    /// Four normalised bytes.
    Rgba8,
    Bgra8,
    /// One little-endian value for each channel.
    F32,
    U32,
    I32,
}

impl Texels {
    /// The stored value, with no sRGB decoding. Channels that the format lacks read as 0, and alpha as 1.
    pub fn get(&self, x: u32, y: u32) -> Option<Color> {
        if x >= self.width || y >= self.height {
            return None;
        }
        let index = y as usize * self.width as usize + x as usize;
        let normalised = |order: [usize; 4]| {
            let texel = self.bytes.get(index * 4..index * 4 + 4)?;
            Some(Color::Float(order.map(|channel| f32::from(texel[channel]) / 255.0)))
        };
        let words = |one: u32| {
            let size = usize::from(self.channels) * 4;
            let mut words = [0, 0, 0, one];
            for (word, bytes) in words.iter_mut().zip(self.bytes.get(index * size..(index + 1) * size)?.as_chunks().0) {
                *word = u32::from_le_bytes(*bytes);
            }
            Some(words)
        };
        match self.encoding {
            Encoding::Raw => None,
            Encoding::Rgba8 => normalised([0, 1, 2, 3]),
            Encoding::Bgra8 => normalised([2, 1, 0, 3]),
            Encoding::F32 => words(1f32.to_bits()).map(|words| Color::Float(words.map(f32::from_bits))),
            Encoding::U32 => words(1).map(Color::Uint),
            Encoding::I32 => words(1).map(|words| Color::Sint(words.map(u32::cast_signed))),
        }
    }
}

/// Turns tightly packed rows upside down.
pub fn reverse_rows(bytes: &mut [u8], height: u32) {
    let Some(size) = bytes.len().checked_div(height as usize).filter(|size| *size > 0) else { return };
    let mut rows = bytes.chunks_exact_mut(size);
    while let (Some(top), Some(bottom)) = (rows.next(), rows.next_back()) {
        top.swap_with_slice(bottom);
    }
}

/// A stored value as red, green, blue and alpha: 0 to 1 for a normalised format, with no sRGB decoding.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Color {
    Float([f32; 4]),
    Uint([u32; 4]),
    Sint([i32; 4]),
}

impl Color {
    pub fn to_f32(self) -> [f32; 4] {
        match self {
            Self::Float(values) => values,
            Self::Uint(values) => values.map(|value| value as f32),
            Self::Sint(values) => values.map(|value| value as f32),
        }
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Float([r, g, b, a]) => write!(f, "{r:.4}, {g:.4}, {b:.4}, {a:.4}"),
            Self::Uint([r, g, b, a]) => write!(f, "{r}, {g}, {b}, {a}"),
            Self::Sint([r, g, b, a]) => write!(f, "{r}, {g}, {b}, {a}"),
        }
    }
}
