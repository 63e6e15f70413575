//! What a draw feeds to its first shader, and how vertices make up primitives.
//!
//! Buffers come from a [`BufferSource`], as they are just before the draw.

mod assembly;
mod attributes;
mod draws;
mod indices;
mod input;
mod plan;

pub use assembly::{assemble, list_corners};
pub use attributes::{Attribute, Fetcher, attributes};
pub use draws::{SubDraw, sub_draws};
pub use indices::Indices;
pub use input::{add_inputs, add_rows, input_primitives, input_shape};
pub use plan::{MOST_BYTES, Plan};

use crate::bound::BufferRange;
use crate::{BufferSource, Cursor};
use framelight_protocol::Error;
use std::ops::Range;

impl BufferRange {
    fn whole(buffer: framelight_protocol::Id) -> Self {
        Self { buffer, offset: 0, size: u64::MAX }
    }
}

/// As much of `wanted` as a bound range has.
fn read(
    cursor: &Cursor,
    range: BufferRange,
    wanted: Range<u64>,
    buffers: &mut dyn BufferSource,
) -> Result<Vec<u8>, Error> {
    let size = cursor.capture.buffer_size(range.buffer).unwrap_or(0).saturating_sub(range.offset).min(range.size);
    match wanted.end.min(size).saturating_sub(wanted.start) {
        0 => Ok(Vec::new()),
        length => buffers.read(range.buffer, cursor.event().saturating_sub(1), range.offset + wanted.start, length),
    }
}

/// The bytes of words, as a mesh holds them.
pub fn to_bytes(words: &[u32]) -> framelight_protocol::Bytes {
    bytemuck::cast_slice(words).to_vec().into()
}
