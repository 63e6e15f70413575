//! Makes a fragment shader append a record of each of its invocations to a log.

use super::PatchError;
use super::editor::{Editor, Entry};
use super::interface::Typed;
use super::log_buffer::{LogBuffer, Record};
use super::quad_log::QuadLog;
use super::read_log::{LoggedRead, READ_WORDS, ReadLog};
use super::unclip::CLIP_LOCATIONS;
use super::varyings::{Leaf, Varying};
use crate::Module;
use crate::module::literal;
use crate::types::Declarations;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

/// Where each value lies in a record, in words. The first stays 0, which tells it from the record of a read.
mod word {
    pub const FRONT_FACING: u32 = 1;
    pub const RETURNED: u32 = 2;
    pub const KEY: u32 = 3;
    pub const PRIMITIVE: u32 = KEY + 2;
    pub const POSITION: u32 = 7;
    pub const DEPTH_SLOPE: u32 = 11;
    pub const COVERAGE: u32 = 13;
    pub const LAYER: u32 = 14;
    pub const VIEWPORT: u32 = 15;
    pub const WRITTEN_DEPTH: u32 = 16;
    pub const WRITTEN_STENCIL: u32 = 17;
    pub const WRITTEN_COVERAGE: u32 = 18;
    pub const COLOR: u32 = 19;
    pub const FIRST_COLOR: u32 = 27;
    pub const CLIP_POSITION: u32 = 35;
    pub const CLIP_DISTANCES: u32 = 39;
    /// The varyings follow, and then the quad.
    pub const COUNT: u32 = 47;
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
    /// Where [`super::unclip`] put its outputs.
    pub clip_location: Option<u32>,
    /// Takes the primitive's number from the built-in, not the key. This needs the `geometryShader` feature.
    pub primitive_id: bool,
    pub viewport_index: bool,
    pub multisampled: bool,
    /// The built-in that tells which layer of the attachments a fragment is for: `Layer` or `ViewIndex`.
    pub layer: Option<BuiltIn>,
    /// Also logs the varyings, and each read of an image.
    pub inputs: bool,
    /// Also logs the inputs of the whole quad, and all outputs.
    pub quad: bool,
    /// No sampler converts from Y′CbCr, so the driver may be asked which mip level it chose.
    pub asks_for_level: bool,
}

/// How to read a patched shader's log, and what the original did that bears on that.
#[derive(Clone, Debug, Default)]
pub struct LoggingShader {
    pub writes_color: bool,
    pub writes_depth: bool,
    pub writes_stencil: bool,
    pub writes_coverage: bool,
    /// Its depth and stencil tests run before it does, so a discard does not undo their writes.
    pub tests_early: bool,
    pub runs_per_sample: bool,
    pub varyings: Vec<Varying>,
    pub quad: Option<QuadLog>,
    reads: ReadLog,
}

/// One invocation. What was not logged is 0, and so are the outputs of one that discarded.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoggedFragment {
    pub front_facing: bool,
    pub discarded: bool,
    pub draw: u32,
    pub instance: u32,
    pub primitive: u32,
    /// It grows with each primitive that a geometry shader makes of one.
    pub part: u32,
    pub layer: u32,
    pub viewport: u32,
    pub coverage: u32,
    pub pixel: [u32; 2],
    pub depth: f32,
    /// The change of `depth` per pixel, in x and y.
    pub depth_slope: [f32; 2],
    pub written_depth: f32,
    pub written_stencil: u32,
    pub written_coverage: u32,
    /// The bits of the output, of whichever type it is.
    pub color: [u32; 4],
    /// The output for dual-source blending.
    pub second_color: [u32; 4],
    /// That of the output at location 0, which may be turned into coverage.
    pub first_alpha: f32,
    pub clip_position: [f32; 4],
    pub clip_distances: [f32; 8],
    /// The bits of each component of each of [`LoggingShader::varyings`].
    pub varyings: Vec<u32>,
    /// For [`QuadLog::read`].
    pub quad: Vec<u32>,
    pub reads: Vec<LoggedRead>,
}

impl LoggingShader {
    /// How many words a fragment takes, without its reads.
    pub fn record_size(&self) -> usize {
        self.quad_start() as usize + self.quad.as_ref().map_or(0, QuadLog::words)
    }

    fn quad_start(&self) -> u32 {
        word::COUNT + self.varyings.iter().map(|varying| varying.components).sum::<u32>()
    }

