//! Shares out the difference in the time that the program waited while the frame's own submits ran.

use super::replayed::Replayed;
use super::side::Side;
use super::submits::Submit;
use super::{Account, Finding, NOISE_MS, Timer, within};
use framelight_protocol::{CauseKind, Error, milliseconds};
use framelight_state::saved::WaitCause;

/// The frames are not replayed for a smaller share of the difference than this.
const LEAST_SHARE_TO_REPLAY: f64 = 0.15;

/// What a submit is for.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Shading,
    Uploading,
    /// Copies and fills that are no upload, and which the program can only wait for.
    Transferring,
}

impl Account<'_> {
    pub(super) fn has_gpu_times(&self) -> bool {
        [self.frame, self.against].iter().all(|side| side.times.gpu_ms.is_some() || side.submits.is_empty())
    }

    pub(super) fn share_gpu_time(&mut self, timer: &mut Timer<'_>) -> Result<(), Error> {
        let budget = self.change(|side| side.waited(WaitCause::Gpu) + side.time_blocked_in_submits());
        if !self.has_gpu_times() {
            self.notes
                .push("The GPU was not timed as it ran, so only the replay tells its work from other waits.".into());
            return self.share_shading(budget + self.change(|side| side.waited(WaitCause::Other)), 1.0, timer);
        }
        let is_upload = self.uploading.is_marked();
        let working = |purpose| self.change(|side| side.submits_for(purpose, is_upload).map(Submit::working_ms).sum());
        let [shading, uploading, transferring] =
            [Purpose::Shading, Purpose::Uploading, Purpose::Transferring].map(working);
        let stalled = self.change(|side| side.submits.iter().map(Submit::stalled_ms).sum());

        // Work that the program did not wait for did not lengthen the frame.
        let ran = shading + uploading + transferring + stalled;
        let felt = within(ran, budget);
        let share = if felt == 0.0 { 0.0 } else { felt / ran };
        if (ran - felt).abs() > self.change(|side| side.times.duration_ms).abs().max(1.0) * LEAST_SHARE_TO_REPLAY {
            let (number, more, hidden) =
                (self.spender(ran).0.number(), milliseconds(ran.abs()), milliseconds((ran - felt).abs()));
            self.notes.push(format!(
                "Frame {number} took {more} more on the GPU, of which the program did not wait for {hidden}."
            ));
        }
        self.uploading.copying += uploading * share;
        self.add(CauseKind::Wait, stalled * share, |side, other| {
            side.wait(other, WaitCause::Gpu, "for a submit that was stalled", &side.late_signal().unwrap_or_default())
        });
        self.add(CauseKind::Wait, transferring * share, |side, other| {
            let reason = longest(side.submits_for(Purpose::Transferring, is_upload)).map(|submit| {
                let (title, ms) = (side.title(submit.event), milliseconds(submit.working_ms()));
                format!("{title} ran for {ms} and drew nothing: {}.", side.capture.work_in_words(submit.event))
            });
            side.wait(other, WaitCause::Gpu, "for the GPU", &reason.unwrap_or_default())
        });
        self.add(CauseKind::Wait, budget - felt, |side, other| {
            side.wait(other, WaitCause::Gpu, "for the GPU", "Less of the GPU's work overlapped with the program's.")
        });
        self.share_shading(shading, share, timer)
    }

    /// `ran` is the difference in the submits that draw or dispatch, of which the program waited for `share`.
    fn share_shading(&mut self, ran: f64, share: f64, timer: &mut Timer<'_>) -> Result<(), Error> {
        let least = self.change(|side| side.times.duration_ms).abs() * LEAST_SHARE_TO_REPLAY;
        if (ran * share).abs() < least.max(NOISE_MS) {
            let reason = "That is too little of the difference to replay the frames for.";
            self.add_rest(CauseKind::Unexplained, ran * share, reason);
            return Ok(());
        }
        let first_use = self.spender(ran).0.first_use();
        let has_new_pipeline = first_use.as_ref().is_some_and(|first| first.is_new);
        let replayed = match Replayed::compare(self, ran, timer) {
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            replayed => replayed,
        };
        let mut rest = ran * share;
        let (kind, reason) = match replayed {
            Ok(replayed) => {
                let reason = replayed.shortfall(ran);
                rest -= self.add_replayed(replayed, ran, share, has_new_pipeline);
                (CauseKind::Unexplained, reason)
            }
            Err(error) => {
                self.notes.push(format!("The frames could not be replayed: {error}"));
                (CauseKind::Gpu, "Without a replay, the draw cannot be named.".into())
            }
        };
        // A copy onto pages that were never touched is slower than any replay of it.
        let (spender, _) = self.spender(rest);
        if !has_new_pipeline && spender.submits.iter().any(|it| it.runs_shaders && spender.carries_upload(it)) {
            rest -= self.uploading.take_copying(rest);
        }
        if has_new_pipeline || (first_use.is_some() && kind == CauseKind::Unexplained) {
            self.compiling.first_use += rest;
        } else {
            self.add_rest(kind, rest, &reason);
        }
        Ok(())
    }

    fn add_rest(&mut self, kind: CauseKind, ms: f64, reason: &str) {
        if !self.has_gpu_times() {
            return self.add(CauseKind::Wait, ms, |side, other| side.idle_wait(other));
        }
        self.add(kind, ms, |side, other| {
            let shading = |side: &Side| side.submits_for(Purpose::Shading, false).map(Submit::working_ms).sum();
            let [own, usual] = [side, other].map(|side| milliseconds(shading(side)));
            let text = format!("As it ran, the GPU took {own} for frame {}, against {usual}. {reason}", side.number());
            Finding { event: longest(side.submits_for(Purpose::Shading, false)).map(|submit| submit.event), text }
        });
    }
}

impl Side<'_> {
    pub(super) fn carries_upload(&self, submit: &Submit) -> bool {
        submit.commands.clone().any(|command| self.uploads.is_carried_by(command))
    }

    fn submits_for(&self, purpose: Purpose, is_upload: bool) -> impl Iterator<Item = &Submit> {
        self.submits.iter().filter(move |submit| {
            purpose
                == match submit.runs_shaders {
                    true => Purpose::Shading,
                    false if is_upload && self.carries_upload(submit) => Purpose::Uploading,
                    false => Purpose::Transferring,
                }
        })
    }
}

fn longest<'a>(submits: impl Iterator<Item = &'a Submit>) -> Option<&'a Submit> {
    submits.max_by(|a, b| a.working_ms().total_cmp(&b.working_ms()))
}
