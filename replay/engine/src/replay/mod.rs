//! The one primitive: run a range of events, with a hook at each, and stop anywhere.
//!
//! A replay has a position between two events. Going forward records only what lies between; going back restores a
//! checkpoint first. It can [pause](Replay::pause) inside a pass, which ends the pass so that other work can be done,
//! and the next command begins it again with its attachments loaded and its state bound.

mod adapt;
mod aside;
mod barrier;
mod descriptor_buffers;
mod generated;
mod heaps;
mod host_images;
mod host_writes;
mod keyframe;
mod measuring;
mod pass;
mod queries;
mod query_results;
mod rays;
mod reading;
mod scopes;
mod script;
mod seek;
mod snapshot;
mod sparse;
mod written;

pub use adapt::for_each_dependency;
pub use barrier::barriers_of_wait;
pub use keyframe::{Preparation, packed_parts};

use crate::error::Result;
use crate::gpu::{Buffer, Gpu};
use crate::objects::Objects;
use framelight_model::Capture;
use framelight_protocol::Job;
use framelight_schema::{Call, Command, Value, f};
use pass::OpenPass;
use queries::ProgramQueries;
use rustc_hash::FxHashMap;
use scopes::Scopes;
use script::{Prepared, Script, Step};
use seek::Checkpoint;
use snapshot::Snapshot;
use std::ops::Range;
use std::rc::Rc;
use written::Written;

/// How many events go by between looks at the job.
const EVENTS_PER_CHECK: usize = 256;

/// How far what the GPU holds can be trusted, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fidelity {
    Exact,
    /// A pause has done something that later events could notice.
    ExactHere,
    Lost,
}

/// The commands that gave the command buffer its state.
#[derive(Clone, Default)]
struct Bound {
    run: Option<u32>,
    /// By key, the event and its call.
    latest: FxHashMap<u64, (usize, Prepared)>,
    /// The count of [`Gpu::disturbances`] at which the command buffer had all of them.
    in_force_at: Option<u64>,
}

pub struct Replay {
    pub capture: Rc<Capture>,
    pub gpu: Rc<Gpu>,
    pub objects: Objects,
    /// What may make this replay differ from the program's run.
    pub notices: Vec<String>,
    pub browsed: Option<crate::buffer::Browsed>,
    pub probes: crate::debug::resources::Probes,
    pub traced: crate::history::Kept,
    script: Script,
    ambiguous_writes: Vec<(usize, u32)>,
    written: Written,
    /// The first is the keyframe.
    checkpoints: Vec<Checkpoint>,
    /// By a frame's first event, where its checkpoints belong.
    spreads: FxHashMap<usize, Vec<usize>>,
    has_gone_back: bool,
    /// What images are read through.
    readback: Option<Buffer>,
    /// The index of the next event.
    position: usize,
    fidelity: Fidelity,
    bound: Bound,
    pass: Option<OpenPass>,
    scopes: Scopes,
    queries: ProgramQueries,
    generated: generated::GeneratedCommands,
    ready_rays: Option<(usize, rays::Ready)>,
}

impl Replay {
    /// `objects` are complete, and hold the keyframe.
    fn new(capture: Rc<Capture>, gpu: Rc<Gpu>, objects: Objects, mut notices: Vec<String>) -> Result<Self> {
        let mut script = Script::new(&capture, &objects.handles, gpu.traits.null_descriptors);
        descriptor_buffers::bind_lowered_sets(&mut script, &capture, &objects);
        heaps::bind_copies(&mut script, &capture, &objects);
        if gpu.traits.features.geometry_shader == ash::vk::TRUE {
            script.unbind_geometry_stage();
        }
        notices.extend(objects.memory.notices.iter().cloned());
        notices.extend(
            script.left_out.iter().map(|name| format!("a {name} names an object that was not saved, and is left out")),
        );
        notices.extend(sparse::notices(&capture, &objects));
        if capture.calls.iter().any(host_images::lacks_texels) {
            notices.push("a vkCopyMemoryToImage with MEMCPY is left out, as the driver could not read it back".into());
        }
        notices.extend(script.copies_query_results.then(|| query_results::NOT_KEPT.into()));
        let written = Written::by_all_frames(&capture, &objects);
        let keyframe = Snapshot::of_keyframe(&capture, &gpu, &objects, &written)?;
        let mut replay = Self {
            ambiguous_writes: host_writes::place_ambiguous(&capture),
            generated: generated::GeneratedCommands::new(&script.steps),
            checkpoints: vec![Checkpoint::keyframe(keyframe)],
            written,
            queries: ProgramQueries::new(&capture, &gpu, &objects.handles),
            capture,
            gpu,
            objects,
            notices,
            script,
            browsed: None,
            probes: Default::default(),
            spreads: FxHashMap::default(),
            has_gone_back: false,
            readback: None,
            traced: Default::default(),
            position: 0,
            fidelity: Fidelity::Exact,
            bound: Bound::default(),
            pass: None,
            scopes: Scopes::default(),
            ready_rays: None,
        };
        replay.objects.descriptors.rewind(&[]);
        replay.queries.reset_all();
        replay.gpu.flush()?;
        Ok(replay)
    }

