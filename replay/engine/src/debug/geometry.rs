//! A geometry shader's invocation, with the GPU's vertices from the stage before.

use super::compare::{self, Verdict};
use super::given::Values;
use super::session::{Check, Invocation, Session};
use super::vertex::{Instance, Table};
use crate::error::{Error, Result};
use framelight_model::bound::Setting;
use framelight_model::mesh::input_primitives;
use framelight_protocol::{Data, Start, TracedOutput};
use framelight_shader::Stage::{self, Geometry};
use framelight_shader::run::{Outcome, Output};
use framelight_shader::spirv::{BuiltIn, ExecutionMode};

const MOST_INVOCATIONS: u32 = 1024;

/// The GPU's corners, from an invocation's first to the last of its input primitive.
#[derive(Default)]
pub struct Emitted {
    rows: Vec<Values>,
    corners: usize,
    /// No later invocation has the same input primitive, so all the rows are its own.
    is_last: bool,
}

/// What goes into the shader in one instance, and what comes out.
pub struct Feed {
    instance: Instance,
    input: Table,
    output: Table,
    /// Each with its `gl_PrimitiveIDIn`, which the pieces of a patch share, and its rows of `input`.
    pub primitives: Vec<(u32, Vec<u32>)>,
    pub invocations: u32,
}

impl Feed {
    pub fn read(session: &mut Session, instance: &Instance) -> Result<Self> {
        let is_tessellated = session.stage(Stage::TessellationEvaluation).is_ok();
        let input =
            instance.table(session, if is_tessellated { Stage::TessellationEvaluation } else { Stage::Vertex })?;
        let primitives = if is_tessellated {
            let rows =
                (0..input.mesh.primitive_count()).map(|it| input.mesh.primitive(it).map(|row| row as u32).collect());
            rows.map(|rows: Vec<u32>| (input.origin(rows[0] as usize, 0)[0], rows)).collect()
        } else {
            (0..).zip(input_primitives(session.cursor, &instance.vertices(session)?)).collect()
        };
        let invocations = session.mode(Geometry, ExecutionMode::Invocations).unwrap_or(1).max(1);
        if invocations > MOST_INVOCATIONS {
            return Err(Error::Damaged(format!(
                "a geometry shader has {invocations} invocations, more than any device runs"
            )));
        }
        Ok(Self {
            instance: instance.clone(),
            output: instance.table(session, Geometry)?,
            input,
            primitives,
            invocations,
        })
    }

    /// Of each primitive that comes out.
    pub fn corners(&self) -> usize {
        self.output.mesh.shape.corners()
    }

    /// With nothing to check it against.
    pub fn invocation<'a>(&self, session: &Session<'a>, primitive: u32, number: u32) -> Result<Invocation<'a>> {
        let ((id, rows), mut given) = (&self.primitives[primitive as usize], self.instance.given(1));
        (0..).zip(rows).for_each(|(vertex, row)| given.set_vertex(vertex, self.input.values(*row as usize)));
        given.set_built_in(None, BuiltIn::PrimitiveId, &[*id]);
        given.set_built_in(None, BuiltIn::InvocationId, &[number]);
        let id = [primitive, number, self.instance.index];
        let start = Start::Thread {
            stage: Some(Geometry.name().into()),
            id,
            task: [0; 3],
            draw: self.instance.draw_in_start(session),
        };
        Ok(Invocation::new(start, session.stage(Geometry)?, given, 0, Check::Emitted(Emitted::default())))
    }

    /// Runs those with this `gl_PrimitiveIDIn` in order, until `is_wanted` takes one by its primitive, its number and
    /// how many corners have been made with its own. Failing that, it is the last.
    fn find<'a>(
        &self,
        session: &mut Session<'a>,
        id: u32,
        is_wanted: impl Fn([u32; 2], Option<usize>) -> bool,
    ) -> Result<Invocation<'a>> {
        let pieces = (0..).zip(&self.primitives).filter(|(_, it)| it.0 == id);
        let all: Vec<_> =
            pieces.flat_map(|(piece, _)| (0..self.invocations).map(move |number| [piece, number])).collect();
        let (corners, mut made) = (self.corners(), 0);
        for (position, &[piece, number]) in all.iter().enumerate() {
            let (mut invocation, is_last) = (self.invocation(session, piece, number)?, position + 1 == all.len());
            if !is_last && !is_wanted([piece, number], None) {
                let outcome = session.run_to_end(&mut invocation)?;
                let own = corners * primitives_of(session, &outcome, corners).1;
                if !is_wanted([piece, number], Some(made + own)) {
                    made += own;
                    continue;
                }
            }
            let rows = self.output.rows_of([id, 0, 0]).into_iter().skip(made).map(|row| self.output.values(row));
            invocation.check = Check::Emitted(Emitted { rows: rows.collect(), corners, is_last });
            return Ok(invocation);
        }
        Err(Error::Unsupported(format!("the GPU names a primitive {id}, which the draw does not have")))
    }
}

