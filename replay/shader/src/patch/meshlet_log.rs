//! Makes each workgroup of a mesh shader log its vertices and primitives, as transform feedback cannot follow one.

use super::PatchError;
use super::editor::{Editor, Entry, Instruction};
use super::interface::Typed;
use super::log_buffer::LogBuffer;
use super::outputs::{Output, Outputs, Specialised};
use spirv::{BuiltIn, Capability, ExecutionMode, MemorySemantics, Op, Scope, StorageClass};

/// The counts of vertices and primitives, the draw, and the workgroup's id.
const HEADER_WORDS: usize = 6;

/// What a workgroup's record holds of each vertex and each primitive.
pub struct MeshletLog {
    pub per_vertex: Vec<Output>,
    pub per_primitive: Vec<Output>,
    indices: Option<Output>,
    pub corners: usize,
}

/// One workgroup's record.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Meshlet<'a> {
    pub draw: u32,
    /// Z first, so that they sort in the order in which they are rasterised.
    pub group: [u32; 3],
    pub vertices: &'a [u32],
    /// Each is the numbers of its vertices, then its own outputs.
    pub primitives: &'a [u32],
}

impl MeshletLog {
    pub fn new(outputs: Outputs) -> Self {
        use BuiltIn::{PrimitiveLineIndicesEXT, PrimitivePointIndicesEXT, PrimitiveTriangleIndicesEXT};
        let corners = outputs.corners.unwrap_or(3) as usize;
        let mut log = Self { per_vertex: Vec::new(), per_primitive: Vec::new(), indices: None, corners };
        for output in outputs.list {
            match output.built_in {
                Some(PrimitivePointIndicesEXT | PrimitiveLineIndicesEXT | PrimitiveTriangleIndicesEXT) => {
                    log.indices = Some(output)
                }
                _ if output.is_per_primitive => log.per_primitive.push(output),
                _ => log.per_vertex.push(output),
            }
        }
        log
    }

    pub fn vertex_words(&self) -> usize {
        self.per_vertex.iter().map(Output::words).sum()
    }

    pub fn primitive_words(&self) -> usize {
        self.corners + self.per_primitive.iter().map(Output::words).sum::<usize>()
    }

    /// The least shared memory that the patched shader takes, as it keeps its outputs there.
    pub fn shared_bytes(&self, shader: Specialised) -> Result<usize, PatchError> {
        let editor = Editor::parse(shader.words)?;
        let entry = editor.entry(shader.model, shader.entry_point)?;
        let [vertices, primitives] = [ExecutionMode::OutputVertices, ExecutionMode::OutputPrimitivesEXT]
            .map(|mode| editor.mode(&entry, mode).unwrap_or(0) as usize);
        Ok(4 * (vertices * self.vertex_words() + primitives * self.primitive_words()))
    }

    /// The log is a zeroed storage buffer at binding 0 of `set`. `with_draw_index` is for a shader with no task shader.
    pub fn apply(&self, shader: Specialised, set: u32, with_draw_index: bool) -> Result<Vec<u32>, PatchError> {
        let mut editor = Editor::parse(shader.words)?;
        let mut entry = editor.entry(shader.model, shader.entry_point)?;
        editor.detach_outputs(&mut entry, StorageClass::Workgroup);
        let uint = editor.uint();
        let counts = [0; 2].map(|_| editor.variable(&mut entry, StorageClass::Private, uint));
        for instruction in std::mem::take(&mut editor.functions) {
            match instruction.op() {
                Op::SetMeshOutputsEXT => {
                    (0..2).for_each(|it| editor.emit_void(Op::Store, &[counts[it], instruction.at(it)]))
                }
                _ => editor.functions.push(instruction),
            }
        }
        editor.wrap(entry, |editor, entry| {
            let zero = editor.constant(0);
            counts.iter().for_each(|count| editor.emit_void(Op::Store, &[*count, zero]));
            editor.emit_call(entry.function);
            let mut semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
            if editor.has_capability(Capability::VulkanMemoryModel) {
                semantics |= MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE;
            }
            let [scope, semantics] = [Scope::Workgroup as u32, semantics.bits()].map(|it| editor.constant(it));
            editor.emit_void(Op::ControlBarrier, &[scope, scope, semantics]);
            editor.emit_void(Op::SetMeshOutputsEXT, &[zero, zero]);

            let invocation = editor.load_built_in(entry, BuiltIn::LocalInvocationIndex, uint);
            let (invocation, bool) = (editor.bits(invocation), editor.shared_type(Op::TypeBool, &[]));
            let is_first = editor.emit(Op::IEqual, bool, &[invocation, zero]);
            let [first, end] = [0; 2].map(|_| editor.new_id());
            editor.emit_void(Op::SelectionMerge, &[end, 0]);
            editor.emit_void(Op::BranchConditional, &[is_first, first, end]);
            editor.emit_void(Op::Label, &[first]);
            let counts = counts.map(|id| editor.load(Typed { id, ty: uint }).id);
            self.write(editor, entry, counts, set, with_draw_index);
            editor.emit_void(Op::Branch, &[end]);
            editor.emit_void(Op::Label, &[end]);
        });
        Ok(editor.into_words())
    }

