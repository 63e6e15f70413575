//! What a capture holds, apart from its calls and its contents.
//!
//! A file has two sections. [`CALLS_SECTION`] is a list of calls in the schema's wire form, in which every handle
//! is an [`Id`]. [`MANIFEST_SECTION`] is a [`Manifest`] in postcard, which refers to those calls by position and to
//! contents by [`Blob`]. [`SUMMARY_SECTION`] is a [`Summary`], enough for a list of captures.

use crate::descriptors::SetContents;
use framelight_schema::Handle;
use serde::{Deserialize, Serialize};
use std::ops::Range;

pub const SUMMARY_SECTION: &str = "summary";
pub const MANIFEST_SECTION: &str = "manifest";
pub const CALLS_SECTION: &str = "calls";
/// A list of [`Note`]s in postcard, if there are any.
pub const NOTES_SECTION: &str = "notes";

/// An object's number, given at creation and never reused. Parents have smaller ids than their children.
/// 0 is the null handle, and also stands for a handle that named no live object.
pub type Id = u64;

/// A position in the list of calls.
pub type CallIndex = u32;

/// Bytes in the container: the concatenation of these chunks, each a blob's number.
pub type Blob = Vec<u32>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    pub program: Program,
    pub system: System,
    /// The same in all captures of one process.
    pub run: u64,
    pub trigger: Trigger,
    pub frames: Vec<Frame>,
    /// What the trigger frame's first window showed, or with no window, an image that it wrote.
    pub cover: Option<Cover>,
    /// What the layer could not record, in words.
    pub notices: Vec<String>,
}

