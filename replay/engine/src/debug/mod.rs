//! Runs one invocation of a shader in the interpreter, and compares what it puts out with what the GPU does.
//!
//! Each stage's module works out an [`Invocation`]: its inputs, and what to check it against. `resources` gives it its
//! buffers and images, and `reaching` looks for one that enters a line.

mod compare;
mod fragment;
mod geometry;
mod given;
mod meshlets;
mod opengl;
mod reaching;
pub(crate) mod resources;
mod session;
mod stores;
mod tessellation;
mod threads;
mod vertex;

use crate::error::{Error, Result};
use crate::replay::Replay;
use crate::variant::Variants;
use compare::Verdict;
use framelight_model::{Capture, EventKind, recorder};
use framelight_protocol::{Job, Start, Trace, TracedOutput};
use framelight_shader::Stage;
use framelight_shader::run::{Ending, Outcome, Output};
use given::Values;
use resources::Bound;
use session::{Check, Invocation, Session};

/// Of the outputs that match only with some leeway.
const MOST_EXPLAINED: usize = 4;

/// Says so before the GPU starts if the event runs no shaders.
pub fn check(capture: &Capture, event: usize, start: &Start) -> Result<()> {
    let runs_shaders = matches!(capture.events[event].kind, EventKind::Draw | EventKind::Dispatch);
    if runs_shaders || matches!(start, Start::Reaching { .. }) {
        return Ok(());
    }
    let (number, call) = (capture.event_ref(event).event, capture.call_name(event));
    Err(Error::OutOfRange(format!("event {number} is {call}, which runs no shader; `shaders` lists those that do")))
}

/// The inner error is the question's own, and leaves the replay fit for the next.
pub fn answer(
    replay: &mut Replay,
    variants: &mut Variants,
    event: usize,
    start: &Start,
    job: &dyn Job,
) -> Result<Result<Trace>> {
    let found = match *start {
        Start::Reaching { shader, line } => reaching::find(replay, variants, event, shader, line, job),
        _ => Ok((event, start.clone())),
    };
    let traced = found.and_then(|(event, mut start)| {
        if let Start::Fragment { sequence: sequence @ None, target, pixel, .. } = &mut start {
            *sequence = fragment::covering_sequence(replay, variants, event, *target, *pixel, job)?;
        }
        let sequence = match start {
            Start::Fragment { sequence, .. } => sequence,
            Start::Vertex { draw, .. } | Start::Thread { draw, .. } => Some(draw).filter(|draw| *draw > 0),
            _ => None,
        };
        Session::open(replay, variants, event, sequence, job, |session| trace(session, &start))
    });
    match traced {
        Err(Error::OutOfRange(_) | Error::Unsupported(_) | Error::NotFound { .. }) | Ok(_) => Ok(traced),
        Err(error) => Err(error),
    }
}

fn prepare<'a>(session: &mut Session<'a>, start: &Start) -> Result<Invocation<'a>> {
    match start {
        &Start::Fragment { target, pixel, index, .. } => fragment::invocation(session, target, pixel, index),
        &Start::Vertex { ref stage, row, instance, draw, view } => {
            let stage = session.stage_named(stage)?.stage;
            let instance = vertex::Instance::find(session, draw, instance, view)?;
            match stage {
                Stage::Vertex => vertex::invocation(session, &instance, row),
                Stage::TessellationControl => tessellation::control(session, &instance, row),
                Stage::TessellationEvaluation => tessellation::evaluation(session, &instance, row),
                Stage::Geometry => geometry::of_row(session, &instance, row),
                Stage::Mesh => meshlets::of_row(session, &instance, row),
                _ => Err(wrong_start(stage)),
            }
        }
        &Start::Thread { ref stage, id, task, draw } => {
            let named = stage.as_deref().map(|name| session.stage_named(name)).transpose()?;
            let usual = || [Stage::Compute, Stage::Mesh].into_iter().find_map(|stage| session.stage(stage).ok());
            match named.or_else(usual).map_or_else(|| session.stage(Stage::Compute), Ok)?.stage {
                Stage::Compute => threads::of_dispatch(session, id),
                stage @ (Stage::Task | Stage::Mesh) => {
                    let instance = vertex::Instance::find(session, draw, None, None)?;
                    meshlets::of_thread(session, &instance, stage, id, task)
                }
                Stage::Geometry => geometry::of_thread(session, draw, id),
                stage => Err(wrong_start(stage)),
            }
        }
        Start::Reaching { .. } => Err(Error::Internal("no invocation was looked for".into())),
    }
}

fn wrong_start(stage: Stage) -> Error {
    let what = match stage {
        Stage::Fragment => "a pixel",
        Stage::Compute | Stage::Task => "a thread",
        _ if stage < Stage::Fragment => "a vertex",
        _ => return Error::Unsupported("ray-tracing shaders cannot be debugged".into()),
    };
    Error::OutOfRange(format!("a {} shader is debugged from {what}; choose one", stage.name()))
}

