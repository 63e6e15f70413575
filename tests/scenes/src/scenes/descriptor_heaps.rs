//! Descriptor heaps, with every source of mappings that needs no ray tracing.
//!
//! A draw's red comes from a uniform at a pushed index, which the host points at `tint`'s first red (51) in even frames
//! and at its second (102) in odd ones. Its green comes from the second of two images at a constant offset. Its blue
//! is 127, the sum of `texels` by an array of indices (1), a combined sampler by an indirect index (2), the first image
//! through an embedded sampler (4), `near` by a pushed address (8), `far` by an indirect address (16), push data (32)
//! and data in the heap (64). Three draws follow, from the top, 16 rows each:
//!
//! - `host` has the image `dim` (green 60), as the host put it in the heap.
//! - `inherited` is the same, in a secondary command buffer that inherits the heaps.
//! - `replaced` comes after the GPU has copied the descriptor of `bright` (green 200) over it.
//!
//! `flat` fills the last 16 rows with (1, 2, 3), from push data alone and before any heap is bound.
//! A dispatch adds 1 to word 64 of `sums` as a storage buffer, 2 to word 128 as a storage texel buffer, and 3 to the
//! one texel of the storage image `marks`.

use super::SIZE;
use crate::Options;
use crate::harness::heaps::{self, Heaps, SLOT, mapping, mapping_info};
use crate::harness::recipe::{FLAT, QUAD, Recipe};
use crate::harness::{BLACK, Commands, Gpu, Needs, Quad, Stage, Target, heap_shader, normalised, spirv_words};
use ash::ext::shader_object;
use ash::vk::{self, BufferUsageFlags as Usage, DescriptorType as Type, ShaderStageFlags as Stages};

/// Slots of the resource heap. The images take two, and the dispatch three.
const TINT: u32 = 1;
const IMAGES: u32 = 2;
const COMBINED: u32 = 4;
const TEXELS: u32 = 5;
const DATA: u32 = 6;
const SPARE: u32 = 7;
const STORED: u32 = 8;
/// The slot of the sampler heap.
const SAMPLER: u32 = 3;

/// Offsets in the push data, after the quad.
const PUSHED_INDEX: u32 = 48;
const PUSHED_OFFSET: u32 = 52;
const PUSHED_TABLE: u32 = 56;
const PUSHED_ADDRESS: u32 = 64;
const PUSHED_COLOR: u32 = 128;

enum Shaders {
    Pipeline(vk::Pipeline),
    Objects(Vec<Stages>, Vec<vk::ShaderEXT>),
}

pub fn run(options: &Options) {
    run_with(options, false, false);
}

/// With shader objects in place of pipelines.
pub fn run_with_objects(options: &Options) {
    run_with(options, true, false);
}

/// The dispatch instead adds 5 to `marks` alone, which it takes from the heap with no mapping.
pub fn run_indexed(options: &Options) {
    run_with(options, false, true);
}

