//! Images of several shapes, filled in each frame, and draws for the overlays.
//!
//! `cubes` is two cubes of 4×4 and `volume` is 4×4×4, each with three mips. A texel of theirs is its mip, its layer or
//! slice, X + 10 Y, and 255. `floats` is 2×2, with the reds 4, NaN, infinity and -2 row by row, and greens of 0.25.
//!
//! In `color`, cleared to black, with a depth test of less:
//!
//! | Label | What happens |
//! |---|---|
//! | `wall` | covers everything at depth 0.5 |
//! | `ramp` | lies behind it, discards rows 0 to 7 and writes the depth X / 64, so it passes left of column 32 |
//! | `inset` | has a viewport from 16,48 that is 32 wide and -32 high, and a scissor from 24,24 to 64,64 |

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Commands, Gpu, Graphics, Image, Needs, Quad, Rgba, Stage, Target};
use ash::vk::{self, ImageUsageFlags as Usage};

const MIPS: u32 = 3;

pub fn run(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let color = gpu.color_image("color", SIZE);
    let depth = gpu.image("depth", SIZE, vk::Format::D32_SFLOAT_S8_UINT, Usage::DEPTH_STENCIL_ATTACHMENT);
    let usage = Usage::SAMPLED | Usage::TRANSFER_DST;
    let info = Image::info(4, color.format, usage).mip_levels(MIPS);
    let cubes = Shaped::new(&gpu, "cubes", info.array_layers(12).flags(vk::ImageCreateFlags::CUBE_COMPATIBLE));
    let extent = vk::Extent3D { depth: 4, ..info.extent };
    let volume = Shaped::new(&gpu, "volume", info.image_type(vk::ImageType::TYPE_3D).extent(extent));
    let floats = gpu.image("floats", 2, vk::Format::R32G32_SFLOAT, usage);
    let values = [4.0, f32::NAN, f32::INFINITY, -2.0].map(|red| [red, 0.25]);
    let values = gpu.buffer("values", vk::BufferUsageFlags::TRANSFER_SRC, &values);

    let target = Target::new(&gpu, &color, Some(&depth), Some(BLACK));
    let tests = vk::PipelineDepthStencilStateCreateInfo::default().depth_test_enable(true).depth_write_enable(true);
    let graphics = Graphics { depth_stencil: tests.depth_compare_op(vk::CompareOp::LESS), ..Graphics::default() };
    let flat = gpu.graphics_pipeline("flat", &target, graphics);
    let ramp = gpu.graphics_pipeline("ramp", &target, Graphics { fragment: spirv!("ramp_depth.frag"), ..graphics });

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        let draw = |label, pipeline, depth| {
            let quad = Quad { depth, ..Quad::covering(&color, [0, 0, 255, 255]) };
            commands.labelled(label, || commands.draw_quad(pipeline, None, quad));
        };
        [&cubes, &volume].into_iter().for_each(|image| image.fill(commands));
        commands.copy_to_image(&values, &floats, 0, 2);
        target.pass(commands, || {
            draw("wall", &flat, 0.5);
            draw("ramp", &ramp, 0.75);
            let viewport = vk::Viewport::default().x(16.0).y(48.0).width(32.0).height(-32.0).max_depth(1.0);
            call!(gpu.device.cmd_set_viewport(commands.raw, 0, &[viewport]));
            commands.scissor(24, 40);
            draw("inset", &flat, 0.0);
        });
        stage.end(&frame);
    }
}

struct Shaped {
    raw: vk::Image,
    layers: u32,
    staging: vk::Buffer,
    regions: Vec<vk::BufferImageCopy>,
}

impl Shaped {
    fn new(gpu: &Gpu, name: &str, info: vk::ImageCreateInfo) -> Self {
        let raw = gpu.own(call!(gpu.device.create_image(&info, None)), ash::Device::destroy_image);
        let needs = call!(gpu.device.get_image_memory_requirements(raw));
        let memory = gpu.own(Ok(gpu.allocate(needs, vk::MemoryPropertyFlags::DEVICE_LOCAL)), ash::Device::free_memory);
        call!(gpu.device.bind_image_memory(raw, memory, 0)).unwrap();
        gpu.name(raw, name);
        let (layers, mut texels, mut regions) = (info.array_layers, Vec::<Rgba>::new(), Vec::new());
        for mip in 0..MIPS {
            let (side, depth) = (info.extent.width >> mip, (info.extent.depth >> mip).max(1));
            let part = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR);
            let region = vk::BufferImageCopy::default()
                .buffer_offset(size_of_val(texels.as_slice()) as u64)
                .image_subresource(part.mip_level(mip).layer_count(layers))
                .image_extent(vk::Extent3D { width: side, height: side, depth });
            regions.push(region);
            let texel = |at: u32| [mip, at / side / side, at % side + at / side % side * 10, 255].map(|it| it as u8);
            texels.extend((0..side * side * depth * layers).map(texel));
        }
        Self { raw, layers, regions, staging: gpu.buffer("staging", vk::BufferUsageFlags::TRANSFER_SRC, &texels).raw }
    }

    fn fill(&self, commands: Commands) {
        let (device, layout, stages) =
            (&commands.gpu.device, vk::ImageLayout::GENERAL, vk::PipelineStageFlags::TRANSFER);
        let range = vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR);
        let barrier = vk::ImageMemoryBarrier::default()
            .image(self.raw)
            .subresource_range(range.level_count(MIPS).layer_count(self.layers))
            .src_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .dst_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .new_layout(layout);
        call!(device.cmd_pipeline_barrier(commands.raw, stages, stages, Default::default(), &[], &[], &[barrier]));
        call!(device.cmd_copy_buffer_to_image(commands.raw, self.staging, self.raw, layout, &self.regions));
    }
}
