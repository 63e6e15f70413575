//! Copies of query results, replayed as writes of what the program's own run got.

use super::Replay;
use super::script::{Prepared, Script, Step};
use crate::error::{Error, Result};
use ash::vk::{self, Handle};
use framelight_model::Capture;
use framelight_schema::{Command, f};
use rustc_hash::FxHashMap;

/// The limit of `vkCmdUpdateBuffer`.
const LARGEST_UPDATE: usize = 65536;

pub(super) const NOT_KEPT: &str = "some query results that the frames copy to a buffer are measured again, as the \
    submit overwrote both them and their queries; timestamps among them will differ";

impl Script {
    /// Replaces each copy whose results the capture holds, and notes whether any other is left.
    pub(super) fn use_kept_query_results(&mut self, capture: &Capture) {
        let kept = capture.manifest.query_results.iter().enumerate();
        let kept: FxHashMap<_, _> = kept.map(|(index, it)| ((it.entry, it.copy), index)).collect();
        let mut seen = FxHashMap::<u32, u32>::default();
        for (index, event) in capture.events.iter().enumerate() {
            if capture.event_call(index).is_none_or(|call| call.command() != Command::vkCmdCopyQueryPoolResults) {
                continue;
            }
            let copy = *seen.entry(event.entry).and_modify(|count| *count += 1).or_default();
            match (self.steps[index], kept.get(&(event.entry, copy))) {
                (Step::Query(call), Some(&kept)) => self.steps[index] = Step::QueryResults { call, kept },
                _ => self.copies_query_results = true,
            }
        }
    }
}

impl Replay {
    pub(super) fn write_query_results(&self, event: usize, call: Prepared, kept: usize) -> Result<()> {
        let (call, bytes) = (self.script.call(call), &self.capture.manifest.query_results[kept].bytes);
        let [buffer, offset, stride, count] =
            [f::dstBuffer, f::dstOffset, f::stride, f::queryCount].map(|field| call.get(field).u64());
        let size = bytes.len().checked_div(count as usize).unwrap_or(0);
        if !(4..=LARGEST_UPDATE).contains(&size) || size % 4 != 0 || size * count as usize != bytes.len() {
            return Err(Error::Damaged("the results of some queries have the wrong size".into()));
        }
        let span = (count - 1).checked_mul(stride).and_then(|last| last.checked_add(size as u64));
        let end = span.and_then(|span| span.checked_add(offset));
        let target = self.capture.event_call(event).map_or(0, |original| original.get(f::dstBuffer).handle());
        if end.zip(self.objects.memory.binding(target)).is_none_or(|(end, binding)| end > binding.size) {
            return Err(Error::Damaged("the results of some queries are copied past the end of a buffer".into()));
        }
        // The program's barriers may name the stage of copies alone, and an update is not in it.
        self.gpu.barrier();
        for (query, result) in (0u64..).zip(bytes.chunks(size)) {
            let offset = offset + query * stride;
            // SAFETY: the bytes lie within the buffer, and the program's command wrote them outside a pass.
            unsafe {
                self.gpu.device.cmd_update_buffer(self.gpu.commands(), vk::Buffer::from_raw(buffer), offset, result)
            };
        }
        self.gpu.barrier();
        Ok(())
    }
}
