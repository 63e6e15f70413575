//! A geometry shader streams vertices out to the buffer `streamed`, going on from the counter of the frame before.
//!
//! Frame N adds patch N in `patch_color(N, N)`, as four bands from the top, of six vertices each: a position and a
//! colour. The first two come from a pipeline with no fragment shader, and the others are rasterised too. Then the
//! counter draws all that the buffer holds. It is full after frame 15.

use super::SIZE;
use crate::Options;
use crate::harness::patches::{patch_color, vertex_input};
use crate::harness::recipe::{ATTRIBUTES, ORIGIN, Recipe, VARYING};
use crate::harness::{BLACK, Gpu, Needs, Quad, Stage, Target};
use ash::ext::transform_feedback;
use ash::vk::{self, BufferUsageFlags as Usage};
use std::ptr::null;

pub fn run(options: &Options) {
    let mut feedback = vk::PhysicalDeviceTransformFeedbackFeaturesEXT::default().transform_feedback(true);
    let features = vk::PhysicalDeviceFeatures::default().geometry_shader(true);
    let needs =
        Needs { extensions: &[transform_feedback::NAME], features, more: vec![&mut feedback], ..Needs::default() };
    let mut gpu = Gpu::new(options, needs);
    // Under dynamic rendering, validation refuses to draw with a pipeline that discards all its primitives.
    gpu.dynamic_rendering &= !options.validation;
    let gpu = &gpu;
    let (device, stream) = (&gpu.device, transform_feedback::Device::new(&gpu.instance, &gpu.device));
    let color = gpu.color_image("color", SIZE);
    let (cleared, kept) = (Target::new(gpu, &color, None, Some(BLACK)), Target::new(gpu, &color, None, None));
    let streamed =
        gpu.buffer("streamed", Usage::TRANSFORM_FEEDBACK_BUFFER_EXT | Usage::VERTEX_BUFFER, &[0u8; 16 * 24 * 32]);
    let counter = gpu.buffer("counter", Usage::TRANSFORM_FEEDBACK_COUNTER_BUFFER_EXT | Usage::INDIRECT_BUFFER, &[0u32]);
    let layout = gpu.layout(&[]);
    let geometry = (vk::ShaderStageFlags::GEOMETRY, spirv!("streamed.geom"));
    let recipe = Recipe::new(&cleared, layout);
    let points = Recipe { topology: vk::PrimitiveTopology::POINT_LIST, ..recipe };
    let unseen = Recipe { stages: &[ORIGIN, geometry], discards: true, ..points }.build(gpu);
    let seen = Recipe { stages: &[ORIGIN, geometry, VARYING], ..points }.build(gpu);
    let listed = Recipe { stages: &[ATTRIBUTES, VARYING], vertex_input: vertex_input(), ..recipe }.build(gpu);

    let mut stage = Stage::new(gpu, options, Some(&color), 2);
    while let Some(frame) = stage.begin() {
        let (commands, raw, patch) = (frame.commands, frame.commands.raw, frame.number.min(15) as u32);
        for (target, pipeline, bands) in [(&cleared, unseen, 0..2), (&kept, seen, 2..4)] {
            commands.memory_barrier();
            target.pass(commands, || {
                commands.use_pipeline(pipeline);
                call!((stream.fp().cmd_bind_transform_feedback_buffers_ext)(raw, 0, 1, &streamed.raw, &0, null()));
                let is_first = frame.number == 0 && bands.start == 0;
                let (counters, offsets) =
                    if is_first { (null(), null()) } else { (&raw const counter.raw, std::ptr::from_ref(&0)) };
                call!((stream.fp().cmd_begin_transform_feedback_ext)(raw, 0, u32::from(!is_first), counters, offsets));
                for band in bands {
                    let (left, top) = (patch % 4 * 16, patch / 4 * 16 + band * 4);
                    let paint = patch_color(patch, patch.into());
                    commands.push_quad(layout, Quad::new(&color, [left, top, left + 16, top + 4], paint));
                    call!(device.cmd_draw(raw, 1, 1, 0, 0));
                }
                call!((stream.fp().cmd_end_transform_feedback_ext)(raw, 0, 1, &counter.raw, &0));
            });
        }
        commands.memory_barrier();
        kept.pass(commands, || {
            commands.use_pipeline(listed);
            call!(device.cmd_bind_vertex_buffers(raw, 0, &[streamed.raw], &[0]));
            call!((stream.fp().cmd_draw_indirect_byte_count_ext)(raw, 1, 0, counter.raw, 0, 0, 32));
        });
        stage.end(&frame);
    }
}
