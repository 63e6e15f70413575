//! The two frames and their neighbours, walked and aligned.

use super::align::{pair, with_unpaired};
use super::memory::MAX_RANGE;
use super::novelty::Judge;
use super::probes::Probes;
use super::report::Report;
use super::steps::{Step, Walker};
use super::{Replayed, values};
use crate::{BufferSource, Capture, EventKind, FrameEvents};
use framelight_protocol::{Diff, Error, Job, TimeChange};
use framelight_state::saved::Action;
use std::cell::OnceCell;

/// Places in [`Comparison::frames`], and in every list that has an item for each.
pub(super) const NEW: usize = 0;
pub(super) const OLD: usize = 1;

/// Large frames get fewer neighbours, so that about this many events are walked.
const EVENT_BUDGET: usize = 150_000;
const NEIGHBOURS: std::ops::RangeInclusive<usize> = 2..=8;
const MAX_SUBMIT_TIMES: usize = 8;

/// One frame of a capture, and where what its GPU wrote can be read.
pub struct Side<'a> {
    pub capture: &'a Capture,
    pub frame: &'a FrameEvents,
    /// The old side has none if it is of the same capture.
    pub replay: Option<&'a mut dyn Replayed>,
}

pub(super) struct Walked<'a> {
    pub capture: &'a Capture,
    pub frame: &'a FrameEvents,
    pub steps: Vec<Step<'a>>,
    /// For each step of the new frame, and of the old, the place of its counterpart here.
    counterparts: [OnceCell<Vec<Option<usize>>>; 2],
}

pub(super) struct Comparison<'a> {
    pub frames: Vec<Walked<'a>>,
    pub is_of_two_files: bool,
    pub judge: Judge,
}

impl<'a> Comparison<'a> {
    /// The place in any frame of a step of [`NEW`] or [`OLD`].
    pub fn counterpart(&self, from: usize, place: usize, frame: usize) -> Option<usize> {
        if from == frame {
            return Some(place);
        }
        let (ours, theirs) = (&self.frames[from], &self.frames[frame]);
        theirs.counterparts[from].get_or_init(|| {
            let mut places = vec![None; ours.steps.len()];
            pair(&ours.steps, &theirs.steps).into_iter().for_each(|(own, other)| places[own] = Some(other));
            places
        })[place]
    }

    /// A step of the new frame, in each frame.
    pub fn series(&self, place: usize) -> Vec<Option<&Step<'a>>> {
        let step = |frame: usize| Some(&self.frames[frame].steps[self.counterpart(NEW, place, frame)?]);
        (0..self.frames.len()).map(step).collect()
    }
}

/// How `new` differs from `old`. Where a replay fails, the rest is still compared, and a note says so.
pub fn diff<'a>(mut new: Side<'a>, mut old: Side<'a>, job: &dyn Job) -> Result<Diff, Error> {
    let is_of_two_files = !std::ptr::eq(new.capture, old.capture);
    let neighbours = neighbours(new.capture, new.frame, Some(old.frame).filter(|_| !is_of_two_files));
    let mut report = Report::default();
    let own: Vec<_> = [new.frame].into_iter().chain((!is_of_two_files).then_some(old.frame)).collect();
    let mut frames = walk(&mut new, &[own, neighbours.clone()].concat(), &mut report, job)?;
    if is_of_two_files {
        let frame = old.frame;
        frames.splice(OLD..OLD, walk(&mut old, &[frame], &mut report, job)?);
    }
    let judge = Judge::new(frames.iter().map(|walked| walked.frame.number).collect(), is_of_two_files);
    let comparison = Comparison { frames, is_of_two_files, judge };

    let count = comparison.frames[NEW].steps.len();
    let pairs: Vec<_> =
        (0..count).filter_map(|place| Some((place, comparison.counterpart(NEW, place, OLD)?))).collect();
    comparison.unpaired_calls(&with_unpaired(&pairs, count, comparison.frames[OLD].steps.len()), &mut report);
    let (mut probes, mut seen) = (Probes::default(), values::Seen::default());
    for (done, &(place, _)) in pairs.iter().enumerate() {
        if done.is_multiple_of(1024) {
            job.check_cancelled()?;
            job.progress("Comparing", done as f32 / pairs.len() as f32);
        }
        if comparison.frames[NEW].steps[place].is_anchor() {
            let steps = comparison.series(place);
            comparison.arguments_and_state(&steps, &mut report);
            comparison.inputs(&steps, &mut seen, &mut probes, &mut report);
            probes.add_outputs(&comparison, &steps);
        }
    }
    let pictures = comparison.images(probes, [new.replay, old.replay], &mut report, job)?;
    Ok(Diff {
        frame: new.frame.number,
        against: old.frame.number,
        is_against_other_file: is_of_two_files,
        neighbours: neighbours.iter().map(|frame| frame.number).collect(),
        times: times(&comparison, &pairs),
        pictures,
        ..report.finish()?
    })
}

