//! Offsets and strides by the Vulkan specification's "Offset and Stride Assignment".

use framelight_protocol::Packing;
use framelight_shader::{Member, Type};
use std::sync::Arc;

/// A type as it was declared, before it has a layout.
pub enum Shape {
    Basic(Type),
    Array(Arc<Shape>, Option<u32>),
    Struct(Vec<Declared>),
}

pub struct Declared {
    pub name: String,
    pub shape: Arc<Shape>,
    pub row_major: bool,
    pub offset: Option<u32>,
}

pub struct Placed {
    pub ty: Type,
    size: u32,
    alignment: u32,
    matrix_stride: u32,
}

/// `None` if it takes 4 GiB or more.
pub fn place(shape: &Shape, packing: Packing, row_major: bool) -> Option<Placed> {
    let extended = |alignment: u32| if packing == Packing::Std140 { alignment.max(16) } else { alignment };
    let vector_alignment =
        |bytes: u32, count: u32| if packing == Packing::Scalar { bytes } else { bytes * count.next_power_of_two() };
    match shape {
        Shape::Basic(ty) => {
            let (size, alignment, matrix_stride) = match *ty {
                Type::Scalar(scalar) => (scalar.bytes, scalar.bytes, 0),
                Type::Vector { scalar, count } => (scalar.bytes * count, vector_alignment(scalar.bytes, count), 0),
                Type::Matrix { scalar, columns, rows } => {
                    let (vectors, count) = if row_major { (rows, columns) } else { (columns, rows) };
                    let alignment = extended(vector_alignment(scalar.bytes, count));
                    let stride = (scalar.bytes * count).next_multiple_of(alignment);
                    (stride * vectors, alignment, stride)
                }
                _ => (8, 8, 0),
            };
            Some(Placed { ty: ty.clone(), size, alignment, matrix_stride })
        }
        Shape::Array(element, length) => {
            let element = place(element, packing, row_major)?;
            let alignment = extended(element.alignment);
            let stride = element.size.checked_next_multiple_of(alignment)?;
            let size = match length {
                // With scalar packing, the next member may lie in the last element's padding.
                Some(length) if packing == Packing::Scalar => {
                    stride.checked_mul(length - 1)?.checked_add(element.size)?
                }
                _ => stride.checked_mul(length.unwrap_or(0))?,
            };
            let ty = Type::Array { element: Arc::new(element.ty), length: *length, stride };
            Some(Placed { ty, size, alignment, matrix_stride: element.matrix_stride })
        }
        Shape::Struct(declared) => {
            let (mut members, mut end, mut alignment) = (Vec::new(), 0u32, extended(1));
            for member in declared {
                let row_major = row_major || member.row_major;
                let placed = place(&member.shape, packing, row_major)?;
                let offset = member.offset.or(end.checked_next_multiple_of(placed.alignment))?;
                (end, alignment) = (end.max(offset.checked_add(placed.size)?), alignment.max(placed.alignment));
                let (name, matrix_stride) = (member.name.clone(), placed.matrix_stride);
                members.push(Member { name, ty: Arc::new(placed.ty), offset, matrix_stride, row_major });
            }
            let size = if packing == Packing::Scalar { end } else { end.checked_next_multiple_of(alignment)? };
            Some(Placed { ty: Type::Struct { name: String::new(), members }, size, alignment, matrix_stride: 0 })
        }
    }
}
