//! Chooses the frames to compare, and lends the model a replay of each file.

use crate::error::{Error, Result};
use crate::open::Open;
use framelight_model::diff::{Replayed, Side, diff};
use framelight_model::{BufferSource, Capture, FrameEvents};
use framelight_protocol::{Diff, Id, ImageForm, Job, Oddness, Subresource, Texels, Thumbnails};

/// A capture that was asked for by hand or by number may have been asked for late.
const UNTIMED_REASONS: [&str; 4] = ["key", "button", "signal", "frame"];

/// Starts the GPU only if it is asked something.
struct Lent<'a> {
    open: &'a mut Open,
    job: &'a dyn Job,
}

impl BufferSource for Lent<'_> {
    fn read(&mut self, buffer: Id, event: usize, offset: u64, size: u64) -> Result<Vec<u8>> {
        let (wanted, job) = (crate::buffer::Wanted::find(&self.open.capture, buffer, offset, Some(size))?, self.job);
        if self.open.capture.is_dump() {
            return wanted.kept(&self.open.capture, event);
        }
        self.open.with_replay(job, |replay, _| wanted.read_after(replay, event, job))
    }
}

impl Replayed for Lent<'_> {
    fn image(&mut self, image: Id, event: usize, subresource: Subresource) -> Result<Texels> {
        let (slice, job) = (crate::image::Slice::find(&self.open.capture, image, subresource)?, self.job);
        self.open.with_replay(job, |replay, _| {
            let mut image = crate::image::read(replay, &slice, event, ImageForm::Decoded, job)?;
            crate::upright::turn_image(&replay.capture, &mut image);
            Ok(image.texels)
        })
    }
}

impl Open {
    pub fn oddness(&mut self, must_be_quick: bool, job: &dyn Job) -> Result<Oddness> {
        let (capture, mut pictures) = (self.capture.clone(), std::mem::take(&mut self.pictures));
        let result = pictures.oddness(&capture, must_be_quick, &mut Lent { open: self, job }, job);
        self.pictures = pictures;
        result
    }

    pub fn thumbnails(&mut self, frames: &[u64], job: &dyn Job) -> Result<Thumbnails> {
        let (capture, mut pictures) = (self.capture.clone(), std::mem::take(&mut self.pictures));
        let result = pictures.thumbnails(&capture, frames, &mut Lent { open: self, job }, job);
        self.pictures = pictures;
        result
    }

    pub fn diff(
        &mut self,
        frame: Option<u64>,
        against: Option<u64>,
        other: Option<&mut Open>,
        job: &dyn Job,
    ) -> Result<Diff> {
        let (capture, other_capture) = (self.capture.clone(), other.as_ref().map(|other| other.capture.clone()));
        let trigger = &capture.summary.trigger;
        let holds_the_past =
            capture.frames[0].number < trigger.frame && UNTIMED_REASONS.contains(&trigger.reason.as_str());
        let odd = if frame.is_none() && holds_the_past { self.oddness(false, job)?.odd } else { None };
        let new = capture.frame(frame.or(odd))?;
        let old = match &other_capture {
            Some(other) if against.is_some() => other.frame(against)?,
            Some(other) => other.frame(frame.or(odd)).or_else(|_| other.frame(None))?,
            None if against.is_some() => capture.frame(against)?,
            None => neighbour(&capture, new)?,
        };
        if other.is_none() && new.number == old.number {
            return Ok(Diff { frame: new.number, against: old.number, ..Diff::default() });
        }
        let (mut own, mut others) = (Lent { open: self, job }, other.map(|open| Lent { open, job }));
        let new = Side { capture: &capture, frame: new, replay: Some(&mut own) };
        let replay = others.as_mut().map(|lent| lent as &mut dyn Replayed);
        let old = Side { capture: other_capture.as_ref().unwrap_or(&capture), frame: old, replay };
        Ok(Diff { is_odd_frame: odd.is_some(), ..diff(new, old, job)? })
    }
}

/// The frame before, or for the first, the one after.
pub fn neighbour<'a>(capture: &'a Capture, frame: &FrameEvents) -> Result<&'a FrameEvents> {
    let before = capture.frames.iter().rfind(|other| other.number < frame.number);
    before.or(capture.frames.get(1)).ok_or_else(|| {
        Error::OutOfRange(format!(
            "this capture holds only frame {}, so there is none to compare it with; name another file, or capture \
             several with --frames, --keep-last or --slower-than",
            frame.number
        ))
    })
}
