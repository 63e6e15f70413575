//! A ray-tracing pipeline with two miss groups of its own and two hit groups from a library. Its set is written
//! through a template. Frames take turns with the three commands that trace.
//!
//! Red is the data of the record that ran, and green its group. Rays miss with (50, 2) in the upper half and (60, 1)
//! in the lower. They hit `square` at 8,8 with (70, 4), `bar` at 32,8 with (80, 3), and `square` at 8,40 with
//! (90, 4). Blue is the frame's number, which the GPU writes into the ray generation record.

use super::super::SIZE;
use super::super::generated::api;
use super::super::generated::generator::{Generator, Shaders, Token};
use super::shading::Shading;
use super::world::{Addressed, INPUT, Structure, World};
use crate::Options;
use crate::harness::{Gpu, Stage};
use ash::vk::{self, BufferUsageFlags as Usage, ShaderStageFlags as Stages};
use ash::{khr, khr::ray_tracing_pipeline::Device as Api};

const HANDLE_SIZE: usize = 32;
const STRIDE: u64 = 64;

pub fn run(options: &Options) {
    run_with(options, create_at_once, false);
}

/// Traces through device-generated commands instead.
pub fn run_generated(options: &Options) {
    run_with(options, create_at_once, true);
}

/// Makes the pipeline through a deferred operation. Without Framelight this crashes on lavapipe under the validation
/// layer, which gives out the driver's own handle when a driver answers such a call with plain success.
pub fn run_deferred(options: &Options) {
    run_with(options, create_deferred, false);
}

type Create = fn(&Gpu, &Api, &vk::RayTracingPipelineCreateInfoKHR) -> vk::Pipeline;

fn run_with(options: &Options, create: Create, is_generated: bool) {
    let mut tracing = vk::PhysicalDeviceRayTracingPipelineFeaturesKHR::default()
        .ray_tracing_pipeline(true)
        .ray_tracing_pipeline_trace_rays_indirect(true);
    let mut maintenance = vk::PhysicalDeviceRayTracingMaintenance1FeaturesKHR::default()
        .ray_tracing_maintenance1(true)
        .ray_tracing_pipeline_trace_rays_indirect2(true);
    let mut extensions =
        vec![khr::ray_tracing_pipeline::NAME, khr::ray_tracing_maintenance1::NAME, khr::pipeline_library::NAME];
    let (mut generated, mut fifth) = api::features();
    let mut features: Vec<&mut dyn vk::ExtendsDeviceCreateInfo> = vec![&mut tracing, &mut maintenance];
    if is_generated {
        extensions.extend(api::EXTENSIONS);
        features.push(&mut generated);
        features.push(&mut fifth);
    }
    let gpu = super::device(options, &extensions, features);
    let api = Api::new(&gpu.instance, &gpu.device);
    let newer = khr::ray_tracing_maintenance1::Device::new(&gpu.instance, &gpu.device);
    let world = World::new(&gpu);
    let [square, bar, _] = world.bottom_levels();
    let (top, input) = (world.top_level("world"), Addressed::unowned(&gpu, INPUT));
    input.write(0, &[square.at(8, 8, 0, 0), bar.at(32, 8, 0, 1), square.at(8, 40, 0, 2)]);
    gpu.run_now(|commands| world.build_top(commands, top, input, false, false));
    input.free(&gpu);

    let shading = Shading::new(&gpu, Default::default());
    let (set, pipeline) = (set_from_template(&gpu, &shading, top), create_pipeline(&gpu, &api, &shading, create));
    let handles = call!(api.get_ray_tracing_shader_group_handles(pipeline, 0, 5, 5 * HANDLE_SIZE)).unwrap();
    let table = Addressed::new(&gpu, "table", Usage::SHADER_BINDING_TABLE_KHR | Usage::INDIRECT_BUFFER);
    let start = table.address.next_multiple_of(STRIDE) - table.address;
    for (record, (group, data)) in (0..).zip([(0, 0u32), (2, 50), (1, 60), (4, 70), (3, 80), (4, 90)]) {
        table.write(start + record * STRIDE, &handles[group * HANDLE_SIZE..][..HANDLE_SIZE]);
        table.write(start + record * STRIDE + HANDLE_SIZE as u64, &[data]);
    }
    let [first, miss, hit] = [(0, 1), (1, 2), (3, 3)].map(|(record, count)| vk::StridedDeviceAddressRegionKHR {
        device_address: table.address + start + record * STRIDE,
        stride: STRIDE,
        size: count * STRIDE,
    });
    let [misses, hits] = [miss, hit].map(|region| [region.device_address, region.size, region.stride]);
    table.write(1024, &[&[first.device_address, first.size][..], &misses, &hits, &[0; 3]].concat());
    table.write(1024 + 88, &[SIZE, SIZE, 1]);
    let (arguments, extent, none) = (table.address + 1024, table.address + 1024 + 88, Default::default());
    let stages = Stages::RAYGEN_KHR | Stages::MISS_KHR | Stages::CLOSEST_HIT_KHR;
    let generator =
        is_generated.then(|| Generator::new(&gpu, stages, &[Token::TraceRays], Shaders::Bound(pipeline), None));

    let mut stage = Stage::new(&gpu, options, Some(&shading.color), 2);
    while let Some(frame) = stage.begin() {
        let (raw, point) = (frame.commands.raw, vk::PipelineBindPoint::RAY_TRACING_KHR);
        call!(gpu.device.cmd_bind_pipeline(raw, point, pipeline));
        call!(gpu.device.cmd_bind_descriptor_sets(raw, point, shading.layout, 0, &[set], &[]));
        table.update(frame.commands, start + HANDLE_SIZE as u64, &[frame.number as u32 % 256]);
        match (frame.number % 3, &generator) {
            (_, Some(generator)) => generator.execute(frame.commands, arguments, 1, 0),
            (0, _) => call!(api.cmd_trace_rays(raw, &first, &miss, &hit, &none, SIZE, SIZE, 1)),
            (1, _) => call!((api.fp().cmd_trace_rays_indirect_khr)(raw, &first, &miss, &hit, &none, extent)),
            _ => call!(newer.cmd_trace_rays_indirect2(raw, arguments)),
        }
        shading.show(frame.commands);
        stage.end(&frame);
    }
}

