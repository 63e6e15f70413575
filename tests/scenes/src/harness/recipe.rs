//! Pipelines of any stages and state.

use super::{Gpu, Target};
use ash::vk::{self, ShaderStageFlags as Stages};

pub const QUAD: (Stages, &[u8]) = (Stages::VERTEX, spirv!("quad.vert"));
pub const FLAT: (Stages, &[u8]) = (Stages::FRAGMENT, spirv!("flat.frag"));
pub const UNIFORM: (Stages, &[u8]) = (Stages::FRAGMENT, spirv!("uniform.frag"));
pub const ATTRIBUTES: (Stages, &[u8]) = (Stages::VERTEX, spirv!("attributes.vert"));
pub const VARYING: (Stages, &[u8]) = (Stages::FRAGMENT, spirv!("varying.frag"));
pub const ORIGIN: (Stages, &[u8]) = (Stages::VERTEX, spirv!("origin.vert"));

/// A graphics pipeline for one `R8G8B8A8_UNORM` attachment.
#[derive(Clone, Copy)]
pub struct Recipe<'a> {
    pub stages: &'a [(Stages, &'a [u8])],
    pub layout: vk::PipelineLayout,
    /// Null for dynamic rendering.
    pub pass: vk::RenderPass,
    pub view_mask: u32,
    pub topology: vk::PrimitiveTopology,
    pub vertex_input: vk::PipelineVertexInputStateCreateInfo<'a>,
    pub discards: bool,
    pub dynamic: &'a [vk::DynamicState],
    /// Makes it a library of these parts.
    pub library: vk::GraphicsPipelineLibraryFlagsEXT,
}

impl Recipe<'_> {
    /// Draws a [`super::Quad`] in its colour.
    pub fn new(target: &Target, layout: vk::PipelineLayout) -> Self {
        Self::for_pass(target.pass, layout)
    }

    pub fn for_pass(pass: vk::RenderPass, layout: vk::PipelineLayout) -> Self {
        Self {
            stages: &[QUAD, FLAT],
            layout,
            pass,
            view_mask: 0,
            topology: vk::PrimitiveTopology::TRIANGLE_LIST,
            vertex_input: Default::default(),
            discards: false,
            dynamic: &[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR],
            library: Default::default(),
        }
    }

    pub fn build(self, gpu: &Gpu) -> vk::Pipeline {
        gpu.own(Ok(self.build_unowned(gpu, |_| {})), ash::Device::destroy_pipeline)
    }

    /// `change` has the last word.
    pub fn build_unowned(self, gpu: &Gpu, change: impl FnOnce(&mut vk::GraphicsPipelineCreateInfo)) -> vk::Pipeline {
        let stages: Vec<_> = self.stages.iter().map(|&(stage, code)| gpu.unowned_stage(stage, code)).collect();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(self.topology);
        let tessellation = vk::PipelineTessellationStateCreateInfo::default().patch_control_points(1);
        let count = u32::from(!self.dynamic.contains(&vk::DynamicState::VIEWPORT_WITH_COUNT));
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(count).scissor_count(count);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let raster = raster.rasterizer_discard_enable(self.discards);
        let samples =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let tests = vk::PipelineDepthStencilStateCreateInfo::default();
        let blends = [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(self.dynamic);
        let formats = [vk::Format::R8G8B8A8_UNORM];
        let mut rendering =
            vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&formats).view_mask(self.view_mask);
        let mut library = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(self.library);
        let mut info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&self.vertex_input)
            .input_assembly_state(&assembly)
            .tessellation_state(&tessellation)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .depth_stencil_state(&tests)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(self.layout)
            .render_pass(self.pass);
        if self.pass == vk::RenderPass::null() {
            info = info.push_next(&mut rendering);
        }
        if !self.library.is_empty() {
            info = info.flags(vk::PipelineCreateFlags::LIBRARY_KHR).push_next(&mut library);
        }
        change(&mut info);
        let pipeline = call!(gpu.device.create_graphics_pipelines(Default::default(), &[info], None)).unwrap()[0];
        stages.iter().for_each(|stage| call!(gpu.device.destroy_shader_module(stage.module, None)));
        pipeline
    }
}
