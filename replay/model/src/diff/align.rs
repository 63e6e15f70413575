//! Pairs the events of two frames.
//!
//! Events that are the same in all respects are paired first, and those between them by ever less, down to their
//! call. Among draws that look alike and have all moved, the nearest values decide which was added or removed.

use super::inputs::{Read, TELLING_BYTES};
use super::steps::{LEVELS, LOOK, Step, Walker};
use crate::{Capture, FrameEvents};
use imara_diff::{Algorithm, Diff, InternedInput};

/// How many candidate pairs [`by_likeness`] may weigh, and how far it strays from the shortest way.
const MAX_CANDIDATES: usize = 400_000;
const SLACK: usize = 4;
/// What it costs to leave an event unpaired. Two unlike events with the same call cost less than leaving both.
const UNPAIRED: f32 = 1.0;

type Pairs = Vec<(usize, usize)>;

/// The indices of the events of two frames, in order, each beside its counterpart if it has one. It needs no replay.
pub fn align(
    (first, first_frame): (&Capture, &FrameEvents),
    (second, second_frame): (&Capture, &FrameEvents),
) -> Vec<(Option<usize>, Option<usize>)> {
    let (ours, theirs) = (Walker::new(first, None).walk(first_frame), Walker::new(second, None).walk(second_frame));
    let indices = |(a, b): (Option<usize>, Option<usize>)| (a.map(|a| ours[a].event), b.map(|b| theirs[b].event));
    with_unpaired(&pair(&ours, &theirs), ours.len(), theirs.len()).into_iter().map(indices).collect()
}

pub(super) fn with_unpaired(
    pairs: &[(usize, usize)],
    ours: usize,
    theirs: usize,
) -> Vec<(Option<usize>, Option<usize>)> {
    let (mut all, mut next) = (Vec::new(), (0, 0));
    for &(a, b) in pairs.iter().chain(&[(ours, theirs)]) {
        all.extend((next.1..b).map(|b| (None, Some(b))));
        all.extend((next.0..a).map(|a| (Some(a), None)));
        all.extend((a < ours).then_some((Some(a), Some(b))));
        next = (a + 1, b + 1);
    }
    all
}

/// Places among the steps, ascending in both.
pub(super) fn pair(ours: &[Step<'_>], theirs: &[Step<'_>]) -> Pairs {
    let marks = |steps: &[Step<'_>], are_anchors| -> Vec<_> {
        let wanted = steps.iter().enumerate().filter(|(_, step)| step.is_anchor() == are_anchors);
        wanted.map(|(place, step)| Mark { place, keys: step.keys, values: values_of(step) }).collect()
    };
    let mut anchors = Vec::new();
    refine(&marks(ours, true), &marks(theirs, true), 0, &mut anchors);

    let (our_rest, their_rest) = (marks(ours, false), marks(theirs, false));
    let (mut our_rest, mut their_rest, mut pairs) = (&our_rest[..], &their_rest[..], Vec::new());
    for (a, b) in anchors.into_iter().chain([(usize::MAX, usize::MAX)]) {
        let (our_gap, their_gap);
        (our_gap, our_rest) = our_rest.split_at(our_rest.iter().take_while(|it| it.place < a).count());
        (their_gap, their_rest) = their_rest.split_at(their_rest.iter().take_while(|it| it.place < b).count());
        // The binds nearest to a draw are its own, so ties go to the end.
        let same = our_gap.iter().rev().zip(their_gap.iter().rev()).take_while(|(a, b)| a.keys == b.keys).count();
        let ((our_gap, our_own), (their_gap, their_own)) =
            (our_gap.split_at(our_gap.len() - same), their_gap.split_at(their_gap.len() - same));
        refine(our_gap, their_gap, LEVELS - 1, &mut pairs);
        pairs.extend(our_own.iter().zip(their_own).map(|(a, b)| (a.place, b.place)));
        pairs.extend((a != usize::MAX).then_some((a, b)));
    }
    pairs
}

