//! What a run calls the module's variables and their members.

use super::program::{Program, Ty};
use crate::Module;
use crate::map::{Link, SourceMap};
use spirv::{Op, StorageClass};
use std::collections::HashMap;

/// Those of the source, which go before the module's own.
#[derive(Default)]
pub struct Names {
    globals: HashMap<u32, String>,
    members: HashMap<u32, Vec<String>>,
}

impl Names {
    pub fn new(module: &Module, map: &SourceMap) -> Self {
        let name = |link: &Link| Some((link.id, map.variables.get(link.variable as usize)?.name.clone()));
        let mut globals: HashMap<_, _> =
            map.global_links.iter().filter(|it| it.path.is_empty()).filter_map(name).collect();
        // WGSL and HLSL let an output share its name with an input.
        let outputs =
            module.globals().filter(|it| it.op == Some(Op::Variable) && it.word(2) == StorageClass::Output as u32);
        for id in outputs.map(|it| it.word(1)) {
            let Some(mut name) = globals.remove(&id) else { continue };
            while !name.is_empty() && globals.values().any(|other| *other == name) {
                name.insert_str(0, "out_");
            }
            globals.insert(id, name);
        }
        Self { globals, members: map.member_names.clone() }
    }

    pub fn of_global(&self, id: u32) -> Option<&str> {
        self.globals.get(&id).map(String::as_str)
    }
}

impl Program<'_> {
    pub fn member_name(&self, ty: u32, index: u32) -> String {
        let given = self.names.and_then(|names| names.members.get(&ty)?.get(index as usize).cloned());
        let mut names = given.into_iter().chain([self.declared.member_name(ty, index)]);
        names.find(|name| !name.is_empty()).unwrap_or_else(|| format!("_m{index}"))
    }

    /// Such as `lights.list[3].color`. It leaves out the component of a vector.
    pub fn name_of(&self, root: u32, path: &[u32]) -> String {
        let given = self.names.and_then(|names| names.of_global(root));
        let mut name = given.map_or_else(|| self.declared.name(root), String::from);
        let mut ty = self.variable(root).map_or(0, |(_, it)| it.ty);
        for &index in path {
            match self.ty(ty) {
                Ty::Vector(..) => break,
                Ty::Struct(_) => {
                    let member = self.member_name(ty, index);
                    name += if name.is_empty() && member != format!("_m{index}") { "" } else { "." };
                    name += &member;
                }
                _ => name += &format!("[{index}]"),
            }
            ty = self.part(ty, index).unwrap_or(0);
        }
        if name.starts_with(|first: char| first != '.' && first != '[') { name } else { format!("_{root}{name}") }
    }
}
