//! Makes a fragment shader append a record of each of its invocations to a storage buffer.
//!
//! The buffer starts as zeros. Its first word counts the invocations, and the records follow. Those that do not fit
//! overwrite the last one.

use super::PatchError;
use super::editor::{Editor, Entry, string_words};
use super::interface::Typed;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, Scope, StorageClass};

/// Where each value lies in a record, in words.
mod word {
    pub const FRONT_FACING: u32 = 0;
    pub const RETURNED: u32 = 1;
    pub const PRIMITIVE: u32 = 2;
    pub const INSTANCE: u32 = 3;
    pub const DRAW: u32 = 4;
    pub const COVERAGE: u32 = 5;
    pub const DEPTH: u32 = 6;
    pub const DEPTH_SLOPE: u32 = 7;
    pub const WRITTEN_DEPTH: u32 = 9;
    pub const WRITTEN_COVERAGE: u32 = 10;
    pub const COLOR: u32 = 11;
    pub const SECOND_COLOR: u32 = 15;
    pub const LAYER: u32 = 19;
    pub const POSITION: u32 = 20;
    pub const COUNT: u32 = 22;
}

/// What to log, and where.
#[derive(Clone, Copy, Debug, Default)]
pub struct FragmentLog {
    /// The buffer is binding 0 of this set.
    pub set: u32,
    /// The colour output to log.
    pub location: Option<u32>,
    /// Where [`super::pass_primitive_key`] put its output.
    pub key_location: Option<u32>,
    /// This needs the `geometryShader` feature.
    pub primitive_id: bool,
    pub multisampled: bool,
    /// The built-in that tells which layer of the attachments a fragment is for: `Layer` or `ViewIndex`.
    pub layer: Option<BuiltIn>,
}

/// A patched shader, and what the original did that bears on reading its log.
pub struct LoggingShader {
    pub words: Vec<u32>,
    pub writes_color: bool,
    pub writes_depth: bool,
    pub writes_coverage: bool,
    /// Its depth and stencil tests run before it does, so a discard does not undo their writes.
    pub tests_early: bool,
    pub runs_per_sample: bool,
}

/// One invocation. What was not logged is 0, and so are the outputs of one that discarded.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LoggedFragment {
    pub front_facing: bool,
    pub discarded: bool,
    pub primitive: u32,
    pub instance: u32,
    pub draw: u32,
    pub layer: u32,
    pub coverage: u32,
    pub pixel: [u32; 2],
    pub depth: f32,
    /// The change of `depth` per pixel, in x and y.
    pub depth_slope: [f32; 2],
    pub written_depth: f32,
    pub written_coverage: u32,
    /// The bits of the output, of whichever type it is.
    pub color: [u32; 4],
    /// The output for dual-source blending.
    pub second_color: [u32; 4],
}

impl LoggedFragment {
    /// The size in bytes of a buffer that holds this many records.
    pub fn buffer_size(capacity: usize) -> usize {
        4 * (1 + capacity * word::COUNT as usize)
    }

    /// The records of a log, or if they did not fit, how many there were.
    pub fn read_log(bytes: &[u8]) -> Result<Vec<Self>, usize> {
        let Some((count, records)) = bytes.split_first_chunk() else { return Ok(Vec::new()) };
        let count = u32::from_le_bytes(*count) as usize;
        let records = records.as_chunks::<{ 4 * word::COUNT as usize }>().0.get(..count).ok_or(count)?;
        Ok(records.iter().map(|record| Self::read(record.as_chunks().0)).collect())
    }

    fn read(record: &[[u8; 4]]) -> Self {
        let at = |index: u32| u32::from_le_bytes(record[index as usize]);
        Self {
            front_facing: at(word::FRONT_FACING) != 0,
            discarded: at(word::RETURNED) == 0,
            primitive: at(word::PRIMITIVE),
            instance: at(word::INSTANCE),
            draw: at(word::DRAW),
            layer: at(word::LAYER),
            coverage: at(word::COVERAGE),
            pixel: [0, 1].map(|axis| f32::from_bits(at(word::POSITION + axis)) as u32),
            depth: f32::from_bits(at(word::DEPTH)),
            depth_slope: [0, 1].map(|axis| f32::from_bits(at(word::DEPTH_SLOPE + axis))),
            written_depth: f32::from_bits(at(word::WRITTEN_DEPTH)),
            written_coverage: at(word::WRITTEN_COVERAGE),
            color: [0, 1, 2, 3].map(|channel| at(word::COLOR + channel)),
            second_color: [0, 1, 2, 3].map(|channel| at(word::SECOND_COLOR + channel)),
        }
    }
}

