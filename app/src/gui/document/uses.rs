//! The uses of the selected resource, by frame and by kind.

use framelight_protocol::{ResourceDetails, Usage, UseKind};
use std::ops::Range;
use std::sync::Arc;

pub struct Uses {
    pub details: Arc<ResourceDetails>,
    /// Positions among the uses, sorted by kind and then in their own order.
    by_kind: Vec<(UseKind, usize)>,
}

impl Uses {
    pub(super) fn new(details: Arc<ResourceDetails>) -> Self {
        let mut by_kind: Vec<_> = details.usage.iter().map(|usage| usage.kind).zip(0..).collect();
        by_kind.sort();
        Self { details, by_kind }
    }

    pub fn in_frame(&self, frame: u64) -> &[Usage] {
        &self.details.usage[self.positions(frame)]
    }

    /// Each with its position in [`ResourceDetails::usage`].
    pub fn of_kind(&self, kind: UseKind, frame: u64) -> &[(UseKind, usize)] {
        let Range { start, end } = self.positions(frame);
        let find = |position| self.by_kind.partition_point(|it| *it < (kind, position));
        &self.by_kind[find(start)..find(end)]
    }

    fn positions(&self, frame: u64) -> Range<usize> {
        let usage = &self.details.usage;
        let start = usage.partition_point(|usage| usage.at.frame < frame);
        start..start + usage[start..].partition_point(|usage| usage.at.frame == frame)
    }
}
