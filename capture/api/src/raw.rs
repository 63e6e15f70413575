//! What Framelight's library gives to this crate and to `framelight.h`. For Framelight's own use.

use std::ffi::{c_char, c_int, CStr};

/// Holds the path of the library.
pub const LIBRARY_VARIABLE: &str = "FRAMELIGHT_LIBRARY";
/// The library's [`Entry`].
pub const ENTRY_SYMBOL: &CStr = c"framelight_api_table";

pub const SLOWER_THAN_MS: c_int = 1;
pub const FASTER_THAN_MS: c_int = 2;
pub const SLOWER_THAN_MEDIAN: c_int = 3;

/// Returns null where Framelight is switched off.
pub type Entry = unsafe extern "C" fn() -> *const Table;

/// It grows only at its end. A function that is added later is there if `size` reaches it.
#[repr(C)]
pub struct Table {
    pub size: usize,
    pub is_present: extern "C" fn() -> c_int,
    pub start_capture: extern "C" fn() -> c_int,
    pub end_capture: extern "C" fn() -> c_int,
    pub discard_capture: extern "C" fn() -> c_int,
    pub is_capturing: extern "C" fn() -> c_int,
    pub capture_frames: extern "C" fn(count: u32),
    pub keep_last: extern "C" fn(seconds: f64),
    pub capture_past: extern "C" fn() -> c_int,
    pub mark_frame_end: extern "C" fn(),
    pub set_condition: extern "C" fn(kind: c_int, limit: f64) -> c_int,
    pub clear_conditions: extern "C" fn(),
    pub note: unsafe extern "C" fn(text: *const c_char, length: usize),
}
