//! Sets of byte ranges.

use std::ops::Range;

/// Ascending ranges that neither overlap nor touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ranges(Vec<Range<u64>>);

pub fn intersection(a: &Range<u64>, b: &Range<u64>) -> Option<Range<u64>> {
    Some(a.start.max(b.start)..a.end.min(b.end)).filter(|range| !range.is_empty())
}

/// The range as indices into bytes that begin at `origin`.
pub fn indices(range: &Range<u64>, origin: u64) -> Range<usize> {
    (range.start - origin) as usize..(range.end - origin) as usize
}

/// Cuts a range at each multiple of `size`.
pub fn pieces(range: Range<u64>, size: u64) -> impl Iterator<Item = Range<u64>> {
    (range.start / size..range.end.div_ceil(size))
        .filter_map(move |index| intersection(&range, &(index * size..(index + 1) * size)))
}

impl Ranges {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many bytes they cover.
    pub fn size(&self) -> u64 {
        self.iter().map(|range| range.end - range.start).sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.iter().cloned()
    }

    pub fn insert(&mut self, mut range: Range<u64>) {
        if range.is_empty() {
            return;
        }
        let first = self.0.partition_point(|other| other.end < range.start);
        let end = self.0.partition_point(|other| other.start <= range.end);
        if first < end {
            range = range.start.min(self.0[first].start)..range.end.max(self.0[end - 1].end);
        }
        self.0.splice(first..end, [range]);
    }

    /// Its parts within a range.
    pub fn within(&self, range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let first = self.0.partition_point(|other| other.end <= range.start);
        self.0[first..].iter().map_while(move |other| intersection(other, &range))
    }

    pub fn and(&self, other: &Self) -> Self {
        Self(self.iter().flat_map(|range| other.within(range)).collect())
    }

    pub fn without(&self, other: &Self) -> Self {
        let mut kept = Vec::new();
        for range in self.iter() {
            let mut start = range.start;
            for hole in other.within(range.clone()) {
                kept.push(start..hole.start);
                start = hole.end;
            }
            kept.push(start..range.end);
        }
        kept.retain(|range| !range.is_empty());
        Self(kept)
    }
}

impl From<Range<u64>> for Ranges {
    fn from(range: Range<u64>) -> Self {
        std::iter::once(range).collect()
    }
}

impl Extend<Range<u64>> for Ranges {
    fn extend<I: IntoIterator<Item = Range<u64>>>(&mut self, ranges: I) {
        ranges.into_iter().for_each(|range| self.insert(range));
    }
}

impl FromIterator<Range<u64>> for Ranges {
    fn from_iter<I: IntoIterator<Item = Range<u64>>>(ranges: I) -> Self {
        let mut sorted: Vec<_> = ranges.into_iter().collect();
        sorted.sort_unstable_by_key(|range| range.start);
        let mut set = Self::default();
        set.extend(sorted);
        set
    }
}

#[test]
fn set_operations_agree_with_bits() {
    let ranges = |bits: u32| (0..8).filter(|bit| bits >> bit & 1 == 1).map(|bit| bit..bit + 1).collect::<Ranges>();
    for a in 0..256 {
        for b in 0..256 {
            let mut union = ranges(a);
            union.extend(ranges(b).iter());
            assert_eq!(union, ranges(a | b));
            assert_eq!(ranges(a).and(&ranges(b)), ranges(a & b));
            assert_eq!(ranges(a).without(&ranges(b)), ranges(a & !b));
        }
    }
}
