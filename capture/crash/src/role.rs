//! Which commands get a checkpoint.

use framelight_schema::Entry;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A draw, dispatch or copy, or a wait: what may fault or never end.
    Work,
    /// It loads, stores or moves images around the work, and is suspected only where no work is.
    Framing,
    None,
}

/// Core names, so that the commands of newer extensions fall into place.
const WORK: [&str; 13] = [
    "vkCmdDraw",
    "vkCmdDispatch",
    "vkCmdTraceRays",
    "vkCmdExecuteGenerated",
    "vkCmdPreprocessGenerated",
    "vkCmdBuild",
    "vkCmdClear",
    "vkCmdFill",
    "vkCmdCopy",
    "vkCmdBlit",
    "vkCmdResolve",
    "vkCmdUpdate",
    "vkCmdWaitEvents",
];
const FRAMING: [&str; 4] = ["vkCmdBeginRender", "vkCmdNextSubpass", "vkCmdEndRender", "vkCmdPipelineBarrier"];

impl Role {
    pub fn of(entry: Entry) -> Self {
        static ROLES: LazyLock<Vec<Role>> = LazyLock::new(|| Entry::all().map(Role::find).collect());
        ROLES[entry.index()]
    }

    fn find(entry: Entry) -> Self {
        let starts_name = |prefix: &&str| entry.command().as_str().starts_with(prefix);
        match () {
            () if WORK.iter().any(starts_name) => Self::Work,
            () if FRAMING.iter().any(starts_name) => Self::Framing,
            () => Self::None,
        }
    }
}
