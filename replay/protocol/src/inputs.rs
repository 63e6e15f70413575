//! What a shader's invocation, or a copy, made a pixel's colour from.

use crate::{Color, ImageRef, Link};
use serde::{Deserialize, Serialize};

/// One run of a shader for a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Invocation {
    /// `index` counts the draw's fragments that are not clipped. `sequence` is as [`crate::HistoryEntry::sequence`].
    Fragment { sequence: Option<u32>, index: u32 },
    /// By its global id.
    Thread([u32; 3]),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    pub varyings: Vec<Varying>,
    /// In the order in which the shader made them.
    pub reads: Vec<Read>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Varying {
    pub name: String,
    pub value: Components,
    pub flag: Option<Flag>,
}

/// A scalar or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Components {
    pub padded: Color,
    pub count: u8,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Read {
    /// The texture's name in the shader, with its index in an array.
    pub name: String,
    /// `sample`, `compare`, `gather`, `fetch`, `copy`, `blit` or `resolve`.
    pub operation: String,
    /// The set and the binding.
    pub binding: Option<[u32; 2]>,
    /// An image or a buffer.
    pub resource: Option<Link>,
    /// Where in a buffer, in bytes.
    pub offset: Option<u64>,
    /// As the shader gave them, with any layer last.
    pub coordinates: Vec<f32>,
    /// The mip level of the image, which may lie between two.
    pub level: Option<f32>,
    /// What the shader got.
    pub value: Option<Components>,
    pub texels: Vec<Texel>,
    pub flag: Option<Flag>,
    /// What else may explain the value.
    pub remarks: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Texel {
    pub image: ImageRef,
    pub x: u32,
    pub y: u32,
    /// Its share of a filtered value.
    pub weight: f32,
    /// As it is stored.
    pub value: Option<Color>,
}

/// What makes an input a likely cause of a wrong colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Flag {
    Zero,
    Nan,
    Infinite,
    Unbound,
    OutOfRange,
}

impl Flag {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Zero => "zero",
            Self::Nan => "nan",
            Self::Infinite => "infinite",
            Self::Unbound => "unbound",
            Self::OutOfRange => "out_of_range",
        }
    }

    pub fn in_words(self) -> &'static str {
        match self {
            Self::Nan => "NaN",
            Self::OutOfRange => "out of range",
            other => other.name(),
        }
    }
}

impl Components {
    /// A colour that is black is zero, whatever its alpha.
    pub fn flag(self) -> Option<Flag> {
        let all = self.padded.to_f32();
        let values = &all[..usize::from(self.count).min(4)];
        let flags = [
            (values.iter().any(|value| value.is_nan()), Flag::Nan),
            (values.iter().any(|value| value.is_infinite()), Flag::Infinite),
            (values.iter().take(3).all(|value| *value == 0.0), Flag::Zero),
        ];
        flags.into_iter().find(|(applies, _)| *applies).map(|(_, flag)| flag)
    }
}

impl Read {
    /// The one that contributes most.
    pub fn main_texel(&self) -> Option<&Texel> {
        self.texels.iter().rev().max_by(|a, b| a.weight.total_cmp(&b.weight))
    }
}

impl Texel {
    /// Such as `3,4, mip 2`.
    pub fn place_in_words(&self) -> String {
        let (at, image) = (self.image.subresource, &self.image.description);
        let parts = [
            ("mip", at.mip, image.mips),
            ("layer", at.layer, image.layers),
            ("slice", at.slice, image.depth),
            ("sample", at.sample, image.samples),
        ];
        let parts = parts.into_iter().filter(|(_, _, count)| *count > 1);
        parts.fold(format!("{},{}", self.x, self.y), |text, (noun, index, _)| format!("{text}, {noun} {index}"))
    }
}
