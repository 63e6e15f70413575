//! Runs draws once more, with a fragment shader that tallies how small it samples each texture.

use crate::error::Result;
use crate::replay::Replay;
use crate::variant::{Changes, Samples, Scissors, Shaders, Unavailable, Variants};
use ash::vk::ShaderStageFlags as Stages;
use framelight_model::FrameEvents;
use framelight_protocol::Job;
use framelight_shader::patch::Footprints;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// By event. A draw whose shaders cannot be patched has `None`.
pub fn measure(
    replay: &mut Replay,
    variants: &mut Variants,
    frame: &FrameEvents,
    draws: &BTreeSet<usize>,
    job: &dyn Job,
) -> Result<FxHashMap<usize, Option<Footprints>>> {
    let mut measured = FxHashMap::default();
    let Some(&last) = draws.last() else { return Ok(measured) };
    let (capture, size) = (replay.capture.clone(), Footprints::BUFFER_SIZE as u64);
    replay.seek_to_run(frame.events.start, job)?;
    replay.rest(job)?;
    let mut cursor = capture.cursor();
    replay.run_to(last + 1, job, |replay, event| {
        if !draws.contains(&event) {
            return replay.play(event);
        }
        measured.insert(event, None);
        let changes = Changes { samples: Samples::Only(0), ..Changes::default() };
        if capture.generated(event).is_none()
            && !replay.depends_on_active_queries()
            && let Ok(variant) = variants.get(replay, cursor.seek(event), "footprints", changes, add_tally)?
        {
            replay.drain()?;
            let tally = variants.run(replay, &cursor, &variant.program, &Scissors::own(&cursor), size, &[])?;
            measured.insert(event, Some(Footprints::read(tally.read()?)));
            job.check_cancelled()?;
        }
        replay.play(event)
    })?;
    Ok(measured)
}

fn add_tally(shaders: &mut Shaders) -> Result<(), Unavailable> {
    let set = shaders.add_buffer(Stages::FRAGMENT)?;
    for stage in shaders.stages.iter_mut().filter(|stage| stage.kind == Stages::FRAGMENT) {
        stage.words = Footprints::patch(&stage.words, &stage.entry_point, set)?;
    }
    Ok(())
}
