//! The texels under one read, by the spec's rules for sampling.

use super::Place;
use super::sampler::Sampler;
use framelight_protocol::Subresource;
use framelight_shader::patch::{LoggedRead, ReadKind, axes_of};
use framelight_shader::spirv::Dim;
use std::ops::Range;

/// Filters keep about eight bits of a weight.
const LEAST_WEIGHT: f32 = 1.0 / 1024.0;
/// Beyond this a coordinate has no fraction, and sums with it stay far from overflowing.
const FARTHEST: f64 = 1e15;

/// For each face: the direction that it looks in, and those in which its two coordinates grow.
const FACES: [[[f64; 3]; 3]; 6] = [
    [[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, -1.0, 0.0]],
    [[-1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, -1.0, 0.0]],
    [[0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]],
    [[0.0, -1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, -1.0]],
    [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, -1.0, 0.0]],
    [[0.0, 0.0, -1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]],
];

pub struct View {
    /// Of the image's first mip.
    pub extent: [u32; 3],
    pub mips: Range<u32>,
    pub layers: Range<u32>,
    pub samples: u32,
}

#[derive(Debug, Default)]
pub struct Footprint {
    pub places: Vec<(Place, f32)>,
    /// Of the image.
    pub level: f32,
    /// Part of it is the border, or for a fetch, lies outside the view.
    pub leaves_image: bool,
}

impl View {
    fn extent_of(&self, mip: u32) -> [u32; 3] {
        self.extent.map(|side| side.checked_shr(mip).unwrap_or(0).max(1))
    }
}

impl Footprint {
    pub fn of(read: &LoggedRead, view: &View, sampler: &Sampler) -> Self {
        if read.kind == ReadKind::Fetch { Self::fetched(read, view) } else { Self::filtered(read, view, sampler) }
    }

    fn fetched(read: &LoggedRead, view: &View) -> Self {
        let within = |offset: f64, range: &Range<u32>| {
            (0.0..range.len() as f64).contains(&offset).then(|| range.start + offset as u32)
        };
        let level = Sampler { level_range: [f32::MIN, f32::MAX], ..Sampler::default() }.level(read.detail, [0.0; 3]);
        let place = || {
            let mip = within(level.into(), &view.mips)?;
            let along = |axis: usize| {
                within(read.coordinates[axis] + f64::from(read.offset[axis]), &(0..view.extent_of(mip)[axis]))
            };
            let (layer, sample) =
                (within(read.layer.unwrap_or(0.0), &view.layers)?, within(read.sample.into(), &(0..view.samples))?);
            let subresource = Subresource { mip, layer, slice: along(2)?, sample, aspect: None };
            Some((Place { subresource, x: along(0)?, y: along(1)? }, 1.0))
        };
        let places: Vec<_> = place().into_iter().collect();
        Self { leaves_image: places.is_empty(), places, level: view.mips.start as f32 + level }
    }

