//! The bytes of buffers for a walk that goes forward and reads thousands of small ranges.

use crate::{BufferSource, Capture};
use framelight_file::MAX_BLOB_SIZE;
use framelight_protocol::Error;
use framelight_state::saved::{Action, Id};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::rc::Rc;

const PAGE: u64 = 64 << 10;
/// How much of one bound range is compared.
pub(super) const MAX_RANGE: u64 = 16 << 20;
/// How many unpacked chunks of the file are kept.
const MAX_CHUNKS: usize = 16;

/// Bytes that the keyframe or the program put in one page.
struct Piece<'a> {
    /// How many events have run once it is there.
    since: usize,
    range: Range<u64>,
    blob: &'a [u32],
    /// Where it starts in the blob, and the blob's size.
    position: u64,
    total: u64,
}

#[derive(Default)]
struct Page<'a> {
    pieces: Vec<Piece<'a>>,
    /// How many of them `bytes` has.
    applied: usize,
    bytes: Vec<u8>,
}

/// What has been read of one buffer since it was last written.
struct Kept {
    is_gpus: bool,
    ranges: FxHashMap<(u64, u64), Rc<[u8]>>,
}

pub(super) struct Memory<'a, 'r> {
    capture: &'a Capture,
    /// Without it, what the GPU wrote is missed.
    replay: Option<&'r mut dyn BufferSource>,
    pages: FxHashMap<Id, FxHashMap<u64, Page<'a>>>,
    chunks: FxHashMap<&'a [u32], Vec<u8>>,
    buffers: FxHashMap<Id, Kept>,
    /// The first, after which buffers that need a replay read as empty.
    pub failure: Option<Error>,
    /// Whether a range was longer than [`MAX_RANGE`].
    pub has_cut: bool,
}

impl<'a, 'r> Memory<'a, 'r> {
    pub fn new(capture: &'a Capture, replay: Option<&'r mut dyn BufferSource>) -> Self {
        let (pages, chunks, buffers) = Default::default();
        Self { capture, replay, pages, chunks, buffers, failure: None, has_cut: false }
    }

    pub fn forget(&mut self, buffer: Id) {
        self.buffers.entry(buffer).and_modify(|kept| kept.ranges.clear());
    }

    pub fn forget_all(&mut self) {
        self.buffers.values_mut().for_each(|kept| kept.ranges.clear());
    }

    /// Forgets what shaders may have stored without a descriptor to show for it.
    pub fn forget_replayed(&mut self) {
        self.buffers.values_mut().filter(|kept| kept.is_gpus).for_each(|kept| kept.ranges.clear());
    }

    /// A range just before an event, cut at the buffer's end. Events must not go back.
    pub fn read(&mut self, buffer: Id, event: usize, offset: u64, size: u64) -> Rc<[u8]> {
        let capture = self.capture;
        let whole = capture.binding(buffer).map(|it| it.size).or_else(|| capture.buffer_size(buffer)).unwrap_or(0);
        let size = size.min(whole.saturating_sub(offset));
        self.has_cut |= size > MAX_RANGE;
        let size = size.min(MAX_RANGE);
        let has_replay = self.replay.is_some();
        let kept = self.buffers.entry(buffer).or_insert_with(|| Kept {
            is_gpus: has_replay && capture.may_gpu_have_written(buffer, usize::MAX, &(0..whole)),
            ranges: FxHashMap::default(),
        });
        if let Some(bytes) = kept.ranges.get(&(offset, size)) {
            return bytes.clone();
        }
        let result = match kept.is_gpus {
            _ if size == 0 => Ok(Vec::new()),
            // One wait for the GPU serves all the small ranges of a page.
            true if size < PAGE && size < whole && offset % PAGE + size <= PAGE && !offset.is_multiple_of(PAGE) => {
                let page = self.read(buffer, event, offset / PAGE * PAGE, PAGE);
                let start = (offset % PAGE) as usize;
                Ok(page.get(start..start + size as usize).unwrap_or_default().to_vec())
            }
            true => match &mut self.replay {
                Some(replay) if self.failure.is_none() => replay.read(buffer, event.saturating_sub(1), offset, size),
                _ => Ok(Vec::new()),
            },
            false => self.read_saved(buffer, event, offset, size),
        };
        let bytes: Rc<[u8]> = result.map_err(|error| self.failure.get_or_insert(error)).unwrap_or_default().into();
        self.buffers.entry(buffer).and_modify(|kept| drop(kept.ranges.insert((offset, size), bytes.clone())));
        bytes
    }