impl FragmentLog {
    /// The result needs the `fragmentStoresAndAtomics` feature.
    pub fn apply(&self, words: &[u32], entry_point: &str) -> Result<LoggingShader, PatchError> {
        let mut editor = Editor::parse(words)?;
        let entry = editor.entry(ExecutionModel::Fragment, entry_point)?;
        let early = [entry.function, ExecutionMode::EarlyFragmentTests as u32];
        let tests_early = editor.modes.iter().any(|mode| mode.operands == early);
        let depth = editor.built_in(&entry, StorageClass::Output, BuiltIn::FragDepth);
        let coverage = editor.built_in(&entry, StorageClass::Output, BuiltIn::SampleMask);
        let runs_per_sample = editor.has_capability(Capability::SampleRateShading);
        let mut writes_color = false;
        editor.wrap(entry, |editor, entry| {
            let record = Record::claim(editor, entry, self.set);
            self.log_inputs(editor, entry, &record);
            // An invocation that discards stores nothing after this, which is how it is recognised.
            editor.emit_call(entry.function);
            let one = editor.constant(1);
            record.store_bits(editor, word::RETURNED, one);
            if let Some(depth) = depth {
                let depth = editor.load(depth);
                record.store(editor, word::WRITTEN_DEPTH, depth);
            }
            if let Some(coverage) = coverage {
                let masks = editor.load(coverage);
                let first = editor.element(masks, 0);
                record.store(editor, word::WRITTEN_COVERAGE, first);
            }
            if let Some(location) = self.location {
                for output in editor.interface(entry, StorageClass::Output) {
                    writes_color |= log_color(editor, &record, output, location);
                }
            }
        });
        Ok(LoggingShader {
            words: editor.into_words(),
            writes_color,
            writes_depth: depth.is_some() && !tests_early,
            writes_coverage: coverage.is_some(),
            tests_early,
            runs_per_sample,
        })
    }

    fn log_inputs(&self, editor: &mut Editor, entry: &mut Entry, record: &Record) {
        let (uint, float, bool) = (editor.uint(), editor.float(), editor.shared_type(Op::TypeBool, &[]));
        let vec4 = editor.shared_type(Op::TypeVector, &[float, 4]);
        let position = editor.load_built_in(entry, BuiltIn::FragCoord, vec4);
        for axis in 0..2 {
            let coordinate = editor.element(position, axis);
            record.store(editor, word::POSITION + axis, coordinate);
        }
        let depth = editor.element(position, 2);
        record.store(editor, word::DEPTH, depth);

        let facing = editor.load_built_in(entry, BuiltIn::FrontFacing, bool);
        let (zero, one) = (editor.constant(0), editor.constant(1));
        let facing = editor.emit(Op::Select, uint, &[facing.id, one, zero]);
        record.store_bits(editor, word::FRONT_FACING, facing);

        for (index, built_in) in
            [(word::PRIMITIVE, self.primitive_id.then_some(BuiltIn::PrimitiveId)), (word::LAYER, self.layer)]
        {
            let Some(built_in) = built_in else { continue };
            if built_in == BuiltIn::ViewIndex {
                editor.require(Capability::MultiView);
                editor.require_extension("SPV_KHR_multiview");
            } else {
                editor.require(Capability::Geometry);
            }
            let value = editor.load_built_in(entry, built_in, uint);
            record.store(editor, index, value);
        }
        if let Some(location) = self.key_location {
            let ty = editor.shared_type(Op::TypeVector, &[uint, 2]);
            let id = editor.variable(entry, StorageClass::Input, ty);
            editor.decorate(id, Decoration::Location, &[location]);
            editor.decorate(id, Decoration::Flat, &[]);
            let key = editor.load(Typed { id, ty });
            for (component, index) in [(0, word::INSTANCE), (1, word::DRAW)] {
                let value = editor.element(key, component);
                record.store(editor, index, value);
            }
        }
        if self.multisampled {
            let masks = editor.new_type(Op::TypeArray, &[uint, one]);
            let masks = editor.load_built_in(entry, BuiltIn::SampleMask, masks);
            let coverage = editor.element(masks, 0);
            record.store(editor, word::COVERAGE, coverage);
            for (axis, op) in [(0, Op::DPdx), (1, Op::DPdy)] {
                let slope = Typed { id: editor.emit(op, float, &[depth.id]), ty: float };
                record.store(editor, word::DEPTH_SLOPE + axis, slope);
            }
        }
    }
}

/// Logs the part of an output that lies at `location`, and says whether any does.
fn log_color(editor: &mut Editor, record: &Record, output: Typed, location: u32) -> bool {
    let first = editor.decoration(output.id, Decoration::Location);
    let Some(element) = first.and_then(|first| location.checked_sub(first)) else { return false };
    let array = editor.type_of(output.ty).filter(|ty| ty.op() == Op::TypeArray);
    let length = array.map(|array| editor.constant_value(array.at(2)).unwrap_or(1));
    if element >= length.unwrap_or(1) {
        return false;
    }
    let mut value = editor.load(output);
    if length.is_some() {
        value = editor.element(value, element);
    }
    let is_second = editor.decoration(output.id, Decoration::Index) == Some(1);
    let start = if is_second { word::SECOND_COLOR } else { word::COLOR };
    let first_channel = editor.decoration(output.id, Decoration::Component).unwrap_or(0).min(3);
    match editor.type_of(value.ty).filter(|ty| ty.op() == Op::TypeVector).map(|vector| vector.at(2)) {
        Some(size) => {
            for component in 0..size.min(4 - first_channel) {
                let channel = editor.element(value, component);
                record.store(editor, start + first_channel + component, channel);
            }
        }
        None => record.store(editor, start + first_channel, value),
    }
    true
}

