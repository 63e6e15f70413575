//! Buffers and images with the program's own usage and flags, where the usual replay adds to them.

use super::log::Origin;
use super::objects::Builder;
use super::plain_layout;
use crate::error::{During, Error, Result};
use crate::gpu::{Memory, Placement};
use ash::vk;
use framelight_schema::{Handle, Struct, ValueMut, f};
use framelight_state::Id;
use framelight_state::image::{ImageInfo, Subresources};
use framelight_state::saved::{Detail, Object};
use std::collections::BTreeMap;

/// Keeps addresses as aligned as the program's were, for shader binding tables and heaps.
const MEMORY_ALIGNMENT: u64 = 4096;

struct Unbound {
    buffer: vk::Buffer,
    offset: u64,
    requirements: vk::MemoryRequirements,
}

impl Builder<'_> {
    /// Those of one memory keep their offsets, so that the layer sees where they overlap.
    pub(super) fn create_buffers(&mut self) -> Result<()> {
        use vk::BufferCreateFlags as Flags;
        let capture = self.capture;
        let mut by_memory = BTreeMap::<(Id, u32), Vec<Unbound>>::new();
        for object in capture.objects_of(Handle::Buffer) {
            let mut calls = self.mapped_creation(object)?;
            let mut info = calls.edit(0).get(f::pCreateInfo);
            let about_memory = Flags::SPARSE_BINDING
                | Flags::SPARSE_RESIDENCY
                | Flags::SPARSE_ALIASED
                | Flags::PROTECTED
                | Flags::DEVICE_ADDRESS_CAPTURE_REPLAY;
            make_plain(&mut info, about_memory.as_raw());
            let buffer: vk::Buffer = vk::Handle::from_raw(self.invoke(&mut calls, object)?);
            let requirements = self.gpu.requirements_of(buffer);
            let binding = capture.binding(object.id).filter(|it| it.offset.is_multiple_of(requirements.alignment));
            let (memory, offset) = binding.map_or((object.id, 0), |binding| (binding.memory, binding.offset));
            let unbound = Unbound { buffer, offset, requirements };
            by_memory.entry((memory, requirements.memory_type_bits)).or_default().push(unbound);
        }
        let takes_arguments =
            |buffer: &Object| capture.buffer_has_usage(buffer.id, vk::BufferUsageFlags::INDIRECT_BUFFER);
        let needs_zeros = capture.objects_of(Handle::Buffer).any(takes_arguments);
        for ((_, memory_type_bits), buffers) in by_memory {
            let alignment = buffers.iter().map(|it| it.requirements.alignment).fold(MEMORY_ALIGNMENT, u64::max);
            let start = buffers.iter().map(|it| it.offset - it.offset % alignment).min().unwrap_or(0);
            let end = buffers.iter().map(|it| it.offset.saturating_add(it.requirements.size)).max().unwrap_or(start);
            let size = (end - start).div_ceil(alignment).saturating_mul(alignment);
            let requirements = vk::MemoryRequirements { size, alignment, memory_type_bits };
            let memory = self.gpu.allocate(requirements, Placement::Device, true)?;
            buffers.iter().try_for_each(|it| memory.bind(it.buffer, it.offset - start))?;
            if needs_zeros {
                self.zero(&memory, size)?;
            }
            self.objects.memories.push(memory);
        }
        Ok(())
    }

    /// Through buffers of the engine's own, as the program's may not allow a fill.
    fn zero(&self, memory: &Memory, size: u64) -> Result<()> {
        const LARGEST_FILL: u64 = 1 << 28;
        for offset in (0..size).step_by(LARGEST_FILL as usize) {
            let size = LARGEST_FILL.min(size - offset);
            let info = vk::BufferCreateInfo::default().size(size).usage(vk::BufferUsageFlags::TRANSFER_DST);
            // SAFETY: the description is whole, and holds no pointers.
            let cover = self.gpu.own(unsafe { self.gpu.device.create_buffer(&info, None) })?;
            memory.bind(cover.handle(), offset)?;
            self.gpu.zero_buffer(cover.handle(), 0..size)?;
        }
        Ok(())
    }

    pub(super) fn create_image(&mut self, object: &Object) -> Result<()> {
        use vk::ImageCreateFlags as Flags;
        let info = self.capture.image_info(object.id).ok_or_else(|| {
            Error::Unsupported(format!(
                "image {} has a format that this version of Framelight does not know",
                object.id
            ))
        })?;
        if let Detail::SwapchainImage { .. } = object.detail {
            return self.create_swapchain_image(object, info);
        }
        let mut calls = self.mapped_creation(object)?;
        let mut create = calls.edit(0).get(f::pCreateInfo);
        let about_memory = Flags::SPARSE_BINDING
            | Flags::SPARSE_RESIDENCY
            | Flags::SPARSE_ALIASED
            | Flags::PROTECTED
            | Flags::SPLIT_INSTANCE_BIND_REGIONS;
        make_plain(&mut create, about_memory.as_raw());
        let is_linear = |tiling| tiling == vk::ImageTiling::LINEAR.as_raw() as u64;
        create.get(f::tiling).update(|tiling| is_linear(tiling).into());
        let image = self.invoke(&mut calls, object)?;
        let is_disjoint = Flags::from_raw(info.flags).contains(Flags::DISJOINT);
        let planes = (0..info.format.planes.len()).map(|plane| vk::ImageAspectFlags::PLANE_0.as_raw() << plane);
        let planes = if is_disjoint { planes.map(Some).collect() } else { vec![None] };
        self.bind_image(vk::Handle::from_raw(image), &planes)
    }

    fn create_swapchain_image(&mut self, object: &Object, info: &ImageInfo) -> Result<()> {
        let [width, height, depth] = info.extent;
        let create = vk::ImageCreateInfo::default()
            .flags(vk::ImageCreateFlags::from_raw(info.flags))
            .image_type(vk::ImageType::TYPE_2D)
            .format(vk::Format::from_raw(info.format.value as i32))
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(1)
            .array_layers(info.layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(swapchain_usage(self.capture, info));
        // SAFETY: a swapchain's images are as if created so, and the description holds no pointers.
        let image = self.gpu.own(unsafe { self.gpu.device.create_image(&create, None) })?;
        let image = self.adopt(object, image);
        self.bind_image(vk::Handle::from_raw(image), &[None])
    }

    /// `planes` is one `None` for an image that is bound whole.
    fn bind_image(&mut self, image: vk::Image, planes: &[Option<u32>]) -> Result<()> {
        let aspects = planes.iter().map(|plane| vk::ImageAspectFlags::from_raw(plane.unwrap_or(0)));
        let mut parts: Vec<_> = aspects.map(|it| vk::BindImagePlaneMemoryInfo::default().plane_aspect(it)).collect();
        let mut binds = Vec::new();
        for part in &mut parts {
            let mut plane = vk::ImagePlaneMemoryRequirementsInfo::default().plane_aspect(part.plane_aspect);
            let (mut query, mut answer) =
                (vk::ImageMemoryRequirementsInfo2::default().image(image), Default::default());
            if !part.plane_aspect.is_empty() {
                query = query.push_next(&mut plane);
            }
            // SAFETY: the image is live, and a plane is named exactly if it is disjoint.
            unsafe { self.gpu.device.get_image_memory_requirements2(&query, &mut answer) };
            let memory = self.gpu.allocate(answer.memory_requirements, Placement::Device, false)?;
            let (handle, offset) = memory.location();
            let bind = vk::BindImageMemoryInfo::default().image(image).memory(handle).memory_offset(offset);
            binds.push(if part.plane_aspect.is_empty() { bind } else { bind.push_next(part) });
            self.objects.memories.push(memory);
        }
        // SAFETY: each memory was allocated by the requirements of what is bound to it.
        unsafe { self.gpu.device.bind_image_memory2(&binds) }.during("binding an image")
    }

    /// Gives images the layouts and sets the descriptors that they had at the keyframe, and waits.
    pub(super) fn restore_keyframe(&mut self) -> Result<()> {
        for state in &self.capture.manifest.keyframe.images {
            let Some(info) = self.capture.image_info(state.image) else { continue };
            for (range, layout) in state.layouts.runs(info) {
                let image = self.objects.handles.get(state.image);
                take_over(self.gpu, self.gpu.commands(), image, range_of(info, &range), plain_layout(layout));
            }
        }
        self.gpu.flush()?;
        let super::Objects { descriptors, handles, .. } = &mut self.objects;
        descriptors.rewind(&[]);
        self.log.judge(Origin::EarlierUpdate, || descriptors.write_changes(handles)).0
    }
}