fn set_from_template(gpu: &Gpu, shading: &Shading, top: Structure) -> vk::DescriptorSet {
    #[repr(C)]
    struct Data(vk::DescriptorBufferInfo, [vk::AccelerationStructureKHR; 2]);
    let entry = vk::DescriptorUpdateTemplateEntry::default();
    let worlds = entry.dst_binding(1).descriptor_type(vk::DescriptorType::ACCELERATION_STRUCTURE_KHR);
    let entries = [
        entry.descriptor_type(vk::DescriptorType::STORAGE_BUFFER).descriptor_count(1),
        worlds.descriptor_count(2).offset(std::mem::offset_of!(Data, 1)).stride(8),
    ];
    let info = vk::DescriptorUpdateTemplateCreateInfo::default().descriptor_update_entries(&entries);
    let template =
        call!(gpu.device.create_descriptor_update_template(&info.descriptor_set_layout(shading.set_layout), None));
    let template = gpu.own(template, ash::Device::destroy_descriptor_update_template);
    let (set, data) = (shading.empty_set(), Data(shading.picture_info(), [top.raw; 2]));
    call!(gpu.device.update_descriptor_set_with_template(set, template, (&raw const data).cast()));
    set
}

fn create_pipeline(gpu: &Gpu, api: &Api, shading: &Shading, create: Create) -> vk::Pipeline {
    let (numbers, entries) = ([1u32, 2, 3, 4], [vk::SpecializationMapEntry::default().size(4)]);
    let constants = numbers
        .each_ref()
        .map(|it| vk::SpecializationInfo::default().map_entries(&entries).data(bytemuck::bytes_of(it)));
    let (miss, hit) = (
        shading.stage(Stages::MISS_KHR, spirv!("rays.rmiss")),
        shading.stage(Stages::CLOSEST_HIT_KHR, spirv!("rays.rchit")),
    );
    let unused = vk::SHADER_UNUSED_KHR;
    let group = vk::RayTracingShaderGroupCreateInfoKHR::default()
        .general_shader(unused)
        .closest_hit_shader(unused)
        .any_hit_shader(unused)
        .intersection_shader(unused);
    let interface = vk::RayTracingPipelineInterfaceCreateInfoKHR::default()
        .max_pipeline_ray_payload_size(8)
        .max_pipeline_ray_hit_attribute_size(8);
    let info = vk::RayTracingPipelineCreateInfoKHR::default()
        .max_pipeline_ray_recursion_depth(1)
        .library_interface(&interface)
        .layout(shading.layout);

    let stages = [2, 3].map(|index| hit.specialization_info(&constants[index]));
    let groups =
        [0, 1].map(|at| group.ty(vk::RayTracingShaderGroupTypeKHR::TRIANGLES_HIT_GROUP).closest_hit_shader(at));
    let library = info.flags(vk::PipelineCreateFlags::LIBRARY_KHR).stages(&stages).groups(&groups);
    let libraries =
        call!(api.create_ray_tracing_pipelines(Default::default(), Default::default(), &[library], None)).unwrap();
    gpu.own(Ok(libraries[0]), ash::Device::destroy_pipeline);

    let [first, second] = [0, 1].map(|index| miss.specialization_info(&constants[index]));
    let stages = [shading.stage(Stages::RAYGEN_KHR, spirv!("rays.rgen")), first, second];
    let groups = [0, 1, 2].map(|at| group.general_shader(at));
    let linked = vk::PipelineLibraryCreateInfoKHR::default().libraries(&libraries);
    let pipeline = create(gpu, api, &info.stages(&stages).groups(&groups).library_info(&linked));
    gpu.name(pipeline, "tracer");
    gpu.own(Ok(pipeline), ash::Device::destroy_pipeline)
}

fn create_at_once(_: &Gpu, api: &Api, info: &vk::RayTracingPipelineCreateInfoKHR) -> vk::Pipeline {
    call!(api.create_ray_tracing_pipelines(Default::default(), Default::default(), &[*info], None)).unwrap()[0]
}

fn create_deferred(gpu: &Gpu, api: &Api, info: &vk::RayTracingPipelineCreateInfoKHR) -> vk::Pipeline {
    let operations = khr::deferred_host_operations::Device::new(&gpu.instance, &gpu.device);
    let (operation, mut pipeline) = (call!(operations.create_deferred_operation(None)).unwrap(), vk::Pipeline::null());
    let (create, cache) = (api.fp().create_ray_tracing_pipelines_khr, vk::PipelineCache::null());
    match call!(create(gpu.device.handle(), operation, cache, 1, info, std::ptr::null(), &raw mut pipeline)) {
        vk::Result::OPERATION_DEFERRED_KHR => {
            while call!(operations.get_deferred_operation_result(operation)) == Err(vk::Result::NOT_READY) {
                let _ = call!(operations.deferred_operation_join(operation));
            }
            call!(operations.get_deferred_operation_result(operation)).unwrap();
        }
        result => assert!(result.as_raw() >= 0, "{result}"),
    }
    call!(operations.destroy_deferred_operation(operation, None));
    pipeline
}