/// The ids by which an invocation reaches its own record.
struct Record {
    buffer: u32,
    word_pointer: u32,
    start: u32,
}

impl Record {
    /// Declares the buffer and takes its next record. A helper invocation gets an undefined one, and stores nothing.
    fn claim(editor: &mut Editor, entry: &mut Entry, set: u32) -> Self {
        let (class, block_kind) = match editor.is_at_least(3) {
            true => (StorageClass::StorageBuffer, Decoration::Block),
            false => (StorageClass::Uniform, Decoration::BufferBlock),
        };
        let (uint, bool) = (editor.uint(), editor.shared_type(Op::TypeBool, &[]));
        let words = editor.new_type(Op::TypeRuntimeArray, &[uint]);
        editor.decorate(words, Decoration::ArrayStride, &[4]);
        let block = editor.new_type(Op::TypeStruct, &[uint, words]);
        editor.decorate(block, block_kind, &[]);
        editor.decorate_member(block, 0, Decoration::Offset, 0);
        editor.decorate_member(block, 1, Decoration::Offset, 4);
        let buffer = editor.variable(entry, class, block);
        editor.decorate(buffer, Decoration::DescriptorSet, &[set]);
        editor.decorate(buffer, Decoration::Binding, &[0]);
        let word_pointer = editor.pointer(class, uint);

        // Under the Vulkan memory model, device scope is an optional feature.
        let scope =
            if editor.has_capability(Capability::VulkanMemoryModel) { Scope::QueueFamily } else { Scope::Device };
        let [zero, one, scope, size] = [0, 1, scope as u32, word::COUNT].map(|value| editor.constant(value));
        let counter = editor.emit(Op::AccessChain, word_pointer, &[buffer, zero]);
        let slot = editor.emit(Op::AtomicIAdd, uint, &[counter, scope, zero, one]);
        let length = editor.emit(Op::ArrayLength, uint, &[buffer, 1]);
        let capacity = editor.emit(Op::UDiv, uint, &[length, size]);
        let last = editor.emit(Op::ISub, uint, &[capacity, one]);
        let fits = editor.emit(Op::ULessThan, bool, &[slot, capacity]);
        let slot = editor.emit(Op::Select, uint, &[fits, slot, last]);
        Self { buffer, word_pointer, start: editor.emit(Op::IMul, uint, &[slot, size]) }
    }

    fn store(&self, editor: &mut Editor, index: u32, scalar: Typed) {
        let bits = editor.bits(scalar);
        self.store_bits(editor, index, bits);
    }

    fn store_bits(&self, editor: &mut Editor, index: u32, bits: u32) {
        let (uint, member, index) = (editor.uint(), editor.constant(1), editor.constant(index));
        let index = editor.emit(Op::IAdd, uint, &[self.start, index]);
        let pointer = editor.emit(Op::AccessChain, self.word_pointer, &[self.buffer, member, index]);
        editor.emit_void(Op::Store, &[pointer, bits]);
    }
}

/// A fragment shader, `main`, that does nothing: what to patch for a pipeline that has none.
pub fn empty_fragment_shader() -> Vec<u32> {
    let [main, void, signature, label, bound] = [1, 2, 3, 4, 5];
    let entry_point = [&[ExecutionModel::Fragment as u32, main][..], &string_words("main")].concat();
    let instructions: [(Op, &[u32]); 10] = [
        (Op::Capability, &[Capability::Shader as u32]),
        (Op::MemoryModel, &[spirv::AddressingModel::Logical as u32, spirv::MemoryModel::GLSL450 as u32]),
        (Op::EntryPoint, &entry_point),
        (Op::ExecutionMode, &[main, ExecutionMode::OriginUpperLeft as u32]),
        (Op::TypeVoid, &[void]),
        (Op::TypeFunction, &[signature, void]),
        (Op::Function, &[void, main, 0, signature]),
        (Op::Label, &[label]),
        (Op::Return, &[]),
        (Op::FunctionEnd, &[]),
    ];
    let mut words = vec![spirv::MAGIC_NUMBER, 0x1_0000, 0, bound, 0];
    for (op, operands) in instructions {
        words.push((operands.len() as u32 + 1) << 16 | op as u32);
        words.extend(operands);
    }
    words
}
