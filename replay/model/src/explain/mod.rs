//! Accounts for the difference in duration between two frames.
//!
//! A frame's duration is its CPU time and the waits that are charged to it, and nothing else. Each part's difference
//! is a budget that its causes share, so that the causes add up and no time counts twice: `host` shares out the CPU's,
//! `gpu` the waits during which the frame's own work ran, and `waits` the rest. Compiling and uploading fall on both
//! sides, so `compiling` and `uploads` gather their parts.

mod compiling;
mod gpu;
mod host;
mod replayed;
mod side;
mod submits;
mod uploads;
mod waits;

use crate::{Capture, FrameEvents};
use framelight_protocol::{Cause, CauseKind, Error, Explanation, Timeline, milliseconds};
use side::Side;

/// A cause below both this time and this share of the largest is noise.
const NOISE_MS: f64 = 0.02;
const NOISE_SHARE: f64 = 0.02;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Which {
    Frame,
    Against,
}

/// Times one of the two frames by replaying it.
pub type Timer<'a> = dyn FnMut(Which) -> Result<Timeline, Error> + 'a;

/// The timer is called only if the GPU has a part in the difference. Its failure is a note, unless it was cancelled.
pub fn explain(
    frame: (&Capture, &FrameEvents),
    against: (&Capture, &FrameEvents),
    timer: &mut Timer<'_>,
) -> Result<Explanation, Error> {
    if frame.0.is_dump() || against.0.is_dump() {
        return Err(Error::NotInDump(
            "a crash dump's times cannot be explained: its checkpoints slowed the GPU, and its waits were not charged \
             to frames. Capture the slow frame with --slower-than"
                .into(),
        ));
    }
    let (frame, against) = (Side::new(frame.0, frame.1), Side::new(against.0, against.1));
    let mut account = Account {
        frame: &frame,
        against: &against,
        compiling: Default::default(),
        uploading: uploads::Uploading::between(&frame, &against),
        causes: Vec::new(),
        notes: Vec::new(),
    };
    account.share_cpu_time();
    account.share_gpu_time(timer)?;
    account.share_idle_waits();
    account.add_compiling();
    account.add_uploading();
    for side in [&frame, &against].into_iter().filter(|side| side.times.overlaps_save) {
        let number = side.times.number;
        account.notes.push(format!("Frame {number} shared the processor with the saving of an earlier capture."));
    }
    let difference = account.change(|side| side.times.duration_ms);
    let Account { causes, notes, .. } = account;
    Ok(Explanation { frame: frame.summary(), against: against.summary(), causes: rank(causes, difference), notes })
}

/// What one frame did, and the index of the event that shows it.
struct Finding {
    event: Option<usize>,
    text: String,
}

struct Account<'a> {
    frame: &'a Side<'a>,
    against: &'a Side<'a>,
    compiling: compiling::Compiling,
    uploading: uploads::Uploading,
    causes: Vec<Cause>,
    notes: Vec<String>,
}

impl<'a> Account<'a> {
    fn change(&self, measure: impl Fn(&Side<'a>) -> f64) -> f64 {
        measure(self.frame) - measure(self.against)
    }

    /// The frame that spent a difference, and then the one that did not.
    fn spender(&self, ms: f64) -> (&'a Side<'a>, &'a Side<'a>) {
        if ms < 0.0 { (self.against, self.frame) } else { (self.frame, self.against) }
    }

    /// `find` is given the frames in the order of [`Self::spender`].
    fn add(&mut self, kind: CauseKind, ms: f64, find: impl FnOnce(&Side<'a>, &Side<'a>) -> Finding) {
        if ms.abs() >= NOISE_MS {
            let (spender, other) = self.spender(ms);
            self.add_in(spender, kind, ms, find(spender, other));
        }
    }

    fn add_in(&mut self, side: &Side, kind: CauseKind, ms: f64, Finding { event, text }: Finding) {
        self.causes.push(Cause {
            kind,
            ms,
            at: event.map(|event| side.capture.event_ref(event)),
            is_in_other_file: !std::ptr::eq(side.capture, self.frame.capture),
            text: if ms < 0.0 { format!("Saved: {text}") } else { text },
        });
    }
}

/// As much of `claim` as fits in `budget`. Either is negative for time that was saved.
fn within(claim: f64, budget: f64) -> f64 {
    claim.max(budget.min(0.0)).min(budget.max(0.0))
}

/// Orders the causes, and puts the noise and whatever else is missing from `difference` into one.
fn rank(mut causes: Vec<Cause>, difference: f64) -> Vec<Cause> {
    let largest = causes.iter().map(|cause| cause.ms.abs()).fold(0.0, f64::max);
    causes.retain(|cause| cause.ms.abs() >= NOISE_MS.max(largest * NOISE_SHARE));
    let ms = difference - causes.iter().map(|cause| cause.ms).sum::<f64>();
    if ms.abs() >= 0.0005 || causes.is_empty() {
        let text = format!("Differences of under {} each.", milliseconds(NOISE_MS.max(largest * NOISE_SHARE)));
        causes.push(Cause { kind: CauseKind::Unexplained, ms, at: None, is_in_other_file: false, text });
    }
    let direction = 1f64.copysign(difference);
    causes.sort_by(|a, b| (b.ms * direction).total_cmp(&(a.ms * direction)));
    causes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_never_exceeds_or_opposes_its_budget() {
        assert_eq!([within(5.0, 3.0), within(2.0, 3.0), within(-5.0, -3.0), within(5.0, -3.0)], [3.0, 2.0, -3.0, 0.0]);
    }

    #[test]
    fn a_quick_frame_leads_with_its_largest_saving_and_noise_is_gathered() {
        let cause = |ms| Cause { kind: CauseKind::Cpu, ms, at: None, is_in_other_file: false, text: String::new() };
        let ranked = rank([8.0, -16.0, 0.25, -64.0, 0.5].map(cause).into(), -71.25);
        assert_eq!(ranked.iter().map(|cause| cause.ms).collect::<Vec<_>>(), [-64.0, -16.0, 0.75, 8.0]);
        assert_eq!(ranked[2].kind, CauseKind::Unexplained);
    }
}
