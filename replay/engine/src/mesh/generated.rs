//! The mesh of device-generated draws. Each sequence is read as a draw of its own.

use super::read_at;
use crate::error::{Error, Result};
use crate::replay::Replay;
use crate::variant::Variants;
use framelight_model::generated::Lowered;
use framelight_protocol::{Job, Mesh, MeshChoice, MeshStage};

/// Each takes several submits.
const MOST_SEQUENCES: usize = 256;
const ENOUGH_ROWS: u32 = 1 << 23;

pub fn read(
    replay: &mut Replay,
    variants: &mut Variants,
    event: usize,
    lowered: &Lowered,
    choice: MeshChoice,
    job: &dyn Job,
) -> Result<Mesh> {
    let (capture, all) = (replay.capture.clone(), &lowered.sequences);
    let mut cursor = capture.cursor();
    cursor.seek(event);
    let chosen = all.iter().enumerate().filter(|(_, it)| choice.sequence.is_none_or(|index| index == it.index));
    let mut whole: Option<Mesh> = None;
    for (taken, (position, sequence)) in chosen.enumerate() {
        cursor.enter_sequence(lowered, sequence);
        replay.select_sequences(Some(position..position + 1));
        let part = read_at(replay, variants, &cursor, choice, job);
        replay.select_sequences(None);
        let mut part = part?;
        if matches!(part.stage, MeshStage::StreamOut(_)) {
            return Ok(part);
        }
        part.batches.iter_mut().for_each(|batch| batch.sequence = Some(sequence.index));
        // Some sequences may lack the draw or the instance that was chosen.
        let lacks_choice = |mesh: &Mesh| matches!(mesh.problem, Some(Error::OutOfRange(_)));
        let Some(mesh) = whole.as_mut().filter(|mesh| !lacks_choice(mesh)) else {
            whole = Some(part);
            continue;
        };
        let is_full = taken >= MOST_SEQUENCES || mesh.row_count() >= choice.enough_rows.unwrap_or(ENOUGH_ROWS) as usize;
        if is_full || !lacks_choice(&part) && !mesh.append(part) {
            mesh.notes.push(format!("the sequences from {} on are left out; choose one to see it", sequence.index));
            mesh.is_complete = false;
            break;
        }
    }
    let mut mesh = whole.map_or_else(|| read_at(replay, variants, &cursor, choice, job), Ok)?;
    mesh.options.sequences = all.first().zip(all.last()).map_or(0..0, |(first, last)| first.index..last.index + 1);
    Ok(checked(mesh, choice.sequence))
}

/// Says so if the event has no such sequence.
pub fn checked(mesh: Mesh, sequence: Option<u32>) -> Mesh {
    let (all, event) = (&mesh.options.sequences, mesh.event.event);
    let Some(sequence) = sequence.filter(|sequence| !all.contains(sequence)) else { return mesh };
    let range = all.clone().last().map_or("none".into(), |last| format!("{} to {last}", all.start));
    let problem = Error::OutOfRange(format!("event {event} has no sequence {sequence} that draws; it has {range}"));
    Mesh { problem: Some(problem), ..mesh }
}
