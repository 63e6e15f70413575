//! Ties the names in the author's shader to the logged uniforms, to Zink's descriptors and to the stage before.

use super::stage_before;
use crate::debug::given::{FLOAT, Value};
use crate::debug::session::{Session, unreadable};
use crate::error::Result;
use framelight_model::BoundBinding;
use framelight_shader::opengl::{Block, Compiled, Uniform};
use framelight_shader::patch::Slot;
use framelight_shader::run::Linkage;
use framelight_shader::{Scalar, ScalarKind, Stage};
use framelight_state::descriptors::{Descriptor, kind};
use framelight_state::gl;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use std::sync::Arc;

/// Each input and output has this many locations to itself, as glslang's numbers do not match between stages.
pub const LOCATIONS: u32 = 1024;
/// Where the inputs start that nothing feeds.
const UNFED: usize = 1 << 16;
/// What Zink calls the buffer of the uniforms outside blocks.
const LOOSE_UNIFORMS: &str = "uniform_0";
const MOST_NAMED: usize = 4;

/// One stage of one event.
pub struct Linked {
    pub code: Arc<Compiled>,
    pub linkage: Linkage,
    pub notes: Vec<String>,
}

/// That of the input or output with this position in its interface.
pub fn first_location(position: usize) -> u32 {
    (position as u32 + 1) * LOCATIONS
}

fn code_of(session: &Session, stage: Stage) -> Result<Arc<Compiled>> {
    let name = stage.name();
    let code = session.capture.gl_code(session.cursor.event(), stage);
    let code = code.ok_or_else(|| unreadable(format!("the event's OpenGL program has no {name} shader")))?;
    code.map_err(|refusal| unreadable(format!("the event's {name} shader {refusal}")))
}

impl Linked {
    pub fn of(session: &mut Session, stage: Stage) -> Result<Rc<Self>> {
        if let Some((_, known)) = session.linked.iter().find(|it| it.0 == stage) {
            return Ok(known.clone());
        }
        let (capture, event) = (session.capture, session.cursor.event());
        let mut linked = Self { code: code_of(session, stage)?, linkage: Linkage::default(), notes: Vec::new() };
        linked.linkage.flips_y = capture.gl_state(event).is_some_and(|state| state.framebuffer.name == 0);
        linked.place_varyings(session, stage)?;
        if let Some((program, _)) = capture.gl_program_of(event, stage) {
            let mut bindings = session.cursor.bindings();
            bindings.retain(|binding| binding.stages.contains(&stage));
            linked.set_uniforms(program);
            linked.bind_textures(session, &bindings);
            [false, true].into_iter().for_each(|it| linked.bind_blocks(session, program, &bindings, it));
        }
        let linked = Rc::new(linked);
        session.linked.push((stage, linked.clone()));
        Ok(linked)
    }

    fn place_varyings(&mut self, session: &Session, stage: Stage) -> Result<()> {
        let before = stage_before(session, stage).map(|stage| code_of(session, stage)).transpose()?;
        for (position, input) in self.code.interface.inputs.iter().enumerate() {
            let fed = before.as_ref().map_or(Some(position), |before| {
                let outputs = || before.interface.outputs.iter();
                let by_location = || outputs().position(|it| it.location == input.location);
                outputs().position(|it| it.name == input.name).or_else(by_location)
            });
            self.linkage.locations.insert(input.variable, first_location(fed.unwrap_or(UNFED + position)));
        }
        let targets = &session.capture.reflection(session.stage(stage)?).outputs;
        for (position, output) in self.code.interface.outputs.iter().enumerate() {
            // The program may have chosen a colour's place with `glBindFragDataLocation`.
            let location = match stage {
                Stage::Fragment => targets.iter().find(|it| it.name == output.name).map(|it| it.location),
                _ => Some(first_location(position)),
            };
            self.linkage.locations.extend(location.map(|location| (output.variable, location)));
        }
        Ok(())
    }

    fn set_uniforms(&mut self, program: &gl::ProgramState) {
        let mut logged = FxHashMap::default();
        for uniform in &program.uniforms {
            let elements = uniform.values.chunks(uniform.columns.saturating_mul(uniform.rows).max(1) as usize);
            for (index, values) in elements.enumerate() {
                let name = &uniform.name;
                logged.insert(if uniform.length.is_some() { format!("{name}[{index}]") } else { name.clone() }, values);
            }
        }
        let mut inactive = Vec::new();
        for uniform in self.code.interface.uniforms.iter().filter(|it| !it.scalars.is_empty()) {
            let Some(values) = logged.get(&uniform.name) else {
                inactive.push(uniform.name.as_str());
                continue;
            };
            for ((rest, scalar), value) in uniform.scalars.iter().zip(*values) {
                let place = (uniform.variable, [&uniform.path[..], rest].concat());
                self.linkage.values.insert(place, bits_of(value, *scalar));
            }
        }
        if !inactive.is_empty() {
            let more = if inactive.len() > MOST_NAMED { " and others" } else { "" };
            let names = inactive[..inactive.len().min(MOST_NAMED)].join(", ");
            self.notes
                .push(format!("OpenGL keeps no value for an inactive uniform, so each has its default: {names}{more}"));
        }
    }

