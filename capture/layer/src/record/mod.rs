//! A capture in the making: a journal that starts at a keyframe.

mod frames;
mod journal;
mod keyframe;
mod late_signals;
mod oddity;
mod query_results;
mod read_back;
mod trigger;
mod windows;

pub use frames::Frames;
pub use journal::{Action, Entry, Journal};
pub use keyframe::{Kept, Keyframe};
pub use query_results::{QueryCopies, QueryResults};
pub use read_back::BRIEFLY;
pub use windows::Numbering;
