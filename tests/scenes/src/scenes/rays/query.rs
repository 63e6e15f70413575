//! Ray queries into top levels that were built before the first frame, from a buffer that is gone.
//!
//! Red is 10 on `square` at 8,8, 20 on `bar` at 32,8 and 30 on `box` at 8,40. Green is the same for a top level that
//! was built from pointers, with each instance 4 further down.

use super::shading::Shading;
use super::world::{Addressed, INPUT, World};
use crate::Options;
use crate::harness::Stage;
use ash::{khr, vk};

pub fn run(options: &Options) {
    run_with(options, false);
}

/// The shader gets the top levels' addresses in push constants, and no descriptor names them.
pub fn run_by_address(options: &Options) {
    run_with(options, true);
}

fn run_with(options: &Options, by_address: bool) {
    let mut queries = vk::PhysicalDeviceRayQueryFeaturesKHR::default().ray_query(true);
    let gpu = super::device(options, &[khr::ray_query::NAME], vec![&mut queries]);
    let world = World::new(&gpu);
    let [square, bar, cube] = world.bottom_levels();
    let instances =
        |down: u64| [square.at(8, 8 + down, 10, 0), bar.at(32, 8 + down, 20, 0), cube.at(8, 40 + down, 30, 0)];
    let (tops, input) = (["packed", "pointed"].map(|name| world.top_level(name)), Addressed::unowned(&gpu, INPUT));
    gpu.run_now(|commands| {
        input.update(commands, 0, &instances(0));
        world.build_top(commands, tops[0], input, false, false);
        input.update(commands, 512, &instances(4));
        input.update(commands, 0, &[640, 512, 576].map(|offset| input.address + offset));
        world.build_top(commands, tops[1], input, true, false);
    });
    input.free(&gpu);

    let code = if by_address { spirv!("ray_query_by_address.comp") } else { spirv!("ray_query.comp") };
    let shading = Shading::new(&gpu, Default::default());
    let (set, pipeline) = (shading.empty_set(), shading.compute_pipeline(code));
    let written = if by_address { 1 } else { 2 };
    shading.with_writes(set, tops, |writes| call!(gpu.device.update_descriptor_sets(&writes[..written], &[])));
    let mut stage = Stage::new(&gpu, options, Some(&shading.color), 2);
    while let Some(frame) = stage.begin() {
        let (raw, point) = (frame.commands.raw, vk::PipelineBindPoint::COMPUTE);
        call!(gpu.device.cmd_bind_descriptor_sets(raw, point, shading.layout, 0, &[set], &[]));
        let (stages, addresses) = (vk::ShaderStageFlags::ALL, tops.map(|top| top.address));
        call!(gpu.device.cmd_push_constants(raw, shading.layout, stages, 0, bytemuck::bytes_of(&addresses)));
        shading.dispatch(frame.commands, pipeline);
        stage.end(&frame);
    }
}
