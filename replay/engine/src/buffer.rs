//! A buffer's bytes at an event.

use crate::error::{Error, Result};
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
        replay.seek(event + 1, job)?;
        let buffer = replay.capture.link(Handle::Buffer, self.buffer);
        Ok(BufferData { buffer, size: self.buffer_size, offset: self.range.start, bytes: self.read(replay)?.into() })
    }

    /// The bytes as they are where the replay stands.
    pub fn read(&self, replay: &mut Replay) -> Result<Vec<u8>> {
        if self.range.is_empty() {
            return Ok(Vec::new());
        }
        replay.pause()?;
        let copy = replay.gpu.readback(self.range.end - self.range.start)?;
        let region = vk::BufferCopy { src_offset: self.range.start, dst_offset: 0, size: copy.size };
        replay.gpu.barrier();
        replay.gpu.copy_buffer(replay.objects.handles.get(self.buffer), copy.handle(), &[region]);
        Ok(copy.read()?.to_vec())
    }
}
