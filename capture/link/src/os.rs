//! Operating-system calls: who is at the other end of a link, and the memory that the two share.

use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, AtomicU64};

/// What passes a [`SharedMemory`] to another process.
pub type Descriptor = OwnedFd;

/// The process at the other end of a link, in the kernel's words.
pub struct Peer {
    /// As this process knows it, which in a sandbox is not as it knows itself. 0 if it is out of sight.
    pub pid: u32,
    pub is_own_user: bool,
}

impl Peer {
    pub fn of(stream: &UnixStream) -> io::Result<Self> {
        let (mut peer, mut size) = (libc::ucred { pid: 0, uid: 0, gid: 0 }, size_of::<libc::ucred>() as _);
        // SAFETY: the option is this struct, whose size is given.
        let own_user = unsafe {
            let (socket, answer) = (stream.as_raw_fd(), (&raw mut peer).cast());
            checked(libc::getsockopt(socket, libc::SOL_SOCKET, libc::SO_PEERCRED, answer, &mut size))?;
            libc::geteuid()
        };
        Ok(Self { pid: peer.pid.cast_unsigned(), is_own_user: peer.uid == own_user })
    }
}

/// It outlives either process, and has no name by which a third could open it. It starts as zeros, and takes room only
/// where it is written.
pub struct SharedMemory {
    start: NonNull<u8>,
    size: usize,
}

// SAFETY: it is reached only through atomics, and by copies, which give no more than wrong bytes if they race.
unsafe impl Send for SharedMemory {}
// SAFETY: as above.
unsafe impl Sync for SharedMemory {}

fn checked(result: libc::c_int) -> io::Result<libc::c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

impl SharedMemory {
    pub fn create(name: &CStr, size: usize) -> io::Result<(Self, Descriptor)> {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: each call gets what it needs, and the new descriptor has no other owner.
        let file = unsafe {
            // Passing the limit would raise a signal that ends the program.
            checked(libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit))?;
            if limit.rlim_cur < size as libc::rlim_t {
                return Err(io::Error::other("the limit on the size of files (ulimit -f) is too low"));
            }
            let flags = libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING;
            let file = File::from_raw_fd(checked(libc::memfd_create(name.as_ptr(), flags))?);
            file.set_len(size as u64)?;
            checked(libc::fcntl(file.as_raw_fd(), libc::F_ADD_SEALS, libc::F_SEAL_SHRINK))?;
            file
        };
        Ok((Self::map(&file, size)?, file.into()))
    }

    /// Fails unless it has this size for good, as reading past its end would raise a signal.
    pub fn open(descriptor: Descriptor, size: usize) -> io::Result<Self> {
        let file = File::from(descriptor);
        // SAFETY: this only asks about a descriptor.
        let seals = checked(unsafe { libc::fcntl(file.as_raw_fd(), libc::F_GET_SEALS) })?;
        if seals & libc::F_SEAL_SHRINK == 0 || file.metadata()?.len() != size as u64 {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "the shared memory has another size"));
        }
        Self::map(&file, size)
    }

    fn map(file: &File, size: usize) -> io::Result<Self> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: a new mapping, at an address of the kernel's choice, disturbs nothing.
        unsafe {
            let start = libc::mmap(std::ptr::null_mut(), size, access, libc::MAP_SHARED, file.as_raw_fd(), 0);
            let mapped = NonNull::new(start.cast()).filter(|_| start != libc::MAP_FAILED);
            let memory = Self { start: mapped.ok_or_else(io::Error::last_os_error)?, size };
            libc::madvise(start, size, libc::MADV_DONTDUMP);
            Ok(memory)
        }
    }

    /// # Panics
    /// If the range is not within it, as do the functions below.
    pub fn pointer(&self, range: Range<usize>) -> *mut u8 {
        assert!(range.start <= range.end && range.end <= self.size, "{range:?} is outside the shared memory");
        self.start.as_ptr().wrapping_add(range.start)
    }

    pub fn u32_at(&self, index: usize) -> &AtomicU32 {
        // SAFETY: it is aligned, within the mapping, and only ever used as this atomic.
        unsafe { AtomicU32::from_ptr(self.pointer(4 * index..4 * index + 4).cast()) }
    }

    pub fn u64_at(&self, index: usize) -> &AtomicU64 {
        // SAFETY: as above.
        unsafe { AtomicU64::from_ptr(self.pointer(8 * index..8 * index + 8).cast()) }
    }

    pub fn u64s_at<const N: usize>(&self, index: usize) -> &[AtomicU64; N] {
        // SAFETY: as above.
        unsafe { &*self.pointer(8 * index..8 * (index + N)).cast() }
    }

    pub fn write(&self, offset: usize, bytes: &[u8]) {
        // SAFETY: the range is within the mapping, to whose plain bytes there are no references.
        unsafe { self.pointer(offset..offset + bytes.len()).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
    }

    pub fn read(&self, offset: usize, bytes: &mut [u8]) {
        // SAFETY: as above.
        unsafe { self.pointer(offset..offset + bytes.len()).copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len()) }
    }

    /// Gives whole pages back to the system.
    pub fn discard(&self, range: Range<usize>) {
        // SAFETY: the range is within the mapping, which stays, and reads as zeros there.
        unsafe { libc::madvise(self.pointer(range.clone()).cast(), range.len(), libc::MADV_REMOVE) };
    }
}

impl Drop for SharedMemory {
    fn drop(&mut self) {
        // SAFETY: nothing borrows it any more.
        unsafe { libc::munmap(self.start.as_ptr().cast(), self.size) };
    }
}
