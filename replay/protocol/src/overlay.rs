//! What is laid over an image: a mark or a count for each pixel.

use crate::Bytes;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum OverlayKind {
    Draw,
    Wireframe,
    Depth,
    Stencil,
    Overdraw,
    /// From the start of the pass up to the event.
    PassOverdraw,
    Nan,
    Viewport,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// 0 is a pixel with no mark.
    Covered = 1,
    Discarded,
    Culled,
    Edge,
    Passed,
    Failed,
    Nan,
    Infinite,
    Negative,
    OutsideScissor,
    OutsideViewport,
}

impl OverlayKind {
    pub const ALL: [Self; 8] = [
        Self::Draw,
        Self::Wireframe,
        Self::Depth,
        Self::Stencil,
        Self::Overdraw,
        Self::PassOverdraw,
        Self::Nan,
        Self::Viewport,
    ];

    /// The marks that it can make. One with none counts fragments.
    pub fn marks(self) -> &'static [Mark] {
        match self {
            Self::Draw => &[Mark::Covered, Mark::Discarded, Mark::Culled],
            Self::Wireframe => &[Mark::Edge],
            Self::Depth | Self::Stencil => &[Mark::Passed, Mark::Failed],
            Self::Overdraw | Self::PassOverdraw => &[],
            Self::Nan => &[Mark::Nan, Mark::Infinite, Mark::Negative],
            Self::Viewport => &[Mark::OutsideScissor, Mark::OutsideViewport],
        }
    }

    pub fn mark(self, value: u32) -> Option<Mark> {
        self.marks().iter().copied().find(|mark| *mark as u32 == value)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overlay {
    pub kind: OverlayKind,
    pub width: u32,
    pub height: u32,
    /// A little-endian word for each pixel, in rows from the top: a [`Mark`], or a number of fragments.
    pub words: Bytes,
    /// Of [`OverlayKind::Viewport`]: x, y, width and height, as the program gave them.
    pub viewports: Vec<[f32; 4]>,
    pub scissors: Vec<[f32; 4]>,
    pub notes: Vec<String>,
}

impl Overlay {
    pub fn values(&self) -> impl Iterator<Item = u32> {
        self.words.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word))
    }

    pub fn get(&self, x: u32, y: u32) -> Option<u32> {
        let word = self.words.as_chunks().0.get(y as usize * self.width as usize + x as usize);
        word.filter(|_| x < self.width).map(|word| u32::from_le_bytes(*word))
    }
}
