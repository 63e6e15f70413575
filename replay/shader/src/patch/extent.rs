//! Makes a vertex shader note how far its positions reach on the screen.
//!
//! The buffer has a word for each side: the float that lies furthest out, made positive so that its bits are in order.

use super::PatchError;
use super::editor::Editor;
use super::log_buffer::LogBuffer;
use spirv::{BuiltIn, ExecutionModel, Op};

/// In normalised device coordinates, well outside the viewport.
const FURTHEST: f32 = 2.0;
const BIAS: f32 = FURTHEST + 1.0;

/// A rectangle in normalised device coordinates that holds all of a draw's triangles that lie in the viewport.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    pub least: [f32; 2],
    pub most: [f32; 2],
}

impl Extent {
    /// Of the buffer, which starts as zeros.
    pub const SIZE: usize = 16;

    /// The buffer is binding 0 of `set`. The result needs the `vertexPipelineStoresAndAtomics` feature.
    pub fn patch(words: &[u32], entry_point: &str, set: u32) -> Result<Vec<u32>, PatchError> {
        let mut editor = Editor::parse(words)?;
        let mut entry = editor.entry(ExecutionModel::Vertex, entry_point)?;
        let buffer = LogBuffer::declare(&mut editor, &mut entry, set);
        editor.finish_each_vertex(entry, |editor, entry| {
            let Some(position) = editor.emit_output_pointer(entry, BuiltIn::Position) else { return };
            let (uint, float, bool) = (editor.uint(), editor.float(), editor.shared_type(Op::TypeBool, &[]));
            let [zero, lowest, highest, bias] = [0.0, -FURTHEST, FURTHEST, BIAS].map(|value| {
                let bits = editor.constant(f32::to_bits(value));
                editor.emit(Op::Bitcast, float, &[bits])
            });
            let position = editor.load(position);
            let [x, y, w] = [0, 1, 3].map(|axis| editor.element(position, axis).id);
            // A triangle with a corner behind the eye may reach any side.
            let is_in_front = editor.emit(Op::FOrdGreaterThan, bool, &[w, zero]);
            let [right, down] = [x, y].map(|it| editor.emit(Op::FDiv, float, &[it, w]));
            let [left, up] = [right, down].map(|it| editor.emit(Op::FNegate, float, &[it]));
            for (side, reach) in (0..).zip([left, up, right, down]) {
                let is_near = editor.emit(Op::FOrdLessThan, bool, &[reach, highest]);
                let is_near = editor.emit(Op::LogicalAnd, bool, &[is_near, is_in_front]);
                let reach = editor.emit(Op::Select, float, &[is_near, reach, highest]);
                let is_low = editor.emit(Op::FOrdLessThan, bool, &[reach, lowest]);
                let reach = editor.emit(Op::Select, float, &[is_low, lowest, reach]);
                let positive = editor.emit(Op::FAdd, float, &[reach, bias]);
                let (bits, side) = (editor.emit(Op::Bitcast, uint, &[positive]), editor.constant(side));
                buffer.update(editor, Op::AtomicUMax, side, bits);
            }
        });
        Ok(editor.into_words())
    }

    /// `None` if no vertex was noted.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let sides = bytes.as_chunks().0.first_chunk::<4>()?.map(f32::from_le_bytes);
        let [left, up, right, down] = sides.map(|side| side - BIAS);
        sides.iter().all(|side| *side > 0.0).then_some(Self { least: [-left, -up], most: [right, down] })
    }
}
