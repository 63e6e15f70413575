//! From the image instructions of a run to the texels that they took.

use super::{Bound, Reader};
use crate::error::Result;
use crate::history::texels;
use crate::replay::Replay;
use framelight_protocol::{Job, Read};
use framelight_schema::Struct;
use framelight_shader::ScalarKind;
use framelight_shader::patch::{Detail, LoggedRead, ReadKind, Slot, axes_of};
use framelight_shader::run::{ImageArguments, ImageOperation, ImageResult};
use framelight_shader::spirv::{Dim, Op};
use rustc_hash::FxHashMap;

const MOST_READS: usize = 1024;
/// A search runs many invocations, of which only the last is traced.
const MOST_LANES: usize = 1 << 16;

/// For one lane's coordinates in an image, its place in its quad and the positions of all four.
#[derive(Default)]
pub struct Quads(FxHashMap<(Slot, Vec<u32>), (usize, Positions)>);

type Positions = [[f32; 3]; 4];

impl Quads {
    pub fn note(&mut self, operation: &ImageOperation, lanes: &[ImageArguments]) {
        let Some(quad) = lanes.first_chunk::<4>().filter(|_| operation.takes_derivatives()) else { return };
        if self.0.len() > MOST_LANES {
            self.0.clear();
        }
        let positions = quad.each_ref().map(|it| logged(operation, it, Detail::Explicit(0.0), &[0; 4]).coordinates);
        let positions = positions.map(|position| position.map(|along| along as f32));
        for (lane, arguments) in quad.iter().enumerate() {
            self.0.insert((operation.image, arguments.coordinates.clone()), (lane, positions));
        }
    }
}

impl Bound<'_> {
    /// The first [`MOST_READS`] that are not queries, each with its step. The replay is just before the event.
    pub fn reads(
        &mut self,
        replay: &mut Replay,
        job: &dyn Job,
        operations: &[(u32, ImageOperation, ImageArguments, ImageResult)],
    ) -> Result<Vec<(u32, Read)>> {
        let mut reader = Reader { bound: self, replay, job, is_ready: false };
        let (mut steps, mut reads) = (Vec::new(), Vec::new());
        for (step, operation, arguments, result) in operations.iter().filter(|it| !it.1.is_query()).take(MOST_READS) {
            let logged = logged(operation, arguments, reader.detail(operation, arguments)?, &result.bits);
            steps.push(*step);
            reads.push(reader.bound.textures.describe(&logged, reader.bound.pixel));
        }
        if !reads.is_empty() {
            reader.get_ready()?;
            texels::fill_in(reader.replay, &mut reads)?;
        }
        Ok(steps.into_iter().zip(reads).collect())
    }
}

impl Reader<'_, '_> {
    fn detail(&mut self, operation: &ImageOperation, arguments: &ImageArguments) -> Result<Detail> {
        let bias = arguments.bias.unwrap_or(0.0);
        if let Some(gradients) = &arguments.gradients {
            let [x, y] = gradients.each_ref().map(|it| [0, 1, 2].map(|axis| it.get(axis).copied().unwrap_or(0.0)));
            return Ok(Detail::Gradients { x, y, bias });
        }
        let quad = self.bound.quads.0.get(&(operation.image, arguments.coordinates.clone()));
        let Some(&(lane, positions)) = quad.filter(|_| operation.takes_derivatives()) else {
            let bits = arguments.level.unwrap_or(0);
            return Ok(Detail::Explicit(if operation.is_fetch() {
                bits.cast_signed() as f32
            } else {
                f32::from_bits(bits)
            }));
        };
        let textures = &self.bound.textures;
        let sampler = textures.sampler_info(operation.sampler.unwrap_or(operation.image));
        let has_mips = textures.view(operation.image).is_some_and(|view| view.subresources.mips.len() > 1);
        if !has_mips || !sampler.next(Struct::VkSamplerYcbcrConversionInfo).is_null() {
            let [x, y] = [1, 2].map(|other| [0, 1, 2].map(|axis| positions[other][axis] - positions[0][axis]));
            return Ok(Detail::Gradients { x, y, bias });
        }
        // Drivers approximate the level of detail, each in its own way.
        let lanes = positions.map(|position| ImageArguments {
            coordinates: position[..axes_of(operation.dim)].iter().map(|along| along.to_bits()).collect(),
            ..Default::default()
        });
        let levels = self.read_image(&ImageOperation { op: Op::ImageQueryLod, ..operation.clone() }, 0, &lanes)?;
        let level = f32::from_bits(levels[lane].bits[1] as u32) + bias;
        Ok(Detail::Computed(arguments.least_level.map_or(level, |least| level.max(least))))
    }
}

/// As a patched shader would have logged it.
pub fn logged(operation: &ImageOperation, arguments: &ImageArguments, detail: Detail, bits: &[u64; 4]) -> LoggedRead {
    let kind = match operation {
        _ if operation.is_fetch() => ReadKind::Fetch,
        _ if operation.is_gather() => ReadKind::Gather,
        _ => ReadKind::Sample,
    };
    // A storage image's cube is an array of faces.
    let is_faces = kind == ReadKind::Fetch && operation.dim == Dim::DimCube;
    let dim = if is_faces { Dim::Dim2D } else { operation.dim };
    let number = |index: usize| {
        let bits = arguments.coordinates.get(index).copied().unwrap_or(0);
        if kind == ReadKind::Fetch { f64::from(bits.cast_signed()) } else { f64::from(f32::from_bits(bits)) }
    };
    let axes = axes_of(dim);
    let divisor = if operation.is_projective() { number(axes) } else { 1.0 };
    let widened = |bits: &u64| match (operation.texel.kind, operation.texel.bytes) {
        (ScalarKind::Float, 2) => half::f16::from_bits(*bits as u16).to_f32().to_bits(),
        (ScalarKind::Int, 2) => i32::from(*bits as i16).cast_unsigned(),
        _ => *bits as u32,
    };
    LoggedRead {
        kind,
        dim,
        image: Some(operation.image),
        sampler: operation.sampler.filter(|_| kind != ReadKind::Fetch),
        coordinates: std::array::from_fn(|axis| if axis < axes { number(axis) / divisor } else { 0.0 }),
        layer: (operation.is_arrayed || is_faces).then(|| number(axes)),
        detail,
        offset: if let [only] = arguments.offsets[..] { only } else { [0; 3] },
        sample: arguments.sample.unwrap_or(0),
        reference: arguments.reference.map(|reference| reference / divisor as f32),
        result: bits.iter().take(if operation.is_filtered_comparison() { 1 } else { 4 }).map(widened).collect(),
        result_kind: operation.texel.kind,
    }
}
