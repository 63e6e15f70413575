//! What the layer tells the launcher about one device, as it happens. Each record is in postcard.
//!
//! Calls are in the schema's wire form. Times are nanoseconds on the layer's clock.

use framelight_link::Marker;
use framelight_schema::Handle;
use framelight_state::Id;
use framelight_state::crash::{Fault, Reason, Way};
use framelight_state::descriptors::SetContents;
use framelight_state::saved::{self, Detail};
use framelight_state::stacks::{StackId, Table};
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Serialize, Deserialize)]
pub enum Record {
    /// The first.
    Start(Box<Start>),
    /// More of the process's table.
    Stacks(Table),
    /// A call outside a command buffer, with ids for its handles.
    Call {
        call: Bytes,
        stack: StackId,
        made: Vec<Made>,
        /// Without this it is no event, and only tells of the objects.
        moment: Option<Moment>,
        result: i32,
        /// If it is a submit.
        batches: Vec<Batch>,
    },
    /// A resource has been bound to memory, or a swapchain's window has its number.
    Bound(Id, Detail),
    Named(Id, Option<String>),
    Destroyed {
        object: Id,
        stack: StackId,
        moment: Moment,
    },
    /// A command buffer has been ended.
    Recorded(Recording),
    /// The GPU has run this batch to its end.
    Finished(u32),
    FrameEnded {
        frame: Box<saved::Frame>,
        open_labels: Vec<(Id, Vec<String>)>,
    },
    /// The device is lost, or its work has stopped.
    Stopped(Box<Stop>),
    /// Work that had stopped has gone on.
    Resumed,
    /// The device is being destroyed.
    Closed,
}

#[derive(Serialize, Deserialize)]
pub struct Start {
    /// Without a trigger or frames.
    pub summary: saved::Summary,
    pub way: Way,
    pub frame: u64,
    pub time_ns: u64,
    /// How often the markers are copied to the shared memory, if the GPU cannot write them there itself.
    pub copied_every_ms: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct Made {
    pub id: Id,
    pub kind: Handle,
    pub handle: u64,
    pub index: u32,
    pub parents: Vec<Id>,
    pub detail: Detail,
    /// A descriptor set's, as yet empty.
    pub contents: Option<SetContents>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Moment {
    pub thread: u32,
    pub span_ns: Range<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct Batch {
    /// Counts from 1. The queue's marker takes this value as the batch starts, and as it finishes.
    pub number: u32,
    /// Without one, the batch is not followed.
    pub queue_slot: Option<u32>,
    pub command_buffers: Vec<Id>,
}

#[derive(Serialize, Deserialize)]
pub struct Recording {
    pub command_buffer: Id,
    /// With the driver's handles. Each means the last object before `stamp` to have had that value.
    pub calls: Bytes,
    pub stamp: Id,
    pub stacks: Vec<StackId>,
    /// The command buffers that it executes, in order.
    pub secondaries: Vec<Id>,
    pub slot: Option<u32>,
    /// The positions of the calls that a checkpoint follows, ascending. Passing one sets the slot's `finished` to the
    /// position. Where the way has them, checkpoints before a call set `started` likewise.
    /// The commands of inlined secondaries count as its own.
    pub checkpoints: Vec<u32>,
    /// The positions, among its own calls, of each `vkCmdExecuteCommands` whose secondaries were inlined.
    pub inlined: Vec<u32>,
    pub moment: Moment,
}

#[derive(Serialize, Deserialize)]
pub struct Stop {
    pub reason: Reason,
    pub text: String,
    /// Those of the unfinished batches and their queues.
    pub markers: Vec<(u32, Marker)>,
    pub fault: Result<Fault, String>,
    /// Mapped buffers, each with its bytes.
    pub contents: Vec<(Id, Bytes)>,
    pub time_ns: u64,
}

/// Serde would pass a plain vector byte by byte.
#[derive(Default)]
pub struct Bytes(pub Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'a> Deserialize<'a> for Bytes {
    fn deserialize<D: serde::Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        <&[u8]>::deserialize(deserializer).map(|bytes| Self(bytes.to_vec()))
    }
}
