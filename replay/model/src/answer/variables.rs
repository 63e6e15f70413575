//! A shader's variables, read from the bytes of a buffer or of push constants.

use crate::texel::little_endian;
use framelight_protocol::{Field, Value};
use framelight_shader::{Member, Scalar, ScalarKind, Type};

/// How many elements of an array are shown. Bare numbers up to the end of a buffer are bulk data, and show fewer.
const MAX_ELEMENTS: u64 = 256;
const MAX_BULK_ELEMENTS: u64 = 32;
/// How many values one block shows in all.
const MAX_VALUES: usize = 16_384;

/// A block's bytes, which may be only the first of a range that is `size` long.
pub(crate) struct Block<'a> {
    bytes: &'a [u8],
    size: u64,
    budget: usize,
}

impl<'a> Block<'a> {
    pub fn read(ty: &Type, bytes: &'a [u8], size: u64) -> Value {
        let mut block = Self { bytes, size, budget: MAX_VALUES };
        match ty {
            // naga wraps each global in a block whose one member has no name.
            Type::Struct { members, .. } if members.len() == 1 && members[0].name.is_empty() => {
                block.value(&members[0].ty, members[0].offset.into(), members.first())
            }
            _ => block.value(ty, 0, None),
        }
    }

    /// `holder` is the innermost member around the value.
    fn value(&mut self, ty: &Type, offset: u64, holder: Option<&Member>) -> Value {
        if self.budget == 0 {
            return Value::Missing("too many values to show; export the buffer".into());
        }
        self.budget -= 1;
        if offset >= self.bytes.len() as u64 {
            return self.missing(offset);
        }
        match ty {
            Type::Scalar(scalar) => self.scalar(*scalar, offset),
            Type::Vector { scalar, count } => self.vector(*scalar, *count, offset, scalar.bytes),
            Type::Matrix { scalar, columns, rows } => {
                let [across, down] = scalar.matrix_steps(holder);
                let column = |index| self.vector(*scalar, *rows, offset + u64::from(across) * index, down);
                Value::Array((0..u64::from(*columns)).map(column).collect())
            }
            Type::Array { element, length, stride } => {
                let stride = u64::from(*stride);
                let count = length.map_or(self.size.saturating_sub(offset) / stride.max(1), u64::from);
                let is_bulk = length.is_none() && matches!(**element, Type::Scalar(_) | Type::Vector { .. });
                let limit = if is_bulk { MAX_BULK_ELEMENTS } else { MAX_ELEMENTS };
                let mut items = Vec::new();
                let bound = self.size.saturating_sub(offset).div_ceil(stride.max(1));
                while (items.len() as u64) < count.min(limit).min(bound) && self.budget > 0 {
                    items.push(self.value(element, offset + items.len() as u64 * stride, holder));
                }
                let rest = count - items.len() as u64;
                let why = if items.len() as u64 == bound {
                    ", past the end of what is bound"
                } else {
                    "; export the buffer to see them"
                };
                items.extend((rest > 0).then(|| Value::Missing(format!("{rest} more{why}"))));
                Value::Array(items)
            }
            Type::Struct { name, members } => {
                let field = |(index, member): (usize, &Member)| {
                    // Decompiled source numbers its members in this way.
                    let name = if member.name.is_empty() {
                        format!("_m{index} (offset {})", member.offset)
                    } else {
                        member.name.clone()
                    };
                    Field::new(name, self.value(&member.ty, offset + u64::from(member.offset), Some(member)))
                };
                Value::structure(
                    name,
                    super::values::with_unique_names(members.iter().enumerate().map(field).collect()),
                )
            }
            Type::Address => match self.scalar(Scalar { kind: ScalarKind::Uint, bytes: 8 }, offset) {
                Value::Uint(address) => Value::Text(format!("{address:#x}")),
                missing => missing,
            },
            _ => Value::Missing(format!("a value of type {ty} cannot be shown")),
        }
    }

    fn vector(&mut self, scalar: Scalar, count: u32, offset: u64, step: u32) -> Value {
        self.budget = self.budget.saturating_sub(count as usize);
        Value::Array((0..u64::from(count)).map(|index| self.scalar(scalar, offset + index * u64::from(step))).collect())
    }

    fn scalar(&self, scalar: Scalar, offset: u64) -> Value {
        let end = offset + u64::from(scalar.bytes);
        match self.bytes.get(offset as usize..end as usize) {
            Some(bytes) => scalar_value(scalar, little_endian(bytes)),
            None => self.missing(end - 1),
        }
    }

    fn missing(&self, offset: u64) -> Value {
        let reason =
            if offset < self.size { "too far in to show; export the buffer" } else { "past the end of what is bound" };
        Value::Missing(reason.into())
    }
}

pub(crate) fn scalar_value(scalar: Scalar, bits: u64) -> Value {
    let unused = 64 - scalar.bytes * 8;
    match (scalar.kind, scalar.bytes) {
        (ScalarKind::Bool, _) => Value::Bool(bits != 0),
        (ScalarKind::Uint, _) => Value::Uint(bits),
        (ScalarKind::Int, _) => Value::Int((bits << unused).cast_signed() >> unused),
        (ScalarKind::Float, 2) => Value::Float(half::f16::from_bits(bits as u16).to_f32()),
        (ScalarKind::Float, 8) => Value::Double(f64::from_bits(bits)),
        (ScalarKind::Float, _) => Value::Float(f32::from_bits(bits as u32)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Arc;

    const FLOAT: Scalar = Scalar { kind: ScalarKind::Float, bytes: 4 };

    /// Reads one member from the floats 0, 1, 2 and so on.
    fn read(ty: Type, row_major: bool, floats: u16) -> String {
        let member = Member { name: "m".into(), ty: Arc::new(ty), offset: 16, matrix_stride: 16, row_major };
        let bytes: Vec<u8> = (0..floats).flat_map(|value| f32::from(value).to_le_bytes()).collect();
        let block = Type::Struct { name: String::new(), members: vec![member] };
        Block::read(&block, &bytes, bytes.len() as u64).get("m").unwrap().to_string()
    }

    #[test]
    fn a_matrix_is_its_columns_in_either_order() {
        let matrix = Type::Matrix { scalar: FLOAT, columns: 3, rows: 2 };
        assert_eq!(read(matrix.clone(), false, 16), "[[4.0, 5.0], [8.0, 9.0], [12.0, 13.0]]");
        assert_eq!(read(matrix, true, 16), "[[4.0, 8.0], [5.0, 9.0], [6.0, 10.0]]");
    }

    #[test]
    fn arrays_follow_their_stride_and_the_bound_range() {
        let array = |length| Type::Array { element: Arc::new(Type::Scalar(FLOAT)), length, stride: 8 };
        assert_eq!(read(array(None), false, 10), "[4.0, 6.0, 8.0]");
        assert_eq!(read(array(Some(2)), false, 6), "[4.0, (1 more, past the end of what is bound)]");
        assert!(read(array(None), false, 104).ends_with("66.0, (18 more; export the buffer to see them)]"));
    }
}
