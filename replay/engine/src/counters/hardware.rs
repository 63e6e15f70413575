//! The driver's own counters. A GPU can watch only some at once, so the frame is replayed once for each pass.

use super::{Sheet, Survey};
use crate::error::{Error, Result};
use crate::gpu::Profiler;
use crate::replay::Replay;
use framelight_protocol::Job;

pub(super) fn count(replay: &mut Replay, survey: &Survey, sheet: &mut Sheet, job: &dyn Job) -> Result<()> {
    let (gpu, rows) = (replay.gpu.clone(), survey.subjects.len() as u32);
    if rows == 0 {
        return Ok(());
    }
    replay.pause()?;
    let profiler = match Profiler::start(&gpu, rows)? {
        Ok(profiler) => profiler,
        Err(reason) => {
            sheet.note(format!("{} gives no hardware counters: {reason}", gpu.traits.name));
            return Ok(());
        }
    };
    for pass in 0..profiler.passes {
        profiler.choose_pass(pass);
        let result = run_pass(replay, survey, &profiler, job);
        // Nothing that uses the lock may stay recorded once it is given back.
        if matches!(result, Ok(()) | Err(Error::Cancelled)) {
            replay.pause()?;
            gpu.flush()?;
        }
        result?;
    }
    let values = (0..rows).map(|row| profiler.values(row)).collect::<Result<Vec<_>>>()?;
    for (index, counter) in profiler.counters.iter().enumerate() {
        sheet.add(&format!("hw {}", counter.name), &counter.description, |row| values[row].get(index).copied());
    }
    if profiler.left_out > 0 {
        sheet.note(format!("the last {} hardware counters would take too many replays", profiler.left_out));
    }
    Ok(())
}

/// Each query lies outside any pass, where counters of every scope but a whole command buffer's are allowed.
fn run_pass(replay: &mut Replay, survey: &Survey, profiler: &Profiler, job: &dyn Job) -> Result<()> {
    replay.seek_to_run(survey.events.start, job)?;
    replay.run_to(survey.events.end, job, |replay, event| {
        let Some(row) = survey.row_of(event).filter(|_| !replay.depends_on_active_queries()) else {
            return replay.play(event);
        };
        replay.prepare_rays(event)?;
        replay.drain()?;
        profiler.begin(row as u32);
        replay.play(event)?;
        replay.drain()?;
        profiler.end(row as u32);
        Ok(())
    })
}
