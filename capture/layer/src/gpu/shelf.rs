//! Small pieces of staging memory that are taken often, and may be kept for long.

use super::{Gpu, Staging};
use ash::prelude::VkResult;
use std::sync::Arc;

const BLOCK_SIZE: u64 = 1 << 20;
/// How much memory that nothing uses is kept for the next frames.
const SPARE_BYTES: u64 = 128 << 20;

/// A block serves again once all its slots have been dropped.
#[derive(Clone)]
pub struct Slot {
    pub block: Arc<Staging>,
    pub offset: u64,
    pub size: u64,
}

/// Blocks, each with how much of it has been given out.
#[derive(Default)]
pub struct Shelf(Vec<(Arc<Staging>, u64)>);

impl Shelf {
    pub fn take(&mut self, gpu: &Arc<Gpu>, size: u64) -> VkResult<Slot> {
        let mut spare = 0;
        self.0.retain_mut(|(block, used)| {
            if Arc::strong_count(block) > 1 {
                return true;
            }
            (*used, spare) = (0, spare + block.size);
            spare <= SPARE_BYTES
        });
        // A small slot must not hold on to a large block.
        let suits =
            |(block, used): &(Arc<Staging>, u64)| used + size <= block.size && block.size <= BLOCK_SIZE.max(2 * size);
        let index = match self.0.iter().position(suits) {
            Some(index) => index,
            None => {
                self.0.push((Staging::new(gpu, size.max(1).next_multiple_of(BLOCK_SIZE))?, 0));
                self.0.len() - 1
            }
        };
        let (block, used) = &mut self.0[index];
        Ok(Slot { block: block.clone(), offset: std::mem::replace(used, *used + size), size })
    }
}
