//! Reading a multisampled image, which no copy to a buffer can do. It is copied to a twin that a shader may sample,
//! so that the program's image needs no usage but `TRANSFER_SRC`.

use super::Scratch;
use ash::prelude::VkResult;
use ash::vk::{self, AccessFlags as Access, ImageLayout as Layout, PipelineStageFlags as Stage};
use framelight_schema::format::{ASPECT_COLOR, ASPECT_DEPTH};
use framelight_state::image::{ImageInfo, Region};

const SHADERS: [&[u8]; 2] = [
    include_bytes!(concat!(env!("OUT_DIR"), "/samples_u32.spv")),
    include_bytes!(concat!(env!("OUT_DIR"), "/samples_f32.spv")),
];
const DEVICE_MEMORY: &[vk::MemoryPropertyFlags] =
    &[vk::MemoryPropertyFlags::DEVICE_LOCAL, vk::MemoryPropertyFlags::empty()];
const KINDS: [vk::DescriptorType; 2] = [vk::DescriptorType::SAMPLED_IMAGE, vk::DescriptorType::STORAGE_BUFFER];
const GROUP_SIZE: u32 = 64;
const GROUPS_PER_ROW: u32 = 1024;

/// Whether shaders can read this many samples of the twin that such an image gets.
pub fn can_read(info: &ImageInfo, limits: &vk::PhysicalDeviceLimits) -> bool {
    let counts = [
        (info.format.aspect_mask() == ASPECT_COLOR, limits.sampled_image_integer_sample_counts),
        (info.format.has_depth(), limits.sampled_image_depth_sample_counts),
        (info.format.has_stencil(), limits.sampled_image_stencil_sample_counts),
    ];
    counts.iter().all(|(applies, counts)| !applies || counts.as_raw() & info.samples != 0)
}

/// Colour is read as integers of the same size, which keeps every bit.
fn twin_format(info: &ImageInfo) -> vk::Format {
    match info.format.block_size {
        _ if info.format.aspect_mask() != ASPECT_COLOR => vk::Format::from_raw(info.format.value as i32),
        1 => vk::Format::R8_UINT,
        2 => vk::Format::R16_UINT,
        4 => vk::Format::R32_UINT,
        8 => vk::Format::R32G32_UINT,
        _ => vk::Format::R32G32B32A32_UINT,
    }
}

/// All that reading one image takes.
pub struct SampleReader {
    info: ImageInfo,
    twin: vk::Image,
    /// Holds one sample of one layer at a time.
    plane: vk::Buffer,
    layout: vk::PipelineLayout,
    /// For each aspect: its pipeline, and a set for each layer.
    aspects: Vec<(Region, vk::Pipeline, Vec<vk::DescriptorSet>)>,
}

fn layers_of(aspects: u32, first: u32, count: u32) -> vk::ImageSubresourceRange {
    let aspect_mask = vk::ImageAspectFlags::from_raw(aspects);
    vk::ImageSubresourceRange {
        aspect_mask,
        base_mip_level: 0,
        level_count: 1,
        base_array_layer: first,
        layer_count: count,
    }
}

