//! What differs between two frames, and which frame looks least like its neighbours.

use crate::{At, ImageRef, Link, Thumbnail, Value};
use serde::{Deserialize, Serialize};

/// In each change, the old is the frame that is compared against.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Diff {
    pub frame: u64,
    pub against: u64,
    pub is_against_other_file: bool,
    /// `frame` was chosen because it looks least like its neighbours.
    pub is_odd_frame: bool,
    /// The frames that told what is usual.
    pub neighbours: Vec<u64>,
    /// The most novel first, and then in the order of their events. The first is the likeliest cause.
    pub changes: Vec<Change>,
    /// How many more there are of each topic that has more.
    pub left_out: Vec<(Topic, u32)>,
    /// The first event of `frame` at which anything differs, however usual.
    pub earliest: Option<u32>,
    pub times: Vec<TimeChange>,
    /// What each window showed, or with no window the image that was written last, whether or not it differs.
    pub pictures: Vec<ImagePair>,
    /// What was not compared, in words.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Calls,
    State,
    Uniforms,
    Buffers,
    Images,
    Pixels,
}

impl Topic {
    pub const ALL: [Self; 6] = [Self::Calls, Self::State, Self::Uniforms, Self::Buffers, Self::Images, Self::Pixels];

    pub fn name(self) -> &'static str {
        ["calls", "state", "uniforms", "buffers", "images", "pixels"][self as usize]
    }
}

/// How a change compares with those between the neighbouring frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Novelty {
    /// One of the two frames alone departs from what the others have, or from how they move.
    Particular,
    /// It changes here and stays so, or changes now and then.
    Rare,
    /// There are no other frames to tell by.
    Unknown,
    /// It changes in the same way from frame to frame.
    Routine,
}

impl Novelty {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Particular => "Particular to this frame",
            Self::Rare => "Starts here, or changes now and then",
            Self::Unknown => "Differences",
            Self::Routine => "Changes in every frame",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    Changed,
    Added,
    Removed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub topic: Topic,
    pub novelty: Novelty,
    pub edit: Edit,
    /// For a call that was removed, the event that follows its place.
    pub event: u32,
    /// `None` for a call that was added.
    pub against_event: Option<u32>,
    pub call: String,
    pub labels: Vec<String>,
    /// Such as `light.direction`, `rasterization.cull_mode`, or an image's name.
    pub name: String,
    pub old: Option<Value>,
    pub new: Option<Value>,
    /// The whole of it in words.
    pub text: String,
    /// How many changes by this name it stands for, at this event and later ones.
    pub count: u32,
    pub resource: Option<Link>,
    pub images: Option<Box<ImagePair>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImagePair {
    pub name: String,
    pub new: (ImageRef, At),
    pub old: (ImageRef, At),
    pub differences: PixelDifferences,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PixelDifferences {
    /// All of them, if the sizes or formats differ.
    pub differing: u64,
    pub total: u64,
    /// In any one channel.
    pub largest: f32,
    /// The left, top, width and height of the box around those that differ.
    pub region: [u32; 4],
}

/// As the program ran.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimeChange {
    /// `duration`, `cpu`, `gpu`, or `submit` for the GPU time of one.
    pub name: String,
    pub event: Option<u32>,
    pub old_ms: f64,
    pub new_ms: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Oddness {
    /// One for each frame.
    pub frames: Vec<FrameScore>,
    /// The frame with the highest score, if that reaches [`Oddness::THRESHOLD`].
    pub odd: Option<u64>,
    /// Why no frame has a score.
    pub unscored: Option<String>,
}

impl Oddness {
    pub const THRESHOLD: f32 = 4.0;
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FrameScore {
    pub frame: u64,
    /// How many times further its picture is from its neighbours' than is usual in this capture.
    pub score: Option<f32>,
    /// The left, top, width and height of where it is furthest, if it stands out.
    pub region: Option<[u32; 4]>,
}

/// By frame. One that has no picture has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Thumbnails(pub Vec<(u64, Option<Thumbnail>)>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counterpart {
    /// `None` is the frame's end.
    pub event: Option<u32>,
    /// The image that the frame writes in place of the one that was named, which may be that very one.
    pub twin: Option<ImageRef>,
}
