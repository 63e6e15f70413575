//! A capture that the program starts and ends itself, anywhere in a frame. It is cut from the journal by position, so
//! the program's frames keep their numbers.

use super::capture::{Capture, Ending, Trigger};
use super::{Action, Frame, Journal};
use crate::held::Held;
use crate::link;
use crate::save::{self, Turn};
use crate::timing::{self, Charge, Timing, milliseconds};
use crate::track::State;
use framelight_link::{FromProgram, Reason};
use framelight_state::saved::{self, WaitCause};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

const ENDED_BY: &str = "the program ended the capture";

/// What the devices in one bracket share.
pub struct Receipt {
    start_ns: u64,
    is_kept: AtomicBool,
}

impl Receipt {
    pub fn new(start_ns: u64) -> Self {
        Self { start_ns, is_kept: AtomicBool::new(false) }
    }

    /// Whether any device had work to save.
    pub fn is_kept(&self) -> bool {
        self.is_kept.load(Relaxed)
    }
}

/// A moment in the journal.
#[derive(Clone, Copy)]
struct Cut {
    position: usize,
    time_ns: u64,
}

/// One that is still open.
pub struct Bracket {
    receipt: Arc<Receipt>,
    start: Cut,
    /// Where it ends unless more work follows: the program has begun to destroy what would be its witness.
    early_end: Option<(Cut, Ending)>,
}

impl Journal {
    /// A frame of what lies between two cuts. It takes the times of `whole` if it has all of that frame's work.
    fn part(&self, number: u64, [start, end]: [Cut; 2], layer_ms: f64, whole: Option<&Frame>) -> Frame {
        let (entries, span_ns) = (start.position..end.position, start.time_ns..end.time_ns);
        let mut facts = saved::Frame { number, span_ns, layer_ms, ended_by: ENDED_BY.into(), ..Default::default() };
        let mut waited_ns = 0;
        for entry in self.entries_in(entries.clone()) {
            match &entry.action {
                Action::Submit { recordings, .. } => {
                    facts.draws += recordings.iter().map(|recording| recording.draws).sum::<u32>();
                    facts.dispatches += recordings.iter().map(|recording| recording.dispatches).sum::<u32>();
                }
                Action::Present { shown, .. } => {
                    for window in shown.iter().map(|(window, ..)| *window as usize) {
                        facts.presents.resize(facts.presents.len().max(window + 1), 0);
                        facts.presents[window] += 1;
                    }
                }
                Action::Call { call, .. } if call.get(0).is_some_and(|call| call.name().contains("Wait")) => {
                    waited_ns += entry.duration.as_nanos() as u64;
                }
                _ => {}
            }
        }
        let work = |facts: &saved::Frame| (facts.draws, facts.dispatches, facts.presents.iter().sum::<u32>());
        if let Some(whole) = whole.filter(|whole| work(&whole.facts) == work(&facts)) {
            return Frame { entries, ..whole.clone() };
        }
        let layer_ns = (layer_ms * 1e6) as u64;
        let own_ns = end.time_ns.saturating_sub(start.time_ns).saturating_sub(layer_ns);
        let waits = Charge { cause: WaitCause::Other, ns: waited_ns.min(own_ns), frame: number, wait: None };
        let cpu_ns = own_ns - waits.ns;
        let charges = [waits].into_iter().filter(|waits| waits.ns > 0).collect();
        let timing = Timing { frame: number, cpu_ns, charges, layer_ns, ..Timing::default() };
        Frame { facts, entries, timing: Arc::new(OnceLock::from(timing)) }
    }
}

impl State {
    fn cut(&self) -> Cut {
        Cut { position: self.journal.as_ref().map_or(0, Journal::end), time_ns: timing::now() }
    }

    fn has_worked_since(&self, cut: Cut) -> bool {
        self.journal.as_ref().is_some_and(|journal| journal.last_work >= Some(cut.position))
    }

    fn has_shown_since(&self, cut: Cut) -> bool {
        self.journal.as_ref().is_some_and(|journal| journal.last_present >= Some(cut.position))
    }

    fn take_bracket(&mut self) -> Option<(Capture, Bracket)> {
        let mut capture = self.captures.remove(self.captures.iter().position(|it| it.bracket.is_some())?);
        capture.bracket.take().map(|bracket| (capture, bracket))
    }

    /// It gets the notes of the frame under way too, but for those from before `last_end_ns`.
    pub fn open_bracket(&mut self, receipt: Arc<Receipt>, last_end_ns: u64) {
        let frame = self.frames.number;
        save::finish_at_exit(self.device.clone());
        self.scan();
        let keyframe = self.start_keyframe();
        self.journal.get_or_insert_with(|| Journal::new(frame));
        let notes_from = self.frames.ledger.start_of_frame().max(last_end_ns).min(receipt.start_ns);
        let bracket = Bracket { receipt, start: self.cut(), early_end: None };
        let trigger = Trigger { frame, reasons: vec![Reason::Program], condition: None, duration_ms: None };
        if let Some(capture) = self.begin_capture(keyframe, [frame, u64::MAX], trigger, Turn::after(Duration::ZERO)) {
            (capture.bracket, capture.notes_ns) = (Some(bracket), [Some(notes_from), None]);
        }
    }

