//! Makes a compute shader log its stores to one place in any image. It still makes them.

use super::PatchError;
use super::editor::Editor;
use super::log_buffer::LogBuffer;
use super::origins::{Origins, Slot, Slots};
use super::read_log::load_thread;
use spirv::{Dim, ExecutionModel, Op};

/// The variable and its element, the layer or slice, the global id, whether there is a value, and the value.
const WORDS: usize = 11;

#[derive(Clone, Debug, PartialEq)]
pub struct LoggedStore {
    pub image: Option<Slot>,
    /// The layer or the slice.
    pub depth: u32,
    pub thread: [u32; 3],
    /// The bits of each channel. An atomic operation has none.
    pub value: Option<[u32; 4]>,
}

#[derive(Clone, Debug)]
pub struct StoreLog(Slots);

impl StoreLog {
    /// The first two parameters are the pixel.
    pub fn patch(words: &[u32], entry_point: &str, set: u32) -> Result<(Vec<u32>, Self), PatchError> {
        let mut editor = Editor::parse(words)?;
        let mut entry = editor.entry(ExecutionModel::GLCompute, entry_point)?;
        let buffer = LogBuffer::declare(&mut editor, &mut entry, set);
        let mut origins = Origins::new(&mut editor, &mut entry);
        let code = std::mem::take(&mut editor.functions);
        let append = buffer.emit_appender(&mut editor, WORDS as u32);
        origins.walk(&mut editor, code, |origins, editor, instruction| {
            let (image, place, texel) = match instruction.op() {
                Op::ImageWrite => (instruction.at(0), instruction.at(1), Some(instruction.at(2))),
                Op::ImageTexelPointer => (instruction.at(2), instruction.at(3), None),
                _ => return,
            };
            let handle = editor.type_of(origins.typed(image).ty);
            let declared =
                handle.and_then(|it| if it.op() == Op::TypePointer { editor.type_of(it.at(2)) } else { Some(it) });
            let Some((dim, is_arrayed)) = declared.and_then(|it| Some((Dim::from_u32(it.at(2))?, it.at(4) == 1)))
            else {
                return;
            };
            let (zero, has_value) = (editor.constant(0), editor.constant(texel.is_some().into()));
            let mut place = editor.component_bits(origins.typed(place));
            if dim == Dim::Dim1D {
                place.insert(1, zero);
            }
            place.truncate(if is_arrayed || matches!(dim, Dim::Dim3D | Dim::DimCube) { 3 } else { 2 });
            place.resize(3, zero);
            let is_wanted = buffer.matches(editor, &place[..2]);
            let [variable, element, ..] = origins.emit(editor, image);
            let mut arguments = vec![append, is_wanted, variable, element, place[2]];
            arguments.extend(load_thread(editor, &mut entry));
            arguments.push(has_value);
            arguments.extend(texel.into_iter().flat_map(|texel| editor.component_bits(origins.typed(texel))));
            arguments.resize(2 + WORDS, zero);
            let void = editor.shared_type(Op::TypeVoid, &[]);
            editor.emit(Op::FunctionCall, void, &arguments);
        });
        editor.keep_only(entry);
        Ok((editor.into_words(), Self(origins.slots)))
    }

    pub fn read(&self, words: &[u32]) -> Vec<LoggedStore> {
        let store = |&[variable, element, depth, x, y, z, has_value, ref value @ ..]: &[u32; WORDS]| LoggedStore {
            image: self.0.get(variable, element),
            depth,
            thread: [x, y, z],
            value: (has_value != 0).then_some(*value),
        };
        words.as_chunks().0.iter().map(store).collect()
    }
}
