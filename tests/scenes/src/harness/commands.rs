//! Recording.

use super::descriptors::Set;
use super::pipeline::Pipeline;
use super::resources::Buffer;
use super::{Gpu, Image, Rgba, normalised};
use ash::vk;
use std::ffi::CString;

const ANY_ACCESS: vk::AccessFlags =
    vk::AccessFlags::from_raw(vk::AccessFlags::MEMORY_READ.as_raw() | vk::AccessFlags::MEMORY_WRITE.as_raw());
const ANY_STAGE: vk::PipelineStageFlags = vk::PipelineStageFlags::ALL_COMMANDS;

/// A command buffer that is being recorded.
#[derive(Clone, Copy)]
pub struct Commands<'a> {
    pub gpu: &'a Gpu,
    pub raw: vk::CommandBuffer,
}

/// The push constants of `quad.vert` and `flat.frag`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Quad {
    pub corners: [f32; 4],
    pub color: [f32; 4],
    pub depth: f32,
    pub discarded: u32,
    /// How long each fragment takes.
    pub work: u32,
}

impl Quad {
    /// Between left, top, right and bottom, in pixels. It faces the front unless left and right are swapped.
    pub fn new(image: &Image, edges: [u32; 4], color: Rgba) -> Self {
        let corners = edges.map(|edge| edge as f32 / image.size as f32 * 2.0 - 1.0);
        Self { corners, color: normalised(color), depth: 0.5, discarded: 0, work: 0 }
    }

    pub fn covering(image: &Image, color: Rgba) -> Self {
        Self::new(image, [0, 0, image.size, image.size], color)
    }
}

impl Gpu {
    pub fn secondary(&self) -> vk::CommandBuffer {
        let info = vk::CommandBufferAllocateInfo::default().command_pool(self.pool).command_buffer_count(1);
        call!(self.device.allocate_command_buffers(&info.level(vk::CommandBufferLevel::SECONDARY))).unwrap()[0]
    }

    /// Begins a command buffer, records it and ends it.
    pub fn record(&self, raw: vk::CommandBuffer, info: vk::CommandBufferBeginInfo, record: impl FnOnce(Commands)) {
        call!(self.device.begin_command_buffer(raw, &info)).unwrap();
        record(Commands { gpu: self, raw });
        call!(self.device.end_command_buffer(raw)).unwrap();
    }

    /// Records a secondary command buffer that goes on with a render pass, or if that is null, with dynamic rendering.
    pub fn record_inside(
        &self,
        raw: vk::CommandBuffer,
        pass: vk::RenderPass,
        flags: vk::RenderingFlags,
        record: impl FnOnce(Commands),
    ) {
        let mut rendering = vk::CommandBufferInheritanceRenderingInfo::default()
            .flags(flags)
            .color_attachment_formats(&[vk::Format::R8G8B8A8_UNORM])
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let inherited = vk::CommandBufferInheritanceInfo::default().render_pass(pass).push_next(&mut rendering);
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE);
        self.record(raw, info.inheritance_info(&inherited), record);
    }

    pub fn command_buffer(&self) -> vk::CommandBuffer {
        let info = vk::CommandBufferAllocateInfo::default().command_pool(self.pool).command_buffer_count(1);
        call!(self.device.allocate_command_buffers(&info)).unwrap()[0]
    }

    /// Records, submits and waits. So long as it neither draws nor dispatches, this ends no frame.
    pub fn run_now(&self, record: impl FnOnce(Commands)) {
        let commands = Commands::begin(self, self.command_buffer());
        record(commands);
        commands.submit(vk::SubmitInfo::default(), vk::Fence::null());
        self.wait_idle();
        call!(self.device.free_command_buffers(self.pool, &[commands.raw]));
    }
}

impl<'a> Commands<'a> {
    pub fn begin(gpu: &'a Gpu, raw: vk::CommandBuffer) -> Self {
        call!(gpu.device.begin_command_buffer(raw, &vk::CommandBufferBeginInfo::default())).unwrap();
        Self { gpu, raw }
    }

    pub fn submit(self, info: vk::SubmitInfo, fence: vk::Fence) {
        call!(self.gpu.device.end_command_buffer(self.raw)).unwrap();
        call!(self.gpu.device.queue_submit(self.gpu.queue, &[info.command_buffers(&[self.raw])], fence)).unwrap();
    }

    pub fn labelled(self, name: &str, record: impl FnOnce()) {
        let name = CString::new(name).unwrap();
        let label = vk::DebugUtilsLabelEXT::default().label_name(&name);
        call!(self.gpu.debug.cmd_begin_debug_utils_label(self.raw, &label));
        record();
        call!(self.gpu.debug.cmd_end_debug_utils_label(self.raw));
    }

    /// Waits for all earlier work too.
    pub fn transition(self, image: &Image, layout: vk::ImageLayout) {
        self.transition_range(image, image.range(), layout);
    }

    /// It is the only part of the image that is used.
    pub fn transition_range(self, image: &Image, range: vk::ImageSubresourceRange, layout: vk::ImageLayout) {
        let barrier = vk::ImageMemoryBarrier::default()
            .src_access_mask(ANY_ACCESS)
            .dst_access_mask(ANY_ACCESS)
            .old_layout(image.layout.replace(layout))
            .new_layout(layout)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(image.raw)
            .subresource_range(range);
        let flags = vk::DependencyFlags::empty();
        call!(self.gpu.device.cmd_pipeline_barrier(self.raw, ANY_STAGE, ANY_STAGE, flags, &[], &[], &[barrier]));
    }

