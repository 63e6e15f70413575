//! Draws whose vertices are known at each stage.
//!
//! Vertex N has the position (N / 2, N % 2, 0.5), the tint (51 N, 0, 255, 255) in bytes, the cell (N, -N) and the normal
//! (1, -1, 0, 1). Instance element N has the lift N / 4 and, for two instances each, the team 100 + N.
//!
//! - `strips`: indices 0 1 2 3, a restart, 1 2 3 on top of vertex 2, for instances 1 to 3
//! - `indirect`: vertices 0 to 2 of instance 0, nothing, then vertices 3 to 6 of instances 2 and 3, as strips
//! - `wide`: six vertices with no attributes, or with `--variant` that many
//! - `amplified`: patches 5 and 6 of instances 1 and 2, through tessellation and geometry
//! - `views`: vertices 0 to 2 in views 0 and 1
//!
//! With mesh shaders: `groups`, an indirect draw of one group and then of three, and `tasks`, two of a quad each.

use super::SIZE;
use crate::Options;
use crate::harness::recipe::{FLAT, Recipe, VARYING};
use crate::harness::{BLACK, Gpu, Image, Needs, Quad, Stage, Target};
use ash::vk::{self, BufferUsageFlags as Usage, Format, PrimitiveTopology as Topology, ShaderStageFlags as Stages};

fn vertex(number: u32) -> [u32; 6] {
    let [x, y, z] = [(number / 2) as f32, (number % 2) as f32, 0.5].map(f32::to_bits);
    let tint = u32::from_le_bytes([255, 0, (number * 51) as u8, 255]);
    [x, y, z, tint, number | number.wrapping_neg() << 16, u32::from_le_bytes([127, 0x81, 0, 127])]
}

pub fn run(options: &Options) {
    let mut vulkan11 = vk::PhysicalDeviceVulkan11Features::default().multiview(true).shader_draw_parameters(true);
    let mut divisor =
        vk::PhysicalDeviceVertexAttributeDivisorFeaturesEXT::default().vertex_attribute_instance_rate_divisor(true);
    let features = vk::PhysicalDeviceFeatures::default().multi_draw_indirect(true).draw_indirect_first_instance(true);
    let needs = Needs {
        extensions: &[ash::ext::vertex_attribute_divisor::NAME],
        features: features.tessellation_shader(true).geometry_shader(true),
        more: vec![&mut vulkan11, &mut divisor],
        ..Needs::default()
    };
    let gpu = &Gpu::new(options, needs);
    let (device, color) = (&gpu.device, gpu.color_image("color", SIZE));
    let target = Target::new(gpu, &color, None, Some(BLACK));
    let vertices = gpu.buffer("vertices", Usage::VERTEX_BUFFER, &(0..8).map(vertex).collect::<Vec<_>>());
    let elements = [0, 1, 2, 3].map(|number| [(number as f32 / 4.0).to_bits(), 100 + number]);
    let instances = gpu.buffer("instances", Usage::VERTEX_BUFFER, &elements);
    let indices = gpu.buffer("indices", Usage::INDEX_BUFFER, &[9u16, 9, 9, 0, 1, 2, 3, u16::MAX, 1, 2, 3]);
    let arguments = gpu.buffer("arguments", Usage::INDIRECT_BUFFER, &[[3u32, 1, 0, 0], [0; 4], [4, 2, 3, 2]]);

    let (by_vertex, by_instance) = (vk::VertexInputRate::VERTEX, vk::VertexInputRate::INSTANCE);
    let bindings = [(0, 24, by_vertex), (1, 8, by_instance), (2, 8, by_instance)]
        .map(|(binding, stride, input_rate)| vk::VertexInputBindingDescription { binding, stride, input_rate });
    let attributes = [
        (0, 0, Format::B8G8R8A8_UNORM, 12),
        (1, 0, Format::R32G32B32_SFLOAT, 0),
        (2, 0, Format::R16G16_SINT, 16),
        (3, 0, Format::R8G8B8A8_SNORM, 20),
        (4, 1, Format::R32_SFLOAT, 0),
        (5, 2, Format::R32_UINT, 4),
    ]
    .map(|(location, binding, format, offset)| vk::VertexInputAttributeDescription {
        location,
        binding,
        format,
        offset,
    });
    let halved = [vk::VertexInputBindingDivisorDescriptionEXT { binding: 2, divisor: 2 }];
    let mut divisors = vk::PipelineVertexInputDivisorStateCreateInfoEXT::default().vertex_binding_divisors(&halved);
    let vertex_input = vk::PipelineVertexInputStateCreateInfo::default().vertex_binding_descriptions(&bindings);
    let vertex_input = vertex_input.vertex_attribute_descriptions(&attributes).push_next(&mut divisors);

    let recipe = Recipe::new(&target, gpu.layout(&[]));
    let fed = Recipe { stages: &[(Stages::VERTEX, spirv!("mesh_inputs.vert")), VARYING], vertex_input, ..recipe };
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(Topology::TRIANGLE_STRIP);
    let assembly = assembly.primitive_restart_enable(true);
    let strips = fed.build_unowned(gpu, |info| info.p_input_assembly_state = &assembly);
    gpu.own(Ok(strips), ash::Device::destroy_pipeline);
    let wide = Recipe { stages: &[(Stages::VERTEX, spirv!("mesh_wide.vert")), VARYING], ..recipe }.build(gpu);
    let stages = &[
        (Stages::VERTEX, spirv!("mesh_seed.vert")),
        (Stages::TESSELLATION_CONTROL, spirv!("mesh_seed.tesc")),
        (Stages::TESSELLATION_EVALUATION, spirv!("mesh_seed.tese")),
        (Stages::GEOMETRY, spirv!("mesh_seed.geom")),
        VARYING,
    ];
    let amplified = Recipe { stages, topology: Topology::PATCH_LIST, ..recipe }.build(gpu);
    let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT;
    let views = gpu.special_image("views", Image::info(16, color.format, usage).array_layers(2));
    let info = vk::ImageViewCreateInfo::default().image(views.raw).view_type(vk::ImageViewType::TYPE_2D_ARRAY);
    let view = call!(
        device.create_image_view(&info.format(views.format).subresource_range(views.range().layer_count(2)), None)
    );
    let view = gpu.own(view, ash::Device::destroy_image_view);
    let (pass, framebuffer) = super::multiview::create_pass(gpu, &views, view, vk::ImageLayout::UNDEFINED);
    let doubled = Recipe { pass, ..fed }.build(gpu);

    let mut stage = Stage::new(gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let (commands, raw) = (frame.commands, frame.commands.raw);
        call!(device.cmd_bind_vertex_buffers(raw, 0, &[vertices.raw, instances.raw, instances.raw], &[0; 3]));
        call!(device.cmd_bind_index_buffer(raw, indices.raw, 4, vk::IndexType::UINT16));
        commands.memory_barrier();
        target.pass(commands, || {
            commands.use_pipeline(strips);
            commands.labelled("strips", || call!(device.cmd_draw_indexed(raw, 8, 3, 1, 2, 1)));
            commands.labelled("indirect", || call!(device.cmd_draw_indirect(raw, arguments.raw, 0, 3, 16)));
            commands.use_pipeline(wide);
            commands.labelled("wide", || call!(device.cmd_draw(raw, options.variant.parse().unwrap_or(6), 1, 0, 0)));
            commands.use_pipeline(amplified);
            commands.labelled("amplified", || call!(device.cmd_draw(raw, 2, 2, 5, 1)));
        });
        let (info, clears) = (vk::RenderPassBeginInfo::default().render_pass(pass), [vk::ClearValue::default()]);
        let info = info.framebuffer(framebuffer).render_area(views.area()).clear_values(&clears);
        call!(device.cmd_begin_render_pass(raw, &info, vk::SubpassContents::INLINE));
        call!(device.cmd_bind_vertex_buffers(raw, 0, &[vertices.raw, instances.raw, instances.raw], &[0; 3]));
        commands.cover(&views);
        commands.use_pipeline(doubled);
        commands.labelled("views", || call!(device.cmd_draw(raw, 3, 1, 0, 0)));
        call!(device.cmd_end_render_pass(raw));
        stage.end(&frame);
    }
}

