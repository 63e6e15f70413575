//! A device's crash memory: the markers that its GPU writes, and a ring through which the layer streams its log.
//!
//! The layer never waits for the launcher, and all that it has written is still there when its process has died.

use crate::os::{Descriptor, SharedMemory};
use std::io;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

pub const MARKER_SLOTS: usize = 1 << 17;
pub const MARKER_BYTES: usize = MARKER_SLOTS * 8;
/// A multiple of every page size.
const BLOCK: usize = 1 << 20;
const RING_START: usize = MARKER_BYTES + BLOCK;
/// How far the launcher may fall behind.
const RING_BYTES: usize = 512 * BLOCK;
const SIZE: usize = RING_START + RING_BYTES;

pub struct Board(SharedMemory);

/// How far the GPU has got in a command buffer or on a queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Marker {
    pub started: u32,
    pub finished: u32,
}

/// The launcher has fallen too far behind.
#[derive(Debug)]
pub struct Full;

impl Board {
    pub fn create() -> io::Result<(Self, Descriptor)> {
        SharedMemory::create(c"framelight-crash", SIZE).map(|(memory, descriptor)| (Self(memory), descriptor))
    }

    pub fn open(descriptor: Descriptor) -> io::Result<Self> {
        SharedMemory::open(descriptor, SIZE).map(Self)
    }

    /// [`MARKER_BYTES`] of whole pages, for a GPU to write. Each slot is a [`Marker`].
    pub fn marker_pages(&self) -> *mut u8 {
        self.0.pointer(0..MARKER_BYTES)
    }

    fn words(&self, slot: u32) -> [&AtomicU32; 2] {
        [0, 1].map(|word| self.0.u32_at(slot as usize % MARKER_SLOTS * 2 + word))
    }

    pub fn marker(&self, slot: u32) -> Marker {
        let [started, finished] = self.words(slot).map(|word| word.load(Relaxed));
        Marker { started, finished }
    }

    pub fn set_marker(&self, slot: u32, marker: Marker) {
        let [started, finished] = self.words(slot);
        started.store(marker.started, Relaxed);
        finished.store(marker.finished, Relaxed);
    }

    /// How many bytes have been written, and how many of those may be written over.
    fn ends(&self) -> [&AtomicU64; 2] {
        [0, 8].map(|word| self.0.u64_at(MARKER_BYTES / 8 + word))
    }

    /// Adds a record, whole or not at all. Only one thread may at a time.
    pub fn append(&self, record: &[u8]) -> Result<(), Full> {
        let [written, freed] = self.ends();
        let mut position = written.load(Relaxed) as usize;
        if position + 4 + record.len() > freed.load(Acquire) as usize + RING_BYTES {
            return Err(Full);
        }
        for bytes in [&(record.len() as u32).to_le_bytes(), record] {
            let (first, wrapped) = bytes.split_at(bytes.len().min(RING_BYTES - position % RING_BYTES));
            self.0.write(RING_START + position % RING_BYTES, first);
            self.0.write(RING_START, wrapped);
            position += bytes.len();
        }
        written.store(position as u64, Release);
        Ok(())
    }

    /// The record at a position, which it moves on. Positions start at 0. A damaged ring has no more records.
    pub fn take(&self, position: &mut usize) -> Option<Vec<u8>> {
        let [written, freed] = self.ends();
        let mut available = (written.load(Acquire) as usize).saturating_sub(*position).min(RING_BYTES);
        let mut next = *position;
        let mut read = |length: usize| {
            available = available.checked_sub(length)?;
            let mut bytes = vec![0; length];
            let (first, wrapped) = bytes.split_at_mut(length.min(RING_BYTES - next % RING_BYTES));
            self.0.read(RING_START + next % RING_BYTES, first);
            self.0.read(RING_START, wrapped);
            next += length;
            Some(bytes)
        };
        let length = u32::from_le_bytes(read(4)?.try_into().ok()?);
        let record = read(length as usize)?;
        for block in *position / BLOCK..next / BLOCK {
            let start = RING_START + block * BLOCK % RING_BYTES;
            self.0.discard(start..start + BLOCK);
        }
        freed.store((next / BLOCK * BLOCK) as u64, Release);
        *position = next;
        Some(record)
    }
}

#[test]
fn records_pass_the_end_of_the_ring_and_a_full_ring_refuses_more() {
    let (writer, descriptor) = Board::create().unwrap();
    let reader = Board::open(descriptor).unwrap();
    let mut position = RING_BYTES - 6;
    writer.ends().iter().for_each(|end| end.store(position as u64, Relaxed));
    for record in [b"wraps".as_slice(), b"", b"follows"] {
        writer.append(record).unwrap();
        assert_eq!(reader.take(&mut position).unwrap(), record);
    }
    assert_eq!(reader.take(&mut position), None);
    writer.ends()[0].store(2 * RING_BYTES as u64 - 8, Relaxed);
    assert!(writer.append(b"1234").is_ok() && writer.append(b"").is_err());
}
