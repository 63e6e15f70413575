//! Ray queries into a top level that changes in every frame, through push descriptors.
//!
//! Each frame submits one command buffer that was recorded once. It copies `world` to `previous`, compacting it in
//! name, and builds `world` from instances that the host wrote. An odd frame then updates `world`, through pointers
//! to instances that the GPU wrote.
//!
//! Red shows `world`: 10 on `square` at N % 32, 8 in frame N, and 8 further down if N is odd; 20 on `bar` at 32,40;
//! and 30 on `box` at 8,40. Green shows `previous`.

use super::shading::Shading;
use super::world::{Addressed, INPUT, World};
use crate::Options;
use crate::harness::{Commands, Stage};
use ash::{khr, vk};

pub fn run(options: &Options) {
    let mut queries = vk::PhysicalDeviceRayQueryFeaturesKHR::default().ray_query(true);
    let gpu = super::device(options, &[khr::ray_query::NAME, khr::push_descriptor::NAME], vec![&mut queries]);
    let pusher = khr::push_descriptor::Device::new(&gpu.instance, &gpu.device);
    let world = World::new(&gpu);
    let [square, bar, cube] = world.bottom_levels();
    let instances = |frame, y| [square.at(frame % 32, y, 10, 0), bar.at(32, 40, 20, 0), cube.at(8, 40, 30, 0)];
    let [top, previous] = ["world", "previous"].map(|name| world.top_level(name));
    let [from_host, from_gpu] = ["host's instances", "GPU's instances"].map(|name| Addressed::new(&gpu, name, INPUT));
    from_host.write(0, &instances(0, 8));
    from_gpu.write(0, &[512, 576, 640].map(|offset| from_gpu.address + offset));
    gpu.run_now(|commands| world.build_top(commands, top, from_host, false, false));

    let (rebuild, sizes) = (Commands::begin(&gpu, gpu.command_buffer()), world.size_pool());
    world.measure(rebuild, top, sizes);
    world.copy(rebuild, top, previous, vk::CopyAccelerationStructureModeKHR::COMPACT);
    world.build_top(rebuild, top, from_host, false, false);
    call!(gpu.device.end_command_buffer(rebuild.raw)).unwrap();

    let shading = Shading::new(&gpu, vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR);
    let pipeline = shading.compute_pipeline(spirv!("ray_query.comp"));
    let mut stage = Stage::new(&gpu, options, Some(&shading.color), 1);
    while let Some(frame) = stage.begin() {
        from_host.write(0, &instances(frame.number, 8));
        let buffers = [rebuild.raw];
        let submit = vk::SubmitInfo::default().command_buffers(&buffers);
        call!(gpu.device.queue_submit(gpu.queue, &[submit], vk::Fence::null())).unwrap();
        if frame.number % 2 == 1 {
            from_gpu.update(frame.commands, 512, &instances(frame.number, 16));
            world.build_top(frame.commands, top, from_gpu, true, true);
        }
        shading.with_writes(Default::default(), [top, previous], |writes| {
            let point = vk::PipelineBindPoint::COMPUTE;
            call!(pusher.cmd_push_descriptor_set(frame.commands.raw, point, shading.layout, 0, writes));
        });
        shading.dispatch(frame.commands, pipeline);
        stage.end(&frame);
    }
}
