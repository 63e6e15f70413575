//! Where a draw's geometry was lost.

use crate::{Field, ImageRef, NamedEvent};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Visibility {
    pub draw: NamedEvent,
    pub finding: VisibilityFinding,
    /// In pipeline order, as far as anything got. A test that is off has no step.
    pub funnel: Vec<FunnelStep>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VisibilityFinding {
    pub reason: DrawFate,
    /// Whole sentences.
    pub text: String,
    /// Those that decided it.
    pub values: Vec<Field>,
    pub events: Vec<RelatedEvent>,
    /// A pixel where it is seen, or would have been.
    pub pixel: Option<DrawPixel>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RelatedEvent {
    pub event: NamedEvent,
    /// Such as `wrote the depth`.
    pub role: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DrawPixel {
    pub image: ImageRef,
    pub pixel: [u32; 2],
    /// The event after which to look at it.
    pub event: u32,
}

/// The reasons are in pipeline order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DrawFate {
    NoVertices,
    ConditionalRendering,
    RasterizerDiscard,
    NoPrimitives,
    NanPositions,
    OffScreen,
    ClipDistance,
    Degenerate,
    Viewport,
    TooSmall,
    /// It covers no sample, and its positions could not be had to say why.
    NoSamples,
    Culled,
    Scissor,
    SampleMask,
    Discard,
    DepthBounds,
    Stencil,
    Depth,
    WriteMask,
    NoOutput,
    Blend,
    /// It changes no pixel, and no step before is known to be why.
    Unchanged,
    DrawnOver,
    NotStored,
    Visible,
}

impl DrawFate {
    pub fn title(self) -> &'static str {
        match self {
            Self::NoVertices => "No vertices",
            Self::ConditionalRendering => "Skipped by conditional rendering",
            Self::RasterizerDiscard => "Rasteriser discard is on",
            Self::NoPrimitives => "No primitives",
            Self::NanPositions => "Positions are not finite",
            Self::OffScreen => "Off screen",
            Self::ClipDistance => "Clipped by the shader",
            Self::Degenerate => "Degenerate",
            Self::Viewport => "Lost to the viewport",
            Self::TooSmall => "Too small",
            Self::NoSamples => "Covers no sample",
            Self::Culled => "Culled",
            Self::Scissor => "Outside the scissor",
            Self::SampleMask => "Removed by the sample mask",
            Self::Discard => "Discarded",
            Self::DepthBounds => "Failed the depth bounds test",
            Self::Stencil => "Failed the stencil test",
            Self::Depth => "Failed the depth test",
            Self::WriteMask => "Masked",
            Self::NoOutput => "No colour output",
            Self::Blend => "Blended to nothing",
            Self::Unchanged => "Changes no pixel",
            Self::DrawnOver => "Drawn over later",
            Self::NotStored => "Not stored",
            Self::Visible => "Visible",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunnelStep {
    pub stage: FunnelStage,
    /// How many are left after it.
    pub count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FunnelStage {
    Vertices,
    Workgroups,
    Primitives,
    Finite,
    InView,
    Unclipped,
    WithArea,
    Rasterized,
    Facing,
    Scissor,
    SampleMask,
    Shader,
    DepthBounds,
    Stencil,
    Depth,
    Changed,
    Visible,
}

impl FunnelStage {
    /// What it counts, in the plural, and what those have got through.
    pub fn in_words(self) -> (&'static str, &'static str) {
        match self {
            Self::Vertices => ("vertices", "submitted"),
            Self::Workgroups => ("workgroups", "submitted"),
            Self::Primitives => ("primitives", "assembled"),
            Self::Finite => ("primitives", "with finite positions"),
            Self::InView => ("primitives", "in view"),
            Self::Unclipped => ("primitives", "left by clip distances"),
            Self::WithArea => ("primitives", "not degenerate"),
            Self::Rasterized => ("samples", "covered"),
            Self::Facing => ("samples", "not culled"),
            Self::Scissor => ("samples", "inside the scissor"),
            Self::SampleMask => ("samples", "in the sample mask"),
            Self::Shader => ("samples", "not discarded"),
            Self::DepthBounds => ("samples", "within the depth bounds"),
            Self::Stencil => ("samples", "pass the stencil test"),
            Self::Depth => ("samples", "pass the depth test"),
            Self::Changed => ("pixels", "changed"),
            Self::Visible => ("pixels", "not drawn over"),
        }
    }
}
