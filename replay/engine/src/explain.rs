//! Chooses the two frames of an explanation, and times them when the model asks.

use crate::diff::neighbour;
use crate::error::Result;
use crate::open::Open;
use framelight_model::explain::{Which, explain};
use framelight_protocol::{Explanation, Job};

/// Asks for as many timed replays as suit the device.
const USUAL_SAMPLES: u32 = 0;

impl Open {
    pub fn explain(
        &mut self,
        frame: Option<u64>,
        against: Option<u64>,
        mut other: Option<&mut Open>,
        job: &dyn Job,
    ) -> Result<Explanation> {
        let (capture, other_capture) = (self.capture.clone(), other.as_ref().unwrap_or(&self).capture.clone());
        let frame = capture.frame(frame)?;
        let against = match (against, &other) {
            (None, None) => neighbour(&capture, frame)?,
            _ => other_capture.frame(against)?,
        };
        explain((&capture, frame), (&other_capture, against), &mut |which| {
            let (open, frame) = match (which, other.as_deref_mut()) {
                (Which::Frame, _) => (&mut *self, frame),
                (Which::Against, other) => (other.unwrap_or(&mut *self), against),
            };
            open.with_replay(job, |replay, _| crate::timeline::take(replay, frame, USUAL_SAMPLES, false, job))
        })
    }
}
