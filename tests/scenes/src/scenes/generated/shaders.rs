//! Patches in their `patch_color`, drawn with shader objects:
//!
//! 0. and 1. as in `dynamic-state`
//! 2. by generated commands, with the shaders that the execution set was made with
//! 3. the same, with a fragment shader that was put in the set at the start

use super::super::SIZE;
use super::super::dynamic_state::{draw_with_dynamic_state, dynamic_quads};
use super::api::{ExecutionSet, SHADER_BINDABLE};
use super::generator::{Extras, Generator, Shaders, Token};
use super::{Stream, pushed};
use crate::Options;
use crate::harness::layouts::PUSH_RANGE;
use crate::harness::patches::patch_color;
use crate::harness::recipe::{ATTRIBUTES, FLAT, QUAD, VARYING};
use crate::harness::{BLACK, Gpu, Quad, Stage, Target, spirv_words};
use ash::ext::shader_object;
use ash::vk::{self, ShaderStageFlags as Stages};

pub fn run(options: &Options) {
    let mut features = vk::PhysicalDeviceShaderObjectFeaturesEXT::default().shader_object(true);
    let mut gpu = super::device(options, &[shader_object::NAME], vec![&mut features]);
    gpu.dynamic_rendering = true;
    let (gpu, objects) = (&gpu, shader_object::Device::new(&gpu.instance, &gpu.device));
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(gpu, &color, None, Some(BLACK));
    let mut stream = Stream::new(gpu);
    let vertices = gpu.buffer("vertices", vk::BufferUsageFlags::VERTEX_BUFFER, &[0u8; 5 * 6 * 32]);
    let [attributes, varying, quad, flat, swapped] =
        [ATTRIBUTES, VARYING, QUAD, FLAT, (Stages::FRAGMENT, spirv!("swapped.frag"))].map(|it| shader(gpu, it));
    let set = ExecutionSet::of_shaders(gpu, &[quad, flat], &PUSH_RANGE);
    set.put_shader(gpu, 3, swapped);
    let extras = Some(Extras { pipeline_layout: gpu.layout(&[]), ..Extras::default() });
    let tokens = [Token::ExecutionSet, Token::Push(11), Token::Draw];
    let generator = Generator::new(gpu, Stages::VERTEX | Stages::FRAGMENT, &tokens, Shaders::Chosen(set), extras);

    let mut stage = Stage::new(gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let (commands, raw) = (frame.commands, frame.commands.raw);
        vertices.write(0, &dynamic_quads(&color, frame.number).map(Quad::vertices));
        let draws = [(2, 1), (3, 3)].map(|(patch, entry)| {
            let quad = Quad::patch(&color, patch, patch_color(patch, frame.number));
            [&[0, entry][..], &pushed(quad, entry == 3), &[6, 1, 0, 0, 0]].concat()
        });
        let draws = stream.add(&draws.concat());
        stream.write(commands);
        target.pass(commands, || {
            let stages = [Stages::VERTEX, Stages::FRAGMENT];
            call!(objects.cmd_bind_shaders(raw, &stages, &[attributes, varying]));
            draw_with_dynamic_state(commands, &color, vertices.raw);
            call!({
                objects.cmd_set_vertex_input(raw, &[], &[]);
                objects.cmd_set_color_blend_enable(raw, 0, &[vk::FALSE]);
                objects.cmd_set_color_write_mask(raw, 0, &[vk::ColorComponentFlags::RGBA]);
                objects.cmd_bind_shaders(raw, &stages, &[quad, flat]);
            });
            generator.execute(commands, draws, 2, 0);
        });
        stage.end(&frame);
    }
}

fn shader(gpu: &Gpu, (stage, code): (Stages, &[u8])) -> vk::ShaderEXT {
    let objects = shader_object::Device::new(&gpu.instance, &gpu.device);
    let words = spirv_words(code);
    let info = vk::ShaderCreateInfoEXT::default()
        .flags(SHADER_BINDABLE)
        .stage(stage)
        .next_stage(if stage == Stages::VERTEX { Stages::FRAGMENT } else { Stages::empty() })
        .code_type(vk::ShaderCodeTypeEXT::SPIRV)
        .code(bytemuck::cast_slice(&words))
        .name(c"main")
        .push_constant_ranges(&PUSH_RANGE);
    let shader = call!(objects.create_shaders(&[info], None)).unwrap()[0];
    gpu.at_end(move |_| call!(objects.destroy_shader(shader, None)));
    shader
}
