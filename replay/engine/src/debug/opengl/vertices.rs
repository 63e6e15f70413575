//! The inputs of the stages before the rasteriser.

use super::linking::{Linked, first_location};
use super::{has_stage, with_authors_code};
use crate::debug::given::{Value, Values, built_in};
use crate::debug::session::{Invocation, Session};
use crate::debug::vertex::{self, Instance};
use crate::debug::{geometry, tessellation};
use crate::error::{Error, Result};
use crate::mesh::buffers_of;
use framelight_model::mesh::{Indices, attributes, input_primitives};
use framelight_protocol::Start;
use framelight_schema::f;
use framelight_shader::Stage;
use framelight_shader::run::{Outcome, Output, Port, PortKind};
use framelight_shader::spirv::{BuiltIn, Decoration, Op};

/// Beyond the vertex attributes of any device.
const MOST_LOCATIONS: usize = 256;

/// Where Zink pushes `gl_DrawID` when it makes a Vulkan draw of each of a call's draws.
const PUSHED_DRAW_ID: std::ops::Range<usize> = 4..8;

fn port(location: u32, component: u32) -> Port {
    Port { kind: PortKind::Location { location, component, index: 0 }, vertex: None }
}

fn number(invocation: &Invocation, which: BuiltIn) -> u32 {
    invocation.given.get(0, built_in(which, 0)).map_or(0, |value| value.bits as u32)
}

pub fn give_attributes(session: &Session, linked: &Linked, invocation: &mut Invocation) -> Result<()> {
    let (inputs, zinks) = (&linked.code.interface.inputs, invocation.given.clone());
    let logged = session.capture.gl_state(session.cursor.event()).map_or(&[][..], |state| &state.attributes);
    // Each column that the program reads: its location in OpenGL, its input, and its place in that.
    let mut columns = Vec::new();
    for (position, input) in inputs.iter().enumerate() {
        let own = logged.iter().filter(|it| it.name.split('[').next() == Some(input.name.as_str()));
        let first = own.filter_map(|it| u32::try_from(it.location).ok()).min();
        let used = |first: u32| input.used.iter().map(move |column| (first.saturating_add(*column), position, *column));
        columns.extend(first.into_iter().flat_map(used));
    }
    columns.sort_unstable();
    // Mesa numbers them again without gaps, and leaves out those that it finds to be of no use.
    let described = attributes(session.cursor)?;
    let variables = &session.capture.reflection(invocation.shape.stage).inputs;
    let by_name = |location: u32, position: usize, column: u32| {
        let named = |name: &str| {
            let own = variables.iter().filter(|it| it.name == name);
            own.flat_map(|it| it.location..it.location.saturating_add(it.ty.locations()))
                .take(MOST_LOCATIONS)
                .collect::<Vec<_>>()
        };
        let (input, generic) = (&inputs[position], named(&format!("VERT_ATTRIB_GENERIC{location}")));
        let all = named(&input.name);
        let rank = match all.len() {
            count if count == input.variations.len() => Some(column as usize),
            count => input.used.iter().position(|it| *it == column).filter(|_| count == input.used.len()),
        };
        rank.and_then(|rank| all.get(rank)).or(generic.first()).copied()
    };
    invocation.given.keep_only_built_ins();
    for (rank, &(location, position, column)) in columns.iter().enumerate() {
        let in_order = described.get(rank).filter(|_| described.len() == columns.len());
        let Some(source) = in_order.and_then(|it| it.column.location).or_else(|| by_name(location, position, column))
        else {
            let name = &inputs[position].name;
            invocation
                .notes
                .push(format!("Mesa found no use for attribute {name}, or for a part of it, so that is undefined"));
            continue;
        };
        for component in 0..4 {
            let (from, to) = (port(source, component), port(first_location(position) + column, component));
            zinks.get(0, from).into_iter().for_each(|value| invocation.given.set(None, to, value));
        }
    }
    let [vertex, instance, first] =
        [BuiltIn::VertexIndex, BuiltIn::InstanceIndex, BuiltIn::BaseInstance].map(|it| number(invocation, it));
    invocation.given.set_built_in(None, BuiltIn::VertexId, &[vertex]);
    invocation.given.set_built_in(None, BuiltIn::InstanceId, &[instance.wrapping_sub(first)]);
    let call = session.cursor.action();
    if call.is_some_and(|call| !call.get(f::firstVertex).is_null() || !call.get(f::pVertexInfo).is_null()) {
        invocation.given.set_built_in(None, BuiltIn::BaseVertex, &[0]);
    }
    let is_draw_index = |it: &framelight_shader::Instruction| {
        it.op == Some(Op::Decorate) && it.rest(1) == [Decoration::BuiltIn as u32, BuiltIn::DrawIndex as u32]
    };
    if !framelight_shader::instructions(session.code(Stage::Vertex)?.words).any(|it| is_draw_index(&it))
        && let Some(bytes) = session.cursor.bind_point().and_then(|point| point.push_constants.get(PUSHED_DRAW_ID))
    {
        invocation.given.set_built_in(None, BuiltIn::DrawIndex, &[framelight_shader::little_endian(bytes) as u32]);
    }
    Ok(())
}

