//! A copy of a mapping, and the differences between the two.

use super::Written;
use super::page::{PAGE, Page, Room, is_zero, within_page};
use crate::os::WriteWatch;
use framelight_link::HostWriteMethod;
use framelight_state::ranges::{Ranges, pieces};
use std::ops::Range;

/// Below this, comparing all of it costs less than asking the kernel or reading the commands.
const SMALLEST_WATCHED: u64 = 64 << 10;

pub struct Shadow {
    /// Blank where nothing has been watched.
    pages: Vec<Page>,
    size: u64,
    /// `None` once the program has freed the memory.
    mapping: Option<Mapping>,
    /// To compare at the next scan, whatever the kernel says.
    suspect: Ranges,
    method: HostWriteMethod,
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
}

/// Copies a piece of a page. Other threads may be writing, so everything is judged from one such copy.
///
/// # Safety
/// The piece lies within a mapping that begins at `address`.
unsafe fn read<'a>(address: usize, is_cached: bool, piece: &Range<u64>, room: &'a mut Room) -> &'a [u8] {
    let (source, into) =
        ((address + piece.start as usize) as *const u8, &mut room.bytes[..(piece.end - piece.start) as usize]);
    // SAFETY: passed on to the caller.
    unsafe {
        let streamed = if is_cached { 0 } else { read_uncached(source, into) };
        source.add(streamed).copy_to_nonoverlapping(into[streamed..].as_mut_ptr(), into.len() - streamed);
    }
    into
}

