//! RenderDoc's in-application API, 1.0 to 1.6. Each version's table begins with the one before, so one serves all.
//!
//! Devices and windows are not told apart. What would change Framelight's own settings, such as keys, the overlay and
//! where files go, is its user's to choose, and is only remembered for the program to read back.

use super::{answer, files, native, notes};
use parking_lot::Mutex;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Major times 10,000, plus minor times 100, plus patch.
const VERSIONS: std::ops::RangeInclusive<c_int> = 10_000..=10_600;

/// By their numbers. Those that start as 1 allow vertical sync and full screen, and mute debug output.
static OPTIONS: Mutex<[u32; 14]> = Mutex::new([1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0]);
static OVERLAY_BITS: AtomicU32 = AtomicU32::new(0xf);
static PATH_TEMPLATE: Mutex<&CStr> = Mutex::new(c"");

type Target = *mut c_void;

#[repr(C)]
struct Table {
    get_api_version: extern "C" fn(Option<&mut c_int>, Option<&mut c_int>, Option<&mut c_int>),
    set_capture_option_u32: extern "C" fn(u32, u32) -> c_int,
    set_capture_option_f32: extern "C" fn(u32, f32) -> c_int,
    get_capture_option_u32: extern "C" fn(u32) -> u32,
    get_capture_option_f32: extern "C" fn(u32) -> f32,
    set_focus_toggle_keys: extern "C" fn(*const c_int, c_int),
    set_capture_keys: extern "C" fn(*const c_int, c_int),
    get_overlay_bits: extern "C" fn() -> u32,
    mask_overlay_bits: extern "C" fn(u32, u32),
    remove_hooks: extern "C" fn(),
    unload_crash_handler: extern "C" fn(),
    set_capture_file_path_template: unsafe extern "C" fn(*const c_char),
    get_capture_file_path_template: extern "C" fn() -> *const c_char,
    get_num_captures: extern "C" fn() -> u32,
    get_capture: unsafe extern "C" fn(u32, *mut c_char, Option<&mut u32>, Option<&mut u64>) -> u32,
    trigger_capture: extern "C" fn(),
    is_target_control_connected: extern "C" fn() -> c_int,
    launch_replay_ui: extern "C" fn(u32, *const c_char) -> u32,
    set_active_window: extern "C" fn(Target, Target),
    start_frame_capture: extern "C" fn(Target, Target),
    is_frame_capturing: extern "C" fn() -> c_int,
    end_frame_capture: extern "C" fn(Target, Target) -> u32,
    trigger_multi_frame_capture: extern "C" fn(u32),
    set_capture_file_comments: unsafe extern "C" fn(*const c_char, *const c_char),
    discard_frame_capture: extern "C" fn(Target, Target) -> u32,
    show_replay_ui: extern "C" fn() -> u32,
    set_capture_title: unsafe extern "C" fn(*const c_char),
}

static TABLE: Table = Table {
    get_api_version,
    set_capture_option_u32,
    set_capture_option_f32,
    get_capture_option_u32,
    get_capture_option_f32,
    set_focus_toggle_keys: leave_keys,
    set_capture_keys: leave_keys,
    get_overlay_bits,
    mask_overlay_bits,
    remove_hooks: remove_nothing,
    unload_crash_handler: remove_nothing,
    set_capture_file_path_template,
    get_capture_file_path_template,
    get_num_captures,
    get_capture,
    trigger_capture,
    is_target_control_connected: native::is_present,
    launch_replay_ui,
    set_active_window,
    start_frame_capture,
    is_frame_capturing: native::is_capturing,
    end_frame_capture,
    trigger_multi_frame_capture: native::capture_frames,
    set_capture_file_comments,
    discard_frame_capture,
    show_replay_ui,
    set_capture_title,
};

/// The preloaded `librenderdoc.so` passes `RENDERDOC_GetAPI` on to this.
#[unsafe(no_mangle)]
extern "C" fn framelight_renderdoc_api(version: c_int, table: &mut Option<&'static Table>) -> c_int {
    *table = (VERSIONS.contains(&version) && super::is_switched_on()).then_some(&TABLE);
    table.is_some().into()
}

/// # Safety
/// It is null, or ends in a zero and outlives the result.
unsafe fn text<'a>(pointer: *const c_char) -> &'a CStr {
    // SAFETY: passed on to the caller.
    if pointer.is_null() { c"" } else { unsafe { CStr::from_ptr(pointer) } }
}

