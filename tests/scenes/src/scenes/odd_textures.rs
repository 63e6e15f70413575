//! Textures that are not simply copied. `blocks` is BC1, and each of its 4×4 blocks is red or blue, as on a chessboard
//! whose top left is red. `mapped` is linear: before frame N the program writes the frame's colour straight into its
//! row N, and the other rows stay black. `color` shows `mapped` above row 32 and `blocks` below.

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Descriptor, Gpu, Graphics, Image, Needs, Quad, Rgba, Stage, Target, color_of_frame};
use ash::vk::{self, ImageLayout as Layout, ImageUsageFlags as Usage};

pub fn run(options: &Options) {
    let features = vk::PhysicalDeviceFeatures::default().texture_compression_bc(true);
    let gpu = Gpu::new(options, Needs { features, ..Needs::default() });
    let color = gpu.color_image("color", SIZE);
    let blocks = gpu.image("blocks", SIZE, vk::Format::BC1_RGB_UNORM_BLOCK, Usage::SAMPLED | Usage::TRANSFER_DST);
    // Two RGB565 end points, then indices that all pick the first.
    let block = |at: u32| if (at % 16 + at / 16).is_multiple_of(2) { [0xf800u16, 0, 0, 0] } else { [0x001f, 0, 0, 0] };
    let staging = gpu.buffer("staging", vk::BufferUsageFlags::TRANSFER_SRC, &(0..256).map(block).collect::<Vec<_>>());
    let linear = Image::info(SIZE, color.format, Usage::SAMPLED).tiling(vk::ImageTiling::LINEAR);
    let mapped = gpu.special_image("mapped", linear);
    gpu.run_now(|commands| {
        commands.copy_to_image(&staging, &blocks, 0, SIZE);
        commands.transition(&blocks, Layout::SHADER_READ_ONLY_OPTIMAL);
        commands.transition(&mapped, Layout::GENERAL);
    });
    let first = vk::ImageSubresource::default().aspect_mask(vk::ImageAspectFlags::COLOR);
    let layout = call!(gpu.device.get_image_subresource_layout(mapped.raw, first));
    let mapping = call!(gpu.device.map_memory(mapped.memory, 0, vk::WHOLE_SIZE, Default::default())).unwrap();
    let write_row = |row: u64, color: Rgba| {
        let offset = (layout.offset + row % u64::from(SIZE) * layout.row_pitch) as usize;
        // SAFETY: the row lies in the mapping, which lasts as long as the device.
        unsafe { mapping.byte_add(offset).cast::<[Rgba; SIZE as usize]>().write([color; _]) };
    };
    (0..SIZE).for_each(|row| write_row(row.into(), BLACK));

    let target = Target::new(&gpu, &color, None, Some(BLACK));
    let sets = [&mapped, &blocks].map(|image| gpu.set(&[Descriptor::Texture(image)]));
    let graphics = Graphics { fragment: spirv!("fetch.frag"), set: Some(&sets[0]), ..Graphics::default() };
    let pipeline = gpu.graphics_pipeline("fetch", &target, graphics);

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        write_row(frame.number, color_of_frame(frame.number));
        commands.transition(&mapped, Layout::SHADER_READ_ONLY_OPTIMAL);
        target.pass(commands, || {
            for (set, top) in sets.iter().zip([0, 32]) {
                commands.draw_quad(&pipeline, Some(set), Quad::new(&color, [0, top, SIZE, top + 32], BLACK));
            }
        });
        commands.transition(&mapped, Layout::GENERAL);
        stage.end(&frame);
    }
}
