//! What an event and an image of one frame are in another.

use super::align::pair;
use super::steps::{Step, Walker};
use crate::Capture;
use framelight_protocol::{At, Counterpart, Error};
use framelight_state::saved::Id;

impl Capture {
    /// An event that the other frame lacks gives way to the last before it that both have. An image has a twin if the
    /// same event of the other frame writes another in its place.
    pub fn counterpart(&self, at: At, image: Option<Id>, frame: u64) -> Result<Counterpart, Error> {
        let (own, other) = (self.frame(at.frame)?, self.frame(Some(frame))?);
        let place = self.resolve(at)? - own.events.start;
        let (ours, theirs) = (Walker::new(self, None).walk(own), Walker::new(self, None).walk(other));
        let pairs = pair(&ours, &theirs);
        let is_like = |step: &Step<'_>| step.is_anchor() || !ours[place].is_anchor();
        let event = pairs.iter().rfind(|(a, _)| *a <= place && is_like(&ours[*a])).map(|(_, b)| *b as u32);
        let twin = pairs.iter().find_map(|&(a, b)| {
            let twin = theirs[b].outputs.get(ours[a].outputs.iter().position(|it| Some(it.image) == image)?)?;
            self.image_ref(twin.image, None, String::new())
        });
        Ok(Counterpart { event: at.event.and(event), twin })
    }
}
