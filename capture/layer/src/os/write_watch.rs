//! Finds written pages with userfaultfd's asynchronous write protection and `PAGEMAP_SCAN`, from Linux 6.7. The
//! kernel resolves each fault itself, so there is no signal and no thread, and system calls can still write.

use std::fs::File;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering};
use std::time::{Duration, Instant};

const UFFD_USER_MODE_ONLY: i32 = 1;
const UFFD_API: u64 = 0xaa;
const UFFD_FEATURE_WP_HUGETLBFS_SHMEM: u64 = 1 << 12;
const UFFD_FEATURE_WP_UNPOPULATED: u64 = 1 << 13;
const UFFD_FEATURE_WP_ASYNC: u64 = 1 << 15;
const UFFDIO_API: u64 = 0xc018_aa3f;
const UFFDIO_REGISTER: u64 = 0xc020_aa00;
const UFFDIO_UNREGISTER: u64 = 0x8010_aa01;
const UFFDIO_WRITEPROTECT: u64 = 0xc018_aa06;
const REGISTER_MODE_WP: u64 = 2;
const WRITEPROTECT_MODE_WP: u64 = 1;
const PAGEMAP_SCAN: u64 = 0xc060_6610;
const SCAN_WP_MATCHING: u64 = 1;
const SCAN_CHECK_WPASYNC: u64 = 2;
const PAGE_IS_WRITTEN: u64 = 2;

#[repr(C)]
#[derive(Default)]
struct ScanArguments {
    size: u64,
    flags: u64,
    start: u64,
    end: u64,
    walk_end: u64,
    regions: u64,
    region_capacity: u64,
    max_pages: u64,
    category_inverted: u64,
    category_mask: u64,
    category_anyof_mask: u64,
    return_mask: u64,
}

struct Kernel {
    faults: OwnedFd,
    pagemap: File,
}

/// # Safety
/// `T` is the struct that the request takes.
unsafe fn ioctl<T>(file: &impl AsRawFd, request: u64, arguments: &mut T) -> Option<usize> {
    // SAFETY: passed on to the caller.
    usize::try_from(unsafe { libc::ioctl(file.as_raw_fd(), request as _, std::ptr::from_mut(arguments)) }).ok()
}

impl Kernel {
    /// One for all mappings, so that the program does not run out of files. A forked child gets none, as these
    /// would act on its parent.
    fn get() -> Option<&'static Self> {
        static KERNEL: OnceLock<(u32, Option<Kernel>)> = OnceLock::new();
        let (owner, kernel) = KERNEL.get_or_init(|| (std::process::id(), Self::open()));
        kernel.as_ref().filter(|_| *owner == std::process::id())
    }

    fn open() -> Option<Self> {
        let features = UFFD_FEATURE_WP_ASYNC | UFFD_FEATURE_WP_UNPOPULATED | UFFD_FEATURE_WP_HUGETLBFS_SHMEM;
        // SAFETY: the call returns a new descriptor or -1, and `uffdio_api` is three words.
        unsafe {
            let descriptor = libc::syscall(libc::SYS_userfaultfd, libc::O_CLOEXEC | UFFD_USER_MODE_ONLY);
            let faults = (descriptor >= 0).then(|| OwnedFd::from_raw_fd(descriptor as i32))?;
            ioctl(&faults, UFFDIO_API, &mut [UFFD_API, features, 0])?;
            Some(Self { faults, pagemap: File::open("/proc/self/pagemap").ok()? })
        }
    }
}

/// Watches the whole pages of a mapping. Its first and last bytes may share pages with other data.
pub struct WriteWatch {
    page_size: u64,
    kernel: &'static Kernel,
    origin: u64,
    pages: Range<u64>,
}

