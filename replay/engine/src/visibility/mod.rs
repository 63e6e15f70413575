//! Why a draw is invisible: how much of it is left after each stage, and what became of the last of it.
//!
//! `submitted` reads the call, `geometry` sorts the clip-space primitives, `samples` counts with one more test on each
//! time, `pixels` compares replays with the draw and without it, and `blame` asks one pixel's history which event it was.

mod blame;
mod geometry;
mod inquiry;
mod pixels;
mod planes;
mod samples;
mod submitted;

use crate::error::{Error, Result};
use crate::open::Open;
use crate::replay::Replay;
use crate::variant::Variants;
use framelight_model::EventKind;
use framelight_protocol::{At, Job, Visibility, VisibilityFinding as Finding};
use inquiry::Inquiry;
use samples::Counted;

impl Open {
    pub fn visibility(&mut self, at: At, job: &dyn Job) -> Result<Visibility> {
        let capture = self.capture.clone();
        let event = capture.resolve(at)?;
        let draw = capture.named_event(event);
        if capture.events[event].kind != EventKind::Draw {
            let (number, call) = (draw.at.event, &draw.call);
            return Err(Error::OutOfRange(format!("event {number} is a {call}; choose a draw, from `events --draws`")));
        }
        let mut inquiry = Inquiry::new(&capture, event, job)?;
        let mut finding = self.with_replay(job, |replay, variants| inquiry.run(replay, variants))?;
        match inquiry.blame(self, &mut finding) {
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Err(error) => inquiry.notes.push(format!("the pixel's history could not be had: {error}")),
            Ok(()) => {}
        }
        Ok(Visibility { draw, finding, funnel: inquiry.funnel, notes: inquiry.notes })
    }
}

impl Inquiry<'_> {
    fn run(&mut self, replay: &mut Replay, variants: &mut Variants) -> Result<Finding> {
        if let Some(finding) = self.check_submitted(replay)? {
            return Ok(finding);
        }
        let geometry = self.sort_primitives(replay, variants)?;
        // The GPU has the last word: a wide line or point may show although its vertices are out of view.
        match self.count_samples(replay, variants)? {
            Counted::NoneCovered => Ok(self.explain_geometry(geometry.as_ref())),
            Counted::Lost(finding) => Ok(*finding),
            Counted::Passed(passed) => self.follow_pixels(replay, passed.as_ref()),
        }
    }
}
