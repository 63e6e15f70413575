//! The part of a fragment's record that holds the inputs of its whole quad, and its own outputs.
//!
//! Helper invocations cannot store, so each fragment gets its neighbours' values from fine derivatives. Those are taken
//! of the two halves of each word, which a float holds exactly, so the bits come out as they are.

use super::editor::{Editor, Entry};
use super::interface::Typed;
use super::log_buffer::Record;
use super::outputs::{Output, Variation, list_interface};
use crate::Scalar;
use crate::run::Port;
use crate::types::Declarations;
use spirv::{BuiltIn, Capability, Op, StorageClass};

/// The fragment's x and y, and the reciprocal of w in each lane.
const HEADER_WORDS: usize = 6;

#[derive(Clone, Debug, Default)]
pub struct QuadLog {
    inputs: Vec<Output>,
    outputs: Vec<Output>,
}

#[derive(Clone, Debug)]
pub struct QuadInput {
    pub port: Port,
    pub scalar: Scalar,
    pub variation: Variation,
    /// Row by row.
    pub lanes: [u64; 4],
}

/// Narrow numbers are widened to 32 bits.
#[derive(Clone, Debug, Default)]
pub struct LoggedQuad {
    /// The fragment's own.
    pub lane: usize,
    /// How far from its pixel's centre it was shaded.
    pub offset: [f32; 2],
    pub reciprocal_w: [f32; 4],
    pub inputs: Vec<QuadInput>,
    pub outputs: Vec<(Port, Scalar, u64)>,
}

fn lanes_of(input: &Output) -> usize {
    if input.variation == Variation::Flat && input.built_in != Some(BuiltIn::SampleMask) { 1 } else { 4 }
}

impl QuadLog {
    pub(super) fn new(editor: &Editor, entry: &Entry, declared: &Declarations) -> Self {
        let [inputs, outputs] =
            [StorageClass::Input, StorageClass::Output].map(|class| list_interface(editor, entry, declared, class).0);
        Self { inputs, outputs }
    }

    fn input_words(&self) -> usize {
        HEADER_WORDS + self.inputs.iter().map(|input| input.words() * lanes_of(input)).sum::<usize>()
    }

    pub(super) fn words(&self) -> usize {
        self.input_words() + self.outputs.iter().map(Output::words).sum::<usize>()
    }

    pub(super) fn log_inputs(&self, editor: &mut Editor, position: Typed, record: &Record, start: u32) {
        editor.require(Capability::DerivativeControl);
        let [x, y, w] = [0, 1, 3].map(|axis| editor.element(position, axis));
        let directions = [x, y].map(|coordinate| direction(editor, coordinate.id));
        let [x, y, w] = [x, y, w].map(|coordinate| editor.bits(coordinate));
        let mut words = vec![x, y];
        words.extend(spread(editor, directions, w));
        for input in &self.inputs {
            let value = editor.load_output(input, StorageClass::Input, None);
            let own = editor.output_words(input, value);
            if lanes_of(input) == 1 {
                words.extend(own);
                continue;
            }
            let quads: Vec<_> = own.into_iter().map(|word| spread(editor, directions, word)).collect();
            words.extend((0..4).flat_map(|lane| quads.iter().map(move |quad| quad[lane])));
        }
        (start..).zip(words).for_each(|(index, bits)| record.store_bits(editor, index, bits));
    }

    pub(super) fn log_outputs(&self, editor: &mut Editor, record: &Record, start: u32) {
        let mut words = Vec::new();
        for output in &self.outputs {
            let value = editor.load_output(output, StorageClass::Output, None);
            words.extend(editor.output_words(output, value));
        }
        (start + self.input_words() as u32..)
            .zip(words)
            .for_each(|(index, bits)| record.store_bits(editor, index, bits));
    }

    /// `words` are [`super::LoggedFragment::quad`].
    pub fn read(&self, words: &[u32]) -> LoggedQuad {
        let Some((&[x, y, ref reciprocal_w @ ..], mut rest)) = words.split_first_chunk::<HEADER_WORDS>() else {
            return LoggedQuad::default();
        };
        let place = [x, y].map(f32::from_bits);
        let lane = place[0] as usize % 2 + place[1] as usize % 2 * 2;
        let mut take = |part: &Output| part.scalars(rest.split_off(..part.words()).unwrap_or_default());
        let mut inputs = Vec::new();
        for input in &self.inputs {
            let logged: Vec<_> = (0..lanes_of(input)).map(|_| take(input)).collect();
            inputs.extend(logged[0].iter().enumerate().map(|(index, &(port, scalar, own))| {
                let of = |other: usize| logged.get(other ^ lane).and_then(|it| it.get(index)).map_or(own, |it| it.2);
                QuadInput { port, scalar, variation: input.variation, lanes: std::array::from_fn(of) }
            }));
        }
        LoggedQuad {
            lane,
            offset: place.map(|coordinate| coordinate.fract() - 0.5),
            reciprocal_w: std::array::from_fn(|other| f32::from_bits(reciprocal_w[other ^ lane])),
            inputs,
            outputs: self.outputs.iter().flat_map(take).collect(),
        }
    }
}

/// 1 if the other pixel of the quad along an axis comes after this one, else -1.
fn direction(editor: &mut Editor, coordinate: u32) -> u32 {
    let (uint, float) = (editor.uint(), editor.float());
    let [sign_bit, one] = [31, 1f32.to_bits()].map(|value| editor.constant(value));
    let pixel = editor.emit(Op::ConvertFToU, uint, &[coordinate]);
    let sign = editor.emit(Op::ShiftLeftLogical, uint, &[pixel, sign_bit]);
    let bits = editor.emit(Op::BitwiseOr, uint, &[sign, one]);
    editor.emit(Op::Bitcast, float, &[bits])
}

/// A word in this lane, the one beside it, the one above or below it, and the opposite one.
fn spread(editor: &mut Editor, [along_x, along_y]: [u32; 2], word: u32) -> [u32; 4] {
    let (uint, float) = (editor.uint(), editor.float());
    let [mask, shift] = [0xffff, 16].map(|value| editor.constant(value));
    let [low, high] = [(Op::BitwiseAnd, mask), (Op::ShiftRightLogical, shift)].map(|(op, operand)| {
        let half = editor.emit(op, uint, &[word, operand]);
        let own = editor.emit(Op::ConvertUToF, float, &[half]);
        let mut neighbour = |of: u32, derivative: Op, direction: u32| {
            let slope = editor.emit(derivative, float, &[of]);
            let change = editor.emit(Op::FMul, float, &[slope, direction]);
            editor.emit(Op::FAdd, float, &[of, change])
        };
        let beside = neighbour(own, Op::DPdxFine, along_x);
        let others = [beside, neighbour(own, Op::DPdyFine, along_y), neighbour(beside, Op::DPdyFine, along_y)];
        others.map(|other| editor.emit(Op::ConvertFToU, uint, &[other]))
    });
    let [beside, above, opposite] = [0, 1, 2].map(|other| {
        let high = editor.emit(Op::ShiftLeftLogical, uint, &[high[other], shift]);
        editor.emit(Op::BitwiseOr, uint, &[high, low[other]])
    });
    [word, beside, above, opposite]
}
