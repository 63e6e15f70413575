//! The bytes of a buffer, where they are known without a replay.
//!
//! Most uniforms are written only by the program, and the file has those writes. Reading them here spares an
//! inspection the wait for a device and its pipelines.

use crate::Capture;
use crate::limits;
use crate::sections::file_error;
use ash::vk::BufferUsageFlags as Usage;
use framelight_file::{MAX_BLOB_SIZE, MAX_CONTENTS_SIZE};
use framelight_protocol::Error;
use framelight_schema::Handle;
use framelight_state::effects::{Effect, effects};
use framelight_state::generated::writes_by_address;
use framelight_state::saved::{Action, Id};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

const RECENT_BYTES: usize = 4 * MAX_BLOB_SIZE;
const RECENT_COUNT: usize = 256;

/// The chunks that were last read, oldest first. An inspection takes many small parts of the same few.
#[derive(Default)]
pub(crate) struct RecentBlobs(Mutex<Vec<(u32, Arc<Vec<u8>>)>>);

/// From this event on, the GPU may have written these bytes of memory.
pub(crate) struct GpuWrite {
    event: usize,
    memory: Id,
    range: Range<u64>,
}

impl Capture {
    /// A range of a buffer just after an event. `None` if the GPU may have written it by then.
    pub fn known_bytes(&self, buffer: Id, event: usize, range: Range<u64>) -> Result<Option<Vec<u8>>, Error> {
        if self.may_gpu_have_written(buffer, event, &range) { Ok(None) } else { self.host_bytes(buffer, event, range) }
    }

    pub(crate) fn may_gpu_have_written(&self, buffer: Id, event: usize, range: &Range<u64>) -> bool {
        // What a dump keeps was read at the crash, and so has the GPU's writes too.
        if let Some(dump) = &self.dump {
            return !dump.keeps(buffer);
        }
        let Some((memory, wanted)) = self.in_memory(buffer, range) else { return true };
        let overlaps = |other: &Range<u64>| other.start < wanted.end && wanted.start < other.end;
        self.gpu_writes().iter().any(|write| write.event <= event && write.memory == memory && overlaps(&write.range))
    }

    /// What the keyframe and the host's writes alone put in a range of a buffer.
    pub(crate) fn host_bytes(&self, buffer: Id, event: usize, range: Range<u64>) -> Result<Option<Vec<u8>>, Error> {
        let Some((memory, wanted)) = self.in_memory(buffer, &range) else { return Ok(None) };
        if wanted.end - wanted.start > MAX_CONTENTS_SIZE {
            return Err(limits::exceeded(format!("a range of memory has more than {} GiB", MAX_CONTENTS_SIZE >> 30)));
        }
        let mut bytes = vec![0; (wanted.end - wanted.start) as usize];
        // Lays `length` bytes from `position` in a blob over the memory at `offset`.
        let mut lay = |offset: u64, length: u64, blob: &[u32], position: u64, total: u64| {
            let (start, end) = (offset.max(wanted.start), offset.saturating_add(length).min(wanted.end));
            if start < end {
                let part = self.part_of(blob, total, position + (start - offset)..position + (end - offset))?;
                bytes[(start - wanted.start) as usize..][..part.len()].copy_from_slice(&part);
            }
            Ok::<_, Error>(())
        };
        for saved in self.manifest.keyframe.memory.iter().filter(|saved| saved.memory == memory) {
            lay(saved.offset, saved.size, &saved.bytes, 0, saved.size)?;
        }
        for earlier in self.events.iter().take(event + 1).filter(|earlier| earlier.call.is_none()) {
            if let Action::HostWrite { memory: target, runs, bytes } =
                &self.manifest.journal[earlier.entry as usize].action
                && *target == memory
            {
                let (total, mut position) = (runs.iter().map(|(_, length)| length).sum(), 0);
                for &(offset, length) in runs {
                    lay(offset, length, bytes, position, total)?;
                    position += length;
                }
            }
        }
        Ok(Some(bytes))
    }

