//! Two draws that cover `color` in 255,0,0, where every name is one that a terminal, a spreadsheet or a shell would
//! act on. Each is [`AWKWARD`] and then a plain name: `color`, the buffers `paint` and `corners`, the pipeline, the
//! labels `first` and `second`, and the shaders' variables, members and files. The vertex shader's source ends in it.

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Descriptor, Gpu, Graphics, Needs, Stage, Target};
use ash::vk;

const AWKWARD: &str = "=1+1;@a\x1b]0;title\x07\x1b[2J\u{9b}31m\u{202e}\r,\"$(touch x)' ../../\nv FORGED ";
const OP_SOURCE: u32 = 3;
const OP_NAME: u32 = 5;
const OP_MEMBER_NAME: u32 = 6;
const OP_STRING: u32 = 7;

pub fn run(options: &Options) {
    let name = |plain: &str| format!("{AWKWARD}{plain}");
    let gpu = Gpu::new(options, Needs::default());
    let color = gpu.color_image(&name("color"), SIZE);
    let target = Target::new(&gpu, &color, None, Some(BLACK));
    let paint = gpu.buffer(&name("paint"), vk::BufferUsageFlags::UNIFORM_BUFFER, &[1f32, 0., 0., 1.]);
    let corners = gpu.buffer(&name("corners"), vk::BufferUsageFlags::VERTEX_BUFFER, &[-1f32, -1., -1., 3., 3., -1.]);
    let set = gpu.set(&[Descriptor::Uniform(&paint, 0)]);
    let bindings = [vk::VertexInputBindingDescription::default().stride(8)];
    let attributes = [vk::VertexInputAttributeDescription::default().format(vk::Format::R32G32_SFLOAT)];
    let graphics = Graphics {
        vertex: &renamed(spirv!("material.vert")),
        fragment: &renamed(spirv!("uniform.frag")),
        set: Some(&set),
        vertex_input: vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes),
        ..Graphics::default()
    };
    let pipeline = gpu.graphics_pipeline(&name("pipeline"), &target, graphics);

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        target.pass(commands, || {
            commands.bind(&pipeline, Some(&set));
            call!(gpu.device.cmd_bind_vertex_buffers(commands.raw, 0, &[corners.raw], &[0]));
            for (label, generation) in [("first", -1), ("second", -2 - frame.number as i32)] {
                commands.push(&pipeline, &[0, 0, generation]);
                commands.labelled(&name(label), || call!(gpu.device.cmd_draw(commands.raw, 3, 1, 0, 0)));
            }
        });
        stage.end(&frame);
    }
}

fn renamed(spirv: &[u8]) -> Vec<u8> {
    let words = words_of(spirv);
    let (mut module, mut rest) = (words[..5].to_vec(), &words[5..]);
    while let Some(first) = rest.first() {
        let (opcode, (instruction, after)) = (first & 0xffff, rest.split_at(*first as usize >> 16));
        rest = after;
        let text_at = match opcode {
            OP_NAME | OP_STRING => 2,
            OP_MEMBER_NAME => 3,
            OP_SOURCE if instruction.len() > 4 => 4,
            _ => {
                module.extend(instruction);
                continue;
            }
        };
        let plain = str::from_utf8(bytemuck::cast_slice(&instruction[text_at..])).unwrap().trim_end_matches('\0');
        let text =
            if opcode == OP_SOURCE { format!("{plain}/* {AWKWARD} */\n\0") } else { format!("{AWKWARD}{plain}\0") };
        let text = words_of(text.as_bytes());
        module.push(((text_at + text.len()) as u32) << 16 | opcode);
        module.extend(instruction[1..text_at].iter().chain(&text));
    }
    bytemuck::cast_slice(&module).to_vec()
}

/// The last is filled up with zeroes.
fn words_of(bytes: &[u8]) -> Vec<u32> {
    bytes.chunks(4).map(|word| word.iter().rfold(0, |high, byte| high << 8 | u32::from(*byte))).collect()
}