    /// Hands each event before `end` to `hook`, which may [play](Self::play) it and do its own work around it.
    pub fn run_to(
        &mut self,
        end: usize,
        job: &dyn Job,
        mut hook: impl FnMut(&mut Self, usize) -> Result<()>,
    ) -> Result<()> {
        let start = self.position;
        for event in start..end {
            if (event - start).is_multiple_of(EVENTS_PER_CHECK) {
                job.check_cancelled()?;
                job.progress("Replaying", (event - start) as f32 / (end - start) as f32);
            }
            let played = self.step(event, &mut hook).and_then(|()| self.play_prelude(event + 1));
            played.inspect_err(|_| self.give_up_exactness())?;
            self.position = event + 1;
            // One submit for hundreds of frames would take much memory, and could outlast the driver's watchdog.
            if self.position < end && self.capture.frame_of(event).events.end == self.position {
                self.pause()?;
                self.gpu.flush()?;
            }
        }
        Ok(())
    }

    fn step(&mut self, event: usize, hook: impl FnOnce(&mut Self, usize) -> Result<()>) -> Result<()> {
        self.write_ambiguous_before(event)?;
        self.enter_run(event)?;
        self.load_addresses(event)?;
        self.load_lowered_sets(event)?;
        self.load_generated(event)?;
        self.load_heaps(event)?;
        hook(self, event)?;
        if event + 1 == self.capture.events.len() { self.write_ambiguous_before(event + 1) } else { Ok(()) }
    }

    /// The index of the next event.
    pub fn position(&self) -> usize {
        self.position
    }

    /// Says that a hook has left out or changed something, so that the next seek starts from a checkpoint.
    pub fn give_up_exactness(&mut self) {
        self.fidelity = Fidelity::Lost;
    }

    /// Goes through later events of the current subpass without moving: only their state is played, under no
    /// condition, and `hook` gets each of them afterwards. The program's state is bound again before its next command.
    pub fn look_ahead(
        &mut self,
        events: Range<usize>,
        mut hook: impl FnMut(&mut Self, usize) -> Result<()>,
    ) -> Result<()> {
        self.suspend_scopes()?;
        let (bound, condition) = (self.bound.clone(), self.scopes.condition.take());
        let result = events.into_iter().try_for_each(|event| {
            self.enter_run(event)?;
            self.play_prelude(event)?;
            if let Step::State { .. } = self.script.steps[event] {
                self.play(event)?;
            }
            hook(self, event)
        });
        self.bound = Bound { in_force_at: None, ..bound };
        self.scopes.condition = condition;
        result
    }

    /// Records what the program did at an event.
    pub fn play(&mut self, event: usize) -> Result<()> {
        match self.script.steps[event] {
            Step::Nothing => Ok(()),
            Step::HostWrite => self.write_memory(self.capture.events[event].entry),
            Step::HostImageCall => self.play_host_image_call(event),
            Step::SparseBind => self.play_sparse_bind(event),
            Step::UpdateDescriptors => {
                self.capture
                    .event_call(event)
                    .into_iter()
                    .for_each(|call| self.objects.descriptors.update(call, &self.capture));
                Ok(())
            }
            Step::State { call, key } => self.set_state(event, call, key),
            Step::Barrier(call) => self.play_barrier(event, call),
            Step::BeginPass { call, again } => self.begin_pass(event, call, again),
            Step::NextSubpass => self.next_subpass(),
            Step::EndPass => self.end_pass(),
            Step::Query(call) => {
                self.resume_pass()?;
                self.queries.play(
                    self.script.call(call),
                    &self.objects.functions,
                    self.pass.as_ref().map(OpenPass::views),
                )
            }
            Step::QueryResults { call, kept } => self.write_query_results(event, call, kept),
            Step::BeginCondition(call) => self.set_condition(Some(call)),
            Step::EndCondition => self.set_condition(None),
            Step::BeginStreamOut(call) => self.begin_stream_out(call),
            Step::EndStreamOut(call) => self.end_stream_out(call),
            Step::Generated => self.play_generated(event),
            Step::Rays => self.play_rays(event),
            Step::Command(call) => {
                self.ready_to_draw()?;
                self.resume_stream_out()?;
                self.with_mapped_addresses(event, || self.record(call))
            }
        }
    }