struct Mark {
    place: usize,
    keys: [u64; LEVELS],
    values: Vec<u8>,
}

fn values_of(step: &Step<'_>) -> Vec<u8> {
    let mut values = Vec::new();
    for input in step.inputs.iter().filter(|input| !input.is_array) {
        if let [(_, Read::Block { bytes, is_storage: false, .. })] = &input.elements[..] {
            values.extend_from_slice(&bytes[..bytes.len().min(TELLING_BYTES)]);
        }
    }
    values
}

fn refine(ours: &[Mark], theirs: &[Mark], level: usize, pairs: &mut Pairs) {
    if ours.is_empty() || theirs.is_empty() || level == LEVELS {
        return;
    }
    let places = |(a, b): (usize, usize)| (ours[a].place, theirs[b].place);
    if ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| a.keys[level] == b.keys[level]) {
        return pairs.extend((0..ours.len()).map(|index| places((index, index))));
    }
    if level == LOOK
        && let Some(found) = by_likeness(ours, theirs)
    {
        return pairs.extend(found.into_iter().map(places));
    }
    let mut found = common(ours, theirs, level);
    if level < LOOK {
        drop_coincidences(&mut found, ours.len(), theirs.len());
    }
    let mut next = (0, 0);
    for (a, b) in found {
        refine(&ours[next.0..a], &theirs[next.1..b], level + 1, pairs);
        pairs.push(places((a, b)));
        next = (a + 1, b + 1);
    }
    refine(&ours[next.0..], &theirs[next.1..], level + 1, pairs);
}

fn common(ours: &[Mark], theirs: &[Mark], level: usize) -> Pairs {
    let mut input = InternedInput::default();
    input.update_before(ours.iter().map(|mark| mark.keys[level]));
    input.update_after(theirs.iter().map(|mark| mark.keys[level]));
    let diff = Diff::compute(Algorithm::Myers, &input);
    let ours = (0..ours.len()).filter(|index| !diff.is_removed(*index as u32));
    ours.zip((0..theirs.len()).filter(|index| !diff.is_added(*index as u32))).collect()
}

/// One draw's values may be those that another had a frame ago. A run of pairs goes if it would leave more events
/// unpaired than it pairs.
fn drop_coincidences(found: &mut Pairs, ours: usize, theirs: usize) {
    let shift = |&(a, b): &(usize, usize)| a as isize - b as isize;
    let runs: Vec<_> = found.chunk_by(|a, b| shift(a) == shift(b)).collect();
    let (mut kept, mut before) = (Vec::new(), 0);
    for (index, run) in runs.iter().enumerate() {
        let (own, after) = (shift(&run[0]), runs.get(index + 1).map_or(shift(&(ours, theirs)), |next| shift(&next[0])));
        if own.abs_diff(before) + own.abs_diff(after) - before.abs_diff(after) <= run.len() {
            kept.extend_from_slice(run);
            before = own;
        }
    }
    *found = kept;
}

