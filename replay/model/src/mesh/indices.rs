//! The vertices that a draw names.

use super::{SubDraw, read};
use crate::bound::Setting;
use crate::{BufferSource, Cursor};
use framelight_protocol::Error;

/// The part of the index buffer that some draws use.
#[derive(Default)]
pub struct Indices {
    bytes: Vec<u8>,
    /// The position of the first in the bound range.
    start: u64,
    /// The size of each; 0 when the draw has none.
    width: usize,
    restart: Option<u32>,
    /// Whether a draw reaches past the bound range, where indices read as 0.
    pub is_short: bool,
}

impl Indices {
    pub fn read(cursor: &Cursor, draws: &[SubDraw], buffers: &mut dyn BufferSource) -> Result<Self, Error> {
        if !cursor.action().is_some_and(crate::access::is_indexed) {
            return Ok(Self::default());
        }
        let bound = cursor.bound().index_buffer;
        let width = u64::from(bound.map_or(4, |bound| bound.width()));
        let used = || draws.iter().filter(|draw| draw.rows() > 0);
        let start = used().map(|draw| u64::from(draw.first)).min().unwrap_or(0);
        let end = used().map(|draw| u64::from(draw.first) + u64::from(draw.count)).max().unwrap_or(0);
        let bytes = bound.map(|bound| read(cursor, bound.range, start * width..end * width, buffers));
        let bytes = bytes.transpose()?.unwrap_or_default();
        let restart = cursor.fixed().get(Setting::PrimitiveRestartEnable).bool().then(|| u32::MAX >> (32 - 8 * width));
        Ok(Self {
            is_short: (bytes.len() as u64) < (end - start) * width,
            bytes,
            start,
            width: width as usize,
            restart,
        })
    }

    pub fn is_indexed(&self) -> bool {
        self.width > 0
    }

    /// The vertex index at each position of a draw, or `None` for a restart.
    pub fn vertices(&self, draw: &SubDraw) -> Vec<Option<u32>> {
        if !self.is_indexed() {
            return (0..draw.count).map(|position| Some(draw.first.wrapping_add(position))).collect();
        }
        let first = u64::from(draw.first).saturating_sub(self.start) as usize;
        let vertex = |position: usize| {
            let index = match self.bytes.get(position * self.width..(position + 1) * self.width) {
                Some(&[a]) => u32::from(a),
                Some(&[a, b]) => u32::from_le_bytes([a, b, 0, 0]),
                Some(&[a, b, c, d]) => u32::from_le_bytes([a, b, c, d]),
                _ => 0,
            };
            (Some(index) != self.restart).then_some(index.wrapping_add_signed(draw.base_vertex))
        };
        (first..first + draw.count as usize).map(vertex).collect()
    }
}