/// What the program itself had to say.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Note {
    /// None if it is about the whole capture.
    pub frame: Option<u64>,
    pub text: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Program {
    pub path: String,
    pub arguments: Vec<String>,
    /// Only the variables that the user set at launch.
    pub environment: Vec<(String, String)>,
    pub application: String,
    pub engine: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct System {
    pub framelight: String,
    pub kernel: String,
    pub gpu: String,
    pub driver: String,
    pub vendor_id: u32,
    pub device_id: u32,
    pub driver_version: u32,
    /// The device's Vulkan version. The program's own is in its `vkCreateInstance`.
    pub api_version: u32,
    /// The flags of each memory type.
    pub memory_types: Vec<u32>,
    /// For each of those, the index and the size of its heap.
    pub memory_heaps: Vec<(u32, u64)>,
    /// The flags of each queue family.
    pub queue_families: Vec<u32>,
    /// Extensions that the program was not offered, each with the reason.
    pub hidden_extensions: Vec<(String, String)>,
    /// The methods by which writes to mapped memory were found.
    pub host_write_methods: Vec<String>,
    /// Seconds since 1970.
    pub saved_at: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trigger {
    pub frame: u64,
    /// `frame`, `key`, `button`, `signal`, `program`, `slower`, `faster`, `relative` or `worst`; or in a crash dump,
    /// `device_lost`, `hang` or `crash`.
    pub reason: String,
    /// How the frame met its condition, in words, if it had one.
    pub condition: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Frame {
    pub number: u64,
    /// Its part of [`Manifest::journal`]. Frames follow each other with no gap.
    pub entries: Range<u32>,
    /// From the end of the frame before to its own, on the clock of [`Entry::start_ns`].
    pub span_ns: Range<u64>,
    /// `cpu_ms` and `waits` together.
    pub duration_ms: f64,
    /// Its span, less the layer's own time and all waits within it.
    pub cpu_ms: f64,
    /// The waits that are charged to it, in whichever frame they were made.
    pub waits: Vec<Wait>,
    /// The sum of its submits' times, where the queue has timestamps.
    pub gpu_ms: Option<f64>,
    /// The layer's own time on the program's threads, which the others leave out.
    pub layer_ms: f64,
    /// The same, on the GPU.
    pub layer_gpu_ms: f64,
    /// An earlier capture was being written, which takes processor time that is not counted above.
    pub overlaps_save: bool,
    pub draws: u32,
    pub dispatches: u32,
    /// How often each window presented.
    pub presents: Vec<u32>,
    pub ended_by: String,
    /// How it is unlike the frames before it, in words, if it is.
    pub unusual: Option<String>,
}

/// The part of one wait that is charged to a frame.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wait {
    pub cause: WaitCause,
    pub ms: f64,
    /// The frame in which the program waited.
    pub frame: u64,
    /// `None` where the program stalled outside Vulkan, as by polling or on another thread, while the GPU ran late.
    pub call: Option<String>,
    /// The call's position in the journal, if the capture holds it.
    pub entry: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum WaitCause {
    /// The frame's submits were running.
    Gpu,
    /// An acquire or a present, while none of them ran.
    Display,
    /// Any other wait while none of them ran, or while that is not known.
    Other,
}

/// The first mip and layer of an image, tightly packed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cover {
    pub format: u32,
    pub width: u32,
    pub height: u32,
    pub bytes: Blob,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    /// The instance, the device, all that the frames reach, and the parents of those, by ascending id. It includes
    /// objects that the frames create. A call may name an id that is not here when nothing depends on that object.
    pub objects: Vec<Object>,
    /// Command buffers as they were when submitted.
    pub recordings: Vec<Recording>,
    pub keyframe: Keyframe,
    /// What the program did, in the order in which it did it.
    pub journal: Vec<Entry>,
    /// The names of the threads in the journal that still ran when it was saved.
    pub threads: Vec<(u32, String)>,
    pub query_results: Vec<QueryResults>,
    pub witnesses: Vec<Witness>,
    /// What each sparse resource held just after a `vkQueueBindSparse` that names it, in the journal's order.
    pub rebound: Vec<Witness>,
    pub rays: crate::rays::Saved,
    /// Only if the frames use descriptor buffers or heaps.
    pub dictionary: Option<crate::descriptor_buffers::Dictionary>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Object {
    pub id: Id,
    pub kind: Handle,
    /// The call that made it. For a swapchain's image that is its `vkCreateSwapchainKHR`, and for a queue its
    /// `vkGetDeviceQueue` or `vkGetDeviceQueue2`.
    pub creation: CallIndex,
    /// Which of that call's results it is.
    pub index: u32,
    pub name: Option<String>,
    pub detail: Detail,
}

/// What is known of an object beyond its creation.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Detail {
    #[default]
    None,
    Buffer {
        binding: Option<Binding>,
        /// What `vkGetBufferDeviceAddress` gives, if the buffer has that usage.
        address: Option<u64>,
    },
    Image {
        binding: Option<Binding>,
        /// For a linear image in host-visible memory: where its first subresource lies within the binding.
        linear: Option<LinearLayout>,
    },
    SwapchainImage {
        swapchain: Id,
    },
    Swapchain {
        /// Its window, counting from 0 in order of creation.
        window: u32,
    },
    Queue {
        family: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    pub memory: Id,
    pub offset: u64,
    /// A buffer's own size, or the size that the driver required for an image.
    pub size: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LinearLayout {
    pub offset: u64,
    pub row_pitch: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recording {
    pub command_buffer: Id,
    /// `vkBeginCommandBuffer`, then each command. The `commandBuffer` argument of each is 0.
    pub calls: Range<CallIndex>,
    /// The recordings that its `vkCmdExecuteCommands` calls ran, one for each command buffer that they name, in order.
    pub secondaries: Vec<u32>,
    /// The thread that recorded it, and when, unless that ended before the first frame.
    pub recorded: Option<(u32, Range<u64>)>,
}

/// The state just before the first frame. Memory and images that it leaves out hold zeros.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Keyframe {
    pub images: Vec<ImageState>,
    /// The contents of buffers, and of mapped linear images, as ranges of the memory that they are bound to.
    /// These apply after `images`, in order.
    pub memory: Vec<MemoryRange>,
    pub descriptor_sets: Vec<(Id, SetContents)>,
    pub execution_sets: Vec<(Id, crate::generated::ExecutionSet)>,
    /// What is bound of each sparse image. The memories that it names need not be in the capture.
    pub pages: Vec<(Id, crate::sparse::Pages)>,
    /// The events that are set.
    pub set_events: Vec<Id>,
    /// The debug labels that are open on each queue, outermost first.
    pub open_labels: Vec<(Id, Vec<String>)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImageState {
    pub image: Id,
    pub layouts: crate::layouts::Layouts,
    pub contents: ImageContents,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ImageContents {
    /// Laid out as [`crate::image::ImageInfo::regions`] says.
    Saved(Blob),
    /// Nothing had been put in it, or the frames clear it before they read it.
    NotNeeded,
    /// It could not be read, for this reason.
    Missing(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MemoryRange {
    pub memory: Id,
    pub offset: u64,
    pub size: u64,
    pub bytes: Blob,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// The kernel's id of the calling thread.
    pub thread: u32,
    /// Nanoseconds since the keyframe.
    pub start_ns: u64,
    /// In the driver.
    pub duration_ns: u64,
    pub action: Action,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Action {
    /// A creation, destruction, binding, descriptor update, wait, acquire, present or other call outside a
    /// command buffer. Its outputs are filled in.
    Call { call: CallIndex, result: i32 },
    /// `vkQueueSubmit` or `vkQueueSubmit2`.
    Submit {
        call: CallIndex,
        /// One recording for each command buffer that the call names, in order.
        recordings: Vec<u32>,
        /// Where the queue has timestamps.
        gpu: Option<GpuTimes>,
    },
    /// The program wrote to mapped memory at some time between the last scan and this entry.
    HostWrite {
        memory: Id,
        /// Offset and length of each run, ascending.
        runs: Vec<(u64, u64)>,
        /// The runs' bytes, one after another.
        bytes: Blob,
    },
    /// Mapped memory changed where a shader could also store, so each word is either the program's write or the
    /// GPU's. A replay takes a word of `new` only where its own memory, with earlier submits finished, still holds
    /// that of `old`. This is no event.
    AmbiguousWrite { memory: Id, runs: Vec<(u64, u64)>, old: Blob, new: Blob },
}

/// When a submit ran on the GPU, on the clock of [`Entry::start_ns`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GpuTimes {
    /// The program's command buffers.
    pub span_ns: Range<u64>,
    /// The layer's copies, which ran just before them.
    pub layer_ns: u64,
}

/// What one `vkCmdCopyQueryPoolResults` wrote.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct QueryResults {
    /// The submit's position in the journal.
    pub entry: u32,
    /// Which of the submit's copies it is, in the order in which they run.
    pub copy: u32,
    /// Each query's results, without the gaps that the stride leaves.
    pub bytes: Vec<u8>,
}

/// What the program's own GPU work produced, to check a replay against.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Witness {
    /// The contents are those just after this entry of the journal: a present, or the last entry.
    pub entry: u32,
    /// An image or a buffer.
    pub resource: Id,
    /// An image is laid out as [`crate::image::ImageInfo::regions`] says; a buffer is whole.
    pub bytes: Blob,
}
