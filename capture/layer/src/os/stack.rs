//! Reading the calling thread's own stack, whatever addresses an unwinder comes up with.

use framehop::UnwindRegsNative;
use std::mem::MaybeUninit;
use std::ops::Range;

/// No system has smaller pages.
const PAGE: u64 = 4096;
/// With no limit on its size, the main thread's stack is said to reach down to the heap, which then grows into that
/// range with fibers' stacks. Linux keeps this much free below its top.
const SURELY_STACK: u64 = 128 << 20;

/// The address of this place, the stack pointer, and the registers that unwinding starts from.
#[inline(always)]
pub fn registers_here() -> (u64, u64, UnwindRegsNative) {
    let (here, stack, frame): (u64, u64, u64);
    #[cfg(target_arch = "x86_64")]
    {
        // SAFETY: it only copies registers.
        unsafe {
            std::arch::asm!("lea rax, [rip]", "mov rcx, rsp", "mov rdx, rbp",
                out("rax") here, out("rcx") stack, out("rdx") frame, options(nomem, nostack));
        }
        (here, stack, UnwindRegsNative::new(here, stack, frame))
    }
    #[cfg(target_arch = "aarch64")]
    {
        let link: u64;
        // SAFETY: it only copies registers.
        unsafe {
            std::arch::asm!("adr x9, .", "mov x10, sp", "mov x11, x29", "mov x12, x30",
                out("x9") here, out("x10") stack, out("x11") frame, out("x12") link, options(nomem, nostack));
        }
        (here, stack, UnwindRegsNative::new(link, stack, frame))
    }
}

/// The stack that this thread was started on. It is empty if that is not known.
pub fn thread_stack() -> Range<u64> {
    let (mut attributes, mut start, mut size) = (MaybeUninit::uninit(), std::ptr::null_mut(), 0);
    // SAFETY: the attributes are used only once they have been filled in.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    let end = start as u64 + size as u64;
    end - (size as u64).min(SURELY_STACK)..end
}

/// Serves one unwinding, on the thread that made it.
pub struct StackReader {
    readable: Range<u64>,
    /// Fibers, coroutines and Wine run on stacks of their own, whose end is not known.
    is_open_ended: bool,
}

impl StackReader {
    /// # Safety
    /// `pointer` is the stack pointer of a function that has not returned, and `thread_stack` this thread's.
    pub unsafe fn new(pointer: u64, thread_stack: &Range<u64>) -> Self {
        let is_open_ended = !thread_stack.contains(&pointer);
        let end = if is_open_ended { (pointer + 1).next_multiple_of(PAGE) } else { thread_stack.end };
        Self { readable: pointer..end, is_open_ended }
    }

    #[inline]
    pub fn read(&mut self, address: u64) -> Option<u64> {
        if !address.is_multiple_of(8)
            || !(self.readable.contains(&address) || self.is_open_ended && self.probe(address))
        {
            return None;
        }
        // SAFETY: it is aligned, and in memory that can be read.
        Some(unsafe { (address as *const u64).read_volatile() })
    }

    /// Has the kernel try the page, as that fails without a signal.
    #[cold]
    fn probe(&mut self, address: u64) -> bool {
        let mut byte = 0u8;
        let local = libc::iovec { iov_base: (&raw mut byte).cast(), iov_len: 1 };
        let remote = libc::iovec { iov_base: address as _, iov_len: 1 };
        // SAFETY: it writes only that byte.
        let can_read = unsafe { libc::process_vm_readv(super::thread_id() as i32, &local, 1, &remote, 1, 0) } == 1;
        if can_read {
            let page = address / PAGE * PAGE;
            self.readable = if page == self.readable.end { self.readable.start } else { page }..page + PAGE;
        }
        can_read
    }
}
