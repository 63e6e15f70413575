//! The objects that the tests draw with.

use crate::script::{Script, at};
use ash::vk::{self, Handle as _};
use framelight_schema::Handle;
use framelight_state::saved::{Binding, Detail, Id, MemoryRange};

pub const SHADER: &str = "
    struct Tint { red: f32, rest: vec2f }
    @group(0) @binding(0) var<uniform> shift: f32;
    @group(0) @binding(3) var<uniform> tint: Tint;
    @vertex fn vs(@location(1) corner: vec4f) -> @builtin(position) vec4f { return corner + shift; }
    @fragment fn fs() -> @location(0) vec4f { return vec4f(tint.red); }";

pub struct Scene {
    pub memory: Id,
    /// Lies 16 bytes into the memory, which at the keyframe holds the floats 0, 1, 2 and so on.
    pub buffer: Id,
    pub image: Id,
    pub view: Id,
    pub layout: Id,
    pub set: Id,
    /// Linked from libraries. It culls back faces, and its scissor and stencil reference are dynamic.
    pub pipeline: Id,
}

fn spirv() -> Vec<u32> {
    let module = naga::front::wgsl::parse_str(SHADER).unwrap();
    let info = naga::valid::Validator::new(Default::default(), Default::default()).validate(&module).unwrap();
    let mut options = naga::back::spv::Options::default();
    options.flags |= naga::back::spv::WriterFlags::DEBUG;
    naga::back::spv::write_vec(&module, &info, &options, None).unwrap()
}

pub fn image(script: &mut Script, name: &str) -> Id {
    let extent = vk::Extent3D { width: 8, height: 4, depth: 1 };
    let info = vk::ImageCreateInfo::default().format(vk::Format::R8G8B8A8_UNORM).extent(extent);
    let image = script.create(Handle::Image, "vkCreateImage", &[at(&info), 0]);
    script.object(image).name = Some(name.into());
    image
}

impl Scene {
    pub fn new(script: &mut Script) -> Self {
        let info = vk::MemoryAllocateInfo::default().allocation_size(1024);
        let memory = script.create(Handle::DeviceMemory, "vkAllocateMemory", &[at(&info), 0]);
        let bytes = script.blob(&(0..=255u8).flat_map(|value| f32::from(value).to_le_bytes()).collect::<Vec<_>>());
        script.manifest.keyframe.memory.push(MemoryRange { memory, offset: 0, size: 1024, bytes });
        let buffer =
            script.create(Handle::Buffer, "vkCreateBuffer", &[at(&vk::BufferCreateInfo::default().size(512)), 0]);
        let binding = Some(Binding { memory, offset: 16, size: 512 });
        script.object(buffer).detail = Detail::Buffer { binding, address: None };

        let image = image(script, "target");
        let range = vk::ImageSubresourceRange::default().level_count(1).layer_count(1);
        let info = vk::ImageViewCreateInfo::default().image(vk::Image::from_raw(image)).subresource_range(range);
        let view =
            script.create(Handle::ImageView, "vkCreateImageView", &[at(&info.format(vk::Format::R8G8B8A8_UNORM)), 0]);

        let dynamic =
            vk::DescriptorSetLayoutBinding::default().descriptor_type(vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC);
        let bindings = [3, 0].map(|number| dynamic.binding(number).descriptor_count(1));
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let set_layout = script.create(Handle::DescriptorSetLayout, "vkCreateDescriptorSetLayout", &[at(&info), 0]);
        let set_layouts = [vk::DescriptorSetLayout::from_raw(set_layout)];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts);
        let layout = script.create(Handle::PipelineLayout, "vkCreatePipelineLayout", &[at(&info), 0]);
        let info = vk::DescriptorSetAllocateInfo::default().set_layouts(&set_layouts);
        let set = script.create(Handle::DescriptorSet, "vkAllocateDescriptorSets", &[at(&info)]);
        Self { memory, buffer, image, view, layout, set, pipeline: linked_pipeline(script) }
    }

    /// Points both bindings at the buffer, from this offset.
    pub fn update_set(&self, script: &mut Script, offset: u64) {
        let info = [vk::DescriptorBufferInfo { buffer: vk::Buffer::from_raw(self.buffer), offset, range: 16 }];
        let write = vk::WriteDescriptorSet::default()
            .dst_set(vk::DescriptorSet::from_raw(self.set))
            .descriptor_type(vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC)
            .buffer_info(&info);
        script.host("vkUpdateDescriptorSets", &[2, at(&[write.dst_binding(0), write.dst_binding(3)])]);
    }

    pub fn begin_pass(&self, script: &mut Script) {
        let color = vk::RenderingAttachmentInfo::default().image_view(vk::ImageView::from_raw(self.view));
        let colors = [color.load_op(vk::AttachmentLoadOp::CLEAR)];
        let area = vk::Extent2D { width: 8, height: 4 };
        script.call(
            "vkCmdBeginRendering",
            &[at(&vk::RenderingInfo::default().render_area(area.into()).color_attachments(&colors))],
        );
    }

    /// Three events: the pipeline, the set with dynamic offsets of 32 and 64, and the draw.
    pub fn draw(&self, script: &mut Script) {
        script.call("vkCmdBindPipeline", &[0, self.pipeline]);
        script.call("vkCmdBindDescriptorSets", &[0, self.layout, 0, 1, at(&self.set), 2, at(&[32u32, 64])]);
        script.call("vkCmdDraw", &[3, 2]);
    }
}

