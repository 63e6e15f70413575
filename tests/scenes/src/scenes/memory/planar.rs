//! Two 4:2:0 images, sampled through a conversion that leaves values as they are: `color` has Cr, Y and Cb.
//!
//! Its top half shows `two planes`, and its bottom half `three planes`, each of whose planes has memory and barriers of
//! its own. In both, Y at X,Y is X+Y and Cb is 60. Cr is 0 in the first, and frame N makes it N in the second.

use super::*;
use crate::Options;
use crate::harness::{Needs, Stage};
use vk::{ImageAspectFlags as Aspect, ImageLayout as Layout, ImageUsageFlags as Use};

const PLANES: [Aspect; 3] = [Aspect::PLANE_0, Aspect::PLANE_1, Aspect::PLANE_2];
const CHROMA_TEXELS: usize = (SIZE * SIZE / 4) as usize;

pub fn run(options: &Options) {
    let mut feature = vk::PhysicalDeviceSamplerYcbcrConversionFeatures::default().sampler_ycbcr_conversion(true);
    let gpu = Gpu::new(options, Needs { more: vec![&mut feature], ..Needs::default() });
    let (device, color) = (&gpu.device, gpu.color_image("color", SIZE));
    let formats = [vk::Format::G8_B8R8_2PLANE_420_UNORM, vk::Format::G8_B8_R8_3PLANE_420_UNORM];
    let two = create(&gpu, "two planes", formats[0], &[]);
    let three = create(&gpu, "three planes", formats[1], &PLANES);
    let bytes = |bytes: &[u8]| gpu.buffer("staging", Usage::TRANSFER_SRC, bytes);
    let luma = bytes(&(0..SIZE * SIZE).map(|at| (at % SIZE + at / SIZE) as u8).collect::<Vec<_>>());
    let (both, blue, red) =
        (bytes(&[60, 0].repeat(CHROMA_TEXELS)), bytes(&[60; CHROMA_TEXELS]), bytes(&[0; CHROMA_TEXELS]));
    let upload = |commands: Commands, from, image, plane: usize| {
        let side = if plane == 0 { SIZE } else { SIZE / 2 };
        let region = vk::BufferImageCopy::default().image_subresource(FIRST_LAYER.aspect_mask(PLANES[plane]));
        let regions = [region.image_extent(vk::Extent3D { width: side, height: side, depth: 1 })];
        call!(device.cmd_copy_buffer_to_image(commands.raw, from, image, Layout::GENERAL, &regions));
    };
    gpu.run_now(|commands| {
        move_aspects(commands, two, Aspect::COLOR, Layout::UNDEFINED, Layout::GENERAL);
        upload(commands, luma.raw, two, 0);
        upload(commands, both.raw, two, 1);
        for (plane, from) in [&luma, &blue, &red].into_iter().enumerate() {
            move_aspects(commands, three, PLANES[plane], Layout::UNDEFINED, Layout::GENERAL);
            upload(commands, from.raw, three, plane);
        }
    });
    let target = Target::new(&gpu, &color, None, Some(BLACK));
    let halves = [(two, formats[0], 0), (three, formats[1], SIZE / 2)].map(|(image, format, top)| {
        let set = converting_set(&gpu, image, format);
        let graphics = Graphics { fragment: spirv!("stretch.frag"), set: Some(&set), ..Graphics::default() };
        (gpu.graphics_pipeline("convert", &target, graphics), set, Quad::new(&color, [0, top, SIZE, top + 32], BLACK))
    });

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        red.write(0, &[frame.number as u8; CHROMA_TEXELS]);
        move_aspects(commands, three, Aspect::PLANE_2, Layout::UNDEFINED, Layout::GENERAL);
        upload(commands, red.raw, three, 2);
        commands.memory_barrier();
        target.pass(commands, || halves.iter().for_each(|(it, set, quad)| commands.draw_quad(it, Some(set), *quad)));
        stage.end(&frame);
    }
}

/// `disjoint` has all its planes, or none.
fn create(gpu: &Gpu, name: &str, format: vk::Format, disjoint: &[Aspect]) -> vk::Image {
    let flags = if disjoint.is_empty() { Default::default() } else { vk::ImageCreateFlags::DISJOINT };
    let info = Image::info(SIZE, format, Use::SAMPLED | Use::TRANSFER_DST).flags(flags);
    let image = gpu.own(call!(gpu.device.create_image(&info, None)), ash::Device::destroy_image);
    gpu.name(image, name);
    let memory_for = |needs| gpu.own(Ok(gpu.allocate(needs, Flags::DEVICE_LOCAL)), ash::Device::free_memory);
    if disjoint.is_empty() {
        let memory = memory_for(call!(gpu.device.get_image_memory_requirements(image)));
        call!(gpu.device.bind_image_memory(image, memory, 0)).unwrap();
        return image;
    }
    let mut planes: Vec<_> =
        disjoint.iter().map(|it| vk::BindImagePlaneMemoryInfo::default().plane_aspect(*it)).collect();
    let binds = planes.iter_mut().map(|plane| {
        let mut asked = vk::ImagePlaneMemoryRequirementsInfo::default().plane_aspect(plane.plane_aspect);
        let query = vk::ImageMemoryRequirementsInfo2::default().image(image).push_next(&mut asked);
        let mut needs = vk::MemoryRequirements2::default();
        call!(gpu.device.get_image_memory_requirements2(&query, &mut needs));
        vk::BindImageMemoryInfo::default().image(image).memory(memory_for(needs.memory_requirements)).push_next(plane)
    });
    let binds: Vec<_> = binds.collect();
    call!(gpu.device.bind_image_memory2(&binds)).unwrap();
    image
}

fn converting_set(gpu: &Gpu, image: vk::Image, format: vk::Format) -> Set {
    let (device, properties) =
        (&gpu.device, call!(gpu.instance.get_physical_device_format_properties(gpu.physical, format)));
    let is_cosited = properties.optimal_tiling_features.contains(vk::FormatFeatureFlags::COSITED_CHROMA_SAMPLES);
    let place = if is_cosited { vk::ChromaLocation::COSITED_EVEN } else { vk::ChromaLocation::MIDPOINT };
    let info =
        vk::SamplerYcbcrConversionCreateInfo::default().format(format).x_chroma_offset(place).y_chroma_offset(place);
    let conversion = call!(device.create_sampler_ycbcr_conversion(&info, None));
    let conversion = gpu.own(conversion, ash::Device::destroy_sampler_ycbcr_conversion);
    let converting = || vk::SamplerYcbcrConversionInfo::default().conversion(conversion);
    let (clamp, mut of_sampler, mut of_view) = (vk::SamplerAddressMode::CLAMP_TO_EDGE, converting(), converting());
    let sampler = vk::SamplerCreateInfo::default().address_mode_u(clamp).address_mode_v(clamp).address_mode_w(clamp);
    let sampler =
        gpu.own(call!(device.create_sampler(&sampler.push_next(&mut of_sampler), None)), ash::Device::destroy_sampler);
    let range = vk::ImageSubresourceRange::default().aspect_mask(Aspect::COLOR).level_count(1).layer_count(1);
    let view = vk::ImageViewCreateInfo::default().image(image).view_type(vk::ImageViewType::TYPE_2D).format(format);
    let view = call!(device.create_image_view(&view.subresource_range(range).push_next(&mut of_view), None));
    gpu.image_set(gpu.own(view, ash::Device::destroy_image_view), Some(sampler))
}
