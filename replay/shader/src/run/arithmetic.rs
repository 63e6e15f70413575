//! The core instructions that compute numbers from numbers.

use super::value::{Number, Raw};
use crate::little_endian;
use spirv::Op;

/// One component of the result, from that of each operand. `None` if the instruction is not of this kind.
pub fn component(op: Op, result_width: u32, [a, b, c, d]: [Number; 4]) -> Option<Raw> {
    use Op::*;
    let (x, y, shift) = (a.float(), b.float(), (b.bits % u64::from(a.width())) as u32);
    let (is_ordered, most) = (!x.is_nan() && !y.is_nan(), u64::MAX >> (64 - result_width));
    let ones = |count: u64| 1u64.checked_shl(count.min(64) as u32).unwrap_or(0).wrapping_sub(1);
    Some(match op {
        FNegate => (-x).into(),
        FAdd => (x + y).into(),
        FSub => (x - y).into(),
        FMul | VectorTimesScalar | MatrixTimesScalar => (x * y).into(),
        FDiv => (x / y).into(),
        FRem => (x - a.rounded(y * a.rounded(x / y).trunc())).into(),
        FMod => (x - a.rounded(y * a.rounded(x / y).floor())).into(),
        FmaKHR => x.mul_add(y, c.float()).into(),
        SNegate => a.bits.wrapping_neg().into(),
        IAdd => a.bits.wrapping_add(b.bits).into(),
        ISub => a.bits.wrapping_sub(b.bits).into(),
        IMul => a.bits.wrapping_mul(b.bits).into(),
        UDiv => a.bits.checked_div(b.bits).unwrap_or(u64::MAX).into(),
        UMod => a.bits.checked_rem(b.bits).unwrap_or(u64::MAX).into(),
        SDiv | SRem | SMod if b.bits == 0 => 0u64.into(),
        SDiv => a.signed().wrapping_div(b.signed()).into(),
        SRem => a.signed().wrapping_rem(b.signed()).into(),
        SMod => {
            let rest = a.signed().wrapping_rem(b.signed());
            if rest != 0 && (rest < 0) != (b.signed() < 0) { rest + b.signed() } else { rest }.into()
        }

        ShiftLeftLogical => (a.bits << shift).into(),
        ShiftRightLogical => (a.bits >> shift).into(),
        ShiftRightArithmetic => (a.signed() >> shift).into(),
        BitwiseAnd | LogicalAnd => (a.bits & b.bits).into(),
        BitwiseOr | LogicalOr => (a.bits | b.bits).into(),
        BitwiseXor => (a.bits ^ b.bits).into(),
        Not => (!a.bits).into(),
        LogicalNot => (!a.is_true()).into(),
        BitReverse => (a.bits.reverse_bits() >> (64 - a.width())).into(),
        BitCount => u64::from(a.bits.count_ones()).into(),
        BitFieldUExtract => (a.bits >> shift & ones(c.bits)).into(),
        BitFieldSExtract => {
            let field = a.bits >> shift & ones(c.bits);
            if field > ones(c.bits) >> 1 { field | !ones(c.bits) } else { field }.into()
        }
        BitFieldInsert => {
            let (start, mask) = (c.bits % 64, ones(d.bits));
            (a.bits & !(mask << start) | (b.bits & mask) << start).into()
        }

        ConvertFToU => (x as u64).min(most).into(),
        ConvertFToS => (x as i64).clamp(!(most >> 1).cast_signed(), (most >> 1).cast_signed()).into(),
        ConvertSToF => (a.signed() as f64).into(),
        ConvertUToF => (a.bits as f64).into(),
        UConvert | ConvertPtrToU | ConvertUToPtr => a.bits.into(),
        SConvert => a.signed().into(),
        FConvert => x.into(),
        QuantizeToF16 if x.abs() < f64::from(half::f16::MIN_POSITIVE) => 0f64.copysign(x).into(),
        QuantizeToF16 => f64::from(half::f16::from_f64(x)).into(),

        IEqual | LogicalEqual => (a.bits == b.bits).into(),
        INotEqual | LogicalNotEqual => (a.bits != b.bits).into(),
        UGreaterThan => (a.bits > b.bits).into(),
        UGreaterThanEqual => (a.bits >= b.bits).into(),
        ULessThan => (a.bits < b.bits).into(),
        ULessThanEqual => (a.bits <= b.bits).into(),
        SGreaterThan => (a.signed() > b.signed()).into(),
        SGreaterThanEqual => (a.signed() >= b.signed()).into(),
        SLessThan => (a.signed() < b.signed()).into(),
        SLessThanEqual => (a.signed() <= b.signed()).into(),
        FOrdEqual => (x == y).into(),
        FOrdNotEqual => (is_ordered && x != y).into(),
        FOrdLessThan => (x < y).into(),
        FOrdLessThanEqual => (x <= y).into(),
        FOrdGreaterThan => (x > y).into(),
        FOrdGreaterThanEqual => (x >= y).into(),
        FUnordEqual => (!is_ordered || x == y).into(),
        FUnordNotEqual => (x != y).into(),
        FUnordLessThan => (!is_ordered || x < y).into(),
        FUnordLessThanEqual => (!is_ordered || x <= y).into(),
        FUnordGreaterThan => (!is_ordered || x > y).into(),
        FUnordGreaterThanEqual => (!is_ordered || x >= y).into(),
        IsNan => x.is_nan().into(),
        IsInf => x.is_infinite().into(),
        _ => return None,
    })
}

