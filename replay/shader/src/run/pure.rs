//! The instructions whose result depends on their operands alone.

use super::program::{Program, Ty};
use super::value::{Number, Raw, State, Value, state_after};
use super::{Result, arithmetic, glsl, malformed};
use spirv::{FPRoundingMode, GlslStd450Op, Op, StorageClass};

pub const UNSUPPORTED: &str = "Framelight's debugger does not support it";
/// In an operand of arithmetic. A matrix has at most 16, and products multiply.
const MOST_NUMBERS: usize = 256;

/// How many of an instruction's operands are ids. Literals follow.
pub fn id_count(op: Op, operands: usize) -> usize {
    match op {
        Op::CompositeExtract => 1,
        Op::CompositeInsert | Op::VectorShuffle | Op::SDot | Op::UDot | Op::SUDot => 2,
        Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => 3,
        _ => operands,
    }
}

/// Whether it only moves values about, so that it does no harm if some are undefined.
pub fn only_moves(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        CompositeExtract | CompositeInsert | CompositeConstruct | CompositeConstructReplicateEXT | VectorShuffle
    ) || matches!(
        op,
        CopyObject | CopyLogical | Select | VectorExtractDynamic | VectorInsertDynamic | Bitcast | ExpectKHR
    )
}

pub fn compute(program: &Program, op: Op, ty: u32, operands: &[Value], literals: &[u32]) -> Result<Value> {
    let operand = |index: usize| operands.get(index).ok_or_else(malformed);
    let is_vector = matches!(program.ty(ty), Ty::Vector(..));
    Ok(match op {
        Op::Undef => program.zeros(ty, State::Unset)?,
        Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => operand(0)?.clone(),
        Op::CompositeExtract => operand(0)?.at(literals).ok_or_else(malformed)?.clone(),
        Op::CompositeInsert => {
            let mut whole = operand(1)?.clone();
            *whole.at_mut(literals).ok_or_else(malformed)? = operand(0)?.clone();
            whole
        }
        Op::CompositeConstruct if is_vector => {
            Value::Composite(operands.iter().flat_map(Value::parts).cloned().collect())
        }
        Op::CompositeConstruct => Value::Composite(operands.to_vec()),
        Op::CompositeConstructReplicateEXT => {
            program.check_size(ty)?;
            program.check_fit(program.part(ty, 0)?, operand(0)?)?;
            Value::Composite(vec![operand(0)?.clone(); program.length(ty).unwrap_or(0) as usize])
        }
        Op::VectorShuffle => {
            if operands.iter().flat_map(Value::parts).any(|it| matches!(it, Value::Composite(_)))
                || program.parts(program.part(ty, 0)?) > 1
            {
                return Err(malformed());
            }
            let (all, unset) = (
                [operand(0)?.parts(), operand(1)?.parts()].concat(),
                program.zeros(program.part(ty, 0)?, State::Unset)?,
            );
            Value::Composite(literals.iter().map(|index| all.get(*index as usize).unwrap_or(&unset).clone()).collect())
        }
        Op::VectorExtractDynamic => match operand(0)?.parts().get(operand(1)?.number()?.bits as usize) {
            Some(part) => part.clone().chosen_by(operand(1)?.number()?),
            None => program.zeros(ty, State::Unset)?,
        },
        Op::VectorInsertDynamic => {
            let mut whole = operand(0)?.clone();
            if let Some(part) = whole.at_mut(&[operand(2)?.number()?.bits as u32]) {
                *part = operand(1)?.clone();
            }
            whole
        }
        Op::Select => {
            let choose = |condition: &Value, index: Option<usize>| {
                let chosen = operand(if condition.number()?.is_true() { 1 } else { 2 })?;
                let chosen = index.map_or(Some(chosen), |index| chosen.parts().get(index)).ok_or_else(malformed)?;
                Result::<_>::Ok(chosen.clone().chosen_by(condition.number()?))
            };
            match operand(0)? {
                Value::Composite(conditions) => Value::Composite(
                    conditions.iter().zip(0..).map(|(it, index)| choose(it, Some(index))).collect::<Result<_>>()?,
                ),
                condition => choose(condition, None)?,
            }
        }
        // Each component keeps its own state, as programs move half-filled registers about this way.
        Op::Bitcast if operand(0)?.numbers().len() as u64 == program.scalars(ty) => {
            let mut numbers = operand(0)?.numbers().into_iter();
            program.build(ty, &mut |_| numbers.next().map(|it| (Raw::Bits(it.bits), it.state)).ok_or_else(malformed))?
        }
        _ => {
            let rows = [0, 1]
                .map(|index| operands.get(index).and_then(|it| it.parts().first()).map_or(1, |it| it.parts().len()));
            on_numbers(
                program,
                ty,
                operands,
                |width, it| arithmetic::component(op, width, it),
                |width, it| arithmetic::whole(op, width, it, rows),
            )?
        }
    })
}

