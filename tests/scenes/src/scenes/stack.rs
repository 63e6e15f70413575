//! One of each thing that can happen to a pixel.
//!
//! `color` is cleared to grey 10, and then by the pass to 0,0,51. Under the label `stack`, each draw has a label of
//! its own. All but `elsewhere` cover 8,8 to 32,32:
//!
//! | Label | What happens |
//! |---|---|
//! | `base` | passes: 255,0,0 at depth 0.5, and sets the stencil to 7 |
//! | `behind` | fails the depth test, at 0.75 |
//! | `stencilled`, `backface`, `scissored`, `discarded` | as they say |
//! | `elsewhere` | covers 32,0 to 64,8 in the colour of the frame |
//! | `glass` | two instances at depth 0.25, each adding 0,51,0 |
//!
//! Then 40,40 to 48,48 is cleared to 0,255,255, and the buffer `patch` is copied to 56,56 to 64,64: its texel
//! number N is N,1,2,255.

use super::SIZE;
use crate::Options;
use crate::harness::{Gpu, Graphics, Needs, Quad, Rgba, Stage, Target, color_of_frame};
use ash::vk;

pub fn run(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let color = gpu.color_image("color", SIZE);
    let depth = gpu.image("depth", SIZE, vk::Format::D32_SFLOAT_S8_UINT, vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT);
    let texels: Vec<Rgba> = (0..64).map(|number| [number, 1, 2, 255]).collect();
    let patch = gpu.buffer("patch", vk::BufferUsageFlags::TRANSFER_SRC, &texels);
    let target = Target::new(&gpu, &color, Some(&depth), Some([0, 0, 51, 255]));

    let pipeline = |name, compare_op, reference, additive| {
        let stencil = vk::StencilOpState::default().compare_op(compare_op).pass_op(vk::StencilOp::REPLACE);
        let stencil = stencil.reference(reference).compare_mask(0xff).write_mask(0xff);
        let depth_stencil = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(true)
            .depth_compare_op(vk::CompareOp::LESS_OR_EQUAL)
            .stencil_test_enable(true)
            .front(stencil)
            .back(stencil);
        let graphics = Graphics { cull: vk::CullModeFlags::BACK, depth_stencil, additive, ..Graphics::default() };
        gpu.graphics_pipeline(name, &target, graphics)
    };
    let opaque = pipeline("opaque", vk::CompareOp::ALWAYS, 7, false);
    let stencilled = pipeline("stencilled", vk::CompareOp::EQUAL, 1, false);
    let glass = pipeline("glass", vk::CompareOp::ALWAYS, 7, true);

    let base = Quad::new(&color, [8, 8, 32, 32], [255, 0, 0, 255]);
    let near = Quad { depth: 0.25, ..Quad::new(&color, [8, 8, 32, 32], [0, 51, 0, 0]) };
    let backface = Quad { depth: 0.25, ..Quad::new(&color, [32, 8, 8, 32], [255; 4]) };

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        let draw = |label, pipeline, quad| commands.labelled(label, || commands.draw_quad(pipeline, None, quad));
        commands.clear(&color, [10, 10, 10, 255]);
        target.pass(commands, || {
            commands.labelled("stack", || {
                draw("base", &opaque, base);
                draw("behind", &opaque, Quad { depth: 0.75, ..near });
                draw("stencilled", &stencilled, near);
                draw("backface", &opaque, backface);
                commands.scissor(48, 8);
                draw("scissored", &opaque, near);
                commands.scissor(0, SIZE);
                draw("discarded", &opaque, Quad { discarded: 1, ..near });
                draw("elsewhere", &opaque, Quad::new(&color, [32, 0, 64, 8], color_of_frame(frame.number)));
                commands.labelled("glass", || commands.draw_quads(&glass, None, near, 2));
            });
            commands.clear_square(40, 8, [0, 255, 255, 255]);
        });
        commands.copy_to_image(&patch, &color, 56, 8);
        stage.end(&frame);
    }
}
