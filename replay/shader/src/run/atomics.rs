//! Atomic operations. Only one lane runs at a time, so each is a load and a store.

use super::machine::Machine;
use super::value::{Number, Raw, State, Value};
use super::{Result, malformed};
use crate::Instruction;
use spirv::Op;

pub fn is_atomic(op: Op) -> bool {
    (Op::AtomicLoad as u32..=Op::AtomicXor as u32).contains(&(op as u32))
        || matches!(op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
}

impl Machine<'_> {
    pub(super) fn atomic(&mut self, lane: usize, op: Op, instruction: &Instruction) -> Result<()> {
        use Op::*;
        if op == AtomicStore {
            return self.store_atomically(
                lane,
                self.get(lane, instruction.word(0))?,
                self.get(lane, instruction.word(3))?,
            );
        }
        let target = self.get(lane, instruction.word(2))?;
        let old = match &target {
            Value::Texel(texel) => {
                let bits = self.read_texel(texel.0, texel.1, &texel.2)?;
                self.program.build_from(instruction.word(0), [Raw::Bits(bits)], State::Defined)?
            }
            _ => self.load(lane, target.pointer()?)?,
        }
        .number()?;
        let operand = |index| self.get(lane, instruction.word(index))?.number();
        let new: Option<Raw> = match op {
            AtomicLoad => None,
            AtomicIIncrement => Some(old.bits.wrapping_add(1).into()),
            AtomicIDecrement => Some(old.bits.wrapping_sub(1).into()),
            AtomicCompareExchange => (old.bits == operand(7)?.bits).then_some(operand(6)?.bits.into()),
            _ => Some(combine(op, old, operand(5)?).ok_or_else(malformed)?),
        };
        if let Some(new) = new {
            let state = if op == AtomicExchange { State::Defined } else { old.state.min(State::Tainted) };
            self.store_atomically(lane, target, Value::Number(Number::new(old.scalar, new, state)))?;
        }
        self.set(lane, instruction.word(1), Value::Number(old))
    }

    fn store_atomically(&mut self, lane: usize, target: Value, value: Value) -> Result<()> {
        match target {
            Value::Texel(texel) => self.write_texel(lane, *texel, &value, true),
            _ => self.store(lane, target.pointer()?, value, true),
        }
    }
}

/// What an atomic operation, or a reduction over a subgroup, makes of two numbers.
pub fn combine(op: Op, a: Number, b: Number) -> Option<Raw> {
    use Op::*;
    Some(match op {
        AtomicExchange => b.bits.into(),
        AtomicIAdd | GroupNonUniformIAdd => a.bits.wrapping_add(b.bits).into(),
        AtomicISub => a.bits.wrapping_sub(b.bits).into(),
        GroupNonUniformIMul => a.bits.wrapping_mul(b.bits).into(),
        AtomicFAddEXT | GroupNonUniformFAdd => (a.float() + b.float()).into(),
        GroupNonUniformFMul => (a.float() * b.float()).into(),
        AtomicSMin | GroupNonUniformSMin => a.signed().min(b.signed()).into(),
        AtomicSMax | GroupNonUniformSMax => a.signed().max(b.signed()).into(),
        AtomicUMin | GroupNonUniformUMin => a.bits.min(b.bits).into(),
        AtomicUMax | GroupNonUniformUMax => a.bits.max(b.bits).into(),
        AtomicFMinEXT | GroupNonUniformFMin => a.float().min(b.float()).into(),
        AtomicFMaxEXT | GroupNonUniformFMax => a.float().max(b.float()).into(),
        AtomicAnd | GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => (a.bits & b.bits).into(),
        AtomicOr | GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => (a.bits | b.bits).into(),
        AtomicXor | GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => (a.bits ^ b.bits).into(),
        _ => return None,
    })
}
