//! Fixed-function state as one table: where a pipeline holds each setting, and which commands set it.

use ash::vk::DynamicState as Dynamic;
use framelight_schema::{Command, Name, Struct, f};

/// The struct of a graphics pipeline that holds a setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    InputAssembly,
    Tessellation,
    Viewport,
    Rasterization,
    Multisample,
    DepthStencil,
    ColorBlend,
}

/// How a pipeline's struct and a command's arguments hold a setting.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Shape {
    /// A field of the struct, and an argument.
    One(Name, Name),
    /// As `One`, with the field in a struct of the chain.
    Chained(Struct, Name, Name),
    /// An array by this name in both, which the command fills from the index that the second argument gives.
    List(Name, Name),
    /// A field of `front` and of `back`, and an argument beside `faceMask`.
    Face(Name),
    /// A field of each of `pAttachments`, and an array argument of such values or of structs with that field.
    Attachment(Name, Name),
    /// An array in a struct of the chain, and an argument by the same name.
    ChainedList(Struct, Name),
}

pub(crate) struct Definition {
    pub part: Part,
    pub shape: Shape,
    /// Each dynamic state that takes the setting from the pipeline, with its command.
    pub dynamic: &'static [(Dynamic, Command)],
}

macro_rules! settings {
    ($($setting:ident: $part:ident, $shape:expr $(, $dynamic:ident $command:ident)*;)*) => {
        /// One piece of fixed-function state. Some have an index: a viewport's, a colour attachment's, or 0 for
        /// the front face and 1 for the back.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Setting {
            $($setting,)*
        }

        impl Setting {
            pub const ALL: &[Self] = &[$(Self::$setting,)*];

            pub(crate) fn definition(self) -> &'static Definition {
                use Shape::*;
                static TABLE: &[Definition] = &[$(Definition {
                    part: Part::$part,
                    shape: $shape,
                    dynamic: &[$((Dynamic::$dynamic, Command::$command),)*],
                },)*];
                &TABLE[self as usize]
            }
        }
    };
}

impl Setting {
    pub fn part(self) -> Part {
        self.definition().part
    }

    /// Whether each face, or each colour attachment, has its own.
    pub fn is_indexed(self) -> bool {
        matches!(self.definition().shape, Shape::Face(_) | Shape::Attachment(..) | Shape::ChainedList(..))
    }
}

const fn same(name: Name) -> Shape {
    Shape::One(name, name)
}

const fn chained(holder: Struct, name: Name) -> Shape {
    Shape::Chained(holder, name, name)
}

const fn equation(name: Name) -> Shape {
    Shape::Attachment(name, f::pColorBlendEquations)
}

const LINE: Struct = Struct::VkPipelineRasterizationLineStateCreateInfo;

