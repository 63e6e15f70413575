//! A table of address ranges, and the SPIR-V function that searches it.

use super::editor::{Editor, Instruction};
use spirv::{Decoration, MemoryAccess, Op, StorageClass};
use std::ops::Range;

/// A row is a range's start and end, and what to add to an address within it.
const COLUMNS: u32 = 3;

#[derive(Clone, Copy, Debug)]
pub struct AddressTable {
    pub address: u64,
    /// A power of two.
    pub rows: u32,
}

impl AddressTable {
    pub fn rows_for(ranges: usize) -> u32 {
        (ranges as u32 + 1).next_power_of_two()
    }

    pub fn size_of(rows: u32) -> u64 {
        u64::from(rows * COLUMNS) * 8
    }

    /// Its contents, from ascending ranges that do not overlap, each with where its start now lies.
    pub fn contents(self, ranges: impl Iterator<Item = (Range<u64>, u64)>) -> Vec<u8> {
        let rows = ranges.map(|(range, moved)| [range.start, range.end, moved.wrapping_sub(range.start)]);
        let rows = [[0; 3]].into_iter().chain(rows).chain(std::iter::repeat([u64::MAX, 0, 0]));
        rows.take(self.rows as usize).flatten().flat_map(u64::to_le_bytes).collect()
    }
}

/// Two 32-bit words, the low one first.
pub(super) fn pair_type(editor: &mut Editor) -> u32 {
    let uint = editor.uint();
    editor.shared_type(Op::TypeVector, &[uint, 2])
}

pub(super) fn pair_constant(editor: &mut Editor, value: u64) -> u32 {
    let (pair, id) = (pair_type(editor), editor.new_id());
    let [low, high] = [value as u32, (value >> 32) as u32].map(|word| editor.constant(word));
    editor.globals.push(Instruction::new(Op::ConstantComposite, &[pair, id, low, high]));
    id
}

/// Defines `function(start, address, fallback)`, which moves `start` as far as the table moves `address`. An address
/// that it lacks moves to `fallback`, but for its `kept_bits`.
///
/// The search is unrolled, as lavapipe cuts a shader short after a fixed number of iterations in all.
pub(super) fn emit_lookup(editor: &mut Editor, function: u32, table: AddressTable, kept_bits: u32) {
    let (uint, pair, boolean) = (editor.uint(), pair_type(editor), editor.shared_type(Op::TypeBool, &[]));
    let cells = editor.new_type(Op::TypeRuntimeArray, &[pair]);
    let block = editor.new_type(Op::TypeStruct, &[cells]);
    editor.decorate(cells, Decoration::ArrayStride, &[8]);
    editor.decorate(block, Decoration::Block, &[]);
    editor.decorate_member(block, 0, Decoration::Offset, 0);
    let [block_pointer, cell_pointer] = [block, pair].map(|it| editor.pointer(StorageClass::PhysicalStorageBuffer, it));
    let signature = editor.shared_type(Op::TypeFunction, &[pair; 4]);
    let [zero, one, kept_bits] = [0, 1, kept_bits].map(|value| editor.constant(value));
    let (table_bits, label) = (pair_constant(editor, table.address), editor.new_id());

    editor.emit_void(Op::Function, &[pair, function, 0, signature]);
    let parameters = [(); 3].map(|()| editor.emit(Op::FunctionParameter, pair, &[]));
    editor.emit_void(Op::Label, &[label]);
    let base = editor.emit(Op::Bitcast, block_pointer, &[table_bits]);
    let mut code = Code { editor, uint, pair, boolean, zero, one, base, cell_pointer };
    let [start, address, fallback] = parameters.map(|parameter| code.split(parameter));

    let mut row = zero;
    for step in (0..table.rows.ilog2()).rev() {
        let next = code.offset(row, COLUMNS << step);
        let next_start = code.load(next);
        let is_before = code.is_less(address, next_start);
        row = code.word(Op::Select, &[is_before, row, next]);
    }
    let [end, shift] = [1, 2].map(|column| {
        let cell = code.offset(row, column);
        code.load(cell)
    });
    let is_known = code.is_less(address, end);
    let low_bits = code.word(Op::BitwiseAnd, &[address[0], kept_bits]);
    let dummy = code.add(fallback, [low_bits, zero]);
    let to_dummy = code.subtract(dummy, address);
    let shift = [0, 1].map(|half| code.word(Op::Select, &[is_known, shift[half], to_dummy[half]]));
    let moved = code.add(start, shift);
    let result = editor.emit(Op::CompositeConstruct, pair, &moved);
    editor.emit_void(Op::ReturnValue, &[result]);
    editor.emit_void(Op::FunctionEnd, &[]);
}

/// The ids of the low and high words of a 64-bit number.
type Wide = [u32; 2];

struct Code<'a> {
    editor: &'a mut Editor,
    uint: u32,
    pair: u32,
    boolean: u32,
    zero: u32,
    one: u32,
    base: u32,
    cell_pointer: u32,
}

impl Code<'_> {
    fn word(&mut self, op: Op, operands: &[u32]) -> u32 {
        self.editor.emit(op, self.uint, operands)
    }

    fn test(&mut self, op: Op, operands: &[u32]) -> u32 {
        self.editor.emit(op, self.boolean, operands)
    }

    fn offset(&mut self, cell: u32, distance: u32) -> u32 {
        let distance = self.editor.constant(distance);
        self.word(Op::IAdd, &[cell, distance])
    }

    fn split(&mut self, pair: u32) -> Wide {
        [0, 1].map(|half| self.word(Op::CompositeExtract, &[pair, half]))
    }

    fn load(&mut self, cell: u32) -> Wide {
        let pointer = self.editor.emit(Op::AccessChain, self.cell_pointer, &[self.base, self.zero, cell]);
        let pair = self.editor.emit(Op::Load, self.pair, &[pointer, MemoryAccess::ALIGNED.bits(), 8]);
        self.split(pair)
    }

    fn is_less(&mut self, a: Wide, b: Wide) -> u32 {
        let [low, high] = [0, 1].map(|half| self.test(Op::ULessThan, &[a[half], b[half]]));
        let is_tied = self.test(Op::IEqual, &[a[1], b[1]]);
        self.test(Op::Select, &[is_tied, low, high])
    }

    fn one_if_less(&mut self, a: u32, b: u32) -> u32 {
        let is_less = self.test(Op::ULessThan, &[a, b]);
        self.word(Op::Select, &[is_less, self.one, self.zero])
    }

    fn add(&mut self, a: Wide, b: Wide) -> Wide {
        let [low, high] = [0, 1].map(|half| self.word(Op::IAdd, &[a[half], b[half]]));
        let carry = self.one_if_less(low, a[0]);
        [low, self.word(Op::IAdd, &[high, carry])]
    }

    fn subtract(&mut self, a: Wide, b: Wide) -> Wide {
        let [low, high] = [0, 1].map(|half| self.word(Op::ISub, &[a[half], b[half]]));
        let borrow = self.one_if_less(a[0], b[0]);
        [low, self.word(Op::ISub, &[high, borrow])]
    }
}
