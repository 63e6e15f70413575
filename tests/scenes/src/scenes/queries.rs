//! Queries and events that reach from one frame into the next.
//!
//! Frame N counts the samples of a quad of N % 16 + 1 pixels in patch 0. The next frame copies that count to the
//! buffer `samples`, and to a predicate that it zeroes after use. Timestamps go to `times`. In `patch_color`:
//!
//! 0. is drawn over the counted quad
//! 1. is drawn if the predicate is set, or in frame 0, and is drawn red if it is not
//! 2. has a colour that the frame before wrote ahead of an event, which this frame waits for
//! 3. has a colour that the host wrote ahead of setting an event

use super::SIZE;
use crate::Options;
use crate::harness::patches::{WRONG, patch_color, patch_paint};
use crate::harness::recipe::{QUAD, Recipe, UNIFORM};
use crate::harness::{BLACK, Commands, Descriptor, Gpu, Needs, Quad, Stage, Target};
use ash::ext::conditional_rendering;
use ash::vk::{self, BufferUsageFlags as Usage, PipelineStageFlags2 as Stages, QueryResultFlags as Results};

pub fn run(options: &Options) {
    let mut conditional = vk::PhysicalDeviceConditionalRenderingFeaturesEXT::default().conditional_rendering(true);
    let mut host_reset = vk::PhysicalDeviceHostQueryResetFeatures::default().host_query_reset(true);
    let needs = Needs {
        extensions: &[conditional_rendering::NAME],
        features: vk::PhysicalDeviceFeatures::default().occlusion_query_precise(true),
        vulkan13: vk::PhysicalDeviceVulkan13Features::default().synchronization2(true),
        more: vec![&mut conditional, &mut host_reset],
        ..Needs::default()
    };
    let gpu = &Gpu::new(options, needs);
    let (device, conditions) = (&gpu.device, conditional_rendering::Device::new(&gpu.instance, &gpu.device));
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(gpu, &color, None, Some(BLACK));
    let [occlusion, clock] = [vk::QueryType::OCCLUSION, vk::QueryType::TIMESTAMP].map(|kind| {
        let info = vk::QueryPoolCreateInfo::default().query_type(kind).query_count(2);
        gpu.own(call!(device.create_query_pool(&info, None)), ash::Device::destroy_query_pool)
    });
    let [by_gpu, by_host] = [(); 2].map(|()| gpu.event());
    let samples = gpu.buffer("samples", Usage::TRANSFER_DST, &[0u32]);
    let times = gpu.buffer("times", Usage::TRANSFER_DST, &[7u64; 6]);
    let predicate = gpu.buffer("predicate", Usage::TRANSFER_DST | Usage::CONDITIONAL_RENDERING_EXT, &[1u32]);
    let paints =
        [2, 3].map(|patch| gpu.buffer("paint", Usage::UNIFORM_BUFFER | Usage::TRANSFER_DST, &patch_paint(patch, 0)));
    let sets = paints.each_ref().map(|paint| gpu.set(&[Descriptor::Uniform(paint, 0)]));
    let layout = gpu.layout(&[sets[0].layout]);
    let flat = Recipe::new(&target, layout).build(gpu);
    let painted = Recipe { stages: &[QUAD, UNIFORM], ..Recipe::new(&target, layout) }.build(gpu);
    let written = [vk::MemoryBarrier2::default()
        .src_stage_mask(Stages::ALL_TRANSFER)
        .src_access_mask(vk::AccessFlags2::TRANSFER_WRITE)
        .dst_stage_mask(Stages::FRAGMENT_SHADER)
        .dst_access_mask(vk::AccessFlags2::UNIFORM_READ)];
    let dependency = vk::DependencyInfo::default().memory_barriers(&written);

    let own = gpu.command_buffer();
    let mut stage = Stage::new(gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let number = frame.number;
        paints[1].write(0, &patch_paint(3, number));
        call!(device.set_event(by_host)).unwrap();
        call!(device.reset_query_pool(clock, 0, 2));
        gpu.record(own, Default::default(), |commands| {
            call!(device.cmd_write_timestamp2(own, Stages::ALL_COMMANDS, clock, 0));
            if number > 0 {
                call!(device.cmd_wait_events2(own, &[by_gpu], &[dependency]));
                commands.memory_barrier();
                for buffer in [samples.raw, predicate.raw] {
                    call!(device.cmd_copy_query_pool_results(own, occlusion, 0, 1, buffer, 0, 4, Results::WAIT));
                }
            }
            wait_for_host(commands, by_host);
            commands.memory_barrier();
            call!(device.cmd_reset_query_pool(own, occlusion, 0, 1));
            target.pass(commands, || {
                commands.use_pipeline(flat);
                call!(device.cmd_begin_query(own, occlusion, 0, vk::QueryControlFlags::PRECISE));
                commands.draw_patch(layout, Quad::new(&color, [0, 0, number as u32 % 16 + 1, 1], WRONG));
                call!(device.cmd_end_query(own, occlusion, 0));
                commands.draw_patch(layout, Quad::patch(&color, 0, patch_color(0, number)));
                let unless = vk::ConditionalRenderingFlagsEXT::INVERTED;
                for (flags, paint) in [(Default::default(), patch_color(1, number)), (unless, WRONG)] {
                    let info = vk::ConditionalRenderingBeginInfoEXT::default().buffer(predicate.raw).flags(flags);
                    call!((conditions.fp().cmd_begin_conditional_rendering_ext)(own, &info));
                    commands.draw_patch(layout, Quad::patch(&color, 1, paint));
                    call!((conditions.fp().cmd_end_conditional_rendering_ext)(own));
                }
                commands.use_pipeline(painted);
                for (patch, set) in (2..).zip(&sets) {
                    commands.use_set(layout, set.raw, &[]);
                    commands.draw_patch(layout, Quad::patch(&color, patch, WRONG));
                }
            });
            for event in [by_gpu, by_host] {
                call!(device.cmd_reset_event2(own, event, Stages::ALL_COMMANDS));
            }
            commands.memory_barrier();
            call!(device.cmd_fill_buffer(own, predicate.raw, 0, 4, 0));
            call!(device.cmd_update_buffer(own, paints[0].raw, 0, bytemuck::bytes_of(&patch_paint(2, number + 1))));
            call!(device.cmd_set_event2(own, by_gpu, &dependency));
            call!(device.cmd_write_timestamp2(own, Stages::ALL_COMMANDS, clock, 1));
            let flags = Results::WAIT | Results::TYPE_64 | Results::WITH_AVAILABILITY;
            call!(device.cmd_copy_query_pool_results(own, clock, 0, 2, times.raw, 0, 24, flags));
        });
        let buffers = [vk::CommandBufferSubmitInfo::default().command_buffer(own)];
        let batch = vk::SubmitInfo2::default().command_buffer_infos(&buffers);
        call!(device.queue_submit2(gpu.queue, &[batch], vk::Fence::null())).unwrap();
        stage.end(&frame);
    }
}

fn wait_for_host(commands: Commands, event: vk::Event) {
    use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
    let barriers =
        [vk::MemoryBarrier::default().src_access_mask(Access::HOST_WRITE).dst_access_mask(Access::UNIFORM_READ)];
    let (from, to) = (Stage::HOST, Stage::FRAGMENT_SHADER);
    call!(commands.gpu.device.cmd_wait_events(commands.raw, &[event], from, to, &barriers, &[], &[]));
}
