//! Pixel history.

use crate::{Color, EventKind, EventRef, Invocation, Link, Read, ShaderId, Subresource};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct History {
    pub image: Link,
    pub subresource: Subresource,
    pub frame: u64,
    pub x: u32,
    pub y: u32,
    pub entries: Vec<HistoryEntry>,
    /// The pixel as a plain replay leaves it.
    pub actual: PixelValue,
    /// Whether the history ends in `actual`.
    pub ends_in_actual: bool,
    /// The last event of an earlier frame of the capture that wrote to the image.
    pub earlier_write: Option<EventRef>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HistoryEntry {
    pub event: u32,
    pub kind: EventKind,
    pub call: String,
    pub gl: Option<crate::GlCall>,
    /// Which of the call's generated sequences it is. Each has an entry of its own.
    pub sequence: Option<u32>,
    /// As [`crate::Event::text`].
    pub text: String,
    pub labels: Vec<String>,
    /// `Passed` if any fragment did.
    pub outcome: Outcome,
    pub before: PixelValue,
    pub after: PixelValue,
    /// The fragment shader or the compute shader.
    pub shader: Option<ShaderId>,
    /// In primitive order.
    pub fragments: Vec<Fragment>,
    /// Those of a dispatch.
    pub stores: Vec<Store>,
    /// What a copy, a blit or a resolve took the value from.
    pub source: Option<Read>,
}

/// A compute shader's store to the pixel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Store {
    /// The global id.
    pub thread: [u32; 3],
    /// An atomic operation has none.
    pub value: Option<Color>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fragment {
    /// Which of the call's draws it is of, if that has several.
    pub draw: u32,
    pub instance: Option<u32>,
    /// Of a mesh shader, counting along x first.
    pub workgroup: Option<u32>,
    /// The primitive or the patch that went into the pipeline, or one of the workgroup's.
    pub primitive: Option<u32>,
    /// A clipped fragment has none.
    pub invocation: Option<Invocation>,
    pub front_facing: Option<bool>,
    pub outcome: Outcome,
    /// Why it was rejected, or why it wrote less than it might have.
    pub reason: Option<Reason>,
    /// The shader's colour, and the fragment's depth.
    pub output: PixelValue,
    pub before: PixelValue,
    pub after: PixelValue,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reason {
    pub text: String,
    /// The values in the text, by name.
    pub compared: Vec<(String, Compared)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Compared {
    Whole(i64),
    Float(f32),
    Name(String),
}

/// Depth and stencil are those of the draw's attachment, when the image is a colour one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PixelValue {
    pub color: Option<Color>,
    pub depth: Option<f32>,
    pub stencil: Option<u8>,
}

/// The reasons are in pipeline order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Outcome {
    Passed,
    Culled,
    Clipped,
    DepthClip,
    Scissor,
    SampleMask,
    Discard,
    DepthBounds,
    Stencil,
    Depth,
    WriteMask,
}

impl HistoryEntry {
    /// The GL call if there is one, else the Vulkan call.
    pub fn authors_call(&self) -> &str {
        self.gl.as_ref().map_or(&self.call, |call| &call.name)
    }

    /// The one that the pixel's value came from, else the last that ran.
    pub fn last_invocation(&self) -> Option<Invocation> {
        let passed = self.fragments.iter().rfind(|fragment| fragment.outcome == Outcome::Passed);
        let shaded = || self.fragments.iter().rfind(|fragment| fragment.outcome.is_after_shading());
        let thread = || self.stores.last().map(|store| Invocation::Thread(store.thread));
        passed.or_else(shaded).and_then(|fragment| fragment.invocation).or_else(thread)
    }
}

impl Fragment {
    /// Such as `primitive 3, instance 2`.
    pub fn place_in_words(&self) -> String {
        let parts = [
            ("primitive", self.primitive),
            ("instance", self.instance.filter(|instance| *instance > 0)),
            ("workgroup", self.workgroup),
            ("draw", (self.draw > 0).then_some(self.draw)),
        ];
        let parts = parts.into_iter().filter_map(|(noun, number)| Some(format!("{noun} {}", number?)));
        parts.reduce(|all, part| format!("{all}, {part}")).unwrap_or("fragment".into())
    }
}

impl Outcome {
    /// Whether a fragment with this outcome has an output that means anything.
    pub fn is_after_shading(self) -> bool {
        !matches!(self, Self::Culled | Self::Clipped | Self::DepthClip | Self::Scissor)
    }

    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Culled => "culled",
            Self::Clipped => "clipped",
            Self::DepthClip => "depth_clip",
            Self::Scissor => "scissor",
            Self::SampleMask => "sample_mask",
            Self::Discard => "discard",
            Self::DepthBounds => "depth_bounds",
            Self::Stencil => "stencil",
            Self::Depth => "depth",
            Self::WriteMask => "write_mask",
        }
    }

    pub fn in_words(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Culled => "culled by its facing",
            Self::Clipped => "clipped by a clip or cull distance",
            Self::DepthClip => "clipped by the near or far plane",
            Self::Scissor => "outside the scissor",
            Self::SampleMask => "removed by the sample mask",
            Self::Discard => "discarded by the shader",
            Self::DepthBounds => "failed the depth bounds test",
            Self::Stencil => "failed the stencil test",
            Self::Depth => "failed the depth test",
            Self::WriteMask => "masked by the colour write mask",
        }
    }
}
