//! A stage's inputs and outputs, scalar by scalar.

use super::machine::Machine;
use super::program::{Program, Ty, Variable, too_large};
use super::value::{Pointer, Raw, State, Value};
use super::{Interpolation, Output, Port, PortKind, Result};
use crate::{Scalar, Stage};
use spirv::{BuiltIn, Decoration, StorageClass};

/// Of one variable, and of all outputs. A mesh shader has the most, some tens of thousands.
const MOST_PORTS: u64 = 1 << 18;

/// Walks one variable's type.
struct Walk<'p> {
    program: &'p Program<'p>,
    path: Vec<u32>,
    /// That of the next scalar.
    port: Port,
    found: Vec<(Vec<u32>, Port, Scalar)>,
}

impl Walk<'_> {
    fn start_at(&mut self, decoration: impl Fn(Decoration) -> Option<u32>) {
        if let Some(which) = decoration(Decoration::BuiltIn).and_then(BuiltIn::from_u32) {
            self.port.kind = PortKind::BuiltIn { which, element: 0 };
        } else if let Some(location) = decoration(Decoration::Location) {
            let [component, index] = [Decoration::Component, Decoration::Index].map(|it| decoration(it).unwrap_or(0));
            self.port.kind = PortKind::Location { location, component, index };
        }
    }

    fn visit(&mut self, ty: u32) -> Result<()> {
        let (program, before) = (self.program, self.port.kind);
        match program.ty(ty) {
            Ty::Scalar(scalar) => self.add(*scalar),
            declared => {
                for index in 0..program.length(ty).unwrap_or(0) {
                    self.path.push(index);
                    match (declared, program.part(ty, index)?) {
                        (Ty::Vector(..), part) if let Ty::Scalar(scalar) = program.ty(part) => self.add(*scalar),
                        (_, part) => {
                            self.start_at(|decoration| program.declared.member_decoration(ty, index, decoration));
                            self.visit(part)?;
                        }
                    }
                    self.path.pop();
                }
            }
        }
        // Each scalar or vector of a larger whole starts a location, at the same component.
        if let (Ty::Scalar(_) | Ty::Vector(..), PortKind::Location { location, component, .. }) =
            (program.ty(ty), &mut self.port.kind)
            && let PortKind::Location { component: first, .. } = before
        {
            (*location, *component) = (location.saturating_add(u32::from(*component > 0)), first);
        }
        Ok(())
    }

    fn add(&mut self, scalar: Scalar) {
        self.found.push((self.path.clone(), self.port, scalar));
        match &mut self.port.kind {
            PortKind::BuiltIn { element, .. } | PortKind::Payload(element) => *element += 1,
            PortKind::Location { location, component, .. } => {
                let next = *component % 4 + scalar.bytes.div_ceil(4);
                (*location, *component) = (location.saturating_add(next / 4), next % 4);
            }
        }
    }
}