/// A copy stands for the display's read, unless an imageless framebuffer may name the exact usage.
pub(super) fn swapchain_usage(capture: &framelight_model::Capture, info: &ImageInfo) -> vk::ImageUsageFlags {
    let is_imageless =
        |it: &Object| !capture.create_info(it).next(Struct::VkFramebufferAttachmentsCreateInfo).is_null();
    let usage = vk::ImageUsageFlags::from_raw(info.usage);
    if capture.objects_of(Handle::Framebuffer).any(is_imageless) {
        usage
    } else {
        usage | vk::ImageUsageFlags::TRANSFER_SRC
    }
}

/// Takes sharing between queue families, and special kinds of memory, out of a buffer's or an image's description.
fn make_plain(info: &mut ValueMut, dropped_flags: u32) {
    use Struct::*;
    info.retain_next(|link| {
        matches!(link, VkBufferUsageFlags2CreateInfo | VkImageFormatListCreateInfo | VkImageStencilUsageCreateInfo)
    });
    info.by_ref().get(f::flags).update(|flags| flags & !u64::from(dropped_flags));
    info.by_ref().get(f::sharingMode).set(0);
}

pub(super) fn range_of(info: &ImageInfo, range: &Subresources) -> vk::ImageSubresourceRange {
    let is_disjoint = info.flags & vk::ImageCreateFlags::DISJOINT.as_raw() != 0;
    let moves_whole = !info.format.planes.is_empty() && !is_disjoint;
    vk::ImageSubresourceRange {
        aspect_mask: if moves_whole {
            vk::ImageAspectFlags::COLOR
        } else {
            vk::ImageAspectFlags::from_raw(range.aspects)
        },
        base_mip_level: range.mips.start,
        level_count: range.mips.len() as u32,
        base_array_layer: range.layers.start,
        layer_count: range.layers.len() as u32,
    }
}

/// Puts part of an image in a layout from any other, after all earlier work on it and before all later.
pub(super) fn take_over(
    gpu: &crate::gpu::Gpu,
    commands: vk::CommandBuffer,
    image: vk::Image,
    range: vk::ImageSubresourceRange,
    layout: vk::ImageLayout,
) {
    if matches!(layout, vk::ImageLayout::UNDEFINED | vk::ImageLayout::PREINITIALIZED) || image == vk::Image::null() {
        return;
    }
    let all = vk::PipelineStageFlags::ALL_COMMANDS;
    let barrier = vk::ImageMemoryBarrier::default()
        .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
        .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
        .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .new_layout(layout)
        .image(image)
        .subresource_range(range);
    // SAFETY: the program had this part of the image in that layout, and callers are outside any pass.
    unsafe { gpu.device.cmd_pipeline_barrier(commands, all, all, Default::default(), &[], &[], &[barrier]) };
}
