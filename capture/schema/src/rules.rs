//! What vk.xml does not say about a program's pointers. Most of these are pointers that the spec ignores in some
//! cases, where they may hold junk and must not be followed.

use crate::tables::Type;
use crate::{Command, Context, Name, Struct, Value, f};

const SHARING_MODE_CONCURRENT: u32 = 1;
const FRAMEBUFFER_CREATE_IMAGELESS: u64 = 1;

/// Whether the spec ignores this pointer of `owner`.
#[inline]
pub(crate) fn is_ignored(owner: Value, name: Name, pipeline: PipelineParts, context: &impl Context) -> bool {
    use Struct::*;
    let Type::Struct(owner_name) = owner.element else { return false };
    let descriptor_type = || owner.get(f::descriptorType).u32();
    match (owner_name, name) {
        // The descriptor's type picks one of three arrays, or none of them.
        (VkWriteDescriptorSet, f::pImageInfo) => !matches!(descriptor_type(), 0..=3 | 10 | 1000440000 | 1000440001),
        (VkWriteDescriptorSet, f::pTexelBufferView) => !matches!(descriptor_type(), 4 | 5),
        (VkWriteDescriptorSet, f::pBufferInfo) => !matches!(descriptor_type(), 6..=9),
        // Only the two types that have a sampler.
        (VkDescriptorSetLayoutBinding, f::pImmutableSamplers) => descriptor_type() > 1,
        // Only a resource that queue families share lists them.
        (_, f::pQueueFamilyIndices) => {
            owner.get(f::sharingMode).or(owner.get(f::imageSharingMode)).u32() != SHARING_MODE_CONCURRENT
        }
        (VkFramebufferCreateInfo, f::pAttachments) => owner.get(f::flags).has(FRAMEBUFFER_CREATE_IMAGELESS),
        (VkCommandBufferBeginInfo, f::pInheritanceInfo) => !context.is_secondary(),
        // Device layers are deprecated.
        (VkDeviceCreateInfo, f::ppEnabledLayerNames) => true,

        (VkGraphicsPipelineCreateInfo, f::pStages) => !pipeline.stages,
        (VkGraphicsPipelineCreateInfo, f::pVertexInputState) => !pipeline.vertex_input,
        (VkGraphicsPipelineCreateInfo, f::pInputAssemblyState) => !pipeline.input_assembly,
        (VkGraphicsPipelineCreateInfo, f::pTessellationState) => !pipeline.tessellation,
        (VkGraphicsPipelineCreateInfo, f::pViewportState) => !pipeline.viewport_state,
        (VkGraphicsPipelineCreateInfo, f::pRasterizationState) => !pipeline.rasterization,
        (VkGraphicsPipelineCreateInfo, f::pMultisampleState) => !pipeline.multisample,
        (VkGraphicsPipelineCreateInfo, f::pDepthStencilState) => !pipeline.depth_stencil,
        (VkGraphicsPipelineCreateInfo, f::pColorBlendState) => !pipeline.color_blend,
        (VkPipelineRenderingCreateInfo | VkCommandBufferInheritanceRenderingInfo, f::pColorAttachmentFormats) => {
            !pipeline.color_formats
        }
        (VkPipelineViewportStateCreateInfo, f::pViewports) => pipeline.dynamic_viewports,
        (VkPipelineViewportStateCreateInfo, f::pScissors) => pipeline.dynamic_scissors,
        (VkPipelineMultisampleStateCreateInfo, f::pSampleMask) => pipeline.dynamic_sample_mask,
        (VkPipelineColorBlendStateCreateInfo, f::pAttachments) => pipeline.dynamic_blending,
        _ => false,
    }
}

/// The array of a call whose elements lie `stride` bytes apart.
#[inline]
pub(crate) const fn strided_array(owner: Type) -> Option<Name> {
    match owner {
        Type::Arguments(Command::vkCmdDrawMultiEXT) => Some(f::pVertexInfo),
        Type::Arguments(Command::vkCmdDrawMultiIndexedEXT) => Some(f::pIndexInfo),
        _ => None,
    }
}

/// How many elements lie behind one pointer of an array of pointers. A build of acceleration structures has one for
/// each geometry; all other such arrays point at single elements.
pub(crate) fn inner_length(owner: Value, index: usize) -> usize {
    match owner.element {
        Type::Arguments(_) => owner.get(f::pInfos).at(index).get(f::geometryCount).u32() as usize,
        _ => 1,
    }
}

/// Which parts of a `VkGraphicsPipelineCreateInfo` the spec reads.
#[derive(Clone, Copy, Default)]
pub(crate) struct PipelineParts {
    stages: bool,
    vertex_input: bool,
    input_assembly: bool,
    tessellation: bool,
    viewport_state: bool,
    rasterization: bool,
    multisample: bool,
    depth_stencil: bool,
    color_blend: bool,
    color_formats: bool,
    dynamic_viewports: bool,
    dynamic_scissors: bool,
    dynamic_sample_mask: bool,
    dynamic_blending: bool,
}

