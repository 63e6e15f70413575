//! One pixel of an image, and its stored bytes.

use crate::error::{Error, Result};
use crate::gpu::{Buffer, Part, Shape};
use crate::image::{Slice, aspect_of};
use crate::replay::Replay;
use framelight_model::reads::Place;
use framelight_model::texel;
use framelight_protocol::{Aspect, Color, PixelValue, Subresource};
use framelight_state::Id;

/// One sample of one pixel, in all of its image's aspects.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub image: Id,
    pub shape: Shape,
    pub mip: u32,
    pub layer: u32,
    pub x: u32,
    pub y: u32,
    pub z: u32,
    pub sample: u32,
    /// The one that was asked about.
    pub aspect: Option<Aspect>,
}

impl Site {
    pub fn find(slice: &Slice, x: u32, y: u32) -> Result<Self> {
        let (image, shape, [width, height, _]) = (&slice.image, slice.shape, slice.parts[0].extent);
        if x >= width || y >= height {
            return Err(Error::OutOfRange(format!(
                "pixel {x},{y} is outside {image}, which is {width}×{height} there"
            )));
        }
        let at = slice.subresource;
        Ok(Self {
            image: image.id,
            shape,
            mip: at.mip,
            layer: at.layer,
            x,
            y,
            z: at.slice,
            sample: at.sample,
            aspect: at.aspect,
        })
    }

    pub fn place(&self) -> Place {
        let Self { mip, layer, z: slice, sample, aspect, x, y, .. } = *self;
        Place { subresource: Subresource { mip, layer, slice, sample, aspect }, x, y }
    }

    /// If not, as in a compressed or planar image, the bytes that stand for it are those of its decoded channels.
    pub fn is_stored_alone(&self) -> bool {
        self.shape.format.block_extent == [1; 3] && self.shape.format.planes.is_empty()
    }

    fn read_decoded(&self, replay: &mut Replay) -> Result<Stored> {
        let slice = Slice::find(&replay.capture, self.image, self.place().subresource)?;
        let color = crate::image::decode(replay, &slice)?.get(self.x, self.y).map(Color::to_f32);
        Ok(Stored([bytemuck::bytes_of(&color.unwrap_or_default()).to_vec(), Vec::new(), Vec::new()]))
    }

    pub fn is_color(&self) -> bool {
        !self.shape.format.has_depth() && !self.shape.format.has_stencil()
    }

    /// One for each aspect.
    pub fn parts(&self) -> impl Iterator<Item = Part> {
        let (mip, layer, offset) = (self.mip, self.layer, [self.x, self.y, self.z]);
        self.shape.format.aspects().into_iter().map(move |aspect| Part {
            aspect,
            mip,
            layer,
            layers: 1,
            offset,
            extent: [1; 3],
        })
    }
}

/// The bytes of each aspect. Those of an aspect that is not there are empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stored([Vec<u8>; 3]);

impl Stored {
    pub fn get(&self, aspect: Aspect) -> &[u8] {
        &self.0[aspect as usize]
    }

    pub fn set(&mut self, site: &Site, part: &Part, bytes: &[u8]) {
        let aspect = aspect_of(part.aspect.bit);
        self.0[aspect as usize] = bytes.to_vec();
        // The last byte of a 24-bit depth is undefined.
        if aspect == Aspect::Depth && site.shape.format.component('D').is_some_and(|depth| depth.bits == 24) {
            self.0[aspect as usize][3] = 0;
        }
    }
}

/// A pixel that the GPU may not have copied yet.
pub enum Reading {
    Known(Stored),
    Copies(Vec<(Site, Part, Buffer)>),
}

impl Reading {
    /// The replay has paused.
    pub fn read(&self) -> Result<Stored> {
        match self {
            Self::Known(stored) => Ok(stored.clone()),
            Self::Copies(copies) => {
                let mut stored = Stored::default();
                for (site, part, copy) in copies {
                    stored.set(site, part, copy.read()?);
                }
                Ok(stored)
            }
        }
    }
}

/// A pixel of a colour image, of a depth and stencil image, or of one of each that are drawn to together.
#[derive(Clone, Copy, Debug)]
pub struct Sites {
    pub color: Option<Site>,
    pub depth_stencil: Option<Site>,
}

impl Sites {
    pub fn of(site: Site) -> Self {
        Self { color: site.is_color().then_some(site), depth_stencil: (!site.is_color()).then_some(site) }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Site> {
        self.color.iter().chain(&self.depth_stencil)
    }

    pub fn read(&self, replay: &mut Replay) -> Result<Stored> {
        self.copy(replay)?.read()
    }

    /// Records a copy of the pixel as it is now, and leaves the replay paused.
    pub fn copy(&self, replay: &mut Replay) -> Result<Reading> {
        if let Some(site) = self.color.filter(|site| !site.is_stored_alone()) {
            return site.read_decoded(replay).map(Reading::Known);
        }
        let parts = self.iter().flat_map(|site| site.parts().map(move |part| (site, part)));
        let copies = parts.map(|(site, part)| Ok((*site, part, replay.read_image(site.image, part, site.sample)?)));
        copies.collect::<Result<_>>().map(Reading::Copies)
    }

    /// Leaves out the aspects that are another image's.
    pub fn part_of(&self, stored: &Stored) -> Stored {
        let has = [self.color.is_some(), self.depth_stencil.is_some(), self.depth_stencil.is_some()];
        Stored(std::array::from_fn(|aspect| if has[aspect] { stored.0[aspect].clone() } else { Vec::new() }))
    }

    pub fn decode(&self, stored: &Stored) -> PixelValue {
        let decode = |site: Option<Site>, aspect| texel::decode(site?.shape.format.value, aspect, stored.get(aspect));
        PixelValue {
            color: match self.color {
                Some(site) if !site.is_stored_alone() => {
                    bytemuck::try_pod_read_unaligned(stored.get(Aspect::Color)).ok().map(Color::Float)
                }
                site => decode(site, Aspect::Color),
            },
            depth: decode(self.depth_stencil, Aspect::Depth).map(|depth| Color::to_f32(depth)[0]),
            stencil: stored.get(Aspect::Stencil).first().copied(),
        }
    }

    /// Whether two values are equal but for the rounding of a depth that has been through a shader.
    pub fn agree(&self, a: &Stored, b: &Stored) -> bool {
        const ONE_STEP_OF_16_BITS: f32 = 1.0 / 65_000.0;
        let depth = |stored| self.decode(stored).depth.unwrap_or(0.0);
        [Aspect::Color, Aspect::Stencil].iter().all(|&aspect| a.get(aspect) == b.get(aspect))
            && (depth(a) - depth(b)).abs() <= ONE_STEP_OF_16_BITS
    }
}
