//! The outputs of a shader, and the inputs of a fragment shader, taken apart into scalars and vectors.

use super::PatchError;
use super::editor::{Editor, Entry, Instruction};
use super::interface::Typed;
use crate::run::{Port, PortKind};
use crate::types::Declarations;
use crate::{Module, Scalar, ScalarKind, Type};
use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};
use std::collections::HashSet;

/// More parts than any interface has, and a stop for an array of absurd length.
const MOST_OUTPUTS: usize = 1024;

/// One entry point, as a pipeline specialises it.
#[derive(Clone, Copy)]
pub struct Specialised<'a> {
    pub words: &'a [u32],
    pub model: ExecutionModel,
    pub entry_point: &'a str,
    pub specialization: &'a [(u32, u64)],
}

/// How a fragment shader's input changes over a primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variation {
    Perspective,
    Linear,
    Flat,
}

/// A scalar or a vector that a shader puts out.
#[derive(Clone, Debug)]
pub struct Output {
    pub name: String,
    pub location: Option<u32>,
    pub scalar: Scalar,
    pub components: u32,
    /// The transform feedback buffer that the shader sends it to, and its offset there.
    pub streamed_to: Option<(u32, u32)>,
    pub is_per_primitive: bool,
    pub(super) built_in: Option<BuiltIn>,
    pub(super) variation: Variation,
    /// Its first component in its location, or its place in a built-in array.
    first: u32,
    blend_source: u32,
    /// Of a fragment shader's input that has a value for each vertex.
    vertex: Option<u32>,
    variable: u32,
    /// The indices that lead to it, after a mesh shader's vertex or primitive.
    path: Vec<u32>,
    ty: u32,
}

impl Output {
    /// Narrow numbers are widened to a word each.
    pub fn words(&self) -> usize {
        (self.components * self.scalar.bytes.div_ceil(4)) as usize
    }

    /// One for each component.
    pub fn ports(&self) -> impl Iterator<Item = Port> {
        (0..self.components).map(|index| {
            let at = self.first.saturating_add(index * self.scalar.bytes.div_ceil(4));
            let location = self.location.unwrap_or(0).saturating_add(at / 4);
            let located = PortKind::Location { location, component: at % 4, index: self.blend_source };
            Port {
                kind: self.built_in.map_or(located, |which| PortKind::BuiltIn { which, element: at }),
                vertex: self.vertex,
            }
        })
    }

    /// The components that its words hold, as they were widened.
    pub fn scalars(&self, words: &[u32]) -> Vec<(Port, Scalar, u64)> {
        let scalar = Scalar { bytes: self.scalar.bytes.max(4), ..self.scalar };
        let bits = |words: &[u32]| words.iter().rev().fold(0, |bits, word| bits << 32 | u64::from(*word));
        self.ports()
            .zip(words.chunks_exact(scalar.bytes as usize / 4))
            .map(|(port, it)| (port, scalar, bits(it)))
            .collect()
    }
}

/// What a shader gives to the next stage.
#[derive(Clone)]
pub struct Outputs {
    /// `gl_Position` comes first. Built-in ones that the code never touches are left out.
    pub list: Vec<Output>,
    /// The stride of each transform feedback buffer that it declares.
    pub strides: Vec<(u32, u32)>,
    /// The corners of its primitives, unless it is a vertex shader. Tessellation may state it in either shader.
    pub corners: Option<u32>,
}

impl Specialised<'_> {
    pub fn outputs(&self) -> Result<Outputs, PatchError> {
        let module = Module::from_words(self.words.to_vec()).map_err(|_| PatchError::Malformed)?;
        let editor = Editor::parse(self.words)?;
        let entry = editor.entry(self.model, self.entry_point)?;
        let declared = Declarations::read(&module, self.specialization);
        let (mut list, strides) = list_interface(&editor, &entry, &declared, StorageClass::Output);
        list.sort_by_key(|it| (it.built_in != Some(BuiltIn::Position), it.location.is_none(), it.location));

        use ExecutionMode::*;
        let corners = [
            (OutputPoints, 1),
            (PointMode, 1),
            (OutputLineStrip, 2),
            (OutputLinesEXT, 2),
            (Isolines, 2),
            (OutputTriangleStrip, 3),
            (OutputTrianglesEXT, 3),
            (Triangles, 3),
            (Quads, 3),
        ];
        let corners = corners.into_iter().find(|(mode, _)| editor.mode(&entry, *mode).is_some()).map(|it| it.1);
        Ok(Outputs { list, strides, corners })
    }
}

/// Also gives the strides of transform feedback. Inputs that the code never touches are left out.
pub(super) fn list_interface(
    editor: &Editor,
    entry: &Entry,
    declared: &Declarations,
    class: StorageClass,
) -> (Vec<Output>, Vec<(u32, u32)>) {
    let is_arrayed = matches!(entry.model, ExecutionModel::MeshEXT | ExecutionModel::TessellationControl);
    let is_input = class == StorageClass::Input;
    let mut walk = Walk { editor, declared, is_input, is_arrayed, list: Vec::new(), strides: Vec::new() };
    editor.interface(entry, class).into_iter().for_each(|variable| walk.variable(variable));
    (walk.list, walk.strides)
}

