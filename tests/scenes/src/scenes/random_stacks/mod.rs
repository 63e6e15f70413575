//! Stacks of triangles under random state, as `plan` describes them, drawn to `color` and `depth`.
//!
//! `--variant SEED:ABILITIES` chooses the plan, and `--variant abilities` prints those of the device.

mod pipeline;
mod plan;

use crate::Options;
use crate::harness::{Commands, Descriptor, Gpu, Image, Needs, Stage};
use ash::vk::{self, ImageLayout as Layout, ImageUsageFlags as Usage};
use plan::{CLEAR_COLOR, CLEAR_DEPTH, CLEAR_STENCIL, Draw, Format, Plan, SIDE, Stages, Structure, Triangle};

const DEPTH_FORMAT: vk::Format = vk::Format::D32_SFLOAT_S8_UINT;
const AREA: vk::Rect2D =
    vk::Rect2D { offset: vk::Offset2D { x: 0, y: 0 }, extent: vk::Extent2D { width: SIDE, height: SIDE } };

fn print_abilities(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let extensions = call!(gpu.instance.enumerate_device_extension_properties(gpu.physical)).unwrap();
    let has = |name| extensions.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
    let properties = call!(gpu.instance.get_physical_device_properties(gpu.physical));
    let abilities = [
        ("lavapipe", properties.device_name_as_c_str().unwrap().to_bytes().starts_with(b"llvmpipe")),
        ("mesh", has(vk::EXT_MESH_SHADER_NAME)),
        ("stencil-export", has(vk::EXT_SHADER_STENCIL_EXPORT_NAME)),
        ("depth-bounds", call!(gpu.instance.get_physical_device_features(gpu.physical)).depth_bounds == vk::TRUE),
    ];
    println!("{}", abilities.iter().filter(|it| it.1).map(|it| it.0).collect::<Vec<_>>().join(","));
}

fn open(options: &Options, abilities: &str) -> Gpu {
    let features = vk::PhysicalDeviceFeatures::default()
        .geometry_shader(true)
        .tessellation_shader(true)
        .multi_draw_indirect(true)
        .depth_clamp(true)
        .shader_clip_distance(true)
        .depth_bounds(abilities.contains("depth-bounds"));
    let vulkan13 = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true).maintenance4(true);
    let mut parameters = vk::PhysicalDeviceShaderDrawParametersFeatures::default().shader_draw_parameters(true);
    let mut mesh = vk::PhysicalDeviceMeshShaderFeaturesEXT::default().mesh_shader(true);
    let extensions = [("mesh", vk::EXT_MESH_SHADER_NAME), ("stencil-export", vk::EXT_SHADER_STENCIL_EXPORT_NAME)];
    let extensions: Vec<_> = extensions.into_iter().filter(|it| abilities.contains(it.0)).map(|it| it.1).collect();
    let mut needs =
        Needs { features, vulkan13, extensions: &extensions, more: vec![&mut parameters], ..Needs::default() };
    if abilities.contains("mesh") {
        needs.more.push(&mut mesh);
    }
    Gpu::new(options, needs)
}

/// As `stacks.glsl` has it.
fn words(triangle: &Triangle) -> [u32; 24] {
    let clip = |pixels: f32| pixels / SIDE as f32 * 2.0 - 1.0;
    let corners = triangle.corners.into_iter().flat_map(|[x, y]| [clip(x), clip(y), triangle.depth, 1.0]);
    let floats = corners.chain(triangle.color).chain([triangle.clip_distance, triangle.written_depth]);
    let rest = [triangle.discarded.into(), triangle.written_mask, triangle.written_stencil.into(), 0, 0, 0];
    floats.map(f32::to_bits).chain(rest).collect::<Vec<_>>().try_into().unwrap()
}

/// One mip and layer of an image.
struct Attachment {
    image: Image,
    view: vk::ImageView,
    range: vk::ImageSubresourceRange,
    layout: Layout,
    clear: vk::ClearValue,
}

impl Attachment {
    fn new(gpu: &Gpu, plan: &Plan, format: vk::Format, clear: vk::ClearValue) -> Self {
        let (name, usage, layout) = match format {
            DEPTH_FORMAT => ("depth", Usage::DEPTH_STENCIL_ATTACHMENT, Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL),
            _ => ("color", Usage::COLOR_ATTACHMENT, Layout::COLOR_ATTACHMENT_OPTIMAL),
        };
        let info = Image::info(SIDE << plan.mip, format, usage).mip_levels(plan.mip + 1).array_layers(plan.layer + 1);
        let image = gpu.special_image(name, info.samples(vk::SampleCountFlags::from_raw(plan.samples)));
        let range = image.range().base_mip_level(plan.mip).base_array_layer(plan.layer);
        let view = vk::ImageViewCreateInfo::default().image(image.raw).view_type(vk::ImageViewType::TYPE_2D);
        let view = call!(gpu.device.create_image_view(&view.format(format).subresource_range(range), None));
        Self { view: gpu.own(view, ash::Device::destroy_image_view), image, range, layout, clear }
    }
}