    fn filtered(read: &LoggedRead, view: &View, sampler: &Sampler) -> Self {
        let (is_cube, is_gather) = (read.dim == Dim::DimCube, read.kind == ReadKind::Gather);
        let (face, position) = if is_cube { project(read.coordinates) } else { (0, read.coordinates) };
        let (axes, faces) = if is_cube { (2, 6) } else { (axes_of(read.dim), 1) };
        let first = view.extent_of(view.mips.start).map(|side| side as f32);
        let reach = read.coordinates.iter().fold(0.0, |most: f64, it| most.max(it.abs())) as f32;
        let level = sampler.level(read.detail, if is_cube { [first[0] / (2.0 * reach); 3] } else { first });
        let is_linear = is_gather || if level > 0.0 { sampler.minifies_linearly } else { sampler.magnifies_linearly };
        let last = (view.layers.len() as u32 / faces).saturating_sub(1);
        let first_layer = view.layers.start + (read.layer.unwrap_or(0.0).round_ties_even() as u32).min(last) * faces;

        let mut footprint = Self::default();
        for (mip, mip_weight) in sampler.mips(if is_gather { 0.0 } else { level }, view.mips.len() as u32) {
            let (mip, size) = (view.mips.start + mip, view.extent_of(view.mips.start + mip));
            footprint.level += mip as f32 * mip_weight;
            let taps: [_; 3] = std::array::from_fn(|axis| {
                let scale = if sampler.is_unnormalized { 1.0 } else { size[axis].into() };
                let at = position[axis] * scale + f64::from(read.offset[axis]);
                if axis < axes { taps(at, is_linear) } else { vec![(0, 1.0)] }
            });
            for (index, weight) in combinations(&taps) {
                let weight = mip_weight * if is_gather { 0.25 } else { weight };
                let found = if is_cube {
                    Some(on_cube(face, index, size[0]))
                } else {
                    let [x, y, z] = [0, 1, 2].map(|axis| sampler.wrap(axis, index[axis], size[axis]));
                    x.zip(y).zip(z).map(|((x, y), z)| (0, [x, y, z]))
                };
                match found {
                    _ if weight < LEAST_WEIGHT => {}
                    None => footprint.leaves_image = true,
                    Some((face, [x, y, slice])) => {
                        let subresource = Subresource { mip, layer: first_layer + face, slice, ..Default::default() };
                        footprint.add(Place { subresource, x, y }, weight);
                    }
                }
            }
        }
        footprint
    }

    pub fn add(&mut self, place: Place, weight: f32) {
        match self.places.iter_mut().find(|(known, _)| *known == place) {
            Some((_, sum)) => *sum += weight,
            None => self.places.push((place, weight)),
        }
    }
}

/// The texels along one axis around a position that is counted in texels, with their weights.
pub fn taps(at: f64, is_linear: bool) -> Vec<(i64, f32)> {
    let at = at.clamp(-FARTHEST, FARTHEST) - if is_linear { 0.5 } else { 0.0 };
    let (first, fraction) = (at.floor() as i64, (at - at.floor()) as f32);
    if is_linear && !at.is_nan() { vec![(first, 1.0 - fraction), (first + 1, fraction)] } else { vec![(first, 1.0)] }
}

/// Row by row.
pub fn combinations([xs, ys, zs]: &[Vec<(i64, f32)>; 3]) -> impl Iterator<Item = ([i64; 3], f32)> {
    let rows = zs.iter().flat_map(move |z| ys.iter().map(move |y| (y, z)));
    rows.flat_map(move |(y, z)| xs.iter().map(move |x| ([x.0, y.0, z.0], x.1 * y.1 * z.1)))
}

/// The face that a direction points at, and the place on it from 0 to 1.
fn project(direction: [f64; 3]) -> (u32, [f64; 3]) {
    let along = |axis: &[f64; 3]| axis.iter().zip(direction).map(|(a, b)| a * b).sum::<f64>();
    let faces = (0..).zip(FACES.iter().map(|axes| axes.each_ref().map(along)));
    let (face, [depth, s, t]) = faces.max_by(|a, b| a.1[0].total_cmp(&b.1[0])).unwrap_or_default();
    (face, [0.5 * s / depth + 0.5, 0.5 * t / depth + 0.5, 0.0])
}

/// A texel beyond a face's edge is one of the next face.
fn on_cube(face: u32, [x, y, _]: [i64; 3], side: u32) -> (u32, [u32; 3]) {
    let [s, t] = [x, y].map(|index| (index as f64 + 0.5) / f64::from(side) * 2.0 - 1.0);
    let [out, right, down] = FACES[face as usize];
    let (face, place) = project([0, 1, 2].map(|axis| out[axis] + s * right[axis] + t * down[axis]));
    (face, place.map(|at| ((at * f64::from(side)) as u32).min(side - 1)))
}
