//! What a crash dump holds beyond an ordinary capture. It has no witnesses, and no contents but [`Crash::kept_buffers`].

use crate::Id;
use crate::stacks::StackId;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A [`Crash`] in postcard. Only a crash dump has it.
pub const CRASH_SECTION: &str = "crash";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Crash {
    pub reason: Reason,
    /// What happened, as a sentence.
    pub text: String,
    pub way: Way,
    /// The submits that had not finished, in the journal's order. All others had.
    pub unfinished: Vec<Progress>,
    /// The likeliest first. The frame that triggered is the first one's.
    pub suspects: Vec<Suspect>,
    /// Why there are many suspects or none, and what else limits this dump, as sentences.
    pub caveats: Vec<String>,
    /// Or else why there is none, as a sentence.
    pub fault: Result<Fault, String>,
    /// The dump's objects that the program had destroyed, by ascending id.
    pub destroyed: Vec<Destruction>,
    pub threads: Vec<Thread>,
    /// The mapped buffers whose bytes are in the keyframe. Those are as of the crash, not of the first frame.
    pub kept_buffers: Vec<Id>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reason {
    DeviceLost,
    Hang,
    Signal,
}

impl Reason {
    /// As [`crate::saved::Trigger::reason`] has it. No other capture has one of these.
    pub fn name(self) -> &'static str {
        match self {
            Self::DeviceLost => "device_lost",
            Self::Hang => "hang",
            Self::Signal => "crash",
        }
    }
}

/// How the GPU's progress was followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Way {
    /// `VK_AMD_buffer_marker` before and after each command. Commands overlap, so several may be running.
    BufferMarkers,
    /// `VK_NV_device_diagnostic_checkpoints`, likewise. They can be read only once the device is lost.
    Checkpoints,
    /// A write to a buffer, between barriers, after each command. Passes are left and resumed for it.
    Portable,
}

/// How far a submit had got. Its commands count from 0 in the order in which they run, a secondary's after the
/// command that executes it, and without `vkBeginCommandBuffer`: as they are events.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// A position in the journal.
    pub entry: u32,
    /// The commands that may have been running. Those before had finished, and those after had not started.
    pub running: Range<u32>,
    pub has_started: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Suspect {
    pub entry: u32,
    /// Counted as in [`Progress`]. With none, the suspect is the submit itself.
    pub command: Option<u32>,
}

/// What `VK_EXT_device_fault` reported.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Fault {
    pub description: String,
    pub addresses: Vec<FaultAddress>,
    /// Each a description, a code and its data.
    pub vendor: Vec<(String, u64, u64)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FaultAddress {
    /// A `VkDeviceFaultAddressTypeEXT`.
    pub kind: u32,
    pub address: u64,
    /// A power of two: the real address is in the aligned block of this size.
    pub precision: u64,
    /// The buffers, images and memories that lie or lay there, or failing that the buffer that ends just before.
    pub owners: Vec<Owner>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner {
    /// One of the dump's objects.
    pub object: Id,
    pub addresses: Range<u64>,
    /// Vulkan gives only a buffer's address. The others follow from a buffer's in the same memory.
    pub is_inferred: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Destruction {
    pub object: Id,
    pub frame: u64,
    /// How long before the last that is known of the program.
    pub seconds_before: f64,
    pub thread: u32,
    pub stack: StackId,
}

/// A thread that had used Vulkan and had not ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Thread {
    pub id: u32,
    pub name: String,
    pub last_call: String,
    pub place: Place,
    /// That of its last call.
    pub stack: StackId,
}

/// Whose code a thread is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    /// Its last call has returned.
    Program,
    Layer,
    /// Or in a layer below Framelight's.
    Driver,
}
