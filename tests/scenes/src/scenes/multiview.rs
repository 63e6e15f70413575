//! One draw fills both layers of the 16×16 image `views`, each in the `patch_color` of its number, inside an occlusion
//! query. They are then copied to patches 0 and 1.

use super::SIZE;
use crate::Options;
use crate::harness::patches::patch_color;
use crate::harness::recipe::{QUAD, Recipe};
use crate::harness::{BLACK, Gpu, Image, Needs, Quad, Stage, Target};
use ash::vk::{self, ImageLayout as Layout};

pub fn run(options: &Options) {
    run_with(options, false);
}

/// With a render pass, in place of dynamic rendering.
pub fn run_in_pass(options: &Options) {
    run_with(options, true);
}

fn run_with(options: &Options, has_pass: bool) {
    let mut multiview = vk::PhysicalDeviceMultiviewFeatures::default().multiview(true);
    let vulkan13 = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true).synchronization2(true);
    let mut gpu = Gpu::new(options, Needs { vulkan13, more: vec![&mut multiview], ..Needs::default() });
    gpu.dynamic_rendering = true;
    let (gpu, device) = (&gpu, &gpu.device);
    let color = gpu.color_image("color", SIZE);
    let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC;
    let views = gpu.special_image("views", Image::info(16, color.format, usage).array_layers(2));
    let both = views.range().layer_count(2);
    let info = vk::ImageViewCreateInfo::default().image(views.raw).view_type(vk::ImageViewType::TYPE_2D_ARRAY);
    let view = call!(device.create_image_view(&info.format(views.format).subresource_range(both), None));
    let view = gpu.own(view, ash::Device::destroy_image_view);
    let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::OCCLUSION).query_count(2);
    let pool = gpu.own(call!(device.create_query_pool(&info, None)), ash::Device::destroy_query_pool);
    let layout = gpu.layout(&[]);
    let stages = &[QUAD, (vk::ShaderStageFlags::FRAGMENT, spirv!("views.frag"))];
    let (pass, framebuffer) =
        if has_pass { create_pass(gpu, &views, view, Layout::COLOR_ATTACHMENT_OPTIMAL) } else { Default::default() };
    let recipe = Recipe::new(&Target::new(gpu, &views, None, None), layout);
    let pipeline = Recipe { stages, view_mask: 3, pass, ..recipe }.build(gpu);

    let mut stage = Stage::new(gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let (commands, raw) = (frame.commands, frame.commands.raw);
        let move_views = |new| {
            let (stages, access) = (vk::PipelineStageFlags2::ALL_COMMANDS, vk::AccessFlags2::MEMORY_WRITE);
            let barrier = vk::ImageMemoryBarrier2::default().image(views.raw).subresource_range(both);
            let barrier = barrier.src_stage_mask(stages).src_access_mask(access).dst_stage_mask(stages);
            let barrier = barrier.dst_access_mask(access | vk::AccessFlags2::MEMORY_READ);
            let barriers = [barrier.old_layout(views.layout.replace(new)).new_layout(new)];
            call!(device.cmd_pipeline_barrier2(raw, &vk::DependencyInfo::default().image_memory_barriers(&barriers)));
        };
        move_views(Layout::COLOR_ATTACHMENT_OPTIMAL);
        call!(device.cmd_reset_query_pool(raw, pool, 0, 2));
        let draw = || {
            commands.cover(&views);
            commands.use_pipeline(pipeline);
            call!(device.cmd_begin_query(raw, pool, 0, Default::default()));
            commands.draw_patch(layout, Quad::covering(&views, patch_color(0, frame.number)));
            call!(device.cmd_end_query(raw, pool, 0));
        };
        if has_pass {
            let (info, clears) = (vk::RenderPassBeginInfo::default().render_pass(pass), [vk::ClearValue::default()]);
            let info = info.framebuffer(framebuffer).render_area(views.area()).clear_values(&clears);
            call!(device.cmd_begin_render_pass(raw, &info, vk::SubpassContents::INLINE));
            draw();
            call!(device.cmd_end_render_pass(raw));
        } else {
            commands.rendering(view, vk::RenderingInfo::default().render_area(views.area()).view_mask(3), true, draw);
        }
        move_views(Layout::TRANSFER_SRC_OPTIMAL);
        commands.clear(&color, BLACK);
        commands.memory_barrier();
        let first = vk::ImageSubresourceLayers::default().aspect_mask(both.aspect_mask).layer_count(1);
        let regions = [0, 1].map(|layer| {
            let region = vk::ImageCopy::default().src_subresource(first.base_array_layer(layer)).dst_subresource(first);
            region.dst_offset(vk::Offset3D { x: layer as i32 * 16, y: 0, z: 0 }).extent(views.area().extent.into())
        });
        call!(device.cmd_copy_image(raw, views.raw, views.layout.get(), color.raw, color.layout.get(), &regions));
        stage.end(&frame);
    }
}

/// It clears both views, which are in the layout `first`.
pub fn create_pass(gpu: &Gpu, image: &Image, view: vk::ImageView, first: Layout) -> (vk::RenderPass, vk::Framebuffer) {
    let layout = Layout::COLOR_ATTACHMENT_OPTIMAL;
    let attachment = vk::AttachmentDescription::default().format(image.format).samples(vk::SampleCountFlags::TYPE_1);
    let attachments = [attachment.load_op(vk::AttachmentLoadOp::CLEAR).initial_layout(first).final_layout(layout)];
    let colors = [vk::AttachmentReference { attachment: 0, layout }];
    let subpasses = [vk::SubpassDescription::default().color_attachments(&colors)];
    let mut masks = vk::RenderPassMultiviewCreateInfo::default().view_masks(&[3]);
    let info =
        vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses).push_next(&mut masks);
    let pass = gpu.own(call!(gpu.device.create_render_pass(&info, None)), ash::Device::destroy_render_pass);
    let views = [view];
    let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views);
    let framebuffer = call!(gpu.device.create_framebuffer(&info.width(image.size).height(image.size).layers(1), None));
    (pass, gpu.own(framebuffer, ash::Device::destroy_framebuffer))
}
