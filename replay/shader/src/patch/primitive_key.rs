//! Tells the fragment shader where a primitive stands in the order of its draw, which no built-in of its own does.
//!
//! The key is four numbers, which each stage hands to the next: the draw index, the instance or the mesh shader's
//! workgroup, and after a geometry shader its input primitive and how far it had got with that.

use super::PatchError;
use super::editor::{Editor, Entry};
use super::interface::Typed;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

/// What a control shader's inputs are declared with.
const MAX_PATCH_VERTICES: u32 = 32;

/// Adds the key to a stage before the rasteriser, at `location`. `with_draw_index` needs the `shaderDrawParameters`
/// feature, and no task shader. A mesh shader that does not number its primitives is also made to.
pub fn pass_primitive_key(
    words: &[u32],
    model: ExecutionModel,
    entry_point: &str,
    location: u32,
    with_draw_index: bool,
) -> Result<Vec<u32>, PatchError> {
    let mut editor = Editor::parse(words)?;
    let mut entry = editor.entry(model, entry_point)?;
    let uint = editor.uint();
    let key = Key { ty: editor.shared_type(Op::TypeVector, &[uint, 4]), location, with_draw_index };
    if model == ExecutionModel::MeshEXT {
        key.start_in_mesh(&mut editor, entry)?;
        return Ok(editor.into_words());
    }
    let output = editor.located(&mut entry, StorageClass::Output, key.ty, location);
    match model {
        ExecutionModel::TessellationControl | ExecutionModel::TessellationEvaluation => {
            if model == ExecutionModel::TessellationControl {
                editor.decorate(output.id, Decoration::Patch, &[]);
            }
            let input = GivenKey::declare(&mut editor, &mut entry, location);
            editor.finish_each_vertex(entry, |editor, _| {
                let given = input.load(editor);
                editor.emit_void(Op::Store, &[output.id, given.id]);
            });
        }
        ExecutionModel::Geometry => key.extend_in_geometry(&mut editor, entry, output),
        _ => editor.finish_each_vertex(entry, |editor, entry| {
            let instance = load_number(editor, entry, BuiltIn::InstanceIndex);
            let value = key.start(editor, entry, instance);
            editor.emit_void(Op::Store, &[output.id, value]);
        }),
    }
    Ok(editor.into_words())
}

/// The key as an input of a tessellation or geometry shader: for a patch, or else for each vertex.
pub(super) struct GivenKey {
    variable: u32,
    ty: u32,
    is_array: bool,
}

impl GivenKey {
    pub fn declare(editor: &mut Editor, entry: &mut Entry, location: u32) -> Self {
        use ExecutionMode::*;
        let shapes = [(InputLines, 2), (Triangles, 3), (InputLinesAdjacency, 4), (InputTrianglesAdjacency, 6)];
        let shape = shapes.into_iter().find(|(mode, _)| editor.mode(entry, *mode).is_some());
        let length = match entry.model {
            ExecutionModel::Geometry => Some(shape.map_or(1, |(_, vertices)| vertices)),
            ExecutionModel::TessellationControl => Some(MAX_PATCH_VERTICES),
            _ => None,
        };
        let uint = editor.uint();
        let ty = editor.shared_type(Op::TypeVector, &[uint, 4]);
        let declared = length.map_or(ty, |length| editor.array_of(ty, length));
        let variable = editor.located(entry, StorageClass::Input, declared, location).id;
        if length.is_none() {
            editor.decorate(variable, Decoration::Patch, &[]);
        }
        Self { variable, ty, is_array: length.is_some() }
    }

    pub fn load(&self, editor: &mut Editor) -> Typed {
        let (pointer, first) = (editor.pointer(StorageClass::Input, self.ty), editor.constant(0));
        let id =
            if self.is_array { editor.emit(Op::AccessChain, pointer, &[self.variable, first]) } else { self.variable };
        editor.load(Typed { id, ty: self.ty })
    }
}

#[derive(Clone, Copy)]
struct Key {
    ty: u32,
    location: u32,
    with_draw_index: bool,
}

impl Key {
    fn start(self, editor: &mut Editor, entry: &mut Entry, instance: u32) -> u32 {
        let zero = editor.constant(0);
        let mut draw = zero;
        if self.with_draw_index {
            editor.require(Capability::DrawParameters);
            if !editor.is_at_least(3) {
                editor.require_extension("SPV_KHR_shader_draw_parameters");
            }
            draw = load_number(editor, entry, BuiltIn::DrawIndex);
        }
        editor.emit(Op::CompositeConstruct, self.ty, &[draw, instance, zero, zero])
    }

