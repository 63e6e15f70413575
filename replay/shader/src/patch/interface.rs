//! An entry point's inputs and outputs.

use super::PatchError;
use super::editor::{Editor, Entry};
use crate::ScalarKind;
use spirv::{BuiltIn, Capability, Decoration, ExecutionModel, Op, StorageClass};
use std::collections::{HashMap, HashSet};

/// Deeper than any real interface type, and a stop for one that contains itself.
pub(super) const MAX_NESTING: u32 = 8;

/// An id together with its type: for a variable, the type that it points to.
#[derive(Clone, Copy)]
pub(super) struct Typed {
    pub id: u32,
    pub ty: u32,
}

impl Editor {
    pub(super) fn interface(&self, entry: &Entry, class: StorageClass) -> Vec<Typed> {
        let variables = self.globals.iter().filter(|global| {
            global.op() == Op::Variable && global.at(2) == class as u32 && entry.interface.contains(&global.at(1))
        });
        variables.filter_map(|v| Some(Typed { id: v.at(1), ty: self.type_of(v.at(0))?.at(2) })).collect()
    }

    pub(super) fn built_in(&self, entry: &Entry, class: StorageClass, which: BuiltIn) -> Option<Typed> {
        let is_it = |variable: &Typed| self.decoration(variable.id, Decoration::BuiltIn) == Some(which as u32);
        self.interface(entry, class).into_iter().find(is_it)
    }

    /// Loads a built-in input, declaring it with type `ty` unless the shader has, as it may be declared only once.
    pub(super) fn load_built_in(&mut self, entry: &mut Entry, which: BuiltIn, ty: u32) -> Typed {
        let variable = self.built_in(entry, StorageClass::Input, which).unwrap_or_else(|| {
            let id = self.variable(entry, StorageClass::Input, ty);
            self.decorate(id, Decoration::BuiltIn, &[which as u32]);
            use BuiltIn::*;
            if entry.model == ExecutionModel::Fragment
                && matches!(which, PrimitiveId | SampleMask | Layer | ViewIndex | ViewportIndex)
            {
                self.decorate(id, Decoration::Flat, &[]);
            }
            Typed { id, ty }
        });
        self.load(variable)
    }

    /// Lets a fragment shader read `ViewIndex`, `ViewportIndex`, `Layer` or `PrimitiveId`.
    pub(super) fn require_for(&mut self, which: BuiltIn) {
        match which {
            BuiltIn::ViewIndex => {
                self.require(Capability::MultiView);
                self.require_extension("SPV_KHR_multiview");
            }
            BuiltIn::ViewportIndex => self.require(Capability::MultiViewport),
            _ => self.require(Capability::Geometry),
        }
    }

    pub(super) fn load(&mut self, variable: Typed) -> Typed {
        Typed { id: self.emit(Op::Load, variable.ty, &[variable.id]), ty: variable.ty }
    }

    /// An element of a vector or an array.
    pub(super) fn element(&mut self, composite: Typed, index: u32) -> Typed {
        let ty = self.type_of(composite.ty).map_or(0, |declaration| declaration.at(1));
        Typed { id: self.emit(Op::CompositeExtract, ty, &[composite.id, index]), ty }
    }

    /// The bits of a scalar, widened to 32 first if it is narrower.
    pub(super) fn bits(&mut self, mut scalar: Typed) -> u32 {
        let uint = self.uint();
        let widening = match self.type_of(scalar.ty).map(|ty| (ty.op(), ty.at(1), ty.at(2))) {
            Some((_, 32, _)) | None => None,
            Some((Op::TypeFloat, ..)) => Some((Op::FConvert, self.float())),
            Some((_, _, 0)) => Some((Op::UConvert, uint)),
            Some(_) => Some((Op::SConvert, self.shared_type(Op::TypeInt, &[32, 1]))),
        };
        if let Some((op, ty)) = widening {
            scalar = Typed { id: self.emit(op, ty, &[scalar.id]), ty };
        }
        if scalar.ty == uint { scalar.id } else { self.emit(Op::Bitcast, uint, &[scalar.id]) }
    }

    /// The bits of a scalar, or of each component of a vector.
    pub(super) fn component_bits(&mut self, value: Typed) -> Vec<u32> {
        let Some(count) = self.type_of(value.ty).filter(|ty| ty.op() == Op::TypeVector).map(|ty| ty.at(2)) else {
            return vec![self.bits(value)];
        };
        let component = |index| {
            let scalar = self.element(value, index);
            self.bits(scalar)
        };
        (0..count.min(4)).map(component).collect()
    }

    /// What a scalar or a vector is made of.
    pub(super) fn scalar_kind(&self, ty: u32) -> ScalarKind {
        let scalar =
            self.type_of(ty).and_then(|it| if it.op() == Op::TypeVector { self.type_of(it.at(1)) } else { Some(it) });
        match scalar.map(|it| (it.op(), it.at(2))) {
            Some((Op::TypeInt, 0)) => ScalarKind::Uint,
            Some((Op::TypeInt, _)) => ScalarKind::Int,
            _ => ScalarKind::Float,
        }
    }

    /// The type of each value.
    pub(super) fn value_types(&self) -> HashMap<u32, u32> {
        let is_type = |op: Op| (Op::TypeVoid as u32..=Op::TypeForwardPointer as u32).contains(&(op as u32));
        let types: HashSet<_> = self.globals.iter().filter(|it| is_type(it.op())).map(|it| it.at(0)).collect();
        // But for a type's own declaration, only a result type can be a type's id in first place.
        let values =
            self.globals.iter().chain(&self.functions).filter(|it| !is_type(it.op()) && types.contains(&it.at(0)));
        values.map(|value| (value.at(1), value.at(0))).collect()
    }

