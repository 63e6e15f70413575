//! Asks the Framelight frame debugger for captures from inside a program.
//!
//! Every function may be called from any thread, also before Vulkan has started. Unless Framelight started the
//! program, or it has the variables from `framelight env`, they do nothing, as on systems other than Linux.
//!
//! ```
//! # fn draw() -> bool { true }
//! framelight_api::start_capture();
//! let looks_right = draw();
//! if looks_right {
//!     framelight_api::discard_capture();
//! } else {
//!     framelight_api::note("the shadow is missing");
//!     framelight_api::end_capture();
//! }
//! ```

#![warn(missing_docs)]

mod os;
#[doc(hidden)]
pub mod raw;

use raw::Table;
use std::sync::OnceLock;
use std::time::Duration;

/// What makes Framelight keep a frame once it has happened, with the one before it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Condition {
    /// It took longer than this.
    SlowerThan(Duration),
    /// It took less than this.
    FasterThan(Duration),
    /// It took more than this many times the median of the frames just before it.
    SlowerThanMedian(f64),
}

fn table() -> Option<&'static Table> {
    static TABLE: OnceLock<Option<&'static Table>> = OnceLock::new();
    *TABLE.get_or_init(os::find_table)
}

/// Whether Framelight is there, and would save a capture.
pub fn is_present() -> bool {
    table().is_some_and(|table| (table.is_present)() != 0)
}

/// Starts a capture of all that is submitted from now on: part of a frame, or many.
///
/// Returns whether it started one. Captures do not nest. One that is left open is saved when its device or the
/// program ends.
pub fn start_capture() -> bool {
    table().is_some_and(|table| (table.start_capture)() != 0)
}

/// Ends the capture, which is saved in the background. Returns whether there was GPU work to save.
pub fn end_capture() -> bool {
    table().is_some_and(|table| (table.end_capture)() != 0)
}

/// Ends the capture and saves nothing. Returns whether one was open.
pub fn discard_capture() -> bool {
    table().is_some_and(|table| (table.discard_capture)() != 0)
}

/// Whether a capture is being recorded, whoever asked for it.
pub fn is_capturing() -> bool {
    table().is_some_and(|table| (table.is_capturing)() != 0)
}

/// Captures this many frames, from the start of the next, as the capture key does.
pub fn capture_frames(count: u32) {
    if let Some(table) = table() {
        (table.capture_frames)(count);
    }
}

/// Holds this much of the past for [`capture_past`], from the next frame on. Zero stops that.
///
/// It costs memory and some time in every frame.
pub fn keep_last(length: Duration) {
    if let Some(table) = table() {
        (table.keep_last)(length.as_secs_f64());
    }
}

/// Saves the frames just past, up to the one under way. Returns whether any had been kept, which takes [`keep_last`]
/// or Framelight's `--keep-last`.
pub fn capture_past() -> bool {
    table().is_some_and(|table| (table.capture_past)() != 0)
}

/// Ends a frame here. From the first call on, Framelight no longer guesses where frames end.
///
/// Call it once before the first frame too, which ends nothing.
pub fn mark_frame_end() {
    if let Some(table) = table() {
        (table.mark_frame_end)();
    }
}

/// Arms a condition, in place of any of its kind. It is met once; set it again for another capture.
///
/// Returns whether Framelight knows the condition, and its limit is above zero.
pub fn set_condition(condition: Condition) -> bool {
    let (kind, limit) = match condition {
        Condition::SlowerThan(limit) => (raw::SLOWER_THAN_MS, limit.as_secs_f64() * 1e3),
        Condition::FasterThan(limit) => (raw::FASTER_THAN_MS, limit.as_secs_f64() * 1e3),
        Condition::SlowerThanMedian(times) => (raw::SLOWER_THAN_MEDIAN, times),
    };
    table().is_some_and(|table| (table.set_condition)(kind, limit) != 0)
}

/// Takes back the conditions that the program has set. Those of Framelight's user stay.
pub fn clear_conditions() {
    if let Some(table) = table() {
        (table.clear_conditions)();
    }
}

/// Adds a note to the frame under way, which any capture of that frame shows.
///
/// A note from before the first Vulkan device, and outside a capture, goes in every capture.
pub fn note(text: &str) {
    if let Some(table) = table() {
        // SAFETY: the pointer leads to this many bytes.
        unsafe { (table.note)(text.as_ptr().cast(), text.len()) }
    }
}