    /// In the order of the log.
    pub fn read(&self, words: &[u32]) -> Vec<LoggedFragment> {
        let (mut names, mut fragments, mut position) = (Vec::new(), Vec::<LoggedFragment>::new(), 0);
        while let Some(&owner) = words.get(position) {
            let size = if owner == 0 { self.record_size() } else { READ_WORDS };
            let Some(record) = words.get(position..position + size) else { break };
            if owner == 0 {
                names.push(Record::name_of(position));
                fragments.push(LoggedFragment::read(record, self.quad_start() as usize));
            } else if let (Ok(index), Some(record)) = (names.binary_search(&owner), record.first_chunk()) {
                fragments[index].reads.extend(self.reads.read(record));
            }
            position += size;
        }
        fragments
    }
}

impl LoggedFragment {
    /// What tells its primitive from the draw's others.
    pub fn key(&self) -> [u32; 4] {
        [self.draw, self.instance, self.primitive, self.part]
    }

    fn read(record: &[u32], quad_start: usize) -> Self {
        let at = |index: u32| record[index as usize];
        let float = |index: u32| f32::from_bits(at(index));
        Self {
            front_facing: at(word::FRONT_FACING) != 0,
            discarded: at(word::RETURNED) == 0,
            draw: at(word::KEY),
            instance: at(word::KEY + 1),
            primitive: at(word::PRIMITIVE),
            part: at(word::KEY + 3),
            layer: at(word::LAYER),
            viewport: at(word::VIEWPORT),
            coverage: at(word::COVERAGE),
            pixel: [0, 1].map(|axis| float(word::POSITION + axis) as u32),
            depth: float(word::POSITION + 2),
            depth_slope: [0, 1].map(|axis| float(word::DEPTH_SLOPE + axis)),
            written_depth: float(word::WRITTEN_DEPTH),
            written_stencil: at(word::WRITTEN_STENCIL),
            written_coverage: at(word::WRITTEN_COVERAGE),
            color: [0, 1, 2, 3].map(|channel| at(word::COLOR + channel)),
            second_color: [4, 5, 6, 7].map(|channel| at(word::COLOR + channel)),
            first_alpha: float(word::FIRST_COLOR + 3),
            clip_position: [0, 1, 2, 3].map(|axis| float(word::CLIP_POSITION + axis)),
            clip_distances: std::array::from_fn(|index| float(word::CLIP_DISTANCES + index as u32)),
            varyings: record[word::COUNT as usize..quad_start].to_vec(),
            quad: record[quad_start..].to_vec(),
            reads: Vec::new(),
        }
    }
}

impl FragmentLog {
    /// The result needs the `fragmentStoresAndAtomics` feature.
    pub fn apply(&self, words: &[u32], entry_point: &str) -> Result<(Vec<u32>, LoggingShader), PatchError> {
        let mut editor = Editor::parse(words)?;
        let mut entry = editor.entry(ExecutionModel::Fragment, entry_point)?;
        let tests_early = editor.mode(&entry, ExecutionMode::EarlyFragmentTests).is_some();
        let [depth, stencil, coverage] = [BuiltIn::FragDepth, BuiltIn::FragStencilRefEXT, BuiltIn::SampleMask]
            .map(|which| editor.built_in(&entry, StorageClass::Output, which));
        let leaves = if self.inputs { Leaf::all(&editor, &entry) } else { Vec::new() };
        let module =
            self.quad.then(|| Module::from_words(words.to_vec())).transpose().map_err(|_| PatchError::Malformed)?;
        let quad = module.map(|module| QuadLog::new(&editor, &entry, &Declarations::read(&module, &[])));
        let buffer = LogBuffer::declare(&mut editor, &mut entry, self.set);
        let reads = self.inputs.then(|| ReadLog::add(&mut editor, &mut entry, buffer, self.asks_for_level));
        let (reads, owner) = reads.unzip();
        let mut shader = LoggingShader {
            writes_color: false,
            writes_depth: depth.is_some() && !tests_early,
            writes_stencil: stencil.is_some() && !tests_early,
            writes_coverage: coverage.is_some(),
            tests_early,
            runs_per_sample: editor.has_capability(Capability::SampleRateShading),
            varyings: leaves.iter().map(|leaf| leaf.varying.clone()).collect(),
            quad,
            reads: reads.unwrap_or_default(),
        };
        editor.wrap(entry, |editor, entry| {
            let record = buffer.claim(editor, shader.record_size() as u32);
            owner.into_iter().for_each(|owner| editor.emit_void(Op::Store, &[owner, record.start]));
            let position = self.log_place(editor, entry, &record);
            self.log_built_ins(editor, entry, &record);
            leaves.iter().fold(word::COUNT, |index, leaf| {
                let value = leaf.load(editor);
                record.store(editor, index, value);
                index + leaf.varying.components
            });
            shader.quad.iter().for_each(|quad| quad.log_inputs(editor, position, &record, shader.quad_start()));
            // An invocation that discards stores nothing after this, which is how it is recognised.
            editor.emit_call(entry.function);
            let one = editor.constant(1);
            record.store_bits(editor, word::RETURNED, one);
            shader.quad.iter().for_each(|quad| quad.log_outputs(editor, &record, shader.quad_start()));
            for (index, output) in [(word::WRITTEN_DEPTH, depth), (word::WRITTEN_STENCIL, stencil)] {
                let value = output.map(|output| editor.load(output));
                value.into_iter().for_each(|value| record.store(editor, index, value));
            }
            if let Some(coverage) = coverage {
                let masks = editor.load(coverage);
                let first = editor.element(masks, 0);
                record.store(editor, word::WRITTEN_COVERAGE, first);
            }
            for output in editor.interface(entry, StorageClass::Output) {
                log_color(editor, &record, output, 0, word::FIRST_COLOR);
                shader.writes_color |=
                    self.location.is_some_and(|location| log_color(editor, &record, output, location, word::COLOR));
            }
        });
        Ok((editor.into_words(), shader))
    }

