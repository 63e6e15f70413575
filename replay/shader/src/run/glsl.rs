//! The instructions of GLSL.std.450 that compute numbers from numbers.

use super::arithmetic::dot;
use super::value::{Number, Raw};
use spirv::GlslStd450Op as Op;

/// As [`super::arithmetic::component`].
pub fn component(op: Op, [a, b, c, _]: [Number; 4]) -> Option<Raw> {
    use Op::*;
    let (x, y, z) = (a.float(), b.float(), c.float());
    let highest = |bits: u64| Raw::from(63 - i64::from(bits.leading_zeros()));
    Some(Raw::Float(match op {
        Round | RoundEven => x.round_ties_even(),
        Trunc => x.trunc(),
        FAbs => x.abs(),
        FSign => f64::from(i8::from(x > 0.0) - i8::from(x < 0.0)),
        Floor => x.floor(),
        Ceil => x.ceil(),
        Fract => x - x.floor(),
        Radians => x.to_radians(),
        Degrees => x.to_degrees(),
        Sin => x.sin(),
        Cos => x.cos(),
        Tan => x.tan(),
        Asin => x.asin(),
        Acos => x.acos(),
        Atan => x.atan(),
        Sinh => x.sinh(),
        Cosh => x.cosh(),
        Tanh => x.tanh(),
        Asinh => x.asinh(),
        Acosh => x.acosh(),
        Atanh => x.atanh(),
        Atan2 => x.atan2(y),
        // GPUs take the logarithm of the base, so a negative one gives a NaN even with a whole exponent.
        Pow if x < 0.0 => f64::NAN,
        Pow => x.powf(y),
        Exp => x.exp(),
        Log => x.ln(),
        Exp2 => x.exp2(),
        Log2 => x.log2(),
        Sqrt => x.sqrt(),
        InverseSqrt => 1.0 / x.sqrt(),
        FMin | NMin => x.min(y),
        FMax | NMax => x.max(y),
        FClamp | NClamp => x.max(y).min(z),
        FMix => x * (1.0 - z) + y * z,
        Step => f64::from(u8::from(y >= x)),
        SmoothStep => {
            let share = ((z - x) / (y - x)).max(0.0);
            share.min(1.0).powi(2) * (3.0 - 2.0 * share.min(1.0))
        }
        Fma => x.mul_add(y, z),
        Ldexp => scale(x, b.signed()),
        SAbs => return Some(a.signed().wrapping_abs().into()),
        SSign => return Some(a.signed().signum().into()),
        UMin => return Some(a.bits.min(b.bits).into()),
        UMax => return Some(a.bits.max(b.bits).into()),
        SMin => return Some(a.signed().min(b.signed()).into()),
        SMax => return Some(a.signed().max(b.signed()).into()),
        UClamp => return Some(a.bits.max(b.bits).min(c.bits).into()),
        SClamp => return Some(a.signed().max(b.signed()).min(c.signed()).into()),
        FindILsb => return Some(highest(a.bits & a.bits.wrapping_neg())),
        FindUMsb => return Some(highest(a.bits)),
        FindSMsb => return Some(highest(a.signed().max(!a.signed()).cast_unsigned())),
        _ => return None,
    }))
}

/// In two steps, as the power alone may be beyond a double.
fn scale(number: f64, exponent: i64) -> f64 {
    let exponent = exponent.clamp(-2046, 2046) as i32;
    number * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
}

