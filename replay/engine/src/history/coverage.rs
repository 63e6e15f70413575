//! Finds the draws of a subpass whose geometry covers a pixel, whatever then becomes of it.
//!
//! Each is drawn with no tests, no culling and no fragment shader, scissored to the pixel, inside an occlusion query.
//! That writes nothing, so it is done just before the subpass is played, when its vertices are as they will be.

use super::plan::Target;
use super::variants;
use crate::error::Result;
use crate::gpu::Queries;
use crate::replay::Replay;
use crate::variant::{Scissors, Variant, Variants};
use ash::vk;
use framelight_model::{Cursor, EventKind};
use framelight_protocol::Job;
use framelight_schema::Command;
use rustc_hash::FxHashSet;
use std::rc::Rc;

/// Queries cost more than draws that miss, so draws are tried in groups of this many first.
const GROUP_SIZE: usize = 32;

#[derive(Clone)]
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
) -> Result<FxHashSet<usize>> {
    let capture = replay.capture.clone();
    let (mut draws, mut unknown) = (Vec::new(), FxHashSet::default());
    let mut settings = None;
    for event in target.events.clone() {
        if capture.generated(event).is_some() {
            // Its sequences are probed when it is reached.
            unknown.insert(event);
        } else if capture.events[event].kind == EventKind::Draw {
            job.check_cancelled()?;
            let (variant, scissors) = match &mut settings {
                Some(settings) => settings,
                none => {
                    let variant = variants::probe(variants, replay, cursor.seek(event), target)?;
                    none.insert((variant, variants::scissors(cursor, target)))
                }
            };
            match variant {
                Ok(variant) => draws.push(Draw { event, variant: variant.clone(), scissors: scissors.clone() }),
                Err(_) => drop(unknown.insert(event)),
            }
        } else if !leaves_pipeline_state(replay, event) {
            settings = None;
        }
    }
    for group_size in [GROUP_SIZE, 1] {
        if draws.len() > group_size || group_size == 1 && !draws.is_empty() {
            job.check_cancelled()?;
            draws = probe(replay, target, &draws, group_size)?;
        }
    }
    Ok(draws.iter().map(|draw| draw.event).chain(unknown).collect())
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

/// The draws of those groups in which some draw covers the pixel.
fn probe(replay: &mut Replay, target: &Target, draws: &[Draw], group_size: usize) -> Result<Vec<Draw>> {
    replay.pause()?;
    let (gpu, views) = (replay.gpu.clone(), replay.views());
    let mut queries = Queries::new(&gpu, vk::QueryType::OCCLUSION, draws.len().div_ceil(group_size) as u32 * views)?;
    let (mut next, mut is_probe_bound) = (0, false);
    let last = draws.last().map_or(target.events.start, |draw| draw.event);
    replay.look_ahead(target.events.start..last + 1, |replay, event| {
        is_probe_bound &= leaves_pipeline_state(replay, event);
        let Some(draw) = draws.get(next).filter(|draw| draw.event == event) else { return Ok(()) };
        if !is_probe_bound {
            // The program's pipeline goes in between, as a driver may skip binding the same one twice in a row.
            gpu.disturb_bound_state();
        }
        replay.ready_to_draw()?;
        if !std::mem::replace(&mut is_probe_bound, true) {
            draw.variant.program.bind(replay, &draw.scissors)?;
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
    let hits = queries.results()?.into_iter().map(|views| views.iter().any(|&samples| samples > 0));
    Ok(draws.chunks(group_size).zip(hits).filter(|(_, is_hit)| *is_hit).flat_map(|(group, _)| group).cloned().collect())
}