    pub fn discard_bracket(&mut self) {
        if let Some((capture, bracket)) = self.take_bracket() {
            self.give_up(&capture, bracket);
        }
    }

    fn give_up(&mut self, capture: &Capture, bracket: Bracket) {
        link::send(FromProgram::Withdrawn { frame: capture.trigger.frame });
        self.trim_journal();
        self.release_ending(bracket.early_end);
        self.release_keyframe(capture.keyframe);
    }

    fn release_ending(&mut self, end: Option<(Cut, Ending)>) {
        end.and_then(|(_, ending)| ending.keyframe).into_iter().for_each(|keyframe| self.release_keyframe(keyframe));
    }

    /// With nothing shown, what the work wrote is the witness, and a second keyframe keeps that.
    fn end_here(&mut self, bracket: &mut Bracket) -> (Cut, Ending) {
        if let Some(end) = bracket.early_end.take_if(|(cut, _)| !self.has_worked_since(*cut)) {
            return end;
        }
        self.release_ending(bracket.early_end.take());
        if self.has_shown_since(bracket.start) {
            return (self.cut(), Ending::default());
        }
        self.settle_mapped_memory(bracket.start.position);
        (self.cut(), self.keep_written_since(bracket.start.position))
    }

    /// The program is about to destroy a resource or memory.
    pub(super) fn keep_witness_of_bracket(&mut self) {
        let Some((mut capture, mut bracket)) = self.take_bracket() else { return };
        if self.has_worked_since(bracket.start) && !self.has_shown_since(bracket.start) {
            bracket.early_end = Some(self.end_here(&mut bracket));
        }
        capture.bracket = Some(bracket);
        self.captures.push(capture);
    }

    /// A bracket that is never closed must not take all memory.
    pub(super) fn close_bracket_if_over(&mut self, budget_mib: u64) {
        let is_long = |capture: &Capture| capture.bracket.is_some() && capture.first + 1 < self.frames.number;
        if self.captures.iter().any(is_long) && Held::total() > budget_mib.saturating_mul(1 << 20) {
            link::notice(format!(
                "The capture that the program started has outgrown the memory budget of {budget_mib} MiB, so it ends \
                 with frame {}. End it sooner, or raise --budget.",
                self.frames.number - 1
            ));
            self.close_bracket();
        }
    }

    pub fn close_bracket(&mut self) {
        let Some((mut capture, mut bracket)) = self.take_bracket() else { return };
        if !self.has_worked_since(bracket.start) {
            return self.give_up(&capture, bracket);
        }
        bracket.receipt.is_kept.store(true, Relaxed);
        let (end, ending) = self.end_here(&mut bracket);
        let parts = self.parts(capture.first, [bracket.start, end]);
        let drawn = parts.iter().find(|part| part.facts.draws + part.facts.dispatches > 0).or(parts.first());
        let frame = drawn.map_or(capture.first, |part| part.facts.number);
        if frame != capture.trigger.frame {
            link::send(FromProgram::Withdrawn { frame: std::mem::replace(&mut capture.trigger.frame, frame) });
            link::send(FromProgram::Capturing { frame, reasons: vec![Reason::Program], duration_ms: None });
        }
        capture.last = parts.last().map_or(frame, |part| part.facts.number);
        (capture.parts, capture.ending, capture.notes_ns[1]) = (Some(parts), Some(ending), Some(timing::now()));
        self.captures.push(capture);
        self.close_whole_captures();
    }

    /// The frames between two cuts, of which the first is in frame `first`.
    fn parts(&self, first: u64, [start, end]: [Cut; 2]) -> Vec<Frame> {
        let Some(journal) = &self.journal else { return Vec::new() };
        let ended: Vec<&Frame> = (first..self.frames.number).filter_map(|number| journal.frame(number)).collect();
        let under_way_ms = milliseconds(self.frames.layer_ns_so_far());
        let is_shown = self.has_shown_since(start);
        // The program knows better than a guess from its submits what belongs together.
        if !is_shown && self.frames.are_guessed() {
            let layer_ms = ended.iter().map(|frame| frame.facts.layer_ms).sum::<f64>() + under_way_ms;
            return vec![journal.part(first, [start, end], layer_ms, ended.first().copied())];
        }
        let (mut parts, mut from) = (Vec::new(), start);
        for (index, frame) in ended.iter().enumerate() {
            let to = Cut { position: frame.entries.end.min(end.position), time_ns: frame.facts.span_ns.end };
            let is_last = !self.has_worked_since(to);
            // What the host wrote after the last submit is in the witness too.
            let to = Cut { position: if is_last && !is_shown { end.position } else { to.position }, ..to };
            let mut part = journal.part(first + index as u64, [from, to], frame.facts.layer_ms, Some(frame));
            part.facts.ended_by.clone_from(&frame.facts.ended_by);
            parts.push(part);
            if is_last {
                return parts;
            }
            from = to;
        }
        parts.push(journal.part(self.frames.number, [from, end], under_way_ms, None));
        parts
    }
}
