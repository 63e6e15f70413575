//! A pass with no attachments and no multiview, for variants that run alone.

use crate::error::Result;
use crate::gpu::{Gpu, Owned};
use crate::replay::Replay;
use ash::vk;
use framelight_schema::Command;
use std::rc::Rc;

/// All that this makes are compatible.
pub(super) fn create(gpu: &Rc<Gpu>) -> Result<Owned> {
    let subpass = [vk::SubpassDescription::default()];
    // SAFETY: everything that the description points to outlives the call.
    gpu.own(unsafe { gpu.device.create_render_pass(&vk::RenderPassCreateInfo::default().subpasses(&subpass), None) })
}

/// Runs `record` in one. Shader objects need it to be dynamic rendering, which a device with pipelines may lack.
pub(super) fn within(replay: &Replay, is_dynamic: bool, record: impl FnOnce() -> Result<()>) -> Result<()> {
    let (gpu, functions) = (&replay.gpu, &replay.objects.functions);
    let area = vk::Rect2D::default().extent(vk::Extent2D { width: 1, height: 1 });
    if is_dynamic {
        let info = vk::RenderingInfo::default().render_area(area).layer_count(1);
        // SAFETY: that is the command's argument, and no pass is open.
        unsafe { functions.record_with(Command::vkCmdBeginRendering, &[(&raw const info) as u64]) }?;
        record()?;
        // SAFETY: it ends what was just begun.
        return unsafe { functions.record_with(Command::vkCmdEndRendering, &[]) };
    }
    let pass = create(gpu)?;
    let info = vk::FramebufferCreateInfo::default().render_pass(pass.handle()).width(1).height(1).layers(1);
    // SAFETY: like the pass, it has no attachments.
    let framebuffer = gpu.own(unsafe { gpu.device.create_framebuffer(&info, None) })?;
    let begin = vk::RenderPassBeginInfo::default().render_pass(pass.handle()).framebuffer(framebuffer.handle());
    // SAFETY: no pass is open, and both objects live until the commands have run.
    unsafe { gpu.device.cmd_begin_render_pass(gpu.commands(), &begin.render_area(area), vk::SubpassContents::INLINE) };
    record()?;
    // SAFETY: it ends what was just begun.
    unsafe { gpu.device.cmd_end_render_pass(gpu.commands()) };
    Ok(())
}