/// The cheapest pairing within a band about the diagonal, unless that band is too large.
fn by_likeness(ours: &[Mark], theirs: &[Mark]) -> Option<Pairs> {
    let (behind, ahead) = (ours.len().saturating_sub(theirs.len()), theirs.len().saturating_sub(ours.len()));
    let (behind, width) = (behind + SLACK, behind + ahead + 2 * SLACK + 1);
    let is_same_look =
        behind == SLACK && ahead == 0 && ours.iter().zip(theirs).all(|(a, b)| a.keys[LOOK] == b.keys[LOOK]);
    if is_same_look || (ours.len() + 1) * width > MAX_CANDIDATES {
        return None;
    }
    // The cost of the first `a` of ours and the first `b` of theirs, and how many of each the last move took.
    let mut table = vec![(f32::INFINITY, 0u8, 0u8); (ours.len() + 1) * width];
    let cell =
        |a: usize, b: usize| (b + behind).checked_sub(a).filter(|column| *column < width).map(|it| a * width + it);
    table[behind].0 = 0.0;
    for a in 0..=ours.len() {
        for b in a.saturating_sub(behind)..=theirs.len().min(a + width - 1 - behind) {
            let here = cell(a, b)?;
            for (up, left) in [(1, 0), (0, 1), (1, 1)] {
                let Some(from) = (a >= up && b >= left).then(|| cell(a - up, b - left)).flatten() else { continue };
                let cost = table[from].0 + if up == left { unlikeness(&ours[a - 1], &theirs[b - 1]) } else { UNPAIRED };
                if cost < table[here].0 {
                    table[here] = (cost, up as u8, left as u8);
                }
            }
        }
    }
    let (mut a, mut b, mut found) = (ours.len(), theirs.len(), Vec::new());
    while a > 0 && b > 0 {
        let (_, up, left) = table[cell(a, b)?];
        (a, b) = (a - usize::from(up), b - usize::from(left));
        found.extend((up == left).then_some((a, b)));
    }
    found.reverse();
    Some(found)
}

fn unlikeness(ours: &Mark, theirs: &Mark) -> f32 {
    match (LOOK..LEVELS).find(|level| ours.keys[*level] == theirs.keys[*level]) {
        None => f32::INFINITY,
        Some(LOOK) => {
            let (ours, theirs) = (ours.values.as_chunks().0, theirs.values.as_chunks().0);
            let mut sum = 0.0;
            // A plain loop, as this runs for every candidate. Whole numbers read as tiny floats, in the same proportions.
            for index in 0..ours.len().min(theirs.len()) {
                let (a, b) = (f32::from_le_bytes(ours[index]), f32::from_le_bytes(theirs[index]));
                if a != b {
                    sum += ((a - b).abs() / (a.abs() + b.abs())).min(1.0);
                }
            }
            UNPAIRED * sum / (sum + 1.0)
        }
        Some(level) => UNPAIRED * (1.0 + 0.25 * (level - LOOK) as f32),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Draws that differ in nothing but one value.
    fn aligned(
        ours: impl Iterator<Item = f32>,
        theirs: impl Iterator<Item = f32>,
    ) -> Vec<(Option<usize>, Option<usize>)> {
        let mark = |(place, value): (usize, f32)| {
            let exact = u64::from(value.to_bits()) + 1;
            Mark { place, keys: [exact, exact, 0, 0, 0, 0], values: value.to_le_bytes().into() }
        };
        let (ours, theirs): (Vec<_>, Vec<_>) =
            (ours.enumerate().map(mark).collect(), theirs.enumerate().map(mark).collect());
        let mut pairs = Vec::new();
        refine(&ours, &theirs, 0, &mut pairs);
        with_unpaired(&pairs, ours.len(), theirs.len())
            .into_iter()
            .filter(|(a, b)| a.is_none() || b.is_none())
            .collect()
    }

    #[test]
    fn a_missing_draw_is_found_among_thousands_whether_or_not_they_moved() {
        for motion in [0.0, 0.125] {
            let ours = (0..10_000).filter(|index| *index != 6_543).map(|index| index as f32 + motion);
            assert_eq!(aligned(ours, (0..10_000).map(|index| index as f32)), [(None, Some(6_543))]);
        }
    }

    #[test]
    fn an_added_and_a_removed_draw_do_not_shift_those_between() {
        let ours = (0..1_000).filter(|index| *index != 10).chain([5_000]).map(|index| index as f32);
        assert_eq!(aligned(ours, (0..1_000).map(|index| index as f32)), [(None, Some(10)), (Some(999), None)]);
    }

    #[test]
    fn a_value_that_another_draw_had_does_not_pair_them() {
        assert_eq!(aligned([1.5, 2.5, 3.5, 1.0].into_iter(), [1.0, 2.0, 3.0, 4.0].into_iter()), []);
    }
}
