//! What a shader takes and gives, by the names that OpenGL links with.

use super::Refusal;
use crate::patch::Variation;
use crate::types::Declarations;
use crate::{EntryPoint, Instruction, Module, Scalar, Type};
use spirv::{Decoration, Dim, Op, StorageClass};
use std::collections::{BTreeSet, HashSet};

/// Of one array: more than any driver has room for.
const MOST_ELEMENTS: u32 = 1 << 16;

/// Built-in variables are left out, and so are the uniforms and blocks that no code names.
#[derive(Debug, Default)]
pub struct Interface {
    pub inputs: Vec<Varying>,
    pub outputs: Vec<Varying>,
    /// Arrays and structs are taken apart.
    pub uniforms: Vec<Uniform>,
    pub blocks: Vec<Block>,
}

#[derive(Debug)]
pub struct Varying {
    pub variable: u32,
    /// A block goes by its own name, not its instance's.
    pub name: String,
    /// The source's, or else one that glslang made up.
    pub location: Option<u32>,
    /// One for each location that it takes.
    pub variations: Vec<Variation>,
    /// Those of its locations that code names, counting from its first.
    pub used: Vec<u32>,
}

/// A scalar, vector, matrix, sampler or image.
#[derive(Debug)]
pub struct Uniform {
    pub variable: u32,
    pub path: Vec<u32>,
    /// Such as `lights[2].colour`.
    pub name: String,
    /// The rest of each scalar's path, by column and then row. A sampler or an image has none.
    pub scalars: Vec<(Vec<u32>, Scalar)>,
    /// Its place among those whose names differ only in their indices.
    pub element: u32,
}

/// An array of blocks has one for each element.
#[derive(Debug)]
pub struct Block {
    pub variable: u32,
    pub path: Vec<u32>,
    pub name: String,
    pub is_storage: bool,
}

impl Interface {
    pub(super) fn read(module: &Module, entry: &EntryPoint) -> Result<Self, Refusal> {
        let (declared, mut interface) = (Declarations::read(module, &[]), Self::default());
        let code = module.instructions().skip_while(|it| it.op != Some(Op::Function));
        let used: HashSet<u32> =
            code.filter(|it| it.op != Some(Op::Line)).flat_map(|it| it.operands).copied().collect();
        for instruction in module.globals().filter(|it| it.op == Some(Op::Variable)) {
            let (pointer, variable) = (instruction.word(0), instruction.word(1));
            let ty = declared.pointee(pointer);
            match StorageClass::from_u32(instruction.word(2)) {
                Some(class @ (StorageClass::Input | StorageClass::Output)) if entry.interface.contains(&variable) => {
                    let list =
                        if class == StorageClass::Input { &mut interface.inputs } else { &mut interface.outputs };
                    list.extend(Varying::read(module, &declared, pointer, variable));
                }
                _ if !used.contains(&variable) => {}
                Some(StorageClass::AtomicCounter) => return Err(Refusal::Lowered("atomic counters")),
                Some(StorageClass::UniformConstant) => {
                    let name = declared.name(variable);
                    interface
                        .add_uniforms(&ty, Uniform { variable, path: vec![], name, scalars: vec![], element: 0 })?;
                }
                Some(class @ (StorageClass::Uniform | StorageClass::StorageBuffer)) => {
                    let Type::Struct { name, .. } = ty.innermost() else { continue };
                    let is_storage = class == StorageClass::StorageBuffer || declared.is_buffer_block(pointer);
                    interface.add_blocks(&ty, Block { variable, path: Vec::new(), name: name.clone(), is_storage });
                }
                _ => {}
            }
        }
        Ok(interface)
    }

