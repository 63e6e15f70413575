//! Descriptor buffers. Every descriptor is fetched once, before frame 0, and only copied after that.
//!
//! A draw's red comes from a uniform, its green from the second of two sampled images through an embedded sampler, and
//! its blue is the sum of a texel buffer (1), a combined image sampler (2) and the first image through a plain sampler
//! (4). Each frame the host points the uniform at `tint`'s first red (51) in even frames and its second (102) in odd
//! ones. Three draws follow, from the top, 16 rows each:
//!
//! - `host` uses the host's set, with the image `dim` (green 60).
//! - `copied` uses a copy that the GPU makes of that set.
//! - `replaced` uses the same bound copy, after the GPU has put the image `bright` (green 200) in it.
//!
//! A dispatch adds 1 to word 64 of `sums` as a storage buffer, 2 to word 128 as a storage texel buffer, and 3 to the
//! one texel of the storage image `marks`.

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Commands, Gpu, Graphics, Image, Needs, Quad, Rgba, Stage, Target, normalised};
use ash::vk::{self, BufferUsageFlags as Usage, DescriptorDataEXT as Data, DescriptorType as Type};

/// Where things lie in the buffer `descriptors`.
const HOST_SET: u64 = 0;
const COPIED_SET: u64 = 4096;
const COMPUTE_SET: u64 = 8192;
const SPARE: u64 = 12288;

const MUTABLE_TYPES: [Type; 2] = [Type::STORAGE_BUFFER, Type::SAMPLED_IMAGE];
const COMPUTE_BINDINGS: [(Type, u32); 3] =
    [(Type::STORAGE_BUFFER, 1), (Type::STORAGE_TEXEL_BUFFER, 1), (Type::STORAGE_IMAGE, 1)];

pub fn run(options: &Options) {
    run_with(options, Type::SAMPLED_IMAGE);
}

/// The two sampled images are in an array of mutable descriptors.
pub fn run_mutable(options: &Options) {
    run_with(options, Type::MUTABLE_EXT);
}

