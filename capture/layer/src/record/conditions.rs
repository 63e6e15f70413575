//! Decides, from its duration, whether a frame is to be kept.

use super::capture::Trigger;
use crate::link;
use crate::save::Turn;
use crate::timing::{Timing, milliseconds};
use framelight_link::{Reason, Settings};
use std::time::Duration;

/// How long a save is put off while other conditions are armed. Frames that it overlaps are judged less sharply, and
/// one of the worst frames is often displaced at once.
const SAVE_DELAY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Conditions {
    arming: u32,
    /// Those that have been met since.
    spent: Vec<Reason>,
    /// Longest first, each with the turn of its save if it is kept for no other reason.
    worst: Vec<(f64, Option<Turn>)>,
    /// The saves that have been put off.
    waiting: Vec<Turn>,
    has_excused_a_frame: bool,
}

impl Conditions {
    pub fn follow(&mut self, settings: &Settings) {
        if std::mem::replace(&mut self.arming, settings.arming) != settings.arming {
            (self.spent, self.has_excused_a_frame) = Default::default();
        }
        if !self.are_armed_for(u64::MAX, settings) {
            self.waiting.drain(..).for_each(|turn| turn.hurry());
        }
    }

    pub fn are_armed_for(&self, frame: u64, settings: &Settings) -> bool {
        frame >= settings.conditions.after && settings.conditions.armed().any(|reason| !self.spent.contains(&reason))
    }

    /// The conditions that a frame meets, if any.
    pub fn judge(&mut self, timing: &Timing, settings: &Settings) -> Option<Trigger> {
        if !self.are_armed_for(timing.frame, settings) {
            return None;
        }
        let duration = milliseconds(timing.duration_ns());
        let [shortest, longest] = [timing.shortest_ns, timing.longest_ns].map(milliseconds);
        let usual = timing.usual_ns.map(milliseconds);
        let met = self.met([shortest, longest], usual, settings);
        let is_longest = self.worst.first().is_none_or(|(longest, _)| duration > *longest);
        let seems_to =
            self.met([duration; 2], usual, settings).iter().any(|(reason, _)| *reason != Reason::Worst || is_longest);
        if met.is_empty() && seems_to && !std::mem::replace(&mut self.has_excused_a_frame, true) {
            link::notice(format!(
                "Frame {} took {duration:.1} ms, but was not kept, as Framelight's own work may account for that.",
                timing.frame
            ));
        }
        let condition = Some(format!("it took {duration:.2} ms, {}", met.first()?.1));
        let reasons = met.into_iter().map(|(reason, _)| reason).collect();
        Some(Trigger { frame: timing.frame, reasons, condition, duration_ms: Some(duration) })
    }

    /// Each with its words.
    fn met(&self, [shortest, longest]: [f64; 2], usual: Option<f64>, settings: &Settings) -> Vec<(Reason, String)> {
        let wanted = &settings.conditions;
        let slower = wanted.slower_than_ms.filter(|limit| shortest > *limit);
        let faster = wanted.faster_than_ms.filter(|limit| longest < *limit);
        let relative = wanted.times_median.zip(usual).filter(|(times, usual)| shortest > times * usual);
        let is_among =
            |count: &u32| self.worst.get((*count as usize).saturating_sub(1)).is_none_or(|it| shortest > it.0);
        let met = [
            slower.map(|limit| (Reason::Slower, format!("more than {limit} ms"))),
            relative
                .map(|(times, usual)| (Reason::Relative, format!("over {times} times the median of {usual:.2} ms"))),
            faster.map(|limit| (Reason::Faster, format!("less than {limit} ms"))),
            wanted
                .worst
                .filter(is_among)
                .map(|count| (Reason::Worst, format!("one of the {count} longest of the run"))),
        ];
        met.into_iter().flatten().filter(|(reason, _)| !self.spent.contains(reason)).collect()
    }

    /// Notes that a frame is being captured, and returns the turn for its save.
    pub fn keep(&mut self, trigger: &Trigger, settings: &Settings) -> Turn {
        let turn = Turn::after(SAVE_DELAY);
        self.spent.extend(trigger.reasons.iter().filter(|reason| **reason != Reason::Worst));
        if let Some(duration) = trigger.duration_ms.filter(|_| trigger.reasons.contains(&Reason::Worst)) {
            let place = self.worst.partition_point(|(other, _)| *other >= duration);
            self.worst.insert(place, (duration, (trigger.reasons == [Reason::Worst]).then(|| turn.clone())));
            let kept = self.worst.len().min(settings.conditions.worst.unwrap_or(0) as usize);
            self.worst.drain(kept..).filter_map(|(_, turn)| turn).for_each(|turn| turn.withdraw());
        }
        self.waiting.retain(Turn::is_put_off);
        self.waiting.push(turn.clone());
        self.follow(settings);
        turn
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use framelight_link::Conditions as Wanted;

    /// The frames that are captured of a run with these durations in milliseconds, whose median is 10.
    fn caught(wanted: Wanted, durations: &[u64]) -> Vec<(u64, Vec<Reason>)> {
        let (mut conditions, settings) =
            (Conditions::default(), Settings { conditions: wanted, ..Settings::default() });
        let judge = |(frame, ms): (u64, &u64)| {
            let (ns, usual_ns) = (ms * 1_000_000, Some(10_000_000));
            let timing = Timing { frame, cpu_ns: ns, shortest_ns: ns, longest_ns: ns, usual_ns, ..Timing::default() };
            let trigger = conditions.judge(&timing, &settings)?;
            conditions.keep(&trigger, &settings);
            Some((frame, trigger.reasons))
        };
        (0..).zip(durations).filter_map(judge).collect()
    }

    #[test]
    fn each_condition_is_met_once_and_not_before_its_frame() {
        let (slower_than_ms, faster_than_ms, times_median) = (Some(50.0), Some(5.0), Some(3.0));
        let wanted = Wanted { slower_than_ms, faster_than_ms, times_median, after: 2, worst: None };
        let expected = [(3, vec![Reason::Faster]), (5, vec![Reason::Slower, Reason::Relative])];
        assert_eq!(caught(wanted, &[900, 1, 10, 4, 30, 51, 99, 1]), expected);
    }

    #[test]
    fn a_frame_joins_the_worst_only_by_beating_the_last_of_them() {
        let kept = caught(Wanted { worst: Some(2), ..Wanted::default() }, &[900, 10, 12, 9, 11, 11, 30, 12]);
        assert_eq!(kept.iter().map(|(frame, _)| *frame).collect::<Vec<_>>(), [1, 2, 4, 6]);
    }
}