/// Reads write-combined memory a cache line at a time, as far as it can. Returns how many bytes that was.
///
/// # Safety
/// `source` has as many bytes as `into`.
unsafe fn read_uncached(source: *const u8, into: &mut [u8]) -> usize {
    #[cfg(target_arch = "x86_64")]
    if source.addr().is_multiple_of(16) && is_x86_feature_detected!("sse4.1") {
        use std::arch::x86_64::{__m128i, _MM_HINT_T1, _mm_prefetch, _mm_storeu_si128, _mm_stream_load_si128};
        #[target_feature(enable = "sse4.1")]
        unsafe fn stream(source: *const __m128i, target: *mut __m128i, lines: usize) {
            for line in (0..4 * lines).step_by(4) {
                // Some such memory is cached all the same, and the processor does not look into the next page itself.
                _mm_prefetch(source.wrapping_add(line).wrapping_byte_add(PAGE as usize).cast(), _MM_HINT_T1);
                for at in line..line + 4 {
                    // SAFETY: both have this many lines, and the source is aligned.
                    unsafe { _mm_storeu_si128(target.add(at), _mm_stream_load_si128(source.add(at))) };
                }
            }
        }
        // SAFETY: the CPU has the instruction; the caller vouches for the length.
        unsafe { stream(source.cast(), into.as_mut_ptr().cast(), into.len() / 64) };
        return into.len() / 64 * 64;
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
        let (mut pages, mut room) = (vec![Page::default(); size.div_ceil(PAGE) as usize], Room::default());
        for piece in watched.within(0..size).flat_map(|range| pieces(range, PAGE)) {
            // SAFETY: the piece lies within the size.
            let bytes = unsafe { read(address, is_cached, &piece, &mut room) };
            let page = &mut pages[(piece.start / PAGE) as usize];
            match is_zero(bytes) {
                true => {}
                false if bytes.len() == PAGE as usize => *page = std::mem::take(&mut room).into(),
                false => page.write(within_page(&piece).start, bytes),
            }
        }
        Self { pages, size, mapping: Some(mapping), suspect: Ranges::default(), method }
    }

    /// About how much memory a shadow of these parts would take, from a page in every so many.
    ///
    /// # Safety
    /// They lie within a mapping that begins at `address`.
    pub unsafe fn estimate(address: usize, is_cached: bool, watched: &Ranges) -> u64 {
        const EVERY: usize = 61;
        let (pieces, mut room) = (watched.iter().flat_map(|range| pieces(range, PAGE)), Room::default());
        // SAFETY: passed on to the caller.
        let is_filled = |piece: &Range<u64>| !is_zero(unsafe { read(address, is_cached, piece, &mut room) });
        watched.size().min((pieces.step_by(EVERY).filter(is_filled).count() * EVERY) as u64 * PAGE)
    }

    /// Lets go of the mapping for now. What was written through it is found through the next.
    pub fn leave(&mut self) {
        if self.mapping.is_some() {
            self.suspect = self.take_candidates(None);
            self.close();
        }
    }

    /// Goes on with another mapping of the same memory.
    ///
    /// # Safety
    /// As for [`Self::new`].
    pub unsafe fn enter(&mut self, address: usize, is_cached: bool) {
        // SAFETY: passed on to the caller.
        self.mapping = Some(unsafe { Mapping::new(address, self.size, is_cached, self.method) });
    }

    /// How its writes are found.
    pub fn method(&self) -> &'static str {
        match &self.mapping {
            Some(mapping) if mapping.watch.is_some() => "userfaultfd",
            Some(mapping) if mapping.is_compared_in_part => "reach",
            _ => "compare",
        }
    }

    /// How many bytes the kernel watches.
    pub fn watched_size(&self) -> u64 {
        self.mapping.as_ref().filter(|mapping| mapping.watch.is_some()).map_or(0, |_| self.size)
    }

    pub fn is_compared_in_part(&self) -> bool {
        self.mapping.as_ref().is_some_and(|mapping| mapping.is_compared_in_part)
    }

    /// Lets go of the mapping, and keeps the copy.
    pub fn close(&mut self) {
        self.mapping = None;
    }

    /// The page that holds this offset.
    pub fn page(&self, offset: u64) -> &Page {
        &self.pages[(offset / PAGE) as usize]
    }

    pub fn suspect(&mut self, range: Range<u64>) {
        self.suspect.insert(range);
    }

    /// The ranges that may have changed since this was last asked. Those outside `wanted` may be left for later.
    pub fn take_candidates(&mut self, wanted: Option<&Ranges>) -> Ranges {
        let mut candidates = std::mem::take(&mut self.suspect);
        let Some(mapping) = &self.mapping else { return Ranges::default() };
        let all = Ranges::from(0..self.size);
        let wanted = wanted.unwrap_or(&all);
        match mapping.watch.as_ref().and_then(|watch| Some((watch.watched(), watch.take_written(wanted.iter())?))) {
            Some((watched, written)) => {
                candidates.extend(written.into_iter().chain([0..watched.start, watched.end..self.size]));
                candidates
            }
            None if mapping.watch.is_some() => all,
            None => wanted.clone(),
        }
    }

    /// Brings some ranges up to date, and returns how they differed. `keep` gets each page, by its offset, before
    /// it changes.
    pub fn update(&mut self, ranges: &Ranges, keeps_old: bool, mut keep: impl FnMut(u64, &Page)) -> Written {
        let (mut written, mut room) = (Written::new(keeps_old), Room::default());
        let Some(mapping) = &self.mapping else { return written };
        for piece in ranges.within(0..self.size).flat_map(|range| pieces(range, PAGE)) {
            // SAFETY: the piece lies within the size, which is the mapping's.
            let current = unsafe { read(mapping.address, mapping.is_cached, &piece, &mut room) };
            let page = &mut self.pages[(piece.start / PAGE) as usize];
            let known = &page.bytes()[within_page(&piece)];
            if current == known {
                continue;
            }
            keep(piece.start / PAGE * PAGE, page);
            if current.len() == PAGE as usize {
                let old = std::mem::replace(page, std::mem::take(&mut room).into());
                written.add_page(piece.start, old, page.clone());
            } else {
                written.add_piece(piece.start, known, current);
                page.write(within_page(&piece).start, current);
            }
        }
        written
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
        let candidates = shadow.take_candidates(None);
        let written = shadow.update(&candidates, true, |offset, page| kept.push((offset, page.bytes().contains(&9))));
        let change = written.change();
        assert_eq!(change.runs, [0..4, 300_000..300_004, (1 << 20) - 4..1 << 20]);
        assert_eq!((&change.new, &change.old), (&vec![7, 9, 7, 7, 7, 9, 7, 7, 7, 7, 7, 9], &vec![7; 12]));
        assert_eq!(kept, [(0, false), (299_008, false), ((1 << 20) - PAGE, false)]);
        let candidates = shadow.take_candidates(None);
        assert!(shadow.update(&candidates, true, |_, _| {}).change().runs.is_empty());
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
        let candidates = shadow.take_candidates(None);
        assert_eq!(shadow.update(&candidates, false, |_, _| {}).change().runs, [300_000..300_004, 500_000..500_004]);
    }
}

#[test]
fn writes_outside_what_is_wanted_are_found_later() {
    for method in [HostWriteMethod::Reach, HostWriteMethod::Auto] {
        let mut memory = vec![0u8; 32 << 20];
        let (start, all) = (memory.as_mut_ptr(), Ranges::from(0..32 << 20));
        // SAFETY: the vector outlives the shadow, and is only written through this pointer.
        let mut shadow = unsafe {
            let shadow = Shadow::new(start as usize, 32 << 20, true, method, &all);
            [100_000, 10_000_000, 30_000_000].into_iter().for_each(|offset| start.add(offset).write(9));
            shadow
        };
        let mut found = |wanted: Option<&Ranges>| {
            let candidates = shadow.take_candidates(wanted);
            shadow.update(&candidates, false, |_, _| {}).change().runs.iter().map(|run| run.start).collect::<Vec<_>>()
        };
        let wanted = [100_000..100_004, 30_000_000..30_000_004].into_iter().collect();
        assert_eq!(found(Some(&wanted)), [100_000, 30_000_000]);
        assert_eq!(found(None), [10_000_000]);
        assert_eq!(shadow.pages.iter().filter(|page| !page.is_blank()).count(), 3);
    }
}