struct Walk<'a> {
    editor: &'a Editor,
    declared: &'a Declarations,
    is_input: bool,
    is_arrayed: bool,
    list: Vec<Output>,
    strides: Vec<(u32, u32)>,
}

impl Walk<'_> {
    fn variable(&mut self, variable: Typed) {
        let editor = self.editor;
        let is_arrayed = self.is_arrayed && editor.decoration(variable.id, Decoration::Patch).is_none();
        let element = editor.type_of(variable.ty).filter(|it| is_arrayed && it.op() == Op::TypeArray);
        let mut output = Output {
            name: self.declared.name(variable.id),
            location: None,
            scalar: Scalar { kind: ScalarKind::Uint, bytes: 4 },
            components: 1,
            streamed_to: None,
            is_per_primitive: false,
            built_in: None,
            variation: Variation::Perspective,
            first: 0,
            blend_source: 0,
            vertex: None,
            variable: variable.id,
            path: Vec::new(),
            ty: element.map_or(variable.ty, |array| array.at(1)),
        };
        self.apply(&mut output, None, |decoration| editor.decoration(variable.id, decoration));
        if (self.is_input || output.built_in.is_some()) && !self.is_touched(&output) {
            return;
        }
        let Some(array) =
            editor.type_of(variable.ty).filter(|_| editor.decoration(variable.id, Decoration::PerVertexKHR).is_some())
        else {
            return self.descend(&mut output);
        };
        for vertex in 0..editor.constant_value(array.at(2)).unwrap_or(0).min(3) {
            let part = output.part(vertex, array.at(1), output.name.clone());
            self.descend(&mut Output { vertex: Some(vertex), variation: Variation::Flat, ..part });
        }
    }

    /// Takes on the decorations of a variable or a member.
    fn apply(&mut self, output: &mut Output, buffer: Option<u32>, decoration: impl Fn(Decoration) -> Option<u32>) {
        let buffer = decoration(Decoration::XfbBuffer).or(buffer);
        self.strides.extend(buffer.zip(decoration(Decoration::XfbStride)));
        output.streamed_to = buffer.zip(decoration(Decoration::Offset)).or(output.streamed_to);
        output.location = decoration(Decoration::Location).or(output.location);
        output.is_per_primitive |= decoration(Decoration::PerPrimitiveEXT).is_some();
        output.first = decoration(Decoration::Component).unwrap_or(output.first);
        output.blend_source = decoration(Decoration::Index).unwrap_or(output.blend_source);
        if decoration(Decoration::Flat).is_some() || output.is_per_primitive {
            output.variation = Variation::Flat;
        } else if decoration(Decoration::NoPerspective).is_some() {
            output.variation = Variation::Linear;
        }
        output.built_in = decoration(Decoration::BuiltIn).and_then(BuiltIn::from_u32).or(output.built_in);
        match (output.built_in, output.location) {
            (Some(BuiltIn::PrimitiveId), _) => output.name = "gl_PrimitiveID".into(),
            (Some(built_in), _) => output.name = format!("gl_{built_in:?}"),
            (None, Some(location)) if output.name.is_empty() => output.name = format!("location_{location}"),
            _ => {}
        }
    }

    /// Lists the parts of `output`, and moves its location and its transform feedback offset past them.
    fn descend(&mut self, output: &mut Output) {
        let editor = self.editor;
        let Some(declaration) = editor.type_of(output.ty) else { return };
        let (scalar, components) = match &*self.declared.ty(output.ty) {
            &Type::Scalar(scalar) => (scalar, 1),
            &Type::Vector { scalar, count } => (scalar, count),
            &(Type::Matrix { columns: count, .. } | Type::Array { length: Some(count), .. }) => {
                for index in 0..count.min(MOST_OUTPUTS as u32) {
                    let mut part = output.part(index, declaration.at(1), format!("{}[{index}]", output.name));
                    part.first = if part.built_in.is_some() { index } else { part.first };
                    self.descend(&mut part);
                    (output.location, output.streamed_to) = (part.location, part.streamed_to);
                    if self.list.len() >= MOST_OUTPUTS {
                        break;
                    }
                }
                return;
            }
            Type::Struct { members, .. } => {
                let is_block = editor.decoration(output.ty, Decoration::Block).is_some();
                let buffer = editor.decoration(output.variable, Decoration::XfbBuffer).filter(|_| is_block);
                for (index, member) in (0..).zip(members) {
                    let name = match (output.name.as_str(), member.name.as_str()) {
                        ("", name) | (_, name @ "") => name.to_owned(),
                        (outer, name) if outer.starts_with("location_") => name.to_owned(),
                        (outer, name) => format!("{outer}.{name}"),
                    };
                    let mut part = output.part(index, declaration.at(index as usize + 1), name);
                    part.streamed_to = part.streamed_to.filter(|_| !is_block);
                    self.apply(&mut part, buffer, |it| editor.member_decoration(output.ty, index, it));
                    if part.built_in.is_none() || self.is_touched(&part) {
                        self.descend(&mut part);
                    }
                    (output.location, output.streamed_to) = (part.location, part.streamed_to);
                }
                return;
            }
            _ => return,
        };
        output
            .streamed_to
            .iter_mut()
            .for_each(|(_, offset)| *offset = offset.div_ceil(scalar.bytes).saturating_mul(scalar.bytes));
        let variation = if scalar.kind == ScalarKind::Float { output.variation } else { Variation::Flat };
        self.list.push(Output { scalar, components, variation, ..output.clone() });
        output
            .streamed_to
            .iter_mut()
            .for_each(|(_, offset)| *offset = offset.saturating_add(scalar.bytes * components));
        output.location = output.location.map(|it| it.saturating_add((scalar.bytes * components).div_ceil(16)));
    }

    /// Compilers declare all of `gl_PerVertex`, whichever members the source uses.
    fn is_touched(&self, output: &Output) -> bool {
        let member_at = 3 + usize::from(self.is_arrayed);
        let may_be_it = |index: u32| {
            let indices = output.path.first().zip(self.editor.constant_value(index));
            indices.is_none_or(|(member, index)| *member == index)
        };
        self.editor.functions.iter().any(|it| match it.op() {
            Op::AccessChain | Op::InBoundsAccessChain => it.at(2) == output.variable && may_be_it(it.at(member_at)),
            Op::Load if self.is_input => it.at(2) == output.variable,
            Op::CopyMemory if self.is_input => it.at(1) == output.variable,
            Op::ExtInst if self.is_input => it.at(4) == output.variable,
            Op::Store | Op::CopyMemory => it.at(0) == output.variable,
            Op::FunctionCall | Op::CopyObject => it.operands.contains(&output.variable),
            _ => false,
        })
    }
}

