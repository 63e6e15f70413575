//! What a capture says about itself.

use crate::{Bytes, Crash, CrashReason, ImageRef};
use serde::{Deserialize, Serialize};

/// Enough for a list of captures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub format_version: u32,
    pub file_bytes: u64,
    pub program: Program,
    pub system: System,
    pub trigger: Trigger,
    /// Only a crash dump has one.
    pub crash: Option<CrashReason>,
    pub frames: Vec<Frame>,
    /// What could not be recorded, in words.
    pub notices: Vec<String>,
    pub thumbnail: Option<Thumbnail>,
    /// The program's own, each with its frame unless it is about the whole capture.
    pub notes: Vec<(Option<u64>, String)>,
}

/// An open capture.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Info {
    /// It has no thumbnail, and its notices include what was found on opening.
    pub summary: Summary,
    /// One for each of the summary's frames.
    pub contents: Vec<FrameContents>,
    pub crash: Option<Crash>,
    pub gl: Option<crate::GlInfo>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FrameContents {
    pub number: u64,
    pub events: u32,
    /// By ascending window, each window's last present.
    pub presented: Vec<Presented>,
    /// The image to open on: the first presented, or with no window, the last that the frame wrote.
    pub cover: Option<ImageRef>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Presented {
    pub window: u32,
    pub event: u32,
    pub image: ImageRef,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub path: String,
    pub arguments: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub application: String,
    pub engine: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct System {
    pub framelight: String,
    pub kernel: String,
    pub gpu: String,
    pub driver: String,
    /// The device's version, as `1.3.230`.
    pub vulkan: String,
    pub vendor_id: u32,
    pub device_id: u32,
    /// Extensions that the program was not offered, each with the reason.
    pub hidden_extensions: Vec<(String, String)>,
    pub host_write_methods: Vec<String>,
    /// Seconds since 1970.
    pub saved_at: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trigger {
    pub frame: u64,
    pub reason: String,
    /// How the frame met its condition, in words, if it had one.
    pub condition: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub number: u64,
    pub duration_ms: f64,
    pub cpu_ms: f64,
    pub gpu_ms: Option<f64>,
    /// The layer's own time, which the others leave out.
    pub layer_ms: f64,
    pub layer_gpu_ms: f64,
    /// An earlier capture was being written meanwhile.
    pub overlaps_save: bool,
    pub draws: u32,
    pub dispatches: u32,
    /// How often each window presented.
    pub presents: Vec<u32>,
    pub ended_by: String,
    /// How it is unlike the frames before it, in words, if it is.
    pub unusual: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Thumbnail {
    pub width: u32,
    pub height: u32,
    /// Opaque, and ready to display.
    pub rgba: Bytes,
}