fn run_with(options: &Options, as_objects: bool, is_indexed: bool) {
    let mut addresses = vk::PhysicalDeviceBufferDeviceAddressFeatures::default().buffer_device_address(true);
    let mut fifth = vk::PhysicalDeviceMaintenance5FeaturesKHR::default().maintenance5(true);
    let mut objects = vk::PhysicalDeviceShaderObjectFeaturesEXT::default().shader_object(true);
    let (mut features, mut untyped) = (heaps::FEATURES, heaps::UNTYPED_POINTERS);
    let extensions = [heaps::NAME, ash::khr::maintenance5::NAME, shader_object::NAME, heaps::UNTYPED_POINTERS_NAME];
    let mut needs = Needs {
        extensions: &extensions[..3],
        vulkan13: vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true),
        more: vec![&mut addresses, &mut fifth, &mut objects, &mut features],
        ..Needs::default()
    };
    if is_indexed {
        needs.extensions = &extensions;
        needs.more.push(&mut untyped);
    }
    let mut gpu = Gpu::new(options, needs);
    gpu.dynamic_rendering = true;
    let (gpu, heaps) = (&gpu, Heaps::new(&gpu));
    let color = gpu.color_image("color", SIZE);
    let (clearing, loading) = (Target::new(gpu, &color, None, Some(BLACK)), Target::new(gpu, &color, None, None));

    let (addressed, blue) = (Usage::SHADER_DEVICE_ADDRESS, |blue| normalised([0, 0, blue, 0]));
    let uniform = addressed | Usage::UNIFORM_BUFFER;
    let tint = gpu.buffer("tint", uniform, &[normalised([51; 4]); 32]);
    tint.write(256, &normalised([102; 4]));
    let (near, far) = (gpu.buffer("near", uniform, &[blue(8)]), gpu.buffer("far", uniform, &[blue(16)]));
    let table = gpu.buffer("table", uniform, &[SAMPLER << 20 | COMBINED, TEXELS, 0, 0]);
    table.write(8, &[gpu.address_of(far.raw)]);
    let texels = gpu.buffer("texels", addressed | Usage::UNIFORM_TEXEL_BUFFER, &[[0u8, 0, 1, 0]; 4]);
    let sums = gpu.buffer("sums", addressed | Usage::STORAGE_BUFFER | Usage::STORAGE_TEXEL_BUFFER, &[0u32; 192]);
    let [dim, bright, first] =
        [("dim", [0, 60, 2, 0]), ("bright", [0, 200, 0, 0]), ("first", [0, 0, 4, 0])].map(|it| {
            let image = gpu.unowned_texture(it.0, 1, None);
            gpu.own_image(&image);
            gpu.upload(&image, |_, _| it.1);
            heaps.image(Type::SAMPLED_IMAGE, &image)
        });
    let marks =
        gpu.image("marks", 1, vk::Format::R32_UINT, vk::ImageUsageFlags::STORAGE | vk::ImageUsageFlags::TRANSFER_DST);
    gpu.run_now(|commands| {
        commands.clear(&marks, [0; 4]);
        commands.transition(&marks, vk::ImageLayout::GENERAL);
    });
    let sampler = vk::SamplerCreateInfo::default();
    heaps.samplers.put(SAMPLER, &heaps.sampler(&sampler));
    heaps.resources.put(DATA, &blue(64));
    for (slot, bytes) in [
        (IMAGES, first),
        (COMBINED, dim.clone()),
        (TEXELS, heaps.range(Type::UNIFORM_TEXEL_BUFFER, &texels, 0, Some(vk::Format::R8G8B8A8_UNORM))),
        (SPARE, bright),
        (STORED, heaps.range(Type::STORAGE_BUFFER, &sums, 256, None)),
        (STORED + 1, heaps.range(Type::STORAGE_TEXEL_BUFFER, &sums, 512, Some(vk::Format::R32_UINT))),
        (STORED + 2, heaps.image(Type::STORAGE_IMAGE, &marks)),
    ] {
        heaps.resources.put(slot, &bytes);
    }

    let [low, high] = bytemuck::cast((&raw const sampler) as u64);
    let mappings = [
        mapping(0..1, 1, &[0, PUSHED_INDEX, SLOT]),
        mapping(1..2, 0, &[IMAGES * SLOT, SLOT]),
        mapping(2..3, 0, &[SAMPLER * SLOT]),
        mapping(3..4, 2, &[0, PUSHED_TABLE, 0, SLOT, 0, 0, 0, 0, 1, 0, PUSHED_TABLE, 0, SLOT]),
        mapping(4..5, 6, &[PUSHED_ADDRESS]),
        mapping(5..6, 7, &[PUSHED_TABLE, 8]),
        mapping(6..7, 5, &[PUSHED_COLOR]),
        mapping(7..8, 4, &[SLOT, PUSHED_OFFSET]),
        mapping(8..9, 0, &[0, 0, low, high]),
        mapping(9..10, 3, &[0, PUSHED_TABLE, 4, SLOT]),
    ];
    let create = |stages: &[(Stages, &[u8])], mappings: &[[u64; 12]]| match as_objects {
        true => create_objects(gpu, stages, mappings),
        false => create_pipeline(gpu, &clearing, stages, mappings),
    };
    let flat = create(&[QUAD, FLAT], &[]);
    let mapped = create(&[QUAD, (Stages::FRAGMENT, spirv!("mapped.frag"))], &mappings);
    let compute = match is_indexed {
        true => create(&[(Stages::COMPUTE, &heap_shader::add_to_image(STORED + 2, 5))], &[]),
        false => create(&[(Stages::COMPUTE, spirv!("stored_set.comp"))], &[mapping(0..3, 0, &[STORED * SLOT, SLOT])]),
    };
    let secondary = gpu.secondary();

    let mut stage = Stage::new(gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        heaps.resources.put(TINT, &heaps.range(Type::UNIFORM_BUFFER, &tint, frame.number % 2 * 256, None));
        heaps.resources.put(IMAGES + 1, &dim);
        let band = |commands: Commands, shaders: &Shaders, label, top| {
            shaders.bind(commands, vk::PipelineBindPoint::GRAPHICS);
            heaps.push(commands.raw, 0, &Quad::new(&color, [0, top, SIZE, top + 16], [1, 2, 3, 255]));
            heaps.push(commands.raw, PUSHED_INDEX, &[TINT, (DATA - 1) * SLOT]);
            heaps.push(commands.raw, PUSHED_TABLE, &[table.raw, near.raw].map(|it| gpu.address_of(it)));
            heaps.push(commands.raw, PUSHED_COLOR, &blue(32));
            commands.labelled(label, || call!(gpu.device.cmd_draw(commands.raw, 6, 1, 0, 0)));
        };
        clearing.pass(commands, || band(commands, &flat, "flat", 48));
        heaps.bind(commands.raw);
        compute.bind(commands, vk::PipelineBindPoint::COMPUTE);
        call!(gpu.device.cmd_dispatch(commands.raw, 1, 1, 1));
        loading.pass(commands, || band(commands, &mapped, "host", 0));

        let inherited_heaps = heaps.inheritance();
        let rendering =
            vk::CommandBufferInheritanceRenderingInfo { p_next: inherited_heaps.as_ptr().cast(), ..Default::default() };
        let formats = [color.format];
        let mut rendering =
            rendering.color_attachment_formats(&formats).rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let inherited = vk::CommandBufferInheritanceInfo::default().push_next(&mut rendering);
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE);
        gpu.record(secondary, info.inheritance_info(&inherited), |commands| {
            commands.cover(&color);
            band(commands, &mapped, "inherited", 16);
        });
        commands.memory_barrier();
        let info = vk::RenderingInfo::default().flags(vk::RenderingFlags::CONTENTS_SECONDARY_COMMAND_BUFFERS);
        commands.rendering(color.view, info.render_area(color.area()), false, || {
            call!(gpu.device.cmd_execute_commands(commands.raw, &[secondary]))
        });

        let (heap, [src_offset, dst_offset]) =
            (heaps.resources.buffer.raw, [SPARE, IMAGES + 1].map(|it| heaps.resources.offset_of(it)));
        commands.memory_barrier();
        call!(gpu.device.cmd_copy_buffer(
            commands.raw,
            heap,
            heap,
            &[vk::BufferCopy { src_offset, dst_offset, size: SLOT.into() }]
        ));
        heaps.bind(commands.raw);
        commands.memory_barrier();
        loading.pass(commands, || band(commands, &mapped, "replaced", 32));
        stage.end(&frame);
    }
}