impl SampleReader {
    /// The image is one that [`can_read`] accepts.
    pub fn new(scratch: &mut Scratch, info: &ImageInfo) -> VkResult<Self> {
        let gpu = scratch.gpu.clone();
        let (api, regions) = (&gpu.api, info.regions());
        let plane_size = regions.iter().map(|region| region.size / u64::from(region.layers)).max().unwrap_or(0);
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::TRANSFER_SRC;
        let (plane, _) = scratch.buffer(plane_size.next_multiple_of(4), usage, DEVICE_MEMORY)?;
        let twin_info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(twin_format(info))
            .extent(vk::Extent3D { width: info.extent[0], height: info.extent[1], depth: 1 })
            .mip_levels(1)
            .array_layers(info.layers)
            .samples(vk::SampleCountFlags::from_raw(info.samples))
            .usage(vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST);
        let compute = vk::ShaderStageFlags::COMPUTE;
        let bindings = [0, 1].map(|binding| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding)
                .descriptor_type(KINDS[binding as usize])
                .descriptor_count(1)
                .stage_flags(compute)
        });
        let set_count = info.layers * regions.len() as u32;
        let sizes = KINDS.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: set_count });

        // SAFETY: each call is given what the ones before made, and the scratch goes with the job.
        unsafe {
            let twin = scratch.own(api.create_image(&twin_info, None), ash::Device::destroy_image)?;
            api.bind_image_memory(twin, scratch.allocate(api.get_image_memory_requirements(twin), DEVICE_MEMORY)?, 0)?;
            let set_layout = api
                .create_descriptor_set_layout(&vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings), None);
            let set_layouts = [scratch.own(set_layout, ash::Device::destroy_descriptor_set_layout)?];
            let constants = [vk::PushConstantRange { stage_flags: compute, offset: 0, size: 16 }];
            let layout =
                vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts).push_constant_ranges(&constants);
            let layout =
                scratch.own(api.create_pipeline_layout(&layout, None), ash::Device::destroy_pipeline_layout)?;
            let pool = vk::DescriptorPoolCreateInfo::default().max_sets(set_count).pool_sizes(&sizes);
            let pool = scratch.own(api.create_descriptor_pool(&pool, None), ash::Device::destroy_descriptor_pool)?;

            let mut reader = Self { info: info.clone(), twin, plane, layout, aspects: Vec::new() };
            for region in regions {
                let allocation =
                    vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&set_layouts);
                let sets = (0..info.layers).map(|layer| reader.set(scratch, &allocation, region.aspect.bit, layer));
                let sets = sets.collect::<VkResult<_>>()?;
                let pipeline = reader.pipeline(scratch, SHADERS[usize::from(region.aspect.bit == ASPECT_DEPTH)])?;
                reader.aspects.push((region, pipeline, sets));
            }
            Ok(reader)
        }
    }

    fn pipeline(&self, scratch: &mut Scratch, code: &[u8]) -> VkResult<vk::Pipeline> {
        let gpu = scratch.gpu.clone();
        let words: Vec<u32> = code.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
        // SAFETY: the shader suits the layout.
        unsafe {
            let module = gpu.api.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None);
            let module = scratch.own(module, ash::Device::destroy_shader_module)?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(module)
                .name(c"main");
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout);
            let made = gpu.api.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            scratch.own(made.map(|all| all[0]).map_err(|(_, error)| error), ash::Device::destroy_pipeline)
        }
    }

    fn set(
        &self,
        scratch: &mut Scratch,
        allocation: &vk::DescriptorSetAllocateInfo,
        aspect: u32,
        layer: u32,
    ) -> VkResult<vk::DescriptorSet> {
        let gpu = scratch.gpu.clone();
        let view = vk::ImageViewCreateInfo::default()
            .image(self.twin)
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(twin_format(&self.info))
            .subresource_range(layers_of(aspect, layer, 1));
        // SAFETY: the pool has room for a set for each aspect of each layer.
        unsafe {
            let view = scratch.own(gpu.api.create_image_view(&view, None), ash::Device::destroy_image_view)?;
            let set = gpu.api.allocate_descriptor_sets(allocation)?[0];
            let image = [vk::DescriptorImageInfo::default().image_view(view).image_layout(Layout::GENERAL)];
            let buffer = [vk::DescriptorBufferInfo::default().buffer(self.plane).range(vk::WHOLE_SIZE)];
            let write = |binding: u32| {
                vk::WriteDescriptorSet::default()
                    .dst_set(set)
                    .dst_binding(binding)
                    .descriptor_type(KINDS[binding as usize])
            };
            gpu.api.update_descriptor_sets(&[write(0).image_info(&image), write(1).buffer_info(&buffer)], &[]);
            Ok(set)
        }
    }

    /// Records the reading of `parts`, which say what to copy from `source` and where in `target` its first layer
    /// goes.
    ///
    /// # Safety
    /// The commands are being recorded on a queue with compute, and the source is ready to be copied.
    pub unsafe fn record(
        &self,
        api: &ash::Device,
        commands: vk::CommandBuffer,
        (source, target): (vk::Image, vk::Buffer),
        parts: &[(Layout, vk::BufferImageCopy)],
    ) {
        let stages = Stage::TRANSFER | Stage::COMPUTE_SHADER;
        let written = Access::TRANSFER_WRITE | Access::SHADER_WRITE;
        let memory = vk::MemoryBarrier::default()
            .src_access_mask(written)
            .dst_access_mask(written | Access::TRANSFER_READ | Access::SHADER_READ);
        let ready = vk::ImageMemoryBarrier::default()
            .image(self.twin)
            .new_layout(Layout::GENERAL)
            .dst_access_mask(Access::TRANSFER_WRITE)
            .subresource_range(layers_of(self.info.format.aspect_mask(), 0, self.info.layers));
        // SAFETY: passed on to the caller. A barrier stands between each two steps.
        unsafe {
            let barrier = |images: &[_]| {
                api.cmd_pipeline_barrier(commands, stages, stages, Default::default(), &[memory], &[], images)
            };
            barrier(&[ready]);
            for (layout, part) in parts {
                let layers = part.image_subresource;
                let Some((region, pipeline, sets)) =
                    self.aspects.iter().find(|it| it.0.aspect.bit == layers.aspect_mask.as_raw())
                else {
                    continue;
                };
                let copy =
                    vk::ImageCopy::default().src_subresource(layers).dst_subresource(layers).extent(part.image_extent);
                api.cmd_copy_image(commands, source, *layout, self.twin, Layout::GENERAL, &[copy]);
                barrier(&[]);
                api.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, *pipeline);
                let size = region.size / u64::from(region.layers);
                let word_count = size.div_ceil(4) as u32;
                for plane in 0..layers.layer_count * self.info.samples {
                    let set = sets[(layers.base_array_layer + plane / self.info.samples) as usize];
                    let constants =
                        [plane % self.info.samples, region.aspect.block_size, self.scale(region).to_bits(), word_count];
                    api.cmd_bind_descriptor_sets(commands, vk::PipelineBindPoint::COMPUTE, self.layout, 0, &[set], &[]);
                    let bytes = constants.map(u32::to_le_bytes);
                    api.cmd_push_constants(
                        commands,
                        self.layout,
                        vk::ShaderStageFlags::COMPUTE,
                        0,
                        bytes.as_flattened(),
                    );
                    let groups = word_count.div_ceil(GROUP_SIZE);
                    api.cmd_dispatch(commands, groups.min(GROUPS_PER_ROW), groups.div_ceil(GROUPS_PER_ROW), 1);
                    barrier(&[]);
                    let dst_offset = part.buffer_offset + size * u64::from(plane);
                    api.cmd_copy_buffer(
                        commands,
                        self.plane,
                        target,
                        &[vk::BufferCopy { src_offset: 0, dst_offset, size }],
                    );
                    barrier(&[]);
                }
            }
        }
    }

    fn scale(&self, region: &Region) -> f32 {
        let depth =
            self.info.format.component('D').filter(|depth| region.aspect.bit == ASPECT_DEPTH && depth.bits < 32);
        depth.map_or(0.0, |depth| ((1u32 << depth.bits) - 1) as f32)
    }
}