    fn set_state(&mut self, event: usize, call: Prepared, key: u64) -> Result<()> {
        self.bound.latest.insert(key, (event, call));
        self.scopes.note_state(self.script.call(call));
        if self.is_bound() { self.record(call) } else { Ok(()) }
    }

    /// It runs as the event before ends, so that a replay that stands just before an edited draw has its state.
    fn play_prelude(&mut self, event: usize) -> Result<()> {
        let calls = self.script.preludes.get(&event).cloned().unwrap_or_default();
        calls.into_iter().try_for_each(|(call, key)| self.set_state(event, call, key))
    }

    /// Resumes the pass and binds the program's state, which a hook can then change for [`Self::draw_as_bound`].
    pub fn ready_to_draw(&mut self) -> Result<()> {
        self.resume_pass()?;
        if !self.is_bound() {
            let mut calls: Vec<_> = self.bound.latest.values().copied().collect();
            calls.sort_unstable();
            calls.into_iter().try_for_each(|(_, call)| self.record(call))?;
            self.bound.in_force_at = Some(self.gpu.disturbances());
        }
        self.resume_condition()
    }

    /// Records an event's draw with whatever is bound now, and with no stream-out if the replay has just paused.
    pub fn draw_as_bound(&self, event: usize) -> Result<()> {
        match self.script.steps[event] {
            Step::Generated => self.with_mapped_addresses(event, || self.draw_generated_as_bound(event)),
            Step::Command(call) => self.with_mapped_addresses(event, || self.record(call)),
            _ => Ok(()),
        }
    }

    /// Leaves the command buffer outside any pass, query or other scope, so that it can be flushed or take copies.
    pub fn pause(&mut self) -> Result<()> {
        self.suspend_scopes()?;
        let mut cut_queries = self.queries.end_active(&self.objects.functions, true)?;
        self.suspend_pass()?;
        cut_queries |= self.queries.end_active(&self.objects.functions, false)?;
        if cut_queries && self.script.copies_query_results {
            self.fidelity = self.fidelity.max(Fidelity::ExactHere);
        }
        Ok(())
    }

    fn record(&self, call: Prepared) -> Result<()> {
        let call = self.script.call(call);
        self.objects.functions.record(call)?;
        if self.gpu.traits.adds_depth_clamp && binds_drawing_shaders(call) {
            // SAFETY: shader objects bring this command, whose argument is a truth value.
            return unsafe { self.objects.functions.record_with(Command::vkCmdSetDepthClampEnableEXT, &[0]) };
        }
        Ok(())
    }

    fn is_bound(&self) -> bool {
        self.bound.in_force_at == Some(self.gpu.disturbances())
    }

    /// Does what has to come before an event that is in another command buffer than the one before it.
    fn enter_run(&mut self, event: usize) -> Result<()> {
        let run = self.capture.events[event].run;
        if run == self.bound.run {
            return Ok(());
        }
        // A secondary command buffer inherits what was set for its pass.
        self.bound.latest.retain(|_, (_, call)| is_pass_state(self.script.call(*call).command()));
        (self.bound.run, self.bound.in_force_at) = (run, None);
        self.inherit_heaps(event);
        if starts_command_buffer(&self.capture, event) {
            self.pause()?;
            self.objects.descriptors.write_changes(&self.objects.handles)?;
            // This stands in for every semaphore and fence.
            self.gpu.barrier();
        }
        Ok(())
    }

    /// Makes the table that shaders translate addresses with right for a command.
    fn load_addresses(&mut self, event: usize) -> Result<()> {
        let is_stale = self.objects.relocator.as_ref().is_some_and(|it| !it.is_loaded_for(event));
        if is_stale && self.capture.events[event].run.is_some() {
            self.pause()?;
            let Objects { relocator, addresses, .. } = &mut self.objects;
            relocator.iter_mut().try_for_each(|it| it.load(&self.capture, addresses, event))?;
        }
        Ok(())
    }

    fn forget_pass_state(&mut self) {
        self.bound.latest.retain(|_, (_, call)| !is_pass_state(self.script.call(*call).command()));
    }
}

fn binds_drawing_shaders(call: Call) -> bool {
    let draws = |stage: Value| stage.u32() != ash::vk::ShaderStageFlags::COMPUTE.as_raw();
    call.command() == Command::vkCmdBindShadersEXT && call.get(f::pStages).iter().any(draws)
}

/// Some state lasts as long as the pass that it was set in.
fn is_pass_state(command: Command) -> bool {
    matches!(command, Command::vkCmdSetRenderingAttachmentLocations | Command::vkCmdSetRenderingInputAttachmentIndices)
}

/// Whether an event is the first of a primary command buffer.
pub fn starts_command_buffer(capture: &Capture, event: usize) -> bool {
    let run = capture.events[event].run.map(|run| &capture.runs[run as usize]);
    run.is_some_and(|run| run.parent.is_none() && run.events.start == event)
}
