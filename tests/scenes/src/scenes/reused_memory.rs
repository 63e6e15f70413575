//! Two textures, large enough that saving takes a while, lose their memory just after frame `--at`.
//!
//! The left half of `color` shows `rebound`, whose memory stays allocated and gets a new image, as in an allocator's
//! block. The right half shows `freed`, whose memory is freed and allocated again. Texel X,Y is X,Y,X^Y in the first
//! and Y,X,X+Y in the second, modulo 256. The new images are white.

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Descriptor, Gpu, Graphics, Needs, Quad, Stage, Target};
use ash::vk;

const TEXTURE_SIZE: u32 = 1024;

pub fn run(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(&gpu, &color, None, Some(BLACK));
    let mut textures = ["rebound", "freed"].map(|name| gpu.unowned_texture(name, TEXTURE_SIZE, None));
    gpu.upload(&textures[0], |x, y| [x as u8, y as u8, (x ^ y) as u8, 255]);
    gpu.upload(&textures[1], |x, y| [y as u8, x as u8, (x + y) as u8, 255]);
    let sets = textures.each_ref().map(|texture| gpu.set(&[Descriptor::Texture(texture)]));
    let graphics = Graphics { fragment: spirv!("fetch.frag"), set: Some(&sets[0]), ..Graphics::default() };
    let pipeline = gpu.graphics_pipeline("fetch", &target, graphics);

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        target.pass(frame.commands, || {
            for (set, left) in sets.iter().zip([0, SIZE / 2]) {
                let half = Quad::new(&color, [left, 0, left + SIZE / 2, SIZE], BLACK);
                frame.commands.draw_quad(&pipeline, Some(set), half);
            }
        });
        stage.end(&frame);
        if frame.number == options.at {
            gpu.wait_idle();
            textures.iter().for_each(|texture| texture.destroy(&gpu));
            call!(gpu.device.free_memory(textures[1].memory, None));
            textures = [Some(textures[0].memory), None].map(|memory| gpu.unowned_texture("new", TEXTURE_SIZE, memory));
            gpu.run_now(|commands| {
                for (texture, set) in textures.iter().zip(&sets) {
                    commands.clear(texture, [255; 4]);
                    commands.transition(texture, vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL);
                    set.write(&gpu, 0, Descriptor::Texture(texture));
                }
            });
        }
    }
    textures.iter().for_each(|texture| gpu.own_image(texture));
}
