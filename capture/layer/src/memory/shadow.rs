//! A copy of a mapping, and the differences between the two.

use crate::held::Held;
use crate::os::WriteWatch;
use framelight_link::HostWriteMethod;
use framelight_state::ranges::{Ranges, indices, intersection, pieces};
use std::ops::Range;

pub const PAGE: u64 = 4096;
/// Below this, comparing all of it costs less than asking the kernel or reading the commands.
const SMALLEST_WATCHED: u64 = 64 << 10;

/// Runs of changed bytes, as whole words.
#[derive(Default)]
pub struct Change {
    pub runs: Vec<Range<u64>>,
    /// The bytes of each run, one after another.
    pub new: Vec<u8>,
    pub old: Vec<u8>,
}

pub struct Shadow {
    /// Zero where nothing has been watched. The pages of such parts are never touched, so they cost nothing.
    bytes: Vec<u8>,
    /// `None` once the program has freed the memory.
    mapping: Option<Mapping>,
    /// To compare at the next scan, whatever the kernel says.
    suspect: Ranges,
    method: HostWriteMethod,
    held: Held,
}

struct Mapping {
    address: usize,
    is_cached: bool,
    watch: Option<WriteWatch>,
    /// It is compared only where a submit can reach.
    is_compared_in_part: bool,
}

impl Mapping {
    /// # Safety
    /// `size` bytes stay mapped at `address` until it is dropped.
    unsafe fn new(address: usize, size: u64, is_cached: bool, method: HostWriteMethod) -> Self {
        let may_choose = method == HostWriteMethod::Auto && size >= SMALLEST_WATCHED;
        // SAFETY: passed on to the caller.
        let watch = may_choose.then(|| unsafe { WriteWatch::new(address as _, size) }).flatten();
        let is_compared_in_part = method == HostWriteMethod::Reach || may_choose && watch.is_none();
        Self { address, is_cached, watch, is_compared_in_part }
    }

    /// Other threads may be writing, so everything is judged from one such copy.
    fn read(&self, offset: u64, into: &mut [u8]) {
        let source = (self.address + offset as usize) as *const u8;
        // SAFETY: callers stay within the shadow's size, which is the mapping's.
        unsafe {
            let streamed = if self.is_cached { 0 } else { read_uncached(source, into) };
            source.add(streamed).copy_to_nonoverlapping(into[streamed..].as_mut_ptr(), into.len() - streamed);
        }
    }
}

/// Reads write-combined memory a cache line at a time, as far as it can. Returns how many bytes that was.
///
/// # Safety
/// `source` has as many bytes as `into`.
unsafe fn read_uncached(source: *const u8, into: &mut [u8]) -> usize {
    #[cfg(target_arch = "x86_64")]
    if source.addr().is_multiple_of(16) && is_x86_feature_detected!("sse4.1") {
        use std::arch::x86_64::{__m128i, _mm_storeu_si128, _mm_stream_load_si128};
        #[target_feature(enable = "sse4.1")]
        unsafe fn stream(source: *const __m128i, target: *mut __m128i, count: usize) {
            // SAFETY: both have this many vectors, and the source is aligned.
            (0..count)
                .for_each(|at| unsafe { _mm_storeu_si128(target.add(at), _mm_stream_load_si128(source.add(at))) });
        }
        // SAFETY: the CPU has the instruction; the caller vouches for the length.
        unsafe { stream(source.cast(), into.as_mut_ptr().cast(), into.len() / 16) };
        return into.len() / 16 * 16;
    }
    0
}

impl Shadow {
    /// Copies the `watched` parts of a mapping.
    ///
    /// # Safety
    /// `size` bytes stay mapped at `address` until the shadow is closed or dropped.
    pub unsafe fn new(address: usize, size: u64, is_cached: bool, method: HostWriteMethod, watched: &Ranges) -> Self {
        // SAFETY: passed on to the caller.
        let mapping = unsafe { Mapping::new(address, size, is_cached, method) };
        let mut bytes = vec![0; size as usize];
        watched.iter().for_each(|range| mapping.read(range.start, &mut bytes[indices(&range, 0)]));
        Self { bytes, mapping: Some(mapping), suspect: Ranges::default(), method, held: Held::new(watched.size()) }
    }