pub fn of_row<'a>(session: &mut Session<'a>, instance: &Instance, row: u32) -> Result<Invocation<'a>> {
    let feed = Feed::read(session, instance)?;
    let index = feed.output.checked_row(session, Geometry, row)?;
    let origin = feed.output.origin(index, 0);
    let corner = feed.output.rows_of(origin).partition_point(|other| *other < index);
    let invocation = feed.find(session, origin[0], |_, made| made.is_some_and(|made| made > corner))?;
    Ok(Invocation { start: instance.start(session, Geometry, row), ..invocation })
}

/// One that emits nothing has no row, so it is named by its input primitive, its number and its instance.
pub fn of_thread<'a>(
    session: &mut Session<'a>,
    draw: u32,
    [primitive, number, instance]: [u32; 3],
) -> Result<Invocation<'a>> {
    let instance = Instance::find(session, draw, Some(instance).filter(|it| *it > 0), None)?;
    let feed = Feed::read(session, &instance)?;
    let Some((id, _)) = feed.primitives.get(primitive as usize).filter(|_| number < feed.invocations) else {
        return Err(Error::OutOfRange(format!(
            "event {} has no invocation {number} of primitive {primitive}: it has {} of each of {}, counting from 0",
            session.number(),
            feed.invocations,
            feed.primitives.len()
        )));
    };
    feed.find(session, *id, |other, _| other == [primitive, number])
}

/// For each entry of `emitted`, the first rasterised primitive that it is a corner of; and how many there are.
fn primitives_of(session: &Session, outcome: &Outcome, corners: usize) -> (Vec<Option<usize>>, usize) {
    let rasterised = session.cursor.fixed().get(Setting::RasterizationStream).u32();
    let (mut owners, mut strip, mut count) = (vec![None; outcome.emitted.len()], Vec::new(), 0);
    for (index, (_, vertex)) in outcome.emitted.iter().enumerate().filter(|(_, it)| it.0 == rasterised) {
        if vertex.is_none() {
            strip.clear();
            continue;
        }
        strip.push(index);
        if let Some(first) = strip.len().checked_sub(corners) {
            strip[first..].iter().for_each(|corner| _ = owners[*corner].get_or_insert(count));
            count += 1;
        }
    }
    (owners, count)
}

/// `translate` gives one of the GPU's vertices the ports that the outputs have.
pub fn compare(
    session: &Session,
    gpu: &Emitted,
    outcome: &Outcome,
    translate: impl Fn(&Session, &[Output], &Values) -> Values,
) -> Verdict {
    let (owners, count) = primitives_of(session, outcome, gpu.corners);
    let replayed = gpu.rows.len() / gpu.corners;
    let is_known = gpu.is_last || replayed < count;
    let mut outputs = vec![TracedOutput {
        name: "primitives".into(),
        value: Data::Uint(count as u64),
        replayed: is_known.then_some(Data::Uint(replayed as u64)),
        matches: is_known.then_some(replayed == count),
        leeway: None,
    }];
    let vertices =
        outcome.emitted.iter().zip(owners).filter_map(|((_, vertex), owner)| Some((vertex.as_ref()?, owner)));
    for (number, (vertex, owner)) in vertices.enumerate() {
        let rows = owner.and_then(|primitive| gpu.rows.chunks(gpu.corners).nth(primitive)).unwrap_or_default();
        let rows: Vec<_> = rows.iter().map(|row| translate(session, vertex, row)).collect();
        let named = |it: TracedOutput| TracedOutput { name: format!("emitted[{number}].{}", it.name), ..it };
        outputs.extend(compare::with_best(vertex, &rows).into_iter().map(named));
    }
    Verdict::of(outputs)
}
