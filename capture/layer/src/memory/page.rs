//! The pages of shadows. A fresh one costs a page fault, so while many are being taken, a thread keeps some ready.

use crate::held::Held;
use crate::os::{self, PerProcess};
use framelight_state::ranges::{indices, pieces};
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

pub const PAGE: u64 = 4096;
const ZEROS: &[u8] = &[0; PAGE as usize];
/// In pages: the demand that is worth a thread, and the most that it keeps.
const LEAST_DEMAND: usize = 64;
const MOST_SPARES: usize = 8192;
const IDLE_TIME: Duration = Duration::from_secs(2);

/// A page that its shadow and any keyframes share until it changes. One of zeros takes no memory.
#[derive(Clone, Default)]
pub struct Page(Option<Arc<Filled>>);

struct Filled {
    bytes: Box<[u8]>,
    _held: Held,
}

#[derive(Default)]
struct Stock {
    spares: Vec<Box<[u8]>>,
    /// Since the last scan.
    taken: usize,
    /// How many spares there should be. Zero while no thread keeps them.
    wanted: usize,
}

static STOCK: PerProcess<(Mutex<Stock>, Condvar)> = PerProcess::new();

impl Page {
    pub fn bytes(&self) -> &[u8] {
        self.0.as_ref().map_or(ZEROS, |filled| &filled.bytes)
    }

    pub fn is_blank(&self) -> bool {
        self.0.is_none()
    }

    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        let filled = self.0.get_or_insert_with(|| Arc::new(Filled::new(ZEROS)));
        Arc::make_mut(filled).bytes[offset..][..bytes.len()].copy_from_slice(bytes);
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

impl Filled {
    fn new(contents: &[u8]) -> Self {
        let mut stock = STOCK.get().0.lock();
        stock.taken += 1;
        let spare = stock.spares.pop();
        drop(stock);
        let refill = |mut spare: Box<[u8]>| {
            spare.copy_from_slice(contents);
            spare
        };
        Self { bytes: spare.map_or_else(|| contents.into(), refill), _held: Held::new(PAGE) }
    }
}

impl Clone for Filled {
    fn clone(&self) -> Self {
        Self::new(&self.bytes)
    }
}

impl Drop for Filled {
    fn drop(&mut self) {
        let mut stock = STOCK.get().0.lock();
        if stock.wanted > 0 && stock.spares.len() < MOST_SPARES {
            stock.spares.push(std::mem::take(&mut self.bytes));
        }
    }
}

/// Runs a scan, and then has enough pages made ready for two more like it.
pub fn restocking(scan: impl FnOnce()) {
    let (stock, is_short) = STOCK.get();
    stock.lock().taken = 0;
    scan();
    let mut stock = stock.lock();
    if stock.taken >= LEAST_DEMAND && (stock.wanted > 0 || os::spawn("framelight-page", keep_stock).is_ok()) {
        stock.wanted = MOST_SPARES.min(2 * stock.taken);
        is_short.notify_one();
    }
}

fn keep_stock() {
    let (stock, is_short) = STOCK.get();
    let mut stock = stock.lock();
    loop {
        while stock.spares.len() < stock.wanted {
            // Not zeros, which the allocator would leave untouched.
            let touch = || vec![Box::from([1; PAGE as usize].as_slice()); LEAST_DEMAND];
            let fresh = MutexGuard::unlocked(&mut stock, touch);
            stock.spares.extend(fresh);
        }
        if is_short.wait_for(&mut stock, IDLE_TIME).timed_out() {
            let idle = std::mem::take(&mut *stock);
            return drop((stock, idle));
        }
    }
}
