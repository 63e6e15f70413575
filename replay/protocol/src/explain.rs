//! Why one frame took longer than another.

use crate::{EventRef, Frame, Summary};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Explanation {
    pub frame: Frame,
    pub against: Frame,
    /// They add up to the difference. Those that work in its direction come first, the largest leading.
    pub causes: Vec<Cause>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cause {
    pub kind: CauseKind,
    /// Negative for time that the frame saved.
    pub ms: f64,
    /// It may be in any frame: a wait is often made later, and what was saved is in the other frame.
    pub at: Option<EventRef>,
    /// Whether `at` is in the other file, when two are compared.
    pub is_in_other_file: bool,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CauseKind {
    Gpu,
    Cpu,
    Pipeline,
    Upload,
    Allocation,
    Wait,
    Unexplained,
}

/// Another capture of the same run, in the same folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sibling {
    pub path: OsString,
    pub summary: Summary,
}

impl Explanation {
    pub fn difference_ms(&self) -> f64 {
        self.frame.duration_ms - self.against.duration_ms
    }

    pub fn headline(&self) -> String {
        let (frame, against, difference) = (&self.frame, &self.against, self.difference_ms());
        format!(
            "Frame {} took {}, {} {} than frame {} ({})",
            frame.number,
            milliseconds(frame.duration_ms),
            milliseconds(difference.abs()),
            if difference < 0.0 { "less" } else { "more" },
            against.number,
            milliseconds(against.duration_ms)
        )
    }
}

impl CauseKind {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gpu => "gpu",
            Self::Cpu => "cpu",
            Self::Pipeline => "pipeline",
            Self::Upload => "upload",
            Self::Allocation => "allocation",
            Self::Wait => "wait",
            Self::Unexplained => "unexplained",
        }
    }
}

/// A time with its unit, in about three digits.
pub fn milliseconds(ms: f64) -> String {
    let decimals = match ms.abs() {
        ..0.1 => 3,
        ..10.0 => 2,
        ..100.0 => 1,
        _ => 0,
    };
    // An empty sum is negative zero.
    if ms == 0.0 { "0 ms".into() } else { format!("{ms:.decimals$} ms") }
}