/// For a tessellation or geometry shader.
pub fn give_primitive(session: &mut Session, invocation: &mut Invocation) -> Result<()> {
    let instance = match invocation.start {
        Start::Vertex { draw, instance, view, .. } => Instance::find(session, draw, instance, view)?,
        Start::Thread { draw, id, .. } => Instance::find(session, draw, Some(id[2]), None)?,
        _ => return Err(Error::Internal("an invocation has no instance".into())),
    };
    let primitive = number(invocation, BuiltIn::PrimitiveId);
    invocation.given.keep_only_built_ins();
    if invocation.shape.stage.stage == Stage::TessellationEvaluation && has_stage(session, Stage::TessellationControl) {
        let control =
            tessellation::control(session, &instance, primitive.saturating_mul(tessellation::patch_size(session)))?;
        invocation.given.take_over(&run_authors(session, control)?.outputs);
        return Ok(());
    }
    for (corner, row) in (0..).zip(rows_of(session, &instance, primitive)?) {
        let before = vertex::invocation(session, &instance, row)?;
        invocation.given.set_vertex(corner, values(&run_authors(session, before)?.outputs));
    }
    Ok(())
}

/// How many primitives an instance of each of the call's earlier draws has.
pub fn primitives_before(session: &mut Session, instance: &Instance) -> Result<u32> {
    let mut earlier = Instance::draws(session)?.draws;
    earlier.retain(|draw| draw.number < instance.draw.number);
    let indices = Indices::read(session.cursor, &earlier, &mut buffers_of(session.replay))?;
    Ok(earlier.iter().map(|draw| input_primitives(session.cursor, &indices.vertices(draw)).len() as u32).sum())
}

fn rows_of(session: &mut Session, instance: &Instance, primitive: u32) -> Result<Vec<u32>> {
    let mut all = input_primitives(session.cursor, &instance.vertices(session)?).into_iter();
    let missing = || Error::Unsupported(format!("the GPU names a primitive {primitive}, which the draw does not have"));
    all.nth(primitive as usize).ok_or_else(missing)
}

fn run_authors<'a>(session: &mut Session<'a>, invocation: Invocation<'a>) -> Result<Outcome> {
    let mut invocation = with_authors_code(session, invocation)?;
    session.run_to_end(&mut invocation)
}

fn values(outputs: &[Output]) -> Values {
    outputs.iter().filter_map(|it| Some((it.port.kind, Value { scalar: it.scalar, bits: it.bits? }))).collect()
}

/// A vertex as it reaches the rasteriser.
#[derive(Clone)]
pub struct Corner {
    /// It ascends in the order in which the vertices were given.
    pub order: usize,
    pub zinks: Values,
    pub authors: Values,
}

