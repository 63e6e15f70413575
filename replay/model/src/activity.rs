//! What each entry of the journal spent its time on.

use crate::{Capture, EventKind};
use framelight_protocol::Activity;
use framelight_schema::Command;
use framelight_state::saved::{Action, Entry};
use std::ops::Range;

/// Goes by the core name, as [`crate::kind_of`] does.
fn activity_of(command: Command) -> Activity {
    use Activity::*;
    const BY_PREFIX: &[(&str, Activity)] = &[
        ("vkQueueSubmit", Submit),
        ("vkQueuePresent", Present),
        ("vkWait", Wait),
        ("vkGetFenceStatus", Wait),
        ("vkAcquireNextImage", Wait),
        ("vkQueueWaitIdle", Wait),
        ("vkDeviceWaitIdle", Wait),
        ("vkGetQueryPoolResults", Wait),
        ("vkCreateShader", Pipeline),
        ("vkCreatePipelineBinaries", Pipeline),
        ("vkCopyMemoryToImage", Upload),
        ("vkQueueBindSparse", Allocation),
    ];
    const ALLOCATED: [&str; 6] = ["Memory", "Buffer", "Image", "Swapchain", "DescriptorPool", "AccelerationStructure"];
    const ALLOCATING: [&str; 7] = ["vkAllocate", "vkFree", "vkCreate", "vkDestroy", "vkBind", "vkMap", "vkUnmap"];
    let name = command.as_str();
    let object = ALLOCATING.iter().find_map(|verb| name.strip_prefix(verb));
    match BY_PREFIX.iter().find(|(prefix, _)| name.starts_with(prefix)) {
        Some((_, activity)) => *activity,
        None if name.starts_with("vkCreate") && name.contains("Pipelines") => Pipeline,
        None if object.is_some_and(|object| ALLOCATED.iter().any(|it| object.starts_with(it))) => Allocation,
        None => Call,
    }
}

pub(crate) fn span_of(entry: &Entry) -> Range<u64> {
    entry.start_ns..entry.start_ns.saturating_add(entry.duration_ns)
}

impl Capture {
    /// `None` for an entry that is no event.
    pub(crate) fn activity(&self, entry: &Entry) -> Option<Activity> {
        match entry.action {
            Action::Call { call, .. } | Action::Submit { call, .. } => Some(activity_of(self.call(call).command())),
            Action::HostWrite { .. } => Some(Activity::Upload),
            Action::AmbiguousWrite { .. } => None,
        }
    }

    pub(crate) fn entry_of(&self, event: usize) -> &Entry {
        &self.manifest.journal[self.events[event].entry as usize]
    }

    /// The indices of the events that are entries of the journal, as commands are not.
    pub(crate) fn host_events(&self) -> impl Iterator<Item = usize> {
        (0..self.events.len())
            .filter(|event| self.events[*event].run.is_none() && self.events[*event].kind != EventKind::Gl)
    }

    pub(crate) fn thread_name(&self, thread: u32) -> String {
        match self.manifest.threads.iter().find(|(id, _)| *id == thread) {
            Some((_, name)) => format!("{name} ({thread})"),
            None => format!("thread {thread}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_fall_under_what_they_spend_time_on() {
        use Command::*;
        let commands = [vkCreateComputePipelines, vkCreatePipelineLayout, vkBindImageMemory2, vkFreeCommandBuffers];
        assert_eq!(
            commands.map(activity_of),
            [Activity::Pipeline, Activity::Call, Activity::Allocation, Activity::Call]
        );
    }
}
