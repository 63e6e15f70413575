//! Finds the draws of a subpass whose geometry covers a pixel, whatever then becomes of it.
//!
//! Each is drawn with no tests, no culling, no clipping and no fragment shader, scissored to the pixel, inside an
//! occlusion query.
//! That writes nothing, so it is done just before the subpass is played, when its vertices are as they will be.

use super::ahead::{Bound, draw_ahead, leaves_pipeline_state};
use super::plan::Target;
use super::variants::{self, Clipping};
use crate::error::Result;
use crate::gpu::Queries;
use crate::replay::Replay;
use crate::variant::{Scissors, Variant, Variants};
use framelight_model::Cursor;
use framelight_protocol::Job;
use std::collections::BTreeMap;
use std::rc::Rc;

/// Queries cost more than draws that miss, so many draws are tried in groups of this many first.
const GROUP_SIZE: usize = 32;
const MOST_UNGROUPED: usize = 4 * GROUP_SIZE;

/// Clipping moves edges by a fraction of a pixel, so an unclipped probe that must miss nothing looks this far around.
pub const MARGIN: u32 = 1;

#[derive(Clone, Copy, Default)]
pub struct Covering {
    /// Without clipping, it has more fragments at the pixel.
    pub is_clipped: bool,
}

/// For some draws in a row.
struct Probes {
    lifted: Rc<Variant<()>>,
    own: Rc<Variant<()>>,
    scissors: Scissors,
}

type Draw = (usize, Rc<Probes>);

/// Those of the draws `near` that cover the pixel, or cannot be probed. The replay is just before the subpass's events.
pub fn scan(
    replay: &mut Replay,
    variants: &mut Variants,
    cursor: &mut Cursor,
    target: &Target,
    near: &[usize],
    job: &dyn Job,
) -> Result<BTreeMap<usize, Covering>> {
    let capture = replay.capture.clone();
    let (mut draws, mut covering) = (Vec::new(), BTreeMap::new());
    let (mut current, mut previous) = (None, target.events.start);
    for &event in near {
        if capture.generated(event).is_some() {
            // Its sequences are probed when it is reached.
            covering.insert(event, Covering { is_clipped: true });
            continue;
        }
        if current.is_none() || !(previous..=event).all(|event| leaves_pipeline_state(&capture, event)) {
            job.check_cancelled()?;
            let lifted = variants::probe(variants, replay, cursor.seek(event), target, Clipping::Lifted)?;
            let both = lifted.ok().zip(variants::probe(variants, replay, cursor, target, Clipping::Own)?.ok());
            current = Some(both.map(|(lifted, own)| Rc::new(Probes { lifted, own, scissors: Scissors::own(cursor) })));
        }
        previous = event + 1;
        match current.clone().flatten() {
            Some(probes) => draws.push((event, probes)),
            None => drop(covering.insert(event, Covering::default())),
        }
    }
    variants.compile(replay)?;
    if draws.len() > MOST_UNGROUPED {
        let groups = draws.chunks(GROUP_SIZE).zip(probe_groups(replay, target, &draws)?);
        draws = groups.filter(|(_, samples)| *samples > 0).flat_map(|(group, _)| group).cloned().collect();
        job.check_cancelled()?;
    }
    let counts = probe_each(replay, target, &draws)?;
    let hits = draws.iter().zip(counts.as_chunks().0).filter(|(_, [own, lifted])| own + lifted > 0);
    covering.extend(hits.map(|((event, _), [own, lifted])| (*event, Covering { is_clipped: lifted > own })));
    Ok(covering)
}

/// How many samples each group of draws covers around the pixel, unclipped.
fn probe_groups(replay: &mut Replay, target: &Target, draws: &[Draw]) -> Result<Vec<u64>> {
    let mut queries = queries(replay, draws.len().div_ceil(GROUP_SIZE))?;
    draw_ahead(replay, &events_of(draws), |replay, index, bound| {
        let (event, probes) = &draws[index];
        if bound == Bound::Other {
            probes.lifted.program.bind(replay, &variants::around(&probes.scissors, target, MARGIN))?;
        }
        if index.is_multiple_of(GROUP_SIZE) {
            queries.begin(replay.views());
        }
        replay.draw_as_bound(*event)?;
        if (index + 1).is_multiple_of(GROUP_SIZE) || index + 1 == draws.len() {
            queries.end();
        }
        Ok(Bound::Variant)
    })?;
    Ok(queries.totals()?.concat())
}

/// How many samples each draw covers as it is clipped, and then unclipped.
fn probe_each(replay: &mut Replay, target: &Target, draws: &[Draw]) -> Result<Vec<u64>> {
    if draws.is_empty() {
        return Ok(Vec::new());
    }
    let mut queries = queries(replay, 2 * draws.len())?;
    draw_ahead(replay, &events_of(draws), |replay, index, _| {
        let (event, probes) = &draws[index];
        let scissors = variants::around(&probes.scissors, target, 0);
        // In this order, the second sets all the state that the first did.
        for variant in [&probes.own, &probes.lifted] {
            variant.program.bind(replay, &scissors)?;
            queries.begin(replay.views());
            replay.draw_as_bound(*event)?;
            queries.end();
        }
        Ok(Bound::Other)
    })?;
    Ok(queries.totals()?.concat())
}

fn events_of(draws: &[Draw]) -> Vec<usize> {
    draws.iter().map(|(event, _)| *event).collect()
}

fn queries(replay: &mut Replay, uses: usize) -> Result<Queries> {
    replay.pause()?;
    Queries::of_samples(&replay.gpu, uses as u32 * replay.views())
}