mod subset {
    pub const VERTEX_INPUT: u64 = 1;
    pub const PRE_RASTERIZATION: u64 = 2;
    pub const FRAGMENT_SHADER: u64 = 4;
    pub const FRAGMENT_OUTPUT: u64 = 8;
    pub const ALL: u64 = 15;
}

mod dynamic {
    pub const VIEWPORT: u32 = 0;
    pub const SCISSOR: u32 = 1;
    pub const VIEWPORT_WITH_COUNT: u32 = 1000267003;
    pub const SCISSOR_WITH_COUNT: u32 = 1000267004;
    pub const VERTEX_INPUT: u32 = 1000352000;
    pub const RASTERIZER_DISCARD_ENABLE: u32 = 1000377001;
    pub const SAMPLE_MASK: u32 = 1000455006;
    pub const COLOR_BLEND_ENABLE: u32 = 1000455010;
    pub const COLOR_BLEND_EQUATION: u32 = 1000455011;
    pub const COLOR_WRITE_MASK: u32 = 1000455012;
}

const PIPELINE_CREATE_LIBRARY: u64 = 0x800;
const STAGE_TESSELLATION_CONTROL: u64 = 0x2;
const STAGE_MESH: u64 = 0x80;

impl PipelineParts {
    /// A secondary command buffer states formats as a pipeline does, if it continues dynamic rendering.
    pub fn inherited(begin: Value, context: &impl Context) -> Self {
        const RENDER_PASS_CONTINUE: u64 = 0x2;
        let continues = context.is_secondary() && begin.get(f::flags).has(RENDER_PASS_CONTINUE);
        Self {
            color_formats: continues && !begin.get(f::pInheritanceInfo).get(f::renderPass).bool(),
            ..Self::default()
        }
    }

    pub fn of(info: Value, context: &impl Context) -> Self {
        let flags = info.next(Struct::VkPipelineCreateFlags2CreateInfo).or(info).get(f::flags);
        let links_libraries = info.next(Struct::VkPipelineLibraryCreateInfoKHR).get(f::libraryCount).u32() > 0;
        let subsets = match info.next(Struct::VkGraphicsPipelineLibraryCreateInfoEXT).present() {
            Some(library) => library.get(f::flags).u64(),
            None if flags.has(PIPELINE_CREATE_LIBRARY) || links_libraries => 0,
            None => subset::ALL,
        };
        let states = info.get(f::pDynamicState).get(f::pDynamicStates);
        let is_dynamic = |state| states.iter().any(|other| other.u32() == state);

        let pre_rasterization = subsets & subset::PRE_RASTERIZATION != 0;
        let has_stage = |stage| pre_rasterization && info.get(f::pStages).iter().any(|s| s.get(f::stage).has(stage));
        let discards = pre_rasterization
            && info.get(f::pRasterizationState).get(f::rasterizerDiscardEnable).bool()
            && !is_dynamic(dynamic::RASTERIZER_DISCARD_ENABLE);
        let fragment_shader = subsets & subset::FRAGMENT_SHADER != 0 && !discards;
        let fragment_output = subsets & subset::FRAGMENT_OUTPUT != 0 && !discards;
        let input_assembly = subsets & subset::VERTEX_INPUT != 0 && !has_stage(STAGE_MESH);

        let render_pass = info.get(f::renderPass).handle();
        let rendering = info.next(Struct::VkPipelineRenderingCreateInfo);
        let (has_color, has_depth) = if render_pass != 0 {
            context.subpass_attachments(render_pass, info.get(f::subpass).u32())
        } else {
            let has_format = [f::depthAttachmentFormat, f::stencilAttachmentFormat].map(|n| rendering.get(n).bool());
            // Without the output interface the formats are unknown, so the state must be there.
            (rendering.get(f::colorAttachmentCount).bool(), has_format.contains(&true) || !fragment_output)
        };

        Self {
            stages: pre_rasterization || fragment_shader,
            vertex_input: input_assembly && !is_dynamic(dynamic::VERTEX_INPUT),
            input_assembly,
            tessellation: has_stage(STAGE_TESSELLATION_CONTROL),
            viewport_state: pre_rasterization && !discards,
            rasterization: pre_rasterization,
            multisample: fragment_shader || fragment_output,
            depth_stencil: fragment_shader && has_depth,
            color_blend: fragment_output && has_color,
            color_formats: fragment_output && render_pass == 0,
            dynamic_viewports: is_dynamic(dynamic::VIEWPORT) || is_dynamic(dynamic::VIEWPORT_WITH_COUNT),
            dynamic_scissors: is_dynamic(dynamic::SCISSOR) || is_dynamic(dynamic::SCISSOR_WITH_COUNT),
            dynamic_sample_mask: is_dynamic(dynamic::SAMPLE_MASK),
            dynamic_blending: [dynamic::COLOR_BLEND_ENABLE, dynamic::COLOR_BLEND_EQUATION, dynamic::COLOR_WRITE_MASK]
                .into_iter()
                .all(is_dynamic),
        }
    }
}