    fn add_uniforms(&mut self, ty: &Type, whole: Uniform) -> Result<(), Refusal> {
        let part = |index: u32, suffix: String, element: u32| Uniform {
            variable: whole.variable,
            path: [&whole.path[..], &[index]].concat(),
            name: whole.name.clone() + &suffix,
            scalars: Vec::new(),
            element,
        };
        let scalars = match *ty {
            Type::Array { ref element, length, .. } => {
                let length = length.unwrap_or(0).min(MOST_ELEMENTS);
                let first = whole.element.saturating_mul(length);
                let part = |index: u32| part(index, format!("[{index}]"), first.saturating_add(index));
                return (0..length).try_for_each(|index| self.add_uniforms(element, part(index)));
            }
            Type::Struct { ref members, .. } => {
                return (0..).zip(members).try_for_each(|(index, member)| {
                    self.add_uniforms(&member.ty, part(index, format!(".{}", member.name), whole.element))
                });
            }
            Type::Image { dim: Dim::DimRect, .. } => return Err(Refusal::Lowered("rectangle textures")),
            Type::Scalar(scalar) => vec![(Vec::new(), scalar)],
            Type::Vector { scalar, count } => (0..count).map(|row| (vec![row], scalar)).collect(),
            Type::Matrix { scalar, columns, rows } => {
                (0..columns * rows).map(|index| (vec![index / rows, index % rows], scalar)).collect()
            }
            _ => Vec::new(),
        };
        self.uniforms.push(Uniform { scalars, ..whole });
        Ok(())
    }

    fn add_blocks(&mut self, ty: &Type, whole: Block) {
        let Type::Array { element, length, .. } = ty else { return self.blocks.push(whole) };
        for index in 0..length.unwrap_or(0).min(MOST_ELEMENTS) {
            let (path, name) = ([&whole.path[..], &[index]].concat(), format!("{}[{index}]", whole.name));
            self.add_blocks(element, Block { path, name, ..whole });
        }
    }
}

impl Varying {
    fn read(module: &Module, declared: &Declarations, pointer: u32, variable: u32) -> Option<Self> {
        let variation = |has: &dyn Fn(Decoration) -> bool, otherwise| match () {
            () if has(Decoration::Flat) => Variation::Flat,
            () if has(Decoration::NoPerspective) => Variation::Linear,
            () => otherwise,
        };
        let own = variation(&|it| declared.decoration(variable, it).is_some(), Variation::Perspective);
        let inside = |id: &u32| {
            let declaration = module.globals().find(|it| it.op.is_some_and(Op::is_type) && it.word(0) == *id)?;
            match declaration.op {
                Some(Op::TypePointer) => Some(declaration.word(2)),
                Some(Op::TypeArray) => Some(declaration.word(1)),
                _ => None,
            }
        };
        let (ty, innermost) = (declared.pointee(pointer), std::iter::successors(Some(pointer), inside).last()?);
        let count = locations(&ty) as usize;
        let (name, variations) = match ty.innermost() {
            Type::Struct { name, members } if declared.decoration(innermost, Decoration::Block).is_some() => {
                let each = (0..).zip(members).flat_map(|(index, member)| {
                    let own = variation(&|it| declared.member_decoration(innermost, index, it).is_some(), own);
                    std::iter::repeat_n(own, locations(&member.ty) as usize)
                });
                (name.clone(), each.cycle().take(count).collect())
            }
            _ => (declared.name(variable), vec![own; count]),
        };
        let is_built_in = name == "gl_PerVertex" || declared.decoration(variable, Decoration::BuiltIn).is_some();
        let location = declared.decoration(variable, Decoration::Location);
        let parts = match *ty {
            Type::Matrix { columns, .. } => Some(columns),
            Type::Array { length, .. } => length,
            _ => None,
        };
        let used = used_parts(module, declared, variable).filter(|_| parts == Some(count as u32));
        let used = used.unwrap_or_else(|| (0..count as u32).collect());
        (!is_built_in).then_some(Self { variable, name, location, variations, used })
    }
}

fn locations(ty: &Type) -> u32 {
    let count = match ty {
        Type::Struct { members, .. } => members.iter().map(|it| locations(&it.ty)).fold(0, u32::saturating_add),
        Type::Array { element, length, .. } => locations(element).saturating_mul(length.unwrap_or(0)),
        _ => ty.locations(),
    };
    count.min(MOST_ELEMENTS)
}

/// `None` unless the variable is only ever indexed with constants.
fn used_parts(module: &Module, declared: &Declarations, variable: u32) -> Option<Vec<u32>> {
    let uses =
        module.instructions().filter(|it| matches!(it.op, Some(Op::Load | Op::AccessChain)) && it.word(2) == variable);
    let index = |it: Instruction| declared.constants.get(&it.word(3)).filter(|_| it.op == Some(Op::AccessChain));
    let indices: BTreeSet<u32> = uses.map(|it| Some(*index(it)? as u32)).collect::<Option<_>>()?;
    Some(indices.into_iter().collect())
}
