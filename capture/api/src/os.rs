//! Finds Framelight's library. It is the one that the Vulkan loader loads as a layer, sooner or later.

use crate::raw::Table;

#[cfg(all(target_os = "linux", not(miri)))]
pub fn find_table() -> Option<&'static Table> {
    use crate::raw::{Entry, ENTRY_SYMBOL, LIBRARY_VARIABLE};
    use std::ffi::{c_char, c_int, c_ulong, c_void, CString};
    use std::os::unix::ffi::OsStringExt;

    const RTLD_NOW: c_int = 2;
    const AT_SECURE: c_ulong = 23;
    extern "C" {
        fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
        fn dlsym(library: *mut c_void, name: *const c_char) -> Option<Entry>;
        fn getauxval(kind: c_ulong) -> c_ulong;
    }

    let path = CString::new(std::env::var_os(LIBRARY_VARIABLE).filter(|path| !path.is_empty())?.into_vec()).ok()?;
    // SAFETY: the strings end in zeros. The library is never unloaded, and its entry and table are as `raw` has them.
    unsafe {
        // A setuid program must not load what its caller names.
        if getauxval(AT_SECURE) != 0 {
            return None;
        }
        let library = dlopen(path.as_ptr(), RTLD_NOW);
        if library.is_null() {
            return None;
        }
        dlsym(library, ENTRY_SYMBOL.as_ptr())?().as_ref()
    }
}

#[cfg(not(all(target_os = "linux", not(miri))))]
pub fn find_table() -> Option<&'static Table> {
    None
}
