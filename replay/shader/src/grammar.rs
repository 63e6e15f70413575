//! What each word of an instruction is, by SPIR-V's grammar.

use crate::Instruction;
use rspirv::grammar::{INSTRUCTION_TABLE, LogicalOperand, OperandKind as Kind, OperandQuantifier};
use spirv::{Decoration, Op};
use std::collections::HashMap;
use std::sync::LazyLock;

static OPERANDS: LazyLock<HashMap<u16, &[LogicalOperand]>> =
    LazyLock::new(|| INSTRUCTION_TABLE.iter().map(|it| (it.opcode as u16, it.operands)).collect());

impl Instruction<'_> {
    fn grammar(&self) -> &'static [LogicalOperand] {
        OPERANDS.get(&self.opcode).copied().unwrap_or_default()
    }

    /// The type and the id of the value that it makes.
    pub(crate) fn typed_result(&self) -> Option<(u32, u32)> {
        (self.grammar().first()?.kind == Kind::IdResultType).then(|| (self.word(0), self.word(1)))
    }

    /// Each operand's kind and position. Every id that is read is an `IdRef`, and what is not known is a number.
    pub(crate) fn operand_kinds(&self) -> Vec<(Kind, usize)> {
        let (mut kinds, mut position, mut surplus) = (Vec::new(), 0, Kind::LiteralInteger);
        let mut expected = self.grammar().iter().peekable();
        while position < self.operands.len() {
            let once = expected.next_if(|operand| operand.quantifier != OperandQuantifier::ZeroOrMore);
            let kind = once.or(expected.peek().copied()).map_or(surplus, |operand| operand.kind);
            surplus = match kind {
                Kind::ImageOperands | Kind::LiteralSpecConstantOpInteger => Kind::IdRef,
                Kind::Decoration if self.word(position) == Decoration::BuiltIn as u32 => Kind::BuiltIn,
                Kind::Decoration | Kind::ExecutionMode => match self.op {
                    Some(Op::DecorateId | Op::ExecutionModeId) => Kind::IdRef,
                    Some(Op::DecorateString | Op::MemberDecorateString) => Kind::LiteralString,
                    _ => Kind::LiteralInteger,
                },
                _ => surplus,
            };
            let kind = match kind {
                Kind::IdScope | Kind::IdMemorySemantics | Kind::PairIdRefIdRef => Kind::IdRef,
                Kind::PairLiteralIntegerIdRef if position % 2 == 1 => Kind::IdRef,
                kind => kind,
            };
            kinds.push((kind, position));
            position += if kind == Kind::LiteralString { self.string_bytes(position).len() / 4 + 1 } else { 1 };
        }
        kinds
    }

    /// The ids that it reads.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = u32> {
        self.operand_kinds().into_iter().filter(|(kind, _)| *kind == Kind::IdRef).map(|(_, at)| self.word(at))
    }
}
