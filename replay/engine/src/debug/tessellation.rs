//! Control and evaluation shaders. The vertices and the coordinates are the GPU's, and the patch the interpreter's.

use super::given::{Value, built_in};
use super::session::{Check, Invocation, Session};
use super::vertex::{Instance, Table, no_such_row};
use crate::error::{Error, Result};
use framelight_model::mesh::input_primitives;
use framelight_shader::Stage::{TessellationControl as Control, TessellationEvaluation as Evaluation, Vertex};
use framelight_shader::spirv::{BuiltIn, ExecutionMode};

/// How many vertices the control shader puts out for a patch.
pub fn patch_size(session: &Session) -> u32 {
    const MOST: u32 = 1024;
    let stated = [Control, Evaluation].into_iter().find_map(|stage| session.mode(stage, ExecutionMode::OutputVertices));
    stated.unwrap_or(1).clamp(1, MOST)
}

pub fn control<'a>(session: &mut Session<'a>, instance: &Instance, row: u32) -> Result<Invocation<'a>> {
    let (size, patches) = (patch_size(session), input_primitives(session.cursor, &instance.vertices(session)?));
    let missing = || no_such_row(session, Control, row, patches.len() * size as usize);
    let (patch, rows) = (row / size, patches.get((row / size) as usize).ok_or_else(missing)?);
    let (table, mut given) = (instance.table(session, Vertex)?, instance.given(size as usize));
    (0..).zip(rows).for_each(|(vertex, row)| given.set_vertex(vertex, table.values(*row as usize)));
    given.set_built_in(None, BuiltIn::PatchVertices, &[rows.len() as u32]);
    given.set_built_in(None, BuiltIn::PrimitiveId, &[patch]);
    (0..size).for_each(|lane| given.set_built_in(Some(lane as usize), BuiltIn::InvocationId, &[lane]));
    let (start, check) = (instance.start(session, Control, row), Check::Evaluation(instance.clone(), patch));
    Ok(Invocation::new(start, session.stage(Control)?, given, (row % size) as usize, check))
}

pub fn evaluation<'a>(session: &mut Session<'a>, instance: &Instance, row: u32) -> Result<Invocation<'a>> {
    let table = instance.table(session, Evaluation)?;
    let row = table.checked_row(session, Evaluation, row)?;
    of_row(session, instance, &table, row)
}

/// Of a patch's vertices, the one nearest to its middle, which depends on the most control points.
pub fn middle_of_patch<'a>(session: &mut Session<'a>, instance: &Instance, patch: u32) -> Result<Invocation<'a>> {
    let table = instance.table(session, Evaluation)?;
    let distance =
        |row: &usize| table.origin(*row, 1)[..2].iter().map(|it| (f32::from_bits(*it) - 0.4).abs()).sum::<f32>();
    let row = table.rows_of([patch, 0, 0]).into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
    let row = row.ok_or_else(|| Error::OutOfRange("the GPU discards the patch, as a level is not above 0".into()))?;
    of_row(session, instance, &table, row)
}

pub fn of_row<'a>(session: &mut Session<'a>, instance: &Instance, table: &Table, row: usize) -> Result<Invocation<'a>> {
    let (size, [patch, ..], mut given) = (patch_size(session), table.origin(row, 0), instance.given(1));
    let mut before = control(session, instance, patch.saturating_mul(size))?;
    given.take_over(&session.run_to_end(&mut before)?.outputs);
    given.set_built_in(None, BuiltIn::PatchVertices, &[size]);
    given.set_built_in(None, BuiltIn::PrimitiveId, &[patch]);
    for (axis, bits) in (0..).zip(table.origin(row, 1)) {
        given.set(None, built_in(BuiltIn::TessCoord, axis), Value::float(f32::from_bits(bits)));
    }
    let start = instance.start(session, Evaluation, row as u32);
    Ok(Invocation::new(start, session.stage(Evaluation)?, given, 0, Check::Rows(vec![table.values(row)])))
}
