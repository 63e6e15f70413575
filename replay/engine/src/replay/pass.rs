//! Passes that can be left in the middle and taken up again.

use super::script::Prepared;
use super::{Fidelity, Replay, is_pass_state};
use crate::error::{Error, Result};
use crate::objects::replay_layout;
use ash::vk;
use framelight_schema::format::ASPECT_STENCIL;
use framelight_schema::{Command, f};
use framelight_state::effects::Effect;
use framelight_state::image::{Subresources, ViewInfo};
use framelight_state::pass::{Pass, Subpass};
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Clone)]
pub(super) struct OpenPass {
    description: Rc<Pass>,
    again: Prepared,
    subpass: usize,
    is_suspended: bool,
    /// From the layouts that its end leaves to those that it resumes in, once it has resumed.
    moves: Option<Rc<[vk::ImageMemoryBarrier<'static>]>>,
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
        self.pass =
            Some(OpenPass { description: Rc::new(description), again, subpass: 0, is_suspended: false, moves: None });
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
        let moves: Rc<[_]> =
            if description.render_pass == 0 { Rc::default() } else { self.plan_moves(&description).into() };
        self.gpu.wait_for_earlier_work(&moves);
        self.pass.iter_mut().for_each(|pass| pass.moves = Some(moves.clone()));
        self.record(again)?;
        self.skip_subpasses(subpass);
        Ok(())
    }

    /// Ends the pass, waits for the GPU and begins it again, with the state still bound. Says whether it could.
    pub(super) fn restart_pass(&mut self) -> Result<bool> {
        // With several views, no state outlasts a subpass.
        let is_plain = |pass: &&OpenPass| matches!(&pass.description.subpasses[..], [only] if only.view_mask == 0);
        let pass = self.pass.as_ref().filter(is_plain).filter(|pass| !pass.is_suspended && !self.has_active_queries());
        let Some((pass, moves)) = pass.and_then(|pass| Some((pass, pass.moves.clone()?))) else { return Ok(false) };
        let (is_dynamic, again) = (pass.description.render_pass == 0, pass.again);
        self.suspend_scopes()?;
        self.record_end(is_dynamic)?;
        self.gpu.wait_for_earlier_work(&moves);
        self.record(again)?;
        if is_dynamic && self.bound.latest.values().any(|(_, call)| is_pass_state(self.script.call(*call).command())) {
            self.gpu.disturb_bound_state();
        }
        Ok(true)
    }

    /// The pass has begun, and is in its last subpass.
    fn record_end(&self, is_dynamic: bool) -> Result<()> {
        if is_dynamic {
            // SAFETY: dynamic rendering has begun, and the command has no arguments.
            return unsafe { self.objects.functions.record_with(Command::vkCmdEndRendering, &[]) };
        }
        // SAFETY: a render pass has begun, and is in its last subpass.
        unsafe { self.gpu.device.cmd_end_render_pass(self.gpu.commands()) };
        Ok(())
    }

    fn close_pass(&mut self) -> Result<()> {
        let Some(pass) = self.pass.as_mut().filter(|pass| !pass.is_suspended) else { return Ok(()) };
        pass.is_suspended = true;
        let (description, subpass) = (pass.description.clone(), pass.subpass);
        if description.render_pass == 0 {
            return self.record_end(true);
        }
        self.skip_subpasses(description.subpasses.len() - 1 - subpass);
        self.record_end(false)?;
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

    /// What puts the attachments in the layouts that the resuming render pass starts from.
    fn plan_moves(&mut self, pass: &Pass) -> Vec<vk::ImageMemoryBarrier<'static>> {
        // One image may give several attachments, and a barrier must move each part of it only once.
        let mut wanted = BTreeMap::new();
        for (index, attachment) in pass.attachments.iter().enumerate() {
            let first_use = pass.subpasses.iter().flat_map(Subpass::references).find(|it| it.attachment == index);
            if let (Some(first_use), Some(view)) = (first_use, ViewInfo::of(&*self.capture, attachment.view))
                && let Some(image) = self.objects.images.get(&view.image)
            {
                let layouts = wanted.entry(view.image).or_insert_with(|| image.layouts().clone());
                let all = image.info.format.aspect_mask();
                for (aspects, layout) in
                    [(all & !ASPECT_STENCIL, first_use.layout), (all & ASPECT_STENCIL, first_use.stencil_layout)]
                {
                    layouts.set(
                        &image.info,
                        &Subresources { aspects, ..view.subresources.clone() },
                        replay_layout(layout),
                    );
                }
            }
        }
        let moves =
            wanted.into_iter().filter_map(|(id, layouts)| Some(self.objects.images.get_mut(&id)?.plan_moves(layouts)));
        moves.flatten().collect()
    }
}
