//! Which images of two frames to compare, and where.

use super::comparison::{Comparison, NEW, OLD, Walked};
use super::facts::digest;
use super::inputs::Read;
use super::steps::{ImageUse, LOOK, Step};
use crate::{Capture, EventKind};
use framelight_protocol::{ImageRef, Novelty, Subresource};
use framelight_state::saved::{Id, ImageContents};
use rustc_hash::FxHashSet;

/// How much of each frame's images is read.
const MAX_TEXELS: u64 = 64 << 20;
const MAX_PARTS: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    /// What a window showed, or what stands for that.
    Picture,
    /// A descriptor names another image, which matters if that holds something else.
    Rebound,
    Read,
    Uploaded,
    /// The result of a pass, a dispatch or a copy between images.
    Rendered,
}

/// An image just after the event with this index.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) image: ImageRef,
    pub(super) event: usize,
}

/// An image to compare, in each frame.
pub(super) struct Probe {
    pub(super) purpose: Purpose,
    /// The event of the new frame that reads or writes it.
    pub(super) event: usize,
    /// What a shader calls it.
    pub(super) name: String,
    pub(super) places: Vec<Option<Place>>,
    /// Each as mips, layers and slices after the first.
    pub(super) parts: Vec<[u32; 3]>,
    /// Of the choice of image.
    pub(super) novelty: Novelty,
}

#[derive(Default)]
pub(super) struct Probes {
    pub(super) list: Vec<Probe>,
    pub(super) seen: FxHashSet<u64>,
}

pub(super) fn place(walked: &Walked<'_>, image: &ImageUse, event: usize) -> Option<Place> {
    Some(Place { image: walked.capture.image_ref(image.image, Some(&image.range), String::new())?, event })
}

pub(super) fn parts(capture: &Capture, image: &ImageUse) -> Vec<[u32; 3]> {
    let (mips, layers) = (image.range.mips.clone(), image.range.layers.len() as u32);
    let depth = |mip| capture.image_info(image.image).map_or(1, |info| info.mip_extent(mip)[2]);
    let of_mip = |mip| {
        (0..layers)
            .flat_map(move |layer| (0..depth(mip)).map(move |slice| [mip - image.range.mips.start, layer, slice]))
    };
    mips.flat_map(of_mip).take(MAX_PARTS).collect()
}

/// Whether two files start with the same bytes in an image.
fn are_saved_alike(images: [(&Capture, Id); 2]) -> bool {
    let [new, old] = images.map(|(capture, image)| {
        match &capture.manifest.keyframe.images.iter().find(|state| state.image == image)?.contents {
            ImageContents::Saved(blob) => capture.bytes(blob).ok(),
            _ => None,
        }
    });
    new.is_some() && new == old
}

