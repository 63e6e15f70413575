//! Says how far each unfinished submit had got, and which commands are suspected.

use super::calls::Assembly;
use crate::log::Start;
use crate::mirror::{Batch, Recording};
use crate::progress::{Checkpoint, Course};
use crate::{Mirror, Role};
use framelight_link::Marker;
use framelight_schema::{Command, f};
use framelight_state::crash::{Progress, Reason, Suspect, Way};
use rustc_hash::FxHashSet;
use std::ops::Range;
use std::rc::Rc;

/// A capture with more events cannot be opened.
const MOST_COMMANDS: u32 = 1 << 25;

#[derive(Default)]
pub(super) struct Verdict {
    pub unfinished: Vec<Progress>,
    pub suspects: Vec<Suspect>,
    pub caveats: Vec<String>,
}

enum Stage {
    NotStarted,
    Running(Range<u32>),
    Finished,
}

struct Judge<'a, F> {
    mirror: &'a Mirror,
    assembly: &'a Assembly<'a>,
    marker: F,
    /// Whether the command buffers' own markers say anything.
    knows_commands: bool,
    way: Way,
}

pub(super) fn reach(
    mirror: &Mirror,
    start: &Start,
    assembly: &Assembly,
    reason: Reason,
    marker: impl Fn(u32) -> Marker,
) -> Verdict {
    let knows_commands = start.way != Way::Checkpoints || reason == Reason::DeviceLost;
    let judge = Judge { mirror, assembly, marker, knows_commands, way: start.way };
    let (mut verdict, mut stuck_queues, mut waiting) = (Verdict::default(), FxHashSet::default(), Vec::new());
    for (entry, position) in (0u32..).zip(&assembly.positions) {
        let batches = &mirror.entries[position - mirror.dropped].batches;
        let (mut progress, mut before): (Option<Progress>, u32) = (None, 0);
        for batch in batches.iter().filter(|_| batches.iter().any(|it| mirror.unfinished.contains_key(&it.number))) {
            let course = judge.course(batch);
            let running = match judge.stage(batch, &course) {
                Stage::Finished => None,
                Stage::NotStarted => Some(None),
                Stage::Running(running) => Some(Some(running)),
            };
            if let Some(running) = running {
                let shifted = running.as_ref().map_or(before..before, |it| before + it.start..before + it.end);
                let has_started = running.is_some() || before > 0;
                let so_far = progress.get_or_insert(Progress { entry, running: shifted.clone(), has_started });
                so_far.running.end = if running.is_some() { shifted.end } else { so_far.running.end };
                if stuck_queues.insert(batch.queue_slot) {
                    let commands = running.as_ref().map(|running| course.suspects(running)).unwrap_or_default();
                    let suspects = if running.is_some() { &mut verdict.suspects } else { &mut waiting };
                    suspects.extend(commands.iter().map(|command| Suspect { entry, command: Some(before + command) }));
                    suspects.extend(commands.is_empty().then_some(Suspect { entry, command: None }));
                }
            }
            before = before.saturating_add(course.len()).min(MOST_COMMANDS);
        }
        verdict.unfinished.extend(progress);
    }
    let is_only_waiting = verdict.suspects.is_empty() && !waiting.is_empty();
    if is_only_waiting && reason != Reason::Signal {
        verdict.suspects = waiting;
    }
    verdict.caveats = caveats(mirror, start, reason, &verdict, is_only_waiting);
    verdict
}

