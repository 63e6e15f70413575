//! One indexed draw with a vertex buffer, a uniform block, a texture and push constants.
//!
//! It covers 16,16 to 48,48 with the 2×2 texture `albedo` (red, green; blue, white), transposed by `twist` and
//! tinted 0.2, 0.4, 0.6. The vertex shader carries its source; the fragment shader has only its names.
//! Two buffers are named `geometry`.

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Descriptor, Gpu, Graphics, Needs, Stage, Target};
use ash::vk;

/// `Material` in std140.
const MATERIAL: [[f32; 4]; 5] =
    [[0.0, 1.0, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0], [0.2, 0.4, 0.6, 1.0], [1.0, 2.0, 3.0, 0.25], [4.0, 5.0, 6.0, 0.75]];

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Placement {
    shift: [f32; 2],
    generation: i32,
}

pub fn run(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(&gpu, &color, None, Some(BLACK));
    let albedo = gpu.unowned_texture("albedo", 2, None);
    gpu.own_image(&albedo);
    let texels = [[[255, 0, 0, 255], [0, 255, 0, 255]], [[0, 0, 255, 255], [255; 4]]];
    gpu.upload(&albedo, |x, y| texels[y as usize][x as usize]);
    let material = gpu.buffer("material", vk::BufferUsageFlags::UNIFORM_BUFFER, &MATERIAL);
    let vertices = gpu.buffer("geometry", vk::BufferUsageFlags::VERTEX_BUFFER, &[0f32, 0., 0., 1., 1., 0., 1., 1.]);
    let indices = gpu.buffer("geometry", vk::BufferUsageFlags::INDEX_BUFFER, &[9u16, 9, 0, 1, 2, 2, 1, 3]);
    let set = gpu.set(&[Descriptor::Uniform(&material, 0), Descriptor::Texture(&albedo)]);

    let bindings = [vk::VertexInputBindingDescription::default().stride(8)];
    let attributes = [vk::VertexInputAttributeDescription::default().format(vk::Format::R32G32_SFLOAT)];
    let graphics = Graphics {
        vertex: spirv!("material.vert"),
        fragment: spirv!("material.frag"),
        set: Some(&set),
        vertex_input: vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes),
        ..Graphics::default()
    };
    let pipeline = gpu.graphics_pipeline("textured", &target, graphics);

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        target.pass(commands, || {
            commands.bind(&pipeline, Some(&set));
            commands.push(&pipeline, &Placement { shift: [-0.5, -0.5], generation: -1 - frame.number as i32 });
            call!(gpu.device.cmd_bind_vertex_buffers(commands.raw, 0, &[vertices.raw], &[0]));
            call!(gpu.device.cmd_bind_index_buffer(commands.raw, indices.raw, 0, vk::IndexType::UINT16));
            call!(gpu.device.cmd_draw_indexed(commands.raw, 6, 1, 2, 0, 0));
        });
        stage.end(&frame);
    }
}
