//! A bump allocator whose blocks never move, so that C structs in it can point at each other.

use std::mem::MaybeUninit;
use std::ptr::NonNull;

const FIRST_BLOCK_WORDS: usize = 32;
const LARGEST_BLOCK_WORDS: usize = 32 << 10;

type Block = NonNull<[MaybeUninit<u64>]>;

const NO_ROOM: Block = NonNull::slice_from_raw_parts(NonNull::dangling(), 0);

pub(crate) struct Arena {
    blocks: Vec<Block>,
    /// How many of them have been begun.
    begun: usize,
    /// The rest of the last of those.
    free: Block,
}

// SAFETY: the arena owns its blocks, and changes them only through `&mut self`.
unsafe impl Send for Arena {}
// SAFETY: as above.
unsafe impl Sync for Arena {}

impl Default for Arena {
    fn default() -> Self {
        Self { blocks: Vec::new(), begun: 0, free: NO_ROOM }
    }
}

impl Arena {
    /// Uninitialised bytes, aligned to eight.
    #[inline]
    pub fn allocate(&mut self, bytes: usize) -> *mut u8 {
        let words = bytes.div_ceil(8);
        let free = if self.free.len() >= words.max(1) { self.free } else { self.advance(words) };
        let start = free.cast::<MaybeUninit<u64>>();
        // SAFETY: the block has that many words left.
        self.free = NonNull::slice_from_raw_parts(unsafe { start.add(words) }, free.len() - words);
        start.as_ptr().cast()
    }

    /// Starts to fetch what will be filled soon. An arena that the journal has held is no longer in any cache.
    #[inline]
    pub fn look_ahead(&self) {
        let ahead = self.free.cast::<u8>().as_ptr().wrapping_add(1024);
        prefetch(ahead);
        prefetch(ahead.wrapping_add(64));
    }

    pub fn zeroed(&mut self, bytes: usize) -> *mut u8 {
        let start = self.allocate(bytes);
        // SAFETY: that many bytes were just allocated.
        unsafe { start.write_bytes(0, bytes) };
        start
    }

    /// Uninitialised room for `count` elements, with the count stored before them.
    pub fn allocate_counted(&mut self, count: usize, element_size: usize) -> *mut u8 {
        let start = self.allocate(8 + count * element_size);
        // SAFETY: the allocation begins with eight aligned bytes for the count.
        unsafe { start.cast::<usize>().write(count) };
        start.wrapping_add(8)
    }

    #[cold]
    fn advance(&mut self, words: usize) -> Block {
        let next = self.begun;
        if self.blocks.get(next).is_none_or(|block| block.len() < words) {
            let grown = (FIRST_BLOCK_WORDS << next.min(16)).min(LARGEST_BLOCK_WORDS);
            let block = NonNull::from(Box::leak(Box::new_uninit_slice(grown.max(words))));
            match self.blocks.get_mut(next) {
                Some(too_small) => free(std::mem::replace(too_small, block)),
                None => self.blocks.push(block),
            }
        }
        self.begun += 1;
        self.blocks[next]
    }

    /// Forgets what was allocated and keeps the blocks.
    pub fn reset(&mut self) {
        (self.begun, self.free) = (0, NO_ROOM);
    }

    pub fn capacity(&self) -> usize {
        self.blocks.iter().map(|block| block.len() * 8).sum()
    }
}

/// Starts to fetch a cache line, where the processor has a way to ask.
#[inline]
pub(crate) fn prefetch(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch of any address is harmless.
    unsafe {
        std::arch::x86_64::_mm_prefetch(_address.cast(), std::arch::x86_64::_MM_HINT_T0)
    };
}

fn free(block: Block) {
    // SAFETY: every block came from `Box::leak`, and is freed once, as it leaves the list.
    drop(unsafe { Box::from_raw(block.as_ptr()) });
}

impl Drop for Arena {
    fn drop(&mut self) {
        self.blocks.drain(..).for_each(free);
    }
}
