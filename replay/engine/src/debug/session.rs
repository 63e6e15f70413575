//! An event with the replay just before it, and the invocations that are run there.

use super::fragment::Expected;
use super::given::{Given, Values};
use super::opengl::Linked;
use super::resources::Bound;
use super::vertex::Instance;
use crate::error::{Error, Result};
use crate::mesh::buffers_of;
use crate::replay::Replay;
use crate::variant::Variants;
use ash::vk;
use framelight_model::{Capture, Cursor, EventKind, ShaderStage};
use framelight_protocol::{Job, Start};
use framelight_schema::{Handle, Struct, f};
use framelight_shader::patch::Specialised;
use framelight_shader::run::{self, Coarse, Ending, Launch, Outcome};
use framelight_shader::spirv::{ExecutionMode, Op};
use framelight_shader::{Stage, instructions};
use std::rc::Rc;

pub struct Session<'a> {
    pub capture: &'a Capture,
    pub cursor: &'a Cursor<'a>,
    pub replay: &'a mut Replay,
    pub variants: &'a mut Variants,
    pub job: &'a dyn Job,
    /// The one that was entered, if the event's commands are generated.
    pub sequence: Option<u32>,
    /// The stages of an OpenGL program that have been run.
    pub linked: Vec<(Stage, Rc<Linked>)>,
}

/// The invocations that run together.
pub struct Shape<'a> {
    pub stage: &'a ShaderStage,
    pub lanes: usize,
    pub traced: usize,
    pub helpers: Vec<usize>,
    pub coarse: Coarse,
    /// An OpenGL program's GLSL, which runs in place of the stage's code.
    pub authors: Option<Rc<Linked>>,
}

pub struct Invocation<'a> {
    pub start: Start,
    pub shape: Shape<'a>,
    pub given: Given,
    /// A fragment's x, y and layer.
    pub pixel: Option<[u32; 3]>,
    pub check: Check,
    pub notes: Vec<String>,
}

/// Where the GPU's own results are to be had.
pub enum Check {
    Fragment(Expected),
    /// Of the vertex shader's output.
    Row(Instance, u32),
    Rows(Vec<Values>),
    /// The corners from this invocation's first on, to the last that its input primitive gives.
    Emitted(super::geometry::Emitted),
    /// By its workgroup.
    Meshlet(Instance, [u32; 3]),
    Stores,
    /// Of this patch.
    Evaluation(Instance, u32),
    /// The mesh shader that this workgroup starts.
    Task(Instance, [u32; 3]),
}

impl<'a> Invocation<'a> {
    pub fn new(start: Start, stage: &'a ShaderStage, given: Given, traced: usize, check: Check) -> Self {
        let shape =
            Shape { stage, lanes: given.lanes(), traced, helpers: Vec::new(), coarse: Coarse::None, authors: None };
        Self { start, shape, given, pixel: None, check, notes: Vec::new() }
    }
}

impl Shape<'_> {
    pub fn launch<'l>(&'l self, capture: &'l Capture, subgroup_size: u32) -> Result<Launch<'l>> {
        let (module, entry) = capture.shaders()[self.stage.shader as usize].code.as_ref().map_err(unreadable)?;
        let (module, entry) = self.authors.as_ref().map_or((&**module, entry), |it| (&it.code.module, &it.code.entry));
        Ok(Launch {
            module,
            entry,
            specialization: capture.specialised(self.stage).map_err(unreadable)?.specialization,
            lanes: self.lanes,
            traced: self.traced,
            runs_all: matches!(self.stage.stage, Stage::TessellationControl | Stage::Task | Stage::Mesh),
            helpers: &self.helpers,
            subgroup_size,
            coarse: self.coarse,
            names: None,
            linkage: self.authors.as_ref().map(|it| &it.linkage),
        })
    }
}

pub fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::Unsupported(format!("the shader cannot be debugged: {error}"))
}

impl<'a> Session<'a> {
    /// Of generated commands, it enters `sequence`, or else the first.
    pub fn open<T>(
        replay: &mut Replay,
        variants: &mut Variants,
        event: usize,
        sequence: Option<u32>,
        job: &dyn Job,
        work: impl FnOnce(&mut Session) -> Result<T>,
    ) -> Result<T> {
        let capture = replay.capture.clone();
        Self::open_with(&mut capture.cursor(), replay, variants, event, sequence, job, work)
    }

