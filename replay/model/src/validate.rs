//! Checks that the parts of a capture agree, so that the rest of the code may index freely.

use framelight_protocol::Error;
use framelight_schema::{Calls, Command, Scope};
use framelight_state::saved::{Action, CallIndex, Manifest, Summary};
use std::ops::Range;

pub(crate) fn validate(summary: &Summary, manifest: &Manifest, calls: &Calls) -> Result<(), Error> {
    let command = |index: CallIndex| calls.get(index as usize).map(|call| call.command());
    // Recordings may overlap, so none is walked.
    let others: Vec<_> = (0..)
        .zip(calls.iter())
        .filter(|(_, call)| call.command().scope() != Scope::CommandBuffer)
        .map(|(index, _)| index)
        .collect();
    let are_recorded = |range: &Range<CallIndex>| {
        let next_other = others.get(others.partition_point(|other| *other < range.start));
        range.end <= next_other.copied().unwrap_or(calls.len() as CallIndex)
    };
    let are_recordings = |list: &[u32]| list.iter().all(|index| (*index as usize) < manifest.recordings.len());
    let entry_count = manifest.journal.len();

    let frames = &summary.frames;
    require(frames.iter().any(|frame| frame.number == summary.trigger.frame), "it lacks the frame that triggered")?;
    require(
        frames
            .iter()
            .all(|frame| frame.entries.start <= frame.entries.end && frame.entries.end as usize <= entry_count)
            && frames.is_sorted_by(|a, b| a.entries.end == b.entries.start && a.number < b.number),
        "its frames do not follow the journal",
    )?;

    let objects = &manifest.objects;
    require(
        objects.is_sorted_by(|a, b| a.id < b.id) && objects.iter().all(|object| object.id != 0),
        "its objects are out of order",
    )?;
    require(objects.iter().all(|object| command(object.creation).is_some()), "an object has no creation")?;

    for recording in &manifest.recordings {
        let begins = command(recording.calls.start) == Some(Command::vkBeginCommandBuffer);
        require(
            begins && !recording.calls.is_empty() && are_recorded(&recording.calls),
            "a command buffer holds something other than commands",
        )?;
        require(are_recordings(&recording.secondaries), "a secondary command buffer is missing")?;
    }

    for entry in &manifest.journal {
        let is_whole = match &entry.action {
            Action::Call { call, .. } => command(*call).is_some(),
            Action::Submit { call, recordings, .. } => {
                matches!(command(*call), Some(Command::vkQueueSubmit | Command::vkQueueSubmit2))
                    && are_recordings(recordings)
            }
            Action::HostWrite { runs, .. } | Action::AmbiguousWrite { runs, .. } => {
                runs.iter().all(|(offset, length)| offset.checked_add(*length).is_some())
                    && runs.iter().try_fold(0u64, |total, (_, length)| total.checked_add(*length)).is_some()
            }
        };
        require(is_whole, "an entry of its journal refers to what is not there")?;
    }
    require(
        manifest.witnesses.iter().all(|witness| (witness.entry as usize) < entry_count),
        "an image to verify against lies outside the journal",
    )
}

fn require(holds: bool, otherwise: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Damaged(otherwise.into())) }
}
