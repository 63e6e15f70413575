//! What lanes do together: derivatives, and operations on a subgroup.

use super::atomics::combine;
use super::machine::Machine;
use super::program::Program;
use super::pure::UNSUPPORTED;
use super::value::{Number, Raw, State, Value, state_after};
use super::{Coarse, Result, malformed};
use crate::{Instruction, ScalarKind};
use spirv::{BuiltIn, Decoration, GroupOperation, Op};

pub fn is_derivative(op: Op) -> bool {
    (Op::DPdx as u32..=Op::FwidthCoarse as u32).contains(&(op as u32))
}

pub fn is_fine(op: Op) -> bool {
    matches!(op, Op::DPdxFine | Op::DPdyFine | Op::FwidthFine)
}

pub fn is_of_quad(op: Op) -> bool {
    use Op::*;
    matches!(op, GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap)
        || matches!(op, GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR)
}

/// Whether a variable says where in its subgroup an invocation is.
pub fn is_place_in_subgroup(program: &Program, variable: u32) -> bool {
    use BuiltIn::*;
    let which = program.declared.decoration(variable, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
    matches!(which, Some(SubgroupLocalInvocationId | SubgroupEqMask | SubgroupLtMask))
        || matches!(which, Some(SubgroupLeMask | SubgroupGeMask | SubgroupGtMask))
}

pub fn is_of_subgroup(op: Op) -> bool {
    use Op::*;
    (GroupNonUniformElect as u32..=GroupNonUniformQuadSwap as u32).contains(&(op as u32))
        || matches!(op, GroupNonUniformRotateKHR | GroupNonUniformPartitionEXT)
        || is_of_quad(op)
        || is_of_first_extensions(op)
}

/// These have no scope among their operands.
fn is_of_first_extensions(op: Op) -> bool {
    use Op::*;
    matches!(op, SubgroupBallotKHR | SubgroupFirstInvocationKHR | SubgroupReadInvocationKHR)
        || matches!(op, SubgroupAllKHR | SubgroupAnyKHR | SubgroupAllEqualKHR)
}

/// What leaves any number as it is.
fn identity(op: Op, like: Number) -> Raw {
    use Op::*;
    let most_signed = u64::MAX >> (65 - like.width());
    match op {
        GroupNonUniformIMul => 1u64.into(),
        GroupNonUniformFMul => 1.0.into(),
        GroupNonUniformFMin => f64::INFINITY.into(),
        GroupNonUniformFMax => f64::NEG_INFINITY.into(),
        GroupNonUniformSMin => most_signed.into(),
        GroupNonUniformSMax => (!most_signed).into(),
        GroupNonUniformUMin | GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => u64::MAX.into(),
        _ => 0u64.into(),
    }
}

impl Machine<'_> {
    pub(super) fn derivative(&self, op: Op, instruction: &Instruction, quad: &[usize], own: usize) -> Result<Value> {
        let numbers = |corner: usize| Result::<_>::Ok(self.get(quad[corner], instruction.word(2))?.numbers());
        let is_coarse = match self.launch.coarse {
            Coarse::None => false,
            Coarse::Asked => matches!(op, Op::DPdxCoarse | Op::DPdyCoarse | Op::FwidthCoarse),
            Coarse::Unasked => !is_fine(op),
        };
        let own = if is_coarse { 0 } else { own };
        let [left, right, top, bottom] = [own & 2, own | 1, own & 1, own | 2].map(numbers);
        let flips_y = self.launch.linkage.is_some_and(|linkage| linkage.flips_y);
        let (top, bottom) = if flips_y { (bottom, top) } else { (top, bottom) };
        let change = |from: Vec<Number>, to: Vec<Number>| {
            from.into_iter()
                .zip(to)
                .map(|(from, to)| (from.rounded(to.float() - from.float()), state_after([&from, &to])))
        };
        let mut changes = change(left?, right?).zip(change(top?, bottom?));
        self.program.build(instruction.word(0), &mut |_| {
            let (x, y) = changes.next().ok_or_else(malformed)?;
            let (slope, state) = match op {
                Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => x,
                Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => y,
                _ => (x.0.abs() + y.0.abs(), x.1.max(y.1)),
            };
            Ok((slope.into(), state))
        })
    }

    /// The result for `lane`. `active` are those of its subgroup that are here, ascending.
    pub(super) fn of_subgroup(
        &self,
        op: Op,
        instruction: &Instruction,
        active: &[usize],
        lane: usize,
    ) -> Result<Value> {
        use Op::*;
        let has_no_scope =
            matches!(op, GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR | GroupNonUniformPartitionEXT);
        let operands = instruction.rest(if is_of_first_extensions(op) || has_no_scope { 2 } else { 3 });
        let (program, ty, size) = (self.program, instruction.word(0), self.subgroup_size());
        let (own, first) = (lane % size, lane - lane % size);
        let operand = |lane, index: usize| self.get(lane, *operands.get(index).ok_or_else(malformed)?);
        let whole = |index| Result::<_>::Ok(operand(lane, index)?.number()?.bits as usize);
        let result = |raw: Raw| program.build_from(ty, [raw], State::Defined);
        let of = |other: Option<usize>| match other.filter(|it| *it < size && active.contains(&(first + it))) {
            Some(other) => operand(first + other, 0),
            None => program.zeros(ty, State::Unset),
        };
        let ballot = || {
            let bit = |other: &usize| Ok(u128::from(operand(*other, 0)?.number()?.is_true()) << (other % size));
            active.iter().map(bit).sum::<Result<u128>>()
        };
        let present = active.iter().map(|other| 1u128 << (other % size)).sum::<u128>();
        let mask = |index| {
            let words = operand(lane, index)?.numbers();
            Result::<_>::Ok(
                words.iter().rev().fold(0, |all, it| all << 32 | u128::from(it.bits)) & u128::MAX >> (128 - size),
            )
        };
        let (operation, below) = (operands.first().copied().and_then(GroupOperation::from_u32), (1u128 << own) - 1);
        let equals = || {
            let is_equal = |(a, b): (&Number, Number)| {
                if a.scalar.kind == ScalarKind::Float { a.float() == b.float() } else { a.bits == b.bits }
            };
            let mine = operand(lane, 0)?.numbers();
            let bit = |other: &usize| {
                Ok(u128::from(mine.iter().zip(operand(*other, 0)?.numbers()).all(is_equal)) << (other % size))
            };
            active.iter().map(bit).sum::<Result<u128>>()
        };
        let words = |bits: u128| {
            program.build_from(ty, (0..4).map(|word| Raw::Bits((bits >> (32 * word)) as u64)), State::Defined)
        };
        match op {
            GroupNonUniformElect => result((active.first() == Some(&lane)).into()),
            GroupNonUniformAll | SubgroupAllKHR => result((ballot()? == present).into()),
            GroupNonUniformAny | SubgroupAnyKHR => result((ballot()? != 0).into()),
            GroupNonUniformQuadAllKHR => result(((ballot()? ^ present) >> (own & !3) & 15 == 0).into()),
            GroupNonUniformQuadAnyKHR => result((ballot()? >> (own & !3) & 15 != 0).into()),
            GroupNonUniformAllEqual | SubgroupAllEqualKHR => result((equals()? == present).into()),
            GroupNonUniformPartitionEXT => words(equals()? | 1 << own),
            GroupNonUniformBallot | SubgroupBallotKHR => words(ballot()?),
            GroupNonUniformInverseBallot => result((mask(0)? >> own & 1 == 1).into()),
            GroupNonUniformBallotBitExtract => result((mask(0)? >> (whole(1)? % 128) & 1 == 1).into()),
            GroupNonUniformBallotFindLSB => result(u64::from(mask(0)?.trailing_zeros()).into()),
            GroupNonUniformBallotFindMSB => result((127 - i64::from(mask(0)?.leading_zeros())).into()),
            GroupNonUniformBallotBitCount => {
                let counted = match operation {
                    Some(GroupOperation::InclusiveScan) => below << 1 | 1,
                    Some(GroupOperation::ExclusiveScan) => below,
                    _ => u128::MAX,
                };
                result(u64::from((mask(1)? & counted).count_ones()).into())
            }
            GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR => of(active.first().map(|it| it % size)),
            GroupNonUniformBroadcast | GroupNonUniformShuffle | SubgroupReadInvocationKHR => of(Some(whole(1)?)),
            GroupNonUniformShuffleXor => of(Some(own ^ whole(1)?)),
            GroupNonUniformShuffleUp => of(own.checked_sub(whole(1)?)),
            GroupNonUniformShuffleDown => of(own.checked_add(whole(1)?)),
            GroupNonUniformQuadBroadcast => of(Some((own & !3) + whole(1)? % 4)),
            GroupNonUniformQuadSwap => of(Some(own ^ (whole(1)? % 3 + 1))),
            GroupNonUniformRotateKHR => {
                let cluster = if operands.len() > 2 { whole(2)?.max(1) } else { size };
                of(Some(own - own % cluster + own.wrapping_add(whole(1)?) % cluster))
            }
            _ => {
                let cluster = if operation == Some(GroupOperation::ClusteredReduce) { whole(2)?.max(1) } else { size };
                let counted = match operation.ok_or(UNSUPPORTED)? {
                    GroupOperation::Reduce | GroupOperation::ClusteredReduce => u128::MAX,
                    GroupOperation::InclusiveScan => below << 1 | 1,
                    GroupOperation::ExclusiveScan => below,
                    GroupOperation::PartitionedReduceEXT => mask(2)?,
                    GroupOperation::PartitionedInclusiveScanEXT => mask(2)? & (below << 1 | 1),
                    GroupOperation::PartitionedExclusiveScanEXT => mask(2)? & below,
                };
                let counts =
                    |other: &&usize| counted >> (*other % size) & 1 == 1 && *other % size / cluster == own / cluster;
                let mut sums = operand(lane, 1)?.numbers();
                sums.iter_mut().for_each(|sum| *sum = Number::new(sum.scalar, identity(op, *sum), State::Defined));
                for other in active.iter().filter(counts) {
                    for (sum, term) in sums.iter_mut().zip(operand(*other, 1)?.numbers()) {
                        *sum = Number::new(
                            sum.scalar,
                            combine(op, *sum, term).ok_or(UNSUPPORTED)?,
                            state_after([&*sum, &term]),
                        );
                    }
                }
                program.build_from(ty, sums.iter().map(|sum| sum.bits.into()), state_after(&sums))
            }
        }
    }
}
