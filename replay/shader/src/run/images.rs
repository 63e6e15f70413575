//! Image instructions, which the host answers.

use super::machine::Machine;
use super::program::{ImageType, Ty};
use super::value::{Number, Raw, State, Value, state_after};
use super::{Concern, ImageArguments, ImageOperation, Memory, Result, Store, malformed};
use crate::patch::Slot;
use crate::{Instruction, ScalarKind};
use spirv::{ImageOperands, Op};

/// The longest operand is the four offsets of a gather.
const MOST_WORDS: usize = 8;

/// The instruction that a sparse one is but for its residency code. `None` for one that reads no image.
pub fn plain(op: Op) -> Option<Op> {
    use Op::*;
    Some(match op {
        ImageSparseSampleImplicitLod => ImageSampleImplicitLod,
        ImageSparseSampleExplicitLod => ImageSampleExplicitLod,
        ImageSparseSampleDrefImplicitLod => ImageSampleDrefImplicitLod,
        ImageSparseSampleDrefExplicitLod => ImageSampleDrefExplicitLod,
        ImageSparseFetch => ImageFetch,
        ImageSparseGather => ImageGather,
        ImageSparseDrefGather => ImageDrefGather,
        ImageSparseRead => ImageRead,
        ImageQuerySize | ImageQuerySizeLod | ImageQueryLod | ImageQueryLevels | ImageQuerySamples => op,
        _ if (ImageSampleImplicitLod as u32..=ImageRead as u32).contains(&(op as u32)) => op,
        _ => return None,
    })
}

pub fn needs_quad(op: Op) -> bool {
    use Op::*;
    let is_implicit = |op| matches!(op, ImageSampleImplicitLod | ImageSampleDrefImplicitLod | ImageQueryLod);
    plain(op)
        .is_some_and(|op| is_implicit(op) || matches!(op, ImageSampleProjImplicitLod | ImageSampleProjDrefImplicitLod))
}

/// As 32 bits, of a float or else of an integer.
fn word(number: &Number) -> u32 {
    match number.scalar.kind {
        ScalarKind::Float => (number.float() as f32).to_bits(),
        ScalarKind::Int => number.signed() as u32,
        _ => number.bits as u32,
    }
}