pub fn extended(program: &Program, op: GlslStd450Op, ty: u32, operands: &[Value]) -> Result<Value> {
    on_numbers(program, ty, operands, |_, it| glsl::component(op, it), |_, it| glsl::whole(op, it))
}

/// The instructions of SPV_AMD_shader_trinary_minmax: the least, the greatest and the middle, of three kinds of number.
pub fn of_three(program: &Program, number: u32, ty: u32, operands: &[Value]) -> Result<Value> {
    use GlslStd450Op::*;
    let component = |_: u32, [a, b, c, _]: [Number; 4]| {
        let [min, max] = [[FMin, FMax], [UMin, UMax], [SMin, SMax]][number.checked_sub(1)? as usize % 3];
        let of = |op, x: Number, y| Some(Number::new(x.scalar, glsl::component(op, [x, y, y, y])?, x.state));
        let result = match number {
            1..=3 => of(min, of(min, a, b)?, c),
            4..=6 => of(max, of(max, a, b)?, c),
            7..=9 => of(max, of(min, a, b)?, of(min, of(max, a, b)?, c)?),
            _ => None,
        };
        result.map(|it| Raw::Bits(it.bits))
    };
    on_numbers(program, ty, operands, component, |_, _| None)
}

/// Redoes a conversion between floats that was to round towards zero, up or down.
pub fn round(converted: &Value, exact: &Value, mode: FPRoundingMode) -> Value {
    let redo = |(mut number, exact): (Number, Number)| {
        let is_outward = match mode {
            FPRoundingMode::RTE => return Value::Number(number),
            FPRoundingMode::RTZ => false,
            mode => (mode == FPRoundingMode::RTP) == (exact.float() > 0.0),
        };
        let (own, exact) = (number.float().abs(), exact.float().abs());
        number.bits = number.bits + u64::from(is_outward && own < exact) - u64::from(!is_outward && own > exact);
        Value::Number(number)
    };
    let mut parts: Vec<_> = converted.numbers().into_iter().zip(exact.numbers()).map(redo).collect();
    if parts.len() == 1 { parts.remove(0) } else { Value::Composite(parts) }
}

/// Each of the two is given the width of the result's first scalar, and answers only for the instructions that it knows.
fn on_numbers(
    program: &Program,
    ty: u32,
    operands: &[Value],
    component: impl Fn(u32, [Number; 4]) -> Option<Raw>,
    whole: impl FnOnce(u32, &[Vec<Number>]) -> Option<Vec<Raw>>,
) -> Result<Value> {
    let operands: Vec<_> = operands.iter().map(Value::numbers).collect();
    if operands.iter().any(|numbers| numbers.len() > MOST_NUMBERS) {
        return Err(malformed());
    }
    let filler = *operands.first().and_then(|first| first.first()).ok_or(UNSUPPORTED)?;
    let width = match (program.scalar_of(ty), program.ty(ty)) {
        (Some(scalar), _) => 8 * scalar.bytes,
        (_, Ty::Pointer(StorageClass::PhysicalStorageBuffer, _)) => 64,
        // It gives something other than numbers, or nothing.
        _ => return Err(UNSUPPORTED.into()),
    };
    if let Some(results) = whole(width, &operands) {
        return program.build_from(ty, results, state_after(operands.iter().flatten()));
    }
    let mut indices = 0..;
    program.build(ty, &mut |_| {
        let index = indices.next().unwrap_or(0);
        // A scalar goes with every component.
        let of = |operand: usize| operands.get(operand).and_then(|it| it.get(index).or(it.first())).copied();
        let numbers = [0, 1, 2, 3].map(of);
        let raw = component(width, numbers.map(|it| it.unwrap_or(filler))).ok_or(UNSUPPORTED)?;
        Ok((raw, state_after(numbers.iter().flatten())))
    })
}
