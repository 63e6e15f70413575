//! Operators on scalars, vectors and matrices.

use super::{Result, brief, wrong};
use framelight_protocol::Data;
use std::cmp::Ordering;

/// A vector holds if any of its components does, which is what `isnan(color)` is meant to ask.
pub fn truth(value: &Data) -> Result<bool> {
    match value {
        Data::List(items) => items.iter().try_fold(false, |any, item| Ok(any || truth(item)?)),
        scalar => Ok(float(scalar)? != 0.0),
    }
}

pub fn float(value: &Data) -> Result<f64> {
    match *value {
        Data::Bool(truth) => Ok(u8::from(truth).into()),
        Data::Int(number) => Ok(number as f64),
        Data::Uint(number) => Ok(number as f64),
        Data::Float(number) => Ok(number.into()),
        Data::Double(number) => Ok(number),
        _ => Err(wrong(format!("{} is not a number", brief(value)))),
    }
}

pub fn integer(value: &Data) -> Option<i128> {
    match *value {
        Data::Bool(truth) => Some(truth.into()),
        Data::Int(number) => Some(number.into()),
        Data::Uint(number) => Some(number.into()),
        _ => None,
    }
}

/// Applies `scalar` to each component. A scalar goes with each of a vector's.
pub fn pairwise(left: &Data, right: &Data, scalar: &dyn Fn(&Data, &Data) -> Result<Data>) -> Result<Data> {
    let items: Result<Vec<Data>> = match (left, right) {
        (Data::List(lefts), Data::List(rights)) if lefts.len() != rights.len() => {
            Err(wrong(format!("{} and {} differ in size", brief(left), brief(right))))
        }
        (Data::List(lefts), Data::List(rights)) => {
            lefts.iter().zip(rights).map(|(left, right)| pairwise(left, right, scalar)).collect()
        }
        (Data::List(lefts), _) => lefts.iter().map(|left| pairwise(left, right, scalar)).collect(),
        (_, Data::List(rights)) => rights.iter().map(|right| pairwise(left, right, scalar)).collect(),
        _ => return scalar(left, right),
    };
    items.map(Data::List)
}

pub fn binary(operator: &str, left: &Data, right: &Data) -> Result<Data> {
    let is_matrix = |items: &[Data]| matches!(items.first(), Some(Data::List(_)));
    match (operator, left, right) {
        ("==" | "!=", ..) => {
            let differs = truth(&pairwise(left, right, &|left, right| scalar("!=", left, right))?)?;
            Ok(Data::Bool(differs == (operator == "!=")))
        }
        ("*", Data::List(_), Data::List(columns)) if is_matrix(columns) => {
            columns.iter().map(|column| dot(left, column)).collect::<Result<_>>().map(Data::List)
        }
        ("*", Data::List(columns), Data::List(_)) if is_matrix(columns) => dot(left, right),
        _ => pairwise(left, right, &|left, right| scalar(operator, left, right)),
    }
}

/// The sum of the items' products. Of a matrix's columns and a vector, that is their product.
pub fn dot(left: &Data, right: &Data) -> Result<Data> {
    match (left, right) {
        (Data::List(lefts), Data::List(rights)) if lefts.len() == rights.len() => (lefts.iter().zip(rights))
            .try_fold(Data::Int(0), |sum, (left, right)| binary("+", &sum, &binary("*", left, right)?)),
        (Data::List(_), _) | (_, Data::List(_)) => {
            Err(wrong(format!("{} and {} differ in size", brief(left), brief(right))))
        }
        _ => scalar("*", left, right),
    }
}

/// Beside a 32-bit float the other operand is rounded to one, so that `x == 0.1` means what it does in the shader.
pub fn on_floats(left: &Data, right: &Data, apply: impl Fn(f64, f64) -> f64) -> Result<Data> {
    let [a, b] = floats(left, right)?;
    Ok(if is_single(left, right) { Data::Float(apply(a, b) as f32) } else { Data::Double(apply(a, b)) })
}

fn is_single(left: &Data, right: &Data) -> bool {
    matches!(left, Data::Float(_)) || matches!(right, Data::Float(_))
}

fn floats(left: &Data, right: &Data) -> Result<[f64; 2]> {
    let round = |number: f64| if is_single(left, right) { (number as f32).into() } else { number };
    Ok([float(left)?, float(right)?].map(round))
}

fn scalar(operator: &str, left: &Data, right: &Data) -> Result<Data> {
    let integers = integer(left).zip(integer(right));
    let [a, b] = floats(left, right)?;
    let order = integers.map_or(a.partial_cmp(&b), |(a, b)| Some(a.cmp(&b)));
    match (operator, integers) {
        ("!=", _) => Ok(Data::Bool(order.is_none_or(Ordering::is_ne))),
        ("<", _) => Ok(Data::Bool(order.is_some_and(Ordering::is_lt))),
        ("<=", _) => Ok(Data::Bool(order.is_some_and(Ordering::is_le))),
        (">", _) => Ok(Data::Bool(order.is_some_and(Ordering::is_gt))),
        (">=", _) => Ok(Data::Bool(order.is_some_and(Ordering::is_ge))),
        (_, Some((a, b))) => on_integers(operator, a, b),
        ("+", _) => on_floats(left, right, |a, b| a + b),
        ("-", _) => on_floats(left, right, |a, b| a - b),
        ("*", _) => on_floats(left, right, |a, b| a * b),
        ("/", _) => on_floats(left, right, |a, b| a / b),
        ("%", _) => on_floats(left, right, |a, b| a % b),
        _ => Err(wrong(format!("`{operator}` needs integers"))),
    }
}

/// A recording does not say how wide an integer is, so nothing wraps.
fn on_integers(operator: &str, a: i128, b: i128) -> Result<Data> {
    let shift = u32::try_from(b).ok().filter(|shift| *shift < 64);
    let result = match operator {
        "+" => Some(a + b),
        "-" => Some(a - b),
        "*" => a.checked_mul(b),
        "/" => a.checked_div(b),
        "%" => a.checked_rem(b),
        "&" => Some(a & b),
        "|" => Some(a | b),
        "^" => Some(a ^ b),
        "<<" => shift.map(|shift| a << shift),
        _ => shift.map(|shift| a >> shift),
    };
    let fit = |result| i64::try_from(result).map(Data::Int).or(u64::try_from(result).map(Data::Uint)).ok();
    result.and_then(fit).ok_or_else(|| wrong(format!("{a} {operator} {b} has no value among the 64-bit integers")))
}