/// The frames nearest to either, as many as the budget allows.
fn neighbours<'a>(capture: &'a Capture, new: &FrameEvents, old: Option<&FrameEvents>) -> Vec<&'a FrameEvents> {
    let count =
        (EVENT_BUDGET / new.events.len().max(1)).saturating_sub(2).clamp(*NEIGHBOURS.start(), *NEIGHBOURS.end());
    let distance = |frame: &FrameEvents| {
        frame.number.abs_diff(new.number).min(old.map_or(u64::MAX, |old| frame.number.abs_diff(old.number)))
    };
    let mut others: Vec<_> = capture.frames.iter().filter(|frame| distance(frame) > 0).collect();
    others.sort_by_key(|frame| distance(frame));
    others.truncate(count);
    others.sort_by_key(|frame| frame.number);
    others
}

/// Walks them in the order in which they ran, and gives them in the order in which they were named.
fn walk<'a>(
    side: &mut Side<'a>,
    frames: &[&'a FrameEvents],
    report: &mut Report,
    job: &dyn Job,
) -> Result<Vec<Walked<'a>>, Error> {
    let capture = side.capture;
    let mut walker = Walker::new(capture, side.replay.as_mut().map(|replay| &mut **replay as &mut dyn BufferSource));
    let mut order: Vec<_> = (0..frames.len()).collect();
    order.sort_by_key(|index| frames[*index].events.start);
    let mut walked: Vec<_> = frames
        .iter()
        .map(|frame| Walked { capture, frame, steps: Vec::new(), counterparts: Default::default() })
        .collect();
    for (done, index) in order.into_iter().enumerate() {
        job.check_cancelled()?;
        job.progress("Reading the frames", done as f32 / frames.len() as f32);
        walked[index].steps = walker.walk(frames[index]);
    }
    if capture.is_dump() {
        report.note(framelight_protocol::Crash::KEPT_NOTE.into());
    }
    if walker.memory.has_cut {
        report.note(format!("Of each range of a buffer, only the first {} MiB were compared.", MAX_RANGE >> 20));
    }
    walker.memory.failure.map_or(Ok(()), |error| report.fail("Some buffers", error))?;
    Ok(walked)
}

fn times(comparison: &Comparison<'_>, pairs: &[(usize, usize)]) -> Vec<TimeChange> {
    let (new, old) = (&comparison.frames[NEW], &comparison.frames[OLD]);
    let totals = |walked: &Walked<'_>| {
        let frame = walked.capture.summary.frames.iter().find(|frame| frame.number == walked.frame.number);
        frame.map_or([None; 3], |frame| [Some(frame.duration_ms), Some(frame.cpu_ms), frame.gpu_ms])
    };
    let submit = |walked: &Walked<'_>, place: usize| {
        let event = Some(walked.capture.events[walked.steps[place].event]).filter(|it| it.kind == EventKind::Submit)?;
        let Action::Submit { gpu, .. } = &walked.capture.manifest.journal[event.entry as usize].action else {
            return None;
        };
        gpu.as_ref().map(|gpu| gpu.span_ns.end.saturating_sub(gpu.span_ns.start) as f64 / 1e6)
    };
    let change = |name: &str, event, old: Option<f64>, new: Option<f64>| {
        Some(TimeChange { name: name.into(), event, old_ms: old?, new_ms: new? })
    };
    let of_submit = |&(a, b): &(usize, usize)| change("submit", Some(a as u32), submit(old, b), submit(new, a));
    let mut submits: Vec<_> = pairs.iter().filter_map(of_submit).collect();
    submits.sort_by(|a, b| (b.new_ms - b.old_ms).abs().total_cmp(&(a.new_ms - a.old_ms).abs()));
    // A lone submit says no more than the frame.
    submits.truncate(if submits.len() == 1 { 0 } else { MAX_SUBMIT_TIMES });
    let whole = ["duration", "cpu", "gpu"].into_iter().zip(totals(old).into_iter().zip(totals(new)));
    whole.filter_map(|(name, (old, new))| change(name, None, old, new)).chain(submits).collect()
}
