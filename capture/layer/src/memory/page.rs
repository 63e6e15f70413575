//! The pages of shadows.

use super::helper;
use crate::held::Held;
use framelight_state::ranges::{indices, pieces};
use std::ops::Range;
use std::sync::Arc;

pub const PAGE: u64 = 4096;
const ZEROS: &[u8] = &[0; PAGE as usize];

/// A page that its shadow, keyframes and the journal share until it changes. One of zeros takes no memory.
#[derive(Clone, Default)]
pub struct Page(Option<Arc<Room>>);

/// The memory of a page, which holds anything at first.
pub struct Room {
    pub bytes: Box<[u8]>,
    _held: Held,
}

impl Page {
    pub fn bytes(&self) -> &[u8] {
        self.0.as_ref().map_or(ZEROS, |room| &room.bytes)
    }

    pub fn is_blank(&self) -> bool {
        self.0.is_none()
    }

    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        let room = self.0.get_or_insert_with(|| Arc::new(Room::holding(ZEROS)));
        Arc::make_mut(room).bytes[offset..][..bytes.len()].copy_from_slice(bytes);
    }
}

impl From<Room> for Page {
    fn from(room: Room) -> Self {
        Self(Some(Arc::new(room)))
    }
}

/// The bytes of a range, from the pages that it touches.
pub fn join(pages: &[Page], range: &Range<u64>) -> Vec<u8> {
    let mut bytes = Vec::with_capacity((range.end - range.start) as usize);
    for (page, piece) in pages.iter().zip(pieces(range.clone(), PAGE)) {
        bytes.extend_from_slice(&page.bytes()[within_page(&piece)]);
    }
    bytes
}

/// Where a piece of a memory lies in its page.
pub fn within_page(piece: &Range<u64>) -> Range<usize> {
    indices(piece, piece.start / PAGE * PAGE)
}

pub fn is_zero(bytes: &[u8]) -> bool {
    bytes.chunks(ZEROS.len()).all(|chunk| *chunk == ZEROS[..chunk.len()])
}

impl Room {
    fn holding(contents: &[u8]) -> Self {
        let mut room = Self::default();
        room.bytes.copy_from_slice(contents);
        room
    }
}

impl Default for Room {
    fn default() -> Self {
        Self { bytes: helper::take_spare().unwrap_or_else(|| ZEROS.into()), _held: Held::new(PAGE) }
    }
}

impl Clone for Room {
    fn clone(&self) -> Self {
        Self::holding(&self.bytes)
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        helper::give_spare(std::mem::take(&mut self.bytes));
    }
}
