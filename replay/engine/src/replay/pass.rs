//! Passes that can be left in the middle and taken up again.

use super::script::Prepared;
use super::{Fidelity, Replay};
use crate::error::{Error, Result};
use ash::vk;
use framelight_schema::format::ASPECT_STENCIL;
use framelight_schema::{Command, f};
use framelight_state::effects::Effect;
use framelight_state::image::{Subresources, ViewInfo};
use framelight_state::pass::{Pass, Subpass};
use std::rc::Rc;

#[derive(Clone)]
pub(super) struct OpenPass {
    description: Rc<Pass>,
    again: Prepared,
    subpass: usize,
    is_suspended: bool,
}

impl OpenPass {
    /// Leaving a pass goes through its other subpasses. That makes their resolves, which they may read, at the wrong time.
    pub fn can_be_left(&self) -> bool {
        let resolves = |it: &Subpass| it.resolves.iter().chain([&it.depth_stencil_resolve]).any(Option::is_some);
        self.description.subpasses.len() == 1 || !self.description.subpasses.iter().any(resolves)
    }

    /// How many queries one takes in the current subpass.
    pub fn views(&self) -> u32 {
        self.description.subpasses.get(self.subpass).map_or(0, |subpass| subpass.view_mask.count_ones()).max(1)
    }
}

impl Replay {
    /// How many queries one takes here.
    pub fn views(&self) -> u32 {
        self.pass.as_ref().map_or(1, OpenPass::views)
    }

    pub(super) fn begin_pass(&mut self, event: usize, call: Prepared, again: Prepared) -> Result<()> {
        let description = self.capture.event_call(event).and_then(|begin| Pass::begun_by(begin, &*self.capture));
        let description = description.filter(|pass| !pass.subpasses.is_empty());
        let description = description.ok_or_else(|| Error::Damaged("a pass's framebuffer was not saved".into()))?;
        self.suspend_scopes()?;
        if description.is_resuming {
            self.gpu.barrier();
        }
        if let Some(resuming) = self.objects.resuming_passes.get(&description.render_pass) {
            self.script.edit(again).get(f::pRenderPassBegin).get(f::renderPass).set(resuming.raw());
        }
        self.pass = Some(OpenPass { description: Rc::new(description), again, subpass: 0, is_suspended: false });
        self.record(call)
    }

    pub(super) fn next_subpass(&mut self) -> Result<()> {
        self.resume_pass()?;
        self.suspend_scopes()?;
        let pass = self.pass.as_mut().filter(|pass| pass.subpass + 1 < pass.description.subpasses.len());
        pass.ok_or_else(|| Error::Damaged("a pass goes beyond its last subpass".into()))?.subpass += 1;
        self.skip_subpasses(1);
        Ok(())
    }

    pub(super) fn end_pass(&mut self) -> Result<()> {
        self.suspend_scopes()?;
        // If it is suspended, it has ended just as it would now: nothing has been drawn since.
        self.close_pass()?;
        self.pass = None;
        self.forget_pass_state();
        Ok(())
    }

    pub(super) fn suspend_pass(&mut self) -> Result<()> {
        let Some(pass) = self.pass.as_ref().filter(|pass| !pass.is_suspended) else { return Ok(()) };
        if !pass.can_be_left() {
            self.fidelity = self.fidelity.max(Fidelity::ExactHere);
        }
        self.close_pass()?;
        self.gpu.barrier();
        self.gpu.disturb_bound_state();
        Ok(())
    }

    pub(super) fn resume_pass(&mut self) -> Result<()> {
        let Some(pass) = self.pass.as_mut().filter(|pass| pass.is_suspended) else { return Ok(()) };
        pass.is_suspended = false;
        let (description, again, subpass) = (pass.description.clone(), pass.again, pass.subpass);
        if description.render_pass != 0 {
            self.move_to_first_layouts(&description);
        }
        self.gpu.barrier();
        self.record(again)?;
        self.skip_subpasses(subpass);
        Ok(())
    }

    fn close_pass(&mut self) -> Result<()> {
        let Some(pass) = self.pass.as_mut().filter(|pass| !pass.is_suspended) else { return Ok(()) };
        pass.is_suspended = true;
        let (description, subpass) = (pass.description.clone(), pass.subpass);
        if description.render_pass == 0 {
            // SAFETY: dynamic rendering has begun, and the command has no arguments.
            return unsafe { self.objects.functions.record_with(Command::vkCmdEndRendering, &[]) };
        }
        self.skip_subpasses(description.subpasses.len() - 1 - subpass);
        // SAFETY: a render pass has begun, and is in its last subpass.
        unsafe { self.gpu.device.cmd_end_render_pass(self.gpu.commands()) };
        description.effects(&*self.capture, &mut |effect| {
            if let Effect::Transition { image, range, layout, .. } = effect
                && let Some(image) = self.objects.images.get_mut(&image)
            {
                image.note_layout(&range, layout);
            }
        });
        Ok(())
    }

    fn skip_subpasses(&self, count: usize) {
        for _ in 0..count {
            // SAFETY: a render pass has begun, and callers stay within its subpasses.
            unsafe { self.gpu.device.cmd_next_subpass(self.gpu.commands(), vk::SubpassContents::INLINE) };
        }
    }

    /// Puts the attachments in the layouts that the resuming render pass starts from.
    fn move_to_first_layouts(&mut self, pass: &Pass) {
        for (index, attachment) in pass.attachments.iter().enumerate() {
            let first_use = pass.subpasses.iter().flat_map(Subpass::references).find(|it| it.attachment == index);
            if let (Some(first_use), Some(view)) = (first_use, ViewInfo::of(&*self.capture, attachment.view))
                && let Some(image) = self.objects.images.get_mut(&view.image)
            {
                let (mut layouts, all) = (image.layouts().clone(), image.info.format.aspect_mask());
                for (aspects, layout) in
                    [(all & !ASPECT_STENCIL, first_use.layout), (all & ASPECT_STENCIL, first_use.stencil_layout)]
                {
                    layouts.set(&image.info, &Subresources { aspects, ..view.subresources.clone() }, layout);
                }
                image.move_to(&layouts);
            }
        }
    }
}
