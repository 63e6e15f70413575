//! Where a copy, a blit or a resolve takes a texel from.

use super::Place;
use super::footprint::{Footprint, combinations, taps};
use crate::Capture;
use ash::vk;
use framelight_protocol::{Aspect, Read, Subresource};
use framelight_schema::format::{self, ASPECT_DEPTH, ASPECT_STENCIL};
use framelight_schema::{Call, Handle, Value, f};
use framelight_state::Id;
use framelight_state::effects::transfer_arguments;
use framelight_state::image::{IMAGE_TYPE_3D, ImageInfo};

const AXES: [f; 3] = [f::x, f::y, f::z];
const SIDES: [f; 3] = [f::width, f::height, f::depth];
const NAME: &str = "source";

/// The part of an image that one side of a region names.
struct Side<'a> {
    info: &'a ImageInfo,
    layers: Value<'a>,
    aspect: format::Aspect,
}

impl<'a> Side<'a> {
    /// Of a region with depth and stencil both, it takes the `preferred` one.
    fn new(info: &'a ImageInfo, layers: Value<'a>, preferred: Option<Aspect>) -> Option<Self> {
        let named = info.format.aspects().into_iter().filter(|it| layers.get(f::aspectMask).has(it.bit.into()));
        let aspect = named.min_by_key(|it| Some(aspect_of(it.bit)) != preferred)?;
        Some(Self { info, layers, aspect })
    }

    fn divisors(&self) -> [u32; 3] {
        [self.aspect.divisors[0], self.aspect.divisors[1], 1]
    }

    /// `at` counts the texels of the aspect's own plane, and `layer` counts from the region's first.
    fn place(&self, at: [i64; 3], layer: u32) -> Place {
        let mip = self.layers.get(f::mipLevel).u32();
        let (extent, divisors) = (self.info.mip_extent(mip), self.divisors());
        let [x, y, slice] = [0, 1, 2]
            .map(|axis| at[axis].saturating_mul(divisors[axis].into()).min(i64::from(extent[axis]) - 1).max(0) as u32);
        let layer = self.layers.get(f::baseArrayLayer).u32().saturating_add(layer);
        Place {
            subresource: Subresource { mip, layer, slice, sample: 0, aspect: Some(aspect_of(self.aspect.bit)) },
            x,
            y,
        }
    }
}

fn aspect_of(bit: u32) -> Aspect {
    match bit {
        ASPECT_DEPTH => Aspect::Depth,
        ASPECT_STENCIL => Aspect::Stencil,
        _ => Aspect::Color,
    }
}

fn triple(value: Value, names: [f; 3]) -> [i64; 3] {
    names.map(|name| value.get(name).i32().into())
}

impl Capture {
    /// `None` unless the call is a transfer that writes to the place.
    pub fn transfer_source(&self, call: Call, image: Id, place: Place) -> Option<Read> {
        let arguments = transfer_arguments(call);
        let info = self.image_info(image).filter(|_| arguments.get(f::dstImage).handle() == image)?;
        arguments.get(f::pRegions).iter().find_map(|region| {
            let layers = region.get(f::dstSubresource).or(region.get(f::imageSubresource));
            let (range, Subresource { mip, layer, slice, .. }) = (info.subresources(layers), place.subresource);
            let is_named = range.mips.contains(&mip) && range.layers.contains(&layer);
            let to = Side::new(info, layers, place.subresource.aspect).filter(|_| is_named)?;
            let at = [0, 1, 2].map(|axis| i64::from([place.x, place.y, slice][axis] / to.divisors()[axis]));
            let transfer = Transfer { capture: self, arguments, region, to, at, layer: layer - range.layers.start };
            let source = arguments.get(f::srcImage).handle();
            let Some(from) = self.image_info(source) else { return transfer.upload() };
            let from = Side::new(from, region.get(f::srcSubresource), place.subresource.aspect)?;
            match region.get(f::dstOffsets).present() {
                Some(corners) => transfer.blit(source, &from, corners),
                None => transfer.copy(source, &from, place.subresource.sample),
            }
        })
    }

    /// A resolve takes the mean of its samples, but only the first of integers.
    pub fn resolve_source(&self, image: Id, first: Place) -> Read {
        let info = self.image_info(image);
        let is_float = info
            .and_then(|it| it.format.components.first())
            .is_some_and(|component| !matches!(component.numeric, format::Numeric::Uint | format::Numeric::Sint));
        let samples = info.map_or(1, |info| info.samples);
        let places = (0..samples).map(|sample| {
            let weight = if is_float { 1.0 / samples as f32 } else { f32::from(sample == 0) };
            (Place { subresource: Subresource { sample, ..first.subresource }, ..first }, weight)
        });
        self.read_of(NAME, "resolve", image, &places.collect::<Vec<_>>())
    }
}

