//! Makes a fragment shader keep one word for each pixel in a storage buffer.
//!
//! The buffer starts with [`Tally::header`]. The pixels follow in rows from the top, and start as zeros.

use super::PatchError;
use super::editor::{Editor, Entry, Instruction};
use super::log_buffer::LogBuffer;
use spirv::{BuiltIn, ExecutionMode, ExecutionModel, Op, StorageClass};

const HEADER_WORDS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tallied {
    /// The fragments that pass the pipeline's tests, and that the shader does not discard.
    Fragments,
    /// Of the depths that it writes; see [`Tallied::depth`].
    LeastDepth,
    GreatestDepth,
}

impl Tallied {
    /// The depth that a pixel's word stands for, if any fragment came there.
    pub fn depth(self, word: u32) -> Option<f32> {
        (word != 0).then(|| f32::from_bits(if self == Self::LeastDepth { !word } else { word - 1 }))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Tally {
    /// The buffer is binding 0 of this set.
    pub set: u32,
    /// The built-in that tells which layer of the attachments a fragment is for: `Layer` or `ViewIndex`.
    pub layer: Option<BuiltIn>,
    pub tallied: Tallied,
}

impl Tally {
    /// Fragments of other layers, or beyond this size, are left out.
    pub fn header([width, height]: [u32; 2], layer: u32) -> [u32; HEADER_WORDS] {
        [width, height, layer]
    }

    /// The result needs the `fragmentStoresAndAtomics` feature.
    pub fn apply(&self, words: &[u32], entry_point: &str) -> Result<Vec<u32>, PatchError> {
        let mut editor = Editor::parse(words)?;
        let entry = editor.entry(ExecutionModel::Fragment, entry_point)?;
        // A shader that stores runs before the tests, unless it asks for them first.
        if self.tallied == Tallied::Fragments && !tests_early(&editor, &entry) {
            let mode = [entry.function, ExecutionMode::EarlyFragmentTests as u32];
            editor.modes.push(Instruction::new(Op::ExecutionMode, &mode));
        }
        let depth = editor.built_in(&entry, StorageClass::Output, BuiltIn::FragDepth);
        editor.wrap(entry, |editor, entry| {
            editor.emit_call(entry.function);
            let (uint, bool) = (editor.uint(), editor.shared_type(Op::TypeBool, &[]));
            let [zero, one] = [0, 1].map(|value| editor.constant(value));
            let (op, value) = match depth.filter(|_| self.tallied != Tallied::Fragments) {
                None => (Op::AtomicIAdd, one),
                Some(depth) => {
                    // Floats that are not negative are in the order of their bits. The others count as 0.
                    let (written, infinity) = (editor.load(depth), editor.constant(f32::INFINITY.to_bits()));
                    let bits = editor.bits(written);
                    let is_positive = editor.emit(Op::ULessThanEqual, bool, &[bits, infinity]);
                    let bits = editor.emit(Op::Select, uint, &[is_positive, bits, zero]);
                    let word = match self.tallied {
                        Tallied::LeastDepth => editor.emit(Op::Not, uint, &[bits]),
                        _ => editor.emit(Op::IAdd, uint, &[bits, one]),
                    };
                    (Op::AtomicUMax, word)
                }
            };
            let buffer = LogBuffer::declare(editor, entry, self.set);
            let (index, is_wanted) = self.word_of_pixel(editor, entry, buffer);
            let value = editor.emit(Op::Select, uint, &[is_wanted, value, zero]);
            buffer.update(editor, op, index, value);
        });
        Ok(editor.into_words())
    }

    /// An index into the buffer, and whether that is of this fragment's own word.
    fn word_of_pixel(&self, editor: &mut Editor, entry: &mut Entry, buffer: LogBuffer) -> (u32, u32) {
        let (uint, float, bool) = (editor.uint(), editor.float(), editor.shared_type(Op::TypeBool, &[]));
        let [width, height, wanted_layer] = [0, 1, 2].map(|position| buffer.load(editor, position));
        let [zero, header] = [0, HEADER_WORDS as u32].map(|value| editor.constant(value));
        let vec4 = editor.shared_type(Op::TypeVector, &[float, 4]);
        let position = editor.load_built_in(entry, BuiltIn::FragCoord, vec4);
        let [x, y] = [0, 1].map(|axis| {
            let coordinate = editor.element(position, axis);
            editor.emit(Op::ConvertFToU, uint, &[coordinate.id])
        });
        let layer = self.layer.map_or(zero, |built_in| {
            editor.require_for(built_in);
            let layer = editor.load_built_in(entry, built_in, uint);
            editor.bits(layer)
        });
        let mut is_wanted = editor.emit(Op::IEqual, bool, &[layer, wanted_layer]);
        for bounded in [[x, width], [y, height]] {
            let fits = editor.emit(Op::ULessThan, bool, &bounded);
            is_wanted = editor.emit(Op::LogicalAnd, bool, &[is_wanted, fits]);
        }
        let row = editor.emit(Op::IMul, uint, &[y, width]);
        let index = editor.emit(Op::IAdd, uint, &[row, x]);
        let index = editor.emit(Op::Select, uint, &[is_wanted, index, zero]);
        (editor.emit(Op::IAdd, uint, &[index, header]), is_wanted)
    }
}

fn tests_early(editor: &Editor, entry: &Entry) -> bool {
    editor.modes.iter().any(|mode| mode.operands == [entry.function, ExecutionMode::EarlyFragmentTests as u32])
}

/// Whether the depth test goes by a depth that this fragment shader writes.
pub fn replaces_depth(words: &[u32], entry_point: &str) -> Result<bool, PatchError> {
    let editor = Editor::parse(words)?;
    let entry = editor.entry(ExecutionModel::Fragment, entry_point)?;
    Ok(editor.built_in(&entry, StorageClass::Output, BuiltIn::FragDepth).is_some() && !tests_early(&editor, &entry))
}
