//! What happens between two frames: a capture ends, or begins.

use super::{Action, Journal};
use crate::track::State;
use crate::{link, save};
use framelight_link::{FromProgram, Reason};
use std::time::Instant;

impl State {
    pub fn end_frame(&mut self, ended_by: String) {
        let mut frame = self.frames.advance(ended_by);
        link::send(FromProgram::Frame(framelight_link::Frame {
            number: frame.number,
            duration_ms: frame.duration_ms as f32,
            draws: frame.draws,
            dispatches: frame.dispatches,
            presents: self.frames.numbering().arrange(&frame.presents),
            ended_by: frame.ended_by.clone(),
        }));
        let start = Instant::now();
        if let Some(journal) = &mut self.journal {
            frame.entries = journal.frames.last().map_or(0, |last| last.entries.end)..journal.entries.len() as u32;
            journal.frames.push(frame);
            if journal.frames.len() >= journal.settings.frame_count as usize {
                self.close_journal(true);
            }
        }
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
        self.journal = Some(Journal::new(self.start_keyframe(), reason, settings));
    }

    /// Saves the frames that have ended. `is_at_boundary` says that the last of them has only just.
    fn close_journal(&mut self, is_at_boundary: bool) {
        let Some(mut journal) = self.journal.take() else { return };
        let (Some(last), Some(device)) = (journal.frames.last(), self.device.upgrade()) else { return };
        journal.entries.truncate(last.entries.end as usize);
        journal.end_id = crate::track::next_id();
        journal.windows = self.frames.numbering();
        journal.frames.iter_mut().for_each(|frame| frame.presents = journal.windows.arrange(&frame.presents));
        // With nothing shown, what the frames wrote is the witness, and a second keyframe keeps that.
        let has_presents = journal.entries.iter().any(|entry| matches!(entry.action, Action::Present { .. }));
        journal.written.retain(|id| self.objects.is_alive(*id));
        let closing = (is_at_boundary && !has_presents).then(|| self.start_keyframe());
        let keyframes = [Some(journal.keyframe), closing];
        if !save::start(device, journal, closing) {
            keyframes.into_iter().flatten().for_each(|serial| self.release_keyframe(serial));
        }
    }

    /// The device or the program is ending.
    pub fn close_at_exit(&mut self) {
        let Some(journal) = &self.journal else { return };
        let (ended, wanted, frame) = (journal.frames.len(), journal.settings.frame_count, self.frames.number);
        if ended > 0 {
            link::notice(format!("The program stopped drawing after {ended} of the {wanted} frames; those are saved."));
            self.close_journal(false);
        } else {
            let message = format!("the program stopped drawing before frame {frame} ended; capture an earlier frame");
            link::send(FromProgram::Failed { frame, message });
            let serial = journal.keyframe;
            self.journal = None;
            self.release_keyframe(serial);
        }
    }
}
