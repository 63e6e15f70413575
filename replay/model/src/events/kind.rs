//! What kind of event a call is.

use framelight_protocol::EventKind;
use framelight_schema::{Command, Scope};

/// Goes by the core name, so that the commands of newer extensions fall into place.
pub fn kind_of(command: Command) -> EventKind {
    use EventKind::*;
    const BY_PREFIX: &[(&str, EventKind)] = &[
        ("vkCmdDraw", Draw),
        ("vkCmdDispatch", Dispatch),
        ("vkCmdTraceRays", Dispatch),
        ("vkCmdClear", Clear),
        ("vkCmdFillBuffer", Clear),
        ("vkCmdCopy", Copy),
        ("vkCmdBuildAccelerationStructures", Copy),
        ("vkCmdBlit", Copy),
        ("vkCmdResolve", Copy),
        ("vkCmdUpdateBuffer", Copy),
        ("vkCmdBeginRender", BeginPass),
        ("vkCmdNextSubpass", NextSubpass),
        ("vkCmdEndRender", EndPass),
        ("vkCmdPipelineBarrier", Barrier),
        ("vkCmdWaitEvents", Barrier),
        ("vkCmdSetEvent", Barrier),
        ("vkCmdResetEvent", Barrier),
        ("vkCmdBind", State),
        ("vkCmdSet", State),
        ("vkCmdPush", State),
        ("vkCmdDebugMarker", Label),
        ("vkQueueSubmit", Submit),
        ("vkQueuePresent", Present),
    ];
    let name = command.as_str();
    match BY_PREFIX.iter().find(|(prefix, _)| name.starts_with(prefix)) {
        Some((_, kind)) => *kind,
        None if name.ends_with("DebugUtilsLabelEXT") => Label,
        None if command.scope() == Scope::CommandBuffer => Command,
        None => Host,
    }
}
