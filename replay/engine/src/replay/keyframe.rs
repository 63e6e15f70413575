//! From a file to a replay that stands at the keyframe.

use super::Replay;
use crate::error::{Error, Result};
use crate::gpu::{Buffer, Gpu, Part};
use crate::objects::{Objects, TrackedImage, is_zeros};
use crate::setup::{self, Options};
use framelight_model::{Capture, Chunks};
use framelight_protocol::Job;
use framelight_schema::Handle;
use framelight_state::Id;
use framelight_state::image::ImageInfo;
use framelight_state::ranges::Ranges;
use framelight_state::saved::{ImageContents, ImageState, MemoryRange};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::rc::Rc;

/// Images go to the GPU through one buffer of at most this size, unless one alone is larger.
const STAGING_SIZE: u64 = 8 << 20;
/// A multiple of every texel block's size, and of four.
const STAGING_ALIGNMENT: u64 = 768;

/// A replay that is being made. It keeps what is done when a request is cancelled, so that the next one goes on.
pub struct Preparation {
    capture: Rc<Capture>,
    gpu: Rc<Gpu>,
    objects: Objects,
    notices: Vec<String>,
    is_complete: bool,
    /// How many of the keyframe's images and then ranges of memory have been loaded.
    loaded: usize,
    chunks: Chunks,
    /// With how much of it the recorded copies read.
    staging: Option<(Buffer, u64)>,
}

impl Preparation {
    pub fn start(capture: &Rc<Capture>, options: &Options, job: &dyn Job) -> Result<Self> {
        job.progress("Starting the GPU", 0.0);
        let keyframe = &capture.manifest.keyframe;
        let images = keyframe.images.iter().flat_map(|state| match &state.contents {
            ImageContents::Saved(blob) => &blob[..],
            _ => &[],
        });
        let order = images.chain(keyframe.memory.iter().flat_map(|range| &range.bytes));
        let chunks = Chunks::in_order(capture, order.copied().collect());
        let creation = |kind| setup::creation(capture, kind);
        let (gpu, missing) =
            setup::start(creation(Handle::Instance)?, creation(Handle::Device)?, &capture.summary.system, options)?;
        let (ran_on, replays_on) = (&capture.summary.system.gpu, &gpu.traits.name);
        if ran_on != replays_on {
            job.notice(&format!(
                "the program ran on {ran_on} and the replay runs on {replays_on}, so pixels and times may differ"
            ));
        }
        let objects = Objects::new(&gpu, capture)?;
        let mut preparation = Self {
            capture: capture.clone(),
            gpu,
            objects,
            notices: Vec::new(),
            is_complete: false,
            loaded: 0,
            chunks,
            staging: None,
        };
        if !missing.is_empty() {
            preparation.notices.push(format!("replaying without {}, which the program enabled", missing.join(", ")));
        }
        preparation.zero_the_rest()?;
        Ok(preparation)
    }

