//! An 8×8 image of noise in each format that the driver samples, named after its format.
//!
//! Each aspect is sampled into a tile of `sampled`, 128×128 texels of four words, and the program prints a line for each
//! tile: its number, row by row, the image, and `color`, `depth` or `stencil`. Chroma is sampled with no conversion.
//! A 64-bit format is there if it can be stored to. No shader reads it, and its line has `none` for a tile.

use crate::Options;
use crate::harness::{BLACK, Commands, Gpu, Graphics, Image, Needs, Quad, Stage, Target};
use ash::vk::{self, FormatFeatureFlags as Can, ImageAspectFlags as Aspect, ImageUsageFlags as Usage};
use std::collections::HashMap;
use std::ops::RangeInclusive;

const SIDE: u32 = 8;
const TILES_IN_A_ROW: u32 = 16;
/// The core formats, the HDR ones of ASTC, and those with four bits of alpha first.
const PLAIN: &[RangeInclusive<i32>] = &[1..=184, 1000066000..=1000066013, 1000340000..=1000340001];
const VIDEO: &[RangeInclusive<i32>] = &[1000156000..=1000156033, 1000330000..=1000330003];

pub fn run(options: &Options) {
    walk(options, &Gpu::new(options, Needs::default()), PLAIN);
}

pub fn run_video(options: &Options) {
    let mut feature = vk::PhysicalDeviceSamplerYcbcrConversionFeatures::default().sampler_ycbcr_conversion(true);
    walk(options, &Gpu::new(options, Needs { more: vec![&mut feature], ..Needs::default() }), VIDEO);
}

fn noise(index: u32) -> u8 {
    ((index + 1).wrapping_pow(2).wrapping_mul(2_654_435_761) >> 24) as u8
}

fn needs_conversion(format: vk::Format) -> bool {
    ["PLANE", "_422_", "4PACK16"].iter().any(|part| format!("{format:?}").contains(part))
}

struct Texture {
    raw: vk::Image,
    format: vk::Format,
    name: String,
}

fn walk(options: &Options, gpu: &Gpu, formats: &[RangeInclusive<i32>]) {
    let usage = Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC;
    let sampled = gpu.image("sampled", SIDE * TILES_IN_A_ROW, vk::Format::R32G32B32A32_UINT, usage);
    let target = Target::new(gpu, &sampled, None, Some([0; 4]));
    let bytes = |mask: u8| (0..4096).map(|index| noise(index) & mask).collect::<Vec<_>>();
    // Without its two high bits, noise makes floats between 0 and 1, as depths must be.
    let staging = [0xff, 0x3f].map(|mask| gpu.buffer("noise", vk::BufferUsageFlags::TRANSFER_SRC, &bytes(mask)).raw);
    let plain = sampler(gpu, None);
    let (mut pipelines, mut tiles, mut unsampled) = (HashMap::new(), Vec::new(), Vec::new());
    for format in formats.iter().cloned().flatten().map(vk::Format::from_raw) {
        let properties = call!(gpu.instance.get_physical_device_format_properties(gpu.physical, format));
        let can = properties.optimal_tiling_features;
        let converts = can.intersects(Can::MIDPOINT_CHROMA_SAMPLES | Can::COSITED_CHROMA_SAMPLES);
        let is_wide = matches!(format, vk::Format::R64_UINT | vk::Format::R64_SINT);
        let (needed, usage) =
            if is_wide { (Can::STORAGE_IMAGE, Usage::STORAGE) } else { (Can::SAMPLED_IMAGE, Usage::SAMPLED) };
        if !can.contains(needed | Can::TRANSFER_DST) || (needs_conversion(format) && !converts) {
            continue;
        }
        let texture = Texture::new(gpu, format, usage);
        gpu.run_now(|commands| texture.fill(commands, staging));
        if is_wide {
            println!("none {} color", texture.name);
            unsampled.push(texture);
            continue;
        }
        let conversion = texture.conversion(gpu, can);
        for (aspect, noun) in texture.aspects() {
            let own = conversion.map_or(plain, |_| sampler(gpu, conversion));
            let set = gpu.image_set(texture.view(gpu, aspect, conversion), Some(own));
            let fragment = match noun {
                "color" if texture.name.contains("SINT") => spirv!("tile_int.frag"),
                "color" | "stencil" if texture.name.contains("UINT") => spirv!("tile_uint.frag"),
                _ => spirv!("tile_float.frag"),
            };
            let graphics = Graphics { fragment, set: Some(&set), ..Graphics::default() };
            pipelines.entry((fragment, own)).or_insert_with(|| gpu.graphics_pipeline("sample", &target, graphics));
            println!("{} {} {noun}", tiles.len(), texture.name);
            tiles.push(((fragment, own), set));
        }
    }

    let mut stage = Stage::new(gpu, options, None, 1);
    while let Some(frame) = stage.begin() {
        unsampled.iter().for_each(|texture| texture.fill(frame.commands, staging));
        target.pass(frame.commands, || {
            for (tile, (pipeline, set)) in (0..).zip(&tiles) {
                let [x, y] = [tile % TILES_IN_A_ROW * SIDE, tile / TILES_IN_A_ROW * SIDE];
                let quad = Quad::new(&sampled, [x, y, x + SIDE, y + SIDE], BLACK);
                frame.commands.draw_quad(&pipelines[pipeline], Some(set), quad);
            }
        });
        stage.end(&frame);
    }
}

