//! Finds where two replays part. With a window, a capture has only what was presented to compare with, and that is the
//! last thing to go wrong.

use super::compare::{compare, read_whole};
use crate::error::Result;
use crate::replay::Replay;
use framelight_model::{Capture, EventKind, Role};
use framelight_protocol::{Difference, Job};
use framelight_schema::Handle;
use framelight_state::Id;
use std::collections::BTreeMap;

/// The resources that come out differently in two replays up to an event, each with its last write. Those that `is_known`
/// picks are left out.
pub fn find(
    replay: &mut Replay,
    event: usize,
    is_known: impl Fn(Id) -> bool,
    job: &dyn Job,
) -> Result<Vec<(usize, Difference)>> {
    let capture = replay.capture.clone();
    let mut written = last_writes(&capture, event);
    written.retain(|id, _| !is_known(*id));

    replay.start_over()?;
    replay.seek(event + 1, job)?;
    let first: Vec<Vec<u8>> = written.keys().map(|id| read_whole(replay, *id)).collect::<Result<_>>()?;
    replay.start_over()?;
    replay.seek(event + 1, job)?;
    let mut differences = Vec::new();
    for ((&id, &last_write), bytes) in written.iter().zip(first) {
        let mismatch = compare(replay, id, &bytes)?;
        let difference = Difference {
            resource: capture.link(if replay.image(id).is_ok() { Handle::Image } else { Handle::Buffer }, id),
            at: capture.event_ref(event),
            last_write: Some(capture.event_ref(last_write)),
            count: mismatch.count,
            largest: mismatch.largest,
            first: format!("{}, between two replays", mismatch.first),
        };
        differences.extend((mismatch.count > 0).then_some((last_write, difference)));
    }
    Ok(differences)
}

/// The last event, up to this one, in which the GPU writes each resource.
fn last_writes(capture: &Capture, end: usize) -> BTreeMap<Id, usize> {
    let (mut cursor, mut written) = (capture.cursor(), BTreeMap::new());
    for event in (0..=end).filter(|event| capture.events[*event].kind != EventKind::State) {
        let accesses = cursor.seek(event).accesses().into_iter();
        let writes = accesses.filter(|it| it.writes && !matches!(it.role, Role::HostWrite | Role::LoadDontCare));
        written.extend(writes.map(|access| (access.resource, event)));
    }
    written
}