impl WriteWatch {
    /// `None` where the kernel or the kind of mapping does not allow it.
    ///
    /// # Safety
    /// These bytes are writable, and stay mapped until the watch is dropped.
    pub unsafe fn new(start: *mut u8, size: u64) -> Option<Self> {
        let kernel = Kernel::get()?;
        // SAFETY: it only reads a setting.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
        let origin = start as u64;
        let pages = Some(origin.next_multiple_of(page)..(origin + size) / page * page).filter(|it| !it.is_empty())?;
        let length = pages.end - pages.start;
        // SAFETY: `uffdio_register` is four words and `uffdio_writeprotect` three. The byte is within the mapping.
        unsafe {
            ioctl(&kernel.faults, UFFDIO_REGISTER, &mut [pages.start, length, REGISTER_MODE_WP, 0])?;
            let watch = Self { page_size: page, kernel, origin, pages };
            ioctl(&kernel.faults, UFFDIO_WRITEPROTECT, &mut [watch.pages.start, length, WRITEPROTECT_MODE_WP])?;

            // A mapping that the kernel skips looks clean for ever, so write a byte back and see that it shows.
            let first = watch.watched().start;
            let byte = AtomicU8::from_ptr(start.add(first as usize));
            let _ = byte.fetch_update(Ordering::SeqCst, Ordering::SeqCst, Some);
            watch
                .take_written(std::iter::once(0..size))?
                .first()
                .is_some_and(|written| written.start == first)
                .then_some(watch)
        }
    }

    /// What the first write to a page after each look costs the program, as measured once on pages of the layer's own.
    pub fn cost_of_a_page() -> Duration {
        static COST: OnceLock<Duration> = OnceLock::new();
        *COST.get_or_init(|| {
            const PAGES: usize = 32;
            let mut bytes = vec![1u8; (PAGES + 2) * 4096];
            // SAFETY: the vector outlives the watch.
            let Some(watch) = (unsafe { Self::new(bytes.as_mut_ptr(), bytes.len() as u64) }) else {
                return Duration::ZERO;
            };
            let round = |_| {
                watch.take_written(std::iter::once(watch.watched()));
                let start = Instant::now();
                bytes.iter_mut().step_by(4096).skip(1).take(PAGES).for_each(|byte| *std::hint::black_box(byte) = 2);
                start.elapsed() / PAGES as u32
            };
            (0..3).map(round).min().unwrap_or_default()
        })
    }

    /// As offsets into the mapping.
    pub fn watched(&self) -> Range<u64> {
        self.pages.start - self.origin..self.pages.end - self.origin
    }

    /// The offsets of the pages that were written since they were last looked at, or `None` if the kernel cannot say.
    /// It looks at these ascending ranges, and at small gaps between them.
    pub fn take_written(&self, ranges: impl Iterator<Item = Range<u64>>) -> Option<Vec<Range<u64>>> {
        // Walking this much costs about as much as another system call.
        const LONGEST_GAP: u64 = 4 << 20;
        let (mut ranges, mut written) = (ranges.peekable(), Vec::new());
        while let Some(Range { start, mut end }) = ranges.next() {
            while let Some(next) = ranges.next_if(|next| next.start <= end + LONGEST_GAP) {
                end = next.end;
            }
            let start = self.pages.start.max((self.origin + start) / self.page_size * self.page_size);
            self.walk(start, self.pages.end.min((self.origin + end).next_multiple_of(self.page_size)), &mut written)?;
        }
        Some(written)
    }

    fn walk(&self, mut start: u64, end: u64, written: &mut Vec<Range<u64>>) -> Option<()> {
        let mut regions = [[0u64; 3]; 256];
        while start < end {
            let mut arguments = ScanArguments {
                size: size_of::<ScanArguments>() as u64,
                flags: SCAN_WP_MATCHING | SCAN_CHECK_WPASYNC,
                start,
                end,
                regions: regions.as_mut_ptr() as u64,
                region_capacity: regions.len() as u64,
                category_mask: PAGE_IS_WRITTEN,
                return_mask: PAGE_IS_WRITTEN,
                ..ScanArguments::default()
            };
            // SAFETY: this is `pm_scan_arg`, and it points at room for that many `page_region`s.
            let count = unsafe { ioctl(&self.kernel.pagemap, PAGEMAP_SCAN, &mut arguments) }?;
            written.extend(regions[..count].iter().map(|[start, end, _]| start - self.origin..end - self.origin));
            start = Some(arguments.walk_end).filter(|end| *end > start)?;
        }
        Some(())
    }
}

impl Drop for WriteWatch {
    fn drop(&mut self) {
        // SAFETY: `uffdio_range` is two words.
        unsafe {
            ioctl(&self.kernel.faults, UFFDIO_UNREGISTER, &mut [self.pages.start, self.pages.end - self.pages.start])
        };
    }
}
