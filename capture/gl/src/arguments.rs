//! A call's slots as values, with enums by name and short arrays followed.

use crate::objects::{Objects, kind_of_parameter};
use crate::os;
use crate::tables::{Function, Parameter, flags_of, name_of};
use framelight_state::gl::{Fields, Scalar, Value};

const MOST_ELEMENTS: usize = 64;
const LONGEST_TEXT: usize = 1 << 20;

/// A negative length, or 0, is that of a C string.
pub fn text_at(address: u64, length: i32) -> String {
    let mut bytes = if length > 0 { os::read(address, LONGEST_TEXT.min(length as usize)) } else { Vec::new() };
    while length <= 0 && bytes.len() < LONGEST_TEXT {
        let more = os::read(address.wrapping_add(bytes.len() as u64), 256);
        let end = more.iter().position(|byte| *byte == 0);
        bytes.extend(&more[..end.unwrap_or(more.len())]);
        if end.is_some() || more.is_empty() {
            break;
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// `lengths` may be null.
pub fn texts_at(addresses: u64, count: i32, lengths: u64) -> Vec<String> {
    let count = count.clamp(0, 4096) as usize;
    let (addresses, lengths) = (os::read(addresses, 8 * count), os::read(lengths, 4 * count));
    let length = |index: usize| lengths.as_chunks().0.get(index).map_or(-1, |bytes| i32::from_ne_bytes(*bytes));
    let text = |(index, address): (usize, &[u8; 8])| match length(index) {
        0 => String::new(),
        length => text_at(u64::from_ne_bytes(*address), length),
    };
    addresses.as_chunks().0.iter().enumerate().map(text).collect()
}

pub struct Arguments<'a> {
    pub function: &'static Function,
    pub slots: &'a [u64],
    pub objects: Option<&'a Objects>,
}

impl Arguments<'_> {
    pub fn fields(&self) -> Fields {
        let pairs = self.function.parameters.iter().zip(self.slots);
        pairs.map(|(parameter, slot)| (parameter.name.into(), self.value(parameter, *slot))).collect()
    }

    pub fn value(&self, parameter: &Parameter, slot: u64) -> Value {
        let kind = kind_of_parameter(parameter.name).filter(|_| parameter.scalar == "u32");
        match (parameter.pointers, parameter.scalar, kind.zip(self.objects)) {
            (0, "void", _) => Value::Null,
            (0, "bool", _) => Value::Bool(slot as u8 != 0),
            (0, "flags", _) => Value::Flags(flags_of(parameter.group, slot as u32)),
            (0, "opaque", _) => Value::Pointer(slot),
            (0, _, Some((kind, objects))) => Value::Object(objects.get(kind, slot as u32)),
            (0, ..) => match self.scalar(parameter, slot) {
                Scalar::Int(it) => Value::Int(it),
                Scalar::Uint(it) => Value::Uint(it),
                Scalar::Float(it) => Value::Float(it),
                Scalar::Double(it) => Value::Double(it),
                Scalar::Enum(it) | Scalar::Text(it) => Value::Enum(it),
            },
            (_, "void", _) if matches!(parameter.name, "indices" | "pointer" | "indirect") => Value::Pointer(slot),
            _ if slot == 0 => Value::Null,
            _ => self.pointed_at(parameter, slot).unwrap_or(Value::Pointer(slot)),
        }
    }

    fn number(&self, name: &str) -> Option<i32> {
        self.function.argument(self.slots, name).map(|slot| slot as i32)
    }

    fn pname(&self) -> String {
        self.number("pname").map(|value| name_of("", value as u32)).unwrap_or_default()
    }

    /// Some enums are passed as numbers.
    fn is_enum(&self, parameter: &Parameter) -> bool {
        let words = ["FILTER", "WRAP", "MODE", "FUNC", "SWIZZLE", "COMBINE", "_SRC", "OPERAND"];
        let is_set_to_one = |pname: String| words.iter().any(|word| pname.contains(word)) && !pname.contains("MODEL");
        parameter.scalar == "enum"
            || parameter.name == "internalformat"
            || matches!(parameter.name, "param" | "params") && is_set_to_one(self.pname())
    }

    fn scalar(&self, parameter: &Parameter, slot: u64) -> Scalar {
        let group = match parameter.name {
            "mode" if self.function.name.contains("Draw") && !self.function.name.contains("Buffer") => "PrimitiveType",
            name if name.contains("factor") || self.function.name.starts_with("glBlendFunc") => "BlendingFactor",
            _ => parameter.group,
        };
        match parameter.scalar {
            "f32" if self.is_enum(parameter) => Scalar::Enum(name_of("", f32::from_bits(slot as u32) as u32)),
            "f32" => Scalar::Float(f32::from_bits(slot as u32)),
            "f64" => Scalar::Double(f64::from_bits(slot)),
            _ if self.is_enum(parameter) => Scalar::Enum(name_of(group, slot as u32)),
            signed => {
                let unused = 64 - 8 * size_of_scalar(signed).unwrap_or(8) as u32;
                match signed.starts_with('i') {
                    true => Scalar::Int((slot as i64) << unused >> unused),
                    false => Scalar::Uint(slot << unused >> unused),
                }
            }
        }
    }

    fn pointed_at(&self, parameter: &Parameter, address: u64) -> Option<Value> {
        match (parameter.pointers, parameter.scalar) {
            (1, "char") => {
                let is_given = !self.function.name.starts_with("glGet");
                Some(Value::Text(text_at(address, self.number("length").filter(|_| is_given).unwrap_or(-1))))
                    .filter(|_| is_given || !parameter.length.contains("buf"))
            }
            (2, "char") => {
                let lengths = self.function.argument(self.slots, "length").unwrap_or(0);
                Some(Value::Array(
                    texts_at(address, self.number("count")?, lengths).into_iter().map(Scalar::Text).collect(),
                ))
            }
            (1, scalar) => {
                let (size, count) = (size_of_scalar(scalar)?, self.count(parameter)?.min(MOST_ELEMENTS));
                let bytes = Some(os::read(address, size * count)).filter(|bytes| bytes.len() == size * count)?;
                let slot = |bytes: &[u8]| bytes.iter().rfold(0, |slot, byte| slot << 8 | u64::from(*byte));
                Some(Value::Array(bytes.chunks(size).map(|bytes| self.scalar(parameter, slot(bytes))).collect()))
            }
            _ => None,
        }
    }

    fn count(&self, parameter: &Parameter) -> Option<usize> {
        let factor = |text: &str| text.parse().ok().or_else(|| usize::try_from(self.number(text)?).ok());
        match parameter.length.strip_prefix("COMPSIZE(").map(|rest| rest.trim_end_matches(')')) {
            None => parameter.length.split('*').map(factor).try_fold(1usize, |all, it| Some(all.saturating_mul(it?))),
            Some("pname") => {
                let pname = self.pname();
                let has = |words: &str| words.split(' ').any(|word| pname.ends_with(word));
                let is_vector =
                    has("COLOR AMBIENT DIFFUSE SPECULAR EMISSION POSITION PLANE GL_VIEWPORT _BOX SWIZZLE_RGBA");
                Some(
                    [(has("_MATRIX"), 16), (is_vector, 4), (has("DIRECTION"), 3)]
                        .iter()
                        .find(|it| it.0)
                        .map_or(1, |it| it.1),
                )
            }
            Some("buffer") => Some(if name_of("", self.number("buffer")? as u32) == "GL_COLOR" { 4 } else { 1 }),
            Some(_) if self.function.name.contains("MultiDraw") => factor("drawcount").or_else(|| factor("primcount")),
            Some(_) => None,
        }
    }
}

fn size_of_scalar(scalar: &str) -> Option<usize> {
    match scalar {
        "enum" | "flags" => Some(4),
        "bool" | "char" => Some(1),
        _ => scalar[1..].parse::<usize>().ok().map(|bits| bits / 8),
    }
}
