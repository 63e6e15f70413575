//! The real pixel that a history is checked against, from a replay that did not stop.

use super::pixel::{Site, Sites, Stored};
use crate::error::Result;
use crate::gpu::{Buffer, Part};
use crate::replay::Replay;
use framelight_protocol::Job;
use framelight_state::Id;

/// The image that the last history was of, so that the next pixel of it needs no second replay.
pub struct Actual {
    /// The image, the replay's position, and the mip, layer, slice and sample.
    of: (Id, usize, [u32; 4]),
    /// One for each aspect.
    copies: Vec<(Part, Buffer)>,
}

/// The pixel just before the event `end`.
pub fn read(replay: &mut Replay, site: &Site, end: usize, job: &dyn Job) -> Result<Stored> {
    if !site.is_stored_alone() {
        replay.seek(end, job)?;
        return Sites::of(*site).read(replay);
    }
    let of = (site.image, end, [site.mip, site.layer, site.z, site.sample]);
    let actual = match replay.traced.actual.take().filter(|kept| kept.of == of) {
        Some(kept) => kept,
        None => {
            replay.seek(end, job)?;
            let copies = site.parts().map(|pixel| {
                let [width, height, _] = site.shape.mip(pixel.aspect, site.mip).extent;
                let part = Part { offset: [0, 0, site.z], extent: [width, height, 1], ..pixel };
                Ok((part, replay.read_image(site.image, part, site.sample)?))
            });
            Actual { of, copies: copies.collect::<Result<_>>()? }
        }
    };
    replay.pause()?;
    let mut stored = Stored::default();
    for (part, copy) in &replay.traced.actual.insert(actual).copies {
        let size = part.aspect.block_size as usize;
        let start = (site.y as usize * part.extent[0] as usize + site.x as usize) * size;
        stored.set(site, part, &copy.read()?[start..start + size]);
    }
    Ok(stored)
}