fn attachments(gpu: &Gpu, plan: &Plan) -> Vec<Attachment> {
    let (float32, uint32) = (CLEAR_COLOR, CLEAR_COLOR.map(|channel| channel as u32));
    let color = match plan.format {
        Format::Unorm => Some((vk::Format::R8G8B8A8_UNORM, vk::ClearColorValue { float32 })),
        Format::Srgb => Some((vk::Format::B8G8R8A8_SRGB, vk::ClearColorValue { float32 })),
        Format::Float => Some((vk::Format::R32G32B32A32_SFLOAT, vk::ClearColorValue { float32 })),
        Format::Integer => Some((vk::Format::R16G16B16A16_UINT, vk::ClearColorValue { uint32 })),
        Format::DepthOnly => None,
    };
    let depth_stencil = vk::ClearDepthStencilValue { depth: CLEAR_DEPTH, stencil: CLEAR_STENCIL.into() };
    let color = color.map(|(format, color)| (format, vk::ClearValue { color }));
    let all = [(DEPTH_FORMAT, vk::ClearValue { depth_stencil })].into_iter().chain(color);
    all.map(|(format, clear)| Attachment::new(gpu, plan, format, clear)).collect()
}

/// Two subpasses with the same attachments.
fn render_pass(gpu: &Gpu, plan: &Plan, attachments: &[Attachment]) -> (vk::RenderPass, vk::Framebuffer) {
    let description = vk::AttachmentDescription::default().samples(vk::SampleCountFlags::from_raw(plan.samples));
    let description = description.load_op(vk::AttachmentLoadOp::CLEAR).stencil_load_op(vk::AttachmentLoadOp::CLEAR);
    let describe =
        |it: &Attachment| description.format(it.image.format).initial_layout(it.layout).final_layout(it.layout);
    let descriptions: Vec<_> = attachments.iter().map(describe).collect();
    let references =
        (0..).zip(attachments).map(|(attachment, it)| vk::AttachmentReference { attachment, layout: it.layout });
    let references: Vec<_> = references.collect();
    let subpass = vk::SubpassDescription::default().depth_stencil_attachment(&references[0]);
    let subpasses = [subpass.color_attachments(&references[1..]); 2];
    let (stages, access) =
        (vk::PipelineStageFlags::ALL_GRAPHICS, vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
    let dependency = vk::SubpassDependency::default().dst_subpass(1).src_stage_mask(stages).dst_stage_mask(stages);
    let dependencies = [dependency.src_access_mask(access).dst_access_mask(access)];
    let info = vk::RenderPassCreateInfo::default().attachments(&descriptions).subpasses(&subpasses);
    let pass = call!(gpu.device.create_render_pass(&info.dependencies(&dependencies), None));
    let pass = gpu.own(pass, ash::Device::destroy_render_pass);
    let views: Vec<_> = attachments.iter().map(|it| it.view).collect();
    let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views).layers(1);
    let framebuffer = call!(gpu.device.create_framebuffer(&info.width(SIDE).height(SIDE), None));
    (pass, gpu.own(framebuffer, ash::Device::destroy_framebuffer))
}

fn render_dynamically(commands: Commands, attachments: &[Attachment], draw: impl FnOnce()) {
    let info = vk::RenderingAttachmentInfo::default().load_op(vk::AttachmentLoadOp::CLEAR);
    let infos = attachments.iter().map(|it| info.image_view(it.view).image_layout(it.layout).clear_value(it.clear));
    let infos: Vec<_> = infos.collect();
    let rendering = vk::RenderingInfo::default().render_area(AREA).layer_count(1).color_attachments(&infos[1..]);
    let rendering = rendering.depth_attachment(&infos[0]).stencil_attachment(&infos[0]);
    call!(commands.gpu.device.cmd_begin_rendering(commands.raw, &rendering));
    draw();
    call!(commands.gpu.device.cmd_end_rendering(commands.raw));
}

