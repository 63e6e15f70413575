//! Two draws that are nearly alike, and two dispatches.
//!
//! `works` draws the left of the middle band in the texture `albedo`. `broken` differs in that it culls back faces, has
//! the texture `stand-in`, a tint of zero, a second light of strength 0.5 in place of 0.75, its last vertex at 1,2, a
//! shift of 0,-0.5 in place of -1,-0.5, and two instances. In frame N both push the generation -1-N. The dispatches
//! have 1 and 3 workgroups.

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Descriptor, Gpu, Graphics, Needs, Stage, Target};
use ash::vk::{self, BufferUsageFlags as Usage};

pub fn run(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(&gpu, &color, None, Some(BLACK));
    let bindings = [vk::VertexInputBindingDescription::default().stride(8)];
    let attributes = [vk::VertexInputAttributeDescription::default().format(vk::Format::R32G32_SFLOAT)];
    let twin = |name: &str, texture: &str, is_broken: bool| {
        let texture = gpu.unowned_texture(texture, 2, None);
        gpu.own_image(&texture);
        gpu.upload(&texture, |_, _| [255, 200, 0, 255]);
        let (tint, strength, last) = if is_broken { (0.0, 0.5, 2.0) } else { (1.0, 0.75, 1.0) };
        let values: [[f32; 4]; 5] =
            [[1., 0., 0., 0.], [0., 1., 0., 0.], [tint; 4], [1., 2., 3., 0.25], [4., 5., 6., strength]];
        let material = gpu.buffer(&format!("{name} material"), Usage::UNIFORM_BUFFER, &values);
        let corners: [f32; 12] = [0., 0., 0., 1., 1., 0., 1., 0., 0., 1., 1., last];
        let vertices = gpu.buffer(&format!("{name} vertices"), Usage::VERTEX_BUFFER, &corners);
        let set = gpu.set(&[Descriptor::Uniform(&material, 0), Descriptor::Texture(&texture)]);
        gpu.name(set.raw, &format!("{name} set"));
        let graphics = Graphics {
            vertex: spirv!("material.vert"),
            fragment: spirv!("material.frag"),
            set: Some(&set),
            cull: if is_broken { vk::CullModeFlags::BACK } else { vk::CullModeFlags::NONE },
            vertex_input: vk::PipelineVertexInputStateCreateInfo::default()
                .vertex_binding_descriptions(&bindings)
                .vertex_attribute_descriptions(&attributes),
            ..Graphics::default()
        };
        (gpu.graphics_pipeline(&format!("{name} pipeline"), &target, graphics), set, vertices)
    };
    let twins = [("works", twin("works", "albedo", false)), ("broken", twin("broken", "stand-in", true))];
    let idle = gpu.compute_pipeline("idle", spirv!("idle.comp"), &twins[0].1.1);

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        target.pass(commands, || {
            for (index, (label, (pipeline, set, vertices))) in (0u8..).zip(&twins) {
                let generation = (-1 - frame.number as i32).cast_unsigned();
                commands.bind(pipeline, Some(set));
                commands.push(pipeline, &[(f32::from(index) - 1.0).to_bits(), (-0.5f32).to_bits(), generation]);
                call!(gpu.device.cmd_bind_vertex_buffers(commands.raw, 0, &[vertices.raw], &[0]));
                commands.labelled(label, || call!(gpu.device.cmd_draw(commands.raw, 6, u32::from(index) + 1, 0, 0)));
            }
        });
        commands.bind(&idle, None);
        [1, 3].into_iter().for_each(|groups| call!(gpu.device.cmd_dispatch(commands.raw, groups, 1, 1)));
        stage.end(&frame);
    }
}
