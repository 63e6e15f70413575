//! Makes a fragment shader log where it enters some of its blocks.

use super::PatchError;
use super::editor::Editor;
use super::log_buffer::LogBuffer;
use spirv::{BuiltIn, ExecutionModel, Op};

/// A record is the pixel's x, y and layer.
#[derive(Clone, Copy, Debug)]
pub struct ReachLog<'a> {
    /// The buffer is binding 0 of this set.
    pub set: u32,
    /// The built-in that tells which layer of the attachments a fragment is for: `Layer` or `ViewIndex`.
    pub layer: Option<BuiltIn>,
    /// By their labels.
    pub blocks: &'a [u32],
}

impl ReachLog<'_> {
    pub const WORDS: usize = 3;

    /// The result needs the `fragmentStoresAndAtomics` feature.
    pub fn apply(&self, words: &[u32], entry_point: &str) -> Result<Vec<u32>, PatchError> {
        let mut editor = Editor::parse(words)?;
        let mut entry = editor.entry(ExecutionModel::Fragment, entry_point)?;
        let buffer = LogBuffer::declare(&mut editor, &mut entry, self.set);
        let code = std::mem::take(&mut editor.functions);
        let log = editor.define(|editor| {
            let (uint, float) = (editor.uint(), editor.float());
            let vec4 = editor.shared_type(Op::TypeVector, &[float, 4]);
            let position = editor.load_built_in(&mut entry, BuiltIn::FragCoord, vec4);
            let record = buffer.claim(editor, Self::WORDS as u32);
            for axis in 0..2 {
                let coordinate = editor.element(position, axis);
                let pixel = editor.emit(Op::ConvertFToU, uint, &[coordinate.id]);
                record.store_bits(editor, axis, pixel);
            }
            let Some(built_in) = self.layer else { return };
            editor.require_for(built_in);
            let layer = editor.load_built_in(&mut entry, built_in, uint);
            record.store(editor, 2, layer);
        });
        let mut is_due = false;
        for instruction in code {
            match instruction.op() {
                Op::Label => is_due = self.blocks.contains(&instruction.at(0)),
                // These must come first in a block, or may stand among those that must.
                Op::Phi | Op::Variable | Op::UntypedVariableKHR | Op::Line | Op::NoLine | Op::ExtInst => {}
                _ if std::mem::take(&mut is_due) => editor.emit_call(log),
                _ => {}
            }
            editor.functions.push(instruction);
        }
        editor.keep_only(entry);
        Ok(editor.into_words())
    }

    /// Those records that there was room for.
    pub fn read(bytes: &[u8]) -> Vec<[u32; 3]> {
        let words: Vec<_> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let Some(([claimed, _, _, _], records)) = words.split_first_chunk() else { return Vec::new() };
        let mut records = records.as_chunks().0.to_vec();
        // Those that did not fit have all written to the last.
        records.truncate((*claimed as usize / Self::WORDS).min(records.len().saturating_sub(1)));
        records
    }
}