fn run_with(options: &Options, images: Type) {
    let mut addresses = vk::PhysicalDeviceBufferDeviceAddressFeatures::default().buffer_device_address(true);
    let mut buffers = vk::PhysicalDeviceDescriptorBufferFeaturesEXT::default().descriptor_buffer(true);
    let mut mutable = vk::PhysicalDeviceMutableDescriptorTypeFeaturesEXT::default().mutable_descriptor_type(true);
    let extensions = &[ash::ext::descriptor_buffer::NAME, ash::ext::mutable_descriptor_type::NAME];
    let vulkan13 = vk::PhysicalDeviceVulkan13Features::default().synchronization2(true);
    let mut needs =
        Needs { extensions: &extensions[..1], vulkan13, more: vec![&mut addresses, &mut buffers], ..Needs::default() };
    if images == Type::MUTABLE_EXT {
        needs.extensions = extensions;
        needs.more.push(&mut mutable);
    }
    let gpu = Gpu::new(options, needs);
    let driver = Driver::new(&gpu);
    let color = gpu.color_image("color", SIZE);
    let (clearing, loading) = (Target::new(&gpu, &color, None, Some(BLACK)), Target::new(&gpu, &color, None, None));

    let addressed = Usage::SHADER_DEVICE_ADDRESS;
    let tint = gpu.buffer("tint", addressed | Usage::UNIFORM_BUFFER, &[normalised([51; 4]); 32]);
    tint.write(256, &normalised([102; 4]));
    let texels = gpu.buffer("texels", addressed | Usage::UNIFORM_TEXEL_BUFFER, &[[0u8, 0, 1, 0]; 4]);
    let sums = gpu.buffer("sums", addressed | Usage::STORAGE_BUFFER | Usage::STORAGE_TEXEL_BUFFER, &[0u32; 192]);
    let [dim, bright, blue] = [("dim", [0, 60, 2, 0]), ("bright", [0, 200, 0, 0]), ("blue", [0, 0, 4, 0])]
        .map(|it| texture(&gpu, it.0, it.1));
    let marks =
        gpu.image("marks", 1, vk::Format::R32_UINT, vk::ImageUsageFlags::STORAGE | vk::ImageUsageFlags::TRANSFER_DST);
    gpu.run_now(|commands| {
        commands.clear(&marks, [0; 4]);
        commands.transition(&marks, vk::ImageLayout::GENERAL);
    });
    let sampler = gpu.own(call!(gpu.device.create_sampler(&Default::default(), None)), ash::Device::destroy_sampler);

    let draw_bindings = [
        (Type::UNIFORM_BUFFER, 1),
        (images, 2),
        (Type::UNIFORM_TEXEL_BUFFER, 1),
        (Type::COMBINED_IMAGE_SAMPLER, 1),
        (Type::SAMPLER, 1),
    ];
    let (draw_set, compute_set) = (driver.set_layout(&draw_bindings, &[]), driver.set_layout(&COMPUTE_BINDINGS, &[]));
    let draw_layout = driver.gpu.layout(&[driver.set_layout(&[(Type::SAMPLER, 1)], &[sampler]), draw_set]);
    let (flags, fragment) = (vk::PipelineCreateFlags::DESCRIPTOR_BUFFER_EXT, spirv!("stored_set.frag"));
    let graphics = Graphics { fragment, layout: Some(draw_layout), flags, ..Graphics::default() };
    let draw = gpu.graphics_pipeline("draw", &clearing, graphics);
    let compute_layout = driver.gpu.layout(&[compute_set]);
    let compute = driver.compute_pipeline(spirv!("stored_set.comp"), compute_layout);

    let usage = addressed | Usage::RESOURCE_DESCRIPTOR_BUFFER_EXT | Usage::SAMPLER_DESCRIPTOR_BUFFER_EXT;
    let usage = usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
    let descriptors = gpu.buffer("descriptors", usage, &[0u8; 16384]);
    // So that the sets name another buffer than the first.
    let unused = gpu.buffer("unused", usage, &[0u8; 256]);
    let range = |kind, buffer, offset, format| driver.buffer(kind, gpu.address_of(buffer) + offset, format);
    let image = |kind, image: &Image| {
        let info = vk::DescriptorImageInfo { sampler, image_view: image.view, image_layout: image.layout.get() };
        driver.fetch(kind, Data { p_sampled_image: &info })
    };
    let (plain, words) = (vk::Format::UNDEFINED, vk::Format::R32_UINT);
    let tints = [0, 256].map(|offset| range(Type::UNIFORM_BUFFER, tint.raw, offset, plain));
    let bright = image(Type::SAMPLED_IMAGE, &bright);
    let stride =
        bright.len().max(if images == Type::MUTABLE_EXT { driver.sizes.storage_buffer_descriptor_size } else { 0 })
            as u64;
    let [drawn, computed] = [(HOST_SET, draw_set), (COMPUTE_SET, compute_set)].map(|(start, layout)| {
        let api = &driver.api;
        move |binding| start + call!(api.get_descriptor_set_layout_binding_offset(layout, binding))
    });
    for (offset, bytes) in [
        (drawn(1), image(Type::SAMPLED_IMAGE, &blue)),
        (drawn(1) + stride, image(Type::SAMPLED_IMAGE, &dim)),
        (drawn(2), range(Type::UNIFORM_TEXEL_BUFFER, texels.raw, 0, vk::Format::R8G8B8A8_UNORM)),
        (drawn(3), image(Type::COMBINED_IMAGE_SAMPLER, &dim)),
        (drawn(4), driver.fetch(Type::SAMPLER, Data { p_sampler: &sampler })),
        (computed(0), range(Type::STORAGE_BUFFER, sums.raw, 256, plain)),
        (computed(1), range(Type::STORAGE_TEXEL_BUFFER, sums.raw, 512, words)),
        (computed(2), image(Type::STORAGE_IMAGE, &marks)),
        (SPARE, bright.clone()),
    ] {
        descriptors.write(offset as usize, &bytes);
    }

    // Lavapipe crashes when it samples with an embedded sampler, so there the shader passes that by.
    let device = call!(gpu.instance.get_physical_device_properties(gpu.physical));
    let can_embed = device.device_type != vk::PhysicalDeviceType::CPU;

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        descriptors.write(drawn(0) as usize, &tints[frame.number as usize % 2]);
        let (commands, api, graphics) = (frame.commands, &driver.api, vk::PipelineBindPoint::GRAPHICS);
        call!(api.cmd_bind_descriptor_buffer_embedded_samplers(commands.raw, graphics, draw_layout, 0));
        let bindings = [unused.raw, descriptors.raw]
            .map(|it| vk::DescriptorBufferBindingInfoEXT::default().address(gpu.address_of(it)).usage(usage));
        call!(api.cmd_bind_descriptor_buffers(commands.raw, &bindings));
        let point_at = |point, layout, set, offset| {
            call!(api.cmd_set_descriptor_buffer_offsets(commands.raw, point, layout, set, &[1], &[offset]));
        };
        let copy = |src_offset, dst_offset, size| {
            let region = vk::BufferCopy { src_offset, dst_offset, size };
            commands.memory_barrier();
            call!(gpu.device.cmd_copy_buffer(commands.raw, descriptors.raw, descriptors.raw, &[region]));
            await_descriptors(commands);
        };
        let band = |target: &Target, label, top| {
            let quad = Quad { work: can_embed.into(), ..Quad::new(&color, [0, top, SIZE, top + 16], BLACK) };
            target.pass(commands, || commands.labelled(label, || commands.draw_quad(&draw, None, quad)));
        };
        commands.memory_barrier();
        call!(gpu.device.cmd_bind_pipeline(commands.raw, vk::PipelineBindPoint::COMPUTE, compute));
        point_at(vk::PipelineBindPoint::COMPUTE, compute_layout, 0, COMPUTE_SET);
        call!(gpu.device.cmd_dispatch(commands.raw, 1, 1, 1));

        point_at(graphics, draw_layout, 1, HOST_SET);
        band(&clearing, "host", 0);
        point_at(graphics, draw_layout, 1, COPIED_SET);
        copy(HOST_SET, COPIED_SET, 4096);
        band(&loading, "copied", 16);
        copy(SPARE, COPIED_SET + drawn(1) + stride, stride);
        band(&loading, "replaced", 32);
        stage.end(&frame);
    }
}

