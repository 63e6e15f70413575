//! What each frame looks like: its thumbnail, and how much it stands out.

use super::sketch::Sketch;
use super::{Replayed, oddness};
use crate::{Capture, EventKind, FrameEvents, texel};
use framelight_protocol::{Aspect, Error, FrameScore, ImageRef, Job, Oddness, Texels, Thumbnails};
use framelight_state::saved::{Id, Witness};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

/// The most pixels that are read for an answer that must be quick.
const QUICK_PIXELS: u64 = 128 << 20;

impl Capture {
    /// What each window showed, or with none the image that was written last, each with the index of its event.
    pub(super) fn pictures_of(&self, frame: &FrameEvents) -> Vec<(ImageRef, usize)> {
        let contents = self.frame_contents(frame, &mut self.cursor());
        if contents.presented.is_empty() {
            return contents.cover.zip(frame.events.clone().last()).into_iter().collect();
        }
        contents.presented.into_iter().map(|shown| (shown.image, frame.events.start + shown.event as usize)).collect()
    }

    fn witness_of(&self, image: Id, event: usize) -> Option<&Witness> {
        let event = Some(self.events[event]).filter(|event| event.kind == EventKind::Present)?;
        self.manifest.witnesses.iter().find(|witness| witness.entry == event.entry && witness.resource == image)
    }

    /// What a present showed, if the program's own pixels were saved.
    pub(super) fn saved_picture(&self, image: Id, event: usize) -> Option<Result<Texels, Error>> {
        let (witness, info) = (self.witness_of(image, event)?, self.image_info(image)?);
        let decode =
            |bytes| texel::decode_image(info.format.value, Aspect::Color, info.extent[0], info.extent[1], bytes);
        Some(self.bytes(&witness.bytes).and_then(decode))
    }
}

/// Keeps what it has worked out about one capture, so that work which is interrupted goes on from where it was.
#[derive(Default)]
pub struct Pictures {
    /// By frame, with what it is a picture of.
    sketches: FxHashMap<u64, Option<(String, Sketch)>>,
    oddness: Option<Oddness>,
}

impl Pictures {
    fn sketch(
        &mut self,
        capture: &Capture,
        frame: &FrameEvents,
        replay: &mut dyn Replayed,
    ) -> Result<Option<&Sketch>, Error> {
        if let Entry::Vacant(place) = self.sketches.entry(frame.number) {
            let mut sketch = None;
            if let Some((image, event)) = capture.pictures_of(frame).into_iter().next() {
                let saved = capture.saved_picture(image.image.id, event);
                sketch = match saved.unwrap_or_else(|| replay.image(image.image.id, event, image.subresource)) {
                    Ok(texels) => Some((image.role, Sketch::of(&texels, image.description.format.contains("FLOAT")))),
                    Err(Error::Unsupported(_)) => None,
                    Err(error) => return Err(error),
                };
            }
            place.insert(sketch);
        }
        Ok(self.sketches[&frame.number].as_ref().map(|(_, sketch)| sketch))
    }

    pub fn thumbnails(
        &mut self,
        capture: &Capture,
        frames: &[u64],
        replay: &mut dyn Replayed,
        job: &dyn Job,
    ) -> Result<Thumbnails, Error> {
        let thumbnail = |&number: &u64| {
            job.check_cancelled()?;
            Ok((number, self.sketch(capture, capture.frame(Some(number))?, replay)?.map(Sketch::thumbnail)))
        };
        frames.iter().map(thumbnail).collect::<Result<_, _>>().map(Thumbnails)
    }

    /// With `must_be_quick`, frames get no score if that would take a replay, or long.
    pub fn oddness(
        &mut self,
        capture: &Capture,
        must_be_quick: bool,
        replay: &mut dyn Replayed,
        job: &dyn Job,
    ) -> Result<Oddness, Error> {
        let unscored = |why: &str| {
            let frames = capture.frames.iter().map(|frame| FrameScore { frame: frame.number, ..Default::default() });
            Ok(Oddness { frames: frames.collect(), odd: None, unscored: Some(why.into()) })
        };
        if let Some(known) = &self.oddness {
            return Ok(known.clone());
        } else if capture.is_dump() {
            return unscored("pictures are missing from a crash dump");
        } else if capture.frames.len() < oddness::LEAST_FRAMES {
            return unscored(&format!(
                "it takes {} frames to tell what is usual; capture more with --keep-last",
                oddness::LEAST_FRAMES
            ));
        } else if must_be_quick && !is_quick(capture) {
            return unscored("that takes a replay, or some time; `frames` does it");
        }
        for (done, frame) in capture.frames.iter().enumerate() {
            job.check_cancelled()?;
            job.progress("Looking at each frame", done as f32 / capture.frames.len() as f32);
            self.sketch(capture, frame, replay)?;
        }
        // A frame in which another window presents first is held against those of its own kind.
        let all: Vec<_> = capture.frames.iter().map(|frame| self.sketches[&frame.number].as_ref()).collect();
        let roles: std::collections::BTreeSet<_> = all.iter().flatten().map(|(role, _)| role).collect();
        let mut frames: Vec<_> =
            capture.frames.iter().map(|it| FrameScore { frame: it.number, ..Default::default() }).collect();
        for role in roles {
            let sketches: Vec<_> = all.iter().map(|it| it.filter(|it| it.0 == *role).map(|it| &it.1)).collect();
            for (frame, found) in frames.iter_mut().zip(oddness::scores(&sketches)) {
                let Some(found) = found else { continue };
                (frame.score, frame.region) =
                    (Some(found.score), (found.score >= Oddness::THRESHOLD).then_some(found.region));
            }
        }
        let standing_out = frames.iter().filter(|it| it.region.is_some()).filter_map(|it| Some((it.score?, it.frame)));
        let odd = standing_out.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, frame)| frame);
        let unscored =
            frames.iter().all(|it| it.score.is_none()).then(|| "too few frames have pictures of one size".into());
        Ok(self.oddness.insert(Oddness { frames, odd, unscored }).clone())
    }
}

fn is_quick(capture: &Capture) -> bool {
    let pixels = |frame: &FrameEvents| {
        let present = *capture.presents(frame).first()?;
        capture.witness_of(present.image, present.event)?;
        capture.image_info(present.image).map(|info| u64::from(info.extent[0]) * u64::from(info.extent[1]))
    };
    capture.frames.iter().map(pixels).sum::<Option<u64>>().is_some_and(|pixels| pixels <= QUICK_PIXELS)
}