fn linked_pipeline(script: &mut Script) -> Id {
    use vk::GraphicsPipelineLibraryFlagsEXT as Subset;
    let code = spirv();
    let module = script.create(
        Handle::ShaderModule,
        "vkCreateShaderModule",
        &[at(&vk::ShaderModuleCreateInfo::default().code(&code)), 0],
    );
    let stage = vk::PipelineShaderStageCreateInfo::default().module(vk::ShaderModule::from_raw(module));
    let vertex = [stage.stage(vk::ShaderStageFlags::VERTEX).name(c"vs")];
    let fragment = [stage.stage(vk::ShaderStageFlags::FRAGMENT).name(c"fs")];

    let bindings = [vk::VertexInputBindingDescription::default().stride(20)];
    let attributes = [vk::VertexInputAttributeDescription::default().location(1).format(vk::Format::R32G32_SFLOAT)];
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&bindings)
        .vertex_attribute_descriptions(&attributes);
    let viewport = vk::PipelineViewportStateCreateInfo::default().scissor_count(1);
    let culling = vk::PipelineRasterizationStateCreateInfo::default().cull_mode(vk::CullModeFlags::BACK);
    let ignored = vk::PipelineRasterizationStateCreateInfo::default().cull_mode(vk::CullModeFlags::FRONT);
    let back = vk::StencilOpState::default().write_mask(7).reference(99);
    let stencil = vk::PipelineDepthStencilStateCreateInfo::default().stencil_test_enable(true).back(back);
    let dynamic = |states| vk::PipelineDynamicStateCreateInfo::default().dynamic_states(states);
    let (scissor, reference) = (dynamic(&[vk::DynamicState::SCISSOR]), dynamic(&[vk::DynamicState::STENCIL_REFERENCE]));

    let mut create = |info: vk::GraphicsPipelineCreateInfo<'_>| {
        script.create(Handle::Pipeline, "vkCreateGraphicsPipelines", &[0, 1, at(&info), 0])
    };
    let base = vk::GraphicsPipelineCreateInfo::default().flags(vk::PipelineCreateFlags::LIBRARY_KHR);
    let libraries = [
        (
            Subset::FRAGMENT_SHADER,
            base.stages(&fragment)
                .depth_stencil_state(&stencil)
                .rasterization_state(&ignored)
                .dynamic_state(&reference),
        ),
        (Subset::VERTEX_INPUT_INTERFACE, base.vertex_input_state(&input)),
        (
            Subset::PRE_RASTERIZATION_SHADERS,
            base.stages(&vertex).viewport_state(&viewport).rasterization_state(&culling).dynamic_state(&scissor),
        ),
    ];
    let libraries = libraries.map(|(subset, info)| {
        vk::Pipeline::from_raw(create(
            info.push_next(&mut vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(subset)),
        ))
    });
    create(
        vk::GraphicsPipelineCreateInfo::default()
            .push_next(&mut vk::PipelineLibraryCreateInfoKHR::default().libraries(&libraries)),
    )
}
