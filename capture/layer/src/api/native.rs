//! The table behind `framelight.h` and the crate `framelight-api`.

use super::{answer, notes, wishes};
use framelight_api::raw::{self, Table};
use std::ffi::{c_char, c_int};

static TABLE: Table = Table {
    size: size_of::<Table>(),
    is_present,
    start_capture,
    end_capture,
    discard_capture,
    is_capturing,
    capture_frames,
    keep_last,
    capture_past,
    mark_frame_end,
    set_condition,
    clear_conditions,
    note,
};

#[unsafe(no_mangle)]
extern "C" fn framelight_api_table() -> Option<&'static Table> {
    super::is_switched_on().then_some(&TABLE)
}

pub extern "C" fn is_present() -> c_int {
    super::is_present().into()
}

extern "C" fn start_capture() -> c_int {
    super::start_capture().into()
}

extern "C" fn end_capture() -> c_int {
    super::end_capture().into()
}

extern "C" fn discard_capture() -> c_int {
    super::discard_capture().into()
}

pub extern "C" fn is_capturing() -> c_int {
    super::is_capturing().into()
}

pub extern "C" fn capture_frames(count: u32) {
    super::capture_frames(count);
}

fn if_usable(amount: f64) -> Option<f64> {
    (amount > 0.0).then_some(amount.min(1e9))
}

extern "C" fn keep_last(seconds: f64) {
    answer(|| wishes::keep_last(if_usable(seconds)));
}

extern "C" fn capture_past() -> c_int {
    super::capture_past().into()
}

extern "C" fn mark_frame_end() {
    super::mark_frame_end();
}

extern "C" fn set_condition(kind: c_int, limit: f64) -> c_int {
    let limit = if_usable(limit);
    let is_known = [raw::SLOWER_THAN_MS, raw::FASTER_THAN_MS, raw::SLOWER_THAN_MEDIAN].contains(&kind);
    let is_armed = is_known && limit.is_some() && super::is_present();
    if is_armed {
        answer(|| {
            wishes::arm(|conditions| match kind {
                raw::SLOWER_THAN_MS => conditions.slower_than_ms = limit,
                raw::FASTER_THAN_MS => conditions.faster_than_ms = limit,
                _ => conditions.times_median = limit,
            });
        });
    }
    is_armed.into()
}

extern "C" fn clear_conditions() {
    answer(|| wishes::arm(|conditions| *conditions = Default::default()));
}

/// # Safety
/// `text` is null, or leads to `length` bytes.
unsafe extern "C" fn note(text: *const c_char, length: usize) {
    if !text.is_null() {
        // SAFETY: passed on to the caller.
        let bytes = unsafe { std::slice::from_raw_parts(text.cast(), length) };
        answer(|| notes::add(bytes));
    }
}
