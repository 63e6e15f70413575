//! The median of a quantity over the latest frames.

use std::collections::VecDeque;

const FRAMES: usize = 61;
const FEWEST_FRAMES: usize = 5;

#[derive(Clone, Default)]
pub struct Usual {
    in_order: VecDeque<u64>,
    sorted: Vec<u64>,
}

impl Usual {
    pub fn add(&mut self, value: u64) {
        if let Some(oldest) = self.in_order.front().copied().filter(|_| self.in_order.len() == FRAMES) {
            self.in_order.pop_front();
            self.sorted.remove(self.sorted.partition_point(|other| *other < oldest));
        }
        self.in_order.push_back(value);
        self.sorted.insert(self.sorted.partition_point(|other| *other < value), value);
    }

    pub fn median(&self) -> Option<u64> {
        self.sorted.get(self.sorted.len() / 2).copied().filter(|_| self.sorted.len() >= FEWEST_FRAMES)
    }

    /// By how much a value is above the median, or 0 while there is none.
    pub fn excess(&self, value: u64) -> u64 {
        self.median().map_or(0, |median| value.saturating_sub(median))
    }
}

#[test]
fn old_frames_are_forgotten() {
    let mut usual = Usual::default();
    (0..4).for_each(|_| usual.add(1000));
    assert_eq!(usual.median(), None);
    (1..=61).rev().for_each(|value| usual.add(value));
    assert_eq!((usual.median(), usual.excess(40)), (Some(31), 9));
}
