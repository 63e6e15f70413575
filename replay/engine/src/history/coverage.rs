//! Finds the draws of a subpass whose geometry covers a pixel, whatever then becomes of it.
//!
//! Each is drawn with no tests, no culling, no clipping and no fragment shader, scissored to the pixel, inside an
//! occlusion query.
//! That writes nothing, so it is done just before the subpass is played, when its vertices are as they will be.

use super::plan::Target;
use super::variants::{self, Clipping};
use crate::error::Result;
use crate::gpu::Queries;
use crate::replay::Replay;
use crate::variant::{Scissors, Variant, Variants};
use ash::vk;
use framelight_model::{Cursor, EventKind};
use framelight_protocol::Job;
use framelight_schema::Command;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Queries cost more than draws that miss, so draws are tried in groups of this many first.
const GROUP_SIZE: usize = 32;

/// Clipping moves edges by a fraction of a pixel, so an unclipped probe that must miss nothing looks this far around.
pub const MARGIN: u32 = 1;

#[derive(Clone, Copy, Default)]
pub struct Covering {
    /// Without clipping, it has more fragments at the pixel.
    pub is_clipped: bool,
}

struct Draw {
    event: usize,
    variant: Rc<Variant<()>>,
    scissors: Scissors,
}

/// The result includes draws that cannot be probed.
pub fn scan(
    replay: &mut Replay,
    variants: &mut Variants,
    cursor: &mut Cursor,
    target: &Target,
    job: &dyn Job,
) -> Result<FxHashMap<usize, Covering>> {
    let capture = replay.capture.clone();
    let (mut draws, mut covering) = (Vec::new(), FxHashMap::default());
    let mut settings = None;
    for event in target.events.clone() {
        if capture.generated(event).is_some() {
            // Its sequences are probed when it is reached.
            covering.insert(event, Covering { is_clipped: true });
        } else if capture.events[event].kind == EventKind::Draw {
            job.check_cancelled()?;
            let (variants, scissors) = match &mut settings {
                Some(settings) => settings,
                none => {
                    let lifted = variants::probe(variants, replay, cursor.seek(event), target, Clipping::Lifted)?;
                    let own = variants::probe(variants, replay, cursor, target, Clipping::Own)?;
                    none.insert((lifted.and_then(|lifted| Ok((lifted, own?))), Scissors::own(cursor)))
                }
            };
            match variants {
                Ok((lifted, own)) => {
                    draws.push([lifted, own].map(|it| Draw { event, variant: it.clone(), scissors: scissors.clone() }))
                }
                Err(_) => drop(covering.insert(event, Covering::default())),
            }
        } else if !leaves_pipeline_state(replay, event) {
            settings = None;
        }
    }
    let mut count = |draws: &[&[Draw; 2]], which: usize, group_size, margin| {
        job.check_cancelled()?;
        probe(replay, target, &draws.iter().map(|both| &both[which]).collect::<Vec<_>>(), group_size, margin)
    };
    let mut draws: Vec<_> = draws.iter().collect();
    if draws.len() > GROUP_SIZE {
        let groups = draws.chunks(GROUP_SIZE).zip(count(&draws, 0, GROUP_SIZE, MARGIN)?);
        draws = groups.filter(|(_, samples)| *samples > 0).flat_map(|(group, _)| group).copied().collect();
    }
    let counts = count(&draws, 0, 1, 0)?.into_iter().zip(count(&draws, 1, 1, 0)?);
    let hits = draws.iter().zip(counts).filter(|(_, (lifted, own))| lifted + own > 0);
    covering.extend(hits.map(|(both, (lifted, own))| (both[0].event, Covering { is_clipped: lifted > own })));
    Ok(covering)
}

/// Whether an event is one of the frequent ones that change neither the pipeline nor any dynamic state.
fn leaves_pipeline_state(replay: &Replay, event: usize) -> bool {
    use Command::*;
    replay.capture.event_call(event).is_some_and(|call| {
        matches!(
            call.command(),
            vkCmdBindDescriptorSets
                | vkCmdPushConstants
                | vkCmdPushDataEXT
                | vkCmdBindVertexBuffers
                | vkCmdBindIndexBuffer
        )
    }) || replay.capture.events[event].kind == EventKind::Draw
}

/// How many samples each group of draws covers.
fn probe(replay: &mut Replay, target: &Target, draws: &[&Draw], group_size: usize, margin: u32) -> Result<Vec<u64>> {
    let Some(last) = draws.last().map(|draw| draw.event) else { return Ok(Vec::new()) };
    replay.pause()?;
    let (gpu, views) = (replay.gpu.clone(), replay.views());
    let (kind, capacity) = (vk::QueryType::OCCLUSION, draws.len().div_ceil(group_size) as u32 * views);
    let mut queries = match gpu.traits.features.occlusion_query_precise {
        vk::FALSE => Queries::new(&gpu, kind, capacity)?,
        _ => Queries::exact(&gpu, kind, Default::default(), capacity)?,
    };
    let (mut next, mut is_probe_bound) = (0, false);
    replay.look_ahead(target.events.start..last + 1, |replay, event| {
        is_probe_bound &= leaves_pipeline_state(replay, event) && replay.capture.prelude(event).next().is_none();
        let Some(draw) = draws.get(next).filter(|draw| draw.event == event) else { return Ok(()) };
        if !is_probe_bound {
            // The program's pipeline goes in between, as a driver may skip binding the same one twice in a row.
            gpu.disturb_bound_state();
        }
        replay.ready_to_draw()?;
        if !std::mem::replace(&mut is_probe_bound, true) {
            draw.variant.program.bind(replay, &variants::around(&draw.scissors, target, margin))?;
        }
        if next.is_multiple_of(group_size) {
            queries.begin(views);
        }
        next += 1;
        replay.draw_as_bound(event)?;
        if next.is_multiple_of(group_size) || next == draws.len() {
            queries.end();
        }
        Ok(())
    })?;
    replay.pause()?;
    Ok(queries.totals()?.concat())
}
