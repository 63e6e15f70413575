//! How some memory has changed.

use framelight_state::ranges::{Ranges, indices};
use std::ops::Range;

/// Runs of changed bytes, as whole words.
#[derive(Default)]
pub struct Change {
    pub runs: Vec<Range<u64>>,
    /// The bytes of each run, one after another.
    pub new: Vec<u8>,
    pub old: Vec<u8>,
}

/// The bytes that are compared at once.
const BLOCK: usize = 64;

#[inline]
fn is_same_block(old: &[u8], new: &[u8]) -> bool {
    let (Ok(old), Ok(new)) = (<&[u8; BLOCK]>::try_from(old), <&[u8; BLOCK]>::try_from(new)) else { return false };
    old.iter().zip(new).fold(0, |any, (old, new)| any | (old ^ new)) == 0
}

/// A bit for each word of a block. In line, it would keep the test above from using vectors.
#[inline(never)]
fn differing_words(old: &[u8], new: &[u8]) -> u32 {
    let (Ok(old), Ok(new)) = (<&[u8; BLOCK]>::try_from(old), <&[u8; BLOCK]>::try_from(new)) else {
        return (0..).zip(old.chunks(4).zip(new.chunks(4))).map(|(at, (old, new))| u32::from(old != new) << at).sum();
    };
    let (old, new) = (old.as_chunks::<8>().0, new.as_chunks::<8>().0);
    let changed = |pair: usize| u64::from_le_bytes(old[pair]) ^ u64::from_le_bytes(new[pair]);
    let bits = |changed: u64| u32::from(changed as u32 != 0) | u32::from(changed >> 32 != 0) << 1;
    (0..BLOCK / 8).fold(0, |all, pair| all | bits(changed(pair)) << (2 * pair))
}

impl Change {
    /// Returns how much memory it then takes.
    pub(super) fn shrink(&mut self) -> u64 {
        [&mut self.new, &mut self.old].into_iter().for_each(Vec::shrink_to_fit);
        self.runs.shrink_to_fit();
        (self.new.len() + self.old.len() + size_of_val(self.runs.as_slice())) as u64
    }

    pub(super) fn append(&mut self, later: Self) {
        later.runs.into_iter().for_each(|run| self.push_run(run));
        self.new.extend(later.new);
        self.old.extend(later.old);
    }

    pub(super) fn add_differences(&mut self, offset: u64, old: &[u8], new: &[u8], keeps_old: bool) {
        // A few equal words cost less than another run.
        const LONGEST_GAP: usize = 16;
        let mut push = |run: Range<usize>| {
            let run = run.start..run.end.min(new.len());
            self.push(offset + run.start as u64, &new[run.clone()], if keeps_old { &old[run] } else { &[] });
        };
        let mut run: Option<Range<usize>> = None;
        for (start, (old, new)) in (0..).step_by(BLOCK).zip(old.chunks(BLOCK).zip(new.chunks(BLOCK))) {
            let mut words = if is_same_block(old, new) { 0 } else { differing_words(old, new) };
            while words != 0 {
                let (equal, differing) = (words.trailing_zeros(), (words >> words.trailing_zeros()).trailing_ones());
                words &= u32::MAX << (equal + differing);
                let found = start + 4 * equal as usize..start + 4 * (equal + differing) as usize;
                match &mut run {
                    Some(run) if found.start < run.end + LONGEST_GAP => run.end = found.end,
                    _ => run.replace(found).into_iter().for_each(&mut push),
                }
            }
        }
        run.into_iter().for_each(push);
    }

    fn push_run(&mut self, run: Range<u64>) {
        match self.runs.last_mut() {
            Some(last) if last.end == run.start => last.end = run.end,
            _ => self.runs.push(run),
        }
    }

    fn push(&mut self, offset: u64, new: &[u8], old: &[u8]) {
        self.push_run(offset..offset + new.len() as u64);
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
fn runs_cover_every_changed_word_and_bridge_only_small_gaps() {
    let old = [0; 203];
    for (first, second) in (0..old.len()).flat_map(|first| (first..old.len()).map(move |second| (first, second))) {
        let (mut new, mut change) = (old, Change::default());
        (new[first], new[second]) = (1, 2);
        change.add_differences(1000, &old, &new, false);
        let [a, b] = [first, second].map(|at| at / 4 * 4..old.len().min(at / 4 * 4 + 4));
        let runs = if b.start <= a.start + 16 { Vec::from_iter(Some(a.start..b.end)) } else { vec![a, b] };
        assert_eq!(change.new, runs.iter().flat_map(|run| new[run.clone()].to_vec()).collect::<Vec<_>>());
        assert_eq!(change.runs.iter().map(|run| indices(run, 1000)).collect::<Vec<_>>(), runs);
    }
}