impl Machine<'_> {
    pub(super) fn image_type(&self, ty: u32) -> Result<ImageType> {
        if let Ty::Image(image) = self.program.ty(ty) { Ok(*image) } else { Err(malformed()) }
    }

    pub(super) fn handle(&self, lane: usize, id: u32) -> Result<(Slot, Option<Slot>)> {
        if let Value::Handle(handle) = self.get(lane, id)? { Ok(*handle) } else { Err("the image is undefined".into()) }
    }

    pub(super) fn words(&self, lane: usize, id: u32) -> Result<Vec<u32>> {
        Ok(self.get(lane, id)?.numbers().iter().take(MOST_WORDS).map(word).collect())
    }

    fn operation(&self, op: Op, ty: u32, (image, sampler): (Slot, Option<Slot>)) -> Result<ImageOperation> {
        let ImageType { texel, dim, is_arrayed, is_multisampled, is_storage, format, .. } = self.image_type(ty)?;
        Ok(ImageOperation { op, image, sampler, dim, is_arrayed, is_multisampled, is_storage, format, texel })
    }

    fn arguments(&self, lane: usize, op: Op, instruction: &Instruction) -> Result<ImageArguments> {
        use Op::*;
        let (mut arguments, mut ids) = (ImageArguments::default(), instruction.rest(3).iter());
        let mut next = || self.words(lane, *ids.next().ok_or_else(malformed)?);
        let first = |words: Vec<u32>| words.first().copied().unwrap_or(0);
        let floats = |words: Vec<u32>| words.into_iter().map(f32::from_bits).collect();
        let has_reference = matches!(op, ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod | ImageDrefGather)
            || matches!(op, ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod);
        match op {
            ImageQuerySize | ImageQueryLevels | ImageQuerySamples => return Ok(arguments),
            ImageQuerySizeLod => return Ok(ImageArguments { level: Some(first(next()?)), ..arguments }),
            _ => arguments.coordinates = next()?,
        }
        if has_reference {
            arguments.reference = Some(f32::from_bits(first(next()?)));
        } else if op == ImageGather {
            arguments.component = first(next()?);
        }
        let mask = ids.next().copied().unwrap_or(0);
        let mut next = || self.words(lane, *ids.next().ok_or_else(malformed)?);
        let offset = |words: &[u32]| [0, 1, 2].map(|axis| words.get(axis).map_or(0, |word| word.cast_signed()));
        for bit in (0..8).filter(|bit| mask >> bit & 1 == 1) {
            let words = next()?;
            match bit {
                0 => arguments.bias = Some(f32::from_bits(first(words))),
                1 => arguments.level = Some(first(words)),
                2 => arguments.gradients = Some([floats(words), floats(next()?)]),
                3 | 4 => arguments.offsets = vec![offset(&words)],
                5 => arguments.offsets = words.chunks(2).map(offset).collect(),
                6 => arguments.sample = Some(first(words)),
                _ => arguments.least_level = Some(f32::from_bits(first(words))),
            }
        }
        // The operands of the memory model come between, and change no value.
        if mask & ImageOperands::OFFSETS.bits() != 0 {
            let last = instruction.operands.last().ok_or_else(malformed)?;
            arguments.offsets = self.words(lane, *last)?.chunks(2).map(offset).collect();
        }
        Ok(arguments)
    }

    /// Gives the result to `readers`. The operands are those of `lanes`, which are they alone or their whole quad.
    pub(super) fn read_image(&mut self, instruction: &Instruction, lanes: &[usize], readers: &[usize]) -> Result<()> {
        let (program, ty, op) =
            (self.program, instruction.word(0), instruction.op.and_then(plain).ok_or_else(malformed)?);
        let arguments = lanes.iter().map(|lane| self.arguments(*lane, op, instruction)).collect::<Result<Vec<_>>>()?;
        let mut answered = None;
        for &lane in readers {
            let handle = self.handle(lane, instruction.word(2))?;
            let operation = self.operation(op, program.type_of(instruction.word(2)), handle)?;
            // With descriptor indexing, the lanes of a quad may each read another image.
            let results = match answered.take().filter(|(known, _)| *known == handle) {
                Some((_, results)) => results,
                None => {
                    self.resources.image(&operation, lanes.iter().min().map_or(0, |first| first % 4), &arguments)?
                }
            };
            let position = lanes.iter().position(|it| *it == lane).ok_or_else(malformed)?;
            let mut result = answered.insert((handle, results)).1.get(position).ok_or_else(malformed)?.clone();
            if op == Op::ImageRead
                && let Some(bits) = self.texels.get(&(handle.0, arguments[position].coordinates.clone()))
            {
                result.bits = *bits;
            }
            let place =
                instruction.operands.get(3).map(|id| self.get(lane, *id)).transpose()?.unwrap_or_default().numbers();
            let is_query = (Op::ImageQuerySizeLod as u32..=Op::ImageQuerySamples as u32).contains(&(op as u32));
            let texel = if is_query { None } else { Some(operation.texel) };
            // Whether a sparse read found its pages is not asked, and a replay has them all.
            let code = (instruction.op != Some(op)).then_some(0);
            let mut bits = code.into_iter().chain(result.bits);
            let state = state_after(place.iter().take(crate::patch::axes_of(operation.dim)));
            let value = program.build(ty, &mut |scalar| {
                let bits = bits.next().ok_or_else(malformed)?;
                let given = texel.filter(|it| it.kind == ScalarKind::Float && scalar.kind == it.kind && *it != scalar);
                Ok((given.map_or(Raw::Bits(bits), |scalar| Number { bits, scalar, state }.float().into()), state))
            })?;
            if self.is_watched(lane) {
                self.observe(|observer, _| observer.read_image(&operation, &arguments[position], &result));
                result.doubt.into_iter().for_each(|doubt| self.concern(lane, Concern::OutOfBounds, || doubt));
                self.check_result(lane, &value, &[], || "the image holds".into());
                if state != State::Defined {
                    self.concern(lane, Concern::Undefined, || "an image is read at an undefined place".into());
                }
            }
            self.set(lane, instruction.word(1), value)?;
        }
        Ok(())
    }

    /// The first channel of a storage image of that type, for an atomic operation.
    pub(super) fn read_texel(&mut self, image: Slot, ty: u32, coordinates: &[u32]) -> Result<u64> {
        if let Some(bits) = self.texels.get(&(image, coordinates.to_vec())) {
            return Ok(bits[0]);
        }
        let arguments = ImageArguments { coordinates: coordinates.to_vec(), ..ImageArguments::default() };
        let operation = self.operation(Op::ImageRead, ty, (image, None))?;
        Ok(self.resources.image(&operation, 0, &[arguments])?.first().ok_or_else(malformed)?.bits[0])
    }

    pub(super) fn write_texel(
        &mut self,
        lane: usize,
        (image, ty, coordinates): (Slot, u32, Vec<u32>),
        value: &Value,
        is_atomic: bool,
    ) -> Result<()> {
        let (ImageType { texel, dim, .. }, numbers) = (self.image_type(ty)?, value.numbers());
        let widen = |it: &Number| match it.scalar.kind {
            ScalarKind::Float => Number::new(texel, it.float().into(), it.state).bits,
            ScalarKind::Int => Number::new(texel, it.signed().into(), it.state).bits,
            _ => it.bits,
        };
        let bits = [0, 1, 2, 3].map(|channel| numbers.get(channel).map_or(0, widen));
        if self.lanes[lane].is_helper {
            return Ok(());
        }
        self.texels.insert((image, coordinates.clone()), bits);
        if lane == self.launch.traced {
            let place = (Memory::Bound(image), coordinates.iter().map(|it| u64::from(*it)).collect());
            let name = self.resources.describe(image);
            let bits = [0, 1, 2, 3].map(|channel| numbers.get(channel)?.known_bits().and(Some(bits[channel])));
            self.note_store(place, Store::Image { image, dim, name, coordinates, texel, bits, is_atomic });
        }
        Ok(())
    }
}
