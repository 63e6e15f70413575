//! Lets a shader follow the program's device addresses in a replay whose buffers lie elsewhere.
//!
//! A pointer is translated only for the access that goes through it, so those that a shader stores, compares or does
//! arithmetic on stay the program's. Nothing here needs 64-bit integers.

use super::PatchError;
use super::address_lookup::{AddressTable, emit_lookup, pair_constant, pair_type};
use super::editor::{Editor, Instruction};
use super::stores::is_atomic_update;
use spirv::{Op, StorageClass};
use std::collections::{HashMap, HashSet};

/// The instructions of GLSL.std.450 that write through their last operand.
const MODF_AND_FREXP: [u32; 2] = [35, 51];

/// Where a replay keeps what patched shaders need.
#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub buffers: AddressTable,
    /// Acceleration structures, each a range of one address.
    pub structures: AddressTable,
    /// What a load from an unknown address reads: [`Self::DUMMY_SIZE`] bytes that stay zero.
    pub zeros: u64,
    /// Where a store to an unknown address goes: as many bytes that nothing reads.
    pub sink: u64,
}

impl Relocation {
    pub const DUMMY_SIZE: u64 = 256 << 10;

    /// `None` if the module follows no address.
    pub fn apply(&self, words: &[u32]) -> Result<Option<Vec<u32>>, PatchError> {
        let mut editor = Editor::parse(words)?;
        let pointers = Pointers::of(&editor);
        let names_structures = editor.functions.iter().any(|it| it.op() == Op::ConvertUToAccelerationStructureKHR);
        if pointers.types.is_empty() && !names_structures {
            return Ok(None);
        }
        editor.allow_addresses();
        let pair = pair_type(&mut editor);
        let [zeros, sink, null] = [self.zeros, self.sink, 0].map(|value| pair_constant(&mut editor, value));
        let (find_buffer, find_structure) = (editor.new_id(), editor.new_id());
        let pairs = results_of(&editor, |ty| ty == pair);
        for mut instruction in std::mem::take(&mut editor.functions) {
            for (index, writes) in accesses(&instruction) {
                let pointer = instruction.at(index);
                if pointers.types.contains_key(&pointer) {
                    let fallback = if writes { sink } else { zeros };
                    instruction.operands[index] = pointers.translate(&mut editor, pointer, pair, find_buffer, fallback);
                }
            }
            if let (Op::ConvertUToAccelerationStructureKHR, [_, _, address]) =
                (instruction.op(), &mut instruction.operands[..])
            {
                let bits =
                    if pairs.contains_key(address) { *address } else { editor.emit(Op::Bitcast, pair, &[*address]) };
                *address = editor.emit(Op::FunctionCall, pair, &[find_structure, bits, bits, null]);
            }
            editor.functions.push(instruction);
        }
        // The low bits of an unknown address are kept for the sake of its alignment.
        emit_lookup(&mut editor, find_buffer, self.buffers, 0xff);
        if names_structures {
            emit_lookup(&mut editor, find_structure, self.structures, 0);
        }
        Ok(Some(editor.into_words()))
    }
}

/// The operands that an instruction may reach memory through, each with whether it writes there.
fn accesses(instruction: &Instruction) -> Vec<(usize, bool)> {
    match instruction.op() {
        Op::Load | Op::AtomicLoad | Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixLoadNV => vec![(2, false)],
        Op::Store | Op::AtomicStore | Op::CooperativeMatrixStoreKHR | Op::CooperativeMatrixStoreNV => vec![(0, true)],
        Op::CopyMemory | Op::CopyMemorySized => vec![(0, true), (1, false)],
        op if is_atomic_update(op) => vec![(2, true)],
        Op::ExtInst if MODF_AND_FREXP.contains(&instruction.at(3)) => vec![(5, true)],
        _ => Vec::new(),
    }
}

/// The values of some types, each with its type.
fn results_of(editor: &Editor, is_wanted: impl Fn(u32) -> bool) -> HashMap<u32, u32> {
    use Op::{ConstantComposite, ConstantNull, SpecConstantComposite, SpecConstantOp, Undef};
    let constants = editor.globals.iter().filter(|global| {
        matches!(global.op(), Undef | ConstantNull | ConstantComposite | SpecConstantComposite | SpecConstantOp)
    });
    // Within functions, only a result type can be a type's id in first place.
    let values = constants.chain(&editor.functions).filter(|it| it.at(1) != 0 && is_wanted(it.at(0)));
    values.map(|it| (it.at(1), it.at(0))).collect()
}

/// The values that point into buffers by address.
struct Pointers {
    types: HashMap<u32, u32>,
    /// For those that are derived from another: the instruction, and which operand the other is.
    chains: HashMap<u32, (Instruction, usize)>,
}

impl Pointers {
    fn of(editor: &Editor) -> Self {
        let declared = editor.globals.iter().filter(|global| {
            matches!(global.op(), Op::TypePointer | Op::TypeUntypedPointerKHR)
                && global.at(1) == StorageClass::PhysicalStorageBuffer as u32
        });
        let declared: HashSet<u32> = declared.map(|pointer| pointer.at(0)).collect();
        let types = results_of(editor, |ty| declared.contains(&ty));
        let chains = editor.functions.iter().filter_map(|instruction| {
            let base = match instruction.op() {
                Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::CopyObject => 2,
                Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR | Op::UntypedPtrAccessChainKHR => 3,
                _ => return None,
            };
            types.contains_key(&instruction.at(base)).then(|| (instruction.at(1), (instruction.clone(), base)))
        });
        Self { chains: chains.collect(), types }
    }

    /// Looks up the address that is accessed, but moves the start of its access chain and follows that again: only
    /// the chain knows a matrix's layout, and only the end need lie in a buffer.
    fn translate(&self, editor: &mut Editor, pointer: u32, pair: u32, lookup: u32, fallback: u32) -> u32 {
        let links = std::iter::successors(self.chains.get(&pointer), |(link, base)| self.chains.get(&link.at(*base)));
        let links: Vec<_> = links.take(self.chains.len()).collect();
        let root = links.last().map_or(pointer, |(link, base)| link.at(*base));
        let [root_bits, bits] = [root, pointer].map(|it| editor.emit(Op::Bitcast, pair, &[it]));
        let moved = editor.emit(Op::FunctionCall, pair, &[lookup, root_bits, bits, fallback]);
        let moved = editor.emit(Op::Bitcast, self.types[&root], &[moved]);
        links.into_iter().rev().fold(moved, |moved, (link, base)| {
            let mut operands = link.operands.clone();
            operands[*base] = moved;
            editor.emit(link.op(), operands[0], &operands[2..])
        })
    }
}