    /// Lets go of the mapping for now. What was written through it is found through the next.
    pub fn leave(&mut self) {
        if self.mapping.is_some() {
            self.suspect = self.take_candidates();
            self.close();
        }
    }

    /// Goes on with another mapping of the same memory.
    ///
    /// # Safety
    /// As for [`Self::new`].
    pub unsafe fn enter(&mut self, address: usize, is_cached: bool) {
        // SAFETY: passed on to the caller.
        self.mapping = Some(unsafe { Mapping::new(address, self.bytes.len() as u64, is_cached, self.method) });
    }

    /// How its writes are found.
    pub fn method(&self) -> &'static str {
        match &self.mapping {
            Some(mapping) if mapping.watch.is_some() => "userfaultfd",
            Some(mapping) if mapping.is_compared_in_part => "reach",
            _ => "compare",
        }
    }

    pub fn is_watched(&self) -> bool {
        self.mapping.as_ref().is_some_and(|mapping| mapping.watch.is_some())
    }

    pub fn is_compared_in_part(&self) -> bool {
        self.mapping.as_ref().is_some_and(|mapping| mapping.is_compared_in_part)
    }

    /// Lets go of the mapping, and keeps the copy.
    pub fn close(&mut self) {
        self.mapping = None;
    }

    pub fn bytes(&self, range: &Range<u64>) -> &[u8] {
        &self.bytes[indices(range, 0)]
    }

    pub fn suspect(&mut self, range: Range<u64>) {
        self.held = Held::new((self.held.bytes() + range.end - range.start).min(self.bytes.len() as u64));
        self.suspect.insert(range);
    }

    /// The ranges that may have changed since this was last asked.
    pub fn take_candidates(&mut self) -> Ranges {
        let mut candidates = std::mem::take(&mut self.suspect);
        let Some(mapping) = &self.mapping else { return Ranges::default() };
        let size = self.bytes.len() as u64;
        match mapping.watch.as_ref().and_then(|watch| Some((watch.watched(), watch.take_written()?))) {
            Some((watched, written)) => {
                candidates.extend(written.into_iter().chain([0..watched.start, watched.end..size]))
            }
            None => candidates.insert(0..size),
        }
        candidates
    }

    /// Brings some ranges up to date, and returns how they differed. `keep` gets each page, by its offset, before
    /// it changes.
    pub fn update(&mut self, ranges: &Ranges, keeps_old: bool, mut keep: impl FnMut(u64, &[u8])) -> Change {
        let mut change = Change::default();
        let Some(mapping) = &self.mapping else { return change };
        let all = 0..self.bytes.len() as u64;
        let mut buffer = [0; PAGE as usize];
        for piece in ranges.within(all.clone()).flat_map(|range| pieces(range, PAGE)) {
            let current = &mut buffer[..(piece.end - piece.start) as usize];
            mapping.read(piece.start, current);
            if *current == self.bytes[indices(&piece, 0)] {
                continue;
            }
            let page = piece.start / PAGE * PAGE;
            keep(page, &self.bytes[indices(&intersection(&all, &(page..page + PAGE)).unwrap_or_default(), 0)]);
            let known = &mut self.bytes[indices(&piece, 0)];
            change.add_differences(piece.start, known, current, keeps_old);
            known.copy_from_slice(current);
        }
        change.new.shrink_to_fit();
        change
    }
}

impl Change {
    pub fn size(&self) -> usize {
        self.new.capacity() + self.old.capacity() + self.runs.capacity() * size_of::<Range<u64>>()
    }

