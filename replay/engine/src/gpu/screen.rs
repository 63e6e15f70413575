//! One triangle over the engine's own attachments, with a fragment shader written in WGSL.

use super::{Gpu, Image, Owned, Shader, SingleSet};
use crate::error::Result;
use ash::vk;
use std::collections::hash_map::Entry;
use std::rc::Rc;

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;
const PUSH_CONSTANT_SIZE: u32 = 64;

/// Every image is in the general layout, and the attachments have one size.
#[derive(Default)]
pub struct ScreenState<'a> {
    /// WGSL with an entry point `main`.
    pub fragment_shader: &'a str,
    /// The view at binding 0 of set 0.
    pub texture: Option<vk::ImageView>,
    pub color: Option<&'a Image>,
    pub depth_stencil: Option<&'a Image>,
    /// The layer of the attachments to draw to, and in multisampled ones the sample.
    pub layer: u32,
    pub sample: u32,
    pub alpha_to_coverage: bool,
    pub blend: vk::PipelineColorBlendAttachmentState,
    pub blend_constants: [f32; 4],
    pub logic_op: Option<vk::LogicOp>,
    pub tests: vk::PipelineDepthStencilStateCreateInfo<'static>,
}

impl ScreenState<'_> {
    fn pipeline_key(&self) -> String {
        let Self { fragment_shader, sample, blend, blend_constants, logic_op, tests, .. } = self;
        let shapes = [self.color, self.depth_stencil]
            .map(|it| it.map(|it| (it.shape.format.value, it.shape.extent, it.shape.samples)));
        format!(
            "{:?}",
            (fragment_shader, sample, blend, blend_constants, logic_op, tests, shapes, self.alpha_to_coverage)
        )
    }

    fn samples(&self) -> vk::SampleCountFlags {
        vk::SampleCountFlags::from_raw(self.color.or(self.depth_stencil).map_or(1, |image| image.shape.samples))
    }
}

/// The attachments of a [`ScreenState`], for any pipeline to draw to.
pub struct ScreenTarget {
    gpu: Rc<Gpu>,
    area: vk::Rect2D,
    render_pass: Owned,
    framebuffer: Owned,
    _views: Vec<Owned>,
}

impl ScreenTarget {
    pub fn new(gpu: &Rc<Gpu>, state: &ScreenState) -> Result<Self> {
        let attachments: Vec<&Image> = state.color.into_iter().chain(state.depth_stencil).collect();
        let [width, height, _] = attachments.first().map_or([1; 3], |image| image.shape.extent);
        let area = vk::Rect2D::default().extent(vk::Extent2D { width, height });
        let render_pass = create_render_pass(gpu, state, &attachments)?;
        let views = attachments.iter().map(|image| image.view(image.shape.format.aspect_mask(), state.layer));
        let views = views.collect::<Result<Vec<_>>>()?;
        let handles: Vec<vk::ImageView> = views.iter().map(Owned::handle).collect();
        let info = vk::FramebufferCreateInfo::default().render_pass(render_pass.handle()).attachments(&handles);
        // SAFETY: the views match the render pass, and have this size.
        let framebuffer =
            gpu.own(unsafe { gpu.device.create_framebuffer(&info.width(width).height(height).layers(1), None) })?;
        Ok(Self { gpu: gpu.clone(), area, render_pass, framebuffer, _views: views })
    }

    /// `fragment` takes the place of the state's own shader.
    pub fn pipeline(&self, state: &ScreenState, fragment: &Shader, layout: vk::PipelineLayout) -> Result<Owned> {
        create_pipeline(self, state, fragment, layout)
    }

    /// Draws between barriers, in place of whatever graphics state was bound. `bind` binds all that the shader uses.
    pub fn draw(&self, pipeline: vk::Pipeline, front_facing: bool, bind: impl FnOnce()) {
        let begin = vk::RenderPassBeginInfo::default().render_pass(self.render_pass.handle());
        let begin = begin.framebuffer(self.framebuffer.handle()).render_area(self.area);
        self.gpu.barrier();
        let (device, commands) = (&self.gpu.device, self.gpu.commands());
        // SAFETY: all of these were made for each other, and the draw reads no vertex buffer.
        unsafe {
            device.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
            bind();
            device.cmd_draw(commands, 3, 1, 0, u32::from(!front_facing));
            device.cmd_end_render_pass(commands);
        }
        self.gpu.barrier();
        self.gpu.disturb_bound_state();
    }
}

pub struct ScreenPass {
    target: ScreenTarget,
    layout: Owned,
    pipeline: vk::Pipeline,
    texture: Option<SingleSet>,
}

