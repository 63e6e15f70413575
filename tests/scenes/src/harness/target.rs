//! What a pass draws into, as a render pass or by dynamic rendering.

use super::{Commands, Gpu, Image, Rgba, normalised};
use ash::vk;

const COLOR_LAYOUT: vk::ImageLayout = vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL;
const DEPTH_LAYOUT: vk::ImageLayout = vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL;

pub struct Target<'a> {
    pub color: &'a Image,
    pub depth_stencil: Option<&'a Image>,
    /// Null with dynamic rendering.
    pub pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
    clear: Option<Rgba>,
}

impl<'a> Target<'a> {
    /// With `clear`, a pass starts from that colour, depth 1 and stencil 0. Without, it loads.
    pub fn new(gpu: &Gpu, color: &'a Image, depth_stencil: Option<&'a Image>, clear: Option<Rgba>) -> Self {
        let mut target =
            Self { color, depth_stencil, clear, pass: Default::default(), framebuffer: Default::default() };
        if !gpu.dynamic_rendering {
            target.create_render_pass(gpu);
        }
        target
    }

    /// Runs `draw` inside the pass, with the viewport and scissor covering the image.
    pub fn pass(&self, commands: Commands, draw: impl FnOnce()) {
        self.pass_of(commands, false, || {
            commands.cover(self.color);
            draw();
        });
    }

    pub fn pass_of_secondaries(&self, commands: Commands, secondaries: &[vk::CommandBuffer]) {
        self.pass_of(commands, true, || call!(commands.gpu.device.cmd_execute_commands(commands.raw, secondaries)));
    }

    fn pass_of(&self, commands: Commands, takes_secondaries: bool, draw: impl FnOnce()) {
        let (device, area) = (&commands.gpu.device, self.color.area());
        self.attachments().for_each(|(image, layout)| commands.transition(image, layout));
        let clears = [
            vk::ClearValue { color: vk::ClearColorValue { float32: normalised(self.clear.unwrap_or_default()) } },
            vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } },
        ];
        if commands.gpu.dynamic_rendering {
            let attachment = vk::RenderingAttachmentInfo::default().load_op(self.load());
            let attachments: Vec<_> = (self.attachments().zip(clears))
                .map(|((image, layout), clear)| {
                    attachment.image_view(image.view).image_layout(layout).clear_value(clear)
                })
                .collect();
            let mut info = vk::RenderingInfo::default().render_area(area).layer_count(1);
            if takes_secondaries {
                info = info.flags(vk::RenderingFlags::CONTENTS_SECONDARY_COMMAND_BUFFERS);
            }
            if let Some(depth_stencil) = attachments.get(1) {
                info = info.depth_attachment(depth_stencil).stencil_attachment(depth_stencil);
            }
            call!(device.cmd_begin_rendering(commands.raw, &info.color_attachments(&attachments[..1])));
        } else {
            let info = vk::RenderPassBeginInfo::default().render_pass(self.pass).framebuffer(self.framebuffer);
            let info = info.render_area(area).clear_values(&clears);
            let contents = vk::SubpassContents::from_raw(takes_secondaries.into());
            call!(device.cmd_begin_render_pass(commands.raw, &info, contents));
        }
        draw();
        if commands.gpu.dynamic_rendering {
            call!(device.cmd_end_rendering(commands.raw));
        } else {
            call!(device.cmd_end_render_pass(commands.raw));
        }
    }

    fn attachments(&self) -> impl Iterator<Item = (&'a Image, vk::ImageLayout)> {
        [(self.color, COLOR_LAYOUT)].into_iter().chain(self.depth_stencil.map(|image| (image, DEPTH_LAYOUT)))
    }

    fn load(&self) -> vk::AttachmentLoadOp {
        if self.clear.is_some() { vk::AttachmentLoadOp::CLEAR } else { vk::AttachmentLoadOp::LOAD }
    }

    fn create_render_pass(&mut self, gpu: &Gpu) {
        let attachment = vk::AttachmentDescription::default().samples(vk::SampleCountFlags::TYPE_1);
        let attachment = attachment.load_op(self.load()).stencil_load_op(self.load());
        let attachments: Vec<_> = (self.attachments())
            .map(|(image, layout)| attachment.format(image.format).initial_layout(layout).final_layout(layout))
            .collect();
        let color = [vk::AttachmentReference { attachment: 0, layout: COLOR_LAYOUT }];
        let depth_stencil = vk::AttachmentReference { attachment: 1, layout: DEPTH_LAYOUT };
        let subpass = vk::SubpassDescription::default().color_attachments(&color);
        let subpasses = [self.depth_stencil.map_or(subpass, |_| subpass.depth_stencil_attachment(&depth_stencil))];
        let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
        self.pass = gpu.own(call!(gpu.device.create_render_pass(&info, None)), ash::Device::destroy_render_pass);

        let views: Vec<_> = self.attachments().map(|(image, _)| image.view).collect();
        let info = vk::FramebufferCreateInfo::default().render_pass(self.pass).attachments(&views);
        let info = info.width(self.color.size).height(self.color.size).layers(1);
        self.framebuffer = gpu.own(call!(gpu.device.create_framebuffer(&info, None)), ash::Device::destroy_framebuffer);
    }
}

impl Commands<'_> {
    /// Dynamic rendering to a view in the attachment layout, from black or from what it holds.
    pub fn rendering(self, view: vk::ImageView, info: vk::RenderingInfo, clears: bool, draw: impl FnOnce()) {
        let attachments = [vk::RenderingAttachmentInfo::default()
            .image_view(view)
            .image_layout(vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL)
            .load_op(if clears { vk::AttachmentLoadOp::CLEAR } else { vk::AttachmentLoadOp::LOAD })
            .clear_value(vk::ClearValue { color: vk::ClearColorValue { float32: [0.0, 0.0, 0.0, 1.0] } })];
        call!(self.gpu.device.cmd_begin_rendering(self.raw, &info.layer_count(1).color_attachments(&attachments)));
        draw();
        call!(self.gpu.device.cmd_end_rendering(self.raw));
    }
}
