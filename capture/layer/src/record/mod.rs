//! Captures in the making: a journal, and the keyframes that it can be replayed from.

mod backlog;
mod bracket;
mod capture;
mod conditions;
mod frames;
mod journal;
mod keyframe;
mod late_signals;
mod oddity;
mod pauses;
mod query_results;
mod read_back;
mod trigger;
mod windows;

pub use backlog::Backlog;
pub use bracket::Receipt;
pub use capture::{Capture, Excerpt};
pub use conditions::Conditions;
pub use frames::{Frames, follow_marks};
pub use journal::{Action, Entry, Frame, Journal};
pub use keyframe::{Kept, Keyframe, KeyframeId, ReadBack};
pub use query_results::{QueryCopies, QueryResults};
pub use read_back::BRIEFLY;
pub use windows::Numbering;
