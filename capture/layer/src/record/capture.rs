//! A capture, from when it is decided on until its frames are handed to the saver.

use super::bracket::Bracket;
use super::journal::Frame;
use super::{Action, Entry, KeyframeId, Numbering};
use crate::api::{files, notes, wishes};
use crate::save::{self, Turn};
use crate::track::State;
use crate::{link, track};
use framelight_link::{FromProgram, Reason, Settings};
use framelight_state::Id;
use std::collections::BTreeSet;
use std::sync::Arc;

/// How many frames a capture waits for a timeline value that one of its submits needs.
const LONGEST_OVERTIME: u64 = 16;

#[derive(Clone)]
pub struct Trigger {
    pub frame: u64,
    /// Never empty. A frame may meet several conditions.
    pub reasons: Vec<Reason>,
    /// How it met the first, in words.
    pub condition: Option<String>,
    pub duration_ms: Option<f64>,
}

pub struct Capture {
    /// Its own, at the start of its first frame.
    pub(super) keyframe: KeyframeId,
    pub(super) first: u64,
    pub(super) last: u64,
    pub(super) trigger: Trigger,
    settings: Arc<Settings>,
    turn: Turn,
    /// Set once its last frame has ended, after which it stays open only for late signals.
    pub(super) ending: Option<Ending>,
    /// While the program has yet to end it.
    pub(super) bracket: Option<Bracket>,
    /// Once the program has: what it holds of each frame.
    pub(super) parts: Option<Vec<Frame>>,
    /// From when and until when it takes notes, if that is not when its frames begin and end.
    pub(super) notes_ns: [Option<u64>; 2],
}

/// How things stood when a capture's last frame ended.
#[derive(Default)]
pub struct Ending {
    /// The keyframe that keeps what frames with no present wrote.
    pub keyframe: Option<KeyframeId>,
    pub written: BTreeSet<Id>,
}

/// The part of the journal that one file will hold.
pub struct Excerpt {
    pub keyframe: KeyframeId,
    pub ending: Ending,
    pub trigger: Trigger,
    pub settings: Arc<Settings>,
    pub entries: Vec<Arc<Entry>>,
    /// At least one, with positions in `entries`.
    pub frames: Vec<Frame>,
    pub windows: Numbering,
    /// The next id at its end. Objects from this one on are no part of its frames.
    pub end_id: Id,
    pub file: Arc<files::File>,
}

impl Excerpt {
    pub fn keyframes(&self) -> Vec<KeyframeId> {
        std::iter::once(self.keyframe).chain(self.ending.keyframe).collect()
    }
}

impl Capture {
    pub fn first_frame(&self) -> u64 {
        self.first
    }

    pub fn is_by_hand(&self) -> bool {
        self.trigger.duration_ms.is_none()
    }

    fn has_ended(&self, under_way: u64) -> bool {
        self.parts.is_some() || self.last < under_way
    }

    /// Has it end with the frame before this one, if it was only going on for the sake of a witness.
    pub(super) fn end_before(&mut self, frame: u64) {
        if self.trigger.frame < frame && !self.is_by_hand() {
            self.last = self.last.min(frame - 1);
        }
    }

    pub fn ends_with(&self, frame: u64) -> bool {
        self.last == frame
    }
}

impl State {
    /// Begins a capture of the frames from `first`, where `keyframe` is, to `last`. It takes over the keyframe.
    pub(super) fn begin_capture(
        &mut self,
        keyframe: KeyframeId,
        [first, last]: [u64; 2],
        trigger: Trigger,
        turn: Turn,
    ) -> Option<&mut Capture> {
        let Some(settings) = self.frames.settings.clone() else {
            self.release_keyframe(keyframe);
            return None;
        };
        wishes::spend(&trigger.reasons);
        let Trigger { frame, duration_ms, .. } = trigger;
        link::send(FromProgram::Capturing { frame, reasons: trigger.reasons.clone(), duration_ms });
        let (ending, bracket, parts, notes_ns) = Default::default();
        self.captures.push(Capture {
            keyframe,
            first,
            last,
            trigger,
            settings,
            turn,
            ending,
            bracket,
            parts,
            notes_ns,
        });
        self.captures.last_mut()
    }

    pub fn is_capturing(&self) -> bool {
        self.captures.iter().any(|capture| !capture.has_ended(self.frames.number))
    }

    /// Whether the journal has a present in this frame or a later one.
    pub(super) fn has_presented_since(&self, frame: u64) -> bool {
        let mut entries = self.journal.iter().flat_map(|journal| journal.entries_from(frame));
        entries.any(|entry| matches!(entry.action, Action::Present { .. }))
    }

    /// Whether the GPU has been given nothing since the last frame ended.
    pub(super) fn is_between_frames(&self) -> bool {
        let mut entries = self.journal.iter().flat_map(|journal| journal.entries_from(self.frames.number));
        !entries.any(|entry| matches!(entry.action, Action::Submit { .. } | Action::SparseBind { .. }))
    }