impl ScreenPass {
    pub fn new(gpu: &Rc<Gpu>, state: &ScreenState) -> Result<Self> {
        let target = ScreenTarget::new(gpu, state)?;
        let texture = state.texture.map(|view| SingleSet::for_texture(gpu, view)).transpose()?;
        let sets: Vec<_> = texture.iter().map(SingleSet::layout).collect();
        let constants = vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::FRAGMENT);
        let layout = gpu.pipeline_layout(Default::default(), &sets, &[constants.size(PUSH_CONSTANT_SIZE)])?;
        let pipeline = match gpu.screen_pipelines.borrow_mut().entry(state.pipeline_key()) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(unknown) => {
                let pipeline =
                    target.pipeline(state, &Shader::from_wgsl(gpu, state.fragment_shader)?, layout.handle())?;
                [&pipeline, &layout].into_iter().chain(texture.iter().map(|set| &set.layout)).for_each(Owned::keep);
                *unknown.insert(pipeline.handle())
            }
        };
        Ok(Self { target, layout, pipeline, texture })
    }

    /// Draws between barriers. It takes the place of whatever graphics state was bound.
    pub fn draw(&self, constants: &[u32], front_facing: bool) {
        let (gpu, layout) = (&self.target.gpu, self.layout.handle());
        let mut padded = [0; PUSH_CONSTANT_SIZE as usize / 4];
        padded[..constants.len()].copy_from_slice(constants);
        self.target.draw(self.pipeline, front_facing, || {
            self.texture.iter().for_each(|texture| texture.bind(vk::PipelineBindPoint::GRAPHICS, layout, 0));
            let (stage, bytes) = (vk::ShaderStageFlags::FRAGMENT, bytemuck::cast_slice(&padded));
            // SAFETY: the bytes fill the layout's range.
            unsafe { gpu.device.cmd_push_constants(gpu.commands(), layout, stage, 0, bytes) };
        });
    }
}

/// A pipeline's sample mask.
pub fn only_sample(sample: u32) -> [u32; 2] {
    [0, 1].map(|word| if sample / 32 == word { 1 << (sample % 32) } else { 0 })
}

fn create_render_pass(gpu: &Rc<Gpu>, state: &ScreenState, attachments: &[&Image]) -> Result<Owned> {
    // The default operations are to load and to store.
    let describe = |image: &&Image| {
        let description = vk::AttachmentDescription::default().format(image.shape.vk_format());
        description.samples(state.samples()).initial_layout(GENERAL).final_layout(GENERAL)
    };
    let descriptions: Vec<_> = attachments.iter().map(describe).collect();
    let color: Vec<_> =
        state.color.iter().map(|_| vk::AttachmentReference { attachment: 0, layout: GENERAL }).collect();
    let attachment = if state.depth_stencil.is_some() { color.len() as u32 } else { vk::ATTACHMENT_UNUSED };
    let depth = vk::AttachmentReference { attachment, layout: GENERAL };
    let subpass = [vk::SubpassDescription::default().color_attachments(&color).depth_stencil_attachment(&depth)];
    let info = vk::RenderPassCreateInfo::default().attachments(&descriptions).subpasses(&subpass);
    // SAFETY: everything that the description points to outlives the call.
    gpu.own(unsafe { gpu.device.create_render_pass(&info, None) })
}

fn create_pipeline(
    target: &ScreenTarget,
    state: &ScreenState,
    fragment: &Shader,
    layout: vk::PipelineLayout,
) -> Result<Owned> {
    let (gpu, area, render_pass) = (&target.gpu, target.area, target.render_pass.handle());
    let vertex = Shader::from_wgsl(gpu, include_str!("screen.wgsl"))?;
    let stages =
        [(vk::ShaderStageFlags::VERTEX, &vertex), (vk::ShaderStageFlags::FRAGMENT, fragment)].map(|(stage, shader)| {
            vk::PipelineShaderStageCreateInfo::default().stage(stage).module(shader.handle()).name(c"main")
        });
    let input = vk::PipelineVertexInputStateCreateInfo::default();
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let viewport =
        [vk::Viewport::default().width(area.extent.width as f32).height(area.extent.height as f32).max_depth(1.0)];
    let scissor = [area];
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewport).scissors(&scissor);
    let raster =
        vk::PipelineRasterizationStateCreateInfo::default().front_face(vk::FrontFace::CLOCKWISE).line_width(1.0);
    let mask = only_sample(state.sample);
    let samples = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(state.samples())
        .sample_mask(&mask)
        .alpha_to_coverage_enable(state.alpha_to_coverage);
    let attachments: Vec<_> = state.color.iter().map(|_| state.blend).collect();
    let blend = vk::PipelineColorBlendStateCreateInfo::default()
        .attachments(&attachments)
        .blend_constants(state.blend_constants)
        .logic_op_enable(state.logic_op.is_some())
        .logic_op(state.logic_op.unwrap_or_default());
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&raster)
        .multisample_state(&samples)
        .depth_stencil_state(&state.tests)
        .color_blend_state(&blend)
        .layout(layout)
        .render_pass(render_pass);
    // SAFETY: everything that the description points to outlives the call.
    unsafe { gpu.graphics_pipeline(info) }
}
