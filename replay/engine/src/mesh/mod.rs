//! A draw's vertices at each stage.
//!
//! The model decodes the input. For a shader's output, the draw runs again with the later stages left out, one view at
//! a time, in a pass of its own: `feedback` takes vertex, tessellation and geometry shaders through transform feedback,
//! and `meshlets` makes mesh shaders log. `stream_out` reads what the program itself streamed.

mod commands;
mod feedback;
mod generated;
mod meshlets;
mod stream_out;

use crate::error::{Error, Result};
use crate::replay::Replay;
use crate::variant::{self, Changes, Shaders, Unavailable, Variant, Variants};
use framelight_model::mesh::{Plan, add_inputs};
use framelight_model::{BufferSource, Capture, Cursor, EventKind};
use framelight_protocol::{Job, Mesh, MeshChoice, MeshColumn, MeshStage, NumberKind, PrimitiveShape, StageChoice};
use framelight_shader::patch::{self, Output, Outputs, PatchError, Specialised};
use framelight_shader::{ScalarKind, Stage, Type};
use std::rc::Rc;

/// Says so before the GPU starts if the event is no draw.
pub fn check(capture: &Capture, event: usize) -> Result<()> {
    if capture.events[event].kind == EventKind::Draw {
        return Ok(());
    }
    let (number, call) = (capture.event_ref(event).event, capture.call_name(event));
    Err(Error::OutOfRange(format!("event {number} is {call}, which draws nothing; `events --draws` lists the draws")))
}

/// The primitives that a draw hands to the rasteriser, or why they cannot be had. The replay stays just before it.
pub fn rasterised(
    replay: &mut Replay,
    variants: &mut Variants,
    event: usize,
    job: &dyn Job,
) -> Result<Result<Mesh, String>> {
    let choice = MeshChoice { stage: StageChoice::Rasterised, ..MeshChoice::default() };
    let mesh = read(replay, variants, event, choice, job)?;
    Ok(mesh.problem.as_ref().map(Error::to_string).map_or(Ok(mesh), Err))
}

pub fn read(
    replay: &mut Replay,
    variants: &mut Variants,
    event: usize,
    choice: MeshChoice,
    job: &dyn Job,
) -> Result<Mesh> {
    replay.seek(event, job)?;
    replay.load_for(event)?;
    let capture = replay.capture.clone();
    match replay.lowered(event) {
        Some(lowered) => generated::read(replay, variants, event, &lowered, choice, job),
        None => {
            let mesh = read_at(replay, variants, capture.cursor().seek(event), choice, job)?;
            Ok(generated::checked(mesh, choice.sequence))
        }
    }
}

/// The cursor is at a draw, and the replay just before it.
fn read_at(
    replay: &mut Replay,
    variants: &mut Variants,
    cursor: &Cursor,
    choice: MeshChoice,
    job: &dyn Job,
) -> Result<Mesh> {
    read_with(replay, variants, cursor, choice, false, job)
}

/// As [`read_at`]. After tessellation, a last column holds `gl_TessCoord`.
pub fn read_to_debug(
    replay: &mut Replay,
    variants: &mut Variants,
    cursor: &Cursor,
    choice: MeshChoice,
    job: &dyn Job,
) -> Result<Mesh> {
    read_with(replay, variants, cursor, choice, true, job)
}

fn read_with(
    replay: &mut Replay,
    variants: &mut Variants,
    cursor: &Cursor,
    choice: MeshChoice,
    wants_coordinates: bool,
    job: &dyn Job,
) -> Result<Mesh> {
    let (plan, mut mesh) = Plan::new(cursor, choice, &mut buffers_of(replay))?;
    if mesh.problem.is_some() {
        return Ok(mesh);
    }
    let mut draw = Draw { replay, variants, cursor, plan: &plan, wants_coordinates, job };
    let filled = match mesh.stage {
        MeshStage::Input => add_inputs(&mut mesh, cursor, &plan, &mut buffers_of(draw.replay)),
        MeshStage::Mesh => meshlets::fill(&mut draw, &mut mesh),
        MeshStage::StreamOut(buffer) => stream_out::fill(&mut draw, buffer, &mut mesh),
        _ => feedback::fill(&mut draw, &mut mesh),
    };
    if let Err(problem @ Error::Unsupported(_)) = filled {
        let (batches, corners) = Default::default();
        return Ok(Mesh { problem: Some(problem), batches, corners, ..mesh });
    }
    if mesh.stage != MeshStage::Input {
        mesh.position = mesh.columns.iter().position(|column| column.name == "gl_Position");
    }
    filled.map(|()| mesh)
}

