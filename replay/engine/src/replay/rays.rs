//! Playing builds of acceleration structures, and traces.

use super::Replay;
use crate::error::Result;
use crate::rays::{ProgramMemory, ReadyChanges, Trace};
use ash::vk;
use framelight_schema::{Call, Command, f};
use framelight_state::Id;
use framelight_state::effects::{Work, work};

/// An event whose inputs have been read back and translated.
pub(super) enum Ready {
    Changes(ReadyChanges),
    Trace(Trace),
}

impl Replay {
    pub fn needs_preparing(&self, event: usize) -> bool {
        matches!(self.script.steps[event], super::Step::Rays)
    }

    /// Does the engine's own work for an event, so that a hook can keep that out of a measurement. The event must be
    /// played next. Returns whether there was any.
    pub fn prepare_rays(&mut self, event: usize) -> Result<bool> {
        let capture = self.capture.clone();
        let Some(call) = capture.event_call(event).filter(|_| self.needs_preparing(event)) else { return Ok(false) };
        self.pause()?;
        let (gpu, objects) = (&self.gpu, &self.objects);
        let memory =
            ProgramMemory { gpu, capture: &capture, handles: &objects.handles, addresses: &objects.addresses, event };
        let ready = match work(call.command()) {
            Some(Work::TraceRays) => {
                Ready::Trace(Trace::prepare(call, self.ray_pipeline(), memory, &objects.functions)?)
            }
            _ => Ready::Changes(objects.structures.prepare(call, memory)?),
        };
        self.ready_rays = Some((event, ready));
        Ok(true)
    }

    pub(super) fn play_rays(&mut self, event: usize) -> Result<()> {
        if self.ready_rays.as_ref().is_none_or(|(prepared, _)| *prepared != event) {
            self.prepare_rays(event)?;
        }
        match self.ready_rays.take() {
            Some((_, Ready::Changes(ready))) => self.objects.structures.record(ready),
            Some((_, Ready::Trace(trace))) => {
                self.ready_to_draw()?;
                self.with_mapped_addresses(event, || trace.record(&self.objects.functions))
            }
            None => Ok(()),
        }
    }

    pub(super) fn ray_pipeline(&self) -> Id {
        let binds_it = |call: &Call| {
            call.command() == Command::vkCmdBindPipeline
                && call.get(f::pipelineBindPoint).i32() == vk::PipelineBindPoint::RAY_TRACING_KHR.as_raw()
        };
        let mut calls = self.bound.latest.values().filter_map(|(event, _)| self.capture.event_call(*event));
        calls.find(binds_it).map_or(0, |call| call.get(f::pipeline).handle())
    }
}
