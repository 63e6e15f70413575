//! The dynamic linker, and reading a program's memory without trusting its pointers.

use crate::driver;
use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

type Dlsym = unsafe extern "C" fn(*mut c_void, *const c_char) -> usize;

fn real_dlsym() -> usize {
    // No lock is taken, as the linker and allocators call this at awkward times.
    static ADDRESS: AtomicUsize = AtomicUsize::new(0);
    if ADDRESS.load(Relaxed) == 0 {
        // SAFETY: both are C strings.
        let find =
            |version: &CStr| unsafe { libc::dlvsym(libc::RTLD_NEXT, c"dlsym".as_ptr(), version.as_ptr()) } as usize;
        let oldest = if cfg!(target_arch = "x86_64") { c"GLIBC_2.2.5" } else { c"GLIBC_2.17" };
        ADDRESS.store([c"GLIBC_2.34", oldest].into_iter().map(find).find(|it| *it != 0).unwrap_or(0), Relaxed);
    }
    ADDRESS.load(Relaxed)
}

/// # Safety
/// The handle is one that `dlsym` takes.
unsafe fn find_in(handle: *mut c_void, name: &CStr) -> usize {
    // SAFETY: that is `dlsym`, and the rest is passed on to the caller.
    unsafe { std::mem::transmute::<usize, Dlsym>(real_dlsym())(handle, name.as_ptr()) }
}

/// In the libraries that follow this one, or else in one of GL's that the program has opened for itself. That one is
/// then kept open, so that the address stays good.
pub fn find_function(name: &CStr) -> Option<usize> {
    // SAFETY: the names are C strings, and each handle is the linker's. Nothing new is loaded.
    unsafe {
        let libraries = [c"libGLX.so.0", c"libEGL.so.1", c"libGL.so.1"].into_iter();
        let opened = libraries.map(|it| libc::dlopen(it.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD));
        let handles = [libc::RTLD_NEXT].into_iter().chain(opened.filter(|handle| !handle.is_null()));
        let found = handles.map(|handle| find_in(handle, name)).find(|address| *address != 0);
        libc::dlerror();
        found
    }
}

/// Whether an address is in one of the system's GL libraries. That one then outlasts the program's `dlclose`, as its
/// addresses are remembered.
fn hold_if_of_gl(address: usize) -> bool {
    const LIBRARIES: [&str; 7] =
        ["libGL.so", "libGLX.so", "libOpenGL.so", "libEGL.so", "libGLESv2.so", "libGLESv1_CM.so", "libGLdispatch.so"];
    // SAFETY: the linker fills the record in, with a C string for the path. Nothing new is loaded.
    unsafe {
        let mut place: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(address as _, &mut place) == 0 || place.dli_fname.is_null() {
            return false;
        }
        let file = CStr::from_ptr(place.dli_fname).to_bytes().rsplit(|byte| *byte == b'/').next().unwrap_or_default();
        let is_of_gl = LIBRARIES.iter().any(|name| file.starts_with(name.as_bytes()));
        if is_of_gl {
            libc::dlopen(place.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        }
        is_of_gl
    }
}

/// What `dlsym` is to do: jump to a function, or if that is 0, return an answer.
#[repr(C)]
struct Verdict {
    answer: usize,
    function: usize,
}

unsafe extern "C" fn judge(handle: *mut c_void, name: *const c_char) -> Verdict {
    // SAFETY: the arguments are those of the program's `dlsym`.
    unsafe {
        let name = CStr::from_ptr(name);
        let Some(index) = driver::index_of(name).filter(|_| handle != libc::RTLD_NEXT) else {
            return Verdict { answer: 0, function: real_dlsym() };
        };
        // A search of everything would find this library's own, whether or not the program has GL.
        let mut real = find_in(handle, name);
        if driver::is_own(index, real) {
            // A plug-in's search includes the GL library that it links. A search that fails must leave its error.
            let of_plug_in = || (handle == libc::RTLD_DEFAULT).then(|| find_function(name)).flatten();
            real = of_plug_in().unwrap_or_else(|| find_in(libc::RTLD_NEXT, name));
        } else if real != 0 && !hold_if_of_gl(real) {
            // The program's own function of that name, or a translator's, which may well call the driver's.
            return Verdict { answer: real, function: 0 };
        }
        Verdict { answer: driver::stand_in_for(index, real), function: 0 }
    }
}

/// The real one learns from its return address who is asking, so it must be reached by a jump.
#[unsafe(no_mangle)]
#[unsafe(naked)]
unsafe extern "C" fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void {
    #[cfg(target_arch = "x86_64")]
    std::arch::naked_asm!(
        "push rdi; push rsi; push rax",
        "call {judge}",
        "pop rsi; pop rsi; pop rdi",
        "test rdx, rdx; jz 2f; jmp rdx",
        "2: ret",
        judge = sym judge,
    );
    #[cfg(target_arch = "aarch64")]
    std::arch::naked_asm!(
        "stp x0, x1, [sp, #-32]!; str x30, [sp, #16]",
        "bl {judge}",
        "ldr x30, [sp, #16]; mov x16, x1; ldp x2, x1, [sp], #32",
        "cbz x16, 2f; mov x0, x2; br x16",
        "2: ret",
        judge = sym judge,
    );
}

/// Up to `length` bytes, as far as they can be read. GL ignores some pointers, and takes others as offsets.
pub fn read(address: u64, length: usize) -> Vec<u8> {
    const PAGE: u64 = 4096;
    let mut bytes = vec![0u8; length];
    let local = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: length };
    // The kernel stops only between parts.
    let first = length.min((PAGE - address % PAGE) as usize);
    let parts = [(address, first), (address.wrapping_add(first as u64), length - first)];
    let parts = parts.map(|(start, iov_len)| libc::iovec { iov_base: start as *mut c_void, iov_len });
    // SAFETY: there is room for what is read, and the kernel checks where it comes from.
    let count = unsafe { libc::process_vm_readv(libc::getpid(), &local, 1, parts.as_ptr(), 2, 0) };
    bytes.truncate(count.max(0) as usize);
    bytes
}

/// Keeps `errno` as the driver left it.
pub fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: it is this thread's own.
    unsafe {
        let errno = *libc::__errno_location();
        let result = work();
        *libc::__errno_location() = errno;
        result
    }
}
