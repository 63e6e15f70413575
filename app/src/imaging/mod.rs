//! What the image viewer and the command line make of an image: a picture, figures, and files.

mod dds;
pub mod files;
mod mapping;
pub mod marks;
mod statistics;

pub use mapping::{Developed, Mapping, develop, holds_linear_light, is_video, to_byte};
pub use statistics::Statistics;

/// A cube's layers, in order.
pub const FACES: [&str; 6] = ["+x", "-x", "+y", "-y", "+z", "-z"];
