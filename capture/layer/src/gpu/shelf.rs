//! Pieces of staging memory that are taken often, and may be kept for long.

use super::{Gpu, Staging};
use ash::prelude::VkResult;
use std::sync::Arc;
use std::time::{Duration, Instant};

const BLOCK_SIZE: u64 = 1 << 20;
/// How much memory that nothing uses is kept for the next frames.
const SPARE_BYTES: u64 = 128 << 20;
/// Beyond that, how long it is kept.
const SPARE_TIME: Duration = Duration::from_secs(3);

/// A block serves again once all its slots have been dropped.
#[derive(Clone)]
pub struct Slot {
    pub block: Arc<Staging>,
    pub offset: u64,
    pub size: u64,
}

struct Block {
    staging: Arc<Staging>,
    given_out: u64,
    last_in_use: Instant,
}

impl Block {
    fn is_in_use(&self) -> bool {
        Arc::strong_count(&self.staging) > 1
    }

    /// A small slot must not hold on to a large block.
    fn suits(&self, size: u64) -> bool {
        let given_out = if self.is_in_use() { self.given_out } else { 0 };
        given_out + size <= self.staging.size && self.staging.size <= BLOCK_SIZE.max(2 * size)
    }
}

#[derive(Default)]
pub struct Shelf(Vec<Block>);

impl Shelf {
    pub fn take(&mut self, gpu: &Arc<Gpu>, size: u64) -> VkResult<Slot> {
        let (mut spare, now) = (0, Instant::now());
        self.0.retain_mut(|block| {
            if block.is_in_use() {
                block.last_in_use = now;
                return true;
            }
            (block.given_out, spare) = (0, spare + block.staging.size);
            spare <= SPARE_BYTES || now - block.last_in_use < SPARE_TIME
        });
        let index = match self.0.iter().position(|block| block.suits(size)) {
            Some(index) => index,
            None => {
                let staging = Staging::new(gpu, self.growth_for(size))?;
                self.0.push(Block { staging, given_out: 0, last_in_use: now });
                self.0.len() - 1
            }
        };
        let block = &mut self.0[index];
        let offset = block.given_out;
        block.given_out += size;
        Ok(Slot { block: block.staging.clone(), offset, size })
    }

    /// How much more memory a slot of this size would take.
    pub fn growth_for(&self, size: u64) -> u64 {
        if self.0.iter().any(|block| block.suits(size)) { 0 } else { size.max(1).next_multiple_of(BLOCK_SIZE) }
    }

    pub fn release_spares(&mut self) {
        self.0.retain(Block::is_in_use);
    }
}
