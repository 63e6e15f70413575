//! A vertex shader's invocation, and the rows of the mesh table as inputs and outputs.

use super::given::{Given, Value, Values};
use super::session::{Check, Invocation, Session, unreadable};
use crate::error::{Error, Result};
use crate::mesh::{self, buffers_of};
use framelight_model::mesh::{Attribute, Indices, Plan, SubDraw, attributes};
use framelight_protocol::{Mesh, MeshChoice, MeshStage, NumberKind, StageChoice, Start};
use framelight_shader::patch::{MeshletLog, Output};
use framelight_shader::run::{Port, PortKind};
use framelight_shader::spirv::BuiltIn;
use framelight_shader::{Scalar, ScalarKind, Stage, little_endian};

/// One instance of one of a call's draws, in one view.
#[derive(Clone)]
pub struct Instance {
    pub draw: SubDraw,
    pub index: u32,
    view: Option<u32>,
}

/// What a stage put out on the GPU.
pub struct Table {
    pub mesh: Mesh,
    /// One for each of the first columns.
    pub outputs: Vec<Output>,
}

impl Instance {
    /// The call's draws and views.
    pub fn draws(session: &mut Session) -> Result<Plan> {
        let choice = MeshChoice { stage: StageChoice::Rasterised, ..MeshChoice::default() };
        let (plan, mesh) = Plan::new(session.cursor, choice, &mut buffers_of(session.replay))?;
        mesh.problem.map_or(Ok(plan), Err)
    }

    /// A `draw` of 0 stands for the first that makes anything. Of generated commands, it has already chosen the sequence.
    pub fn find(session: &mut Session, draw: u32, index: Option<u32>, view: Option<u32>) -> Result<Self> {
        let (plan, event) = (Self::draws(session)?, session.number());
        let number = if session.sequence.is_some() { 0 } else { draw };
        let found = if number == 0 { plan.draws.first().map(|it| it.number) } else { Some(number) };
        let draw = found.and_then(|number| plan.all.get(number as usize)).cloned().ok_or_else(|| {
            Error::OutOfRange(match number {
                0 => format!("event {event} draws nothing, so no shader runs"),
                _ => format!("event {event} has no draw {number}: it makes {}, counting from 0", plan.all.len()),
            })
        })?;
        let (instances, is_mesh) = (&draw.instances, draw.groups != [0; 3]);
        let index = index.unwrap_or(instances.start);
        if !is_mesh && !instances.contains(&index) {
            let range = instances.clone().last().map_or("none".into(), |last| format!("{} to {last}", instances.start));
            return Err(Error::OutOfRange(format!("event {event} has no instance {index}; it has {range}")));
        }
        let view = plan.views.iter().copied().find(|it| view.is_none_or(|view| it.unwrap_or(0) == view));
        let view = view.ok_or_else(|| Error::OutOfRange(format!("event {event} does not draw that view")))?;
        Ok(Self { draw, index, view })
    }

    pub fn draw_in_start(&self, session: &Session) -> u32 {
        session.sequence.unwrap_or(self.draw.number)
    }

    pub fn start(&self, session: &Session, stage: Stage, row: u32) -> Start {
        let (draw, view) = (self.draw_in_start(session), self.view);
        Start::Vertex { stage: stage.name().into(), row, instance: Some(self.index), draw, view }
    }

    /// With the built-ins that every stage may read.
    pub fn given(&self, lanes: usize) -> Given {
        let mut given = Given::new(lanes);
        given.set_built_in(None, BuiltIn::ViewIndex, &[self.view.unwrap_or(0)]);
        given.set_built_in(None, BuiltIn::DrawIndex, &[self.draw.number]);
        given
    }

    pub fn table(&self, session: &mut Session, stage: Stage) -> Result<Table> {
        let outputs = session.code(stage)?.outputs().map_err(unreadable)?;
        let (named, outputs) = match stage {
            Stage::Vertex => (MeshStage::Vertex, outputs.list),
            Stage::TessellationEvaluation => (MeshStage::Tessellation, outputs.list),
            Stage::Geometry => (MeshStage::Geometry, outputs.list),
            _ => {
                let log = MeshletLog::new(outputs);
                (MeshStage::Mesh, [log.per_vertex, log.per_primitive].concat())
            }
        };
        let choice = MeshChoice {
            stage: StageChoice::Named(named),
            draw: Some(self.draw.number),
            instance: (stage != Stage::Mesh).then_some(self.index),
            view: self.view,
            ..MeshChoice::default()
        };
        let mut mesh = mesh::read_to_debug(session.replay, session.variants, session.cursor, choice, session.job)?;
        mesh.problem.take().map_or(Ok(Table { mesh, outputs }), Err)
    }

    /// The vertex index at each position, or `None` for a restart.
    pub fn vertices(&self, session: &mut Session) -> Result<Vec<Option<u32>>> {
        let indices = Indices::read(session.cursor, std::slice::from_ref(&self.draw), &mut buffers_of(session.replay))?;
        Ok(indices.vertices(&self.draw))
    }
}

