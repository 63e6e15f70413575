//! A capture in the making: a journal that starts at a keyframe.

mod frames;
mod journal;
mod keyframe;
mod read_back;
mod trigger;

pub use frames::{Frames, Numbering};
pub use journal::{Action, Entry, Journal};
pub use keyframe::{Kept, Keyframe};
pub use read_back::BRIEFLY;
