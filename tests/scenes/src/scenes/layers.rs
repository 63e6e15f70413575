//! Five blended quads over all of `color`, which is 256×256. Each shows the whole of `huge`, a 4096×4096 texture with no
//! mipmaps. The variant is a list of changes, with commas between them:
//!
//! | Change | Meaning |
//! |---|---|
//! | `mipmaps` | the texture has all its levels |
//! | `view`, `sampler` | this reaches only the first level |
//! | `magnified` | each quad shows a corner of the texture, with one texel for each pixel |
//! | `large` | `color` is 2048×2048 |
//! | `opaque` | there is no blending |
//! | `instanced` | the quads are one draw |
//! | `single` | there is one quad |

use crate::Options;
use crate::harness::{BLACK, Gpu, Graphics, Image, Needs, Quad, Stage, Target};
use ash::vk::{self, ImageLayout as Layout, ImageUsageFlags as Usage};

const TEXTURE_SIZE: u32 = 4096;

pub fn run(options: &Options) {
    let has = |change| options.variant.split(',').any(|given| given == change);
    let gpu = Gpu::new(options, Needs::default());
    let color = gpu.color_image("color", if has("large") { 2048 } else { 256 });
    let levels = if has("mipmaps") { TEXTURE_SIZE.ilog2() + 1 } else { 1 };
    let huge = grey_texture(&gpu, levels);
    let view = vk::ImageViewCreateInfo::default().image(huge.raw).view_type(vk::ImageViewType::TYPE_2D);
    let view =
        view.format(huge.format).subresource_range(huge.range().level_count(if has("view") { 1 } else { levels }));
    let view = gpu.own(call!(gpu.device.create_image_view(&view, None)), ash::Device::destroy_image_view);
    let sampler = vk::SamplerCreateInfo::default().max_lod(if has("sampler") { 0.0 } else { vk::LOD_CLAMP_NONE });
    let sampler = gpu.own(call!(gpu.device.create_sampler(&sampler, None)), ash::Device::destroy_sampler);
    let set = gpu.image_set(view, Some(sampler));
    let target = Target::new(&gpu, &color, None, Some(BLACK));
    let graphics = Graphics { fragment: spirv!("scaled.frag"), set: Some(&set), ..Graphics::default() };
    let pipeline = gpu.graphics_pipeline("layer", &target, Graphics { additive: !has("opaque"), ..graphics });
    let span = 1.0 / if has("magnified") { TEXTURE_SIZE } else { color.size } as f32;
    let quad = Quad { color: [span; 4], ..Quad::covering(&color, BLACK) };
    let quads = if has("single") { 1 } else { 5 };
    let (draws, instances) = if has("instanced") { (1, quads) } else { (quads, 1) };

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        target.pass(commands, || (0..draws).for_each(|_| commands.draw_quads(&pipeline, Some(&set), quad, instances)));
        stage.end(&frame);
    }
}

/// In the general layout.
fn grey_texture(gpu: &Gpu, levels: u32) -> Image {
    let info = Image::info(TEXTURE_SIZE, vk::Format::R8_UNORM, Usage::SAMPLED | Usage::TRANSFER_DST);
    let image = gpu.special_image("huge", info.mip_levels(levels));
    let (all, stages) = (image.range().level_count(levels), vk::PipelineStageFlags::ALL_COMMANDS);
    let barrier = vk::ImageMemoryBarrier::default().image(image.raw).subresource_range(all);
    let barrier = barrier.new_layout(Layout::GENERAL).dst_access_mask(vk::AccessFlags::TRANSFER_WRITE);
    let grey = vk::ClearColorValue { float32: [0.5; 4] };
    gpu.run_now(|commands| {
        call!(gpu.device.cmd_pipeline_barrier(commands.raw, stages, stages, Default::default(), &[], &[], &[barrier]));
        call!(gpu.device.cmd_clear_color_image(commands.raw, image.raw, Layout::GENERAL, &grey, &[all]));
        commands.memory_barrier();
    });
    image
}
