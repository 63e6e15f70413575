//! Patches in their `patch_color`, drawn with:
//!
//! 0. a pipeline with all its state dynamic, vertex input too. A red quad over it is then culled
//! 1. the same, with its colour added up from two draws by dynamic blending. A red quad over it is then masked

use super::SIZE;
use crate::Options;
use crate::harness::patches::{WRONG, patch_color};
use crate::harness::recipe::{ATTRIBUTES, Recipe, VARYING};
use crate::harness::{BLACK, Commands, Gpu, Image, Needs, Quad, Stage, Target};
use ash::ext;
use ash::vk::{self, DynamicState as Dynamic};

const DYNAMIC: &[Dynamic] = &[
    Dynamic::VIEWPORT_WITH_COUNT,
    Dynamic::SCISSOR_WITH_COUNT,
    Dynamic::CULL_MODE,
    Dynamic::FRONT_FACE,
    Dynamic::PRIMITIVE_TOPOLOGY,
    Dynamic::PRIMITIVE_RESTART_ENABLE,
    Dynamic::RASTERIZER_DISCARD_ENABLE,
    Dynamic::DEPTH_TEST_ENABLE,
    Dynamic::DEPTH_WRITE_ENABLE,
    Dynamic::DEPTH_BIAS_ENABLE,
    Dynamic::STENCIL_TEST_ENABLE,
    Dynamic::VERTEX_INPUT_EXT,
    Dynamic::POLYGON_MODE_EXT,
    Dynamic::RASTERIZATION_SAMPLES_EXT,
    Dynamic::SAMPLE_MASK_EXT,
    Dynamic::ALPHA_TO_COVERAGE_ENABLE_EXT,
    Dynamic::COLOR_BLEND_ENABLE_EXT,
    Dynamic::COLOR_BLEND_EQUATION_EXT,
    Dynamic::COLOR_WRITE_MASK_EXT,
];

pub fn run(options: &Options) {
    let mut input = vk::PhysicalDeviceVertexInputDynamicStateFeaturesEXT::default().vertex_input_dynamic_state(true);
    let mut third = vk::PhysicalDeviceExtendedDynamicState3FeaturesEXT::default()
        .extended_dynamic_state3_polygon_mode(true)
        .extended_dynamic_state3_rasterization_samples(true)
        .extended_dynamic_state3_sample_mask(true)
        .extended_dynamic_state3_alpha_to_coverage_enable(true)
        .extended_dynamic_state3_color_blend_enable(true)
        .extended_dynamic_state3_color_blend_equation(true)
        .extended_dynamic_state3_color_write_mask(true);
    let extensions = &[ext::vertex_input_dynamic_state::NAME, ext::extended_dynamic_state3::NAME];
    let more: Vec<&mut dyn vk::ExtendsDeviceCreateInfo> = vec![&mut input, &mut third];
    let gpu = &Gpu::new(options, Needs { extensions, more, ..Needs::default() });
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(gpu, &color, None, Some(BLACK));
    let layout = gpu.layout(&[]);
    let dynamic =
        Recipe { stages: &[ATTRIBUTES, VARYING], dynamic: DYNAMIC, ..Recipe::new(&target, layout) }.build(gpu);
    let vertices = gpu.buffer("vertices", vk::BufferUsageFlags::VERTEX_BUFFER, &[0u8; 5 * 6 * 32]);

    let mut stage = Stage::new(gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        vertices.write(0, &dynamic_quads(&color, frame.number).map(Quad::vertices));
        target.pass(commands, || {
            commands.use_pipeline(dynamic);
            draw_with_dynamic_state(commands, &color, vertices.raw);
        });
        stage.end(&frame);
    }
}

/// What [`draw_with_dynamic_state`] draws.
pub fn dynamic_quads(color: &Image, frame: u64) -> [Quad; 5] {
    let [red, green, blue, _] = patch_color(1, frame);
    let paints = [(0, patch_color(0, frame)), (0, WRONG), (1, [red, 0, 0, 0]), (1, [0, green, blue, 0]), (1, WRONG)];
    paints.map(|(patch, paint)| Quad::patch(color, patch, paint))
}

/// Sets all the state that shader objects need too.
pub fn draw_with_dynamic_state(commands: Commands, color: &Image, vertices: vk::Buffer) {
    let Commands { gpu, raw } = commands;
    let (device, third) = (&gpu.device, ext::extended_dynamic_state3::Device::new(&gpu.instance, &gpu.device));
    let input = ext::vertex_input_dynamic_state::Device::new(&gpu.instance, device);
    let viewport = vk::Viewport::default().width(SIZE as f32).height(SIZE as f32).max_depth(1.0);
    let bindings = [vk::VertexInputBindingDescription2EXT::default().stride(32).divisor(1)];
    let attribute = vk::VertexInputAttributeDescription2EXT::default().format(vk::Format::R32G32B32A32_SFLOAT);
    let one = vk::BlendFactor::ONE;
    let sum = vk::ColorBlendEquationEXT::default().src_color_blend_factor(one).dst_color_blend_factor(one);
    call!({
        device.cmd_set_viewport_with_count(raw, &[viewport]);
        device.cmd_set_scissor_with_count(raw, &[color.area()]);
        device.cmd_set_cull_mode(raw, vk::CullModeFlags::BACK);
        device.cmd_set_primitive_topology(raw, vk::PrimitiveTopology::TRIANGLE_LIST);
        device.cmd_set_primitive_restart_enable(raw, false);
        device.cmd_set_rasterizer_discard_enable(raw, false);
        device.cmd_set_depth_test_enable(raw, false);
        device.cmd_set_depth_write_enable(raw, false);
        device.cmd_set_depth_bias_enable(raw, false);
        device.cmd_set_stencil_test_enable(raw, false);
        input.cmd_set_vertex_input(raw, &bindings, &[attribute, attribute.location(1).offset(16)]);
        third.cmd_set_polygon_mode(raw, vk::PolygonMode::FILL);
        third.cmd_set_rasterization_samples(raw, vk::SampleCountFlags::TYPE_1);
        third.cmd_set_sample_mask(raw, vk::SampleCountFlags::TYPE_1, &[1]);
        third.cmd_set_alpha_to_coverage_enable(raw, false);
        third.cmd_set_color_blend_equation(raw, 0, &[sum.dst_alpha_blend_factor(one)]);
        device.cmd_bind_vertex_buffers2(raw, 0, &[vertices], &[0], None, None);
    });
    for quad in 0..5 {
        let front = if quad == 1 { vk::FrontFace::CLOCKWISE } else { vk::FrontFace::COUNTER_CLOCKWISE };
        let mask = if quad == 4 { vk::ColorComponentFlags::empty() } else { vk::ColorComponentFlags::RGBA };
        call!(device.cmd_set_front_face(raw, front));
        call!(third.cmd_set_color_blend_enable(raw, 0, &[u32::from(quad >= 2)]));
        call!(third.cmd_set_color_write_mask(raw, 0, &[mask]));
        call!(device.cmd_draw(raw, 6, 1, quad * 6, 0));
    }
}
