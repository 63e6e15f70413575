//! A ray-tracing pipeline that uses descriptor heaps. Its ray generation record holds the address of `target`, which
//! takes the picture's place, and the index of the top level in the heap.
//!
//! Red is 50 where rays miss, and 70 where they hit `square` at 8,8. Blue is 9.

use super::super::SIZE;
use super::shading::Shading;
use super::world::{Addressed, INPUT, World};
use crate::Options;
use crate::harness::Stage;
use crate::harness::heaps::{self, Heaps, SLOT, mapping, mapping_info};
use ash::khr;
use ash::vk::{self, BufferUsageFlags as Usage, ShaderStageFlags as Stages};

const HANDLE_SIZE: usize = 32;
const STRIDE: u64 = 64;
const WORLD: u32 = 5;

pub fn run(options: &Options) {
    let mut tracing = vk::PhysicalDeviceRayTracingPipelineFeaturesKHR::default().ray_tracing_pipeline(true);
    let mut fifth = vk::PhysicalDeviceMaintenance5FeaturesKHR::default().maintenance5(true);
    let (mut features, extensions) =
        (heaps::FEATURES, [khr::ray_tracing_pipeline::NAME, khr::maintenance5::NAME, heaps::NAME]);
    let gpu = super::device(options, &extensions, vec![&mut tracing, &mut fifth, &mut features]);
    let (api, heaps) = (khr::ray_tracing_pipeline::Device::new(&gpu.instance, &gpu.device), Heaps::new(&gpu));
    let world = World::new(&gpu);
    let [square, ..] = world.bottom_levels();
    let (top, input) = (world.top_level("world"), Addressed::unowned(&gpu, INPUT));
    input.write(0, &[square.at(8, 8, 0, 0); 3]);
    gpu.run_now(|commands| world.build_top(commands, top, input, false, false));
    input.free(&gpu);
    heaps.resources.put(WORLD, &heaps.structure(top.address));

    let shading = Shading::new(&gpu, Default::default());
    let usage = Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::SHADER_DEVICE_ADDRESS;
    let target = gpu.buffer("target", usage, &[0u32; (SIZE * SIZE) as usize]);
    let mappings = [mapping(0..1, 10, &[8]), mapping(1..2, 8, &[0, 4, SLOT, SLOT])];
    let mappings = mapping_info(&mappings);
    let mut stages = [
        shading.stage(Stages::MISS_KHR, spirv!("rays.rmiss")),
        shading.stage(Stages::RAYGEN_KHR, spirv!("rays.rgen")),
        shading.stage(Stages::CLOSEST_HIT_KHR, spirv!("rays.rchit")),
    ];
    stages[1].p_next = mappings.as_ptr().cast();
    let unused = vk::SHADER_UNUSED_KHR;
    let group = vk::RayTracingShaderGroupCreateInfoKHR::default().general_shader(unused).closest_hit_shader(unused);
    let group = group.any_hit_shader(unused).intersection_shader(unused);
    let hit = group.ty(vk::RayTracingShaderGroupTypeKHR::TRIANGLES_HIT_GROUP).closest_hit_shader(2);
    let groups = [hit, group.general_shader(0), group.general_shader(1)];
    let mut flags = vk::PipelineCreateFlags2CreateInfoKHR::default().flags(heaps::PIPELINE_FLAG);
    let info = vk::RayTracingPipelineCreateInfoKHR::default().max_pipeline_ray_recursion_depth(1);
    let info = info.stages(&stages).groups(&groups).push_next(&mut flags);
    let made = call!(api.create_ray_tracing_pipelines(Default::default(), Default::default(), &[info], None));
    let pipeline = gpu.own(Ok(made.unwrap()[0]), ash::Device::destroy_pipeline);

    let handles = call!(api.get_ray_tracing_shader_group_handles(pipeline, 0, 3, 3 * HANDLE_SIZE)).unwrap();
    let table = Addressed::new(&gpu, "table", Usage::SHADER_BINDING_TABLE_KHR);
    let start = table.address.next_multiple_of(STRIDE) - table.address;
    for (record, (group, data)) in (0..).zip([(2, 9), (1, 50), (1, 50), (0, 70)]) {
        table.write(start + record * STRIDE, &handles[group * HANDLE_SIZE..][..HANDLE_SIZE]);
        table.write(start + record * STRIDE + HANDLE_SIZE as u64, &[data, WORLD]);
    }
    table.write(start + HANDLE_SIZE as u64 + 8, &[gpu.address_of(target.raw)]);
    let [first, miss, hit] = [(0, 1), (1, 2), (3, 1)].map(|(record, count)| vk::StridedDeviceAddressRegionKHR {
        device_address: table.address + start + record * STRIDE,
        stride: STRIDE,
        size: count * STRIDE,
    });

    let mut stage = Stage::new(&gpu, options, Some(&shading.color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        heaps.bind(commands.raw);
        commands.memory_barrier();
        call!(gpu.device.cmd_bind_pipeline(commands.raw, vk::PipelineBindPoint::RAY_TRACING_KHR, pipeline));
        call!(api.cmd_trace_rays(commands.raw, &first, &miss, &hit, &Default::default(), SIZE, SIZE, 1));
        commands.memory_barrier();
        commands.copy_to_image(&target, &shading.color, 0, SIZE);
        stage.end(&frame);
    }
}