fn sampler(gpu: &Gpu, conversion: Option<vk::SamplerYcbcrConversion>) -> vk::Sampler {
    let mut converting = conversion.map(|it| vk::SamplerYcbcrConversionInfo::default().conversion(it));
    let clamp = vk::SamplerAddressMode::CLAMP_TO_EDGE;
    let info = vk::SamplerCreateInfo::default().address_mode_u(clamp).address_mode_v(clamp).address_mode_w(clamp);
    let info = converting.as_mut().map_or(info, |next| info.push_next(next));
    gpu.own(call!(gpu.device.create_sampler(&info, None)), ash::Device::destroy_sampler)
}

impl Texture {
    fn new(gpu: &Gpu, format: vk::Format, usage: Usage) -> Self {
        let info = Image::info(SIDE, format, usage | Usage::TRANSFER_DST);
        let raw = gpu.own(call!(gpu.device.create_image(&info, None)), ash::Device::destroy_image);
        let needs = call!(gpu.device.get_image_memory_requirements(raw));
        let memory = gpu.own(Ok(gpu.allocate(needs, vk::MemoryPropertyFlags::DEVICE_LOCAL)), ash::Device::free_memory);
        call!(gpu.device.bind_image_memory(raw, memory, 0)).unwrap();
        let name = format!("{format:?}");
        gpu.name(raw, &name);
        Self { raw, format, name }
    }

    fn aspects(&self) -> Vec<(Aspect, &'static str)> {
        let depth = ["D16", "D24", "D32"].iter().any(|it| self.name.contains(it)).then_some((Aspect::DEPTH, "depth"));
        let stencil = self.name.contains("S8_UINT").then_some((Aspect::STENCIL, "stencil"));
        let color = (depth.is_none() && stencil.is_none()).then_some((Aspect::COLOR, "color"));
        [color, depth, stencil].into_iter().flatten().collect()
    }

    /// What is copied one by one, with its width and height.
    fn planes(&self) -> Vec<(Aspect, [u32; 2])> {
        let has = |part| self.name.contains(part);
        if !has("PLANE") {
            return self.aspects().into_iter().map(|(aspect, _)| (aspect, [SIDE; 2])).collect();
        }
        let chroma = [if has("444") { SIDE } else { SIDE / 2 }, if has("420") { SIDE / 2 } else { SIDE }];
        let planes = [(Aspect::PLANE_0, [SIDE; 2]), (Aspect::PLANE_1, chroma), (Aspect::PLANE_2, chroma)];
        planes[..if has("3PLANE") { 3 } else { 2 }].into()
    }

    fn fill(&self, commands: Commands, [noise, depths]: [vk::Buffer; 2]) {
        let (device, layout, stages) =
            (&commands.gpu.device, vk::ImageLayout::GENERAL, vk::PipelineStageFlags::ALL_COMMANDS);
        let all = self.aspects().into_iter().fold(Aspect::empty(), |all, (aspect, _)| all | aspect);
        let barrier =
            vk::ImageMemoryBarrier::default().image(self.raw).subresource_range(range(all)).new_layout(layout);
        let barrier =
            barrier.src_access_mask(vk::AccessFlags::MEMORY_WRITE).dst_access_mask(vk::AccessFlags::TRANSFER_WRITE);
        call!(device.cmd_pipeline_barrier(commands.raw, stages, stages, Default::default(), &[], &[], &[barrier]));
        for (index, (aspect, [width, height])) in (0..).zip(self.planes()) {
            let region = vk::BufferImageCopy::default()
                .buffer_offset(index * 1024)
                .image_subresource(vk::ImageSubresourceLayers::default().aspect_mask(aspect).layer_count(1))
                .image_extent(vk::Extent3D { width, height, depth: 1 });
            let from = if aspect == Aspect::DEPTH { depths } else { noise };
            call!(device.cmd_copy_buffer_to_image(commands.raw, from, self.raw, layout, &[region]));
            commands.memory_barrier();
        }
    }

    /// With chroma between its pixels where the driver can, so that each pixel has the chroma of its own block.
    fn conversion(&self, gpu: &Gpu, can: Can) -> Option<vk::SamplerYcbcrConversion> {
        let is_between = can.contains(Can::MIDPOINT_CHROMA_SAMPLES);
        let place = if is_between { vk::ChromaLocation::MIDPOINT } else { vk::ChromaLocation::COSITED_EVEN };
        let info = vk::SamplerYcbcrConversionCreateInfo::default().format(self.format);
        let info = info.x_chroma_offset(place).y_chroma_offset(place);
        needs_conversion(self.format).then(|| {
            let conversion = call!(gpu.device.create_sampler_ycbcr_conversion(&info, None));
            gpu.own(conversion, ash::Device::destroy_sampler_ycbcr_conversion)
        })
    }

    fn view(&self, gpu: &Gpu, aspect: Aspect, conversion: Option<vk::SamplerYcbcrConversion>) -> vk::ImageView {
        let mut converting = conversion.map(|it| vk::SamplerYcbcrConversionInfo::default().conversion(it));
        let info = vk::ImageViewCreateInfo::default().image(self.raw).view_type(vk::ImageViewType::TYPE_2D);
        let info = info.format(self.format).subresource_range(range(aspect));
        let info = converting.as_mut().map_or(info, |next| info.push_next(next));
        gpu.own(call!(gpu.device.create_image_view(&info, None)), ash::Device::destroy_image_view)
    }
}

fn range(aspects: Aspect) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default().aspect_mask(aspects).level_count(1).layer_count(1)
}
