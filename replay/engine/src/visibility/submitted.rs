//! What stops a draw before any primitive reaches the rasteriser.

use super::inquiry::Inquiry;
use crate::buffer::Wanted;
use crate::error::Result;
use crate::replay::Replay;
use ash::vk;
use framelight_model::bound::Setting;
use framelight_model::mesh::sub_draws;
use framelight_model::{BufferSource, Role};
use framelight_protocol::{At, DrawFate, Field, FunnelStage, VisibilityFinding as Finding};
use framelight_schema::{Command, Handle, f};
use framelight_shader::Stage;
use framelight_state::Id;
use std::collections::BTreeSet;

impl Inquiry<'_> {
    pub fn check_submitted(&mut self, replay: &mut Replay) -> Result<Option<Finding>> {
        let (capture, job) = (self.capture, self.job);
        let buffers = &mut |buffer, event: usize, offset, size| {
            Wanted::find(capture, buffer, offset, Some(size))?.read_after(replay, event, job)
        };
        // Generated commands may change anything from one sequence to the next, so only the GPU counts theirs.
        if capture.generated(self.event).is_none()
            && let Some(finding) = self.check_counts(buffers)?
        {
            return Ok(Some(finding));
        }
        if let Some(finding) = self.check_condition(buffers)? {
            return Ok(Some(finding));
        }
        Ok(self.cursor.fixed().get(Setting::RasterizerDiscardEnable).bool().then(|| {
            let text = "Rasteriser discard is on, so every primitive is dropped before it can make a fragment.";
            let finding = self.finding(DrawFate::RasterizerDiscard, text, &["rasterization.rasterizer_discard_enable"]);
            self.with_setter(finding, Setting::RasterizerDiscardEnable, "vkCmdSetRasterizerDiscard")
        }))
    }

    fn check_counts(&mut self, buffers: &mut dyn BufferSource) -> Result<Option<Finding>> {
        let draws = sub_draws(&self.cursor, buffers)?;
        let is_mesh = self.cursor.stages().any(|stage| stage.stage == Stage::Mesh);
        let sizes = draws.iter().map(|draw| match is_mesh {
            true => draw.groups.iter().fold(1u64, |size, side| size.saturating_mul((*side).into())),
            false => u64::from(draw.count) * draw.instances.len() as u64,
        });
        let (stage, total) =
            (if is_mesh { FunnelStage::Workgroups } else { FunnelStage::Vertices }, sizes.fold(0, u64::saturating_add));
        self.count(stage, total);
        if total > 0 {
            return Ok(None);
        }
        let accesses = self.cursor.direct_accesses();
        let sources: BTreeSet<_> =
            accesses.iter().filter(|it| it.role == Role::Indirect).map(|it| it.resource).collect();
        let zero = match &draws[..] {
            [] => "The number of draws",
            _ if is_mesh => "The number of workgroups",
            _ if draws.iter().all(|draw| draw.count == 0) => "The number of vertices",
            _ if draws.iter().all(|draw| draw.instances.is_empty()) => "The number of instances",
            _ => "In each of its draws, the number of vertices or of instances",
        };
        let origin = if sources.is_empty() { "" } else { " in its indirect arguments" };
        let mut finding = self.finding(DrawFate::NoVertices, format!("{zero} is zero{origin}."), &[]);
        let at = self.capture.event_ref(self.event);
        let inspection = self.capture.inspect(At::event(at.frame, at.event), buffers)?;
        finding.values.extend(inspection.arguments.into_iter().skip(1));
        finding.values.extend(inspection.state.into_iter().filter(|section| section.name == "indirect"));
        sources.into_iter().for_each(|buffer| self.add_writer(&mut finding, buffer, self.event));
        Ok(Some(finding))
    }

    fn check_condition(&self, buffers: &mut dyn BufferSource) -> Result<Option<Finding>> {
        let edge = self.earlier_commands().find(|(_, call)| call.name().contains("ConditionalRendering"));
        let Some((event, call)) = edge.filter(|(_, it)| it.command() == Command::vkCmdBeginConditionalRenderingEXT)
        else {
            return Ok(None);
        };
        let info = call.get(f::pConditionalRenderingBegin);
        let (buffer, offset) = (info.get(f::buffer).handle(), info.get(f::offset).u64());
        let value = buffers.read(buffer, event, offset, 4)?.first_chunk().map_or(0, |word| u32::from_le_bytes(*word));
        let is_inverted = info.get(f::flags).has(vk::ConditionalRenderingFlagsEXT::INVERTED.as_raw().into());
        if (value == 0) == is_inverted {
            return Ok(None);
        }
        let inverted = if is_inverted { ", and the condition is inverted" } else { "" };
        let text = format!("Conditional rendering skips it: the predicate is {value}{inverted}.");
        let mut finding = self.finding(DrawFate::ConditionalRendering, text, &[]);
        finding.values = vec![
            Field::new("predicate", value),
            Field::new("inverted", is_inverted),
            Field::new("buffer", self.capture.link(Handle::Buffer, buffer)),
            Field::new("offset", offset),
        ];
        finding.events.push(self.related(event, "began the condition"));
        self.add_writer(&mut finding, buffer, event);
        Ok(Some(finding))
    }

    fn add_writer(&self, finding: &mut Finding, buffer: Id, before: usize) {
        let write = self.capture.usage(buffer).into_iter().rfind(|(event, access)| *event < before && access.writes);
        let role = format!("last wrote {}", self.capture.link(Handle::Buffer, buffer));
        finding.events.extend(write.map(|(event, _)| self.related(event, role)));
    }
}
