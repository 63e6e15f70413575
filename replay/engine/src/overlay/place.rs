//! Where an image lies in a pass's framebuffer.

use crate::error::{Error, Result};
use crate::image::Slice;
use crate::view::ViewStart;
use framelight_model::Capture;
use framelight_protocol::{Aspect, Subresource};
use framelight_state::pass::Pass;

#[derive(Clone, Copy)]
pub struct Place {
    /// Of the framebuffer. It is one that nothing draws to, if the view leaves out the image's layer.
    pub layer: u32,
    pub sample: u32,
}

impl Place {
    /// An image that is no attachment will do if it has the size of one, as what is presented often has.
    pub fn find(capture: &Capture, pass: &Pass, slice: &Slice) -> Result<Self> {
        let Subresource { mip, layer, slice: z, sample, .. } = slice.subresource;
        let starts: Vec<_> = pass.attachments.iter().map(|it| ViewStart::of(capture, it.view)).collect();
        let own = starts.iter().filter(|start| (start.image, start.mip) == (slice.image.id, mip));
        if let Some(layer) = own.map(|start| (layer + z).checked_sub(start.first).unwrap_or(u32::MAX)).min() {
            return Ok(Self { layer, sample });
        }
        let sizes = starts.iter().filter_map(|start| Some(capture.image_info(start.image)?.mip_extent(start.mip)));
        let mut sizes = sizes.map(|[width, height, _]| [width, height]).chain([pass.extent]);
        if sizes.any(|size| size == slice.parts[0].extent[..2]) {
            return Ok(Self { layer: 0, sample: 0 });
        }
        Err(Error::OutOfRange(format!(
            "the event does not draw to {}, nor to an image of its size; choose one of the event's targets",
            slice.image
        )))
    }

    /// The same pixels of the depth attachment at an event.
    pub fn depth_at(self, capture: &Capture, event: usize) -> Option<Slice> {
        let (pass, subpass) = capture.subpass_at(event)?;
        let start = ViewStart::of(capture, pass.attachments[subpass.depth_stencil?.attachment].view);
        let sample = self.sample.min(capture.image_info(start.image)?.samples.saturating_sub(1));
        let subresource = Subresource { sample, aspect: Some(Aspect::Depth), ..start.layer(self.layer) };
        Slice::find(capture, start.image, subresource).ok()
    }
}
