//! Makes a compiler's output stand where the original did.

use crate::module::literal;
use crate::{HEADER_WORDS, Instruction, Module};
use spirv::{Decoration, Op, StorageClass};
use std::collections::HashSet;

/// Names the entry point, and drops the inputs that it never reads, as the original's optimiser may have: nothing need
/// feed those.
pub(super) fn as_entry_point(module: &Module, name: &str) -> Module {
    let code = module.instructions().skip_while(|it| it.op != Some(Op::Function)).filter(|it| it.op != Some(Op::Line));
    let mentioned: HashSet<u32> = code.flat_map(|it| it.operands.iter().copied()).collect();
    let marked = |op, index, value: u32, id| -> HashSet<u32> {
        module.globals().filter(|it| it.op == Some(op) && it.word(index) == value).map(|it| it.word(id)).collect()
    };
    let inputs = marked(Op::Variable, 2, StorageClass::Input as u32, 1);
    let located = marked(Op::Decorate, 1, Decoration::Location as u32, 0);
    let is_idle = |id: &u32| inputs.contains(id) && located.contains(id) && !mentioned.contains(id);
    rewrite(module, |instruction| {
        (instruction.op == Some(Op::EntryPoint)).then(|| {
            let interface = instruction.rest(2 + instruction.string_bytes(2).len() / 4 + 1).iter().copied();
            let head = [instruction.word(0), instruction.word(1)];
            head.into_iter().chain(literal(name)).chain(interface.filter(|id| !is_idle(id))).collect()
        })
    })
}

/// Replaces each `OpString` that `rename` has another text for.
pub(super) fn rename_files<'a>(module: &Module, rename: impl Fn(&str) -> Option<&'a str>) -> Module {
    rewrite(module, |instruction| {
        let name = (instruction.op == Some(Op::String)).then(|| rename(&instruction.string(1)))??;
        Some([instruction.word(0)].into_iter().chain(literal(name)).collect())
    })
}

/// `operands` gives an instruction new ones. It keeps its own where those would not fit.
pub(super) fn rewrite(module: &Module, operands: impl Fn(&Instruction<'_>) -> Option<Vec<u32>>) -> Module {
    let mut words = module.words()[..HEADER_WORDS].to_vec();
    for instruction in module.instructions() {
        let changed = operands(&instruction).filter(|operands| operands.len() < usize::from(u16::MAX));
        let operands = changed.as_deref().unwrap_or(instruction.operands);
        words.push(((operands.len() as u32 + 1) << 16) | u32::from(instruction.opcode));
        words.extend(operands);
    }
    Module::from_words(words).expect("each instruction states its own length")
}
