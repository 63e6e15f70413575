//! Many draws and many fragments. `color` is cleared to black, and then, each under a label:
//!
//! | Label | What happens |
//! |---|---|
//! | `tiles` | 256 draws, row by row: number N fills its own 4×4 tile with 0,N,0 |
//! | `masked` | covers everything in white, with a write mask of nothing |
//! | `pile` | one draw of 1,000 instances, each adding 1,0,0 to 0,0 to 8,8 |

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Gpu, Graphics, Needs, Quad, Stage, Target};
use ash::vk;

pub fn run(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(&gpu, &color, None, Some(BLACK));
    let pipeline = |name, graphics| gpu.graphics_pipeline(name, &target, graphics);
    let plain = pipeline("plain", Graphics::default());
    let masked = pipeline("masked", Graphics { write_mask: vk::ColorComponentFlags::empty(), ..Graphics::default() });
    let additive = pipeline("additive", Graphics { additive: true, ..Graphics::default() });

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        target.pass(commands, || {
            commands.labelled("tiles", || {
                for tile in 0..256 {
                    let (x, y) = (tile % 16 * 4, tile / 16 * 4);
                    commands.draw_quad(&plain, None, Quad::new(&color, [x, y, x + 4, y + 4], [0, tile as u8, 0, 255]));
                }
            });
            commands.labelled("masked", || commands.draw_quad(&masked, None, Quad::covering(&color, [255; 4])));
            let one = Quad::new(&color, [0, 0, 8, 8], [1, 0, 0, 0]);
            commands.labelled("pile", || commands.draw_quads(&additive, None, one, 1000));
        });
        stage.end(&frame);
    }
}
