//! What a crash dump says of the crash.

use crate::{EventRef, Field, Inspection, Link, NamedEvent, StackOf, Value};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Crash {
    pub reason: CrashReason,
    /// What happened, as a sentence.
    pub text: String,
    pub way: CheckpointWay,
    /// The likeliest first.
    pub suspects: Vec<NamedEvent>,
    /// Sentences.
    pub caveats: Vec<String>,
    /// Or else why there is none, as a sentence.
    pub fault: Result<Fault, String>,
    pub threads: Vec<CrashedThread>,
    /// The only resources whose contents the dump holds.
    pub kept_buffers: Vec<Link>,
}

impl Crash {
    /// Goes with any bytes of [`Self::kept_buffers`] that are shown.
    pub const KEPT_NOTE: &str = "A dump's buffers are as they were at the crash, whatever the event.";

    pub fn suspects_event(&self, at: EventRef) -> bool {
        self.suspects.iter().any(|suspect| suspect.at == at)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CrashReason {
    DeviceLost,
    Hang,
    Signal,
}

impl CrashReason {
    pub fn title(self) -> &'static str {
        match self {
            Self::DeviceLost => "Device lost",
            Self::Hang => "GPU hang",
            Self::Signal => "Program crash",
        }
    }
}

/// How the GPU's progress was followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckpointWay {
    BufferMarkers,
    Checkpoints,
    Portable,
}

impl CheckpointWay {
    pub fn exactness(self) -> &'static str {
        match self {
            Self::BufferMarkers => {
                "Followed with VK_AMD_buffer_marker, before and after each command. The GPU overlaps commands, so all \
                 that had started and not finished are suspected."
            }
            Self::Checkpoints => {
                "Followed with VK_NV_device_diagnostic_checkpoints. The GPU overlaps commands, so all between the last \
                 to finish and the last to start are suspected; and unless the device is lost, only the batch is known."
            }
            Self::Portable => {
                "Followed the portable way: the GPU finishes each draw, dispatch or copy and writes a marker before the \
                 next. That is exact to one command, except in a pass that cannot be left between commands."
            }
        }
    }
}

/// How far the GPU had got with an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventProgress {
    Finished,
    Running,
    NotStarted,
}

impl EventProgress {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Finished => "finished",
            Self::Running => "running",
            Self::NotStarted => "not started",
        }
    }
}

/// What `VK_EXT_device_fault` reported.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub description: String,
    pub addresses: Vec<FaultAddress>,
    /// Each a description, a code and its data.
    pub vendor: Vec<(String, u64, u64)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FaultAddress {
    /// The end of its `VkDeviceFaultAddressTypeEXT`'s name, such as `read_invalid`.
    pub kind: String,
    pub address: u64,
    /// The real address is in the aligned block of this size.
    pub precision: u64,
    /// All of the above, as a line.
    pub text: String,
    /// The likeliest first.
    pub owners: Vec<FaultOwner>,
}

impl FaultAddress {
    pub const NO_OWNER: &str = "No resource that Framelight knows of lies there. It knows the addresses of buffers that \
        have a device address, and of what shares their memory.";
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FaultOwner {
    pub link: Link,
    /// Of the address as it was reported, so it may lie outside.
    pub offset: i64,
    pub size: u64,
    /// Its address follows from that of a buffer in the same memory.
    pub is_inferred: bool,
    /// Where in it the address lies, in words.
    pub text: String,
    pub destroyed: Option<Destruction>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Destruction {
    /// The resource itself, or the memory that it was bound to.
    pub link: Link,
    pub frame: u64,
    pub seconds_before: f64,
    pub thread: u32,
    /// Empty if the thread had ended.
    pub thread_name: String,
    pub stack: StackOf,
    /// When and on which thread, as a sentence.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CrashedThread {
    pub id: u32,
    pub name: String,
    pub last_call: String,
    pub place: ThreadPlace,
    /// That of its last call.
    pub stack: StackOf,
}

/// Whose code a thread was in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ThreadPlace {
    Program,
    Layer,
    Driver,
}

impl CrashedThread {
    pub fn whereabouts(&self) -> String {
        let call = &self.last_call;
        match self.place {
            ThreadPlace::Program => format!("in the program, after {call}"),
            ThreadPlace::Layer => format!("in Framelight's layer, in {call}"),
            ThreadPlace::Driver => format!("in the driver, in {call}"),
        }
    }
}

/// An event of a dump, with what it could reach.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suspect {
    pub inspection: Inspection,
    /// Its main arguments in a few words.
    pub text: String,
    /// Those at a fault's address or destroyed come first.
    pub resources: Vec<BoundResource>,
    /// How many more there are.
    pub left_out: u64,
}

impl Suspect {
    /// The shaders' bindings that lead to no resource, each with the reason.
    pub fn empty_bindings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.section("descriptors").iter().filter_map(|binding| match binding.value.get("bound") {
            Some(Value::Missing(reason)) => Some((binding.name.as_str(), reason.as_str())),
            _ => None,
        })
    }

    fn section(&self, name: &str) -> &[Field] {
        match self.inspection.state.iter().find(|it| it.name == name).map(|it| &it.value) {
            Some(Value::Struct { fields, .. }) => fields,
            _ => &[],
        }
    }

    /// The values that most often explain a fault, under their headings: where the command takes its counts and its
    /// addresses from, or with no shader, what it copies or waits for.
    pub fn telling_values(&self) -> [(&'static str, &[Field]); 3] {
        let arguments = if self.inspection.shaders.is_empty() { &self.inspection.arguments[..] } else { &[] };
        [
            ("Arguments", arguments),
            ("Indirect", self.section("indirect")),
            ("Push constants", self.section("push_constants")),
        ]
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BoundResource {
    pub link: Link,
    /// Such as `vertex buffer`, or `albedo (sampled)`.
    pub role: String,
    /// An image's shape.
    pub text: String,
    /// A buffer's size.
    pub bytes: Option<u64>,
    pub is_at_fault: bool,
    pub destroyed: Option<Destruction>,
}