    fn part_of(&self, blob: &[u32], total: u64, range: Range<u64>) -> Result<Vec<u8>, Error> {
        let (chunk, length) = (MAX_BLOB_SIZE as u64, range.end - range.start);
        // Where it was cut evenly, a small range is mostly within one chunk.
        let (first, is_even) = (range.start / chunk, blob.len() as u64 == total.div_ceil(chunk));
        let part = match blob.get(first as usize).filter(|_| is_even && (range.end - 1) / chunk == first) {
            Some(&number) => {
                let start = (range.start % chunk) as usize;
                self.recent_blob(number)?.get(start..start + length as usize).map(<[u8]>::to_vec)
            }
            None => match blob.first().and_then(|number| self.added.blob(*number)) {
                Some(added) => added.get(range.start as usize..range.end as usize).map(<[u8]>::to_vec),
                None => Some(self.file.part_of_blobs(blob, range).map_err(file_error)?),
            },
        };
        let part = part.filter(|part| part.len() as u64 == length);
        part.ok_or_else(|| Error::Damaged("the contents of a buffer are too short".into()))
    }

    fn recent_blob(&self, number: u32) -> Result<Arc<Vec<u8>>, Error> {
        let mut recent = self.recent_blobs.0.lock().unwrap_or_else(PoisonError::into_inner);
        let bytes = match recent.iter().position(|(known, _)| *known == number) {
            Some(position) => recent.remove(position).1,
            None => Arc::new(self.bytes(&[number])?),
        };
        recent.push((number, bytes.clone()));
        while recent.len() > RECENT_COUNT || recent.iter().map(|(_, it)| it.len()).sum::<usize>() > RECENT_BYTES {
            recent.remove(0);
        }
        Ok(bytes)
    }

    /// The part of a resource's memory that a range of it covers, cut at its end.
    fn in_memory(&self, resource: Id, range: &Range<u64>) -> Option<(Id, Range<u64>)> {
        let binding = self.binding(resource)?;
        let [start, end] = [range.start, range.end].map(|at| binding.offset.saturating_add(at.min(binding.size)));
        Some((binding.memory, start..end.max(start)))
    }

    fn gpu_writes(&self) -> &[GpuWrite] {
        self.gpu_writes.get_or_init(|| {
            let mut writes = Vec::new();
            let mut add = |event, resource, range| {
                writes.extend(self.in_memory(resource, &range).map(|(memory, range)| GpuWrite {
                    event,
                    memory,
                    range,
                }));
            };
            for (event, call) in self.events.iter().enumerate().filter_map(|(index, event)| Some((index, event.call?)))
            {
                effects(self.call(call), self, &mut |effect| {
                    if let Effect::WriteBuffer { buffer, range } = effect {
                        add(event, buffer, range);
                    }
                });
            }
            let stores = || self.shaders().iter().map(|shader| shader.stores());
            let mut suspect = Usage::empty();
            if stores().any(|stores| !stores.bindings.is_empty()) {
                suspect |= Usage::STORAGE_BUFFER | Usage::STORAGE_TEXEL_BUFFER;
            }
            if stores().any(|stores| stores.by_address)
                || self.calls.iter().any(|call| writes_by_address(call.command()))
            {
                suspect |= Usage::SHADER_DEVICE_ADDRESS;
            }
            for buffer in self.objects_of(Handle::Buffer) {
                let info = self.create_info(buffer);
                let usage = framelight_state::buffer::usage(info);
                if usage.has(suspect.as_raw().into()) {
                    add(0, buffer.id, 0..u64::MAX);
                }
            }
            for entry in &self.manifest.journal {
                if let Action::AmbiguousWrite { memory, runs, .. } = &entry.action {
                    let ranges = runs.iter().map(|(offset, length)| *offset..offset + length);
                    writes.extend(ranges.map(|range| GpuWrite { event: 0, memory: *memory, range }));
                }
            }
            writes
        })
    }
}