    /// Returns `gl_FragCoord`.
    fn log_place(&self, editor: &mut Editor, entry: &mut Entry, record: &Record) -> Typed {
        let (uint, float) = (editor.uint(), editor.float());
        let [vec4, uvec4] = [float, uint].map(|scalar| editor.shared_type(Op::TypeVector, &[scalar, 4]));
        let position = editor.load_built_in(entry, BuiltIn::FragCoord, vec4);
        record.store(editor, word::POSITION, position);
        if self.multisampled {
            let depth = editor.element(position, 2);
            for (axis, op) in [(0, Op::DPdx), (1, Op::DPdy)] {
                let slope = Typed { id: editor.emit(op, float, &[depth.id]), ty: float };
                record.store(editor, word::DEPTH_SLOPE + axis, slope);
            }
        }
        if let Some(location) = self.key_location {
            let input = editor.located(entry, StorageClass::Input, uvec4, location);
            editor.decorate(input.id, Decoration::Flat, &[]);
            let key = editor.load(input);
            record.store(editor, word::KEY, key);
        }
        for (index, location) in (0..CLIP_LOCATIONS).zip(self.clip_location.into_iter().flat_map(|first| first..)) {
            let input = editor.located(entry, StorageClass::Input, vec4, location);
            let value = editor.load(input);
            record.store(editor, word::CLIP_POSITION + 4 * index, value);
        }
        position
    }

    fn log_built_ins(&self, editor: &mut Editor, entry: &mut Entry, record: &Record) {
        let (uint, bool) = (editor.uint(), editor.shared_type(Op::TypeBool, &[]));
        let facing = editor.load_built_in(entry, BuiltIn::FrontFacing, bool);
        let (zero, one) = (editor.constant(0), editor.constant(1));
        let facing = editor.emit(Op::Select, uint, &[facing.id, one, zero]);
        record.store_bits(editor, word::FRONT_FACING, facing);
        let numbers = [
            (word::PRIMITIVE, self.primitive_id.then_some(BuiltIn::PrimitiveId)),
            (word::LAYER, self.layer),
            (word::VIEWPORT, self.viewport_index.then_some(BuiltIn::ViewportIndex)),
        ];
        for (index, built_in) in numbers.into_iter().filter_map(|(index, built_in)| Some((index, built_in?))) {
            editor.require_for(built_in);
            let value = editor.load_built_in(entry, built_in, uint);
            record.store(editor, index, value);
        }
        if self.multisampled {
            let masks = editor.new_type(Op::TypeArray, &[uint, one]);
            let masks = editor.load_built_in(entry, BuiltIn::SampleMask, masks);
            let coverage = editor.element(masks, 0);
            record.store(editor, word::COVERAGE, coverage);
        }
    }
}

/// Logs the part of an output that lies at `location`, and says whether any does. The second source follows the first.
fn log_color(editor: &mut Editor, record: &Record, output: Typed, location: u32, start: u32) -> bool {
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
    let source = editor.decoration(output.id, Decoration::Index).unwrap_or(0).min(1);
    let first_channel = editor.decoration(output.id, Decoration::Component).unwrap_or(0).min(3);
    for (channel, bits) in (first_channel..4).zip(editor.component_bits(value)) {
        record.store_bits(editor, start + 4 * source + channel, bits);
    }
    true
}

/// A fragment shader, `main`, that does nothing: what to patch for a pipeline that has none.
pub fn empty_fragment_shader() -> Vec<u32> {
    let [main, void, signature, label, bound] = [1, 2, 3, 4, 5];
    let entry_point = [&[ExecutionModel::Fragment as u32, main][..], &literal("main")].concat();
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
