//! What a program and its launcher say to each other. Internal to Framelight.
//!
//! The launcher listens on a Unix socket whose path is in [`SOCKET_VARIABLE`]. Each process that loads the layer
//! connects, sends [`FromProgram::Hello`] and waits briefly for [`ToProgram::Settings`]. When the launcher goes
//! away, the program runs on. Each end hangs up on a process of another user.

mod board;
mod os;
mod threads;
mod wire;

use serde::{Deserialize, Serialize};
use std::ffi::OsString;

pub use board::{Board, Full, MARKER_BYTES, MARKER_SLOTS, Marker};
pub use os::{Descriptor, Peer};
pub use threads::{Place, Row, Thread, ThreadTable};
pub use wire::{receive, send};

/// The layer's name in its manifest.
pub const LAYER_NAME: &str = "VK_LAYER_FRAMELIGHT_capture";
/// Set to `1`, this makes the Vulkan loader load the layer.
pub const ENABLE_VARIABLE: &str = "FRAMELIGHT_ENABLE";
/// Set to anything, this keeps the layer out of a process.
pub const DISABLE_VARIABLE: &str = "FRAMELIGHT_DISABLE";
/// Holds the path of the launcher's socket.
pub const SOCKET_VARIABLE: &str = "FRAMELIGHT_LINK";
/// The layer's exported function that filters instance extensions, for the manifest's `pre_instance_functions`.
pub const ENUMERATE_INSTANCE_EXTENSIONS_SYMBOL: &str = "framelight_enumerate_instance_extensions";

/// A message from the launcher.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToProgram {
    /// The answer to `Hello`. Later ones replace it.
    Settings(Box<Settings>),
    /// Capture from the start of the next frame.
    Capture(Reason),
    /// The answer to `Locate`.
    Located { saved: OsString, now: OsString },
}

/// How the layer is to record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// An absolute path. The layer writes `NAME-fN.flcap` beside it, never over an existing file.
    pub output: OsString,
    /// Capture from this frame, unasked.
    pub frame: Option<u64>,
    /// How many frames each capture holds.
    pub frame_count: u32,
    pub conditions: Conditions,
    /// Goes up when the user arms the conditions anew. Until then, each is met at most once.
    pub arming: u32,
    /// How much of the past a capture holds that no condition triggered.
    pub keep_last_seconds: Option<f64>,
    /// How much memory keeping the past may take.
    pub budget_mib: u64,
    pub overlay: bool,
    pub frame_end: FrameEnd,
    pub host_writes: HostWriteMethod,
    pub stacks: bool,
    /// Holds for the devices that are created from now on.
    pub crash_dump: Option<CrashOptions>,
    /// The only GPU that the program is offered: its name, a part of that, or its position.
    pub gpu: Option<String>,
    /// The variables that the user set at launch: the only ones that a capture holds.
    pub environment: Vec<(String, String)>,
}

/// How a device is watched for a crash.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CrashOptions {
    /// How long a submit may make no progress.
    pub hang_after_seconds: f64,
    /// Passes over the driver's own markers, for the way that is slower and more exact.
    pub is_portable: bool,
}

impl Default for CrashOptions {
    fn default() -> Self {
        Self { hang_after_seconds: 5.0, is_portable: false }
    }
}

/// Which frames are kept for their duration.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conditions {
    pub slower_than_ms: Option<f64>,
    pub faster_than_ms: Option<f64>,
    /// Slower than this many times the median of the frames just before.
    pub times_median: Option<f64>,
    /// This many of the longest frames of the run.
    pub worst: Option<u32>,
    /// Frames before this one are ignored.
    pub after: u64,
}

impl Default for Conditions {
    fn default() -> Self {
        // Frame 0 holds the start-up.
        Self { slower_than_ms: None, faster_than_ms: None, times_median: None, worst: None, after: 1 }
    }
}

impl Conditions {
    pub fn armed(&self) -> impl Iterator<Item = Reason> + use<> {
        let slower = self.slower_than_ms.map(|_| Reason::Slower);
        let (relative, faster) =
            (self.times_median.map(|_| Reason::Relative), self.faster_than_ms.map(|_| Reason::Faster));
        [slower, relative, faster, self.worst.map(|_| Reason::Worst)].into_iter().flatten()
    }

