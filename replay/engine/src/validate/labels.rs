//! A label around each command, since a recent layer names the labels around both accesses of a hazard.

use super::hazard;
use crate::error::Result;
use crate::functions::Functions;
use ash::vk::{self, Handle as _};
use framelight_model::{Capture, EventKind};
use framelight_schema::{Command, f};
use std::ffi::CString;

#[derive(Default)]
pub struct Labels {
    /// A command buffer in a subpass that takes nothing but secondaries. The label of the command that began that
    /// subpass stays open until it ends.
    reserved: Option<vk::CommandBuffer>,
}

impl Labels {
    pub fn begin(
        &self,
        functions: &Functions,
        buffer: vk::CommandBuffer,
        capture: &Capture,
        event: usize,
    ) -> Result<()> {
        if self.reserved != Some(buffer) {
            let name = CString::new(hazard::label(capture.event_ref(event))).unwrap_or_default();
            let (label, begin) =
                (vk::DebugUtilsLabelEXT::default().label_name(&name), Command::vkCmdBeginDebugUtilsLabelEXT);
            // SAFETY: the command buffer is recording, and the label outlives the call.
            unsafe { begin.invoke(functions.get(begin)?, &[buffer.as_raw(), (&raw const label) as u64]) };
        }
        Ok(())
    }

    pub fn end(
        &mut self,
        functions: &Functions,
        buffer: vk::CommandBuffer,
        capture: &Capture,
        event: usize,
    ) -> Result<()> {
        let is_edge =
            matches!(capture.events[event].kind, EventKind::BeginPass | EventKind::NextSubpass | EventKind::EndPass);
        if let Some(call) = capture.event_call(event).filter(|_| is_edge) {
            let secondaries = vk::RenderingFlags::CONTENTS_SECONDARY_COMMAND_BUFFERS.as_raw().into();
            let is_reserved = call.get(f::contents).or(call.get(f::pSubpassBeginInfo).get(f::contents)).bool()
                || call.get(f::pRenderingInfo).get(f::flags).has(secondaries);
            self.reserved = is_reserved.then_some(buffer);
        }
        if self.reserved != Some(buffer) {
            let end = Command::vkCmdEndDebugUtilsLabelEXT;
            // SAFETY: the command buffer is recording, and has a label open.
            unsafe { end.invoke(functions.get(end)?, &[buffer.as_raw()]) };
        }
        Ok(())
    }
}