/// It rounds as it goes, as a GPU does.
pub fn dot<'a>(a: impl IntoIterator<Item = &'a Number>, b: impl IntoIterator<Item = &'a Number>) -> f64 {
    a.into_iter().zip(b).fold(0.0, |sum, (a, b)| a.rounded(sum + a.rounded(a.float() * b.float())))
}

/// All of the result, from all of each operand. `rows` are those of the first two, if they are matrices.
pub fn whole(op: Op, result_width: u32, operands: &[Vec<Number>], rows: [usize; 2]) -> Option<Vec<Raw>> {
    use Op::*;
    let (a, b) = (operands.first()?, operands.get(1).map_or(&[][..], Vec::as_slice));
    let rows = rows.map(|rows| rows.max(1));
    let row = |index| a.iter().skip(index).step_by(rows[0]);
    // The low halves of all components, then the high ones.
    let halves = |wide: fn(Number, Number) -> u128| {
        let half = |part| a.iter().zip(b).map(move |(a, b)| Raw::Bits((wide(*a, *b) >> (part * a.width())) as u64));
        half(0).chain(half(1)).collect()
    };
    Some(match op {
        Any => vec![a.iter().any(|it| it.is_true()).into()],
        All => vec![a.iter().all(|it| it.is_true()).into()],
        Dot => vec![dot(a, b).into()],
        VectorTimesMatrix => b.chunks(rows[1]).map(|column| dot(a, column).into()).collect(),
        MatrixTimesVector => (0..rows[0]).map(|index| dot(row(index), b).into()).collect(),
        MatrixTimesMatrix => {
            b.chunks(rows[1]).flat_map(|column| (0..rows[0]).map(move |index| dot(row(index), column).into())).collect()
        }
        OuterProduct => b.iter().flat_map(|b| a.iter().map(|a| (a.float() * b.float()).into())).collect(),
        Transpose => (0..rows[0]).flat_map(row).map(|it| it.bits.into()).collect(),
        IAddCarry => halves(|a, b| u128::from(a.bits) + u128::from(b.bits)),
        ISubBorrow => halves(|a, b| {
            u128::from(a.bits < b.bits) << a.width() | u128::from(a.bits.wrapping_sub(b.bits)) & ((1 << a.width()) - 1)
        }),
        UMulExtended => halves(|a, b| u128::from(a.bits) * u128::from(b.bits)),
        SMulExtended => halves(|a, b| (i128::from(a.signed()) * i128::from(b.signed())).cast_unsigned()),
        Bitcast => {
            let bytes = a.iter().flat_map(|it| it.bits.to_le_bytes().into_iter().take(it.scalar.bytes as usize));
            bytes.collect::<Vec<_>>().chunks(result_width as usize / 8).map(|it| little_endian(it).into()).collect()
        }
        SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => {
            vec![integer_dot(op, result_width, [a, b], operands.get(2).and_then(|sum| sum.first()))]
        }
        _ => return None,
    })
}

fn integer_dot(op: Op, width: u32, [a, b]: [&[Number]; 2], accumulator: Option<&Number>) -> Raw {
    let signed = [!matches!(op, Op::UDot | Op::UDotAccSat), matches!(op, Op::SDot | Op::SDotAccSat)];
    let widen = |it: &Number, is_signed| if is_signed { i128::from(it.signed()) } else { i128::from(it.bits) };
    // A scalar holds four bytes.
    let [a, b] = [(a, signed[0]), (b, signed[1])].map(|(operand, is_signed)| match operand {
        [packed] => {
            let bytes = (packed.bits as u32).to_le_bytes();
            bytes.map(|byte| if is_signed { byte.cast_signed().into() } else { byte.into() }).to_vec()
        }
        _ => operand.iter().map(|it| widen(it, is_signed)).collect::<Vec<i128>>(),
    });
    let sum = a.iter().zip(b).fold(0i128, |sum, (a, b)| sum.wrapping_add(a.wrapping_mul(b)));
    let (least, most) = if signed[0] { (-1 << (width - 1), (1 << (width - 1)) - 1) } else { (0, (1 << width) - 1) };
    Raw::Bits(accumulator.map_or(sum, |it| sum.saturating_add(widen(it, signed[0])).clamp(least, most)) as u64)
}