pub fn run_mesh_shaders(options: &Options) {
    let mut vulkan11 = vk::PhysicalDeviceVulkan11Features::default().shader_draw_parameters(true);
    let mut meshes = vk::PhysicalDeviceMeshShaderFeaturesEXT::default().mesh_shader(true).task_shader(true);
    let needs = Needs {
        extensions: &[ash::ext::mesh_shader::NAME],
        features: vk::PhysicalDeviceFeatures::default().multi_draw_indirect(true),
        more: vec![&mut vulkan11, &mut meshes],
        ..Needs::default()
    };
    let gpu = &Gpu::new(options, needs);
    let (mesh, color) =
        (ash::ext::mesh_shader::Device::new(&gpu.instance, &gpu.device), gpu.color_image("color", SIZE));
    let (target, layout) = (Target::new(gpu, &color, None, Some(BLACK)), gpu.layout(&[]));
    let arguments = gpu.buffer("arguments", Usage::INDIRECT_BUFFER, &[[1u32; 3], [1; 3], [3, 1, 1]]);
    let recipe = Recipe::new(&target, layout);
    let groups = Recipe { stages: &[(Stages::MESH_EXT, spirv!("mesh_groups.mesh")), VARYING], ..recipe }.build(gpu);
    let stages = &[(Stages::TASK_EXT, spirv!("quad.task")), (Stages::MESH_EXT, spirv!("quad.mesh")), FLAT];
    let tasks = Recipe { stages, ..recipe }.build(gpu);

    let mut stage = Stage::new(gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let (commands, raw) = (frame.commands, frame.commands.raw);
        commands.memory_barrier();
        target.pass(commands, || {
            commands.use_pipeline(groups);
            commands.labelled("groups", || call!(mesh.cmd_draw_mesh_tasks_indirect(raw, arguments.raw, 12, 2, 12)));
            commands.use_pipeline(tasks);
            commands.push_quad(layout, Quad::patch(&color, 0, [255; 4]));
            commands.labelled("tasks", || call!(mesh.cmd_draw_mesh_tasks_indirect(raw, arguments.raw, 0, 2, 12)));
        });
        stage.end(&frame);
    }
}