    /// As [`Self::open`], with a cursor that saves going through the earlier events again.
    pub fn open_with<T>(
        cursor: &mut Cursor,
        replay: &mut Replay,
        variants: &mut Variants,
        event: usize,
        sequence: Option<u32>,
        job: &dyn Job,
        work: impl FnOnce(&mut Session) -> Result<T>,
    ) -> Result<T> {
        replay.seek(event, job)?;
        replay.load_for(event)?;
        let capture = &*replay.capture.clone();
        let Some(lowered) = replay.lowered(event) else {
            cursor.seek(event).read_stored_sets(&mut buffers_of(replay))?;
            return work(&mut Session { capture, cursor, replay, variants, job, sequence: None, linked: Vec::new() });
        };
        let mut sequences = lowered.sequences.iter().enumerate();
        let (position, chosen) =
            sequences.find(|(_, it)| sequence.is_none_or(|index| index == it.index)).ok_or_else(|| {
                let (event, sequence) = (capture.event_ref(event).event, sequence.unwrap_or(0));
                Error::OutOfRange(format!("event {event} has no sequence {sequence} that runs a shader"))
            })?;
        let mut cursor = capture.cursor();
        cursor.seek(event).enter_sequence(&lowered, chosen);
        cursor.read_stored_sets(&mut buffers_of(replay))?;
        if capture.events[event].kind == EventKind::Dispatch {
            // It may read what those before it store, and comparing its own stores plays it without those after it.
            replay.give_up_exactness();
            replay.select_sequences(Some(0..position));
            replay.play(event)?;
            replay.pause()?;
            replay.gpu.barrier();
        }
        replay.select_sequences(Some(position..position + 1));
        let result = work(&mut Session {
            capture,
            cursor: &cursor,
            replay,
            variants,
            job,
            sequence: Some(chosen.index),
            linked: Vec::new(),
        });
        replay.select_sequences(None);
        result
    }

    /// The event's number in its frame.
    pub fn number(&self) -> u32 {
        self.capture.event_ref(self.cursor.event()).event
    }

    pub fn stage(&self, stage: Stage) -> Result<&'a ShaderStage> {
        self.stage_named(stage.name())
    }

    pub fn stage_named(&self, name: &str) -> Result<&'a ShaderStage> {
        self.cursor.stages().find(|it| it.stage.name() == name).ok_or_else(|| {
            let names: Vec<_> = self.cursor.stages().map(|it| it.stage.name()).collect();
            let names = if names.is_empty() { "none".into() } else { names.join(", ") };
            Error::OutOfRange(format!("event {} has no {name} shader; it has {names}", self.number()))
        })
    }

    pub fn code(&self, stage: Stage) -> Result<Specialised<'a>> {
        self.capture.specialised(self.stage(stage)?).map_err(unreadable)
    }

    /// The first operand of an execution mode that a stage has.
    pub fn mode(&self, stage: Stage, mode: ExecutionMode) -> Option<u32> {
        let (module, entry) = self.capture.shaders()[self.stage(stage).ok()?.shader as usize].code.as_ref().ok()?;
        let mut modes = instructions(module.words()).filter(|it| it.op == Some(Op::ExecutionMode));
        modes.find(|it| [it.word(0), it.word(1)] == [entry.function, mode as u32]).map(|it| it.word(2))
    }

    /// The one that the stage asks for, else the device's.
    pub fn subgroup_size(&self, stage: &ShaderStage) -> u32 {
        let pipeline = self.cursor.bind_point().and_then(|point| self.capture.pipeline(point.pipeline));
        let infos = pipeline.iter().flat_map(|pipeline| pipeline.stages());
        let is_it = |flags: u32| framelight_model::stage_of(flags) == Some(stage.stage);
        let mut infos = infos.chain([self.capture.create_info_of(Handle::ShaderEXT, stage.module)]);
        let info = infos.find(|info| is_it(info.get(f::stage).u32()));
        let required =
            info.and_then(|it| it.next(Struct::VkPipelineShaderStageRequiredSubgroupSizeCreateInfo).present());
        let (gpu, mut subgroups) = (&self.replay.gpu, vk::PhysicalDeviceSubgroupProperties::default());
        if gpu.traits.api_version >= vk::API_VERSION_1_1 {
            let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
            // SAFETY: Vulkan 1.1 has both the command and the struct.
            unsafe { gpu.instance.raw.get_physical_device_properties2(gpu.physical, &mut all) };
        }
        required.map_or(subgroups.subgroup_size, |it| it.get(f::requiredSubgroupSize).u32()).max(1)
    }

    /// Records nothing.
    pub fn run(&mut self, invocation: &mut Invocation) -> Result<Outcome> {
        self.job.check_cancelled()?;
        let stage = invocation.shape.stage;
        let launch = invocation.shape.launch(self.capture, self.subgroup_size(stage))?;
        let mut bound = Bound::new(self.cursor, stage.stage, invocation.pixel);
        let outcome = run::run(&launch, &mut invocation.given, &mut bound.on(self.replay, self.job), &mut ());
        self.job.check_cancelled()?;
        Ok(outcome)
    }

    /// For one whose outputs another needs.
    pub fn run_to_end(&mut self, invocation: &mut Invocation) -> Result<Outcome> {
        let outcome = self.run(invocation)?;
        let reason = match &outcome.ending {
            Ending::Limit(count) => format!("does not end within {count} instructions"),
            Ending::Failed(reason) => format!("stops: {reason}"),
            _ => return Ok(outcome),
        };
        Err(unreadable(format!(
            "it depends on a run of the {} shader that {reason}",
            invocation.shape.stage.stage.name()
        )))
    }
}
