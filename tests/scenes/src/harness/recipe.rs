//! Pipelines of any stages and state, and layouts of any shape.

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

pub const PUSH_RANGE: [vk::PushConstantRange; 1] =
    [vk::PushConstantRange { stage_flags: Stages::ALL, offset: 0, size: 64 }];

/// For all stages.
pub fn binding(number: u32, kind: vk::DescriptorType, count: u32) -> vk::DescriptorSetLayoutBinding<'static> {
    let binding = vk::DescriptorSetLayoutBinding::default().stage_flags(Stages::ALL);
    binding.binding(number).descriptor_type(kind).descriptor_count(count)
}

impl Gpu {
    /// With [`PUSH_RANGE`].
    pub fn layout(&self, sets: &[vk::DescriptorSetLayout]) -> vk::PipelineLayout {
        self.own(Ok(self.unowned_layout(sets)), ash::Device::destroy_pipeline_layout)
    }

    pub fn unowned_layout(&self, sets: &[vk::DescriptorSetLayout]) -> vk::PipelineLayout {
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(sets).push_constant_ranges(&PUSH_RANGE);
        call!(self.device.create_pipeline_layout(&info, None)).unwrap()
    }

    pub fn set_layout(&self, info: vk::DescriptorSetLayoutCreateInfo) -> vk::DescriptorSetLayout {
        let created = call!(self.device.create_descriptor_set_layout(&info, None));
        self.own(created, ash::Device::destroy_descriptor_set_layout)
    }

    /// From a pool of its own, which `pool` describes but for its sizes. `count` is that of a variable binding.
    pub fn allocate_set(
        &self,
        layout: vk::DescriptorSetLayout,
        bindings: &[vk::DescriptorSetLayoutBinding],
        pool: vk::DescriptorPoolCreateInfo,
        count: Option<u32>,
    ) -> vk::DescriptorSet {
        let size = |it: &vk::DescriptorSetLayoutBinding| vk::DescriptorPoolSize {
            ty: it.descriptor_type,
            descriptor_count: it.descriptor_count,
        };
        let sizes: Vec<_> = bindings.iter().map(size).collect();
        let pool = call!(self.device.create_descriptor_pool(&pool.max_sets(1).pool_sizes(&sizes), None));
        let (pool, layouts) = (self.own(pool, ash::Device::destroy_descriptor_pool), [layout]);
        let mut variable =
            vk::DescriptorSetVariableDescriptorCountAllocateInfo::default().descriptor_counts(count.as_slice());
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        let info = if count.is_some() { info.push_next(&mut variable) } else { info };
        call!(self.device.allocate_descriptor_sets(&info)).unwrap()[0]
    }

    pub fn secondary(&self) -> vk::CommandBuffer {
        let info = vk::CommandBufferAllocateInfo::default().command_pool(self.pool).command_buffer_count(1);
        call!(self.device.allocate_command_buffers(&info.level(vk::CommandBufferLevel::SECONDARY))).unwrap()[0]
    }

    /// Begins a command buffer, records it and ends it.
    pub fn record(
        &self,
        raw: vk::CommandBuffer,
        info: vk::CommandBufferBeginInfo,
        record: impl FnOnce(super::Commands),
    ) {
        call!(self.device.begin_command_buffer(raw, &info)).unwrap();
        record(super::Commands { gpu: self, raw });
        call!(self.device.end_command_buffer(raw)).unwrap();
    }

    /// Records a secondary command buffer that goes on with a render pass, or if that is null, with dynamic rendering.
    pub fn record_inside(
        &self,
        raw: vk::CommandBuffer,
        pass: vk::RenderPass,
        flags: vk::RenderingFlags,
        record: impl FnOnce(super::Commands),
    ) {
        let mut rendering = vk::CommandBufferInheritanceRenderingInfo::default()
            .flags(flags)
            .color_attachment_formats(&[vk::Format::R8G8B8A8_UNORM])
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let inherited = vk::CommandBufferInheritanceInfo::default().render_pass(pass).push_next(&mut rendering);
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE);
        self.record(raw, info.inheritance_info(&inherited), record);
    }
}

impl super::Commands<'_> {
    /// Dynamic rendering to a view in the attachment layout, from black or from what it holds.
    pub fn rendering(self, view: vk::ImageView, info: vk::RenderingInfo, clears: bool, draw: impl FnOnce()) {
        let attachments = [vk::RenderingAttachmentInfo::default()
            .image_view(view)
            .image_layout(vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL)
            .load_op(if clears { vk::AttachmentLoadOp::CLEAR } else { vk::AttachmentLoadOp::LOAD })
            .clear_value(vk::ClearValue { color: vk::ClearColorValue { float32: [0.0, 0.0, 0.0, 1.0] } })];
        call!(self.gpu.device.cmd_begin_rendering(self.raw, &info.layer_count(1).color_attachments(&attachments)));
        draw();
        call!(self.gpu.device.cmd_end_rendering(self.raw));
    }
}