pub fn run(options: &Options) {
    let Some((seed, abilities)) = options.variant.split_once(':') else { return print_abilities(options) };
    let (plan, gpu) = (Plan::new(seed.parse().unwrap(), abilities), open(options, abilities));
    let (device, attachments) = (&gpu.device, attachments(&gpu, &plan));
    let is_dynamic = plan.structure == Structure::Dynamic;
    let (pass, framebuffer) = if is_dynamic { Default::default() } else { render_pass(&gpu, &plan, &attachments) };
    let triangles: Vec<_> = plan.draws.iter().flat_map(|draw| &draw.triangles).map(words).collect();
    let triangles = gpu.buffer("triangles", vk::BufferUsageFlags::STORAGE_BUFFER, &triangles);
    let arguments: Vec<_> = plan.draws.iter().map(|draw| [[draw.primitives * 3, draw.instances, 0, 0]; 2]).collect();
    let arguments = gpu.buffer("arguments", vk::BufferUsageFlags::INDIRECT_BUFFER, &arguments);
    let set = gpu.set(&[Descriptor::Storage(&triangles)]);
    let (layout, half) = (gpu.layout(&[set.layout]), plan.draws.len() / 2);
    let colors: Vec<_> = attachments[1..].iter().map(|it| it.image.format).collect();
    let pipeline = |(index, draw): (usize, &Draw)| {
        pipeline::create(&gpu, &plan, draw, layout, (pass, u32::from(!is_dynamic && index >= half)), &colors)
    };
    let pipelines: Vec<_> = plan.draws.iter().enumerate().map(pipeline).collect();

    let record = |commands: Commands, draws: std::ops::Range<usize>| {
        let viewport = vk::Viewport::default().width(SIDE as f32).height(SIDE as f32).max_depth(1.0);
        call!(device.cmd_set_viewport(commands.raw, 0, &[viewport]));
        commands.use_set(layout, set.raw, &[]);
        for index in draws {
            let (draw, raw) = (&plan.draws[index], commands.raw);
            let first = plan.draws[..index].iter().map(|earlier| earlier.triangles.len() as u32).sum();
            let ([x, y, width, height], constants) = (draw.scissor, [first, draw.instances, draw.primitives]);
            let offset = vk::Offset2D { x: x as i32, y: y as i32 };
            commands.use_pipeline(pipelines[index]);
            call!(device.cmd_set_scissor(raw, 0, &[vk::Rect2D { offset, extent: vk::Extent2D { width, height } }]));
            call!(device.cmd_push_constants(raw, layout, vk::ShaderStageFlags::ALL, 0, bytemuck::bytes_of(&constants)));
            commands.labelled(&index.to_string(), || match (draw.stages, draw.draws) {
                (Stages::Mesh, _) => {
                    let mesh = ash::ext::mesh_shader::Device::new(&gpu.instance, device);
                    call!(mesh.cmd_draw_mesh_tasks(raw, draw.primitives, draw.instances, 1))
                }
                (_, 1) => call!(device.cmd_draw(raw, draw.primitives * 3, draw.instances, 0, 0)),
                (_, count) => call!(device.cmd_draw_indirect(raw, arguments.raw, index as u64 * 32, count, 16)),
            });
        }
    };
    let secondaries = [gpu.secondary(), gpu.secondary()];
    let mut stage = Stage::new(&gpu, options, None, 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        attachments.iter().for_each(|it| commands.transition_range(&it.image, it.range, it.layout));
        if is_dynamic {
            render_dynamically(commands, &attachments, || record(commands, 0..plan.draws.len()));
        } else {
            let clears: Vec<_> = attachments.iter().map(|it| it.clear).collect();
            let begin = vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(framebuffer).render_area(AREA);
            let is_inline = plan.structure == Structure::Subpasses;
            let contents = vk::SubpassContents::from_raw((!is_inline).into());
            for (subpass, draws) in [(0, 0..half), (1, half..plan.draws.len())] {
                match subpass {
                    0 => call!(device.cmd_begin_render_pass(commands.raw, &begin.clear_values(&clears), contents)),
                    _ => call!(device.cmd_next_subpass(commands.raw, contents)),
                }
                if is_inline {
                    record(commands, draws);
                    continue;
                }
                let inherited = vk::CommandBufferInheritanceInfo::default().render_pass(pass).subpass(subpass);
                let info =
                    vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE);
                let secondary = secondaries[subpass as usize];
                gpu.record(secondary, info.inheritance_info(&inherited), |commands| record(commands, draws));
                call!(device.cmd_execute_commands(commands.raw, &[secondary]));
            }
            call!(device.cmd_end_render_pass(commands.raw));
        }
        stage.end(&frame);
    }
}