impl Machine<'_> {
    /// Whether a variable is an array with an element for each vertex or primitive.
    fn is_arrayed(&self, variable: &Variable) -> bool {
        let (program, is_input) = (self.program, variable.class == StorageClass::Input);
        let Ty::Array(element, _) = *program.ty(variable.ty) else { return false };
        let is_patch = program.has(variable.id, Decoration::Patch)
            || program.declared.member_decoration(element, 0, Decoration::Patch).is_some();
        let built_in = program.declared.decoration(variable.id, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
        let is_per_vertex = !is_patch && !matches!(built_in, Some(BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner));
        match self.launch.entry.stage {
            Stage::TessellationControl => is_per_vertex,
            Stage::TessellationEvaluation | Stage::Geometry => is_input && is_per_vertex,
            Stage::Mesh => variable.class == StorageClass::Output,
            _ => program.has(variable.id, Decoration::PerVertexKHR),
        }
    }

    /// Each scalar's path in the variable, its port and its type.
    fn ports(&self, variable: &Variable) -> Result<Vec<(Vec<u32>, Port, Scalar)>> {
        let program = self.program;
        if program.parts(variable.ty) > MOST_PORTS {
            return Err(too_large());
        }
        let kind = match variable.class {
            StorageClass::TaskPayloadWorkgroupEXT => PortKind::Payload(0),
            _ => PortKind::Location { location: 0, component: 0, index: 0 },
        };
        let mut walk = Walk { program, path: Vec::new(), port: Port { kind, vertex: None }, found: Vec::new() };
        walk.start_at(|decoration| program.declared.decoration(variable.id, decoration));
        let linked = self.launch.linkage.and_then(|linkage| linkage.locations.get(&variable.id));
        if let (PortKind::Location { location, .. }, Some(linked)) = (&mut walk.port.kind, linked) {
            *location = *linked;
        }
        if !self.is_arrayed(variable) {
            return walk.visit(variable.ty).map(|()| walk.found);
        }
        let kind = walk.port.kind;
        for vertex in 0..program.length(variable.ty).unwrap_or(0) {
            (walk.path, walk.port) = (vec![vertex], Port { kind, vertex: Some(vertex) });
            walk.visit(program.part(variable.ty, vertex)?)?;
        }
        Ok(walk.found)
    }

    pub(super) fn read_input(&mut self, lane: usize, variable: &Variable) -> Result<Value> {
        let (program, mut ports) = (self.program, self.ports(variable)?.into_iter());
        program.build(variable.ty, &mut |scalar| {
            let Some((_, port, _)) = ports.next() else { return Ok((Raw::Bits(0), State::Unset)) };
            let bits = match self.own_input(lane, port.kind) {
                Some(bits) => Some(bits),
                None => self.inputs.input(lane, port, scalar)?,
            };
            Ok(bits.map_or((Raw::Bits(0), State::Unset), |bits| (Raw::Bits(bits), State::Defined)))
        })
    }

    fn own_input(&self, lane: usize, port: PortKind) -> Option<u64> {
        let PortKind::BuiltIn { which, element } = port else { return None };
        let size = self.subgroup_size();
        let (own, all) = (1u128 << (lane % size), u128::MAX >> (128 - size));
        let word = |mask: u128| ((mask & all) >> (32 * (element % 4))) as u64;
        Some(match which {
            BuiltIn::HelperInvocation => self.lanes[lane].is_helper.into(),
            BuiltIn::SubgroupSize => size as u64,
            BuiltIn::SubgroupId => (lane / size) as u64,
            BuiltIn::NumSubgroups => self.launch.lanes.div_ceil(size) as u64,
            BuiltIn::SubgroupLocalInvocationId => (lane % size) as u64,
            BuiltIn::SubgroupEqMask => word(own),
            BuiltIn::SubgroupLtMask => word(own - 1),
            BuiltIn::SubgroupLeMask => word(own | (own - 1)),
            BuiltIn::SubgroupGeMask => word(!(own - 1)),
            BuiltIn::SubgroupGtMask => word(!(own | (own - 1))),
            _ => return None,
        })
    }

    pub(super) fn interpolate(&mut self, lane: usize, input: &Pointer, at: Interpolation) -> Result<Value> {
        let ports = self.ports(self.program.variable(input.root)?.1)?;
        let ports = ports.into_iter().filter(|(path, ..)| path.starts_with(&input.path));
        let bits = ports.map(|(_, port, scalar)| self.inputs.interpolated(lane, port, scalar, at).map(Raw::Bits));
        let bits = bits.collect::<Result<Vec<_>>>()?;
        self.program.build_from(input.ty, bits, State::Defined)
    }

    pub(super) fn outputs(&mut self, lane: usize) -> Result<Vec<Output>> {
        let (program, launch, mut outputs) = (self.program, self.launch, Vec::new());
        for variable in &program.variables {
            let is_output = match variable.class {
                StorageClass::Output => launch.entry.interface.contains(&variable.id),
                class => class == StorageClass::TaskPayloadWorkgroupEXT && launch.entry.stage == Stage::Task,
            };
            for (path, port, scalar) in if is_output { self.ports(variable)? } else { Vec::new() } {
                let bits = self.cell(lane, variable.id)?.at(&path).and_then(|it| it.number().ok()?.known_bits());
                outputs.push(Output { port, name: program.name_of(variable.id, &path), scalar, bits });
            }
            if outputs.len() as u64 > MOST_PORTS {
                return Err(too_large());
            }
        }
        Ok(outputs)
    }
}
