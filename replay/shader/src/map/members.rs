//! The names of struct members from `DebugTypeMember`, for a module whose `OpMemberName`s were stripped.

use super::SourceMap;
use super::outline::{Function, Outline};
use crate::Instruction;
use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};
use std::collections::{HashMap, HashSet};

/// A debug type does not name its SPIR-V type, so the two are walked side by side, from each variable that has both.
pub(super) fn name(map: &mut SourceMap, outline: &Outline<'_>, functions: &[&Function<'_>]) {
    let all = || outline.declarations.values().chain(functions.iter().flat_map(|function| &function.body));
    let types: HashMap<u32, u32> = all().filter_map(Instruction::typed_result).map(|(ty, id)| (id, ty)).collect();
    let both_types = |it: &Instruction<'_>| match outline.debug_op(it)? {
        DebugOp::DebugGlobalVariable => Some((*types.get(&it.word(11))?, it.word(5))),
        DebugOp::DebugDeclare | DebugOp::DebugValue if it.rest(7).is_empty() => {
            Some((*types.get(&it.word(5))?, outline.debug(it.word(4), DebugOp::DebugLocalVariable)?.word(5)))
        }
        _ => None,
    };
    let (mut open, mut seen): (Vec<_>, _) = (all().filter_map(both_types).collect(), HashSet::new());
    // Several debug types may share a struct, and the same one is to win in every run.
    open.sort_unstable();
    while let Some((ty, described)) = open.pop() {
        let declarations = outline.declarations.get(&ty).zip(outline.declarations.get(&described));
        let Some((own, debug)) = declarations.filter(|_| seen.insert((ty, described))) else { continue };
        match (own.op, outline.debug_op(debug)) {
            (Some(Op::TypePointer), _) => open.push((own.word(2), described)),
            (Some(Op::TypeArray | Op::TypeRuntimeArray), _) => open.push((own.word(1), described)),
            (_, Some(DebugOp::DebugTypedef)) => open.push((ty, debug.word(5))),
            (_, Some(DebugOp::DebugTypeArray | DebugOp::DebugTypePointer | DebugOp::DebugTypeQualifier)) => {
                open.push((ty, debug.word(4)));
            }
            (Some(Op::TypeStruct), Some(DebugOp::DebugTypeComposite)) => {
                let members = debug.rest(13).iter().filter_map(|id| outline.debug(*id, DebugOp::DebugTypeMember));
                let members: Vec<_> = members.collect();
                if members.len() == own.rest(1).len() {
                    open.extend(own.rest(1).iter().zip(&members).map(|(ty, member)| (*ty, member.word(5))));
                    if !outline.member_names.contains_key(&(ty, 0)) {
                        map.member_names.insert(ty, members.iter().map(|it| outline.string(it.word(4))).collect());
                    }
                }
            }
            _ => {}
        }
    }
}
