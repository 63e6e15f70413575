//! One triangle over the engine's own attachments, with a fragment shader written in WGSL.

use super::{Gpu, Image, Owned};
use crate::error::{During, Error, Result};
use ash::vk;
use framelight_schema::format::{Format, Numeric};
use std::collections::hash_map::Entry;
use std::rc::Rc;

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;
const PUSH_CONSTANT_SIZE: u32 = 64;

pub struct Shader(Owned);

impl Shader {
    pub fn from_words(gpu: &Rc<Gpu>, words: &[u32]) -> Result<Self> {
        let info = vk::ShaderModuleCreateInfo::default().code(words);
        // SAFETY: the words outlive the call.
        gpu.own(unsafe { gpu.device.create_shader_module(&info, None) }).map(Self)
    }

    pub fn from_wgsl(gpu: &Rc<Gpu>, source: &str) -> Result<Self> {
        use naga::back::spv;
        use naga::valid::{Capabilities, ValidationFlags, Validator};
        let fault = |error: &dyn std::fmt::Debug| Error::Internal(format!("a shader did not compile: {error:?}"));
        let module = naga::front::wgsl::parse_str(source).map_err(|error| fault(&error))?;
        let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
        let options = spv::Options { flags: spv::WriterFlags::empty(), ..Default::default() };
        let words = spv::write_vec(&module, &info.map_err(|error| fault(&error))?, &options, None);
        Self::from_words(gpu, &words.map_err(|error| fault(&error))?)
    }

    /// The WGSL type of the numbers that a shader reads from this format, or writes to it.
    pub fn scalar_for(format: &Format) -> &'static str {
        match format.components.first().map(|component| component.numeric) {
            Some(Numeric::Uint) => "u32",
            Some(Numeric::Sint) => "i32",
            _ => "f32",
        }
    }

    pub fn handle(&self) -> vk::ShaderModule {
        self.0.handle()
    }
}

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

/// A descriptor set with one binding, for any stage unless it names them.
pub struct SingleSet {
    gpu: Rc<Gpu>,
    set: vk::DescriptorSet,
    kind: vk::DescriptorType,
    layout: Owned,
    _pool: Owned,
}

impl SingleSet {
    pub fn new(gpu: &Rc<Gpu>, kind: vk::DescriptorType) -> Result<Self> {
        Self::with_sampler(gpu, kind, None)
    }

    pub fn with_sampler(gpu: &Rc<Gpu>, kind: vk::DescriptorType, immutable: Option<vk::Sampler>) -> Result<Self> {
        Self::create(gpu, kind, immutable, vk::ShaderStageFlags::ALL)
    }

    pub fn for_stages(gpu: &Rc<Gpu>, kind: vk::DescriptorType, stages: vk::ShaderStageFlags) -> Result<Self> {
        Self::create(gpu, kind, None, stages)
    }

    fn create(
        gpu: &Rc<Gpu>,
        kind: vk::DescriptorType,
        immutable: Option<vk::Sampler>,
        stages: vk::ShaderStageFlags,
    ) -> Result<Self> {
        /// A sampler that converts from YCbCr may take a descriptor for each plane.
        const MOST_PLANES: u32 = 3;
        let mut binding = vk::DescriptorSetLayoutBinding::default().descriptor_type(kind).descriptor_count(1);
        if immutable.is_some() {
            binding = binding.immutable_samplers(immutable.as_slice());
        }
        let bindings = [binding.stage_flags(stages)];
        let layout = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let sizes = [vk::DescriptorPoolSize { ty: kind, descriptor_count: MOST_PLANES }];
        let pool = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        // SAFETY: the pool has room for one set of the layout, and the descriptions outlive the calls.
        unsafe {
            let layout = gpu.own(gpu.device.create_descriptor_set_layout(&layout, None))?;
            let pool = gpu.own(gpu.device.create_descriptor_pool(&pool, None))?;
            let layouts = [layout.handle()];
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool.handle()).set_layouts(&layouts);
            let set = gpu.device.allocate_descriptor_sets(&info).during("allocating a descriptor set")?[0];
            Ok(Self { gpu: gpu.clone(), set, kind, layout, _pool: pool })
        }
    }

    fn for_texture(gpu: &Rc<Gpu>, view: vk::ImageView) -> Result<Self> {
        let set = Self::new(gpu, vk::DescriptorType::SAMPLED_IMAGE)?;
        set.write(
            vk::WriteDescriptorSet::default()
                .image_info(&[vk::DescriptorImageInfo::default().image_view(view).image_layout(GENERAL)]),
        );
        Ok(set)
    }

    /// No recorded command may have bound the set.
    pub fn write(&self, write: vk::WriteDescriptorSet) {
        // SAFETY: the set is not in use, and the write borrows what it points to.
        unsafe { self.gpu.device.update_descriptor_sets(&[write.dst_set(self.set).descriptor_type(self.kind)], &[]) }
    }

    pub fn layout(&self) -> vk::DescriptorSetLayout {
        self.layout.handle()
    }

    /// `layout` has this set's layout at `number`.
    pub fn bind(&self, point: vk::PipelineBindPoint, layout: vk::PipelineLayout, number: u32) {
        self.bind_at(point, layout, number, &[]);
    }

    /// A dynamic buffer takes an offset, which callers keep within it.
    pub fn bind_at(&self, point: vk::PipelineBindPoint, layout: vk::PipelineLayout, number: u32, offsets: &[u32]) {
        let commands = self.gpu.commands();
        // SAFETY: the set is alive and has been written.
        unsafe { self.gpu.device.cmd_bind_descriptor_sets(commands, point, layout, number, &[self.set], offsets) }
    }
}

impl Gpu {
    pub fn pipeline_layout(
        self: &Rc<Self>,
        flags: vk::PipelineLayoutCreateFlags,
        sets: &[vk::DescriptorSetLayout],
        constants: &[vk::PushConstantRange],
    ) -> Result<Owned> {
        let info =
            vk::PipelineLayoutCreateInfo::default().flags(flags).set_layouts(sets).push_constant_ranges(constants);
        // SAFETY: everything that the description points to outlives the call.
        self.own(unsafe { self.device.create_pipeline_layout(&info, None) })
    }

    /// # Safety
    /// `info` is valid Vulkan.
    pub unsafe fn compute_pipeline(self: &Rc<Self>, info: vk::ComputePipelineCreateInfo) -> Result<Owned> {
        // SAFETY: passed on to the caller.
        let created = unsafe { self.device.create_compute_pipelines(self.pipeline_cache, &[info], None) };
        self.own(created.map(|pipelines| pipelines[0]).map_err(|(_, code)| code))
    }

    /// # Safety
    /// `info` is valid Vulkan.
    pub unsafe fn graphics_pipeline(self: &Rc<Self>, info: vk::GraphicsPipelineCreateInfo) -> Result<Owned> {
        // SAFETY: passed on to the caller.
        let created = unsafe { self.device.create_graphics_pipelines(self.pipeline_cache, &[info], None) };
        self.own(created.map(|pipelines| pipelines[0]).map_err(|(_, code)| code))
    }
}
