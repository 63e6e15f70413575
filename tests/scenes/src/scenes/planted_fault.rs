//! A picture with a bug to find: the green crate in the middle is black.
//!
//! `color` is 256×256 and cleared to 51,51,51. Under the labels `red crate`, `green crate` and `blue crate`, squares
//! of 64 pixels are drawn around 48,128, 128,128 and 208,128. Last, the draw labelled `shadow`, which was meant to lie
//! below the green crate, covers it in black.

use crate::Options;
use crate::harness::{BLACK, Gpu, Graphics, Needs, Quad, Stage, Target};

const SQUARES: [(&str, u32, [u8; 4]); 4] = [
    ("red crate", 16, [204, 51, 51, 255]),
    ("green crate", 96, [51, 204, 51, 255]),
    ("blue crate", 176, [51, 51, 204, 255]),
    ("shadow", 96, BLACK),
];

pub fn run(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let color = gpu.color_image("color", 256);
    let target = Target::new(&gpu, &color, None, Some([51, 51, 51, 255]));
    let pipeline = gpu.graphics_pipeline("flat", &target, Graphics::default());

    let mut stage = Stage::new(&gpu, options, Some(&color), 2);
    while let Some(frame) = stage.begin() {
        target.pass(frame.commands, || {
            for (label, left, paint) in SQUARES {
                let quad = Quad::new(&color, [left, 96, left + 64, 160], paint);
                frame.commands.labelled(label, || frame.commands.draw_quad(&pipeline, None, quad));
            }
        });
        stage.end(&frame);
    }
}