    fn write(&self, editor: &mut Editor, entry: &mut Entry, counts: [u32; 2], set: u32, with_draw_index: bool) {
        let (uint, zero) = (editor.uint(), editor.constant(0));
        let mut size = editor.constant(HEADER_WORDS as u32);
        for (count, words) in counts.into_iter().zip([self.vertex_words(), self.primitive_words()]) {
            let words = editor.constant(words as u32);
            let words = editor.emit(Op::IMul, uint, &[count, words]);
            size = editor.emit(Op::IAdd, uint, &[size, words]);
        }
        let log = Appender::reserve(editor, entry, set, size);
        let mut draw = zero;
        if with_draw_index {
            editor.require(Capability::DrawParameters);
            let index = editor.load_built_in(entry, BuiltIn::DrawIndex, uint);
            draw = editor.bits(index);
        }
        let triple = editor.shared_type(Op::TypeVector, &[uint, 3]);
        let group = editor.load_built_in(entry, BuiltIn::WorkgroupId, triple);
        let [z, y, x] = [2, 1, 0].map(|axis| {
            let part = editor.element(group, axis);
            editor.bits(part)
        });
        log.append(editor, &[counts[0], counts[1], draw, z, y, x]);
        let append_all = |editor: &mut Editor, outputs: &[Output], element| {
            for output in outputs {
                let value = editor.load_output(output, StorageClass::Workgroup, Some(element));
                let words = editor.output_words(output, value);
                log.append(editor, &words);
            }
        };
        repeat(editor, entry, counts[0], |editor, vertex| append_all(editor, &self.per_vertex, vertex));
        repeat(editor, entry, counts[1], |editor, primitive| {
            match &self.indices {
                Some(indices) => append_all(editor, std::slice::from_ref(indices), primitive),
                None => log.append(editor, &vec![zero; self.corners]),
            }
            append_all(editor, &self.per_primitive, primitive);
        });
    }

    /// The records that fitted, and how many words a log needs for all.
    pub fn read<'a>(&self, log: &'a [u32]) -> (Vec<Meshlet<'a>>, usize) {
        let Some((&used, rest)) = log.split_first() else { return (Vec::new(), 0) };
        let mut rest = &rest[..(used as usize).min(rest.len().saturating_sub(1))];
        let meshlets = std::iter::from_fn(|| {
            let &[vertices, primitives, draw, z, y, x] = rest.split_off(..HEADER_WORDS)? else { return None };
            let vertices = rest.split_off(..vertices as usize * self.vertex_words())?;
            let primitives = rest.split_off(..primitives as usize * self.primitive_words())?;
            Some(Meshlet { draw, group: [z, y, x], vertices, primitives })
        });
        (meshlets.collect(), used as usize + 2)
    }
}

/// Writes words one after another, behind a first word that counts them. Those that do not fit go to the buffer's last word.
struct Appender {
    buffer: LogBuffer,
    /// A variable.
    position: u32,
    last: u32,
}

impl Appender {
    fn reserve(editor: &mut Editor, entry: &mut Entry, set: u32, size: u32) -> Self {
        let (uint, buffer) = (editor.uint(), LogBuffer::declare(editor, entry, set));
        let [counter, one] = [0, 1].map(|value| editor.constant(value));
        let claimed = buffer.add(editor, counter, size);
        let start = editor.emit(Op::IAdd, uint, &[claimed, one]);
        let position = editor.variable(entry, StorageClass::Private, uint);
        editor.emit_void(Op::Store, &[position, start]);
        let length = buffer.length(editor);
        Self { buffer, position, last: editor.emit(Op::ISub, uint, &[length, one]) }
    }

    fn append(&self, editor: &mut Editor, words: &[u32]) {
        let (uint, bool, one) = (editor.uint(), editor.shared_type(Op::TypeBool, &[]), editor.constant(1));
        let mut position = editor.load(Typed { id: self.position, ty: uint }).id;
        for word in words {
            let fits = editor.emit(Op::ULessThan, bool, &[position, self.last]);
            let index = editor.emit(Op::Select, uint, &[fits, position, self.last]);
            let pointer = self.buffer.pointer(editor, index);
            editor.emit_void(Op::Store, &[pointer, *word]);
            position = editor.emit(Op::IAdd, uint, &[position, one]);
        }
        editor.emit_void(Op::Store, &[self.position, position]);
    }
}

/// Emits a loop that gives `body` each number below `count`.
fn repeat(editor: &mut Editor, entry: &mut Entry, count: u32, body: impl FnOnce(&mut Editor, u32)) {
    let (uint, bool) = (editor.uint(), editor.shared_type(Op::TypeBool, &[]));
    let ([zero, one], counter) =
        ([0, 1].map(|it| editor.constant(it)), editor.variable(entry, StorageClass::Private, uint));
    let [header, inside, next, end] = [0; 4].map(|_| editor.new_id());
    let go_to = |editor: &mut Editor, target, label| {
        editor.functions.extend([Instruction::new(Op::Branch, &[target]), Instruction::new(Op::Label, &[label])])
    };
    editor.emit_void(Op::Store, &[counter, zero]);
    go_to(editor, header, header);
    let index = editor.load(Typed { id: counter, ty: uint }).id;
    let goes_on = editor.emit(Op::ULessThan, bool, &[index, count]);
    editor.emit_void(Op::LoopMerge, &[end, next, 0]);
    editor.emit_void(Op::BranchConditional, &[goes_on, inside, end]);
    editor.emit_void(Op::Label, &[inside]);
    body(editor, index);
    go_to(editor, next, next);
    let index = editor.emit(Op::IAdd, uint, &[index, one]);
    editor.emit_void(Op::Store, &[counter, index]);
    go_to(editor, header, end);
}
