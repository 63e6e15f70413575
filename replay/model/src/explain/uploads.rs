//! An upload as one cause: the memory for it, the program's writing, and the copies that carry it.

use super::side::Side;
use super::{Account, Finding, NOISE_MS, within};
use crate::{Capture, EventKind, FrameEvents};
use ash::vk;
use framelight_protocol::{CauseKind, milliseconds};
use framelight_schema::{Command, Handle, Value, f};
use framelight_state::effects::transfer_arguments;
use framelight_state::saved::{Action, Id};
use rustc_hash::FxHashSet;

/// Fewer bytes than this are a frame's ordinary uniforms.
const LEAST_BYTES: f64 = 256.0 * 1024.0;
/// A write to mapped memory is seen but not timed. Even onto fresh pages it is taken to be no slower than this.
const SLOWEST_BYTES_PER_MS: f64 = 100e3;
/// Allocations of up to this many times an upload's size are its staging buffer and its destination.
const MOST_ALLOCATED: f64 = 4.0;

/// One frame's. Each list has the indices of events, ascending, with their bytes.
pub(super) struct Uploads {
    writes: Vec<(usize, f64)>,
    copies: Vec<(usize, f64)>,
    allocated: f64,
}

/// Differences between the frames. But for `bytes`, they are milliseconds.
#[derive(Default)]
pub(super) struct Uploading {
    /// 0 unless one frame uploads markedly more.
    bytes: f64,
    pub allocating: f64,
    pub writing: f64,
    pub copying: f64,
}

fn total(list: &[(usize, f64)]) -> f64 {
    list.iter().fold(0.0, |sum, (_, bytes)| sum + bytes)
}

impl Uploads {
    pub fn of(capture: &Capture, frame: &FrameEvents) -> Self {
        let written = capture.manifest.journal.iter().filter_map(|entry| match entry.action {
            Action::HostWrite { memory, .. } => Some(memory),
            _ => None,
        });
        let written: FxHashSet<Id> = written.collect();
        let mut uploads = Self { writes: Vec::new(), copies: Vec::new(), allocated: 0.0 };
        for event in frame.events.clone() {
            match (capture.events[event].kind, &capture.entry_of(event).action) {
                (EventKind::HostWrite, Action::HostWrite { runs, .. }) => {
                    uploads.writes.push((event, runs.iter().map(|(_, length)| *length as f64).sum()));
                }
                (EventKind::Copy | EventKind::Host, _) => {
                    uploads.copies.extend(bytes_from_host(capture, event, &written).map(|bytes| (event, bytes)));
                    let info = capture.event_call(event).map_or(Value::NULL, |call| call.get(f::pAllocateInfo));
                    uploads.allocated += info.get(f::allocationSize).u64() as f64;
                }
                _ => {}
            }
        }
        uploads
    }

    pub fn is_carried_by(&self, event: usize) -> bool {
        self.copies.binary_search_by_key(&event, |(copy, _)| *copy).is_ok()
    }
}

/// How much a copy takes from the host, if that is where it comes from.
fn bytes_from_host(capture: &Capture, event: usize, written: &FxHashSet<Id>) -> Option<f64> {
    let call = capture.event_call(event)?;
    let arguments = match call.command() {
        Command::vkCmdUpdateBuffer => return Some(call.get(f::dataSize).u64() as f64),
        Command::vkCopyMemoryToImage => call.get(f::pCopyMemoryToImageInfo),
        _ => {
            let arguments = transfer_arguments(call);
            let source = arguments.get(f::srcBuffer).present()?.handle();
            // Where all memory is visible to the host, only its use tells a staging buffer from any other.
            let by_gpu = vk::BufferUsageFlags::TRANSFER_DST | vk::BufferUsageFlags::STORAGE_BUFFER;
            let is_written = capture.binding(source).is_some_and(|binding| written.contains(&binding.memory));
            (is_written || !capture.buffer_has_usage(source, by_gpu)).then_some(arguments)?
        }
    };
    let format = capture.image_info(arguments.get(f::dstImage).handle()).map(|info| info.format);
    let bytes = |region: Value| match format {
        Some(format) => {
            let sides = [f::width, f::height, f::depth].map(|side| region.get(f::imageExtent).get(side).u32());
            let blocks =
                sides.into_iter().zip(format.block_extent).map(|(side, block)| f64::from(side.div_ceil(block.max(1))));
            let layers = match region.get(f::imageSubresource).get(f::layerCount).u32() {
                vk::REMAINING_ARRAY_LAYERS => 1,
                layers => layers,
            };
            blocks.product::<f64>() * f64::from(layers) * f64::from(format.block_size)
        }
        None => region.get(f::size).u64() as f64,
    };
    Some(arguments.get(f::pRegions).iter().map(bytes).sum())
}

