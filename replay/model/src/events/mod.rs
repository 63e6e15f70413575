//! The journal and its command buffers as one list of events.

mod flatten;
mod kind;
mod labels;
mod nesting;
mod order;

pub(crate) use flatten::{Flattened, flatten};
pub use kind::kind_of;
pub(crate) use labels::{Labels, MAX_DEPTH, label_name};
pub(crate) use nesting::nest;
pub(crate) use order::Operation;

use framelight_protocol::EventKind;
use framelight_state::pass::Pass;
use framelight_state::saved::{CallIndex, Id};
use std::ops::Range;
use std::sync::OnceLock;

/// A queue call, a command, a host call, a host write or a GL call. A submit comes before its commands, and
/// `vkCmdExecuteCommands` before its secondaries'. `vkBeginCommandBuffer` is not an event.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub kind: EventKind,
    /// Its entry in the journal: for a command, its submit's. A GL call has that of the event that it precedes, and
    /// its run and pass too.
    pub entry: u32,
    /// Only a host write and a GL call have none.
    pub call: Option<CallIndex>,
    /// For a command, its place in [`crate::Capture::runs`]. Nothing stays bound where this changes.
    pub run: Option<u32>,
    /// Its place in [`crate::Capture::passes`], from the event that begins the pass to the one that ends it.
    pub pass: Option<u32>,
    /// `vkCmdNextSubpass` is in the subpass that it begins.
    pub subpass: u32,
    pub(crate) labels: u32,
    /// The position of the GL call that it is, or that caused it.
    pub(crate) gl: Option<u32>,
}

/// One execution of one command buffer.
#[derive(Clone, Debug)]
pub struct Run {
    pub recording: u32,
    pub queue: Id,
    /// For a secondary, the run that executed it.
    pub parent: Option<u32>,
    /// The indices of its events, its secondaries' included.
    pub events: Range<usize>,
}

/// One render pass, or one stretch of dynamic rendering.
#[derive(Clone, Debug)]
pub struct PassEvents {
    /// The first begins it and the last ends it.
    pub events: Range<usize>,
    pub(crate) description: OnceLock<Option<Pass>>,
}

#[derive(Clone, Debug)]
pub struct FrameEvents {
    pub number: u64,
    pub events: Range<usize>,
}

/// One image that a present showed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Present {
    /// The present's index.
    pub event: usize,
    pub window: u32,
    pub image: Id,
}
