//! What a session reports.

use crate::{Ending, Frame, Key, Reason, ThreadReport};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    /// The state has changed. [`State::Ended`] is a session's last event.
    State(State),
    /// A line of the program's standard output or error, with no terminal escapes.
    Output(String),
    /// A frame ended. Where several processes draw, these follow one of them.
    Frame(Frame),
    /// Whether the capture key works, once the program has a window.
    Key(KeyState),
    /// A capture has begun. `Saved`, `Failed` or `Withdrawn` follows. The conditions among its reasons are spent.
    Capturing {
        frame: u64,
        reasons: Vec<Reason>,
    },
    Saved(Saved),
    /// A longer frame has displaced one of the worst. If it had been saved, its file is deleted.
    /// Or the program has discarded a capture of its own.
    Withdrawn {
        frame: u64,
    },
    /// The run's worst frames, longest first, each with its duration in milliseconds. It comes just before the end.
    Worst(Vec<(Saved, f64)>),
    Failed {
        frame: u64,
        message: String,
    },
    Notice(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum State {
    /// No process that uses Vulkan is connected.
    NoVulkan,
    /// Nor has any been, and one uses OpenGL. A launch with [`crate::CaptureOptions::gl`] would capture it.
    UsesGl,
    Connected {
        program: String,
        pid: u32,
        gpu: Option<String>,
    },
    /// Connected, but no frame has ended for five seconds.
    Stalled {
        program: String,
        last_frame: Option<u64>,
        /// Those that have used Vulkan.
        threads: Vec<ThreadReport>,
    },
    /// Running without Framelight.
    Bare,
    Stopping,
    Ended(Ending),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    pub frame: u64,
    pub path: PathBuf,
    pub bytes: u64,
    /// It is one of the worst frames so far, and may yet be withdrawn.
    pub is_provisional: bool,
    /// If it is a crash dump, what happened, as a sentence.
    pub crash: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum KeyState {
    Watching(Key),
    /// Why the key cannot work. The front end adds what to use instead.
    Unavailable(String),
}

impl fmt::Display for State {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoVulkan => write!(formatter, "No Vulkan yet"),
            Self::UsesGl => write!(formatter, "The program uses OpenGL"),
            Self::Connected { program, gpu: Some(gpu), .. } => write!(formatter, "Connected to {program} on {gpu}"),
            Self::Connected { program, .. } => write!(formatter, "Connected to {program}"),
            Self::Stalled { program, last_frame: Some(frame), .. } => {
                write!(formatter, "No frame for 5 s: {program} has shown nothing since frame {frame}")
            }
            Self::Stalled { program, .. } => {
                write!(formatter, "No frame for 5 s: {program} uses Vulkan but has not finished a frame")
            }
            Self::Bare => write!(formatter, "Running without Framelight"),
            Self::Stopping => write!(formatter, "Stopping"),
            Self::Ended(ending) => ending.fmt(formatter),
        }
    }
}
