//! Linear images in mapped memory, whose rows lie elsewhere on another driver.

use super::TrackedImage;
use crate::gpu::{Buffer, Part};
use ash::vk;
use framelight_state::Id;
use framelight_state::saved::{Binding, LinearLayout};
use std::ops::Range;

/// A linear image that the host can write. A buffer takes those writes, in the layout of the program's driver.
pub struct MappedImage {
    pub image: Id,
    pub binding: Binding,
    pub layout: LinearLayout,
    pub mirror: Buffer,
}

impl MappedImage {
    /// The part of a range of memory that lies in the image's binding, counted from the binding's start.
    pub fn touched(&self, memory: Id, range: &Range<u64>) -> Option<Range<u64>> {
        let [start, end] =
            [range.start, range.end].map(|at| at.saturating_sub(self.binding.offset).min(self.binding.size));
        (memory == self.binding.memory && start < end).then_some(start..end)
    }

    /// From the first to the last byte of the binding that these runs, which ascend, fall on.
    pub fn touched_by(&self, memory: Id, runs: &[(u64, u64)]) -> Option<Range<u64>> {
        let touched = runs.iter().filter_map(|&(at, size)| self.touched(memory, &(at..at.saturating_add(size))));
        touched.reduce(|first, last| first.start..last.end)
    }

    /// The copies between the mirror and the image of the rows that hold these bytes.
    pub fn rows(&self, touched: Range<u64>, image: &TrackedImage) -> Vec<vk::BufferImageCopy> {
        let shape = image.image.shape;
        let whole = shape.mip(shape.format.aspects()[0], 0);
        let (row_height, pitch) = (whole.aspect.block_extent[1], self.layout.row_pitch.max(1));
        let rows = (0..whole.extent[1].div_ceil(row_height)).filter_map(|row| {
            let (offset, y) = (self.layout.offset.checked_add(pitch.checked_mul(row.into())?)?, row * row_height);
            let extent = [whole.extent[0], row_height.min(whole.extent[1] - y), 1];
            let part = Part { layers: 1, offset: [0, y, 0], extent, ..whole };
            let end = offset.checked_add(part.size())?;
            (offset < touched.end && touched.start < end && end <= self.binding.size).then(|| part.region(offset))
        });
        rows.collect()
    }

    /// Copies the rows that hold these bytes from the mirror to the image.
    pub fn refresh(&self, touched: Range<u64>, image: &TrackedImage) {
        let rows = self.rows(touched, image);
        if !rows.is_empty() {
            image.in_general_layout(|image| image.copy_from_buffer(self.mirror.handle(), &rows));
        }
    }
}
