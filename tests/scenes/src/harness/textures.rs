//! Textures with mips, layers or depth, in the general layout.

use super::{Gpu, Rgba};
use ash::vk;

pub struct Texture {
    pub raw: vk::Image,
    pub view: vk::ImageView,
}

impl Gpu {
    /// `texel` takes the mip, the layer or slice, x and y.
    pub fn texture(
        &self,
        name: &str,
        kind: vk::ImageViewType,
        [side, depth, mips]: [u32; 3],
        texel: impl Fn(u32, u32, u32, u32) -> Rgba,
    ) -> Texture {
        use vk::ImageUsageFlags as Usage;
        let (format, is_volume) = (vk::Format::R8G8B8A8_UNORM, kind == vk::ImageViewType::TYPE_3D);
        let (slices, layers) = if is_volume { (depth, 1) } else { (1, depth) };
        let is_cube = matches!(kind, vk::ImageViewType::CUBE | vk::ImageViewType::CUBE_ARRAY);
        let (image_type, height) = match kind {
            vk::ImageViewType::TYPE_1D => (vk::ImageType::TYPE_1D, 1),
            vk::ImageViewType::TYPE_3D => (vk::ImageType::TYPE_3D, side),
            _ => (vk::ImageType::TYPE_2D, side),
        };
        let info = super::Image::info(side, format, Usage::SAMPLED | Usage::TRANSFER_DST | Usage::TRANSFER_SRC)
            .flags(if is_cube { vk::ImageCreateFlags::CUBE_COMPATIBLE } else { Default::default() })
            .image_type(image_type)
            .extent(vk::Extent3D { width: side, height, depth: slices });
        let raw = call!(self.device.create_image(&info.mip_levels(mips).array_layers(layers), None)).unwrap();
        let memory = self.allocate(call!(self.device.get_image_memory_requirements(raw)), Default::default());
        call!(self.device.bind_image_memory(raw, memory, 0)).unwrap();
        self.own(Ok(memory), ash::Device::free_memory);
        self.name(self.own(Ok(raw), ash::Device::destroy_image), name);
        let range = vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR);
        let range = range.level_count(mips).layer_count(layers);
        let view =
            vk::ImageViewCreateInfo::default().image(raw).view_type(kind).format(format).subresource_range(range);
        let view = self.own(call!(self.device.create_image_view(&view, None)), ash::Device::destroy_image_view);

        let (mut texels, mut regions) = (Vec::new(), Vec::new());
        for mip in 0..mips {
            let [side, height, slices] = [side, height, slices].map(|length| (length >> mip).max(1));
            let part = vk::ImageSubresourceLayers::default().aspect_mask(range.aspect_mask).mip_level(mip);
            let region = vk::BufferImageCopy::default().buffer_offset(4 * texels.len() as u64);
            let region = region.image_extent(vk::Extent3D { width: side, height, depth: slices });
            regions.push(region.image_subresource(part.layer_count(layers)));
            texels.extend(
                (0..side * height * slices * layers)
                    .map(|at| texel(mip, at / side / height, at % side, at / side % height)),
            );
        }
        let (staging, layout) =
            (self.buffer("staging", vk::BufferUsageFlags::TRANSFER_SRC, &texels), vk::ImageLayout::GENERAL);
        let image = super::Image { raw, view, memory, format, size: side, layout: Default::default() };
        self.run_now(|commands| {
            commands.transition_range(&image, range, layout);
            call!(self.device.cmd_copy_buffer_to_image(commands.raw, staging.raw, raw, layout, &regions));
            commands.memory_barrier();
        });
        Texture { raw, view }
    }

    /// It may use every mip.
    pub fn sampler(&self, filter: vk::Filter, address: vk::SamplerAddressMode) -> vk::Sampler {
        let info = vk::SamplerCreateInfo::default().mag_filter(filter).min_filter(filter).max_lod(vk::LOD_CLAMP_NONE);
        let info = info.address_mode_u(address).address_mode_v(address).address_mode_w(address);
        let info = info.mipmap_mode(vk::SamplerMipmapMode::from_raw(filter.as_raw()));
        self.own(call!(self.device.create_sampler(&info, None)), ash::Device::destroy_sampler)
    }
}
