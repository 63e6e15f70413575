//! What the engine asks of the operating system.

/// Runs `work` with an environment variable set, for a library that takes a setting in no other way.
pub fn with_variable<T>(name: &str, value: &str, work: impl FnOnce() -> T) -> T {
    let before = std::env::var_os(name);
    // SAFETY: the worker's other threads read its pipe or are a driver's, which are idle between requests' submits,
    // so none reads the environment meanwhile.
    unsafe { std::env::set_var(name, value) };
    let result = work();
    // SAFETY: as above.
    unsafe { before.map_or_else(|| std::env::remove_var(name), |value| std::env::set_var(name, value)) };
    result
}

/// Asks for memory to be backed by huge pages, which take far fewer faults to fill.
pub fn prefer_huge_pages(memory: &[u8]) {
    // SAFETY: the query takes no pointer. The advice changes no contents, and its first page holds part of `memory`.
    unsafe {
        let lead = memory.as_ptr().addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::madvise(memory.as_ptr().wrapping_sub(lead).cast_mut().cast(), lead + memory.len(), libc::MADV_HUGEPAGE);
    }
}
