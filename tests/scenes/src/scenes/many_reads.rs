//! One draw to `color` that reads textures of noise in each of the ways that `many_reads.frag` lists. The last of
//! `planes` is a null descriptor.
//!
//! Then 4,4 to 14,11 of `first` is blitted, with a linear filter and mirrored, to the top half of `moved`. From 1,2 of
//! layer 2 of `pile`, 6×6 texels are copied to 10,40.

use super::SIZE;
use crate::Options;
use crate::harness::layouts::binding;
use crate::harness::{BLACK, Gpu, Graphics, Needs, Quad, Stage, Target};
use ash::vk::{self, DescriptorType as Type, ImageViewType as Kind, SamplerAddressMode as Address};

pub fn run(options: &Options) {
    let mut nulls = vk::PhysicalDeviceRobustness2FeaturesEXT::default().null_descriptor(true);
    let needs = Needs {
        extensions: &[vk::EXT_ROBUSTNESS2_NAME],
        features: vk::PhysicalDeviceFeatures::default().shader_sampled_image_array_dynamic_indexing(true),
        vulkan13: vk::PhysicalDeviceVulkan13Features::default().robust_image_access(true),
        more: vec![&mut nulls],
        ..Needs::default()
    };
    let gpu = Gpu::new(options, needs);
    let (color, moved) = (gpu.color_image("color", SIZE), gpu.color_image("moved", SIZE));
    let noise = |name: &str, kind, shape| {
        let seed = |mip, layer, x, y| {
            [name.len() as u32, mip, layer, x, y].into_iter().fold(0, |all, it| all * 64 + u64::from(it))
        };
        gpu.texture(name, kind, shape, |mip, layer, x, y| {
            fastrand::Rng::with_seed(seed(mip, layer, x, y)).u32(..).to_le_bytes()
        })
    };
    let [first, second] = ["first", "second"].map(|name| noise(name, Kind::TYPE_2D, [16, 1, 5]));
    let (pile, volume) = (noise("pile", Kind::TYPE_2D_ARRAY, [8, 3, 1]), noise("volume", Kind::TYPE_3D, [8, 4, 1]));
    let cube = noise("cube", Kind::CUBE, [4, 6, 1]);

    let view = |image_view| vk::DescriptorImageInfo {
        image_view,
        image_layout: vk::ImageLayout::GENERAL,
        ..Default::default()
    };
    let linear = [Address::REPEAT, Address::MIRRORED_REPEAT, Address::CLAMP_TO_EDGE, Address::CLAMP_TO_BORDER];
    let samplers =
        [(vk::Filter::NEAREST, Address::REPEAT)].into_iter().chain(linear.map(|it| (vk::Filter::LINEAR, it)));
    let samplers =
        samplers.map(|(filter, address)| vk::DescriptorImageInfo::default().sampler(gpu.sampler(filter, address)));
    let contents = [
        (Type::SAMPLED_IMAGE, [first.view, second.view, vk::ImageView::null()].map(view).to_vec()),
        (Type::SAMPLER, samplers.collect()),
        (Type::SAMPLED_IMAGE, vec![view(pile.view)]),
        (Type::SAMPLED_IMAGE, vec![view(volume.view)]),
        (Type::SAMPLED_IMAGE, vec![view(cube.view)]),
    ];
    let bindings: Vec<_> = (0..).zip(&contents).map(|(at, (kind, all))| binding(at, *kind, all.len() as u32)).collect();
    let set_layout = gpu.set_layout(vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings));
    let set = gpu.allocate_set(set_layout, &bindings, Default::default(), None);
    for (at, (kind, all)) in (0..).zip(&contents) {
        let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(at).descriptor_type(*kind);
        call!(gpu.device.update_descriptor_sets(&[write.image_info(all)], &[]));
    }
    let (target, layout) = (Target::new(&gpu, &color, None, Some(BLACK)), gpu.layout(&[set_layout]));
    let graphics = Graphics { fragment: spirv!("many_reads.frag"), layout: Some(layout), ..Graphics::default() };
    let pipeline = gpu.graphics_pipeline("reader", &target, graphics);

    let (at, part) = (|x, y, z| vk::Offset3D { x, y, z }, vk::ImageSubresourceLayers::default().layer_count(1));
    let part = part.aspect_mask(vk::ImageAspectFlags::COLOR);
    let blit = vk::ImageBlit::default().src_subresource(part).dst_subresource(part);
    let blit = blit.src_offsets([at(4, 4, 0), at(14, 11, 1)]).dst_offsets([at(64, 0, 0), at(0, 32, 1)]);
    let copy = vk::ImageCopy::default().src_subresource(part.base_array_layer(2)).dst_subresource(part);
    let copy =
        copy.src_offset(at(1, 2, 0)).dst_offset(at(10, 40, 0)).extent(vk::Extent3D { width: 6, height: 6, depth: 1 });

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let (commands, from, to) = (frame.commands, vk::ImageLayout::GENERAL, vk::ImageLayout::TRANSFER_DST_OPTIMAL);
        target.pass(commands, || {
            commands.use_set(layout, set, &[]);
            commands.draw_quad(&pipeline, None, Quad::covering(&color, BLACK));
        });
        commands.clear(&moved, BLACK);
        commands.memory_barrier();
        call!(gpu.device.cmd_blit_image(commands.raw, first.raw, from, moved.raw, to, &[blit], vk::Filter::LINEAR));
        commands.memory_barrier();
        call!(gpu.device.cmd_copy_image(commands.raw, pile.raw, from, moved.raw, to, &[copy]));
        stage.end(&frame);
    }
}
