//! Makes a fragment shader tally how many texels lie under a pixel where it samples a 2D texture.
//!
//! A read is filed under the texture's size and number of levels, which the shader can ask of any image however it
//! came by it. The buffer starts as zeros.

use super::PatchError;
use super::editor::{Editor, Entry, Instruction};
use super::log_buffer::LogBuffer;
use spirv::{BuiltIn, Capability, Decoration, Dim, ExecutionModel, Op};
use std::collections::HashMap;

/// From this many texels for each pixel, a read counts as minified. The second level of a chain would have four.
pub const MINIFIED: f32 = 3.0;

const SLOTS: u32 = 1021;
/// What the width, the height and the levels are multiplied by, to choose a slot.
const WEIGHTS: [u32; 3] = [7919, 104_729, 31];
/// A slot's words: all reads, the minified ones, and the sum of the logarithms of those.
const WORDS: u32 = 3;
/// Only one pixel in 16 is tallied.
const PIXEL_MASK: u32 = 3;
/// The bits of a float are close to its logarithm. Those above this many count 32nds of a doubling.
const DROPPED_BITS: u32 = 18;
const LARGEST_RATIO: f32 = 16_777_216.0;

/// A tally.
pub struct Footprints(Vec<u32>);

/// What was tallied for textures of one shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reads {
    pub minified_share: f64,
    /// The typical footprint of the minified reads.
    pub texels_per_pixel: f64,
}

impl Footprints {
    pub const BUFFER_SIZE: usize = (4 * WORDS * SLOTS) as usize;