    /// Must have succeeded before [`Self::finish`].
    pub fn advance(&mut self, job: &dyn Job) -> Result<()> {
        if !self.is_complete {
            self.objects.complete(&self.capture, job)?;
            self.is_complete = true;
        }
        let capture = self.capture.clone();
        let keyframe = &capture.manifest.keyframe;
        let total = keyframe.images.len() + keyframe.memory.len();
        while self.loaded < total {
            job.check_cancelled()?;
            job.progress("Loading images and buffers", self.loaded as f32 / total as f32);
            match self.loaded.checked_sub(keyframe.images.len()).map(|index| &keyframe.memory[index]) {
                None => self.load_image(&keyframe.images[self.loaded])?,
                Some(range) => self.load_memory(range)?,
            }
            self.loaded += 1;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Replay> {
        drop((self.chunks, self.staging));
        self.gpu.flush()?;
        let Objects { structures, handles, addresses, .. } = &mut self.objects;
        let memory =
            crate::rays::ProgramMemory { gpu: &self.gpu, capture: &self.capture, handles, addresses, event: 0 };
        self.notices.extend(structures.build_keyframe(memory)?);
        Replay::new(self.capture, self.gpu, self.objects, self.notices)
    }

    /// What the keyframe leaves out holds zeros.
    fn zero_the_rest(&mut self) -> Result<()> {
        let keyframe = &self.capture.manifest.keyframe;
        let saved = keyframe.images.iter().filter(|state| matches!(state.contents, ImageContents::Saved(_)));
        let saved: FxHashSet<Id> = saved.map(|state| state.image).collect();
        for (id, tracked) in &self.objects.images {
            if !saved.contains(id) || tracked.info.samples > 1 {
                tracked.image.zero()?;
                // Images may be aliases of each other.
                self.gpu.barrier();
            }
        }
        let mut saved = FxHashMap::<Id, Ranges>::default();
        for range in &keyframe.memory {
            saved.entry(range.memory).or_default().insert(range.offset..range.offset.saturating_add(range.size));
        }
        for memory in self.objects.memory.memories().collect::<Vec<_>>() {
            for gap in Ranges::from(0..u64::MAX).without(&saved.remove(&memory).unwrap_or_default()).iter() {
                self.objects.memory.zero(memory, gap)?;
            }
        }
        self.gpu.barrier();
        Ok(())
    }

    fn load_memory(&mut self, range: &MemoryRange) -> Result<()> {
        let Objects { memory, images, .. } = &mut self.objects;
        let has_images = memory.mapped_images_in(range.memory, 0..u64::MAX).next().is_some();
        let mut offset = range.offset;
        for &number in &range.bytes {
            let bytes = self.chunks.get(&self.capture, number)?;
            let end = offset.saturating_add(bytes.len() as u64);
            self.gpu.barrier();
            if !has_images && is_zeros(bytes) {
                memory.zero(range.memory, offset..end)?;
            } else {
                memory.write(range.memory, &[(offset, bytes.len() as u64)], bytes, images)?;
            }
            offset = end;
        }
        Ok(())
    }

    fn load_image(&mut self, state: &ImageState) -> Result<()> {
        let Some(tracked) = self.objects.images.get_mut(&state.image) else { return Ok(()) };
        match &state.contents {
            ImageContents::Saved(blob) if tracked.info.samples > 1 => {
                let mut bytes = Vec::new();
                for &number in blob {
                    bytes.extend_from_slice(self.chunks.get(&self.capture, number)?);
                    if bytes.len() as u64 > tracked.info.packed_size() {
                        return Err(wrong_size());
                    }
                }
                write_samples(&self.gpu, tracked, &bytes)?;
            }
            ImageContents::Saved(blob) => {
                upload(&self.gpu, tracked, (&self.capture, &mut self.chunks), blob, &mut self.staging)?
            }
            ImageContents::NotNeeded => {}
            ImageContents::Missing(reason) => {
                let image = self.capture.link(Handle::Image, state.image);
                self.notices.push(format!("{image} starts as zeros, as its contents were not saved: {reason}"));
            }
        }
        tracked.move_to(&state.layouts);
        Ok(())
    }
}

/// Each part of an image's saved contents: where it is in the image, its sample, and where it is in the bytes.
pub fn packed_parts(info: &ImageInfo) -> Vec<(Part, u32, Range<usize>)> {
    let mut parts = Vec::new();
    for region in info.regions() {
        let (aspect, mip, extent) = (region.aspect, region.mip, region.extent);
        let whole = Part { aspect, mip, layer: 0, layers: info.layers, offset: [0; 3], extent };
        let pieces = if info.samples == 1 { 1 } else { region.layers };
        let size = (region.size / u64::from(pieces)) as usize;
        parts.extend((0..pieces).map(|piece| {
            let part = if info.samples == 1 { whole } else { Part { layer: piece / info.samples, layers: 1, ..whole } };
            let start = region.offset as usize + piece as usize * size;
            (part, piece % info.samples, start..start + size)
        }));
    }
    parts
}

fn wrong_size() -> Error {
    Error::Damaged("an image's contents have the wrong size".into())
}

fn upload(
    gpu: &Rc<Gpu>,
    tracked: &TrackedImage,
    (capture, chunks): (&Capture, &mut Chunks),
    blob: &[u32],
    staging: &mut Option<(Buffer, u64)>,
) -> Result<()> {
    let size = tracked.info.packed_size();
    if staging.as_ref().is_some_and(|(buffer, used)| used.saturating_add(size) > buffer.size) {
        *staging = staging.take().filter(|(buffer, _)| size <= buffer.size).map(|(buffer, _)| (buffer, 0));
        gpu.flush()?;
    }
    let (buffer, used) = match staging {
        Some(staging) => staging,
        none => none.insert((gpu.readback(size.max(STAGING_SIZE + STAGING_ALIGNMENT))?, 0)),
    };
    let mut unfilled = buffer.bytes_mut(*used..*used + size)?;
    for &number in blob {
        let bytes = chunks.get(capture, number)?;
        unfilled.split_off_mut(..bytes.len()).ok_or_else(wrong_size)?.copy_from_slice(bytes);
    }
    if !unfilled.is_empty() {
        return Err(wrong_size());
    }
    for parts in packed_parts(&tracked.info).chunk_by(|a, b| a.0.aspect.bit == b.0.aspect.bit) {
        let regions: Vec<_> = parts.iter().map(|(part, _, bytes)| part.region(*used + bytes.start as u64)).collect();
        // Depth and stencil may share their memory.
        gpu.barrier();
        tracked.image.copy_from_buffer(buffer.handle(), &regions);
    }
    *used = (*used + size).next_multiple_of(STAGING_ALIGNMENT);
    Ok(())
}

fn write_samples(gpu: &Gpu, tracked: &TrackedImage, bytes: &[u8]) -> Result<()> {
    if bytes.len() as u64 != tracked.info.packed_size() {
        return Err(wrong_size());
    }
    packed_parts(&tracked.info).into_iter().try_for_each(|(part, sample, range)| {
        // Depth and stencil may share their memory.
        gpu.barrier();
        tracked.image.write(part, sample, &bytes[range])
    })
}
