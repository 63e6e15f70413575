//! Four objects behind a tone-mapping pass, of which three are black, each for its own reason.
//!
//! They are drawn to `hdr` side by side, each 16 pixels square from row 24. Tone mapping mirrors that into `color`;
//! with `--variant compute` a dispatch does it.
//!
//! | Label | From column of `hdr` | Its fault |
//! |---|---|---|
//! | `sound` | 0 | none: it shows `grass`, which is 0,255,0 |
//! | `wall` | 16 | it samples mip 2 of `bricks`, of which only mip 0 was filled |
//! | `crate` | 32 | its normal is zero |
//! | `barrel` | 48 | its descriptor holds the black `placeholder` |

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Descriptor, Gpu, Graphics, Needs, Quad, Stage, Target};
use ash::vk::{self, ImageUsageFlags as Usage};

pub fn run(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let hdr = gpu.image("hdr", SIZE, vk::Format::R16G16B16A16_SFLOAT, Usage::COLOR_ATTACHMENT | Usage::SAMPLED);
    let usage = Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC | Usage::STORAGE;
    let color = gpu.image("color", SIZE, vk::Format::R8G8B8A8_UNORM, usage);
    let (scene, screen) =
        (Target::new(&gpu, &hdr, None, Some([60, 60, 200, 255])), Target::new(&gpu, &color, None, Some(BLACK)));

    let (flat, sampler) =
        (vk::ImageViewType::TYPE_2D, gpu.sampler(vk::Filter::NEAREST, vk::SamplerAddressMode::REPEAT));
    let [grass, bricks, placeholder] = [
        gpu.texture("grass", flat, [16, 1, 1], |_, _, _, _| [0, 255, 0, 255]),
        gpu.texture("bricks", flat, [64, 1, 7], |mip, _, x, _| if mip == 0 { [200, x as u8, 20, 255] } else { [0; 4] }),
        gpu.texture("placeholder", flat, [4, 1, 1], |_, _, _, _| BLACK),
    ]
    .map(|texture| gpu.image_set(texture.view, Some(sampler)));
    let lit = Graphics { vertex: spirv!("lit.vert"), fragment: spirv!("lit.frag"), ..Graphics::default() };
    let lit = gpu.graphics_pipeline("lit", &scene, Graphics { set: Some(&grass), ..lit });
    let objects =
        [("sound", &grass, 1.0), ("wall", &bricks, 1.0), ("crate", &grass, 0.0), ("barrel", &placeholder, 1.0)];

    let (input, output) = (gpu.set(&[Descriptor::Texture(&hdr)]), gpu.image_set(color.view, None));
    let tone_mapping = Graphics { fragment: spirv!("tone_mapping.frag"), set: Some(&input), ..Graphics::default() };
    let by_drawing = gpu.graphics_pipeline("tone mapping", &screen, tone_mapping);
    let layout = gpu.layout(&[input.layout, output.layout]);
    let by_computing = gpu.compute_pipeline_in("tone mapping", spirv!("tone_mapping.comp"), layout);

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        scene.pass(commands, || {
            for (left, (label, set, facing)) in (0..).step_by(16).zip(objects) {
                let quad = Quad { color: [0.0, 0.0, facing, 0.0], ..Quad::new(&hdr, [left, 24, left + 16, 40], BLACK) };
                commands.labelled(label, || commands.draw_quad(&lit, Some(set), quad));
            }
        });
        commands.transition(&hdr, vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL);
        commands.labelled("tone mapping", || {
            if options.variant != "compute" {
                return screen
                    .pass(commands, || commands.draw_quad(&by_drawing, Some(&input), Quad::covering(&color, BLACK)));
            }
            commands.transition(&color, vk::ImageLayout::GENERAL);
            commands.bind(&by_computing, Some(&input));
            call!(gpu.device.cmd_bind_descriptor_sets(
                commands.raw,
                by_computing.bind_point,
                layout,
                1,
                &[output.raw],
                &[]
            ));
            call!(gpu.device.cmd_dispatch(commands.raw, SIZE / 8, SIZE / 8, 1));
        });
        stage.end(&frame);
    }
}