    /// Saves the captures whose frames have ended, unless one of their submits still waits for a signal.
    pub fn close_whole_captures(&mut self) {
        let under_way = self.frames.number;
        if self.captures.iter().all(|capture| !capture.has_ended(under_way)) {
            return;
        }
        self.forget_ended_waits();
        for mut capture in std::mem::take(&mut self.captures) {
            if capture.has_ended(under_way) {
                self.end_capture(&mut capture);
            }
            if !capture.has_ended(under_way) || self.waits_for_signal(&capture) {
                self.captures.push(capture);
            } else {
                self.hand_to_saver(capture);
            }
        }
        self.trim_journal();
    }

    /// With nothing shown, what the frames wrote is the witness, and a second keyframe keeps that.
    fn end_capture(&mut self, capture: &mut Capture) {
        if capture.ending.is_some() || self.has_presented_since(capture.first) || !self.is_between_frames() {
            capture.ending.get_or_insert_default();
            return;
        }
        let start = self.journal.as_ref().map_or(0, |journal| journal.start_of(capture.first));
        capture.ending = Some(self.keep_written_since(start));
    }

    pub(super) fn keep_written_since(&mut self, position: usize) -> Ending {
        let written = self.journal.iter().flat_map(|journal| journal.written_since(position));
        let written = written.filter(|id| self.objects.is_alive(*id)).collect();
        Ending { keyframe: Some(self.start_keyframe()), written }
    }

    fn frames_of(&self, capture: &Capture) -> Vec<Frame> {
        let whole = |number| self.journal.as_ref()?.frame(number).cloned();
        capture.parts.clone().unwrap_or_else(|| (capture.first..=capture.last).filter_map(whole).collect())
    }

    fn waits_for_signal(&self, capture: &Capture) -> bool {
        let Some(journal) = &self.journal else { return false };
        let frames = self.frames_of(capture);
        let (Some(first), Some(last)) = (frames.first(), frames.last()) else { return false };
        let waits = journal.late.holds_up(first.entries.start..last.entries.end);
        let is_overdue = self.frames.number > capture.last + LONGEST_OVERTIME;
        if waits && is_overdue {
            link::notice(format!(
                "Frame {} still waits for a timeline semaphore or an event {LONGEST_OVERTIME} frames later. \
                 What the program writes for it from now on is not in the capture.",
                capture.last
            ));
        }
        waits && !is_overdue
    }

    fn hand_to_saver(&mut self, capture: Capture) {
        let frames = self.frames_of(&capture);
        let Capture { keyframe, last, mut trigger, settings, turn, ending, notes_ns: [from, until], .. } = capture;
        let windows = self.frames.windows.numbering();
        let (entries, mut frames) = self.journal.as_ref().map(|it| it.in_order(&frames)).unwrap_or_default();
        frames.iter_mut().for_each(|frame| frame.facts.presents = windows.arrange(&frame.facts.presents));
        let announced = trigger.frame;
        trigger.frame = announced.min(last);
        let (ending, end_id) = (ending.unwrap_or_default(), track::next_id());
        let from = from.or(frames.first().map(|first| first.facts.span_ns.start)).unwrap_or(0);
        let until = until.or(frames.last().map(|last| last.facts.span_ns.end)).unwrap_or(0);
        let file = files::File::new(notes::made_in(from..=until, &frames), trigger.reasons != [Reason::Worst]);
        let excerpt =
            Excerpt { keyframe, ending, trigger, settings, entries, frames, windows, end_id, file: file.clone() };
        let keyframes = excerpt.keyframes();
        save::finish_at_exit(self.device.clone());
        if !self.device.upgrade().is_some_and(|device| save::start(device, excerpt, announced, turn)) {
            file.settle(None);
            keyframes.into_iter().for_each(|keyframe| self.release_keyframe(keyframe));
        }
    }

    /// The device or the program is ending. Saves the frames that have ended.
    pub(super) fn close_all_captures(&mut self) {
        let under_way = self.frames.number;
        for mut capture in std::mem::take(&mut self.captures) {
            let frame = capture.trigger.frame;
            if capture.parts.is_some() {
                self.hand_to_saver(capture);
                continue;
            }
            if capture.first >= under_way {
                let message =
                    format!("the program stopped drawing before frame {frame} ended; capture an earlier frame");
                link::send(FromProgram::Failed { frame, message });
                self.release_keyframe(capture.keyframe);
                continue;
            }
            if capture.last >= under_way && capture.is_by_hand() && under_way > frame {
                let (ended, wanted) = (under_way - frame, capture.last - frame + 1);
                link::notice(format!(
                    "The program stopped drawing after {ended} of the {wanted} frames; those are saved."
                ));
            }
            capture.last = capture.last.min(under_way - 1);
            self.end_capture(&mut capture);
            self.hand_to_saver(capture);
        }
    }
}
