//! What one scan has found in a memory. Whole pages are kept as they were and as they are, and compared later.

use super::Change;
use super::page::{PAGE, Page};
use crate::held::Held;
use parking_lot::Mutex;
use std::sync::OnceLock;

#[derive(Default)]
pub struct Written {
    /// In ascending order, until they have been reduced.
    parts: Mutex<Vec<Part>>,
    reduced: OnceLock<(Change, Held)>,
    keeps_old: bool,
    pub whole_pages: usize,
    /// How many pages or parts of one differed.
    pub pieces: u32,
}

enum Part {
    Page { offset: u64, old: Page, new: Page },
    Compared(Change),
}

impl Written {
    pub fn new(keeps_old: bool) -> Self {
        Self { keeps_old, ..Self::default() }
    }

    pub(super) fn add_page(&mut self, offset: u64, old: Page, new: Page) {
        self.parts.get_mut().push(Part::Page { offset, old, new });
        self.whole_pages += 1;
        self.pieces += 1;
    }

    pub(super) fn add_piece(&mut self, offset: u64, old: &[u8], new: &[u8]) {
        let parts = self.parts.get_mut();
        if !matches!(parts.last(), Some(Part::Compared(_))) {
            parts.push(Part::Compared(Change::default()));
        }
        if let Some(Part::Compared(change)) = parts.last_mut() {
            change.add_differences(offset, old, new, self.keeps_old);
        }
        self.pieces += 1;
    }

    /// About the most memory that it takes. It counts that against the budget itself.
    pub fn size(&self) -> u64 {
        self.reduced.get().map_or(u64::from(self.pieces) * PAGE, |(_, held)| held.bytes())
    }

    pub fn change(&self) -> &Change {
        let reduce = || {
            let mut change = Change::default();
            for part in std::mem::take(&mut *self.parts.lock()) {
                match part {
                    Part::Page { offset, old, new } => {
                        change.add_differences(offset, old.bytes(), new.bytes(), self.keeps_old)
                    }
                    Part::Compared(compared) => change.append(compared),
                }
            }
            let held = Held::new(change.shrink());
            (change, held)
        };
        &self.reduced.get_or_init(reduce).0
    }
}
