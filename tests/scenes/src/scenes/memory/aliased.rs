//! Images that share their memory. In frame N the stripes of `color` are N-1,0,200, then N,1,200 and N,2,200.
//!
//! `written` and `seen` are created alike with `ALIAS`, and stay in the general layout. Each frame copies stripe 0 from
//! `seen`, and only then clears `written` for the next. `first` and `second` take turns in another memory: each is
//! cleared from the undefined layout, and copied to its stripe.

use super::*;
use crate::Options;
use crate::harness::{Needs, Stage};
use vk::{ImageLayout as Layout, ImageUsageFlags as Usage};

pub fn run(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let color = gpu.color_image("color", SIZE);
    let info = Image::info(SIZE, color.format, Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
    let pair = |names: [&str; 2], info| {
        let first = gpu.special_image(names[0], info);
        let second = own(&gpu, gpu.create_image(names[1], info, Some(first.memory)));
        [first, second]
    };
    let [written, seen] = pair(["written", "seen"], info.flags(vk::ImageCreateFlags::ALIAS));
    let turns = pair(["first", "second"], info);
    let clear = |commands: Commands, image: &Image, color| {
        let value = vk::ClearColorValue { float32: normalised(color) };
        commands.memory_barrier();
        call!(gpu.device.cmd_clear_color_image(commands.raw, image.raw, Layout::GENERAL, &value, &[image.range()]));
    };
    gpu.run_now(|commands| {
        for image in [&written, &seen] {
            commands.memory_barrier();
            commands.transition(image, Layout::GENERAL);
        }
        clear(commands, &written, BLACK);
    });
    let target = Target::new(&gpu, &color, None, None);
    let pipeline = gpu.graphics_pipeline("flat", &target, Graphics::default());

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        commands.clear(&color, BLACK);
        copy_stripe(commands, &seen, 0, &color, 0);
        clear(commands, &written, stripe_color(frame.number, 0));
        for (stripe, image) in (1..).zip(&turns) {
            commands.memory_barrier();
            image.layout.set(Layout::UNDEFINED);
            commands.transition(image, Layout::GENERAL);
            clear(commands, image, stripe_color(frame.number, stripe));
            copy_stripe(commands, image, 0, &color, stripe.into());
        }
        // With no window, it takes a draw to end a frame.
        target.pass(commands, || commands.draw_quad(&pipeline, None, Quad::new(&color, [56, 0, SIZE, SIZE], BLACK)));
        stage.end(&frame);
    }
}
