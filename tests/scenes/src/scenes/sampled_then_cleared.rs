//! Each frame draws `texture` over `color`, and then clears `texture` to the colour of the next frame.
//! So `color` has the colour of the frame only if the texture was kept before a write that covers all of it.

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Descriptor, Gpu, Graphics, Needs, Quad, Stage, Target, color_of_frame};
use ash::vk;

pub fn run(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(&gpu, &color, None, Some(BLACK));
    let texture = gpu.unowned_texture("texture", SIZE, None);
    gpu.own_image(&texture);
    gpu.upload(&texture, |_, _| color_of_frame(0));
    let set = gpu.set(&[Descriptor::Texture(&texture)]);
    let graphics = Graphics { fragment: spirv!("fetch.frag"), set: Some(&set), ..Graphics::default() };
    let pipeline = gpu.graphics_pipeline("fetch", &target, graphics);

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        target.pass(commands, || commands.draw_quad(&pipeline, Some(&set), Quad::covering(&color, BLACK)));
        commands.clear(&texture, color_of_frame(frame.number + 1));
        commands.transition(&texture, vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL);
        stage.end(&frame);
    }
}
