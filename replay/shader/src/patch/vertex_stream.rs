//! Makes a vertex, tessellation or geometry shader send all that it puts out to transform feedback, in primitive order.

use super::PatchError;
use super::editor::{Editor, Entry, Instruction};
use super::interface::Typed;
use super::outputs::{Output, Specialised};
use super::primitive_key::GivenKey;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};
use std::ops::Range;

/// A vertex's record is the words of its outputs. After tessellation or geometry, the number of the patch or
/// primitive that it came from follows, and then with `key_location` its instance and its draw.
pub struct VertexStream<'a> {
    pub outputs: &'a [Output],
    /// For an evaluation shader: `gl_TessCoord` comes just after the number of the patch.
    pub has_coordinates: bool,
    /// Where the stage before passes on what `pass_primitive_key` gives.
    pub key_location: Option<u32>,
    /// The words of the record that go to buffer 0, padded to a multiple of four.
    pub window: Range<usize>,
    /// The geometry stream that is kept.
    pub stream: u32,
}

impl VertexStream<'_> {
    pub fn apply(&self, shader: Specialised) -> Result<Vec<u32>, PatchError> {
        let mut editor = Editor::parse(shader.words)?;
        let mut entry = editor.entry(shader.model, shader.entry_point)?;
        let variables = editor.interface(&entry, StorageClass::Output);
        editor.detach_outputs(&mut entry, StorageClass::Private);
        editor.require(Capability::TransformFeedback);
        editor.modes.push(Instruction::new(Op::ExecutionMode, &[entry.function, ExecutionMode::Xfb as u32]));
        let send = editor.define(|editor| self.send(editor, &mut entry, shader.model));
        self.send_at_each_emit(&mut editor, send);
        editor.wrap(entry, |editor, entry| {
            // What the shader leaves unwritten then reads the same in every run.
            for Typed { id, ty } in variables {
                if editor.globals.iter().any(|it| it.op() == Op::Variable && it.at(1) == id && it.at(3) == 0) {
                    let zero = editor.null(ty);
                    editor.emit_void(Op::Store, &[id, zero]);
                }
            }
            editor.emit_call(entry.function);
            if shader.model != ExecutionModel::Geometry {
                editor.emit_call(send);
            }
        });
        Ok(editor.into_words())
    }

    fn send(&self, editor: &mut Editor, entry: &mut Entry, model: ExecutionModel) {
        let (uint, float, zero, mut words) = (editor.uint(), editor.float(), editor.constant(0), Vec::new());
        for output in self.outputs {
            let value = editor.load_output(output, StorageClass::Private, None);
            words.extend(editor.output_words(output, value));
        }
        if model != ExecutionModel::Vertex {
            let primitive = editor.load_built_in(entry, BuiltIn::PrimitiveId, uint);
            words.push(editor.bits(primitive));
        }
        if self.has_coordinates {
            let triple = editor.shared_type(Op::TypeVector, &[float, 3]);
            let coordinates = editor.load_built_in(entry, BuiltIn::TessCoord, triple);
            words.extend(editor.component_bits(coordinates));
        }
        if let Some(location) = self.key_location {
            let key = GivenKey::declare(editor, entry, location).load(editor);
            words.extend([1, 0].map(|part| editor.element(key, part).id));
        }
        let (quad, quads) = (editor.shared_type(Op::TypeVector, &[uint, 4]), self.window.len().div_ceil(4) as u32);
        for location in 0..quads {
            let variable = editor.variable(entry, StorageClass::Output, quad);
            editor.decorate(variable, Decoration::Location, &[location]);
            editor.decorate(variable, Decoration::XfbBuffer, &[0]);
            editor.decorate(variable, Decoration::XfbStride, &[quads * 16]);
            editor.decorate(variable, Decoration::Offset, &[location * 16]);
            let first = self.window.start + location as usize * 4;
            let parts = [0, 1, 2, 3].map(|part| words.get(first + part).copied().unwrap_or(zero));
            let value = editor.emit(Op::CompositeConstruct, quad, &parts);
            editor.emit_void(Op::Store, &[variable, value]);
        }
        // Nothing is rasterised, but drivers expect a position, and points must have a size where they can.
        let one = editor.constant(1f32.to_bits());
        let (one, vector) = (editor.emit(Op::Bitcast, float, &[one]), editor.shared_type(Op::TypeVector, &[float, 4]));
        let position = Typed { id: editor.emit(Op::CompositeConstruct, vector, &[one; 4]), ty: vector };
        let is_sized = match model {
            ExecutionModel::Geometry => editor.has_capability(Capability::GeometryPointSize),
            ExecutionModel::TessellationEvaluation => editor.has_capability(Capability::TessellationPointSize),
            _ => true,
        };
        let size = is_sized.then_some((BuiltIn::PointSize, Typed { id: one, ty: float }));
        for (built_in, value) in [(BuiltIn::Position, position)].into_iter().chain(size) {
            let variable = editor.variable(entry, StorageClass::Output, value.ty);
            editor.decorate(variable, Decoration::BuiltIn, &[built_in as u32]);
            editor.emit_void(Op::Store, &[variable, value.id]);
        }
    }

    fn send_at_each_emit(&self, editor: &mut Editor, send: u32) {
        for instruction in std::mem::take(&mut editor.functions) {
            let (op, stream) = match instruction.op() {
                op @ (Op::EmitVertex | Op::EndPrimitive) => (op, 0),
                Op::EmitStreamVertex => (Op::EmitVertex, editor.constant_value(instruction.at(0)).unwrap_or(0)),
                Op::EndStreamPrimitive => (Op::EndPrimitive, editor.constant_value(instruction.at(0)).unwrap_or(0)),
                _ => {
                    editor.functions.push(instruction);
                    continue;
                }
            };
            if stream == self.stream && op == Op::EmitVertex {
                editor.emit_call(send);
            }
            if stream == self.stream {
                editor.emit_void(op, &[]);
            }
        }
    }
}

/// Makes `gl_ViewIndex` a constant, so that one view of a multiview draw can run in a pass that has none.
pub fn fix_view_index(words: &[u32], view: u32) -> Result<Vec<u32>, PatchError> {
    let mut editor = Editor::parse(words)?;
    let variables = editor.globals.iter().filter(|it| it.op() == Op::Variable).map(|it| it.at(1));
    let is_view = |id: &u32| editor.decoration(*id, Decoration::BuiltIn) == Some(BuiltIn::ViewIndex as u32);
    let variables: Vec<_> = variables.filter(is_view).collect();
    let (uint, view) = (editor.uint(), editor.constant(view));
    for load in editor.functions.iter_mut().filter(|it| it.op() == Op::Load && variables.contains(&it.at(2))) {
        let op = if load.at(0) == uint { Op::CopyObject } else { Op::Bitcast };
        *load = Instruction::new(op, &[load.at(0), load.at(1), view]);
    }
    Ok(editor.into_words())
}

impl Specialised<'_> {
    /// The most vertices that a geometry shader emits at a time.
    pub fn most_emitted(&self) -> Result<u32, PatchError> {
        let editor = Editor::parse(self.words)?;
        Ok(editor.mode(&editor.entry(self.model, self.entry_point)?, ExecutionMode::OutputVertices).unwrap_or(1))
    }

    /// Whether the module can tell where its draw's instances start.
    pub fn reads_base_instance(&self) -> bool {
        let built_in = [Decoration::BuiltIn as u32, BuiltIn::BaseInstance as u32];
        crate::instructions(self.words).any(|it| it.op == Some(Op::Decorate) && it.rest(1) == built_in)
    }
}