/// Runs both shaders.
fn both<'a>(session: &mut Session<'a>, mut invocation: Invocation<'a>) -> Result<[Outcome; 2]> {
    Ok([session.run_to_end(&mut invocation)?, run_authors(session, invocation)?])
}

fn corner<'a>(session: &mut Session<'a>, order: usize, invocation: Invocation<'a>) -> Result<Corner> {
    let [zinks, authors] = both(session, invocation)?.map(|outcome| values(&outcome.outputs));
    Ok(Corner { order, zinks, authors })
}

/// The points, lines or triangles that come of one input primitive. Of a patch's many, only the one that `misfit`
/// rates lowest is worked out.
pub fn rasterised(
    session: &mut Session,
    instance: &Instance,
    primitive: u32,
    misfit: impl Fn(&[Values]) -> f64,
) -> Result<Vec<Vec<Corner>>> {
    if has_stage(session, Stage::Geometry) {
        return emitted(session, instance, primitive);
    }
    if has_stage(session, Stage::TessellationEvaluation) {
        let table = instance.table(session, Stage::TessellationEvaluation)?;
        let pieces = (0..table.mesh.primitive_count()).map(|it| table.mesh.primitive(it).collect::<Vec<_>>());
        let own = pieces.filter(|rows| rows.first().is_some_and(|row| table.origin(*row, 0)[0] == primitive));
        let rated = own.map(|rows| (misfit(&rows.iter().map(|row| table.values(*row)).collect::<Vec<_>>()), rows));
        let Some((_, rows)) = rated.min_by(|a, b| a.0.total_cmp(&b.0)) else { return Ok(Vec::new()) };
        let corners = rows.into_iter().map(|row| {
            let invocation = tessellation::of_row(session, instance, &table, row)?;
            corner(session, row, invocation)
        });
        return Ok(vec![corners.collect::<Result<_>>()?]);
    }
    let corners = rows_of(session, instance, primitive)?.into_iter().map(|row| {
        let invocation = vertex::invocation(session, instance, row)?;
        corner(session, row as usize, invocation)
    });
    let corners = corners.collect::<Result<Vec<_>>>()?;
    let shapes: &[&[usize]] = match corners.len() {
        // Zink draws quads as lines with adjacency, through a geometry shader of its own.
        4 if session.stage(Stage::Geometry).is_ok() => &[&[0, 1, 2], &[0, 2, 3], &[0, 1, 3], &[1, 2, 3]],
        4 => &[&[1, 2]],
        6 => &[&[0, 2, 4]],
        _ => return Ok(vec![corners]),
    };
    Ok(shapes.iter().map(|shape| shape.iter().map(|index| corners[*index].clone()).collect()).collect())
}

fn emitted(session: &mut Session, instance: &Instance, primitive: u32) -> Result<Vec<Vec<Corner>>> {
    let (feed, mut shapes) = (geometry::Feed::read(session, instance)?, Vec::new());
    for number in (0..feed.invocations).filter(|_| (primitive as usize) < feed.primitives.len()) {
        let invocation = feed.invocation(session, primitive, number)?;
        let [zinks, authors] = both(session, invocation)?.map(|outcome| outcome.emitted);
        let mut zinks = zinks.iter().filter(|it| it.0 == 0).filter_map(|it| it.1.as_deref());
        let authors: Vec<_> = authors.iter().filter(|it| it.0 == 0).map(|it| it.1.as_deref()).collect();
        for strip in authors.split(Option::is_none) {
            let pairs = strip.iter().flatten().zip(&mut zinks).enumerate();
            let corner = |(order, (own, other)): (usize, (&&[Output], &[Output]))| Corner {
                order,
                zinks: values(other),
                authors: values(own),
            };
            shapes.extend(pairs.map(corner).collect::<Vec<_>>().windows(feed.corners()).map(<[Corner]>::to_vec));
        }
    }
    Ok(shapes)
}