/// As [`super::arithmetic::whole`].
pub fn whole(op: Op, operands: &[Vec<Number>]) -> Option<Vec<Raw>> {
    use Op::*;
    let [a, b, c] = [0, 1, 2].map(|index| operands.get(index).map_or(&[][..], Vec::as_slice));
    let floats = |numbers: &[Number]| numbers.iter().map(|it| it.float()).collect::<Vec<_>>();
    let (x, y, first) = (floats(a), floats(b), *a.first()?);
    let mixed = |of_x: f64, of_y: f64| x.iter().zip(&y).map(|(x, y)| of_x * x + of_y * y).collect::<Vec<_>>();
    let pack = |width: u32, least: f64| {
        let most = f64::from((1u32 << (width - u32::from(least < 0.0))) - 1);
        let field =
            |x: &f64| ((x.clamp(least, 1.0) * most).round_ties_even() as i64).cast_unsigned() & ((1 << width) - 1);
        Some(vec![x.iter().rev().fold(0, |all, x| all << width | field(x)).into()])
    };
    let fields = |width: u32| (0..32 / width).map(move |index| first.bits << (64 - width * (index + 1)));
    let unsigned =
        |width: u32| fields(width).map(|it| (it >> (64 - width)) as f64 / f64::from((1u32 << width) - 1)).collect();
    let signed = |width: u32| {
        let most = f64::from((1u32 << (width - 1)) - 1);
        fields(width).map(|it| ((it.cast_signed() >> (64 - width)) as f64 / most).max(-1.0)).collect()
    };
    let result: Vec<f64> = match op {
        Length => vec![dot(a, a).sqrt()],
        Distance => vec![mixed(1.0, -1.0).iter().map(|it| it * it).sum::<f64>().sqrt()],
        Normalize => x.iter().map(|x| x / dot(a, a).sqrt()).collect(),
        Cross if x.len() == 3 && y.len() == 3 => {
            [(1, 2), (2, 0), (0, 1)].map(|(i, j)| x[i] * y[j] - x[j] * y[i]).to_vec()
        }
        FaceForward => x.iter().map(|x| if dot(c, b) < 0.0 { *x } else { -x }).collect(),
        Reflect => mixed(1.0, -2.0 * dot(a, b)),
        Refract => {
            let (ratio, cosine) = (c.first()?.float(), dot(a, b));
            let square = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
            if square < 0.0 { vec![0.0; x.len()] } else { mixed(ratio, -ratio * cosine - square.sqrt()) }
        }
        Determinant if x.len() <= 16 => vec![determinant(&x)],
        MatrixInverse if x.len() <= 16 => {
            let (side, whole) = (x.len().isqrt(), determinant(&x));
            (0..x.len()).map(|at| cofactor(&x, at % side, at / side) / whole).collect()
        }
        ModfStruct => {
            x.iter().map(|x| if x.is_infinite() { 0.0 } else { x.fract() }).chain(x.iter().map(|x| x.trunc())).collect()
        }
        FrexpStruct => {
            let exponent = |x: &f64| if x.is_normal() { (x.to_bits() >> 52 & 0x7ff).cast_signed() - 1022 } else { 0 };
            return Some(
                x.iter().map(|x| scale(*x, -exponent(x)).into()).chain(x.iter().map(|x| exponent(x).into())).collect(),
            );
        }
        PackSnorm4x8 => return pack(8, -1.0),
        PackUnorm4x8 => return pack(8, 0.0),
        PackSnorm2x16 => return pack(16, -1.0),
        PackUnorm2x16 => return pack(16, 0.0),
        PackHalf2x16 => {
            return Some(vec![
                x.iter().rev().fold(0, |all, x| all << 16 | u64::from(half::f16::from_f64(*x).to_bits())).into(),
            ]);
        }
        PackDouble2x32 => return Some(vec![(first.bits | a.get(1)?.bits << 32).into()]),
        UnpackDouble2x32 => return Some(vec![first.bits.into(), (first.bits >> 32).into()]),
        UnpackSnorm4x8 => signed(8),
        UnpackUnorm4x8 => unsigned(8),
        UnpackSnorm2x16 => signed(16),
        UnpackUnorm2x16 => unsigned(16),
        UnpackHalf2x16 => fields(16).map(|it| half::f16::from_bits((it >> 48) as u16).into()).collect(),
        _ => return None,
    };
    Some(result.into_iter().map(Raw::Float).collect())
}

/// Of a square matrix, by columns.
fn determinant(matrix: &[f64]) -> f64 {
    if matrix.is_empty() {
        1.0
    } else {
        (0..matrix.len().isqrt()).map(|row| matrix[row] * cofactor(matrix, 0, row)).sum()
    }
}

fn cofactor(matrix: &[f64], column: usize, row: usize) -> f64 {
    let side = matrix.len().isqrt();
    let rest = matrix.iter().enumerate().filter(|(at, _)| at / side != column && at % side != row).map(|(_, it)| *it);
    determinant(&rest.collect::<Vec<_>>()) * if (column + row).is_multiple_of(2) { 1.0 } else { -1.0 }
}