    /// A pointer to a built-in output, be it a variable or a member of a block.
    pub(super) fn emit_output_pointer(&mut self, entry: &Entry, which: BuiltIn) -> Option<Typed> {
        self.built_in(entry, StorageClass::Output, which).or_else(|| {
            let mut outputs = self.interface(entry, StorageClass::Output).into_iter();
            let (block, member) = outputs.find_map(|it| Some((it, self.member_built_in(it.ty, which)?)))?;
            let ty = self.type_of(block.ty)?.at(1 + member as usize);
            let (pointer, member) = (self.pointer(StorageClass::Output, ty), self.constant(member));
            Some(Typed { id: self.emit(Op::AccessChain, pointer, &[block.id, member]), ty })
        })
    }

    /// The array of a mesh shader that holds a built-in, and the member of its elements if they are blocks.
    pub(super) fn arrayed_output(&self, entry: &Entry, which: BuiltIn) -> Option<(Typed, Option<u32>)> {
        let in_block = |array: Typed| Some((array, Some(self.member_built_in(self.type_of(array.ty)?.at(1), which)?)));
        let alone = self.built_in(entry, StorageClass::Output, which).map(|array| (array, None));
        alone.or_else(|| self.interface(entry, StorageClass::Output).into_iter().find_map(in_block))
    }

    pub(super) fn array_of(&mut self, element: u32, length: u32) -> u32 {
        let length = self.constant(length);
        self.new_type(Op::TypeArray, &[element, length])
    }

    fn member_built_in(&self, block: u32, which: BuiltIn) -> Option<u32> {
        let members = self.type_of(block).filter(|ty| ty.op() == Op::TypeStruct)?.operands.len().saturating_sub(1);
        (0..members as u32)
            .find(|&member| self.member_decoration(block, member, Decoration::BuiltIn) == Some(which as u32))
    }

    pub(super) fn located(&mut self, entry: &mut Entry, class: StorageClass, ty: u32, location: u32) -> Typed {
        let id = self.variable(entry, class, ty);
        self.decorate(id, Decoration::Location, &[location]);
        Typed { id, ty }
    }

    /// Makes the entry point the only one, and has `finish` emit code wherever its outputs for a vertex are complete.
    pub(super) fn finish_each_vertex(&mut self, mut entry: Entry, mut finish: impl FnMut(&mut Self, &mut Entry)) {
        let emits = entry.model == ExecutionModel::Geometry;
        for instruction in std::mem::take(&mut self.functions) {
            if emits && matches!(instruction.op(), Op::EmitVertex | Op::EmitStreamVertex) {
                finish(self, &mut entry);
            }
            self.functions.push(instruction);
        }
        self.wrap(entry, |editor, entry| {
            editor.emit_call(entry.function);
            if !emits {
                finish(editor, entry);
            }
        });
    }

    /// The location after those that a value of this type takes from `start` on.
    fn end_location(&self, ty: u32, start: u32, depth: u32) -> u32 {
        let Some(declaration) = self.type_of(ty).filter(|_| depth < MAX_NESTING) else { return u32::MAX };
        let repeated =
            |count: u32| start.saturating_add(count.saturating_mul(self.end_location(declaration.at(1), 0, depth + 1)));
        match declaration.op() {
            Op::TypeArray => repeated(self.constant_value(declaration.at(2)).unwrap_or(u32::MAX)),
            Op::TypeMatrix => repeated(declaration.at(2)),
            Op::TypeStruct => {
                let (mut next, mut end) = (start, start);
                for (member, &member_type) in (0..).zip(declaration.operands.iter().skip(1)) {
                    if self.member_decoration(ty, member, Decoration::BuiltIn).is_none() {
                        let location = self.member_decoration(ty, member, Decoration::Location).unwrap_or(next);
                        next = self.end_location(member_type, location, depth + 1);
                        end = end.max(next);
                    }
                }
                end
            }
            _ => {
                let is_double = self.type_of(declaration.at(1)).is_some_and(|scalar| scalar.at(1) == 64);
                let is_wide = declaration.op() == Op::TypeVector && declaration.at(2) > 2 && is_double;
                start.saturating_add(if is_wide { 2 } else { 1 })
            }
        }
    }
}

/// The first location beyond a fragment shader's inputs, or beyond the outputs of a shader of another stage.
pub fn first_free_location(words: &[u32], model: ExecutionModel, entry_point: &str) -> Result<u32, PatchError> {
    let editor = Editor::parse(words)?;
    let class = if model == ExecutionModel::Fragment { StorageClass::Input } else { StorageClass::Output };
    let variables = editor.interface(&editor.entry(model, entry_point)?, class);
    let ends = variables.iter().filter(|variable| editor.decoration(variable.id, Decoration::BuiltIn).is_none());
    let ends = ends.map(|variable| {
        let has = |decoration| editor.decoration(variable.id, decoration).is_some();
        // An array with an element for each vertex or primitive takes the locations of one element.
        let is_arrayed = match model {
            ExecutionModel::TessellationControl => !has(Decoration::Patch),
            ExecutionModel::MeshEXT => true,
            _ => has(Decoration::PerVertexKHR),
        };
        let array = editor.type_of(variable.ty).filter(|ty| is_arrayed && ty.op() == Op::TypeArray);
        let start = editor.decoration(variable.id, Decoration::Location).unwrap_or(0);
        editor.end_location(array.map_or(variable.ty, |array| array.at(1)), start, 0)
    });
    Ok(ends.max().unwrap_or(0))
}