pub fn no_such_row(session: &Session, stage: Stage, row: u32, count: usize) -> Error {
    let (event, name) = (session.number(), stage.name());
    Error::OutOfRange(format!("event {event} has no vertex {row} at its {name} stage: it has {count}, counting from 0"))
}

impl Table {
    fn words(&self, row: usize, column: usize) -> Vec<u32> {
        let Some(column) = self.mesh.columns.get(column) else { return Vec::new() };
        let start = (row * self.mesh.row_words + column.offset) * 4;
        let bytes = self.mesh.values.get(start..start + column.words() * 4).unwrap_or_default();
        bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
    }

    pub fn values(&self, row: usize) -> Values {
        let scalars = self.outputs.iter().enumerate().flat_map(|(column, it)| it.scalars(&self.words(row, column)));
        scalars.map(|(port, scalar, bits)| (port.kind, Value { scalar, bits })).collect()
    }

    /// A column after the outputs: first the input primitive or the workgroup, then the tessellation coordinates.
    pub fn origin(&self, row: usize, column: usize) -> [u32; 3] {
        let words = self.words(row, self.outputs.len() + column);
        std::array::from_fn(|index| words.get(index).copied().unwrap_or(0))
    }

    /// Those that come from this primitive or workgroup.
    pub fn rows_of(&self, origin: [u32; 3]) -> Vec<usize> {
        (0..self.mesh.row_count()).filter(|row| self.origin(*row, 0) == origin).collect()
    }

    pub fn checked_row(&self, session: &Session, stage: Stage, row: u32) -> Result<usize> {
        let count = self.mesh.row_count();
        Some(row as usize).filter(|row| *row < count).ok_or_else(|| no_such_row(session, stage, row, count))
    }
}

pub fn invocation<'a>(session: &mut Session<'a>, instance: &Instance, row: u32) -> Result<Invocation<'a>> {
    let draw = &instance.draw;
    if row >= draw.count {
        return Err(no_such_row(session, Stage::Vertex, row, draw.count as usize));
    }
    let one = SubDraw { first: draw.first.wrapping_add(row), count: 1, ..draw.clone() };
    let indices = Indices::read(session.cursor, std::slice::from_ref(&one), &mut buffers_of(session.replay))?;
    let restart = || Error::OutOfRange(format!("index {row} restarts the primitive, so no shader runs for it"));
    let vertex = indices.vertices(&one).into_iter().flatten().next().ok_or_else(restart)?;
    let (mut given, mut notes) = (instance.given(1), Vec::new());
    for (which, number) in [
        (BuiltIn::VertexIndex, vertex),
        (BuiltIn::InstanceIndex, instance.index),
        (BuiltIn::BaseVertex, if indices.is_indexed() { draw.base_vertex.cast_unsigned() } else { draw.first }),
        (BuiltIn::BaseInstance, draw.instances.start),
    ] {
        given.set_built_in(None, which, &[number]);
    }
    for attribute in attributes(session.cursor)? {
        let element = attribute.element(vertex, instance.index, draw.instances.start);
        let fetcher = attribute.fetcher(session.cursor, element..=element, &mut buffers_of(session.replay))?;
        let mut bytes = vec![0; attribute.column.words() * 4];
        if !fetcher.fetch(element, &mut bytes) && attribute.is_read {
            notes.push(format!("{} lies outside its buffer, or none is bound; it reads as 0", attribute.column.name));
        }
        set_attribute(&mut given, &attribute, &bytes);
    }
    let (start, check) = (instance.start(session, Stage::Vertex, row), Check::Row(instance.clone(), row));
    Ok(Invocation { notes, ..Invocation::new(start, session.stage(Stage::Vertex)?, given, 0, check) })
}

fn set_attribute(given: &mut Given, attribute: &Attribute, bytes: &[u8]) {
    let (column, width) = (&attribute.column, attribute.column.kind.words() as u32);
    let (kind, one) = match column.kind {
        NumberKind::F32 | NumberKind::F64 => (ScalarKind::Float, 1f32.to_bits()),
        NumberKind::I32 | NumberKind::I64 => (ScalarKind::Int, 1),
        NumberKind::U32 | NumberKind::U64 => (ScalarKind::Uint, 1),
    };
    let stored = bytes.chunks_exact(width as usize * 4).map(little_endian);
    // Formats of 64 bits have no defaults for the components that they lack.
    let defaults = [0, 0, 0, one].into_iter().skip(column.components).filter(|_| width == 1).map(u64::from);
    for (index, bits) in (0..).zip(stored.chain(defaults)) {
        let (location, component) = (column.location.unwrap_or(0) + index * width / 4, index * width % 4);
        let port = Port { kind: PortKind::Location { location, component, index: 0 }, vertex: None };
        given.set(None, port, Value { scalar: Scalar { kind, bytes: width * 4 }, bits });
    }
}

pub fn replayed(session: &mut Session, instance: &Instance, row: u32) -> Result<Values> {
    let table = instance.table(session, Stage::Vertex)?;
    Ok(table.values(table.checked_row(session, Stage::Vertex, row)?))
}
