//! An entry point's inputs and outputs.

use super::PatchError;
use super::editor::{Editor, Entry};
use spirv::{BuiltIn, Decoration, ExecutionModel, Op, StorageClass};

/// Deeper than any real interface type, and a stop for one that contains itself.
const MAX_NESTING: u32 = 8;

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
            if matches!(which, BuiltIn::PrimitiveId | BuiltIn::SampleMask | BuiltIn::Layer | BuiltIn::ViewIndex) {
                self.decorate(id, Decoration::Flat, &[]);
            }
            Typed { id, ty }
        });
        self.load(variable)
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
    let ends = variables.iter().filter(|variable| editor.decoration(variable.id, Decoration::BuiltIn).is_none()).map(
        |variable| {
            editor.end_location(variable.ty, editor.decoration(variable.id, Decoration::Location).unwrap_or(0), 0)
        },
    );
    Ok(ends.max().unwrap_or(0))
}
