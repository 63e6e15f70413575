//! The order in which structured code runs. SPIR-V lets a merge block lie before the branches that lead to it.

use super::program::Program;
use crate::Instruction;
use spirv::Op;

/// For each instruction a rank, which within its function is less than that of any that can only run after it.
pub fn ranks(program: &Program) -> Vec<usize> {
    let code = &program.code;
    let block_at = |start: usize| {
        let length = code[start + 1..].iter().take_while(|it| !matches!(it.op, Some(Op::Label | Op::FunctionEnd)));
        start..start + 1 + length.count()
    };
    let (mut ranks, mut is_seen, mut next_rank) = (vec![0; code.len()], vec![false; code.len()], code.len());
    // Depth first, with merge blocks first of all: what is finished earlier runs later.
    let starts = (0..code.len()).rev().filter(|position| code[*position].op == Some(Op::Label));
    let mut pending: Vec<_> = starts.map(|start| (start, false)).collect();
    while let Some((start, is_finished)) = pending.pop() {
        if is_finished {
            for position in block_at(start).rev() {
                next_rank -= 1;
                ranks[position] = next_rank;
            }
        } else if code[start].op == Some(Op::Label) && !std::mem::replace(&mut is_seen[start], true) {
            pending.push((start, true));
            let labels: Vec<_> = code[block_at(start)].iter().flat_map(|it| labels_in(program, it)).collect();
            pending.extend(labels.iter().rev().filter_map(|label| Some((program.position(*label).ok()?, false))));
        }
    }
    ranks
}

fn labels_in(program: &Program, instruction: &Instruction) -> Vec<u32> {
    let word = |index| instruction.word(index);
    match instruction.op {
        Some(Op::SelectionMerge | Op::Branch) => vec![word(0)],
        Some(Op::LoopMerge) => vec![word(0), word(1)],
        Some(Op::BranchConditional) => vec![word(2), word(1)],
        Some(Op::Switch) => {
            let words = program.scalar_of(program.type_of(word(0))).map_or(1, |it| it.bytes.div_ceil(4) as usize);
            instruction.rest(1).iter().step_by(1 + words).copied().collect()
        }
        _ => Vec::new(),
    }
}
