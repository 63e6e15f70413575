//! What differs between two draws, or two dispatches.

use crate::{EventRef, Value};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DrawComparison {
    /// The one that was asked about, then the one that it is held against.
    pub draws: [NamedEvent; 2],
    /// By topic.
    pub differences: Vec<DrawDifference>,
    /// How many values are the same in both.
    pub equal: u32,
    pub notes: Vec<String>,
}

/// An event with what tells it from others, for lists that span frames.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedEvent {
    pub at: EventRef,
    pub call: String,
    pub labels: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DrawDifference {
    pub topic: DrawTopic,
    /// Such as `rasterization.cull_mode` or `material.lights[1].strength`.
    pub name: String,
    /// As [`DrawComparison::draws`]. `None` where that draw has no such thing.
    pub values: [Option<Value>; 2],
    /// What looks wrong in one of them: `not finite`, `all zero` or `missing`.
    pub flags: [Option<String>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DrawTopic {
    State,
    Shaders,
    Uniforms,
    Bindings,
    VertexInput,
    Arguments,
    Targets,
    /// Handles and offsets whose settings or contents are compared under another topic.
    Objects,
}

impl DrawTopic {
    pub fn title(self) -> &'static str {
        match self {
            Self::State => "State",
            Self::Shaders => "Shaders",
            Self::Uniforms => "Uniforms and push constants",
            Self::Bindings => "Bindings",
            Self::VertexInput => "Vertex input",
            Self::Arguments => "Arguments",
            Self::Targets => "Targets",
            Self::Objects => "Objects and offsets",
        }
    }
}