    fn read_saved(&mut self, buffer: Id, event: usize, offset: u64, size: u64) -> Result<Vec<u8>, Error> {
        let capture = self.capture;
        let Some(binding) = capture.binding(buffer) else { return Ok(Vec::new()) };
        let pages = self.pages.entry(binding.memory).or_insert_with(|| pages_of(capture, binding.memory));
        let mut bytes = Vec::with_capacity(size as usize);
        let start = binding.offset.saturating_add(offset);
        for part in cut(start..start.saturating_add(size), PAGE) {
            let page = pages.entry(part.start / PAGE).or_default();
            if page.bytes.is_empty() {
                page.bytes = vec![0; PAGE as usize];
            }
            while let Some(piece) = page.pieces.get(page.applied).filter(|piece| piece.since <= event) {
                let target = &mut page.bytes[(piece.range.start % PAGE) as usize..];
                lay(capture, &mut self.chunks, piece, target)?;
                page.applied += 1;
            }
            bytes.extend_from_slice(&page.bytes[(part.start % PAGE) as usize..][..(part.end - part.start) as usize]);
        }
        Ok(bytes)
    }
}

/// Splits a range at each multiple of `step`.
fn cut(range: Range<u64>, step: u64) -> impl Iterator<Item = Range<u64>> {
    let numbers = range.start / step..range.end.div_ceil(step);
    numbers.map(move |number| range.start.max(number * step)..range.end.min((number * step).saturating_add(step)))
}

fn pages_of(capture: &Capture, memory: Id) -> FxHashMap<u64, Page<'_>> {
    let mut pages = FxHashMap::<u64, Page>::default();
    let mut add = |since, offset: u64, length: u64, blob, position: u64, total| {
        for range in cut(offset..offset.saturating_add(length), PAGE) {
            let position = position + (range.start - offset);
            pages.entry(range.start / PAGE).or_default().pieces.push(Piece { since, range, blob, position, total });
        }
    };
    for saved in capture.manifest.keyframe.memory.iter().filter(|saved| saved.memory == memory) {
        add(0, saved.offset, saved.size, &saved.bytes[..], 0, saved.size);
    }
    for (index, event) in capture.events.iter().enumerate().filter(|(_, event)| event.call.is_none()) {
        if let Action::HostWrite { memory: target, runs, bytes } =
            &capture.manifest.journal[event.entry as usize].action
            && *target == memory
        {
            let (total, mut position) = (runs.iter().map(|(_, length)| length).sum(), 0);
            for &(offset, length) in runs {
                add(index + 1, offset, length, &bytes[..], position, total);
                position += length;
            }
        }
    }
    pages
}

/// Copies a piece to the start of `target`, unpacking only the chunks that hold it if the blob was cut evenly.
fn lay<'a>(
    capture: &Capture,
    chunks: &mut FxHashMap<&'a [u32], Vec<u8>>,
    piece: &Piece<'a>,
    mut target: &mut [u8],
) -> Result<(), Error> {
    let is_even = piece.blob.len() as u64 == piece.total.div_ceil(MAX_BLOB_SIZE as u64);
    let step = if is_even { MAX_BLOB_SIZE as u64 } else { piece.total.max(1) };
    for part in cut(piece.position..piece.position + (piece.range.end - piece.range.start), step) {
        let blob = if is_even { &piece.blob[(part.start / step) as usize..][..1] } else { piece.blob };
        if !chunks.contains_key(blob) {
            if chunks.len() >= MAX_CHUNKS {
                chunks.clear();
            }
            chunks.insert(blob, capture.bytes(blob)?);
        }
        let (start, length) = ((part.start % step) as usize, (part.end - part.start) as usize);
        let source = chunks[blob].get(start..start + length);
        let source = source.ok_or_else(|| Error::Damaged("the contents of a buffer are too short".into()))?;
        target[..length].copy_from_slice(source);
        target = &mut target[length..];
    }
    Ok(())
}