impl Uploading {
    pub fn between(frame: &Side, against: &Side) -> Self {
        let marked = |own: f64, other: f64| {
            if (own - other).abs() >= LEAST_BYTES.max(own.min(other) / 2.0) { own - other } else { 0.0 }
        };
        let (own, other) = (&frame.uploads, &against.uploads);
        // Bytes that are written again unchanged are not seen, and bytes that shaders read in place are not copied.
        let written = marked(total(&own.writes), total(&other.writes));
        let copied = marked(total(&own.copies), total(&other.copies));
        Self { bytes: if written.abs() > copied.abs() { written } else { copied }, ..Self::default() }
    }

    /// The most that moving the difference in bytes once can take.
    pub fn most_ms(&self) -> f64 {
        self.bytes / SLOWEST_BYTES_PER_MS
    }

    /// Puts as much of `ms` down to the copies as they may have taken, and returns that.
    pub fn take_copying(&mut self, ms: f64) -> f64 {
        let taken = within(ms, within(self.most_ms() - self.copying, self.most_ms()));
        self.copying += taken;
        taken
    }

    pub fn is_marked(&self) -> bool {
        self.bytes != 0.0
    }
}

impl Account<'_> {
    pub(super) fn is_allocating_for_upload(&self, ms: f64) -> bool {
        let bytes = self.uploading.bytes;
        ms * bytes > 0.0 && self.change(|side| side.uploads.allocated) / bytes <= MOST_ALLOCATED
    }

    pub(super) fn add_uploading(&mut self) {
        let Uploading { allocating, writing, copying, .. } = self.uploading;
        let ms = allocating + writing + copying;
        let parts = [
            (allocating, "allocating"),
            (writing, "of the program's time, taken to be its writing"),
            (copying, "copying on the GPU"),
        ];
        let parts =
            parts.into_iter().map(|(part, doing)| (part * ms.signum(), doing)).filter(|(part, _)| *part >= NOISE_MS);
        let parts: Vec<_> = parts.map(|(part, doing)| format!("{} {doing}", milliseconds(part))).collect();
        self.add(CauseKind::Upload, ms, |side, other| {
            let Uploads { writes, copies, .. } = &side.uploads;
            let list = if total(copies) >= total(writes) / 2.0 { copies } else { writes };
            let event = list.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(event, _)| *event);
            let [own, usual] =
                [side, other].map(|it| total(&it.uploads.writes).max(total(&it.uploads.copies)) / 1048576.0);
            let place = event.map(|event| side.upload_in_words(event)).unwrap_or_default();
            let text = format!(
                "Frame {} uploaded {own:.1} MiB, against {usual:.1} MiB{place}: {}.",
                side.number(),
                parts.join("; ")
            );
            Finding { event, text }
        });
    }
}

impl Side<'_> {
    fn upload_in_words(&self, event: usize) -> String {
        let capture = self.capture;
        let destinations = match capture.event_call(event).map(transfer_arguments) {
            Some(arguments) => vec![arguments.get(f::dstImage).or(arguments.get(f::dstBuffer)).handle()],
            None => capture.host_written(event),
        };
        let destination = destinations.first().and_then(|id| capture.object(*id));
        let to = destination.filter(|it| matches!(it.kind, Handle::Image | Handle::Buffer));
        let to = to.map(|it| format!(" to {}", capture.link(it.kind, it.id))).unwrap_or_default();
        format!(", most of it{to} by {}", self.title(event))
    }
}
