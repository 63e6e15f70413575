//! A ray-tracing pipeline with any-hit, intersection and callable shaders, each steered by its record.
//!
//! Red is 50 for a miss. It is 70 for `square` at 8,8 and `bar` at 32,8, of which the any-hit shader leaves the first 10
//! columns, and 90 for `box` at 8,40, of which the intersection shader leaves the first 3 rows. Blue comes from a
//! callable shader: 100 in the left half, and the frame's number in the right.

use super::super::SIZE;
use super::shading::Shading;
use super::world::{Addressed, INPUT, World};
use crate::Options;
use crate::harness::{Gpu, Stage};
use ash::khr::ray_tracing_pipeline::{Device as Api, NAME};
use ash::vk::{self, RayTracingShaderGroupTypeKHR as Kind, ShaderStageFlags as Stages};

const HANDLE_SIZE: usize = 32;
const STRIDE: u64 = 64;

pub fn run(options: &Options) {
    let mut tracing = vk::PhysicalDeviceRayTracingPipelineFeaturesKHR::default().ray_tracing_pipeline(true);
    let gpu = super::device(options, &[NAME], vec![&mut tracing]);
    let (api, world) = (Api::new(&gpu.instance, &gpu.device), World::new(&gpu));
    let [square, bar, cube] = world.bottom_levels();
    let (top, input) = (world.top_level("world"), Addressed::unowned(&gpu, INPUT));
    input.write(0, &[square.at(8, 8, 0, 0), bar.at(32, 8, 0, 0), cube.at(8, 40, 0, 1)]);
    gpu.run_now(|commands| world.build_top(commands, top, input, false, false));
    input.free(&gpu);

    let shading = Shading::new(&gpu, Default::default());
    let (set, pipeline) = (shading.empty_set(), create_pipeline(&gpu, &api, &shading));
    shading.with_writes(set, [top; 2], |writes| call!(gpu.device.update_descriptor_sets(writes, &[])));
    let handles = call!(api.get_ray_tracing_shader_group_handles(pipeline, 0, 5, 5 * HANDLE_SIZE)).unwrap();
    let table = Addressed::new(&gpu, "table", vk::BufferUsageFlags::SHADER_BINDING_TABLE_KHR);
    let start = table.address.next_multiple_of(STRIDE) - table.address;
    let records = [(0, [0u32, 0]), (1, [50, 0]), (2, [70, 10]), (3, [90, 3]), (4, [100, 0]), (4, [0, 0])];
    for (record, (group, data)) in (0..).zip(records) {
        table.write(start + record * STRIDE, &handles[group * HANDLE_SIZE..][..HANDLE_SIZE]);
        table.write(start + record * STRIDE + HANDLE_SIZE as u64, &data);
    }
    let [first, miss, hit, callable] =
        [(0, 1), (1, 1), (2, 2), (4, 2)].map(|(record, count)| vk::StridedDeviceAddressRegionKHR {
            device_address: table.address + start + record * STRIDE,
            stride: STRIDE,
            size: count * STRIDE,
        });

    let mut stage = Stage::new(&gpu, options, Some(&shading.color), 2);
    while let Some(frame) = stage.begin() {
        let (raw, point) = (frame.commands.raw, vk::PipelineBindPoint::RAY_TRACING_KHR);
        call!(gpu.device.cmd_bind_pipeline(raw, point, pipeline));
        call!(gpu.device.cmd_bind_descriptor_sets(raw, point, shading.layout, 0, &[set], &[]));
        table.update(frame.commands, start + 5 * STRIDE + HANDLE_SIZE as u64, &[frame.number as u32 % 256]);
        call!(api.cmd_trace_rays(raw, &first, &miss, &hit, &callable, SIZE, SIZE, 1));
        shading.show(frame.commands);
        stage.end(&frame);
    }
}

fn create_pipeline(gpu: &Gpu, api: &Api, shading: &Shading) -> vk::Pipeline {
    let stages = [
        (Stages::RAYGEN_KHR, spirv!("calling.rgen")),
        (Stages::MISS_KHR, spirv!("rays.rmiss")),
        (Stages::CLOSEST_HIT_KHR, spirv!("rays.rchit")),
        (Stages::ANY_HIT_KHR, spirv!("rays.rahit")),
        (Stages::INTERSECTION_KHR, spirv!("rays.rint")),
        (Stages::CALLABLE_KHR, spirv!("rays.rcall")),
    ];
    let (stages, unused) = (stages.map(|(stage, code)| shading.stage(stage, code)), vk::SHADER_UNUSED_KHR);
    let group = vk::RayTracingShaderGroupCreateInfoKHR::default().general_shader(unused).closest_hit_shader(unused);
    let group = group.any_hit_shader(unused).intersection_shader(unused);
    let groups = [
        group.general_shader(0),
        group.general_shader(1),
        group.ty(Kind::TRIANGLES_HIT_GROUP).closest_hit_shader(2).any_hit_shader(3),
        group.ty(Kind::PROCEDURAL_HIT_GROUP).closest_hit_shader(2).intersection_shader(4),
        group.general_shader(5),
    ];
    let info = vk::RayTracingPipelineCreateInfoKHR::default().stages(&stages).groups(&groups);
    let info = info.max_pipeline_ray_recursion_depth(1).layout(shading.layout);
    let made = call!(api.create_ray_tracing_pipelines(Default::default(), Default::default(), &[info], None));
    gpu.own(Ok(made.unwrap()[0]), ash::Device::destroy_pipeline)
}
