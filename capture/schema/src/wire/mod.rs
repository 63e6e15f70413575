//! Calls as bytes in a file. docs/file-format.md describes the form.

mod decode;
mod encode;

pub use decode::{DecodeError, decode, decode_with_sizes};
pub use encode::encode;

use crate::tables::Type;

/// Whether elements of this type are stored as their bytes in memory, and not field by field or as varints.
fn is_raw(element: Type) -> bool {
    element.size() == 1 || matches!(element, Type::F32 | Type::F64) || element.record().is_some_and(|r| r.is_union)
}
