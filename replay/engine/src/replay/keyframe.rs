//! From a file to a replay that stands at the keyframe.

use super::Replay;
use crate::error::{Error, Result};
use crate::gpu::{Gpu, Part};
use crate::objects::{Objects, TrackedImage};
use crate::setup::{self, Options};
use framelight_model::Capture;
use framelight_protocol::Job;
use framelight_schema::Handle;
use framelight_state::Id;
use framelight_state::image::ImageInfo;
use framelight_state::ranges::Ranges;
use framelight_state::saved::{ImageContents, ImageState};
use rustc_hash::FxHashSet;
use std::ops::Range;
use std::rc::Rc;

/// A replay that is being made. It keeps what is done when a request is cancelled, so that the next one goes on.
pub struct Preparation {
    capture: Rc<Capture>,
    gpu: Rc<Gpu>,
    objects: Objects,
    notices: Vec<String>,
    is_complete: bool,
    /// How many of the keyframe's images and then ranges of memory have been loaded.
    loaded: usize,
}

impl Preparation {
    pub fn start(capture: &Rc<Capture>, options: &Options, job: &dyn Job) -> Result<Self> {
        job.progress("Starting the GPU", 0.0);
        let creation = |kind| {
            let object = capture.objects_of(kind).next();
            object
                .map(|object| capture.call(object.creation))
                .ok_or_else(|| Error::Damaged(format!("it has no {kind:?}")))
        };
        let (gpu, missing) =
            setup::start(creation(Handle::Instance)?, creation(Handle::Device)?, &capture.summary.system, options)?;
        let (ran_on, replays_on) = (&capture.summary.system.gpu, &gpu.traits.name);
        if ran_on != replays_on {
            job.notice(&format!(
                "the program ran on {ran_on} and the replay runs on {replays_on}, so pixels and times may differ"
            ));
        }
        let objects = Objects::new(&gpu, capture)?;
        let mut preparation =
            Self { capture: capture.clone(), gpu, objects, notices: Vec::new(), is_complete: false, loaded: 0 };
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
                Some(range) => {
                    let mut offset = range.offset;
                    for &blob in &range.bytes {
                        let bytes = capture.bytes(&[blob])?;
                        self.gpu.barrier();
                        self.objects.memory.write(
                            range.memory,
                            &[(offset, bytes.len() as u64)],
                            &bytes,
                            &self.objects.images,
                        )?;
                        offset = offset.saturating_add(bytes.len() as u64);
                    }
                }
            }
            self.loaded += 1;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Replay> {
        let Objects { structures, handles, addresses, .. } = &mut self.objects;
        let memory =
            crate::rays::ProgramMemory { gpu: &self.gpu, capture: &self.capture, handles, addresses, event: 0 };
        self.notices.extend(structures.build_keyframe(memory)?);
        Replay::new(self.capture, self.gpu, self.objects, self.notices)
    }

    /// What the keyframe leaves out holds zeros.
    fn zero_the_rest(&self) -> Result<()> {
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
        for memory in self.objects.memory.memories() {
            let saved = keyframe.memory.iter().filter(|range| range.memory == memory);
            let saved: Ranges = saved.map(|range| range.offset..range.offset.saturating_add(range.size)).collect();
            for gap in Ranges::from(0..u64::MAX).without(&saved).iter() {
                for (_, span) in self.objects.memory.spans(memory, gap) {
                    self.gpu.zero_buffer(span.buffer, span.range)?;
                }
            }
        }
        self.gpu.barrier();
        Ok(())
    }

    fn load_image(&mut self, state: &ImageState) -> Result<()> {
        let Some(tracked) = self.objects.images.get_mut(&state.image) else { return Ok(()) };
        match &state.contents {
            ImageContents::Saved(blob) => write_packed(&self.gpu, tracked, &self.capture.bytes(blob)?)?,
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

fn write_packed(gpu: &Gpu, tracked: &TrackedImage, bytes: &[u8]) -> Result<()> {
    if bytes.len() as u64 != tracked.info.packed_size() {
        return Err(Error::Damaged("an image's contents have the wrong size".into()));
    }
    packed_parts(&tracked.info).into_iter().try_for_each(|(part, sample, range)| {
        // Depth and stencil may share their memory.
        gpu.barrier();
        tracked.image.write(part, sample, &bytes[range])
    })
}
