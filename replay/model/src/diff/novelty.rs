//! Tells a change that is particular to a frame from one that every frame has.
//!
//! Each list here has an item for each frame of the comparison, which is `None` where a frame lacks the thing.

use super::comparison::{NEW, OLD};
use framelight_protocol::Novelty;

/// A number jumps if it is this many times further from its course than it ever is in the other frames, and half a
/// step at least, or if it is this many usual steps away.
const BENDS: f64 = 6.0;
const STEPS: f64 = 3.0;
/// It comes back if the frames on both sides are no more steps apart than this.
const RETURN_STEPS: f64 = 2.5;

pub(super) struct Judge {
    /// The one or two frames that may be at fault.
    suspects: Vec<Suspect>,
    is_of_two_files: bool,
}

struct Suspect {
    frame: usize,
    /// The other frames of its file in order, each with how many frames later it is.
    others: Vec<(usize, i64)>,
}

/// The other frames that have the thing.
struct Around<'v, T> {
    own: &'v T,
    /// In the frame that it is compared with.
    rival: Option<&'v T>,
    others: Vec<(&'v T, i64)>,
}

impl<'v, T> Around<'v, T> {
    fn at(&self, distance: i64) -> Option<&'v T> {
        self.others.iter().find(|other| other.1 == distance).map(|other| other.0)
    }

    /// Each run of `N` successive frames.
    fn runs<const N: usize>(&self) -> Vec<[&'v T; N]> {
        let runs = self.others.windows(N).filter(|run| run[N - 1].1 - run[0].1 == N as i64 - 1);
        runs.map(|run| std::array::from_fn(|index| run[index].0)).collect()
    }
}

impl Judge {
    pub fn new(numbers: Vec<u64>, is_of_two_files: bool) -> Self {
        let suspect = |frame: usize| {
            let others = (0..numbers.len()).filter(|other| *other != frame && !(is_of_two_files && *other == OLD));
            let mut others: Vec<_> = others.map(|it| (it, numbers[it].wrapping_sub(numbers[frame]) as i64)).collect();
            others.sort_by_key(|other| other.1);
            Suspect { frame, others }
        };
        let suspects = if is_of_two_files { vec![suspect(NEW)] } else { vec![suspect(NEW), suspect(OLD)] };
        Self { suspects, is_of_two_files }
    }

    fn around<'v, T>(suspect: &Suspect, values: &'v [Option<T>]) -> Option<Around<'v, T>> {
        let others = suspect.others.iter().filter_map(|(frame, distance)| Some((values[*frame].as_ref()?, *distance)));
        let rival = values[NEW + OLD - suspect.frame].as_ref();
        Some(Around { own: values[suspect.frame].as_ref()?, rival, others: others.collect() })
    }

    /// Of things that are either equal or not.
    pub fn of_kinds<T: PartialEq>(&self, values: &[Option<T>]) -> Novelty {
        let verdicts = self.suspects.iter().filter_map(|it| Self::around(it, values)).map(|it| self.by_equality(&it));
        // What one suspect cannot tell, the other may.
        verdicts.filter(|it| *it != Novelty::Unknown).min().unwrap_or(Novelty::Unknown)
    }

    /// Of a vector, a matrix or one number, which may move steadily.
    pub fn of_numbers(&self, values: &[Option<Vec<f64>>]) -> Novelty {
        let plain = self.of_kinds(values);
        if plain == Novelty::Particular {
            return plain;
        }
        let jumps = self.suspects.iter().filter_map(|it| jump(&Self::around(it, values)?));
        jumps.chain([plain]).min().unwrap_or(plain)
    }

    /// Whether numbers that move in every other frame stand still in the new one, and catch up after it.
    pub fn has_stalled(&self, values: &[Option<Vec<f64>>]) -> bool {
        Self::around(&self.suspects[0], values).is_some_and(|around| {
            let pairs = around.runs::<2>();
            let always_moves = pairs.len() >= 3 && pairs.iter().all(|[a, b]| a != b);
            !self.is_of_two_files && always_moves && jump(&around) == Some(Novelty::Particular)
        })
    }

    fn by_equality<T: PartialEq>(&self, around: &Around<'_, T>) -> Novelty {
        if around.others.len() < if self.is_of_two_files { 1 } else { 2 } {
            return Novelty::Unknown;
        }
        let pairs = around.runs::<2>();
        let changes = pairs.iter().filter(|[a, b]| a != b).count();
        if changes > 0 {
            return if changes * 3 <= pairs.len() { Novelty::Rare } else { Novelty::Routine };
        }
        let before = around.others.iter().rfind(|other| other.1 < 0).map(|other| other.0);
        let after = around.others.iter().find(|other| other.1 > 0).map(|other| other.0);
        let is_shared = [before, after].contains(&Some(around.own));
        let is_step = before.zip(after).is_some_and(|(before, after)| before != after);
        match (is_shared, is_step) {
            // It is steady in this file, and otherwise in the other.
            (true, false) if self.is_of_two_files => Novelty::Particular,
            (true, _) => Novelty::Rare,
            (false, false) if around.others.len() > 1 => Novelty::Particular,
            (false, _) if pairs.is_empty() => Novelty::Routine,
            (false, _) => Novelty::Rare,
        }
    }
}

