//! Two mesh shaders, each with a white triangle over half of `color`. `self culled` sets `gl_CullPrimitiveEXT`, and
//! `heavy` declares 28 KiB of vertices.

use super::SIZE;
use crate::Options;
use crate::harness::recipe::{FLAT, Recipe};
use crate::harness::{BLACK, Gpu, Needs, Quad, Stage, Target};
use ash::ext::mesh_shader;
use ash::vk::{self, ShaderStageFlags as Stages};

pub fn run(options: &Options) {
    let mut meshes = vk::PhysicalDeviceMeshShaderFeaturesEXT::default().mesh_shader(true);
    let gpu =
        &Gpu::new(options, Needs { extensions: &[mesh_shader::NAME], more: vec![&mut meshes], ..Needs::default() });
    let (mesh, color) = (mesh_shader::Device::new(&gpu.instance, &gpu.device), gpu.color_image("color", SIZE));
    let (target, layout) = (Target::new(gpu, &color, None, Some(BLACK)), gpu.layout(&[]));
    let build =
        |code: &[u8]| Recipe { stages: &[(Stages::MESH_EXT, code), FLAT], ..Recipe::new(&target, layout) }.build(gpu);
    let draws = [("self culled", build(spirv!("self_culled.mesh"))), ("heavy", build(spirv!("heavy.mesh")))];

    let mut stage = Stage::new(gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        target.pass(commands, || {
            commands.push_quad(layout, Quad::covering(&color, [255; 4]));
            for (label, pipeline) in draws {
                commands.use_pipeline(pipeline);
                commands.labelled(label, || call!(mesh.cmd_draw_mesh_tasks(commands.raw, 1, 1, 1)));
            }
        });
        stage.end(&frame);
    }
}
