//! Pipelines. Their shader modules are destroyed at once, as engines do.

use super::descriptors::Set;
use super::{Gpu, Target};
use ash::vk;

pub struct Pipeline {
    pub raw: vk::Pipeline,
    /// Has one set at most, and 64 bytes of push constants for all stages.
    pub layout: vk::PipelineLayout,
    pub bind_point: vk::PipelineBindPoint,
}

/// The default draws a [`super::Quad`] in its colour, with no test and no blending.
#[derive(Clone, Copy)]
pub struct Graphics<'a> {
    pub vertex: &'a [u8],
    pub fragment: &'a [u8],
    pub set: Option<&'a Set>,
    pub vertex_input: vk::PipelineVertexInputStateCreateInfo<'a>,
    pub cull: vk::CullModeFlags,
    pub depth_stencil: vk::PipelineDepthStencilStateCreateInfo<'a>,
    pub additive: bool,
    pub write_mask: vk::ColorComponentFlags,
    pub samples: vk::SampleCountFlags,
    pub subpass: u32,
    /// In place of the one that `set` gives.
    pub layout: Option<vk::PipelineLayout>,
    pub flags: vk::PipelineCreateFlags,
}

impl Default for Graphics<'_> {
    fn default() -> Self {
        Self {
            vertex: spirv!("quad.vert"),
            fragment: spirv!("flat.frag"),
            set: None,
            vertex_input: Default::default(),
            cull: vk::CullModeFlags::NONE,
            depth_stencil: Default::default(),
            additive: false,
            write_mask: vk::ColorComponentFlags::RGBA,
            samples: vk::SampleCountFlags::TYPE_1,
            subpass: 0,
            layout: None,
            flags: vk::PipelineCreateFlags::empty(),
        }
    }
}

impl Gpu {
    pub fn graphics_pipeline(&self, name: &str, target: &Target, graphics: Graphics) -> Pipeline {
        let stages = [
            self.unowned_stage(vk::ShaderStageFlags::VERTEX, graphics.vertex),
            self.unowned_stage(vk::ShaderStageFlags::FRAGMENT, graphics.fragment),
        ];
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().cull_mode(graphics.cull).line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(graphics.samples);
        let blends = [vk::PipelineColorBlendAttachmentState::default()
            .blend_enable(graphics.additive)
            .src_color_blend_factor(vk::BlendFactor::ONE)
            .dst_color_blend_factor(vk::BlendFactor::ONE)
            .src_alpha_blend_factor(vk::BlendFactor::ONE)
            .dst_alpha_blend_factor(vk::BlendFactor::ONE)
            .color_write_mask(graphics.write_mask)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        let dynamic = [vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR];
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic);
        let formats = [target.color.format];
        let depth_format = target.depth_stencil.map_or(vk::Format::UNDEFINED, |image| image.format);
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&formats)
            .depth_attachment_format(depth_format)
            .stencil_attachment_format(depth_format);
        let layout = graphics.layout.unwrap_or_else(|| self.pipeline_layout(graphics.set));
        let mut info = vk::GraphicsPipelineCreateInfo::default()
            .flags(graphics.flags)
            .stages(&stages)
            .vertex_input_state(&graphics.vertex_input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .depth_stencil_state(&graphics.depth_stencil)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(layout)
            .render_pass(target.pass)
            .subpass(graphics.subpass);
        if self.dynamic_rendering {
            info = info.push_next(&mut rendering);
        }
        let raw = call!(self.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None)).unwrap()[0];
        self.finish_pipeline(name, &stages, Pipeline { raw, layout, bind_point: vk::PipelineBindPoint::GRAPHICS })
    }

    pub fn compute_pipeline(&self, name: &str, code: &[u8], set: &Set) -> Pipeline {
        self.compute_pipeline_in(name, code, self.pipeline_layout(Some(set)))
    }

    pub fn compute_pipeline_in(&self, name: &str, code: &[u8], layout: vk::PipelineLayout) -> Pipeline {
        let stage = self.unowned_stage(vk::ShaderStageFlags::COMPUTE, code);
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
        let raw = call!(self.device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None)).unwrap()[0];
        self.finish_pipeline(name, &[stage], Pipeline { raw, layout, bind_point: vk::PipelineBindPoint::COMPUTE })
    }

    fn pipeline_layout(&self, set: Option<&Set>) -> vk::PipelineLayout {
        let set = set.map(|set| set.layout);
        self.layout(set.as_slice())
    }

    fn finish_pipeline(
        &self,
        name: &str,
        stages: &[vk::PipelineShaderStageCreateInfo],
        pipeline: Pipeline,
    ) -> Pipeline {
        stages.iter().for_each(|stage| call!(self.device.destroy_shader_module(stage.module, None)));
        self.name(self.own(Ok(pipeline.raw), ash::Device::destroy_pipeline), name);
        pipeline
    }
}
