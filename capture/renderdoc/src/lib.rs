//! `librenderdoc.so`, which is preloaded so that engines find RenderDoc's in-application API. Internal to Framelight.
//!
//! Every child of a launch loads it, shells too, so it has one function, no constructor and no standard library.
//! The API itself is in the layer's library, which is loaded only once a program asks.

#![no_std]

use core::ffi::{c_char, c_int, c_void};

const RTLD_NOW: c_int = 2;

type GetApi = unsafe extern "C" fn(version: c_int, table: *mut *const c_void) -> c_int;

#[link(name = "c")]
#[link(name = "dl")]
unsafe extern "C" {
    fn secure_getenv(name: *const c_char) -> *const c_char;
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> Option<GetApi>;
}

/// # Safety
/// `table` is null, or has room for a pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn RENDERDOC_GetAPI(version: c_int, table: *mut *const c_void) -> c_int {
    if table.is_null() {
        return 0;
    }
    // SAFETY: the strings end in zeros, the layer's function has this type, and the rest is passed on to the caller.
    unsafe {
        *table = core::ptr::null();
        let path = secure_getenv(c"FRAMELIGHT_LIBRARY".as_ptr());
        let library = if path.is_null() { core::ptr::null_mut() } else { dlopen(path, RTLD_NOW) };
        if library.is_null() {
            return 0;
        }
        dlsym(library, c"framelight_renderdoc_api".as_ptr()).map_or(0, |get| get(version, table))
    }
}

#[cfg(panic = "abort")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}
