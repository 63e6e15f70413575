//! Blobs that other threads decode ahead of their use.

use crate::{Error, Reader};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

/// More would outrun the one thread that takes the bytes.
const MOST_THREADS: usize = 6;
const BUFFERS_PER_THREAD: usize = 2;

/// Gives blobs quickly if they are asked for in the order that was announced. Any other is read on the spot.
pub struct BlobStream {
    reader: Arc<Reader>,
    /// What was announced, without immediate repeats.
    order: Arc<[u32]>,
    taken: usize,
    /// They take the blobs in turn.
    lanes: Vec<Lane>,
    current: Option<u32>,
    bytes: Vec<u8>,
}

/// One thread, which ends when this is dropped.
struct Lane {
    spare: Sender<Vec<u8>>,
    decoded: Receiver<Option<Vec<u8>>>,
}

impl BlobStream {
    pub fn new(reader: Arc<Reader>, mut order: Vec<u32>) -> Self {
        order.dedup();
        let order = Arc::<[u32]>::from(order);
        let count = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS).min(order.len());
        let lanes = (0..count).map(|first| Lane::start(reader.clone(), order.clone(), first, count)).collect();
        Self { reader, order, taken: 0, lanes, current: None, bytes: Vec::new() }
    }

    pub fn blob(&mut self, number: u32) -> Result<&[u8], Error> {
        if self.current.take() != Some(number) && !self.take_decoded(number) {
            self.reader.blob_into(number, &mut Vec::new(), &mut self.bytes)?;
        }
        self.current = Some(number);
        Ok(&self.bytes)
    }

    fn take_decoded(&mut self, number: u32) -> bool {
        if self.order.get(self.taken) != Some(&number) {
            return false;
        }
        let lane = &self.lanes[self.taken % self.lanes.len()];
        self.taken += 1;
        // A lane that is done takes no more.
        _ = lane.spare.send(std::mem::take(&mut self.bytes));
        lane.decoded.recv().ok().flatten().map(|bytes| self.bytes = bytes).is_some()
    }
}

impl Lane {
    fn start(reader: Arc<Reader>, order: Arc<[u32]>, first: usize, stride: usize) -> Self {
        let ((spare, spares), (done, decoded)) = (mpsc::channel(), mpsc::channel());
        let decode = move || {
            let mut scratch = Vec::new();
            let buffers = [const { Vec::new() }; BUFFERS_PER_THREAD].into_iter().chain(spares);
            order.iter().skip(first).step_by(stride).zip(buffers).try_for_each(|(number, mut bytes)| {
                done.send(reader.blob_into(*number, &mut scratch, &mut bytes).ok().map(|()| bytes))
            })
        };
        // Where a thread does not start or a blob is damaged, the stream reads it itself, and so meets the error.
        _ = thread::Builder::new().name("blobs".into()).spawn(decode);
        Self { spare, decoded }
    }
}