/// Buffers as they are where the replay stands.
pub fn buffers_of(replay: &mut Replay) -> impl BufferSource {
    |buffer, _: usize, offset, size| {
        crate::buffer::Wanted::find(&replay.capture, buffer, offset, Some(size))?.read(replay)
    }
}

/// The cursor is at a draw, and the replay just before it.
struct Draw<'a> {
    replay: &'a mut Replay,
    variants: &'a mut Variants,
    cursor: &'a Cursor<'a>,
    plan: &'a Plan,
    wants_coordinates: bool,
    job: &'a dyn Job,
}

impl Draw<'_> {
    /// One that runs alone, for one view.
    fn variant(
        &mut self,
        purpose: &str,
        view: Option<u32>,
        as_points: bool,
        edit: impl FnOnce(&mut Shaders) -> Result<(), Unavailable>,
    ) -> Result<Rc<Variant<()>>> {
        self.job.check_cancelled()?;
        let changes = Changes { discards_primitives: true, runs_alone: true, as_points, ..Changes::default() };
        let edit_all = |shaders: &mut Shaders| {
            for (stage, view) in shaders.stages.iter_mut().filter_map(|stage| Some((stage, view?))) {
                stage.words = patch::fix_view_index(&stage.words, view)?;
            }
            edit(shaders)
        };
        self.variants.get(self.replay, self.cursor, &format!("{purpose} {view:?}"), changes, edit_all)?.map_err(refusal)
    }

    /// Applies `read` to the draw's shader of a stage, if it has one.
    fn shader<T>(&self, kind: Stage, read: impl FnOnce(Specialised) -> Result<T, PatchError>) -> Result<Option<T>> {
        let Some(stage) = self.cursor.stages().find(|stage| stage.stage == kind) else { return Ok(None) };
        let shader = self.replay.capture.specialised(stage).map_err(refusal)?;
        read(shader).map(Some).map_err(|error| refusal(Unavailable::from(error)))
    }

    fn outputs(&self, kind: Stage) -> Result<Outputs> {
        self.shader(kind, |shader| shader.outputs())?.ok_or_else(|| refusal("the draw has no such shader"))
    }

    /// What a tessellation or geometry shader makes.
    fn shape_after(&self, kind: Stage) -> Result<PrimitiveShape> {
        let mut corners = self.outputs(kind)?.corners;
        if kind == Stage::TessellationEvaluation {
            corners = corners.into_iter().chain(self.outputs(Stage::TessellationControl)?.corners).min();
        }
        Ok(shape_with(corners.unwrap_or(3) as usize))
    }
}

fn shape_with(corners: usize) -> PrimitiveShape {
    match corners {
        1 => PrimitiveShape::Points,
        2 => PrimitiveShape::Lines,
        _ => PrimitiveShape::Triangles,
    }
}

fn refusal(reason: impl std::fmt::Display) -> Error {
    Error::Unsupported(format!("this stage's output cannot be had: {reason}"))
}

/// For a patch, to which the specialisation makes no difference.
fn code_of<'a>(stage: &'a variant::Stage) -> Specialised<'a> {
    Specialised { words: &stage.words, model: stage.model, entry_point: &stage.entry_point, specialization: &[] }
}

fn column_of(output: &Output) -> MeshColumn {
    let Output { scalar, components: count, .. } = *output;
    let kind = match (scalar.kind, scalar.bytes == 8) {
        (ScalarKind::Float, false) => NumberKind::F32,
        (ScalarKind::Float, true) => NumberKind::F64,
        (ScalarKind::Int, false) => NumberKind::I32,
        (ScalarKind::Int, true) => NumberKind::I64,
        (_, false) => NumberKind::U32,
        (_, true) => NumberKind::U64,
    };
    let format = if count == 1 { Type::Scalar(scalar) } else { Type::Vector { scalar, count } }.to_string();
    let (name, location) = (output.name.clone(), output.location);
    MeshColumn { name, format, location, kind, components: count as usize, offset: 0 }
}

/// A column that says where a vertex came from.
fn source_column(name: &str, components: usize) -> MeshColumn {
    let format = if components == 1 { "uint".into() } else { format!("uvec{components}") };
    MeshColumn { name: name.into(), format, location: None, kind: NumberKind::U32, components, offset: 0 }
}
