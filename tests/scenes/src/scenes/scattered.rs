//! Many small draws, and some whose fragments are not where their vertices seem to be. `color` is cleared to black.
//! Both pipelines have one layout, and differ only in their vertex shaders.
//!
//! | Label | What happens |
//! |---|---|
//! | `tiles` | 80 draws, row by row: number N fills its own 4×4 tile with 0,N,0 |
//! | `past the eye` | a triangle with a corner behind the eye covers 24,48 to 40,64 and more, in red |
//! | `upright` | covers 0,24 to 8,28 in white |
//! | `flipped` | the same draw after only a new viewport, upside down and 48 to the right: 48,36 to 56,40 |

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Gpu, Graphics, Needs, Quad, Stage, Target};
use ash::vk;

pub fn run(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(&gpu, &color, None, Some(BLACK));
    let plain = gpu.graphics_pipeline("plain", &target, Graphics::default());
    let graphics = Graphics { vertex: spirv!("past_the_eye.vert"), layout: Some(plain.layout), ..Graphics::default() };
    let past_the_eye = gpu.graphics_pipeline("past the eye", &target, graphics);
    let side = SIZE as f32;
    let flipped = vk::Viewport { x: 48.0, y: side, width: side, height: -side, min_depth: 0.0, max_depth: 1.0 };

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        let draw = |vertices| call!(gpu.device.cmd_draw(commands.raw, vertices, 1, 0, 0));
        target.pass(commands, || {
            commands.labelled("tiles", || {
                commands.bind(&plain, None);
                for tile in 0..80 {
                    let (x, y) = (tile % 16 * 4, tile / 16 * 4);
                    commands.push(&plain, &Quad::new(&color, [x, y, x + 4, y + 4], [0, tile as u8, 0, 255]));
                    draw(6);
                }
            });
            commands.labelled("past the eye", || {
                commands.bind(&past_the_eye, None);
                commands.push(&past_the_eye, &Quad::covering(&color, [255, 0, 0, 255]));
                draw(3);
            });
            commands.labelled("upright", || {
                commands.draw_quad(&plain, None, Quad::new(&color, [0, 24, 8, 28], [255; 4]));
                call!(gpu.device.cmd_set_viewport(commands.raw, 0, &[flipped]));
                commands.labelled("flipped", || draw(6));
            });
        });
        stage.end(&frame);
    }
}
