//! Patch 0 in its `patch_color`, by a program that leaves junk wherever the spec says that it is ignored: in pipeline
//! states, descriptor writes, immutable samplers, inheritance info, lists of queue families, and empty arrays.

use super::SIZE;
use crate::Options;
use crate::harness::layouts::binding;
use crate::harness::patches::{WRONG, patch_paint};
use crate::harness::recipe::{QUAD, Recipe, UNIFORM};
use crate::harness::{BLACK, Gpu, Image, Needs, Quad, Stage, Target};
use ash::vk::{self, DescriptorType as Type, Handle};

const JUNK: usize = 0xdead_bee0;

fn junk<T>() -> *const T {
    std::ptr::without_provenance(JUNK)
}

pub fn run(options: &Options) {
    let mut gpu = Gpu::new(options, Needs::default());
    // Under dynamic rendering, validation refuses to draw with a pipeline that discards all its primitives.
    gpu.dynamic_rendering = false;
    let gpu = &gpu;
    let device = &gpu.device;
    let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC;
    let info = Image::info(SIZE, vk::Format::R8G8B8A8_UNORM, usage);
    let color = gpu.special_image(
        "color",
        vk::ImageCreateInfo { queue_family_index_count: 3, p_queue_family_indices: junk(), ..info },
    );
    let target = Target::new(gpu, &color, None, Some(BLACK));
    let paint = gpu.buffer("paint", vk::BufferUsageFlags::UNIFORM_BUFFER, &[0f32; 4]);

    let bindings =
        [vk::DescriptorSetLayoutBinding { p_immutable_samplers: junk(), ..binding(0, Type::UNIFORM_BUFFER, 1) }];
    let set_layout = gpu.set_layout(vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings));
    let set = gpu.allocate_set(set_layout, &bindings, Default::default(), None);
    let layout = gpu.layout(&[set_layout]);
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
    let viewport = vk::PipelineViewportStateCreateInfo { p_viewports: junk(), p_scissors: junk(), ..viewport };
    let recipe = Recipe::new(&target, layout);
    let painted = Recipe { stages: &[QUAD, UNIFORM], ..recipe }.build_unowned(gpu, |info| {
        (info.p_tessellation_state, info.p_viewport_state) = (junk(), (&raw const viewport).cast());
        info.base_pipeline_handle = Handle::from_raw(JUNK as u64);
        info.p_depth_stencil_state = junk();
    });
    let unseen = Recipe { stages: &[QUAD], discards: true, ..recipe }.build_unowned(gpu, |info| {
        (info.p_viewport_state, info.p_multisample_state) = (junk(), junk());
        (info.p_depth_stencil_state, info.p_color_blend_state) = (junk(), junk());
    });
    let [painted, unseen] = [painted, unseen].map(|pipeline| gpu.own(Ok(pipeline), ash::Device::destroy_pipeline));

    let own = gpu.command_buffer();
    let mut stage = Stage::new(gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        paint.write(0, &patch_paint(0, frame.number));
        let range = [vk::DescriptorBufferInfo { buffer: paint.raw, offset: 0, range: 16 }];
        let write = vk::WriteDescriptorSet { p_image_info: junk(), p_texel_buffer_view: junk(), ..Default::default() };
        let write = write.dst_set(set).descriptor_type(Type::UNIFORM_BUFFER).buffer_info(&range);
        call!((device.fp_v1_0().update_descriptor_sets)(device.handle(), 1, &write, 0, junk()));
        gpu.record(own, vk::CommandBufferBeginInfo { p_inheritance_info: junk(), ..Default::default() }, |commands| {
            target.pass(commands, || {
                let (bind, point) = (device.fp_v1_0().cmd_bind_descriptor_sets, vk::PipelineBindPoint::GRAPHICS);
                call!(bind(own, point, layout, 0, 1, &set, 0, junk()));
                for (pipeline, patch) in [(painted, 0), (unseen, 1)] {
                    commands.use_pipeline(pipeline);
                    commands.draw_patch(layout, Quad::patch(&color, patch, WRONG));
                }
            });
        });
        let batch = vk::SubmitInfo { p_wait_semaphores: junk(), p_wait_dst_stage_mask: junk(), ..Default::default() };
        call!(device.queue_submit(gpu.queue, &[batch.command_buffers(&[own])], vk::Fence::null())).unwrap();
        stage.end(&frame);
    }
}
