//! One draw to a `color` of 32-bit floats. Each pair of columns reads in one of the ways that `image_instructions.frag`
//! lists, and the last two of those read out of range.
//!
//! The textures hold noise, `shadow` a depth of 0.5, and `samples` 51,102,153,255. Word N of `counting` is N. Its two
//! views have 64 words from word 128 on, and as a storage buffer it has 20,000 from word 64 and a dynamic offset of as
//! many words on.

use super::SIZE;
use crate::Options;
use crate::harness::layouts::binding;
use crate::harness::{BLACK, Gpu, Graphics, Image, Needs, Quad, Stage, Target};
use ash::vk::{self, DescriptorType as Type, ImageUsageFlags as Usage, ImageViewType as Kind};

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

pub fn run(options: &Options) {
    let features = vk::PhysicalDeviceFeatures::default().image_cube_array(true).shader_image_gather_extended(true);
    let vulkan13 = vk::PhysicalDeviceVulkan13Features::default().robust_image_access(true);
    let gpu = Gpu::new(options, Needs { features: features.robust_buffer_access(true), vulkan13, ..Needs::default() });
    let color = gpu.image("color", SIZE, vk::Format::R32G32B32A32_SFLOAT, Usage::COLOR_ATTACHMENT);

    let combined = [Type::COMBINED_IMAGE_SAMPLER; 7];
    let others = [Type::STORAGE_IMAGE, Type::UNIFORM_TEXEL_BUFFER, Type::STORAGE_TEXEL_BUFFER];
    let kinds = combined.into_iter().chain(others).chain([Type::STORAGE_BUFFER_DYNAMIC]);
    let bindings: Vec<_> = (0..).zip(kinds).map(|(at, kind)| binding(at, kind, 1)).collect();
    let set_layout = gpu.set_layout(vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings));
    let set = gpu.allocate_set(set_layout, &bindings, Default::default(), None);
    let to = |at: usize| {
        let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(at as u32);
        write.descriptor_type(bindings[at].descriptor_type)
    };
    let update = |write: vk::WriteDescriptorSet| call!(gpu.device.update_descriptor_sets(&[write], &[]));
    for (at, (image_view, sampler)) in images(&gpu).into_iter().enumerate() {
        update(to(at).image_info(&[vk::DescriptorImageInfo { sampler, image_view, image_layout: GENERAL }]));
    }
    let usage = vk::BufferUsageFlags::UNIFORM_TEXEL_BUFFER | vk::BufferUsageFlags::STORAGE_TEXEL_BUFFER;
    let words: Vec<u32> = (0..32_768).collect();
    let counting = gpu.buffer("counting", usage | vk::BufferUsageFlags::STORAGE_BUFFER, &words);
    let view = vk::BufferViewCreateInfo::default().buffer(counting.raw).format(vk::Format::R32_UINT);
    let view = call!(gpu.device.create_buffer_view(&view.offset(512).range(256), None));
    let view = [gpu.own(view, ash::Device::destroy_buffer_view)];
    [8, 9].into_iter().for_each(|at| update(to(at).texel_buffer_view(&view)));
    update(to(10).buffer_info(&[vk::DescriptorBufferInfo { buffer: counting.raw, offset: 256, range: 80_000 }]));

    let (target, layout) = (Target::new(&gpu, &color, None, Some(BLACK)), gpu.layout(&[set_layout]));
    let fragment = spirv!("image_instructions.frag");
    let pipeline =
        gpu.graphics_pipeline("reader", &target, Graphics { fragment, layout: Some(layout), ..Graphics::default() });
    let mut stage = Stage::new(&gpu, options, None, 1);
    while let Some(frame) = stage.begin() {
        target.pass(frame.commands, || {
            frame.commands.use_set(layout, set, &[256]);
            frame.commands.draw_quad(&pipeline, None, Quad::covering(&color, BLACK));
        });
        stage.end(&frame);
    }
}

/// By binding, all in the general layout.
fn images(gpu: &Gpu) -> Vec<(vk::ImageView, vk::Sampler)> {
    let noise = |parts: [u32; 4]| {
        let seed = parts.into_iter().fold(0, |all, it| all * 64 + u64::from(it));
        fastrand::Rng::with_seed(seed).u32(..).to_le_bytes()
    };
    let textures = [
        ("plane", Kind::TYPE_2D, [16, 1, 5]),
        ("line", Kind::TYPE_1D, [8, 1, 1]),
        ("pile", Kind::TYPE_2D_ARRAY, [8, 3, 1]),
        ("volume", Kind::TYPE_3D, [8, 4, 1]),
        ("cubes", Kind::CUBE_ARRAY, [4, 12, 1]),
    ];
    let linear = gpu.sampler(vk::Filter::LINEAR, vk::SamplerAddressMode::REPEAT);
    let textures = textures.map(|(name, kind, shape)| {
        (gpu.texture(name, kind, shape, |mip, layer, x, y| noise([mip, layer, x, y])).view, linear)
    });

    let usage = Usage::SAMPLED | Usage::TRANSFER_DST;
    let shadow = gpu.image("shadow", 4, vk::Format::D32_SFLOAT, usage);
    let samples = Image::info(4, vk::Format::R8G8B8A8_UNORM, usage).samples(vk::SampleCountFlags::TYPE_4);
    let samples = gpu.special_image("samples", samples);
    let stored = gpu.image("stored", 4, vk::Format::R8G8B8A8_SINT, usage | Usage::STORAGE);
    gpu.upload(&stored, |x, y| noise([0, 0, x, y]));
    gpu.run_now(|commands| {
        commands.clear(&samples, [51, 102, 153, 255]);
        [&shadow, &samples, &stored].into_iter().for_each(|image| commands.transition(image, GENERAL));
        let depth = vk::ClearDepthStencilValue::default().depth(0.5);
        call!(gpu.device.cmd_clear_depth_stencil_image(commands.raw, shadow.raw, GENERAL, &depth, &[shadow.range()]));
        commands.memory_barrier();
    });
    let comparing = vk::SamplerCreateInfo::default().compare_enable(true).compare_op(vk::CompareOp::LESS);
    let comparing = gpu.own(call!(gpu.device.create_sampler(&comparing, None)), ash::Device::destroy_sampler);
    let others = [(shadow.view, comparing), (samples.view, linear), (stored.view, vk::Sampler::null())];
    textures.into_iter().chain(others).collect()
}