    /// Takes out a condition that has been met, unless it lasts for the whole run.
    pub fn spend(&mut self, reason: Reason) {
        match reason {
            Reason::Slower => self.slower_than_ms = None,
            Reason::Faster => self.faster_than_ms = None,
            Reason::Relative => self.times_median = None,
            _ => {}
        }
    }
}

/// What ends a frame.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum FrameEnd {
    /// Every window has presented, or with no window, a submit drew or dispatched.
    #[default]
    Auto,
    /// Each present.
    Present,
    /// Each submit.
    Submit,
    /// A present of this window, counting from 0 in order of creation.
    Window(u32),
    /// The submit that holds this debug label.
    Label(String),
}

/// How the layer finds what the program wrote to mapped memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum HostWriteMethod {
    /// The cheapest that works, chosen for each mapping.
    #[default]
    Auto,
    /// Compare each mapping with a copy.
    Compare,
    /// Compare only what each submit can reach.
    Reach,
}

/// Why a capture was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reason {
    /// [`Settings::frame`] came.
    Frame,
    /// The capture key, in the program's window.
    Key,
    /// The Capture button.
    Button,
    /// SIGUSR1 to the launcher.
    Signal,
    /// These are the [`Conditions`].
    Slower,
    Faster,
    Relative,
    Worst,
    /// The program asked for it.
    Program,
}

impl Reason {
    /// As a capture names it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Frame => "frame",
            Self::Key => "key",
            Self::Button => "button",
            Self::Signal => "signal",
            Self::Slower => "slower",
            Self::Faster => "faster",
            Self::Relative => "relative",
            Self::Worst => "worst",
            Self::Program => "program",
        }
    }
}

/// A message from the layer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FromProgram {
    /// The process has begun to use Vulkan.
    Hello {
        pid: u32,
        program: String,
    },
    /// Comes with the descriptor of the process's [`ThreadTable`].
    Threads,
    /// Comes with the descriptor of a new device's [`Board`].
    Board,
    /// A device was created.
    Device {
        gpu: String,
    },
    /// An instance or device could not be created, because the program asked for what the layer hides.
    Refused {
        extensions: Vec<HiddenExtension>,
    },
    /// The extensions that the driver has and the program was not offered.
    Hidden {
        extensions: Vec<HiddenExtension>,
    },
    /// A surface was created. The launcher watches X11 windows for the capture key.
    Window(Window),
    /// A frame ended. These are dropped when the launcher does not keep up; no other message is.
    Frame(Frame),
    /// A capture has begun. `Saved`, `Failed` or `Withdrawn` follows, unless the process dies.
    Capturing {
        frame: u64,
        reasons: Vec<Reason>,
        /// If a condition triggered it.
        duration_ms: Option<f64>,
    },
    Saved {
        frame: u64,
        path: OsString,
        bytes: u64,
    },
    Failed {
        frame: u64,
        message: String,
    },
    /// One of the worst frames was displaced before it was saved, or the program discarded its own capture.
    Withdrawn {
        frame: u64,
    },
    /// A frame met a condition, but had not been kept.
    Missed {
        frame: u64,
        message: String,
    },
    /// Something that the user should read, such as a limit that was met.
    Notice(String),
    /// [`Settings::gpu`] stands for none of the GPUs, or for several. The program is offered those that it matches.
    UnclearGpu {
        matches: usize,
        all: String,
    },
    /// The program has asked for a capture of its next frame.
    Asked,
    /// The program has changed its conditions. These are in force.
    Armed(Conditions),
    /// Asks where a file is now that was `Saved` at this path.
    Locate(OsString),
    /// A capture has been written anew, with a further note.
    Amended(OsString),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HiddenExtension {
    pub name: String,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Window {
    /// `display` is the program's own `DISPLAY`.
    X11 {
        display: Option<String>,
        id: u32,
    },
    Wayland,
    /// A headless surface or a bare display.
    Other,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub number: u64,
    /// From the end of the frame before, less the layer's own time.
    pub duration_ms: f32,
    /// The durations of this and earlier frames, now that their waits have been charged to them.
    pub settled: Vec<(u64, f32)>,
    pub draws: u32,
    pub dispatches: u32,
    /// How often each window presented.
    pub presents: Vec<u32>,
    /// Why the frame ended, in words.
    pub ended_by: String,
    /// How it is unlike the frames before it, in words, if it is.
    pub unusual: Option<String>,
}
