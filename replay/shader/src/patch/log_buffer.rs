//! The storage buffer that a patched shader appends records to.
//!
//! It starts as zeros but for its parameters. Its first word counts the words that were claimed, the next three are
//! the parameters, and the records follow. Those that do not fit overwrite the last.

use super::editor::{Editor, Entry};
use super::interface::Typed;
use spirv::{Capability, Decoration, Op, Scope, StorageClass};

const HEADER_WORDS: u32 = 4;

/// The size in bytes of a log with room for this many words of records.
pub fn log_size(words: usize) -> u64 {
    4 * (u64::from(HEADER_WORDS) + words as u64)
}

/// What a log must start with, to hand its shader these parameters.
pub fn log_start([first, second, third]: [u32; 3]) -> [u32; 4] {
    [0, first, second, third]
}

/// The words of a log's records, or if they did not fit, how many there were.
pub fn log_words(bytes: &[u8]) -> Result<Vec<u32>, usize> {
    let mut words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
    let count = words.next().unwrap_or(0) as usize;
    let records: Vec<_> = words.skip(HEADER_WORDS as usize - 1).take(count).collect();
    if records.len() == count { Ok(records) } else { Err(count) }
}

/// A buffer of words, at binding 0 of a set.
#[derive(Clone, Copy)]
pub(super) struct LogBuffer {
    variable: u32,
    word_pointer: u32,
}

/// The words that an invocation has claimed.
pub(super) struct Record {
    buffer: LogBuffer,
    /// The id of the index of its first word.
    pub start: u32,
}

impl LogBuffer {
    pub fn declare(editor: &mut Editor, entry: &mut Entry, set: u32) -> Self {
        let (class, block_kind) = match editor.is_at_least(3) {
            true => (StorageClass::StorageBuffer, Decoration::Block),
            false => (StorageClass::Uniform, Decoration::BufferBlock),
        };
        let uint = editor.uint();
        let words = editor.new_type(Op::TypeRuntimeArray, &[uint]);
        editor.decorate(words, Decoration::ArrayStride, &[4]);
        let block = editor.new_type(Op::TypeStruct, &[words]);
        editor.decorate(block, block_kind, &[]);
        editor.decorate_member(block, 0, Decoration::Offset, 0);
        let variable = editor.variable(entry, class, block);
        editor.decorate(variable, Decoration::DescriptorSet, &[set]);
        editor.decorate(variable, Decoration::Binding, &[0]);
        Self { variable, word_pointer: editor.pointer(class, uint) }
    }

    pub fn pointer(self, editor: &mut Editor, index: u32) -> u32 {
        let zero = editor.constant(0);
        editor.emit(Op::AccessChain, self.word_pointer, &[self.variable, zero, index])
    }

    /// In words.
    pub fn length(self, editor: &mut Editor) -> u32 {
        let uint = editor.uint();
        editor.emit(Op::ArrayLength, uint, &[self.variable, 0])
    }

    /// The word at a constant position.
    pub fn load(self, editor: &mut Editor, position: u32) -> u32 {
        let (uint, index) = (editor.uint(), editor.constant(position));
        let pointer = self.pointer(editor, index);
        editor.emit(Op::Load, uint, &[pointer])
    }

    /// Adds to a word atomically, and returns what it held.
    pub fn add(self, editor: &mut Editor, index: u32, amount: u32) -> u32 {
        self.update(editor, Op::AtomicIAdd, index, amount)
    }

    /// As [`Self::add`], for any atomic instruction with one value.
    pub fn update(self, editor: &mut Editor, op: Op, index: u32, value: u32) -> u32 {
        // Under the Vulkan memory model, device scope is an optional feature.
        let scope =
            if editor.has_capability(Capability::VulkanMemoryModel) { Scope::QueueFamily } else { Scope::Device };
        let [relaxed, scope] = [0, scope as u32].map(|value| editor.constant(value));
        let (uint, pointer) = (editor.uint(), self.pointer(editor, index));
        editor.emit(op, uint, &[pointer, scope, relaxed, value])
    }

    /// Whether the first parameters equal these values.
    pub fn matches(self, editor: &mut Editor, values: &[u32]) -> u32 {
        let (bool, mut all) = (editor.shared_type(Op::TypeBool, &[]), None);
        for (index, &value) in (1..).zip(values) {
            let parameter = self.load(editor, index);
            let equal = editor.emit(Op::IEqual, bool, &[parameter, value]);
            all = Some(all.map_or(equal, |all| editor.emit(Op::LogicalAnd, bool, &[all, equal])));
        }
        all.unwrap_or(0)
    }

    /// A helper invocation gets an undefined record, and stores nothing.
    pub fn claim(self, editor: &mut Editor, words: u32) -> Record {
        let (uint, bool) = (editor.uint(), editor.shared_type(Op::TypeBool, &[]));
        let [counter, header, size] = [0, HEADER_WORDS, words].map(|value| editor.constant(value));
        let claimed = self.add(editor, counter, size);
        let start = editor.emit(Op::IAdd, uint, &[claimed, header]);
        let length = self.length(editor);
        let last = editor.emit(Op::ISub, uint, &[length, size]);
        let fits = editor.emit(Op::ULessThanEqual, bool, &[start, last]);
        Record { buffer: self, start: editor.emit(Op::Select, uint, &[fits, start, last]) }
    }

    /// Emits a function of a truth value and this many words, which appends the words if the value is true. A call
    /// can stand anywhere in a block, which a branch cannot.
    pub fn emit_appender(self, editor: &mut Editor, words: u32) -> u32 {
        let (uint, bool) = (editor.uint(), editor.shared_type(Op::TypeBool, &[]));
        let void = editor.shared_type(Op::TypeVoid, &[]);
        let signature = editor.shared_type(Op::TypeFunction, &[vec![void, bool], vec![uint; words as usize]].concat());
        let function = editor.emit(Op::Function, void, &[0, signature]);
        let is_wanted = editor.emit(Op::FunctionParameter, bool, &[]);
        let values: Vec<_> = (0..words).map(|_| editor.emit(Op::FunctionParameter, uint, &[])).collect();
        let [start, wanted, end] = [(); 3].map(|()| editor.new_id());
        editor.emit_void(Op::Label, &[start]);
        editor.emit_void(Op::SelectionMerge, &[end, 0]);
        editor.emit_void(Op::BranchConditional, &[is_wanted, wanted, end]);
        editor.emit_void(Op::Label, &[wanted]);
        let record = self.claim(editor, words);
        (0..).zip(values).for_each(|(index, bits)| record.store_bits(editor, index, bits));
        editor.emit_void(Op::Branch, &[end]);
        editor.emit_void(Op::Label, &[end]);
        editor.emit_void(Op::Return, &[]);
        editor.emit_void(Op::FunctionEnd, &[]);
        function
    }
}

impl Record {
    /// The number by which later records name this one, which is never 0.
    pub fn name_of(position: usize) -> u32 {
        position as u32 + HEADER_WORDS
    }

    /// Stores each component of a scalar or a vector, from `index` on.
    pub fn store(&self, editor: &mut Editor, index: u32, value: Typed) {
        (index..).zip(editor.component_bits(value)).for_each(|(index, bits)| self.store_bits(editor, index, bits));
    }

    pub fn store_bits(&self, editor: &mut Editor, index: u32, bits: u32) {
        let (uint, index) = (editor.uint(), editor.constant(index));
        let index = editor.emit(Op::IAdd, uint, &[self.start, index]);
        let pointer = self.buffer.pointer(editor, index);
        editor.emit_void(Op::Store, &[pointer, bits]);
    }
}
