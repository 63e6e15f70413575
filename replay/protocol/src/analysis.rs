//! Answers that take a replay: verification and timing.

use crate::{EventRef, Link};
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Verification {
    /// False also when there was nothing to compare.
    pub matches: bool,
    pub verdict: Verdict,
    pub compared_images: u32,
    pub differing_pixels: u64,
    pub compared_buffers: u32,
    pub differing_bytes: u64,
    /// The resources that differ, in the order in which they were last written.
    pub differences: Vec<Difference>,
    /// The device that replayed.
    pub gpu: String,
    /// What may explain the result, such as another driver or contents that were not saved.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Matches,
    #[default]
    NothingToCompare,
    NotDeterministic,
    SmallDriverDifferences,
    LargeDriverDifferences,
    Unfaithful,
    /// It differs, as an edited frame should.
    Edited,
}

impl Verdict {
    pub fn is_of_another_driver(self) -> bool {
        matches!(self, Self::SmallDriverDifferences | Self::LargeDriverDifferences)
    }

    /// What a difference means, and what to do about it.
    pub fn explanation(self) -> Option<&'static str> {
        Some(match self {
            Self::Matches | Self::NothingToCompare => return None,
            Self::NotDeterministic => {
                "The frame is not deterministic: replays differ from each other too. Look for a race between \
                 shader invocations, a missing barrier, or a clock."
            }
            Self::SmallDriverDifferences => {
                "The differences are small, as is usual between drivers: rounding, filtering, and the edges of triangles."
            }
            Self::LargeDriverDifferences => {
                "This is another driver than the program's, and the differences are not small. Verify on \
                 the program's own driver, to tell a fault of the capture from behaviour that depends on the driver."
            }
            Self::Edited => {
                "The frame is edited, so it is expected to differ. Verify without the edits to judge the replay."
            }
            Self::Unfaithful => {
                "Every replay differs in the same way, on the program's own driver. Either the program relies on \
                 what Vulkan leaves undefined, which the validation layer may show, or this is a fault of Framelight's."
            }
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub resource: Link,
    pub at: EventRef,
    pub last_write: Option<EventRef>,
    /// Pixels of an image, or bytes of a buffer.
    pub count: u64,
    /// The most by which a channel differs, where an image's values can be read.
    pub largest: Option<f32>,
    /// Where the first one is, in words.
    pub first: String,
}

/// GPU time as replayed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    pub frame: u64,
    pub samples: u32,
    /// The device that replayed.
    pub gpu: String,
    /// Draws, dispatches, clears and copies, ascending.
    pub events: Vec<EventTime>,
    pub passes: Vec<PassTime>,
    pub total: Timing,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EventTime {
    pub event: u32,
    /// What it costs with nothing else on the GPU. These need not add up to the frame's time.
    pub time: Cost,
    /// How much later it finished than the event before. These do add up.
    pub place: Timing,
}

/// A time over several replays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    pub median_us: f64,
    pub low_us: f64,
    pub high_us: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PassTime {
    /// From the event that begins it to the one that ends it, both included.
    pub events: Range<u32>,
    pub time: Timing,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    /// Its place in the frame.
    pub start_us: f64,
    pub median_us: f64,
    pub low_us: f64,
    pub high_us: f64,
}
