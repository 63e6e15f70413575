//! Makes a shader log each of its reads of an image: through which descriptor, where, and what came back.

use super::PatchError;
use super::editor::{Editor, Entry, Instruction, compose};
use super::interface::Typed;
use super::log_buffer::LogBuffer;
use super::origins::{Origins, Slot, Slots};
use crate::ScalarKind;
use spirv::{BuiltIn, Capability, Dim, ExecutionModel, Op, StorageClass};

/// Where each value lies in a record, in words.
mod word {
    /// The record of the fragment that read. It is never 0, which is how a fragment's own record starts.
    pub const OWNER: usize = 0;
    pub const SITE: usize = 1;
    pub const ORIGIN: usize = 2;
    pub const COORDINATES: usize = 6;
    pub const RESULT: usize = 10;
    pub const LEVEL: usize = 14;
    pub const GRADIENTS: usize = 15;
    pub const OFFSET: usize = 21;
    pub const REFERENCE: usize = 24;
    pub const SAMPLE: usize = 25;
    pub const COUNT: usize = 26;
}

pub(super) const READ_WORDS: usize = word::COUNT;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadKind {
    Sample,
    Gather,
    /// By whole coordinates, with no sampler.
    Fetch,
}

/// How a read chooses its mip level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    /// The shader's own number.
    Explicit(f32),
    /// What the driver computed, with the sampler's bias and the shader's.
    Computed(f32),
    Gradients {
        x: [f32; 3],
        y: [f32; 3],
        bias: f32,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct LoggedRead {
    pub kind: ReadKind,
    pub dim: Dim,
    /// `None` if it does not come from a binding.
    pub image: Option<Slot>,
    pub sampler: Option<Slot>,
    /// After any projection. Those that the image lacks are 0.
    pub coordinates: [f64; 3],
    pub layer: Option<f64>,
    pub detail: Detail,
    pub offset: [i32; 3],
    pub sample: u32,
    /// What the texels are compared with.
    pub reference: Option<f32>,
    /// The bits of each component.
    pub result: Vec<u32>,
    pub result_kind: ScalarKind,
}

/// What is known of an instruction that reads without running it.
#[derive(Clone, Debug)]
struct Site {
    kind: ReadKind,
    dim: Dim,
    is_arrayed: bool,
    /// With placeholders for the numbers.
    detail: Detail,
    has_reference: bool,
    result: (ScalarKind, usize),
}

/// What it takes to make sense of one shader's records.
#[derive(Clone, Debug, Default)]
pub struct ReadLog {
    sites: Vec<Site>,
    slots: Slots,
}

pub fn axes_of(dim: Dim) -> usize {
    match dim {
        Dim::Dim1D | Dim::DimBuffer => 1,
        Dim::Dim3D | Dim::DimCube => 3,
        _ => 2,
    }
}

impl ReadLog {
    /// Patches a compute shader to log the reads of the invocation whose global id the parameters give.
    pub fn of_thread(words: &[u32], entry_point: &str, set: u32) -> Result<(Vec<u32>, Self), PatchError> {
        let mut editor = Editor::parse(words)?;
        let mut entry = editor.entry(ExecutionModel::GLCompute, entry_point)?;
        let buffer = LogBuffer::declare(&mut editor, &mut entry, set);
        let (log, owner) = Self::add(&mut editor, &mut entry, buffer, false);
        editor.wrap(entry, |editor, entry| {
            let thread = load_thread(editor, entry);
            let (uint, [zero, one]) = (editor.uint(), [0, 1].map(|value| editor.constant(value)));
            let is_chosen = buffer.matches(editor, &thread);
            let name = editor.emit(Op::Select, uint, &[is_chosen, one, zero]);
            editor.emit_void(Op::Store, &[owner, name]);
            editor.emit_call(entry.function);
        });
        Ok((editor.into_words(), log))
    }

    /// For the log of [`Self::of_thread`].
    pub fn read_all(&self, words: &[u32]) -> Vec<LoggedRead> {
        words.as_chunks().0.iter().filter_map(|record| self.read(record)).collect()
    }

    /// Also returns a private variable, to be set to the invocation's name for its reads, or to 0 to log none.
    pub(super) fn add(editor: &mut Editor, entry: &mut Entry, buffer: LogBuffer, asks_for_level: bool) -> (Self, u32) {
        let (uint, mut origins) = (editor.uint(), Origins::new(editor, entry));
        let owner = editor.variable(entry, StorageClass::Private, uint);
        let code = std::mem::take(&mut editor.functions);
        let append = buffer.emit_appender(editor, word::COUNT as u32);
        let (mut sites, has_quads) = (Vec::new(), entry.model == ExecutionModel::Fragment);
        origins.walk(editor, code, |origins, editor, instruction| {
            let Some(form) = Form::of(instruction.op()) else { return };
            let mut record = [editor.constant(0); word::COUNT];
            let reader = Reader { origins, instruction, form, has_quads, asks_for_level };
            let Some(site) = reader.emit(editor, &mut record) else { return };
            let (bool, void) = (editor.shared_type(Op::TypeBool, &[]), editor.shared_type(Op::TypeVoid, &[]));
            let (name, zero) = (editor.emit(Op::Load, uint, &[owner]), record[word::OWNER]);
            let is_wanted = editor.emit(Op::INotEqual, bool, &[name, zero]);
            (record[word::OWNER], record[word::SITE]) = (name, editor.constant(sites.len() as u32));
            editor.emit(Op::FunctionCall, void, &[&[append, is_wanted][..], &record].concat());
            sites.push(site);
        });
        (Self { sites, slots: origins.slots }, owner)
    }

    pub(super) fn read(&self, record: &[u32; READ_WORDS]) -> Option<LoggedRead> {
        let site = self.sites.get(record[word::SITE] as usize)?;
        let float = |index: usize| f32::from_bits(record[index]);
        let number = |index: usize| match site.kind {
            ReadKind::Fetch => f64::from(record[index].cast_signed()),
            _ => f64::from(float(index)),
        };
        let slot = |first: usize| self.slots.get(record[first], record[first + 1]);
        // A storage image's cube is an array of faces.
        let is_faces = site.kind == ReadKind::Fetch && site.dim == Dim::DimCube;
        let dim = if is_faces { Dim::Dim2D } else { site.dim };
        let axes = axes_of(dim);
        Some(LoggedRead {
            kind: site.kind,
            dim,
            image: slot(word::ORIGIN),
            sampler: slot(word::ORIGIN + 2).filter(|_| site.kind != ReadKind::Fetch),
            coordinates: std::array::from_fn(|axis| if axis < axes { number(word::COORDINATES + axis) } else { 0.0 }),
            layer: (site.is_arrayed || is_faces).then(|| number(word::COORDINATES + axes)),
            detail: match site.detail {
                Detail::Explicit(_) => Detail::Explicit(number(word::LEVEL) as f32),
                Detail::Computed(_) => Detail::Computed(float(word::LEVEL)),
                Detail::Gradients { .. } => {
                    let [x, y] = [0, 3].map(|first| [0, 1, 2].map(|axis| float(word::GRADIENTS + first + axis)));
                    Detail::Gradients { x, y, bias: float(word::LEVEL) }
                }
            },
            offset: [0, 1, 2].map(|axis| record[word::OFFSET + axis].cast_signed()),
            sample: record[word::SAMPLE],
            reference: site.has_reference.then(|| float(word::REFERENCE)),
            result: record[word::RESULT..][..site.result.1].to_vec(),
            result_kind: site.result.0,
        })
    }
}

pub(super) fn load_thread(editor: &mut Editor, entry: &mut Entry) -> Vec<u32> {
    let uint = editor.uint();
    let triple = editor.shared_type(Op::TypeVector, &[uint, 3]);
    let thread = editor.load_built_in(entry, BuiltIn::GlobalInvocationId, triple);
    editor.component_bits(thread)
}

/// What an opcode says about its operands.
#[derive(Clone, Copy)]
struct Form {
    kind: ReadKind,
    has_reference: bool,
    is_projective: bool,
}

impl Form {
    fn of(op: Op) -> Option<Self> {
        use Op::*;
        use ReadKind::*;
        let (kind, has_reference, is_projective) = match op {
            ImageSampleImplicitLod | ImageSampleExplicitLod => (Sample, false, false),
            ImageSparseSampleImplicitLod | ImageSparseSampleExplicitLod => (Sample, false, false),
            ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod => (Sample, true, false),
            ImageSparseSampleDrefImplicitLod | ImageSparseSampleDrefExplicitLod => (Sample, true, false),
            ImageSampleProjImplicitLod | ImageSampleProjExplicitLod => (Sample, false, true),
            ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod => (Sample, true, true),
            ImageGather | ImageSparseGather => (Gather, false, false),
            ImageDrefGather | ImageSparseDrefGather => (Gather, true, false),
            ImageFetch | ImageRead | ImageSparseFetch | ImageSparseRead => (Fetch, false, false),
            _ => return None,
        };
        Some(Self { kind, has_reference, is_projective })
    }
}

/// The optional operands that bear on which texels are read.
#[derive(Default)]
struct Operands {
    bias: Option<u32>,
    level: Option<u32>,
    gradients: Option<[u32; 2]>,
    offset: Option<u32>,
    sample: Option<u32>,
}

impl Operands {
    /// From their mask on.
    fn read(words: &[u32]) -> Self {
        let Some((mask, ids)) = words.split_first() else { return Self::default() };
        let mut ids = ids.iter().copied();
        let mut take = |bit: u32| (mask >> bit & 1 == 1).then(|| ids.next()).flatten();
        let [bias, level, x, y, constant_offset, offset, _, sample] = [0, 1, 2, 2, 3, 4, 5, 6].map(&mut take);
        Self { bias, level, gradients: x.zip(y).map(Into::into), offset: constant_offset.or(offset), sample }
    }
}

struct Reader<'a> {
    origins: &'a Origins,
    instruction: &'a Instruction,
    form: Form,
    has_quads: bool,
    asks_for_level: bool,
}