fn texture(gpu: &Gpu, name: &str, color: Rgba) -> Image {
    let image = gpu.unowned_texture(name, 1, None);
    gpu.own_image(&image);
    gpu.upload(&image, |_, _| color);
    image
}

fn await_descriptors(commands: Commands) {
    let barriers = [vk::MemoryBarrier2::default()
        .src_stage_mask(vk::PipelineStageFlags2::TRANSFER)
        .src_access_mask(vk::AccessFlags2::TRANSFER_WRITE)
        .dst_stage_mask(vk::PipelineStageFlags2::FRAGMENT_SHADER)
        .dst_access_mask(vk::AccessFlags2::DESCRIPTOR_BUFFER_READ_EXT)];
    let dependency = vk::DependencyInfo::default().memory_barriers(&barriers);
    call!(commands.gpu.device.cmd_pipeline_barrier2(commands.raw, &dependency));
}

struct Driver<'a> {
    gpu: &'a Gpu,
    api: ash::ext::descriptor_buffer::Device,
    sizes: vk::PhysicalDeviceDescriptorBufferPropertiesEXT<'static>,
}

impl<'a> Driver<'a> {
    fn new(gpu: &'a Gpu) -> Self {
        let mut sizes = vk::PhysicalDeviceDescriptorBufferPropertiesEXT::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut sizes);
        call!(gpu.instance.get_physical_device_properties2(gpu.physical, &mut properties));
        Self { gpu, api: ash::ext::descriptor_buffer::Device::new(&gpu.instance, &gpu.device), sizes }
    }

    fn fetch(&self, kind: Type, data: Data) -> Vec<u8> {
        let size = match kind {
            Type::SAMPLER => self.sizes.sampler_descriptor_size,
            Type::COMBINED_IMAGE_SAMPLER => self.sizes.combined_image_sampler_descriptor_size,
            Type::SAMPLED_IMAGE => self.sizes.sampled_image_descriptor_size,
            Type::STORAGE_IMAGE => self.sizes.storage_image_descriptor_size,
            Type::UNIFORM_TEXEL_BUFFER => self.sizes.uniform_texel_buffer_descriptor_size,
            Type::STORAGE_TEXEL_BUFFER => self.sizes.storage_texel_buffer_descriptor_size,
            Type::UNIFORM_BUFFER => self.sizes.uniform_buffer_descriptor_size,
            _ => self.sizes.storage_buffer_descriptor_size,
        };
        let mut bytes = vec![0; size];
        call!(self.api.get_descriptor(&vk::DescriptorGetInfoEXT::default().ty(kind).data(data), &mut bytes));
        bytes
    }

    /// Of 16 bytes.
    fn buffer(&self, kind: Type, address: u64, format: vk::Format) -> Vec<u8> {
        let info = vk::DescriptorAddressInfoEXT::default().address(address).range(16).format(format);
        self.fetch(kind, Data { p_uniform_buffer: &info })
    }

    fn set_layout(&self, bindings: &[(Type, u32)], embedded: &[vk::Sampler]) -> vk::DescriptorSetLayout {
        use vk::DescriptorSetLayoutCreateFlags as Flags;
        let (mut any, mut flags) = (vk::DescriptorSetLayoutBinding::default(), Flags::DESCRIPTOR_BUFFER_EXT);
        if !embedded.is_empty() {
            (any, flags) = (any.immutable_samplers(embedded), flags | Flags::EMBEDDED_IMMUTABLE_SAMPLERS_EXT);
        }
        let any = any.stage_flags(vk::ShaderStageFlags::FRAGMENT | vk::ShaderStageFlags::COMPUTE);
        let binding = |(number, &(kind, count))| any.binding(number).descriptor_type(kind).descriptor_count(count);
        let bindings: Vec<_> = (0..).zip(bindings).map(binding).collect();
        let lists = bindings.iter().map(|binding| {
            let types: &[Type] = if binding.descriptor_type == Type::MUTABLE_EXT { &MUTABLE_TYPES } else { &[] };
            vk::MutableDescriptorTypeListEXT::default().descriptor_types(types)
        });
        let lists: Vec<_> = lists.collect();
        let mut lists = vk::MutableDescriptorTypeCreateInfoEXT::default().mutable_descriptor_type_lists(&lists);
        let info = vk::DescriptorSetLayoutCreateInfo::default().flags(flags).bindings(&bindings);
        let is_mutable = bindings.iter().any(|binding| binding.descriptor_type == Type::MUTABLE_EXT);
        let info = if is_mutable { info.push_next(&mut lists) } else { info };
        let layout = call!(self.gpu.device.create_descriptor_set_layout(&info, None));
        self.gpu.own(layout, ash::Device::destroy_descriptor_set_layout)
    }

    fn compute_pipeline(&self, code: &[u8], layout: vk::PipelineLayout) -> vk::Pipeline {
        let device = &self.gpu.device;
        let info = vk::ComputePipelineCreateInfo::default()
            .flags(vk::PipelineCreateFlags::DESCRIPTOR_BUFFER_EXT)
            .stage(self.gpu.shader_stage(vk::ShaderStageFlags::COMPUTE, code))
            .layout(layout);
        let made = call!(device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None)).unwrap();
        self.gpu.own(Ok(made[0]), ash::Device::destroy_pipeline)
    }
}