extern "C" fn get_api_version(major: Option<&mut c_int>, minor: Option<&mut c_int>, patch: Option<&mut c_int>) {
    let newest = *VERSIONS.end();
    for (place, value) in [(major, newest / 10_000), (minor, newest / 100 % 100), (patch, newest % 100)] {
        place.into_iter().for_each(|place| *place = value);
    }
}

extern "C" fn set_capture_option_u32(option: u32, value: u32) -> c_int {
    OPTIONS.lock().get_mut(option as usize).map(|place| *place = value).is_some().into()
}

extern "C" fn set_capture_option_f32(option: u32, value: f32) -> c_int {
    set_capture_option_u32(option, value as u32)
}

extern "C" fn get_capture_option_u32(option: u32) -> u32 {
    OPTIONS.lock().get(option as usize).copied().unwrap_or(u32::MAX)
}

extern "C" fn get_capture_option_f32(option: u32) -> f32 {
    OPTIONS.lock().get(option as usize).map_or(f32::MIN, |value| *value as f32)
}

extern "C" fn leave_keys(_keys: *const c_int, _count: c_int) {}

extern "C" fn get_overlay_bits() -> u32 {
    OVERLAY_BITS.load(Relaxed)
}

extern "C" fn mask_overlay_bits(kept: u32, added: u32) {
    OVERLAY_BITS.fetch_and(kept, Relaxed);
    OVERLAY_BITS.fetch_or(added, Relaxed);
}

/// The layer hooks nothing outside Vulkan's own chain, and handles no signal.
extern "C" fn remove_nothing() {}

/// # Safety
/// As for [`text`].
unsafe extern "C" fn set_capture_file_path_template(template: *const c_char) {
    // SAFETY: passed on to the caller.
    let (template, mut current) = (unsafe { text(template) }, PATH_TEMPLATE.lock());
    if !template.is_empty() && template != *current {
        // The program may still hold the one before.
        *current = Box::leak(template.into());
    }
}

extern "C" fn get_capture_file_path_template() -> *const c_char {
    PATH_TEMPLATE.lock().as_ptr()
}

extern "C" fn get_num_captures() -> u32 {
    answer(|| files::all().len() as u32)
}

/// # Safety
/// `name` is null, or has room for the length that an earlier call gave.
unsafe extern "C" fn get_capture(
    index: u32,
    name: *mut c_char,
    length: Option<&mut u32>,
    time: Option<&mut u64>,
) -> u32 {
    let find = || files::all().get(index as usize).and_then(|file| Some((file.path()?, file.time)));
    let Some((path, saved_at)) = answer(find) else { return 0 };
    let bytes = [path.as_os_str().as_encoded_bytes(), &[0]].concat();
    if !name.is_null() {
        // SAFETY: passed on to the caller.
        unsafe { name.copy_from_nonoverlapping(bytes.as_ptr().cast(), bytes.len()) };
    }
    length.into_iter().for_each(|length| *length = bytes.len() as u32);
    time.into_iter().for_each(|time| *time = saved_at);
    1
}

extern "C" fn trigger_capture() {
    super::capture_frames(1);
}

/// Framelight's GUI opens a capture by itself, and its command line is to open no window.
extern "C" fn launch_replay_ui(_connects: u32, _arguments: *const c_char) -> u32 {
    0
}

extern "C" fn show_replay_ui() -> u32 {
    0
}

extern "C" fn set_active_window(_device: Target, _window: Target) {}

extern "C" fn start_frame_capture(_device: Target, _window: Target) {
    super::start_capture();
}

extern "C" fn end_frame_capture(_device: Target, _window: Target) -> u32 {
    super::end_capture().into()
}

extern "C" fn discard_frame_capture(_device: Target, _window: Target) -> u32 {
    super::discard_capture().into()
}

/// With no path, it is for the latest capture.
///
/// # Safety
/// As for [`text`].
unsafe extern "C" fn set_capture_file_comments(path: *const c_char, comments: *const c_char) {
    // SAFETY: passed on to the caller.
    let (path, comments) = unsafe { (text(path).to_bytes(), text(comments).to_bytes()) };
    answer(|| {
        let is_meant = |file: &files::File| file.path().is_some_and(|own| own.as_os_str().as_encoded_bytes() == path);
        let file = files::all().into_iter().rfind(|file| path.is_empty() || is_meant(file));
        file.zip(notes::text_of(comments)).into_iter().for_each(|(file, text)| file.comment(text));
    });
}

/// # Safety
/// As for [`text`].
unsafe extern "C" fn set_capture_title(title: *const c_char) {
    // SAFETY: passed on to the caller.
    let title = unsafe { text(title) };
    answer(|| notes::add(title.to_bytes()));
}
