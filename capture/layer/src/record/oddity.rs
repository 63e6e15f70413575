//! Tells a frame that is unlike those before it, and says how.

use super::Numbering;
use std::collections::VecDeque;

/// Draws and dispatches may drift by this part from one frame to the next.
const DRIFT: f64 = 0.2;
/// A change that lasts this many frames is the new usual.
const LASTING: usize = 3;
const LONGEST_CYCLE: usize = 8;
/// How many frames must have followed a cycle: all that there are, within these limits.
const CYCLE_PROOF: std::ops::RangeInclusive<usize> = 8..=24;
/// With this many odd frames running, a program has no usual frame.
const RESTLESS: u32 = 8;

#[derive(Clone, Default)]
pub struct Shape {
    pub draws: u32,
    pub dispatches: u32,
    /// By the windows' positions.
    pub presents: Vec<u32>,
}

fn is_near(a: u32, b: u32) -> bool {
    f64::from(a.abs_diff(b)) <= DRIFT * f64::from(a.max(b))
}

impl Shape {
    fn is_like(&self, other: &Self) -> bool {
        let mut windows = 0..self.presents.len().max(other.presents.len());
        is_near(self.draws, other.draws)
            && is_near(self.dispatches, other.dispatches)
            && windows.all(|at| self.presents.get(at).unwrap_or(&0) == other.presents.get(at).unwrap_or(&0))
    }

    fn differences(&self, usual: &Self, windows: &Numbering) -> String {
        let [now, before] = [self, usual].map(|shape| windows.arrange(&shape.presents));
        let mut parts = Vec::new();
        if now != before {
            parts.push(format!("{} presented (usually {})", presenters(&now), presenters(&before)));
        }
        for (now, before, one, many) in
            [(self.draws, usual.draws, "draw", "draws"), (self.dispatches, usual.dispatches, "dispatch", "dispatches")]
        {
            if !is_near(now, before) {
                parts.push(format!("{now} {} (usually {before})", if now == 1 { one } else { many }));
            }
        }
        parts.join(", and ")
    }
}

/// As `windows 0, 1 twice and 2`.
fn presenters(counts: &[u32]) -> String {
    let each = (0u32..).zip(counts).filter_map(|(window, count)| match count {
        0 => None,
        1 => Some(window.to_string()),
        2 => Some(format!("{window} twice")),
        _ => Some(format!("{window} {count} times")),
    });
    match each.collect::<Vec<_>>().as_slice() {
        [] => "no window".into(),
        [one] if counts.len() > 1 => format!("only window {one}"),
        [one] => format!("window {one}"),
        [others @ .., last] => format!("windows {} and {last}", others.join(", ")),
    }
}

#[derive(Default)]
pub struct Neighbours {
    /// Newest first.
    recent: VecDeque<Shape>,
    /// The latest frame that was not odd, once two running have been alike.
    usual: Option<Shape>,
    odd_run: u32,
}

impl Neighbours {
    /// Takes in the frame that has just ended, and says how it is odd, if it is.
    pub fn judge(&mut self, shape: Shape, windows: &Numbering) -> Option<String> {
        self.recent.truncate(CYCLE_PROOF.end() + LONGEST_CYCLE);
        self.recent.push_front(shape.clone());
        let run = self.recent.iter().take(LASTING).take_while(|other| other.is_like(&shape)).count();
        if self.usual.as_ref().map_or(run > 1, |usual| run == LASTING || usual.is_like(&shape)) {
            (self.usual, self.odd_run) = (Some(shape), 0);
            return None;
        }
        self.odd_run = self.odd_run.saturating_add(1);
        self.usual.take_if(|_| self.odd_run > RESTLESS);
        let usual = self.usual.as_ref().filter(|_| !(2..=LONGEST_CYCLE).any(|length| self.has_cycle(length)))?;
        Some(shape.differences(usual, windows))
    }

    /// Windows that redraw at different rates make frames that differ, but in turn.
    fn has_cycle(&self, length: usize) -> bool {
        let mut pairs = self.recent.iter().zip(self.recent.iter().skip(length)).take(*CYCLE_PROOF.end());
        pairs.len() >= (2 * length).max(*CYCLE_PROOF.start()) && pairs.all(|(later, earlier)| later.is_like(earlier))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn odd_frames(draws: impl IntoIterator<Item = u32>) -> Vec<usize> {
        let mut neighbours = Neighbours::default();
        let judge = |draws| neighbours.judge(Shape { draws, ..Shape::default() }, &Numbering::default());
        draws.into_iter().map(judge).enumerate().filter_map(|(frame, oddity)| oddity.and(Some(frame))).collect()
    }

    #[test]
    fn each_outlier_is_odd_and_the_frame_after_it_is_not() {
        assert_eq!(odd_frames([900, 100, 100, 200, 100, 0, 100, 200, 200, 100]), [3, 5, 7, 8]);
    }

    #[test]
    fn drift_is_not_odd_and_a_lasting_change_only_at_first() {
        assert_eq!(odd_frames([100, 110, 125, 140, 160, 500, 500, 500, 500]), [5, 6]);
    }

    #[test]
    fn a_cycle_is_learnt_and_a_break_in_it_is_odd() {
        let odd = odd_frames([10, 10, 30].repeat(10).into_iter().chain([30]));
        assert_eq!(odd, [2, 5, 8, 30]);
    }
}