impl<F: Fn(u32) -> Marker> Judge<'_, F> {
    fn stage(&self, batch: &Batch, course: &Course) -> Stage {
        let queue = (self.marker)(batch.queue_slot);
        if !self.mirror.unfinished.contains_key(&batch.number) {
            return Stage::Finished;
        }
        if queue.started < batch.number {
            return Stage::NotStarted;
        }
        // After a fault, a driver may drop the rest of a command buffer and go on, so the queue's word is not enough.
        let claims_end = queue.finished >= batch.number;
        if claims_end && (!self.knows_commands || self.runs_again(batch)) {
            return Stage::Finished;
        }
        match if self.knows_commands { course.running(&self.marker) } else { Some(0..course.len()) } {
            Some(running) => Stage::Running(running),
            None if claims_end => Stage::Finished,
            None => Stage::Running(course.checkpoints.last().map_or(0, |last| last.after)..course.len()),
        }
    }

    /// Whether a later batch has started with one of its command buffers, and so has reset that one's marker.
    fn runs_again(&self, batch: &Batch) -> bool {
        let own: FxHashSet<u32> = slots(&batch.recordings).collect();
        let all = self.mirror.entries.iter().flat_map(|entry| &entry.batches);
        let mut later = all.filter(|it| it.number > batch.number && (self.marker)(it.queue_slot).started >= it.number);
        later.any(|it| slots(&it.recordings).any(|slot| own.contains(&slot)))
    }

    fn course(&self, batch: &Batch) -> Course {
        let (mut course, mut runs) = (Course::default(), Vec::new());
        batch.recordings.iter().for_each(|recording| self.add_run(recording, &mut course, &mut runs));
        // The driver's own checkpoints tell only of the last that a queue reached.
        if self.way != Way::Checkpoints {
            course.end_at_dropped_work(&self.marker);
        }
        course
    }

    fn add_run(&self, recording: &Rc<Recording>, course: &mut Course, runs: &mut Vec<*const Recording>) {
        let (run, is_repeat) = (runs.len() as u32, runs.contains(&Rc::as_ptr(recording)));
        runs.push(Rc::as_ptr(recording));
        let (mut secondaries, mut checkpoints) =
            (recording.secondaries.iter(), recording.log.checkpoints.iter().peekable());
        let mut value = 0;
        let mut pass_checkpoint = |course: &mut Course| {
            value += 1;
            if let Some((_, slot)) = checkpoints.next_if_eq(&&value).zip(recording.log.slot) {
                course.checkpoints.push(Checkpoint { after: course.len(), slot, value, run, is_repeat });
            }
        };
        for (position, call) in (0u32..).zip(self.assembly.calls_of(recording)).skip(1) {
            if course.len() >= MOST_COMMANDS {
                return;
            }
            course.roles.push(Role::of(call.entry()));
            let count =
                if call.command() == Command::vkCmdExecuteCommands { call.get(f::pCommandBuffers).len() } else { 0 };
            for secondary in secondaries.by_ref().take(count) {
                if recording.log.inlined.binary_search(&position).is_err() {
                    self.add_run(secondary, course, runs);
                    continue;
                }
                for call in self.assembly.calls_of(secondary).skip(1) {
                    pass_checkpoint(course);
                    course.roles.push(Role::of(call.entry()));
                }
            }
            pass_checkpoint(course);
        }
    }
}

fn slots(recordings: &[Rc<Recording>]) -> Box<dyn Iterator<Item = u32> + '_> {
    Box::new(recordings.iter().flat_map(|it| it.log.slot.into_iter().chain(slots(&it.secondaries))))
}

fn caveats(mirror: &Mirror, start: &Start, reason: Reason, verdict: &Verdict, is_only_waiting: bool) -> Vec<String> {
    let of_one_submit = verdict.suspects.iter().filter(|it| it.entry == verdict.suspects[0].entry).count();
    let mut caveats = Vec::new();
    let mut add = |holds: bool, text: &str| caveats.extend(holds.then(|| text.to_owned()));
    add(verdict.unfinished.is_empty(), "The GPU had finished all that was submitted, so no command is suspected.");
    add(
        is_only_waiting && reason != Reason::Signal,
        "The submit had not started. It may be waiting for a semaphore that nothing has signalled.",
    );
    add(
        is_only_waiting && reason == Reason::Signal,
        "The GPU had not begun what was left, so no command is suspected.",
    );
    add(
        reason == Reason::Signal && !verdict.suspects.is_empty(),
        "The GPU was running this when the process died. Unless the driver runs shaders on the CPU, that may be chance.",
    );
    let is_blind = start.way == Way::Checkpoints && reason != Reason::DeviceLost;
    add(
        of_one_submit > 1 && is_blind,
        "This driver's checkpoints can be read only once the device is lost, so the whole batch is suspected. \
         With --checkpoints portable the dump names the command.",
    );
    add(
        of_one_submit > 1 && start.way != Way::Portable && !is_blind,
        "The GPU overlaps commands, so several were running, and the first is the likeliest. \
         With --checkpoints portable it runs one at a time.",
    );
    add(
        of_one_submit > 1 && start.way == Way::Portable,
        "Their pass could not be left between these commands: they are within a query, conditional rendering or \
         transform feedback, in a secondary command buffer that could not be inlined, or in a pass that is multiview, \
         is suspended, or resolves in one of several subpasses.",
    );
    if let Some(period) = start.copied_every_ms.filter(|_| reason == Reason::Signal && !verdict.unfinished.is_empty()) {
        add(true, &format!("The GPU's markers were read about every {period} ms, so it may have got further."));
    }
    add(mirror.has_cut_a_frame, "The first frame was too long to keep, and has lost its oldest calls.");
    caveats
}