/// One region, which names the place's mip and layer.
struct Transfer<'a> {
    capture: &'a Capture,
    arguments: Value<'a>,
    region: Value<'a>,
    to: Side<'a>,
    at: [i64; 3],
    /// From the region's first.
    layer: u32,
}

impl Transfer<'_> {
    /// How many blocks from the region's corner the place lies, if it is inside. The extent counts `counted`'s texels.
    fn blocks(&self, offset: f, extent: f, counted: &Side) -> Option<[i64; 3]> {
        let (start, length) = (triple(self.region.get(offset), AXES), triple(self.region.get(extent), SIDES));
        let along = |axis: usize| {
            let [own, other] = [&self.to, counted].map(|side| i64::from(side.aspect.block_extent[axis]));
            let blocks = (self.at[axis] - start[axis]).div_euclid(own);
            (blocks >= 0 && blocks * other < length[axis]).then_some(blocks)
        };
        Some([along(0)?, along(1)?, along(2)?])
    }

    fn upload(&self) -> Option<Read> {
        let (region, aspect) = (self.region, self.to.aspect);
        let [x, y, z] = self.blocks(f::imageOffset, f::imageExtent, &self.to)?.map(i64::cast_unsigned);
        let [row, rows] = [(0, f::bufferRowLength), (1, f::bufferImageHeight)].map(|(axis, pitch)| {
            let stated = Some(region.get(pitch).u32()).filter(|pitch| *pitch != 0);
            u64::from(
                stated.unwrap_or(region.get(f::imageExtent).get(SIDES[axis]).u32()).div_ceil(aspect.block_extent[axis]),
            )
        });
        let steps = [(rows, y), (row, x), (aspect.block_size.into(), region.get(f::bufferOffset).u64())];
        let offset = steps
            .into_iter()
            .fold(z + u64::from(self.layer), |sum, (by, more)| sum.saturating_mul(by).saturating_add(more));
        let mut read = self.capture.read_of(NAME, "copy", 0, &[]);
        match self.arguments.get(f::srcBuffer).handle() {
            0 => read.remarks.push("it comes from the program's own memory".into()),
            buffer => (read.resource, read.offset) = (Some(self.capture.link(Handle::Buffer, buffer)), Some(offset)),
        }
        Some(read)
    }

    fn copy(&self, source: Id, from: &Side, sample: u32) -> Option<Read> {
        let (blocks, start) =
            (self.blocks(f::dstOffset, f::extent, from)?, triple(self.region.get(f::srcOffset), AXES));
        let mut at = [0, 1, 2].map(|axis| {
            let [own, other] = [&self.to, from].map(|side| i64::from(side.aspect.block_extent[axis]));
            start[axis] + blocks[axis] * other + if own == other { self.at[axis] % own } else { 0 }
        });
        // The layers of one image may be the slices of the other.
        let depth = blocks[2] + i64::from(self.layer);
        let is_volume = from.info.image_type == IMAGE_TYPE_3D;
        at[2] = if is_volume { start[2] + depth } else { 0 };
        let mut place = from.place(at, if is_volume { 0 } else { depth as u32 });
        if from.info.samples > self.to.info.samples {
            return Some(self.capture.resolve_source(source, place));
        }
        place.subresource.sample = sample;
        Some(self.capture.read_of(NAME, "copy", source, &[(place, 1.0)]))
    }

    fn blit(&self, source: Id, from: &Side, corners: Value) -> Option<Read> {
        let ends = |corners: Value| [0, 1].map(|corner| triple(corners.at(corner), AXES).map(|it| it as f64));
        let ([to_start, to_end], [start, end]) = (ends(corners), ends(self.region.get(f::srcOffsets)));
        let is_linear = self.arguments.get(f::filter).i32() != vk::Filter::NEAREST.as_raw();
        let along = |axis: usize| {
            let share = (self.at[axis] as f64 + 0.5 - to_start[axis]) / (to_end[axis] - to_start[axis]);
            (0.0..1.0).contains(&share).then(|| taps(start[axis] + share * (end[axis] - start[axis]), is_linear))
        };
        let (taps, mut footprint) = ([along(0)?, along(1)?, along(2)?], Footprint::default());
        for (at, weight) in combinations(&taps).filter(|(_, weight)| *weight > 0.0) {
            footprint.add(from.place(at, self.layer), weight);
        }
        Some(self.capture.read_of(NAME, "blit", source, &footprint.places))
    }
}
