//! The names that GLSL and HLSL have for scalars, vectors and matrices.

use framelight_shader::ScalarKind::{Bool, Float, Int, Uint};
use framelight_shader::{Scalar, ScalarKind, Type};

/// Each with the prefix of its GLSL vectors and matrices. HLSL puts `3` or `3x4` after the name instead.
const SCALARS: &[(&[&str], &[&str], ScalarKind, u32)] = &[
    (&["float", "float32_t"], &["", "f32"], Float, 4),
    (&["half", "float16_t"], &["f16"], Float, 2),
    (&["double", "float64_t"], &["d", "f64"], Float, 8),
    (&["int", "int32_t"], &["i", "i32"], Int, 4),
    (&["uint", "uint32_t", "dword"], &["u", "u32"], Uint, 4),
    (&["byte", "int8_t"], &["i8"], Int, 1),
    (&["ubyte", "uint8_t"], &["u8"], Uint, 1),
    (&["short", "int16_t"], &["i16"], Int, 2),
    (&["ushort", "uint16_t"], &["u16"], Uint, 2),
    (&["long", "int64_t"], &["i64"], Int, 8),
    (&["ulong", "uint64_t"], &["u64"], Uint, 8),
    (&["bool"], &["b"], Bool, 4),
];

pub fn built_in(name: &str) -> Option<Type> {
    if name == "address" {
        return Some(Type::Address);
    }
    SCALARS.iter().find_map(|&(names, prefixes, kind, bytes)| {
        let scalar = Scalar { kind, bytes };
        let hlsl = names.iter().filter_map(|it| name.strip_prefix(it)).find_map(|rest| match sides(rest)?[..] {
            [] | [1] => Some(Type::Scalar(scalar)),
            [count] => Some(Type::Vector { scalar, count }),
            [rows @ 2..=4, columns @ 2..=4] => Some(Type::Matrix { scalar, columns, rows }),
            _ => None,
        });
        hlsl.or_else(|| {
            prefixes.iter().filter_map(|it| name.strip_prefix(it)).find_map(|rest| {
                match (rest.get(..3)?, &sides(rest.get(3..)?)?[..]) {
                    ("vec", &[count @ 2..=4]) => Some(Type::Vector { scalar, count }),
                    ("mat", &[side @ 2..=4]) => Some(Type::Matrix { scalar, columns: side, rows: side }),
                    ("mat", &[columns @ 2..=4, rows @ 2..=4]) => Some(Type::Matrix { scalar, columns, rows }),
                    _ => None,
                }
            })
        })
    })
}

/// The numbers of `3` or `3x4`.
fn sides(text: &str) -> Option<Vec<u32>> {
    let side = |digit: &str| digit.parse().ok().filter(|side| (1..=4).contains(side));
    if text.is_empty() { Some(Vec::new()) } else { text.split('x').map(side).collect() }
}