    pub fn read(bytes: &[u8]) -> Self {
        Self(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
    }

    pub fn of(&self, [width, height]: [u32; 2], levels: u32) -> Reads {
        let terms = [width, height, levels].into_iter().zip(WEIGHTS).map(|(value, weight)| value.wrapping_mul(weight));
        let slot = terms.fold(0, u32::wrapping_add) % SLOTS;
        let [all, minified, sum] =
            [0, 1, 2].map(|word| f64::from(self.0.get((slot * WORDS + word) as usize).copied().unwrap_or(0)));
        let steps = (sum / minified.max(1.0)).round().min(1024.0) as u32;
        let texels_per_pixel = f32::from_bits(1f32.to_bits() + (steps << DROPPED_BITS)).into();
        Reads { minified_share: minified / all.max(1.0), texels_per_pixel }
    }

    /// The buffer is binding 0 of `set`. The result needs the `fragmentStoresAndAtomics` feature.
    pub fn patch(words: &[u32], entry_point: &str, set: u32) -> Result<Vec<u32>, PatchError> {
        let mut editor = Editor::parse(words)?;
        let mut entry = editor.entry(ExecutionModel::Fragment, entry_point)?;
        editor.require(Capability::ImageQuery);
        let images = sampled_images(&editor);
        let code = std::mem::take(&mut editor.functions);
        let tally = emit_tally(&mut editor, &mut entry, set);
        let tally_code = std::mem::take(&mut editor.functions);
        for instruction in code {
            if matches!(instruction.op(), Op::ImageSampleImplicitLod | Op::ImageSampleExplicitLod)
                && let Some(&image_type) = images.get(&instruction.at(2))
            {
                emit_note(&mut editor, &instruction, image_type, tally);
            }
            editor.functions.push(instruction);
        }
        editor.functions.extend(tally_code);
        editor.keep_only(entry);
        Ok(editor.into_words())
    }
}

/// For each id that is a sampled 2D image, its image type and whether that has layers.
fn sampled_images(editor: &Editor) -> HashMap<u32, (u32, bool)> {
    let types = editor.globals.iter().filter(|global| global.op() == Op::TypeSampledImage).filter_map(|sampled| {
        let image = editor.type_of(sampled.at(1)).filter(|it| it.at(2) == Dim::Dim2D as u32 && it.at(5) == 0)?;
        Some((sampled.at(0), (image.at(0), image.at(4) == 1)))
    });
    let types: HashMap<_, _> = types.collect();
    // Within functions, only a result type can be a type's id in first place.
    editor.functions.iter().filter_map(|it| Some((it.at(1), *types.get(&it.at(0))?))).collect()
}

/// Hands one read to the function `tally`.
fn emit_note(editor: &mut Editor, read: &Instruction, (image_type, has_layers): (u32, bool), tally: u32) {
    let (uint, float, void) = (editor.uint(), editor.float(), editor.shared_type(Op::TypeVoid, &[]));
    let image = editor.emit(Op::Image, image_type, &[read.at(2)]);
    if editor.decoration(read.at(2), Decoration::NonUniform).is_some() {
        editor.decorate(image, Decoration::NonUniform, &[]);
    }
    let (size_type, first) =
        (editor.shared_type(Op::TypeVector, &[uint, 2 + u32::from(has_layers)]), editor.constant(0));
    let size = editor.emit(Op::ImageQuerySizeLod, size_type, &[image, first]);
    let [width, height] = [0, 1].map(|axis| editor.emit(Op::CompositeExtract, uint, &[size, axis]));
    let levels = editor.emit(Op::ImageQueryLevels, uint, &[image]);
    let [u, v] = [0, 1].map(|axis| editor.emit(Op::CompositeExtract, float, &[read.at(3), axis]));
    editor.emit(Op::FunctionCall, void, &[tally, width, height, levels, u, v]);
}

/// Emits `tally(width, height, levels, u, v)`.
fn emit_tally(editor: &mut Editor, entry: &mut Entry, set: u32) -> u32 {
    let (uint, float) = (editor.uint(), editor.float());
    let (void, bool) = (editor.shared_type(Op::TypeVoid, &[]), editor.shared_type(Op::TypeBool, &[]));
    let buffer = LogBuffer::declare(editor, entry, set);
    let signature = editor.shared_type(Op::TypeFunction, &[void, uint, uint, uint, float, float]);
    let function = editor.emit(Op::Function, void, &[0, signature]);
    let [width, height, levels, u, v] =
        [uint, uint, uint, float, float].map(|ty| editor.emit(Op::FunctionParameter, ty, &[]));
    let [start, chosen, end] = [(); 3].map(|()| editor.new_id());
    editor.emit_void(Op::Label, &[start]);
    let with = |editor: &mut Editor, op, ty, value, constant| {
        let constant = editor.constant(constant);
        editor.emit(op, ty, &[value, constant])
    };

    // The area of the parallelogram that a pixel maps to, as the bits of a positive float, which order as it does.
    let [ux, uy, vx, vy] = [(Op::DPdx, u), (Op::DPdy, u), (Op::DPdx, v), (Op::DPdy, v)]
        .map(|(op, coordinate)| editor.emit(op, float, &[coordinate]));
    let products = [[ux, vy], [uy, vx]].map(|pair| editor.emit(Op::FMul, float, &pair));
    let mut area = editor.emit(Op::FSub, float, &products);
    for side in [width, height] {
        let side = editor.emit(Op::ConvertUToF, float, &[side]);
        area = editor.emit(Op::FMul, float, &[area, side]);
    }
    let area = editor.emit(Op::Bitcast, uint, &[area]);
    let area = with(editor, Op::BitwiseAnd, uint, area, u32::MAX >> 1);
    let above = with(editor, Op::UGreaterThanEqual, bool, area, MINIFIED.to_bits());
    let below = with(editor, Op::ULessThan, bool, area, LARGEST_RATIO.to_bits());
    let is_minified = editor.emit(Op::LogicalAnd, bool, &[above, below]);
    let steps = with(editor, Op::ISub, uint, area, 1f32.to_bits() - (1 << (DROPPED_BITS - 1)));
    let steps = with(editor, Op::ShiftRightLogical, uint, steps, DROPPED_BITS);

    let vec4 = editor.shared_type(Op::TypeVector, &[float, 4]);
    let position = editor.load_built_in(entry, BuiltIn::FragCoord, vec4);
    let pixel = [0, 1].map(|axis| {
        let coordinate = editor.element(position, axis);
        editor.emit(Op::ConvertFToU, uint, &[coordinate.id])
    });
    let pixel = editor.emit(Op::BitwiseOr, uint, &pixel);
    let pixel = with(editor, Op::BitwiseAnd, uint, pixel, PIXEL_MASK);
    let is_chosen = with(editor, Op::IEqual, bool, pixel, 0);
    editor.emit_void(Op::SelectionMerge, &[end, 0]);
    editor.emit_void(Op::BranchConditional, &[is_chosen, chosen, end]);

    editor.emit_void(Op::Label, &[chosen]);
    let [zero, one] = [0, 1].map(|value| editor.constant(value));
    let mut slot = zero;
    for (value, weight) in [width, height, levels].into_iter().zip(WEIGHTS) {
        let term = with(editor, Op::IMul, uint, value, weight);
        slot = editor.emit(Op::IAdd, uint, &[slot, term]);
    }
    let slot = with(editor, Op::UMod, uint, slot, SLOTS);
    let first = with(editor, Op::IMul, uint, slot, WORDS);
    let [minified, steps] = [one, steps].map(|value| editor.emit(Op::Select, uint, &[is_minified, value, zero]));
    for (word, amount) in (0..).zip([one, minified, steps]) {
        let index = with(editor, Op::IAdd, uint, first, word);
        buffer.add(editor, index, amount);
    }
    editor.emit_void(Op::Branch, &[end]);
    editor.emit_void(Op::Label, &[end]);
    editor.emit_void(Op::Return, &[]);
    editor.emit_void(Op::FunctionEnd, &[]);
    function
}