/// Whether some number leaves the course that the other frames set.
fn jump(around: &Around<'_, Vec<f64>>) -> Option<Novelty> {
    let (own, pairs, triples) = (around.own, around.runs::<2>(), around.runs::<3>());
    if pairs.is_empty() || around.others.iter().any(|other| other.0.len() != own.len()) {
        return None;
    }
    let is_finite = |values: &Vec<f64>| values.iter().all(|value| value.is_finite());
    if !around.others.iter().all(|other| is_finite(other.0)) {
        return None;
    } else if !is_finite(own) {
        return Some(Novelty::Particular);
    }
    // The course is a weighted sum of two frames.
    let (first, second, weights, is_between) = match [-2, -1, 1, 2].map(|distance| around.at(distance)) {
        [_, Some(before), Some(after), _] => (before, after, [0.5, 0.5], true),
        [Some(far), Some(near), ..] | [.., Some(near), Some(far)] => (near, far, [2.0, -1.0], false),
        _ => return None,
    };
    let (mut verdict, mut widest) = (None, None);
    for index in 0..own.len() {
        let error = (own[index] - weights[0] * first[index] - weights[1] * second[index]).abs();
        if error <= 1e-5 * own[index].abs() {
            continue;
        }
        let (mut step, mut runner_up) = (0.0, 0.0f64);
        for [a, b] in &pairs {
            let next = (a[index] - b[index]).abs();
            (step, runner_up) = (next.max(step), runner_up.max(next.min(step)));
        }
        // With enough frames, one more that is wrong does not hide this one.
        let mut tolerance = STEPS * if pairs.len() >= 5 { runner_up } else { step };
        if triples.len() >= 3 {
            let bend = triples.iter().map(|[a, b, c]| (a[index] + c[index] - 2.0 * b[index]).abs()).fold(0.0, f64::max);
            tolerance = tolerance.min((BENDS * bend * if is_between { 0.5 } else { 1.0 }).max(0.5 * step));
        }
        // One that hardly moves may still have the rounding of those that do.
        let distance = |[a, b]: &[&Vec<f64>; 2]| a.iter().zip(*b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        if error <= tolerance {
            continue;
        }
        let noise = 0.02 * *widest.get_or_insert_with(|| pairs.iter().map(distance).fold(0.0, f64::max));
        if error > tolerance + noise {
            if !is_between || (first[index] - second[index]).abs() <= RETURN_STEPS * step + noise {
                return Some(Novelty::Particular);
            }
            // A leap on the other side of this frame is no difference between the two.
            if around.rival.and_then(|rival| rival.get(index)).is_some_and(|it| (it - own[index]).abs() > 1.5 * step) {
                verdict = Some(Novelty::Rare);
            }
        }
    }
    verdict
}

#[cfg(test)]
mod tests {
    use super::*;
    use Novelty::*;

    /// Frame `new` of these against the one before it.
    fn judged(values: &[f64], new: usize) -> Novelty {
        let order: Vec<_> =
            [new, new - 1].into_iter().chain((0..values.len()).filter(|it| *it != new && *it != new - 1)).collect();
        let judge = Judge::new(order.iter().map(|frame| *frame as u64).collect(), false);
        judge.of_numbers(&order.iter().map(|frame| Some(vec![values[*frame]])).collect::<Vec<_>>())
    }

    #[test]
    fn a_value_that_is_otherwise_steady() {
        assert_eq!(judged(&[1., 1., 1., 7., 1., 1.], 3), Particular);
        assert_eq!(judged(&[1., 1., 7., 1., 1., 1.], 3), Particular);
        assert_eq!(judged(&[1., 1., 7.], 2), Particular);
        assert_eq!(judged(&[1., 1., 1., 7., 7., 7.], 3), Rare);
        assert_eq!(judged(&[1., 7.], 1), Unknown);
    }

    #[test]
    fn a_value_that_moves() {
        assert_eq!(judged(&[0., 1., 2., 3., 4., 5., 6., 7., 8.], 4), Routine);
        assert_eq!(judged(&[0., 1.2, 1.9, 3.1, 4.3, 4.9, 6., 7.2, 8.], 4), Routine);
        assert_eq!(judged(&[0., 1., 0., 1., 0., 1., 0., 1., 0.], 4), Routine);
        assert_eq!(judged(&[0., 1., 2.], 2), Routine);
        assert_eq!(judged(&[0., 1., 2., 3., 4.8, 5., 6., 7., 8.], 4), Particular);
        assert_eq!(judged(&[0., 1., 2., 3., f64::NAN, 5., 6., 7., 8.], 4), Particular);
        assert_eq!(judged(&[0., 1., 2., 3., 40.], 4), Particular);
        // A counter that wraps, or a clock after a slow frame, goes on from where it got to.
        assert_eq!(judged(&[4., 5., 6., 7., 0., 1., 2., 3., 4.], 4), Rare);
        assert_eq!(judged(&[3., 4., 5., 6., 7., 0., 1., 2., 3.], 4), Routine);
    }
}
