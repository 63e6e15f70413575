//! A buffer's bytes at an event.

use crate::error::{Error, Result};
use crate::gpu::Buffer;
use crate::replay::Replay;
use ash::vk;
use framelight_model::Capture;
use framelight_protocol::{BufferData, Job};
use framelight_schema::{Handle, f};
use framelight_state::Id;
use std::ops::Range;

/// A range that lies within a buffer.
pub struct Wanted {
    buffer: Id,
    buffer_size: u64,
    range: Range<u64>,
}

/// The buffer that was read last, and after which event.
pub struct Browsed {
    what: (Id, usize),
    /// Made once another question has moved the replay between two reads, as timing does while the user scrolls.
    copy: Option<Buffer>,
}

impl Wanted {
    /// A size of `None`, or one that reaches past the end, goes to the end.
    pub fn find(capture: &Capture, buffer: Id, offset: u64, size: Option<u64>) -> Result<Self> {
        let object = capture.object_of(Handle::Buffer, buffer).ok_or_else(|| Error::no_such_id("buffer", buffer))?;
        let buffer_size = capture.create_info(object).get(f::size).u64();
        if offset > buffer_size {
            let link = capture.link(Handle::Buffer, buffer);
            return Err(Error::OutOfRange(format!(
                "offset {offset} is past the end of {link}, which has {buffer_size} bytes"
            )));
        }
        Ok(Self {
            buffer,
            buffer_size,
            range: offset..offset.saturating_add(size.unwrap_or(u64::MAX)).min(buffer_size),
        })
    }

    pub fn answer(&self, replay: &mut Replay, event: usize, job: &dyn Job) -> Result<BufferData> {
        let bytes = self.read_after(replay, event, job)?;
        Ok(self.holding(&replay.capture, bytes))
    }

    pub fn read_after(&self, replay: &mut Replay, event: usize, job: &dyn Job) -> Result<Vec<u8>> {
        replay.seek(event + 1, job)?;
        self.read(replay)
    }

    pub fn holding(&self, capture: &Capture, bytes: Vec<u8>) -> BufferData {
        let buffer = capture.link(Handle::Buffer, self.buffer);
        BufferData { buffer, size: self.buffer_size, offset: self.range.start, bytes: bytes.into() }
    }

    /// The bytes that a crash dump has.
    pub fn kept(&self, dump: &Capture, event: usize) -> Result<Vec<u8>> {
        dump.known_bytes(self.buffer, event, self.range.clone())?.ok_or_else(|| dump.missing_from_dump(self.buffer))
    }

    /// The bytes just after an event, for a caller that may well come back for others.
    pub fn browse(&self, replay: &mut Replay, event: usize, job: &dyn Job) -> Result<Vec<u8>> {
        let what = (self.buffer, event);
        let mut browsed = replay.browsed.take().filter(|browsed| browsed.what == what);
        if browsed.as_ref().is_none_or(|browsed| browsed.copy.is_none()) {
            let comes_back = browsed.is_some() && replay.position() != event + 1;
            replay.seek(event + 1, job)?;
            // Without the memory for it, each read seeks.
            let copy = comes_back.then(|| self.copy(replay, 0..self.buffer_size).ok()).flatten();
            browsed = Some(Browsed { what, copy });
        }
        let bytes = match browsed.as_ref().and_then(|browsed| browsed.copy.as_ref()) {
            Some(copy) => {
                replay.pause()?;
                copy.read()?[self.range.start as usize..self.range.end as usize].to_vec()
            }
            None => self.read(replay)?,
        };
        replay.browsed = browsed;
        Ok(bytes)
    }

    /// The bytes as they are where the replay stands.
    pub fn read(&self, replay: &mut Replay) -> Result<Vec<u8>> {
        if self.range.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self.copy(replay, self.range.clone())?.read()?.to_vec())
    }

    fn copy(&self, replay: &mut Replay, range: Range<u64>) -> Result<Buffer> {
        replay.pause()?;
        let copy = replay.gpu.readback(range.end - range.start)?;
        let region = vk::BufferCopy { src_offset: range.start, dst_offset: 0, size: copy.size };
        replay.gpu.barrier();
        replay.gpu.copy_buffer(replay.objects.handles.get(self.buffer), copy.handle(), &[region]);
        Ok(copy)
    }
}
