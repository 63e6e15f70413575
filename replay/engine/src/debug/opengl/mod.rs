//! Runs an OpenGL program's own GLSL in place of the shader that Zink made of it.
//!
//! An invocation is first worked out for Zink's shader, and then given the author's code and inputs. Zink repacks what
//! passes between stages, so those inputs come from interpreting the author's earlier stages.

mod fragment;
mod interpolation;
mod linking;
mod outputs;
mod vertices;

pub use linking::Linked;
pub use outputs::in_authors_terms;

use super::session::{Invocation, Session};
use crate::error::Result;
use framelight_shader::Stage;

/// Leaves it as it is unless the debugger steps through its shader's GLSL.
pub fn adapt<'a>(session: &mut Session<'a>, invocation: Invocation<'a>) -> Result<Invocation<'a>> {
    match session.capture.stepped_gl_code(invocation.shape.stage.shader) {
        Some(_) => with_authors_code(session, invocation),
        None => Ok(invocation),
    }
}

fn with_authors_code<'a>(session: &mut Session<'a>, mut invocation: Invocation<'a>) -> Result<Invocation<'a>> {
    let stage = invocation.shape.stage.stage;
    let linked = Linked::of(session, stage)?;
    match stage {
        Stage::Vertex => vertices::give_attributes(session, &linked, &mut invocation)?,
        Stage::Fragment => fragment::give_inputs(session, &linked, &mut invocation)?,
        Stage::Compute => {}
        _ => vertices::give_primitive(session, &mut invocation)?,
    }
    invocation.notes.extend(linked.notes.iter().cloned());
    invocation.shape.authors = Some(linked);
    Ok(invocation)
}

fn has_stage(session: &Session, stage: Stage) -> bool {
    session.capture.gl_program_of(session.cursor.event(), stage).is_some()
}

/// The program's stage that hands its outputs to this one.
fn stage_before(session: &Session, stage: Stage) -> Option<Stage> {
    let all = [Stage::Geometry, Stage::TessellationEvaluation, Stage::TessellationControl, Stage::Vertex];
    all.into_iter().find(|other| *other < stage && stage != Stage::Compute && has_stage(session, *other))
}
