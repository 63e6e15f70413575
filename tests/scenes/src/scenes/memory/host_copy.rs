//! Textures that only the host copies to and transitions. In frame N, stripe S of `color` is N,S,200, but for the
//! first, which is 0,0,200.
//!
//! | Stripe | Its texture |
//! |---|---|
//! | 0 | `early` is filled at the start, and made white just after frame `--at`, while the save runs |
//! | 1 | `rows` starts black; each frame the stripe alone is copied to it, from rows that are longer than it is wide |
//! | 2 | `copied` gets a copy of another image |
//! | 3 | `opaque` gets another image's bytes in the driver's own order, with `MEMCPY` |

use super::*;
use crate::Options;
use crate::harness::{Needs, Stage};
use ash::ext::host_image_copy;
use vk::{ImageLayout as Layout, ImageUsageFlags as Usage};

const ALL: vk::Extent3D = vk::Extent3D { width: SIZE, height: SIZE, depth: 1 };

pub fn run(options: &Options) {
    let mut feature = vk::PhysicalDeviceHostImageCopyFeaturesEXT::default().host_image_copy(true);
    let needs = Needs { extensions: &[host_image_copy::NAME], more: vec![&mut feature], ..Needs::default() };
    let gpu = Gpu::new(options, needs);
    let (host, color) = (host_image_copy::Device::new(&gpu.instance, &gpu.device), gpu.color_image("color", SIZE));
    let [early, rows, copied, opaque, source] = ["early", "rows", "copied", "opaque", "source"]
        .map(|name| gpu.image(name, SIZE, color.format, Usage::SAMPLED | Usage::HOST_TRANSFER_EXT));
    let transition = |image: &Image, layout| {
        let info = vk::HostImageLayoutTransitionInfoEXT::default().image(image.raw).subresource_range(image.range());
        call!(host.transition_image_layout(&[info.old_layout(image.layout.replace(layout)).new_layout(layout)]))
            .unwrap();
    };
    let write = |image: &Image, flags, region: vk::MemoryToImageCopyEXT| {
        transition(image, Layout::GENERAL);
        let info = vk::CopyMemoryToImageInfoEXT::default().dst_image(image.raw).dst_image_layout(Layout::GENERAL);
        call!(host.copy_memory_to_image(&info.flags(flags).regions(&[region.image_subresource(FIRST_LAYER)]))).unwrap();
    };
    let whole =
        |texels: &[Rgba]| vk::MemoryToImageCopyEXT::default().host_pointer(texels.as_ptr().cast()).image_extent(ALL);
    let fill = |image: &Image, color| write(image, Default::default(), whole(&[color; (SIZE * SIZE) as usize]));
    fill(&early, stripe_color(0, 0));
    fill(&rows, BLACK);
    transition(&early, Layout::SHADER_READ_ONLY_OPTIMAL);
    let stripes = Stripes::of_textures(&gpu, &color, &[&early, &rows, &copied, &opaque]);

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let texel = |at: u32| if at % 11 < STRIPE { stripe_color(frame.number, 1) } else { [255; 4] };
        let padded: Vec<Rgba> = (0..11 * SIZE).map(texel).collect();
        let stripe = whole(&padded).memory_row_length(11).image_offset(vk::Offset3D::default().x(STRIPE as i32));
        write(&rows, Default::default(), stripe.image_extent(ALL.width(STRIPE)));

        fill(&source, stripe_color(frame.number, 2));
        transition(&copied, Layout::GENERAL);
        let regions = [vk::ImageCopy2::default().src_subresource(FIRST_LAYER).dst_subresource(FIRST_LAYER).extent(ALL)];
        let info = vk::CopyImageToImageInfoEXT::default().src_image(source.raw).src_image_layout(Layout::GENERAL);
        let info = info.dst_image(copied.raw).dst_image_layout(Layout::GENERAL).regions(&regions);
        call!(host.copy_image_to_image(&info)).unwrap();

        fill(&source, stripe_color(frame.number, 3));
        let (mut size, first) = (vk::SubresourceHostMemcpySizeEXT::default(), vk::ImageSubresource::default());
        let first = vk::ImageSubresource2EXT::default().image_subresource(first.aspect_mask(FIRST_LAYER.aspect_mask));
        let mut layout = vk::SubresourceLayout2EXT::default().push_next(&mut size);
        call!(host.get_image_subresource_layout2(source.raw, &first, &mut layout));
        let mut bytes = vec![BLACK; size.size.div_ceil(4) as usize];
        let region = vk::ImageToMemoryCopyEXT::default().host_pointer(bytes.as_mut_ptr().cast());
        let regions = [region.image_subresource(FIRST_LAYER).image_extent(ALL)];
        let info = vk::CopyImageToMemoryInfoEXT::default().src_image(source.raw).src_image_layout(Layout::GENERAL);
        call!(host.copy_image_to_memory(&info.flags(vk::HostImageCopyFlagsEXT::MEMCPY).regions(&regions))).unwrap();
        write(&opaque, vk::HostImageCopyFlagsEXT::MEMCPY, whole(&bytes));

        [&rows, &copied, &opaque].into_iter().for_each(|image| transition(image, Layout::SHADER_READ_ONLY_OPTIMAL));
        stripes.draw(frame.commands);
        stage.end(&frame);
        if frame.number == options.at {
            gpu.wait_idle();
            fill(&early, [255; 4]);
            transition(&early, Layout::SHADER_READ_ONLY_OPTIMAL);
        }
    }
}
