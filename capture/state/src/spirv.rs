//! Which resources a shader may write. Usage flags and `readonly` say little, so this follows its stores.

use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stores {
    /// The set and binding of each descriptor that it stores through.
    pub bindings: BTreeSet<(u32, u32)>,
    /// It stores through a buffer device address, so any buffer that has one may be written.
    pub by_address: bool,
    /// It can read through a buffer device address.
    pub uses_addresses: bool,
    /// It makes an acceleration structure out of an address.
    pub converts_to_structures: bool,
    /// It takes descriptors from a heap by itself, with no mapping.
    pub indexes_heaps: bool,
}

mod op {
    pub const EXT_INST: u32 = 12;
    pub const TYPE_IMAGE: u32 = 25;
    pub const TYPE_POINTER: u32 = 32;
    pub const FUNCTION: u32 = 54;
    pub const FUNCTION_PARAMETER: u32 = 55;
    pub const FUNCTION_CALL: u32 = 57;
    pub const IMAGE_TEXEL_POINTER: u32 = 60;
    pub const LOAD: u32 = 61;
    pub const STORE: u32 = 62;
    pub const COPY_MEMORY: u32 = 63;
    pub const COPY_MEMORY_SIZED: u32 = 64;
    pub const ACCESS_CHAIN: u32 = 65;
    pub const PTR_ACCESS_CHAIN: u32 = 67;
    pub const DECORATE: u32 = 71;
    pub const COPY_OBJECT: u32 = 83;
    pub const IMAGE_WRITE: u32 = 99;
    pub const SELECT: u32 = 169;
    pub const ATOMIC_STORE: u32 = 228;
    pub const ATOMIC_EXCHANGE: u32 = 229;
    pub const ATOMIC_XOR: u32 = 242;
    pub const PHI: u32 = 245;
    pub const RETURN_VALUE: u32 = 254;
    pub const TYPE_UNTYPED_POINTER: u32 = 4417;
    pub const UNTYPED_ACCESS_CHAIN: u32 = 4419;
    pub const UNTYPED_IN_BOUNDS_PTR_ACCESS_CHAIN: u32 = 4424;
    pub const CONVERT_TO_ACCELERATION_STRUCTURE: u32 = 4447;
    pub const COOPERATIVE_MATRIX_STORE: u32 = 4458;
    pub const BUFFER_POINTER: u32 = 5119;
    pub const UNTYPED_IMAGE_TEXEL_POINTER: u32 = 5126;
    pub const COOPERATIVE_MATRIX_STORE_NV: u32 = 5360;
    pub const RAW_ACCESS_CHAIN: u32 = 5398;
    pub const ATOMIC_F_MIN: u32 = 5614;
    pub const ATOMIC_F_MAX: u32 = 5615;
    pub const ATOMIC_F_ADD: u32 = 6035;
}

const HEADER_WORDS: usize = 5;
const DECORATION_BUILT_IN: u32 = 11;
const SAMPLER_HEAP: u32 = 5122;
const RESOURCE_HEAP: u32 = 5123;
const DECORATION_BINDING: u32 = 33;
const DECORATION_SET: u32 = 34;
const PHYSICAL_STORAGE_BUFFER: u32 = 5349;
/// The two instructions of GLSL.std.450 that write through their last operand.
const MODF: u32 = 35;
const FREXP: u32 = 51;

/// How pointers and images flow from variables to the instructions that write through them.
#[derive(Default)]
struct Flow {
    sources: FxHashMap<u32, Vec<u32>>,
    written: Vec<u32>,
    sets: FxHashMap<u32, u32>,
    bindings: FxHashMap<u32, u32>,
    image_types: FxHashSet<u32>,
    images: FxHashSet<u32>,
    address_types: FxHashSet<u32>,
    addresses: FxHashSet<u32>,
    converts_to_structures: bool,
    heaps: Vec<u32>,
    function: u32,
    parameters: FxHashMap<u32, Vec<u32>>,
    calls: Vec<(u32, Vec<u32>)>,
}

