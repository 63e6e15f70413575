//! Task and mesh shaders. A mesh shader's payload comes from running its task in the interpreter.

use super::compare::{self, Verdict};
use super::given::{Value, Values, built_in};
use super::session::{Check, Invocation, Session};
use super::threads::{Grid, place_in, volume};
use super::vertex::Instance;
use crate::error::{Error, Result};
use framelight_protocol::Start;
use framelight_shader::Stage;
use framelight_shader::run::{Outcome, Output, PortKind};
use framelight_shader::spirv::BuiltIn;
use std::collections::BTreeMap;

/// The mesh table does not say which task a workgroup is of, so this many are tried.
const MOST_TASKS: u64 = 256;

/// The mesh workgroups that a task starts, or that the draw does if it has no task shader, and their payload.
pub fn grid_of(session: &mut Session, instance: &Instance, task: [u32; 3]) -> Result<(Grid, Vec<Output>)> {
    if session.stage(Stage::Task).is_err() {
        return Ok((Grid::new(session, Stage::Mesh, instance.draw.groups)?, Vec::new()));
    }
    let size = Grid::new(session, Stage::Task, instance.draw.groups)?.size;
    let first = std::array::from_fn(|axis| task[axis].saturating_mul(size[axis]));
    let mut invocation = of_thread(session, instance, Stage::Task, first, task)?;
    let outcome = session.run_to_end(&mut invocation)?;
    let counts = std::array::from_fn(|axis| outcome.counts.get(axis).copied().unwrap_or(0));
    if volume(counts) == 0 {
        let [x, y, z] = task;
        return Err(Error::OutOfRange(format!("the task shader's workgroup {x},{y},{z} starts no mesh shader")));
    }
    Ok((Grid::new(session, Stage::Mesh, counts)?, outcome.outputs))
}

pub fn of_thread<'a>(
    session: &mut Session<'a>,
    instance: &Instance,
    stage: Stage,
    id: [u32; 3],
    task: [u32; 3],
) -> Result<Invocation<'a>> {
    let (grid, payload) = match stage {
        Stage::Task => (Grid::new(session, stage, instance.draw.groups)?, Vec::new()),
        _ => grid_of(session, instance, task)?,
    };
    let mut given = instance.given(grid.lanes());
    given.take_over(&payload);
    let (group, lane) = grid.enter(&mut given, id)?;
    let check = if stage == Stage::Task { Check::Task } else { Check::Meshlet };
    let start = Start::Thread { stage: Some(stage.name().into()), id, task, draw: instance.draw_in_start(session) };
    Ok(Invocation::new(start, session.stage(stage)?, given, lane, check(instance.clone(), group)))
}

/// Any thread of a workgroup may write a vertex. This takes the one with the vertex's number, as is usual.
pub fn of_row<'a>(session: &mut Session<'a>, instance: &Instance, row: u32) -> Result<Invocation<'a>> {
    let table = instance.table(session, Stage::Mesh)?;
    let index = table.checked_row(session, Stage::Mesh, row)?;
    let (group, vertex) = (table.origin(index, 0), table.mesh.origin(index).map_or(0, |it| it.vertex));
    let size = Grid::new(session, Stage::Mesh, [1; 3])?.size;
    let local = place_in(size, u64::from(vertex) % volume(size));
    let id = std::array::from_fn(|axis| group[axis].saturating_mul(size[axis]).saturating_add(local[axis]));
    let tasks = if session.stage(Stage::Task).is_ok() { volume(instance.draw.groups).min(MOST_TASKS) } else { 1 };
    let (mut found, values) = (None, table.values(index));
    for task in (0..tasks).map(|number| place_in(instance.draw.groups, number)) {
        let mut invocation = match of_thread(session, instance, Stage::Mesh, id, task) {
            Err(Error::OutOfRange(_)) => continue,
            invocation => invocation?,
        };
        let is_its_own = tasks == 1 || {
            let mut outputs = session.run(&mut invocation)?.outputs;
            outputs.retain(|it| it.port.vertex == Some(vertex) && !is_per_primitive(&table.outputs, it.port.kind));
            Verdict::of(compare::with(&outputs, &values, |_| None)).matches == Some(true)
        };
        if is_its_own {
            found = Some(invocation);
            break;
        }
    }
    let mut invocation = found.ok_or_else(|| {
        Error::Unsupported(format!(
            "none of the first {tasks} tasks leads to that vertex; choose a thread and its task"
        ))
    })?;
    invocation.start = instance.start(session, Stage::Mesh, row);
    invocation
        .notes
        .push(format!("this is thread {},{},{}; others of its workgroup may write the vertex", id[0], id[1], id[2]));
    Ok(invocation)
}

const INDICES: [BuiltIn; 3] =
    [BuiltIn::PrimitivePointIndicesEXT, BuiltIn::PrimitiveLineIndicesEXT, BuiltIn::PrimitiveTriangleIndicesEXT];

fn is_per_primitive(columns: &[framelight_shader::patch::Output], kind: PortKind) -> bool {
    let mut ports = columns.iter().filter(|it| it.is_per_primitive).flat_map(|it| it.ports());
    matches!(kind, PortKind::BuiltIn { which, .. } if INDICES.contains(&which)) || ports.any(|port| port.kind == kind)
}

pub fn compare(session: &mut Session, instance: &Instance, group: [u32; 3], outcome: &Outcome) -> Result<Verdict> {
    let table = instance.table(session, Stage::Mesh)?;
    let (rows, corners) = (table.rows_of(group), table.mesh.shape.corners());
    let vertex_of = |row: usize| table.mesh.origin(row).map_or(0, |it| it.vertex);
    let mut elements = BTreeMap::<_, Vec<Output>>::new();
    for output in &outcome.outputs {
        let Some(number) = output.port.vertex else { continue };
        elements.entry((is_per_primitive(&table.outputs, output.port.kind), number)).or_default().push(output.clone());
    }
    // The workgroups of several tasks may have the same id, and their primitives then follow each other.
    let (has_task, mut outputs) = (session.stage(Stage::Task).is_ok(), Vec::new());
    let count = |which: bool| outcome.counts.get(usize::from(which)).copied().unwrap_or(0);
    for ((is_primitive, number), own) in elements.into_iter().filter(|((which, number), _)| *number < count(*which)) {
        let candidates: Vec<Values> = if is_primitive {
            let primitives = rows.chunks(corners).skip(number as usize).take(if has_task { usize::MAX } else { 1 });
            let values = |rows: &[usize]| {
                let indices = (0..)
                    .zip(rows)
                    .map(|(corner, row)| (built_in(INDICES[corners - 1], corner).kind, Value::uint(vertex_of(*row))));
                table.values(rows[0]).into_iter().chain(indices).collect()
            };
            primitives.map(values).collect()
        } else {
            rows.iter().filter(|row| vertex_of(**row) == number).map(|row| table.values(*row)).collect()
        };
        outputs.extend(compare::with_best(&own, &candidates));
    }
    if !has_task && table.mesh.is_complete {
        let [own, replayed] = [count(true), (rows.len() / corners) as u32].map(|count| Some(Value::uint(count)));
        outputs.insert(0, compare::traced("primitives", &[compare::Pair { own, replayed, channel: None }]));
    }
    Ok(Verdict::of(outputs))
}