    fn extend_in_geometry(self, editor: &mut Editor, mut entry: Entry, output: Typed) {
        let input = GivenKey::declare(editor, &mut entry, self.location);
        let (uint, [zero, one, shift]) = (editor.uint(), [0, 1, 16].map(|value| editor.constant(value)));
        let emitted = editor.variable(&mut entry, StorageClass::Private, uint);
        editor.globals.last_mut().into_iter().for_each(|variable| variable.operands.push(zero));
        editor.finish_each_vertex(entry, |editor, entry| {
            let given = input.load(editor);
            let [draw, instance] = [0, 1].map(|index| editor.element(given, index).id);
            let [primitive, invocation] =
                [BuiltIn::PrimitiveId, BuiltIn::InvocationId].map(|which| load_number(editor, entry, which));
            let before = editor.emit(Op::Load, uint, &[emitted]);
            let after = editor.emit(Op::IAdd, uint, &[before, one]);
            editor.emit_void(Op::Store, &[emitted, after]);
            let part = editor.emit(Op::ShiftLeftLogical, uint, &[invocation, shift]);
            let part = editor.emit(Op::BitwiseOr, uint, &[part, before]);
            let value = editor.emit(Op::CompositeConstruct, self.ty, &[draw, instance, primitive, part]);
            editor.emit_void(Op::Store, &[output.id, value]);
        });
    }

    /// Whichever invocation writes a vertex's position writes its key, and likewise a primitive's indices its number.
    fn start_in_mesh(self, editor: &mut Editor, mut entry: Entry) -> Result<(), PatchError> {
        use BuiltIn::*;
        let holder = |editor: &Editor, entry: &Entry, which| editor.arrayed_output(entry, which).map(|it| it.0.id);
        let positions = holder(editor, &entry, Position);
        let indices = [PrimitiveTriangleIndicesEXT, PrimitiveLineIndicesEXT, PrimitivePointIndicesEXT];
        let indices = indices.into_iter().find_map(|which| holder(editor, &entry, which));
        let limit = |mode| editor.mode(&entry, mode).ok_or(PatchError::Malformed);
        let (vertices, primitives) =
            (limit(ExecutionMode::OutputVertices)?, limit(ExecutionMode::OutputPrimitivesEXT)?);
        let keys = editor.array_of(self.ty, vertices);
        let keys = editor.located(&mut entry, StorageClass::Output, keys, self.location).id;
        let (uint, types) = (editor.uint(), editor.value_types());
        let numbers = holder(editor, &entry, PrimitiveId).is_none().then(|| {
            let ty = editor.array_of(uint, primitives);
            let numbers = editor.variable(&mut entry, StorageClass::Output, ty);
            editor.decorate(numbers, Decoration::BuiltIn, &[PrimitiveId as u32]);
            editor.decorate(numbers, Decoration::PerPrimitiveEXT, &[]);
            numbers
        });
        let key = editor.variable(&mut entry, StorageClass::Private, self.ty);
        for instruction in std::mem::take(&mut editor.functions) {
            let is_chain = matches!(instruction.op(), Op::AccessChain | Op::InBoundsAccessChain);
            let (base, index) = (is_chain.then(|| instruction.at(2)), instruction.at(3));
            editor.functions.push(instruction);
            let Some(&index_type) = types.get(&index).filter(|_| is_chain) else { continue };
            let (array, value) = match numbers {
                _ if base == positions => (keys, editor.load(Typed { id: key, ty: self.ty })),
                Some(numbers) if base == indices => {
                    (numbers, Typed { id: editor.bits(Typed { id: index, ty: index_type }), ty: uint })
                }
                _ => continue,
            };
            let pointer = editor.pointer(StorageClass::Output, value.ty);
            let pointer = editor.emit(Op::AccessChain, pointer, &[array, index]);
            editor.emit_void(Op::Store, &[pointer, value.id]);
        }
        editor.wrap(entry, |editor, entry| {
            let triple = editor.shared_type(Op::TypeVector, &[uint, 3]);
            let [place, counts] = [WorkgroupId, NumWorkgroups].map(|which| {
                let value = editor.load_built_in(entry, which, triple);
                editor.component_bits(value)
            });
            let flat = place.iter().zip(&counts).rev().fold(editor.constant(0), |outer, (&place, &count)| {
                let scaled = editor.emit(Op::IMul, uint, &[outer, count]);
                editor.emit(Op::IAdd, uint, &[scaled, place])
            });
            let value = self.start(editor, entry, flat);
            editor.emit_void(Op::Store, &[key, value]);
            editor.emit_call(entry.function);
        });
        Ok(())
    }
}

fn load_number(editor: &mut Editor, entry: &mut Entry, which: BuiltIn) -> u32 {
    let uint = editor.uint();
    let value = editor.load_built_in(entry, which, uint);
    editor.bits(value)
}
