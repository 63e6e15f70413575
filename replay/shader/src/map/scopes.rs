//! The scopes and variables of `NonSemantic.Shader.DebugInfo.100`.

use super::outline::Outline;
use super::{Link, Place, Scope, SourceMap, Spot};
use crate::Instruction;
use spirv::NonsemanticShaderDebuginfo100Op as DebugOp;
use std::collections::{HashMap, HashSet};

/// Bounds the recursion over a module whose scopes form a ring.
const DEEPEST: u32 = 256;
const DEREFERENCE: u32 = 0;

/// A `DebugFunction` or `DebugLexicalBlock`, and the `DebugInlinedAt` of this copy of it, or 0.
pub(super) type Key = (u32, u32);

pub(super) struct Scopes<'a> {
    outline: &'a Outline<'a>,
    scopes: HashMap<Key, Option<u32>>,
    variables: HashMap<Key, u32>,
    /// The variables that live in memory.
    declared: HashSet<u32>,
    /// Inlined functions' scopes, each with its caller's `DebugSource` and the line of the call.
    pub calls: Vec<(u32, u32, u32)>,
}

impl<'a> Scopes<'a> {
    pub fn new(outline: &'a Outline<'a>) -> Self {
        Self { outline, scopes: HashMap::new(), variables: HashMap::new(), declared: HashSet::new(), calls: Vec::new() }
    }

    pub fn scope(&mut self, map: &mut SourceMap, key: Key) -> Option<u32> {
        self.scope_within(map, key, DEEPEST)
    }

    fn scope_within(&mut self, map: &mut SourceMap, key: Key, depth: u32) -> Option<u32> {
        if let Some(known) = self.scopes.get(&key) {
            return *known;
        }
        let (outline, depth) = (self.outline, depth.checked_sub(1)?);
        let scope = match self.parent(key.0) {
            Some(parent) => Scope::Block { parent: self.scope_within(map, (parent, key.1), depth)? },
            None => {
                let name = function_name(&outline.string(outline.debug(key.0, DebugOp::DebugFunction)?.word(4)));
                let call = outline.debug(key.1, DebugOp::DebugInlinedAt);
                let caller = call.and_then(|call| self.scope_within(map, (call.word(5), call.word(6)), depth));
                if let Some(call) = call.filter(|_| caller.is_some()) {
                    let function = outline.debug(self.function(call.word(5)), DebugOp::DebugFunction);
                    let line = outline.constant(call.word(4)).unwrap_or(0);
                    self.calls.push((map.scopes.len() as u32, function.map_or(0, |it| it.word(6)), line));
                }
                let inlined_at = caller.map(|scope| Spot { place: Place { file: 0, line: 1 }, scope });
                Scope::Function { name, inlined_at }
            }
        };
        let scope = Some(map.add_scope(scope));
        self.scopes.insert(key, scope);
        scope
    }

    fn parent(&self, block: u32) -> Option<u32> {
        let lexical = self.outline.debug(block, DebugOp::DebugLexicalBlock).map(|it| it.word(7));
        lexical.or_else(|| self.outline.debug(block, DebugOp::DebugLexicalBlockDiscriminator).map(|it| it.word(6)))
    }

    /// The `DebugFunction` that a scope is part of.
    pub fn function(&self, scope: u32) -> u32 {
        std::iter::successors(Some(scope), |&it| self.parent(it)).take(DEEPEST as usize).last().unwrap_or(scope)
    }

    /// The `DebugInlinedAt` of the copy of a variable that is seen from a scope. `None` if it is of no function that
    /// is running there, as with the parameters of one that is about to be inlined.
    pub fn copy_seen(&self, statement: &Instruction<'_>, from: Key) -> Option<u32> {
        let owner = self.function(self.outline.debug(statement.word(4), DebugOp::DebugLocalVariable)?.word(9));
        let caller = |key: &Key| self.outline.debug(key.1, DebugOp::DebugInlinedAt).map(|it| (it.word(5), it.word(6)));
        let mut callers = std::iter::successors(Some(from), caller).take(DEEPEST as usize);
        callers.find(|key| self.function(key.0) == owner).map(|key| key.1)
    }

    /// What a `DebugDeclare` or `DebugValue` says. One that computes the value is left out.
    pub fn link(&mut self, map: &mut SourceMap, statement: &Instruction<'_>, copy: u32) -> Option<Link> {
        let outline = self.outline;
        let local = outline.debug(statement.word(4), DebugOp::DebugLocalVariable)?;
        let operation = |id: &u32| outline.constant(outline.debug(*id, DebugOp::DebugOperation)?.word(4));
        let operations = outline.debug(statement.word(6), DebugOp::DebugExpression).map_or(&[][..], |it| it.rest(4));
        let (name, id) = (outline.string(local.word(4)), statement.word(5));
        if name.is_empty()
            || operations.iter().any(|it| operation(it) != Some(DEREFERENCE))
            || outline.debug(id, DebugOp::DebugInfoNone).is_some()
        {
            return None;
        }
        let path = statement.rest(7).iter().map(|index| outline.constant(*index)).collect::<Option<_>>()?;
        let scope = self.scope(map, (local.word(9), copy))?;
        let variable =
            *self.variables.entry((local.word(1), copy)).or_insert_with(|| map.add_variable(name, Some(scope)));
        // Slang states values as well as storing them, and the memory has the whole variable.
        if outline.debug_op(statement) == Some(DebugOp::DebugDeclare) {
            self.declared.insert(variable);
        } else if self.declared.contains(&variable) {
            return None;
        }
        Some(Link { variable, id, path })
    }
}

/// Without the types that glslang appends, and the marks that it and DXC put on an entry point that they wrap.
pub(super) fn function_name(name: &str) -> String {
    name.split('(').next().unwrap_or(name).trim_start_matches('@').trim_start_matches("src.").into()
}
