//! Which way up an image is stored.

use crate::{Capture, EventKind};
use framelight_state::gl::Kind;
use framelight_state::saved::{Detail, Id};
use rustc_hash::FxHashSet;

impl Capture {
    /// Whether an image's first row is its bottom one, as Zink has it for all but a window's.
    pub fn is_bottom_up(&self, image: Id) -> bool {
        let Some((log, object)) = self.gl.as_ref().zip(self.object(image)) else { return false };
        !matches!(object.detail, Detail::SwapchainImage { .. })
            && !log.window_images.get_or_init(|| self.window_images()).contains(&image)
    }

    /// The attachments of the passes that draw to framebuffer 0, or have an image of a swapchain.
    fn window_images(&self) -> FxHashSet<Id> {
        let mut found = FxHashSet::default();
        let is_shown =
            |image: &Id| self.object(*image).is_some_and(|it| matches!(it.detail, Detail::SwapchainImage { .. }));
        for events in self.passes.iter().map(|pass| &pass.events) {
            let attachments = self.pass_at(events.start).into_iter().flat_map(|pass| &pass.attachments);
            let images: Vec<Id> = attachments.filter_map(|it| Some(self.view_info(it.view)?.image)).collect();
            let framebuffer = events.clone().find_map(|event| {
                let is_own = matches!(
                    (self.events[event].kind, self.gl_call(event)?.kind),
                    (EventKind::Draw, Kind::Draw) | (EventKind::BeginPass, Kind::Clear)
                );
                Some(self.gl_state(event).filter(|_| is_own)?.framebuffer.name)
            });
            if framebuffer.map_or_else(|| images.iter().any(is_shown), |name| name == 0) {
                found.extend(images);
            }
        }
        found
    }

    /// Whether a draw's images are shown turned over, so that its viewport's up is down.
    pub fn draws_bottom_up(&self, event: usize) -> bool {
        self.first_target(event).is_some_and(|(image, _)| self.is_bottom_up(image))
    }

    /// The image that a draw's pixels are counted in.
    pub fn first_target(&self, event: usize) -> Option<(Id, u32)> {
        let (pass, subpass) = self.subpass_at(event)?;
        let first = subpass.colors.iter().flatten().chain(&subpass.depth_stencil).next()?;
        let view = self.view_info(pass.attachments.get(first.attachment)?.view)?;
        Some((view.image, view.subresources.mips.start))
    }
}