    /// For a transfer, and waits for nothing. It is labelled `too early`.
    pub fn hasty_transition(self, image: &Image, layout: vk::ImageLayout) {
        let barrier = vk::ImageMemoryBarrier::default()
            .dst_access_mask(vk::AccessFlags::TRANSFER_READ | vk::AccessFlags::TRANSFER_WRITE)
            .old_layout(image.layout.replace(layout))
            .new_layout(layout)
            .image(image.raw)
            .subresource_range(image.range());
        let (from, to, flags) =
            (vk::PipelineStageFlags::TOP_OF_PIPE, vk::PipelineStageFlags::TRANSFER, Default::default());
        self.labelled("too early", || {
            call!(self.gpu.device.cmd_pipeline_barrier(self.raw, from, to, flags, &[], &[], &[barrier]))
        });
    }

    pub fn memory_barrier(self) {
        let barrier = vk::MemoryBarrier::default().src_access_mask(ANY_ACCESS).dst_access_mask(ANY_ACCESS);
        let flags = vk::DependencyFlags::empty();
        call!(self.gpu.device.cmd_pipeline_barrier(self.raw, ANY_STAGE, ANY_STAGE, flags, &[barrier], &[], &[]));
    }

    pub fn clear(self, image: &Image, color: Rgba) {
        self.transition(image, vk::ImageLayout::TRANSFER_DST_OPTIMAL);
        let color = vk::ClearColorValue { float32: normalised(color) };
        call!(self.gpu.device.cmd_clear_color_image(self.raw, image.raw, image.layout.get(), &color, &[image.range()]));
    }

    /// To the square of this size whose top left is at `corner` on the diagonal.
    pub fn copy_to_image(self, buffer: &Buffer, image: &Image, corner: u32, size: u32) {
        self.transition(image, vk::ImageLayout::TRANSFER_DST_OPTIMAL);
        let region = vk::BufferImageCopy::default()
            .image_subresource(color_layer())
            .image_offset(vk::Offset3D { x: corner as i32, y: corner as i32, z: 0 })
            .image_extent(vk::Extent3D { width: size, height: size, depth: 1 });
        call!(self.gpu.device.cmd_copy_buffer_to_image(self.raw, buffer.raw, image.raw, image.layout.get(), &[region]));
    }

    /// The images have one size, and may differ in format.
    pub fn blit(self, from: &Image, to: &Image) {
        self.transition(from, vk::ImageLayout::TRANSFER_SRC_OPTIMAL);
        self.transition(to, vk::ImageLayout::TRANSFER_DST_OPTIMAL);
        let offsets = [vk::Offset3D::default(), vk::Offset3D { x: from.size as i32, y: from.size as i32, z: 1 }];
        let region = vk::ImageBlit::default().src_subresource(color_layer()).dst_subresource(color_layer());
        let regions = [region.src_offsets(offsets).dst_offsets(offsets)];
        let (source, target, filter) = (from.layout.get(), to.layout.get(), vk::Filter::NEAREST);
        call!(self.gpu.device.cmd_blit_image(self.raw, from.raw, source, to.raw, target, &regions, filter));
    }

    /// Sets the viewport and the scissor to all of an image.
    pub fn cover(self, image: &Image) {
        let viewport = vk::Viewport::default().width(image.size as f32).height(image.size as f32).max_depth(1.0);
        call!(self.gpu.device.cmd_set_viewport(self.raw, 0, &[viewport]));
        self.scissor(0, image.size);
    }

    /// As for [`Self::copy_to_image`].
    pub fn scissor(self, corner: u32, size: u32) {
        call!(self.gpu.device.cmd_set_scissor(self.raw, 0, &[square(corner, size)]));
    }

    /// Inside a pass; the square is as for [`Self::copy_to_image`].
    pub fn clear_square(self, corner: u32, size: u32, color: Rgba) {
        let attachment = vk::ClearAttachment::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .clear_value(vk::ClearValue { color: vk::ClearColorValue { float32: normalised(color) } });
        let region = vk::ClearRect::default().rect(square(corner, size)).layer_count(1);
        call!(self.gpu.device.cmd_clear_attachments(self.raw, &[attachment], &[region]));
    }

    pub fn bind(self, pipeline: &Pipeline, set: Option<&Set>) {
        let (device, point) = (&self.gpu.device, pipeline.bind_point);
        call!(device.cmd_bind_pipeline(self.raw, point, pipeline.raw));
        if let Some(set) = set {
            call!(device.cmd_bind_descriptor_sets(self.raw, point, pipeline.layout, 0, &[set.raw], &[]));
        }
    }

    pub fn push(self, pipeline: &Pipeline, constants: &impl bytemuck::Pod) {
        let bytes = bytemuck::bytes_of(constants);
        call!(self.gpu.device.cmd_push_constants(self.raw, pipeline.layout, vk::ShaderStageFlags::ALL, 0, bytes));
    }

    pub fn draw_quad(self, pipeline: &Pipeline, set: Option<&Set>, quad: Quad) {
        self.draw_quads(pipeline, set, quad, 1);
    }

    /// The instances lie on top of each other.
    pub fn draw_quads(self, pipeline: &Pipeline, set: Option<&Set>, quad: Quad, instances: u32) {
        self.bind(pipeline, set);
        self.push(pipeline, &quad);
        call!(self.gpu.device.cmd_draw(self.raw, 6, instances, 0, 0));
    }
}

fn color_layer() -> vk::ImageSubresourceLayers {
    vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR).layer_count(1)
}

fn square(corner: u32, size: u32) -> vk::Rect2D {
    let offset = vk::Offset2D { x: corner as i32, y: corner as i32 };
    vk::Rect2D { offset, extent: vk::Extent2D { width: size, height: size } }
}
