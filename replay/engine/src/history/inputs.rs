//! What one invocation was given and what it read: the way from a pixel back to the texels behind it.

use super::pixel::Site;
use super::plan::Target;
use super::variants::{Clipping, Detail};
use super::{fragments, stores, texels};
use crate::error::{Error, Result};
use crate::replay::Replay;
use crate::variant::{Unavailable, Variants};
use framelight_model::reads::{Textures, components};
use framelight_model::{Cursor, EventKind};
use framelight_protocol::{Flag, Inputs, Invocation, Job, Varying};
use framelight_shader::patch::{LoggedRead, ReadLog};
use framelight_shader::{ScalarKind, Stage};

const MOST_READS: usize = 1024;

type Logged = Result<(Vec<Varying>, Vec<LoggedRead>), Unavailable>;

pub fn inputs(
    replay: &mut Replay,
    variants: &mut Variants,
    site: Site,
    event: usize,
    invocation: Invocation,
    job: &dyn Job,
) -> Result<Inputs> {
    let capture = replay.capture.clone();
    let (mut cursor, target) = (capture.cursor(), Target::of_draw(&capture, site, event));
    cursor.seek(event).read_stored_sets(&mut |buffer, event: usize, offset, size| {
        crate::buffer::Wanted::find(&capture, buffer, offset, Some(size))?.read_after(replay, event, job)
    })?;
    replay.seek_to_run(event, job)?;
    let mut logged: Logged = Err("the event runs no such shader for this pixel".into());
    replay.run_to(event + 1, job, |replay, event| {
        match (invocation, capture.events[event].kind, &target) {
            (Invocation::Fragment { sequence, index }, EventKind::Draw, Some(target)) => {
                logged = of_fragment(replay, variants, &mut cursor, target, sequence, index)?;
            }
            (Invocation::Thread(thread), EventKind::Dispatch, _) => {
                let log = stores::play_logged(replay, variants, &cursor, thread, ReadLog::of_thread)?;
                logged = log.map(|(log, words)| (Vec::new(), log.read_all(&words)));
            }
            _ => replay.play(event)?,
        }
        Ok(())
    })?;
    let (varyings, reads) =
        logged.map_err(|reason| Error::Unsupported(format!("the shader's inputs are not known, as {reason}")))?;

    let stage = if let Invocation::Thread(_) = invocation { Stage::Compute } else { Stage::Fragment };
    let (textures, count) = (Textures::at(&cursor, stage), reads.len());
    let note = (count > MOST_READS).then(|| format!("only the first {MOST_READS} of {count} reads are listed"));
    let pixel = [site.x, site.y, target.and_then(|target| target.layer).map_or(0, |(_, layer)| layer)];
    let reads = reads.iter().take(MOST_READS).map(|read| textures.describe(read, pixel));
    let mut inputs = Inputs { varyings, reads: reads.collect(), notes: note.into_iter().collect() };
    // The event may write to what it reads.
    let written: Vec<_> = cursor.accesses().into_iter().filter(|it| it.writes).map(|it| it.resource).collect();
    if inputs.reads.iter().any(|read| read.resource.as_ref().is_some_and(|it| written.contains(&it.id))) {
        replay.seek(event, job)?;
    }
    texels::fill_in(replay, &mut inputs.reads)?;
    Ok(inputs)
}

/// Also plays the draw.
fn of_fragment(
    replay: &mut Replay,
    variants: &mut Variants,
    cursor: &mut Cursor,
    target: &Target,
    sequence: Option<u32>,
    index: u32,
) -> Result<Logged> {
    let event = cursor.event();
    if let Some(lowered) = replay.lowered(event) {
        replay.give_up_exactness();
        let position = lowered.sequences.iter().position(|it| Some(it.index) == sequence);
        let Some(position) = position else { return Ok(Err("the event has no such sequence".into())) };
        replay.select_sequences(Some(0..position));
        replay.play(event)?;
        replay.select_sequences(Some(position..position + 1));
        cursor.choose_shaders(&lowered.sequences[position].shaders);
    }
    let log = fragments::log(replay, variants, cursor, target, Clipping::Own, Detail::Inputs)?;
    replay.play(event)?;
    replay.select_sequences(None);
    Ok(log.and_then(|log| {
        let fragment = log.fragments.into_iter().nth(index as usize).ok_or("the draw has no such fragment")?.logged;
        let mut bits = fragment.varyings.iter().copied();
        let varyings = log.contents.shader.varyings.into_iter().map(|it| {
            let value = components(it.kind, &bits.by_ref().take(it.components as usize).collect::<Vec<_>>());
            // An index of zero is as good as any other.
            let flag = value.flag().filter(|flag| *flag != Flag::Zero || it.kind == ScalarKind::Float);
            Varying { name: it.name, value, flag }
        });
        Ok((varyings.collect(), fragment.reads))
    }))
}
