//! A render pass of two subpasses, with a secondary command buffer, a query and an event.
//!
//! The first subpass clears `albedo` to black, and its secondary, recorded once, draws `left` (255,0,0 from 0,0 to
//! 32,64) and `top` (0,255,0 from 0,0 to 64,16) under an occlusion query. In the second, `invert` reads `albedo` as an
//! input attachment and writes its inverse to `color`. After waiting for an event, the query's count, 3,072, is copied
//! to the buffer `passed`.

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Commands, Descriptor, Gpu, Graphics, Image, Needs, Quad, Stage, Target, normalised};
use ash::vk::{self, AccessFlags as Access, ImageLayout as Layout, PipelineStageFlags as Stages};

pub fn run(options: &Options) {
    let features = vk::PhysicalDeviceFeatures::default().occlusion_query_precise(true);
    let mut gpu = Gpu::new(options, Needs { features, ..Needs::default() });
    gpu.dynamic_rendering = false;
    let (gpu, device) = (&gpu, &gpu.device);
    let color = gpu.color_image("color", SIZE);
    let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::INPUT_ATTACHMENT;
    let albedo = gpu.image("albedo", SIZE, color.format, usage);
    let passed = gpu.buffer("passed", vk::BufferUsageFlags::TRANSFER_DST, &[0u32]);
    let mut target = Target::new(gpu, &color, None, None);
    let framebuffer;
    (target.pass, framebuffer) = create_pass(gpu, [&albedo, &color]);
    let set = gpu.set(&[Descriptor::InputAttachment(&albedo)]);
    let flat = gpu.graphics_pipeline("flat", &target, Graphics::default());
    let graphics = Graphics { fragment: spirv!("invert.frag"), set: Some(&set), subpass: 1, ..Graphics::default() };
    let invert = gpu.graphics_pipeline("invert", &target, graphics);
    let queries = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::OCCLUSION).query_count(1);
    let queries = gpu.own(call!(device.create_query_pool(&queries, None)), ash::Device::destroy_query_pool);
    let event = gpu.event();

    let raw = gpu.secondary();
    let inherited = vk::CommandBufferInheritanceInfo::default().render_pass(target.pass);
    let begin = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE);
    call!(device.begin_command_buffer(raw, &begin.inheritance_info(&inherited))).unwrap();
    let secondary = Commands { gpu, raw };
    secondary.cover(&albedo);
    call!(device.cmd_begin_query(raw, queries, 0, vk::QueryControlFlags::PRECISE));
    for (label, edges, color) in [("left", [0, 0, 32, 64], [255, 0, 0, 255]), ("top", [0, 0, 64, 16], [0, 255, 0, 255])]
    {
        secondary.labelled(label, || secondary.draw_quad(&flat, None, Quad::new(&albedo, edges, color)));
    }
    call!(device.cmd_end_query(raw, queries, 0));
    call!(device.end_command_buffer(raw)).unwrap();

    let clears = [vk::ClearValue { color: vk::ClearColorValue { float32: normalised(BLACK) } }; 2];
    let begin = vk::RenderPassBeginInfo::default().render_pass(target.pass).framebuffer(framebuffer);
    let begin = begin.render_area(color.area()).clear_values(&clears);
    let mut stage = Stage::new(gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let (commands, raw, all) = (frame.commands, frame.commands.raw, Stages::ALL_COMMANDS);
        call!(device.reset_event(event)).unwrap();
        call!(device.cmd_reset_query_pool(raw, queries, 0, 1));
        commands.transition(&color, Layout::COLOR_ATTACHMENT_OPTIMAL);
        call!(device.cmd_begin_render_pass(raw, &begin, vk::SubpassContents::SECONDARY_COMMAND_BUFFERS));
        call!(device.cmd_execute_commands(raw, &[secondary.raw]));
        call!(device.cmd_next_subpass(raw, vk::SubpassContents::INLINE));
        commands.cover(&color);
        commands.labelled("invert", || commands.draw_quad(&invert, Some(&set), Quad::covering(&color, BLACK)));
        call!(device.cmd_end_render_pass(raw));
        call!(device.cmd_set_event(raw, event, all));
        let barrier =
            vk::MemoryBarrier::default().src_access_mask(Access::MEMORY_WRITE).dst_access_mask(Access::MEMORY_WRITE);
        call!(device.cmd_wait_events(raw, &[event], all, all, &[barrier], &[], &[]));
        call!(device.cmd_copy_query_pool_results(raw, queries, 0, 1, passed.raw, 0, 4, vk::QueryResultFlags::WAIT));
        stage.end(&frame);
    }
}

fn create_pass(gpu: &Gpu, [albedo, color]: [&Image; 2]) -> (vk::RenderPass, vk::Framebuffer) {
    const DRAWN: Layout = Layout::COLOR_ATTACHMENT_OPTIMAL;
    const READ: Layout = Layout::SHADER_READ_ONLY_OPTIMAL;
    let attachment = vk::AttachmentDescription::default().format(color.format).samples(vk::SampleCountFlags::TYPE_1);
    let attachment = attachment.load_op(vk::AttachmentLoadOp::CLEAR).stencil_load_op(vk::AttachmentLoadOp::DONT_CARE);
    let attachments = [
        attachment.store_op(vk::AttachmentStoreOp::DONT_CARE).final_layout(READ),
        attachment.initial_layout(DRAWN).final_layout(DRAWN),
    ];
    let [first, input, second] = [(0, DRAWN), (0, READ), (1, DRAWN)]
        .map(|(attachment, layout)| [vk::AttachmentReference { attachment, layout }]);
    let subpass = vk::SubpassDescription::default();
    let subpasses = [subpass.color_attachments(&first), subpass.input_attachments(&input).color_attachments(&second)];
    let dependencies = [vk::SubpassDependency::default()
        .dst_subpass(1)
        .src_stage_mask(Stages::COLOR_ATTACHMENT_OUTPUT)
        .src_access_mask(Access::COLOR_ATTACHMENT_WRITE)
        .dst_stage_mask(Stages::FRAGMENT_SHADER | Stages::COLOR_ATTACHMENT_OUTPUT)
        .dst_access_mask(Access::INPUT_ATTACHMENT_READ | Access::COLOR_ATTACHMENT_WRITE)];
    let info =
        vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses).dependencies(&dependencies);
    let pass = gpu.own(call!(gpu.device.create_render_pass(&info, None)), ash::Device::destroy_render_pass);
    let views = [albedo.view, color.view];
    let info =
        vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views).width(SIZE).height(SIZE).layers(1);
    (pass, gpu.own(call!(gpu.device.create_framebuffer(&info, None)), ash::Device::destroy_framebuffer))
}