fn trace(session: &mut Session, start: &Start) -> Result<Trace> {
    let (capture, invocation) = (session.capture, prepare(session, start)?);
    let mut invocation = opengl::adapt(session, invocation)?;
    let (stage, subgroup_size) = (invocation.shape.stage, session.subgroup_size(invocation.shape.stage));
    let mapped = capture.source_map(stage.shader)?;
    let authors = invocation.shape.authors.clone();
    let map = authors.as_ref().map_or(&mapped.1, |linked| &linked.code.map);
    let record = |session: &mut Session, invocation: &mut Invocation, bound: &mut Bound| -> Result<_> {
        let (launch, given) = (invocation.shape.launch(capture, subgroup_size)?, &mut invocation.given);
        let recorded = recorder::record(&launch, map, given, &mut bound.on(session.replay, session.job));
        session.job.check_cancelled()?;
        Ok(recorded)
    };
    let mut bound = Bound::new(session.cursor, stage.stage, invocation.pixel);
    let mut recorded = record(session, &mut invocation, &mut bound)?;
    if fragment::adopt_coarse_derivatives(session, &mut invocation, &recorded.0)? {
        bound = Bound::new(session.cursor, stage.stage, invocation.pixel);
        recorded = record(session, &mut invocation, &mut bound)?;
    }
    let (outcome, recording, reads) = recorded;
    let reads = bound.reads(session.replay, session.job, &reads)?;
    let mut notes = std::mem::take(&mut invocation.notes);
    notes.append(&mut invocation.given.notes);
    notes.extend(mapped.0.note.clone().filter(|_| capture.gl().is_some()));
    if outcome.has_guessed_subgroup {
        let known = match stage.stage {
            Stage::Fragment => "the fragment's quad",
            Stage::TessellationControl => "the invocation's patch",
            _ => "this invocation",
        };
        notes.push(format!(
            "the subgroup is taken to be {known} alone, so subgroup operations may give other results than on the GPU"
        ));
    }
    let mut verdict = judge(session, &invocation, &outcome)?;
    notes.append(&mut verdict.notes);
    Ok(Trace {
        at: capture.event_ref(session.cursor.event()),
        start: invocation.start,
        source: mapped.0.clone(),
        recording,
        outputs: verdict.outputs,
        matches_replay: verdict.matches,
        reads,
        notes,
    })
}

/// This may play the event.
fn judge(session: &mut Session, invocation: &Invocation, outcome: &Outcome) -> Result<Verdict> {
    if matches!(outcome.ending, Ending::Limit(_) | Ending::Failed(_)) {
        return Ok(Verdict::uncompared(outcome, "the shader did not run to its end"));
    }
    let is_authors = invocation.shape.authors.is_some();
    let translate = |session: &Session, outputs: &[Output], values: &Values| match is_authors {
        true => opengl::in_authors_terms(session, invocation.shape.stage.stage, outputs, values),
        false => values.clone(),
    };
    let compared = match &invocation.check {
        Check::Fragment(expected) => Ok(expected.compare(outcome)),
        Check::Row(instance, row) => vertex::replayed(session, instance, *row).map(|values| {
            Verdict::of(compare::with(&outcome.outputs, &translate(session, &outcome.outputs, &values), |_| None))
        }),
        Check::Rows(rows) => {
            let rows: Vec<_> = rows.iter().map(|row| translate(session, &outcome.outputs, row)).collect();
            Ok(Verdict::of(compare::with_best(&outcome.outputs, &rows)))
        }
        Check::Emitted(rows) => Ok(geometry::compare(session, rows, outcome, translate)),
        Check::Meshlet(instance, group) => meshlets::compare(session, instance, *group, outcome),
        Check::Stores => stores::of_thread(session, invocation, outcome),
        Check::Evaluation(instance, patch) => {
            tessellation::middle_of_patch(session, instance, *patch).and_then(|it| through(session, it, outcome))
        }
        Check::Task(instance, task) => meshlets::of_thread(session, instance, Stage::Mesh, [0; 3], *task)
            .and_then(|it| through(session, it, outcome)),
    };
    let mut verdict = match compared {
        Err(Error::Unsupported(reason) | Error::OutOfRange(reason)) => {
            return Ok(Verdict::uncompared(outcome, &reason));
        }
        verdict => verdict?,
    };
    let is_repacked = is_authors && matches!(invocation.check, Check::Row(..) | Check::Rows(_) | Check::Emitted(_));
    if is_repacked && verdict.outputs.iter().any(|it| it.matches.is_none()) {
        verdict.notes.push("Zink repacks outputs, and those that are not among the GPU's are not compared".into());
    }
    if is_authors && verdict.matches == Some(false) {
        verdict.notes.push("the GPU ran what Zink made of this source, which the decompiled shader shows".into());
    }
    if !matches!(invocation.check, Check::Stores) && !outcome.stores.is_empty() {
        let mut stored = stores::of_draw(session, invocation.shape.stage.stage, &outcome.stores)?;
        verdict.outputs.append(&mut stored.outputs);
        if verdict.matches.is_none() && stored.matches.is_some() {
            (verdict.matches, verdict.notes) = (stored.matches, Vec::new());
        }
        verdict.notes.append(&mut stored.notes);
    }
    let explain = |it: &TracedOutput| Some(format!("{} is beyond the tolerance, by {}", it.name, it.leeway.as_ref()?));
    verdict.notes.extend(verdict.outputs.iter().filter_map(explain).take(MOST_EXPLAINED));
    Ok(verdict)
}

/// For a stage whose outputs only the next one sees.
fn through<'a>(session: &mut Session<'a>, next: Invocation<'a>, outcome: &Outcome) -> Result<Verdict> {
    let mut next = opengl::adapt(session, next)?;
    let (name, later) = (next.shape.stage.stage.name(), session.run(&mut next)?);
    let Verdict { matches, mut notes, .. } = judge(session, &next, &later)?;
    notes
        .insert(0, format!("the GPU does not show these outputs, so what the {name} shader makes of them is compared"));
    Ok(Verdict { outputs: compare::with_best(&outcome.outputs, &[]), matches, notes })
}
