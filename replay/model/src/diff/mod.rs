//! What differs between two frames, of one capture or two, and which frame looks least like its neighbours.
//!
//! `steps` walks a frame and notes what each event reads, and `align` pairs the events of two walks. `calls`, `values`
//! and `images` compare the pairs, `novelty` holds each change against the neighbouring frames, and `report` ranks them.

mod align;
mod calls;
mod comparison;
mod counterpart;
mod draws;
mod facts;
mod images;
mod inputs;
mod memory;
mod novelty;
mod oddness;
mod pictures;
mod pixels;
mod probes;
mod report;
mod settings;
mod sketch;
mod steps;
mod values;

pub use align::align;
pub use comparison::{Side, diff};
pub use pictures::Pictures;

use framelight_protocol::{Error, Id, Subresource, Texels};

/// A replay of one capture.
pub trait Replayed: crate::BufferSource {
    /// The decoded texels just after the event with this index.
    fn image(&mut self, image: Id, event: usize, subresource: Subresource) -> Result<Texels, Error>;
}
