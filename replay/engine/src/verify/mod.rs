//! Compares a replay with what the program's own GPU work produced, and says what a difference means.

mod compare;
mod unsteady;

use crate::error::{Error, Result};
use crate::replay::Replay;
use compare::{Mismatch, compare};
use framelight_model::Capture;
use framelight_protocol::{Difference, Job, Verdict, Verification};
use framelight_schema::Handle;
use framelight_state::saved::Witness;

/// How often a frame that differs is replayed again, to see whether it always comes out the same.
const REPEATS: usize = 2;
/// The mean error of an image that still counts as small. Drivers round differently, and so also pick other texels and
/// cover other pixels on the edges of triangles.
const SMALL_ERROR: f64 = 0.01;

/// A witness, with the event whose result it shows.
type Placed<'a> = (usize, &'a Witness);

pub fn verify(replay: &mut Replay, job: &dyn Job) -> Result<Verification> {
    let capture = replay.capture.clone();
    let witnesses = capture.manifest.witnesses.iter().filter_map(|it| Some((event_shown(&capture, it.entry)?, it)));
    let mut witnesses: Vec<Placed> = witnesses.collect();
    witnesses.sort_by_key(|(event, _)| *event);
    let mismatches = compare_all(replay, &witnesses, job)?;

    let mut result =
        Verification { gpu: replay.gpu.traits.name.clone(), notes: replay.notices.clone(), ..Default::default() };
    let mut differences = Vec::new();
    for ((event, witness), mismatch) in witnesses.iter().zip(&mismatches) {
        let (kind, compared, differing) = if replay.image(witness.resource).is_ok() {
            (Handle::Image, &mut result.compared_images, &mut result.differing_pixels)
        } else {
            (Handle::Buffer, &mut result.compared_buffers, &mut result.differing_bytes)
        };
        *compared += 1;
        *differing += mismatch.count;
        if mismatch.count > 0 {
            // What was written first is the likeliest cause of the rest.
            let mut writes = capture.usage(witness.resource).into_iter().filter(|(at, it)| it.writes && at <= event);
            let written = writes.next_back().map(|(at, _)| at);
            let difference = Difference {
                resource: capture.link(kind, witness.resource),
                at: capture.event_ref(*event),
                last_write: written.map(|at| capture.event_ref(at)),
                count: mismatch.count,
                largest: mismatch.largest,
                first: mismatch.first.clone(),
            };
            differences.push((written.unwrap_or(*event), difference));
        }
    }
    result.verdict = judge(replay, &witnesses, &mismatches, job)?;
    let first_wrong = witnesses.iter().zip(&mismatches).find(|(_, mismatch)| mismatch.count > 0);
    if let Some(((event, _), _)) = first_wrong.filter(|_| result.verdict == Verdict::NotDeterministic) {
        let has_witness = |id| witnesses.iter().any(|(_, witness)| witness.resource == id);
        match unsteady::find(replay, *event, has_witness, job) {
            Ok(found) => differences.extend(found),
            Err(Error::Unsupported(why)) => result.notes.push(format!("not all that was written was compared: {why}")),
            Err(error) => return Err(error),
        }
    }
    differences.sort_by_key(|(written, _)| *written);
    result.differences = differences.into_iter().map(|(_, difference)| difference).collect();
    result.matches = result.verdict == Verdict::Matches;
    if result.verdict.is_of_another_driver() {
        let system = &capture.summary.system;
        result.notes.push(format!("the capture was made on {} ({})", system.gpu, system.driver));
    }
    Ok(result)
}

fn compare_all(replay: &mut Replay, witnesses: &[Placed], job: &dyn Job) -> Result<Vec<Mismatch>> {
    let one = |(event, witness): &Placed| {
        replay.seek(event + 1, job)?;
        job.check_cancelled()?;
        let expected = replay.capture.bytes(&witness.bytes)?;
        compare(replay, witness.resource, &expected)
    };
    witnesses.iter().map(one).collect()
}

fn judge(replay: &mut Replay, witnesses: &[Placed], first: &[Mismatch], job: &dyn Job) -> Result<Verdict> {
    if first.iter().all(|mismatch| mismatch.count == 0) {
        return Ok(if first.is_empty() { Verdict::NothingToCompare } else { Verdict::Matches });
    }
    if replay.capture.edit_count() > 0 {
        return Ok(Verdict::Edited);
    }
    for _ in 0..REPEATS {
        replay.start_over()?;
        let again = compare_all(replay, witnesses, job)?;
        if !again.iter().map(Mismatch::fingerprint).eq(first.iter().map(Mismatch::fingerprint)) {
            return Ok(Verdict::NotDeterministic);
        }
    }
    Ok(if replay.gpu.traits.is_programs_own {
        Verdict::Unfaithful
    } else if first.iter().all(|mismatch| mismatch.mean_error().is_some_and(|error| error <= SMALL_ERROR)) {
        Verdict::SmallDriverDifferences
    } else {
        Verdict::LargeDriverDifferences
    })
}

/// The event whose result a witness of this entry shows. The last entry's is the last event, however they were ordered.
fn event_shown(capture: &Capture, entry: u32) -> Option<usize> {
    let is_last = entry as usize + 1 >= capture.manifest.journal.len();
    let own = capture.events.iter().rposition(|event| event.entry == entry).filter(|_| !is_last);
    own.or_else(|| capture.events.iter().rposition(|event| event.entry <= entry))
}
