//! What the program's threads and queues did, and when, in the run that was recorded.

use crate::EventRef;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Times are microseconds since the capture's first frame began.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AsRan {
    /// Each frame's number, and the time from the end of the one before to its own.
    pub frames: Vec<(u64, Range<f64>)>,
    /// Threads, and then queues.
    pub tracks: Vec<Track>,
    pub notes: Vec<String>,
}

/// A thread or a queue. One whose slices overlap without nesting has several tracks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Track {
    pub name: String,
    /// The kernel's id. A queue has none.
    pub thread: Option<u32>,
    /// By their starts. Two either lie apart, or the earlier holds the later.
    pub slices: Vec<Slice>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slice {
    pub activity: Activity,
    pub name: String,
    /// The main arguments, and for a wait, the frames that it is charged to. It may be empty.
    pub text: String,
    pub time_us: Range<f64>,
    /// For a recording, its first command.
    pub at: Option<EventRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Activity {
    Recording,
    Submit,
    /// For a fence, a semaphore, a queue or a swapchain's image.
    Wait,
    Present,
    /// Creating a pipeline or a shader.
    Pipeline,
    /// Creating, binding, mapping or freeing memory, buffers and images.
    Allocation,
    /// A copy by the host to an image, or the moment at which a write to mapped memory was found.
    Upload,
    /// Any other call outside a command buffer.
    Call,
    /// A submit, as the GPU ran it.
    Gpu,
    /// Framelight's own work.
    Layer,
}

impl Activity {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Recording => "recording",
            Self::Submit => "submit",
            Self::Wait => "wait",
            Self::Present => "present",
            Self::Pipeline => "pipeline",
            Self::Allocation => "allocation",
            Self::Upload => "upload",
            Self::Call => "call",
            Self::Gpu => "gpu",
            Self::Layer => "framelight",
        }
    }
}

impl Slice {
    pub fn duration_us(&self) -> f64 {
        self.time_us.end - self.time_us.start
    }
}