impl Flow {
    fn derive(&mut self, result: u32, sources: &[u32]) {
        self.sources.entry(result).or_default().extend(sources);
    }

    fn read(&mut self, opcode: u32, operands: &[u32]) {
        use op::*;
        if let [result_type, result, ..] = *operands
            && self.function != 0
        {
            if self.address_types.contains(&result_type) {
                self.addresses.insert(result);
            } else if self.image_types.contains(&result_type) {
                self.images.insert(result);
            }
        }
        match (opcode, operands) {
            (DECORATE, &[target, DECORATION_SET, set]) => drop(self.sets.insert(target, set)),
            (DECORATE, &[target, DECORATION_BINDING, binding]) => drop(self.bindings.insert(target, binding)),
            (DECORATE, &[target, DECORATION_BUILT_IN, SAMPLER_HEAP | RESOURCE_HEAP]) => self.heaps.push(target),
            (TYPE_IMAGE, &[result, ..]) => drop(self.image_types.insert(result)),
            (TYPE_POINTER | TYPE_UNTYPED_POINTER, &[result, PHYSICAL_STORAGE_BUFFER, ..]) => {
                self.address_types.insert(result);
            }
            (CONVERT_TO_ACCELERATION_STRUCTURE, _) => self.converts_to_structures = true,
            (FUNCTION, &[_, result, ..]) => self.function = result,
            (FUNCTION_PARAMETER, &[_, result]) => self.parameters.entry(self.function).or_default().push(result),
            (FUNCTION_CALL, &[_, result, function, ref arguments @ ..]) => {
                self.derive(result, &[function]);
                self.calls.push((function, arguments.to_vec()));
            }
            (RETURN_VALUE, &[value]) => self.derive(self.function, &[value]),
            (LOAD, &[_, result, pointer, ..]) if self.images.contains(&result) => self.derive(result, &[pointer]),
            // An image kept in a local variable.
            (STORE, &[pointer, value, ..]) if self.images.contains(&value) => self.derive(pointer, &[value]),
            (
                ACCESS_CHAIN..=PTR_ACCESS_CHAIN | RAW_ACCESS_CHAIN | IMAGE_TEXEL_POINTER | COPY_OBJECT | BUFFER_POINTER,
                &[_, result, base, ..],
            )
            | (
                UNTYPED_ACCESS_CHAIN..=UNTYPED_IN_BOUNDS_PTR_ACCESS_CHAIN | UNTYPED_IMAGE_TEXEL_POINTER,
                &[_, result, _, base, ..],
            ) => {
                self.derive(result, &[base]);
            }
            (SELECT | PHI, &[_, result, ref choices @ ..]) => self.derive(result, choices),
            (STORE | COPY_MEMORY | COPY_MEMORY_SIZED | IMAGE_WRITE | ATOMIC_STORE, &[target, ..])
            | (COOPERATIVE_MATRIX_STORE | COOPERATIVE_MATRIX_STORE_NV, &[target, ..])
            | (ATOMIC_EXCHANGE..=ATOMIC_XOR | ATOMIC_F_MIN | ATOMIC_F_MAX | ATOMIC_F_ADD, &[_, _, target, ..])
            | (EXT_INST, &[_, _, _, MODF | FREXP, _, target]) => self.written.push(target),
            _ => {}
        }
    }
}

impl Stores {
    /// Stands among [`Self::bindings`] for whatever a shader takes from a heap by itself.
    pub const HEAP: (u32, u32) = (u32::MAX, u32::MAX);

