//! The functions that an expression can call.

use super::arithmetic::{binary, dot, float, integer, on_floats, pairwise, truth};
use super::{ExpressionError, Result, wrong};
use framelight_protocol::Data;

const NAMES: &str = "abs all any ceil clamp cos distance dot f32 float floor fract i32 int isinf isnan length max min \
    mix normalize pow saturate sin sqrt u32 uint";

pub fn check_name(name: &str) -> Result<()> {
    if NAMES.split(' ').any(|known| known == name) || vector_type(name).is_some() {
        return Ok(());
    }
    let known = NAMES.replace(' ', ", ");
    Err(ExpressionError::Syntax(format!("there is no function `{name}`; there are: {known}, vec2, vec3, vec4")))
}

pub fn call(name: &str, arguments: &[Data]) -> Result<Data> {
    if let Some((conversion, size)) = vector_type(name) {
        return call(conversion, &[vector(size, arguments)?]);
    }
    let each = |value: &Data, apply: &dyn Fn(&Data) -> Result<Data>| pairwise(value, value, &|it, _| apply(it));
    let math = |value: &Data, apply: fn(f64) -> f64| each(value, &|it| on_floats(it, it, |number, _| apply(number)));
    let length = |value: &Data| math(&dot(value, value)?, f64::sqrt);
    let choose = |order: &str, left: &Data, right: &Data| {
        pairwise(left, right, &|a, b| Ok(if truth(&binary(order, b, a)?)? { b } else { a }.clone()))
    };
    match (name, arguments) {
        ("abs", [value]) => choose(">", value, &binary("*", value, &Data::Int(-1))?),
        ("any", [value]) => truth(value).map(Data::Bool),
        ("all", [value]) => Ok(Data::Bool(!truth(&each(value, &|it| Ok(Data::Bool(!truth(it)?)))?)?)),
        ("isnan", [value]) => each(value, &|it| Ok(Data::Bool(float(it)?.is_nan()))),
        ("isinf", [value]) => each(value, &|it| Ok(Data::Bool(float(it)?.is_infinite()))),
        ("float" | "f32", [value]) => each(value, &|it| Ok(Data::Float(float(it)? as f32))),
        ("int" | "i32", [value]) => each(value, &|it| Ok(Data::Int((whole(it)? as i32).into()))),
        ("uint" | "u32", [value]) => each(value, &|it| Ok(Data::Uint((whole(it)? as u32).into()))),
        ("ceil", [value]) => math(value, f64::ceil),
        ("floor", [value]) => math(value, f64::floor),
        ("fract", [value]) => math(value, |number| number - number.floor()),
        ("saturate", [value]) => math(value, |number| number.clamp(0.0, 1.0)),
        ("sqrt", [value]) => math(value, f64::sqrt),
        ("sin", [value]) => math(value, f64::sin),
        ("cos", [value]) => math(value, f64::cos),
        ("length", [value]) => length(value),
        ("normalize", [value]) => binary("/", value, &length(value)?),
        ("distance", [left, right]) => length(&binary("-", left, right)?),
        ("dot", [left, right]) => dot(left, right),
        ("min", [left, right]) => choose("<", left, right),
        ("max", [left, right]) => choose(">", left, right),
        ("pow", [base, exponent]) => pairwise(base, exponent, &|a, b| on_floats(a, b, f64::powf)),
        ("clamp", [value, low, high]) => choose("<", &choose(">", value, low)?, high),
        ("mix", [from, to, share]) => binary("+", from, &binary("*", &binary("-", to, from)?, share)?),
        _ => Err(wrong(format!("`{name}` does not take {} arguments", arguments.len()))),
    }
}

fn whole(value: &Data) -> Result<i128> {
    integer(value).map_or_else(|| Ok(float(value)? as i128), Ok)
}

/// Of `vec3`, `ivec3`, `vec3f`, `float3` and their like: the function that converts each component, and the size.
fn vector_type(name: &str) -> Option<(&'static str, usize)> {
    let spellings = [
        ("vec", "", "float"),
        ("vec", "f", "float"),
        ("float", "", "float"),
        ("ivec", "", "int"),
        ("vec", "i", "int"),
        ("int", "", "int"),
        ("uvec", "", "uint"),
        ("vec", "u", "uint"),
        ("uint", "", "uint"),
    ];
    spellings.into_iter().find_map(|(prefix, suffix, conversion)| {
        let size: usize = name.strip_prefix(prefix)?.strip_suffix(suffix)?.parse().ok()?;
        (2..=4).contains(&size).then_some((conversion, size))
    })
}

/// Those of a matrix come column by column.
fn components(value: &Data) -> Vec<Data> {
    match value {
        Data::List(items) => items.iter().flat_map(components).collect(),
        scalar => vec![scalar.clone()],
    }
}

fn vector(size: usize, arguments: &[Data]) -> Result<Data> {
    match &arguments.iter().flat_map(components).collect::<Vec<_>>()[..] {
        [only] => Ok(Data::List(vec![only.clone(); size])),
        parts if parts.len() >= size => Ok(Data::List(parts[..size].into())),
        parts => Err(wrong(format!("a vector of {size} cannot be made of {} numbers", parts.len()))),
    }
}
