//! What happens between two frames: a capture ends, or begins.

use super::journal::Ending;
use super::{Action, Journal};
use crate::track::State;
use crate::{link, save};
use framelight_link::{FromProgram, Reason};
use std::time::Instant;

/// How many frames a capture waits for a timeline value that one of its submits needs.
const LONGEST_OVERTIME: u64 = 16;

impl State {
    pub fn end_frame(&mut self, ended_by: String) {
        let mut frame = self.frames.advance(ended_by);
        link::send(FromProgram::Frame(framelight_link::Frame {
            number: frame.number,
            duration_ms: frame.duration_ms as f32,
            draws: frame.draws,
            dispatches: frame.dispatches,
            presents: self.frames.windows.numbering().arrange(&frame.presents),
            ended_by: frame.ended_by.clone(),
            unusual: frame.unusual.clone(),
        }));
        let start = Instant::now();
        if let Some(journal) = self.journal.as_mut().filter(|journal| journal.ending.is_none()) {
            frame.entries = journal.frames.last().map_or(0, |last| last.entries.end)..journal.entries.len() as u32;
            journal.frames.push(frame);
            if journal.frames.len() >= journal.settings.frame_count as usize {
                self.end_journal();
            }
        }
        self.close_journal_if_whole();
        self.jobs.collect();
        self.clear_graves();
        self.begin_frame();
        self.frames.layer_time += start.elapsed();
    }

    pub fn begin_frame(&mut self) {
        self.frames.settings = link::settings();
        let Some(settings) = self.frames.settings.clone().filter(|_| self.journal.is_none()) else { return };
        let frame = self.frames.number;
        let Some(reason) = (settings.frame == Some(frame)).then_some(Reason::Frame).or_else(link::take_request) else {
            return;
        };
        link::send(FromProgram::Capturing { frame });
        save::finish_at_exit(self.device.clone());
        self.scan();
        self.journal = Some(Journal::new(self.start_keyframe(), reason, settings));
    }

    /// The journal's last frame has only just ended.
    fn end_journal(&mut self) {
        let Some(journal) = &self.journal else { return };
        // With nothing shown, what the frames wrote is the witness, and a second keyframe keeps that.
        let has_presents = journal.entries.iter().any(|entry| matches!(entry.action, Action::Present { .. }));
        let written = journal.written.iter().copied().filter(|id| self.objects.is_alive(*id)).collect();
        let ending = Ending { keyframe: (!has_presents).then(|| self.start_keyframe()), written };
        if let Some(journal) = &mut self.journal {
            journal.ending = Some(ending);
        }
    }

    /// Saves a journal whose frames have ended, unless one of their submits still waits for a signal.
    pub fn close_journal_if_whole(&mut self) {
        if self.journal.as_ref().is_none_or(|journal| journal.ending.is_none()) {
            return;
        }
        self.forget_ended_waits();
        let Some((journal, last)) = self.journal.as_ref().and_then(|it| Some((it, it.frames.last()?))) else { return };
        if journal.late.holds_up(last.entries.end as usize) {
            if self.frames.number <= last.number + LONGEST_OVERTIME {
                return;
            }
            link::notice(format!(
                "Frame {} still waits for a timeline semaphore or an event {LONGEST_OVERTIME} frames later. \
                 What the program writes for it from now on is not in the capture.",
                last.number
            ));
        }
        self.close_journal();
    }

    /// Saves the frames that have ended.
    fn close_journal(&mut self) {
        let Some(mut journal) = self.journal.take() else { return };
        let Some(device) = self.device.upgrade() else { return };
        journal.settle_order();
        journal.end_id = crate::track::next_id();
        journal.windows = self.frames.windows.numbering();
        journal.frames.iter_mut().for_each(|frame| frame.presents = journal.windows.arrange(&frame.presents));
        let closing = journal.ending.take().and_then(|ending| {
            journal.written = ending.written;
            ending.keyframe
        });
        save::finish_at_exit(self.device.clone());
        let keyframes = [Some(journal.keyframe), closing];
        if !save::start(device, journal, closing) {
            keyframes.into_iter().flatten().for_each(|serial| self.release_keyframe(serial));
        }
    }

    /// The device or the program is ending.
    pub fn close_at_exit(&mut self) {
        let Some(journal) = &self.journal else { return };
        let (ended, wanted, frame) = (journal.frames.len(), journal.settings.frame_count, self.frames.number);
        if journal.ending.is_some() {
            self.close_journal();
        } else if ended > 0 {
            link::notice(format!("The program stopped drawing after {ended} of the {wanted} frames; those are saved."));
            self.close_journal();
        } else {
            let message = format!("the program stopped drawing before frame {frame} ended; capture an earlier frame");
            link::send(FromProgram::Failed { frame, message });
            let serial = journal.keyframe;
            self.journal = None;
            self.release_keyframe(serial);
        }
    }
}
