//! What the stages share: the draw, the funnel so far, and the means to word a finding.

use super::planes::{Plane, Planes};
use crate::error::{Error, Result};
use framelight_model::bound::Setting;
use framelight_model::{Capture, Cursor, ShaderStage};
use framelight_protocol::{
    At, DrawFate, DrawPixel, Field, FunnelStage, FunnelStep, Job, RelatedEvent, Value, VisibilityFinding as Finding,
};
use framelight_schema::{Call, f};
use framelight_shader::Stage;

/// These follow a setter's name in those of commands that set something else, as in `vkCmdSetDepthBoundsTestEnable`.
const OTHER_STATE: [&str; 2] = ["TestEnable", "NV"];

pub struct Inquiry<'a> {
    pub capture: &'a Capture,
    /// It stays at the draw.
    pub cursor: Cursor<'a>,
    pub event: usize,
    pub job: &'a dyn Job,
    pub planes: Planes,
    pub funnel: Vec<FunnelStep>,
    pub notes: Vec<String>,
    /// The inspector's sections, so that values have the names that they have there.
    state: Value,
}

impl<'a> Inquiry<'a> {
    pub fn new(capture: &'a Capture, event: usize, job: &'a dyn Job) -> Result<Self> {
        let (mut cursor, at) = (capture.cursor(), capture.event_ref(event));
        cursor.seek(event);
        let no_buffers = &mut |_, _, _, _| Err(Error::Unsupported("not needed".into()));
        let state = Value::structure("", capture.inspect(At::event(at.frame, at.event), no_buffers)?.state);
        let planes = Planes::of(capture, event)?;
        Ok(Self { capture, cursor, event, job, planes, funnel: Vec::new(), notes: Vec::new(), state })
    }

    pub fn count(&mut self, stage: FunnelStage, count: u64) {
        self.funnel.push(FunnelStep { stage, count });
    }

    pub fn number(&self, event: usize) -> u32 {
        self.capture.event_ref(event).event
    }

    /// A piece of the inspector's state, such as `rasterization.cull_mode`.
    pub fn field(&self, path: &str) -> Option<Field> {
        let value = path.split('.').try_fold(&self.state, |value, name| value.get(name))?;
        Some(Field::new(path.rsplit('.').next()?, value.clone()))
    }

    /// Its values are those of `paths` that [`Self::field`] finds.
    pub fn finding(&self, reason: DrawFate, text: impl Into<String>, paths: &[&str]) -> Finding {
        let values = paths.iter().filter_map(|path| self.field(path)).collect();
        Finding { reason, text: text.into(), values, events: Vec::new(), pixel: None }
    }

    pub fn shader(&self, stage: &ShaderStage) -> Field {
        Field::new(format!("{}_shader", stage.stage.name().replace(' ', "_")), Value::Shader(stage.shader))
    }

    pub fn fragment_stage(&self) -> Option<&'a ShaderStage> {
        self.cursor.stages().find(|stage| stage.stage == Stage::Fragment)
    }

    pub fn related(&self, event: usize, role: impl Into<String>) -> RelatedEvent {
        RelatedEvent { event: self.capture.named_event(event), role: role.into() }
    }

    /// The commands before the draw in its primary command buffer, latest first.
    pub fn earlier_commands(&self) -> impl Iterator<Item = (usize, Call<'a>)> {
        let capture = self.capture;
        let run = capture.events[self.event].run.map(|run| &capture.runs[run as usize]);
        let primary = run.map(|run| run.parent.map_or(run, |parent| &capture.runs[parent as usize]));
        let events = primary.map_or(self.event, |run| run.events.start)..self.event;
        events.rev().filter_map(move |event| Some((event, capture.event_call(event)?)))
    }

    /// Adds the command that gave a setting its value: one whose name starts with `command`, or the pipeline's bind.
    pub fn with_setter(&self, mut finding: Finding, setting: Setting, command: &str) -> Finding {
        let is_dynamic = self.cursor.fixed().is_dynamic(setting);
        let pipeline = self.cursor.bind_point().map_or(0, |point| point.pipeline);
        let is_setter = |call: &Call<'_>| match is_dynamic {
            true => {
                call.name().strip_prefix(command).is_some_and(|rest| !OTHER_STATE.iter().any(|it| rest.contains(it)))
            }
            false => call.get(f::pipeline).handle() == pipeline,
        };
        let role = if is_dynamic { "set this state" } else { "bound the pipeline" };
        let setter = self.earlier_commands().find(|(_, call)| is_setter(call));
        finding.events.extend(setter.map(|(event, _)| self.related(event, role)));
        finding.values.extend(self.field("pipeline.pipeline").filter(|_| !is_dynamic));
        finding
    }

    pub fn place(&self, plane: &Plane, pixel: [u32; 2], event: usize) -> DrawPixel {
        DrawPixel { image: plane.image.clone(), pixel, event: self.number(event) }
    }
}

/// As `1 pixel` or `3 pixels`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