impl Output {
    fn part(&self, index: u32, ty: u32, name: String) -> Self {
        Self { name, ty, path: [&self.path[..], &[index]].concat(), ..self.clone() }
    }
}

impl Editor {
    /// Turns the outputs into plain variables of another class, which can be read and take no locations.
    pub(super) fn detach_outputs(&mut self, entry: &mut Entry, class: StorageClass) {
        let of_class = |class: StorageClass| {
            self.globals.iter().filter(move |global| global.op() == Op::Variable && global.at(2) == class as u32)
        };
        let block_of = |variable: &Instruction| {
            let pointee = self.type_of(variable.at(0)).and_then(|pointer| self.type_of(pointer.at(2)))?;
            let ty = if pointee.op() == Op::TypeArray { pointee.at(1) } else { pointee.at(0) };
            self.decoration(ty, Decoration::Block).map(|_| ty)
        };
        let input_blocks: Vec<_> = of_class(StorageClass::Input).filter_map(block_of).collect();
        let blocks = of_class(StorageClass::Output).filter_map(block_of).filter(|it| !input_blocks.contains(it));
        let detached: HashSet<_> = of_class(StorageClass::Output).map(|it| it.at(1)).chain(blocks).collect();
        self.annotations.retain(|annotation| !detached.contains(&annotation.at(0)));
        self.modes.retain(|mode| mode.at(1) != ExecutionMode::Xfb as u32);
        if !self.is_at_least(4) {
            entry.interface.retain(|id| !detached.contains(id));
        }
        for global in &mut self.globals {
            let class_at = match global.op() {
                Op::TypePointer => 1,
                Op::Variable => 2,
                _ => continue,
            };
            if global.at(class_at) == StorageClass::Output as u32 {
                global.operands[class_at] = class as u32;
                // Shared memory takes no initial value.
                global.operands.truncate(if class == StorageClass::Workgroup { 3 } else { 4 });
            }
        }
    }

    /// Loads a detached output. `element` is the id of a mesh shader's vertex or primitive number.
    pub(super) fn load_output(&mut self, output: &Output, class: StorageClass, element: Option<u32>) -> Typed {
        let mut operands: Vec<_> = [output.variable].into_iter().chain(element).collect();
        operands.extend(output.path.iter().map(|index| self.constant(*index)));
        let pointer = self.pointer(class, output.ty);
        let id = if operands.len() == 1 { output.variable } else { self.emit(Op::AccessChain, pointer, &operands) };
        self.load(Typed { id, ty: output.ty })
    }

    /// The words of an output's value.
    pub(super) fn output_words(&mut self, output: &Output, value: Typed) -> Vec<u32> {
        let (uint, mut words) = (self.uint(), Vec::new());
        for component in 0..output.components {
            let scalar = if output.components == 1 { value } else { self.element(value, component) };
            if output.scalar.kind == ScalarKind::Bool {
                let [yes, no] = [1, 0].map(|number| self.constant(number));
                words.push(self.emit(Op::Select, uint, &[scalar.id, yes, no]));
            } else if output.scalar.bytes == 8 {
                let pair = self.shared_type(Op::TypeVector, &[uint, 2]);
                let halves = self.emit(Op::Bitcast, pair, &[scalar.id]);
                words.extend([0, 1].map(|half| self.emit(Op::CompositeExtract, uint, &[halves, half])));
            } else {
                words.push(self.bits(scalar));
            }
        }
        words
    }
}
