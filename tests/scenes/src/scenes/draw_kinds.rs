//! Patches in their `patch_color`, drawn by:
//!
//! 0. two indirect draws, whose arguments compute writes
//! 1. an indirect draw whose count compute writes. The count leaves out a red quad over the same patch
//! 2. a multi-draw with a wide stride
//! 3. an indexed multi-draw, with no array of vertex offsets
//! 4. tessellation

use super::SIZE;
use crate::Options;
use crate::harness::patches::{WRONG, patch_color, vertex_input};
use crate::harness::recipe::{ATTRIBUTES, FLAT, ORIGIN, Recipe, VARYING};
use crate::harness::{BLACK, Descriptor, Gpu, Needs, Quad, Stage, Target};
use ash::vk::{self, BufferUsageFlags as Usage, ShaderStageFlags as Stages};
use ash::{ext, khr};

pub fn run(options: &Options) {
    let mut multi_draw = vk::PhysicalDeviceMultiDrawFeaturesEXT::default().multi_draw(true);
    let needs = Needs {
        extensions: &[ext::multi_draw::NAME, khr::draw_indirect_count::NAME],
        features: vk::PhysicalDeviceFeatures::default().multi_draw_indirect(true).tessellation_shader(true),
        more: vec![&mut multi_draw],
        ..Needs::default()
    };
    let gpu = &Gpu::new(options, needs);
    let (device, multi) = (&gpu.device, ext::multi_draw::Device::new(&gpu.instance, &gpu.device));
    let counted = khr::draw_indirect_count::Device::new(&gpu.instance, device);
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(gpu, &color, None, Some(BLACK));
    let arguments = gpu.buffer("arguments", Usage::STORAGE_BUFFER | Usage::INDIRECT_BUFFER, &[0u32; 18]);
    let vertices = gpu.buffer("vertices", Usage::VERTEX_BUFFER, &[0u8; 5 * 6 * 32]);
    let indices = gpu.buffer("indices", Usage::INDEX_BUFFER, &[0u16, 1, 2]);
    let set = gpu.set(&[Descriptor::Storage(&arguments)]);
    let compute = gpu.compute_pipeline("arguments", spirv!("arguments.comp"), &set);
    let layout = gpu.layout(&[]);
    let recipe = Recipe::new(&target, layout);
    let listed = Recipe { stages: &[ATTRIBUTES, VARYING], vertex_input: vertex_input(), ..recipe }.build(gpu);
    let control = (Stages::TESSELLATION_CONTROL, spirv!("quad.tesc"));
    let stages = &[ORIGIN, control, (Stages::TESSELLATION_EVALUATION, spirv!("quad.tese")), FLAT];
    let tessellated = Recipe { stages, topology: vk::PrimitiveTopology::PATCH_LIST, ..recipe }.build(gpu);

    let mut stage = Stage::new(gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let (commands, raw) = (frame.commands, frame.commands.raw);
        let quad = |patch| Quad::patch(&color, patch, patch_color(patch, frame.number));
        vertices.write(0, &[quad(0), quad(1), Quad::patch(&color, 1, WRONG), quad(2), quad(3)].map(Quad::vertices));
        commands.memory_barrier();
        commands.bind(&compute, Some(&set));
        call!(device.cmd_dispatch(raw, 1, 1, 1));
        commands.memory_barrier();
        target.pass(commands, || {
            commands.use_pipeline(listed);
            call!(device.cmd_bind_vertex_buffers(raw, 0, &[vertices.raw], &[0]));
            call!(device.cmd_draw_indirect(raw, arguments.raw, 0, 2, 16));
            call!(counted.cmd_draw_indirect_count(raw, arguments.raw, 32, arguments.raw, 64, 2, 16));
            let spaced = [[18u32, 3, u32::MAX], [21, 3, u32::MAX]];
            call!((multi.fp().cmd_draw_multi_ext)(raw, 2, spaced.as_ptr().cast(), 1, 0, 12));
            call!(device.cmd_bind_index_buffer(raw, indices.raw, 0, vk::IndexType::UINT16));
            let halves = [24, 27].map(|vertex_offset| vk::MultiDrawIndexedInfoEXT {
                first_index: 0,
                index_count: 3,
                vertex_offset,
            });
            call!((multi.fp().cmd_draw_multi_indexed_ext)(raw, 2, halves.as_ptr(), 1, 0, 12, std::ptr::null()));
            commands.use_pipeline(tessellated);
            commands.push_quad(layout, quad(4));
            call!(device.cmd_draw(raw, 1, 1, 0, 0));
        });
        stage.end(&frame);
    }
}