/// The last stage has the mappings.
fn create_pipeline(gpu: &Gpu, target: &Target, stages: &[(Stages, &[u8])], mappings: &[[u64; 12]]) -> Shaders {
    let mappings = mapping_info(mappings);
    let mut flags = vk::PipelineCreateFlags2CreateInfoKHR::default().flags(heaps::PIPELINE_FLAG);
    let pipeline = if let [(Stages::COMPUTE, code)] = stages {
        let words = spirv_words(code);
        let module = vk::ShaderModuleCreateInfo { p_next: mappings.as_ptr().cast(), ..Default::default() }.code(&words);
        let stage = vk::PipelineShaderStageCreateInfo { p_next: (&raw const module).cast(), ..Default::default() };
        let info = vk::ComputePipelineCreateInfo::default().stage(stage.stage(Stages::COMPUTE).name(c"main"));
        call!(gpu.device.create_compute_pipelines(Default::default(), &[info.push_next(&mut flags)], None)).unwrap()[0]
    } else {
        let mut own = [vk::PipelineShaderStageCreateInfo::default(); 2];
        Recipe { stages, ..Recipe::new(target, vk::PipelineLayout::null()) }.build_unowned(gpu, |info| {
            own = call!(info.p_stages.cast::<[vk::PipelineShaderStageCreateInfo; 2]>().read());
            own[1].p_next = mappings.as_ptr().cast();
            flags.p_next = info.p_next;
            (info.p_stages, info.p_next) = (own.as_ptr().cast(), (&raw const flags).cast());
        })
    };
    Shaders::Pipeline(gpu.own(Ok(pipeline), ash::Device::destroy_pipeline))
}

