//! Which line and which variables of the source each instruction belongs to.

mod authored;
mod blocks;
pub(crate) mod decompiled;
mod members;
mod mismatch;
mod outline;
mod scopes;
mod text;
mod wgsl;

pub(crate) use outline::{Outline, glsl_name};
pub(crate) use text::Text;

use std::collections::HashMap;

/// `file` counts the source's files from 0, and `line` from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub file: u32,
    pub line: u32,
}

/// Instructions are named by [`crate::Instruction::offset`] in the program's own module.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    /// For each instruction in a function that has a line.
    pub spots: HashMap<usize, Spot>,
    pub scopes: Vec<Scope>,
    pub variables: Vec<SourceVariable>,
    /// What holds from just after an instruction in a function has run. For a parameter, that is when the call begins.
    pub links: HashMap<usize, Vec<Link>>,
    /// What holds from the start: inputs, outputs, uniforms, other globals and specialisation constants.
    pub global_links: Vec<Link>,
    /// By the id of a struct type, where the source has other names than `OpMemberName`.
    pub member_names: HashMap<u32, Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spot {
    pub place: Place,
    pub scope: u32,
}

/// A function or a block in one. Each inlined copy of a function has scopes of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    Function { name: String, inlined_at: Option<Spot> },
    Block { parent: u32 },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceVariable {
    /// Empty for a block whose members are in scope by their own names.
    pub name: String,
    /// `None` for a global.
    pub scope: Option<u32>,
}

/// If `id` is a pointer, the variable lives behind it. Otherwise the variable, or its part at `path`, takes that value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub variable: u32,
    pub id: u32,
    pub path: Vec<u32>,
}

impl SourceMap {
    pub(crate) fn add_variable(&mut self, name: String, scope: Option<u32>) -> u32 {
        self.variables.push(SourceVariable { name, scope });
        self.variables.len() as u32 - 1
    }

    pub(crate) fn add_scope(&mut self, scope: Scope) -> u32 {
        self.scopes.push(scope);
        self.scopes.len() as u32 - 1
    }

    pub(crate) fn link(&mut self, offset: usize, variable: u32, id: u32) {
        self.links.entry(offset).or_default().push(Link { variable, id, path: Vec::new() });
    }

    pub(crate) fn add_global(&mut self, name: String, id: u32) {
        let variable = self.add_variable(name, None);
        self.global_links.push(Link { variable, id, path: Vec::new() });
    }
}