settings! {
    Topology: InputAssembly, One(f::topology, f::primitiveTopology), PRIMITIVE_TOPOLOGY vkCmdSetPrimitiveTopology;
    PrimitiveRestartEnable: InputAssembly, same(f::primitiveRestartEnable),
        PRIMITIVE_RESTART_ENABLE vkCmdSetPrimitiveRestartEnable;
    PatchControlPoints: Tessellation, same(f::patchControlPoints),
        PATCH_CONTROL_POINTS_EXT vkCmdSetPatchControlPointsEXT;
    DomainOrigin: Tessellation, chained(Struct::VkPipelineTessellationDomainOriginStateCreateInfo, f::domainOrigin),
        TESSELLATION_DOMAIN_ORIGIN_EXT vkCmdSetTessellationDomainOriginEXT;
    Viewports: Viewport, List(f::pViewports, f::firstViewport),
        VIEWPORT vkCmdSetViewport, VIEWPORT_WITH_COUNT vkCmdSetViewportWithCount;
    Scissors: Viewport, List(f::pScissors, f::firstScissor),
        SCISSOR vkCmdSetScissor, SCISSOR_WITH_COUNT vkCmdSetScissorWithCount;
    NegativeOneToOne: Viewport, chained(Struct::VkPipelineViewportDepthClipControlCreateInfoEXT, f::negativeOneToOne),
        DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT vkCmdSetDepthClipNegativeOneToOneEXT;
    RasterizerDiscardEnable: Rasterization, same(f::rasterizerDiscardEnable),
        RASTERIZER_DISCARD_ENABLE vkCmdSetRasterizerDiscardEnable;
    PolygonMode: Rasterization, same(f::polygonMode), POLYGON_MODE_EXT vkCmdSetPolygonModeEXT;
    CullMode: Rasterization, same(f::cullMode), CULL_MODE vkCmdSetCullMode;
    FrontFace: Rasterization, same(f::frontFace), FRONT_FACE vkCmdSetFrontFace;
    DepthClampEnable: Rasterization, same(f::depthClampEnable), DEPTH_CLAMP_ENABLE_EXT vkCmdSetDepthClampEnableEXT;
    DepthClipEnable: Rasterization,
        chained(Struct::VkPipelineRasterizationDepthClipStateCreateInfoEXT, f::depthClipEnable),
        DEPTH_CLIP_ENABLE_EXT vkCmdSetDepthClipEnableEXT;
    DepthBiasEnable: Rasterization, same(f::depthBiasEnable), DEPTH_BIAS_ENABLE vkCmdSetDepthBiasEnable;
    DepthBiasConstantFactor: Rasterization, same(f::depthBiasConstantFactor),
        DEPTH_BIAS vkCmdSetDepthBias, DEPTH_BIAS vkCmdSetDepthBias2EXT;
    DepthBiasClamp: Rasterization, same(f::depthBiasClamp),
        DEPTH_BIAS vkCmdSetDepthBias, DEPTH_BIAS vkCmdSetDepthBias2EXT;
    DepthBiasSlopeFactor: Rasterization, same(f::depthBiasSlopeFactor),
        DEPTH_BIAS vkCmdSetDepthBias, DEPTH_BIAS vkCmdSetDepthBias2EXT;
    LineWidth: Rasterization, same(f::lineWidth), LINE_WIDTH vkCmdSetLineWidth;
    LineRasterizationMode: Rasterization, chained(LINE, f::lineRasterizationMode),
        LINE_RASTERIZATION_MODE_EXT vkCmdSetLineRasterizationModeEXT;
    StippledLineEnable: Rasterization, chained(LINE, f::stippledLineEnable),
        LINE_STIPPLE_ENABLE_EXT vkCmdSetLineStippleEnableEXT;
    LineStippleFactor: Rasterization, chained(LINE, f::lineStippleFactor), LINE_STIPPLE_KHR vkCmdSetLineStipple;
    LineStipplePattern: Rasterization, chained(LINE, f::lineStipplePattern), LINE_STIPPLE_KHR vkCmdSetLineStipple;
    ProvokingVertexMode: Rasterization,
        chained(Struct::VkPipelineRasterizationProvokingVertexStateCreateInfoEXT, f::provokingVertexMode),
        PROVOKING_VERTEX_MODE_EXT vkCmdSetProvokingVertexModeEXT;
    ConservativeRasterizationMode: Rasterization,
        chained(Struct::VkPipelineRasterizationConservativeStateCreateInfoEXT, f::conservativeRasterizationMode),
        CONSERVATIVE_RASTERIZATION_MODE_EXT vkCmdSetConservativeRasterizationModeEXT;
    RasterizationStream: Rasterization,
        chained(Struct::VkPipelineRasterizationStateStreamCreateInfoEXT, f::rasterizationStream),
        RASTERIZATION_STREAM_EXT vkCmdSetRasterizationStreamEXT;
    RasterizationSamples: Multisample, same(f::rasterizationSamples),
        RASTERIZATION_SAMPLES_EXT vkCmdSetRasterizationSamplesEXT;
    SampleShadingEnable: Multisample, same(f::sampleShadingEnable);
    MinSampleShading: Multisample, same(f::minSampleShading);
    SampleMask: Multisample, same(f::pSampleMask), SAMPLE_MASK_EXT vkCmdSetSampleMaskEXT;
    AlphaToCoverageEnable: Multisample, same(f::alphaToCoverageEnable),
        ALPHA_TO_COVERAGE_ENABLE_EXT vkCmdSetAlphaToCoverageEnableEXT;
    AlphaToOneEnable: Multisample, same(f::alphaToOneEnable), ALPHA_TO_ONE_ENABLE_EXT vkCmdSetAlphaToOneEnableEXT;
    DepthTestEnable: DepthStencil, same(f::depthTestEnable), DEPTH_TEST_ENABLE vkCmdSetDepthTestEnable;
    DepthWriteEnable: DepthStencil, same(f::depthWriteEnable), DEPTH_WRITE_ENABLE vkCmdSetDepthWriteEnable;
    DepthCompareOp: DepthStencil, same(f::depthCompareOp), DEPTH_COMPARE_OP vkCmdSetDepthCompareOp;
    DepthBoundsTestEnable: DepthStencil, same(f::depthBoundsTestEnable),
        DEPTH_BOUNDS_TEST_ENABLE vkCmdSetDepthBoundsTestEnable;
    MinDepthBounds: DepthStencil, same(f::minDepthBounds), DEPTH_BOUNDS vkCmdSetDepthBounds;
    MaxDepthBounds: DepthStencil, same(f::maxDepthBounds), DEPTH_BOUNDS vkCmdSetDepthBounds;
    StencilTestEnable: DepthStencil, same(f::stencilTestEnable), STENCIL_TEST_ENABLE vkCmdSetStencilTestEnable;
    StencilCompareOp: DepthStencil, Face(f::compareOp), STENCIL_OP vkCmdSetStencilOp;
    StencilReference: DepthStencil, Face(f::reference), STENCIL_REFERENCE vkCmdSetStencilReference;
    StencilCompareMask: DepthStencil, Face(f::compareMask), STENCIL_COMPARE_MASK vkCmdSetStencilCompareMask;
    StencilWriteMask: DepthStencil, Face(f::writeMask), STENCIL_WRITE_MASK vkCmdSetStencilWriteMask;
    StencilFailOp: DepthStencil, Face(f::failOp), STENCIL_OP vkCmdSetStencilOp;
    StencilPassOp: DepthStencil, Face(f::passOp), STENCIL_OP vkCmdSetStencilOp;
    StencilDepthFailOp: DepthStencil, Face(f::depthFailOp), STENCIL_OP vkCmdSetStencilOp;
    BlendEnable: ColorBlend, Attachment(f::blendEnable, f::pColorBlendEnables),
        COLOR_BLEND_ENABLE_EXT vkCmdSetColorBlendEnableEXT;
    SrcColorBlendFactor: ColorBlend, equation(f::srcColorBlendFactor),
        COLOR_BLEND_EQUATION_EXT vkCmdSetColorBlendEquationEXT;
    DstColorBlendFactor: ColorBlend, equation(f::dstColorBlendFactor),
        COLOR_BLEND_EQUATION_EXT vkCmdSetColorBlendEquationEXT;
    ColorBlendOp: ColorBlend, equation(f::colorBlendOp), COLOR_BLEND_EQUATION_EXT vkCmdSetColorBlendEquationEXT;
    SrcAlphaBlendFactor: ColorBlend, equation(f::srcAlphaBlendFactor),
        COLOR_BLEND_EQUATION_EXT vkCmdSetColorBlendEquationEXT;
    DstAlphaBlendFactor: ColorBlend, equation(f::dstAlphaBlendFactor),
        COLOR_BLEND_EQUATION_EXT vkCmdSetColorBlendEquationEXT;
    AlphaBlendOp: ColorBlend, equation(f::alphaBlendOp), COLOR_BLEND_EQUATION_EXT vkCmdSetColorBlendEquationEXT;
    ColorWriteMask: ColorBlend, Attachment(f::colorWriteMask, f::pColorWriteMasks),
        COLOR_WRITE_MASK_EXT vkCmdSetColorWriteMaskEXT;
    ColorWriteEnable: ColorBlend, ChainedList(Struct::VkPipelineColorWriteCreateInfoEXT, f::pColorWriteEnables),
        COLOR_WRITE_ENABLE_EXT vkCmdSetColorWriteEnableEXT;
    BlendConstants: ColorBlend, same(f::blendConstants), BLEND_CONSTANTS vkCmdSetBlendConstants;
    LogicOpEnable: ColorBlend, same(f::logicOpEnable), LOGIC_OP_ENABLE_EXT vkCmdSetLogicOpEnableEXT;
    LogicOp: ColorBlend, same(f::logicOp), LOGIC_OP_EXT vkCmdSetLogicOpEXT;
}