fn create_objects(gpu: &Gpu, stages: &[(Stages, &[u8])], mappings: &[[u64; 12]]) -> Shaders {
    let (api, mappings) = (shader_object::Device::new(&gpu.instance, &gpu.device), mapping_info(mappings));
    let create = |&(stage, code): &(Stages, &[u8])| {
        let words = spirv_words(code);
        let info = vk::ShaderCreateInfoEXT::default().flags(heaps::SHADER_FLAG).stage(stage).name(c"main");
        let info = info.code_type(vk::ShaderCodeTypeEXT::SPIRV).code(bytemuck::cast_slice(&words));
        let info = match stage {
            Stages::VERTEX => info.next_stage(Stages::FRAGMENT),
            _ => vk::ShaderCreateInfoEXT { p_next: mappings.as_ptr().cast(), ..info },
        };
        let (shader, api) = (call!(api.create_shaders(&[info], None)).unwrap()[0], api.clone());
        gpu.at_end(move |_| call!(api.destroy_shader(shader, None)));
        (stage, shader)
    };
    let (stages, shaders) = stages.iter().map(create).unzip();
    Shaders::Objects(stages, shaders)
}

impl Shaders {
    fn bind(&self, commands: Commands, point: vk::PipelineBindPoint) {
        let (gpu, raw) = (commands.gpu, commands.raw);
        let (stages, shaders) = match self {
            Self::Pipeline(pipeline) => return call!(gpu.device.cmd_bind_pipeline(raw, point, *pipeline)),
            Self::Objects(stages, shaders) => (stages, shaders),
        };
        let api = shader_object::Device::new(&gpu.instance, &gpu.device);
        call!(api.cmd_bind_shaders(raw, stages, shaders));
        let viewport = vk::Viewport::default().width(SIZE as f32).height(SIZE as f32).max_depth(1.0);
        call!({
            api.cmd_set_viewport_with_count(raw, &[viewport]);
            api.cmd_set_scissor_with_count(raw, &[vk::Extent2D { width: SIZE, height: SIZE }.into()]);
            api.cmd_set_vertex_input(raw, &[], &[]);
            api.cmd_set_primitive_topology(raw, vk::PrimitiveTopology::TRIANGLE_LIST);
            api.cmd_set_primitive_restart_enable(raw, false);
            api.cmd_set_rasterizer_discard_enable(raw, false);
            api.cmd_set_polygon_mode(raw, vk::PolygonMode::FILL);
            api.cmd_set_cull_mode(raw, vk::CullModeFlags::NONE);
            api.cmd_set_front_face(raw, vk::FrontFace::COUNTER_CLOCKWISE);
            api.cmd_set_rasterization_samples(raw, vk::SampleCountFlags::TYPE_1);
            api.cmd_set_sample_mask(raw, vk::SampleCountFlags::TYPE_1, &[!0]);
            api.cmd_set_alpha_to_coverage_enable(raw, false);
            api.cmd_set_depth_test_enable(raw, false);
            api.cmd_set_depth_write_enable(raw, false);
            api.cmd_set_depth_bias_enable(raw, false);
            api.cmd_set_stencil_test_enable(raw, false);
            api.cmd_set_color_blend_enable(raw, 0, &[vk::FALSE]);
            api.cmd_set_color_write_mask(raw, 0, &[vk::ColorComponentFlags::RGBA]);
        });
    }
}