impl Probes {
    pub fn add_input(
        &mut self,
        comparison: &Comparison<'_>,
        steps: &[Option<&Step<'_>>],
        name: &str,
        reads: &[Option<&Read>],
    ) {
        let image = |frame: usize| if let Read::Texture { image, .. } = reads[frame]? { image.as_ref() } else { None };
        let (Some(step), Some(new), Some(old)) = (steps[NEW], image(NEW), image(OLD)) else { return };
        let frames = &comparison.frames;
        let is_same = if comparison.is_of_two_files { new.identity == old.identity } else { new.image == old.image };
        // What both frames made in the same way is compared where they made it.
        let is_made_alike = new.writer.zip(old.writer).is_some_and(|(new, old)| {
            frames[NEW].steps[new.0].is_anchor()
                && comparison.counterpart(NEW, new.0, OLD) == Some(old.0)
                && new.1 == old.1
        });
        let is_constant = new.is_constant && old.is_constant;
        if is_made_alike || is_same && is_constant && !comparison.is_of_two_files {
            return;
        }
        let key = |it: &ImageUse| (it.image, it.range.mips.clone(), it.range.layers.clone(), it.writer);
        if !self.seen.insert(digest((key(new), key(old))))
            || is_constant && are_saved_alike([(frames[NEW].capture, new.image), (frames[OLD].capture, old.image)])
        {
            return;
        }
        let origin = |frame: usize| {
            let image = image(frame)?;
            let id = if comparison.is_of_two_files && frame == OLD { image.identity } else { image.image };
            Some(image.writer.map_or((id, usize::MAX), |(place, index)| (frames[frame].steps[place].keys[LOOK], index)))
        };
        let novelty = comparison.judge.of_kinds(&(0..frames.len()).map(origin).collect::<Vec<_>>());
        let of_frame = |frame: usize| {
            let (image, start) = (image(frame)?, frames[frame].frame.events.start);
            // Stopping inside a pass is dear, and what it only reads is there when it begins.
            let (capture, event) = (frames[frame].capture, steps[frame]?.event);
            let before = capture.events[event].pass.map_or(event, |pass| capture.passes[pass as usize].events.start);
            place(&frames[frame], image, image.writer.map_or(start, |_| before.saturating_sub(1).max(start)))
        };
        self.list.push(Probe {
            // Images that take turns are twins.
            purpose: if is_same || novelty == Novelty::Routine { Purpose::Read } else { Purpose::Rebound },
            event: step.event,
            name: name.into(),
            places: (0..frames.len()).map(of_frame).collect(),
            parts: parts(frames[NEW].capture, new),
            novelty,
        });
    }

    pub fn add_outputs(&mut self, comparison: &Comparison<'_>, steps: &[Option<&Step<'_>>]) {
        let (Some(step), frames) = (steps[NEW], &comparison.frames) else { return };
        for (index, output) in step.outputs.iter().enumerate() {
            let of_frame = |frame: usize| place(&frames[frame], steps[frame]?.outputs.get(index)?, steps[frame]?.event);
            let is_upload = step.kind == EventKind::Copy && step.inputs.is_empty();
            self.list.push(Probe {
                purpose: if is_upload { Purpose::Uploaded } else { Purpose::Rendered },
                event: step.event,
                name: String::new(),
                places: (0..frames.len()).map(of_frame).collect(),
                parts: parts(frames[NEW].capture, output),
                novelty: Novelty::Unknown,
            });
        }
    }

    pub(super) fn add_pictures(&mut self, comparison: &Comparison<'_>) {
        let all: Vec<_> = comparison.frames.iter().map(|walked| walked.capture.pictures_of(walked.frame)).collect();
        for (image, event) in &all[NEW] {
            let of_frame = |pictures: &Vec<(ImageRef, usize)>| {
                let (image, event) = pictures.iter().find(|other| other.0.role == image.role)?.clone();
                Some(Place { image, event })
            };
            let (name, places) = (image.role.clone(), all.iter().map(of_frame).collect());
            self.list.push(Probe {
                purpose: Purpose::Picture,
                event: *event,
                name,
                places,
                parts: vec![[0; 3]],
                novelty: Novelty::Unknown,
            });
        }
    }

    /// Keeps what fits the budget, by purpose, and gives the rest.
    pub(super) fn limit(&mut self) -> Vec<Probe> {
        self.list.retain(|probe| probe.places[NEW].is_some() && probe.places[OLD].is_some());
        self.list.sort_by_key(|probe| probe.purpose);
        let (mut texels, mut parts) = (0, 0);
        let (kept, rest) = std::mem::take(&mut self.list).into_iter().partition(|probe| {
            let size =
                |place: &Place| u64::from(place.image.description.width) * u64::from(place.image.description.height);
            let (whole, first) = probe.places[NEW].as_ref().map_or((0, 0), |it| (size(it), it.image.subresource.mip));
            let cost: u64 = probe.parts.iter().map(|[mip, ..]| whole >> (2 * (first + mip)).min(63)).sum();
            let fits = probe.purpose == Purpose::Picture
                || texels + cost <= MAX_TEXELS && parts + probe.parts.len() <= MAX_PARTS;
            if fits {
                (texels, parts) = (texels + cost, parts + probe.parts.len());
            }
            fits
        });
        self.list = kept;
        rest
    }
}

impl Place {
    pub(super) fn part(&self, [mip, layer, slice]: [u32; 3]) -> ImageRef {
        let first = self.image.subresource;
        let subresource = Subresource { mip: first.mip + mip, layer: first.layer + layer, slice, ..first };
        ImageRef { subresource, ..self.image.clone() }
    }
}
