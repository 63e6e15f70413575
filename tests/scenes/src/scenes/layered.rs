//! A geometry shader sends each draw to one layer of `stack`, which is 16×16. The pass has its layers 1 and 2 of three.
//!
//! | Label | What happens |
//! |---|---|
//! | `lower` | fills the 4×4 pixels at the top left of layer 1 in red |
//! | `upper` | fills the 8×8 there of layer 2 in red |
//! | `lid` | fills the left half of those in blue |

use super::SIZE;
use crate::Options;
use crate::harness::recipe::{FLAT, QUAD, Recipe};
use crate::harness::{BLACK, Gpu, Image, Needs, Pipeline, Quad, Stage, Target};
use ash::vk::{self, ImageLayout as Layout, ShaderStageFlags as Stages};

const TO_LAYER: (Stages, &[u8]) = (Stages::GEOMETRY, spirv!("layer.geom"));

pub fn run(options: &Options) {
    let features = vk::PhysicalDeviceFeatures::default().geometry_shader(true);
    let vulkan13 = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true);
    let mut gpu = Gpu::new(options, Needs { features, vulkan13, ..Needs::default() });
    gpu.dynamic_rendering = true;
    let (gpu, device) = (&gpu, &gpu.device);
    let color = gpu.color_image("color", SIZE);
    let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT;
    let stack = gpu.special_image("stack", Image::info(16, color.format, usage).array_layers(3));
    let drawn = stack.range().base_array_layer(1).layer_count(2);
    let info = vk::ImageViewCreateInfo::default().image(stack.raw).view_type(vk::ImageViewType::TYPE_2D_ARRAY);
    let view = call!(device.create_image_view(&info.format(stack.format).subresource_range(drawn), None));
    let view = gpu.own(view, ash::Device::destroy_image_view);
    let recipe = Recipe::new(&Target::new(gpu, &stack, None, None), gpu.layout(&[]));
    let raw = Recipe { stages: &[QUAD, TO_LAYER, FLAT], ..recipe }.build(gpu);
    let pipeline = Pipeline { raw, layout: recipe.layout, bind_point: vk::PipelineBindPoint::GRAPHICS };

    let mut stage = Stage::new(gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let (commands, raw, stages) = (frame.commands, frame.commands.raw, vk::PipelineStageFlags::ALL_COMMANDS);
        let (layout, access) = (Layout::COLOR_ATTACHMENT_OPTIMAL, vk::AccessFlags::COLOR_ATTACHMENT_WRITE);
        let barrier = vk::ImageMemoryBarrier::default().image(stack.raw).subresource_range(drawn);
        let barrier = barrier.src_access_mask(access).dst_access_mask(access).new_layout(layout);
        call!(device.cmd_pipeline_barrier(raw, stages, stages, Default::default(), &[], &[], &[barrier]));
        let attachment = vk::RenderingAttachmentInfo::default().image_view(view).image_layout(layout);
        let attachments = [attachment.load_op(vk::AttachmentLoadOp::CLEAR)];
        let info = vk::RenderingInfo::default().render_area(stack.area()).color_attachments(&attachments);
        call!(device.cmd_begin_rendering(raw, &info.layer_count(2)));
        commands.cover(&stack);
        let (red, blue) = ([255, 0, 0, 255], [0, 0, 255, 255]);
        for (label, work, edges, color) in
            [("lower", 0, [0, 0, 4, 4], red), ("upper", 1, [0, 0, 8, 8], red), ("lid", 1, [0, 0, 4, 8], blue)]
        {
            let quad = Quad { work, ..Quad::new(&stack, edges, color) };
            commands.labelled(label, || commands.draw_quad(&pipeline, None, quad));
        }
        call!(device.cmd_end_rendering(raw));
        commands.clear(&color, BLACK);
        stage.end(&frame);
    }
}