    /// Zink keeps their names. Those in structs become one array for each member.
    fn bind_textures(&mut self, session: &Session, bindings: &[BoundBinding]) {
        let state = session.capture.gl_state(session.cursor.event());
        let by_name = |uniform: &Uniform| {
            let name: String = uniform.name.split(['[', ']']).step_by(2).collect();
            let binding = bindings.iter().find(|it| it.variable.name.trim_start_matches("lower@") == name)?;
            Some(slot(binding, uniform.element as usize))
        };
        // A debug build of Mesa strips the names.
        let by_image = |uniform: &Uniform| {
            let title = state?.textures.iter().find(|it| it.uniform == uniform.name)?.object.title();
            let image = |it: &Descriptor| session.capture.view_info(it.resource).map(|view| view.image);
            let mut all = descriptors(bindings.iter().filter(|it| it.variable.name.is_empty()));
            all.find(|(_, it)| image(it).is_some_and(|image| is_named(session, image, &title))).map(|it| it.0)
        };
        for uniform in self.code.interface.uniforms.iter().filter(|it| it.scalars.is_empty()) {
            let found = by_name(uniform).or_else(|| by_image(uniform));
            self.linkage.slots.extend(found.map(|slot| ((uniform.variable, uniform.path.clone()), slot)));
        }
    }

    /// Zink has one array for all blocks, so they are told apart by their buffers and offsets, and else by their order.
    fn bind_blocks(&mut self, session: &Session, program: &gl::ProgramState, all: &[BoundBinding], is_storage: bool) {
        let wanted = if is_storage { kind::STORAGE_BUFFER } else { kind::UNIFORM_BUFFER };
        let arrays = all.iter().filter(|it| !it.variable.name.starts_with(LOOSE_UNIFORMS));
        let bound: Vec<_> = descriptors(arrays).filter(|(_, it)| it.kind == wanted).collect();
        let own = |logged: &gl::Block| {
            let is_it = |it: &&Block| it.is_storage == is_storage && it.name == logged.name;
            self.code.interface.blocks.iter().find(is_it).filter(|_| logged.is_storage == is_storage)
        };
        let active: Vec<_> = program.blocks.iter().filter_map(|logged| Some((logged, own(logged)?))).collect();
        for (rank, (logged, block)) in active.iter().enumerate() {
            let fits = |it: &&(Slot, Descriptor)| {
                it.1.offset == logged.offset && is_named(session, it.1.resource, &logged.buffer.title())
            };
            let in_order = bound.get(rank).filter(|_| bound.len() == active.len());
            let sure = in_order.filter(fits).or_else(|| bound.iter().find(fits));
            if sure.is_none() && in_order.is_some() && bound.len() > 1 && logged.buffer.name != 0 {
                self.notes.push(format!("the buffer of block {} is known only by the order of the blocks", block.name));
            }
            let found = sure.or(in_order).map(|(slot, _)| ((block.variable, block.path.clone()), *slot));
            self.linkage.slots.extend(found);
        }
    }
}

fn slot(binding: &BoundBinding, element: usize) -> Slot {
    Slot { set: binding.variable.set, binding: binding.variable.binding, element: element as u32 }
}

fn descriptors<'a>(bindings: impl Iterator<Item = &'a BoundBinding<'a>>) -> impl Iterator<Item = (Slot, Descriptor)> {
    bindings.flat_map(|binding| binding.descriptors().map(move |(element, it)| (slot(binding, element), it)))
}

fn is_named(session: &Session, id: framelight_state::Id, title: &str) -> bool {
    session.capture.object(id).is_some_and(|object| object.name.as_deref() == Some(title))
}

fn bits_of(value: &gl::Scalar, scalar: Scalar) -> u64 {
    let wide = |kind| Scalar { kind, bytes: 8 };
    let (own, bits) = match *value {
        gl::Scalar::Int(number) if scalar.kind == ScalarKind::Bool => return (number != 0).into(),
        gl::Scalar::Int(number) => (wide(ScalarKind::Int), number.cast_unsigned()),
        gl::Scalar::Uint(number) => (wide(ScalarKind::Uint), number),
        gl::Scalar::Float(number) => (FLOAT, number.to_bits().into()),
        gl::Scalar::Double(number) => (wide(ScalarKind::Float), number.to_bits()),
        gl::Scalar::Enum(_) | gl::Scalar::Text(_) => return 0,
    };
    Value { scalar: own, bits }.to(scalar).bits
}