    /// Reads a module's bytes. All its entry points count. What is damaged is passed over.
    pub fn of(spirv: &[u8]) -> Self {
        let words: Vec<u32> = spirv.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
        let mut flow = Flow::default();
        let mut rest = words.get(HEADER_WORDS..).unwrap_or_default();
        while let Some(first) = rest.first()
            && let Some([_, operands @ ..]) = rest.split_off(..(first >> 16) as usize)
        {
            flow.read(first & 0xffff, operands);
        }
        for (function, arguments) in std::mem::take(&mut flow.calls) {
            for (parameter, argument) in flow.parameters.get(&function).into_iter().flatten().zip(arguments) {
                flow.sources.entry(*parameter).or_default().push(argument);
            }
        }

        let mut stores = Self { uses_addresses: !flow.address_types.is_empty(), ..Self::default() };
        stores.converts_to_structures = flow.converts_to_structures;
        stores.indexes_heaps = !flow.heaps.is_empty();
        while let Some(id) = flow.written.pop() {
            stores.bindings.extend(flow.heaps.contains(&id).then_some(Self::HEAP));
            stores.by_address |= flow.addresses.contains(&id);
            if let Some(binding) = flow.bindings.get(&id) {
                stores.bindings.insert((flow.sets.get(&id).copied().unwrap_or(0), *binding));
            }
            flow.written.extend(flow.sources.remove(&id).into_iter().flatten());
        }
        stores
    }

    pub fn is_empty(&self) -> bool {
        self.bindings.is_empty() && !self.by_address
    }

    pub fn add(&mut self, other: &Self) {
        self.bindings.extend(&other.bindings);
        self.by_address |= other.by_address;
        self.converts_to_structures |= other.converts_to_structures;
        self.indexes_heaps |= other.indexes_heaps;
        self.uses_addresses |= other.uses_addresses;
    }
}

#[test]
fn a_store_counts_through_a_call_and_a_load_does_not() {
    let instructions: [(u32, &[u32]); 11] = [
        (op::DECORATE, &[10, DECORATION_SET, 1]),
        (op::DECORATE, &[10, DECORATION_BINDING, 2]),
        (op::DECORATE, &[11, DECORATION_BINDING, 3]),
        (op::FUNCTION, &[1, 20, 0, 2]),
        (op::ACCESS_CHAIN, &[3, 21, 11, 5]),
        (op::LOAD, &[4, 22, 21]),
        (op::FUNCTION_CALL, &[1, 23, 30, 10, 22]),
        (op::FUNCTION, &[1, 30, 0, 2]),
        (op::FUNCTION_PARAMETER, &[3, 31]),
        (op::FUNCTION_PARAMETER, &[4, 32]),
        (op::STORE, &[31, 32]),
    ];
    let mut words = vec![0; HEADER_WORDS];
    for (opcode, operands) in instructions {
        words.push((operands.len() as u32 + 1) << 16 | opcode);
        words.extend(operands);
    }
    let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    assert_eq!(Stores::of(&bytes), Stores { bindings: [(1, 2)].into(), ..Stores::default() });
}

#[test]
fn a_store_through_a_buffer_taken_from_the_heap_counts() {
    let instructions: [(u32, &[u32]); 6] = [
        (op::DECORATE, &[10, DECORATION_BUILT_IN, RESOURCE_HEAP]),
        (op::FUNCTION, &[1, 20, 0, 2]),
        (op::UNTYPED_ACCESS_CHAIN, &[3, 21, 4, 10, 5]),
        (op::BUFFER_POINTER, &[6, 22, 21]),
        (op::UNTYPED_ACCESS_CHAIN, &[6, 23, 7, 22, 5]),
        (op::STORE, &[23, 5]),
    ];
    let words =
        instructions.map(|(opcode, operands)| [&[(operands.len() as u32 + 1) << 16 | opcode], operands].concat());
    let bytes: Vec<u8> = [0; HEADER_WORDS].into_iter().chain(words.concat()).flat_map(u32::to_le_bytes).collect();
    assert_eq!(
        Stores::of(&bytes),
        Stores { bindings: [Stores::HEAP].into(), indexes_heaps: true, ..Stores::default() }
    );
}
