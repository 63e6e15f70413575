//! One pass draws to `other` and `color`, in that order, and changes which output goes to which between its draws.
//!
//! Patch 0 of `color` takes output 0, while `other` takes the red of output 1. Patch 1 is drawn to `other` alone, and
//! then copied to `color` by a draw that reads `other` as input attachment 1.

use super::SIZE;
use crate::Options;
use crate::harness::layouts::binding;
use crate::harness::patches::{WRONG, patch_color};
use crate::harness::recipe::{FLAT, QUAD, Recipe};
use crate::harness::{Commands, Gpu, Needs, Quad, Stage, Target};
use ash::khr::dynamic_rendering_local_read as local_read;
use ash::vk::{self, ATTACHMENT_UNUSED as UNUSED, ImageLayout as Layout, ShaderStageFlags as Stages};

/// For each attachment, the output that it takes and the input that it is.
type Mapping = [[u32; 2]; 2];

const SWAPPED: Mapping = [[1, 0], [0, 1]];
const ONLY_OTHER: Mapping = [[0, UNUSED], [0, 1]];
const COPYING: Mapping = [[UNUSED, 0], [1, UNUSED]];

pub fn run(options: &Options) {
    let features = vk::PhysicalDeviceDynamicRenderingLocalReadFeaturesKHR::default();
    let mut features = features.dynamic_rendering_local_read(true);
    let vulkan13 = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true);
    let needs = Needs { extensions: &[local_read::NAME], vulkan13, more: vec![&mut features], ..Needs::default() };
    let mut gpu = Gpu::new(options, needs);
    gpu.dynamic_rendering = true;
    let (gpu, api) = (&gpu, local_read::Device::new(&gpu.instance, &gpu.device));
    let color = gpu.color_image("color", SIZE);
    let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::INPUT_ATTACHMENT;
    let other = gpu.image("other", SIZE, color.format, usage);
    let bindings = [binding(0, vk::DescriptorType::INPUT_ATTACHMENT, 1).stage_flags(Stages::FRAGMENT)];
    let set_layout = gpu.set_layout(vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings));
    let (set, layout) = (gpu.allocate_set(set_layout, &bindings, Default::default(), None), gpu.layout(&[set_layout]));
    let images = [vk::DescriptorImageInfo::default().image_view(other.view).image_layout(Layout::GENERAL)];
    let write = vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(bindings[0].descriptor_type);
    call!(gpu.device.update_descriptor_sets(&[write.image_info(&images)], &[]));
    let recipe = Recipe::new(&Target::new(gpu, &color, None, None), layout);
    let [swapped, only_other, copying] =
        [(spirv!("two_outputs.frag"), SWAPPED), (FLAT.1, ONLY_OTHER), (spirv!("second_input.frag"), COPYING)].map(
            |(code, mapping)| (build(gpu, Recipe { stages: &[QUAD, (FLAT.0, code)], ..recipe }, mapping), mapping),
        );

    let mut stage = Stage::new(gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let (commands, raw) = (frame.commands, frame.commands.raw);
        let draw = |(pipeline, mapping): (vk::Pipeline, Mapping), patch, paint| {
            let (locations, inputs) = describe(&mapping);
            call!((api.fp().cmd_set_rendering_attachment_locations_khr)(raw, &locations));
            call!((api.fp().cmd_set_rendering_input_attachment_indices_khr)(raw, &inputs));
            commands.use_pipeline(pipeline);
            commands.draw_patch(layout, Quad::patch(&color, patch, paint));
        };
        let attachments = [&other, &color].map(|image| {
            commands.transition(image, Layout::GENERAL);
            let attachment =
                vk::RenderingAttachmentInfo::default().image_view(image.view).image_layout(Layout::GENERAL);
            let black = vk::ClearValue { color: vk::ClearColorValue { float32: [0.0, 0.0, 0.0, 1.0] } };
            attachment.load_op(vk::AttachmentLoadOp::CLEAR).clear_value(black)
        });
        let info = vk::RenderingInfo::default().render_area(color.area()).layer_count(1);
        call!(gpu.device.cmd_begin_rendering(raw, &info.color_attachments(&attachments)));
        commands.cover(&color);
        commands.use_set(layout, set, &[]);
        draw(swapped, 0, patch_color(0, frame.number));
        draw(only_other, 1, patch_color(1, frame.number));
        make_readable(commands);
        draw(copying, 1, WRONG);
        call!(gpu.device.cmd_end_rendering(raw));
        stage.end(&frame);
    }
}

fn describe(
    [locations, inputs]: &Mapping,
) -> (vk::RenderingAttachmentLocationInfoKHR<'_>, vk::RenderingInputAttachmentIndexInfoKHR<'_>) {
    (
        vk::RenderingAttachmentLocationInfoKHR::default().color_attachment_locations(locations),
        vk::RenderingInputAttachmentIndexInfoKHR::default().color_attachment_input_indices(inputs),
    )
}

fn build(gpu: &Gpu, recipe: Recipe, mapping: Mapping) -> vk::Pipeline {
    let blends = [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA); 2];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
    let mut rendering =
        vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[vk::Format::R8G8B8A8_UNORM; 2]);
    let (mut locations, mut inputs) = describe(&mapping);
    let head = vk::GraphicsPipelineCreateInfo::default().push_next(&mut rendering);
    let chain = head.push_next(&mut locations).push_next(&mut inputs).p_next;
    let pipeline = recipe.build_unowned(gpu, |info| {
        (info.p_next, info.p_color_blend_state) = (chain, (&raw const blend).cast());
    });
    gpu.own(Ok(pipeline), ash::Device::destroy_pipeline)
}

fn make_readable(commands: Commands) {
    use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
    let barrier = vk::MemoryBarrier::default().src_access_mask(Access::COLOR_ATTACHMENT_WRITE);
    let barriers = [barrier.dst_access_mask(Access::INPUT_ATTACHMENT_READ)];
    let (from, to, flags) = (Stage::COLOR_ATTACHMENT_OUTPUT, Stage::FRAGMENT_SHADER, vk::DependencyFlags::BY_REGION);
    call!(commands.gpu.device.cmd_pipeline_barrier(commands.raw, from, to, flags, &barriers, &[], &[]));
}
