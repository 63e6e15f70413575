//! How a variant's fixed state differs from the program's.

use ash::vk::DynamicState as Dynamic;

/// The default passes every test but clipping, covers all samples and has no side effects. No variant writes to an
/// attachment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Changes {
    pub keeps_culling: bool,
    pub keeps_depth_test: bool,
    pub keeps_depth_bounds_test: bool,
    pub keeps_stencil_test: bool,
    pub keeps_alpha_to_coverage: bool,
    /// The shaders' own stores to buffers and images stay, so it must run in place of the event, not beside it.
    pub keeps_stores: bool,
    pub samples: Samples,
    /// Clamps depth in place of clipping it. This needs the `depthClamp` feature.
    pub clamps_depth: bool,
    /// This needs the `fillModeNonSolid` feature.
    pub wireframe: bool,
    /// Has no fragment shader. If it keeps no test either, pipelines that differ only in those share the variant.
    pub drops_fragment: bool,
    /// Stops before the rasteriser, and drops the fragment shader.
    pub discards_primitives: bool,
    /// For one that discards them: it runs in [`super::Program::alone`], and its edit may drop stages.
    pub runs_alone: bool,
    /// A list of points, with no restart.
    pub as_points: bool,
}

/// The sample mask.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Samples {
    #[default]
    All,
    Own,
    Only(u32),
}

impl Samples {
    pub(super) fn mask(self) -> Option<[u32; 2]> {
        match self {
            Self::All => Some([u32::MAX; 2]),
            Self::Own => None,
            Self::Only(sample) => Some(crate::gpu::only_sample(sample)),
        }
    }
}

impl Changes {
    /// Whether nothing is left of the pipeline's fragment shader, tests and blending.
    pub(super) fn ignores_fragments(&self) -> bool {
        self.drops_fragment && !(self.keeps_depth_test || self.keeps_depth_bounds_test || self.keeps_stencil_test)
    }

    /// Whether the variant fixes this, whatever the program's commands set.
    pub(super) fn overrides(&self, state: Dynamic) -> bool {
        match state {
            Dynamic::CULL_MODE => !self.keeps_culling,
            Dynamic::DEPTH_TEST_ENABLE => !self.keeps_depth_test,
            Dynamic::DEPTH_BOUNDS_TEST_ENABLE => !self.keeps_depth_bounds_test,
            Dynamic::STENCIL_TEST_ENABLE => !self.keeps_stencil_test,
            Dynamic::ALPHA_TO_COVERAGE_ENABLE_EXT => !self.keeps_alpha_to_coverage,
            Dynamic::SAMPLE_MASK_EXT => self.samples != Samples::Own,
            Dynamic::DEPTH_CLAMP_ENABLE_EXT | Dynamic::DEPTH_CLIP_ENABLE_EXT => self.clamps_depth,
            Dynamic::POLYGON_MODE_EXT | Dynamic::LINE_WIDTH => self.wireframe,
            Dynamic::RASTERIZER_DISCARD_ENABLE => self.discards_primitives,
            Dynamic::PRIMITIVE_TOPOLOGY | Dynamic::PRIMITIVE_RESTART_ENABLE | Dynamic::PATCH_CONTROL_POINTS_EXT => {
                self.as_points
            }
            Dynamic::DEPTH_WRITE_ENABLE
            | Dynamic::STENCIL_WRITE_MASK
            | Dynamic::LOGIC_OP_ENABLE_EXT
            | Dynamic::COLOR_BLEND_ENABLE_EXT
            | Dynamic::COLOR_BLEND_EQUATION_EXT
            | Dynamic::COLOR_BLEND_ADVANCED_EXT
            | Dynamic::COLOR_WRITE_MASK_EXT
            | Dynamic::COLOR_WRITE_ENABLE_EXT => true,
            _ => false,
        }
    }
}