impl Reader<'_> {
    /// Puts the ids of the read's values into `record`.
    fn emit(&self, editor: &mut Editor, record: &mut [u32; word::COUNT]) -> Option<Site> {
        let (instruction, Form { kind, has_reference, is_projective }) = (self.instruction, self.form);
        let handle = editor.type_of(self.origins.typed(instruction.at(2)).ty)?;
        let image = if handle.op() == Op::TypeSampledImage { editor.type_of(handle.at(1))? } else { handle };
        let (dim, is_arrayed) = (Dim::from_u32(image.at(2))?, image.at(4) == 1);
        let mask_at = 4 + usize::from(has_reference || kind == ReadKind::Gather);
        let operands = Operands::read(instruction.operands.get(mask_at..).unwrap_or_default());
        let mut put = |first: usize, room: usize, words: &[u32]| {
            record[first..first + room].iter_mut().zip(words).for_each(|(slot, word)| *slot = *word);
        };
        put(word::ORIGIN, 4, &self.origins.emit(editor, instruction.at(2)));

        let mut result = Typed { id: instruction.at(1), ty: instruction.at(0) };
        // A sparse read gives a residency code first.
        if let Some(ty) = editor.type_of(result.ty).filter(|ty| ty.op() == Op::TypeStruct).map(|ty| ty.at(2)) {
            result = Typed { id: editor.emit(Op::CompositeExtract, ty, &[result.id, 1]), ty };
        }
        let components = editor.component_bits(result);
        put(word::RESULT, 4, &components);

        let mut coordinates = self.bits_of(editor, instruction.at(3));
        let mut reference = if has_reference { self.bits_of(editor, instruction.at(4)) } else { Vec::new() };
        if let Some(&divisor) = coordinates.get(axes_of(dim)).filter(|_| is_projective) {
            coordinates
                .iter_mut()
                .chain(&mut reference)
                .for_each(|it| *it = on_floats(editor, Op::FDiv, &[*it, divisor]));
        }
        put(word::COORDINATES, 4, &coordinates);
        put(word::REFERENCE, 1, &reference);
        let given = [
            (word::LEVEL, 1, operands.level.or(operands.bias)),
            (word::GRADIENTS, 3, operands.gradients.map(|it| it[0])),
            (word::GRADIENTS + 3, 3, operands.gradients.map(|it| it[1])),
            (word::OFFSET, 3, operands.offset),
            (word::SAMPLE, 1, operands.sample),
        ];
        for (first, room, value) in given {
            put(first, room, &value.map(|value| self.bits_of(editor, value)).unwrap_or_default());
        }

        let by_gradients = Detail::Gradients { x: [0.0; 3], y: [0.0; 3], bias: 0.0 };
        let place = coordinates.get(..axes_of(dim))?;
        let detail = if operands.gradients.is_some() {
            by_gradients
        } else if operands.level.is_some() || kind != ReadKind::Sample || !self.has_quads {
            Detail::Explicit(0.0)
        } else if self.asks_for_level {
            let level = self.query_level(editor, place);
            record[word::LEVEL] = on_floats(editor, Op::FAdd, &[level, record[word::LEVEL]]);
            Detail::Computed(0.0)
        } else {
            for (first, op) in [(word::GRADIENTS, Op::DPdx), (word::GRADIENTS + 3, Op::DPdy)] {
                put(first, 3, &place.iter().map(|it| on_floats(editor, op, &[*it])).collect::<Vec<_>>());
            }
            by_gradients
        };
        let result = (editor.scalar_kind(result.ty), components.len());
        Some(Site { kind, dim, is_arrayed, detail, has_reference, result })
    }

    fn bits_of(&self, editor: &mut Editor, value: u32) -> Vec<u32> {
        editor.component_bits(self.origins.typed(value))
    }

    fn query_level(&self, editor: &mut Editor, place: &[u32]) -> u32 {
        editor.require(Capability::ImageQuery);
        let float = editor.float();
        let place: Vec<_> = place.iter().map(|bits| editor.emit(Op::Bitcast, float, &[*bits])).collect();
        let place = compose(editor, float, &place);
        let ty = editor.shared_type(Op::TypeVector, &[float, 2]);
        let id = editor.emit(Op::ImageQueryLod, ty, &[self.instruction.at(2), place]);
        let level = editor.element(Typed { id, ty }, 1);
        editor.bits(level)
    }
}

/// Takes and gives the bits of floats.
fn on_floats(editor: &mut Editor, op: Op, operands: &[u32]) -> u32 {
    let (uint, float) = (editor.uint(), editor.float());
    let operands: Vec<_> = operands.iter().map(|bits| editor.emit(Op::Bitcast, float, &[*bits])).collect();
    let result = editor.emit(op, float, &operands);
    editor.emit(Op::Bitcast, uint, &[result])
}
