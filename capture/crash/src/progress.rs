//! From the markers that the GPU left, to the commands that were running.

use crate::Role;
use framelight_link::Marker;
use rustc_hash::FxHashSet;
use std::ops::Range;

/// The commands of one batch in the order in which they run, and the checkpoints among them.
#[derive(Default)]
pub(crate) struct Course {
    pub roles: Vec<Role>,
    /// Ascending by `after`.
    pub checkpoints: Vec<Checkpoint>,
}

pub(crate) struct Checkpoint {
    /// How many of the batch's commands come before it.
    pub after: u32,
    pub slot: u32,
    pub value: u32,
    /// Which execution of a command buffer it is in.
    pub run: u32,
    /// The batch has run that command buffer before, so its slot may still hold what that left.
    pub is_repeat: bool,
}

impl Course {
    pub fn len(&self) -> u32 {
        self.roles.len() as u32
    }

    /// Leaves out the checkpoints of the command buffers after one that did not reach its end. A driver may drop the
    /// rest of one that faults, and run the next. Only for a way in which each command buffer has a marker.
    pub fn end_at_dropped_work(&mut self, marker: impl Fn(u32) -> Marker) {
        let repeated: FxHashSet<u32> = self.checkpoints.iter().filter(|it| it.is_repeat).map(|it| it.slot).collect();
        let is_missed = |it: &Checkpoint| !repeated.contains(&it.slot) && marker(it.slot).finished < it.value;
        let Some(missed) = self.checkpoints.iter().position(is_missed) else { return };
        if self.checkpoints[missed..].iter().any(|it| !repeated.contains(&it.slot) && !is_missed(it)) {
            self.checkpoints.truncate(missed + 1);
        }
    }

    /// What may have been running, in a batch that had started. `None` if it had passed all its checkpoints.
    pub fn running(&self, marker: impl Fn(u32) -> Marker) -> Option<Range<u32>> {
        let is_passed = |it: &&Checkpoint| marker(it.slot).finished >= it.value;
        let furthest = |checkpoints: &mut dyn Iterator<Item = &Checkpoint>| checkpoints.map(|it| it.after).max();
        let firsts = || self.checkpoints.iter().filter(|it| !it.is_repeat);
        let finished = furthest(&mut firsts().filter(is_passed)).unwrap_or(0);
        let next = self.checkpoints.iter().find(|it| it.after > finished && !is_passed(it))?;
        let mut of_its_run = self.checkpoints.iter().filter(|it| it.run == next.run).filter(is_passed);
        let started = furthest(&mut firsts().filter(|it| marker(it.slot).started >= it.value));
        Some(finished.max(furthest(&mut of_its_run).unwrap_or(0))..next.after.max(started.unwrap_or(0)))
    }

    /// The work among these commands, or failing that, what frames it.
    pub fn suspects(&self, running: &Range<u32>) -> Vec<u32> {
        let with = |role| running.clone().filter(|at| self.roles.get(*at as usize) == Some(&role)).collect::<Vec<_>>();
        Some(with(Role::Work)).filter(|work| !work.is_empty()).unwrap_or_else(|| with(Role::Framing))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each run is a slot, with two draws and a checkpoint after each.
    fn course(slots: &[u32]) -> Course {
        let mut course = Course::default();
        for (run, slot) in slots.iter().copied().enumerate() {
            for value in [2, 4] {
                course.roles.extend([Role::None, Role::Work]);
                let is_repeat = slots[..run].contains(&slot);
                course.checkpoints.push(Checkpoint { after: course.len(), slot, value, run: run as u32, is_repeat });
            }
        }
        course
    }

    fn suspects(slots: &[u32], markers: &[(u32, u32)]) -> Option<Vec<u32>> {
        let mut course = course(slots);
        let marker = |slot: u32| Marker { started: markers[slot as usize].0, finished: markers[slot as usize].1 };
        course.end_at_dropped_work(marker);
        course.running(marker).map(|running| course.suspects(&running))
    }

    #[test]
    fn the_suspect_follows_the_last_checkpoint_that_was_passed() {
        assert_eq!(suspects(&[0, 1], &[(0, 0), (0, 0)]), Some(vec![1]));
        assert_eq!(suspects(&[0, 1], &[(0, 4), (0, 2)]), Some(vec![7]));
        assert_eq!(suspects(&[0, 1], &[(0, 4), (0, 4)]), None);
    }

    #[test]
    fn a_command_buffer_that_was_cut_short_is_suspected_though_the_next_ran() {
        assert_eq!(suspects(&[0, 1, 2], &[(0, 4), (0, 2), (0, 4)]), Some(vec![7]));
        assert_eq!(suspects(&[0, 1], &[(0, 0), (0, 2)]), Some(vec![1]));
    }

    #[test]
    fn all_that_has_started_and_not_finished_is_suspected() {
        assert_eq!(suspects(&[0, 1], &[(4, 2), (2, 0)]), Some(vec![3, 5]));
    }

    #[test]
    fn what_lies_between_two_runs_of_a_command_buffer_tells_them_apart() {
        assert_eq!(suspects(&[0, 1, 0], &[(0, 4), (0, 2)]), Some(vec![7]));
        assert_eq!(suspects(&[0, 1, 0], &[(0, 2), (0, 0)]), Some(vec![3]));
        assert_eq!(suspects(&[0, 1, 0], &[(0, 2), (0, 4)]), Some(vec![11]));
    }
}
