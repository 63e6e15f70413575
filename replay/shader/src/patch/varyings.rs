//! The interpolated inputs that a fragment shader uses, as a flat list of scalars and vectors.

use super::editor::{Editor, Entry};
use super::interface::{MAX_NESTING, Typed};
use crate::ScalarKind;
use spirv::{Decoration, Op, StorageClass};

/// More than any device has locations for.
const MOST: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub struct Varying {
    pub name: String,
    pub kind: ScalarKind,
    pub components: u32,
}

/// How to get at one.
pub(super) struct Leaf {
    pub varying: Varying,
    variable: u32,
    path: Vec<u32>,
    ty: u32,
}

impl Leaf {
    pub fn all(editor: &Editor, entry: &Entry) -> Vec<Self> {
        let mut leaves = Vec::new();
        let mut inputs = editor.interface(entry, StorageClass::Input);
        inputs.sort_by_key(|input| editor.decoration(input.id, Decoration::Location));
        for Typed { id, ty } in inputs {
            let has = |decoration| editor.decoration(id, decoration).is_some();
            let is_used = editor.functions.iter().any(|it| match it.op() {
                Op::Load | Op::AccessChain | Op::InBoundsAccessChain => it.at(2) == id,
                Op::CopyMemory => it.at(1) == id,
                Op::ExtInst => it.at(4) == id,
                _ => false,
            });
            if is_used && !has(Decoration::BuiltIn) && !has(Decoration::PerVertexKHR) {
                let location = editor.decoration(id, Decoration::Location).map(|it| format!("location {it}"));
                let name = editor.debug_name(id, None).or(editor.debug_name(ty, None)).or(location);
                add_leaves(editor, &mut leaves, name.unwrap_or("input".into()), id, Vec::new(), ty);
            }
        }
        leaves
    }

    pub fn load(&self, editor: &mut Editor) -> Typed {
        let indices = self.path.iter().map(|index| editor.constant(*index));
        let operands: Vec<_> = [self.variable].into_iter().chain(indices).collect();
        let pointer = editor.pointer(StorageClass::Input, self.ty);
        let id = editor.emit(Op::AccessChain, pointer, &operands);
        editor.load(Typed { id, ty: self.ty })
    }
}

fn add_leaves(editor: &Editor, leaves: &mut Vec<Leaf>, name: String, variable: u32, path: Vec<u32>, ty: u32) {
    let has_room = path.len() < MAX_NESTING as usize && leaves.len() < MOST;
    let Some(declared) = editor.type_of(ty).filter(|_| has_room) else { return };
    let repeated =
        |count: u32| (0..count.min(MOST as u32)).map(|at| (format!("{name}[{at}]"), declared.at(1))).collect();
    let parts: Vec<_> = match declared.op() {
        Op::TypeArray => repeated(editor.constant_value(declared.at(2)).unwrap_or(0)),
        Op::TypeMatrix => repeated(declared.at(2)),
        Op::TypeStruct => {
            let member = |at| format!("{name}.{}", editor.debug_name(ty, Some(at)).unwrap_or(at.to_string()));
            (0..).map(member).zip(declared.operands.iter().skip(1).copied()).collect()
        }
        op => {
            let components = if op == Op::TypeVector { declared.at(2).min(4) } else { 1 };
            let varying = Varying { name, kind: editor.scalar_kind(ty), components };
            return leaves.push(Leaf { varying, variable, path, ty });
        }
    };
    for (index, (name, ty)) in (0..).zip(parts) {
        add_leaves(editor, leaves, name, variable, [&path[..], &[index]].concat(), ty);
    }
}