    fn add_differences(&mut self, offset: u64, old: &[u8], new: &[u8], keeps_old: bool) {
        let differs = |at: usize| match (old[at..].first_chunk::<4>(), new[at..].first_chunk::<4>()) {
            (Some(old), Some(new)) => old != new,
            _ => old[at..] != new[at..],
        };
        // A few equal words cost less than another run.
        const LONGEST_GAP: usize = 16;
        let mut words = (0..new.len()).step_by(4).filter(|at| differs(*at)).peekable();
        while let Some(start) = words.next() {
            let mut last = start;
            while let Some(next) = words.next_if(|next| *next <= last + LONGEST_GAP) {
                last = next;
            }
            let run = start..new.len().min(last + 4);
            self.push(offset + start as u64, &new[run.clone()], if keeps_old { &old[run] } else { &[] });
        }
    }

    fn push(&mut self, offset: u64, new: &[u8], old: &[u8]) {
        let end = offset + new.len() as u64;
        match self.runs.last_mut() {
            Some(last) if last.end == offset => last.end = end,
            _ => self.runs.push(offset..end),
        }
        self.new.extend_from_slice(new);
        self.old.extend_from_slice(old);
    }

    /// Its parts within some ranges.
    pub fn within(&self, ranges: &Ranges) -> Self {
        let (mut kept, mut position) = (Self::default(), 0);
        for run in &self.runs {
            for part in ranges.within(run.clone()) {
                let at = indices(&part, run.start);
                let at = position + at.start..position + at.end;
                kept.push(part.start, &self.new[at.clone()], self.old.get(at).unwrap_or_default());
            }
            position += (run.end - run.start) as usize;
        }
        kept
    }
}

#[test]
fn both_methods_find_exactly_what_was_written() {
    for method in [HostWriteMethod::Compare, HostWriteMethod::Auto] {
        let mut memory = vec![7u8; 1 << 20];
        let (start, all) = (memory.as_mut_ptr(), std::iter::once(0..1 << 20).collect());
        // SAFETY: the vector outlives the shadow, and is only written through this pointer.
        let mut shadow = unsafe {
            let shadow = Shadow::new(start as usize, 1 << 20, method == HostWriteMethod::Compare, method, &all);
            [1, 300_001, (1 << 20) - 1].into_iter().for_each(|offset| start.add(offset).write(9));
            shadow
        };
        let mut kept = Vec::new();
        let candidates = shadow.take_candidates();
        let change = shadow.update(&candidates, true, |page, bytes| kept.push((page, bytes.contains(&9))));
        assert_eq!(change.runs, [0..4, 300_000..300_004, (1 << 20) - 4..1 << 20]);
        assert_eq!((change.new, change.old), (vec![7, 9, 7, 7, 7, 9, 7, 7, 7, 7, 7, 9], vec![7; 12]));
        assert_eq!(kept, [(0, false), (299_008, false), ((1 << 20) - PAGE, false)]);
        let candidates = shadow.take_candidates();
        assert!(shadow.update(&candidates, true, |_, _| {}).runs.is_empty());
    }
}

#[test]
fn writes_are_found_across_a_change_of_mapping() {
    for method in [HostWriteMethod::Compare, HostWriteMethod::Auto] {
        let (mut first, mut second) = (vec![7u8; 1 << 20], vec![7u8; 1 << 20]);
        second[300_000] = 9;
        let (first, second, all) = (first.as_mut_ptr(), second.as_mut_ptr(), std::iter::once(0..1 << 20).collect());
        // SAFETY: the vectors outlive the shadow, and are only written through these pointers.
        let mut shadow = unsafe {
            let mut shadow = Shadow::new(first as usize, 1 << 20, true, method, &all);
            first.add(300_000).write(9);
            shadow.leave();
            first.add(400_000).write(9);
            shadow.enter(second as usize, true);
            second.add(500_000).write(9);
            shadow
        };
        let candidates = shadow.take_candidates();
        assert_eq!(shadow.update(&candidates, false, |_, _| {}).runs, [300_000..300_004, 500_000..500_004]);
    }
}
